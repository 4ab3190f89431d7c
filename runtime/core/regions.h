/* The regions that a program marks (library/include/ioledger/regions.h).
 *
 * A thread has separate counters for each region, so a call costs the same inside one. A mark only
 * changes the thread's region, and empties its cache of counters. */
#ifndef IOLEDGER_RUNTIME_CORE_REGIONS_H
#define IOLEDGER_RUNTIME_CORE_REGIONS_H

#include "runtime/core/thread.h"

/* One thread's record of one region, at one place among the others. */
struct region {
    union cell path; /* outer/inner */
    struct region_row *row;
    struct region *outer;
    struct region *last_inner; /* the likeliest to be entered next */
    const char *name;
    size_t length;
    uint64_t entered;
    unsigned depth;
    bool is_inherited; /* it was entered before this process was forked */
};

static inline union cell region_of(const struct thread_state *thread)
{
    return thread->regions.current ? thread->regions.current->path : (union cell){0};
}

/* Answers a prctl by which a program asks for one of the functions on regions. */
void regions_answer(int request, void *answer);

/* Counts the time of the regions that a thread leaves open, as it ends the process. */
void regions_finish(struct thread_state *thread);

/* Leaves the regions of a thread that has ended, at some time that is not known. */
void regions_abandon(struct thread_state *thread);

/* A forked child is inside the regions that its parent's thread was in. The first is called while
 * the parent's records are still there. */
void regions_leave_parent(void);
void regions_join_child(void);

#endif
