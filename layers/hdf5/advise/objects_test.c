/* Tests the rules on HDF5's calls that move no data, on each side of the thresholds in
 * docs/advice.md. */
#include "advise/findings_test.h"
#include "layers/hdf5/flags.h"

#define MICROSECONDS(count) ((count) * (NANOSECONDS / 1000000))

static void called(const char *function, uint64_t calls, uint64_t time)
{
    HDF5(.access.meta_time = time);
    OPERATION(HDF5, function, .calls = calls, .time = time);
}

static const char *advice_on_calls(const char *function, uint64_t calls, uint64_t time)
{
    made_up_one_file();
    called(function, calls, time);
    return advice();
}

START_TEST(selections_are_slow_from_100_calls_of_2_us_that_take_5_ms)
{
    ck_assert_str_eq(advice_on_calls("H5Sselect_hyperslab", 99, MILLISECONDS(5)), "");
    ck_assert_str_eq(advice_on_calls("H5Sselect_hyperslab", 100, MILLISECONDS(5) - 1), "");
    ck_assert_str_eq(advice_on_calls("H5Sselect_hyperslab", 2501, MILLISECONDS(5)), "");
    ck_assert_str_eq(advice_on_calls("H5Sselect_hyperslab", 100, MILLISECONDS(5)),
                     "selection-time");
    ck_assert_str_eq(advice_on_calls("H5Sselect_hyperslab", 2500, MILLISECONDS(5)),
                     "selection-time");
}
END_TEST

/* A line makes 10,000 calls, which take a second with this much waiting. */
static const char *advice_after_waits(const char *function, uint64_t runnable, uint64_t blocked)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    ROW(FRAME, frame, .stack = 5, .function.text = "load", .source.text = "io.c:7");
    USED("/in.h5");
    HDF5(.access.meta_time = SECOND);
    OPERATION(HDF5, function, .stack = 5, .calls = 10000, .time = SECOND);
    ROW(SPLIT, split, .layer = LAYER_HDF5, .calls = SPLIT_OF_OTHER_CALLS, .runnable = runnable,
        .blocked = blocked);
    ROW(SPLIT, split, .layer = LAYER_HDF5, .calls = SPLIT_OF_SITE, .function.text = function,
        .stack = 5, .runnable = runnable, .blocked = blocked);
    return advice();
}

START_TEST(calls_are_not_slow_for_the_time_that_they_were_off_their_processor)
{
    ck_assert_str_eq(advice_after_waits("H5Sselect_hyperslab", MILLISECONDS(980), 0),
                     "selection-time");
    ck_assert_str_eq(advice_after_waits("H5Sselect_hyperslab", MILLISECONDS(981), 0), "");
    ck_assert_ptr_null(
        strstr(advice_after_waits("H5Sselect_hyperslab", 0, MILLISECONDS(981)), "selection-time"));
    ck_assert_str_eq(advice_after_waits("H5Lget_name_by_idx", MILLISECONDS(800), 0),
                     "slow-lookups/entries");
    ck_assert_ptr_null(
        strstr(advice_after_waits("H5Lget_name_by_idx", MILLISECONDS(801), 0), "slow-lookups"));
}
END_TEST

/* The function load() builds selections, and reads the datasets that are named by these letters. */
static const char *dataset_of_selections(const char *letters)
{
    made_up_afresh();
    PROCESS(.ranks = 0);
    ROW(FRAME, frame, .stack = 5, .function.text = "load", .source.text = "io.c:7");
    USED("/in.h5");
    HDF5(.access.meta_time = SECOND);
    OPERATION(HDF5, "H5Sselect_hyperslab", .stack = 5, .calls = 100, .time = SECOND);
    for (const char *letter = letters; *letter; letter++)
        ROW(SITE, site, .layer = LAYER_HDF5,
            .dataset.text = format_in(&found.texts, "/%c", *letter), .calls = {1, 0},
            .function.text = "load", .source.text = "io.c:9");
    ck_assert_str_eq(advice(), "selection-time");
    ck_assert_str_eq(first_advice()->site, "load (io.c:7)");
    return first_advice()->dataset;
}

START_TEST(selections_are_for_the_dataset_that_their_function_reads_if_there_is_only_one)
{
    ck_assert_str_eq(dataset_of_selections("a"), "/a");
    ck_assert_ptr_null(dataset_of_selections("ab"));
}
END_TEST

