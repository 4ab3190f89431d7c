/* Keeping memory small for a program that uses very many datasets, each for a short while.
 *
 * A dataset has a large row of its own, and a small one for each function and line that used it.
 * Once a thread has met some thousands of datasets, the rows of each further one are kept in one of
 * a few places that are used in turn. When a place is needed again, its rows are packed to a
 * quarter of their size (records/packed_row.h), and their room goes to the new dataset.
 *
 * A dataset that is used after that gets ordinary rows beside the packed ones, and keeps them. It
 * then saves nothing, but no loop can make the spool grow. */
#ifndef IOLEDGER_RUNTIME_CORE_RECENT_DATASETS_H
#define IOLEDGER_RUNTIME_CORE_RECENT_DATASETS_H

#include "runtime/core/counters.h"

/* A layer's hold on one thread's row for one dataset. While the row is packed, `thread` is NULL, so
 * that one test on the hot path covers that too. */
struct dataset_row_holder {
    const struct thread_state *thread;
    const struct thread_state *owner; /* the same thread, whether the row is packed or not */
    struct packed_row *packed;
};

/* Adds the thread's row for a dataset that is new to it, and fills in the holder. Returns the row
 * in the spool, or NULL. The row may be packed in any later call of this function. */
void *recent_datasets_add(struct thread_state *thread, struct dataset_row_holder *holder,
                          enum table table, const struct dataset_row *row);

/* Returns a row, which will not be packed again, with all that the holder's packed one had; or
 * NULL. */
void *recent_datasets_restore(struct dataset_row_holder *holder);

/* These two find or add a row for the calls on one of the thread's recent datasets. They return
 * NULL for any other dataset, or if its place is full. A site must have a stack. */
struct operation_row *recent_datasets_operation(struct thread_state *thread,
                                                const struct operation_row *wanted);
struct site_row *recent_datasets_site(struct file_counters *counters, union cell dataset);

#endif
