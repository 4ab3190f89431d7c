/* One process that the sampler watches: its threads, and what each of their samples stands for.
 *
 * The process's spool says whether a thread was inside a counted call, and on which file. A sample
 * inside a call only helps to divide that call's time, which is known exactly. Samples outside
 * calls have to measure a time too. Each takes all the thread's processor time since the last such
 * sample that was not inside calls, so the kernel's work on page faults goes to the code that
 * caused it. */
#ifndef IOLEDGER_SAMPLER_WATCHED_H
#define IOLEDGER_SAMPLER_WATCHED_H

#include "records/spool_reader.h"
#include "sampler/address_space.h"
#include "sampler/pace.h"
#include "sampler/python_frames.h"

/* The samples since a thread's last call, which had this stack. */
struct gap {
    uint64_t stack;
    uint64_t times[ACTIVITIES];
};

struct watched_thread {
    uint64_t id;
    struct pace pace;
    struct event event; /* all zeros until the thread has been busy, and after it has ended */
    /* The offsets of its rows in the spool, which it has from its first counted call; else 0. */
    size_t own_row;
    size_t pending_rows[LAYERS];
    uint64_t samples;
    uint64_t next_search; /* the number of samples from which its rows are looked for again */
    /* Its processor time in all, and inside calls, when it was last sampled outside calls. */
    uint64_t cpu;
    uint64_t cpu_in_calls;
    int64_t unspent;         /* what the samples so far have left over; a little below 0 at most */
    uint64_t longest_period; /* since its last sample outside calls */
    struct gap gap;
};

struct watched {
    const char *spool_path;
    struct spool_reader spool; /* open from the first sampled thread on */
    struct address_space space;
    struct python_reader python;
    ARRAY(struct watched_thread) threads;
    uint64_t cpu; /* the process's processor time when its threads were last listed */
};

/* What one sample adds to the results. */
struct observation {
    enum activity activity;
    uint64_t file; /* the file of the call that it was inside; 0 outside calls */
    uint64_t time;
    uint64_t other_time; /* more than one sample can speak for, and of no known activity */
    /* Earlier samples that have turned out to lie between two calls from one place. */
    struct gap placed;
};

/* Finds the spool's rows for the sampled threads, as far as they have any yet. False if the spool
 * cannot be read. */
bool watched_find_rows(struct watched *process);

/* Call this when the thread's event has been opened. */
void watched_begin(const struct watched *process, struct watched_thread *thread);

/* False if the sample tells nothing. */
bool watched_observe(struct watched *process, struct watched_thread *thread,
                     struct code_files *files, const struct sample *sample,
                     struct observation *observation);

/* Stops sampling, and frees all that is the process's. */
void watched_close(struct watched *process);

#endif
