/* Wrappers for the calls that move the program's data: datasets, whole chunks and attributes.
 *
 * These calls do not say how many bytes they moved. After one has succeeded, its size is worked out
 * as the number of selected elements times the size of the type (sizes.c). What is known of types
 * and datasets is cached, because H5Dread and H5Dwrite are hot: test_cost.py limits their
 * instructions. */
#include "layers/hdf5/runtime/operation.h"
#include "layers/hdf5/runtime/recording.h"

enum {
    DEFAULT_LIST = 0,
};

/* The bytes of a transfer, at the size of the memory type and of the dataset's type. */
struct size {
    uint64_t in_memory;
    uint64_t stored;
};

ALWAYS_INLINE struct object *dataset_of(struct library *library, hdf5_id id)
{
    struct object *object = object_of(library, id);
    return object && object->dataset ? object : NULL;
}

static void count_variable_lengths(const struct hook *hook, const struct dataset_io *io,
                                   struct dataset_counters *counters, uint64_t points)
{
    enum direction direction = hdf5_call_of(hook)->direction;
    uint64_t bytes = UNKNOWN;
    /* A connector may fill the buffer after the call has returned. */
    if (direction == WRITING || !io->object->access.has_connector)
        bytes = variable_bytes(hook->library, &counters->last_type, io->memory_space,
                               io->file_space, points, io->buffer);
    counters->row->flags |=
        DATASET_VARIABLE_LENGTH | (bytes == UNKNOWN ? DATASET_NESTED_LENGTHS : 0);
    count(&counters->row->variable_bytes[direction], or_none(bytes));
}

/* The size of a transfer. Call this only after the transfer has succeeded, which shows that all its
 * ids are valid. */
ALWAYS_INLINE struct size measure(const struct operation *operation, const struct dataset_io *io,
                                  struct dataset_counters *counters)
{
    const struct library *library = operation->timed.hook->library;
    struct memory_type *type = &counters->last_type;
    if (unlikely(!io->object->stored_size))
        learn_at_transfer(library, io->object, counters->row);
    if (unlikely(type->id != io->type || type->version != hdf5_of(library)->types_version)) {
        learn_memory_type(library, io->type, type);
        if (!counters->row->dataset.memory_type.offset)
            counters->row->dataset.memory_type = describe_type(library, io->type);
    }
    uint64_t points =
        points_transferred(library, io->object, io->memory_space, io->file_space, io->list);
    if (unlikely(type->kind != LENGTH_FIXED))
        count_variable_lengths(operation->timed.hook, ASIDE(io), counters, points);
    return (struct size){known_product(points, type->size),
                         known_product(points, io->object->stored_size)};
}

ALWAYS_INLINE void count_dataset(struct hdf5_dataset_row *row, enum direction direction,
                                 struct size size, uint64_t time)
{
    count(&row->dataset.calls[direction], 1);
    count(&row->dataset.time[direction], time);
    if (unlikely(size.in_memory == UNKNOWN)) {
        count(&row->dataset.unsized[direction], 1);
        return;
    }
    count(&row->dataset.bytes[direction], size.in_memory);
    count_or_lose(&row->dataset.stored_bytes[direction], size.stored);
}

/* Counts a data call that succeeded. `counters` is NULL unless the call was on one known dataset. A
 * call through an id that an upper layer opened is that layer's, as with a descriptor. */
ALWAYS_INLINE void count_call(const struct operation *operation, enum direction direction,
                              struct dataset_counters *counters, struct size size,
                              enum layer opener)
{
    uint64_t bytes = size.in_memory;
    enum layer caller = opener;
    if (caller == NO_CALLER)
        caller = thread_caller(operation->timed.thread, LAYER_HDF5, operation->timed.arguments);
    struct transfer transfer = {
        direction, bytes,  bytes,
        UNKNOWN,   caller, .dataset = counters ? counters->row->dataset.name : (union cell){0}};
    struct hdf5_row *row = OWN(count_transfer(&operation->timed, &transfer));
    count_or_lose(&row->stored_bytes[direction], size.stored);
    if (direction == WRITING)
        file_note_unflushed(operation->timed.file);
    count_lower_io(operation, row, counters ? counters->row : NULL);
    if (!counters)
        return;
    count_dataset(counters->row, direction, size, operation->timed.end - operation->timed.start);
    count(&counters->row->dataset.lower_time, operation->timed.lower_time);
    if (unlikely(LABELLED(operation, READING, metadata.calls))) {
        count(&counters->row->index_reads, LABELLED(operation, READING, metadata.calls));
        count(&counters->row->index_time, LABELLED(operation, READING, metadata_time));
    }
}

