/* What a report says of the chosen files together: which are listed, each layer's totals, the time
 * in I/O and where it went, and the findings.
 *
 * The text, the JSON and the page all draw on this, and on metrics.h for each file, so that they
 * cannot disagree. */
#ifndef IOLEDGER_VIEWS_OVERVIEW_H
#define IOLEDGER_VIEWS_OVERVIEW_H

#include "views/costs.h"
#include "views/job_findings.h"
#include "views/metrics.h"
#include "views/report.h"

/* How the true time in I/O relates to the measured one. The last is the other two together. */
enum bound {
    BOUND_EXACT,
    BOUND_AT_LEAST, /* some calls were not seen */
    BOUND_AT_MOST,  /* the chosen calls may have overlapped */
    BOUND_NEITHER,
};

/* A layer's own time, or at POSIX that of its reads, its writes or its other calls. */
struct time_part {
    enum layer layer;
    enum metric metric;
    uint64_t time;
    const char *function; /* the one that took most of the other calls' time, or NULL */
};

struct rank_time {
    const struct step *step;
    uint64_t rank; /* a job rank */
    const char *host;
    uint64_t time;
    uint64_t waited;     /* the part of `time` in which it waited for other ranks */
    uint64_t waited_for; /* the time that all others waited for it to reach collective calls */
};
typedef ARRAY(struct rank_time) rank_times;

struct overview {
    const struct report *report;
    file_list files; /* the files that are listed, the most important first */
    uint64_t hidden; /* the number of chosen files that are not listed */
    uint64_t summed; /* the files that would be listed, but are only in the sums of batches */
    uint64_t time_without_data;   /* in the totals, but on hidden files in which no data moved */
    bool is_mostly_without_data;  /* most of the time went to names; directories are then listed */
    struct layer_totals non_data; /* POSIX totals of the chosen files that are not data */
    struct layer_totals excluded; /* POSIX totals of excluded files; only `layers` has them */

    struct metrics layers[LAYERS];

    /* The chosen data files together, without their datasets. `file` is NULL if there are none. */
    struct summary total;
    struct {
        uint64_t time; /* elapsed: the slowest ranks of steps that follow each other */
        enum bound bound;
        layer_set missed; /* if any, the time is only that of the other layers */
        uint64_t bytes;   /* by POSIX, both ways */
        /* The bandwidths are over the time in which any rank was in I/O. */
        uint64_t any_rank_time;
        uint64_t bandwidth;
        uint64_t application_bytes; /* at each file's highest layer */
        uint64_t application_bandwidth;
        uint64_t held_up; /* the most that the run would gain without these calls */
    } io;
    struct around_io around;       /* of all the files, whichever were chosen */
    ARRAY(struct time_part) parts; /* the longest first, and then those that are unknown */
    uint64_t summed_time;          /* the sum of the known parts */
    rank_times ranks; /* by step; the longest in I/O first, leaving out waits for others */
    /* The processes that were last seen inside a call, whose time is counted nowhere. */
    struct {
        uint64_t count;
        size_t first; /* the index in the log of the first */
    } unfinished;
    failure_list failures;
    struct job_findings findings; /* the whole job's, whatever was chosen */
};

void overview_build(struct overview *overview, const struct report *report);
void overview_free(struct overview *overview);

/* Whether there is anything to report: files to list, or much time on those that are hidden. */
static inline bool overview_has_io(const struct overview *overview)
{
    return overview->files.count || overview->is_mostly_without_data;
}

/* The ledger of time of the chosen files, or NULL if a missed layer makes it unknown. */
static inline const struct time_ledger *overview_time(const struct overview *overview)
{
    return overview->io.missed ? NULL : &overview->total.time.ledger;
}

/* The most that page faults on the chosen files can have added to the run. */
static inline uint64_t time_in_faults(const struct overview *overview)
{
    uint64_t summed = or_none(overview->total.layers[LAYER_POSIX].own.posix.fault_time);
    return LESSER(summed, overview->around.longest_in_faults);
}

/* Whether over a third of the time in calls went to waiting for other ranks. */
static inline bool waits_much_for_ranks(const struct overview *overview)
{
    const struct time_ledger *ledger = &overview->total.time.ledger;
    return ledger->states[TIME_PEER] > time_ledger_total(ledger) / 3;
}

/* Removes the ranks of the first step from the list, and returns them. */
rank_times take_step(rank_times *rest);

/* The ranks of the step that has the slowest rank, among the steps that have several. Empty if some
 * ranks' times are not fully known. */
rank_times slowest_step(const struct overview *overview);

/* The rank that the others waited for longest, if that is over the step's time in I/O divided by
 * `divisor`. Otherwise NULL. */
const struct rank_time *most_awaited_rank(rank_times step, uint64_t divisor);

/* The rank that the others waited for, if that was much of their time in I/O. Otherwise NULL. */
const struct rank_time *late_rank(rank_times step);

#endif
