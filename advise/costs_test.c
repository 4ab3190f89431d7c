/* Tests the findings on costs that no rule explains, and the words for each user's tool. */
#include "advise/findings_test.h"

enum {
    STACK = 7
};

/* Begins a Python run of ten seconds, whose one line calls a library. */
static void begin_python(const char *library, const char *wrapper, uint64_t around,
                         enum activity activity)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS, .sampling = SAMPLING_DONE, .cpu_outside = around,
            .first_thread_busy = around);
    ROW(FRAME, frame, STACK, .function.text = "load", .source.text = "app.py:7",
        .library.text = library, .wrapper.text = wrapper);
    if (around)
        ROW(OUTER_SAMPLES, outer_samples, .activity = activity, .stack = STACK, .time = around,
            .is_first_thread = true, .samples = UNKNOWN);
    USED("/in");
}

static void add_reads(uint64_t calls, uint64_t size, uint64_t time)
{
    POSIX(.access.calls = {calls, 0}, .access.bytes = {calls * size, 0}, .access.time = {time, 0},
          .access.sequential = {calls - 1, 0});
    ROW(SITE, site, .stack = STACK, .calls = {calls, 0}, .bytes = {calls * size, 0}, .time = time);
}

static const char *advice_on_reads(uint64_t calls, uint64_t size, uint64_t time)
{
    add_reads(calls, size, time);
    return advice();
}

static const char *advice_on_plain_reads(uint64_t size, uint64_t time)
{
    begin_python("", "", 0, ACTIVITY_OTHER);
    return advice_on_reads(1000, size, time);
}

/* A line reads 1,000 MiB through HDF5, and is asleep for four of its five seconds in this layer. */
static const char *advice_on_sleeping_in(enum layer layer)
{
    begin_python("", "", 0, ACTIVITY_OTHER);
    uint64_t in_posix = layer == LAYER_POSIX ? 5 * SECOND : SECOND;
    HDF5(.access.calls = {1000, 0}, .access.bytes = {1000 * MIB, 0}, .access.time = {5 * SECOND, 0},
         .access.lower_time = in_posix, .raw_bytes = {1000 * MIB, 0});
    POSIX(.access.calls = {1000, 0}, .access.bytes = {1000 * MIB, 0}, .access.time = {in_posix, 0},
          .access.sequential = {999, 0});
    ROW(FLOW, flow, .caller = LAYER_HDF5, .bytes = {1000 * MIB, 0});
    ROW(SITE, site, .layer = LAYER_HDF5, .stack = STACK, .calls = {1000, 0},
        .bytes = {1000 * MIB, 0}, .time = 5 * SECOND, .posix_copying = SECOND);
    ROW(SPLIT, split, .layer = layer, .calls = SPLIT_OF_DATA_CALLS, .blocked = 4 * SECOND);
    ROW(SPLIT, split, .layer = LAYER_HDF5, .calls = SPLIT_OF_SITE, .stack = STACK,
        .blocked = 4 * SECOND);
    return advice();
}

START_TEST(a_line_that_did_only_part_of_the_formatting_is_given_only_that)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS, .sampling = SAMPLING_DONE, .cpu_outside = 5 * SECOND,
            .first_thread_busy = 5 * SECOND);
    ROW(FRAME, frame, STACK, .function.text = "load", .source.text = "app.py:7");
    ROW(OUTER_SAMPLES, outer_samples, .activity = ACTIVITY_FORMATTING, .time = 2 * SECOND,
        .is_first_thread = true, .samples = 1250);
    ROW(OUTER_SAMPLES, outer_samples, .activity = ACTIVITY_FORMATTING, .stack = STACK,
        .time = 3 * SECOND, .is_first_thread = true);
    USED("/in");
    ck_assert_str_eq(advice_on_reads(10, MIB, 1000), "text-format");
    ASSERT_HAS(advised_evidence(), "took 5.00 s, outside the calls that moved it. Of that, 3.00 s");
}
END_TEST

