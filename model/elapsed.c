#include "model/elapsed.h"

#include "base/text.h"
#include "model/around_io.h"
#include "model/profile.h"
#include "model/time_ledger.h"
#include "records/busy.h"

/* Consecutive sample points at which a thread was inside a call. */
struct run {
    uint64_t from;
    uint64_t to;
};

typedef ARRAY(struct run) run_list;

/* A process to measure. Processes with the same `group` are measured together. */
struct entry {
    uint64_t group;
    size_t process;
    struct time_in_io chosen;
};
typedef ARRAY(struct entry) entry_list;

static int by_group(const void *a, const void *b)
{
    return order_of(((const struct entry *)a)->group, ((const struct entry *)b)->group);
}

static int by_start(const void *a, const void *b)
{
    return order_of(((const struct run *)a)->from, ((const struct run *)b)->from);
}

/* The length that the runs cover, with overlaps counted once. This sorts them. */
static uint64_t covered_length(run_list runs)
{
    SORT(runs, by_start);
    uint64_t length = 0;
    uint64_t reached = 0;
    EACH(run, runs) {
        length += less(run->to, GREATER(run->from, reached));
        reached = GREATER(reached, run->to);
    }
    return length;
}

static struct reader rows_of(const struct profile *profile, const struct entry *entry)
{
    return rows_of_table(&profile->log->processes.items[entry->process], TABLE_BUSY);
}

/* Returns the number of points at which any of the group's threads was busy, divided by the sum of
 * each thread's busy points. All rows are first brought to the coarsest spacing among them. */
static double sampled_elapsed_fraction(const struct profile *profile, entry_list group)
{
    struct busy_row busy;
    uint64_t shift = 0;
    EACH(entry, group) {
        for (struct reader rows = rows_of(profile, entry);
             next_process_row(&rows, TABLE_BUSY, &busy);)
            shift = GREATER(shift, busy.shift);
    }
    run_list runs = {0};
    EACH(entry, group) {
        for (struct reader rows = rows_of(profile, entry);
             next_process_row(&rows, TABLE_BUSY, &busy);) {
            while (busy.shift < shift)
                busy_coarsen(&busy);
            for (uint64_t i = 0, to = 0; i < busy.count; i++) {
                uint64_t from = to + busy.runs[BUSY_GAP][i];
                to = from + busy.runs[BUSY_LENGTH][i];
                APPEND(runs, (struct run){from, to});
            }
        }
    }
    uint64_t each = 0;
    EACH(run, runs)
        each += run->to - run->from;
    uint64_t any = covered_length(runs);
    free(runs.items);
    return any < each ? (double)any / (double)each : 1;
}

struct measure {
    uint64_t time;
    double elapsed_fraction;
};

/* The time for which the process's first thread worked outside calls. It may also spin there while
 * it waits for other ranks or threads, and that is taken off as far as samples have found it. */
static uint64_t work_of(const struct log_process *process)
{
    return first_thread_busy_without(process, 1U << ACTIVITY_WAITING);
}

/* The part of one rank's time in I/O, or that of one host's processes without a rank, that no work
 * of theirs hid. */
static uint64_t unhidden_time(const struct profile *profile, entry_list group, uint64_t time)
{
    uint64_t by_threads = 0;
    uint64_t longest_work = 0;
    EACH(entry, group) {
        const struct log_process *process = &profile->log->processes.items[entry->process];
        bool is_sampled = process->row.sampling == SAMPLING_DONE ||
                          process->row.sampling == SAMPLING_WITHOUT_PYTHON;
        uint64_t work =
            (process->row.flags & PROCESS_MAY_SPIN) && !is_sampled ? 0 : work_of(process);
        by_threads += work ? LESSER(entry->chosen.summed, less(process->row.ended, work))
                           : entry->chosen.summed;
        longest_work = GREATER(longest_work, work);
    }
    return LESSER(LESSER(time, by_threads), less(profile->participants.duration, longest_work));
}

static struct measure measure_group(struct elapsed *elapsed, const struct profile *profile,
                                    entry_list group)
{
    struct time_in_io total = {0};
    struct time_in_io chosen = {0};
    EACH(entry, group) {
        add_time(&total, profile->processes[entry->process].time);
        add_time(&chosen, entry->chosen);
    }
    if (!chosen.summed)
        return (struct measure){0, 1};
    double elapsed_fraction = sampled_elapsed_fraction(profile, group);
    uint64_t time =
        elapsed_fraction < 1 ? (uint64_t)((double)total.summed * elapsed_fraction) : total.summed;
    /* The time cannot exceed the span of the calls. In a log without busy rows, this is the only
     * sign of overlap. */
    time = LESSER(time, LESSER(chosen.last - chosen.first, profile->participants.duration));
    time = LESSER(time, chosen.summed);
    elapsed->is_upper_bound |= elapsed_fraction < 1 && chosen.summed < total.summed;
    /* An imported log has sums over threads, which may have overlapped within that span too. */
    elapsed->is_upper_bound |= profile->participants.source != NULL;
    return (struct measure){time, (double)time / (double)chosen.summed};
}

