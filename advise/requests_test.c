/* Tests the rules on the size, order and number of a file's calls, on each side of the thresholds
 * in docs/advice.md. */
#include "advise/findings_test.h"
#include "layers/hdf5/flags.h"

/* Of writes that take 200 ms in all. The small ones are of 8 bytes, and the rest of 1 MiB. */
static const char *advice_on_sizes(uint64_t small, uint64_t large)
{
    made_up_one_file();
    POSIX(.access.calls = {0, small + large}, .access.bytes = {0, 8 * small + MIB * large},
          .access.time = {0, MILLISECONDS(200)},
          .access.sizes[WRITING] = {[0] = small, [4] = large});
    return advice();
}

START_TEST(small_requests_must_number_100_and_4_for_each_rank)
{
    ck_assert_str_eq(advice_on_sizes(103, 0), "");
    ck_assert_str_eq(advice_on_sizes(104, 0), "small-requests");
    ck_assert_uint_eq(advised_figure("mean_size"), 8);
}
END_TEST

/* A line makes 1,000 scattered writes in four seconds. Either it or the close sleeps for three. */
static const char *advice_on_disorder_that_sleeps_in(const char *function)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    ROW(FRAME, frame, .stack = 7, .source.text = "app.c:1");
    USED("/out");
    POSIX(.access.calls = {0, 1000}, .access.bytes = {0, 64000 * KIB},
          .access.time = {0, 4 * SECOND}, .access.meta_time = 3 * SECOND,
          .extent = {0, 64000 * KIB});
    ROW(SITE, site, .stack = 7, .calls = {0, 1000}, .bytes = {0, 64000 * KIB}, .time = 4 * SECOND);
    OPERATION(POSIX, "close", .stack = 7, .calls = 1, .time = 3 * SECOND);
    ROW(SPLIT, split, .calls = function[0] ? SPLIT_OF_OTHER_CALLS : SPLIT_OF_DATA_CALLS,
        .blocked = 3 * SECOND);
    ROW(SPLIT, split, .calls = SPLIT_OF_SITE, .function.text = function, .stack = 7,
        .blocked = 3 * SECOND);
    return advice();
}

START_TEST(a_close_that_waited_says_nothing_of_the_writes)
{
    ASSERT_HAS(advice_on_disorder_that_sleeps_in(""), "random-access");
    ck_assert_ptr_null(strstr(advice_on_disorder_that_sleeps_in("close"), "random-access"));
}
END_TEST

START_TEST(small_requests_must_be_three_quarters_of_all)
{
    ck_assert_str_eq(advice_on_sizes(299, 101), "");
    ck_assert_str_eq(advice_on_sizes(300, 100), "small-requests");
    ck_assert_uint_eq(first_advice()->time, MILLISECONDS(120));
}
END_TEST

START_TEST(a_line_of_small_calls_has_its_own_figures_beside_a_line_of_large_ones)
{
    made_up_one_file();
    POSIX(.access.calls = {0, 1200}, .access.bytes = {0, 1600 + 1000 * MIB},
          .access.time = {0, SECOND});
    ROW(SITE, site, .calls = {0, 200}, .bytes = {0, 1600}, .time = SECOND / 4,
        .source.text = "io.c:7");
    ROW(SITE, site, .calls = {0, 1000}, .bytes = {0, 1000 * MIB}, .time = SECOND / 2,
        .source.text = "io.c:9");
    ck_assert_str_eq(advice(), "small-requests");
    ck_assert_str_eq(advised_evidence(),
                     "This line made 200 POSIX writes of the file, of 8 B on average.");
    ck_assert_uint_eq(first_advice()->time, SECOND / 4);
}
END_TEST

static const char *advice_on_one_split_call(uint64_t metadata_calls, const char *selection)
{
    made_up_one_file();
    HDF5(.access.calls = {0, 1}, .access.bytes = {0, MIB}, .metadata_calls = {0, metadata_calls});
    POSIX(.access.calls = {0, 256}, .access.bytes = {0, MIB}, .access.sizes[WRITING][2] = 256);
    DATASET("/x", .dataset.calls = {0, 1}, .dataset.layout.text = "contiguous",
            .dataset.shape.text = "256x1024", .selection[WRITING].text = selection,
            .selection_kind[WRITING] = SELECTION_BLOCK);
    return advice();
}

START_TEST(small_calls_below_a_library_are_its_pieces_unless_they_are_its_metadata)
{
    ck_assert_str_eq(advice_on_one_split_call(64, "256x512"), "small-requests/split");
    ck_assert_uint_eq(advised_figure("small_calls"), 192);
    ck_assert_str_eq(advice_on_one_split_call(65, "256x512"), "");
    /* Whole rows are one piece, however the library then moves them. */
    ck_assert_str_eq(advice_on_one_split_call(0, "128x1024"), "");
}
END_TEST

START_TEST(larger_calls_would_not_save_the_time_in_filters)
{
    made_up_one_file();
    HDF5(.access.calls = {200, 0}, .access.bytes = {1600, 0}, .access.sizes[READING][0] = 200,
         .access.time = {2 * SECOND, 0});
    DATASET("/x", .dataset.calls = {200, 0}, .dataset.time = {2 * SECOND, 0},
            .filter_time = SECOND / 2);
    ROW(SITE, site, .layer = LAYER_HDF5, .dataset.text = "/x", .calls = {200, 0},
        .bytes = {1600, 0}, .time = 2 * SECOND);
    ck_assert_str_eq(advice(), "small-requests");
    ck_assert_uint_eq(first_advice()->time, 3 * SECOND / 2);
    ck_assert_str_eq(first_advice()->dataset, "/x");
    ASSERT_HAS(advised_fix(), "H5Dread");
}
END_TEST

