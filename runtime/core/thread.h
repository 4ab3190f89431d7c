/* The state of one thread: everything that the thread counts into, so that counting needs no lock.
 *
 * A layer learns what happened below it from the thread's running totals, by reading them before
 * and after the real call. A longjmp, an exception or a cancellation can leave a wrapper at any
 * point, so the one pointer into a wrapper's stack, in struct context, is checked and never written
 * through. On a coroutine's stack it is not even read until that is known to be safe. */
#ifndef IOLEDGER_RUNTIME_CORE_THREAD_H
#define IOLEDGER_RUNTIME_CORE_THREAD_H

#include "runtime/attach/call.h"
#include "runtime/core/runtime.h"
#include "runtime/core/thread_stack.h"
#include "runtime/core/waits.h"

enum {
    RECENT_COUNTERS = 64,
    RECENT_CALLS = 32,
    LIVE_FIGURES = 9,
};

struct traffic {
    uint64_t bytes;
    uint64_t calls;
};

/* The upper-layer call that the thread is inside. */
struct context {
    const struct arguments *arguments; /* NULL if there is none */
    word return_address;               /* to tell a frame that is still there from a stale one */
    word frame_pointer;
    /* The thread's `copying` when the call began, plus what the call's sites have been given. */
    uint64_t copying_counted;
    /* The name of the file that the call opens, and another that it may pass down for it. */
    const char *opening[2];
    struct file *opened; /* the file that a lower layer opened under either name */
    /* What the layer had asked to read when the file was opened. Earlier reads are not the file's:
     * a library's first call reads its settings. */
    uint64_t read_before;
};

/* A thread's place in one layer's heat map, which counts bytes over time. */
struct heat {
    /* The bin in which the last call ended, and into which most calls fit: its bounds in ticks, and
     * its counter of bytes read. */
    uint64_t from;
    uint64_t to;
    uint64_t *bin;
    struct heat_row *row;
    unsigned shift; /* from ticks to bins */
};

/* What a layer has asked of those directly below it. */
struct requests {
    uint64_t bytes;
    uint64_t calls;
    uint64_t collective_calls;
};

/* Running totals, in one direction, of the flows between layers. */
struct totals {
    struct traffic done_by[LAYERS]; /* what each layer did for any other */
    struct requests asked_by[LAYERS];
};

/* Guesses for a function's next call, from its last one. A signal handler may change one member and
 * not the other, so each is checked on its own. */
struct recent_call {
    const struct call_stack *stack; /* NULL at first */
    struct operation_row *operation;
};

/* The thread's part of regions.h. */
struct thread_regions {
    struct region *current; /* or NULL */
    struct region *last_outermost;
    unsigned count;
    unsigned refused; /* the open regions, inside `current`, for which there was no room */
    bool has_cached;  /* the thread's cache of counters may hold some */
};

struct thread_state {
    uint64_t spent;     /* ticks inside calls, counted once however they nest */
    uint64_t copying;   /* ticks on a processor inside POSIX reads and writes */
    uint8_t busy_shift; /* a copy of the busy row's shift, which every call needs */
    bool is_sampling;
    struct thread_waits waits;
    uint64_t operations;  /* POSIX calls that moved no data */
    uint64_t short_reads; /* reads for upper layers that met the end of a file */
    uint64_t unwritten;   /* what short writes have left over, less what was written later */
    uint64_t counted_bytes[DIRECTIONS]; /* bytes that the kernel's own counters include too */
    struct totals totals[DIRECTIONS];
    struct file *last_asked_by[LAYERS]; /* the file of each layer's last transfer below it */
    struct context inside[LAYERS];
    struct stack_bounds stack;
    bool is_starting_library; /* a library is starting, so files opened now are its own */

    struct pending_row *pending[LAYERS];
    struct heat heat[LAYERS];
    struct busy_row *busy;
    /* The last part of a call of this thread's for which another waited (helper_threads.h). */
    uint64_t awaited_from;
    uint64_t awaited_until;
    struct file_counters *recent[RECENT_COUNTERS];
    struct recent_call recent_calls[RECENT_CALLS];
    /* Emptied counters of removed files, for the next new ones (generations.h); NULL in a free
     * place. */
    struct file_counters *spare_counters[8];
    uint64_t datasets;                       /* that it has used */
    struct recent_datasets *recent_datasets; /* NULL until those are many */
    struct thread_regions regions;
    uint64_t live_totals[LAYERS][LIVE_FIGURES];
    long thread_id;
    struct thread_state *next;
};

