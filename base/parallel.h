/* Sharing independent pieces of work among the processors. This is for the command and the library,
 * and never for the runtime. */
#ifndef IOLEDGER_BASE_PARALLEL_H
#define IOLEDGER_BASE_PARALLEL_H

#include <stddef.h>

enum {
    MOST_THREADS = 8 /* a login node is shared with other users */
};

/* Calls work(data, i) for each i below `count`, in any order and on several threads, and returns
 * when all are done. The caller's thread takes part, and does all if no other can start. If memory
 * runs out in any call, the rest are left undone, and the caller runs out of memory. */
void in_parallel(size_t count, void (*work)(void *data, size_t index), void *data);

#endif
