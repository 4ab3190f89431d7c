/* The file systems that this host has mounted, and which of them are its own. */
#ifndef IOLEDGER_REDUCE_MOUNTS_H
#define IOLEDGER_REDUCE_MOUNTS_H

#include "records/rows.h"

/* Comes before the files of each process, with the name of the host that it ran on. */
void mounts_prepare(const char *host);

/* Fills in its mount point, its type and its volume. */
void mounts_describe(struct file_row *file);

#endif
