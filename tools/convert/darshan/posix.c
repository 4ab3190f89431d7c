/* POSIX's counters as Darshan's POSIX records. */
#include "darshan/posix.h"
#include "tools/convert/darshan/records.h"

static uint64_t last_byte(uint64_t extent)
{
    return extent && extent != UNKNOWN ? extent - 1 : extent;
}

/* A log has one count of all kinds of sync, and a row for each function, unless it is an old one.
 */
static void set_syncs(struct darshan_record *record, const struct summary *summary)
{
    uint64_t syncs = summary->layers[LAYER_POSIX].row.syncs;
    uint64_t of_data = sum_of_operations(summary, LAYER_POSIX, OPERATION_DONE, "fdatasync").calls;
    uint64_t named = sum_of_operations(summary, LAYER_POSIX, OPERATION_DONE, "*sync*").calls;
    bool is_divided = !syncs || (named != UNKNOWN && named >= syncs);
    darshan_set(record, POSIX_FSYNCS, is_divided ? less(syncs, of_data) : syncs);
    darshan_set(record, POSIX_FDSYNCS, is_divided ? LESSER(of_data, syncs) : UNKNOWN);
}

static void put(const struct darshan_file *file)
{
    const struct summary *summary = file->summary;
    const struct posix_row *posix = &summary->layers[LAYER_POSIX].own.posix;
    const struct access_row *row = &posix->access;
    struct darshan_record record =
        darshan_file_record(&darshan_posix, &summary->layers[LAYER_POSIX]);
    darshan_set(&record, POSIX_OPENS, known_sum(row->opens, or_none(posix->duplicates)));
    set_syncs(&record, summary);
    if (!(summary->file->row.flags & FILE_MAPPED) && !summary->file->is_imported)
        darshan_set(&record, POSIX_MMAPS, 0);
    /* This counter is the id of another record, and a renamed file has only one record here. */
    darshan_set(&record, POSIX_RENAMED_FROM, 0);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        darshan_set(&record, POSIX_MAX_BYTE_READ + direction, last_byte(posix->extent[direction]));
    darshan_set(&record, POSIX_FILE_NOT_ALIGNED, both_ways(posix->misaligned));
    darshan_set(&record, POSIX_FILE_ALIGNMENT, summary->file->row.block_size);
    darshan_set_evident(&record, row, POSIX_RW_SWITCHES, POSIX_MAX_READ_TIME_SIZE,
                        POSIX_MAX_READ_TIME);
    darshan_put(file, &record, NULL);
}

const struct layer_darshan posix_darshan = {put};
