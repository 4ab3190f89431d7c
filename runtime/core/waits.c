#include "runtime/core/waits.h"

#include "base/text.h"
#include "records/system_paths.h"
#include "runtime/attach/module.h"
#include "runtime/core/generations.h"
#include "runtime/core/index.h"
#include "runtime/core/regions.h"
#include "runtime/core/thread.h"

#include <sys/resource.h>

enum {
    LONGEST_INTERVAL = SHORTEST_INTERVAL << 4,
    READINGS_TO_A_DOUBLING = 8,
    READING_PERIOD = 1 << 22, /* in ticks: two milliseconds or so */
    /* The most that a thread is taken to wait for a processor after one context switch, in
     * nanoseconds. */
    LONGEST_DELAY = 10 * 1000 * 1000,
};

/* The split rows, by their counters and key. */
static struct index rows;
static bool has_given_up;
static uint64_t first_process_cpu;

void waits_after_fork(void)
{
    memset(&rows, 0, sizeof rows);
}

void waits_give_up(void)
{
    has_given_up = true;
    if (thread_current())
        __atomic_and_fetch(&runtime.process->flags, ~(uint64_t)PROCESS_MEASURES_WAITS,
                           __ATOMIC_RELAXED);
}

static uint64_t ticks_of(uint64_t nanoseconds)
{
    return (uint64_t)((double)nanoseconds * spool_ticks_per_nanosecond());
}

static bool read_usage(struct kernel_totals *totals)
{
    struct rusage usage = {0};
    if (has_given_up || SYS(getrusage, RUSAGE_THREAD, &usage) != 0)
        return false;
    totals->sleeps = (uint64_t)usage.ru_nvcsw;
    totals->preemptions = (uint64_t)usage.ru_nivcsw;
    totals->blocks = (uint64_t)usage.ru_inblock;
    totals->major_faults = (uint64_t)usage.ru_majflt;
    return true;
}

static void read_cpu(struct kernel_totals *totals)
{
    totals->cpu_tick = runtime_now();
    totals->cpu = sys_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* The nanoseconds that a thread has waited for a processor in its life, or UNKNOWN.
 *
 * This opens a file, and so takes a descriptor that another thread may be about to use. Call it
 * only as the process starts or ends. */
static uint64_t read_run_delay(long thread_id)
{
    char line[80];
    struct text path = TEXT_IN(line);
    TEXT_ADD(&path, "/proc/self/task/");
    text_add_number(&path, (uint64_t)thread_id);
    TEXT_ADD(&path, "/schedstat");

    /* The file has the time on a processor, the time waiting for one, and the number of turns on
     * one. A kernel that keeps no such statistics gives zeros. */
    char statistics[80];
    uint64_t numbers[3] = {0};
    size_t length = sys_read_file(line, statistics, sizeof statistics);
    __atomic_add_fetch(&runtime.process->own_bytes[READING], length, __ATOMIC_RELAXED);
    const char *at = statistics;
    for (size_t i = 0; at && i < COUNT_OF(numbers); i++)
        at = parse_number(at, &numbers[i]);
    return numbers[2] ? numbers[1] : UNKNOWN;
}

void waits_begin(struct thread_state *thread)
{
    static struct thread_row lost;
    struct thread_waits *waits = &thread->waits;
    bool is_first_thread = !waits->row && !thread->next;
    if (!waits->row)
        waits->row = spool_add(TABLE_THREAD, &(struct thread_row){0});
    if (!waits->row)
        waits->row = &lost;
    waits->row->python_state = 0;
    waits->row->thread = (uint64_t)thread->thread_id;
    waits->long_interval = SHORTEST_INTERVAL;
    waits->fetcher = NULL;
    if (!read_usage(&waits->known))
        return;
    waits->preempted = waits->undivided = 0;
    /* A thread that has hardly been switched has hardly waited. */
    waits->first_run_delay = waits->known.sleeps + waits->known.preemptions <= 2 ? 0 : UNKNOWN;
    if (is_first_thread && waits->first_run_delay)
        waits->first_run_delay = read_run_delay(thread->thread_id);
    read_cpu(&waits->known);
    waits->first_cpu = waits->known.cpu;
    waits->boundary = waits->known.cpu_tick;
    if (is_first_thread) {
        first_process_cpu = sys_clock(CLOCK_PROCESS_CPUTIME_ID);
        set_flags(&runtime.process->flags, PROCESS_MEASURES_WAITS);
    }
}

/* Divides the time that the thread has been off its processor since `before` into `parts`. */
static void divide_time_off(struct thread_waits *waits, const struct kernel_totals *before,
                            uint64_t parts[SPLIT_PARTS])
{
    const struct kernel_totals *after = &waits->known;
    uint64_t off = less(after->cpu_tick - before->cpu_tick, ticks_of(after->cpu - before->cpu));
    off = LESSER(off, less(after->cpu_tick, waits->boundary));
    if (after->sleeps == before->sleeps) {
        parts[SPLIT_RUNNABLE] = off;
        waits->preempted += off;
        return;
    }
    /* A thread that wakes up may have to wait for a processor, and these totals do not tell that
     * from its sleep. So the time that may be either is left undivided until the process has ended.
     */
    uint64_t switches = after->sleeps - before->sleeps + after->preemptions - before->preemptions;
    parts[SPLIT_UNDIVIDED] = LESSER(off, ticks_of(switches * LONGEST_DELAY));
    parts[SPLIT_BLOCKED] = off - parts[SPLIT_UNDIVIDED];
    waits->undivided += parts[SPLIT_UNDIVIDED];
}

/* The record of the layer's call under way, emptied if it was still that of an earlier call. */
static struct call_split *split_of_call(struct thread_state *thread, enum layer layer, uint64_t now)
{
    struct call_split *call = &thread->waits.calls[layer];
    if (call->call_start != thread->pending[layer]->since)
        *call = (struct call_split){.call_start = thread->pending[layer]->since};
    call->noted_at = now;
    return call;
}

/* Adds the parts to all the calls that the thread is inside, and to the own time of the innermost.
 * Returns that one's record, or NULL outside all calls. */
static struct call_split *add_to_calls(struct thread_state *thread,
                                       const struct arguments *arguments, enum layer ending,
                                       const uint64_t parts[SPLIT_PARTS], uint64_t now)
{
    struct call_split *innermost = NULL;
    EACH_LAYER(layer) {
        if (layer != ending && !thread_is_inside(thread, layer, arguments))
            continue;
        struct call_split *call = split_of_call(thread, layer, now);
        for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
            call->whole[part] += parts[part];
            call->own[part] += innermost ? 0 : parts[part];
        }
        if (!innermost)
            innermost = call;
    }
    return innermost;
}

