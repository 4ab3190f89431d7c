/* What a wrapper works with: the hook of the intercepted function, the function's row of a
 * calls.def, and the call's arguments. survey/catalog.def describes the rows.
 *
 * All routes lead to the same wrapper. It gets the arguments as machine words, so one wrapper
 * serves every function whose row says where the file, the size and the offset are. */
#ifndef IOLEDGER_ATTACH_CALL_H
#define IOLEDGER_ATTACH_CALL_H

#include "base/processor.h"
#include "survey/survey.h"

typedef uintptr_t word;
typedef word function(word, ...);

/* A call's arguments, as they lie in the gate's stack frame and in the caller's frame above it. */
struct arguments {
    word registers[REGISTER_ARGUMENTS];
    word frame_pointer;
    word return_address;
    word on_stack[12 - REGISTER_ARGUMENTS];
};

/* What gate_system_call lays out. Its wrapper is given the second member. */
struct system_call_frame {
    word number; /* a wrapper that makes the call itself puts the result here */
    struct arguments arguments;
};

struct hook;
typedef word wrapper(struct hook *hook, struct arguments *arguments);

/* The most frequent calls do without the gate's stack frame, because after a system call every
 * return is likely to be mispredicted. Their wrappers take at most six arguments as they come, and
 * the hook as the bits of a double. */
typedef word direct_wrapper(word a, word b, word c, word d, word e, word f, double hook);

/* A direct wrapper as a row holds it, and the reverse. */
#define AS_WRAPPER(direct) ((wrapper *)(void (*)(void))(direct))
#define AS_DIRECT(held) ((direct_wrapper *)(void (*)(void))(held))

/* Defines the direct wrapper body_directly(), with the wrapper `body` inlined. */
#define DIRECT_WRAPPER(body) DIRECT_WRAPPER_RETURNING(body, body(hook, &arguments))

/* The same, for a body whose third parameter is the direction. It is inlined once for each. */
#define DIRECT_DATA_WRAPPER(body, row_of)                                \
    DIRECT_WRAPPER_RETURNING(body, row_of(hook)->direction == READING    \
                                       ? body(hook, &arguments, READING) \
                                       : body(hook, &arguments, WRITING))

/* Defines a direct wrapper that has nothing to do after the call. Its body returns the function to
 * go on with: proceed(hook), or another direct wrapper. An optimising compiler makes that a jump,
 * so no frame of ours is left to return through. The inner block tells the compiler that
 * `arguments` is no longer in use by then. */
#define DIRECT_BEFORE_WRAPPER(body)                                                   \
    word body##_directly(word a, word b, word c, word d, word e, word f, double bits) \
    {                                                                                 \
        direct_wrapper *next;                                                         \
        {                                                                             \
            DECLARE_HOOK_AND_ARGUMENTS;                                               \
            next = (direct_wrapper *)body(hook, &arguments);                          \
        }                                                                             \
        return next(a, b, c, d, e, f, bits);                                          \
    }

#define DIRECT_WRAPPER_RETURNING(body, result)                                        \
    word body##_directly(word a, word b, word c, word d, word e, word f, double bits) \
    {                                                                                 \
        DECLARE_HOOK_AND_ARGUMENTS;                                                   \
        return result;                                                                \
    }

#define DECLARE_HOOK_AND_ARGUMENTS                                                      \
    struct arguments arguments;                                                         \
    word *words = arguments.registers;                                                  \
    words[0] = a, words[1] = b, words[2] = c, words[3] = d, words[4] = e, words[5] = f; \
    arguments.frame_pointer = ~(word)&arguments;                                        \
    arguments.return_address = (word)__builtin_return_address(0);                       \
    struct hook *hook;                                                                  \
    __builtin_memcpy(&hook, &bits, sizeof bits)

void gate_direct(void);

enum {
    CALL_ROW_SIZE = 32
};

/* Gives a hook the row that one calls.def has for this name. Each layer has a structure of its own
 * for its rows, which begins with the wrapper. call_table.inc makes this function. */
typedef void row_copier(enum name name, struct hook *hook);

#define READS .direction = READING
#define WRITES .direction = WRITING

/* In a row of calls.def, these name the one counter that the wrapper adds the call to: a column
 * that all layers have, or with COUNTS_OWN one from the layer's counters.def. A row has only one,
 * so a new counter takes the call from the old. To count a call twice, add the second in its
 * wrapper. */
#define COUNTS(field) .counter = offsetof(struct access_row, field)
#define COUNTS_OWN(field) .counter = offsetof(OWN_ROW, field)

/* One copy of a layer in this process. */
struct library {
    struct library *next;
    const struct module *module;
    unsigned group; /* a layer, or GROUP_PROCESS */
    struct presence presence;
    enum route route;
    char detail[sizeof((struct survey *)0)->symbol_file];
    struct attachment_row *row;
    bool sees_internals; /* the layer's INTERNAL calls are hooked at their entries */
    void *state;         /* whatever the layer's wrappers keep for this copy */
    word addresses[NAMES];
};

/* One hooked function. */
struct hook {
    void (*gate)(void); /* the gates know these first two fields by their offsets */
    union {
        wrapper *wrapper;
        uint8_t row[CALL_ROW_SIZE]; /* copied from calls.def, to have it in the same cache line */
    };
    function *real;
    struct library *library; /* NULL while the hook is free */
    union cell name_in_spool;
    word address;
    const struct prologue *prologue; /* valid only until the function has been patched */
    enum name name;
    bool by_imports;
    /* The first byte of the hook's stub, if other tools are known to patch the function. */
    uint8_t stub_start;
    enum refusal refusal; /* why the function's entry was not patched */
};

/* Positions of arguments count from 1. */
static inline word *argument_at(struct arguments *arguments, unsigned position)
{
    return position <= REGISTER_ARGUMENTS ? &arguments->registers[position - 1]
                                          : &arguments->on_stack[position - 1 - REGISTER_ARGUMENTS];
}

static inline word argument(struct arguments *arguments, unsigned position)
{
    /* A direct wrapper's row names no argument that is on the stack. */
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn)
    return *argument_at(arguments, position);
}

static inline int int_argument(struct arguments *arguments, unsigned position)
{
    return (int)argument(arguments, position);
}

static inline void *pointer_argument(struct arguments *arguments, unsigned position)
{
    return (void *)argument(arguments, position);
}

/* Calls the real function, which takes at most six arguments. */
static inline word forward(const struct hook *hook, const struct arguments *arguments)
{
    const word *a = arguments->registers;
    return hook->real(a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* Calls the real function, which takes at most twelve arguments. */
static inline word forward_long(const struct hook *hook, struct arguments *a)
{
    return hook->real(argument(a, 1), argument(a, 2), argument(a, 3), argument(a, 4),
                      argument(a, 5), argument(a, 6), argument(a, 7), argument(a, 8),
                      argument(a, 9), argument(a, 10), argument(a, 11), argument(a, 12));
}

/* What a BEFORE wrapper returns to let the call go ahead. */
static inline word proceed(const struct hook *hook)
{
    return (word)hook->real;
}

/* A static link holds only what the program needed, so any helper may be absent. */
#define HAS(library, name) ((library)->addresses[NAME_##name] != 0)

/* Calls a helper by the prototype of its row, which helper_types.inc has declared. */
#define CALL_HELPER(library, name, ...) \
    ((name##_helper *)(library)->addresses[NAME_##name])(__VA_ARGS__)

#endif
