#include "views/metrics.h"

#include "base/sys.h"
#include "model/layer.h"
#include "model/names.h"

const struct metric_kind metric_kinds[METRICS] = {
    {"bytes_written", "written", UNIT_BYTES, size_text},
    {"writes", "writes", UNIT_COUNT, count_text},
    {"collective_writes", "collective writes", UNIT_COUNT, count_text},
    {"write_seconds", "write time", UNIT_DURATION, time_text},
    {"write_bandwidth", "write bandwidth", UNIT_BYTES, bandwidth_text},
    {"bytes_read", "read", UNIT_BYTES, size_text},
    {"reads", "reads", UNIT_COUNT, count_text},
    {"collective_reads", "collective reads", UNIT_COUNT, count_text},
    {"read_seconds", "read time", UNIT_DURATION, time_text},
    {"read_bandwidth", "read bandwidth", UNIT_BYTES, bandwidth_text},
    {"meta_seconds", "time in open/close/etc.", UNIT_DURATION, time_text},
    {"seconds", "total time", UNIT_DURATION, time_text},
    {"own_seconds", "time in this layer alone", UNIT_DURATION, time_text},
    {"failures", "failed calls", UNIT_COUNT, count_text},
};

uint64_t bandwidth_of(uint64_t bytes, uint64_t time)
{
    if (bytes == UNKNOWN || time == UNKNOWN || !time)
        return UNKNOWN;
    return (uint64_t)LESSER((double)bytes * NANOSECONDS / (double)time, 1e18);
}

static void leave_out(struct metrics *metrics, enum metric metric)
{
    metrics->absent |= 1U << metric;
    metrics->values[metric] = UNKNOWN;
}

/* A rank's elapsed time in reads, or in writes and flushes. Where calls overlapped, it is not known
 * which did, so this is an upper bound. */
static uint64_t elapsed_part(const struct share *share, enum direction direction)
{
    if (share->summed_ranks)
        return LESSER(share->longest[direction], share->last - share->first);
    uint64_t time = known_sum(share->time[direction], direction == WRITING ? share->flush_time : 0);
    return LESSER(time, LESSER(share->last - share->first, share->ranks_time));
}

/* The time that a bandwidth is measured over: the sum of each step's slowest rank's. */
static uint64_t slowest_ranks_time(const struct participants *participants,
                                   const struct layer_summary *layer, enum direction direction)
{
    uint64_t total = 0;
    uint64_t slowest = 0;
    uint64_t step = 0;
    EACH(share, layer->shares) {
        if (step_number(participants, share->rank) != step) {
            step = step_number(participants, share->rank);
            total = known_sum(total, slowest);
            slowest = 0;
        }
        slowest = GREATER(slowest, elapsed_part(share, direction));
    }
    return known_sum(total, slowest);
}

/* Ranks that take turns need longer than the slowest of them. That is measured for the job's I/O as
 * a whole, and so is applied only to calls that are most of it. */
static uint64_t time_for_bandwidth(const struct profile *profile, const struct summary *summary,
                                   enum layer layer, enum direction direction)
{
    const struct elapsed *job = &profile->elapsed;
    const struct layer_summary *own = &summary->layers[layer];
    uint64_t slowest = slowest_ranks_time(summary->participants, own, direction);
    if (slowest == UNKNOWN || slowest < job->all_steps / 2)
        return slowest;
    uint64_t summed = 0;
    EACH(share, own->shares)
        summed += elapsed_part(share, direction);
    /* If no other data calls can have been the ones in turns, all the extra time is these calls'.
     * That holds for turns of unequal length too. */
    enum direction other = direction == READING ? WRITING : READING;
    uint64_t extra = less(job->any_rank, job->all_steps);
    bool are_the_only_ones = slowest_ranks_time(summary->participants, own, other) < slowest / 10 &&
                             file_time(summary->file) >= profile->time_in_io / 10 * 9;
    if (are_the_only_ones && extra > slowest / 10)
        return LESSER(summed, slowest + extra);
    if (!ranks_take_turns(job->all_steps, job->any_rank))
        return slowest;
    return LESSER(summed, part_of(job->any_rank, slowest, job->all_steps));
}

