/* Tests the rules on chunks, their cache and contiguous datasets, on each side of the thresholds in
 * docs/advice.md. */
#include "layers/hdf5/advise/datasets_test.h"

/* The same use of a dataset, in too little time to be a fault by that alone. */
static struct hdf5_dataset_row quickly(struct hdf5_dataset_row row)
{
    row.dataset.time[READING] = row.dataset.lower_time = MILLISECONDS(200);
    return row;
}

/* Gives the dataset chunks and HDF5's default cache. `moved` whole chunks go in this direction. */
static void give_chunks(struct hdf5_dataset_row *row, const char *shape, uint64_t bytes,
                        enum direction direction, uint64_t moved)
{
    row->dataset.layout.text = "chunked";
    row->dataset.chunk_shape.text = shape;
    row->dataset.chunk_bytes = bytes;
    row->raw_calls[direction] = moved;
    row->raw_bytes[direction] = moved * bytes;
    row->cache_bytes = MIB;
    row->cache_slots = 521;
}

/* 1,024 rows are read one by one, and each crosses `across` chunks of 128 KiB. The dataset has
 * 8 * across chunks, and the cache has room for four. */
static struct hdf5_dataset_row read_by_rows(uint64_t across, uint64_t loads, uint64_t reloads)
{
    const char *width = number_text(&found.texts, 128 * across);
    struct hdf5_dataset_row row =
        used_dataset(READING, format_in(&found.texts, "1024x%s", width), 1024,
                     format_in(&found.texts, "1x%s", width), 128 * across);
    give_chunks(&row, "128x128", 128 * KIB, READING, loads);
    row.evictions = reloads;
    row.working_set = across;
    row.cache_bytes = 512 * KIB;
    return row;
}

START_TEST(reloads_must_double_the_bytes_and_be_two_in_five_loads)
{
    ck_assert_str_eq(advice_on(read_by_rows(8, 127, 63)), "");
    ck_assert_str_eq(advice_on(read_by_rows(8, 128, 64)), "chunk-cache/reloads");
    ck_assert_str_eq(advice_on(read_by_rows(8, 160, 63)), "");
    ck_assert_str_eq(advice_on(read_by_rows(8, 160, 64)), "chunk-cache/reloads");
}
END_TEST

/* Four calls each read all of 62,500 tiny chunks. The activity takes two of their three seconds. */
static const char *advice_on_tiny_chunks(enum activity activity)
{
    struct hdf5_dataset_row row = used_dataset(READING, "2000x2000", 4, "2000x2000", 200000);
    give_chunks(&row, "8x8", 512, READING, 250000);
    row.evictions = 187500;
    row.working_set = 62500;
    made_up_afresh();
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    ROW(FRAME, frame, .stack = 7, .source.text = "app.c:1");
    USED("/out");
    add_dataset(row);
    ROW(SITE, site, .layer = LAYER_HDF5, .dataset.text = "/x", .stack = 7, .calls = {4, 0},
        .bytes = {4 * MIB, 0}, .time = 3 * SECOND);
    ROW(INNER_SAMPLES, inner_samples, .activity = activity, .samples = 500, .time = 2 * SECOND);
    ROW(INNER_SAMPLES, inner_samples, .activity = ACTIVITY_OTHER, .samples = 250, .time = SECOND);
    return advice();
}

START_TEST(a_cache_saves_none_of_the_time_in_selections_and_larger_chunks_do)
{
    ck_assert_str_eq(advice_on_tiny_chunks(ACTIVITY_OTHER), "chunk-cache/reloads");
    ck_assert_uint_eq(first_advice()->time, 3 * SECOND / 4 * 3);
    ck_assert_str_eq(advice_on_tiny_chunks(ACTIVITY_SELECTIONS),
                     "chunk-shape/small chunk-cache/reloads");
    ck_assert_double_eq_tol((double)found.advice.advice.items[1].time / SECOND, 0.75, 1e-6);
}
END_TEST