/* Of 300 reads. The first read of a file follows no other, and is neither kind. */
static const char *advice_on_order(uint64_t backwards, uint64_t size)
{
    made_up_one_file();
    POSIX(.access.calls = {300, 0}, .access.sequential = {299 - backwards, 0},
          .access.bytes = {300 * size, 0}, .extent = {300 * size, 0});
    return advice();
}

START_TEST(random_access_is_a_third_of_the_calls_going_backwards_under_1_mib_each)
{
    ck_assert_str_eq(advice_on_order(99, MIB - 1), "");
    ck_assert_str_eq(advice_on_order(100, MIB), "");
    ck_assert_str_eq(advice_on_order(100, MIB - 1), "random-access");
    ck_assert_uint_eq(advised_figure("backwards"), 100);
}
END_TEST

/* 300 reads, all backwards, take a second. */
static const char *advice_on_disorder(uint64_t blocked)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    USED("/in");
    POSIX(.access.calls = {300, 0}, .access.bytes = {30 * MIB, 0}, .extent = {30 * MIB, 0},
          .access.time = {SECOND, 0});
    ROW(SPLIT, split, .blocked = blocked);
    return advice();
}

START_TEST(random_access_is_a_fault_only_where_the_calls_waited)
{
    ck_assert_str_eq(advice_on_disorder(SECOND / 5), "");
    ck_assert_str_eq(advice_on_disorder(SECOND / 3), "random-access");
}
END_TEST

static const char *advice_on_rereading(uint64_t bytes, uint64_t extent)
{
    made_up_one_file();
    POSIX(.access.bytes = {bytes, 0}, .extent = {extent, 0});
    return advice();
}

START_TEST(repeated_access_is_256_kib_and_three_times_the_contents)
{
    ck_assert_str_eq(advice_on_rereading(256 * KIB - 1, KIB), "");
    ck_assert_str_eq(advice_on_rereading(256 * KIB, KIB), "repeated-access");
    ck_assert_str_eq(advice_on_rereading(3 * MIB - 1, MIB), "");
    ck_assert_str_eq(advice_on_rereading(3 * MIB, MIB), "repeated-access");
    ck_assert_uint_eq(advised_figure("repeats"), 3);
}
END_TEST

static const char *advice_on_rewriting(uint64_t opens)
{
    made_up_one_file();
    POSIX(.access.bytes = {0, 3 * MIB}, .extent = {0, MIB}, .access.opens = opens);
    return advice();
}

START_TEST(a_file_that_is_written_anew_at_each_open_is_not_repeated)
{
    ck_assert_str_eq(advice_on_rewriting(1), "repeated-access");
    ck_assert_str_eq(advice_on_rewriting(3), "");
}
END_TEST

static const char *advice_on_other_calls(uint64_t syncs, uint64_t opens, uint64_t time)
{
    made_up_one_file();
    POSIX(.access.syncs = syncs, .access.opens = opens, .access.meta_time = time);
    return advice();
}

START_TEST(flushes_are_too_many_from_50_or_from_16_that_take_a_quarter_of_a_second)
{
    ck_assert_str_eq(advice_on_other_calls(50, 0, 1), "too-many-flushes");
    ck_assert_str_eq(advice_on_other_calls(49, 0, MILLISECONDS(249)), "");
    ck_assert_str_eq(advice_on_other_calls(16, 0, MILLISECONDS(250)), "too-many-flushes");
    ck_assert_str_eq(advice_on_other_calls(15, 0, SECOND), "");
}
END_TEST

START_TEST(opens_are_too_many_from_50_or_from_8_that_take_a_quarter_of_a_second)
{
    ck_assert_str_eq(advice_on_other_calls(0, 50, 1), "too-many-opens");
    ck_assert_str_eq(advice_on_other_calls(0, 49, MILLISECONDS(249)), "");
    ck_assert_str_eq(advice_on_other_calls(0, 8, MILLISECONDS(250)), "too-many-opens");
    ck_assert_str_eq(advice_on_other_calls(0, 7, SECOND), "");
}
END_TEST

static const char *advice_on_synchronous_writes(uint64_t calls)
{
    made_up_afresh();
    PROCESS(.ranks = 0);
    USED("/out", .flags = FILE_SYNCHRONOUS);
    POSIX(.access.calls = {0, calls}, .access.bytes = {0, calls * MIB});
    return advice();
}

START_TEST(each_write_to_a_synchronous_file_is_a_flush)
{
    ck_assert_str_eq(advice_on_synchronous_writes(49), "");
    ck_assert_str_eq(advice_on_synchronous_writes(50), "too-many-flushes/synchronous");
}
END_TEST

int main(void)
{
    return RUN_TESTS(small_requests_must_number_100_and_4_for_each_rank,
                     a_close_that_waited_says_nothing_of_the_writes,
                     small_requests_must_be_three_quarters_of_all,
                     small_calls_below_a_library_are_its_pieces_unless_they_are_its_metadata,
                     larger_calls_would_not_save_the_time_in_filters,
                     random_access_is_a_third_of_the_calls_going_backwards_under_1_mib_each,
                     random_access_is_a_fault_only_where_the_calls_waited,
                     a_line_of_small_calls_has_its_own_figures_beside_a_line_of_large_ones,
                     repeated_access_is_256_kib_and_three_times_the_contents,
                     a_file_that_is_written_anew_at_each_open_is_not_repeated,
                     flushes_are_too_many_from_50_or_from_16_that_take_a_quarter_of_a_second,
                     opens_are_too_many_from_50_or_from_8_that_take_a_quarter_of_a_second,
                     each_write_to_a_synchronous_file_is_a_flush);
}
