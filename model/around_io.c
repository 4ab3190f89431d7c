#include "model/around_io.h"

#include "base/sys.h"
#include "base/text.h"
#include "model/summary.h"
#include "model/time_ledger.h"
#include <string.h>

/* A process is sampled only after it has been busy for about this long. */
#define UNSAMPLED_START (NANOSECONDS / 10)

const enum activity around_activities[AROUND_ACTIVITIES] = {ACTIVITY_FORMATTING,
                                                            ACTIVITY_COMPRESSION, ACTIVITY_BINDING};

/* The activity's place in around_activities, or AROUND_ACTIVITIES. */
static size_t kind_of(uint64_t activity)
{
    size_t kind = 0;
    while (kind < AROUND_ACTIVITIES && around_activities[kind] != activity)
        kind++;
    return kind;
}

/* Fills in the process's sampled time outside calls, by activity, and returns the sum. */
static uint64_t sampled_outside(const struct log_process *process, bool only_first_thread,
                                uint64_t times[ACTIVITIES])
{
    struct outer_samples_row row;
    uint64_t total = 0;
    memset(times, 0, ACTIVITIES * sizeof *times);
    for (struct reader rows = rows_of_table(process, TABLE_OUTER_SAMPLES);
         next_process_row(&rows, TABLE_OUTER_SAMPLES, &row);) {
        if (only_first_thread && !row.is_first_thread)
            continue;
        times[row.activity < ACTIVITIES ? row.activity : ACTIVITY_OTHER] += or_none(row.time);
        total += or_none(row.time);
    }
    return total;
}

uint64_t first_thread_busy_without(const struct log_process *process, unsigned activities)
{
    uint64_t times[ACTIVITIES];
    uint64_t sampled = sampled_outside(process, true, times);
    uint64_t left_out = 0;
    for (enum activity activity = 0; activity < ACTIVITIES; activity++)
        left_out += activities >> activity & 1 ? times[activity] : 0;
    uint64_t busy = or_none(process->row.first_thread_busy);
    return busy - part_of(busy, left_out, sampled);
}

/* Why the process's time around I/O is unknown, or SAMPLING_DONE if it is known or can only be
 * small. */
static enum sampling obstacle_in(const struct process_row *process)
{
    bool is_small = process->cpu_outside && process->cpu_outside < UNSAMPLED_START &&
                    process->sampling != SAMPLING_NOT_BY_REGION;
    if (process->sampling == SAMPLING_TOO_SHORT || is_small)
        return SAMPLING_DONE;
    return process->sampling < SAMPLINGS ? (enum sampling)process->sampling : SAMPLING_ABSENT;
}

/* Adds the process's samples in the activities around I/O to `around`, and returns the number of
 * all its samples outside calls. */
static uint64_t count_samples(struct around_io *around, const struct log_process *process)
{
    struct outer_samples_row row;
    uint64_t all = 0;
    for (struct reader rows = rows_of_table(process, TABLE_OUTER_SAMPLES);
         next_process_row(&rows, TABLE_OUTER_SAMPLES, &row);) {
        if (kind_of(row.activity) < AROUND_ACTIVITIES)
            around->samples = known_sum(around->samples, row.samples);
        all = known_sum(all, row.samples);
    }
    return all;
}

static void add_lines(struct around_io *around, struct map *slots, const struct profile *profile,
                      const struct log_process *process)
{
    struct outer_samples_row row;
    for (struct reader rows = rows_of_table(process, TABLE_OUTER_SAMPLES);
         next_process_row(&rows, TABLE_OUTER_SAMPLES, &row);) {
        size_t kind = kind_of(row.activity);
        struct around_line line = {0};
        row_clear(TABLE_SITE, &line.place);
        line.place.stack = row.stack;
        if (kind == AROUND_ACTIVITIES ||
            !locate_site(profile->call_paths, process, &line.place)->count)
            continue;
        const char *source = line.place.source.text;
        size_t slot = source[0] ? map_intern(slots, 0, source, around->lines.count)
                                : map_intern(slots, line.place.address, line.place.module.text,
                                             around->lines.count);
        if (slot >= around->lines.count)
            APPEND(around->lines, line);
        around->lines.items[slot].times[kind] += or_none(row.time);
        around->lines.items[slot].total += or_none(row.time);
    }
}

