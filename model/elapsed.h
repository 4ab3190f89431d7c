/* Elapsed time in I/O, in which calls that overlap count once.
 *
 * Eight threads that each spend a second in I/O may take one second or eight. The sum of their
 * times is exact. The share of it that overlapped is learnt from the busy rows (records/busy.h),
 * which are a sample, and the sum is scaled by that. So the result is exact for one thread, and an
 * estimate for several. A rank is measured together with the processes that it started.
 *
 * A run can be no shorter than the time for which a process's first thread was busy outside calls.
 * What is left of the run is thus the most that I/O can have held it up. */
#ifndef IOLEDGER_MODEL_ELAPSED_H
#define IOLEDGER_MODEL_ELAPSED_H

#include "base/sys.h"

struct profile;

/* The time of some calls on data files. All zeros means no calls. */
struct time_in_io {
    uint64_t summed; /* summed over threads; nested calls count once */
    uint64_t first;  /* when the first call began and the last ended, since 1970 */
    uint64_t last;
};

static inline void add_time(struct time_in_io *total, struct time_in_io more)
{
    if (!more.summed)
        return;
    total->first = total->summed ? LESSER(total->first, more.first) : more.first;
    total->last = GREATER(total->last, more.last);
    total->summed += more.summed;
}

struct elapsed {
    uint64_t longest; /* the time of the slowest rank, or process without a rank */
    /* The time of the whole job: that of the processes without a rank, plus that of the slowest
     * rank of each step. Steps that ran at once do not add up. */
    uint64_t all_steps;
    /* The same, but with the time in which any rank of a step was in I/O. It is longer where ranks
     * take turns. */
    uint64_t any_rank;
    /* The most by which the run could be shorter without these calls. Their time does not count
     * where the program was busy with other work all the while. */
    uint64_t held_up;
    uint64_t rankless; /* the time of all processes without a rank, on their busiest host */
    /* In an imported log: the slowest ranks' times in the files that have only sums over ranks. If
     * it is not 0, the times above are estimates, and those of single ranks are incomplete. */
    uint64_t shared;
    bool is_upper_bound;  /* it is not known how far the chosen calls overlapped */
    uint64_t *by_step;    /* for each step, the time of its slowest rank */
    uint64_t *by_process; /* for each process, the time of its rank, or its own if it has none */
    /* For each process, elapsed time divided by summed time. The ratio is that of its rank, or of
     * all the processes without a rank on its host. */
    double *elapsed_fraction;
};

/* Whether the time in which any rank was in I/O is clearly longer than the slowest rank's. */
static inline bool ranks_take_turns(uint64_t slowest, uint64_t any_rank)
{
    return any_rank > slowest + slowest / 2;
}

/* `chosen` gives, for each process of the log, the calls to measure. NULL means all calls. */
struct elapsed measure_elapsed(const struct profile *profile, const struct time_in_io *chosen);
void elapsed_free(struct elapsed *elapsed);

#endif
