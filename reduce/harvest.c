#include "reduce/harvest.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "base/text.h"
#include "model/source_files.h"
#include "records/system_paths.h"
#include "reduce/debug_info.h"
#include "reduce/host.h"
#include "reduce/mounts.h"
#include "reduce/site_names.h"
#include "sampler/activities.h"

#include <unistd.h>

enum {
    /* The most files of one process whose size is looked up. A stat on a parallel file system is
     * expensive, and so many files are sample enough. */
    MOST_FILES_CHECKED = 10000,
    ROWS_PREFETCHED = 12,
};

struct group_row {
    union row *row;
    enum table table;
};

struct harvester {
    const struct spool_reader *spool;
    enum harvest_depth depth;
    struct process_row process;
    struct mount_table mounts;
    byte_array rows;  /* the result so far, without the process row */
    byte_array group; /* the decoded rows of the current file and table, one after another */
    ARRAY(struct group_row) order; /* room for sorting those */
    layer_set blocked;             /* the process's layers that could not be hooked */
    bool names_sites;              /* whether the current file's call sites are worth naming */
    size_t files_checked;
    struct file_row file;      /* the current one; its id is 0 if there is none */
    struct thread_row threads; /* the sums of their undivided times and wake-up delays */
    struct sampled sampled;    /* its rows inside calls are taken off as their files come */
};

/* Initialises an array that borrows the group's rows. */
#define GROUP_AS(type, harvester)                                                 \
    {                                                                             \
        (type *)(harvester)->group.items, (harvester)->group.count / sizeof(type) \
    }

static bool belongs_to_a_file(enum table table)
{
    return schema_of(table)->scope == OF_A_FILE;
}

/* The first of a row's keys that is a name of the user's, such as a dataset's; or NULL. */
static struct sort_key name_of(const void *item, const void *unused)
{
    (void)unused;
    const struct group_row *each = item;
    const struct table_schema *schema = schema_of(each->table);
    for (size_t i = 0; i < schema->text_count; i++) {
        const struct column *column = &schema->columns[schema->texts[i]];
        if (column->rule == MERGE_KEY && column->privacy == PRIVACY_NAME)
            return (struct sort_key){.text = each->row->cells[schema->texts[i]].text};
    }
    return (struct sort_key){0};
}

static int by_key(const void *a, const void *b)
{
    const struct group_row *left = a;
    const struct group_row *right = b;
    return row_compare(left->table, left->row, right->row);
}

static frame_namer *namer_of(const struct harvester *harvester)
{
    return harvester->depth == HARVEST_WITH_PROGRAMS ? name_frame : NULL;
}

static void name_site_without_stack(const struct harvester *harvester, struct site_row *site)
{
    struct frame_row frame = {0, 0, site->module, site->address, site->function, site->source};
    parallel_lock();
    frame_list named = choose_frames(&frame, 1, namer_of(harvester), harvester->process.started);
    parallel_unlock();
    site->function = named.items->function;
    site->source = named.items->source;
    free(named.items);
}

/* Finishes a merged row with what the process and the host can tell, and notes what later rows need
 * to know from it. */
static void complete_row(struct harvester *harvester, enum table table, union row *row)
{
    struct process_row *process = &harvester->process;
    if (schema_of(table)->base == TABLE_ACCESS && process->ending != ENDING_EXITED)
        process->ended = GREATER(process->ended, row->access.last_time);
    if (table == TABLE_SPLIT) {
        struct split_row *split = &row->split;
        uint64_t delay = part_of(split->undivided, harvester->threads.wake_up_delay,
                                 harvester->threads.undivided);
        split->runnable += delay;
        split->blocked += split->undivided - delay;
        split->undivided = 0;
    }
    if (table == TABLE_ATTACHMENT && is_blocked(&row->attachment))
        harvester->blocked |= 1U << row->attachment.layer;
    if (table == TABLE_FILE && process->ending == ENDING_RUNNING)
        row->file.flags &= ~(uint64_t)FILE_UNFLUSHED;
    if (harvester->depth == HARVEST_SPOOL_ONLY)
        return;
    if (table == TABLE_FILE) {
        /* Sites are not named for software that was only read. Reading an interpreter's debug
         * information, just for its imports, would cost more than all the rest. */
        harvester->names_sites =
            row->file.kind != FILE_POOL &&
            ((row->file.flags & FILE_WRITABLE) ||
             !(is_software(row->file.path.text) || is_pythons(row->file.path.text)));
        mounts_describe(&harvester->mounts, &row->file);
        /* Asking a parallel file system for a file's size disturbs those who are writing the file,
         * so a regular checkpoint does not ask. */
        if (harvester->files_checked < MOST_FILES_CHECKED && !process->copy_interval)
            host_check_file(&row->file, harvester->blocked);
        harvester->files_checked += (row->file.flags & FILE_CHECKED) != 0;
        /* A system file's inode is dropped. It serves to follow renames, but nobody renames these
         * files, and there are thousands of them. */
        if (is_system_path(row->file.path.text, row->file.kind, row->file.flags & FILE_WRITABLE))
            row->file.inode = 0;
    }
    if (table == TABLE_GENERATION)
        row->generation.identity =
            mounts_identity(&harvester->mounts, &harvester->file, row->generation.identity);
    if (table == TABLE_SUBMISSION)
        row->submission.user.text = host_user_name(row->submission.uid);
    if (table == TABLE_ATTACHMENT && row->attachment.layer != LAYER_POSIX)
        row->attachment.resolved.text = host_resolve(row->attachment.module.text);
    if (table == TABLE_SITE && !row->site.stack && harvester->names_sites)
        name_site_without_stack(harvester, &row->site);
}

