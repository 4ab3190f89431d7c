/* Tests the ledger of time on made-up rows, for files, sites and datasets. */
#include "model/site_time.h"
#include "records/made_up_test.h"

#define MEASURED .flags = (PROCESS_MEASURES_WAITS | PROCESS_COUNTS_BLOCKS)
#define SPLIT(TAG, which, ...) \
    ROW(SPLIT, split, .layer = LAYER_##TAG, .calls = SPLIT_OF_##which, __VA_ARGS__)
#define SAMPLES(NAME, count)                                                           \
    ROW(INNER_SAMPLES, inner_samples, .activity = ACTIVITY_##NAME, .samples = (count), \
        .time = (count)*SECOND / 250)

static const struct summary *summed_up(void)
{
    static struct profile profile;
    static struct summary summary;
    profile_build(&profile, made_up_log(), NULL);
    summarise(&summary, &profile, profile.files.items);
    return &summary;
}

/* The expected times are in seconds, in the order of enum time_state. */
#define ASSERT_STATES(ledger, ...) \
    assert_seconds((ledger)->states, (double[TIME_STATES]){__VA_ARGS__}, TIME_STATES)
#define ASSERT_ACTIVITIES(ledger, ...) \
    assert_seconds((ledger)->activities, (double[ACTIVITIES]){__VA_ARGS__}, ACTIVITIES)

static void assert_seconds(const uint64_t *times, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ck_assert_double_eq_tol((double)times[i] / SECOND, expected[i], 1e-6);
}

START_TEST(posix_computes_by_copying_in_data_calls_and_on_metadata_in_others)
{
    PROCESS(MEASURED);
    USED("/out");
    POSIX(.access.time = {0, 4 * SECOND}, .access.meta_time = 5 * SECOND);
    SPLIT(POSIX, DATA_CALLS, .runnable = SECOND);
    SPLIT(POSIX, OTHER_CALLS, .blocked = 4 * SECOND);
    const struct time_ledger *ledger = &summed_up()->time.ledger;
    ASSERT_STATES(ledger, 4, 4, 1);
    ASSERT_ACTIVITIES(ledger, [ACTIVITY_COPYING] = 3, [ACTIVITY_METADATA] = 1);
}
END_TEST

/* Adds a line that wrote one of the file's datasets. The times are in seconds. */
static void add_line(uint64_t address, uint64_t bytes, uint64_t time, uint64_t posix_copying)
{
    ROW(SITE, site, .layer = LAYER_HDF5, .calls = {0, 1}, .bytes = {0, bytes},
        .time = time * SECOND, .posix_copying = posix_copying * SECOND, .address = address);
}

START_TEST(a_line_whose_time_was_in_the_kernel_has_none_of_its_neighbours_work)
{
    PROCESS(MEASURED);
    USED("/out");
    HDF5(.access.time = {0, 21 * SECOND}, .access.lower_time = 19 * SECOND);
    POSIX(.access.time = {0, 19 * SECOND});
    SAMPLES(SELECTIONS, 20);
    add_line(1, MIB, 19, 19);
    add_line(2, 100, 2, 0);
    const struct line *lines = summed_up()->call_sites.lines.items;
    ASSERT_ACTIVITIES(&lines[0].time, [ACTIVITY_COPYING] = 19);
    ASSERT_ACTIVITIES(&lines[1].time, [ACTIVITY_SELECTIONS] = 2);
}
END_TEST

START_TEST(the_libraries_copying_is_shared_by_bytes_among_the_lines_that_had_time_for_it)
{
    PROCESS(MEASURED);
    USED("/out");
    HDF5(.access.time = {0, 21 * SECOND}, .access.lower_time = 9 * SECOND);
    POSIX(.access.time = {0, 9 * SECOND});
    SAMPLES(COPYING, 80);
    SAMPLES(OTHER, 40);
    add_line(1, 1000 * MIB, 9, 9);
    add_line(2, 7 * MIB, 7, 0);
    add_line(3, MIB, 5, 0);
    const struct line *lines = summed_up()->call_sites.lines.items;
    ASSERT_ACTIVITIES(&lines[0].time, [ACTIVITY_COPYING] = 9);
    ASSERT_ACTIVITIES(&lines[1].time, [ACTIVITY_COPYING] = 7);
    ASSERT_ACTIVITIES(&lines[2].time, [ACTIVITY_COPYING] = 1, [ACTIVITY_OTHER] = 4);
}
END_TEST

static uint64_t blocked_in_libraries(uint64_t paging)
{
    made_up_afresh();
    PROCESS(MEASURED, .paging_in_libraries = paging);
    USED("/out");
    HDF5(.access.time = {0, 5 * SECOND}, .access.lower_time = 2 * SECOND);
    POSIX(.access.time = {0, 2 * SECOND});
    SPLIT(POSIX, DATA_CALLS, .blocked = SECOND);
    SPLIT(HDF5, DATA_CALLS, .blocked = 3 * SECOND);
    return summed_up()->time.ledger.blocked_in_libraries;
}

START_TEST(a_library_that_slept_in_page_faults_waited_for_storage)
{
    ck_assert_uint_eq(blocked_in_libraries(0), 3 * SECOND);
    ck_assert_uint_eq(blocked_in_libraries(2 * SECOND), SECOND);
    ck_assert_uint_eq(blocked_in_libraries(UNKNOWN), 0);
}
END_TEST

START_TEST(a_process_that_did_not_measure_has_only_unknown_time)
{
    PROCESS(.ranks = 0);
    USED("/out");
    POSIX(.access.time = {0, 4 * SECOND});
    ASSERT_STATES(&summed_up()->time.ledger, [TIME_UNKNOWN] = 4);
}
END_TEST

START_TEST(samples_divide_what_no_hook_has_timed)
{
    PROCESS(MEASURED);
    USED("/out");
    HDF5(.access.time = {0, 8 * SECOND}, .access.meta_time = SECOND);
    OPERATION(HDF5, "H5Sselect_hyperslab", .time = SECOND);
    SPLIT(HDF5, DATA_CALLS, .compression = 4 * SECOND);
    SAMPLES(COMPRESSION, 1000);
    SAMPLES(SELECTIONS, 250 + 750);
    SAMPLES(COPYING, 250);
    ASSERT_ACTIVITIES(&summed_up()->time.ledger, [ACTIVITY_COMPRESSION] = 4,
                      [ACTIVITY_SELECTIONS] = 1 + 3, [ACTIVITY_COPYING] = 1);
}
END_TEST

START_TEST(waiting_for_a_processor_is_no_time_on_selections)
{
    PROCESS(MEASURED);
    USED("/out");
    HDF5(.access.time = {0, 8 * SECOND}, .access.meta_time = 4 * SECOND);
    OPERATION(HDF5, "H5Sselect_hyperslab", .time = 4 * SECOND);
    SPLIT(HDF5, OTHER_CALLS, .runnable = 3 * SECOND);
    SPLIT(HDF5, SITE, .function.text = "H5Sselect_hyperslab", .runnable = 3 * SECOND);
    ASSERT_ACTIVITIES(&summed_up()->time.ledger, [ACTIVITY_OTHER] = 8, [ACTIVITY_SELECTIONS] = 1);
}
END_TEST

START_TEST(a_few_samples_divide_nothing)
{
    PROCESS(MEASURED);
    USED("/out");
    HDF5(.access.time = {0, 2 * SECOND}, .access.meta_time = SECOND);
    SAMPLES(COPYING, 3);
    ASSERT_ACTIVITIES(&summed_up()->time.ledger, [ACTIVITY_OTHER] = 2, [ACTIVITY_METADATA] = 1);
}
END_TEST

/* A rank of two that makes ten collective writes from one line, which take `time` in all. */
static void rank_arrives_from(uint64_t stack, uint64_t rank, uint64_t mean_arrival, uint64_t time)
{
    PROCESS(MEASURED, .ranks = 2, .rank = rank, .step = 2, .started = SECOND);
    ROW(FRAME, frame, .stack = stack, .source.text = "app.c:1");
    USED("/out");
    MPIIO(.access.time = {0, time});
    ROW(SITE, site, .layer = LAYER_MPIIO, .stack = stack, .time = time);
    ROW(COLLECTIVE, collective, .layer = LAYER_MPIIO, .function.text = "write_all", .stack = stack,
        .kind = COLLECTIVE_DATA, .ranks = 2, .calls = 10, .time = time,
        .mean_arrival = mean_arrival);
}

static void rank_arrives(uint64_t rank, uint64_t mean_arrival, uint64_t time)
{
    rank_arrives_from(7, rank, mean_arrival, time);
}

START_TEST(ranks_may_make_one_call_from_different_lines)
{
    rank_arrives_from(7, 0, SECOND, 6 * SECOND);
    rank_arrives_from(8, 1, SECOND + SECOND / 2, SECOND);
    ASSERT_STATES(&summed_up()->time.ledger, [TIME_PEER] = 5, [TIME_UNKNOWN] = 2);
}
END_TEST

START_TEST(the_wait_for_the_last_rank_is_peer_time_and_the_rest_is_unknown)
{
    rank_arrives(0, SECOND, 6 * SECOND);
    rank_arrives(1, SECOND + SECOND / 2, SECOND);
    const struct summary *summary = summed_up();
    ASSERT_STATES(&summary->time.ledger, [TIME_PEER] = 5, [TIME_UNKNOWN] = 2);
    ASSERT_STATES(&summary->call_sites.lines.items->time, [TIME_PEER] = 5, [TIME_UNKNOWN] = 2);
    ck_assert(summary->rank_waits.items->process == 1 &&
              summary->rank_waits.items->waited_for == 5 * SECOND);
}
END_TEST

START_TEST(a_line_that_calls_pnetcdf_has_the_waits_of_the_mpi_calls_inside)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        uint64_t time = rank ? SECOND : 7 * SECOND;
        PROCESS(MEASURED, .ranks = 2, .rank = rank, .step = 2, .started = SECOND);
        ROW(FRAME, frame, .stack = 7, .source.text = "app.c:1");
        USED("/out");
        MPIIO(.access.time = {0, time});
        ROW(SITE, site, .layer = LAYER_PNETCDF, .dataset.text = "/a", .stack = 7, .time = time / 4);
        ROW(SITE, site, .layer = LAYER_PNETCDF, .dataset.text = "/b", .stack = 7,
            .time = time / 4 * 3);
        ROW(COLLECTIVE, collective, .layer = LAYER_MPIIO, .function.text = "write_all", .stack = 7,
            .kind = COLLECTIVE_DATA, .ranks = 2, .calls = 10, .time = time,
            .mean_arrival = (1 + rank) * SECOND);
    }
    const struct summary *summary = summed_up();
    ASSERT_STATES(&summary->call_sites.lines.items->time, [TIME_PEER] = 6, [TIME_UNKNOWN] = 2);
    struct time_ledger larger =
        site_time(summary->call_sites.sites.items, &summary->call_sites, &summary->time);
    ASSERT_STATES(&larger, [TIME_PEER] = 4.5, [TIME_UNKNOWN] = 1.5);
}
END_TEST

