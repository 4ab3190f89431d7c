/* A job's files, each with the processes that used it and its main totals.
 *
 * A log has rows for each process, and a job may have a million files. So the rows stay encoded in
 * the log. A profile holds only where each file's rows are, and the few totals that ranking and
 * validation need. summary.h works out the rest, one file at a time. */
#ifndef IOLEDGER_MODEL_PROFILE_H
#define IOLEDGER_MODEL_PROFILE_H

#include "base/sys.h"
#include "model/call_paths.h"
#include "model/elapsed.h"
#include "model/participants.h"

/* One process's rows for one file. */
struct file_use {
    uint32_t process;
    uint32_t flags;         /* the flags of this process's file row */
    struct reader rows;     /* the rows behind the file row */
    struct time_in_io time; /* zero unless file_is_timed() */
};

struct file_totals {
    uint64_t bytes[DIRECTIONS]; /* leaving out calls of unknown size */
    uint64_t unsized;           /* the number of calls of unknown size */
    uint64_t own_time;          /* time at this layer, less that in lower layers */
};

/* What a file is to the job. roles.h decides. */
enum file_role {
    ROLE_DATA,
    ROLE_SYSTEM,   /* libraries, settings and Python modules that were only read; devices */
    ROLE_MPI,      /* MPI's shared memory, locks and shared pointers */
    ROLE_LAUNCHER, /* files that only the launcher used */
    ROLE_POOL,
};

/* The columns of a file's rows, merged over its processes, that are of use once it has been
 * identified. */
struct brief_file_row {
    union cell path;
    union cell mount_point;
    union cell file_system;
    uint64_t flags;
    uint64_t block_size;
    uint64_t size_explained;
    uint64_t final_size;
    layer_set signatures_sought;
    layer_set signatures_found;
    layer_set incomplete;
    uint8_t id; /* for a pool; a larger number than fits here, or in the next two, is cut to 255 */
    uint8_t kind;
    uint8_t role;
};

/* A job may have millions of these, so their size sets a report's memory. */
struct profile_file {
    struct brief_file_row row;
    const char *host; /* a node-local file's host, in a job of several; otherwise NULL */
    enum file_role role;
    uint32_t batch;    /* its index among the profile's batches, plus one; 0 if it is in none */
    layer_set touched; /* the layers that have rows for the file */
    layer_set callers; /* the layers that made a lower layer move bytes in the file */
    layer_set blocked; /* the layers that were not hooked in a process that used the file */
    enum layer slowest_layer;   /* if imported: the one whose time is the file's (imported.h) */
    uint64_t extent;            /* how far into the file POSIX writes reached */
    uint64_t directory_entries; /* that were listed */
    uint64_t mapped_bytes;
    bool has_mapped_bytes; /* which the logs of earlier releases lack */
    bool has_failures;     /* some calls failed, if only probes or calls to be tried again */
    bool has_syncs;
    bool has_skipped_layer; /* a layer that this release does not know used the file too */
    bool is_imported;
    /* The file is of a kind that batches take, is not among the largest, and has little of the
     * job's time. A short report only counts such files, whether they are in a batch or not. */
    bool is_minor;
    /* Set if `uses` covers only one step, or only the processes without a rank. */
    bool is_of_one_step;
    struct file_totals posix;
    struct file_totals *upper; /* for file_totals_at(); NULL if only POSIX has rows */
    const struct file_use *uses;
    uint32_t use_count;
    /* If not 0, this is no file, but the sum of a batch of so many. It has the path of one. */
    uint32_t summed_files;
};

/* How many of the job's files this one of the profile's counts as. */
static inline uint64_t files_in(const struct profile_file *file)
{
    return GREATER(file->summed_files, 1);
}

static inline const struct file_totals *file_totals_at(const struct profile_file *file,
                                                       enum layer layer)
{
    static const struct file_totals none;
    if (layer == LAYER_POSIX)
        return &file->posix;
    return file->upper ? &file->upper[layer] : &none;
}

/* The same, for building a profile. */
struct file_totals *writable_totals(struct profile_file *file, enum layer layer);

typedef ARRAY(const struct profile_file *) file_list;

/* Starts loading what a summary will need of the files after the one at `index`. A list in another
 * order than the log's misses the cache three times for each file, one after another. GCC drops
 * a call of a function that only prefetches, unless it has been inlined. */
