/* One intercepted call: a row of a layer's calls.def, and what its wrapper is given.
 *
 *   CALL(name, catalog flags, wrapper, fields of struct call)
 *   HELPER(name)
 *
 * All routes lead to the same wrapper. It gets the arguments as machine words, so one wrapper
 * serves every function whose row says where the file, the size and the offset are. */
#ifndef IOLEDGER_ATTACH_CALL_H
#define IOLEDGER_ATTACH_CALL_H

#include "base/processor.h"
#include "survey/survey.h"

typedef uintptr_t word;
typedef word function(word, ...);

/* The gate's stack frame, and the caller's above it. */
struct arguments {
    word registers[REGISTER_ARGUMENTS];
    word frame_pointer;
    word return_address;
    word on_stack[12 - REGISTER_ARGUMENTS];
};

struct hook;
typedef word wrapper(struct hook *hook, struct arguments *arguments);

/* The hottest calls spare the gate's frame, because after a system call every return is likely to
 * be mispredicted. This defines body_directly, for functions of at most six arguments: it has the
 * wrapper inlined, and gets its hook as the bits of a double. */
typedef word direct_wrapper(word a, word b, word c, word d, word e, word f, double hook);
#define DIRECT_WRAPPER(body)                                                                \
    word body##_directly(word a, word b, word c, word d, word e, word f, double bits)       \
    {                                                                                       \
        struct arguments arguments;                                                         \
        word *words = arguments.registers;                                                  \
        words[0] = a, words[1] = b, words[2] = c, words[3] = d, words[4] = e, words[5] = f; \
        arguments.frame_pointer = ~(word)&arguments;                                        \
        arguments.return_address = (word)__builtin_return_address(0);                       \
        struct hook *hook;                                                                  \
        __builtin_memcpy(&hook, &bits, sizeof bits);                                        \
        return body(hook, &arguments);                                                      \
    }
void gate_direct(void);
#define DIRECTLY(body) (wrapper *)(void (*)(void))body##_directly

struct call {
    wrapper *wrapper;
    uint16_t counter; /* the offset in struct access_row of what the call counts as */
    uint8_t direction;
    uint8_t traits; /* each layer has its own */
    bool large_count;
    uint8_t skipped; /* arguments in front of those that the positions count from */
    /* Positions of arguments, from 1; 0 where the function has none such. */
    uint8_t handle, path, mode, offset, size, type, result;
    uint8_t target, target_path, target_offset;
    uint8_t words, environment;
};

#define READS .direction = READING
#define WRITES .direction = WRITING
#define COUNTS(field) .counter = offsetof(struct access_row, field)

/* One copy of a layer in this process. */
struct library {
    struct library *next;
    const struct module *module;
    enum group group;
    struct presence presence;
    enum route route;
    char detail[sizeof((struct survey *)0)->symbol_file];
    struct attachment_row *row;
    bool has_labels; /* HDF5's private calls are hooked */
    void *state;     /* the layer's own */
    word addresses[NAMES];
};

struct hook {
    void (*gate)(void); /* the gates know these first two fields by their offsets */
    wrapper *wrapper;
    function *real;
    struct library *library; /* NULL while the hook is free */
    struct call call;
    enum name name;
    union cell name_in_spool;
    word address;
    uint64_t size;
    bool by_imports;
    const char *refusal; /* why its entry was not patched */
};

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

/* The same for up to twelve. */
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

/* Calls a helper with up to eight arguments. */
#define ASK(library, name, ...) \
    ASK_PADDED((function *)(library)->addresses[NAME_##name], __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0)
#define ASK_PADDED(helper, a, b, c, d, e, f, g, h, ...) \
    (helper)((word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f), (word)(g), (word)(h))

#endif
