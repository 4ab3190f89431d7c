/* Finding out what a job's threads do while they are on a processor, from outside their processes.
 *
 * No hook can time the formatting of text, a compressor or a binding's own code, nor tell a
 * library's work from its spinning. So a thread of the host's collector samples the busy threads of
 * the processes that have spools in the job's directory. It changes nothing in them, and a process
 * that ends soon is never touched. The results join the log when a spool is harvested. */
#ifndef IOLEDGER_SAMPLER_SAMPLER_H
#define IOLEDGER_SAMPLER_SAMPLER_H

#include "base/heap.h"
#include "records/rows.h"

struct sampler;

/* What is known of one process so far. */
struct sampled {
    enum sampling sampling;
    ARRAY(struct outer_samples_row) outside;
    ARRAY(struct inner_samples_row) inside; /* by file */
};

static inline void sampled_free(struct sampled *sampled)
{
    free(sampled->outside.items);
    free(sampled->inside.items);
}

/* Starts the thread, unless IOLEDGER_SAMPLE is 0. It runs until the process ends. `directory` must
 * last as long.
 *
 * `job_end` is -1, or a descriptor that is readable once the job has ended. This then first waits a
 * few milliseconds, so that a job too short to be sampled does not pay for a thread. */
struct sampler *sampler_start(const char *directory, int job_end);

/* Returns a copy of the results for the process that has this spool. `sampler` may be NULL. */
struct sampled sampler_results(struct sampler *sampler, const char *spool_path);

#endif
