/* The POSIX layer: counts a process's calls of libc's file functions, by file.
 *
 * Many of those functions differ only in the order of their arguments. One wrapper therefore serves
 * a whole family, and the function's row in calls.def tells it where each argument is. */
#ifndef IOLEDGER_POSIX_POSIX_H
#define IOLEDGER_POSIX_POSIX_H

#include "runtime/attach/call.h"

#define OWN_ROW struct posix_row

/* A row of calls.def. */
struct posix_call {
    wrapper *wrapper;
    uint16_t counter; /* the counter that the call adds to, as an offset in the layer's row */
    uint8_t direction;
    uint8_t traits;
    /* Positions of arguments, counted from 1; 0 if the function has no such argument. */
    uint8_t descriptor, last_descriptor, directory, path, flags, offset, size, status;
    uint8_t source_position, target_position; /* pointers to offsets, which a copy advances */
    uint8_t target_descriptor, target_directory, target_path;
};

static inline const struct posix_call *posix_call_of(const struct hook *hook)
{
    return (const struct posix_call *)hook->row;
}

/* In a forked child, forgets which files the descriptors refer to, because the records of those
 * files are the parent's. */
void posix_after_fork(void);

/* A forked child goes on using its parent's mappings. It calls the first function while it still
 * has the parent's spool, and the second once it has its own. */
void mappings_leave_parent(void);
void mappings_join_child(void);

/* These two settle the counts of the mappings and queues that are left as the process ends. */
void mappings_finish(void);
void queues_finish(void);

/* These two tell io_uring.c where a ring is mapped. The first returns false if `fd` is none. */
bool ring_notice_mapping(int fd, struct span mapping, uint64_t offset);
void rings_notice_unmapping(struct hook *hook, const struct arguments *arguments, word start,
                            word end);

/* Notes that all that the process's threads had written to the file by `start` is on storage. */
struct file;
void posix_note_synced(struct file *file, uint64_t start);
bool posix_has_unsynced_writes(const struct file *file);

/* Calls posix_notice_unused_file() for the files that the process has opened and not closed. */
void posix_notice_open_files(void);

/* On the import route, flags the files behind the standard streams that were used. */
void posix_notice_standard_streams(void);

enum posix_trait {
    UNSEEN_BY_KERNEL_COUNTS = 1 << 0, /* /proc/PID/io leaves out the bytes that the call moves */
    DIRECTORY_STREAM = 1 << 1,        /* the argument is a DIR, not a FILE */
    ON_THE_LINK = 1 << 2,             /* a symbolic link at the end of the path is not followed */
    CHANGES_DIRECTORY = 1 << 3,
};

/* opening.c */
direct_wrapper posix_open_directly, posix_close_directly;
wrapper posix_close_range, posix_duplicate, posix_control;
/* data.c */
direct_wrapper posix_transfer_directly;
wrapper posix_transfer_vector, posix_copy, posix_aio_return;
/* metadata.c */
direct_wrapper posix_seek_directly, posix_stat_directly;
wrapper posix_on_descriptor, posix_sync, posix_sync_all, posix_truncate;
wrapper posix_remove, posix_rename, posix_link;
/* names.c */
wrapper posix_on_name, posix_read_directory, posix_read_entry;
/* mapping_calls.c, and mappings.c */
wrapper posix_map, posix_unmap, posix_remap, posix_advise_on_memory, posix_sync_mapping;
/* Call this before a part of a file is cut off or made a hole. `fd` may be -1, and `length`
 * UNKNOWN. */
void mappings_before_cut(const struct file *file, int fd, uint64_t offset, uint64_t length);
/* Call this after O_TRUNC has emptied a file. What had been touched there can no longer be told. */
void mappings_note_emptied(const struct file *file);
/* io_uring.c and kernel_aio.c */
wrapper posix_ring_set_up, posix_ring_enter, posix_ring_register, posix_notice_ring;
wrapper posix_aio_set_up, posix_aio_submit, posix_aio_wait, posix_aio_destroy;
wrapper posix_notice_kernel_aio;
/* bypasses.c */
void posix_notice_unknown_mapping(int fd);
/* A library that hides a liburing inside it makes rings without passing any hook. That may be why
 * no data has moved in a file that the program has opened, so this looks for signs of a ring. */
void posix_notice_unused_file(struct file *file);
wrapper posix_notice_clone, posix_notice_stream, posix_close_stream, posix_notice_shared_memory;

#endif
