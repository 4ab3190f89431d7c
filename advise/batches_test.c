#include "model/batches.h"

#include "advise/findings_test.h"

enum {
    STACK = 7
};
#define MICROSECOND UINT64_C(1000)

static const char *new_path(void)
{
    return format_in(&found.texts, "/out-%zu-%zu", (size_t)made_up.processes, (size_t)made_up.file);
}

static void begin_process(void)
{
    PROCESS(.flags = PROCESS_MEASURES_WAITS);
    ROW(FRAME, frame, .stack = STACK, .source.text = "app.c:1");
}

/* Adds a file that is opened in `time`, and gets `writes` calls that take as long again. */
static void write_file(uint64_t writes, uint64_t bytes, uint64_t time)
{
    USED(new_path(), .flags = FILE_WRITABLE);
    POSIX(.access.calls = {0, writes}, .access.bytes = {0, bytes}, .access.time = {0, time},
          .access.opens = 1, .access.meta_time = time, .extent = {0, bytes});
    ROW(SITE, site, .stack = STACK, .calls = {0, writes}, .bytes = {0, bytes}, .time = time);
    OPERATION(POSIX, "open", .stack = STACK, .calls = 1, .time = time);
}

static file_list all_files(const struct profile *profile)
{
    file_list files = {0};
    EACH(file, profile->files)
        APPEND(files, file);
    return files;
}

START_TEST(batches_add_up_to_the_totals_of_their_files)
{
    uint64_t writes = 0;
    uint64_t bytes = 0;
    uint64_t time = 0;
    uint64_t extent = 0;
    unsigned seed = 30;
    for (int process = 0; process < 2; process++) {
        begin_process();
        for (int i = 0; i < 35000; i++) { /* more than one slice of files, in all */
            uint64_t own_writes = 1 + (uint64_t)rand_r(&seed) % 3;
            uint64_t own_bytes = 1000 * (1 + (uint64_t)rand_r(&seed) % 5);
            uint64_t own_time = 1 + (uint64_t)rand_r(&seed) % (500 * MICROSECOND);
            write_file(own_writes, own_bytes, own_time);
            writes += own_writes;
            bytes += own_bytes;
            time += own_time;
            extent = GREATER(extent, own_bytes);
        }
    }
    const struct profile *profile = &analysed()->profile;
    file_list parts = all_files(profile);
    batch_list batches = take_batches(profile, &parts);
    uint64_t files = parts.count;
    EACH(batch, batches) {
        files += (*batch)->count;
        APPEND(parts, &(*batch)->sum);
    }
    ck_assert(files == profile->files.count && parts.count < files / 2);

    struct summary total = {0};
    summarise_together(&total, profile, parts.items, parts.count);
    const struct posix_row *posix = &total.layers[LAYER_POSIX].own.posix;
    ck_assert(posix->access.calls[WRITING] == writes && posix->access.bytes[WRITING] == bytes);
    ck_assert(posix->access.opens == 70000 && posix->extent[WRITING] == extent);
    ck_assert_uint_eq(total.time.ledger.activities[ACTIVITY_METADATA], time);
    ck_assert_uint_eq(total.call_sites.lines.items->total.row.time, 2 * time);
}
END_TEST

START_TEST(a_batch_is_not_used_for_only_some_of_its_files)
{
    begin_process();
    for (int i = 0; i < FEWEST_FILES_BATCHED; i++)
        write_file(1, 10, MICROSECOND);
    const struct profile *profile = &analysed()->profile;
    file_list files = all_files(profile);
    ck_assert_uint_ne(files.items[--files.count]->batch, 0);
    ck_assert_uint_eq(take_batches(profile, &files).count, 0);
    ck_assert_uint_eq(files.count, FEWEST_FILES_BATCHED - 1);
}
END_TEST

START_TEST(advice_counts_every_file_of_a_batch_and_quotes_the_most_expensive)
{
    const char *costliest = NULL;
    begin_process();
    for (int i = 0; i < 2000; i++) {
        if (i == 1500)
            costliest = new_path();
        write_file(1, 10, (i == 1500 ? 400 : 300) * MICROSECOND);
    }
    ck_assert_str_eq(advice(), "too-many-files");
    ck_assert_uint_eq(found.analysis.profile.batches.count, 1);
    ck_assert_uint_eq(first_advice()->files, 2000);
    ck_assert_uint_eq(first_advice()->time, MICROSECOND * 2 * (1999 * 300 + 400));
    ck_assert_str_eq(first_advice()->path, costliest);
    ck_assert_uint_eq(advised_figure("bytes"), 10);
}
END_TEST

/* Writes 400 or 2,000 files at line 1, and opens all or every other one again at line 2. That
 * is the slower line in a third of the files. */
START_TEST(files_that_two_lines_open_are_counted_whole_and_once)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        uint64_t files = variant % 2 ? 400 : 2000;
        made_up_afresh();
        begin_process();
        ROW(FRAME, frame, .stack = STACK + 1, .source.text = "app.c:2");
        for (uint64_t i = 0; i < files; i++) {
            write_file(1, 10, 500 * MICROSECOND);
            if (variant < 2 || i % 2)
                OPERATION(POSIX, "open", .stack = STACK + 1, .calls = 1,
                          .time = (i % 3 ? 100 : 600) * MICROSECOND);
        }
        ck_assert_str_eq(advice(), "too-many-files");
        ck_assert_uint_eq(first_advice()->files, files);
        ASSERT_HAS(first_advice()->site, "app.c:1");
    }
}
END_TEST

START_TEST(a_few_calls_on_each_of_many_files_are_not_many_calls_on_one)
{
    begin_process();
    for (int i = 0; i < 2000; i++)
        write_file(i == 1000 ? 200 : 2, 2000, 300 * MICROSECOND);
    ck_assert_str_eq(advice(), "too-many-files small-requests");
    ck_assert_uint_eq(found.advice.advice.items[1].files, 1);
}
END_TEST

START_TEST(files_on_either_side_of_a_threshold_of_bytes_are_judged_apart)
{
    begin_process();
    for (int i = 0; i < 1200; i++) {
        /* The first 20 are written over four times, and the others two and a half. */
        USED(new_path(), .flags = FILE_WRITABLE);
        POSIX(.access.calls = {0, 5}, .access.bytes = {0, 300000},
              .access.time = {0, 50 * MICROSECOND}, .extent = {0, i < 20 ? 70000 : 119000});
        ROW(SITE, site, .stack = STACK, .calls = {0, 5}, .bytes = {0, 300000},
            .time = 50 * MICROSECOND);
    }
    ck_assert_str_eq(advice(), "too-many-files repeated-access");
    ck_assert_uint_eq(found.advice.advice.items[1].files, 20);
}
END_TEST

int main(void)
{
    return RUN_TESTS(batches_add_up_to_the_totals_of_their_files,
                     a_batch_is_not_used_for_only_some_of_its_files,
                     advice_counts_every_file_of_a_batch_and_quotes_the_most_expensive,
                     files_that_two_lines_open_are_counted_whole_and_once,
                     a_few_calls_on_each_of_many_files_are_not_many_calls_on_one,
                     files_on_either_side_of_a_threshold_of_bytes_are_judged_apart);
}
