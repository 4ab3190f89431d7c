#include "layers/hdf5/runtime/objects.h"

#include "base/text.h"
#include "runtime/core/index.h"
#include "runtime/core/paths.h"

#include <limits.h>

/* Holds files, by the hash of HDF5's name for them, and the one copy of each path that build_path()
 * has made. */
static struct index known;

struct object *object_add(struct library *library, hdf5_id id)
{
    struct hdf5 *hdf5 = library_state(library, sizeof *hdf5);
    struct object *object = hdf5 ? handle_add(&hdf5->objects, (uint64_t)id, sizeof *object) : NULL;
    if (object)
        object->generation = runtime.generation;
    return object;
}

bool is_valid_id(const struct library *library, hdf5_id id, bool otherwise)
{
    return HAS(library, H5Iis_valid) ? CALL_HELPER(library, H5Iis_valid, id) > 0 : otherwise;
}

/* Under a connector an id may be a future, and any question about it would wait for it. Where HDF5
 * cannot be asked, an id is known to have ended only if its file has been closed strongly. */
static bool may_be_open(const void *data, uint64_t id)
{
    const struct library *library = data;
    const struct object *object = object_known(library, (hdf5_id)id);
    bool has_ended_with_file = object && object->access.closes_strongly && object->file_id &&
                               !object_known(library, object->file_id);
    if (hdf5_of(library)->has_had_connector)
        return !has_ended_with_file;
    return is_valid_id(library, (hdf5_id)id, !has_ended_with_file);
}

void object_closed(const struct library *library, hdf5_id id)
{
    handle_remove_key(&hdf5_of(library)->objects, (uint64_t)id);
    handles_prune_if_due(&hdf5_of(library)->objects, may_be_open, library);
}

static uint64_t hash_file_name(const char *name)
{
    return hash_text(runtime.generation, name);
}

void file_opened(struct library *library, hdf5_id id, const char *name, struct file *file,
                 struct file_access access)
{
    struct object *object = object_add(library, id);
    if (!object)
        return;
    object->type = OBJECT_FILE;
    object->is_named = true;
    object->access = access;
    object->file_id = id;
    object->path = "";
    object->file_name = hash_file_name(name);
    object->file = file;
    if (runtime_has_room())
        index_set(&known, object->file_name, file);
}

/* Finds the file that an object is in. An external link may have led out of the parent's file. */
static void find_file(const struct library *library, struct object *object,
                      const struct object *parent)
{
    char name[PATH_MAX] = "";
    if (HAS(library, H5Fget_name) && !object->access.has_connector)
        CALL_HELPER(library, H5Fget_name, id_of(object), name, sizeof name);
    object->file_name = hash_file_name(name);
    if (parent && (!name[0] || parent->file_name == object->file_name)) {
        object->file = parent->file;
        return;
    }
    object->file = index_get(&known, object->file_name);
    if (!object->file)
        object->file = file_named(name_from_here(name), 0, &(struct stat){0});
}

/* Joins a name to its parent's path. Returns a lasting copy, or NULL if either is unknown, the path
 * is too long, or there is no room. */
static __attribute__((noinline)) const char *build_path(const char *parent, const char *name)
{
    char path[PATH_MAX] = "";
    if (!parent || !name[0])
        return NULL;
    if (!path_join(path, name[0] == '/' ? "" : parent))
        return NULL;
    if (!path_join(path, name))
        return NULL;
    uint64_t key = hash_text(UINT64_MAX, path);
    const char *kept = index_get(&known, key);
    if (kept || !runtime_has_room())
        return kept;
    return index_replace(&known, key, NULL, (void *)runtime_copy_text(path));
}

/* Whether H5Iget_name would answer from memory for what has just been opened by this name. If the
 * parent has been unlinked, HDF5 searches the file instead, and in a shared file that may be
 * collective. A static program has H5Iget_name only if it calls some H5I function itself. */
static bool may_ask_for_name(const struct library *library, const struct object *parent,
                             const char *name)
{
    if (!HAS(library, H5Iget_name) || parent->access.has_connector)
        return false;
    if (name[0] == '/' || parent->type == OBJECT_FILE || !may_go_through_mpi(parent->file))
        return true;
    return !parent->is_named_by_path && parent->links_version == hdf5_of(library)->links_version;
}

/* What is known of an object's name. */
struct naming {
    bool is_named;
    bool is_by_path;
    const char *path;
};

