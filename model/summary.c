#include "model/summary.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/imported.h"
#include "model/layer.h"
#include "model/names.h"
#include "model/storage.h"

layer_set layers_out_of_sight(const struct profile_file *file)
{
    layer_set layers = file->blocked;
    if (file->role != ROLE_DATA ||
        (file->row.kind != FILE_REGULAR && !(file->touched & UPPER_LAYERS)))
        layers &= ON(POSIX);
    if (file->role == ROLE_DATA && file->row.kind == FILE_REGULAR &&
        (file->row.flags & FILE_BYPASSED))
        layers |= ON(POSIX);
    return layers & ~(file->row.signatures_sought & ~file->row.signatures_found);
}

bool lacks_next_layer(layer_set touched, layer_set missed, enum layer layer)
{
    EACH_LAYER_DOWNWARDS(next) {
        if (has_layer(layer_callees(layer) & (touched | missed), next))
            return has_layer(missed, next);
    }
    return false;
}

static void add_access(struct summary *summary, enum table table, struct access_row *row,
                       const struct profile *profile, const struct file_use *use)
{
    uint64_t started = process_of(profile, use)->started;
    struct layer_summary *layer = &summary->layers[row->layer];
    uint64_t shift = started - LESSER(profile->participants.started, started);
    row->first_time += row->first_time ? shift : 0;
    row->last_time += row->last_time ? shift : 0;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        row->first_transfer[direction] += row->first_transfer[direction] ? shift : 0;
        row->last_transfer[direction] += row->last_transfer[direction] ? shift : 0;
    }
    struct share share = {rank_of(profile, use), .meta_time = row->meta_time,
                          both_ways(row->collective_bytes), .first = row->first_time,
                          row->last_time};
    share.summed_ranks = process_of(profile, use)->summed_ranks;
    share.may_overlap = profile->elapsed.elapsed_fraction[use->process] < 0.95;
    if (!use->time.summed)
        share.ranks_time = UNKNOWN;
    else if (share.rank == NO_RANK)
        share.ranks_time = profile->elapsed.rankless;
    else
        share.ranks_time = profile->elapsed.by_process[use->process];
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (row->unsized[direction])
            row->bytes[direction] = UNKNOWN;
        share.bytes[direction] = row->bytes[direction];
        share.calls[direction] = row->calls[direction];
        share.time[direction] = share.longest[direction] = row->time[direction];
        if (row->first_transfer[direction])
            share.longest[direction] =
                LESSER(row->time[direction],
                       less(row->last_transfer[direction], row->first_transfer[direction]));
    }
    row_merge(table, &layer->own, row);
    APPEND(layer->shares, share);
    summary->touched |= 1U << row->layer;
}

static void add_flow(struct summary *summary, const struct flow_row *flow)
{
    uint64_t *bytes = summary->layers[flow->layer].moved_for[flow->caller];
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        bytes[direction] = known_sum(bytes[direction], flow->bytes[direction]);
    if (both_ways(bytes))
        summary->callees[flow->caller] |= 1U << flow->layer;
}

/* Adds a row to an array of them, or merges it into the one with its key. */
#define MERGE_INTO(array, slots, table, row, number, text)                              \
    do {                                                                                \
        size_t slot = map_intern(slots, hash_pair(table, number), text, (array).count); \
        if (slot == (array).count)                                                      \
            APPEND(array, *(__typeof__((array).items))&(row));                          \
        else                                                                            \
            row_merge(table, &(array).items[slot], &(row));                             \
    } while (0)

static bool is_flushing_call(enum layer layer, const char *name)
{
    const char *own = layer_models[layer]->flushing_calls;
    if (matches_any("*flush*", ' ', name) || (own && matches_any(own, ' ', name)))
        return true;
    return matches_any("*sync*", ' ', name) && !matches_any("*async*", ' ', name);
}

/* Returns the operation's time if it flushed data, and otherwise 0. */
static uint64_t time_flushing(const struct operation_row *row)
{
    bool has_flushed = row->kind == OPERATION_DONE &&
                       (or_none(row->lower_bytes[WRITING]) ||
                        is_flushing_call((enum layer)row->layer, row->function.text));
    return has_flushed ? row->time : 0;
}

/* What is kept while the rows of one file are read. */
struct file_reading {
    struct map *slots;
    struct use_time *times; /* one for each use */
    arrival_list arrivals;
    struct latest_syncs syncs;
};