static const char *advice_on_statements(uint64_t calls, uint64_t size)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS, .sampling = SAMPLING_DONE, .cpu_outside = 5 * SECOND,
            .first_thread_busy = 5 * SECOND);
    ROW(FRAME, frame, STACK, .function.text = "load", .source.text = "app.f90:7");
    ROW(OUTER_SAMPLES, outer_samples, .activity = ACTIVITY_BINDING, .stack = STACK,
        .time = 5 * SECOND, .is_first_thread = true, .samples = 1250);
    USED("/in");
    return advice_on_reads(calls, size, 1000);
}

START_TEST(fortrans_own_time_is_a_lines_only_if_its_bytes_passed_the_buffer)
{
    ck_assert_str_eq(advice_on_statements(100, 128 * KIB), "small-requests/statements");
    ASSERT_HAS(advised_fix(), "whole arrays in one statement");
    ck_assert_str_eq(advice_on_statements(100, 2 * MIB), "");
    ck_assert_str_eq(advice_on_statements(15, 26), "");
}
END_TEST

/* A line makes 200 tiny reads of one file, and 20 reads of this size of another. */
static uint64_t saving_of_tiny_reads_beside(uint64_t size)
{
    begin_python("adios2", "", SECOND, ACTIVITY_BINDING);
    add_reads(200, 100, 1000);
    USED("/large");
    ck_assert_str_eq(advice_on_reads(20, size, 0), "small-requests");
    return first_advice()->time;
}

START_TEST(tiny_calls_get_none_of_the_time_around_the_large_ones_of_their_line)
{
    ck_assert_uint_eq(saving_of_tiny_reads_beside(32 * KIB), SECOND + 1000);
    ck_assert_uint_eq(saving_of_tiny_reads_beside(MIB), 1000);
}
END_TEST

START_TEST(text_that_is_made_between_a_librarys_calls_is_not_that_files)
{
    begin_python("", "", 5 * SECOND, ACTIVITY_FORMATTING);
    MPIIO(.access.calls = {10, 0}, .access.bytes = {10 * MIB, 0}, .access.time = {1000, 0});
    ROW(SITE, site, .layer = LAYER_MPIIO, .stack = STACK, .calls = {10, 0}, .bytes = {10 * MIB, 0},
        .time = 1000);
    ck_assert_str_eq(advice(), "text-format");
    ck_assert_ptr_null(first_advice()->path);
    ck_assert_str_eq(first_advice()->site, "load (app.py:7)");
}
END_TEST

START_TEST(a_wait_in_the_librarys_own_code_is_not_blamed_on_the_storage)
{
    ck_assert_str_eq(advice_on_sleeping_in(LAYER_POSIX), "streaming");
    ck_assert_str_eq(advice_on_sleeping_in(LAYER_HDF5), "large-cost");
    ASSERT_HAS(advised_fix(), "faster storage would not cut that");
}
END_TEST

START_TEST(a_fifth_of_the_run_gets_a_finding_even_without_a_cure)
{
    ck_assert_str_eq(advice_on_plain_reads(32 * KIB, 2 * SECOND - 10), "");
    ck_assert_str_eq(advice_on_plain_reads(32 * KIB, 2 * SECOND), "large-cost");
    ck_assert_str_eq(advised_evidence(),
                     "This line took 2.00 s, in 1,000 reads and writes of 32.0 KiB on average. The "
                     "largest part, 2.00 s, went to copying data.");
    ck_assert(!first_advice()->time && severity_of(first_advice()) == SEVERITY_INFO);
    ck_assert_str_eq(first_advice()->site, "load (app.py:7)");
}
END_TEST

/* A run of ten seconds formats text for one, and is otherwise asleep or waits for a processor. */
static const char *advice_on_formatting(uint64_t queueing)
{
    made_up_afresh();
    /* The job's script only waits for the program. */
    PROCESS(.flags = PROCESS_MEASURES_WAITS, .sampling = SAMPLING_TOO_SHORT);
    PROCESS(.flags = PROCESS_MEASURES_WAITS, .sampling = SAMPLING_DONE, .cpu_outside = SECOND,
            .first_thread_busy = SECOND + queueing, .started = SECOND);
    ROW(OUTER_SAMPLES, outer_samples, .activity = ACTIVITY_FORMATTING, .time = SECOND,
        .is_first_thread = true, .samples = 250);
    USED("/in");
    POSIX(.access.calls = {10, 0}, .access.bytes = {10 * MIB, 0}, .access.time = {1000, 0});
    return advice();
}