static void adapt_interval(struct thread_waits *waits, bool is_quiet)
{
    waits->quiet_readings = is_quiet ? (waits->quiet_readings + 1) % READINGS_TO_A_DOUBLING : 0;
    if (!is_quiet)
        waits->long_interval = SHORTEST_INTERVAL;
    else if (!waits->quiet_readings && waits->long_interval < LONGEST_INTERVAL)
        waits->long_interval *= 2;
}

static void examine_interval(struct thread_state *thread, const struct arguments *arguments,
                             enum layer ending, uint64_t now)
{
    struct thread_waits *waits = &thread->waits;
    struct kernel_totals before = waits->known;
    struct kernel_totals *after = &waits->known;
    if (!read_usage(after))
        return;
    bool has_switched = after->sleeps != before.sleeps || after->preemptions != before.preemptions;
    uint64_t blocks = after->blocks - before.blocks;
    adapt_interval(waits, !has_switched && !blocks);

    /* A hypervisor takes the processor away without a switch. Only the thread's clock shows that,
     * so it is read now and then in any case. */
    uint64_t parts[SPLIT_PARTS] = {0};
    if (has_switched || now - before.cpu_tick > READING_PERIOD) {
        read_cpu(after);
        if (has_switched || less(now, waits->boundary) > READING_PERIOD)
            divide_time_off(waits, &before, parts);
        now = after->cpu_tick;
    }
    waits->boundary = now;

    uint64_t off = parts[SPLIT_BLOCKED] + parts[SPLIT_RUNNABLE] + parts[SPLIT_UNDIVIDED];
    if (off || blocks) {
        struct call_split *call = add_to_calls(thread, arguments, ending, parts, now);
        if (call) {
            if (!call->storage_bytes)
                call->storage_since = waits->last_reading;
            call->storage_bytes += blocks * KERNEL_BLOCK;
            waits->off_in_calls += off;
            /* Above POSIX, only a page fault fetches anything: the program's buffer may be a mapped
             * file, or a library's code may not be in memory yet. */
            if (call == &waits->calls[LAYER_POSIX])
                waits->storage_in_calls += blocks * KERNEL_BLOCK;
            else if (blocks || after->major_faults != before.major_faults)
                __atomic_add_fetch(&runtime.process->paging_in_libraries, off, __ATOMIC_RELAXED);
        } else {
            waits->runnable_outside += parts[SPLIT_RUNNABLE];
        }
    }
    waits->row->cpu_in_calls = less(thread->spent, waits->off_in_calls);
}

