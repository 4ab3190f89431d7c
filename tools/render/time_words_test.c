/* Tests what the first screen says of whether I/O holds a program up, on made-up logs of ten
 * seconds. */
#include "advise/findings_test.h"
#include "records/busy.h"
#include "tools/render/answer.h"
#include "tools/render/time_words.h"

#define MEASURED .flags = PROCESS_MEASURES_WAITS
#define SAMPLED MEASURED, .sampling = SAMPLING_DONE
#define OUTSIDE(NAME, ...)                                                                  \
    ROW(OUTER_SAMPLES, outer_samples, .activity = ACTIVITY_##NAME, .is_first_thread = true, \
        .samples = UNKNOWN, __VA_ARGS__)
#define SAID(sentence) sentence(&found.texts, viewed())

static const struct overview *viewed(void)
{
    static struct report report;
    static struct overview overview;
    report = whole_report(analysed());
    overview_build(&overview, &report);
    return &overview;
}

static void wrote_for(uint64_t time)
{
    USED("/out", .flags = FILE_WRITABLE);
    POSIX(.access.bytes = {0, 8 * MIB}, .access.calls = {0, 1}, .access.time = {0, time});
}

START_TEST(text_that_is_formatted_around_quick_calls_holds_the_program_up)
{
    PROCESS(SAMPLED, .cpu_outside = 9 * SECOND);
    ROW(FRAME, frame, .stack = 7, .function.text = "dump", .source.text = "app.c:3");
    OUTSIDE(FORMATTING, .stack = 7, .time = 5 * SECOND);
    OUTSIDE(OTHER, .time = 4 * SECOND);
    wrote_for(SECOND / 10);
    ck_assert_str_eq(SAID(hold_up_sentence),
                     "I/O holds this program up, by as much as 51% of its run.");
    ck_assert_str_eq(SAID(around_sentence),
                     "Around the calls, 5.00 s went to formatting or parsing text: 50% of "
                     "the run. Most of it was between the calls from dump (app.c:3).");
    ASSERT_HAS(SAID(no_finding_sentence), "The largest cost is formatting or parsing text.");
}
END_TEST

START_TEST(there_is_no_all_clear_while_one_process_is_unsampled)
{
    PROCESS(SAMPLED, .cpu_outside = SECOND);
    OUTSIDE(OTHER, .time = SECOND);
    wrote_for(SECOND / 10);
    ck_assert_str_eq(SAID(hold_up_sentence), "I/O does not hold this program up.");
    PROCESS(MEASURED, .sampling = SAMPLING_FORBIDDEN, .cpu_outside = SECOND / 2);
    ck_assert_str_eq(SAID(hold_up_sentence),
                     "The I/O calls themselves do not hold this program up.");
    ASSERT_HAS(SAID(around_sentence),
               "unknown, because this system does not allow perf_event_open");
    ck_assert_uint_eq(viewed()->around.times[0], UNKNOWN);
}
END_TEST

static void short_job_with_samples_in_a_binding(uint64_t milliseconds)
{
    made_up_afresh();
    PROCESS(SAMPLED, .ended = SECOND / 5, .cpu_outside = SECOND / 10);
    OUTSIDE(BINDING, .time = milliseconds * (SECOND / 1000));
    wrote_for(SECOND / 1000);
}

START_TEST(a_few_samples_in_a_short_job_give_neither_a_culprit_nor_an_all_clear)
{
    short_job_with_samples_in_a_binding(39);
    ck_assert_str_eq(SAID(hold_up_sentence),
                     "The I/O calls themselves do not hold this program up.");
    ck_assert_str_eq(SAID(around_sentence), "");
    ck_assert_str_eq(SAID(next_step_sentence), "");
    short_job_with_samples_in_a_binding(40);
    ASSERT_HAS(SAID(next_step_sentence), "move more data in each");
}
END_TEST

/* A job of a second, of which each of 16 samples stands for a sixteenth. */
static void job_with_long_samples(uint64_t in_formatting)
{
    const uint64_t samples[] = {16 - in_formatting, in_formatting};
    made_up_afresh();
    PROCESS(SAMPLED, .ended = SECOND, .cpu_outside = SECOND);
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        ROW(OUTER_SAMPLES, outer_samples, .activity = i ? ACTIVITY_FORMATTING : ACTIVITY_OTHER,
            .is_first_thread = true, .time = samples[i] * SECOND / 16, .samples = samples[i]);
    wrote_for(SECOND / 1000);
}

