/* The collector of an outermost `ioledger run`.
 *
 * It is a child of `run`, so that `run` can wait for the job and give its status whatever becomes
 * of the log. If it dies, a second one writes the log from the spools when the job has ended. */
#ifndef IOLEDGER_TOOLS_OWN_COLLECTOR_H
#define IOLEDGER_TOOLS_OWN_COLLECTOR_H

#include "job/job.h"
#include "reduce/process_list.h"

#include <sys/types.h>

struct own_collector {
    pid_t pid;
    /* Shutting this down tells the collector that the command has ended. Closing a pipe would not
     * do so at once, since the relay's second child has a copy. */
    int socket;
    struct process_list process_list; /* kept open for a second collector */
};

/* Call this once the command has started. `notifications` is the socket on which the job's
 * processes ask for checkpoints. It stays the caller's to close, and `process_list` is taken over.
 */
struct own_collector own_collector_start(struct job *job, int notifications,
                                         struct process_list process_list, bool is_quiet);

/* Call this once the command has ended. It waits for the log. */
void own_collector_finish(struct own_collector collector, struct job *job);

/* Starts the host's detached collector in place of an own one, or tells the user why it cannot. */
void start_detached_collector(const struct job *job);

#endif
