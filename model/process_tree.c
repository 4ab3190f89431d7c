#include "model/process_tree.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"

/* A process still exists, and can be a parent, for a moment after it has recorded its exit. */
#define EXIT_SLACK NANOSECONDS
/* Two readings of one child row give slightly different times, because the clock is calibrated anew
 * for each. */
#define CALIBRATION_SLACK (NANOSECONDS / 1000)

int by_start_then_latest(const void *a, const void *b)
{
    const struct log_process *left = a;
    const struct log_process *right = b;
    if (left->row.started != right->row.started)
        return order_of(left->row.started, right->row.started);
    if (left->row.id != right->row.id)
        return order_of(left->row.id, right->row.id);
    if (left->row.snapshot != right->row.snapshot)
        return order_of(right->row.snapshot, left->row.snapshot);
    /* Two readings of one spool may differ in what the host added. Any fixed choice will do. */
    size_t left_size = (size_t)(left->rows.end - left->rows.at);
    size_t right_size = (size_t)(right->rows.end - right->rows.at);
    if (left_size != right_size)
        return order_of(right_size, left_size);
    return memcmp(left->rows.at, right->rows.at, left_size);
}

static int by_pointed_start(const void *a, const void *b)
{
    return by_start_then_latest(*(const struct log_process *const *)a,
                                *(const struct log_process *const *)b);
}

static uint64_t pid_key_of(uint64_t pid, const struct process_row *on_its_host)
{
    return hash_text(hash_pair(pid, 0), on_its_host->host.text);
}

static int by_pid_and_time(const void *a, const void *b)
{
    const struct program_start *left = a;
    const struct program_start *right = b;
    if (left->pid_key != right->pid_key)
        return order_of(left->pid_key, right->pid_key);
    return order_of(left->time, right->time);
}

static void gather_starts(struct process_tree *process_tree, const struct log *log, size_t index)
{
    struct log_process process = log->processes.items[index];
    struct reader rows = rows_of_table(&process, TABLE_CHILD);
    enum table table;
    struct reader body;
    struct child_row child;
    for (size_t ordinal = 0; next_row(&rows, &table, &body);) {
        if (table == TABLE_CHILD && decode_row(body, table, &child))
            APPEND(process_tree->starts, (struct program_start){pid_key_of(child.pid, &process.row),
                                                                process.row.started + child.time,
                                                                index, ordinal++, body});
    }
}

/* Finds the last start of a program under this process id up to `time`, and the first after it.
 * Either may be NULL. */
