#include "base/parallel.h"

#include "base/heap.h"
#include "base/sys.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct shared_work {
    size_t count;
    void (*work)(void *data, size_t index);
    void *data;
    atomic_size_t next;
    atomic_bool is_out_of_memory;
    pthread_mutex_t lock;
};

static _Thread_local struct shared_work *current; /* what this thread is taking part in, or NULL */
static _Thread_local bool holds_lock;

void parallel_lock(void)
{
    if (!current)
        return;
    pthread_mutex_lock(&current->lock);
    holds_lock = true;
    /* The thread that ran out of memory may have left half done what the lock guards. */
    if (current->is_out_of_memory)
        out_of_memory();
}

void parallel_unlock(void)
{
    if (!current)
        return;
    holds_lock = false;
    pthread_mutex_unlock(&current->lock);
}

static void take_pieces(void *data)
{
    struct shared_work *shared = data;
    for (size_t i = shared->next++; i < shared->count && !shared->is_out_of_memory;
         i = shared->next++)
        shared->work(shared->data, i);
}

static void *take_part(void *data)
{
    struct shared_work *shared = data;
    current = shared;
    if (!within_memory(take_pieces, shared))
        shared->is_out_of_memory = true;
    if (holds_lock)
        parallel_unlock();
    current = NULL;
    return NULL;
}

/* Starts up to `wanted` threads, and returns how many. They keep off the caller's processor,
 * because the kernel may leave a new thread waiting there for longer than the work takes. */
static size_t start_helpers(pthread_t *helpers, size_t wanted, struct shared_work *shared)
{
    cpu_set_t others;
    int here = sched_getcpu();
    if (!wanted || here < 0 || sched_getaffinity(0, sizeof others, &others) != 0)
        return 0;
    CPU_CLR((size_t)here, &others);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    /* Signals are for the caller's thread. */
    uint64_t signals = sys_block_signals();
    size_t started = 0;
    while (started < LESSER(wanted, (size_t)CPU_COUNT(&others)) &&
           pthread_create(&helpers[started], &attributes, take_part, shared) == 0)
        started++;
    sys_restore_signals(signals);
    pthread_attr_destroy(&attributes);
    return started;
}

void in_parallel(size_t count, void (*work)(void *data, size_t index), void *data)
{
    /* Work that is shared already is not shared again. */
    if (current) {
        for (size_t i = 0; i < count; i++)
            work(data, i);
        return;
    }
    struct shared_work shared = {count, work, data, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_t helpers[MOST_THREADS - 1];
    size_t started =
        start_helpers(helpers, LESSER(GREATER(count, 1) - 1, COUNT_OF(helpers)), &shared);
    take_part(&shared);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (shared.is_out_of_memory)
        out_of_memory();
}

struct shared_runs {
    size_t count;
    void (*work)(void *data, size_t first, size_t end);
    void *data;
};

static void take_run(void *data, size_t index)
{
    const struct shared_runs *runs = data;
    runs->work(runs->data, index * ITEMS_IN_A_RUN,
               LESSER((index + 1) * ITEMS_IN_A_RUN, runs->count));
}

void in_parallel_runs(size_t count, void (*work)(void *data, size_t first, size_t end), void *data)
{
    in_parallel((count + ITEMS_IN_A_RUN - 1) / ITEMS_IN_A_RUN, take_run,
                &(struct shared_runs){count, work, data});
}
