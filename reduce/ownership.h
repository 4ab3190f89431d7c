/* Whose log it is that a job finds at its destination, and whether that log is complete.
 *
 * A host cannot ask the others, so it decides both from the processes in the logs: their job keys,
 * their ranks and the times at which they ran. publish.h says what is then done with the log. */
#ifndef IOLEDGER_REDUCE_OWNERSHIP_H
#define IOLEDGER_REDUCE_OWNERSHIP_H

#include "records/log.h"

enum log_owner {
    OWNER_SAME_JOB,
    OWNER_EARLIER_JOB,
    OWNER_EARLIER_START,  /* an earlier run of our job, which was then requeued */
    OWNER_CONCURRENT_JOB, /* another job, which ran at the same time as ours or later */
};

/* Says how the log `theirs` is related to `ours`. Neither log may be empty. */
enum log_owner owner_of(const struct log *ours, const struct log *theirs);

/* Whether a log's digest is enough to tell that its owner is OWNER_EARLIER_JOB. */
bool is_digest_of_earlier_job(const struct log *ours, byte_array digest);

/* Whether the job's outermost `ioledger run` is among the log's processes. */
bool has_run_command(const struct log *log);

/* Whether some of the log's processes were started by an `ioledger run` that is not yet in the
 * log. */
bool awaits_run_command(const struct log *log);

struct completeness {
    bool is_settled; /* no host has anything to add */
    /* Other processes may have taken themselves for the whole job, and written a log of their own.
     */
    bool may_be_split;
    bool awaits_hosts; /* ranks are missing, or running */
    bool is_empty;     /* the log has only the launcher's processes */
    bool has_failed;   /* a process was cut short, or the job's status is not 0 */
};

/* The log must have been through merge_processes(). */
struct completeness completeness_of(const struct log *log);

/* Whether every rank of a step has ended, or was copied after a warning that the step is ending.
 * The log must have been through merge_processes(). */
bool has_final_counts_of_step(const struct log *log, uint64_t step_key);

#endif
