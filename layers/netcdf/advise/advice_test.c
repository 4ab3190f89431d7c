/* Tests the rules on classic files and on netCDF's own work, on each side of the thresholds in
 * docs/advice.md. */
#include "advise/findings_test.h"
#include "layers/netcdf/flags.h"

/* Begins a file on which netCDF's calls take five seconds. */
static void opened(enum storage storage)
{
    made_up_one_file();
    NETCDF(.storage = storage, .access.meta_time = 5 * SECOND);
}

static const char *advice_on_calls(enum storage storage, const char *function, uint64_t calls,
                                   uint64_t time)
{
    opened(storage);
    OPERATION(NETCDF, function, .calls = calls, .time = time);
    return advice();
}

START_TEST(define_mode_is_left_too_often_from_20_times_that_take_20_ms)
{
    ck_assert_str_eq(advice_on_calls(STORED_IN_PAGES, "nc_enddef", 19, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_calls(STORED_IN_PAGES, "nc_enddef", 20, MILLISECONDS(19)), "");
    ck_assert_str_eq(advice_on_calls(STORED_IN_PAGES, "nc_enddef", 20, MILLISECONDS(20)),
                     "define-mode");
    ck_assert_str_eq(advice_on_calls(STORED_BY_HDF5, "nc_redef", 20, MILLISECONDS(20)),
                     "define-mode");
}
END_TEST

static const char *advice_on_an_open_that_slept(const char *other_command, enum layer layer)
{
    made_up_afresh();
    PROCESS(.command.text = other_command);
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    ROW(FRAME, frame, .stack = 7, .source.text = "app.c:1");
    USED("/in");
    NETCDF(.storage = STORED_BY_HDF5, .access.meta_time = MILLISECONDS(9),
           .access.lower_time = MILLISECONDS(4));
    POSIX(.access.meta_time = MILLISECONDS(4), .access.bytes = {MIB, 0});
    OPERATION(NETCDF, "nc_open", .stack = 7, .calls = 1, .time = MILLISECONDS(9));
    ROW(SPLIT, split, .layer = layer, .calls = SPLIT_OF_OTHER_CALLS, .blocked = MILLISECONDS(4));
    ROW(SPLIT, split, .layer = LAYER_NETCDF, .calls = SPLIT_OF_SITE, .function.text = "nc_open",
        .stack = 7, .blocked = MILLISECONDS(4));
    return advice();
}

START_TEST(an_open_waits_for_getfattr_if_that_ran_and_the_wait_was_not_on_the_file)
{
    ck_assert_str_eq(advice_on_an_open_that_slept("ls", LAYER_NETCDF), "");
    ck_assert_str_eq(advice_on_an_open_that_slept("getfattr in", LAYER_POSIX), "");
    ck_assert_str_eq(advice_on_an_open_that_slept("getfattr in", LAYER_NETCDF),
                     "slow-lookups/getfattr");
    ck_assert_uint_eq(first_advice()->time, MILLISECONDS(4));
}
END_TEST

START_TEST(asking_for_lengths_is_slow_from_100_calls_of_20_us)
{
    ck_assert_str_eq(advice_on_calls(STORED_BY_HDF5, "nc_inq_dimlen", 99, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_calls(STORED_BY_HDF5, "nc_inq_dimlen", 1001, MILLISECONDS(20)), "");
    ck_assert_str_eq(advice_on_calls(STORED_BY_HDF5, "nc_inq_dimlen", 100, MILLISECONDS(20)),
                     "slow-lookups/dimensions");
    ck_assert_str_eq(advice_on_calls(STORED_BY_HDF5, "nc_inq_dimlen", 1000, MILLISECONDS(20)),
                     "slow-lookups/dimensions");
}
END_TEST

/* The header is written twice. */
static const char *advice_on_header(uint64_t header_bytes, uint64_t moved)
{
    opened(STORED_IN_PAGES);
    NETCDF(.header_bytes = {0, 2 * header_bytes}, .moved_bytes = {moved, moved});
    OPERATION(NETCDF, "nc_enddef", .calls = 2, .time = SECOND);
    return advice();
}

START_TEST(a_header_that_moved_data_gets_room_for_four_times_its_size_and_at_least_64_kib)
{
    ck_assert_str_eq(advice_on_header(KIB, 0), "");
    ck_assert_str_eq(advice_on_header(KIB, 1), "header-growth");
    ASSERT_HAS(advised_fix(), "nc__enddef(ncid, 65536,");
    ck_assert_str_eq(advice_on_header(50 * KIB, 1), "header-growth");
    ck_assert(advised_figure("header_room") == 256 * KIB && first_advice()->time == SECOND);
    ck_assert_str_eq(advised_hints(), "");
}
END_TEST

/* nc_enddef fills a variable in a second, and the program then writes all of it. */
static const char *advice_on_fill(uint64_t bytes)
{
    opened(STORED_IN_PAGES);
    NETCDF(.fill_bytes = bytes, .stored_bytes = {0, bytes});
    VARIABLE(NETCDF, "/x", .dataset.stored_bytes = {0, bytes});
    OPERATION(NETCDF, "nc_enddef", .calls = 1, .time = SECOND, .lower_bytes = {0, bytes});
    return advice();
}

START_TEST(fill_values_are_a_fault_from_64_kib)
{
    ck_assert_str_eq(advice_on_fill(64 * KIB - 1), "");
    ck_assert_str_eq(advice_on_fill(64 * KIB), "fill-values/classic");
    ck_assert(same_text(first_advice()->dataset, "/x") && first_advice()->time == SECOND);
    ASSERT_HAS(advised_fix(), "NC_NOFILL");
}
END_TEST

/* Records of 1 KiB are read, and each costs a POSIX read of 8 KiB. */
static const char *advice_on_records(uint64_t calls, uint64_t records)
{
    opened(STORED_IN_PAGES);
    VARIABLE(NETCDF, "/x", .flags = VARIABLE_HAS_RECORDS, .record_size = KIB,
             .dataset.shape.text = "*x128", .dataset.calls = {calls, 0},
             .dataset.stored_bytes = {records * KIB, 0},
             .dataset.lower_calls[LAYER_POSIX] = {records, 0},
             .dataset.lower_bytes[LAYER_POSIX] = {records * 8 * KIB, 0});
    return advice();
}

START_TEST(records_are_scattered_from_100_pieces_and_4_for_each_call)
{
    ck_assert_str_eq(advice_on_records(1, 99), "");
    ck_assert_str_eq(advice_on_records(26, 100), "");
    ck_assert_str_eq(advice_on_records(25, 100), "record-variables");
    ASSERT_HAS(advised_fix(), "nccopy -u /out");
}
END_TEST

/* One call reads one 4-byte element from each of 1,000 records. */
static const char *advice_on_a_time_series(uint64_t moved)
{
    opened(STORED_IN_PAGES);
    VARIABLE(NETCDF, "/x", .flags = VARIABLE_HAS_RECORDS, .records = 1000, .record_size = 16 * KIB,
             .dataset.shape.text = "*x64x64", .dataset.calls = {1, 0},
             .dataset.stored_bytes = {4000, 0}, .dataset.lower_calls[LAYER_POSIX] = {1000, 0},
             .dataset.lower_bytes[LAYER_POSIX] = {moved, 0});
    return advice();
}

START_TEST(a_time_series_that_moves_4_mib_gets_chunks_along_its_first_dimension)
{
    ck_assert_str_eq(advice_on_a_time_series(4 * MIB - 1), "");
    ck_assert_str_eq(advice_on_a_time_series(4 * MIB), "strided-access/classic-rows");
    ASSERT_HAS(advised_fix(), "-c x:1000,4,4 /out"); /* 64,000 bytes */
}
END_TEST

/* Ten calls with strides take `strided_time` of the variable's two seconds. */
static const char *advice_on_strides(enum storage storage, uint64_t strided_time, uint64_t size,
                                     uint64_t hdf5_calls)
{
    opened(storage);
    VARIABLE(NETCDF, "/x", .dataset.calls = {10, 0}, .dataset.time = {2 * SECOND, 0},
             .dataset.stored_bytes = {10 * size, 0}, .strided_calls = 10,
             .strided_time = strided_time, .dataset.lower_calls[LAYER_HDF5] = {hdf5_calls, 0});
    return advice();
}

START_TEST(strides_are_a_fault_over_half_the_time_in_calls_from_256_bytes)
{
    ck_assert_str_eq(advice_on_strides(STORED_IN_PAGES, SECOND, 256, 0), "");
    ck_assert_str_eq(advice_on_strides(STORED_IN_PAGES, SECOND + 1, 255, 0), "");
    ck_assert_str_eq(advice_on_strides(STORED_IN_PAGES, SECOND + 1, 256, 0),
                     "strided-access/by-element");
}
END_TEST

START_TEST(in_netcdf_4_strides_are_a_fault_only_if_each_call_becomes_16_of_hdf5s)
{
    ck_assert_str_eq(advice_on_strides(STORED_BY_HDF5, 2 * SECOND, 256, 159), "");
    ck_assert_str_eq(advice_on_strides(STORED_BY_HDF5, 2 * SECOND, 256, 160),
                     "strided-access/by-element");
}
END_TEST

/* One call reads a variable of 4-byte floats in two seconds, of which `own_time` are netCDF's. */
static const char *advice_on_conversion(const char *memory_type, uint64_t bytes, uint64_t own_time)
{
    opened(STORED_BY_HDF5);
    VARIABLE(NETCDF, "/x", .dataset.calls = {1, 0}, .dataset.bytes = {bytes, 0},
             .dataset.time = {2 * SECOND, 0}, .dataset.lower_time = 2 * SECOND - own_time,
             .dataset.file_type.text = "4-byte float", .dataset.memory_type.text = memory_type);
    return advice();
}

START_TEST(conversion_is_a_fault_over_half_the_time_in_calls_from_64_kib)
{
    ck_assert_str_eq(advice_on_conversion("4-byte float", 64 * KIB, SECOND + 1), "");
    ck_assert_str_eq(advice_on_conversion("8-byte float", 64 * KIB - 1, SECOND + 1), "");
    ck_assert_str_eq(advice_on_conversion("8-byte float", 64 * KIB, SECOND), "");
    ck_assert_str_eq(advice_on_conversion("8-byte float", 64 * KIB, SECOND + 1),
                     "type-conversion/netcdf");
}
END_TEST

static const char *advice_on_system_calls(uint64_t mode, uint64_t calls)
{
    opened(STORED_IN_PAGES);
    NETCDF(.mode = mode, .access.calls = {0, 10});
    POSIX(.access.calls = {0, calls});
    return advice();
}

START_TEST(nc_share_is_a_fault_from_1000_system_calls)
{
    ck_assert_str_eq(advice_on_system_calls(0, 1000), "");
    ck_assert_str_eq(advice_on_system_calls(MODE_SHARED, 999), "");
    ck_assert_str_eq(advice_on_system_calls(MODE_SHARED, 1000), "too-many-flushes/unbuffered");
}
END_TEST

int main(void)
{
    return RUN_TESTS(define_mode_is_left_too_often_from_20_times_that_take_20_ms,
                     an_open_waits_for_getfattr_if_that_ran_and_the_wait_was_not_on_the_file,
                     asking_for_lengths_is_slow_from_100_calls_of_20_us,
                     a_header_that_moved_data_gets_room_for_four_times_its_size_and_at_least_64_kib,
                     fill_values_are_a_fault_from_64_kib,
                     records_are_scattered_from_100_pieces_and_4_for_each_call,
                     a_time_series_that_moves_4_mib_gets_chunks_along_its_first_dimension,
                     strides_are_a_fault_over_half_the_time_in_calls_from_256_bytes,
                     in_netcdf_4_strides_are_a_fault_only_if_each_call_becomes_16_of_hdf5s,
                     conversion_is_a_fault_over_half_the_time_in_calls_from_64_kib,
                     nc_share_is_a_fault_from_1000_system_calls);
}