struct thread_slot {
    struct thread_state *state;
    /* Holds the state instead while a child may be running in this thread's memory. */
    struct thread_state *parked;
    /* The process whose next call unparks the state, or 0 if a wrapper will call
     * thread_unpark(). */
    long parked_by;
};

extern _Thread_local struct thread_slot this_thread __attribute__((tls_model("initial-exec")));

/* The slow path of thread_current(). */
struct thread_state *thread_find(void);

/* The calling thread's state, or NULL if the call is not to be counted. */
static inline struct thread_state *thread_current(void)
{
    struct thread_state *thread = this_thread.state;
    return likely(thread && *runtime.is_current) ? thread : thread_find();
}

static inline struct recent_call *recent_call(struct thread_state *thread, const struct hook *hook)
{
    return &thread->recent_calls[hook->name % RECENT_CALLS];
}

/* Sets the thread's state aside, so that a vfork child, which shares the thread's memory, does not
 * count into it. The thread gets its state back from thread_unpark() or, with `until_parent_runs`,
 * at its own next call. */
void thread_park(bool until_parent_runs);
void thread_unpark(void);

/* For when thread_current() is NULL: the parked state if this is a vfork child, and otherwise
 * NULL. */
static inline struct thread_state *thread_of_vfork_parent(void)
{
    return this_thread.parked_by ? this_thread.parked : NULL;
}

/* The list of all threads' states, newest first. The last is the first thread's. */
struct thread_state *threads(void);

/* If no other thread has ever counted, stops all further counting and returns true. */
bool threads_close(void);

void threads_after_fork(void);

static inline bool is_frame_intact(const struct context *context)
{
    return context->arguments->return_address == context->return_address &&
           context->arguments->frame_pointer == context->frame_pointer;
}

/* The slow path of thread_is_inside(), for an outer call that was not made on the thread's own
 * stack. */
bool thread_is_inside_coroutine(const struct context *context, const struct arguments *arguments);

/* Whether the call with these arguments was made from inside a call of the given layer. */
static inline bool thread_is_inside(const struct thread_state *thread, enum layer layer,
                                    const struct arguments *arguments)
{
    enum {
        DEEPEST_CALL = 1 << 20
    };
    const struct context *context = &thread->inside[layer];
    word depth = (word)context->arguments - (word)arguments;
    if (!context->arguments || depth - 1 >= DEEPEST_CALL)
        return false;
    return likely(is_within(thread->stack, context->arguments))
               ? is_frame_intact(context)
               : thread_is_inside_coroutine(context, arguments);
}

/* The nearest upper layer that may call `layer`, and that the call was made from inside. NO_CALLER
 * if there is none. */
static inline __attribute__((always_inline)) enum layer
thread_caller(const struct thread_state *thread, enum layer layer,
              const struct arguments *arguments)
{
#pragma GCC unroll 16
    EACH_UPPER_LAYER(upper) {
        if (has_layer(layer_callees(upper), layer) && thread_is_inside(thread, upper, arguments))
            return upper;
    }
    return NO_CALLER;
}

static inline void thread_enter(struct thread_state *thread, enum layer layer,
                                const struct arguments *arguments)
{
    struct context *context = &thread->inside[layer];
    context->return_address = arguments->return_address;
    context->frame_pointer = arguments->frame_pointer;
    context->opening[0] = NULL;
    context->arguments = arguments;
}

static inline void thread_leave(struct thread_state *thread, enum layer layer)
{
    thread->inside[layer].arguments = NULL;
}

/* Notes which file the layer's call under way is about to open. `other_name` may be NULL. */
static inline void thread_expect_open(struct thread_state *thread, enum layer layer,
                                      const char *name, const char *other_name)
{
    struct context *context = &thread->inside[layer];
    context->opened = NULL;
    context->opening[1] = other_name;
    context->opening[0] = name;
}

/* Tells the upper layers that `name` led to `file`. Returns the layer from inside which this one
 * was called, or NO_CALLER. I/O through the new handle is counted as a flow from that layer. */
enum layer thread_note_open(struct thread_state *thread, enum layer layer,
                            const struct arguments *arguments, const char *name, struct file *file);

/* Whether the file is the one that an upper layer's call under way is on, or has just opened. */
bool thread_is_working_on(const struct thread_state *thread, const struct arguments *arguments,
                          const struct file *file);

#endif
