#include "runtime/core/page_faults.h"

#include "runtime/core/thread.h"

#include <sys/resource.h>

/* The most that a fault is taken to cost, in nanoseconds: in the kernel for each page, and asleep
 * if it has to wait for storage. A program that maps a little is thus not charged with all the rest
 * of its time in the kernel. */
enum {
    LONGEST_FOR_A_PAGE = 20 * 1000,
    LONGEST_SLEEP = 100 * 1000 * 1000,
};

enum {
    LEAST_READ_AHEAD = 64 << 10, /* bytes */
    LONGEST_FOR_A_BYTE = 20,     /* nanoseconds, for a byte that is read ahead: 50 MB/s */
};

/* Running totals of a process or a thread. The times are in nanoseconds. */
struct charges {
    uint64_t on_processor;
    uint64_t in_kernel;
    uint64_t minor_faults;
    uint64_t major_faults;
    uint64_t sleeps;
    uint64_t storage_bytes;
    struct {
        uint64_t on_processor;
        uint64_t off_processor;
        uint64_t storage_bytes;
    } in_calls;
};

struct usage {
    uint64_t now;
    const struct thread_state *reader;
    struct charges process;
    struct charges thread; /* the reader's */
};

static struct {
    struct usage start;
    bool has_started;
    uint64_t earlier_time; /* in ticks */
    uint64_t earlier_bytes;
} period;

static uint64_t nanoseconds_in(struct timeval time)
{
    return nanoseconds_of((struct timespec){time.tv_sec, time.tv_usec * 1000});
}

static uint64_t nanoseconds_of_ticks(uint64_t ticks)
{
    return (uint64_t)((double)ticks / spool_ticks_per_nanosecond());
}

static bool ask_kernel(int whose, struct rusage *answer)
{
    return (runtime.process->flags & PROCESS_MEASURES_WAITS) && SYS(getrusage, whose, answer) == 0;
}

uint64_t page_faults_so_far(void)
{
    struct rusage own = {0};
    return ask_kernel(RUSAGE_SELF, &own) ? (uint64_t)(own.ru_minflt + own.ru_majflt) : UNKNOWN;
}

/* Those of the calling thread if it is named as `only`, and otherwise of all. */
static bool read_charges(struct charges *charges, const struct thread_state *only)
{
    struct rusage own = {0};
    if (!ask_kernel(only ? RUSAGE_THREAD : RUSAGE_SELF, &own))
        return false;
    *charges = (struct charges){nanoseconds_in(own.ru_utime) + nanoseconds_in(own.ru_stime),
                                nanoseconds_in(own.ru_stime),
                                (uint64_t)own.ru_minflt,
                                (uint64_t)own.ru_majflt,
                                (uint64_t)own.ru_nvcsw,
                                (uint64_t)own.ru_inblock * KERNEL_BLOCK};
    for (const struct thread_state *thread = threads(); thread; thread = thread->next) {
        if (only && thread != only)
            continue;
        uint64_t off = thread->waits.off_in_calls;
        charges->in_calls.on_processor += nanoseconds_of_ticks(less(thread->spent, off));
        charges->in_calls.off_processor += nanoseconds_of_ticks(off);
        charges->in_calls.storage_bytes += thread->waits.storage_in_calls;
    }
    return true;
}

static bool read_usage(struct usage *usage)
{
    *usage = (struct usage){sys_clock(CLOCK_MONOTONIC), thread_current()};
    return read_charges(&usage->process, NULL) && read_charges(&usage->thread, usage->reader);
}

void page_faults_begin(void)
{
    struct process_row *process = runtime.process;
    period.earlier_time = process->fault_time;
    period.earlier_bytes = process->mapped_storage_bytes;
    process->fault_time = process->mapped_storage_bytes = UNKNOWN;
    period.has_started = read_usage(&period.start);
}

#define RISE(member) less(end->member, period.start.member)

#define FETCHED_OUTSIDE_CALLS(whose) \
    less(RISE(whose.storage_bytes), RISE(whose.in_calls.storage_bytes))

/* The most time for which faults were asleep. If one thread had all those that waited for storage,
 * its own times tell that. Otherwise some thread may have been waiting throughout. */
static uint64_t time_asleep(const struct usage *end)
{
    /* A fault that finds its page being read ahead waits for it, and yet counts as minor. */
    uint64_t fetched = FETCHED_OUTSIDE_CALLS(process);
    uint64_t faults =
        RISE(process.major_faults) + LESSER(RISE(process.minor_faults), fetched / LEAST_READ_AHEAD);
    uint64_t asleep = RISE(now);
    uint64_t sleeps = RISE(process.sleeps);
    if (end->reader == period.start.reader &&
        RISE(thread.major_faults) == RISE(process.major_faults) &&
        RISE(thread.storage_bytes) == RISE(process.storage_bytes)) {
        asleep = less(asleep, RISE(thread.on_processor) + RISE(thread.in_calls.off_processor));
        sleeps = RISE(thread.sleeps);
    }
    /* A fault that waits for storage sleeps once or twice. Any further sleeps had other causes. */
    if (sleeps > 2 * faults)
        asleep = part_of(asleep, 2 * faults, sleeps);
    return LESSER(asleep,
                  RISE(process.major_faults) * LONGEST_SLEEP + fetched * LONGEST_FOR_A_BYTE);
}

void page_faults_end(uint64_t touched)
{
    struct usage usage;
    const struct usage *end = &usage;
    if (!period.has_started || !read_usage(&usage))
        return;
    uint64_t in_kernel = less(RISE(process.in_kernel), RISE(process.in_calls.on_processor));
    uint64_t time =
        LESSER(in_kernel, touched / SMALLEST_PAGE_SIZE * LONGEST_FOR_A_PAGE) + time_asleep(end);
    uint64_t bytes = FETCHED_OUTSIDE_CALLS(process);
    runtime.process->fault_time =
        known_sum(period.earlier_time, (uint64_t)((double)time * spool_ticks_per_nanosecond()));
    runtime.process->mapped_storage_bytes = known_sum(period.earlier_bytes, bytes);
}
