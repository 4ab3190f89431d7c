/* POSIX calls that another thread makes for a call which is waiting for them.
 *
 * MPI hands nonblocking requests, and parts of some collective calls, to glibc's AIO threads. While
 * the program's thread waits for those, both threads are in a call, and the time would count twice:
 * as POSIX's, and as the waiting layer's own. So that part of a helper's call is treated as if it
 * had been made inside the waiting call. If several threads wait at once, only the last to begin is
 * known. */
#ifndef IOLEDGER_RUNTIME_CORE_HELPER_THREADS_H
#define IOLEDGER_RUNTIME_CORE_HELPER_THREADS_H

#include "runtime/core/counters.h"

struct awaiting_call {
    uint64_t since; /* 0 if no call is waiting */
    enum layer layer;
    const struct thread_state *thread;
    uint64_t overlap;            /* the ticks since then in which some helper was in a call */
    uint64_t covered;            /* the end of the last of those calls */
    uint64_t waits[SPLIT_PARTS]; /* the parts of those in which the helpers were off a processor */
};

extern struct awaiting_call awaiting_call __attribute__((visibility("hidden")));

/* Call these after timed_call_begin() and after timed_call_end(), for a call that may wait for
 * helpers. The second returns the call's time in lower layers, with theirs. */
void helpers_begin_awaiting(const struct timed_call *timed);
uint64_t helpers_end_awaiting(const struct timed_call *timed);

/* The slow path of helpers_note_transfer(). */
void helpers_count_overlap(const struct timed_call *timed, enum layer caller);

/* Call this before a POSIX transfer is counted. `caller` is the layer that opened its descriptor.
 */
ALWAYS_INLINE void helpers_note_transfer(const struct timed_call *timed, enum layer caller)
{
    if (unlikely(awaiting_call.since))
        helpers_count_overlap(ASIDE(timed), caller);
}

#endif
