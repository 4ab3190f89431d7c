/* The directory in which a user's plans, and the names of call sites, are kept on a host.
 *
 * Only the command writes files there. All that it holds can be made again, so it is emptied when
 * it grows large, and a failure to write is ignored. */
#ifndef IOLEDGER_REDUCE_PLAN_DIRECTORY_H
#define IOLEDGER_REDUCE_PLAN_DIRECTORY_H

#include "base/heap.h"

/* Makes the directory if need be, and locks it until the process ends, so that ranks which start
 * together do the work once. It goes on without the lock after five seconds. False if the directory
 * is not the user's alone. */
bool plan_directory_take(const char *directory);

/* Whether the directory exists, and is the user's alone. */
bool plan_directory_is_safe(const char *directory);

/* Reads a file of the directory, if that too is the user's alone and has at most `most` bytes. */
bool plan_directory_read(const char *path, size_t most, byte_array *contents);

/* Replaces a file of the directory, after making room if need be. */
void plan_directory_write(const char *path, const void *contents, size_t size);

#endif
