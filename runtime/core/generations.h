/* Keeping memory in bounds for a program that makes a file anew under one name, again and again, as
 * for a checkpoint, a lock or a database's journal.
 *
 * Each such generation is a new file, and only its removal shows which path it ends under. A report
 * adds up all the files that end under one path. So when a path has been removed several times,
 * the counts of each further generation are moved to rows of an earlier one, and its emptied
 * counters are handed on to the thread's next new file. Only a small row stays, by which other
 * processes' rows for that generation are recognised.
 *
 * This is done for files that only one thread has come across, and only at POSIX, once their last
 * descriptor is closed. Each count is moved by itself, between rows that a report adds up, so a
 * kill may come at any point. */
#ifndef IOLEDGER_RUNTIME_CORE_GENERATIONS_H
#define IOLEDGER_RUNTIME_CORE_GENERATIONS_H

#include "runtime/core/counters.h"

/* Call this when a file has been removed, and the call has been counted. */
void generations_note_removal(struct thread_state *thread, struct file *file);

/* Call this when a file that has an `earlier` one has been closed, and the call has been counted.
 */
void generations_retire(struct thread_state *thread, struct file *file);

/* Emptied counters, with their rows, that are now the file's; or NULL. They are for POSIX. */
struct file_counters *generations_hand_on(struct thread_state *thread, struct file *file);

/* Notes a row of the counters that is neither their own nor among the operations at hand. */
void generations_note_row(struct file_counters *counters, void *row);

void generations_after_fork(void);

#endif
