/* Wrappers for the calls that open, create, close, flush and resize HDF5's files and objects.
 *
 * Besides counting the calls, they keep the records of objects.h up to date, apply the user's
 * hints, and track whether a file has changes that HDF5 has not yet flushed. */
#include "base/text.h"
#include "hints/runtime/hdf5.h"
#include "layers/hdf5/runtime/recording.h"
#include "runtime/core/merge_rules.h"

/* Counts what the raw data outside the global heap was for, if the function tells. The raw data of
 * a call on an attribute is a large attribute, which HDF5 keeps in a heap of its own. */
static void count_raw_purpose(const struct operation *operation, struct hdf5_row *row,
                              struct hdf5_dataset_row *dataset)
{
    const struct hook *hook = operation->timed.hook;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t bytes =
            LABELLED(operation, direction, raw.bytes) - LABELLED(operation, direction, heap_bytes);
        if (!bytes || !(is_a_copy(hook) || starts_with(catalog[hook->name].name, "H5A")))
            continue;
        count(is_a_copy(hook) ? &row->copied_bytes[direction] : &row->heap_bytes[direction], bytes);
        if (dataset)
            count(&dataset->foreign_bytes[direction], bytes);
    }
}

void count_hdf5_operation(struct operation *operation, const struct object *object, size_t counter,
                          bool has_failed)
{
    struct timed_call *timed = &operation->timed;
    struct hdf5_dataset_row *dataset =
        object && object->dataset ? dataset_counters_of(timed->thread, object->dataset)->row : NULL;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        timed->notes.lower_bytes[direction] = ASKED(operation, direction, bytes);
    if (has_failed)
        timed->notes.message = describe_hdf5_error(timed->hook->library);
    if (dataset) {
        timed->notes.dataset = dataset->dataset.name;
        count(&dataset->dataset.meta_time, timed->end - timed->start);
        count(&dataset->dataset.failed_calls, has_failed);
    }
    struct hdf5_row *row = OWN(count_operation(timed, counter, has_failed));
    count_lower_io(operation, row, dataset);
    count_raw_purpose(operation, row, dataset);
    if (hdf5_call_of(timed->hook)->event_set && !has_failed)
        note_posted_call(timed, DIRECTIONS);
}

word hdf5_open_file(struct hook *hook, struct arguments *arguments)
{
    const struct hdf5_call *call = hdf5_call_of(hook);
    struct thread_state *thread = hdf5_thread(arguments);
    if (!thread)
        return forward_long(hook, arguments);
    /* H5F_ACC_RDONLY is 0. */
    bool is_read_only = !(call->traits & CREATES) && !(unsigned)hdf5_argument(hook, arguments, 2);
    struct list_changes changes = {0};
    change_file_list(&changes, hook, arguments, is_read_only);
    struct operation operation;
    word result = run_operation(&operation, thread, hook, arguments, NULL);
    const char *name = (const char *)hdf5_argument(hook, arguments, call->path);
    struct file *file = thread->inside[LAYER_HDF5].opened;
    if (!file)
        file = file_named(name_from_here(name), 0, &(struct stat){0});
    operation.timed.file = file;
    operation.timed.notes.is_looking = !(call->traits & CREATES);
    if (call->traits & GIVES_NO_ID) {
        count_hdf5_operation(&operation, NULL, COUNTER(other_calls), (int)result < 0);
        if (is_recording())
            record_file_opening(&operation.timed, NULL, false);
        return result;
    }
    bool has_failed = (hdf5_id)result < 0;
    count_hdf5_operation(&operation, NULL, COUNTER(opens), has_failed);
    if ((call->traits & UNLINKS) && hdf5_of(hook->library))
        hdf5_of(hook->library)->links_version++;
    if (!has_failed) {
        struct hdf5_row *row = OWN(counters_of(thread, file, LAYER_HDF5));
        struct file_access access = note_file_settings(
            hook->library, id_argument(hook, arguments, call->access), is_read_only, row);
        access.has_connector = has_connector(hook->library, (hdf5_id)result, row);
        note_driver(hook->library, id_argument(hook, arguments, call->access), row);
        file_opened(hook->library, (hdf5_id)result, name, file, access);
        if (is_for_swmr(hook, arguments) && hdf5_of(hook->library))
            hdf5_of(hook->library)->has_swmr_file = true;
        if (!is_read_only && ((call->traits & CREATES) || access.may_start_swmr))
            file_note_unflushed(file);
        collective_opened(&operation.timed);
    }
    if (is_recording())
        record_file_opening(&operation.timed, object_known(hook->library, (hdf5_id)result),
                            !has_failed);
    finish_changes(&changes, hook->library, has_failed ? NULL : file);
    return result;
}

