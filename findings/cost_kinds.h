/* Where the time of I/O went, as one list that advice and every output name alike.
 *
 * The list joins the states and the activities of a ledger of time (model/time_ledger.h), and may
 * have the time around the calls too (model/around_io.h). */
#ifndef IOLEDGER_FINDINGS_COST_KINDS_H
#define IOLEDGER_FINDINGS_COST_KINDS_H

#include "model/around_io.h"
#include "model/time_ledger.h"

struct cost_kind {
    const char *key;   /* in JSON */
    const char *label; /* completes "the time went to ..." */
    /* What to try if it is the largest cost and no rule has anything to say. */
    const char *next_step;
};

struct cost {
    const struct cost_kind *kind;
    uint64_t time;
};

enum {
    MOST_COSTS = TIME_STATES + ACTIVITIES
};

/* The parts that are not zero, the largest first. */
struct costs {
    size_t count;
    struct cost items[MOST_COSTS];
    uint64_t total;
};

extern const struct cost_kind state_kinds[TIME_STATES];
extern const struct cost_kind activity_kinds[ACTIVITIES];
extern const struct cost_kind around_kinds[AROUND_ACTIVITIES];

/* The states, with TIME_COMPUTING replaced by its activities. */
struct costs costs_in_calls(const struct time_ledger *ledger);
struct costs costs_around_calls(const struct around_io *around);

/* What to try against one of the ledger's costs. It may be NULL. */
const char *next_step_for(const struct cost_kind *kind, const struct time_ledger *ledger);

#endif
