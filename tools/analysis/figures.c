#include "tools/analysis/figures.h"

#include "base/sys.h"
#include "tools/analysis/layer.h"
#include "tools/format/words.h"

const struct figure_kind figure_kinds[FIGURES] = {
    {"bytes_written", "written", UNIT_BYTES, size_text},
    {"writes", "writes", UNIT_COUNT, count_text},
    {"collective_writes", "coll. writes", UNIT_COUNT, count_text},
    {"write_seconds", "write time", UNIT_DURATION, time_text},
    {"write_bandwidth", "write bandwidth", UNIT_BYTES, bandwidth_text},
    {"bytes_read", "read", UNIT_BYTES, size_text},
    {"reads", "reads", UNIT_COUNT, count_text},
    {"collective_reads", "coll. reads", UNIT_COUNT, count_text},
    {"read_seconds", "read time", UNIT_DURATION, time_text},
    {"read_bandwidth", "read bandwidth", UNIT_BYTES, bandwidth_text},
    {"meta_seconds", "other time", UNIT_DURATION, time_text},
    {"seconds", "all time", UNIT_DURATION, time_text},
    {"own_seconds", "own time", UNIT_DURATION, time_text},
    {"failures", "failed calls", UNIT_COUNT, count_text},
};

uint64_t bandwidth_of(uint64_t bytes, uint64_t time)
{
    if (bytes == UNKNOWN || time == UNKNOWN || !time)
        return UNKNOWN;
    return (uint64_t)LESSER((double)bytes * NANOSECONDS / (double)time, 1e18);
}

static void leave_out(struct figures *figures, enum figure figure)
{
    figures->absent |= 1U << figure;
    figures->values[figure] = UNKNOWN;
}

/* Where calls overlapped, it is not known which did, so this is an upper bound. */
static uint64_t elapsed_part(const struct share *share, enum direction direction)
{
    uint64_t time = known_sum(share->time[direction], direction == WRITING ? share->flush_time : 0);
    return LESSER(time, LESSER(share->last - share->first, share->ranks_time));
}

static uint64_t slowest_ranks_time(const struct roster *roster, const struct layer_summary *layer,
                                   enum direction direction)
{
    uint64_t total = 0;
    uint64_t slowest = 0;
    uint64_t step = 0;
    EACH(share, layer->shares) {
        if (step_number(roster, share->rank) != step) {
            step = step_number(roster, share->rank);
            total = known_sum(total, slowest);
            slowest = 0;
        }
        slowest = GREATER(slowest, elapsed_part(share, direction));
    }
    return known_sum(total, slowest);
}

static uint64_t failures_at(const struct summary *summary, enum layer layer)
{
    uint64_t failures = summary->layers[layer].row.failed_calls;
    EACH(operation, summary->origins.operations) {
        if (operation->row.layer == layer && operation->row.kind == OPERATION_PROBE)
            failures -= LESSER(failures, operation->row.calls);
    }
    return failures;
}

static struct figures common_figures(const uint64_t bytes[DIRECTIONS],
                                     const uint64_t calls[DIRECTIONS],
                                     const uint64_t time[DIRECTIONS], uint64_t other_time)
{
    struct figures figures = {STATE_CAPTURED};
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        figures.values[figure_for(FIGURE_BYTES, direction)] = bytes[direction];
        figures.values[figure_for(FIGURE_CALLS, direction)] = calls[direction];
        figures.values[figure_for(FIGURE_TIME, direction)] = time[direction];
    }
    figures.values[FIGURE_OTHER_TIME] = other_time;
    figures.values[FIGURE_ALL_TIME] = known_sum(both_ways(time), other_time);
    return figures;
}

struct figures missed_figures(void)
{
    struct figures figures = {STATE_MISSED};
    EACH_FIGURE(figure)
    figures.values[figure] = UNKNOWN;
    return figures;
}

struct figures figures_of(const struct analysis *analysis, const struct summary *summary,
                          enum layer layer)
{
    if (!has_layer(summary->touched, layer))
        return has_layer(summary->missed, layer) ? missed_figures() : (struct figures){0};
    const struct layer_summary *own = &summary->layers[layer];
    const struct access_row *row = &own->row;
    struct figures figures = common_figures(row->bytes, row->calls, row->time, row->meta_time);
    if (has_layer(partial_layers(&analysis->verdict, summary->file), layer))
        figures.state = STATE_PARTIAL;
    figures.bounds = figures.state == STATE_PARTIAL ? BOTH_WAYS(FIGURE_BYTES) : 0;
    EACH(share, own->shares)
        figures.bounds |= share->may_overlap ? BOTH_WAYS(FIGURE_BANDWIDTH) : 0;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        enum figure collective = figure_for(FIGURE_COLLECTIVE_CALLS, direction);
        enum figure bandwidth = figure_for(FIGURE_BANDWIDTH, direction);
        if (layer_analyses[layer]->collective_calls)
            figures.values[collective] = layer_analyses[layer]->collective_calls(own, direction);
        else
            leave_out(&figures, collective);
        if (row->bytes[direction])
            figures.values[bandwidth] = bandwidth_of(
                row->bytes[direction], slowest_ranks_time(summary->roster, own, direction));
        else
            leave_out(&figures, bandwidth);
    }
    figures.values[FIGURE_OWN_TIME] = own_time(row);
    figures.values[FIGURE_FAILURES] = failures_at(summary, layer);
    return figures;
}

struct figures dataset_figures(const struct dataset_row *dataset)
{
    struct figures figures =
        common_figures(dataset->bytes, dataset->calls, dataset->time, dataset->meta_time);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        leave_out(&figures, figure_for(FIGURE_COLLECTIVE_CALLS, direction));
        leave_out(&figures, figure_for(FIGURE_BANDWIDTH, direction));
    }
    leave_out(&figures, FIGURE_OWN_TIME);
    figures.values[FIGURE_FAILURES] = dataset->failed_calls;
    return figures;
}

struct figures share_figures(const struct share *share)
{
    return common_figures(share->bytes, share->calls, share->time, share->meta_time);
}

const char *figure_text(text_pool *texts, const struct figures *figures, enum figure figure)
{
    uint64_t value = figures->values[figure];
    bool is_bound = is_among(figures->bounds, figure) && value != UNKNOWN;
    if (figures->state == STATE_MISSED)
        return "missed";
    if (!has_figure(figures, figure))
        return "-";
    const char *text = figure_kinds[figure].text(texts, value);
    return is_bound ? pool_format(texts, ">= %s", text) : text;
}