START_TEST(the_new_cache_has_spare_room_and_a_prime_number_of_slots)
{
    ck_assert_str_eq(advice_on(read_by_rows(8, 128, 64)), "chunk-cache/reloads");
    /* Eight chunks take 1 MiB, and get 100 slots each. The next prime is 809. */
    ck_assert_str_eq(advised_hints(), "hdf5_chunk_cache_size=2097152 hdf5_chunk_cache_slots=809");
    ck_assert_str_eq(first_advice()->hints.pattern, "*/out");
    ck_assert_uint_eq(first_advice()->time, 3 * SECOND / 2);
    ck_assert(first_advice()->forecast.before == 128 && first_advice()->forecast.after == 64);
}
END_TEST

static const char *problem_with_cache(uint64_t bytes)
{
    struct hdf5_dataset_row row = read_by_rows(8, 128, 64);
    row.cache_bytes = bytes;
    ck_assert_str_eq(advice_on(row), "chunk-cache/reloads");
    return figure_in(first_advice(), "cache_problem")->text;
}

START_TEST(the_finding_says_what_is_wrong_with_the_present_cache)
{
    ck_assert_str_eq(problem_with_cache(128 * KIB - 1), "smaller-than-a-chunk");
    ck_assert_str_eq(problem_with_cache(128 * KIB), "too-small");
    ck_assert_str_eq(problem_with_cache(MIB - 1), "too-small");
    ck_assert_str_eq(problem_with_cache(MIB), "few-slots");
}
END_TEST

START_TEST(a_call_that_crosses_100_chunks_needs_another_shape)
{
    ck_assert_str_eq(advice_on(read_by_rows(99, 1584, 792)), "chunk-cache/reloads");
    ck_assert_str_eq(advice_on(read_by_rows(100, 1600, 800)), "chunk-shape/reloads");
    ck_assert_uint_eq(advised_figure("chunks_cut"), 100);
    ASSERT_HAS(advised_fix(), "h5repack -l /x:CHUNK=1x12800 /out");
}
END_TEST

START_TEST(writes_that_reload_chunks_need_a_shape_that_they_fill)
{
    struct hdf5_dataset_row row = used_dataset(WRITING, "1024x1024", 1024, "1x1024", 1024);
    give_chunks(&row, "128x128", 128 * KIB, WRITING, 128);
    give_chunks(&row, "128x128", 128 * KIB, READING, 64);
    row.evictions = row.rewrites = 64;
    row.working_set = 8;
    ck_assert_str_eq(advice_on(row), "chunk-shape/reloads");
    ASSERT_HAS(advised_fix(), "{8, 1024}"); /* the rows that make 64 KiB */
}
END_TEST

START_TEST(a_dataset_that_is_written_well_and_read_badly_gets_advice_on_its_reads)
{
    struct hdf5_dataset_row row = read_by_rows(8, 128, 64);
    row.dataset.calls[WRITING] = 1;
    row.dataset.time[WRITING] = 4 * SECOND;
    row.dataset.stored_bytes[WRITING] = row.raw_bytes[WRITING] = 8 * MIB;
    row.raw_calls[WRITING] = 64;
    ck_assert_str_eq(advice_on(row), "chunk-cache/reloads");
    ck_assert(!advised_figure("is_write"));
    ck_assert_str_eq(advised_hints(), ""); /* the file may be written, and the dataset is not new */
}
END_TEST

START_TEST(reloads_after_reopening_are_not_the_caches_fault_if_it_had_room)
{
    struct hdf5_dataset_row row = read_by_rows(8, 128, 0);
    row.reopenings = 64;
    row.dataset.opens = 16;
    row.cache_bytes = MIB;
    ck_assert_str_eq(advice_on(row), "dataset-reopened/cache-dropped");
    ck_assert(advised_figure("reloads") == 64 && advised_figure("opens") == 16);
    row.cache_bytes = MIB - 1;
    ck_assert_str_eq(advice_on(row), "chunk-cache/reloads");
}
END_TEST

