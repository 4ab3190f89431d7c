/* Tests the import on logs that are put together here, word by word, and on the export's. */
#include "advise/findings_test.h"
#include "darshan/format.h"
#include "darshan/import.h"
#include "tools/convert/export.h"

#include <stdio.h>

enum {
    OLD_HEADER_SIZE = 360,
    OLD_NAMES = -1, /* the regions of a log of format 3.10 */
    OLD_POSIX = 1,
    OLD_LUSTRE = 6,
    OLD_STDIO = 7,
    OLD_DXT = 8,
    OLD_APXC = 11,
};

/* A log of format 3.10, not compressed, and in the other byte order. */
static byte_array old;

static void put_words(const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        append_bytes(&old, &(uint64_t){__builtin_bswap64(words[i])}, sizeof(uint64_t));
}
#define WORDS(...) put_words((uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static uint64_t bits_of(double seconds)
{
    uint64_t bits = 0;
    memcpy(&bits, &seconds, sizeof bits);
    return bits;
}

/* Makes a region of all that has been put since the last one. */
static void end_region(int module, uint32_t version)
{
    static size_t start;
    uint64_t place[] = {__builtin_bswap64(start), __builtin_bswap64(old.count - start)};
    if (version)
        memcpy(old.items + 40 + (ptrdiff_t)16 * module, place, sizeof place);
    if (version && module >= 0)
        memcpy(old.items + 296 + (ptrdiff_t)4 * module, &(uint32_t){__builtin_bswap32(version)}, 4);
    start = old.count;
}

static void begin_old_log(void)
{
    static const uint8_t zeros[DARSHAN_METADATA_SIZE];
    static const char job[] = "./app \nlustre\t/scratch";
    append_bytes(&old, "3.10\0\0\0", 8);
    WORDS(DARSHAN_MAGIC);
    APPEND(old, DARSHAN_UNCOMPRESSED);
    append_bytes(&old, zeros, OLD_HEADER_SIZE - old.count);
    WORDS(1000, 50, 59, 2, 77);
    append_bytes(&old, zeros, sizeof zeros);
    append_bytes(&old, job, sizeof job);
    end_region(0, 0);
    WORDS(9);
    append_bytes(&old, "/scratch/a", sizeof "/scratch/a");
    end_region(OLD_NAMES, 1);
}

static struct summary only_file_in(struct analysis *analysis, const void *bytes, size_t size)
{
    struct log log = {0};
    struct error error;
    struct summary summary = {0};
    ck_assert(darshan_format.begins(bytes, size));
    ck_assert_msg(darshan_format.decode(&log, bytes, size, &error), "%s", error.message);
    ck_assert(analysis_of(analysis, log));
    ck_assert_uint_eq(analysis->profile.files.count, 1);
    summarise(&summary, &analysis->profile, analysis->profile.files.items);
    return summary;
}

START_TEST(an_old_log_of_the_other_byte_order_has_all_its_modules)
{
    begin_old_log();
    uint64_t posix[2 + 83] = {9, 1, [2 + 2] = 3, [2 + 8] = 4, [2 + 14] = 700};
    posix[2 + 68 + 7] = bits_of(1.5);
    put_words(posix, COUNT_OF(posix));
    end_region(OLD_POSIX, 1);
    uint64_t stdio[2 + 28] = {9, 0, [2 + 1] = 5, [2 + 6] = 50};
    put_words(stdio, COUNT_OF(stdio));
    end_region(OLD_STDIO, 1);
    WORDS(9, UNKNOWN, 8, 1, 0, MIB, 2, 4, 6);
    end_region(OLD_LUSTRE, 1);
    WORDS(9, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 700, bits_of(2), bits_of(3));
    end_region(OLD_DXT, 1);
    WORDS(1);
    end_region(OLD_APXC, 1);

    struct analysis analysis;
    struct summary summary = only_file_in(&analysis, old.items, old.count);
    const struct access_row *row = &summary.layers[LAYER_POSIX].row;
    ck_assert(row->bytes[WRITING] == 700 && row->calls[WRITING] == 3 + 4);
    ck_assert(row->bytes[READING] == 50 && row->calls[READING] == UNKNOWN);
    ck_assert_uint_eq(row->time[WRITING], SECOND / 2 * 3);
    ck_assert_str_eq(summary.stripes.items->targets.text, "4 6");
    ck_assert_str_eq(summary.file->row.mount_point.text, "/scratch");
    ck_assert_uint_eq(analysis.profile.on_timeline, ON(POSIX));
    ck_assert_uint_eq(analysis.profile.participants.duration, 10 * SECOND);
    ck_assert_str_eq(analysis.validation.notes.items[1].figures->text, "APXC");
}
END_TEST

