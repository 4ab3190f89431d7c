#include "tools/analysis/view.h"

#include "base/sys.h"

/* Whether it is the pool of the calls on no file, and they took long enough to be shown. */
static bool is_time_on_no_file(const struct profile *profile, const struct profile_file *file)
{
    uint64_t time = file_time(file) - file->layers[LAYER_POSIX].own_time;
    return file->role == ROLE_POOL && file->row.id == POOL_NO_FILE && time >= NANOSECONDS / 100 &&
           time / GREATER(file->member_count, 1) >= profile->roster.duration / 20;
}

/* Returns those that the totals are of, with the excluded ones last. */
static file_list choose_files(struct view *view)
{
    const struct report *report = view->report;
    file_list counted = {0};
    const struct profile_file *excluded = NULL;
    EACH(file, report->profile->files) {
        if (!report_shows(report, file))
            continue;
        bool is_listed = report->shows_all || report->path_pattern || file_matters(file) ||
                         file_pools_data(file) || is_time_on_no_file(report->profile, file);
        if (is_listed)
            APPEND(view->files, file);
        view->folded += !is_listed;
        view->glances += !is_listed && file_is_timed(file) ? file_time(file) : 0;
        if (file_is_timed(file))
            APPEND(counted, file);
        else if (file_is_in_totals(file))
            excluded = file;
        if (!file_is_timed(file))
            add_to_layer_totals(file_is_in_totals(file) ? &view->excluded : &view->beside, file,
                                LAYER_POSIX);
    }
    if (excluded)
        APPEND(counted, excluded);
    return counted;
}

/* Where a file's bytes are unknown, a total still has those of the other files and calls. */
static struct figures total_at(const struct view *view, file_list files, enum layer layer)
{
    const struct analysis *analysis = view->report->analysis;
    enum layer_state state = analysis->verdict.states[layer];
    if (state == STATE_MISSED)
        return missed_figures();
    if (!has_layer(view->total.touched, layer) && state != STATE_PARTIAL)
        return (struct figures){0};
    struct figures figures = has_layer(view->total.touched, layer)
                                 ? figures_of(analysis, &view->total, layer)
                                 : missed_figures();
    struct layer_totals totals = {0};
    EACH(file, files)
        add_to_layer_totals(&totals, *file, layer);
    figures.state = state;
    figures.bounds |= state == STATE_PARTIAL ? BOTH_WAYS(FIGURE_BYTES) : 0;
    figures.values[FIGURE_OWN_TIME] = totals.own_time;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        figures.values[figure_for(FIGURE_BYTES, direction)] = totals.bytes[direction];
    return figures;
}

static int by_part_time(const void *a, const void *b)
{
    return order_of(((const struct time_part *)b)->time + 1,
                    ((const struct time_part *)a)->time + 1);
}

static void add_part(struct view *view, enum layer layer, const struct figures *figures,
                     enum figure figure)
{
    uint64_t time = figures->values[figure];
    const char *function = NULL;
    EACH(operation, view->total.origins.operations) {
        const struct operation_row *row = &operation->row;
        if (figure == FIGURE_OTHER_TIME && row->layer == layer && row->kind == OPERATION_DONE &&
            row->time > time / 2)
            function = row->function.text;
    }
    if (time && has_layer(view->report->layers, layer)) {
        APPEND(view->parts, (struct time_part){layer, figure, time, function});
        view->summed_time = known_sum(view->summed_time, or_none(time));
    }
}

static void split_time(struct view *view, file_list files)
{
    EACH_LAYER(layer) {
        struct figures figures = total_at(view, files, layer);
        if (layer != LAYER_POSIX || figures.state == STATE_MISSED) {
            add_part(view, layer, &figures, FIGURE_OWN_TIME);
            continue;
        }
        add_part(view, layer, &figures, figure_for(FIGURE_TIME, WRITING));
        add_part(view, layer, &figures, figure_for(FIGURE_TIME, READING));
        add_part(view, layer, &figures, FIGURE_OTHER_TIME);
    }
    SORT(view->parts, by_part_time);
}

