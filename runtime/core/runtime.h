/* What the whole runtime shares: the process's row, the clock, memory and warnings.
 *
 * Nothing in the runtime calls malloc or libc's I/O, takes a lock that a signal handler could
 * want, or changes errno. */
#ifndef IOLEDGER_CORE_RUNTIME_H
#define IOLEDGER_CORE_RUNTIME_H

#include "records/spool.h"

#include <stdatomic.h>

struct runtime {
    /* Points to true while the spool is this process's own. The flag is on a page that the kernel
     * clears in a forked child, however the fork was made. */
    bool *is_current;
    bool has_stopped; /* no call is counted any more, and `is_current` points to false */
    enum clock_kind clock;
    uint64_t start;      /* in ticks */
    uint64_t clock_due;  /* when the clock's calibration is next renewed */
    unsigned generation; /* rises in a forked child, whose inherited rows go nowhere */
    bool is_traced;
    bool is_recorded; /* see recorder.h */
    struct process_row *process;
    void (*start_child)(void);  /* gives a forked child counters of its own */
    void (*before_abort)(void); /* called before MPI aborts the whole launch */
};

extern struct runtime runtime __attribute__((visibility("hidden")));

static inline uint64_t runtime_now(void)
{
    return clock_ticks(runtime.clock);
}

/* Adds to a counter that only this thread changes. A signal handler may count too. */
static inline void count(uint64_t *counter, uint64_t amount)
{
    processor_add(counter, amount);
}

/* As count(), for an amount that may be UNKNOWN. The counter then stays UNKNOWN. */
static inline void count_or_lose(uint64_t *counter, uint64_t amount)
{
    *counter = known_sum(*counter, amount);
}

static inline void set_flags(uint64_t *flags, uint64_t more)
{
    if ((*flags & more) != more)
        __atomic_or_fetch(flags, more, __ATOMIC_RELAXED);
}

void runtime_renew_clock(uint64_t now);

/* Makes a system call of io_uring or kernel AIO. In a relinked static program the runtime is part
 * of the code in which those calls' instructions are sought and hooked. This one is never among
 * them, since its function does not have their numbers. */
long runtime_system_call(long number, long a, long b, long c, long d, long e, long f);

/* Zeroed memory that is never freed, or NULL. */
void *runtime_allocate(size_t size);
const char *runtime_copy_text(const char *text);

/* The one copy in the spool of a string that recurs. */
union cell runtime_shared_text(const char *text);

/* Whether new files, datasets and call sites still get rows of their own. */
bool runtime_has_room(void);

void runtime_after_fork(void);

/* Remembers what standard error is, so that nothing is ever written to a file that replaces it. */
void runtime_note_standard_error(void);

/* Writes to standard error, without raising a signal if that fails. */
void runtime_say(const char *message, size_t length);

/* Writes "ioledger: problem (the error's text)" to standard error. `error` may be 0. */
void runtime_warn(const char *problem, int error);

#endif
