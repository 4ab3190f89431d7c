#include "views/groups.h"

#include "base/text.h"
#include "model/regions.h"

struct grouper {
    struct groups *groups;
    const struct report *report;
    struct map slots;
    struct map stores; /* the directories that hold Zarr's descriptions, by a hash of their path */
};

static struct group *group_named(struct grouper *grouper, const char *name, size_t length)
{
    struct groups *groups = grouper->groups;
    size_t slot = map_intern(&grouper->slots, hash_bytes(0, name, length), "", groups->list.count);
    if (slot == groups->list.count)
        APPEND(groups->list, (struct group){format_in(&groups->texts, "%.*s", (int)length, name),
                                            .started = UNKNOWN});
    return &groups->list.items[slot];
}

static size_t directory_length(const char *path)
{
    size_t length = (size_t)(base_name(path) - path);
    return length > 1 ? length - 1 : length;
}

static void find_stores(struct grouper *grouper)
{
    EACH(file, grouper->report->profile->files) {
        const char *path = file->row.path.text;
        if (file->row.kind == FILE_REGULAR &&
            matches_any(".zgroup .zarray .zmetadata zarr.json", ' ', base_name(path)))
            map_intern(&grouper->stores, hash_bytes(0, path, directory_length(path)), "", 0);
    }
}

static struct group *directory_of(struct grouper *grouper, const struct profile_file *file)
{
    const char *path = file->row.path.text;
    bool is_whole = file->row.kind == FILE_DIRECTORY || file->role == ROLE_POOL;
    size_t length = is_whole ? strlen(path) : directory_length(path);
    for (size_t end = 1; grouper->stores.count && end < length; end++) {
        if (path[end] == '/' &&
            map_get(&grouper->stores, hash_bytes(0, path, end), "") != MAP_ABSENT)
            length = end;
    }
    return group_named(grouper, path, length);
}

/* One row's figures, as they are added to a group. */
struct addition {
    const struct profile_file *file;
    enum layer layer;
    struct group_layer figures;
    uint64_t own_time;
    layer_set incomplete;
};

/* Fills in an addition from a row of accesses or of a dataset, which have the same columns. */
#define TAKE_FIGURES(addition, row)                                       \
    do {                                                                  \
        (addition).layer = (enum layer)(row).layer;                       \
        (addition).figures.meta_time = (row).meta_time;                   \
        for (enum direction way = 0; way < DIRECTIONS; way++) {           \
            (addition).figures.bytes[way] =                               \
                or_none((row).unsized[way]) ? UNKNOWN : (row).bytes[way]; \
            (addition).figures.calls[way] = (row).calls[way];             \
            (addition).figures.time[way] = (row).time[way];               \
        }                                                                 \
    } while (0)

static void add_to(struct group *group, const struct addition *addition)
{
    struct group_layer *sum = &group->layers[addition->layer];
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        sum->bytes[direction] =
            known_sum(sum->bytes[direction], addition->figures.bytes[direction]);
        sum->calls[direction] =
            known_sum(sum->calls[direction], addition->figures.calls[direction]);
        sum->time[direction] = known_sum(sum->time[direction], addition->figures.time[direction]);
    }
    sum->meta_time = known_sum(sum->meta_time, addition->figures.meta_time);
    group->time = known_sum(group->time, addition->own_time);
    group->touched |= 1U << addition->layer;
    group->incomplete |= addition->incomplete;
    if (group->last_file != addition->file && file_matters(addition->file))
        group->files += files_in(addition->file);
    group->last_file = addition->file;
}

static void add_access(struct grouper *grouper, struct addition addition,
                       const struct file_use *use, const struct access_row *row)
{
    const struct process_row *process = process_of(grouper->report->profile, use);
    const char *region = row->region.text;
    struct group *group = NULL;
    TAKE_FIGURES(addition, *row);
    addition.own_time = less(total_time(row), or_none(row->lower_time));
    if (addition.file->is_imported)
        addition.own_time = row->layer == addition.file->slowest_layer ? recorded_time(row) : 0;
    switch (grouper->groups->kind) {
    case BY_COMMAND:
        group = group_named(grouper, process->command.text, strlen(process->command.text));
        group->started = LESSER(group->started, process->started);
        add_to(group, &addition);
        break;
    case BY_DIRECTORY:
        add_to(directory_of(grouper, addition.file), &addition);
        break;
    default:
        for (size_t end = 1; region[end - 1]; end++) {
            size_t slot = strchr("/", region[end])
                              ? map_get(&grouper->slots, hash_bytes(0, region, end), "")
                              : MAP_ABSENT;
            if (slot != MAP_ABSENT)
                add_to(&grouper->groups->list.items[slot], &addition);
        }
    }
}

/* A netCDF-4 variable is an HDF5 dataset too, so only a file's highest layer with datasets counts.
 */
static void add_datasets(struct grouper *grouper, struct addition addition, struct summary *summary)
{
    summarise(summary, grouper->report->profile, addition.file);
    uint64_t highest = 0;
    EACH_DATASET(each, summary->datasets) {
        if (has_layer(grouper->report->layers, (enum layer)each->dataset.layer))
            highest = GREATER(highest, each->dataset.layer);
    }
    addition.incomplete &= 1U << highest;
    EACH_DATASET(each, summary->datasets) {
        const struct dataset_row *row = &each->dataset;
        if (row->layer != highest)
            continue;
        TAKE_FIGURES(addition, *row);
        addition.own_time = known_sum(both_ways(row->time), row->meta_time);
        struct group *group = group_named(grouper, row->name.text, strlen(row->name.text));
        group->is_of_datasets = true;
        add_to(group, &addition);
    }
}

