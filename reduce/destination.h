/* Where a job's log goes, under which name, and who may read it.
 *
 * A user names a file, or a directory in which the log gets a default name. A cluster's
 * administrators may give a pattern such as /logs/%u/%Y/%m, whose directories are made on demand.
 * Hosts must agree on a directory before they know when the job started, so the destination is
 * split in two: the base, which comes before any date, and the default name below it.
 * docs/settings.md has the rules. */
#ifndef IOLEDGER_REDUCE_DESTINATION_H
#define IOLEDGER_REDUCE_DESTINATION_H

#include "base/output.h"
#include "records/log.h"

#include <sys/types.h>

struct destination {
    const char *target;    /* the log, or with a final '/' the directory or the pattern for it */
    char *const *settings; /* an environment; NULL is an empty one */
};

/* False, with the reason, if one of the settings on logs is invalid. An invalid setting is
 * ignored. */
bool destination_check(const struct destination *destination, struct error *error);

/* Whether the target is a directory or a pattern, so that the log gets a default name. */
bool destination_is_directory(const struct destination *destination);

/* Whether the destination is among a cluster's central logs, where other users write too. */
bool destination_is_private(const struct destination *destination);

/* Returns the directory that all hosts agree on, with a final '/': the log's directory, or with a
 * pattern the part of it before any date. Makes the directories that a pattern names up to there.
 * NULL on failure. */
const char *destination_base(const struct destination *destination, text_store *texts,
                             struct error *error);

/* Returns the default name of a merged log, relative to the base, in characters that any file
 * system accepts. The name ends with destination_ending(). */
const char *destination_name(const struct destination *destination, text_store *texts,
                             const struct log *log);

/* Returns "-KEY.iol", by which a job's log can be found whatever the rest of its name. */
const char *destination_ending(text_store *texts, const struct log *log);

/* Writes a log to `temporary`, which must be in the base, and makes the directories between the
 * base and `path`. The caller then commits the output, which replaces `path` atomically, or
 * abandons it. */
bool destination_draft(struct output *output, const struct destination *destination,
                       const char *temporary, const char *path, byte_array bytes,
                       struct error *error);

/* Whether IOLEDGER_SKIP or IOLEDGER_SKIP_BELOW says that the job in this merged log is to have no
 * log. Missing ranks rule that out, unless `were_others_skipped`. */
bool destination_skips(const struct destination *destination, const struct log *log,
                       bool were_others_skipped);

/* False, with the reason, if a log could not be written to the destination. */
bool destination_is_writable(const struct destination *destination, struct error *error);

/* Saves the destination in the job's directory, for whoever completes the log if the collector is
 * killed. */
void destination_save(const struct destination *destination, const char *job_directory);

/* Reads what destination_save() wrote. False if there is nothing valid. The target and the settings
 * then belong to `texts`. */
bool destination_load(struct destination *destination, text_store *texts,
                      const char *job_directory);

#endif
