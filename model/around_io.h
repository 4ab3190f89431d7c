/* Processor time that I/O costs outside the counted calls: formatting text, compressing, and the
 * bindings' own code.
 *
 * It is known from the samples of each process (sampler/sampler.h). If a process that matters has
 * none, the time is unknown, with the reason. */
#ifndef IOLEDGER_MODEL_AROUND_IO_H
#define IOLEDGER_MODEL_AROUND_IO_H

#include "model/profile.h"

enum {
    AROUND_ACTIVITIES = 3
};

extern const enum activity around_activities[AROUND_ACTIVITIES];

/* The time that lay between calls from one line of source. */
struct around_line {
    struct site_row place; /* only its names are used */
    uint64_t times[AROUND_ACTIVITIES];
    uint64_t total;
};

struct around_io {
    uint64_t times[AROUND_ACTIVITIES]; /* summed over threads and processes, or UNKNOWN */
    /* The most that the known times can have added to the run: that of each step's busiest rank,
     * and of the processes without a rank. It includes their share of the waits for a processor. */
    uint64_t longest;
    /* The part of `times` in processes that moved too few bytes for it to have been for I/O. It is
     * left out of `longest`. */
    uint64_t not_for_io;
    /* How many samples `times` rest on; UNKNOWN if a compressing program's time was taken whole. */
    uint64_t samples;
    uint64_t time_of_a_sample;  /* on average; a shorter time may have gone unseen */
    uint64_t longest_in_faults; /* as `longest`, for page faults on mapped files; no part of that */
    uint64_t unsampled;     /* processor time outside calls that no sample stands for, or UNKNOWN */
    enum sampling obstacle; /* why any time is unknown; SAMPLING_DONE if none is */
    /* The most expensive first. Time between calls from two different places is at no line. */
    ARRAY(struct around_line) lines;
};

/* `selection` may be NULL. free(lines.items) releases the result. */
struct around_io around_io_of(const struct profile *profile, const struct selection *selection);

/* Whether the time around the calls rests on fewer than ten samples, or adds less to the run than
 * ten at the full rate stand for. So little may be chance, or a library's start, which is paid only
 * once. It is no ground for naming a culprit. */
bool around_rests_on_few_samples(const struct around_io *around);

/* The time for which the process's first thread was busy outside calls, less that in the activities
 * whose bits are set, as far as samples have found them. */
uint64_t first_thread_busy_without(const struct log_process *process, unsigned activities);

#endif
