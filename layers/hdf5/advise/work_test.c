/* Tests the rules on filling, filtering, converting and picking a dataset's elements, on each side
 * of the thresholds in docs/advice.md. */
#include "layers/hdf5/advise/datasets_test.h"

/* One call writes 2,000,000 bytes. */
static struct hdf5_dataset_row written_whole(void)
{
    return used_dataset(WRITING, "250000", 1, "all", 250000);
}

static const char *advice_on_fill(uint64_t bytes, uint64_t flags)
{
    struct hdf5_dataset_row row = written_whole();
    row.fill_bytes = bytes;
    row.fill_time = SECOND;
    row.flags |= flags;
    return advice_on(row);
}

START_TEST(fill_values_are_a_fault_from_64_kib_unless_filters_force_them)
{
    ck_assert_str_eq(advice_on_fill(64 * KIB - 1, 0), "");
    ck_assert_str_eq(advice_on_fill(64 * KIB, DATASET_FILTERED), "");
    ck_assert_str_eq(advice_on_fill(64 * KIB, 0), "fill-values/allocation");
    ck_assert(advised_figure("is_overwritten") && first_advice()->time == SECOND);
    ASSERT_HAS(advised_fix(), "H5D_FILL_TIME_NEVER");
}
END_TEST

START_TEST(a_dataset_that_stays_mostly_fill_values_could_have_chunks)
{
    ck_assert_str_eq(advice_on_fill(4000000, 0), "fill-values/allocation");
    ck_assert(!advised_figure("may_use_chunks"));
    ck_assert_str_eq(advice_on_fill(4000002, 0), "fill-values/allocation");
    ck_assert(advised_figure("may_use_chunks"));
}
END_TEST

/* Deflate takes `time` of the call's `whole_time`, and leaves `packed` bytes. */
static struct hdf5_dataset_row deflated(uint64_t level, uint64_t packed, uint64_t time,
                                        uint64_t whole_time)
{
    struct hdf5_dataset_row row = written_whole();
    row.dataset.filters.text = "deflate";
    row.dataset.time[WRITING] = whole_time;
    row.flags |= DATASET_FILTERED;
    row.deflate_level = level;
    row.filter_time = time;
    row.raw_bytes[WRITING] = packed;
    return row;
}

START_TEST(deflate_from_level_6_is_a_fault_if_it_takes_half_the_time)
{
    ck_assert_str_eq(advice_on(deflated(6, 1000, SECOND - 1, 2 * SECOND)), "");
    ck_assert_str_eq(advice_on(deflated(5, 1000, SECOND, 2 * SECOND)), "");
    ck_assert_str_eq(advice_on(deflated(6, 1000, SECOND, 2 * SECOND)), "filter-time");
    ASSERT_HAS(advised_fix(), "H5Pset_deflate(dcpl, 1)");
}
END_TEST

START_TEST(a_lighter_level_must_take_a_third_of_the_run)
{
    ck_assert_str_eq(advice_on(deflated(2, 1000, 10 * SECOND / 3 - 1, 4 * SECOND)), "");
    ck_assert_str_eq(advice_on(deflated(2, 1000, 10 * SECOND / 3, 4 * SECOND)), "filter-time");
}
END_TEST

START_TEST(a_busy_node_does_not_make_the_filters_share_of_the_run_smaller)
{
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    USED("/out", .flags = FILE_WRITABLE);
    add_dataset(deflated(2, 1000, 8 * SECOND, 8 * SECOND));
    ROW(SPLIT, split, .layer = LAYER_HDF5, .runnable = 6 * SECOND);
    ck_assert_str_eq(advice(), "filter-time");
    ck_assert_uint_eq(first_advice()->time, 2 * SECOND);
}
END_TEST

START_TEST(level_1_is_questioned_only_if_it_saves_15_percent_or_less)
{
    ck_assert_str_eq(advice_on(deflated(1, 1699999, 4 * SECOND, 4 * SECOND)), "");
    ck_assert_str_eq(advice_on(deflated(1, 1700000, 4 * SECOND, 4 * SECOND)), "filter-time");
    ck_assert(advised_figure("hardly_compresses"));
}
END_TEST

