/* Which file and dataset each HDF5 id stands for.
 *
 * A call names only an id, and asking HDF5 about it every time would be slow. So the wrappers that
 * open and create objects keep a struct object for each id. An id that was not seen to be opened is
 * looked up when it is first used. A struct dataset outlives its ids, so a dataset that is opened
 * again is counted in the same row.
 *
 * This header also declares what the layer's modules offer each other. */
#ifndef IOLEDGER_HDF5_OBJECTS_H
#define IOLEDGER_HDF5_OBJECTS_H

#include "layers/hdf5/flags.h"
#include "layers/hdf5/runtime/hdf5.h"
#include "runtime/core/counters.h"
#include "runtime/core/handles.h"
#include "runtime/core/recent_datasets.h"

#include <sys/types.h>

typedef int64_t hdf5_id;
typedef int element_function(void *element, hdf5_id type, unsigned rank, const uint64_t *point,
                             void *data);

/* The layout of H5E_error2_t. */
struct hdf5_error {
    hdf5_id class, major, minor;
    unsigned line;
    const char *function, *file, *description;
};
typedef int error_function(unsigned position, const struct hdf5_error *error, void *data);

/* The layer both hooks and calls these functions, so calls.def has no HELPER row to give their
 * prototypes. */
typedef ssize_t H5Iget_name_helper(hdf5_id object, char *name, size_t size);
typedef hdf5_id H5Dget_space_helper(hdf5_id dataset);
typedef hdf5_id H5Dget_type_helper(hdf5_id dataset);
typedef hdf5_id H5Dget_create_plist_helper(hdf5_id dataset);

#define LAYER_CALLS "layers/hdf5/calls.def"
#include "layers/hdf5/recorded.h"
#include "runtime/attach/helper_types.inc"

/* Values of H5I_type_t. */
enum object_type {
    OBJECT_FILE = 1,
    OBJECT_GROUP = 2,
    OBJECT_DATASET = 5,
    OBJECT_LAST_ATTRIBUTE = 7, /* 6 before HDF5 1.12 */
};

/* What an element of a type is in memory. */
enum length_kind {
    LENGTH_FIXED,
    LENGTH_STRING,   /* a pointer to a string */
    LENGTH_SEQUENCE, /* a count and a pointer to fixed-size elements */
    LENGTH_NESTED,   /* a type that contains strings or sequences */
};

/* What has been learnt of the memory type of a transfer. */
struct memory_type {
    hdf5_id id;
    unsigned version; /* types_version at the time */
    enum length_kind kind;
    uint64_t size;
    uint64_t base_size; /* of a sequence's elements */
};

enum {
    MOST_DIMENSIONS = 32,
    SPACE_BLOCK = 1, /* H5S_BLOCK */
    /* H5S_PLIST. The values up to this one stand for a dataspace, but are not ids. */
    SPACE_IN_LIST = 2,
};

/* The state of the vote for a dataset's typical selection, in one direction. See samples.c. */
struct typical_call {
    uint64_t next_sample; /* the dataset's total time at which to take the next sample */
    uint64_t last_sample;
    uint64_t selection_hash; /* of the selection that leads the vote */
    uint64_t lead;           /* in ticks */
};

/* One thread's counters for one dataset. */
struct dataset_counters {
    struct dataset_row_holder holder;
    struct hdf5_dataset_row *row;
    struct memory_type last_type;
    struct typical_call typical[DIRECTIONS];
    uint64_t conversion_sampled; /* the row's conversion_time at the last sample */
    struct chunk_history *history;
    struct dataset_counters *next;
};

/* What is known of a dataset, under all the ids that it has had. */
struct dataset {
    struct file *file;
    union cell name;
    union cell shape;
    uint64_t stored_size;  /* of its type; 0 until that has been learnt */
    uint64_t chunk_points; /* 0 unless it is known to have chunks */
    uint64_t points;       /* when its shape was last learnt; 0 if it never was */
    /* Its chunk cache, when that was last looked up. The row keeps that of the last eviction. */
    uint64_t cache_bytes;
    uint64_t cache_slots;
    bool has_shape; /* learnt since it was last opened or reshaped */
    bool has_layout;
    bool has_cache;    /* its chunk cache has been looked up */
    bool is_catch_all; /* its row stands for many datasets */
    bool is_unnamed;   /* `name` is a placeholder, until H5Olink gives the dataset one */
    bool is_chunked;
    bool is_unwritten;         /* this process created it, and no write has been sampled */
    uint16_t open_number;      /* rises whenever it is opened */
    bool may_grow_when_asked;  /* virtual and unlimited: H5Dget_space would open its sources */
    uint8_t recorded_as_found; /* a bit for each description that a recording needs no more */
    uint64_t flags;
    struct dataset_counters *counters;
};

