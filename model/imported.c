#include "model/imported.h"

/* The time of a use's calls at one layer: summed over its ranks, and that of its slowest rank. */
struct layer_time {
    uint64_t summed;
    uint64_t slowest;
    uint64_t first; /* when the first call began and the last ended; 0 if some calls have no time */
    uint64_t last;
};

/* Darshan has no timestamps for calls such as stat, which may lie before an open or after a close.
 */
static void add_record(struct layer_time *time, const struct access_row *row)
{
    bool is_dated = row->first_time && (!time->summed || time->first) &&
                    recorded_time(row) > 2 * or_none(row->meta_time);
    time->first = is_dated ? LESSER(time->summed ? time->first : UNKNOWN, row->first_time) : 0;
    time->last = GREATER(time->last, row->last_time);
    time->summed += recorded_time(row);
}

static void read_times(struct reader rows, struct layer_time times[LAYERS])
{
    enum table table;
    struct reader body;
    union row row;
    while (next_row(&rows, &table, &body)) {
        if (schema_of(table)->base == TABLE_ACCESS && decode_row(body, table, &row))
            add_record(&times[row.access.layer], &row.access);
        else if (table == TABLE_SPREAD && decode_row(body, table, &row))
            times[row.spread.layer].slowest += or_none(row.spread.slowest_time);
    }
}

void time_imported_file(const struct profile *profile, struct profile_file *file,
                        struct file_use *uses)
{
    struct layer_time totals[LAYERS] = {0};
    for (size_t i = 0; i < file->use_count; i++)
        read_times(uses[i].rows, totals);
    uint64_t longest = 0;
    EACH_LAYER(layer) {
        writable_totals(file, layer)->own_time = less(totals[layer].summed, longest);
        if (totals[layer].summed > longest)
            file->slowest_layer = layer;
        longest = GREATER(longest, totals[layer].summed);
    }
    for (size_t i = 0; i < file->use_count; i++) {
        const struct process_row *process = process_of(profile, &uses[i]);
        struct layer_time times[LAYERS] = {0};
        read_times(uses[i].rows, times);
        struct layer_time time = times[file->slowest_layer];
        uses[i].time = (struct time_in_io){
            process->summed_ranks ? time.slowest : time.summed, process->started + time.first,
            process->started + (time.first ? time.last : process->ended)};
    }
}

void add_spread(struct layer_summary *layer, const struct spread_row *spread)
{
    layer->spread = *spread;
    layer->spreads++;
    if (!layer->shares.count)
        return;
    struct share *share = &layer->shares.items[layer->shares.count - 1];
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        share->longest[direction] = LESSER(share->longest[direction], spread->slowest_time);
}

/* The spread does not divide a rank's bytes and time by direction, so these are only for
 * both_ways() and share_time(). */
static struct share share_of_extreme(uint64_t rank, uint64_t bytes, uint64_t time)
{
    return (struct share){rank, .bytes = {0, bytes}, .meta_time = time};
}

static double square(uint64_t deviation, double unit)
{
    return deviation == UNKNOWN ? -1 : ((double)deviation / unit) * ((double)deviation / unit);
}

void balance_from_spread(struct layer_summary *layer)
{
    const struct share *sum = summed_share(layer);
    const struct spread_row *spread = &layer->spread;
    uint64_t bytes = both_ways(layer->row.bytes);
    layer->ranks = sum->summed_ranks;
    layer->balance =
        (struct balance){bytes ? UNKNOWN : 0, .time_variance = -1, .bytes_variance = -1};
    /* The spreads of several records cannot be combined. */
    if (!bytes || layer->shares.count > 1 || layer->spreads != 1 || !spread->has_ranks)
        return;
    layer->extremes[0] =
        share_of_extreme(spread->fastest_rank, spread->fastest_bytes, spread->fastest_time);
    layer->extremes[1] =
        share_of_extreme(spread->slowest_rank, spread->slowest_bytes, spread->slowest_time);
    if (spread->slowest_bytes == bytes) {
        layer->balance = (struct balance){1, &layer->extremes[1], &layer->extremes[1]};
        return;
    }
    /* Darshan's spread is over all ranks, and ioledger's over those that moved data. One idle rank
     * alone would make the deviation at least the mean over the root of the number of ranks. */
    double mean = (double)bytes / (double)layer->ranks;
    bool are_all_active =
        spread->fastest_bytes && spread->bytes_deviation != UNKNOWN &&
        square(spread->bytes_deviation + 1, 1) * (double)layer->ranks < mean * mean;
    layer->balance.slowest = spread->slowest_bytes ? &layer->extremes[1] : NULL;
    if (are_all_active)
        layer->balance = (struct balance){layer->ranks, &layer->extremes[0], &layer->extremes[1],
                                          square(spread->time_deviation, NANOSECONDS),
                                          square(spread->bytes_deviation, 1)};
}

bool may_be_one_log(const struct log *log, struct error *error)
{
    bool has_imported = false;
    bool has_several_jobs = false;
    EACH(process, log->processes) {
        has_imported |= process->row.source.text[0] != '\0';
        has_several_jobs |= process->row.job != log->processes.items->row.job;
    }
    if (has_imported && has_several_jobs)
        return FAIL(error, "a log of Darshan's cannot be joined with another job's; `ioledger "
                           "jobs` lists several side by side");
    return true;
}

module_list modules_of(const struct log *log)
{
    module_list modules = {0};
    struct module_row row;
    EACH(process, log->processes) {
        for (struct reader rows = rows_of_table(process, TABLE_MODULE);
             next_process_row(&rows, TABLE_MODULE, &row);)
            APPEND(modules, row);
    }
    return modules;
}