static int by_step_and_time(const void *a, const void *b)
{
    const struct rank_time *left = a;
    const struct rank_time *right = b;
    int order = order_of(left->step->number, right->step->number);
    order = order ? order : order_of(right->time, left->time);
    return order ? order : order_of(left->rank, right->rank);
}

static void list_ranks(struct view *view, const struct elapsed *elapsed)
{
    const struct profile *profile = view->report->profile;
    struct map listed = {0};
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        const struct process_row *process = &profile->log->processes.items[i].row;
        uint64_t rank = profile->roster.job_ranks[i];
        if (rank != NO_RANK && !profile->roster.is_folded[i] &&
            process->ending != ENDING_UNPROFILED &&
            selection_has(view->report->selection, &profile->roster, i) &&
            map_intern(&listed, rank, "", i) == i)
            APPEND(view->ranks, (struct rank_time){step_of(&profile->roster.steps, rank), rank,
                                                   process->host.text, elapsed->by_process[i]});
    }
    map_free(&listed);
    SORT(view->ranks, by_step_and_time);
}

static void find_unfinished(struct view *view)
{
    const struct profile *profile = view->report->profile;
    for (size_t i = 0; profile->roster.cut_short && i < profile->log->processes.count; i++) {
        const struct log_process *process = &profile->log->processes.items[i];
        struct reader rows = process->rows;
        struct pending_row call;
        bool is_in_io = false;
        while (next_process_row(&rows, TABLE_PENDING, &call))
            is_in_io |= call.layer != LAYER_POSIX || call.file >= FIRST_FILE_ID;
        if (is_in_io && !profile->roster.is_folded[i] && how_cut_short(&process->row) &&
            selection_has(view->report->selection, &profile->roster, i) &&
            !view->unfinished.count++)
            view->unfinished.first = i;
    }
}

static void measure_io(struct view *view, file_list files)
{
    const struct analysis *analysis = view->report->analysis;
    const struct profile *profile = view->report->profile;
    struct time_in_io *chosen = allocate(profile->log->processes.count, sizeof *chosen);
    struct layer_totals posix = {0};
    EACH(file, files) {
        for (size_t i = 0; i < (*file)->member_count; i++)
            add_time(&chosen[(*file)->members[i].process], (*file)->members[i].time);
        add_to_layer_totals(&posix, *file, LAYER_POSIX);
    }
    struct elapsed elapsed = measure_elapsed(profile, chosen);
    bool is_whole = verdict_is_clean(&analysis->verdict) && roster_is_complete(&profile->roster);
    EACH_LAYER(layer)
        view->io.missed |= (layer_set)(view->layers[layer].state == STATE_MISSED) << layer;
    view->io.time = elapsed.all_steps;
    view->io.bound = (is_whole ? 0 : BOUND_AT_LEAST) | (elapsed.is_upper_bound ? BOUND_AT_MOST : 0);
    view->io.bytes = has_layer(view->io.missed, LAYER_POSIX) ? UNKNOWN : both_ways(posix.bytes);
    view->io.bandwidth =
        view->io.missed || !view->io.bytes ? UNKNOWN : bandwidth_of(view->io.bytes, view->io.time);
    list_ranks(view, &elapsed);
    find_unfinished(view);
    elapsed_free(&elapsed);
    free(chosen);
}

static void sum_up(struct view *view, file_list files)
{
    summary_free(&view->total);
    if (files.count)
        summarise_together(&view->total, view->report->profile, files.items, files.count);
}

void view_build(struct view *view, const struct report *report)
{
    *view = (struct view){report};
    file_list files = choose_files(view);
    file_list timed = files;
    timed.count -= files.count && !file_is_timed(files.items[files.count - 1]);
    sum_up(view, files);
    EACH_LAYER(layer)
        view->layers[layer] = total_at(view, files, layer);
    if (timed.count < files.count)
        sum_up(view, timed);
    split_time(view, timed);
    measure_io(view, timed);
    view->failures = failures_in(report);
    concerns_gather(&view->concerns, report->analysis);
    free(files.items);
}

void view_free(struct view *view)
{
    free(view->files.items);
    summary_free(&view->total);
    free(view->parts.items);
    free(view->ranks.items);
    free(view->failures.items);
    concerns_free(&view->concerns);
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
