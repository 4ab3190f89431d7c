/* Darshan's H5F and H5D modules. */
#include "darshan/hdf5.h"

#include "base/text.h"

static void complete_file(const struct darshan_record *record, struct darshan_rows *rows)
{
    if (rows->has_datasets)
        rows->access.hdf5.stored_bytes[READING] = rows->access.hdf5.stored_bytes[WRITING] = 0;
    if (or_none(darshan_get(record, H5F_USE_MPIIO)))
        rows->layers_used |= ON(MPIIO);
}

const struct darshan_module darshan_h5f = {
    "H5F",
    .number = 3,
    .version = 3,
    .integers = H5F_OPEN_START,
    .words = H5F_WORDS,
    .in_access_row =
        (const struct darshan_match[]){
            {H5F_OPENS, SAME_AS(access_row, opens)},
            {H5F_FLUSHES, SAME_AS(access_row, syncs)},
            {H5F_OPEN_START, SAME_AS(access_row, first_time)},
            {H5F_CLOSE_END, SAME_AS(access_row, last_time)},
            {H5F_META_TIME, SAME_AS(access_row, meta_time)},
            {0},
        },
    .additions = (const struct darshan_addition[]){{2, 2, 2}, {3, 1, 2}, {3, 7, 1}, {0}},
    .complete = complete_file,
};

/* Darshan has only the last five dimensions of a chunk, and zeros for a dataset without chunks. */
static void describe_chunks(const struct darshan_record *record, struct darshan_rows *rows)
{
    enum {
        MOST_DIMENSIONS = 5
    };
    struct dataset_row *dataset = &rows->dataset.dataset;
    uint64_t dimensions = darshan_get(record, H5D_NDIMS);
    uint64_t last = darshan_get(record, H5D_CHUNK_SIZE);
    if (!last)
        dataset->chunk_bytes = 0;
    if (!or_none(last))
        return;
    dataset->layout.text = "chunked";
    if (!dimensions || dimensions > MOST_DIMENSIONS)
        return;
    struct text shape = TEXT_IN(rows->chunk_shape);
    dataset->chunk_bytes = darshan_get(record, H5D_DATATYPE_SIZE);
    for (unsigned i = (unsigned)dimensions; i-- > 0;) {
        uint64_t length = darshan_get(record, H5D_CHUNK_SIZE + i);
        dataset->chunk_bytes = known_product(dataset->chunk_bytes, length);
        text_add_number(&shape, length);
        TEXT_ADD(&shape, i ? "x" : "");
    }
    dataset->chunk_shape.text = rows->chunk_shape;
}

/* Darshan does not know the memory type, so the bytes are those of the dataset's type. */
static void complete_dataset(const struct darshan_record *record, struct darshan_rows *rows)
{
    struct hdf5_row *hdf5 = &rows->access.hdf5;
    struct hdf5_dataset_row *dataset = &rows->dataset.hdf5_dataset;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        hdf5->access.bytes[direction] = hdf5->stored_bytes[direction] =
            dataset->dataset.bytes[direction] = dataset->dataset.stored_bytes[direction];
    }
    if (rows->has_files)
        hdf5->access.syncs = darshan_get(record, H5D_FLUSHES);
    if (!darshan_get(record, H5D_USE_MPIIO_COLLECTIVE))
        dataset->collective_asked = dataset->collective_done = dataset->collective_broken = 0;
    describe_chunks(record, rows);
}

const struct darshan_module darshan_h5d = {
    "H5D",
    .number = 4,
    .version = 2,
    .integers = H5D_OPEN_START,
    .words = H5D_WORDS,
    .is_of_datasets = true,
    .in_access_row =
        (const struct darshan_match[]){
            {H5D_READS, SAME_AS(access_row, calls)},
            {H5D_SIZE_READ, SAME_AS(access_row, sizes)},
            {H5D_OPEN_START, SAME_AS(access_row, first_time)},
            {H5D_READ_START, SAME_AS(access_row, first_transfer)},
            {H5D_READ_END, SAME_AS(access_row, last_transfer)},
            {H5D_CLOSE_END, SAME_AS(access_row, last_time)},
            {H5D_READ_TIME, SAME_AS(access_row, time)},
            {H5D_META_TIME, SAME_AS(access_row, meta_time)},
            {0},
        },
    .in_dataset_row =
        (const struct darshan_match[]){
            {H5D_OPENS, SAME_AS(dataset_row, opens)},
            {H5D_READS, SAME_AS(dataset_row, calls)},
            {H5D_BYTES_READ, SAME_AS(dataset_row, stored_bytes)},
            {H5D_READ_TIME, SAME_AS(dataset_row, time)},
            {H5D_META_TIME, SAME_AS(dataset_row, meta_time)},
            {0},
        },
    .balance = H5D_FASTEST_RANK,
    .balance_times = H5D_FASTEST_RANK_TIME,
    .additions = (const struct darshan_addition[]){{2, 0, 1}, {0}},
    .complete = complete_dataset,
};

const struct layer_modules hdf5_modules = {
    {&darshan_h5f, &darshan_h5d},
    .file_names = "*.h5 *.hdf5 *.he5 *.h5part *.nc4",
};
