#include "model/profile.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/batches.h"
#include "model/identity.h"
#include "model/imported.h"
#include "model/roles.h"
#include "model/storage.h"

bool selection_has(const struct selection *selection, const struct participants *participants,
                   size_t process)
{
    if (!selection)
        return true;
    if (participants->has_summed_rows && !selection->ranks.count)
        return true;
    /* A program without a launcher is its own rank 0. */
    uint64_t rank =
        participants->ranks ? rank_in_step(participants, participants->job_ranks[process]) : 0;
    bool is_in = !selection->ranks.count;
    EACH(range, selection->ranks)
        is_in |= rank >= range->first && rank <= range->last;
    return is_in && rank != NO_RANK;
}

static struct profile_process attachments_of(struct reader rows)
{
    struct profile_process known = {0};
    struct attachment_row row;
    while (next_process_row(&rows, TABLE_ATTACHMENT, &row)) {
        layer_set layer = 1U << row.layer;
        known.blocked |= is_blocked(&row) ? layer : 0;
        known.attached |= row.route != ROUTE_NONE ? layer : 0;
        known.by_imports |= row.route == ROUTE_IMPORTS ? layer : 0;
        known.searched |= row.found_by == FOUND_BY_SEARCH ? layer : 0;
    }
    return known;
}

/* Returns `file->uses` without its const, for building the profile. */
static struct file_use *writable_uses(struct profile *profile, const struct profile_file *file)
{
    return profile->uses + (file->uses - profile->uses);
}

/* The selected uses of the job's files, file by file. */
struct gathering {
    struct profile *profile;
    struct identification found;
    uint32_t *ends; /* for each identified file, the index behind its last use */
    bool is_of_one_step;
};

/* Fills in the profile's uses, and lets go of the observations. Until make_file(), the rows of a
 * use begin with its file row. */
static void gather_uses(struct gathering *gathering, const struct selection *selection)
{
    struct profile *profile = gathering->profile;
    struct identification *found = &gathering->found;
    uint32_t *next = gathering->ends = allocate(found->files.count + 1, sizeof *next);
    EACH(observation, found->observations)
        next[observation->file + 1] +=
            selection_has(selection, &profile->participants, observation->process);
    for (size_t i = 0; i < found->files.count; i++)
        next[i + 1] += next[i];
    profile->uses = allocate(next[found->files.count], sizeof *profile->uses);
    EACH(observation, found->observations) {
        if (!selection_has(selection, &profile->participants, observation->process))
            continue;
        profile->uses[next[observation->file]++] =
            (struct file_use){observation->process, .rows = {observation->start, observation->end}};
    }
    free(found->observations.items);
    found->observations.items = NULL;
}

static struct brief_file_row brief_row(const struct file_row *row)
{
    return (struct brief_file_row){.path = row->path,
                                   .mount_point = row->mount_point,
                                   .file_system = row->file_system,
                                   .flags = row->flags,
                                   .block_size = row->block_size,
                                   .size_explained = row->size_explained,
                                   .final_size = row->final_size,
                                   .signatures_sought = (layer_set)row->signatures_sought,
                                   .signatures_found = (layer_set)row->signatures_found,
                                   .incomplete = (layer_set)row->incomplete,
                                   .id = (uint8_t)LESSER(row->id, UINT8_MAX),
                                   .kind = (uint8_t)LESSER(row->kind, UINT8_MAX),
                                   .role = (uint8_t)LESSER(row->role, UINT8_MAX)};
}

/* Makes the profile's file for an identified one, from the file rows of its uses. Each use is left
 * with the rows behind its file row. */
static struct profile_file make_file(const struct gathering *gathering, size_t index)
{
    struct profile *profile = gathering->profile;
    const struct identified_file *identified = &gathering->found.files.items[index];
    size_t first = index ? gathering->ends[index - 1] : 0;
    struct file_row merged = {0};
    for (size_t use = first; use < gathering->ends[index]; use++) {
        struct file_row row;
        enum table table;
        struct reader body;
        next_row(&profile->uses[use].rows, &table, &body);
        decode_row(body, TABLE_FILE, &row);
        profile->uses[use].flags = (uint32_t)row.flags;
        if (use == first)
            merged = row;
        else
            row_merge(TABLE_FILE, &merged, &row);
    }
    merged.path.text = identified->path;
    if (identified->is_there)
        merged.flags &= ~(uint64_t)FILE_REMOVED;
    return (struct profile_file){
        brief_row(&merged), profile->participants.spans_hosts ? identified->host : NULL,
        .is_of_one_step = gathering->is_of_one_step, .uses = &profile->uses[first],
        .use_count = gathering->ends[index] - first};
}

struct file_totals *writable_totals(struct profile_file *file, enum layer layer)
{
    if (layer == LAYER_POSIX)
        return &file->posix;
    if (!file->upper)
        file->upper = allocate(LAYERS, sizeof *file->upper);
    return &file->upper[layer];
}