/* A file's layout may still grow while the job is running, so a checkpoint asks for it only after a
 * warning that the step is ending. */
static void add_stripes(struct harvester *harvester, const struct file_row *file)
{
    const struct process_row *process = &harvester->process;
    if (harvester->depth != HARVEST_SPOOL_ONLY && harvester->names_sites &&
        (!process->copy_interval || (process->flags & PROCESS_WARNED)))
        host_put_stripes(&harvester->rows, file, process->ending != ENDING_RUNNING);
}

static void add_inner_samples(struct harvester *harvester, uint64_t file)
{
    __typeof__(harvester->sampled.inside) *rest = &harvester->sampled.inside;
    for (; rest->count && rest->items->file <= file; rest->items++, rest->count--) {
        if (rest->items->file == file)
            put_row(&harvester->rows, TABLE_INNER_SAMPLES, rest->items);
    }
}

/* A compressing program needs no samples: all its time outside calls is compression. */
static void add_outer_samples(struct harvester *harvester)
{
    struct process_row *process = &harvester->process;
    process->sampling = harvester->sampled.sampling;
    if (is_compressor(process->program.text) && process->cpu_outside) {
        process->sampling = SAMPLING_DONE;
        put_row(&harvester->rows, TABLE_OUTER_SAMPLES,
                &(struct outer_samples_row){ACTIVITY_COMPRESSION, .is_first_thread = true,
                                            .time = process->cpu_outside, .samples = UNKNOWN});
    }
    EACH(row, harvester->sampled.outside) {
        if (row->time || row->samples)
            put_row(&harvester->rows, TABLE_OUTER_SAMPLES, row);
    }
}

static void merge_group(struct harvester *harvester, enum table table)
{
    size_t count = harvester->group.count / row_size(table);
    harvester->order.count = 0;
    for (size_t i = 0; i < count; i++)
        APPEND(
            harvester->order,
            (struct group_row){(union row *)&harvester->group.items[i * row_size(table)], table});
    /* Equal keys keep their order in the spool, so that MERGE_LAST takes the later row. */
    SORT_BY_KEY(harvester->order, name_of, by_key);
    const struct group_row *order = harvester->order.items;
    for (size_t i = 0; i < count;) {
        union row *total = order[i].row;
        for (i++; i < count && row_compare(table, total, order[i].row) == 0; i++)
            row_merge(table, total, order[i].row);
        complete_row(harvester, table, total);
        put_row(&harvester->rows, table, total);
        if (table == TABLE_FILE) {
            harvester->file = total->file;
            add_stripes(harvester, &total->file);
            add_inner_samples(harvester, total->file.id);
        }
    }
}

/* Merges the threads' heat rows into one for each layer. Their bins have widths that differ by
 * powers of two, so all are added into the widest. */
