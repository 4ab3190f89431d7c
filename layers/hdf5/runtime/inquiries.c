/* Learning about a dataset without disturbing the program.
 *
 * A query on a type, a space or a property list only reads memory. A query on an object in a file
 * looks just as local, and may not be:
 *
 * - Under a VOL connector, it is a request like any other. The asynchronous connector finishes all
 *   its queued work before it answers.
 * - H5Dget_create_plist reads the dataset's header. If the header has left the metadata cache, that
 *   is I/O, and with collective metadata reads it is a broadcast.
 * - H5Dget_access_plist copies the list that the dataset was opened with. If that holds an MPI-IO
 *   access list for external links, the copy duplicates a communicator.
 * - H5Dget_space makes an unlimited virtual dataset open its sources.
 *
 * So the profiler first uses what it can see anyway: the arguments of H5Dcreate, and the results of
 * the program's own queries. It makes queries itself only under the native connector. It asks for
 * the creation list right after the open, which has just put the header in the cache, or at the
 * first transfer if reading the header cannot be collective. The rest stays unknown. */
#include "base/text.h"
#include "layers/hdf5/runtime/operation.h"
#include "layers/hdf5/runtime/recording.h"

enum {
    /* The chunk cache is queried for only this many opens of a dataset, because a loop that reopens
     * it gives it the same cache each time. */
    MOST_CACHE_QUERIES = 16,
};

/* H5VLget_connector_name reads the name from the id, and does not call the connector. */
bool has_connector(const struct library *library, hdf5_id object, struct hdf5_row *row)
{
    char name[32] = "native";
    if (HAS(library, H5VLget_connector_name))
        CALL_HELPER(library, H5VLget_connector_name, object, name, sizeof name);
    if (same_text(name, "native"))
        return false;
    if (row)
        row->connector = runtime_shared_text(name);
    struct hdf5 *hdf5 = library_state((struct library *)library, sizeof *hdf5);
    if (hdf5)
        hdf5->has_had_connector = true;
    return true;
}

/* Wraps H5Pset_elink_fapl. In a rank, the list may hold a communicator from now on. */
word hdf5_set_link_access(struct hook *hook, struct arguments *arguments)
{
    struct hdf5 *hdf5 = thread_current() ? library_state(hook->library, sizeof *hdf5) : NULL;
    if (hdf5 && runtime.process->ranks)
        hdf5->has_parallel_link_access = true;
    return forward(hook, arguments);
}

bool may_copy_access_lists(const struct library *library)
{
    if (!HAS(library, H5Pset_elink_fapl))
        return !runtime.process->ranks;
    return !hdf5_of(library) || !hdf5_of(library)->has_parallel_link_access;
}

/* The dataset that the program's query was about. NULL if the query failed, or the dataset is not
 * known. */
static const struct object *queried_dataset(const struct hook *hook, struct arguments *arguments,
                                            hdf5_id answer)
{
    if (answer < 0 || !thread_current())
        return NULL;
    const struct object *object = object_known(hook->library, id_argument(hook, arguments, 1));
    return object && object->generation == runtime.generation && object->dataset ? object : NULL;
}

static struct hdf5_dataset_row *row_of(const struct object *object)
{
    return dataset_counters_of(thread_current(), object->dataset)->row;
}

word hdf5_get_space(struct hook *hook, struct arguments *arguments)
{
    hdf5_id space = (hdf5_id)forward(hook, arguments);
    const struct object *object = queried_dataset(hook, arguments, space);
    if (!object)
        return (word)space;
    note_space(space, id_of(object));
    if (is_recording())
        record_as_found(hook->library, object, HDF5_FOUND_EXTENT, space);
    struct dataset *dataset = object->dataset;
    if (!dataset->is_catch_all && (!dataset->has_shape || dataset->may_grow_when_asked))
        describe_extent(hook->library, space, dataset, row_of(object));
    return (word)space;
}

word hdf5_get_type(struct hook *hook, struct arguments *arguments)
{
    hdf5_id type = (hdf5_id)forward(hook, arguments);
    const struct object *object = queried_dataset(hook, arguments, type);
    if (object && object->access.has_connector && !object->dataset->stored_size)
        describe_stored_type(hook->library, type, object->dataset, row_of(object));
    return (word)type;
}

word hdf5_get_creation_list(struct hook *hook, struct arguments *arguments)
{
    hdf5_id list = (hdf5_id)forward(hook, arguments);
    const struct object *object = queried_dataset(hook, arguments, list);
    if (object && is_recording())
        record_as_found(hook->library, object, HDF5_FOUND_LAYOUT, list);
    if (object && !object->dataset->has_layout)
        describe_layout(hook->library, list, object->dataset, row_of(object));
    return (word)list;
}

/* Describes the dataset's type. Returns whether the type has a fixed length; once the layout is
 * known that no longer matters, and is not checked. */
static bool ask_for_type(const struct library *library, const struct object *object,
                         struct hdf5_dataset_row *row)
{
    if (!HAS(library, H5Dget_type) || !HAS(library, H5Tclose))
        return false;
    hdf5_id type = CALL_HELPER(library, H5Dget_type, id_of(object));
    describe_stored_type(library, type, object->dataset, row);
    if (is_recording())
        record_as_found(library, object, HDF5_FOUND_TYPE, type);
    bool is_fixed = true;
    if (!object->dataset->has_layout)
        is_fixed = has_fixed_length(library, type);
    CALL_HELPER(library, H5Tclose, type);
    return is_fixed;
}

