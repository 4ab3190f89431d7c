/* Sharing independent pieces of work among the processors. This is for the command and the library,
 * and never for the runtime. */
#ifndef IOLEDGER_BASE_PARALLEL_H
#define IOLEDGER_BASE_PARALLEL_H

#include <stddef.h>

enum {
    MOST_THREADS = 8, /* a login node is shared with other users */
    ITEMS_IN_A_RUN = 2048,
};

/* Calls work(data, i) for each i below `count`, in any order and on several threads, and returns
 * when all are done. The caller's thread takes part, and does all if no other can start. If memory
 * runs out in any call, the rest are left undone, and the caller runs out of memory. */
void in_parallel(size_t count, void (*work)(void *data, size_t index), void *data);

/* The same for items that are too quick to be handed out singly. Each call gets the items from
 * `first` up to `end`, which are ITEMS_IN_A_RUN except at the end. */
void in_parallel_runs(size_t count, void (*work)(void *data, size_t first, size_t end), void *data);

/* Within such work, only one thread at a time is between these two. Pairs must not be nested.
 * Outside it they do nothing. */
void parallel_lock(void);
void parallel_unlock(void);

#endif