static void add_dataset_read_at_one_line(const char *name, struct hdf5_dataset_row row)
{
    row.dataset.name.text = name;
    add_dataset(row);
    ROW(SITE, site, .layer = LAYER_HDF5, .dataset.text = name, .calls = {1024, 0},
        .time = 3 * SECOND, .function.text = "load", .source.text = "io.c:7");
}

START_TEST(datasets_with_one_fault_at_one_line_are_one_finding_with_the_larger_cache)
{
    made_up_one_file();
    add_dataset_read_at_one_line("/a", read_by_rows(16, 256, 128));
    add_dataset_read_at_one_line("/b", read_by_rows(8, 256, 192));
    ck_assert_str_eq(advice(), "chunk-cache/reloads");
    ck_assert(same_text(first_advice()->dataset, "/b") && first_advice()->datasets == 2);
    ck_assert_uint_eq(first_advice()->time, MILLISECONDS(1500 + 2250));
    ck_assert_uint_eq(first_advice()->forecast.after, 128 + 64);
    ck_assert_str_eq(advised_hints(), "hdf5_chunk_cache_size=4194304 hdf5_chunk_cache_slots=1601");
}
END_TEST

START_TEST(files_with_one_fault_at_one_line_get_one_pattern_for_their_hints)
{
    PROCESS(.ranks = 0);
    USED("/data/in-1.h5");
    add_dataset_read_at_one_line("/x", read_by_rows(8, 128, 64));
    USED("/data/in-27.h5");
    add_dataset_read_at_one_line("/x", read_by_rows(8, 128, 64));
    ck_assert_str_eq(advice(), "chunk-cache/reloads");
    ck_assert_uint_eq(first_advice()->files, 2);
    ck_assert_str_eq(first_advice()->hints.pattern, "*/in-*.h5");
}
END_TEST

/* One call reads a column that crosses so many chunks of 128 KiB. */
static struct hdf5_dataset_row read_one_column(uint64_t chunks)
{
    const char *height = number_text(&found.texts, 128 * chunks);
    struct hdf5_dataset_row row =
        used_dataset(READING, format_in(&found.texts, "%sx1024", height), 1,
                     format_in(&found.texts, "%sx1", height), 128 * chunks);
    give_chunks(&row, "128x128", 128 * KIB, READING, chunks);
    return row;
}

START_TEST(whole_chunks_for_small_parts_are_a_waste_from_4_mib)
{
    ck_assert_str_eq(advice_on(quickly(read_one_column(31))), "");
    ck_assert_str_eq(advice_on(read_one_column(31)), "chunk-shape/waste");
    ck_assert_str_eq(advice_on(quickly(read_one_column(32))), "chunk-shape/waste");
    ck_assert_str_eq(advice_on(read_one_column(32)), "chunk-shape/waste");
    ck_assert(advised_figure("asked") == 32 * KIB && advised_figure("moved") == 4 * MIB);
    ASSERT_HAS(advised_fix(), "CHUNK=4096x2");
    /* One such chunk of 64 KiB is a 64th of the bytes. */
    ck_assert_uint_eq(first_advice()->time, 3 * SECOND / 64 * 63);
}
END_TEST

/* One call reads a column from a chunk of 8 MiB, an element at a time. */
static const char *advice_on_pieces(uint64_t pieces, uint64_t cache_bytes)
{
    struct hdf5_dataset_row row = used_dataset(
        READING, "1024x1024", 1, format_in(&found.texts, "%jux1", (uintmax_t)pieces), pieces);
    give_chunks(&row, "1024x1024", 8 * MIB, READING, pieces);
    row.raw_bytes[READING] = 8 * pieces;
    row.cache_bytes = cache_bytes;
    return advice_on(row);
}