static void add_accesses(struct grouper *grouper, struct addition addition)
{
    const struct profile_file *file = addition.file;
    for (const struct file_use *use = file->uses; use < file->uses + file->use_count; use++) {
        enum table table;
        struct reader body;
        union row row;
        for (struct reader rows = use->rows; next_row(&rows, &table, &body);) {
            if (schema_of(table)->base == TABLE_ACCESS && decode_row(body, table, &row) &&
                has_layer(grouper->report->layers, (enum layer)row.access.layer))
                add_access(grouper, addition, use, &row.access);
        }
    }
}

static void add_regions(struct grouper *grouper)
{
    region_list regions = regions_of(grouper->report->profile);
    EACH(region, regions) {
        struct group *group = group_named(grouper, region->name.text, strlen(region->name.text));
        group->region = *region;
        /* A layer that was missed may have done I/O in any region, on files that nobody saw. */
        EACH_LAYER(layer) {
            if (grouper->report->analysis->validation.states[layer] == STATE_MISSED)
                group->incomplete |= 1U << layer;
        }
    }
    free(regions.items);
}

static int by_start_and_time(const void *a, const void *b)
{
    const struct group *left = a;
    const struct group *right = b;
    int order = order_of(left->started, right->started);
    if (!order)
        order = order_of(right->time, left->time);
    return order ? order : strcmp(left->name, right->name);
}

void groups_build(struct groups *groups, const struct report *report, enum group_kind kind)
{
    *groups = (struct groups){kind};
    struct grouper grouper = {groups, report};
    struct summary summary = SUMMARY_WITHOUT_SITES;
    if (kind == BY_REGION)
        add_regions(&grouper);
    if (kind == BY_REGION && !groups->list.count)
        return;
    if (kind == BY_DIRECTORY)
        find_stores(&grouper);
    EACH(file, report->profile->files) {
        if (!file_is_timed(file) || !report_shows(report, file))
            continue;
        struct addition addition = {file, .incomplete =
                                              report->layers &
                                              (partial_layers(&report->analysis->validation, file) |
                                               layers_out_of_sight(file))};
        if (kind != BY_DATASET)
            add_accesses(&grouper, addition);
        else if (file->touched & UPPER_LAYERS)
            add_datasets(&grouper, addition, &summary);
    }
    if (kind != BY_REGION)
        SORT(groups->list, by_start_and_time);
    summary_free(&summary);
    map_free(&grouper.slots);
    map_free(&grouper.stores);
}

void groups_of_busy_commands(struct groups *groups, const struct report *report)
{
    *groups = (struct groups){BY_COMMAND};
    /* One launch alone is no workflow, even if its ranks have different commands. */
    const struct profile *profile = report->profile;
    if (profile->participants.steps.count == 1 && !profile->elapsed.rankless)
        return;
    size_t with_io = 0;
    for (size_t i = 0; i < profile->log->processes.count; i++)
        with_io += profile->processes[i].time.last != 0;
    if (with_io < 2)
        return;
    groups_build(groups, report, BY_COMMAND);
    size_t kept = 0;
    EACH(group, groups->list) {
        bool has_moved = false;
        EACH_LAYER(layer)
            has_moved |= both_ways(group->layers[layer].bytes) != 0;
        if (has_moved)
            groups->list.items[kept++] = *group;
    }
    groups->list.count = kept > 1 ? kept : 0;
}

void groups_free(struct groups *groups)
{
    free(groups->list.items);
    text_store_free(&groups->texts);
}

enum layer_state state_in_group(const struct group *group, enum layer layer)
{
    if (has_layer(group->touched, layer))
        return has_layer(group->incomplete, layer) ? STATE_PARTIAL : STATE_CAPTURED;
    return has_layer(group->incomplete, layer) ? STATE_MISSED : STATE_UNUSED;
}

void add_group_fields(struct fields *fields, enum group_kind kind, const struct group *group)
{
    const struct region_row *region = &group->region;
    add_text_field(fields, "name", group->name);
    add_number_field(fields, "files", UNIT_COUNT, group->files);
    add_number_field(fields, "io_seconds", UNIT_DURATION,
                     group->incomplete & ~group->touched ? UNKNOWN : group->time);
    if (kind == BY_COMMAND)
        add_number_field(fields, "started", UNIT_DATE, group->started);
    if (kind != BY_REGION)
        return;
    add_number_field(fields, "entries", UNIT_COUNT, region->entries);
    add_number_field(fields, "unbalanced", UNIT_COUNT, region->unbalanced);
    add_number_field(fields, "seconds", UNIT_DURATION, region->time);
    add_number_field(fields, "first_time", UNIT_INSTANT,
                     region->first_time ? region->first_time : UNKNOWN);
    add_number_field(fields, "last_time", UNIT_INSTANT,
                     region->last_time ? region->last_time : UNKNOWN);
}

void add_group_layer_fields(struct fields *fields, const struct group *group, enum layer layer)
{
    const struct group_layer *figures = &group->layers[layer];
    uint64_t unknown = state_in_group(group, layer) == STATE_MISSED ? UNKNOWN : 0;
    add_text_field(fields, "state", state_key(state_in_group(group, layer)));
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        add_number_field(fields, metric_kinds[metric_for(METRIC_BYTES, direction)].key, UNIT_BYTES,
                         known_sum(figures->bytes[direction], unknown));
        add_number_field(fields, metric_kinds[metric_for(METRIC_CALLS, direction)].key, UNIT_COUNT,
                         known_sum(figures->calls[direction], unknown));
        add_number_field(fields, metric_kinds[metric_for(METRIC_TIME, direction)].key,
                         UNIT_DURATION, known_sum(figures->time[direction], unknown));
    }
    add_number_field(fields, metric_kinds[METRIC_OTHER_TIME].key, UNIT_DURATION,
                     known_sum(figures->meta_time, unknown));
}
