#include "runtime/core/thread.h"

#include "base/text.h"
#include "runtime/attach/unwind.h"
#include "runtime/core/files.h"
#include "runtime/core/index.h"
#include "runtime/core/regions.h"

enum {
    CLOSED = 1 << 30, /* a bit in `all.claims`: no thread may claim a state any more */
    PROBES = 16,
    FIRST_BUSY_SHIFT = 15, /* ten microseconds or so */
};

_Thread_local struct thread_slot this_thread;

static struct {
    struct thread_state *newest;
    struct thread_state *next_to_probe;
    unsigned claims;
} all;

struct thread_state *threads(void)
{
    return __atomic_load_n(&all.newest, __ATOMIC_ACQUIRE);
}

/* Reuses the state of a thread that has ended, or returns NULL if a few tries find none. So a
 * program that keeps starting threads needs no more memory than one that keeps its threads. */
static struct thread_state *reuse_thread_state(long thread_id)
{
    long pid = SYS(getpid);
    struct thread_state *thread = all.next_to_probe;
    for (int probe = 0; probe < PROBES && threads(); probe++) {
        thread = thread && thread->next ? thread->next : threads();
        all.next_to_probe = thread;
        long owner = thread->thread_id;
        if (owner != thread_id && SYS(tgkill, pid, owner, 0) != -ESRCH)
            continue;
        if (__atomic_compare_exchange_n(&thread->thread_id, &owner, thread_id, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
            memset(thread->inside, 0, sizeof thread->inside);
            thread->is_starting_library = false;
            regions_abandon(thread);
            return thread;
        }
    }
    return NULL;
}

static struct thread_state *make_thread_state(long thread_id)
{
    char *memory = runtime_allocate(sizeof(struct thread_state) + 2 * (size_t)CACHE_LINE);
    if (!memory)
        return NULL;
    struct thread_state *thread = (struct thread_state *)(memory + CACHE_LINE);
    thread->thread_id = thread_id;
    thread->busy_shift = FIRST_BUSY_SHIFT;
    EACH_LAYER(layer) {
        struct pending_row pending = {.thread = (uint64_t)thread_id, .layer = layer};
        thread->pending[layer] = spool_add(TABLE_PENDING, &pending);
        if (!thread->pending[layer])
            return NULL;
    }
    while (!__atomic_compare_exchange_n(&all.newest, &thread->next, thread, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
    return thread;
}

static struct thread_state *claim_thread_state(void)
{
    if (__atomic_add_fetch(&all.claims, 1, __ATOMIC_ACQ_REL) & CLOSED)
        return NULL;
    long thread_id = SYS(gettid);
    struct thread_state *thread = reuse_thread_state(thread_id);
    for (enum layer layer = 0; thread && layer < LAYERS; layer++) {
        thread->pending[layer]->since = 0;
        thread->pending[layer]->thread = (uint64_t)thread_id;
    }
    if (!thread)
        thread = make_thread_state(thread_id);
    if (thread) {
        thread->stack = thread_stack_find();
        waits_begin(thread);
    }
    return thread;
}

struct thread_state *thread_find(void)
{
    if (!runtime.is_current || runtime.has_stopped)
        return NULL;
    if (this_thread.parked && *runtime.is_current) {
        if (this_thread.parked_by == SYS(getpid))
            thread_unpark();
        return this_thread.state;
    }
    uint64_t signals = sys_block_signals();
    if (!*runtime.is_current)
        runtime.start_child();
    if (!this_thread.state && runtime.process)
        this_thread.state = claim_thread_state();
    sys_restore_signals(signals);
    return this_thread.state;
}

void thread_park(bool until_parent_runs)
{
    this_thread.parked_by = until_parent_runs ? SYS(getpid) : 0;
    this_thread.parked = this_thread.state;
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.state = NULL;
}

void thread_unpark(void)
{
    struct thread_state *thread = this_thread.parked;
    if (thread)
        this_thread.state = thread;
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.parked = NULL;
}

bool threads_close(void)
{
    unsigned only_ours = 1;
    if (!__atomic_compare_exchange_n(&all.claims, &only_ours, CLOSED, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED))
        return false;
    this_thread.state = NULL;
    return true;
}

void threads_after_fork(void)
{
    memset(&all, 0, sizeof all);
    this_thread = (struct thread_slot){0};
}

/* Whether the running stack passes through this address. */
static __attribute__((noinline)) bool is_on_running_stack(const void *address)
{
    struct frame frame;
    unwind_begin(&frame);
    while (frame.stack_pointer <= (word)address) {
        if (unwind_step(&frame) != STEP_TAKEN)
            return false;
    }
    return true;
}

/* The outer call may be on another coroutine's stack: one that has been freed, or one that lies
 * just above the running stack and still holds the frame. Only unwinding can tell, and it is done
 * once for each pair of an outer and an inner call that prove to be nested. */
bool thread_is_inside_coroutine(const struct context *context, const struct arguments *arguments)
{
    static struct index nested;
    const struct arguments *outer = context->arguments;
    if (!sys_is_readable(&outer->frame_pointer) || !sys_is_readable(&outer->return_address) ||
        !is_frame_intact(context))
        return false;
    uint64_t key = hash_pair(hash_pair((word)outer, context->return_address),
                             hash_pair((word)arguments, arguments->return_address));
    if (index_get(&nested, key))
        return true;
    if (!is_on_running_stack(outer))
        return false;
    if (runtime_has_room())
        index_set(&nested, key, &nested);
    return true;
}

enum layer thread_note_open(struct thread_state *thread, enum layer layer,
                            const struct arguments *arguments, const char *name, struct file *file)
{
    enum layer caller = NO_CALLER;
    for (enum layer upper = LAYERS - 1; upper > layer; upper--) {
        struct context *context = &thread->inside[upper];
        const char *const *names = context->opening;
        if (!thread_is_inside(thread, upper, arguments))
            continue;
        if (has_layer(layer_callees(upper), layer))
            caller = upper;
        if (!names[0] || !(same_text(names[0], name) || (names[1] && same_text(names[1], name))))
            continue;
        if (!context->opened)
            context->read_before = thread->totals[READING].asked_by[upper].bytes;
        context->opened = file;
    }
    return caller;
}

bool thread_is_working_on(const struct thread_state *thread, const struct arguments *arguments,
                          const struct file *file)
{
    bool is_working = false;
    EACH_UPPER_LAYER(layer) {
        const struct context *context = &thread->inside[layer];
        is_working |= thread_is_inside(thread, layer, arguments) &&
                      (thread->pending[layer]->file == file->id ||
                       (context->opening[0] && context->opened == file));
    }
    return is_working;
}
