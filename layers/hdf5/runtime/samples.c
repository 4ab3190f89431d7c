/* Finding the typical selection of a dataset's reads and writes.
 *
 * Asking HDF5 about every selection would cost too much. So the first call is sampled, and then one
 * whenever the dataset's time has grown by some ticks. Each sample is a vote, weighted by the time
 * since the previous sample. By Boyer and Moore's majority vote, a selection that has over half of
 * the time is sure to lead at the end. */
#include "base/text.h"
#include "layers/hdf5/runtime/operation.h"

enum {
    SAMPLE_TICKS = 1 << 17,      /* the shortest interval: hundreds of times the cost of a sample */
    SAMPLES_TO_A_DOUBLING = 128, /* later, about this many while the dataset's time doubles */
    SELECTS_POINTS = 1,          /* H5S_SEL_POINTS */
    SELECTS_HYPERSLABS = 2,      /* H5S_SEL_HYPERSLABS */
};

/* The bounding box of a selection. A rank of 0 stands for the whole dataset. */
struct box {
    int rank;
    uint64_t lengths[MOST_DIMENSIONS];
    uint64_t volume;
};

/* Finds the bounding box of the file selection, which must not be empty. Returns false if HDF5
 * cannot be asked. */
static bool find_box(const struct library *library, const struct dataset_io *io, struct box *box)
{
    uint64_t starts[MOST_DIMENSIONS] = {0};
    bool is_whole = io->file_space < SPACE_IN_LIST;
    if (io->file_space == SPACE_IN_LIST || !HAS(library, H5Sget_select_bounds) ||
        !HAS(library, H5Sget_simple_extent_dims))
        return false;
    box->rank = 0;
    box->volume = 1;
    if (!is_whole)
        box->rank = CALL_HELPER(library, H5Sget_simple_extent_dims, io->file_space, NULL, NULL);
    if (box->rank > 0)
        CALL_HELPER(library, H5Sget_select_bounds, io->file_space, starts, box->lengths);
    for (int i = 0; i < box->rank; i++) {
        box->lengths[i] += 1 - starts[i];
        box->volume *= box->lengths[i];
    }
    return box->rank >= 0;
}

/* Whether the selection in memory is known to have another shape than that in the file. */
static bool is_reshaped(const struct library *library, const struct dataset_io *io)
{
    if (io->memory_space <= SPACE_IN_LIST || !HAS(library, H5Sselect_shape_same))
        return false;
    return !CALL_HELPER(library, H5Sselect_shape_same, io->memory_space, io->file_space);
}

/* Whether a regular hyperslab fills its box along every dimension but the first. */
static bool is_of_whole_slices(const struct library *library, hdf5_id space, const struct box *box)
{
    uint64_t starts[MOST_DIMENSIONS];
    uint64_t strides[MOST_DIMENSIONS];
    uint64_t counts[MOST_DIMENSIONS] = {0};
    uint64_t blocks[MOST_DIMENSIONS] = {0};
    if (box->rank < 2 || !HAS(library, H5Sget_regular_hyperslab))
        return false;
    CALL_HELPER(library, H5Sget_regular_hyperslab, space, starts, strides, counts, blocks);
    for (int i = 1; i < box->rank; i++) {
        if (counts[i] * blocks[i] != box->lengths[i])
            return false;
    }
    return true;
}

static enum selection_kind kind_of(const struct library *library, const struct dataset_io *io,
                                   const struct box *box, uint64_t points)
{
    if (!box->rank)
        return SELECTION_BLOCK;
    int type = HAS(library, H5Sget_select_type)
                   ? CALL_HELPER(library, H5Sget_select_type, io->file_space)
                   : -1;
    if (type == SELECTS_POINTS && points > 1)
        return SELECTION_POINTS;
    if (points == box->volume)
        return is_reshaped(library, io) ? SELECTION_RESHAPED_BLOCK : SELECTION_BLOCK;
    if (type != SELECTS_HYPERSLABS || !HAS(library, H5Sis_regular_hyperslab))
        return SELECTION_UNKNOWN;
    if (CALL_HELPER(library, H5Sis_regular_hyperslab, io->file_space) <= 0)
        return SELECTION_UNION;
    return is_of_whole_slices(library, io->file_space, box) ? SELECTION_SLICES : SELECTION_STRIDED;
}

/* Counts the fill values that HDF5 writes to a contiguous dataset during the first write, unless
 * that write covers the whole dataset. */
static void count_late_fill(const struct operation *operation, const struct dataset_io *io,
                            struct hdf5_dataset_row *row, uint64_t bytes)
{
    const struct dataset *dataset = io->object->dataset;
    uint64_t written = LABELLED(operation, WRITING, raw.bytes);
    uint64_t size = known_product(dataset->points, io->object->stored_size);
    if (dataset->is_chunked || bytes >= size || written < size ||
        (dataset->flags & (DATASET_FILLED | DATASET_ALLOCATED_EARLY)) != DATASET_FILLED)
        return;
    uint64_t time = operation->timed.end - operation->timed.start;
    count(&row->fill_bytes, size);
    count(&row->fill_time, (uint64_t)((double)time * (double)size / (double)written));
}

void sample_call(const struct operation *operation, const struct dataset_io *io,
                 struct dataset_counters *counters, uint64_t bytes)
{
    const struct library *library = operation->timed.hook->library;
    enum direction direction = hdf5_call_of(operation->timed.hook)->direction;
    struct hdf5_dataset_row *row = counters->row;
    struct typical_call *typical = &counters->typical[direction];
    struct dataset *dataset = io->object->dataset;
    uint64_t time = row->dataset.time[direction];
    uint64_t weight = time - typical->last_sample;
    typical->last_sample = time;
    typical->next_sample = time + GREATER(SAMPLE_TICKS, time / SAMPLES_TO_A_DOUBLING);
    /* The memory type is recorded if conversion took over a third of the time since the last
     * sample. */
    if (row->conversion_time - counters->conversion_sampled > weight / 3)
        row->converted_type = describe_type(library, io->type);
    counters->conversion_sampled = row->conversion_time;
    struct box box;
    if (!bytes || bytes == UNKNOWN || dataset->is_catch_all || !find_box(library, io, &box))
        return;
    if (dataset->is_unwritten && direction == WRITING) {
        count_late_fill(operation, io, row, bytes);
        dataset->is_unwritten = false;
    }
    uint64_t points = bytes / io->object->stored_size;
    uint64_t selection_hash =
        hash_bytes(points, box.lengths, (size_t)box.rank * sizeof *box.lengths);
    if (selection_hash == typical->selection_hash) {
        typical->lead += weight;
    } else if (weight < typical->lead) {
        typical->lead -= weight;
    } else {
        *typical = (struct typical_call){typical->next_sample, time, selection_hash,
                                         weight - typical->lead};
        describe_box(&row->selection[direction], box.lengths, box.rank);
        row->selected[direction] = points;
        row->selection_kind[direction] = kind_of(library, io, &box, points);
    }
}