static bool is_wanted(const struct summary *summary, enum table base)
{
    if (base == TABLE_DATASET)
        return !summary->call_sites.omits_datasets;
    return base != TABLE_SITE || !summary->call_sites.has_only_operations;
}

static void add_use(struct summary *summary, const struct profile *profile,
                    const struct profile_file *file, const struct file_use *use,
                    struct file_reading *reading)
{
    struct map *slots = reading->slots;
    const struct profile_file *first = summary->file;
    bool is_of_first_file = use >= first->uses && use < first->uses + first->use_count;
    struct reader rows = use->rows;
    enum table table;
    struct reader body;
    union row row;
    layer_set layers = 0;
    uint64_t flush_times[LAYERS] = {0};
    while (next_row(&rows, &table, &body)) {
        enum table base = schema_of(table)->base;
        if (!is_wanted(summary, base) || !decode_row(body, table, &row))
            continue;
        layers |= base == TABLE_ACCESS ? 1U << row.access.layer : 0;
        if (table == TABLE_OPERATION)
            flush_times[row.operation.layer] += time_flushing(&row.operation);
        if (table == TABLE_POSIX)
            complete_storage(&row.posix, profile, file, use, &reading->syncs);
        use_time_add_row(&reading->times[use - file->uses], table, &row);
        if (base == TABLE_ACCESS)
            add_access(summary, table, &row.access, profile, use);
        else if (table == TABLE_FLOW)
            add_flow(summary, &row.flow);
        else if (base == TABLE_DATASET)
            datasets_note_row(&summary->datasets, &row.dataset, body);
        else if (table == TABLE_HINT)
            MERGE_INTO(summary->hints, slots, table, row.hint, row.hint.layer, row.hint.key.text);
        else if (table == TABLE_STRIPES && is_of_first_file)
            MERGE_INTO(summary->stripes, slots, table, row.stripes,
                       hash_pair(row.stripes.mirror, row.stripes.start), "");
        else if (table == TABLE_REQUEST)
            row_merge(table, &summary->layers[row.request.layer].requests, &row);
        else if (table == TABLE_STRADDLE)
            row_merge(table, &summary->straddles, &row);
        else if (table == TABLE_STREAM)
            row_merge(table, &summary->streams, &row);
        else if (table == TABLE_SPREAD)
            add_spread(&summary->layers[row.spread.layer], &row.spread);
        else if (table == TABLE_SITE)
            call_sites_add_site(&summary->call_sites, profile, use, row.site);
        else if (table == TABLE_OPERATION)
            call_sites_add_operation(&summary->call_sites, profile, use, row.operation);
        else if (table == TABLE_SPLIT)
            call_sites_add_split(&summary->call_sites, profile, use, &row.split);
        else if (table == TABLE_COLLECTIVE)
            arrivals_add(&reading->arrivals, profile, use, &row.collective);
    }
    EACH_LAYER(layer) {
        struct layer_summary *own = &summary->layers[layer];
        if (has_layer(layers, layer))
            own->shares.items[own->shares.count - 1].flush_time = flush_times[layer];
    }
}

static void add_file(struct summary *summary, const struct profile *profile,
                     const struct profile_file *file, struct map *slots)
{
    struct file_reading reading = {slots, allocate(file->use_count, sizeof *reading.times),
                                   .syncs = latest_syncs_of(profile, file)};
    for (const struct file_use *use = file->uses; use < file->uses + file->use_count; use++) {
        add_use(summary, profile, file, use, &reading);
        summary->by_imports |= profile->processes[use->process].by_imports;
    }
    summary->missed |= layers_out_of_sight(file);

    arrivals_compare(reading.arrivals);
    EACH(arrival, reading.arrivals) {
        struct use_time *time = &reading.times[arrival->use - file->uses];
        time->collective += arrival->row.time;
        time->late += arrival->wait;
        call_sites_add_arrival(&summary->call_sites, profile, arrival);
        if (arrival->wait)
            APPEND(summary->rank_waits,
                   (struct rank_wait){arrival->last_process, .waited_for = arrival->wait});
    }
    if (file->is_imported)
        summary->time.ledger.states[TIME_UNKNOWN] += file_time(file);
    for (size_t i = 0; i < file->use_count && !file->is_imported; i++) {
        uint64_t waited = time_accounts_add(&summary->time, process_of(profile, &file->uses[i]),
                                            reading.times[i]);
        if (waited)
            APPEND(summary->rank_waits, (struct rank_wait){file->uses[i].process, waited});
    }
    free(reading.times);
    free(reading.arrivals.items);
    latest_syncs_free(&reading.syncs);
}