/* How a file was opened. The objects in the file inherit this. All zeros means that nothing is
 * known. */
struct file_access {
    bool is_read_only;
    bool reads_metadata_independently; /* collective metadata reads are off */
    bool may_start_swmr;               /* it is writable, and in a format that SWMR needs */
    bool has_connector;                /* a VOL connector other than the native one */
    bool closes_strongly;              /* closing the file's id closes the ids of its objects too */
};

/* What one id stands for. */
struct object {
    struct handle handle;
    int type;
    bool is_named;         /* it was reached by name, so its path is known without a search */
    bool is_named_by_path; /* HDF5 must not be asked for its name, and `path` stands in */
    struct file_access access;
    const char *path;       /* in its file, as the program spelt it; NULL if not needed or known */
    unsigned generation;    /* runtime.generation; differs if the record predates a fork */
    unsigned links_version; /* that of struct hdf5 when the object was opened */
    struct file *file;
    hdf5_id file_id;    /* the id of the file that it was reached from, or 0 if that is not known */
    uint64_t file_name; /* a hash of what HDF5 calls the file */
    struct dataset *dataset;
    uint64_t stored_size;     /* of a dataset's type; 0 until its first transfer */
    uint64_t points;          /* in a dataset or attribute; for a transfer list, in its selection */
    unsigned points_version;  /* 0 while `points` is not known */
    unsigned inner_version;   /* shapes_version when `inner_dataset` was learnt */
    word inner_dataset;       /* the address of HDF5's own record of the dataset, or 0 */
    uint8_t opener;           /* the layer that opened the dataset, or NO_CALLER */
    bool has_borrowed_handle; /* HDF5 made this id for a callback, from one that has the handle */
    uint32_t recorded;        /* its handle in the recording, or 0 */
};

/* The state of one copy of the HDF5 library. Each version number rises when cached facts of its
 * kind may have become out of date. */
struct hdf5 {
    unsigned types_version;
    unsigned shapes_version;
    unsigned links_version; /* after an unlink, an address may be another object's */
    bool has_unnamed_groups;
    bool has_parallel_link_access; /* some access list may hold a communicator for external links */
    bool has_swmr_file;
    bool has_had_connector;
    bool confirms_calls[DIRECTIONS]; /* see confirmation.c */
    struct handles objects;
};

/* The type of an id, which every version of HDF5 keeps in the top byte. H5Iget_type may be missing
 * from a static program. */
static inline int type_of(hdf5_id id)
{
    return (int)(id >> 56);
}

static inline hdf5_id id_of(const struct object *object)
{
    return (hdf5_id)object->handle.key;
}

/* The library's state, or NULL before the first id is seen. */
static inline struct hdf5 *hdf5_of(const struct library *library)
{
    return __atomic_load_n(&library->state, __ATOMIC_ACQUIRE);
}

static inline struct object *object_known(const struct library *library, hdf5_id id)
{
    return likely(hdf5_of(library)) ? handle_find(&hdf5_of(library)->objects, (uint64_t)id) : NULL;
}

/* Adds an empty record for the id. Returns NULL if there is no memory. */
struct object *object_add(struct library *library, hdf5_id id);

/* Asks HDF5 whether the id is open. Returns `otherwise` if the program lacks H5Iis_valid. */
bool is_valid_id(const struct library *library, hdf5_id id, bool otherwise);

/* Forgets an id whose last reference the program has just closed. Now and then this also forgets
 * the ids that ended without such a call, as those do that are open at a strong H5Fclose. */
void object_closed(const struct library *library, hdf5_id id);

/* Asks HDF5 about an id, which may be invalid. Returns NULL unless the id is that of a file, a
 * group, a dataset or an attribute. */
struct object *object_discover(struct library *library, hdf5_id id);

static inline struct object *object_of(struct library *library, hdf5_id id)
{
    struct object *object = object_known(library, id);
    if (likely(object && object->generation == runtime.generation && object->file))
        return object;
    return object_discover(library, id);
}

/* How the program reached an object. All zeros means that this is unknown. */
struct lookup {
    const char *name; /* relative to its parent; "" if the call does not give the name */
    uint64_t address; /* a hash of the reference, token or address */
    bool is_new;
};

/* Adds a record for an id that is known to be valid. `parent` may be NULL. */
struct object *object_opened(struct library *library, hdf5_id id, const struct object *parent,
                             struct lookup lookup);
void file_opened(struct library *library, hdf5_id id, const char *name, struct file *file,
                 struct file_access access);

/* Whether the file may be accessed through MPI-IO. This is true of every file in a rank whose MPI
 * was not seen to start, since MPI's calls may not be hooked there. */
bool may_go_through_mpi(const struct file *file);

struct dataset_counters *dataset_counters_open(struct thread_state *thread,
                                               struct dataset *dataset);

