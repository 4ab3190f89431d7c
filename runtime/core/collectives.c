#include "runtime/core/collectives.h"

#include "base/text.h"
#include "runtime/core/index.h"

/* The rows, by their counters, kind, function, stack and dataset. */
static struct index rows;

/* The thread's ticks outside I/O when it last left a collective call; 0 if it never has. */
static _Thread_local uint64_t departure __attribute__((tls_model("initial-exec")));

void collectives_begin(const struct thread_state *thread)
{
    departure = runtime_now() - thread->spent;
}

/* `outside` is the thread's ticks outside I/O so far, and so is comparable with `departure`. */
static struct collective_row *arrive(const struct timed_call *timed, enum collective_kind kind,
                                     union cell dataset, uint64_t outside)
{
    struct file_counters *counters = counters_of(timed->thread, timed->file, timed->layer);
    struct recent_call *recent = recent_call(timed->thread, timed->hook);
    const struct call_stack *stack = stack_of_call(recent->stack, timed->arguments, timed->layer);
    recent->stack = stack;
    struct collective_row wanted = {
        timed->file->id, timed->layer, timed->hook->name_in_spool, dataset,
        stack->id,       kind,         counters->row->region};
    uint64_t call = hash_pair((word)counters + kind, wanted.function.offset);
    uint64_t key = hash_pair(hash_pair(call, wanted.stack), dataset.offset);
    struct collective_row *row = index_get(&rows, key);
    if (!row && runtime_has_room()) {
        row = spool_add(TABLE_COLLECTIVE, &wanted);
        if (row)
            index_set(&rows, key, row);
    }
    if (!row)
        return NULL;
    row->ranks = GREATER(row->ranks, timed->file->sharers);
    count(&row->calls, 1);
    count(&row->approach, departure && outside > departure ? outside - departure : 0);
    row->arrival = timed->start;
    row->mean_arrival +=
        (uint64_t)((int64_t)(timed->start - row->mean_arrival) / (int64_t)row->calls);
    return row;
}

struct collective_row *collective_arrive(const struct timed_call *timed, enum collective_kind kind,
                                         union cell dataset)
{
    return arrive(timed, kind, dataset, timed->start - timed->thread->spent);
}

void collective_leave(const struct timed_call *timed, struct collective_row *row)
{
    if (!row)
        return;
    count(&row->returns, 1);
    count(&row->time, timed->end - timed->start);
    departure = timed->end - timed->thread->spent;
}

void collective_retract(struct collective_row *row)
{
    row->returns--;
    row->calls--;
    if (row->calls)
        row->mean_arrival -=
            (uint64_t)((int64_t)(row->arrival - row->mean_arrival) / (int64_t)row->calls);
}

void collective_opened(const struct timed_call *timed)
{
    /* The ticks outside I/O have not advanced during the call, so its end serves for its start. */
    if (timed->file->sharers)
        collective_leave(timed, arrive(timed, COLLECTIVE_OTHER, (union cell){0},
                                       timed->end - timed->thread->spent));
}
