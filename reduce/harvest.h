/* Harvesting a spool: turning it into one process of a log.
 *
 * Each thread counts into rows of its own, so a spool has many rows with the same key, in no useful
 * order. They are sorted by file and table, and those with equal keys are merged. In the result,
 * each file's rows follow its file row.
 *
 * This happens on the process's host, so it also adds what only that host can tell: mounts, file
 * sizes, stripes and the names of call sites. */
#ifndef IOLEDGER_REDUCE_HARVEST_H
#define IOLEDGER_REDUCE_HARVEST_H

#include "model/call_paths.h"
#include "records/log.h"
#include "records/spool_reader.h"
#include "sampler/sampler.h"

/* How much is looked up on the host, besides reading the spool. */
enum harvest_depth {
    HARVEST_SPOOL_ONLY,
    HARVEST_WITH_FILES,    /* mounts, sizes, stripes and the user's name */
    HARVEST_WITH_PROGRAMS, /* also the names of call sites, from the programs' own files */
};

/* How to mark the copy of a process that is still running. */
struct live_copy {
    uint64_t interval; /* the time within which a later copy is due, or 0 */
    uint64_t flags;    /* bits of enum process_flag to set */
};

/* Looks up what every harvest on this host needs, so that the job's end does not wait for that. */
void harvest_prepare(void);

/* Adds the spool's process to the log, with the samples of it, which may be NULL. False, with the
 * log unchanged, if the spool is corrupt. The work of in_parallel() may call this, each piece with
 * a log of its own. */
bool harvest_spool(struct log *log, const struct spool_reader *spool, enum harvest_depth depth,
                   struct live_copy copy, const struct sampled *sampled, struct error *error);

#endif
