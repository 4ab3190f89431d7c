/* The POSIX layer. */
#ifndef IOLEDGER_POSIX_POSIX_H
#define IOLEDGER_POSIX_POSIX_H

#include "runtime/attach/call.h"

extern const struct call posix_calls[];

/* Forgets which files the descriptors lead to: those records were the parent's. */
void posix_after_fork(void);

/* On the import route, flags the files behind the standard streams that were used. */
void posix_notice_standard_streams(void);

enum posix_trait {
    UNSEEN_BY_KERNEL_COUNTS = 1 << 0, /* /proc/PID/io leaves its bytes out */
    DIRECTORY_STREAM = 1 << 1,
};

/* opening.c */
wrapper posix_open, posix_close, posix_close_range, posix_duplicate, posix_control;
/* data.c */
direct_wrapper posix_transfer_directly;
wrapper posix_transfer_vector, posix_copy, posix_aio_return;
/* metadata.c */
wrapper posix_seek, posix_on_descriptor, posix_truncate, posix_stat;
wrapper posix_remove, posix_rename, posix_link, posix_change_directory;
/* bypasses.c */
wrapper posix_notice_mapping, posix_notice_clone, posix_notice_raw_call, posix_notice_kernel_aio;
wrapper posix_notice_ring, posix_notice_stream, posix_close_stream;

#endif
