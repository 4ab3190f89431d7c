#include "runtime/core/live_totals.h"

#include "runtime/core/counters.h"
#include "runtime/core/settings.h"

#include <string.h>

/* The order of the figures, which python/ioledger/_regions.py has too. */
enum figure {
    FIGURE_BYTES,
    FIGURE_CALLS = FIGURE_BYTES + DIRECTIONS,
    FIGURE_UNSIZED = FIGURE_CALLS + DIRECTIONS,
    FIGURE_TIME = FIGURE_UNSIZED + DIRECTIONS,
    FIGURE_MAPPED,
    FIGURE_MAPPED_FOR_WRITING,
    FIGURES
};
_Static_assert((int)FIGURES == LIVE_FIGURES, "a thread has room for the figures");

struct watch {
    struct file_counters *counters;
    uint64_t taken[FIGURES]; /* what the counters held when the totals last took from them */
    struct watch *next;
    bool is_listed;
};

static struct {
    bool was_asked;
    struct watch *listed;
    uint64_t totals[LAYERS][FIGURES];
} live;

static void read_figures(const struct file_counters *counters, uint64_t figures[FIGURES])
{
    const struct access_row *row = counters->row;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        figures[FIGURE_BYTES + direction] = row->bytes[direction];
        figures[FIGURE_CALLS + direction] = row->calls[direction];
        figures[FIGURE_UNSIZED + direction] = row->unsized[direction];
    }
    figures[FIGURE_TIME] = recorded_time(row);
    figures[FIGURE_MAPPED] =
        row->layer == LAYER_POSIX ? ((const struct posix_row *)row)->mapped_bytes : 0;
    figures[FIGURE_MAPPED_FOR_WRITING] = figures[FIGURE_MAPPED];
}

static void add_to_list(struct watch *watch)
{
    if (__atomic_exchange_n(&watch->is_listed, true, __ATOMIC_SEQ_CST))
        return;
    while (!__atomic_compare_exchange_n(&live.listed, &watch->next, watch, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
}

void live_totals_watch(struct file_counters *counters)
{
    if (likely(!__atomic_load_n(&live.was_asked, __ATOMIC_ACQUIRE)))
        return;
    if (!__atomic_load_n(&counters->watch, __ATOMIC_ACQUIRE)) {
        struct watch *none = NULL;
        struct watch *watch = runtime_allocate(sizeof *watch);
        if (!watch)
            return;
        watch->counters = counters;
        read_figures(counters, watch->taken);
        __atomic_compare_exchange_n(&counters->watch, &none, watch, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
    }
    add_to_list(counters->watch);
}

static void watch_all_caches(void)
{
    __atomic_store_n(&live.was_asked, true, __ATOMIC_SEQ_CST);
    for (struct thread_state *thread = threads(); thread; thread = thread->next) {
        for (size_t i = 0; i < RECENT_COUNTERS; i++) {
            struct file_counters *counters = __atomic_load_n(&thread->recent[i], __ATOMIC_ACQUIRE);
            if (counters)
                live_totals_watch(counters);
        }
    }
}

/* A mapping's bound falls when it is unmapped, and that takes nothing back from the totals. */
static void take_changes(struct watch *watch)
{
    const struct file_counters *counters = watch->counters;
    uint64_t now[FIGURES];
    read_figures(counters, now);
    for (size_t i = 0; i < FIGURES && file_may_be_data(counters->file); i++) {
        uint64_t change = less(now[i], watch->taken[i]);
        if (i == FIGURE_TIME && change)
            change = (uint64_t)((double)change / spool_ticks_per_nanosecond());
        if (i == FIGURE_MAPPED_FOR_WRITING && !(counters->file->row->flags & FILE_MAPPED_SHARED))
            change = 0;
        live.totals[counters->layer][i] += change;
        counters->thread->live_totals[counters->layer][i] += change;
        watch->taken[i] = now[i];
    }
}

static void take_all_changes(void)
{
    struct watch *next = __atomic_exchange_n(&live.listed, NULL, __ATOMIC_ACQ_REL);
    for (struct watch *watch = next; watch; watch = next) {
        const struct file_counters *counters = watch->counters;
        next = watch->next;
        __atomic_store_n(&watch->is_listed, false, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(recent_counters(counters->thread, counters->file, counters->layer),
                            __ATOMIC_SEQ_CST) == counters)
            add_to_list(watch);
        take_changes(watch);
    }
}

const char *live_totals_give(unsigned layer, uint64_t own[LIVE_FIGURES], uint64_t all[LIVE_FIGURES])
{
    struct thread_state *thread = thread_current();
    if (!thread || layer >= LAYERS)
        return NULL;
    if (!live.was_asked)
        watch_all_caches();
    take_all_changes();
    memcpy(own, thread->live_totals[layer], sizeof live.totals[layer]);
    memcpy(all, live.totals[layer], sizeof live.totals[layer]);
    return has_layer(settings.disabled, (enum layer)layer) ? "" : layer_key((enum layer)layer);
}

void live_totals_after_fork(void)
{
    live.listed = NULL;
    memset(live.totals, 0, sizeof live.totals);
}
