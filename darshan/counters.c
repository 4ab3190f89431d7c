/* Importing the modules whose records are counters of a file or of a dataset.
 *
 * Each record becomes an access row, and the model adds up those of one file. So a layer that has
 * one module for files and another for datasets gives each counter in the rows of just one of them,
 * and 0 in the other's. If one of the two is not in the log, its counters stay unknown. */
#include "base/sys.h"
#include "base/text.h"
#include "darshan/importer.h"

#include <math.h>

/* Makes every counter unknown, but for the calls of unknown size: Darshan sizes them all. */
static void begin_rows(struct darshan_rows *rows, enum layer layer, uint64_t file)
{
    row_clear_to_unknown(table_for(TABLE_ACCESS, layer), &rows->access);
    row_clear_to_unknown(table_for(TABLE_DATASET, layer), &rows->dataset);
    struct access_row *access = &rows->access.access;
    struct dataset_row *dataset = &rows->dataset.dataset;
    access->file = dataset->file = rows->stream.file = file;
    access->layer = dataset->layer = layer;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        access->unsized[direction] = dataset->unsized[direction] = 0;
    if (layer == LAYER_POSIX)
        access->lower_time = 0;
}

static void leave_to_other_module(struct darshan_rows *rows, const struct darshan_module *module)
{
    struct access_row *row = &rows->access.access;
    if (module->is_of_datasets && rows->has_files)
        row->opens = row->syncs = 0;
    if (module->is_of_datasets || !rows->has_datasets)
        return;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        row->bytes[direction] = row->calls[direction] = row->time[direction] = 0;
    memset(row->sizes, 0, sizeof row->sizes);
}

/* Darshan's first and last times are those of an open and a close, which it may not have seen. */
static void cover_transfers(struct access_row *row)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t first = row->first_transfer[direction];
        if (first && (!row->first_time || first < row->first_time))
            row->first_time = first;
        row->last_time = GREATER(row->last_time, row->last_transfer[direction]);
    }
    row->last_time = GREATER(row->last_time, row->first_time);
}

/* Darshan takes a prefix of ROMIO's, as in lustre:/scratch/a.h5, off a file's name. It leaves it in
 * the names of the file's datasets, behind the working directory. */
static const char *without_romio_prefix(struct importer *importer, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (!matches_any("/ufs:* /lustre:* /gpfs:* /nfs:* /xfs:* /panfs:* /pvfs2:* /daos:* /ime:*",
                         ' ', slash))
            continue;
        const char *rest = strchr(slash, ':') + 1;
        return rest[0] == '/'
                   ? rest
                   : format_in(&importer->texts, "%.*s/%s", (int)(slash - name), name, rest);
    }
    return name;
}

/* Finds the file of a dataset's record, and the dataset's name in it. The first version of such a
 * module lacks the file's id, and an anonymous log has names without a colon. */
static uint64_t place_dataset(struct importer *importer, const struct darshan_record *record,
                              const char **dataset)
{
    const char *name = name_of(importer, record->id);
    const char *path = name_of(importer, (uint64_t)record->words[0].integer);
    name = name ? name : "(no name)";
    if (!path)
        name = without_romio_prefix(importer, name);
    const char *colon = strstr(name, ":/") ? strstr(name, ":/") : strrchr(name, ':');
    if (path && starts_with(name, path) && name[strlen(path)] == ':')
        colon = name + strlen(path);
    *dataset = colon ? colon + 1 : name;
    /* ioledger names a variable as it does a dataset, by a path. */
    if (colon && colon[1] != '/')
        *dataset = format_in(&importer->texts, "/%s", colon + 1);
    if (path || !colon)
        return file_of(importer, (uint64_t)record->words[0].integer);
    importer->scratch.count = 0;
    append_bytes(&importer->scratch, name, (size_t)(colon - name));
    APPEND(importer->scratch, 0);
    return file_at(importer, (const char *)importer->scratch.items);
}

static uint64_t deviation_of(double variance, double unit)
{
    return variance >= 0 && sqrt(variance) * unit < 1e18 ? (uint64_t)(sqrt(variance) * unit + 0.5)
                                                         : UNKNOWN;
}

/* A module that does not name its slowest rank times only collective calls, which take about as
 * long on every rank. */
