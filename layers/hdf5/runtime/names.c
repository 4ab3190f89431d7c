/* Which row an open dataset is counted in, and what that row is called.
 *
 * HDF5 knows the path of an object that was opened by name. For any other, H5Iget_name searches the
 * whole file, which takes long and reads metadata that the program did not ask for. So the profiler
 * searches only where that is safe and within a budget of time, and remembers the result by the
 * object's address. A dataset that gets no name is counted as "(unnamed)", or as "(unnamed N)" if
 * it can be told from the others. */
#include "base/text.h"
#include "layers/hdf5/runtime/objects.h"
#include "runtime/core/index.h"

#include <limits.h>

enum {
    /* All searches together may take this long, plus a fiftieth of the process's age. */
    FREE_SEARCH_TICKS = 200 * 1000 * 1000,
    SEARCH_SHARE = 50,
};

/* Datasets by their file and name, and by their file and address. */
static struct index known;

static _Thread_local bool is_searching __attribute__((tls_model("initial-exec")));

/* Wraps H5Iget_name. A call is timed only if it has to search, and is the program's rather than the
 * profiler's. */
word hdf5_get_name(struct hook *hook, struct arguments *arguments)
{
    const struct object *object = object_known(hook->library, (hdf5_id)argument(arguments, 1));
    if (object && object->file && !object->is_named && !is_searching)
        return hdf5_on_object(hook, arguments);
    return forward(hook, arguments);
}

static uint64_t key_in(const struct file *file, uint64_t hash)
{
    return hash_pair(hash_pair(file->id, runtime.generation), hash);
}

static struct dataset *make_dataset(struct file *file, const char *name, size_t room)
{
    struct dataset *dataset = runtime_allocate(sizeof *dataset);
    if (dataset)
        *dataset = (struct dataset){.file = file, .name = spool_text_with_room(name, room)};
    return dataset;
}

static struct dataset *find_or_make(struct file *file, const char *name, uint64_t hash)
{
    struct dataset *dataset = index_get(&known, key_in(file, hash));
    if (dataset)
        return dataset;
    dataset = make_dataset(file, name, 0);
    if (!dataset)
        return NULL;
    return index_replace(&known, key_in(file, hash), NULL, dataset);
}

/* A record that stands for many datasets, and therefore has no shape. */
static struct dataset *catch_all_dataset(struct file *file, const char *name)
{
    struct dataset *dataset = find_or_make(file, name, hash_text(1, name));
    if (dataset)
        dataset->is_catch_all = true;
    return dataset;
}

/* The record of the dataset with this name. A name that is too long for the spool is cut and ends
 * in its hash, so that it stays distinct. */
static struct dataset *named(struct file *file, char *name)
{
    enum {
        DIGITS = 16
    };
    uint64_t hash = hash_text(0, name);
    if (!runtime_has_room() && !index_get(&known, key_in(file, hash)))
        return catch_all_dataset(file, "(datasets past the memory limit)");
    if (strlen(name) >= SPOOL_LONGEST_TEXT) {
        struct text end =
            text_in(name + SPOOL_LONGEST_TEXT - sizeof "..." - DIGITS, sizeof "..." + DIGITS);
        TEXT_ADD(&end, "...");
        text_add_hex(&end, hash, DIGITS);
    }
    return find_or_make(file, name, hash);
}

/* The record for the name that HDF5 gives the object, or for its known path. NULL if it has no
 * name. */
static struct dataset *ask_for_name(const struct library *library, const struct object *object)
{
    char name[PATH_MAX] = "";
    ssize_t length = 0;
    if (HAS(library, H5Iget_name) && !object->is_named_by_path)
        length = CALL_HELPER(library, H5Iget_name, id_of(object), name, sizeof name);
    else if (object->path)
        memcpy(name, object->path, strlen(object->path));
    char *whole = length >= PATH_MAX ? sys_map_zeros((size_t)length + 1) : NULL;
    if (!whole)
        return name[0] ? named(object->file, name) : NULL;
    CALL_HELPER(library, H5Iget_name, id_of(object), whole, (size_t)length + 1);
    struct dataset *dataset = named(object->file, whole);
    SYS(munmap, whole, (size_t)length + 1);
    return dataset;
}

static struct dataset *search_for_name(const struct library *library, const struct object *object)
{
    static uint64_t spent;
    uint64_t start = runtime_now();
    if (spent > FREE_SEARCH_TICKS + (start - runtime.start) / SEARCH_SHARE)
        return NULL;
    if (object->access.has_connector)
        return NULL;
    /* A SWMR reader would later be given the headers as they were during the search. */
    if (hdf5_of(library)->has_swmr_file)
        return NULL;
    /* In a file that ranks share, reading metadata may be collective. */
    if (may_go_through_mpi(object->file) &&
        (runtime.process->ranks > 1 || (runtime.process->flags & PROCESS_MPI_STARTED)))
        return NULL;
    is_searching = true;
    struct dataset *dataset = ask_for_name(library, object);
    is_searching = false;
    spent += runtime_now() - start;
    return dataset;
}

/* A record of its own for a dataset without a name. Its text has room to be redirected to the name
 * that H5Olink may give it. */
static struct dataset *make_unnamed(struct file *file)
{
    static uint64_t count;
    char name[sizeof "(unnamed 18446744073709551615)"];
    struct text text = TEXT_IN(name);
    uint64_t number = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    TEXT_ADD(&text, "(unnamed ");
    text_add_number(&text, number);
    TEXT_ADD(&text, ")");
    struct dataset *dataset =
        runtime_has_room() ? make_dataset(file, name, text.length + 1 + sizeof(uint64_t)) : NULL;
    if (dataset)
        dataset->is_unnamed = true;
    return dataset;
}

static struct dataset *at_address(const struct library *library, const struct object *object,
                                  uint64_t address)
{
    uint64_t key = key_in(object->file, hash_pair(address, hdf5_of(library)->links_version));
    struct dataset *dataset = index_get(&known, key);
    if (dataset || !runtime_has_room())
        return dataset;
    dataset = search_for_name(library, object);
    if (!dataset)
        dataset = make_unnamed(object->file);
    index_set(&known, key, dataset);
    return dataset;
}

struct dataset *dataset_for(const struct library *library, const struct object *object,
                            struct lookup lookup)
{
    struct dataset *dataset = NULL;
    if (file_is_pool(object->file))
        return catch_all_dataset(object->file, "(unnamed)");
    if (object->is_named)
        dataset = ask_for_name(library, object);
    else if (lookup.is_new)
        dataset = make_unnamed(object->file);
    return dataset ? dataset : catch_all_dataset(object->file, "(unnamed)");
}

struct dataset *dataset_by_search(const struct library *library, const struct object *object,
                                  struct lookup lookup)
{
    if (file_is_pool(object->file))
        return object->dataset;
    int error = errno;
    struct dataset *dataset = lookup.address ? at_address(library, object, lookup.address)
                                             : search_for_name(library, object);
    errno = error;
    return dataset ? dataset : object->dataset;
}