START_TEST(what_the_files_close_filters_is_the_datasets_too)
{
    made_up_one_file();
    add_dataset(deflated(9, 0, 0, SECOND));
    HDF5(.access.meta_time = 2 * SECOND, .flush_filter_time = 2 * SECOND, .raw_bytes = {0, 5000});
    ck_assert_str_eq(advice(), "filter-time");
    ck_assert(advised_figure("time") == 2 * SECOND && advised_figure("whole_time") == 3 * SECOND);
    ck_assert_uint_eq(advised_figure("stored_bytes"), 5000);
}
END_TEST

static const char *advice_on_conversion(uint64_t time, uint64_t whole_time, uint64_t flags)
{
    struct hdf5_dataset_row row = written_whole();
    row.converted_type.text = "4-byte integer";
    row.conversion_time = time;
    row.dataset.time[WRITING] = whole_time;
    row.dataset.lower_time = whole_time - time;
    row.flags |= flags;
    return advice_on(row);
}

START_TEST(conversion_is_a_fault_from_a_third_of_the_time_and_20_ms)
{
    ck_assert_str_eq(advice_on_conversion(SECOND - 1, 3 * SECOND, 0), "");
    ck_assert_str_eq(advice_on_conversion(SECOND, 3 * SECOND, 0), "type-conversion");
    ck_assert_str_eq(advice_on_conversion(MILLISECONDS(19), MILLISECONDS(20), 0), "");
    ck_assert_str_eq(advice_on_conversion(MILLISECONDS(20), MILLISECONDS(20), 0),
                     "type-conversion");
    ck_assert_str_eq(figure_in(first_advice(), "memory_type")->text, "4-byte integer");
}
END_TEST

/* Converting takes a second, of which so much is waiting for a processor. Other calls on the file
 * take eight seconds, and do not wait. */
static const char *advice_on_conversion_that_waited(uint64_t queueing)
{
    struct hdf5_dataset_row row = written_whole();
    row.conversion_time = row.dataset.time[WRITING] = SECOND;
    row.dataset.lower_time = 0;
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    ROW(FRAME, frame, .stack = 5, .function.text = "save", .source.text = "io.c:7");
    USED("/out", .flags = FILE_WRITABLE);
    add_dataset(row);
    HDF5(.access.meta_time = 8 * SECOND);
    ROW(SITE, site, .layer = LAYER_HDF5, .dataset.text = "/x", .stack = 5, .calls = {0, 1},
        .time = SECOND);
    ROW(SPLIT, split, .layer = LAYER_HDF5, .runnable = queueing);
    ROW(SPLIT, split, .layer = LAYER_HDF5, .calls = SPLIT_OF_SITE, .dataset.text = "/x", .stack = 5,
        .runnable = queueing);
    return advice();
}

START_TEST(one_long_preemption_does_not_make_a_datasets_conversion_a_fault)
{
    ASSERT_HAS(advice_on_conversion_that_waited(MILLISECONDS(979)), "type-conversion");
    ck_assert_ptr_null(
        strstr(advice_on_conversion_that_waited(MILLISECONDS(981)), "type-conversion"));
}
END_TEST

START_TEST(elements_of_variable_length_cost_their_conversion_and_their_io)
{
    ck_assert_str_eq(advice_on_conversion(SECOND - 1, 3 * SECOND, DATASET_VARIABLE_LENGTH), "");
    ck_assert_str_eq(advice_on_conversion(SECOND, 3 * SECOND, DATASET_VARIABLE_LENGTH),
                     "variable-length");
    ck_assert_uint_eq(first_advice()->time, 3 * SECOND);
}
END_TEST

/* One call reads elements from within `box`, and HDF5 spends `own_time` picking them. */
static struct hdf5_dataset_row picked(enum selection_kind kind, const char *box, uint64_t elements,
                                      uint64_t own_time)
{
    struct hdf5_dataset_row row = used_dataset(READING, "1000000x1000", 1, box, elements);
    row.selection_kind[READING] = kind;
    row.dataset.lower_time -= own_time;
    return row;
}