uint64_t waits_read(struct thread_state *thread, const struct arguments *arguments,
                    enum layer ending, uint64_t now)
{
    struct thread_waits *waits = &thread->waits;
    if (now > runtime.clock_due)
        runtime_renew_clock(now);
    waits->due = LESSER(now + READING_PERIOD, runtime.clock_due);
    /* A vfork child borrows its parent's state, and the kernel's totals for it are its own. A
     * signal handler's call may come in the middle of a reading. */
    if (this_thread.state != thread || waits->is_reading)
        return now;
    waits->is_reading = true;
    atomic_signal_fence(memory_order_seq_cst);
    examine_interval(thread, arguments, ending, now);
    /* Reading the thread's clock lets the scheduler notice that its turn is over. The wait that
     * follows would otherwise have come in the same interval. */
    now = runtime_now();
    if (now - waits->boundary >= SHORTEST_INTERVAL) {
        examine_interval(thread, arguments, ending, now);
        now = runtime_now();
    }
    waits->last_reading = now;
    atomic_signal_fence(memory_order_seq_cst);
    waits->is_reading = false;
    return now;
}

struct own_ticks waits_own_ticks(struct thread_state *thread, const struct arguments *arguments,
                                 enum layer layer)
{
    struct thread_waits *waits = &thread->waits;
    uint64_t now = runtime_now();
    if (now - waits->boundary >= waits->long_interval)
        now = waits_read(thread, arguments, LAYERS, now);
    waits->boundary = now;

    const struct call_split *call = &waits->calls[layer];
    uint64_t off =
        call->own[SPLIT_BLOCKED] + call->own[SPLIT_RUNNABLE] + call->own[SPLIT_UNDIVIDED];
    return (struct own_ticks){now - thread->spent,
                              call->call_start == thread->pending[layer]->since ? off : 0};
}

void waits_note(struct thread_state *thread, const struct arguments *arguments,
                enum split_part part, uint64_t ticks)
{
    uint64_t parts[SPLIT_PARTS] = {0};
    parts[part] = ticks;
    add_to_calls(thread, arguments, LAYERS, parts, thread->waits.boundary);
}

void waits_hand_up(struct thread_state *thread, enum layer layer)
{
    struct call_split *inner = &thread->waits.calls[LAYER_POSIX];
    struct call_split *outer = split_of_call(thread, layer, inner->noted_at);
    for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
        outer->own[part] += inner->own[part];
        inner->own[part] = 0;
    }
}

void waits_replace(const struct timed_call *timed, double fraction,
                   const uint64_t parts[SPLIT_PARTS])
{
    struct thread_state *thread = timed->thread;
    struct call_split *awaiting = &thread->waits.calls[timed->layer];
    if (!has_split(timed))
        *awaiting = (struct call_split){.noted_at = timed->end, .call_start = timed->start};
    for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
        /* The other thread's parts are below this layer, and so are none of its own. The
         * difference may be negative, and the unsigned sums still come out right. */
        uint64_t replaced = (uint64_t)((double)awaiting->own[part] * fraction);
        awaiting->own[part] -= replaced;
        awaiting->whole[part] += parts[part] - replaced;
        for (enum layer layer = timed->layer + 1; layer < LAYERS; layer++) {
            if (thread_is_inside(thread, layer, timed->arguments))
                split_of_call(thread, layer, timed->end)->whole[part] += parts[part] - replaced;
        }
    }
}

/* A read can start a read-ahead too quickly to be asked about, and a later call then finds those
 * bytes. A file's first fetch makes its reader sleep. So if this file has had none and this call
 * did not sleep, the bytes are those of the file that has been fetching, if that was read
 * meanwhile. */
void waits_count_storage(struct thread_waits *waits, struct posix_row *own)
{
    struct call_split *call = &waits->calls[LAYER_POSIX];
    if (!call->storage_bytes)
        return;
    bool has_slept = call->own[SPLIT_BLOCKED] || call->own[SPLIT_UNDIVIDED];
    bool is_anothers = !has_slept && !own->storage_bytes && waits->fetcher &&
                       waits->fetcher->access.last_transfer[READING] > call->storage_since;
    if (!is_anothers)
        waits->fetcher = own;
    count(&waits->fetcher->storage_bytes, call->storage_bytes);
    call->storage_bytes = 0;
}

void waits_note_write(struct thread_waits *waits)
{
    struct call_split *call = &waits->calls[LAYER_POSIX];
    waits->storage_in_calls -= call->storage_bytes;
    call->storage_bytes = 0;
}