static void merge_heat(struct harvester *harvester)
{
    ARRAY(const struct heat_row) rows = GROUP_AS(struct heat_row, harvester);
    EACH_LAYER(layer) {
        struct heat_row total = {.layer = layer};
        EACH(row, rows) {
            if (row->layer == layer)
                total.bin_width = GREATER(total.bin_width, row->bin_width);
        }
        EACH(row, rows) {
            if (row->layer != layer || !row->bin_width)
                continue;
            uint64_t factor = (total.bin_width + row->bin_width / 2) / row->bin_width;
            /* Widths were rounded to nanoseconds, and a large factor magnifies that error, so the
             * factor is rounded to a power of two. */
            if (factor > 2)
                factor = UINT64_C(1) << (63 - __builtin_clzll(factor + factor / 4));
            else
                factor = GREATER(factor, 1);
            for (size_t bin = 0; bin < HEAT_BINS; bin++) {
                for (enum direction direction = 0; direction < DIRECTIONS; direction++)
                    total.bytes[direction][bin / factor] += row->bytes[direction][bin];
            }
        }
        if (total.bin_width)
            put_row(&harvester->rows, TABLE_HEAT, &total);
    }
}

static int by_stack_and_depth(const void *a, const void *b)
{
    return row_compare(TABLE_FRAME, a, b);
}

/* Names the frames of each stack, and writes those that are worth showing. */
static void put_stacks(struct harvester *harvester)
{
    static struct source_files sources; /* kept, because every rank has the same source files */
    frame_list found = {0};
    frame_list all = GROUP_AS(struct frame_row, harvester);
    SORT(all, by_stack_and_depth);
    parallel_lock();
    for (size_t i = 0; i < all.count; i++) {
        const struct frame_row *frame = &all.items[i];
        /* Two threads may have written the same stack. */
        if (frame->depth == found.count)
            APPEND(found, *frame);
        bool stack_goes_on = i + 1 < all.count && all.items[i + 1].stack == frame->stack;
        if (!found.count || stack_goes_on)
            continue;
        frame_list chosen = choose_frames(found.items, found.count, namer_of(harvester),
                                          harvester->process.started);
        EACH(each, chosen) {
            each->source_hash = 0;
            if (harvester->depth == HARVEST_WITH_PROGRAMS)
                each->source_hash = source_hash(&sources, each, harvester->process.started);
            put_row(&harvester->rows, TABLE_FRAME, each);
        }
        free(chosen.items);
        found.count = 0;
    }
    parallel_unlock();
    free(found.items);
}

/* Drops a pending row unless the process was stopped or found inside that call, a child row
 * whose program could not be started, and the rows that only served the sampling. */
static bool is_worth_keeping(const struct harvester *harvester, enum table table,
                             const union row *row)
{
    bool has_ended_itself =
        harvester->process.ending == ENDING_EXITED || harvester->process.ending == ENDING_EXEC;
    if (table == TABLE_PENDING)
        return row->pending.since && !has_ended_itself;
    if (table == TABLE_CHILD)
        return row->child.time;
    return table != TABLE_THREAD;
}

/* Whether the row came with counters that an earlier file has handed on, and has counted nothing
 * since (runtime/core/generations.h). */
static bool is_unused(enum table table, const union row *row)
{
    if (table != TABLE_SITE && table != TABLE_OPERATION && table != TABLE_SPLIT &&
        table != TABLE_STRADDLE)
        return false;
    const struct table_schema *schema = schema_of(table);
    for (size_t i = schema->column_count; i-- > 0;) {
        if (schema->columns[i].rule == MERGE_SUM && row->cells[i].number)
            return false;
    }
    return true;
}

/* Takes the rows of one file and one table. False if one of them is corrupt. */
static bool harvest_group(struct harvester *harvester, const struct spool_item *items, size_t count)
{
    enum table table = items->table;
    bool merges = schema_of(table)->scope != IN_SEQUENCE;
    harvester->group.count = 0;
    for (size_t i = 0; i < count; i++) {
        RESERVE(harvester->group, sizeof(union row));
        union row *row = (union row *)&harvester->group.items[harvester->group.count];
        if (!spool_load_if_there(harvester->spool, items[i], row) || is_unused(table, row))
            continue;
        if (!row_is_sound(table, row))
            return false;
        if (table == TABLE_THREAD) {
            harvester->threads.undivided += row->thread.undivided;
            harvester->threads.wake_up_delay += row->thread.wake_up_delay;
        }
        if (merges)
            harvester->group.count += row_size(table);
        else if (is_worth_keeping(harvester, table, row))
            put_row(&harvester->rows, table, row);
    }
    if (table == TABLE_HEAT)
        merge_heat(harvester);
    else if (table == TABLE_FRAME)
        put_stacks(harvester);
    else if (merges)
        merge_group(harvester, table);
    return true;
}

