/* The list of a job's processes that have started on this host.
 *
 * A process may fail to get a spool, or its spool may be removed. The log must then say that its
 * calls are lost, and not simply lack it. So each process appends a line to a file in the job's
 * directory, with its id, job key, start time, process id, birth time, parent, step, rank, number
 * of ranks, flags and program. A process that cannot write leaves the line as the target of a
 * symbolic link instead. The collector holds the file open, so the list outlasts even the removal
 * of the whole directory. */
#ifndef IOLEDGER_REDUCE_PROCESS_LIST_H
#define IOLEDGER_REDUCE_PROCESS_LIST_H

#include "records/log.h"

/* All zeros is a process list that has not been opened. */
struct process_list {
    bool is_open;
    int fd;
    byte_array lines;  /* what has been read from the file */
    text_store linked; /* the lines that were found in symbolic links */
};

/* Opens the directory's process list, keeps it open, and reads the lines that are new. */
void process_list_read(struct process_list *process_list, const char *directory);

/* Like process_list_read(), and also reads the lines in symbolic links. */
void process_list_read_all(struct process_list *process_list, const char *directory);

/* Makes the next read start from the beginning, if a forked copy of the list has been read. */
void process_list_rewind(struct process_list *process_list);

/* For each listed process that the log lacks, adds a row which says that its calls are lost. If the
 * process's records turn up later, merging puts them in that row's place. */
void process_list_add_lost(const struct process_list *process_list, const char *directory,
                           struct log *log);

/* Removes the list, and forgets its lines. Call this once all the listed processes are in a log. */
void process_list_clear(struct process_list *process_list, const char *directory);

void process_list_free(struct process_list *process_list);

#endif
