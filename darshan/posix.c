/* Darshan's POSIX and STDIO modules, both of which are ioledger's POSIX layer. */
#include "darshan/posix.h"

#include <string.h>

/* Version 1 also counted stdio's opens, reads, writes and seeks, in four words behind the first
 * six. Their bytes and times are in the record's own, so their calls are added to the record's. */
static void upgrade_version_1(struct darshan_record *record)
{
    enum {
        FIRST_OF_STREAMS = 6,
        OF_STREAMS = 4,
    };
    for (unsigned i = 0; i < OF_STREAMS; i++)
        darshan_set(record, i,
                    known_sum(darshan_get(record, i), darshan_get(record, FIRST_OF_STREAMS + i)));
    memmove(&record->words[FIRST_OF_STREAMS], &record->words[FIRST_OF_STREAMS + OF_STREAMS],
            POSIX_WORDS * sizeof *record->words);
}

/* Darshan has the offset of the last byte, and 0 if there was none. */
static uint64_t extent_of(const struct darshan_record *record, unsigned word, uint64_t bytes)
{
    return bytes ? known_sum(darshan_get(record, word), 1) : 0;
}

static void complete_posix(const struct darshan_record *record, struct darshan_rows *rows)
{
    struct posix_row *posix = &rows->access.posix;
    uint64_t opens = darshan_get(record, POSIX_OPENS);
    if (opens != UNKNOWN)
        posix->access.opens = less(opens, or_none(darshan_get(record, POSIX_FILENOS)) +
                                              or_none(darshan_get(record, POSIX_DUPS)));
    posix->access.syncs =
        known_sum(darshan_get(record, POSIX_FSYNCS), darshan_get(record, POSIX_FDSYNCS));
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        posix->extent[direction] =
            extent_of(record, POSIX_MAX_BYTE_READ + direction, posix->access.bytes[direction]);
        /* Darshan has one count for both directions. */
        uint64_t misaligned = darshan_get(record, POSIX_FILE_NOT_ALIGNED);
        if (!posix->access.calls[direction])
            posix->misaligned[direction] = 0;
        else if (!misaligned || !posix->access.calls[!direction])
            posix->misaligned[direction] = misaligned;
    }
    rows->block_size = or_none(darshan_get(record, POSIX_FILE_ALIGNMENT));
    if (or_none(darshan_get(record, POSIX_MMAPS)))
        rows->file_flags |= FILE_MAPPED;
}

const struct darshan_module darshan_posix = {
    "POSIX",
    .number = 1,
    .version = 4,
    .integers = POSIX_OPEN_START,
    .words = POSIX_WORDS,
    .in_access_row =
        (const struct darshan_match[]){
            {POSIX_DUPS, SAME_AS(posix_row, duplicates)},
            {POSIX_READS, SAME_AS(access_row, calls)},
            {POSIX_SEEKS, SAME_AS(access_row, seeks)},
            {POSIX_STATS, SAME_AS(posix_row, stats)},
            {POSIX_BYTES_READ, SAME_AS(access_row, bytes)},
            {POSIX_CONSEC_READS, SAME_AS(access_row, consecutive)},
            {POSIX_SEQ_READS, SAME_AS(access_row, sequential)},
            {POSIX_SIZE_READ, SAME_AS(access_row, sizes)},
            {POSIX_OPEN_START, SAME_AS(access_row, first_time)},
            {POSIX_READ_START, SAME_AS(access_row, first_transfer)},
            {POSIX_READ_END, SAME_AS(access_row, last_transfer)},
            {POSIX_CLOSE_END, SAME_AS(access_row, last_time)},
            {POSIX_READ_TIME, SAME_AS(access_row, time)},
            {POSIX_META_TIME, SAME_AS(access_row, meta_time)},
            {0},
        },
    .balance = POSIX_FASTEST_RANK,
    .balance_times = POSIX_FASTEST_RANK_TIME,
    .additions = (const struct darshan_addition[]){{3, 67, 2}, {4, 1, 2}, {4, 10, 3}, {0}},
    .words_in_version_1 = 83,
    .upgrade_version_1 = upgrade_version_1,
    .complete = complete_posix,
};