/* Counts the raw data that a call wrote as fill values. The call must be one that only allocated
 * space for the dataset, and so had nothing else to write. */
static void count_early_fill(const struct operation *operation, struct dataset *dataset)
{
    struct hdf5_dataset_row *row = dataset_counters_of(operation->timed.thread, dataset)->row;
    if (!LABELLED(operation, WRITING, raw.bytes))
        return;
    count(&row->fill_bytes, LABELLED(operation, WRITING, raw.bytes));
    count(&row->fill_time, operation->timed.end - operation->timed.start);
}

/* How a call reached the object that it opened. An `address` argument in position 1 is the
 * reference of H5Ropen_object. */
static struct lookup lookup_of_call(const struct hook *hook, struct arguments *arguments,
                                    hdf5_id id)
{
    enum {
        REGION_REFERENCE = 1,
        OBJECT_REFERENCE_SIZE = 8,
        REGION_REFERENCE_SIZE = 12,
        TOKEN_SIZE = 16,
    };
    const struct hdf5_call *call = hdf5_call_of(hook);
    struct lookup lookup = {.is_new = call->traits & CREATES};
    if (call->traits & BY_NAME)
        lookup.name =
            call->traits & BY_INDEX ? "" : (const char *)hdf5_argument(hook, arguments, 2);
    if (id < 0 || !call->address)
        return lookup;
    word first = hdf5_argument(hook, arguments, call->address);
    if (hook->name == NAME_H5Oopen_by_addr)
        lookup.address = hash_pair(first, 0);
    else if (hook->name == NAME_H5Oopen_by_token)
        lookup.address = hash_pair(first, hdf5_argument(hook, arguments, call->address + 1U));
    else if (call->address == 1)
        lookup.address = hash_bytes(0, (const void *)first, TOKEN_SIZE);
    else if ((int)hdf5_argument(hook, arguments, call->address - 1U) == REGION_REFERENCE)
        lookup.address = hash_bytes(0, (const void *)first, REGION_REFERENCE_SIZE);
    else
        lookup.address = hash_bytes(0, (const void *)first, OBJECT_REFERENCE_SIZE);
    return lookup;
}

static void note_dataset_opened(const struct operation *operation, struct arguments *arguments,
                                const struct object *object)
{
    const struct hook *hook = operation->timed.hook;
    const struct hdf5_call *call = hdf5_call_of(hook);
    struct dataset_counters *counters =
        dataset_counters_of(operation->timed.thread, object->dataset);
    count(&counters->row->dataset.opens, 1);
    object->dataset->open_number++;
    if (!(call->traits & CREATES)) {
        learn_at_open(hook->library, object, counters->row);
        return;
    }
    struct creation creation = {id_argument(hook, arguments, call->space - 1U),
                                id_argument(hook, arguments, call->space),
                                id_argument(hook, arguments, call->creation)};
    learn_from_creation(hook->library, object, counters->row, creation);
    note_space(creation.space, id_argument(hook, arguments, 1));
    counters->row->flags |= DATASET_CREATED;
    object->dataset->is_unwritten = true;
    counters->typical[WRITING].next_sample = 0;
    count_early_fill(operation, object->dataset);
}