static void ask_for_shape(const struct library *library, const struct object *object,
                          struct hdf5_dataset_row *row)
{
    struct dataset *dataset = object->dataset;
    if (dataset->has_shape || dataset->is_catch_all || dataset->may_grow_when_asked ||
        !HAS(library, H5Dget_space) || !HAS(library, H5Sclose))
        return;
    hdf5_id space = CALL_HELPER(library, H5Dget_space, id_of(object));
    /* If H5Dget_space is hooked at its entry, its wrapper has just recorded the shape. */
    if (!dataset->has_shape)
        describe_extent(library, space, dataset, row);
    if (is_recording())
        record_as_found(library, object, HDF5_FOUND_EXTENT, space);
    CALL_HELPER(library, H5Sclose, space);
}

static void ask_for_layout(const struct library *library, const struct object *object,
                           struct hdf5_dataset_row *row)
{
    if (!HAS(library, H5Dget_create_plist) || !HAS(library, H5Pclose))
        return;
    hdf5_id list = CALL_HELPER(library, H5Dget_create_plist, id_of(object));
    if (list < 0)
        return;
    if (is_recording())
        record_as_found(library, object, HDF5_FOUND_LAYOUT, list);
    if (!object->dataset->has_layout)
        describe_layout(library, list, object->dataset, row);
    CALL_HELPER(library, H5Pclose, list);
}

static void ask_for_cache(const struct library *library, const struct object *object)
{
    struct dataset *dataset = object->dataset;
    dataset->has_cache = true;
    dataset->cache_bytes = dataset->cache_slots = UNKNOWN;
    if (object->access.has_connector || !may_copy_access_lists(library) ||
        !HAS(library, H5Dget_access_plist) || !HAS(library, H5Pget_chunk_cache) ||
        !HAS(library, H5Pclose))
        return;
    hdf5_id list = CALL_HELPER(library, H5Dget_access_plist, id_of(object));
    if (list < 0)
        return;
    CALL_HELPER(library, H5Pget_chunk_cache, list, &dataset->cache_slots, &dataset->cache_bytes,
                NULL);
    CALL_HELPER(library, H5Pclose, list);
}

void learn_from_creation(const struct library *library, const struct object *object,
                         struct hdf5_dataset_row *row, struct creation creation)
{
    struct dataset *dataset = object->dataset;
    dataset->shape = (union cell){0};
    describe_stored_type(library, creation.type, dataset, row);
    describe_extent(library, creation.space, dataset, row);
    describe_layout(library, creation.list, dataset, row);
}

void learn_at_open(const struct library *library, const struct object *object,
                   struct hdf5_dataset_row *row)
{
    struct dataset *dataset = object->dataset;
    dataset->has_shape = false;
    if (dataset->is_catch_all || dataset->may_grow_when_asked) {
        dataset->has_layout = false;
        dataset->stored_size = 0;
    }
    if (dataset->has_layout || object->access.has_connector)
        return;
    /* In a file that is being written, the open may end by flushing the metadata of all ranks,
     * after which the next collective read of the header is a broadcast again. */
    bool may_broadcast = may_go_through_mpi(object->file) && !object->access.is_read_only &&
                         !object->access.reads_metadata_independently;
    /* To put a variable-length fill value into the creation list, HDF5 would read it from the
     * file. */
    bool has_fixed_type = ask_for_type(library, object, row);
    if (has_fixed_type && !may_broadcast)
        ask_for_layout(library, object, row);
    /* A replay needs the shape that the dataset had before the program changed it. */
    if (is_recording() && dataset->has_layout)
        ask_for_shape(library, object, row);
}

void learn_at_transfer(const struct library *library, struct object *object,
                       struct hdf5_dataset_row *row)
{
    struct dataset *dataset = object->dataset;
    if (!object->access.has_connector) {
        /* When a name is opened again, it may belong to another dataset than before. */
        if (!dataset->stored_size || dataset->is_catch_all || dataset->open_number != 1)
            ask_for_type(library, object, row);
        if (!dataset->has_layout &&
            (object->access.reads_metadata_independently || !may_go_through_mpi(object->file)))
            ask_for_layout(library, object, row);
        ask_for_shape(library, object, row);
    }
    object->stored_size = dataset->stored_size ? dataset->stored_size : UNKNOWN;
    if (dataset->is_chunked && !dataset->is_catch_all &&
        (!dataset->has_cache || row->dataset.opens <= MOST_CACHE_QUERIES))
        ask_for_cache(library, object);
    if (dataset->has_cache && !row->evictions) {
        row->cache_bytes = dataset->cache_bytes;
        row->cache_slots = dataset->cache_slots;
    }
    bool is_timed = library->sees_internals && library->route != ROUTE_IMPORTS &&
                    HAS(library, H5Z_pipeline) && HAS(library, H5T_convert);
    row->flags |= dataset->flags | (is_timed ? 0 : DATASET_UNTIMED);
}
