/* An HDF5 call in progress, and booking what the lower layers did for it. */
#ifndef IOLEDGER_HDF5_OPERATION_H
#define IOLEDGER_HDF5_OPERATION_H

#include "layers/hdf5/runtime/objects.h"

struct operation {
    struct timed_call timed;
    struct totals before[DIRECTIONS];
};

/* An argument by its position in the call's plain form. */
static inline word hdf5_argument(const struct hook *hook, struct arguments *arguments,
                                 unsigned position)
{
    return argument(arguments, hdf5_call_of(hook)->skipped + position);
}

static inline hdf5_id id_argument(const struct hook *hook, struct arguments *arguments,
                                  unsigned position)
{
    return (hdf5_id)hdf5_argument(hook, arguments, position);
}

/* A direct wrapper has no arguments on the stack to pass on. */
ALWAYS_INLINE word forward_hdf5(const struct hook *hook, struct arguments *arguments)
{
    return hook->gate == gate_direct ? forward(hook, arguments) : forward_long(hook, arguments);
}

/* Makes the real call. `object` may be NULL. */
ALWAYS_INLINE word operate(struct operation *operation, struct lane *lane, struct hook *hook,
                           struct arguments *arguments, const struct object *object)
{
    operation->before[READING] = lane->totals[READING];
    operation->before[WRITING] = lane->totals[WRITING];
    operation->timed = timed_call_begin(lane, LAYER_HDF5, hook, arguments,
                                        object ? object->file : file_pool(POOL_NO_FILE));
    if (hdf5_call_of(hook)->path) {
        lane->inside[LAYER_HDF5].opening =
            (const char *)hdf5_argument(hook, arguments, hdf5_call_of(hook)->path);
        lane->inside[LAYER_HDF5].opened = NULL;
    }
    word result = forward_hdf5(hook, arguments);
    timed_call_end(&operation->timed);
    return result;
}

/* How far a running total has risen during the call. */
#define RISE(operation, direction, field) \
    ((operation)->timed.lane->totals[direction].field - (operation)->before[direction].field)

ALWAYS_INLINE void book_one_way_below(const struct operation *operation, enum direction direction,
                                      struct access_row *row, struct dataset_row *dataset)
{
    uint64_t raw = RISE(operation, direction, raw.bytes);
    uint64_t unlabelled = RISE(operation, direction, below_hdf5.bytes) - raw;
    if (RISE(operation, direction, metadata.calls)) {
        unlabelled -= RISE(operation, direction, metadata.bytes);
        count(&row->metadata_bytes[direction], RISE(operation, direction, metadata.bytes));
        count(&row->metadata_calls[direction], RISE(operation, direction, metadata.calls));
        count(&row->metadata_time[direction], RISE(operation, direction, metadata_time));
        if (direction == WRITING)
            count(&row->collective_metadata, RISE(operation, direction, metadata.collective_calls));
    }
    /* External storage goes past the drivers, and holds nothing but raw data. */
    if (unlabelled && dataset && (dataset->flags & DATASET_STORED_ELSEWHERE) &&
        operation->timed.hook->library->sees_internals)
        raw += unlabelled;
    else if (unlabelled)
        count(&row->unlabelled_bytes[direction], unlabelled);
    count(&row->raw_bytes[direction], raw);
    if (dataset) {
        count(&dataset->raw_bytes[direction], raw);
        count(&dataset->mpiio_calls[direction], RISE(operation, direction, mpiio.calls));
        count(&dataset->mpiio_bytes[direction], RISE(operation, direction, mpiio.bytes));
        count(&dataset->posix_calls[direction], RISE(operation, direction, posix.calls));
        count(&dataset->posix_bytes[direction], RISE(operation, direction, posix.bytes));
    }
}

/* `dataset` may be NULL. */
ALWAYS_INLINE void book_below(const struct operation *operation, struct access_row *row,
                              struct dataset_row *dataset)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (RISE(operation, direction, posix.calls) || RISE(operation, direction, mpiio.calls))
            book_one_way_below(operation, direction, row, dataset);
    }
}

/* Books a call that moves none of the program's data. `object` may be NULL. */
void book_hdf5_operation(const struct operation *operation, const struct object *object,
                         size_t counter, bool has_failed);

#endif
