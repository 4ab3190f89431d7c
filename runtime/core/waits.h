/* Measuring how long a thread was off its processor inside calls, and what it fetched from storage.
 *
 * The kernel has both, as running totals, but asking takes longer than a cached read does. So the
 * starts and ends of calls, at all layers, cut a thread's life into intervals, and the kernel is
 * asked only after an interval that is long enough to hold a context switch. Whatever the totals
 * have risen by belongs to that interval, and so to the innermost call around it.
 *
 * While the thread keeps its processor, the length that counts as long grows, so that steady
 * computing is seldom interrupted. The kernel is also asked every few milliseconds whatever the
 * intervals are, and any switch that is found brings the length back down. */
#ifndef IOLEDGER_RUNTIME_CORE_WAITS_H
#define IOLEDGER_RUNTIME_CORE_WAITS_H

#include "runtime/attach/call.h"
#include "runtime/core/runtime.h"

enum {
    SHORTEST_INTERVAL = 1 << 15, /* in ticks: ten microseconds or so */
    SHORTEST_FETCH = 1 << 12,    /* in ticks: the least that starting a read-ahead takes */
    KERNEL_BLOCK = 512,          /* the unit of ru_inblock */
};

/* The parts of a time that a split row has columns for, in the same order. */
enum split_part {
    SPLIT_BLOCKED,
    SPLIT_RUNNABLE,
    SPLIT_UNDIVIDED,
    SPLIT_COMPRESSION,
    SPLIT_CONVERSION,
    SPLIT_PARTS
};

/* What has been found out about one layer's latest call, and not yet counted. */
struct call_split {
    uint64_t noted_at; /* the tick of the last addition; if before a call's start, all is stale */
    uint64_t call_start;
    uint64_t own[SPLIT_PARTS];
    uint64_t whole[SPLIT_PARTS]; /* with the layers below */
    uint64_t storage_bytes;
    uint64_t storage_since; /* the tick after which they were fetched */
};

/* The kernel's totals for a thread. */
struct kernel_totals {
    uint64_t sleeps;
    uint64_t preemptions;
    uint64_t blocks;
    uint64_t major_faults;
    uint64_t cpu;      /* in nanoseconds */
    uint64_t cpu_tick; /* when `cpu` was read */
};

struct thread_waits {
    uint64_t boundary;      /* the tick at which a call last began or ended */
    uint64_t long_interval; /* in ticks */
    uint64_t due;           /* the tick after which the end of any call asks the kernel */
    struct call_split calls[LAYERS];

    struct kernel_totals known;
    uint64_t
        first_run_delay; /* nanoseconds waiting for a processor before the first call, or UNKNOWN */
    uint64_t preempted;  /* ticks off a processor in intervals without a sleep */
    uint64_t undivided;  /* ticks in SPLIT_UNDIVIDED, outside calls too */
    unsigned quiet_readings; /* since `long_interval` last changed */
    bool is_reading;
    uint64_t first_cpu;
    uint64_t off_in_calls;     /* ticks off a processor inside calls */
    uint64_t storage_in_calls; /* bytes fetched from storage for calls, not for faults */
    uint64_t runnable_outside; /* ticks waiting for a processor outside calls */
    uint64_t last_reading;     /* the tick at which the kernel was last asked */
    struct posix_row *fetcher; /* of the file that was last found to fetch from storage, or NULL */
    struct thread_row *row;
};

struct thread_state;

/* Starts measuring, for a thread that has just got its state. */
void waits_begin(struct thread_state *thread);

/* Asks the kernel about the interval that ended at `now`, with the start or the end of a call that
 * has these arguments. `ending` is the layer whose call ends, or LAYERS if a call starts. Returns
 * the tick after the asking. */
uint64_t waits_read(struct thread_state *thread, const struct arguments *arguments,
                    enum layer ending, uint64_t now);

/* Has even short intervals examined, as when a file is about to be read that may not be cached. */
static inline void waits_expect(struct thread_waits *waits)
{
    waits->long_interval = SHORTEST_INTERVAL;
}

/* The ticks that a call has spent in its layer's own code, and those of them that were off the
 * processor. Only the difference of two such readings has a meaning. */
struct own_ticks {
    uint64_t all;
    uint64_t off;
};

/* For a function that is timed apart, inside a call of this layer. */
struct own_ticks waits_own_ticks(struct thread_state *thread, const struct arguments *arguments,
                                 enum layer layer);

/* Adds to a part of the time of the calls that the thread is inside. */
void waits_note(struct thread_state *thread, const struct arguments *arguments,
                enum split_part part, uint64_t ticks);

/* Hands the latest POSIX call's waits to the call of this layer that it was made in, as that
 * call's own. */
void waits_hand_up(struct thread_state *thread, enum layer layer);

/* For a call that has just ended, and that spent this fraction of its own time awaiting another
 * thread. For that time, puts the other thread's parts in the place of this one's. */
struct timed_call;
void waits_replace(const struct timed_call *timed, double fraction,
                   const uint64_t parts[SPLIT_PARTS]);

/* Moves at most `time` of the parts into the counters' split row that has this key. What does not
 * fit is left for another file or direction of the same call. Returns how much was moved. */
struct file_counters;
uint64_t waits_count(struct file_counters *counters, uint64_t parts[SPLIT_PARTS], uint64_t time,
                     const struct split_row *key);

/* Moves the bytes that a POSIX read was found to have fetched into a file's row, which is usually
 * the call's own. */
void waits_count_storage(struct thread_waits *waits, struct posix_row *own);

/* Leaves what a POSIX write was found to have fetched to the page faults, since its buffer may be a
 * mapped file. */
void waits_note_write(struct thread_waits *waits);

/* Whether a read that was too short to end an interval took longer than copying its bytes does. It
 * may then have started a read-ahead, without waiting for it. */
static inline bool may_have_fetched(uint64_t ticks, uint64_t bytes)
{
    return ticks > SHORTEST_FETCH && ticks - SHORTEST_FETCH > LESSER(bytes / 8, SHORTEST_INTERVAL);
}

/* Asks the kernel what such a read fetched, and counts that in the file's row. */
void waits_count_read_ahead(struct thread_state *thread, struct posix_row *row, uint64_t start);

/* Stops asking the kernel for good. A seccomp filter may kill a program for a call that it did not
 * foresee. */
void waits_give_up(void);

/* Records the process's time outside calls, as it ends. */
void waits_finish(void);

void waits_after_fork(void);

#endif
