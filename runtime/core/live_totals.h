/* The running totals that a program may ask for while it runs, as the Python package does for a
 * block's figures.
 *
 * A call adds nothing to them. Counters can change only while they are in their thread's cache, so
 * once the program has asked, counters are put on a list as they enter a cache. Each later question
 * takes the changes of those on the list, and so costs only as much as has happened since the last.
 */
#ifndef IOLEDGER_RUNTIME_CORE_LIVE_TOTALS_H
#define IOLEDGER_RUNTIME_CORE_LIVE_TOTALS_H

#include "runtime/core/thread.h"

struct file_counters;

/* To be called when the counters have been put in their thread's cache. */
void live_totals_watch(struct file_counters *counters);

/* Gives what has been done at one layer, by the calling thread and by all threads, with the time in
 * nanoseconds. Only differences between two answers mean anything. Returns the layer's key, "" if
 * it is turned off, or NULL past the last layer. One thread may ask at a time. */
const char *live_totals_give(unsigned layer, uint64_t own[LIVE_FIGURES],
                             uint64_t all[LIVE_FIGURES]);

void live_totals_after_fork(void);

#endif
