#include "runtime/core/helper_threads.h"

struct awaiting_call awaiting_call;

void helpers_begin_awaiting(const struct timed_call *timed)
{
    awaiting_call.layer = timed->layer;
    awaiting_call.thread = timed->thread;
    __atomic_store_n(&awaiting_call.since, timed->start, __ATOMIC_RELEASE);
}

uint64_t helpers_end_awaiting(const struct timed_call *timed)
{
    if (awaiting_call.thread != timed->thread)
        return timed->lower_time;
    __atomic_store_n(&awaiting_call.since, 0, __ATOMIC_RELAXED);
    uint64_t overlap = __atomic_exchange_n(&awaiting_call.overlap, 0, __ATOMIC_RELAXED);
    if (!overlap)
        return timed->lower_time;

    /* The call may have made POSIX calls of its own meanwhile. */
    uint64_t own = timed->end - timed->start - timed->lower_time;
    uint64_t awaited = LESSER(overlap, own);
    uint64_t waits[SPLIT_PARTS];
    uint64_t copying = awaited;
    for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
        uint64_t ticks = __atomic_exchange_n(&awaiting_call.waits[part], 0, __ATOMIC_RELAXED);
        waits[part] = part_of(ticks, awaited, overlap);
        copying = less(copying, waits[part]);
    }
    count(&timed->thread->copying, copying);
    waits_replace(timed, (double)awaited / (double)GREATER(own, 1), waits);
    return timed->lower_time + awaited;
}

void helpers_count_overlap(const struct timed_call *timed, enum layer caller)
{
    struct thread_state *thread = timed->thread;
    uint64_t since = __atomic_load_n(&awaiting_call.since, __ATOMIC_ACQUIRE);
    if (!since || caller != awaiting_call.layer ||
        thread_is_inside(thread, caller, timed->arguments))
        return;
    /* Where helpers work side by side, the wait stands for only one of them. */
    uint64_t covered = __atomic_exchange_n(&awaiting_call.covered, timed->end, __ATOMIC_RELAXED);
    uint64_t from = GREATER(GREATER(since, covered), timed->start);
    if (from >= timed->end)
        return;
    thread->awaited_from = from;
    thread->awaited_until = timed->end;
    for (enum split_part part = 0; has_split(timed) && part < SPLIT_PARTS; part++) {
        uint64_t ticks = part_of(thread->waits.calls[LAYER_POSIX].own[part], timed->end - from,
                                 timed->end - timed->start);
        __atomic_add_fetch(&awaiting_call.waits[part], ticks, __ATOMIC_RELAXED);
    }
    __atomic_add_fetch(&awaiting_call.overlap, timed->end - from, __ATOMIC_RELAXED);
}