/* Adds a row to the file's totals, and returns the row's time less that in lower layers. */
static uint64_t add_to_totals(struct profile_file *file, const struct access_row *row)
{
    struct file_totals *totals = writable_totals(file, (enum layer)row->layer);
    uint64_t time = row->time[READING] + row->time[WRITING] + row->meta_time;
    uint64_t own_time = time - LESSER(row->lower_time, time);
    file->touched |= 1U << row->layer;
    file->has_syncs |= or_none(row->syncs) != 0;
    file->has_failures |= or_none(row->failed_calls) != 0;
    totals->own_time += own_time;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        totals->bytes[direction] = known_sum(totals->bytes[direction], row->bytes[direction]);
        totals->unsized += row->unsized[direction];
    }
    return own_time;
}

/* Returns the layers that have rows for the file in processes that are not hidden. */
static layer_set total_up(struct profile *profile, struct profile_file *file)
{
    layer_set used = 0;
    for (size_t i = 0; i < file->use_count; i++) {
        struct file_use *use = &writable_uses(profile, file)[i];
        uint64_t started = process_of(profile, use)->started;
        layer_set touched = 0;
        struct reader rows = use->rows;
        enum table table;
        struct reader body;
        union row row;
        while (next_row(&rows, &table, &body)) {
            file->has_skipped_layer |= table == TABLE_SKIPPED_LAYER;
            if (table == TABLE_FLOW && decode_row(body, table, &row))
                file->callers |= 1U << row.flow.caller;
            if (schema_of(table)->base != TABLE_ACCESS || !decode_row(body, table, &row))
                continue;
            touched |= 1U << row.access.layer;
            add_time(&use->time, (struct time_in_io){add_to_totals(file, &row.access),
                                                     started + row.access.first_time,
                                                     started + row.access.last_time});
            if (table != TABLE_POSIX)
                continue;
            file->extent = GREATER(file->extent, row.posix.extent[WRITING]);
            file->directory_entries += or_none(row.posix.directory_entries);
            share_page_faults(&row.posix, process_of(profile, use), &file->row);
            file->mapped_bytes += or_none(row.posix.mapped_bytes);
            file->has_mapped_bytes |= row.posix.mapped_bytes != UNKNOWN;
        }
        if (!profile->participants.is_hidden[use->process]) {
            file->blocked |= profile->processes[use->process].blocked;
            used |= touched;
        }
    }
    file->is_imported = profile->participants.source;
    if (file->is_imported) {
        file->blocked = file->row.signatures_found & ALL_LAYERS & ~file->touched;
        time_imported_file(profile, file, writable_uses(profile, file));
    }
    return used;
}

/* A file is totalled up as soon as it is made, while its rows are in the cache. */
static void make_run_of_files(void *data, size_t first, size_t end)
{
    const struct gathering *gathering = data;
    struct profile *profile = gathering->profile;
    layer_set used = 0;
    for (size_t i = first; i < end; i++) {
        struct profile_file *file = &profile->files.items[i];
        *file = make_file(gathering, i);
        if (file->use_count)
            used |= total_up(profile, file);
    }
    parallel_lock();
    profile->used |= used;
    parallel_unlock();
}

/* Makes the list of the files that the selected processes used. Files are identified from the whole
 * job, whatever is selected. */
static void gather_files(struct profile *profile, const struct selection *selection)
{
    struct gathering gathering = {profile, identify_files(profile->log, &profile->texts),
                                  .is_of_one_step = selection && selection->step != ALL_STEPS};
    gather_uses(&gathering, selection);
    size_t count = gathering.found.files.count;
    struct profile_file *files = profile->files.items = allocate(count, sizeof *files);
    profile->files.capacity = count;
    in_parallel_runs(count, make_run_of_files, &gathering);
    /* A file has no uses if only other processes were selected, or only a generation names it. */
    for (size_t i = 0; i < count; i++) {
        if (files[i].use_count && profile->files.count != i)
            files[profile->files.count] = files[i];
        profile->files.count += files[i].use_count != 0;
    }
    free(gathering.ends);
    identification_free(&gathering.found);
}

/* Adds up the time in I/O of each process and of the job. The files need their roles. */
static void total_up_times(struct profile *profile)
{
    EACH(file, profile->files) {
        profile->used |= file_is_timed(file) ? file->touched : 0;
        for (struct file_use *use = writable_uses(profile, file);
             use < file->uses + file->use_count; use++) {
            if (!file_is_timed(file))
                use->time = (struct time_in_io){0};
            add_time(&profile->processes[use->process].time, use->time);
            profile->time_in_io += use->time.summed;
        }
    }
}

/* Adds a process's POSIX bytes to the profile's totals. It reads the log directly, and shares no
 * code with the building of the files, so that the totals can be used to check those. */
