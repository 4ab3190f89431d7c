/* Tests the rules on a rank that comes late to its collective calls, or leaves one out. */
#include "advise/findings_test.h"

#define CALLED(name, ...) \
    ROW(COLLECTIVE, collective, .function.text = name, .ranks = 2, __VA_ARGS__)

static uint64_t storage = SECOND;
static uint64_t delay = SECOND; /* of rank 1, at each call */
static uint64_t queueing;       /* of rank 1, among four seconds outside its calls */

static void rank_of_two(uint64_t rank, enum ending ending)
{
    PROCESS(.step = 7, .rank = rank, .ranks = 2, .started = SECOND, .ending = ending,
            .first_thread_busy = 4 * SECOND, .first_thread_queueing = rank * queueing,
            .cpu_outside = 9 * SECOND /* with that of a helper thread */);
    USED("/out");
    ROW(POSIX, posix, .access.bytes = {0, 100}, .access.time = {0, storage});
    ROW(MPIIO, mpiio, .access.layer = LAYER_MPIIO, .access.time = {0, 5 * SECOND},
        .access.lower_time = storage, .access.first_time = 1, .access.last_time = 9 * SECOND);
}

static const char *advice_on_times(uint64_t approach, uint64_t wait)
{
    made_up_afresh();
    rank_of_two(0, ENDING_EXITED);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 4, .returns = 4, .time = SECOND + wait);
    rank_of_two(1, ENDING_EXITED);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 4, .returns = 4, .time = SECOND,
           .approach = approach, .mean_arrival = delay);
    return advice();
}

START_TEST(a_rank_is_late_only_if_it_was_longer_away_and_was_waited_for)
{
    ck_assert_str_eq(advice_on_times(0, 3 * SECOND), "");
    ck_assert_str_eq(advice_on_times(3 * SECOND, 0), "");
    ck_assert_str_eq(advice_on_times(SECOND / 10, SECOND / 10), "");
    ck_assert_str_eq(advice_on_times(3 * SECOND, 2 * SECOND), "late-rank");
    ck_assert_uint_eq(found.advice.advice.items->time, 2 * SECOND);
    ASSERT_HAS(finding_evidence(&found.texts, found.advice.advice.items), "Rank 1 came late");
    delay = 0; /* it waited at a barrier for the other, and they came together */
    ck_assert_str_eq(advice_on_times(3 * SECOND, 2 * SECOND), "");
    delay = SECOND;
    storage = 3 * SECOND; /* the other rank was writing, and this one at a barrier */
    ck_assert_str_eq(advice_on_times(3 * SECOND, 2 * SECOND), "");
}
END_TEST

START_TEST(a_rank_may_be_late_because_it_waited_for_a_processor)
{
    storage = delay = SECOND;
    queueing = 2 * SECOND;
    ck_assert_str_eq(advice_on_times(4 * SECOND, 2 * SECOND), "late-rank");
    queueing = 3 * SECOND;
    ck_assert_str_eq(advice_on_times(4 * SECOND, 2 * SECOND), "late-rank/no-processor");
    ASSERT_HAS(advised_fix(), "a processor of its own");
    queueing = 0;
}
END_TEST

/* Rank 0 is inside its third write, which it began at `arrival` of its ten seconds. */
static void rank_0_waits(uint64_t arrival)
{
    made_up_afresh();
    rank_of_two(0, ENDING_CUT_SHORT);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 3, .returns = 2, .arrival = arrival);
    rank_of_two(1, ENDING_CUT_SHORT);
}

START_TEST(a_rank_that_has_gone_on_has_skipped_the_call)
{
    rank_0_waits(10 * SECOND);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 2, .returns = 2);
    CALLED("close", .kind = COLLECTIVE_CLOSE, .calls = 1);
    ck_assert_str_eq(advice(), "skipped-collective");
    ck_assert_uint_eq(severity_of(found.advice.advice.items), SEVERITY_HIGH);
    ASSERT_HAS(finding_evidence(&found.texts, found.advice.advice.items),
               "Rank 1 skipped a collective write_all: rank 0 has made 3, and rank 1 has made 2");
}
END_TEST

START_TEST(ranks_of_other_communicators_are_not_compared)
{
    for (uint64_t rank = 0; rank < 4; rank++) {
        PROCESS(.step = 7, .rank = rank, .ranks = 4,
                .ending = rank < 2 ? ENDING_CUT_SHORT : ENDING_EXITED);
        USED("/out");
        made_up_write(LAYER_POSIX, 100);
        CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = rank < 2 ? 5 : 2,
               .returns = rank < 2 ? 4 : 2);
    }
    ck_assert_str_eq(advice(), "");
}
END_TEST

START_TEST(a_job_that_is_killed_at_work_has_no_culprit)
{
    rank_0_waits(SECOND);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 2, .returns = 1);
    ck_assert_str_eq(advice(), "");
    rank_0_waits(10 * SECOND - 1000);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 2, .returns = 2);
    ck_assert_str_eq(advice(), "");
}
END_TEST

START_TEST(a_rank_that_stays_away_is_not_said_to_have_skipped)
{
    rank_0_waits(SECOND);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 2, .returns = 2);
    ck_assert_str_eq(advice(), "skipped-collective");
    ASSERT_HAS(finding_evidence(&found.texts, found.advice.advice.items), "Rank 1 has not come to");
    rank_0_waits(SECOND);
    CALLED("write_all", .kind = COLLECTIVE_DATA, .calls = 2, .returns = 2);
    CALLED("sync", .kind = COLLECTIVE_OTHER, .calls = 1);
    ck_assert_str_eq(advice(), "skipped-collective");
    ASSERT_HAS(finding_evidence(&found.texts, found.advice.advice.items), "The ranks are at odds");
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_rank_is_late_only_if_it_was_longer_away_and_was_waited_for,
                     a_rank_may_be_late_because_it_waited_for_a_processor,
                     a_rank_that_has_gone_on_has_skipped_the_call,
                     ranks_of_other_communicators_are_not_compared,
                     a_job_that_is_killed_at_work_has_no_culprit,
                     a_rank_that_stays_away_is_not_said_to_have_skipped);
}