static int by_rank(const void *a, const void *b)
{
    return order_of(((const struct share *)a)->rank, ((const struct share *)b)->rank);
}

/* Leaves one share for each rank, where there was one for each process. */
static void merge_shares(struct layer_summary *layer)
{
    SORT(layer->shares, by_rank);
    size_t kept = 0;
    EACH(share, layer->shares) {
        struct share *last = kept ? &layer->shares.items[kept - 1] : NULL;
        if (!last || last->rank != share->rank) {
            layer->shares.items[kept++] = *share;
            continue;
        }
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            last->bytes[direction] = known_sum(last->bytes[direction], share->bytes[direction]);
            last->calls[direction] = known_sum(last->calls[direction], share->calls[direction]);
            last->time[direction] = known_sum(last->time[direction], share->time[direction]);
            last->longest[direction] =
                known_sum(last->longest[direction], share->longest[direction]);
        }
        last->meta_time = known_sum(last->meta_time, share->meta_time);
        last->collective_bytes = known_sum(last->collective_bytes, share->collective_bytes);
        last->flush_time += share->flush_time;
        last->may_overlap |= share->may_overlap;
        last->first = LESSER(last->first, share->first);
        last->last = GREATER(last->last, share->last);
        last->ranks_time = GREATER(last->ranks_time, share->ranks_time);
    }
    layer->ranks = layer->shares.count = kept;
}

static void compute_balance(struct layer_summary *layer)
{
    struct balance balance = {0};
    double means[2] = {0, 0};
    double squares[2] = {0, 0};
    bool has_unknown = false;
    EACH(share, layer->shares) {
        if (!both_ways(share->bytes))
            continue;
        balance.active++;
        has_unknown |= both_ways(share->bytes) == UNKNOWN;
        if (share_time(share) == UNKNOWN) {
            layer->balance = (struct balance){UNKNOWN, .time_variance = -1, .bytes_variance = -1};
            return;
        }
        if (!balance.fastest || share_time(share) < share_time(balance.fastest))
            balance.fastest = share;
        if (!balance.slowest || share_time(share) > share_time(balance.slowest))
            balance.slowest = share;
        /* Welford's method, which does not lose a small spread in large values. */
        double values[2] = {(double)share_time(share) / NANOSECONDS,
                            (double)both_ways(share->bytes)};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            double step = values[i] - means[i];
            means[i] += step / (double)balance.active;
            squares[i] += step * (values[i] - means[i]);
        }
    }
    if (balance.active) {
        balance.time_variance = squares[0] / (double)balance.active;
        balance.bytes_variance = squares[1] / (double)balance.active;
    }
    if (has_unknown)
        balance.bytes_variance = -1;
    layer->balance = balance;
}

/* Makes UNKNOWN what the file's circumstances hide of a dataset. */
static void complete_dataset(void *data, union dataset_rows *row)
{
    struct summary *summary = data;
    struct dataset_row *dataset = &row->dataset;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (dataset->unsized[direction])
            dataset->bytes[direction] = dataset->stored_bytes[direction] = UNKNOWN;
    }
    if (lacks_next_layer(summary->touched, summary->missed, (enum layer)dataset->layer))
        dataset->lower_time = UNKNOWN;
    EACH_LAYER(layer) {
        if (has_layer(summary->missed, layer)) {
            set_unknown(dataset->lower_calls[layer]);
            set_unknown(dataset->lower_bytes[layer]);
        }
    }
    if (layer_models[dataset->layer]->complete_dataset)
        layer_models[dataset->layer]->complete_dataset(summary, row);
}

/* Whether the flow from `caller` to `layer` cannot be known: the caller was missed, or a layer
 * between them was. A flow that passed through a missed layer was counted as if it had come
 * directly. */
static bool is_flow_hidden(layer_set missed, enum layer caller, enum layer layer)
{
    bool is_hidden = has_layer(missed, caller);
    EACH_LAYER(between)
        is_hidden |= has_layer(missed & layer_callees(caller), between) &&
                     has_layer(layers_below(between), layer);
    return is_hidden;
}