void waits_count_read_ahead(struct thread_state *thread, struct posix_row *row, uint64_t start)
{
    struct thread_waits *waits = &thread->waits;
    if (this_thread.state != thread || waits->is_reading || waits->last_reading > start)
        return;
    waits->is_reading = true;
    atomic_signal_fence(memory_order_seq_cst);
    /* The other totals are left for the interval's own reading. */
    struct kernel_totals totals;
    if (read_usage(&totals)) {
        uint64_t bytes = (totals.blocks - waits->known.blocks) * KERNEL_BLOCK;
        waits->known.blocks = totals.blocks;
        waits->storage_in_calls += bytes;
        count(&row->storage_bytes, bytes);
    }
    atomic_signal_fence(memory_order_seq_cst);
    waits->is_reading = false;
}

static struct split_row *find_row(struct file_counters *counters, const struct split_row *wanted)
{
    uint64_t place = hash_pair((word)counters + wanted->calls, wanted->stack);
    uint64_t key = hash_pair(hash_pair(place, wanted->function.offset), wanted->dataset.offset);
    struct split_row *row = index_get(&rows, key);
    if (row)
        return row;
    /* Past the memory limit no file or site is new, so these rows cannot grow without bound. */
    struct split_row added = *wanted;
    added.region = counters->row->region;
    row = spool_add(TABLE_SPLIT, &added);
    if (row)
        index_set(&rows, key, row);
    generations_note_row(counters, row);
    return row;
}

uint64_t waits_count(struct file_counters *counters, uint64_t parts[SPLIT_PARTS], uint64_t time,
                     const struct split_row *key)
{
    _Static_assert(offsetof(struct split_row, blocked) + sizeof(uint64_t[SPLIT_PARTS]) ==
                       sizeof(struct split_row),
                   "the row ends with a column for each part");
    struct split_row *row = NULL;
    uint64_t moved = 0;
    for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
        uint64_t taken = LESSER(parts[part], time - moved);
        if (taken && !row)
            row = find_row(counters, key);
        if (taken && row)
            count(&row->blocked + part, taken);
        parts[part] -= taken;
        moved += taken;
    }
    return moved;
}

/* The scheduler knows how long each thread has waited for a processor in all. What preemptions do
 * not account for came at the ends of its sleeps. */
static void measure_wake_up_delay(const struct thread_state *thread)
{
    const struct thread_waits *waits = &thread->waits;
    if (!waits->undivided || waits->first_run_delay == UNKNOWN)
        return;
    uint64_t run_delay = read_run_delay(thread->thread_id);
    if (run_delay == UNKNOWN)
        return;
    uint64_t delay = less(ticks_of(less(run_delay, waits->first_run_delay)), waits->preempted);
    waits->row->wake_up_delay = LESSER(delay, waits->undivided);
    waits->row->undivided = waits->undivided;
}

/* Whether the process has a runtime whose threads spin while they wait for each other. */
static bool may_spin(void)
{
    bool is_found = runtime.process->flags & PROCESS_MPI_STARTED;
    for (const struct module *module = modules; module; module = module->next)
        is_found |= matches_any(SPINNING_RUNTIMES, ' ', module->soname);
    return is_found;
}

void waits_finish(void)
{
    struct thread_state *own = this_thread.state;
    if (!own || !(runtime.process->flags & PROCESS_MEASURES_WAITS))
        return;
    /* No arguments lie at the highest address, so the last interval is inside no call. */
    own->waits.boundary =
        waits_read(own, (const struct arguments *)UINTPTR_MAX, LAYERS, runtime_now());

    uint64_t in_calls = 0;
    for (const struct thread_state *thread = threads(); thread; thread = thread->next) {
        in_calls += less(thread->spent, thread->waits.off_in_calls);
        measure_wake_up_delay(thread);
    }
    if (may_spin())
        set_flags(&runtime.process->flags, PROCESS_MAY_SPIN);
    uint64_t cpu = ticks_of(sys_clock(CLOCK_PROCESS_CPUTIME_ID) - first_process_cpu);
    runtime.process->cpu_outside = less(cpu, in_calls);

    if (own->thread_id == (long)runtime.process->pid) {
        cpu = ticks_of(sys_clock(CLOCK_THREAD_CPUTIME_ID) - own->waits.first_cpu);
        runtime.process->first_thread_queueing = own->waits.runnable_outside;
        runtime.process->first_thread_busy =
            less(cpu, less(own->spent, own->waits.off_in_calls)) + own->waits.runnable_outside;
    }
}
