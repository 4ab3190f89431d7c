/* Asking this host about a job's files, users and processes.
 *
 * Some facts are too expensive for the application to look up, or are final only after it has
 * ended: a file's size and stripes, a library's real path, the user's name. The collector looks
 * them up instead, and keeps the answers that every rank would ask for again. The work of
 * in_parallel() may call these functions. */
#ifndef IOLEDGER_REDUCE_HOST_H
#define IOLEDGER_REDUCE_HOST_H

#include "base/heap.h"
#include "records/rows.h"

#include <stdbool.h>

/* Fills in the final size of a file that was opened for writing. If some layers were `blocked`,
 * that is, could not be hooked, does so for any file that was opened, and also checks whether it is
 * in one of their formats. */
void host_check_file(struct file_row *file, layer_set blocked);

/* Appends the rows of the file's stripes, if it has any. The file system is asked once for each
 * file. The long list of storage targets is left out once it has gone to a process that has ended,
 * which `is_final` says. */
void host_put_stripes(byte_array *rows, const struct file_row *file, bool is_final);

/* Returns the path with symbolic links resolved, or "" if it has none or does not exist. Answers
 * are cached. */
const char *host_resolve(const char *path);

/* Returns the name of a user, or "". The last answer is cached. */
const char *host_user_name(uint64_t uid);

/* Returns the latest time, since 1970, at which the process may have been created; or UNKNOWN. */
uint64_t host_birth_of(uint64_t pid);

/* Whether the process that had this id at the time `born_by`, since 1970, is still there and is no
 * zombie. */
bool host_has_process(uint64_t pid, uint64_t born_by);

#endif
