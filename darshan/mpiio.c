/* Darshan's MPI-IO module. */
#include "darshan/mpiio.h"

static void complete(const struct darshan_record *record, struct darshan_rows *rows)
{
    struct mpiio_row *mpiio = &rows->access.mpiio;
    struct access_row *row = &mpiio->access;
    mpiio->lone_opens = darshan_get(record, MPIIO_INDEP_OPENS);
    row->opens = known_sum(mpiio->lone_opens, darshan_get(record, MPIIO_COLL_OPENS));
    if (or_none(row->opens) && row->opens == mpiio->lone_opens)
        mpiio->sharers = 1;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t split = darshan_get(record, MPIIO_SPLIT_READS + direction);
        uint64_t nonblocking = darshan_get(record, MPIIO_NB_READS + direction);
        uint64_t collective = known_sum(darshan_get(record, MPIIO_COLL_READS + direction), split);
        uint64_t others =
            known_sum(darshan_get(record, MPIIO_INDEP_READS + direction), nonblocking);
        row->calls[direction] = known_sum(collective, others);
        mpiio->collective_calls[direction] = collective;
        mpiio->nonblocking[direction] = known_sum(split, nonblocking);
        mpiio->requested[direction] = row->bytes[direction];
        /* Darshan does not divide the bytes between the kinds of call. */
        if (!collective)
            row->collective_bytes[direction] = 0;
        else if (!others)
            row->collective_bytes[direction] = row->bytes[direction];
    }
}

const struct darshan_module darshan_mpiio = {
    "MPI-IO",
    .number = 2,
    .version = 3,
    .integers = MPIIO_OPEN_START,
    .words = MPIIO_WORDS,
    .in_access_row =
        (const struct darshan_match[]){
            {MPIIO_SYNCS, SAME_AS(access_row, syncs)},
            {MPIIO_VIEWS, SAME_AS(mpiio_row, views)},
            {MPIIO_BYTES_READ, SAME_AS(access_row, bytes)},
            {MPIIO_SIZE_READ, SAME_AS(access_row, sizes)},
            {MPIIO_OPEN_START, SAME_AS(access_row, first_time)},
            {MPIIO_READ_START, SAME_AS(access_row, first_transfer)},
            {MPIIO_READ_END, SAME_AS(access_row, last_transfer)},
            {MPIIO_CLOSE_END, SAME_AS(access_row, last_time)},
            {MPIIO_READ_TIME, SAME_AS(access_row, time)},
            {MPIIO_META_TIME, SAME_AS(access_row, meta_time)},
            {0},
        },
    .balance = MPIIO_FASTEST_RANK,
    .balance_times = MPIIO_FASTEST_RANK_TIME,
    .additions = (const struct darshan_addition[]){{3, 54, 2}, {0}},
    .complete = complete,
};

const struct layer_modules mpiio_modules = {
    {&darshan_mpiio},
    &(const struct darshan_trace_module){"DXT_MPIIO",
                                         .number = 11,
                                         .first_with_offsets = 2,
                                         .first_with_threads = 3,
                                         {"MPI_File_read", "MPI_File_write"}},
    {"heatmap:MPIIO"},
    UINT64_C(3668870418325792824),
};