/* Unlike the other modules, STDIO mostly has writing before reading. */
enum {
    STDIO_OPENS = 0, /* with the next */
    STDIO_FDOPENS = 1,
    STDIO_READS = 2,
    STDIO_BYTES_WRITTEN = 6,
    STDIO_BYTES_READ = 7,
    STDIO_MAX_BYTE_READ = 8,
    STDIO_FASTEST_RANK = 10,
    STDIO_META_TIME = 14,
    STDIO_WRITE_TIME = 15,
    STDIO_READ_TIME = 16,
    STDIO_OPEN_START = 17,
    STDIO_WRITE_START = 19,
    STDIO_READ_START = 20,
    STDIO_CLOSE_END = 22,
    STDIO_WRITE_END = 23,
    STDIO_READ_END = 24,
    STDIO_FASTEST_RANK_TIME = 25,
    STDIO_WORDS = 29,
};

/* A stream's bytes reach the file, but its calls are not system calls. So where it had calls in a
 * direction, the number and the sizes of the system calls are unknown. */
static void complete_stdio(const struct darshan_record *record, struct darshan_rows *rows)
{
    struct posix_row *posix = &rows->access.posix;
    struct access_row *row = &posix->access;
    uint64_t opens = darshan_get(record, STDIO_OPENS);
    if (opens != UNKNOWN)
        row->opens = less(opens, or_none(darshan_get(record, STDIO_FDOPENS)));
    /* A sync, a stat or a dup needs a descriptor, and is in the POSIX module. */
    row->syncs = posix->stats = posix->duplicates = 0;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        rows->stream.calls[direction] = darshan_get(record, STDIO_READS + direction);
        rows->stream.bytes[direction] = row->bytes[direction];
        posix->extent[direction] =
            extent_of(record, STDIO_MAX_BYTE_READ + direction, row->bytes[direction]);
        if (rows->stream.calls[direction])
            continue;
        row->calls[direction] = row->sequential[direction] = row->consecutive[direction] = 0;
        posix->misaligned[direction] = 0;
        memset(row->sizes[direction], 0, sizeof row->sizes[direction]);
    }
}

static const struct darshan_module stdio = {
    "STDIO",
    .number = 9,
    .version = 2,
    .integers = STDIO_META_TIME,
    .words = STDIO_WORDS,
    .in_access_row =
        (const struct darshan_match[]){
            {STDIO_BYTES_WRITTEN, SAME_AS(access_row, bytes[WRITING])},
            {STDIO_BYTES_READ, SAME_AS(access_row, bytes[READING])},
            {STDIO_META_TIME, SAME_AS(access_row, meta_time)},
            {STDIO_WRITE_TIME, SAME_AS(access_row, time[WRITING])},
            {STDIO_READ_TIME, SAME_AS(access_row, time[READING])},
            {STDIO_OPEN_START, SAME_AS(access_row, first_time)},
            {STDIO_WRITE_START, SAME_AS(access_row, first_transfer[WRITING])},
            {STDIO_READ_START, SAME_AS(access_row, first_transfer[READING])},
            {STDIO_CLOSE_END, SAME_AS(access_row, last_time)},
            {STDIO_WRITE_END, SAME_AS(access_row, last_transfer[WRITING])},
            {STDIO_READ_END, SAME_AS(access_row, last_transfer[READING])},
            {0},
        },
    .balance = STDIO_FASTEST_RANK,
    .balance_times = STDIO_FASTEST_RANK_TIME,
    .additions = (const struct darshan_addition[]){{2, 1, 1}, {0}},
    .complete = complete_stdio,
};

const struct layer_modules posix_modules = {
    {&darshan_posix, &stdio},
    &(const struct darshan_trace_module){"DXT_POSIX",
                                         .number = 10,
                                         .first_with_offsets = 1,
                                         .first_with_threads = 2,
                                         {"read", "write"}},
    {"heatmap:POSIX", "heatmap:STDIO"},
    UINT64_C(16592106915301738621),
};