START_TEST(a_chunk_larger_than_the_cache_is_a_fault_from_1000_pieces)
{
    ck_assert_str_eq(advice_on_pieces(999, MIB), "");
    ck_assert_str_eq(advice_on_pieces(1000, 8 * MIB), "");
    ck_assert_str_eq(advice_on_pieces(1000, 8 * MIB - 1), "chunk-shape/pieces");
    ck_assert_uint_eq(advised_figure("piece_size"), 8);
}
END_TEST

/* One call reads all of a dataset of one dimension. */
static struct hdf5_dataset_row read_whole(uint64_t chunks, uint64_t chunk_length)
{
    struct hdf5_dataset_row row = used_dataset(
        READING, number_text(&found.texts, chunks * chunk_length), 1, "all", chunks * chunk_length);
    give_chunks(&row, number_text(&found.texts, chunk_length), 8 * chunk_length, READING, chunks);
    return row;
}

START_TEST(chunks_are_too_small_up_to_16_kib_if_200_are_touched)
{
    ck_assert_str_eq(advice_on(quickly(read_whole(199, 2048))), "");
    ck_assert_str_eq(advice_on(read_whole(200, 2049)), "");
    struct hdf5_dataset_row row = read_whole(200, 2048);
    row.index_reads = 10;
    ck_assert_str_eq(advice_on(row), "chunk-shape/small");
    ck_assert(advised_figure("chunks_touched") == 200 && advised_figure("index_reads") == 10);
    ASSERT_HAS(advised_fix(), "CHUNK=102400"); /* a quarter of the dataset is under 1 MiB */
}
END_TEST

static const char *advice_on_a_chunk_for_each_call(enum direction direction, uint64_t calls)
{
    struct hdf5_dataset_row row = used_dataset(direction, "16000x16", calls, "16x16", 256);
    give_chunks(&row, "16x16", 2 * KIB, direction, calls);
    return advice_on(row);
}

START_TEST(a_small_chunk_for_each_call_is_a_fault_only_in_1000_writes)
{
    ck_assert_str_eq(advice_on_a_chunk_for_each_call(WRITING, 999), "");
    ck_assert_str_eq(advice_on_a_chunk_for_each_call(READING, 1000), "");
    ck_assert_str_eq(advice_on_a_chunk_for_each_call(WRITING, 1000), "chunk-shape/small");
}
END_TEST

/* One call reads sixteen chunks that stand side by side, and HDF5 spends `own_time` copying. */
static const char *advice_on_narrow_chunks(uint64_t width, uint64_t own_time)
{
    struct hdf5_dataset_row row =
        used_dataset(READING, format_in(&found.texts, "4096x%ju", (uintmax_t)(16 * width)), 1,
                     "all", 16 * width * 4096);
    give_chunks(&row, format_in(&found.texts, "4096x%ju", (uintmax_t)width), width * 4096 * 8,
                READING, 16);
    row.dataset.lower_time -= own_time;
    return advice_on(row);
}

START_TEST(chunks_are_too_narrow_up_to_32_bytes_if_copying_takes_a_third_of_the_time)
{
    ck_assert_str_eq(advice_on_narrow_chunks(5, SECOND), "");
    ck_assert_str_eq(advice_on_narrow_chunks(4, SECOND - 1), "");
    ck_assert_str_eq(advice_on_narrow_chunks(4, SECOND), "chunk-shape/narrow");
    ck_assert(advised_figure("piece_size") == 32 && first_advice()->time == SECOND);
}
END_TEST

/* 128 calls read 8 MiB, in a log that has neither their selection nor the cause of each load. */
static const char *advice_from_an_old_log(uint64_t loads)
{
    struct hdf5_dataset_row row = used_dataset(READING, "1024x1024", 128, "", 8192);
    give_chunks(&row, "128x128", 128 * KIB, READING, loads);
    row.evictions = row.reopenings = UNKNOWN;
    return advice_on(row);
}