START_TEST(a_few_samples_at_a_long_period_give_neither_a_culprit_nor_an_all_clear)
{
    for (uint64_t samples = 0; samples < 10; samples++) {
        job_with_long_samples(samples);
        ck_assert_str_eq(SAID(hold_up_sentence),
                         "The I/O calls themselves do not hold this program up.");
        ck_assert_str_eq(SAID(around_sentence), "");
    }
    job_with_long_samples(10);
    ASSERT_HAS(SAID(around_sentence), "formatting");
}
END_TEST

START_TEST(processes_that_format_at_once_delay_the_run_only_once)
{
    PROCESS(SAMPLED, .started = SECOND);
    wrote_for(SECOND / 1000);
    for (int i = 0; i < 4; i++) {
        PROCESS(SAMPLED, .started = 2 * SECOND, .ended = 4 * SECOND, .cpu_outside = 4 * SECOND);
        OUTSIDE(FORMATTING, .time = 3 * SECOND);
        OUTSIDE(OTHER, .time = SECOND);
    }
    ASSERT_HAS(SAID(hold_up_sentence), "30%");
    ASSERT_HAS(SAID(around_sentence),
               "12.0 s went to formatting or parsing text, summed over processes");
}
END_TEST

START_TEST(a_thread_that_compresses_beside_other_work_delays_nothing)
{
    PROCESS(SAMPLED, .cpu_outside = 14 * SECOND, .first_thread_busy = 10 * SECOND);
    OUTSIDE(OTHER, .time = 10 * SECOND);
    ROW(OUTER_SAMPLES, outer_samples, .activity = ACTIVITY_COMPRESSION, .time = 4 * SECOND,
        .samples = 1000);
    wrote_for(SECOND / 10);
    ck_assert_str_eq(SAID(hold_up_sentence), "I/O does not hold this program up.");
}
END_TEST

START_TEST(page_faults_may_be_the_largest_cost)
{
    PROCESS(MEASURED, .fault_time = 8 * SECOND, .mapped_bytes = MIB);
    USED("/in", .flags = FILE_MAPPED);
    POSIX(.access.meta_time = SECOND / 1000, .mapped_bytes = MIB);
    ASSERT_HAS(SAID(next_step_sentence), "page faults");
}
END_TEST

START_TEST(a_lines_share_is_of_all_lines_if_they_also_used_hidden_files)
{
    PROCESS(MEASURED);
    USED("/out");
    NETCDF(.access.time = {0, 8 * SECOND}, .access.lower_time = 5 * SECOND);
    POSIX(.access.time = {0, SECOND});
    for (uint64_t line = 1; line <= 2; line++)
        ROW(SITE, site, .layer = LAYER_NETCDF, .calls = {0, 1}, .time = 4 * SECOND,
            .address = line);
    ASSERT_HAS(SAID(time_sentence), "with 50%");
}
END_TEST

START_TEST(text_that_is_never_written_is_not_blamed_on_io)
{
    PROCESS(.flags = PROCESS_MEASURES_WAITS | PROCESS_HAS_KERNEL_COUNTS, .sampling = SAMPLING_DONE,
            .cpu_outside = 9 * SECOND, .counted_bytes = {0, 11});
    OUTSIDE(FORMATTING, .time = 9 * SECOND);
    wrote_for(SECOND / 10);
    ck_assert_str_eq(SAID(hold_up_sentence),
                     "The I/O calls themselves do not hold this program up.");
    ASSERT_HAS(SAID(around_sentence), "probably not for I/O");
}
END_TEST

START_TEST(a_first_thread_that_spins_or_may_have_spun_hides_nothing)
{
    PROCESS(.flags = PROCESS_MEASURES_WAITS | PROCESS_MAY_SPIN, .first_thread_busy = 10 * SECOND);
    wrote_for(8 * SECOND);
    ASSERT_HAS(SAID(hold_up_sentence), "80%");
    made_up_afresh();
    PROCESS(SAMPLED, .first_thread_busy = 10 * SECOND);
    OUTSIDE(WAITING, .time = 10 * SECOND);
    wrote_for(8 * SECOND);
    ASSERT_HAS(SAID(hold_up_sentence), "80%");
}
END_TEST