static inline __attribute__((always_inline)) void prefetch_files_after(file_list files,
                                                                       size_t index)
{
    if (index + 3 >= files.count)
        return;
    const struct profile_file *const *next = files.items + index + 1;
    for (size_t at = 0; at < sizeof **next; at += CACHE_LINE)
        __builtin_prefetch((const char *)next[2] + at);
    __builtin_prefetch(next[1]->uses);
    __builtin_prefetch(next[0]->row.path.text);
    for (size_t at = 0; at < 3 * (size_t)CACHE_LINE; at += CACHE_LINE)
        __builtin_prefetch(next[0]->uses->rows.at + at);
}

/* How a process's layers were hooked, and its time in I/O. */
struct profile_process {
    layer_set attached;   /* hooked by any route */
    layer_set blocked;    /* present in a copy that was not hooked */
    layer_set by_imports; /* hooked by the import route */
    layer_set searched;   /* found without symbols */
    struct time_in_io time;
};

struct rank_range {
    uint64_t first;
    uint64_t last;
};

/* The steps and ranks of a job that a report is about. */
struct selection {
    uint64_t step;                  /* a step that the job has, or ALL_STEPS */
    ARRAY(struct rank_range) ranks; /* as numbered within their steps; none means all */
};

/* Whether the selection includes the process at this index of the log. NULL includes all. */
bool selection_has(const struct selection *selection, const struct participants *participants,
                   size_t process);

struct profile {
    const struct log *log;
    struct participants participants;
    struct profile_process *processes; /* in the order of the log */
    ARRAY(struct profile_file) files;  /* the most important first */
    struct file_use *uses;
    ARRAY(struct batch) batches;   /* see batches.h */
    struct call_paths *call_paths; /* filled as they are asked for */
    struct elapsed elapsed;
    uint64_t time_in_io; /* summed over files, processes and threads */
    /* Two independent totals of the whole log's POSIX bytes: the sum of the files' rows, and the
     * sum of the totals that each process recorded for comparison with the kernel's. */
    uint64_t counted_bytes[DIRECTIONS];
    uint64_t counted_by_processes[DIRECTIONS];
    bool has_synced_all;   /* some process had whole file systems synced */
    layer_set used;        /* the layers that have rows */
    layer_set on_timeline; /* those whose bytes are known by time; in an imported log, maybe none */
    text_store texts;
};

/* Builds the profile of the selection, or of the whole job if `selection` is NULL. The log must
 * outlive the profile. */
void profile_build(struct profile *profile, const struct log *log,
                   const struct selection *selection);

enum detail {
    EVERY_FILE,
    /* Each batch's sum is among the files, and its members are not. That suits a reader who adds up
     * all files and names only the first few, and saves most of a large job's memory. */
    BATCHES_SUMMED,
};
void profile_build_whole(struct profile *profile, const struct log *log, enum detail detail);

void profile_free(struct profile *profile);

static inline const struct process_row *process_of(const struct profile *profile,
                                                   const struct file_use *use)
{
    return &profile->log->processes.items[use->process].row;
}

/* Returns the job rank of the process that used the file, or NO_RANK. */
static inline uint64_t rank_of(const struct profile *profile, const struct file_use *use)
{
    return profile->participants.job_ranks[use->process];
}

/* Whether the file is the program's data, and some of it moved or may have. */
bool file_matters(const struct profile_file *file);

/* Whether the row is a pool that stands for data files. */
static inline bool file_pools_data(const struct profile_file *file)
{
    return file->role == ROLE_POOL &&
           (file->row.id == POOL_OVERFLOW || file->row.id == POOL_EXCLUDED);
}

/* Whether the file's calls count as time in I/O. Excluded files may be anything, so their calls do
 * not. A library's calls on no file do, such as those that build a selection. */
static inline bool file_is_timed(const struct profile_file *file)
{
    if (file->role != ROLE_POOL)
        return file->role == ROLE_DATA;
    return file->row.id == POOL_OVERFLOW ||
           (file->row.id == POOL_NO_FILE && (file->touched & UPPER_LAYERS));
}

/* Returns the time of the file's calls, summed over layers, threads and processes. Nested calls
 * count once. */
uint64_t file_time(const struct profile_file *file);

/* Returns the most bytes that any layer moved in the file, or the entries that were listed in a
 * directory. Files are ranked by this. */
uint64_t file_traffic(const struct profile_file *file);

/* How much the file grew past every write that was seen. 0 where writes' offsets are unsure. */
uint64_t unexplained_growth(const struct profile_file *file);

/* Returns the path of the process's file with this id, or "". It takes a linear search of the
 * process's rows. */
const char *path_in_process(const struct log_process *process, uint64_t file);

#endif