static int by_total(const void *a, const void *b)
{
    return order_of(((const struct around_line *)b)->total, ((const struct around_line *)a)->total);
}

/* What one process, or several that may have run at once, spent around their calls. */
struct delay {
    uint64_t around;  /* with the waits for a processor */
    uint64_t busy;    /* in any activity outside calls, likewise */
    uint64_t started; /* since 1970 */
    uint64_t ended;
};

/* `around` and `sampled` are processor time. */
static struct delay delay_in(const struct log_process *process, uint64_t around, uint64_t sampled)
{
    const struct process_row *row = &process->row;
    uint64_t cpu = GREATER(or_none(row->cpu_outside), sampled);
    uint64_t busy = GREATER(cpu, or_none(row->first_thread_busy));
    uint64_t other_work = first_thread_busy_without(process, ~(1U << ACTIVITY_OTHER));
    /* What other threads did while the first was busy with other work delayed nothing. */
    around = part_of(busy, around, cpu);
    if (other_work > row->ended / 2)
        around = LESSER(around, less(row->ended, other_work));
    return (struct delay){around, busy, row->started, row->started + row->ended};
}

static void add_delay(struct delay *total, struct delay more)
{
    /* A process that spent next to nothing, such as the parent of a pool, would only stretch the
     * span. */
    if (more.around < more.busy / 100 || !more.around)
        return;
    *total = (struct delay){total->around + more.around, total->busy + more.busy,
                            total->around ? LESSER(total->started, more.started) : more.started,
                            GREATER(total->ended, more.ended)};
}

/* Threads and processes that were busy for longer than they lived ran at once, and so did their
 * time around the calls. */
static uint64_t elapsed_delay(struct delay delay)
{
    return part_of(delay.around, delay.ended - delay.started, delay.busy);
}

static uint64_t sum_of_longest(const struct participants *participants,
                               const struct delay *by_process, size_t count)
{
    struct map ranks = {0};
    struct delay *by_rank = allocate(count, sizeof *by_rank);
    uint64_t *by_step = allocate(participants->steps.count + 1, sizeof *by_step);
    for (size_t i = 0; i < count; i++) {
        if (by_process[i].around)
            add_delay(&by_rank[map_intern(&ranks, participants->job_ranks[i], "", i)],
                      by_process[i]);
    }
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const struct step *step = step_of(&participants->steps, participants->job_ranks[i]);
        uint64_t *longest =
            &by_step[step ? (size_t)(step - participants->steps.items) : participants->steps.count];
        uint64_t more = less(elapsed_delay(by_rank[i]), *longest);
        *longest += more;
        total += more;
    }
    map_free(&ranks);
    free(by_rank);
    free(by_step);
    return total;
}

/* Even the slowest formatter or compressor moves far more than this many bytes in a second. */
static bool moved_too_little(const struct process_row *process, uint64_t time)
{
    const uint64_t slowest_rate = 20000;
    return (process->flags & PROCESS_HAS_KERNEL_COUNTS) &&
           both_ways(process->counted_bytes) < time / (NANOSECONDS / slowest_rate);
}

bool around_rests_on_few_samples(const struct around_io *around)
{
    enum {
        FEWEST_SAMPLES = 10,
        SAMPLES_IN_A_SECOND = 250,
    };
    uint64_t total = 0;
    for (size_t kind = 0; kind < AROUND_ACTIVITIES; kind++)
        total += or_none(around->times[kind]);
    return around->samples < FEWEST_SAMPLES ||
           LESSER(total, around->longest) < FEWEST_SAMPLES * NANOSECONDS / SAMPLES_IN_A_SECOND;
}