START_TEST(the_run_is_taken_without_its_waits_for_a_processor_between_calls)
{
    ck_assert_str_eq(advice_on_formatting(0), "");
    ck_assert_str_eq(advice_on_formatting(8 * SECOND), "text-format");
}
END_TEST

START_TEST(another_process_that_waits_for_a_processor_does_not_shorten_the_run)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS, .first_thread_busy = 10 * SECOND, .cpu_outside = 1);
    PROCESS(.flags = PROCESS_MEASURES_WAITS, .started = SECOND);
    USED("/in");
    ck_assert_str_eq(advice_on_reads(1000, 32 * KIB, 2 * SECOND - 10), "");
}
END_TEST

START_TEST(large_calls_that_only_move_bytes_are_healthy)
{
    ck_assert_str_eq(advice_on_plain_reads(MIB, 5 * SECOND), "streaming");
    ASSERT_HAS(advised_evidence(), "1000 MiB in 1,000 calls of 1.00 MiB");
}
END_TEST

START_TEST(a_line_is_not_called_healthy_if_the_rules_passed_its_file_over)
{
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    USED("/in", .flags = FILE_MAPPED);
    ck_assert_str_eq(advice_on_reads(1000, MIB, 5 * SECOND), "large-cost");
}
END_TEST

START_TEST(a_cost_that_a_rule_explains_gets_no_second_finding)
{
    ck_assert_str_eq(advice_on_plain_reads(8, 5 * SECOND), "small-requests");
}
END_TEST

START_TEST(smaller_costs_at_several_lines_add_up)
{
    begin_python("", "", 0, ACTIVITY_OTHER);
    POSIX(.access.calls = {3, 0}, .access.bytes = {3 * MIB, 0}, .access.time = {3 * SECOND, 0});
    for (uint64_t line = 1; line <= 3; line++)
        ROW(SITE, site, .calls = {1, 0}, .bytes = {MIB, 0}, .time = line * SECOND / 2,
            .address = line);
    ck_assert_str_eq(advice(), "streaming");
    ck_assert(advised_figure("time") == 3 * SECOND / 2 &&
              advised_figure("others") == 3 * SECOND / 2);
}
END_TEST

START_TEST(calls_without_a_site_are_a_cost_of_their_file)
{
    begin_python("", "", 0, ACTIVITY_OTHER);
    POSIX(.access.calls = {1, 0}, .access.bytes = {MIB, 0}, .access.meta_time = 3 * SECOND);
    ROW(SITE, site, .stack = STACK, .calls = {1, 0}, .bytes = {MIB, 0});
    ck_assert_str_eq(advice(), "large-cost");
    ck_assert_str_eq(advised_evidence(), "Calls on this file that have no line took 3.00 s. The "
                                         "largest part, 3.00 s, went to metadata.");
}
END_TEST

START_TEST(fewer_calls_save_the_bindings_time_too)
{
    begin_python("", "", 4 * SECOND, ACTIVITY_BINDING);
    ck_assert_str_eq(advice_on_reads(1000, 8, SECOND), "small-requests");
    ck_assert_uint_eq(first_advice()->time, 5 * SECOND);
    begin_python("", "", 4 * SECOND, ACTIVITY_BINDING);
    ck_assert_str_eq(advice_on_reads(1000, 32 * KIB, SECOND), "small-requests/bindings");
    ck_assert_uint_eq(first_advice()->time, 4 * SECOND);
}
END_TEST

