#include "advise/findings_test.h"
#include "model/heat.h"
#include "tools/render/answer.h"

#include <errno.h>

static const struct overview *viewed(const char *path_pattern)
{
    static struct report report;
    static struct overview overview;
    report = whole_report(analysed());
    report.path_pattern = path_pattern;
    overview_build(&overview, &report);
    return &overview;
}

/* In calls that are spread over the process's first nine seconds. */
static void wrote(const char *path, uint64_t bytes, uint64_t time, uint64_t other_time)
{
    USED(path);
    ROW(POSIX, posix,
        {.bytes = {0, bytes},
         .calls = {0, 1},
         .time = {0, time},
         .meta_time = other_time,
         .first_time = 1,
         .last_time = 1 + 9 * SECOND});
}

static uint64_t write_bandwidth(const struct overview *overview)
{
    return overview->layers[LAYER_POSIX].values[metric_for(METRIC_BANDWIDTH, WRITING)];
}

START_TEST(bandwidth_goes_by_the_slowest_rank_of_each_step)
{
    PROCESS(.step = 2, .ranks = 2, .started = SECOND);
    wrote("/out", 2 * MIB, SECOND, 0);
    PROCESS(.step = 2, .ranks = 2, .rank = 1, .started = SECOND);
    wrote("/out", 2 * MIB, 3 * SECOND, 0);
    PROCESS(.step = 4, .ranks = 1, .started = 11 * SECOND);
    wrote("/out", 4 * MIB, SECOND, 4 * SECOND);
    const struct overview *overview = viewed(NULL);
    ck_assert_uint_eq(write_bandwidth(overview), 2 * MIB);
    ck_assert_str_eq(io_sentence(&found.texts, overview),
                     "I/O took 8.00 s, 40% of the run, and moved 8.00 MiB at 1.00 MiB/s.");
    ck_assert_str_eq(
        rank_sentence(&found.texts, overview),
        "Longest in I/O was rank 1 of step 0, with 3.00 s; the other rank spent 1.00 s.");
}
END_TEST

START_TEST(a_sync_is_part_of_writing_and_an_open_is_not)
{
    PROCESS(.ranks = 0);
    wrote("/out", 4 * MIB, SECOND, 5 * SECOND);
    ROW(OPERATION, operation, .function.text = "fsync", .calls = 1, .time = 3 * SECOND);
    ROW(OPERATION, operation, .function.text = "open", .calls = 1, .time = 2 * SECOND);
    const struct overview *overview = viewed(NULL);
    ck_assert_uint_eq(write_bandwidth(overview), MIB);
    ck_assert_str_eq(
        time_sentence(&found.texts, overview),
        "Of the time in I/O, 83% was in POSIX open/close/etc. (mostly fsync), 17% in POSIX "
        "writes.");
}
END_TEST

START_TEST(threads_that_write_at_once_share_their_time)
{
    PROCESS(.ranks = 0);
    wrote("/out", 9 * MIB, 4 * (9 * SECOND), 0);
    ck_assert_uint_eq(write_bandwidth(viewed(NULL)), MIB);
}
END_TEST

START_TEST(the_overlap_of_writers_does_not_shorten_a_read)
{
    PROCESS(.ranks = 0);
    USED("/out");
    ROW(POSIX, posix,
        {.bytes = {MIB, 8 * MIB},
         .time = {SECOND, 4 * (8 * SECOND)},
         .first_time = 1,
         .last_time = 1 + 9 * SECOND});
    const struct metrics *metrics = &viewed(NULL)->layers[LAYER_POSIX];
    ck_assert_str_eq(metric_text(&found.texts, metrics, metric_for(METRIC_BANDWIDTH, READING)),
                     ">= 1.00 MiB/s");
}
END_TEST

START_TEST(no_rank_is_the_slowest_while_one_is_inside_a_call)
{
    PROCESS(.step = 2, .ranks = 2, .ending = ENDING_CUT_SHORT);
    ROW(PENDING, pending, .since = 1, .function.text = "pwrite", .file = FIRST_FILE_ID);
    wrote("/out", MIB, SECOND, 0);
    PROCESS(.step = 2, .ranks = 2, .rank = 1, .ending = ENDING_CUT_SHORT);
    wrote("/out", MIB, 2 * SECOND, 0);
    const struct overview *overview = viewed(NULL);
    ASSERT_HAS(rank_sentence(&found.texts, overview),
               "not counted: rank 0 was inside pwrite on /out");
    ASSERT_HAS(no_finding_sentence(&found.texts, overview), "that could be examined");
}
END_TEST

START_TEST(a_choice_of_files_has_its_own_answer)
{
    PROCESS(.ranks = 0);
    wrote("/a", MIB, SECOND, 0);
    wrote("/b", 8 * MIB, 2 * SECOND, 0);
    ck_assert_str_eq(io_sentence(&found.texts, viewed("/b")),
                     "I/O took 2.00 s, 20% of the run, and moved 8.00 MiB at 4.00 MiB/s.");
    ck_assert_str_eq(io_sentence(&found.texts, viewed("/c")), "No file matches.");
}
END_TEST

