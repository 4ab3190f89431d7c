/* The ledger of time: what a thread was doing while it was inside I/O calls.
 *
 * The calls' time is exact, and so are the parts of it in which the thread was asleep or waiting
 * for a processor, and those in filters and conversions (the split rows). The rest was on a
 * processor. At POSIX that is the kernel's copying or its work on metadata. In a library's own code
 * it may be work, or spinning for other ranks. The ranks' arrivals (late_arrivals.h) and the
 * samples (the inner_samples rows) tell which, and what the work was. Where they do not, time in a
 * collective call is unknown. */
#ifndef IOLEDGER_MODEL_TIME_LEDGER_H
#define IOLEDGER_MODEL_TIME_LEDGER_H

#include "model/profile.h"

enum time_state {
    TIME_COMPUTING,
    TIME_BLOCKED,
    TIME_RUNNABLE,
    TIME_PEER,
    TIME_UNKNOWN,
    TIME_STATES
};

struct time_ledger {
    uint64_t states[TIME_STATES];    /* they add up to the time in the outermost calls */
    uint64_t activities[ACTIVITIES]; /* they add up to the state TIME_COMPUTING */
    /* The part of TIME_BLOCKED that was surely no wait for storage: in the own code of the layers
     * that have datasets, and not in a page fault. That leaves a library's lock, a pipe or a
     * socket. */
    uint64_t blocked_in_libraries;
};

#define EACH_TIME_STATE(name) for (enum time_state name = 0; name < TIME_STATES; name++)
#define EACH_ACTIVITY(name) for (enum activity name = 0; name < ACTIVITIES; name++)

uint64_t time_ledger_total(const struct time_ledger *ledger);
void time_ledger_add(struct time_ledger *total, const struct time_ledger *more);

/* Processor time in the libraries' own code that no hook has explained. */
struct untimed_work {
    uint64_t time;
    uint64_t known_waiting;  /* the part that late arrivals explain */
    uint64_t in_collectives; /* the part of the rest that may be in collective calls */
    uint64_t known_metadata; /* the part of the rest that is surely in calls that move no data */
    uint64_t samples;
    uint64_t sampled[ACTIVITIES];
};

/* What one process's rows say of its time in one file. All zeros is empty. */
struct use_time {
    /* Own times: POSIX's in its data calls and in its others, and that of all upper layers. */
    struct own_time {
        uint64_t time;
        struct split_row split;
    } posix[2], upper;
    uint64_t blocked_in_libraries; /* as in struct time_ledger */
    uint64_t top_meta_time;        /* the highest layer's time in calls that move no data */
    uint64_t selecting;            /* in calls that build selections */
    uint64_t selecting_waits;      /* the part of that off the processor */
    uint64_t collective;
    uint64_t late; /* waited for the last rank to arrive */
    struct untimed_work work;
};

/* Takes what it needs from any row of a file. Access rows must come from the lowest layer up. */
void use_time_add_row(struct use_time *use, enum table table, const union row *row);

/* Sums the ledgers of many uses. All zeros is empty. */
struct time_accounts {
    struct time_ledger ledger;
    /* The work of the uses that have too few samples each. They are divided together. */
    struct untimed_work pooled;
    /* The parts of the ledger that were found for a file, and not for any one site. */
    uint64_t sampled_peer;
    uint64_t unknown_in_collectives;
};

/* Returns the time that the process is known to have waited for other ranks. */
uint64_t time_accounts_add(struct time_accounts *accounts, const struct process_row *process,
                           struct use_time use);
void time_accounts_finish(struct time_accounts *accounts);

static inline bool measures_waits(const struct process_row *process)
{
    return process->flags & PROCESS_MEASURES_WAITS;
}

/* Whether the function builds selections. */
bool is_selecting_call(enum layer layer, const char *function);

/* Takes up to `wanted` out of `*from`, and returns what it took. */
static inline uint64_t take_from(uint64_t *from, uint64_t wanted)
{
    uint64_t taken = LESSER(*from, wanted);
    *from -= taken;
    return taken;
}

#endif
