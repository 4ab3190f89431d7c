/* How often a thread is sampled.
 *
 * Samples cost the program in two ways. Each interrupts it. And each time that the thread leaves
 * its processor and comes back, the kernel stops and restarts the timer of the next sample. If that
 * timer is the first one due, the hardware is set anew, which takes microseconds in a virtual
 * machine. A thread whose every read waits for storage would pay that for each call, so it gets a
 * longer period, with which its timer is seldom the first. */
#ifndef IOLEDGER_SAMPLER_PACE_H
#define IOLEDGER_SAMPLER_PACE_H

#include <stddef.h>
#include <stdint.h>

enum {
    /* In nanoseconds, and not round, so that the samples do not keep step with a program's timer.
     */
    SHORTEST_PERIOD = 4030000,
    LONGEST_PERIOD = 64 * SHORTEST_PERIOD,
};

/* The kernel's totals for a thread, at one moment. */
struct thread_totals {
    uint64_t time; /* of the reading, in nanoseconds */
    uint64_t cpu;
    uint64_t switches; /* how often it has been given a processor */
};

struct pace {
    struct thread_totals first;
    struct thread_totals latest;
    uint64_t factor_for_switches; /* by which they lengthen the period */
};

struct pace pace_begin(struct thread_totals totals);
void pace_update(struct pace *pace, struct thread_totals totals);

/* The period for a thread that has given so many samples, and is one of so many that are sampled.
 */
uint64_t pace_period(const struct pace *pace, uint64_t samples, size_t threads);

#endif
