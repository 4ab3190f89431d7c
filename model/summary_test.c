/* Tests how a file's rows are summed over processes, and that a counter which cannot be known is
 * UNKNOWN and never 0. */
#include "layers/hdf5/flags.h"
#include "layers/netcdf/flags.h"
#include "model/layer.h"
#include "model/summary.h"
#include "records/made_up_test.h"

static text_store texts;

static const struct summary *summary_of_first_file(void)
{
    static struct profile profile;
    static struct summary summary;
    profile_build(&profile, made_up_log(), NULL);
    summarise(&summary, &profile, profile.files.items);
    return &summary;
}

static const union dataset_rows *first_dataset(const struct summary *summary)
{
    static union dataset_rows row;
    ck_assert(dataset_at(&summary->datasets, 0, &row));
    return &row;
}

START_TEST(a_rank_and_the_processes_that_it_starts_have_one_share)
{
    for (uint64_t i = 0; i < 2; i++) {
        PROCESS(.ranks = 1, .parent = i);
        USED("/out");
        POSIX(.access.bytes = {0, 100}, .access.calls = {0, 2}, .access.meta_time = SECOND);
    }
    const struct layer_summary *posix = &summary_of_first_file()->layers[LAYER_POSIX];
    const struct share *share = posix->shares.items;
    ck_assert_uint_eq(posix->shares.count, 1);
    ck_assert(share->bytes[WRITING] == 200 && share->calls[WRITING] == 4 &&
              share->meta_time == 2 * SECOND);
    ck_assert_uint_eq(share->last - share->first,
                      10 * SECOND); /* the second began a second later */
}
END_TEST

START_TEST(one_line_has_a_site_for_each_stack_and_dataset)
{
    PROCESS(.ranks = 0);
    for (uint64_t stack = 1; stack <= 2; stack++) {
        ROW(FRAME, frame, .stack = stack, .source.text = "io.c:7");
        ROW(FRAME, frame, .stack = stack, .depth = 1,
            .source.text = stack == 1 ? "app.c:1" : "app.c:2");
    }
    USED("/out");
    ROW(SITE, site, .stack = 1, .dataset.text = "/a", .time = 1);
    ROW(SITE, site, .stack = 2, .dataset.text = "/a", .time = 2);
    ROW(SITE, site, .stack = 2, .dataset.text = "/b", .time = 4);
    ROW(SITE, site, .stack = 2, .dataset.text = "/b", .region.text = "again", .time = 8);
    const struct call_sites *sites = &summary_of_first_file()->call_sites;
    ck_assert(sites->sites.count == 3 && sites->sites.items->row.time == 12);
    const struct line *line = sites->lines.items;
    ck_assert(sites->lines.count == 1 && line->total.row.time == 15 && line->sites == 3 &&
              line->datasets == 2);
}
END_TEST

START_TEST(a_dataset_used_from_many_lines_has_one_site_for_each)
{
    enum {
        LINES = 20
    };
    for (uint64_t rank = 0; rank < 2; rank++) {
        PROCESS(.rank = rank, .ranks = 2);
        for (uint64_t line = 1; line <= LINES; line++)
            ROW(FRAME, frame, .stack = line,
                .source.text = format_in(&texts, "io.c:%d", (int)line));
        USED("/out");
        for (uint64_t line = 1; line <= LINES; line++) {
            ROW(SITE, site, .stack = line, .dataset.text = "/a", .time = line);
            ROW(SITE, site, .stack = line, .dataset.text = "/b", .time = 100);
        }
    }
    const struct call_sites *sites = &summary_of_first_file()->call_sites;
    ck_assert_uint_eq(sites->sites.count, 2 * (size_t)LINES);
    uint64_t line = LINES;
    for (const struct site *site = first_site_on(sites, "/a"); site;
         site = next_site_on_dataset(sites, site))
        ck_assert_uint_eq(site->row.time, 2 * line--);
    ck_assert_uint_eq(line, 0);
    ck_assert_ptr_null(first_site_on(sites, "/c"));
    EACH(each, sites->lines)
        ck_assert_uint_eq(each->datasets, 2);
}
END_TEST

START_TEST(a_stack_has_the_lines_of_its_own_process)
{
    static const char *const sources[] = {"old.c:3", "new.c:8", "new.c:8"};
    for (uint64_t rank = 0; rank < 3; rank++) {
        PROCESS(.rank = rank, .ranks = 3);
        ROW(FRAME, frame, .stack = 5, .source.text = sources[rank]);
        USED("/out");
        ROW(SITE, site, .stack = 5, .time = 10);
    }
    const struct call_sites *sites = &summary_of_first_file()->call_sites;
    ck_assert_uint_eq(sites->sites.count, 2);
    ck_assert_str_eq(sites->sites.items[0].row.source.text, "new.c:8");
    ck_assert_uint_eq(sites->sites.items[0].row.time, 20);
    ck_assert_str_eq(sites->sites.items[1].row.source.text, "old.c:3");
}
END_TEST