START_TEST(a_clock_that_is_ahead_invents_no_wait)
{
    rank_arrives(0, SECOND, SECOND);
    rank_arrives(1, 5 * SECOND, SECOND);
    ck_assert_uint_eq(summed_up()->time.ledger.states[TIME_PEER], 0);
}
END_TEST

START_TEST(samples_find_waiting_that_the_arrivals_do_not_show)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        rank_arrives(rank, SECOND, 4 * SECOND);
        SAMPLES(WAITING, 750);
        SAMPLES(DATATYPES, 250);
    }
    const struct summary *summary = summed_up();
    const struct time_ledger *line = &summary->call_sites.lines.items->time;
    ASSERT_STATES(&summary->time.ledger, 2, [TIME_PEER] = 6);
    ASSERT_STATES(line, 2, [TIME_PEER] = 6);
    ASSERT_ACTIVITIES(line, [ACTIVITY_DATATYPES] = 2);
}
END_TEST

START_TEST(a_dataset_has_the_time_of_its_own_sites)
{
    PROCESS(MEASURED);
    ROW(FRAME, frame, .stack = 7, .source.text = "app.c:1");
    USED("/out");
    HDF5(.access.time = {0, 6 * SECOND});
    DATASET("/a", .dataset.time = {0, 4 * SECOND}, .dataset.bytes = {0, 2});
    DATASET("/b", .dataset.time = {0, 2 * SECOND}, .dataset.bytes = {0, 1});
    ROW(SITE, site, .layer = LAYER_HDF5, .dataset.text = "/a", .stack = 7, .time = 4 * SECOND);
    SPLIT(HDF5, SITE, .dataset.text = "/a", .stack = 7, .blocked = SECOND,
          .conversion = 2 * SECOND);
    const struct summary *summary = summed_up();
    struct time_ledger times[2];
    for (size_t i = 0; i < 2; i++) {
        union dataset_rows row;
        ck_assert(dataset_at(&summary->datasets, i, &row));
        times[i] = dataset_time(summary, &row.dataset);
    }
    ASSERT_STATES(&times[0], 3, 1);
    ASSERT_ACTIVITIES(&times[0], [ACTIVITY_OTHER] = 1, [ACTIVITY_CONVERSION] = 2);
    ASSERT_STATES(&times[1], [TIME_UNKNOWN] = 2);
}
END_TEST

