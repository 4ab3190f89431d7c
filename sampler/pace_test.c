#include "sampler/pace.h"

#include "base/sys.h"
#include "base/unit_test.h"

/* The period's factor for a thread that has switched so often in each of some seconds. */
static uint64_t factor_after(uint64_t seconds, uint64_t switches)
{
    struct thread_totals totals = {NANOSECONDS, .switches = 1000000};
    struct pace pace = pace_begin(totals);
    for (uint64_t i = 0; i < seconds; i++) {
        totals.time += NANOSECONDS;
        totals.switches += switches;
        pace_update(&pace, totals);
    }
    return pace_period(&pace, 0, 1) / SHORTEST_PERIOD;
}

START_TEST(a_thread_that_switches_often_is_sampled_less)
{
    ck_assert_uint_eq(factor_after(100, 999), 1);
    ck_assert_uint_eq(factor_after(100, 1000), 2);
    ck_assert_uint_eq(factor_after(100, 20000), 32);
    ck_assert_uint_eq(factor_after(100, 1000000), LONGEST_PERIOD / SHORTEST_PERIOD);
}
END_TEST

START_TEST(but_not_at_once)
{
    ck_assert_uint_eq(factor_after(1, 1999), 1);
    ck_assert_uint_eq(factor_after(1, 2000), 2);
    ck_assert_uint_eq(factor_after(1, 20000), 8);
}
END_TEST

START_TEST(the_period_shrinks_only_when_the_switches_have_halved)
{
    const uint64_t switches[] = {100000, 4000, 3999, 4000, 2000, 1999, 0};
    const uint64_t factors[] = {32, 16, 8, 8, 8, 4, 1};
    struct thread_totals totals = {0};
    struct pace pace = pace_begin(totals);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        totals.time += NANOSECONDS;
        totals.switches += switches[i];
        pace_update(&pace, totals);
        ck_assert_uint_eq(pace_period(&pace, 0, 1) / SHORTEST_PERIOD, factors[i]);
    }
}
END_TEST

START_TEST(the_period_grows_with_the_samples_and_the_threads)
{
    struct pace pace = {0};
    ck_assert_uint_eq(pace_period(&pace, 499, 3) / SHORTEST_PERIOD, 1);
    ck_assert_uint_eq(pace_period(&pace, 1000, 3) / SHORTEST_PERIOD, 4);
    ck_assert_uint_eq(pace_period(&pace, 1000, 20) / SHORTEST_PERIOD, 10);
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_thread_that_switches_often_is_sampled_less, but_not_at_once,
                     the_period_shrinks_only_when_the_switches_have_halved,
                     the_period_grows_with_the_samples_and_the_threads);
}