START_TEST(picking_is_a_fault_from_1000_elements_and_a_third_of_the_time)
{
    for (enum selection_kind kind = SELECTION_STRIDED; kind <= SELECTION_POINTS; kind++) {
        ck_assert_str_eq(advice_on(picked(kind, "2x1000", 999, SECOND)), "");
        ck_assert_str_eq(advice_on(picked(kind, "2x1000", 1000, SECOND - 1)), "");
        ck_assert_str_eq(advice_on(picked(kind, "2x1000", 1000, SECOND)), "strided-access/picking");
        ck_assert_uint_eq(first_advice()->time, SECOND);
    }
}
END_TEST

START_TEST(picking_is_no_fault_if_the_whole_block_would_take_half_as_long_to_copy)
{
    /* At two bytes in a nanosecond, half a second copies 125,000 rows. */
    ck_assert_str_eq(advice_on(picked(SELECTION_POINTS, "125000x1000", 1000, SECOND)),
                     "strided-access/picking");
    ck_assert_str_eq(advice_on(picked(SELECTION_POINTS, "125001x1000", 1000, SECOND)), "");
}
END_TEST

START_TEST(slices_of_4096_elements_can_have_a_call_each_however_sparse_they_are)
{
    ck_assert_str_eq(advice_on(picked(SELECTION_SLICES, "900000x4095", 8190, SECOND)), "");
    ck_assert_str_eq(advice_on(picked(SELECTION_STRIDED, "900000x4096", 8192, SECOND)), "");
    ck_assert_str_eq(advice_on(picked(SELECTION_SLICES, "900000x4096", 8192, SECOND)),
                     "strided-access/picking");
    ck_assert(advised_figure("has_large_slices"));
    ck_assert_str_eq(advice_on(picked(SELECTION_SLICES, "3x1000", 2000, SECOND)),
                     "strided-access/picking");
    ck_assert(!advised_figure("has_large_slices"));
}
END_TEST

START_TEST(a_block_is_picked_if_its_rows_have_up_to_32_bytes_or_memory_has_another_shape)
{
    ck_assert_str_eq(advice_on(picked(SELECTION_BLOCK, "1000x4", 4000, SECOND)),
                     "strided-access/picking");
    ck_assert_str_eq(advice_on(picked(SELECTION_BLOCK, "1000x5", 5000, SECOND)), "");
    struct hdf5_dataset_row row = picked(SELECTION_RESHAPED_BLOCK, "1000x5", 5000, SECOND);
    row.dataset.layout.text = "chunked";
    row.dataset.chunk_shape.text = "1000x5";
    row.dataset.chunk_bytes = 40000;
    ck_assert_str_eq(advice_on(row), "strided-access/picking");
    ck_assert(advised_figure("is_reshaped"));
}
END_TEST

int main(void)
{
    return RUN_TESTS(fill_values_are_a_fault_from_64_kib_unless_filters_force_them,
                     a_dataset_that_stays_mostly_fill_values_could_have_chunks,
                     deflate_from_level_6_is_a_fault_if_it_takes_half_the_time,
                     a_lighter_level_must_take_a_third_of_the_run,
                     a_busy_node_does_not_make_the_filters_share_of_the_run_smaller,
                     level_1_is_questioned_only_if_it_saves_15_percent_or_less,
                     what_the_files_close_filters_is_the_datasets_too,
                     conversion_is_a_fault_from_a_third_of_the_time_and_20_ms,
                     one_long_preemption_does_not_make_a_datasets_conversion_a_fault,
                     elements_of_variable_length_cost_their_conversion_and_their_io,
                     picking_is_a_fault_from_1000_elements_and_a_third_of_the_time,
                     picking_is_no_fault_if_the_whole_block_would_take_half_as_long_to_copy,
                     slices_of_4096_elements_can_have_a_call_each_however_sparse_they_are,
                     a_block_is_picked_if_its_rows_have_up_to_32_bytes_or_memory_has_another_shape);
}