static void sum_posix_bytes(struct profile *profile, struct log_process process)
{
    enum table table;
    struct reader body;
    struct posix_row row;
    for (struct reader rows = rows_of_files(&process); next_row(&rows, &table, &body);) {
        if (table != TABLE_POSIX || !decode_row(body, table, &row))
            continue;
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            profile->counted_bytes[direction] =
                known_sum(profile->counted_bytes[direction], row.access.bytes[direction]);
    }
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        profile->counted_by_processes[direction] = known_sum(
            profile->counted_by_processes[direction], process.row.counted_bytes[direction]);
}

bool file_matters(const struct profile_file *file)
{
    const struct file_totals *posix = &file->posix;
    uint64_t may_hold_data = FILE_BYPASSED | FILE_WRITABLE;
    return file->role == ROLE_DATA && ((file->touched & UPPER_LAYERS) || posix->bytes[READING] ||
                                       posix->bytes[WRITING] || (file->row.flags & may_hold_data));
}

uint64_t file_time(const struct profile_file *file)
{
    uint64_t time = 0;
    EACH_LAYER(layer)
        time += file_totals_at(file, layer)->own_time;
    return time;
}

static uint64_t most_bytes(const struct profile_file *file)
{
    uint64_t most = 0;
    EACH_LAYER(layer)
        most = GREATER(most, known_sum(file_totals_at(file, layer)->bytes[READING],
                                       file_totals_at(file, layer)->bytes[WRITING]));
    return most;
}

/* `time` is that of all the files that matter. */
static struct sort_key weight_of(const void *item, const void *time)
{
    const struct profile_file *file = item;
    uint64_t tier = 0;
    if (file_matters(file))
        tier = file_time(file) > *(const uint64_t *)time / 10 ? 2 : 1;
    return (struct sort_key){{tier, GREATER(most_bytes(file), file->directory_entries)},
                             file->row.path.text};
}

static int by_host(const void *a, const void *b)
{
    const struct profile_file *left = a;
    const struct profile_file *right = b;
    return strcmp(left->host ? left->host : "", right->host ? right->host : "");
}

/* Sorts the files. Data files with more than a tenth of the time come first, then the other data
 * files, then the rest. Within each tier the order is by bytes, and for directories by the entries
 * that were listed, neither of which changes from run to run. */
static void put_in_order(struct profile *profile)
{
    uint64_t time = 0;
    EACH(file, profile->files)
        time += file_matters(file) ? file_time(file) : 0;
    SORT_BY_KEY(profile->files, weight_of, by_host, &time);
}

static layer_set layers_with_heat(const struct log *log)
{
    layer_set layers = 0;
    struct heat_row heat;
    EACH(process, log->processes) {
        for (struct reader rows = rows_of_table(process, TABLE_HEAT);
             next_process_row(&rows, TABLE_HEAT, &heat);)
            layers |= 1U << heat.layer;
    }
    return layers;
}

void profile_build(struct profile *profile, const struct log *log,
                   const struct selection *selection)
{
    *profile = (struct profile){
        log, .processes = allocate(log->processes.count, sizeof *profile->processes)};
    profile->call_paths = allocate(1, sizeof *profile->call_paths);
    participants_build(&profile->participants, log, selection ? selection->step : ALL_STEPS);
    for (size_t i = 0; i < log->processes.count; i++) {
        profile->processes[i] =
            attachments_of(rows_of_table(&log->processes.items[i], TABLE_ATTACHMENT));
        sum_posix_bytes(profile, log->processes.items[i]);
        profile->has_synced_all |= (log->processes.items[i].row.flags & PROCESS_SYNCED_ALL) != 0;
    }
    gather_files(profile, selection);
    assign_roles(profile);
    total_up_times(profile);
    find_batches(profile);
    profile->on_timeline =
        profile->used & (profile->participants.source ? layers_with_heat(log) : ALL_LAYERS);
    put_in_order(profile);
    profile->elapsed = measure_elapsed(profile, NULL);
}

void profile_free(struct profile *profile)
{
    participants_free(&profile->participants);
    free(profile->processes);
    if (profile->call_paths)
        call_paths_free(profile->call_paths);
    free(profile->call_paths);
    elapsed_free(&profile->elapsed);
    EACH(file, profile->files)
        free(file->upper);
    free(profile->files.items);
    free(profile->uses);
    free(profile->batches.items);
    text_store_free(&profile->texts);
}

const char *path_in_process(const struct log_process *process, uint64_t file)
{
    struct reader rows = process->rows;
    enum table table;
    struct reader body;
    struct file_row row;
    while (file != POOL_NO_FILE && next_row(&rows, &table, &body)) {
        if (table == TABLE_FILE && decode_row(body, table, &row) && row.id == file)
            return row.path.text;
    }
    return "";
}