START_TEST(offsets_are_unknown_in_a_file_that_is_appended_to)
{
    PROCESS(.ranks = 0);
    USED("/log", .flags = FILE_APPENDED);
    POSIX(.access.bytes = {0, 10}, .extent = {0, 10}, .access.sequential = {0, 1});
    const struct posix_row *posix = &summary_of_first_file()->layers[LAYER_POSIX].own.posix;
    ck_assert(posix->extent[WRITING] == UNKNOWN && posix->access.sequential[WRITING] == UNKNOWN);
    ck_assert_uint_eq(posix->access.bytes[WRITING], 10);
}
END_TEST

START_TEST(what_a_dataset_caused_is_unknown_if_its_calls_moved_others_too)
{
    made_up_one_file();
    HDF5(.access.bytes = {0, 10});
    DATASET("/x", .dataset.bytes = {0, 10}, .raw_bytes = {0, 20}, .flags = DATASET_SHARED_CALLS);
    const struct hdf5_dataset_row *dataset = &first_dataset(summary_of_first_file())->hdf5_dataset;
    ck_assert(dataset->raw_bytes[WRITING] == UNKNOWN && dataset->filter_time == UNKNOWN &&
              dataset->dataset.lower_calls[LAYER_POSIX][WRITING] == UNKNOWN);
    ck_assert_uint_eq(dataset->dataset.bytes[WRITING], 10);

    made_up_one_file();
    PNETCDF(.access.bytes = {0, 10});
    VARIABLE(PNETCDF, "x", .dataset.lower_calls[LAYER_POSIX] = {3, 4},
             .flags = VARIABLE_SHARED_WRITES, .shared_time = SECOND);
    const union dataset_rows *variable = first_dataset(summary_of_first_file());
    const uint64_t *calls = variable->dataset.lower_calls[LAYER_POSIX];
    ck_assert(calls[READING] == 3 && calls[WRITING] == UNKNOWN);
    ASSERT_HAS(layer_models[LAYER_PNETCDF]->remark_on(&texts, variable), "1.00 s");
}
END_TEST

START_TEST(with_mpiio_missed_it_is_unknown_whether_calls_were_collective)
{
    PROCESS(.ranks = 0);
    NOT_HOOKED(MPIIO);
    USED("/out.h5");
    HDF5(.access.bytes = {0, 10});
    DATASET("/x", .collective_asked = 2, .dataset.unsized = {1, 0});
    OPERATION(HDF5, "H5Fflush", .calls = 1);
    const struct summary *summary = summary_of_first_file();
    const struct hdf5_dataset_row *dataset = &first_dataset(summary)->hdf5_dataset;
    ck_assert(dataset->collective_done == UNKNOWN && dataset->collective_broken == UNKNOWN);
    ck_assert(dataset->dataset.bytes[READING] == UNKNOWN && dataset->dataset.bytes[WRITING] == 0);
    ck_assert_uint_eq(summary->call_sites.operations.items->row.lower_bytes[WRITING], UNKNOWN);
    ck_assert_ptr_null(layer_models[LAYER_HDF5]->remark_on(&texts, first_dataset(summary)));
}
END_TEST

START_TEST(a_dataset_says_how_many_collective_calls_were_done_independently)
{
    made_up_one_file();
    HDF5(.access.bytes = {0, 10});
    DATASET("/x", .collective_asked = 4, .collective_broken = 3, .broken_causes = 0x04);
    const char *remark =
        layer_models[LAYER_HDF5]->remark_on(&texts, first_dataset(summary_of_first_file()));
    ASSERT_HAS(remark, "3 of 4");
    ASSERT_HAS(remark, "transform");
}
END_TEST

START_TEST(posted_requests_count_as_nonblocking_calls)
{
    made_up_one_file();
    MPIIO(.nonblocking = {0, 1});
    ROW(REQUEST, request, .layer = LAYER_MPIIO, .posted = {0, 2}, .flight_time = {0, SECOND});
    const struct mpiio_row *mpiio = &summary_of_first_file()->layers[LAYER_MPIIO].own.mpiio;
    ck_assert(mpiio->nonblocking[WRITING] == 3 && mpiio->flight_time[WRITING] == SECOND);
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_rank_and_the_processes_that_it_starts_have_one_share,
                     a_dataset_used_from_many_lines_has_one_site_for_each,
                     a_stack_has_the_lines_of_its_own_process,
                     one_line_has_a_site_for_each_stack_and_dataset,
                     offsets_are_unknown_in_a_file_that_is_appended_to,
                     what_a_dataset_caused_is_unknown_if_its_calls_moved_others_too,
                     with_mpiio_missed_it_is_unknown_whether_calls_were_collective,
                     a_dataset_says_how_many_collective_calls_were_done_independently,
                     posted_requests_count_as_nonblocking_calls);
}
