#include "model/profile.h"

#include "base/sort.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/profile_files.h"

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
static struct file_use *writable_uses(const struct profile_file *file)
{
    return (struct file_use *)file->uses;
}

/* Adds up the time in I/O of each process and of the job. The files need their roles. */
static void total_up_times(struct profile *profile)
{
    EACH(file, profile->files) {
        profile->used |= file_is_timed(file) ? file->touched : 0;
        for (struct file_use *use = writable_uses(file); use < file->uses + file->use_count;
             use++) {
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

uint64_t unexplained_growth(const struct profile_file *file)
{
    uint64_t unsure = FILE_APPENDED | FILE_INHERITED | FILE_CLONED | FILE_REMOVED;
    uint64_t needed = FILE_CHECKED | FILE_WRITABLE;
    uint64_t explained = GREATER(file->extent, file->row.size_explained);
    if ((file->row.flags & (needed | unsure)) != needed || file->row.final_size <= explained)
        return 0;
    return file->row.final_size - explained;
}

uint64_t file_traffic(const struct profile_file *file)
{
    uint64_t most = file->directory_entries;
    EACH_LAYER(layer)
        most = GREATER(most, known_sum(file_totals_at(file, layer)->bytes[READING],
                                       file_totals_at(file, layer)->bytes[WRITING]));
    return most;
}

/* Here and in weight_of(), `time` is that of all the files that matter. */
static bool has_much_of_the_time(const struct profile_file *file, uint64_t time)
{
    return file_matters(file) && file_time(file) > time / 10;
}

static struct sort_key weight_of(const void *item, const void *time)
{
    const struct profile_file *file = item;
    uint64_t tier = file->summed_files ? 0 : 1;
    if (tier && file_matters(file))
        tier = has_much_of_the_time(file, *(const uint64_t *)time) ? 3 : 2;
    return (struct sort_key){{tier, file_traffic(file)}, file->row.path.text};
}

static int by_host(const void *a, const void *b)
{
    const struct profile_file *left = a;
    const struct profile_file *right = b;
    return strcmp(left->host ? left->host : "", right->host ? right->host : "");
}

/* Sorts the files. Data files with more than a tenth of the time come first, then the other data
 * files, then the rest, and last any sums of batches. Within each tier the order is by bytes, and
 * for directories by the entries that were listed, neither of which changes from run to run. */
static void put_in_order(struct profile *profile)
{
    uint64_t time = 0;
    EACH(file, profile->files)
        time += file_matters(file) ? file_time(file) : 0;
    EACH(file, profile->files)
        file->is_minor &= !has_much_of_the_time(file, time);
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

static void build(struct profile *profile, const struct log *log, const struct selection *selection,
                  enum detail detail)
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
    make_files(profile, selection, detail);
    total_up_times(profile);
    profile->on_timeline =
        profile->used & (profile->participants.source ? layers_with_heat(log) : ALL_LAYERS);
    put_in_order(profile);
    profile->elapsed = measure_elapsed(profile, NULL);
}

void profile_build(struct profile *profile, const struct log *log,
                   const struct selection *selection)
{
    build(profile, log, selection, EVERY_FILE);
}

void profile_build_whole(struct profile *profile, const struct log *log, enum detail detail)
{
    build(profile, log, NULL, detail);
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
