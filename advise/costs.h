/* The job's costs by line of source, and the findings on those that no rule explains.
 *
 * A line's cost is the time in its calls, on all files, and the time that samples found between
 * them. The rules' findings are set against the lines. What is left of a fifth of the run gets a
 * finding here, from the ledger of time alone: a cure if the kind of work implies one, and
 * otherwise a description. */
#ifndef IOLEDGER_ADVISE_COSTS_H
#define IOLEDGER_ADVISE_COSTS_H

#include "advise/rules.h"
#include "advise/tally.h"
#include "model/around_io.h"

/* A line's calls, summed over files and ranks. */
struct line_work {
    struct time_ledger ledger;
    uint64_t calls; /* that moved data */
    uint64_t bytes[DIRECTIONS];
    uint64_t other_calls;
    bool is_wasteful;   /* the file system moved much more than the program, in some file */
    bool is_unexamined; /* the rules passed some file over, since its I/O was not all counted */
    uint64_t around[AROUND_ACTIVITIES]; /* elapsed, and not yet given to a finding */
};

/* All zeros is empty. */
struct line_costs {
    struct tally lines; /* a finding for each line, whose `cost` is the elapsed time in its calls */
    ARRAY(struct line_work) work;       /* in the same order */
    struct map by_key;                  /* from a line_key() to an index into those */
    uint64_t around[AROUND_ACTIVITIES]; /* the whole job's, as a line's */
    struct time_ledger ledger;          /* of all files */
    /* The run's length if it had had enough processors. No cost includes waits for one. */
    uint64_t duration;
};

void add_line_costs(struct line_costs *costs, const struct subject *subject);

/* Adds the time around the calls. `most` is what all calls together can have held the job up. */
void finish_line_costs(struct line_costs *costs, const struct profile *profile, uint64_t most);

/* The elapsed time in the calls of the line that has this line_key(), or 0. */
uint64_t cost_of_line(const struct line_costs *costs, uint64_t line);

/* Gives the time around each line's calls to the largest finding there whose change would cut it,
 * among those that are then faults. */
void add_time_around(struct line_costs *costs, finding_list findings,
                     bool (*is_a_fault)(const struct finding *));

/* Tells each finding of the user's own code whether its line writes just what it reads. */
void note_copying(const struct line_costs *costs, struct advice_list *list);

void explain_other_costs(const struct line_costs *costs, struct advice_list *list);

void line_costs_free(struct line_costs *costs);

#endif