/* Takes the first group off a sorted list. */
static entry_list take_group(entry_list *rest)
{
    entry_list group = {rest->items};
    while (group.count < rest->count && rest->items[group.count].group == group.items->group)
        group.count++;
    rest->items += group.count;
    rest->count -= group.count;
    return group;
}

/* Measures each rank, and each process without a rank. */
static void measure_each(struct elapsed *elapsed, const struct profile *profile, entry_list entries,
                         uint64_t *held_by_step)
{
    SORT(entries, by_group);
    while (entries.count) {
        entry_list group = take_group(&entries);
        struct measure measure = measure_group(elapsed, profile, group);
        const struct step *step = step_of(&profile->participants.steps,
                                          profile->participants.job_ranks[group.items->process]);
        uint64_t *slowest =
            step ? &elapsed->by_step[step - profile->participants.steps.items] : &elapsed->longest;
        *slowest = GREATER(*slowest, measure.time);
        elapsed->longest = GREATER(elapsed->longest, measure.time);
        if (step) {
            uint64_t *held = &held_by_step[step - profile->participants.steps.items];
            uint64_t unhidden = unhidden_time(profile, group, measure.time);
            *held = GREATER(*held, unhidden);
        }
        EACH(entry, group) {
            elapsed->by_process[entry->process] = measure.time;
            elapsed->elapsed_fraction[entry->process] = measure.elapsed_fraction;
        }
    }
}

/* Measures the processes without a rank together, host by host, and returns the longest time. Those
 * of one host may have run at once, as workers do, or in turn, as a script's commands do. Different
 * hosts share no clock, so their overlap cannot be measured. */
static uint64_t measure_rankless(struct elapsed *elapsed, const struct profile *profile,
                                 entry_list entries)
{
    uint64_t longest = 0;
    SORT(entries, by_group);
    while (entries.count) {
        entry_list group = take_group(&entries);
        struct measure measure = measure_group(elapsed, profile, group);
        uint64_t unhidden = unhidden_time(profile, group, measure.time);
        longest = GREATER(longest, measure.time);
        elapsed->held_up = GREATER(elapsed->held_up, unhidden);
        EACH(entry, group)
            elapsed->elapsed_fraction[entry->process] = measure.elapsed_fraction;
    }
    return longest;
}

/* Adds the long stretches in which a thread was nearly always inside a call, on the wall clock.
 * Shorter ones cannot be compared between hosts, whose clocks and sample points differ. */
static void add_stretches(run_list *stretches, const struct busy_row *busy, uint64_t started)
{
    enum {
        FEWEST_POINTS = 32,
        SHORTEST_STRETCH = NANOSECONDS / 50,
    };
    if (!or_none(busy->spacing))
        return;
    uint64_t end = started + busy->end_time;
    for (uint64_t i = LESSER(busy->count, BUSY_RUNS); i > 0;) {
        uint64_t inside = busy->runs[BUSY_LENGTH][--i];
        uint64_t points = inside;
        while (i > 0) {
            uint64_t run = busy->runs[BUSY_LENGTH][i - 1];
            uint64_t longer = points + busy->runs[BUSY_GAP][i] + run;
            if (inside + run < longer - longer / 10)
                break;
            inside += run;
            points = longer;
            i--;
        }
        if (points >= FEWEST_POINTS && points * busy->spacing >= SHORTEST_STRETCH)
            APPEND(*stretches, (struct run){end - inside * busy->spacing, end});
        end -= (points + busy->runs[BUSY_GAP][i]) * busy->spacing;
    }
}

/* The time in which any of a step's ranks was in I/O. `entries` are its processes. */
static uint64_t time_of_any_rank(const struct profile *profile, entry_list entries,
                                 uint64_t slowest)
{
    struct time_in_io total = {0};
    struct time_in_io chosen = {0};
    run_list stretches = {0};
    bool has_points = false;
    EACH(entry, entries) {
        const struct process_row *process = &profile->log->processes.items[entry->process].row;
        struct busy_row busy;
        for (struct reader rows = rows_of(profile, entry);
             next_process_row(&rows, TABLE_BUSY, &busy);) {
            has_points |= busy.count != 0;
            add_stretches(&stretches, &busy, process->started);
        }
        add_time(&total, profile->processes[entry->process].time);
        add_time(&chosen, entry->chosen);
        entry->group = hash_text(0, process->host.text);
    }
    uint64_t longest = covered_length(stretches);
    free(stretches.items);
    /* The busy rows are of all files, so they say nothing of a choice among those. */
    if (!has_points || chosen.summed < total.summed - total.summed / 10)
        return slowest;

    SORT(entries, by_group);
    while (entries.count) {
        struct measure host = measure_group(&(struct elapsed){0}, profile, take_group(&entries));
        longest = GREATER(longest, host.time);
    }
    return GREATER(slowest, LESSER(longest, chosen.summed));
}