/* The result must not be kept across a call that may use other datasets (recent_datasets.h). */
static inline struct dataset_counters *dataset_counters_of(struct thread_state *thread,
                                                           struct dataset *dataset)
{
    struct dataset_counters *counters = __atomic_load_n(&dataset->counters, __ATOMIC_ACQUIRE);
    return likely(counters && counters->holder.thread == thread)
               ? counters
               : dataset_counters_open(thread, dataset);
}

/* names.c: the record of the dataset that a newly opened id stands for. NULL if there is no
 * memory. */
struct dataset *dataset_for(const struct library *library, const struct object *object,
                            struct lookup lookup);

/* names.c: the record of a dataset that was not opened by name. Searching for the name may read the
 * file. */
struct dataset *dataset_by_search(const struct library *library, const struct object *object,
                                  struct lookup lookup);

/* inquiries.c */

/* The ids that a dataset was created with. */
struct creation {
    hdf5_id type;
    hdf5_id space;
    hdf5_id list;
};

/* Whether the object is accessed through a VOL connector other than the native one. If so, `row`
 * gets its name, unless that is NULL. */
bool has_connector(const struct library *library, hdf5_id object, struct hdf5_row *row);
/* Whether copying a link or dataset access list is sure to make no MPI call. */
bool may_copy_access_lists(const struct library *library);
/* These three functions learn what they safely can of a dataset: when it has just been created,
 * when it has just been opened, and after the first transfer through an id. */
void learn_from_creation(const struct library *library, const struct object *object,
                         struct hdf5_dataset_row *row, struct creation creation);
void learn_at_open(const struct library *library, const struct object *object,
                   struct hdf5_dataset_row *row);
void learn_at_transfer(const struct library *library, struct object *object,
                       struct hdf5_dataset_row *row);

/* describe.c: these three functions copy what a type, a dataspace or a creation list says into the
 * dataset's record and row. */
void describe_stored_type(const struct library *library, hdf5_id type, struct dataset *dataset,
                          struct hdf5_dataset_row *row);
void describe_extent(const struct library *library, hdf5_id space, struct dataset *dataset,
                     struct hdf5_dataset_row *row);
void describe_layout(const struct library *library, hdf5_id creation_list, struct dataset *dataset,
                     struct hdf5_dataset_row *row);
/* Updates the shape after H5Dset_extent, or with `only_grows` after H5Dextend. */
void describe_new_shape(struct dataset *dataset, const uint64_t *dimensions, bool only_grows);
/* Writes the dimensions of a bounding box into a text cell, in place if they fit. A rank of 0 is
 * written as "all". */
void describe_box(union cell *cell, const uint64_t *dimensions, int rank);
/* The size and class of a type, as in "8-byte float". */
union cell describe_type(const struct library *library, hdf5_id type);

/* HDF5's message for the innermost cause of the last call's error, without names and numbers. */
union cell describe_hdf5_error(const struct library *library);

/* The dataset flags that follow from a creation list's filters. If deflate is among them, `level`
 * receives its level. */
uint64_t flags_of_filters(const struct library *library, hdf5_id creation_list, uint64_t *level);

/* chunks.c: notes that HDF5 has read or written a dataset's contents at this address. */
void note_chunk(struct dataset_counters *counters, const struct dataset *dataset, uint64_t address,
                enum direction direction, bool is_for_a_write);

/* settings.c: whether the access list asks for the format of HDF5 1.10 or later, which SWMR
 * (single-writer, multiple-reader access) needs. */
bool allows_swmr(const struct library *library, hdf5_id list);
/* Records the settings of a file that was opened with this list. */
struct file_access note_file_settings(const struct library *library, hdf5_id list,
                                      bool is_read_only, struct hdf5_row *row);

/* connectors.c: records the name of the access list's driver, if that is not one of HDF5's own. */
void note_driver(const struct library *library, hdf5_id list, struct hdf5_row *row);

/* selections.c: charges later selections in the dataspace to the object. */
void note_space(hdf5_id space, hdf5_id object);

/* sizes.c: a size or a number of points is UNKNOWN if HDF5 cannot be asked. */
void learn_memory_type(const struct library *library, hdf5_id id, struct memory_type *type);
bool has_fixed_length(const struct library *library, hdf5_id type);
uint64_t points_in_space(const struct library *library, hdf5_id space);
uint64_t points_transferred(const struct library *library, struct object *dataset,
                            hdf5_id memory_space, hdf5_id file_space, hdf5_id transfer_list);
/* The size of the data that the variable-length elements in `buffer` point to. */
uint64_t variable_bytes(const struct library *library, const struct memory_type *type,
                        hdf5_id memory_space, hdf5_id file_space, uint64_t points, void *buffer);

#endif
