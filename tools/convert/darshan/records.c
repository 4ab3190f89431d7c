#include "tools/convert/darshan/records.h"

#include "base/sys.h"
#include "base/text.h"
#include "model/names.h"

static void set_balance(struct darshan_record *record, const struct layer_summary *layer)
{
    const struct balance *balance = &layer->balance;
    unsigned words = record->module->balance;
    unsigned times = record->module->balance_times;
    const struct share *slowest = balance->slowest ? balance->slowest : layer->shares.items;
    const struct share *fastest = balance->fastest ? balance->fastest : slowest;
    if (balance->active == UNKNOWN)
        return;
    darshan_set(record, words + FASTEST_RANK, fastest->rank);
    darshan_set(record, words + FASTEST_RANK_BYTES, both_ways(fastest->bytes));
    darshan_set(record, words + SLOWEST_RANK, slowest->rank);
    darshan_set(record, words + SLOWEST_RANK_BYTES, both_ways(slowest->bytes));
    darshan_set(record, times + FASTEST_RANK_TIME, share_time(fastest));
    darshan_set(record, times + SLOWEST_RANK_TIME, share_time(slowest));

    /* Darshan's variances are over all the ranks, and the balance's over those that moved data. */
    double means[2] = {(double)recorded_time(&layer->row) / NANOSECONDS / (double)layer->ranks,
                       (double)both_ways(layer->row.bytes) / (double)layer->ranks};
    double variances[2] = {0, 0};
    EACH(share, layer->shares) {
        double values[2] = {(double)share_time(share) / NANOSECONDS,
                            (double)both_ways(share->bytes)};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            variances[i] += (values[i] - means[i]) * (values[i] - means[i]) / (double)layer->ranks;
    }
    if (summed_share(layer))
        return;
    record->words[times + VARIANCE_OF_TIME].seconds = variances[0];
    record->words[times + VARIANCE_OF_BYTES].seconds =
        balance->bytes_variance < 0 ? -1 : variances[1];
}

struct darshan_record darshan_file_record(const struct darshan_module *module,
                                          const struct layer_summary *layer)
{
    struct darshan_record record = darshan_blank_record(module);
    union access_rows row = layer->own;
    /* Logs of earlier releases lack the times of the first and the last transfer. */
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (row.access.calls[direction] && !row.access.first_transfer[direction])
            row.access.first_transfer[direction] = row.access.last_transfer[direction] = UNKNOWN;
    }
    darshan_fill_record(&record, module->in_access_row, &row);
    if (module->balance)
        set_balance(&record, layer);
    return record;
}

struct darshan_record darshan_dataset_record(const struct darshan_module *module,
                                             const struct summary *summary,
                                             const union dataset_rows *dataset, unsigned first,
                                             unsigned last)
{
    const struct access_row *file = &summary->layers[dataset->dataset.layer].row;
    struct darshan_record record = darshan_blank_record(module);
    darshan_fill_record(&record, module->in_dataset_row, dataset);
    darshan_set(&record, first, file->first_time);
    darshan_set(&record, last, file->last_time);
    return record;
}

void darshan_set_evident(struct darshan_record *record, const struct access_row *row,
                         unsigned switches, unsigned slowest_size, unsigned slowest_time)
{
    if (!row->calls[READING] || !row->calls[WRITING])
        darshan_set(record, switches, 0);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (row->calls[direction] > 1)
            continue;
        darshan_set(record, slowest_size + direction, row->bytes[direction]);
        darshan_set(record, slowest_time + direction,
                    row->calls[direction] ? row->time[direction] : 0);
    }
}

struct operation_row sum_of_operations(const struct summary *summary, enum layer layer,
                                       enum operation_kind kind, const char *patterns)
{
    struct operation_row sum = {0};
    if (summary->file->is_imported)
        row_clear_to_unknown(TABLE_OPERATION, &sum);
    EACH(each, summary->call_sites.operations) {
        if (each->row.layer == layer && each->row.kind == kind &&
            matches_any(patterns, ' ', each->row.function.text))
            row_merge(TABLE_OPERATION, &sum, &each->row);
    }
    return sum;
}

uint64_t darshan_name(struct darshan_records *records, uint64_t id, const char *name)
{
    LOCAL_TEXTS(texts);
    size_t known = records->named.count;
    if (map_intern(&records->named, id, "", known) == known) {
        name = plain(texts, name);
        append_bytes(&records->names, &id, sizeof id);
        append_bytes(&records->names, name, strlen(name) + 1);
    }
    return id;
}

static uint64_t id_of(struct darshan_records *records, const char *name)
{
    return darshan_name(records, hash_text(0, name), name);
}

void darshan_put(const struct darshan_file *file, struct darshan_record *record,
                 const char *dataset)
{
    LOCAL_TEXTS(texts);
    const char *path = file->summary->file->row.path.text;
    byte_array *out = &file->records->modules[record->module->number];
    record->id = id_of(file->records, dataset ? format_in(texts, "%s:%s", path, dataset) : path);
    if (dataset)
        record->words[0].integer = (int64_t)id_of(file->records, path);
    append_bytes(out, &record->id, sizeof record->id);
    append_bytes(out, &file->rank, sizeof file->rank);
    append_bytes(out, record->words, record->module->words * sizeof *record->words);
}
