#include "views/overview.h"

#include "base/sys.h"
#include "model/batches.h"

/* Whether the file is the pool for calls on no file, and those took long enough to be shown. */
static bool is_time_on_no_file(const struct profile *profile, const struct profile_file *file)
{
    uint64_t time = file_time(file) - file->posix.own_time;
    return file->role == ROLE_POOL && file->row.id == POOL_NO_FILE && time >= NANOSECONDS / 100 &&
           time / GREATER(file->use_count, 1) >= profile->participants.duration / 20;
}

/* Whether most of the time in I/O went to files in which no data moved, as when a tree is walked.
 */
static bool is_mostly_without_data(const struct report *report)
{
    uint64_t times[2] = {0, 0};
    EACH(file, report->profile->files) {
        if (file_is_timed(file) && report_shows(report, file))
            times[file->role == ROLE_DATA && !file_matters(file)] += file_time(file);
    }
    return times[true] > times[false] &&
           times[true] >= LESSER(report->profile->participants.duration / 20, NANOSECONDS / 100) &&
           times[true] >= NANOSECONDS / 1000;
}

/* Decides which files are listed and which hidden. Returns the files that the totals are of, with
 * the pool of excluded files last. */
static file_list choose_files(struct overview *overview)
{
    const struct report *report = overview->report;
    file_list counted = {0};
    const struct profile_file *excluded = NULL;
    overview->is_mostly_without_data = is_mostly_without_data(report);
    EACH(file, report->profile->files) {
        if (!report_shows(report, file))
            continue;
        bool is_walked = overview->is_mostly_without_data && file->role == ROLE_DATA &&
                         file->row.kind == FILE_DIRECTORY;
        bool is_listed = report->shows_all || report->path_pattern || file_matters(file) ||
                         is_walked || file_pools_data(file) ||
                         is_time_on_no_file(report->profile, file);
        if (!is_listed)
            overview->hidden += files_in(file);
        else if (file->summed_files)
            overview->summed += file->summed_files;
        else
            APPEND(overview->files, file);
        if (file_is_timed(file)) {
            APPEND(counted, file);
            if (!is_listed)
                overview->time_without_data += file_time(file);
        } else if (file_is_in_totals(file)) {
            excluded = file;
            add_to_layer_totals(&overview->excluded, file, LAYER_POSIX);
        } else {
            add_to_layer_totals(&overview->non_data, file, LAYER_POSIX);
        }
    }
    if (excluded)
        APPEND(counted, excluded);
    return counted;
}

/* Where a file's bytes are unknown, a total still has those of the other files and calls. */
static struct metrics total_at(const struct overview *overview, file_list files, enum layer layer)
{
    const struct analysis *analysis = overview->report->analysis;
    enum layer_state state = analysis->validation.states[layer];
    if (state_lacks_figures(state)) {
        struct metrics metrics = missed_metrics();
        metrics.state = state;
        return metrics;
    }
    if (!has_layer(overview->total.touched, layer) && state != STATE_PARTIAL)
        return (struct metrics){0};
    struct metrics metrics = has_layer(overview->total.touched, layer)
                                 ? metrics_of(analysis, &overview->total, layer)
                                 : missed_metrics();
    struct layer_totals totals = {0};
    EACH(file, files)
        add_to_layer_totals(&totals, *file, layer);
    metrics.state = state;
    metrics.bounds |= state == STATE_PARTIAL ? BOTH_WAYS(METRIC_BYTES) : 0;
    metrics.values[METRIC_OWN_TIME] = totals.own_time;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        metrics.values[metric_for(METRIC_BYTES, direction)] = totals.bytes[direction];
    return metrics;
}

/* The longest first. UNKNOWN wraps round to 0, and so comes last. */
static int by_part_time(const void *a, const void *b)
{
    return order_of(((const struct time_part *)b)->time + 1,
                    ((const struct time_part *)a)->time + 1);
}

static void add_part(struct overview *overview, enum layer layer, const struct metrics *metrics,
                     enum metric metric)
{
    uint64_t time = metrics->values[metric];
    const char *function = NULL;
    EACH(operation, overview->total.call_sites.operations) {
        const struct operation_row *row = &operation->row;
        if (metric == METRIC_OTHER_TIME && row->layer == layer && row->kind == OPERATION_DONE &&
            row->time > time / 2)
            function = row->function.text;
    }
    if (time && has_layer(overview->report->layers, layer)) {
        APPEND(overview->parts, (struct time_part){layer, metric, time, function});
        overview->summed_time = known_sum(overview->summed_time, or_none(time));
    }
}