static uint64_t failures_at(const struct summary *summary, enum layer layer)
{
    uint64_t failures = summary->layers[layer].row.failed_calls;
    EACH(operation, summary->call_sites.operations) {
        if (operation->row.layer == layer && operation->row.kind == OPERATION_PROBE)
            failures -= LESSER(failures, operation->row.calls);
    }
    return failures;
}

static struct metrics common_metrics(const uint64_t bytes[DIRECTIONS],
                                     const uint64_t calls[DIRECTIONS],
                                     const uint64_t time[DIRECTIONS], uint64_t other_time)
{
    struct metrics metrics = {STATE_CAPTURED};
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        metrics.values[metric_for(METRIC_BYTES, direction)] = bytes[direction];
        metrics.values[metric_for(METRIC_CALLS, direction)] = calls[direction];
        metrics.values[metric_for(METRIC_TIME, direction)] = time[direction];
    }
    metrics.values[METRIC_OTHER_TIME] = other_time;
    metrics.values[METRIC_ALL_TIME] = known_sum(both_ways(time), other_time);
    return metrics;
}

struct metrics missed_metrics(void)
{
    struct metrics metrics = {STATE_MISSED};
    EACH_METRIC(metric)
        metrics.values[metric] = UNKNOWN;
    return metrics;
}

struct metrics metrics_of(const struct analysis *analysis, const struct summary *summary,
                          enum layer layer)
{
    if (!has_layer(summary->touched, layer))
        return has_layer(summary->missed, layer) ? missed_metrics() : (struct metrics){0};
    const struct layer_summary *own = &summary->layers[layer];
    const struct access_row *row = &own->row;
    struct metrics metrics = common_metrics(row->bytes, row->calls, row->time, row->meta_time);
    if (has_layer(partial_layers(&analysis->validation, summary->file), layer))
        metrics.state = STATE_PARTIAL;
    metrics.bounds = metrics.state == STATE_PARTIAL ? BOTH_WAYS(METRIC_BYTES) : 0;
    EACH(share, own->shares) {
        if (share->may_overlap || share->summed_ranks)
            metrics.bounds |= BOTH_WAYS(METRIC_BANDWIDTH);
    }
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        enum metric collective = metric_for(METRIC_COLLECTIVE_CALLS, direction);
        enum metric bandwidth = metric_for(METRIC_BANDWIDTH, direction);
        if (layer_models[layer]->collective_calls)
            metrics.values[collective] = layer_models[layer]->collective_calls(own, direction);
        else
            leave_out(&metrics, collective);
        if (row->bytes[direction])
            metrics.values[bandwidth] =
                bandwidth_of(row->bytes[direction],
                             time_for_bandwidth(&analysis->profile, summary, layer, direction));
        else
            leave_out(&metrics, bandwidth);
    }
    metrics.values[METRIC_OWN_TIME] = own_time(row);
    metrics.values[METRIC_FAILURES] = failures_at(summary, layer);
    return metrics;
}

struct metrics dataset_metrics(const struct dataset_row *dataset)
{
    struct metrics metrics =
        common_metrics(dataset->bytes, dataset->calls, dataset->time, dataset->meta_time);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        leave_out(&metrics, metric_for(METRIC_COLLECTIVE_CALLS, direction));
        leave_out(&metrics, metric_for(METRIC_BANDWIDTH, direction));
    }
    leave_out(&metrics, METRIC_OWN_TIME);
    metrics.values[METRIC_FAILURES] = dataset->failed_calls;
    return metrics;
}

struct metrics share_metrics(const struct share *share)
{
    return common_metrics(share->bytes, share->calls, share->time, share->meta_time);
}

const char *metric_text(text_store *texts, const struct metrics *metrics, enum metric metric)
{
    uint64_t value = metrics->values[metric];
    bool is_bound = is_among(metrics->bounds, metric) && value != UNKNOWN;
    if (metrics->state == STATE_MISSED)
        return "missed";
    if (!has_metric(metrics, metric))
        return "-";
    const char *text = metric_kinds[metric].text(texts, value);
    return is_bound ? format_in(texts, ">= %s", text) : text;
}