START_TEST(a_log_that_is_cut_anywhere_is_refused_and_adds_nothing)
{
    begin_old_log();
    WORDS(9, UNKNOWN, 8, 1, 0, MIB, 2, 4, 6);
    end_region(OLD_LUSTRE, 1);
    for (size_t size = 16; size < old.count; size++) {
        struct log log = {0};
        struct error error;
        ck_assert(!darshan_format.decode(&log, old.items, size, &error));
        ASSERT_HAS(error.message, "truncated");
        ck_assert_uint_eq(log.processes.count, 0);
    }
}
END_TEST

START_TEST(an_export_reads_back_with_every_layer)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        PROCESS(.rank = rank, .ranks = 2, .step = 2, .started = SECOND);
        ROW(HEAT, heat, .layer = LAYER_POSIX, .bin_width = SECOND, .bytes = {{0}, {600}});
        USED("/out", .flags = FILE_WRITABLE);
        ROW(STRIPES, stripes, .end = UNKNOWN, .count = 2, .size = MIB, .targets.text = "1 2");
        POSIX(.access.bytes = {0, 600}, .access.calls = {0, 1}, .access.time = {0, SECOND << rank});
        MPIIO(.access.bytes = {0, 500}, .access.calls = {0, 3}, .collective_calls = {0, 1});
        HDF5(.access.opens = 1);
        DATASET("/x", .dataset.calls = {0, 1}, .dataset.stored_bytes = {0, 400});
        PNETCDF(.access.opens = 1);
        VARIABLE(PNETCDF, "/v", .dataset.calls = {0, 2}, .nonblocking = {0, 1},
                 .dataset.stored_bytes = {0, 30});
    }
    struct analysis original;
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    ck_assert(analysis_borrowing(&original, made_up_log()));
    export_darshan(stream, &original.profile, &original.validation);
    fclose(stream);

    struct analysis analysis;
    struct summary summary = only_file_in(&analysis, bytes, size);
    const uint64_t written[LAYERS] = {
        [LAYER_POSIX] = 1200, [LAYER_MPIIO] = 1000, [LAYER_HDF5] = 800, [LAYER_PNETCDF] = 60};
    const uint64_t writes[LAYERS] = {
        [LAYER_POSIX] = 2, [LAYER_MPIIO] = 6, [LAYER_HDF5] = 2, [LAYER_PNETCDF] = 4};
    EACH_LAYER(layer) {
        ck_assert_uint_eq(summary.layers[layer].row.bytes[WRITING], written[layer]);
        ck_assert_uint_eq(summary.layers[layer].row.calls[WRITING], writes[layer]);
    }
    const struct balance *balance = &summary.layers[LAYER_POSIX].balance;
    ck_assert(balance->active == 2 && balance->slowest->rank == 1);
    ck_assert_double_eq_tol(balance->time_variance, 0.25, 1e-9);
    ck_assert_uint_eq(analysis.profile.elapsed.longest, 2 * SECOND);
    ck_assert_str_eq(dataset_name_at(&summary.datasets, 1), "/v");
    ck_assert_uint_eq(summary.stripes.items->count, 2);
    ck_assert_uint_eq(analysis.profile.on_timeline & ON(POSIX), ON(POSIX));
}
END_TEST

int main(void)
{
    return RUN_TESTS(an_old_log_of_the_other_byte_order_has_all_its_modules,
                     a_log_that_is_cut_anywhere_is_refused_and_adds_nothing,
                     an_export_reads_back_with_every_layer);
}