static void split_time(struct overview *overview, file_list files)
{
    EACH_LAYER(layer) {
        struct metrics metrics = total_at(overview, files, layer);
        if (metrics.state == STATE_UNKNOWN)
            continue;
        if (layer != LAYER_POSIX || metrics.state == STATE_MISSED) {
            add_part(overview, layer, &metrics, METRIC_OWN_TIME);
            continue;
        }
        add_part(overview, layer, &metrics, metric_for(METRIC_TIME, WRITING));
        add_part(overview, layer, &metrics, metric_for(METRIC_TIME, READING));
        add_part(overview, layer, &metrics, METRIC_OTHER_TIME);
    }
    SORT(overview->parts, by_part_time);
}

static int by_step_and_time(const void *a, const void *b)
{
    const struct rank_time *left = a;
    const struct rank_time *right = b;
    int order = order_of(left->step->number, right->step->number);
    if (!order)
        order = order_of(right->time - right->waited, left->time - left->waited);
    if (!order)
        order = order_of(left->rank, right->rank);
    return order;
}

static void list_ranks(struct overview *overview, const struct elapsed *elapsed)
{
    const struct profile *profile = overview->report->profile;
    struct map listed = {0};
    if (elapsed->shared)
        return;
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        const struct process_row *process = &profile->log->processes.items[i].row;
        uint64_t rank = profile->participants.job_ranks[i];
        bool is_chosen = rank != NO_RANK && !profile->participants.is_hidden[i] &&
                         process->ending != ENDING_UNPROFILED &&
                         selection_has(overview->report->selection, &profile->participants, i);
        size_t count = overview->ranks.count;
        if (is_chosen && map_intern(&listed, rank, "", count) == count)
            APPEND(overview->ranks,
                   (struct rank_time){step_of(&profile->participants.steps, rank), rank,
                                      process->host.text, elapsed->by_process[i]});
    }
    /* An imported log has no rows for a rank that did no I/O. */
    for (uint64_t rank = 0;
         profile->participants.source && rank < profile->participants.ranks &&
         !(overview->report->selection && overview->report->selection->ranks.count);
         rank++) {
        if (map_get(&listed, rank, "") == MAP_ABSENT)
            APPEND(overview->ranks,
                   (struct rank_time){step_of(&profile->participants.steps, rank), rank, ""});
    }
    EACH(wait, overview->total.rank_waits) {
        size_t slot = map_get(&listed, profile->participants.job_ranks[wait->process], "");
        if (slot == MAP_ABSENT)
            continue;
        struct rank_time *rank = &overview->ranks.items[slot];
        rank->waited = LESSER(rank->waited + wait->waited, rank->time);
        rank->waited_for += wait->waited_for;
    }
    map_free(&listed);
    SORT(overview->ranks, by_step_and_time);
}

static void find_unfinished(struct overview *overview)
{
    const struct profile *profile = overview->report->profile;
    for (size_t i = 0; profile->participants.cut_short && i < profile->log->processes.count; i++) {
        const struct log_process *process = &profile->log->processes.items[i];
        struct reader rows = process->rows;
        struct pending_row call;
        bool is_in_io = false;
        while (next_process_row(&rows, TABLE_PENDING, &call))
            is_in_io |= call.layer != LAYER_POSIX || call.file >= FIRST_FILE_ID;
        if (!is_in_io || profile->participants.is_hidden[i] || !how_cut_short(&process->row) ||
            !selection_has(overview->report->selection, &profile->participants, i))
            continue;
        if (!overview->unfinished.count)
            overview->unfinished.first = i;
        overview->unfinished.count++;
    }
}

/* A rank that waits in a collective call is held up by whatever the other is doing. Where that is
 * much of the time, only the I/O of the rank that waits least can be said to hold the program up.
 */
static void leave_out_waiting(struct overview *overview)
{
    uint64_t longest = 0;
    for (rank_times rest = overview->ranks; rest.count;) {
        rank_times step = take_step(&rest);
        longest += step.items->time - step.items->waited;
    }
    if (waits_much_for_ranks(overview))
        overview->io.held_up =
            LESSER(overview->io.held_up, longest + overview->report->profile->elapsed.rankless);
}

/* The bytes that the program asked for, at the highest layer that it used the file through. */
static uint64_t application_bytes_of(const struct profile_file *file)
{
    if (!file->touched)
        return 0;
    enum layer layer = highest_layer(file->touched);
    return file_totals_at(file, layer)->unsized ? UNKNOWN
                                                : both_ways(file_totals_at(file, layer)->bytes);
}

