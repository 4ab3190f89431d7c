/* Gathering one job's spools on one host, until none of the job's processes is left there.
 *
 * THE PROBLEM. Processes start and end at any time, and may be killed without notice. So may the
 * collector. No process's records may be lost through that, or be counted twice.
 *
 * THE LOCKS. A process holds a lock on its spool for as long as it has the file mapped, so a spool
 * that has been filled in and is not locked is final, however its process ended. The collector
 * holds a lock on the job's directory, which keeps a second collector and recovery away.
 *
 * THE CYCLE. The caller repeats the following:
 *
 * 1. collector_sweep() reads the spools of the processes that have ended into `log`.
 * 2. collector_checkpoint() or collector_publish() adds `log` to the job's log (publish.h),
 *    together with a copy of each process that is still running, and a placeholder row for each
 *    process that is known to have started and has left no spool.
 * 3. When no process is alive and all is published, collector_leave() removes the directory. If a
 *    process has arrived meanwhile, that fails, and the cycle goes on.
 *
 * SAFETY. A spool is removed only after its records are in a part file in the same directory, or
 * have been published. Whoever opens the directory after a kill therefore finds all that is not yet
 * in the log (recovery.h). Publishing a process twice does no harm, because merging keeps only the
 * latest copy of each (merge.h). */
#ifndef IOLEDGER_REDUCE_COLLECTOR_H
#define IOLEDGER_REDUCE_COLLECTOR_H

#include "base/map.h"
#include "reduce/merge.h"
#include "reduce/process_list.h"
#include "reduce/publish.h"

struct collector {
    const char *directory;
    struct publisher publisher;
    int lock;                 /* the directory, open and locked */
    struct log log;           /* the processes that have ended */
    size_t saved;             /* how many of the processes in `log` no longer need their spools */
    path_list harvested;      /* the spools of the other processes in `log` */
    struct map known;         /* the paths in `harvested`, for looking up */
    path_list other_versions; /* spools of another version of ioledger, which stay */
    ARRAY(uint64_t) exiting;  /* ids of processes that have said that they are exiting */
    bool is_awaited;          /* one of those is waiting for the log, and will pass on a warning */
    struct process_list process_list;
    struct sampler *sampler;    /* NULL in recovery */
    struct live_copy copy;      /* how to mark the processes that are running */
    bool is_current;            /* the last publication had every process, and all had ended */
    bool have_tasks_ended;      /* see collector_note_tasks_ended() */
    bool is_in_trouble;         /* the step has been told to end, or is failing */
    struct publication outcome; /* the result of the last publication */
    struct log published;       /* if outcome.path is set, the whole job as it was written */
    text_store problems;        /* messages for the user */
};

/* Locks the directory, and reads the parts that an earlier collector left there. The job's own
 * collector sets `waits`: it waits for the lock, and saves the destination in the directory.
 * Recovery does not, and gets false if another collector has the lock. */
bool collector_open(struct collector *collector, const char *directory,
                    struct destination destination, bool waits);

/* Reads the spools of the processes that have ended. True if any process is still alive. */
bool collector_sweep(struct collector *collector);

/* Call this after a sweep, when Slurm's last task on this host has ended well. Processes that are
 * still alive were only left in the background, and Slurm will kill them, so they are marked
 * PROCESS_LEFT_BEHIND from now on. */
void collector_note_tasks_ended(struct collector *collector);

/* A quicker test than a sweep, which reads no records. True if some process is certainly alive;
 * after false, only a sweep can tell. */
bool collector_has_live_process(const struct collector *collector);

/* Publishes the processes that have ended, and those that are running as they are now. False if
 * that failed. */
bool collector_checkpoint(struct collector *collector, enum publish_mode mode, struct error *error);

/* Like collector_checkpoint(), for what may be the last time. If the log cannot go to its
 * destination, it goes beside the job's directory, and `problems` says so. False if there is no log
 * at all. */
bool collector_publish(struct collector *collector, enum publish_mode mode);

/* Call this after publishing. It removes the spools that were published, and then the directory.
 * False if a process is still there, perhaps one that has only just arrived. */
bool collector_leave(struct collector *collector);

void collector_free(struct collector *collector);

#endif
