/* Tests that a report and a digest are the same whether a job's batches are summed or not. The jobs
 * are made up from a seed. */
#include "advise/findings_test.h"
#include "tools/render/report.h"
#include "views/digest.h"

enum {
    JOBS = 24,
    STACK = 7,
};

static unsigned seed;

static uint64_t below(uint64_t limit)
{
    return (uint64_t)rand_r(&seed) % limit;
}

/* The ways in which a made-up job uses a file. */
enum usage {
    WRITTEN,
    READ_BY_ALL,
    LISTED,
    LOOKED_FOR,
    WRITTEN_IN_VAIN,
    WRITTEN_SHORT,
    GROWN_UNSEEN,
    MAPPED,
    USAGES
};

static void use_file(enum usage usage, const char *path, uint64_t bytes, uint64_t time)
{
    static const uint64_t flags[USAGES] = {[WRITTEN] = FILE_WRITABLE,
                                           [WRITTEN_IN_VAIN] = FILE_WRITABLE,
                                           [WRITTEN_SHORT] = FILE_WRITABLE | FILE_SHORT_WRITE,
                                           [GROWN_UNSEEN] = FILE_WRITABLE | FILE_CHECKED,
                                           [MAPPED] = FILE_MAPPED};
    bool is_read = !(flags[usage] & FILE_WRITABLE);
    bool fails = usage == LOOKED_FOR || usage == WRITTEN_IN_VAIN;
    uint64_t calls = usage != LISTED && usage != LOOKED_FOR;
    uint64_t start = 1 + below(9 * SECOND);
    if (usage == LOOKED_FOR)
        made_up_absent_file(path, 0);
    else
        USED(path, .kind = usage == LISTED ? FILE_DIRECTORY : FILE_REGULAR, .flags = flags[usage],
             .final_size = usage == GROWN_UNSEEN && !below(20) ? 2 * bytes : bytes,
             .mount_point.text = below(2) ? "/" : "/work");
    ROW(POSIX, posix, .access.layer = LAYER_POSIX, .access.first_time = start,
        .access.last_time = start + 2 * time, .access.calls = {calls * is_read, calls * !is_read},
        .access.bytes = {calls * is_read * bytes, calls * !is_read * bytes},
        .access.time = {calls * is_read * time, calls * !is_read * time}, .access.opens = 1,
        .access.meta_time = time, .access.failed_calls = fails, .extent = {0, bytes},
        .directory_entries = usage == LISTED ? bytes : 0,
        .unwritten_bytes = usage == WRITTEN_SHORT);
    if (calls)
        ROW(SITE, site, .stack = STACK, .calls = {is_read, !is_read},
            .bytes = {is_read * bytes, !is_read * bytes}, .time = time);
    OPERATION(POSIX, usage == WRITTEN_IN_VAIN ? "fsync" : "open", .stack = STACK, .calls = 1,
              .time = time, .kind = fails ? OPERATION_FAILED : OPERATION_DONE,
              .error = fails ? EACCES : 0);
}

/* A job of three ranks or commands, each with some runs of files that it uses alike. */
static void make_up_job(void)
{
    uint64_t ranks = below(2) ? 3 : 0;
    made_up_afresh();
    for (uint64_t process = 0; process < 3; process++) {
        PROCESS(.flags = PROCESS_MEASURES_WAITS, .rank = ranks ? process : 0, .ranks = ranks,
                .command.text = format_in(&found.texts, "app %zu", (size_t)process));
        ROW(FRAME, frame, .stack = STACK, .source.text = "app.c:1");
        if (!below(8))
            NOT_HOOKED(HDF5);
        for (size_t run = 0; run < 3; run++) {
            enum usage usage = (enum usage)below(below(3) ? WRITTEN_IN_VAIN + 1 : USAGES);
            uint64_t bytes = UINT64_C(1) << below(22);
            uint64_t time = UINT64_C(1) << (10 + below(10));
            size_t owner = usage == READ_BY_ALL ? 0 : process + 1;
            for (size_t i = 400 + below(1200); i; i--)
                use_file(usage, format_in(&found.texts, "/work/%zu-%zu-%zu", owner, run, i), bytes,
                         time + below(time));
        }
    }
}

struct outputs {
    char *report;
    byte_array digest;
    size_t files;
};

static struct outputs outputs_with(enum detail detail)
{
    struct analysis analysis = {*made_up_log()};
    profile_build_whole(&analysis.profile, &analysis.log, detail);
    validate_job(&analysis.validation, &analysis.profile);
    struct report report = whole_report(&analysis);
    struct overview overview;
    overview_build(&overview, &report);
    struct outputs outputs = {.files = analysis.profile.files.count};
    size_t length = 0;
    FILE *stream = open_memstream(&outputs.report, &length);
    report_text(stream, &overview);
    EACH(finding, overview.findings.list) {
        fprintf(stream, "%s in %s and %zu more: %s\n", finding->id,
                finding->path ? finding->path : "none", (size_t)finding->files,
                finding_evidence(&found.texts, finding));
    }
    ck_assert_int_eq(fclose(stream), 0);
    digest_analysis(&analysis);
    outputs.digest = analysis.log.digest;
    overview_free(&overview);
    validation_free(&analysis.validation);
    profile_free(&analysis.profile);
    return outputs;
}

START_TEST(summing_batches_changes_neither_report_nor_digest)
{
    size_t all_files = 0;
    size_t kept_files = 0;
    for (unsigned job = 0; job < JOBS; job++) {
        seed = job;
        make_up_job();
        struct outputs full = outputs_with(EVERY_FILE);
        struct outputs summed = outputs_with(BATCHES_SUMMED);
        size_t same = 0;
        while (full.report[same] && full.report[same] == summed.report[same])
            same++;
        same = less(same, 200);
        ck_assert_msg(same_text(full.report, summed.report), "job %u has\n%.400s\nand\n%.400s", job,
                      full.report + same, summed.report + same);
        ck_assert_uint_eq(summed.digest.count, full.digest.count);
        ck_assert_mem_eq(summed.digest.items, full.digest.items, full.digest.count);
        all_files += full.files;
        kept_files += summed.files;
    }
    ck_assert_uint_lt(kept_files, all_files / 3);
}
END_TEST

START_TEST(small_files_with_much_of_the_time_are_named_among_many_larger_ones)
{
    static const char *const slow[] = {"/index", "/journal", "/lock",
                                       "/state", "/trace",   "/version"};
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    for (size_t i = 0; i < 1500; i++)
        use_file(WRITTEN, format_in(&found.texts, "/out-%zu", i), 4096, 1000);
    for (size_t i = 0; i < 3 * COUNT_OF(slow); i++) {
        /* Their kind has had its first files, which took less than a tenth each. */
        bool is_late = i >= 2 * COUNT_OF(slow);
        use_file(WRITTEN,
                 is_late ? slow[i % COUNT_OF(slow)] : format_in(&found.texts, "/early-%zu", i), 100,
                 is_late ? 8300000 - i : 2100000);
    }
    const char *report = outputs_with(BATCHES_SUMMED).report;
    for (size_t i = 0; i < COUNT_OF(slow); i++)
        ASSERT_HAS(report, slow[i]);
}
END_TEST

int main(void)
{
    return RUN_TESTS(summing_batches_changes_neither_report_nor_digest,
                     small_files_with_much_of_the_time_are_named_among_many_larger_ones);
}
