/* Reading a Darshan log as if it were one of ioledger's.
 *
 * Each rank that has records of its own becomes a process. The records of files that all ranks used
 * are sums, and go to one more process row, which has `summed_ranks`. What Darshan did not record
 * is UNKNOWN. docs/darshan.md says what each counter becomes. */
#ifndef IOLEDGER_DARSHAN_IMPORT_H
#define IOLEDGER_DARSHAN_IMPORT_H

#include "records/log.h"

extern const struct other_format darshan_format;

/* As log_read(), for a log of ioledger's or of Darshan's. */
static inline bool log_read_any(struct log *log, const char *path, struct error *error)
{
    return log_read_either(log, path, &darshan_format, error);
}

#endif