static const struct posix_row *posix_row(void)
{
    return &summed_up()->layers[LAYER_POSIX].own.posix;
}

START_TEST(bytes_from_storage_are_unknown_where_the_kernel_does_not_count_them)
{
    static const struct {
        const char *type;
        uint64_t expected;
    } cases[] = {{"ext4", 0}, {"tmpfs", 0}, {"lustre", UNKNOWN}, {"fuse.ceph-fuse", UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        made_up_afresh();
        PROCESS(MEASURED);
        USED("/in", .file_system.text = cases[i].type);
        POSIX(.access.bytes = {MIB, 0});
        ck_assert_uint_eq(posix_row()->storage_bytes, cases[i].expected);
    }
}
END_TEST

START_TEST(a_sync_covers_earlier_writes_on_its_own_host_only)
{
    static const struct process_row writers[] = {{.host.text = "a"}, {.host.text = "b"}};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        made_up_process(writers[i]);
        USED("/out");
        POSIX(.access.bytes = {0, 100 << i}, .access.last_transfer = {0, SECOND});
    }
    PROCESS(.host.text = "a");
    USED("/out");
    POSIX(.access.syncs = 1, .last_sync = SECOND);
    PROCESS(.host.text = "a");
    USED("/out");
    POSIX(.access.bytes = {0, 400}, .access.last_transfer = {0, SECOND});
    ck_assert_uint_eq(posix_row()->synced_bytes, 100);
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        posix_computes_by_copying_in_data_calls_and_on_metadata_in_others,
        a_line_whose_time_was_in_the_kernel_has_none_of_its_neighbours_work,
        the_libraries_copying_is_shared_by_bytes_among_the_lines_that_had_time_for_it,
        a_library_that_slept_in_page_faults_waited_for_storage,
        a_process_that_did_not_measure_has_only_unknown_time, samples_divide_what_no_hook_has_timed,
        waiting_for_a_processor_is_no_time_on_selections, a_few_samples_divide_nothing,
        the_wait_for_the_last_rank_is_peer_time_and_the_rest_is_unknown,
        ranks_may_make_one_call_from_different_lines,
        a_line_that_calls_pnetcdf_has_the_waits_of_the_mpi_calls_inside,
        a_clock_that_is_ahead_invents_no_wait, samples_find_waiting_that_the_arrivals_do_not_show,
        a_dataset_has_the_time_of_its_own_sites,
        bytes_from_storage_are_unknown_where_the_kernel_does_not_count_them,
        a_sync_covers_earlier_writes_on_its_own_host_only);
}