/* Where ranks take turns, each holds the others up too, unless those have work to do meanwhile. */
static void measure_steps(const struct elapsed *elapsed, const struct profile *profile,
                          entry_list entries, uint64_t *any_by_step, uint64_t *held_by_step)
{
    const step_list *steps = &profile->participants.steps;
    EACH(entry, entries) {
        const struct step *step = step_of(steps, profile->participants.job_ranks[entry->process]);
        entry->group = step ? (uint64_t)(step - steps->items) : UNKNOWN;
    }
    SORT(entries, by_group);
    while (entries.count && entries.items->group != UNKNOWN) {
        size_t index = entries.items->group;
        entry_list group = take_group(&entries);
        uint64_t idle = steps->items[index].ended - steps->items[index].started;
        uint64_t longest_work = 0;
        EACH(entry, group) {
            const struct log_process *process = &profile->log->processes.items[entry->process];
            uint64_t work = measures_waits(&process->row) ? work_of(process) : idle;
            longest_work = GREATER(longest_work, work);
        }
        uint64_t slowest = elapsed->by_step[index];
        any_by_step[index] =
            steps->items[index].ranks > 1 ? time_of_any_rank(profile, group, slowest) : slowest;
        uint64_t held = LESSER(any_by_step[index], less(idle, longest_work));
        if (held_by_step[index] == slowest)
            held_by_step[index] = GREATER(slowest, held);
    }
}

/* Returns the largest sum of `times` over steps that ran one after another. Steps that ran at once
 * do not add up. */
static uint64_t longest_chain(const step_list *steps, const uint64_t *times)
{
    struct chain {
        uint64_t ended;
        uint64_t time;
    };
    ARRAY(struct chain) running = {0};
    uint64_t finished = 0;
    uint64_t longest = 0;
    EACH(step, *steps) {
        size_t kept = 0;
        EACH(chain, running) {
            if (chain->ended <= step->started)
                finished = GREATER(finished, chain->time);
            else
                running.items[kept++] = *chain;
        }
        running.count = kept;
        uint64_t time = finished + times[step - steps->items];
        APPEND(running, (struct chain){step->ended, time});
        longest = GREATER(longest, time);
    }
    free(running.items);
    return longest;
}

/* Sums over ranks do not tell whether the same rank was the slowest in each. This takes it that it
 * was, as Darshan's own tools do. */
static void add_shared_time(struct elapsed *elapsed, const struct participants *participants)
{
    uint64_t *times[] = {&elapsed->longest, &elapsed->all_steps, &elapsed->any_rank,
                         &elapsed->held_up, participants->steps.count ? elapsed->by_step : NULL};
    for (size_t i = 0; elapsed->shared && i < COUNT_OF(times) && times[i]; i++)
        *times[i] = LESSER(known_sum(*times[i], elapsed->shared), participants->duration);
}

struct elapsed measure_elapsed(const struct profile *profile, const struct time_in_io *chosen)
{
    const struct participants *participants = &profile->participants;
    size_t count = profile->log->processes.count;
    struct elapsed elapsed = {.by_step = allocate(participants->steps.count, sizeof(uint64_t)),
                              .by_process = allocate(count, sizeof(uint64_t)),
                              .elapsed_fraction = allocate(count, sizeof(double))};
    entry_list all = {0};
    entry_list rankless = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = participants->job_ranks[i];
        elapsed.elapsed_fraction[i] = 1;
        if (participants->is_hidden[i])
            continue;
        if (profile->log->processes.items[i].row.summed_ranks) {
            elapsed.shared += (chosen ? chosen[i] : profile->processes[i].time).summed;
            continue;
        }
        /* A process without a rank is a group of its own, numbered after the ranks. */
        uint64_t group = rank == NO_RANK ? participants->ranks + participants->firsts[i] : rank;
        struct entry entry = {group, i, chosen ? chosen[i] : profile->processes[i].time};
        APPEND(all, entry);
        entry.group = hash_text(0, profile->log->processes.items[i].row.host.text);
        if (rank == NO_RANK)
            APPEND(rankless, entry);
    }
    const step_list *steps = &participants->steps;
    uint64_t *any_by_step = allocate(steps->count, sizeof *any_by_step);
    uint64_t *held_by_step = allocate(steps->count, sizeof *held_by_step);
    measure_each(&elapsed, profile, all, held_by_step);
    measure_steps(&elapsed, profile, all, any_by_step, held_by_step);
    elapsed.rankless = measure_rankless(&elapsed, profile, rankless);
    elapsed.all_steps = elapsed.rankless + longest_chain(steps, elapsed.by_step);
    elapsed.all_steps = LESSER(GREATER(elapsed.all_steps, elapsed.longest), participants->duration);
    uint64_t any_rank = elapsed.rankless + longest_chain(steps, any_by_step);
    elapsed.any_rank = LESSER(GREATER(any_rank, elapsed.all_steps), participants->duration);
    elapsed.held_up += longest_chain(steps, held_by_step);
    elapsed.held_up = LESSER(elapsed.held_up, elapsed.any_rank);
    free(any_by_step);
    free(held_by_step);

    add_shared_time(&elapsed, participants);
    free(all.items);
    free(rankless.items);
    return elapsed;
}

void elapsed_free(struct elapsed *elapsed)
{
    free(elapsed->by_step);
    free(elapsed->by_process);
    free(elapsed->elapsed_fraction);
}
