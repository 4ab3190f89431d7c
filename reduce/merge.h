/* Reading logs, spools and directories of them into one log.
 *
 * There is one way to merge, whether of spools into a part, of parts into a log, or at each node of
 * the MPI reducer: the union of two sets of processes. So neither order nor grouping changes the
 * result, and merging something twice does no harm. This module appends the inputs' processes, and
 * merge_processes() then drops the duplicates. */
#ifndef IOLEDGER_REDUCE_MERGE_H
#define IOLEDGER_REDUCE_MERGE_H

#include "model/processes.h"
#include "reduce/harvest.h"
#include "reduce/path_list.h"

struct merge {
    struct log log;
    enum harvest_depth depth;
    bool salvages;      /* skip a damaged input, and mark the log as having lost calls */
    text_store skipped; /* a message for each input that was skipped */
    path_list finished; /* job directories that were read, and that nothing uses any more */
    struct live_copy copy;
    struct sampler *sampler; /* that has watched the spools' processes, or NULL */
};

/* Adds a log, a spool, or the logs and spools in a directory. */
bool merge_input(struct merge *merge, const char *path, struct error *error);

/* Adds the spools in their order, and reads them on several processors. One that is damaged is
 * treated as `salvages` says, without an error. */
void merge_spools(struct merge *merge, char *const *paths, size_t count);

/* Adds a placeholder for a process whose records, at `path`, could not be read. */
void merge_note_loss(struct log *log, const char *path);

/* Adds a placeholder for a process whose spool, at `path`, is of another version of ioledger. */
void merge_note_other_release(struct log *log, const char *path, uint64_t job, const char *host);

#endif