START_TEST(without_the_causes_of_loads_four_times_the_bytes_is_a_fault)
{
    ck_assert_str_eq(advice_from_an_old_log(255), "");
    ck_assert_str_eq(advice_from_an_old_log(256), "chunk-cache/unknown");
    ck_assert_uint_eq(first_advice()->time, 3 * SECOND / 4 * 3);
}
END_TEST

/* One call reads so many columns of a contiguous dataset. */
static const char *advice_on_columns(uint64_t columns, uint64_t moved)
{
    struct hdf5_dataset_row row =
        used_dataset(READING, "1024x512", 1,
                     format_in(&found.texts, "1024x%ju", (uintmax_t)columns), 1024 * columns);
    row.selection_kind[READING] = SELECTION_BLOCK;
    row.raw_bytes[READING] = moved;
    return advice_on(quickly(row));
}

START_TEST(cutting_across_rows_is_a_fault_from_4_mib_of_which_a_quarter_is_wanted)
{
    ck_assert_str_eq(advice_on_columns(1, 4 * MIB - 1), "");
    ck_assert_str_eq(advice_on_columns(129, 4 * MIB), "");
    ck_assert_str_eq(advice_on_columns(128, 4 * MIB), "strided-access/across-rows");
    ck_assert(advised_figure("pieces") == 1024 && first_advice()->time == MILLISECONDS(150));
}
END_TEST

/* Each of 64 calls reads a run of elements, for which HDF5 fills its sieve buffer of 64 KiB. */
static const char *advice_on_scattered_runs(uint64_t elements)
{
    struct hdf5_dataset_row row =
        used_dataset(READING, "100000000", 64, number_text(&found.texts, elements), elements);
    row.raw_bytes[READING] = 4 * MIB;
    return advice_on(row);
}

START_TEST(a_sieve_buffer_is_too_large_from_eight_times_the_pieces)
{
    ck_assert_str_eq(advice_on_scattered_runs(1025), "");
    ck_assert_str_eq(advice_on_scattered_runs(1024), "sieve-buffer");
    ck_assert_str_eq(advised_hints(), "hdf5_sieve_buffer_size=8192");
    ck_assert_uint_eq(first_advice()->forecast.after, 512 * KIB);
}
END_TEST

int main(void)
{
    return RUN_TESTS(reloads_must_double_the_bytes_and_be_two_in_five_loads,
                     a_cache_saves_none_of_the_time_in_selections_and_larger_chunks_do,
                     the_new_cache_has_spare_room_and_a_prime_number_of_slots,
                     the_finding_says_what_is_wrong_with_the_present_cache,
                     a_call_that_crosses_100_chunks_needs_another_shape,
                     writes_that_reload_chunks_need_a_shape_that_they_fill,
                     a_dataset_that_is_written_well_and_read_badly_gets_advice_on_its_reads,
                     reloads_after_reopening_are_not_the_caches_fault_if_it_had_room,
                     datasets_with_one_fault_at_one_line_are_one_finding_with_the_larger_cache,
                     files_with_one_fault_at_one_line_get_one_pattern_for_their_hints,
                     whole_chunks_for_small_parts_are_a_waste_from_4_mib,
                     a_chunk_larger_than_the_cache_is_a_fault_from_1000_pieces,
                     chunks_are_too_small_up_to_16_kib_if_200_are_touched,
                     a_small_chunk_for_each_call_is_a_fault_only_in_1000_writes,
                     chunks_are_too_narrow_up_to_32_bytes_if_copying_takes_a_third_of_the_time,
                     without_the_causes_of_loads_four_times_the_bytes_is_a_fault,
                     cutting_across_rows_is_a_fault_from_4_mib_of_which_a_quarter_is_wanted,
                     a_sieve_buffer_is_too_large_from_eight_times_the_pieces);
}