START_TEST(work_around_the_calls_has_its_own_cure_in_the_tools_words)
{
    begin_python("pandas", "", 4 * SECOND, ACTIVITY_FORMATTING);
    ck_assert_str_eq(advice_on_reads(1000, MIB, SECOND), "text-format");
    ck_assert_uint_eq(first_advice()->time, 4 * SECOND);
    ASSERT_HAS(advised_fix(), "to_parquet");
    begin_python("zarr", "", 4 * SECOND, ACTIVITY_COMPRESSION);
    ck_assert_str_eq(advice_on_reads(1000, MIB, SECOND), "compression-time");
    ASSERT_HAS(advised_fix(), "Blosc");
}
END_TEST

/* Two ranks each make 64 independent writes of 16 KiB, in four seconds. */
static const char *advice_on_independent_writes(uint64_t blocked)
{
    made_up_afresh();
    for (uint64_t rank = 0; rank < 2; rank++) {
        PROCESS(.step = 1, .rank = rank, .ranks = 2, .flags = PROCESS_MEASURES_WAITS);
        USED("/out");
        MPIIO(.access.bytes = {0, MIB}, .access.calls = {0, 64}, .access.time = {0, 4 * SECOND});
        made_up_flow(LAYER_MPIIO, LAYER_POSIX, MIB);
        ROW(SPLIT, split, .layer = LAYER_MPIIO, .blocked = blocked);
    }
    return advice();
}

START_TEST(a_cure_for_parallel_storage_is_urged_only_where_the_calls_waited)
{
    ck_assert_str_eq(advice_on_independent_writes(0), "independent-shared-access");
    ck_assert(!first_advice()->time && severity_of(first_advice()) == SEVERITY_INFO);
    ASSERT_HAS(advised_fix(), "Nothing, on this storage");
    ck_assert_str_eq(advice_on_independent_writes(2 * SECOND), "independent-shared-access");
    ck_assert_int_eq(severity_of(first_advice()), SEVERITY_HIGH);
    ck_assert(!strstr(advised_fix(), "Nothing"));
}
END_TEST

static const char *fix_for_small_reads(const char *library, const char *wrapper)
{
    begin_python(library, wrapper, 0, ACTIVITY_OTHER);
    HDF5(.access.calls = {1000, 0}, .access.bytes = {8000, 0}, .access.time = {SECOND, 0});
    ROW(SITE, site, .layer = LAYER_HDF5, .stack = STACK, .calls = {1000, 0}, .bytes = {8000, 0},
        .time = SECOND);
    ck_assert_str_eq(advice(), "small-requests");
    return advised_fix();
}

START_TEST(an_unknown_wrapper_gets_the_c_call_as_its_own_change)
{
    ASSERT_HAS(fix_for_small_reads("h5py", ""), "d[i:i + 10000]");
    ASSERT_HAS(fix_for_small_reads("xarray.values", ""), "isel");
    ck_assert(!strstr(advised_fix(), "not by your own code"));
    ASSERT_HAS(fix_for_small_reads("h5py", "nibabel"), "H5Dread");
    ASSERT_HAS(advised_fix(), "made by nibabel, and not by your own code");
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        a_line_that_did_only_part_of_the_formatting_is_given_only_that,
        fortrans_own_time_is_a_lines_only_if_its_bytes_passed_the_buffer,
        tiny_calls_get_none_of_the_time_around_the_large_ones_of_their_line,
        text_that_is_made_between_a_librarys_calls_is_not_that_files,
        a_wait_in_the_librarys_own_code_is_not_blamed_on_the_storage,
        a_fifth_of_the_run_gets_a_finding_even_without_a_cure,
        the_run_is_taken_without_its_waits_for_a_processor_between_calls,
        another_process_that_waits_for_a_processor_does_not_shorten_the_run,
        large_calls_that_only_move_bytes_are_healthy,
        a_line_is_not_called_healthy_if_the_rules_passed_its_file_over,
        a_cost_that_a_rule_explains_gets_no_second_finding, smaller_costs_at_several_lines_add_up,
        a_cure_for_parallel_storage_is_urged_only_where_the_calls_waited,
        calls_without_a_site_are_a_cost_of_their_file, fewer_calls_save_the_bindings_time_too,
        work_around_the_calls_has_its_own_cure_in_the_tools_words,
        an_unknown_wrapper_gets_the_c_call_as_its_own_change);
}
