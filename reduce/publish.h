/* Adding a host's part to the job's log, on a file system that other hosts share.
 *
 * Each host drops its part into a staging directory beside the log. Whoever holds the lock there
 * merges every part that has arrived, so a thousand hosts cause a few merges and not a thousand. */
#ifndef IOLEDGER_REDUCE_PUBLISH_H
#define IOLEDGER_REDUCE_PUBLISH_H

#include "records/log.h"

/* `target` is the log, or with a final '/' the directory for one named after the job. A log there
 * from the same job is added to, and one from an earlier job is replaced. That of a job which ran
 * at the same time stays, and ours takes a default name. So it does if the collector
 * `is_lingering`, with nobody waiting for it, and finds a later job's log.
 *
 * Returns the log's path, or NULL. `log` then holds the whole job so far, unless `*is_whole` is
 * false because another host did the merging. */
char *publish(struct log *log, const char *target, bool is_lingering, bool *is_whole,
              struct error *error);

/* Whether a log could be written there; if not, why. */
bool publish_is_possible(const char *target, struct error *error);

#endif