static void mark_unknown(struct summary *summary)
{
    EACH_LAYER(layer) {
        if (lacks_next_layer(summary->touched, summary->missed, layer))
            summary->layers[layer].row.lower_time = UNKNOWN;
        EACH_UPPER_LAYER(caller) {
            if (has_layer(layer_callees(caller), layer) &&
                (summary->file->is_imported || is_flow_hidden(summary->missed, caller, layer)))
                set_unknown(summary->layers[layer].moved_for[caller]);
        }
    }
    EACH(operation, summary->call_sites.operations) {
        if (lacks_next_layer(summary->touched, summary->missed, (enum layer)operation->row.layer))
            set_unknown(operation->row.lower_bytes);
    }
}

/* An upper layer's hints may travel with those of a layer below, and are recorded there. This moves
 * each to the layer that it is meant for. The lower layer's report of the value in effect does not
 * apply to it. */
static void give_hints_to_owners(struct summary *summary)
{
    EACH(hint, summary->hints) {
        EACH_LAYER(layer) {
            const char *keys = layer_models[layer]->hint_keys;
            if (keys && layer != hint->layer &&
                has_layer(summary->touched | summary->missed, layer) &&
                matches_any(keys, ' ', hint->key.text)) {
                hint->layer = layer;
                hint->in_effect.text = "";
            }
        }
    }
}

static int by_mirror_and_start(const void *a, const void *b)
{
    const struct stripes_row *left = a;
    const struct stripes_row *right = b;
    int order = order_of(left->mirror, right->mirror);
    return order ? order : order_of(left->start, right->start);
}

void summarise_together(struct summary *summary, const struct profile *profile,
                        const struct profile_file *const *files, size_t count)
{
    summary->file = files[0];
    summary->participants = &profile->participants;
    text_store_free(&summary->texts);
    summary->touched = summary->missed = summary->by_imports = 0;
    summary->hints.count = summary->stripes.count = 0;
    summary->straddles = (struct straddle_row){0};
    summary->streams = (struct stream_row){0};
    summary->time = (struct time_accounts){0};
    summary->rank_waits.count = 0;
    datasets_clear(&summary->datasets);
    call_sites_clear(&summary->call_sites);
    EACH_LAYER(layer) {
        struct layer_summary *each = &summary->layers[layer];
        row_clear(table_for(TABLE_ACCESS, layer), &each->own);
        memset(each->moved_for, 0, sizeof each->moved_for);
        row_clear(TABLE_REQUEST, &each->requests);
        each->row.layer = layer;
        each->shares.count = each->spreads = 0;
        summary->callees[layer] = 0;
    }
    struct map slots = {0};
    for (size_t i = 0; i < count; i++)
        add_file(summary, profile, files[i], &slots);
    map_free(&slots);
    summary->missed &= ~summary->touched;
    EACH_LAYER(layer) {
        merge_shares(&summary->layers[layer]);
        if (summed_share(&summary->layers[layer]))
            balance_from_spread(&summary->layers[layer]);
        else
            compute_balance(&summary->layers[layer]);
    }
    mark_unknown(summary);
    give_hints_to_owners(summary);
    EACH_LAYER(layer) {
        if (layer_models[layer]->complete)
            layer_models[layer]->complete(summary);
    }
    datasets_sum_up(&summary->datasets, complete_dataset, summary);
    SORT(summary->stripes, by_mirror_and_start);
    time_accounts_finish(&summary->time);
    call_sites_finish(&summary->call_sites, &summary->time);
}

void summarise(struct summary *summary, const struct profile *profile,
               const struct profile_file *file)
{
    summarise_together(summary, profile, &file, 1);
}

uint64_t slowest_rank_time(const struct layer_summary *layer)
{
    uint64_t time = 0;
    EACH(share, layer->shares)
        time = GREATER(time, share->summed_ranks ? layer->spread.slowest_time : share_time(share));
    return time;
}

const char *share_name(text_store *texts, const struct participants *participants,
                       const struct share *share)
{
    return share->summed_ranks ? "all ranks" : rank_text(texts, participants, share->rank);
}

void summary_free(struct summary *summary)
{
    EACH_LAYER(layer)
        free(summary->layers[layer].shares.items);
    datasets_free(&summary->datasets);
    call_sites_free(&summary->call_sites);
    free(summary->rank_waits.items);
    free(summary->hints.items);
    free(summary->stripes.items);
    text_store_free(&summary->texts);
    *summary = (struct summary){0};
}