/* One copy of count_call() for all the cases that are too rare to have it inlined. */
static void count_call_out_of_line(const struct operation *operation,
                                   struct dataset_counters *counters, struct size size)
{
    count_call(operation, hdf5_call_of(operation->timed.hook)->direction, counters, size,
               NO_CALLER);
}

static void count_failure(struct operation *operation, const struct object *object)
{
    struct timed_call *timed = &operation->timed;
    enum direction direction = hdf5_call_of(timed->hook)->direction;
    struct hdf5_dataset_row *row =
        object && object->dataset ? dataset_counters_of(timed->thread, object->dataset)->row : NULL;
    timed->notes.message = describe_hdf5_error(timed->hook->library);
    timed->notes.dataset = row ? row->dataset.name : (union cell){0};
    count_failed_transfer(timed, direction);
    if (is_recording())
        record_omission(timed);
    count_lower_io(operation, OWN(counters_of(timed->thread, timed->file, LAYER_HDF5)), row);
    if (row) {
        count(&row->dataset.failed_calls, 1);
        count(&row->dataset.time[direction], timed->end - timed->start);
    }
}

ALWAYS_INLINE word transfer(struct hook *hook, struct arguments *arguments,
                            enum direction direction, bool is_async)
{
    struct thread_state *thread = thread_current();
    if (unlikely(!thread))
        return forward_hdf5(hook, arguments);
    struct context outer = {0};
    if (unlikely(thread->inside[LAYER_HDF5].arguments))
        outer = thread->inside[LAYER_HDF5];
    struct dataset_io io = {dataset_of(hook->library, id_argument(hook, arguments, 1)),
                            id_argument(hook, arguments, 2),
                            id_argument(hook, arguments, 3),
                            id_argument(hook, arguments, 4),
                            id_argument(hook, arguments, 5),
                            (void *)hdf5_argument(hook, arguments, 6)};
    struct operation operation;
    word result = run_operation(&operation, thread, hook, arguments, io.object);
    int error = errno;
    /* If the id could not be tested before the call, the call's success shows that it is valid. */
    if (unlikely(!io.object) && (int)result >= 0) {
        struct object *object =
            object_opened(hook->library, id_argument(hook, arguments, 1), NULL, (struct lookup){0});
        io.object = object && object->dataset ? object : NULL;
        if (object)
            operation.timed.file = object->file;
    }
    if (unlikely((int)result < 0)) {
        count_failure(ASIDE(&operation), io.object);
    } else if (unlikely(!io.object)) {
        count_call_out_of_line(ASIDE(&operation), NULL, (struct size){UNKNOWN, UNKNOWN});
    } else {
        struct dataset_counters *counters = dataset_counters_of(thread, io.object->dataset);
        struct size size = measure(&operation, &io, counters);
        count_call(&operation, direction, counters, size, io.object->opener);
        claim_dataset_transfer(&operation, io.object);
        if (unlikely(counters->row->dataset.time[direction] >=
                     counters->typical[direction].next_sample))
            sample_call(ASIDE(&operation), ASIDE(&io), counters, size.stored);
        if (io.list != DEFAULT_LIST)
            count_collective_outcome(ASIDE(&operation), io.list, counters->row);
    }
    if (is_async && (int)result >= 0)
        note_posted_call(ASIDE(&operation.timed), direction);
    /* This call came from a filter or a connector, inside another HDF5 call. The outer call must
     * not count the same I/O again. */
    if (unlikely(outer.arguments)) {
        thread->inside[LAYER_HDF5] = outer;
        current_call = (struct current_call){0};
        restore_totals(&operation, thread);
    } else if (is_recording() && (int)result >= 0) {
        record_dataset_transfer(ASIDE(&operation.timed), ASIDE(&io));
    }
    errno = error;
    return result;
}

