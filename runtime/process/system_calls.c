/* Counting the system calls that a program makes without libc's function for each.
 *
 * Each system call of survey/system_calls.def gets a hook whose real function makes that call, and
 * reports an error as libc would. So the ordinary wrappers serve, with the rows that they have. */
#include "layers/posix/runtime/posix.h"
#include "runtime/core/settings.h"
#include "runtime/core/thread.h"
#include "runtime/process/process.h"

#include <string.h>

row_copier posix_calls, process_calls;

static word as_in_libc(long result)
{
    if (result >= 0 || result < -4095)
        return (word)result;
    errno = (int)-result;
    return (word)-1;
}

/* How the thread's present call is to be made, if it is one at which the thread can be cancelled.
 */
static _Thread_local struct cancellable {
    long (*make)(word state, word number, word, word, word, word, word, word);
    word state;
} cancellable __attribute__((tls_model("initial-exec")));

static word make(long number, word a, word b, word c, word d, word e, word f)
{
    if (cancellable.make)
        return as_in_libc(cancellable.make(cancellable.state, (word)number, a, b, c, d, e, f));
    return as_in_libc(
        runtime_system_call(number, (long)a, (long)b, (long)c, (long)d, (long)e, (long)f));
}

#define MAKER(name)                                                         \
    static word make_##name(word a, word b, word c, word d, word e, word f) \
    {                                                                       \
        return make(SYS_##name, a, b, c, d, e, f);                          \
    }
#define LIKE(name, ...) MAKER(name)
#define OF_POSIX(name, ...) MAKER(name)
#define OF_PROCESS(name, ...) MAKER(name)
#include "survey/system_calls.def"

struct system_call {
    const char *name;
    void (*make)(void);
    enum name like; /* NAMES if it has a row of its own */
    unsigned flags;
    unsigned group;
    size_t row_size;
    const void *row;
};

enum {
#define LIKE(name, ...) CALL_##name,
#define OF_POSIX(name, ...) CALL_##name,
#define OF_PROCESS(name, ...) CALL_##name,
#include "survey/system_calls.def"
    SYSTEM_CALLS
};

static const struct system_call system_calls[SYSTEM_CALLS] = {
#define LIKE(name, function, flags) {#name, (void (*)(void))make_##name, NAME_##function, flags},
#define OWN_CALL(name, flags, group, type, ...)                      \
    {#name,        (void (*)(void))make_##name, NAMES, flags, group, \
     sizeof(type), &(const type){__VA_ARGS__}},
#define OF_POSIX(name, flags, ...) \
    OWN_CALL(name, flags, LAYER_POSIX, struct posix_call, __VA_ARGS__)
#define OF_PROCESS(name, flags, ...) \
    OWN_CALL(name, flags, GROUP_PROCESS, struct process_call, __VA_ARGS__)
#include "survey/system_calls.def"
};

/* For each number, its place in the tables plus one; 0 for a call that is not counted. */
static const uint8_t places[] = {
#define LIKE(name, ...) [SYS_##name] = CALL_##name + 1,
#define OF_POSIX(name, ...) [SYS_##name] = CALL_##name + 1,
#define OF_PROCESS(name, ...) [SYS_##name] = CALL_##name + 1,
#include "survey/system_calls.def"
};

/* Each is filled in when it is first needed, and again in a forked child. */
static struct own_hook {
    struct hook hook;
    unsigned flags;
    unsigned group;
    unsigned generation; /* runtime.generation plus one */
} own_hooks[SYSTEM_CALLS];

/* Several threads may do this at once, and store the same values. */
static void prepare(struct own_hook *own, const struct system_call *call)
{
    bool has_own_row = call->like == NAMES;
    own->group = has_own_row ? call->group : catalog[call->like].group;
    own->flags = call->flags | (has_own_row ? 0 : catalog[call->like].flags);
    if (has_own_row)
        memcpy(own->hook.row, call->row, call->row_size);
    else if (own->group == LAYER_POSIX)
        posix_calls(call->like, &own->hook);
    else
        process_calls(call->like, &own->hook);
    own->hook.real = (function *)call->make;
    own->hook.name = has_own_row ? NAME_syscall : call->like;
    own->hook.name_in_spool = spool_text(call->name);
    __atomic_store_n(&own->generation, runtime.generation + 1, __ATOMIC_RELEASE);
}

/* The hook for a system call, or NULL if that is not counted. */
static struct own_hook *hook_for(word number)
{
    if (number >= COUNT_OF(places) || !places[number])
        return NULL;
    /* The child of a vfork has no thread, and must still be seen to start a program. */
    if (!thread_current() && !this_thread.parked)
        return NULL;
    struct own_hook *own = &own_hooks[places[number] - 1];
    if (__atomic_load_n(&own->generation, __ATOMIC_ACQUIRE) != runtime.generation + 1)
        prepare(own, &system_calls[places[number] - 1]);
    return settings.disabled & (1U << own->group) ? NULL : own;
}

/* Passes a system call's six arguments to its wrapper. It has a frame of its own for them, because
 * a call's stack is known by where its arguments lie. */
static __attribute__((noinline)) word call_wrapper(struct own_hook *own, const word *words,
                                                   struct cancellable way)
{
    struct hook *hook = &own->hook;
    struct arguments arguments;
    word result;
    struct cancellable interrupted = cancellable; /* this may be a signal handler's call */
    cancellable = way;
    if (own->flags & IS_DIRECT) {
        double bits;
        memcpy(&bits, &hook, sizeof bits);
        direct_wrapper *direct = AS_DIRECT(hook->wrapper);
        result = direct(words[0], words[1], words[2], words[3], words[4], words[5], bits);
    } else {
        memcpy(arguments.registers, words, 6 * sizeof *words);
        arguments.frame_pointer = ~(word)&arguments;
        arguments.return_address = (word)__builtin_return_address(0);
        result = hook->wrapper(hook, &arguments);
    }
    cancellable = interrupted;
    return result;
}

/* The same, with a result as the kernel gives it, and with errno left alone. */
static word call_as_kernel(struct own_hook *own, const word *words, struct cancellable way)
{
    int error = errno;
    word result = call_wrapper(own, words, way);
    if ((long)result == -1)
        result = (word) - (long)errno;
    errno = error;
    return result;
}

static word give_back(word result)
{
    return result;
}

/* Wraps syscall(). Some calls, such as clone, must be made on the program's own stack. So this runs
 * first, and either lets the call go ahead, or makes it and goes on to a function that only returns
 * the result. */
word process_call_by_number(struct hook *hook, struct arguments *arguments)
{
    struct own_hook *own = hook_for(argument(arguments, 1));
    if (!own)
        return proceed(hook);
    word words[6];
    for (unsigned i = 0; i < COUNT_OF(words); i++)
        words[i] = argument(arguments, i + 2);
    word result = call_wrapper(own, words, (struct cancellable){0});
    if (own->flags & BEFORE)
        return proceed(hook);
    *argument_at(arguments, 1) = result;
    return (word)give_back;
}

/* Wraps a system call that is made by an instruction with a hook. Except in a stripped static
 * program, libc's calls have been counted at its functions, and only those of queues are left. */
word process_call_by_instruction(struct hook *hook, struct arguments *arguments)
{
    struct system_call_frame *frame =
        (void *)((char *)arguments - offsetof(struct system_call_frame, arguments));
    struct own_hook *own = hook_for(frame->number);
    if (!own || (hook->library->presence.found_by != FOUND_BY_SEARCH && !(own->flags & OF_QUEUES)))
        return proceed(hook);
    word result = call_as_kernel(own, arguments->registers, (struct cancellable){0});
    if (own->flags & BEFORE)
        return proceed(hook);
    frame->number = result;
    return proceed(hook) + JUMP_SIZE;
}

/* Wraps a call to glibc's __syscall_cancel_arch, in the way of process_call_by_number(). */
word process_call_to_cancel(struct hook *hook, struct arguments *arguments)
{
    struct own_hook *own = hook_for(argument(arguments, 2));
    if (!own)
        return proceed(hook);
    word words[6];
    for (unsigned i = 0; i < COUNT_OF(words); i++)
        words[i] = argument(arguments, i + 3);
    struct cancellable way = {(__typeof__(way.make))(void (*)(void))hook->real,
                              argument(arguments, 1)};
    word result = call_as_kernel(own, words, way);
    if (own->flags & BEFORE)
        return proceed(hook);
    *argument_at(arguments, 1) = result;
    return (word)give_back;
}