START_TEST(attributes_are_many_from_100_that_take_20_ms)
{
    ck_assert_str_eq(advice_on_calls("H5Acreate2", 99, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_calls("H5Acreate2", 100, MILLISECONDS(20) - 1), "");
    ck_assert_str_eq(advice_on_calls("H5Acreate2", 100, MILLISECONDS(20)), "many-attributes");
}
END_TEST

START_TEST(the_oldest_format_is_blamed_for_attributes_that_take_20_us_each)
{
    advice_on_calls("H5Aopen", 1000, MICROSECONDS(20000));
    ASSERT_HAS(advised_fix(), "H5Pset_libver_bounds");
    advice_on_calls("H5Aopen", 1001, MICROSECONDS(20000));
    ck_assert(!advised_figure("has_old_format"));
}
END_TEST

START_TEST(lookups_are_slow_from_20_calls_of_20_us_that_take_20_ms)
{
    ck_assert_str_eq(advice_on_calls("H5Lget_name_by_idx", 19, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_calls("H5Lget_name_by_idx", 20, MILLISECONDS(20) - 1), "");
    ck_assert_str_eq(advice_on_calls("H5Lget_name_by_idx", 1001, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_calls("H5Lget_name_by_idx", 20, MILLISECONDS(20)),
                     "slow-lookups/entries");
    ck_assert_str_eq(advice_on_calls("H5Iget_name", 1000, MILLISECONDS(20)), "slow-lookups/names");
    ck_assert_str_eq(advice_on_calls("H5Dget_chunk_info", 1000, MILLISECONDS(20)),
                     "slow-lookups/chunks");
}
END_TEST

static const char *advice_on_opened_datasets(uint64_t unused, uint64_t used)
{
    made_up_one_file();
    called("H5Dopen2", unused + used, MILLISECONDS(20));
    for (uint64_t i = 0; i < unused + used; i++)
        DATASET(number_text(&found.texts, i), .dataset.opens = 1, .dataset.calls = {i < used, 0});
    return advice();
}

START_TEST(unused_datasets_must_be_100_and_nine_in_ten)
{
    ck_assert_str_eq(advice_on_opened_datasets(99, 0), "");
    ck_assert_str_eq(advice_on_opened_datasets(100, 0), "unused-objects");
    ck_assert_str_eq(advice_on_opened_datasets(179, 21), "");
    ck_assert_str_eq(advice_on_opened_datasets(180, 20), "unused-objects");
    ck_assert_uint_eq(advised_figure("datasets"), 180);
}
END_TEST

START_TEST(objects_are_many_from_1000_or_from_500_that_take_a_quarter_of_a_second)
{
    ck_assert_str_eq(advice_on_calls("H5Gcreate2", 1000, MILLISECONDS(20)), "many-objects");
    ck_assert_str_eq(advice_on_calls("H5Gcreate2", 1000, MILLISECONDS(19)), "");
    ck_assert_str_eq(advice_on_calls("H5Gcreate2", 999, MILLISECONDS(249)), "");
    ck_assert_str_eq(advice_on_calls("H5Gcreate2", 500, MILLISECONDS(250)), "many-objects");
    ck_assert_str_eq(advice_on_calls("H5Gcreate2", 499, SECOND), "");
}
END_TEST

static const char *advice_on_1000_datasets(uint64_t size)
{
    made_up_one_file();
    called("H5Dcreate2", 1000, SECOND);
    HDF5(.access.bytes = {1000 * size, 0});
    return advice();
}

START_TEST(many_objects_are_no_fault_if_each_has_over_16_kib)
{
    ck_assert_str_eq(advice_on_1000_datasets(16 * KIB), "many-objects");
    ck_assert_str_eq(advice_on_1000_datasets(16 * KIB + 1), "");
}
END_TEST

static const char *advice_on_reopening(uint64_t opens, uint64_t time)
{
    made_up_one_file();
    called("H5Dopen2", opens, time);
    DATASET("/x", .dataset.opens = opens, .dataset.meta_time = time);
    return advice();
}

START_TEST(a_dataset_is_opened_too_often_from_100_times_that_take_20_ms)
{
    ck_assert_str_eq(advice_on_reopening(99, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_reopening(100, MILLISECONDS(20) - 1), "");
    ck_assert_str_eq(advice_on_reopening(100, MILLISECONDS(20)), "dataset-reopened");
    ck_assert_str_eq(first_advice()->dataset, "/x");
}
END_TEST

START_TEST(resizes_are_too_many_from_1000_that_take_20_ms)
{
    ck_assert_str_eq(advice_on_calls("H5Dset_extent", 999, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_calls("H5Dset_extent", 1000, MILLISECONDS(20) - 1), "");
    ck_assert_str_eq(advice_on_calls("H5Dset_extent", 1000, MILLISECONDS(20)), "too-many-resizes");
}
END_TEST

START_TEST(the_resizes_that_netcdf_makes_are_not_the_programs_fault)
{
    made_up_one_file();
    NETCDF(.access.opens = 1);
    called("H5Dset_extent", 1000, SECOND);
    ck_assert_str_eq(advice(), "");
}
END_TEST

int main(void)
{
    return RUN_TESTS(selections_are_slow_from_100_calls_of_2_us_that_take_5_ms,
                     calls_are_not_slow_for_the_time_that_they_were_off_their_processor,
                     selections_are_for_the_dataset_that_their_function_reads_if_there_is_only_one,
                     attributes_are_many_from_100_that_take_20_ms,
                     the_oldest_format_is_blamed_for_attributes_that_take_20_us_each,
                     lookups_are_slow_from_20_calls_of_20_us_that_take_20_ms,
                     unused_datasets_must_be_100_and_nine_in_ten,
                     objects_are_many_from_1000_or_from_500_that_take_a_quarter_of_a_second,
                     many_objects_are_no_fault_if_each_has_over_16_kib,
                     a_dataset_is_opened_too_often_from_100_times_that_take_20_ms,
                     resizes_are_too_many_from_1000_that_take_20_ms,
                     the_resizes_that_netcdf_makes_are_not_the_programs_fault);
}