ALWAYS_INLINE word hdf5_transfer(struct hook *hook, struct arguments *arguments,
                                 enum direction direction)
{
    return transfer(hook, arguments, direction, false);
}

DIRECT_DATA_WRAPPER(hdf5_transfer, hdf5_call_of)

word hdf5_transfer_async(struct hook *hook, struct arguments *arguments)
{
    return transfer(hook, arguments, hdf5_call_of(hook)->direction, true);
}

/* The arguments for one of the datasets of H5Dread_multi or H5Dwrite_multi. */
static struct dataset_io dataset_io_at(struct hook *hook, struct arguments *arguments, size_t index)
{
    const hdf5_id *ids[4];
    for (unsigned i = 0; i < COUNT_OF(ids); i++)
        ids[i] = (const hdf5_id *)hdf5_argument(hook, arguments, 2 + i);
    return (struct dataset_io){dataset_of(hook->library, ids[0][index]),
                               ids[1][index],
                               ids[2][index],
                               ids[3][index],
                               id_argument(hook, arguments, 6),
                               ((void **)hdf5_argument(hook, arguments, 7))[index]};
}

/* Counts a call on several datasets. Its time, and the I/O that it caused, are counted only for the
 * file. */
static void count_many(struct operation *operation, struct arguments *arguments,
                       size_t dataset_count, bool shares_filters)
{
    const struct timed_call *timed = &operation->timed;
    struct size total = {0, 0};
    for (size_t i = 0; i < dataset_count; i++) {
        struct dataset_io io = dataset_io_at(timed->hook, arguments, i);
        struct dataset_counters *counters =
            io.object ? dataset_counters_of(timed->thread, io.object->dataset) : NULL;
        struct size size =
            counters ? measure(operation, &io, counters) : (struct size){UNKNOWN, UNKNOWN};
        if (counters && io.list != DEFAULT_LIST)
            count_collective_outcome(operation, io.list, counters->row);
        if (is_recording())
            record_dataset_transfer(timed, &io);
        if (counters && io.object->access.has_connector && !current_call.inner_dataset)
            counters->row->flags |= DATASET_MOVED_LATER;
        if (dataset_count == 1) {
            count_call_out_of_line(operation, counters, size);
            return;
        }
        if (counters) {
            count_dataset(counters->row, hdf5_call_of(timed->hook)->direction, size, 0);
            counters->row->flags |=
                DATASET_SHARED_CALLS | (shares_filters ? DATASET_SHARED_FILTERS : 0);
        }
        total = (struct size){known_sum(total.in_memory, size.in_memory),
                              known_sum(total.stored, size.stored)};
    }
    count_call_out_of_line(operation, NULL, total);
}

word hdf5_transfer_many(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    size_t dataset_count = hdf5_argument(hook, arguments, 1);
    const hdf5_id *datasets = (const hdf5_id *)hdf5_argument(hook, arguments, 2);
    if (!thread || !dataset_count || !datasets)
        return forward_long(hook, arguments);
    /* If only one of the datasets can have filters, any time in filters is that one's. */
    struct object *filtered = dataset_of(hook->library, datasets[0]);
    bool has_candidate = false;
    bool shares_filters = false;
    for (size_t i = 0; i < dataset_count; i++) {
        struct object *object = dataset_of(hook->library, datasets[i]);
        if (object && object->dataset->has_layout && !(object->dataset->flags & DATASET_FILTERED))
            continue;
        bool is_in_same_file = object && filtered && object->file == filtered->file;
        shares_filters |= has_candidate || !is_in_same_file;
        has_candidate = true;
        if (is_in_same_file)
            filtered = object;
    }
    struct operation operation;
    word result = run_operation(&operation, thread, hook, arguments, filtered);
    int error = errno;
    if ((int)result < 0)
        count_failure(&operation, NULL);
    else
        count_many(&operation, arguments, dataset_count, shares_filters);
    if ((int)result >= 0 && hdf5_call_of(hook)->event_set)
        note_posted_call(&operation.timed, hdf5_call_of(hook)->direction);
    errno = error;
    return result;
}