static bool harvest_items(struct harvester *harvester, spool_items items)
{
    size_t prefetched = 0;
    for (size_t first = 0, end = 0; first < items.count; first = end) {
        for (; prefetched < LESSER(first + ROWS_PREFETCHED, items.count); prefetched++)
            spool_prefetch(harvester->spool, items.items[prefetched]);
        const struct spool_item *item = &items.items[first];
        while (end < items.count && items.items[end].file == item->file &&
               items.items[end].table == item->table)
            end++;
        bool is_file = item->table == TABLE_FILE;
        bool is_idle_pool = is_file && item->file < FIRST_FILE_ID &&
                            (end == items.count || items.items[end].file != item->file);
        if (is_idle_pool || item->table == TABLE_PROCESS)
            continue;
        /* A row without its file comes from a call that was under way during a fork, or waits to
         * be handed on. */
        bool lacks_its_file = belongs_to_a_file(item->table) &&
                              (!item->file || (!is_file && item->file != harvester->file.id));
        if (lacks_its_file)
            continue;
        if (!harvest_group(harvester, item, end - first))
            return false;
    }
    return true;
}

/* Returns the process row, completed with what the process could not record: that it was killed,
 * and when it was last seen. */
static struct process_row final_process_row(const struct spool_reader *spool, struct live_copy copy)
{
    struct process_row process = spool->process;
    const struct spool_header *header = &spool->header;
    if (process.ending == ENDING_RUNNING) {
        if (spool->is_alive) {
            process.ended = spool_age(spool);
        } else {
            struct clock_mark last_seen = header->later[(header->later_count + 1) % 2];
            process.ending = ENDING_CUT_SHORT;
            process.ended = last_seen.nanoseconds - header->start.nanoseconds;
        }
        process.flags &= ~(uint64_t)PROCESS_HAS_KERNEL_COUNTS;
    }
    if (process.ending == ENDING_CUT_SHORT && (process.flags & PROCESS_EXITS_UNSEEN))
        process.ending = ENDING_UNSEEN;
    if (process.ending == ENDING_CUT_SHORT)
        process.flags |= copy.flags & PROCESS_LEFT_BEHIND;
    if (header->spilled)
        process.flags |= PROCESS_LOST_CALLS;
    /* Merging keeps the copy with the largest `snapshot`. A copy of the ended process beats any
     * that was taken while it ran, and a complete spool beats one that could not grow. */
    if (process.ending == ENDING_RUNNING) {
        process.copy_interval = copy.interval;
        process.flags |= copy.flags;
        process.snapshot = process.ended;
    } else {
        process.copy_interval = 0;
        process.snapshot = header->spilled ? UINT64_MAX - 2 : UINT64_MAX - 1;
    }
    return process;
}

/* Puts the process row in front of the others, without a second copy of those. */
static byte_array with_process_row(byte_array rows, const struct process_row *process)
{
    byte_array first = {0};
    put_row(&first, TABLE_PROCESS, process);
    RESERVE(rows, first.count);
    memmove(rows.items + first.count, rows.items, rows.count);
    memcpy(rows.items, first.items, first.count);
    rows.count += first.count;
    free(first.items);
    return rows;
}

void harvest_prepare(void)
{
    schema_of(TABLE_PROCESS);
    mounts_of_host("");
    host_user_name(getuid());
}

bool harvest_spool(struct log *log, const struct spool_reader *spool, enum harvest_depth depth,
                   struct live_copy copy, const struct sampled *sampled, struct error *error)
{
    spool_items items = {0};
    bool is_sound = spool_entries(spool, &items, error);
    spool_sort_items(&items);

    struct harvester harvester = {spool, depth, final_process_row(spool, copy)};
    if (sampled)
        harvester.sampled = *sampled;
    add_outer_samples(&harvester);
    if (depth != HARVEST_SPOOL_ONLY) {
        parallel_lock();
        harvester.mounts = mounts_of_host(spool->process.host.text);
        parallel_unlock();
    }
    if (is_sound) {
        is_sound = harvest_items(&harvester, items);
        if (!is_sound)
            describe_error(error, "it is corrupt: its records make no sense");
    }
    parallel_lock();
    if (depth == HARVEST_WITH_PROGRAMS && debug_info_has_lacked_libdw())
        harvester.process.flags |= PROCESS_LACKED_LIBDW;
    parallel_unlock();
    free(harvester.group.items);
    free(harvester.order.items);
    free(items.items);
    if (is_sound)
        log_add_process(log, with_process_row(harvester.rows, &harvester.process));
    else
        free(harvester.rows.items);
    return is_sound;
}