static void find_around(const struct process_tree *process_tree, uint64_t pid_key, uint64_t time,
                        struct program_start *around[2])
{
    struct program_start *all = process_tree->starts.items;
    size_t low = 0;
    for (size_t high = process_tree->starts.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (by_pid_and_time(&all[middle], &(struct program_start){pid_key, time}) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    around[0] = low && all[low - 1].pid_key == pid_key ? &all[low - 1] : NULL;
    around[1] = low < process_tree->starts.count && all[low].pid_key == pid_key ? &all[low] : NULL;
}

/* Returns the child row that led to this image, or NULL. `earlier` is the last image that had the
 * same process id, or NULL. */
static struct program_start *start_of(const struct process_tree *process_tree,
                                      const struct log *log, const struct process_row *image,
                                      const struct process_row *earlier)
{
    struct program_start *around[2];
    find_around(process_tree, pid_key_of(image->pid, image), image->started, around);
    /* A row is out of date if a fork has got the same process id since it was written. */
    bool is_overtaken = around[0] && earlier && (earlier->flags & PROCESS_FORKED) &&
                        earlier->started > around[0]->time &&
                        earlier != &log->processes.items[around[0]->starter].row;
    if (around[0] && !around[0]->has_reported && !is_overtaken)
        return around[0];
    /* In a long run the starter's clock drifts from the date, so its row may seem to be later than
     * the image. */
    if (!around[1] || around[1]->has_reported)
        return NULL;
    const struct process_row *starter = &log->processes.items[around[1]->starter].row;
    bool is_parent_or_self = starter->pid == image->parent || starter->pid == image->pid;
    return is_parent_or_self && starter->started < image->started ? around[1] : NULL;
}

/* Whether `image` is what `earlier`, which had the same process id, became by exec. */
static bool is_replaced_by(const struct process_row *earlier, const struct process_row *image)
{
    if ((image->flags & PROCESS_FORKED) || earlier->ending == ENDING_EXITED)
        return false;
    if (earlier->born && image->born)
        return earlier->born == image->born;
    if (earlier->ending == ENDING_EXEC)
        return true;
    if (earlier->parent != image->parent)
        return false;
    if (earlier->ending == ENDING_UNPROFILED)
        return earlier->id != image->id && image->started - earlier->started < CALIBRATION_SLACK;
    /* An image that seems to have died may have called exec without the profiler seeing it. */
    return image->ending != ENDING_UNPROFILED;
}

static bool was_alive_at(const struct process_row *process, uint64_t time)
{
    return process->ending != ENDING_EXITED ||
           process->started + process->ended + EXIT_SLACK > time;
}

/* For each process id, the last image so far that had it. */
struct holders {
    struct map slots;
    size_t *images;
};

static size_t holder_of(const struct holders *holders, uint64_t pid_key)
{
    size_t slot = map_get(&holders->slots, pid_key, "");
    return slot == MAP_ABSENT ? NO_IMAGE : holders->images[slot];
}

static struct origin trace_origin(struct process_tree *process_tree, const struct log *log,
                                  const struct holders *holders, const struct process_row *image)
{
    size_t earlier = holder_of(holders, pid_key_of(image->pid, image));
    const struct process_row *earlier_row =
        earlier == NO_IMAGE ? NULL : &log->processes.items[earlier].row;
    struct program_start *start = NULL;
    if (!(image->flags & PROCESS_FORKED) && image->ending != ENDING_UNPROFILED)
        start = start_of(process_tree, log, image, earlier_row);
    if (start)
        start->has_reported = true;
    if (earlier_row && is_replaced_by(earlier_row, image))
        return (struct origin){earlier, process_tree->origins[earlier].parent};
    size_t parent = holder_of(holders, pid_key_of(image->parent, image));
    if (parent != NO_IMAGE && was_alive_at(&log->processes.items[parent].row, image->started))
        return (struct origin){NO_IMAGE, parent};
    /* The parent may have ended before the image could ask for its id. Then only the child row
     * links them. */
    bool has_starter = start && log->processes.items[start->starter].row.started < image->started;
    return (struct origin){NO_IMAGE, has_starter ? start->starter : NO_IMAGE};
}

void process_tree_build(struct process_tree *process_tree, const struct log *log)
{
    const struct log_process *first = log->processes.items;
    ARRAY(const struct log_process *) images = {0};
    *process_tree =
        (struct process_tree){allocate(log->processes.count, sizeof *process_tree->origins)};
    EACH(process, log->processes) {
        /* An imported log has no process ids, and so no process is known to come from another. */
        if (!process->row.source.text[0])
            APPEND(images, process);
        process_tree->origins[process - first] = (struct origin){NO_IMAGE, NO_IMAGE};
    }
    SORT(images, by_pointed_start);
    size_t kept = 0;
    EACH(image, images) {
        if (kept && images.items[kept - 1]->row.id == (*image)->row.id)
            continue;
        images.items[kept++] = *image;
        gather_starts(process_tree, log, (size_t)(*image - first));
    }
    images.count = kept;
    SORT(process_tree->starts, by_pid_and_time);

    struct holders holders = {.images = allocate(kept, sizeof *holders.images)};
    EACH(image, images) {
        const struct process_row *row = &(*image)->row;
        process_tree->origins[*image - first] = trace_origin(process_tree, log, &holders, row);
        size_t slot =
            map_intern(&holders.slots, pid_key_of(row->pid, row), "", holders.slots.count);
        holders.images[slot] = (size_t)(*image - first);
    }
    map_free(&holders.slots);
    free(holders.images);
    free(images.items);
}

bool process_tree_has_report(const struct process_tree *process_tree,
                             const struct process_row *placeholder)
{
    struct program_start *around[2];
    uint64_t time = placeholder->started;
    find_around(process_tree, pid_key_of(placeholder->pid, placeholder), time, around);
    bool is_next_nearer =
        around[1] && (!around[0] || around[1]->time - time < time - around[0]->time);
    const struct program_start *nearest = is_next_nearer ? around[1] : around[0];
    return nearest && nearest->has_reported;
}

void process_tree_free(struct process_tree *process_tree)
{
    free(process_tree->origins);
    free(process_tree->starts.items);
    *process_tree = (struct process_tree){0};
}