static struct object *note_object(struct library *library, hdf5_id id, const struct object *parent,
                                  struct naming naming, struct lookup lookup)
{
    struct object *object = object_add(library, id);
    if (!object)
        return NULL;
    int error = errno;
    object->type = type_of(id);
    object->access.has_connector =
        parent ? parent->access.has_connector : has_connector(library, id, NULL);
    object->is_named = naming.is_named || object->type == OBJECT_FILE;
    object->is_named_by_path = naming.is_by_path || object->access.has_connector;
    object->path = object->type == OBJECT_FILE ? "" : naming.path;
    object->links_version = hdf5_of(library)->links_version;
    find_file(library, object, parent);
    if (parent && parent->file == object->file) {
        object->access = parent->access;
        object->file_id = object->type == OBJECT_FILE ? id : parent->file_id;
    }
    if (object->type == OBJECT_DATASET)
        object->dataset = dataset_for(library, object, lookup);
    if (object->type == OBJECT_GROUP && !naming.is_named)
        hdf5_of(library)->has_unnamed_groups = true;
    errno = error;
    return object;
}

static struct naming naming_of(const struct library *library, hdf5_id id,
                               const struct object *parent, struct lookup lookup)
{
    if (!parent) {
        const struct object *before_fork = object_known(library, id);
        if (before_fork)
            return (struct naming){before_fork->is_named, before_fork->is_named_by_path,
                                   before_fork->path};
        if (lookup.address || lookup.is_new || type_of(id) != OBJECT_GROUP ||
            !HAS(library, H5Iget_name))
            return (struct naming){false};
        /* An iterator gives its callback a new id, with the name of the group that it was given.
         * Such an id has a name unless the program has opened some group without one. */
        const struct hdf5 *hdf5 = hdf5_of(library);
        return (struct naming){!hdf5 || !hdf5->has_unnamed_groups};
    }
    if (!lookup.name || !(parent->is_named || lookup.name[0] == '/'))
        return (struct naming){false};
    struct naming naming = {true, !may_ask_for_name(library, parent, lookup.name)};
    if (naming.is_by_path || (type_of(id) == OBJECT_GROUP && may_go_through_mpi(parent->file)))
        naming.path = build_path(lookup.name[0] == '/' ? "" : parent->path, lookup.name);
    return naming;
}

struct object *object_opened(struct library *library, hdf5_id id, const struct object *parent,
                             struct lookup lookup)
{
    return note_object(library, id, parent, naming_of(library, id, parent, lookup), lookup);
}

struct object *object_discover(struct library *library, hdf5_id id)
{
    /* A datatype may be in no file, and asking for its file would then fail. */
    int type = type_of(id);
    int attribute = OBJECT_LAST_ATTRIBUTE - starts_with(library->presence.version, "1.10.");
    if (type != OBJECT_FILE && type != OBJECT_GROUP && type != OBJECT_DATASET && type != attribute)
        return NULL;
    bool is_valid = is_valid_id(library, id, object_known(library, id) != NULL);
    return is_valid ? object_opened(library, id, NULL, (struct lookup){0}) : NULL;
}

bool may_go_through_mpi(const struct file *file)
{
    bool may = runtime.process->ranks && !(runtime.process->flags & PROCESS_MPI_STARTED);
    for (const struct file_counters *counters = file->counters; counters; counters = counters->next)
        may |= counters->layer == LAYER_MPIIO;
    return may;
}

struct dataset_counters *dataset_counters_open(struct thread_state *thread, struct dataset *dataset)
{
    static struct hdf5_dataset_row lost_row;
    static struct dataset_counters lost = {.row = &lost_row};
    struct dataset_counters *counters = __atomic_load_n(&dataset->counters, __ATOMIC_ACQUIRE);
    while (counters && counters->holder.owner != thread)
        counters = counters->next;
    if (counters && !counters->holder.thread)
        counters->row = recent_datasets_restore(&counters->holder);
    if (counters)
        return counters->row ? counters : &lost;
    counters = runtime_allocate(sizeof *counters);
    if (!counters)
        return &lost;
    struct hdf5_dataset_row blank = {{dataset->file->id, LAYER_HDF5, dataset->name}};
    counters->row =
        recent_datasets_add(thread, &counters->holder, TABLE_HDF5_DATASET, &blank.dataset);
    if (!counters->row)
        return &lost;
    while (!__atomic_compare_exchange_n(&dataset->counters, &counters->next, counters, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
    return counters;
}