word hdf5_open_object(struct hook *hook, struct arguments *arguments)
{
    const struct hdf5_call *call = hdf5_call_of(hook);
    struct thread_state *thread = hdf5_thread(arguments);
    if (!thread)
        return forward_long(hook, arguments);
    const struct object *parent =
        call->address == 1 ? NULL : object_of(hook->library, id_argument(hook, arguments, 1));
    struct list_changes changes = {0};
    change_dataset_list(&changes, hook, arguments, parent);
    struct operation operation;
    hdf5_id id = (hdf5_id)run_operation(&operation, thread, hook, arguments, parent);
    struct lookup lookup = lookup_of_call(hook, arguments, id);
    struct object *object = id < 0 ? NULL : object_opened(hook->library, id, parent, lookup);
    if (object && !parent)
        operation.timed.file = object->file;
    if (object && (call->traits & (CREATES | TOGETHER)))
        file_note_unflushed(object->file);
    operation.timed.notes.is_asking = call->traits & ASKS;
    bool needs_search = object && object->dataset && !object->is_named && !lookup.is_new;
    count_hdf5_operation(&operation, needs_search ? NULL : object, call->counter, id < 0);
    /* The search comes after the counting, because what it reads is no part of the program's
     * call. */
    if (needs_search)
        object->dataset = dataset_by_search(hook->library, object, lookup);
    if (is_recording())
        record_object_opening(&operation.timed, parent, object);
    if (changes.requested)
        finish_changes(&changes, hook->library, id < 0 ? NULL : operation.timed.file);
    if (object && object->dataset) {
        object->opener = (uint8_t)thread_caller(thread, LAYER_HDF5, arguments);
        note_dataset_opened(&operation, arguments, object);
    } else if (object && call->space && object->access.has_connector) {
        /* Under a connector, a new attribute cannot be asked for its size later. */
        object->points = points_in_space(hook->library, id_argument(hook, arguments, call->space));
        object->points_version = 1;
    }
    return (word)id;
}

/* Whether a closing call that succeeded has released the last reference to the id. */
static bool is_last_close(const struct hook *hook, hdf5_id id, word result)
{
    if (hook->name == NAME_H5Idec_ref)
        return (int)result == 0;
    return !is_valid_id(hook->library, id, false);
}

word hdf5_close(struct hook *hook, struct arguments *arguments)
{
    /* H5Idec_ref is called very often, mostly on dataspaces, types and lists. Those have no file,
     * and are passed on at once. */
    hdf5_id id = id_argument(hook, arguments, 1);
    const struct object *record = object_known(hook->library, id);
    if (!record || !record->file)
        return forward_long(hook, arguments);
    struct thread_state *thread = hdf5_thread(arguments);
    if (!thread)
        return forward_long(hook, arguments);
    record = object_of(hook->library, id);
    if (!record)
        return forward_long(hook, arguments);
    /* Once the id is closed, another thread may remove its record and use it again. */
    const struct object object = *record;
    struct operation operation;
    word result = run_operation(&operation, thread, hook, arguments, &object);
    bool has_failed = (int)result < 0;
    bool is_closed = !has_failed && is_last_close(hook, id, result);
    size_t counter = NO_COUNTER;
    if (is_closed)
        counter = object.type == OBJECT_FILE ? COUNTER(closes) : COUNTER(other_calls);
    count_hdf5_operation(&operation, &object, counter, has_failed);
    if (is_recording())
        record_hdf5_closing(&operation.timed, &object, is_closed);
    if (is_closed)
        object_closed(hook->library, id);
    /* Dropping one of several references to a file is not collective: a rank may do it alone. */
    if (!is_closed && operation.collective)
        collective_retract(operation.collective);
    return result;
}

/* Moves what describes a dataset, such as its shape and type, into the row of an earlier dataset
 * that had its name. The two rows will be merged, and nothing in them says which is the later. */
static void replace_description(struct thread_state *thread, struct dataset *earlier,
                                struct dataset *later)
{
    uint8_t rules[MOST_COLUMNS];
    const uint8_t *end = rules + merge_rules_of(TABLE_HDF5_DATASET, rules);
    struct dataset_counters *counters = dataset_counters_of(thread, earlier);
    union cell *to = (union cell *)counters->row;
    union cell *from = (union cell *)dataset_counters_of(thread, later)->row;
    for (const uint8_t *rule = rules; rule < end; rule++, to++, from++) {
        if (*rule == MERGE_LAST) {
            *to = *from;
            *from = (union cell){0};
        }
    }
    counters->last_type = (struct memory_type){0};
    memset(counters->typical, 0, sizeof counters->typical);
}

/* Once H5Olink has named a dataset, it is counted in the record for that name. This copies what was
 * known of the dataset into that record, and renames its rows. If the name is new, those rows go on
 * being used. h5py makes every dataset in this way. */
static void inherit_description(struct thread_state *thread, struct dataset *named,
                                struct dataset *unnamed)
{
    if (named->is_catch_all || unnamed->is_catch_all)
        return;
    if (unnamed->is_unnamed && named->counters && named->counters != unnamed->counters)
        replace_description(thread, named, unnamed);
    struct dataset same = *unnamed;
    same.is_unnamed = false;
    if (unnamed->is_unnamed)
        spool_redirect(unnamed->name, named->name);
    if (!unnamed->is_unnamed || named->counters) {
        same.name = named->name;
        same.open_number = named->open_number;
        same.counters = named->counters;
    }
    *named = same;
}

