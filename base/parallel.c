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
};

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
    if (!within_memory(take_pieces, shared))
        shared->is_out_of_memory = true;
    return NULL;
}

static size_t usable_processors(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
}

void in_parallel(size_t count, void (*work)(void *data, size_t index), void *data)
{
    struct shared_work shared = {count, work, data};
    pthread_t helpers[MOST_THREADS - 1];
    size_t started = 0;
    if (count > 1) {
        size_t wanted = LESSER(LESSER(count, usable_processors()), (size_t)MOST_THREADS) - 1;
        /* Signals are for the caller's thread. */
        uint64_t signals = sys_block_signals();
        while (started < wanted && pthread_create(&helpers[started], NULL, take_part, &shared) == 0)
            started++;
        sys_restore_signals(signals);
    }
    take_part(&shared);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (shared.is_out_of_memory)
        out_of_memory();
}
