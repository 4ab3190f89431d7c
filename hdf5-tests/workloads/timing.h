/* What the loops of the overhead benchmark share. */
#ifndef IOLEDGER_TESTS_TIMING_H
#define IOLEDGER_TESTS_TIMING_H

#include <time.h>

enum {
    BATCH = 500,
    SIZE = 64,
};

static long batches = 300;

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The nanoseconds that a call took in the fastest of many short batches. */
static inline double least(void (*call)(void))
{
    double best = 1e18;
    for (long batch = 0; batch < batches; batch++) {
        double start = now();
        for (int i = 0; i < BATCH; i++)
            call();
        double each = (now() - start) / BATCH;
        best = each < best ? each : best;
    }
    return best;
}

#endif