static struct spread_row spread_of(const struct darshan_record *record,
                                   const struct access_row *row, uint64_t ranks)
{
    const struct darshan_module *module = record->module;
    uint64_t mean = recorded_time(row) / ranks;
    struct spread_row spread = {row->file, row->layer, mean};
    if (!module->balance)
        return spread;
    uint64_t fastest = darshan_get(record, module->balance + FASTEST_RANK);
    uint64_t slowest = darshan_get(record, module->balance + SLOWEST_RANK);
    uint64_t longest = darshan_get(record, module->balance_times + SLOWEST_RANK_TIME);
    if (fastest >= ranks || slowest >= ranks || longest == UNKNOWN)
        return spread;
    spread.slowest_time = GREATER(longest, mean);
    spread.has_ranks = !module->is_of_datasets;
    spread.fastest_rank = fastest;
    spread.slowest_rank = slowest;
    spread.fastest_time = darshan_get(record, module->balance_times + FASTEST_RANK_TIME);
    spread.fastest_bytes = darshan_get(record, module->balance + FASTEST_RANK_BYTES);
    spread.slowest_bytes = darshan_get(record, module->balance + SLOWEST_RANK_BYTES);
    spread.time_deviation =
        deviation_of(record->words[module->balance_times + VARIANCE_OF_TIME].seconds, NANOSECONDS);
    spread.bytes_deviation =
        deviation_of(record->words[module->balance_times + VARIANCE_OF_BYTES].seconds, 1);
    return spread;
}

/* The layers that a record shows to have used its file, whether or not they have records of it. A
 * name alone may mislead, as when the file is copied. So a library counts only if the file also had
 * the tiny reads or writes with which such a format begins. */
static layer_set layers_shown(const struct access_row *row, const char *path)
{
    layer_set layers = 0;
    if (or_none(row->bytes[READING]) || or_none(row->bytes[WRITING]))
        layers |= ON(POSIX);
    bool has_tiny_calls =
        or_none(row->sizes[WRITING][0]) || or_none(row->sizes[READING][0]) > or_none(row->opens);
    EACH_UPPER_LAYER(layer) {
        const char *patterns = darshan_layers[layer]->file_names;
        if (has_tiny_calls && patterns && matches_any(patterns, ' ', path))
            layers |= 1U << layer;
    }
    return layers;
}

static void put_record(struct importer *importer, enum layer layer,
                       const struct darshan_record *record)
{
    const struct darshan_module *module = record->module;
    const struct darshan_module *const *modules = darshan_layers[layer]->counters;
    enum table access_table = table_for(TABLE_ACCESS, layer);
    enum table dataset_table = table_for(TABLE_DATASET, layer);
    const char *dataset = "";
    uint64_t id = module->is_of_datasets ? place_dataset(importer, record, &dataset)
                                         : file_of(importer, record->id);

    struct darshan_rows rows = {.has_files = has_module(importer, modules[0]),
                                .has_datasets =
                                    has_module(importer, modules[1]) && modules[1]->is_of_datasets};
    struct access_row *row = &rows.access.access;
    begin_rows(&rows, layer, id);
    leave_to_other_module(&rows, module);
    rows.dataset.dataset.name.text = dataset;
    darshan_fill_row(record, module->in_access_row, access_table, &rows.access);
    darshan_fill_row(record, module->in_dataset_row, dataset_table, &rows.dataset);
    module->complete(record, &rows);
    cover_transfers(row);

    put_row(&importer->rows, access_table, &rows.access);
    if (module->is_of_datasets)
        put_row(&importer->rows, dataset_table, &rows.dataset);
    if (rows.stream.calls[READING] || rows.stream.calls[WRITING])
        put_row(&importer->rows, TABLE_STREAM, &rows.stream);
    if (record->rank == DARSHAN_ALL_RANKS) {
        struct spread_row spread = spread_of(record, row, importer->job.ranks);
        put_row(&importer->rows, TABLE_SPREAD, &spread);
    }
    end_piece(importer, record->rank, id)->file_flags =
        rows.file_flags | (or_none(row->opens) ? FILE_OPENED : 0) |
        (or_none(row->bytes[WRITING]) ? FILE_WRITABLE : 0);

    struct imported_file *file = imported_file(importer, id);
    file->block_size = GREATER(file->block_size, rows.block_size);
    file->layers_used |= rows.layers_used | layers_shown(row, file->path);
    if (!module->is_of_datasets && (record->rank == DARSHAN_ALL_RANKS || importer->job.ranks == 1))
        file->whole_modules |= UINT64_C(1) << module->number;
}

bool take_counters(struct importer *importer, enum layer layer, const struct darshan_module *module,
                   uint32_t version)
{
    while (region_has_more(&importer->reader)) {
        struct darshan_record record = {module};
        if (!take_record_head(importer, &record.id, &record.rank))
            return false;
        region_take_words(&importer->reader, record.words, darshan_words_in(module, version));
        darshan_upgrade(&record, version);
        put_record(importer, layer, &record);
    }
    return true;
}
