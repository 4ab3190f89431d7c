/* Tests log files: their digest, and the reason that is given for refusing each kind of damage. */
#include <zlib.h>

#include "records/files_test.h"
#include "records/log_format.h"
#include "records/translation.h"

static struct error error;

START_TEST(a_digest_is_read_without_the_rest_and_dropped_when_a_process_is_added)
{
    byte_array digest = {0};
    made_up_one_file();
    append_bytes(&made_up_log()->digest, "key=value", sizeof "key=value");
    ck_assert(log_read_digest(&digest, made_up_log_file(), &error));
    ck_assert_str_eq((const char *)digest.items, "key=value");
    PROCESS(.ranks = 0);
    ck_assert(log_read_digest(&digest, made_up_log_file(), &error) && !digest.count);
    ck_assert(log_read_digest(&digest, sample_path("format-1.iol"), &error) && !digest.count);
    ck_assert(!log_read_digest(&digest, scratch_path("absent"), &error));
    ASSERT_HAS(error.message, strerror(ENOENT));
}
END_TEST

START_TEST(a_log_file_is_known_by_its_first_bytes)
{
    made_up_one_file();
    ck_assert(is_log_file(made_up_log_file()));
    ck_assert(!is_log_file(scratch_file("text", "some text", 9)) && errno == 0);
    ck_assert(!is_log_file(scratch_path("")) && errno == 0);
    ck_assert(!is_log_file(scratch_path("absent")) && errno == ENOENT);
}
END_TEST

START_TEST(a_process_of_several_mib_is_read_back_whole)
{
    enum {
        FILES = 30000
    };
    PROCESS(.ranks = 0);
    for (int i = 0; i < FILES; i++)
        USED("/a path that is long enough to make the rows of this process over two MiB in all");
    const struct log_process *written = made_up_log()->processes.items;
    size_t size = (size_t)(written->rows.end - written->rows.at);
    struct log log = {0};
    ck_assert(size > 2 * MIB && log_read(&log, made_up_log_file(), &error));
    ck_assert_uint_eq((size_t)(log.processes.items->rows.end - log.processes.items->rows.at), size);
    ck_assert(memcmp(log.processes.items->rows.at, written->rows.at, size) == 0);
}
END_TEST

static const char *refusal_of(byte_array bytes)
{
    struct log log = {0};
    ck_assert(!log_decode(&log, bytes.items, bytes.count, &error) && !log.processes.count);
    return error.message;
}

START_TEST(a_bad_row_is_found_wherever_it_is_in_a_long_process)
{
    enum {
        ROWS = 60000,
        PLACES = 7,
    };
    for (int bad = 0; bad <= ROWS; bad += ROWS / PLACES) {
        byte_array rows = {0};
        put_row(&rows, TABLE_PROCESS, &(struct process_row){1});
        for (int i = 0; i <= ROWS; i++)
            put_row(
                &rows, TABLE_HINT,
                &(struct hint_row){1,
                                   i == bad ? LAYERS : LAYER_MPIIO,
                                   {.text = "a key that makes these rows more than three MiB"}});
        ck_assert(rows.count > 3 * MIB);
        struct log log = {0};
        log_add_process(&log, rows);
        ASSERT_HAS(refusal_of(log_encode(&log)), "impossible rank or layer");
        log_free(&log);
    }
}
END_TEST

/* Changes a field of a sound log's header, and then makes the header's checksum right. */
static const char *refusal_with_field(size_t offset, uint64_t value, size_t size)
{
    made_up_one_file();
    byte_array bytes = log_encode(made_up_log());
    memcpy(bytes.items + offset, &value, size);
    uint32_t checksum = (uint32_t)crc32_z(0, bytes.items, HEADER_CHECKSUM);
    memcpy(bytes.items + HEADER_CHECKSUM, &checksum, sizeof checksum);
    return refusal_of(bytes);
}

START_TEST(a_header_that_cannot_be_true_is_refused_before_anything_is_inflated)
{
    ASSERT_HAS(refusal_with_field(HEADER_VERSION, LOG_VERSION + 1, 4), "newer ioledger");
    ASSERT_HAS(refusal_with_field(HEADER_PLAIN_SIZE, LOG_MOST_BYTES + 1, 8), "limit of 16 GiB");
    ASSERT_HAS(refusal_with_field(HEADER_PLAIN_SIZE, LOG_MOST_BYTES, 8), "sizes do not fit");
    ASSERT_HAS(refusal_with_field(HEADER_COMPRESSED_SIZE, 100, 8), "follows its end");
}
END_TEST

/* The second process of a log gets one more row, which is not checked as it is made. */
static const char *refusal_with_row(enum table table, const void *row)
{
    made_up_one_file();
    PROCESS(.ranks = 0);
    put_row(&made_up.rows, table, row);
    return refusal_of(log_encode(made_up_log()));
}

START_TEST(a_row_that_cannot_be_true_refuses_the_whole_log)
{
    ASSERT_HAS(refusal_with_row(TABLE_PROCESS, &(struct process_row){.id = 9}),
               "number 2: its own row is not its first");
    ASSERT_HAS(refusal_with_row(TABLE_FLOW, &(struct flow_row){.caller = LAYERS}),
               "number 2: a row has an impossible");
}
END_TEST

START_TEST(the_rows_of_a_later_releases_layer_and_table_are_skipped_and_named)
{
    /* Each row is its table, its length, a bit for each column that it has, and their values. */
    static const uint8_t rows[] = {0, 3, 3, 9, 1, /* access: file 9, layer 1 */
                                   1, 2, 1, 5 /* colours: red 5 */};
    struct translation translation = {0};
    byte_array ours = {0};
    ck_assert(translation_read_layout(
        &translation, "@layer:posix @layer:zarr @table:access file:CODE layer:LAYER "
                      "@table:colours red:COUNT"));
    ck_assert(translate_process(&translation, (struct reader){rows, rows + sizeof rows}, &ours));
    struct reader reader = reader_of(ours);
    union row row;
    ck_assert(next_process_row(&reader, TABLE_SKIPPED_LAYER, &row) && row.skipped_layer.file == 9);
    ck_assert(next_process_row(&reader, TABLE_SKIPPED, &row) && row.skipped.what == SKIPPED_LAYER);
    ck_assert_str_eq(row.skipped.name.text, "zarr");
    ck_assert(next_process_row(&reader, TABLE_SKIPPED, &row) && row.skipped.what == SKIPPED_TABLE);
    ck_assert_str_eq(row.skipped.name.text, "colours");
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_digest_is_read_without_the_rest_and_dropped_when_a_process_is_added,
                     a_log_file_is_known_by_its_first_bytes,
                     a_process_of_several_mib_is_read_back_whole,
                     a_bad_row_is_found_wherever_it_is_in_a_long_process,
                     a_header_that_cannot_be_true_is_refused_before_anything_is_inflated,
                     a_row_that_cannot_be_true_refuses_the_whole_log,
                     the_rows_of_a_later_releases_layer_and_table_are_skipped_and_named);
}