/* Tracks whether the file would be unreadable if the process ended now. A flush usually makes it
 * readable. But a file of the 1.10 format or later is marked as open until it is closed, and HDF5
 * refuses to open it again, except as a SWMR reader. */
static void follow_flushes(const struct hook *hook, const struct object *object)
{
    const struct hdf5_call *call = hdf5_call_of(hook);
    bool flushes_file = call->counter == COUNTER(syncs) && (call->traits & TOGETHER);
    if (flushes_file && !object->access.may_start_swmr && !object->file->is_marked_open)
        file_note_flushed(object->file);
    else if (call->extent || (call->traits & (UNLINKS | BY_NAME)))
        file_note_unflushed(object->file);
}

/* Whether the raw data that is written while a dataset is extended consists of fill values. With
 * MPI-IO, HDF5 allocates early whatever the dataset asks for, unless it has filters. Without early
 * allocation, such writes are chunks that leave the cache. */
static bool is_filled_when_extended(const struct object *object)
{
    uint64_t flags = object->dataset->flags;
    return (flags & DATASET_ALLOCATED_EARLY) ||
           (may_go_through_mpi(object->file) && !(flags & DATASET_FILTERED));
}

/* After H5Olink has given a name to an object that had none. */
static void name_linked_object(struct thread_state *thread, const struct hook *hook,
                               struct arguments *arguments, hdf5_id id, struct dataset *unnamed)
{
    const struct object *parent = object_of(hook->library, id_argument(hook, arguments, 2));
    struct lookup lookup = {(const char *)hdf5_argument(hook, arguments, 3)};
    uint32_t recorded = object_known(hook->library, id)->recorded;
    struct object *object = object_opened(hook->library, id, parent, lookup);
    if (object)
        object->recorded = recorded;
    if (!unnamed || !object || !object->dataset)
        return;
    inherit_description(thread, object->dataset, unnamed);
}

/* Wraps any other call whose first argument is a file or an object in one. */
word hdf5_on_object(struct hook *hook, struct arguments *arguments)
{
    const struct hdf5_call *call = hdf5_call_of(hook);
    struct library *library = hook->library;
    struct thread_state *thread = hdf5_thread(arguments);
    hdf5_id id = id_argument(hook, arguments, GREATER(call->location, 1));
    const struct object *object = thread ? object_of(library, id) : NULL;
    struct operation operation;
    word result = thread ? run_operation(&operation, thread, hook, arguments, object)
                         : forward_long(hook, arguments);
    operation.timed.notes.is_asking = call->traits & ASKS;
    if (thread)
        count_hdf5_operation(&operation, object, call->counter, (int)result < 0);
    if (thread && is_recording())
        record_on_object(&operation.timed, object, result);
    if (object && (int)result >= 0)
        follow_flushes(hook, object);
    if (call->extent && object && object->dataset && is_filled_when_extended(object))
        count_early_fill(&operation, object->dataset);
    if ((call->traits & RESHAPES) && hdf5_of(library))
        __atomic_add_fetch(&hdf5_of(library)->shapes_version, 1, __ATOMIC_RELAXED);
    if ((call->traits & UNLINKS) && hdf5_of(library))
        hdf5_of(library)->links_version++;
    if ((call->traits & RESHAPES) && object && object->dataset)
        object->dataset->has_shape = false;
    if (call->extent && object && object->dataset && (int)result >= 0)
        describe_new_shape(object->dataset,
                           (const uint64_t *)hdf5_argument(hook, arguments, call->extent),
                           hook->name == NAME_H5Dextend);
    if ((call->traits & BY_NAME) && object && !object->is_named && (int)result >= 0)
        name_linked_object(thread, hook, arguments, id, object->dataset);
    return result;
}

/* Wraps the calls that shut HDF5 down. What they flush is counted file by file, as it passes the
 * drivers. HDF5 reuses its ids afterwards, so all are forgotten. */
word hdf5_shut_down(struct hook *hook, struct arguments *arguments)
{
    word result = forward(hook, arguments);
    struct hdf5 *hdf5 = hdf5_of(hook->library);
    if (hdf5) {
        handles_clear(&hdf5->objects);
        hdf5->types_version++;
    }
    return result;
}
