/* Finding which file a name or a descriptor refers to.
 *
 * A file is identified by its inode and that inode's generation, so it is the same file under every
 * name, and a reused inode is a different file. Finding its path is expensive, and is done once for
 * each name that leads to it. No function here returns NULL: a file that gets no row of its own is
 * counted in a pool. */
#ifndef IOLEDGER_CORE_FILES_H
#define IOLEDGER_CORE_FILES_H

#include "runtime/core/runtime.h"

/* Whether a file may hold the program's data, so that reports will show it. A file that is found
 * not to be data is looked at again once it has been opened for writing. */
enum file_data_state {
    UNCLASSIFIED,
    NOT_DATA_IF_READ,
    NOT_DATA_IF_WRITTEN,
    MAY_BE_DATA
};

struct file {
    uint64_t id;
    struct file_row *row;
    struct file_counters *counters;    /* one for each thread and layer that used it */
    struct short_writes *short_writes; /* kept by the POSIX layer; NULL until a write falls short */
    struct alias_row *alias;           /* its path before the last rename, or NULL */
    /* The only thread that has come across the file; NULL if several have; or the file itself once
     * its counts have gone to `earlier`. */
    const void *claimant;
    struct file *earlier; /* a removed file that had the same path, or NULL: see generations.h */
    uint32_t descriptors; /* that are known to be open on it; kept only while it has a claimant */
    uint32_t sharers;     /* the ranks that have it open together, if they are several; else 0 */
    uint32_t holders;     /* descriptors and MPI files that upper layers have open on it */
    /* The file's header says that it is open, so it is unreadable until closed. */
    bool is_marked_open;
    uint8_t block_shift;       /* log2 of the block size, or 0 if that is not a power of two */
    uint8_t data_state;        /* an enum file_data_state */
    bool is_gone;              /* the file was removed, so its inode may be another's by now */
    uint8_t collective_caller; /* the layer whose last call on it was collective, or NO_CALLER */
    bool has_more_aliases;     /* it was renamed before the time of `alias` too */
    bool shares_row;           /* `row` stands for several removed files: see generations.h */
};

/* A file's name as the program gave it to a call. */
struct given_name {
    /* Tells apart the directories that relative names start from; 0 if nothing does. */
    uint64_t base;
    int directory; /* a descriptor, or AT_FDCWD */
    const char *name;
};

/* Whether the same name, given again, can be taken to start from the same place. */
static inline bool name_may_recur(struct given_name given)
{
    return given.base || given.name[0] == '/';
}

struct given_name name_from_here(const char *name);

struct file *file_pool(enum pool pool);

static inline bool file_is_pool(const struct file *file)
{
    return file->id < FIRST_FILE_ID;
}

/* The file behind a descriptor with this status. `opened_as` may be NULL. */
struct file *file_of_descriptor(int fd, const struct stat *status,
                                const struct given_name *opened_as, bool may_be_new);

/* The file that has this status under this name. */
struct file *file_with_status(struct given_name given, const struct stat *status);

/* A row for a name that leads to no file. */
struct file *file_absent(struct given_name given);

/* Looks the name up, and calls file_with_status() or file_absent(). `status` receives what was
 * found, or zeros. */
struct file *file_named(struct given_name given, int flags, struct stat *status);

/* Looks up the path anew, after a rename or a link has given the file this name. */
struct file *file_renamed(struct given_name given);

void file_removed(struct file *file);

/* Call this before using a file that another thread may have found first. Returns the file, or the
 * earlier one that has taken its place. The lookups above have done so. */
struct file *file_claim(struct file *file);

/* Lets `file->earlier` take the file's place, if no other thread has come across the file. After
 * true, no other thread will touch its rows or counters. */
bool file_give_way(struct file *file);

/* Gives up the row of a file that has given way, which from now on has that of the earlier file.
 * Only what identifies the file is kept. Nothing changes if that cannot be done. */
void file_share_row(struct file *file);

/* Notes a size that the file had for a reason other than this process's writes. */
static inline void file_explain_size(struct file *file, uint64_t size)
{
    if (size > file->row->size_explained)
        file->row->size_explained = size;
}

/* Marks a file whose structure a library has changed in memory, and has not yet written. */
static inline void file_note_unflushed(struct file *file)
{
    set_flags(&file->row->flags, FILE_UNFLUSHED);
}

static inline void file_note_flushed(struct file *file)
{
    if (unlikely(file->row->flags & FILE_UNFLUSHED))
        __atomic_and_fetch(&file->row->flags, ~(uint64_t)FILE_UNFLUSHED, __ATOMIC_RELAXED);
}

/* Notes that an upper layer has opened a descriptor or an MPI file on the file. */
static inline void file_hold(struct file *file)
{
    __atomic_add_fetch(&file->holders, 1, __ATOMIC_RELAXED);
}

/* Undoes file_hold(). A library flushes a file before it closes its last descriptor or MPI file. */
static inline void file_release(struct file *file)
{
    if (!__atomic_sub_fetch(&file->holders, 1, __ATOMIC_RELAXED))
        file_note_flushed(file);
}

/* The slow path of file_may_be_data(). */
bool file_classify(struct file *file);

/* False for a file that reports will hide, as far as one process can tell. */
static inline bool file_may_be_data(struct file *file)
{
    return likely(file->data_state == MAY_BE_DATA) || file_classify(file);
}

void files_note_working_directory(void);

/* Starts afresh, at the start of a process and in a forked child. */
void files_reset(void);

#endif