static void failed(const char *function, enum operation_kind kind, int error, uint64_t calls)
{
    USED(format_in(&found.texts, "/%s-%d", function, error));
    ROW(POSIX, posix, {.calls = {0, 2}, .failed_calls = calls});
    ROW(OPERATION, operation, .function.text = function, .kind = kind, .error = (uint64_t)error,
        .calls = calls);
}

START_TEST(only_a_failure_that_may_lose_data_is_a_finding)
{
    PROCESS(.ranks = 0);
    failed("open", OPERATION_PROBE, ENOENT, 900);
    failed("open", OPERATION_FAILED, EEXIST, 800);
    failed("write", OPERATION_FAILED, EINTR, 700);
    const struct overview *overview = viewed(NULL);
    ck_assert(overview->failures.count == 2 && !chief_finding(&overview->findings));
    made_up_afresh();
    PROCESS(.ranks = 0);
    failed("open", OPERATION_FAILED, EEXIST, 800);
    failed("write", OPERATION_FAILED, ENOSPC, 98);
    ck_assert_str_eq(finding_evidence(&found.texts, chief_finding(&viewed(NULL)->findings)),
                     "98 of 100 POSIX writes failed (write: No space left on device).");
}
END_TEST

START_TEST(a_phase_ends_at_a_pause_or_a_change_of_direction)
{
    PROCESS(.ranks = 0, .ended = 64 * SECOND - 64);
    ROW(HEAT, heat, LAYER_POSIX, SECOND,
        .bytes = {[READING] = {[2] = MIB},
                  [WRITING] = {MIB, MIB, KIB, [5] = 10, [6] = 10, [7] = 4 * MIB}});
    phase_list phases = phases_of(&analysed()->profile, LAYER_POSIX);
    static const struct phase expected[] = {{0, 2, WRITING}, {2, 3, READING}, {7, 8, WRITING}};
    ck_assert_uint_eq(phases.count, COUNT_OF(expected));
    for (size_t i = 0; i < phases.count; i++)
        ck_assert(phases.items[i].start == expected[i].start * SECOND &&
                  phases.items[i].end == expected[i].end * SECOND &&
                  phases.items[i].direction == expected[i].direction);
    ck_assert_double_eq_tol((double)phases.items->bytes[WRITING], 2 * MIB + KIB, 10);
    free(phases.items);
}
END_TEST

START_TEST(sums_over_ranks_tell_the_elapsed_time_only_roughly)
{
    PROCESS(.ranks = 4, .source.text = "Darshan");
    PROCESS(.summed_ranks = 4, .source.text = "Darshan");
    wrote("/out", 8 * MIB, 8 * SECOND, 0);
    ROW(SPREAD, spread, .slowest_time = 3 * SECOND);
    const struct overview *overview = viewed(NULL);
    const struct metrics *posix = &overview->layers[LAYER_POSIX];
    ck_assert_uint_eq(found.analysis.profile.participants.processes, 4);
    ck_assert(validation_is_clean(&found.analysis.validation));
    ck_assert_uint_eq(posix->values[metric_for(METRIC_BYTES, WRITING)], 8 * MIB);
    ck_assert(is_among(posix->bounds, metric_for(METRIC_BANDWIDTH, WRITING)));
    ck_assert(overview->io.time == 3 * SECOND && overview->io.bound == BOUND_NEITHER);
    ck_assert_uint_eq(overview->ranks.count, 0);
}
END_TEST

START_TEST(a_files_figures_are_the_sums_over_its_regions)
{
    PROCESS(0);
    wrote("/out", 100, SECOND, 0);
    ROW(POSIX, posix, {.region.text = "dump", .bytes = {0, 20}, .calls = {0, 2}});
    ROW(POSIX, posix, {.region.text = "dump/header", .bytes = {0, 3}, .calls = {0, 1}});
    const struct metrics *posix = &viewed(NULL)->layers[LAYER_POSIX];
    ck_assert_uint_eq(posix->values[metric_for(METRIC_BYTES, WRITING)], 123);
    ck_assert_uint_eq(posix->values[metric_for(METRIC_CALLS, WRITING)], 4);
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        sums_over_ranks_tell_the_elapsed_time_only_roughly,
        a_files_figures_are_the_sums_over_its_regions,
        bandwidth_goes_by_the_slowest_rank_of_each_step,
        a_sync_is_part_of_writing_and_an_open_is_not, threads_that_write_at_once_share_their_time,
        the_overlap_of_writers_does_not_shorten_a_read,
        no_rank_is_the_slowest_while_one_is_inside_a_call, a_choice_of_files_has_its_own_answer,
        only_a_failure_that_may_lose_data_is_a_finding,
        a_phase_ends_at_a_pause_or_a_change_of_direction);
}
