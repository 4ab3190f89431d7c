/* Who took part in a job: its processes, ranks and hosts, and which of them were cut short. */
#ifndef IOLEDGER_REDUCE_ROSTER_H
#define IOLEDGER_REDUCE_ROSTER_H

#include "reduce/lineage.h"

/* The rank of a process that has none. */
#define NO_RANK UINT64_MAX

struct roster {
    bool *is_folded;                /* for each process of the log: it is not the job's own */
    const struct process_row *main; /* rank 0's program, which names the job; NULL if none ran */
    uint64_t processes;
    uint64_t hosts;
    uint64_t ranks;
    ARRAY(uint64_t) missing_ranks; /* the first thousand that were started and never reported */
    uint64_t missing_count;
    uint64_t cut_short; /* processes */
    uint64_t started;   /* since 1970, in nanoseconds */
    uint64_t duration;
};

/* The log must be sorted, as merging leaves it. */
void roster_build(struct roster *roster, const struct log *log);
void roster_free(struct roster *roster);

static inline uint64_t rank_of(const struct process_row *process)
{
    return process->ranks ? process->rank : NO_RANK;
}

/* How it failed to end in the ordinary way, in words; NULL if it did not. */
const char *how_cut_short(const struct process_row *process);

static inline bool roster_is_complete(const struct roster *roster)
{
    return !roster->cut_short && !roster->missing_count;
}

#endif
