/* Gathering one job's spools on one host, until none of its processes is left. */
#ifndef IOLEDGER_REDUCE_COLLECTOR_H
#define IOLEDGER_REDUCE_COLLECTOR_H

#include "base/map.h"
#include "reduce/merge.h"

struct collector {
    const char *directory;
    const char *target;
    const struct binary_reader *binaries;
    int lock; /* on the directory: it tells others that the job is being looked after */
    struct log log;
    size_t saved;         /* processes that are safe in part files */
    path_list harvested;  /* spools whose processes are not, yet */
    struct map known;     /* the same, to look up */
    ARRAY(uint64_t) gone; /* processes that have said goodbye, and may still be exiting */
    text_pool problems;   /* for the user */
};

struct publication {
    char *path;    /* NULL if there is no log */
    bool is_whole; /* the collector's log is the whole job so far */
};

void collector_open(struct collector *collector, const char *directory, const char *target,
                    const struct binary_reader *binaries);

/* Harvests the spools of the processes that have ended. True if any process is still alive. */
bool collector_sweep(struct collector *collector);

/* A quicker look that harvests nothing: true if some process is surely alive. */
bool collector_sees_life(const struct collector *collector);

/* Writes the log, with the processes that are still running as they are now. If it cannot go to
 * the target, it goes beside the job's directory. */
struct publication collector_publish(struct collector *collector, bool is_lingering);

/* Removes the directory. False if a process is in it, perhaps one that has only just arrived. */
bool collector_leave(struct collector *collector);

void collector_free(struct collector *collector);

#endif