static void measure_io(struct overview *overview, file_list files)
{
    const struct analysis *analysis = overview->report->analysis;
    const struct profile *profile = overview->report->profile;
    struct time_in_io *chosen = allocate(profile->log->processes.count, sizeof *chosen);
    struct layer_totals posix = {0};
    EACH(file, files) {
        for (size_t i = 0; i < (*file)->use_count; i++)
            add_time(&chosen[(*file)->uses[i].process], (*file)->uses[i].time);
        add_to_layer_totals(&posix, *file, LAYER_POSIX);
        overview->io.application_bytes =
            known_sum(overview->io.application_bytes, application_bytes_of(*file));
    }
    struct elapsed elapsed = measure_elapsed(profile, chosen);
    bool is_whole = validation_is_clean(&analysis->validation) && !elapsed.shared &&
                    participants_is_complete(&profile->participants);
    EACH_LAYER(layer) {
        if (overview->layers[layer].state == STATE_MISSED)
            overview->io.missed |= 1U << layer;
    }
    overview->io.time = elapsed.all_steps;
    overview->io.bound = (is_whole ? 0 : BOUND_AT_LEAST) |
                         (elapsed.is_upper_bound || elapsed.shared ? BOUND_AT_MOST : 0);
    overview->io.bytes =
        state_lacks_figures(overview->layers[LAYER_POSIX].state) ? UNKNOWN : both_ways(posix.bytes);
    overview->io.any_rank_time = elapsed.any_rank;
    overview->io.held_up = elapsed.held_up;
    if (overview->io.missed)
        overview->io.application_bytes = UNKNOWN;
    overview->io.bandwidth = overview->io.application_bandwidth = UNKNOWN;
    if (!overview->io.missed && overview->io.bytes)
        overview->io.bandwidth = bandwidth_of(overview->io.bytes, elapsed.any_rank);
    if (overview->io.application_bytes)
        overview->io.application_bandwidth =
            bandwidth_of(overview->io.application_bytes, elapsed.any_rank);
    list_ranks(overview, &elapsed);
    leave_out_waiting(overview);
    find_unfinished(overview);
    elapsed_free(&elapsed);
    free(chosen);
}

static void sum_up(struct overview *overview, file_list files)
{
    summary_free(&overview->total);
    overview->total = (struct summary)SUMMARY_WITHOUT_DATASETS;
    file_list parts = {0};
    EACH(file, files)
        APPEND(parts, *file);
    batch_list batches = take_batches(overview->report->profile, &parts);
    EACH(batch, batches)
        APPEND(parts, &(*batch)->sum);
    if (parts.count)
        summarise_together(&overview->total, overview->report->profile, parts.items, parts.count);
    free(parts.items);
    free(batches.items);
}

void overview_build(struct overview *overview, const struct report *report)
{
    *overview = (struct overview){report};
    file_list files = choose_files(overview);
    file_list timed = files;
    if (files.count && !file_is_timed(files.items[files.count - 1]))
        timed.count--; /* the pool of excluded files */
    sum_up(overview, files);
    EACH_LAYER(layer)
        overview->layers[layer] = total_at(overview, files, layer);
    if (timed.count < files.count)
        sum_up(overview, timed);
    split_time(overview, timed);
    measure_io(overview, timed);
    overview->around = around_io_of(report->profile, report->selection);
    overview->failures = failures_in(report);
    job_findings_gather(&overview->findings, report->analysis);
    free(files.items);
}

void overview_free(struct overview *overview)
{
    free(overview->files.items);
    summary_free(&overview->total);
    free(overview->parts.items);
    free(overview->around.lines.items);
    free(overview->ranks.items);
    free(overview->failures.items);
    job_findings_free(&overview->findings);
}

rank_times take_step(rank_times *rest)
{
    rank_times step = {rest->items};
    while (step.count < rest->count && rest->items[step.count].step == step.items->step)
        step.count++;
    rest->items += step.count;
    rest->count -= step.count;
    return step;
}

rank_times slowest_step(const struct overview *overview)
{
    rank_times slowest = {0};
    if (overview->io.missed || overview->unfinished.count)
        return slowest;
    for (rank_times rest = overview->ranks; rest.count;) {
        rank_times step = take_step(&rest);
        if (step.count > 1 && step.items->time > (slowest.count ? slowest.items->time : 0))
            slowest = step;
    }
    return slowest;
}

const struct rank_time *most_awaited_rank(rank_times step, uint64_t divisor)
{
    const struct rank_time *late = step.items;
    uint64_t total = 0;
    EACH(rank, step) {
        total += rank->time;
        if (rank->waited_for > late->waited_for)
            late = rank;
    }
    return late && late->waited_for > total / divisor ? late : NULL;
}

const struct rank_time *late_rank(rank_times step)
{
    return most_awaited_rank(step, 3);
}
