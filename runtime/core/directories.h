/* Guessing a file's path from that of its directory.
 *
 * Asking the kernel for a descriptor's path is the largest cost of a new file. But most files are
 * in a directory that the process has named before, so each directory's path is asked for only
 * once. The directory may have been moved or replaced since, and the name may be a link, so the
 * result is a guess. */
#ifndef IOLEDGER_CORE_DIRECTORIES_H
#define IOLEDGER_CORE_DIRECTORIES_H

#include "runtime/core/files.h"

/* Fills a buffer of PATH_MAX bytes with the guess. False if there is none. */
bool directories_guess_path(struct given_name given, char *path);

/* The same, but false unless the path is found to be that of the file with this status. Apart from
 * installed software, only files on the host's own disks are guessed at, since checking any other
 * might ask a file server. `generation` receives that of inodes.h. */
bool directories_find_path(struct given_name given, const struct stat *status, char *path,
                           uint64_t *generation);

#endif