START_TEST(compression_is_known_without_pythons_frames)
{
    PROCESS(MEASURED, .sampling = SAMPLING_WITHOUT_PYTHON, .cpu_outside = 2 * SECOND);
    OUTSIDE(COMPRESSION, .time = 2 * SECOND);
    wrote_for(SECOND);
    const uint64_t *times = viewed()->around.times;
    ck_assert(times[0] == UNKNOWN && times[1] == 2 * SECOND && times[2] == UNKNOWN);
}
END_TEST

START_TEST(a_first_thread_that_is_nearly_always_busy_hides_the_io)
{
    PROCESS(SAMPLED, .first_thread_busy = 9 * SECOND);
    wrote_for(4 * SECOND);
    ASSERT_HAS(SAID(overlap_sentence), "would gain at most 1.00 s");
    ASSERT_HAS(SAID(hold_up_sentence), "a little, by as much as 10%");
}
END_TEST

/* A rank of two, each on a host of its own, that is in I/O for four seconds from `start` on, and
 * otherwise does `activity`. */
static void rank_on_own_host(uint64_t rank, uint64_t start, enum activity activity)
{
    PROCESS(SAMPLED, .ranks = 2, .rank = rank, .step = 2, .started = SECOND,
            .host.text = rank ? "b" : "a", .first_thread_busy = 6 * SECOND,
            .cpu_outside = 6 * SECOND);
    ROW(OUTER_SAMPLES, outer_samples, .activity = activity, .is_first_thread = true,
        .time = 6 * SECOND, .samples = 1500);
    /* The hosts' ticks begin at different times. */
    union row row = {.busy.shift = 20};
    busy_add(&row.busy, 77 * rank * SECOND, (77 * rank + 4) * SECOND);
    row.busy.spacing = 1 << 20;
    row.busy.end_time = start + 4 * SECOND;
    made_up_row(TABLE_BUSY, &row);
    wrote_for(4 * SECOND);
}

START_TEST(ranks_on_two_hosts_take_turns)
{
    rank_on_own_host(0, 0, ACTIVITY_WAITING);
    rank_on_own_host(1, 4 * SECOND, ACTIVITY_WAITING);
    ASSERT_HAS(SAID(overlap_sentence), "one or another was in I/O for 8.00 s, 80% of the run");
    ASSERT_HAS(SAID(hold_up_sentence), "80%");
    ASSERT_HAS(SAID(io_sentence), "16.0 MiB at 2.00 MiB/s");
    ASSERT_HAS(SAID(next_step_sentence), "wait for their turns");
}
END_TEST

START_TEST(ranks_that_work_between_their_turns_do_not_hold_each_other_up)
{
    rank_on_own_host(0, 0, ACTIVITY_OTHER);
    rank_on_own_host(1, 4 * SECOND, ACTIVITY_OTHER);
    ASSERT_HAS(SAID(hold_up_sentence), "40%");
}
END_TEST

START_TEST(ranks_on_two_hosts_write_at_once)
{
    rank_on_own_host(0, SECOND, ACTIVITY_WAITING);
    rank_on_own_host(1, SECOND, ACTIVITY_WAITING);
    ck_assert_str_eq(SAID(overlap_sentence), "");
    ASSERT_HAS(SAID(io_sentence), "16.0 MiB at 4.00 MiB/s");
}
END_TEST

int main(void)
{
    return RUN_TESTS(text_that_is_formatted_around_quick_calls_holds_the_program_up,
                     there_is_no_all_clear_while_one_process_is_unsampled,
                     a_few_samples_at_a_long_period_give_neither_a_culprit_nor_an_all_clear,
                     a_few_samples_in_a_short_job_give_neither_a_culprit_nor_an_all_clear,
                     processes_that_format_at_once_delay_the_run_only_once,
                     a_thread_that_compresses_beside_other_work_delays_nothing,
                     page_faults_may_be_the_largest_cost,
                     a_lines_share_is_of_all_lines_if_they_also_used_hidden_files,
                     text_that_is_never_written_is_not_blamed_on_io,
                     a_first_thread_that_spins_or_may_have_spun_hides_nothing,
                     compression_is_known_without_pythons_frames,
                     a_first_thread_that_is_nearly_always_busy_hides_the_io,
                     ranks_on_two_hosts_take_turns,
                     ranks_that_work_between_their_turns_do_not_hold_each_other_up,
                     ranks_on_two_hosts_write_at_once);
}
