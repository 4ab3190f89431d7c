/* Finding the absolute path of a descriptor or a name, by raw system calls and without the heap.
 *
 * Each function that returns a bool fills a buffer of PATH_MAX bytes, and is false if it cannot. */
#ifndef IOLEDGER_CORE_PATHS_H
#define IOLEDGER_CORE_PATHS_H

#include <stdbool.h>
#include <stdint.h>

#define PATH_DELETED " (deleted)" /* what the kernel adds to the path of a removed file */

/* Lends a buffer of PATH_MAX bytes, which would be too large for a signal handler's stack. NULL if
 * there is no memory. */
char *path_borrow(void);
void path_return(char *path);

/* The path of a descriptor, with links resolved. A descriptor that is not a file gets the kernel's
 * name for it, such as "pipe:[7]". */
bool path_of_descriptor(int fd, bool is_deleted, char *path);

/* The path of the directory that a name is in, with links resolved. */
bool path_of_parent(int directory, const char *name, char *path);

/* The path for a name that need not exist. The links in its directory are resolved, if the
 * directory exists. A URL stays a URL. */
bool path_of_absent(int directory, const char *name, char *path);

/* The name joined to its directory's path, and nothing resolved. */
bool path_by_spelling(int directory, const char *name, char *path);

/* Appends a name to the path that the buffer holds, leaving out empty and "." parts. */
bool path_join(char *path, const char *name);

/* Makes up a path from the inode and the name, where the real one is longer than the kernel will
 * give. */
bool path_placeholder(uint64_t inode, const char *name, char *path);

#endif
