#include "sampler/pace.h"

#include "base/sys.h"
#include "records/rows.h"

enum {
    SAMPLES_TO_A_DOUBLING = 500,
    THREADS_AT_FULL_RATE = 2,
    SWITCHES_AT_FULL_RATE = 500, /* in a second */
    /* A short run should have some samples however often it switches. So the period may grow by its
     * first length only after each so many switches, which cost some ten milliseconds. */
    SWITCHES_FOR_A_STEP = 2000,
};

struct pace pace_begin(struct thread_totals totals)
{
    return (struct pace){totals, totals, 1};
}

/* The factor for so many switches in a second. It is a power of two, because each change of the
 * period starts it anew. */
static uint64_t factor_for(const struct pace *pace, uint64_t rate)
{
    uint64_t most =
        LESSER(rate / SWITCHES_AT_FULL_RATE,
               less(pace->latest.switches, pace->first.switches) / SWITCHES_FOR_A_STEP + 1);
    uint64_t factor = 1;
    while (2 * factor <= most)
        factor *= 2;
    return factor;
}

void pace_update(struct pace *pace, struct thread_totals totals)
{
    uint64_t microseconds = less(totals.time, pace->latest.time) / 1000;
    uint64_t rate = less(totals.switches, pace->latest.switches) * (NANOSECONDS / 1000) /
                    GREATER(microseconds, 1);
    pace->latest = totals;
    /* The factor falls only once the rate has halved. Otherwise a thread whose rate lies at a step
     * would have its period restarted again and again, and get no samples. */
    uint64_t kept = LESSER(pace->factor_for_switches, factor_for(pace, 2 * rate));
    pace->factor_for_switches = GREATER(kept, factor_for(pace, rate));
}

uint64_t pace_period(const struct pace *pace, uint64_t samples, size_t threads)
{
    uint64_t by_age = UINT64_C(1) << LESSER(samples / SAMPLES_TO_A_DOUBLING, 16);
    uint64_t by_number = threads / THREADS_AT_FULL_RATE;
    uint64_t factor = GREATER(GREATER(by_age, by_number), pace->factor_for_switches);
    return LESSER(SHORTEST_PERIOD * factor, LONGEST_PERIOD);
}
