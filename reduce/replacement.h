/* Deciding whether an output may replace the file that is at its path.
 *
 * A slip on the command line must not cost the user a file. So no output replaces one of the
 * command's inputs, a log replaces nothing but a log, and nothing else replaces a log. Each spares_
 * function checks one such rule, and returns false, with the reason, if the file at `path` has to
 * stay. */
#ifndef IOLEDGER_REDUCE_REPLACEMENT_H
#define IOLEDGER_REDUCE_REPLACEMENT_H

#include "records/log.h"

/* Checks that `path` is not the file `input`, which may be NULL. */
bool spares_input(const char *path, const char *input, struct error *error);

/* Checks that `path` is not a log. This is for the other outputs: a page, an export or a hints
 * file. */
bool spares_logs(const char *path, struct error *error);

/* Checks that a log may be written to `path`: it is new, empty, a stream or a log. */
bool spares_other_files(const char *path, struct error *error);

/* Like spares_other_files(). Unless `is_forced`, also checks that a log at `path` holds no process
 * that `log` lacks. */
bool spares_other_jobs(const char *path, const struct log *log, bool is_forced,
                       struct error *error);

/* If the log at `path` is of the same job as `log`, adds its processes to `log`, which must have
 * been through merge_processes(). Returns how many were new. */
size_t take_in_same_job(struct log *log, const char *path);

/* Whether one of the log's processes opened the file for writing, and it is not the job's own log.
 */
bool is_written_by_job(const char *path, const struct log *log);

#endif