word hdf5_transfer_chunk(struct hook *hook, struct arguments *arguments)
{
    const struct hdf5_call *call = hdf5_call_of(hook);
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct object *object = dataset_of(hook->library, id_argument(hook, arguments, 1));
    const size_t *buffer_size =
        call->buffer_size ? pointer_argument(arguments, call->buffer_size) : NULL;
    size_t room = buffer_size && argument(arguments, 5) ? *buffer_size : 0;
    struct operation operation;
    word result = run_operation(&operation, thread, hook, arguments, object);
    if ((int)result < 0) {
        count_failure(&operation, object);
        return result;
    }
    if (is_recording())
        record_omission(&operation.timed);
    /* H5Dread_chunk2 without a large enough buffer only reports the size that it needs. */
    if (buffer_size && *buffer_size > room) {
        count_hdf5_operation(&operation, object, COUNTER(other_calls), false);
        return result;
    }
    /* Asking HDF5 for a chunk's size would flush the dataset. If the arguments do not give the
     * size, it is that of the raw data that was read, since a direct read reads just the chunk. */
    uint64_t raw = LABELLED(&operation, READING, raw.bytes);
    uint64_t bytes = UNKNOWN;
    if (call->chunk_size)
        bytes = argument(arguments, call->chunk_size);
    else if (buffer_size)
        bytes = *buffer_size;
    else if (raw)
        bytes = raw;
    struct dataset_counters *counters =
        object ? dataset_counters_of(thread, object->dataset) : NULL;
    if (object && !object->stored_size)
        learn_at_transfer(hook->library, object, counters->row);
    if (counters)
        counters->row->flags |= DATASET_MOVED_DIRECTLY;
    count_call_out_of_line(&operation, counters, (struct size){bytes, bytes});
    return result;
}

static uint64_t points_in_attribute(const struct library *library, const struct object *attribute)
{
    if (attribute && attribute->points_version)
        return attribute->points;
    if (!attribute || attribute->access.has_connector || !HAS(library, H5Aget_space) ||
        !HAS(library, H5Sclose))
        return UNKNOWN;
    hdf5_id space = CALL_HELPER(library, H5Aget_space, id_of(attribute));
    uint64_t points = points_in_space(library, space);
    CALL_HELPER(library, H5Sclose, space);
    return points;
}

word hdf5_transfer_attribute(struct hook *hook, struct arguments *arguments)
{
    struct library *library = hook->library;
    struct thread_state *thread = thread_current();
    if (!thread || thread_is_inside(thread, LAYER_HDF5, arguments))
        return forward_long(hook, arguments);
    hdf5_id id = id_argument(hook, arguments, 1);
    struct operation operation;
    const struct object *attribute = object_of(library, id);
    word result = run_operation(&operation, thread, hook, arguments, attribute);
    count_hdf5_operation(&operation, NULL, NO_COUNTER, (int)result < 0);
    if ((int)result < 0)
        return result;

    struct hdf5_row *row = OWN(counters_of(thread, operation.timed.file, LAYER_HDF5));
    enum direction direction = hdf5_call_of(hook)->direction;
    uint64_t size = HAS(library, H5Tget_size)
                        ? CALL_HELPER(library, H5Tget_size, id_argument(hook, arguments, 2))
                        : UNKNOWN;
    count(&row->attribute_calls[direction], 1);
    uint64_t points = points_in_attribute(library, attribute);
    count_or_lose(&row->attribute_bytes[direction], known_product(points, size));
    if (is_recording())
        record_attribute_transfer(&operation.timed, attribute, points);
    return result;
}
