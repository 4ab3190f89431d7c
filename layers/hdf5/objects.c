#include "layers/hdf5/objects.h"

#include "layers/core/index.h"
#include "records/base/text.h"

#include <limits.h>

/* Files by HDF5's name for them, and datasets by their file and name. */
static struct index known;

struct object *object_add(struct library *library, hdf5_id id)
{
    void *none = NULL;
    if (!library->state)
        __atomic_compare_exchange_n(&library->state, &none, runtime_allocate(sizeof(struct hdf5)),
                                    false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    struct hdf5 *hdf5 = hdf5_of(library);
    struct object *object = hdf5 ? handle_add(&hdf5->objects, (uint64_t)id, sizeof *object) : NULL;
    if (object)
        object->generation = runtime.generation;
    return object;
}

static uint64_t hash_file_name(const char *name)
{
    return hash_text(runtime.generation, name);
}

void file_opened(struct library *library, hdf5_id id, const char *name, struct file *file)
{
    struct object *object = object_add(library, id);
    if (!object)
        return;
    object->type = OBJECT_FILE;
    object->is_named = true;
    object->file_name = hash_file_name(name);
    object->file = file;
    if (runtime_has_room())
        index_set(&known, object->file_name, file);
}

/* An external link may have led out of the parent's file. */
static void find_file(const struct library *library, struct object *object, const struct object *parent)
{
    char name[PATH_MAX] = "";
    if (HAS(library, H5Fget_name))
        ASK(library, H5Fget_name, object->handle.key, name, sizeof name);
    object->file_name = hash_file_name(name);
    if (parent && (!name[0] || parent->file_name == object->file_name))
        object->file = parent->file;
    else if (!(object->file = index_get(&known, object->file_name)))
        object->file = file_named(place_here(name), 0, &(struct stat){0});
}

static struct dataset *find_dataset(struct file *file, const char *name)
{
    uint64_t key = hash_text(hash_pair(file->id, runtime.generation), name);
    struct dataset *dataset = index_get(&known, key);
    if (dataset || !(dataset = runtime_allocate(sizeof *dataset)))
        return dataset;
    *dataset = (struct dataset){.file = file, .name = spool_text(name)};
    return index_replace(&known, key, NULL, dataset);
}

static void name_dataset(const struct library *library, struct object *object)
{
    char name[PATH_MAX] = "";
    /* For an object that was not opened by name, H5Iget_name would search the file. */
    if (object->is_named && HAS(library, H5Iget_name))
        ASK(library, H5Iget_name, object->handle.key, name, sizeof name);
    bool is_shared = !name[0] || file_is_pool(object->file);
    if (!is_shared && !runtime_has_room() &&
        !index_get(&known, hash_text(hash_pair(object->file->id, runtime.generation), name)))
        object->dataset = find_dataset(object->file, "(datasets past the memory limit)");
    else
        object->dataset = find_dataset(object->file, is_shared ? "(unnamed)" : name);
    if (object->dataset && spool_string(object->dataset->name)[0] == '(')
        object->dataset->is_described = false;
}

struct object *object_opened(struct library *library, hdf5_id id, const struct object *parent, bool is_named)
{
    struct object *object = HAS(library, H5Iget_type) ? object_add(library, id) : NULL;
    if (!object)
        return NULL;
    int error = errno;
    object->type = (int)ASK(library, H5Iget_type, id);
    object->is_named = is_named || object->type == OBJECT_FILE;
    find_file(library, object, parent);
    if (object->type == OBJECT_DATASET)
        name_dataset(library, object);
    errno = error;
    return object;
}

struct object *object_discover(struct library *library, hdf5_id id)
{
    if (id <= 0 || !HAS(library, H5Iis_valid) || !HAS(library, H5Iget_type) ||
        (int)ASK(library, H5Iis_valid, id) <= 0)
        return NULL;
    /* A datatype may be in no file, and asking for its file would then fail. */
    int type = (int)ASK(library, H5Iget_type, id);
    int attribute = OBJECT_LAST_ATTRIBUTE - starts_with(library->presence.version, "1.10.");
    if (type != OBJECT_FILE && type != OBJECT_GROUP && type != OBJECT_DATASET && type != attribute)
        return NULL;
    const struct object *before_fork = object_known(library, id);
    return object_opened(library, id, NULL, before_fork && before_fork->is_named);
}

struct dataset_books *dataset_books_open(struct lane *lane, struct dataset *dataset)
{
    static struct dataset_row lost_row;
    static struct dataset_books lost = {.row = &lost_row};
    struct dataset_books *books = __atomic_load_n(&dataset->books, __ATOMIC_ACQUIRE);
    while (books && books->lane != lane)
        books = books->next;
    if (books)
        return books;
    books = runtime_allocate(sizeof *books);
    struct dataset_row *row = spool_add(TABLE_DATASET, &(struct dataset_row){.file = dataset->file->id, .name = dataset->name});
    if (!books || !row)
        return &lost;
    *books = (struct dataset_books){.lane = lane, .row = row};
    while (!__atomic_compare_exchange_n(&dataset->books, &books->next, books, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
    return books;
}