struct around_io around_io_of(const struct profile *profile, const struct selection *selection)
{
    const struct participants *participants = &profile->participants;
    size_t count = profile->log->processes.count;
    struct around_io around = {.obstacle = SAMPLING_DONE};
    struct delay *by_process = allocate(count, sizeof *by_process);
    struct delay *in_faults = allocate(count, sizeof *in_faults);
    uint64_t sampled = 0;
    uint64_t samples = 0;
    uint64_t sampled_processes = 0;
    enum sampling why_none = SAMPLING_ABSENT;
    bool has_unmeasured = false;
    struct map line_slots = {0};

    for (size_t i = 0; i < count; i++) {
        const struct log_process *process = &profile->log->processes.items[i];
        if (participants->is_hidden[i] || !selection_has(selection, participants, i))
            continue;
        uint64_t times[ACTIVITIES];
        uint64_t own = sampled_outside(process, false, times);
        uint64_t own_around = 0;
        for (size_t each = 0; each < AROUND_ACTIVITIES; each++) {
            around.times[each] += times[around_activities[each]];
            own_around += times[around_activities[each]];
        }
        uint64_t on_bytes = times[ACTIVITY_FORMATTING] + times[ACTIVITY_COMPRESSION];
        /* Without a library above POSIX, the bindings are streams, which may be on strings too. */
        if (!(profile->processes[i].attached & UPPER_LAYERS))
            on_bytes += times[ACTIVITY_BINDING];
        uint64_t not_for_io = moved_too_little(&process->row, on_bytes) ? on_bytes : 0;
        around.not_for_io += not_for_io;
        if (own_around > not_for_io)
            by_process[i] = delay_in(process, own_around - not_for_io, own);
        uint64_t faults = or_none(process->row.fault_time);
        in_faults[i] = (struct delay){faults, faults, process->row.started,
                                      process->row.started + process->row.ended};
        add_lines(&around, &line_slots, profile, process);
        sampled += own;
        samples = known_sum(samples, count_samples(&around, process));
        around.unsampled += less(or_none(process->row.cpu_outside), own);
        has_unmeasured |= how_cut_short(&process->row) || !measures_waits(&process->row);

        enum sampling obstacle = obstacle_in(&process->row);
        if (obstacle != SAMPLING_DONE &&
            (around.obstacle == SAMPLING_DONE || obstacle != SAMPLING_WITHOUT_PYTHON))
            around.obstacle = obstacle;
        if (process->row.sampling == SAMPLING_DONE ||
            process->row.sampling == SAMPLING_WITHOUT_PYTHON)
            sampled_processes++;
        else if (process->row.sampling < SAMPLINGS)
            why_none = GREATER(why_none, (enum sampling)process->row.sampling);
    }

    if (!sampled_processes)
        around.obstacle = why_none;
    else if (around.obstacle == SAMPLING_DONE &&
             around.unsampled > sampled + sampled_processes * UNSAMPLED_START)
        around.obstacle = SAMPLING_TOO_SHORT;
    /* Compressors are native code, and so are found without Python's frames. */
    for (size_t each = 0; around.obstacle != SAMPLING_DONE && each < AROUND_ACTIVITIES; each++) {
        if (around.obstacle != SAMPLING_WITHOUT_PYTHON ||
            around_activities[each] != ACTIVITY_COMPRESSION)
            around.times[each] = UNKNOWN;
    }
    around.time_of_a_sample = samples ? sampled / samples : 0;
    around.longest = sum_of_longest(participants, by_process, count);
    around.longest_in_faults = sum_of_longest(participants, in_faults, count);
    if (has_unmeasured)
        around.unsampled = UNKNOWN;
    SORT(around.lines, by_total);
    map_free(&line_slots);
    free(by_process);
    free(in_faults);
    return around;
}
