/* A file's handle, from name_to_handle_at(). It tells the file from others that have had or will
 * have its inode. */
#ifndef IOLEDGER_CORE_INODES_H
#define IOLEDGER_CORE_INODES_H

#include <stdint.h>

struct inode_handle {
    uint64_t generation; /* a hash of the handle; 0 if the file system gives none */
    uint64_t inode;      /* 0 unless the handle is of a type that is known to hold the number */
    int mount;           /* the kernel's id for the mount that the file was reached through */
};

/* An empty name means the descriptor itself. A link at the end of a name is not followed. */
struct inode_handle inode_handle_of(int fd, const char *name);

#endif
