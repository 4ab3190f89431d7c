/* Which file system a file is on, and whether that is local to this host.
 *
 * /tmp/x on two hosts is two files, but /home/x is usually one. So each file is looked up in
 * /proc/self/mountinfo, and one on a local type of file system gets a volume: a number for that
 * file system under that kernel. model/identity.h uses the volume to keep such files apart. */
#ifndef IOLEDGER_REDUCE_MOUNTS_H
#define IOLEDGER_REDUCE_MOUNTS_H

#include "records/rows.h"

struct mount_table {
    struct mount *items;
    size_t count;
    /* Identifies the kernel that a process ran on: a hash of the boot id, or of the host's name if
     * that is not to be had. */
    uint64_t kernel;
};

/* The mounts that there are now, for a process that ran on the host of this name. One thread at a
 * time may call this, and any number may use the result. */
struct mount_table mounts_of_host(const char *host);

/* Fills in the file's mount point, the type of its file system and its volume. */
void mounts_describe(const struct mount_table *table, struct file_row *file);

/* The form that a log has of an identity, on the file system of a file that has been described. */
uint64_t mounts_identity(const struct mount_table *table, const struct file_row *file,
                         uint64_t identity);

#endif
