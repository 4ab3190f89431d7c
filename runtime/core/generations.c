#include "runtime/core/generations.h"

#include "base/text.h"
#include "runtime/core/index.h"
#include "runtime/core/inodes.h"
#include "runtime/core/merge_rules.h"
#include "runtime/core/paths.h"

#include <limits.h>

struct noted_row {
    union cell *cells;
    struct noted_row *next;
};

static struct {
    struct index removed_paths; /* the first file that was removed under each path */
    struct index first_files; /* by path, directory and flags: the one that stands for later ones */
    struct index totals;      /* the rows of those files that take the later ones' counts */
} known;

void generations_after_fork(void)
{
    if (!index_is_empty(&known.removed_paths))
        memset(&known, 0, sizeof known);
}

void generations_note_row(struct file_counters *counters, void *row)
{
    if (counters->layer != LAYER_POSIX || !counters->file || !row)
        return;
    struct noted_row *noted = runtime_allocate(sizeof *noted);
    if (!noted)
        return;
    *noted = (struct noted_row){row, counters->noted_rows};
    counters->noted_rows = noted;
}

/* Moves a row's counts to the thread's row with the same key in the file `first`. */
static bool move_counts(const struct thread_state *thread, union cell *cells, uint64_t first)
{
    enum table table = spool_table_of(cells);
    size_t count = spool_size_of(cells) / sizeof *cells;
    uint8_t rules[MOST_COLUMNS] = {0};
    merge_rules_of(table, rules);

    uint64_t key = hash_pair(hash_pair((word)thread, first), table);
    for (size_t i = 1; i < count; i++)
        key = rules[i] == MERGE_KEY ? quick_hash(key, cells[i].number) : key;
    union cell *total = index_get(&known.totals, key);
    if (!total) {
        union row empty = {.cells[0].number = first};
        for (size_t i = 1; i < count; i++)
            empty.cells[i].number = rules[i] == MERGE_KEY ? cells[i].number : 0;
        total = spool_add_start(table, &empty, count * sizeof *cells);
        if (!total)
            return false;
        index_set(&known.totals, key, total);
    }
    for (size_t i = 1; i < count; i++) {
        uint64_t value = cells[i].number;
        if (rules[i] == MERGE_KEY || !value)
            continue;
        cells[i].number = 0;
        atomic_signal_fence(memory_order_seq_cst);
        total[i].number = merge_numbers(rules[i], total[i].number, value);
    }
    return true;
}

static bool give_to_file(const struct thread_state *thread, union cell *cells, uint64_t file)
{
    (void)thread;
    cells[0].number = file;
    return true;
}

/* Applies one of the two functions above to all the rows of the counters, until it fails. */
static bool change_rows(const struct file_counters *counters,
                        bool (*change)(const struct thread_state *, union cell *, uint64_t),
                        uint64_t file)
{
    bool is_done = change(counters->thread, (union cell *)counters->row, file);
    for (size_t i = 0; is_done && i < OPERATIONS_AT_HAND && counters->operations[i]; i++)
        is_done = change(counters->thread, (union cell *)counters->operations[i], file);
    for (const struct noted_row *noted = counters->noted_rows; is_done && noted;
         noted = noted->next)
        is_done = change(counters->thread, noted->cells, file);
    return is_done;
}

/* What tells the directory that the path is in now from any other that has had that name, or 0. A
 * report has the files of a directory that was renamed under its new path. */
static uint64_t directory_of(const char *path)
{
    char *directory = path_borrow();
    if (!directory)
        return 0;
    struct text text = text_in(directory, PATH_MAX);
    text_add_bytes(&text, path, (size_t)(base_name(path) - path));
    uint64_t generation = inode_handle_of(AT_FDCWD, directory).generation;
    path_return(directory);
    return generation;
}

/* The earlier generation that is to stand for the file, or NULL. Most paths are removed only once,
 * and cost no system call here. */
static struct file *first_generation_of(struct file *file)
{
    const char *path = spool_string(file->row->path);
    uint64_t key = hash_text(0, path);
    if (index_replace(&known.removed_paths, key, NULL, file) == file)
        return NULL;
    uint64_t directory = directory_of(path);
    if (!directory)
        return NULL;
    key = hash_pair(hash_pair(key, directory), file->row->flags);
    struct file *first = index_replace(&known.first_files, key, NULL, file);
    return first != file ? first : NULL;
}

/* Whether only the thread's own counters refer to the file's rows. A trace and a recording refer to
 * files by their ids. */
static bool is_plain(const struct thread_state *thread, const struct file *file)
{
    const struct file_counters *counters = file->counters;
    return file->row->kind == FILE_REGULAR && counters && !counters->next &&
           counters->thread == thread && counters->layer == LAYER_POSIX && !counters->flow &&
           !counters->watch && file->claimant == thread &&
           !(file->row->flags & (FILE_BYPASSED | FILE_QUEUED | FILE_SHORT_WRITE)) &&
           !runtime.is_traced && !runtime.is_recorded;
}

void generations_note_removal(struct thread_state *thread, struct file *file)
{
    if (!is_plain(thread, file) || !runtime_has_room() || file->shares_row)
        return;
    file->earlier = first_generation_of(file);
    if (file->earlier)
        generations_retire(thread, file);
}

/* A free place for emptied counters, or NULL. */
static struct file_counters **free_place(struct thread_state *thread)
{
    for (size_t i = 0; i < COUNT_OF(thread->spare_counters); i++) {
        if (!thread->spare_counters[i])
            return &thread->spare_counters[i];
    }
    return NULL;
}

/* Whether the process is done with the file, and a report would add it up with the earlier one. */
static bool may_join_earlier(const struct thread_state *thread, const struct file *file)
{
    if (__atomic_load_n(&file->descriptors, __ATOMIC_ACQUIRE) || !is_plain(thread, file))
        return false;
    if (!file->is_gone || file->shares_row)
        return false;
    return file->earlier->is_gone && file->row->flags == file->earlier->row->flags;
}

void generations_retire(struct thread_state *thread, struct file *file)
{
    if (!may_join_earlier(thread, file) || !free_place(thread) || !runtime_has_room())
        return;
    if (!file_give_way(file))
        return;
    /* A signal handler may have used the file, or the place, until now. */
    struct file_counters *counters = file->counters;
    if (counters->next || !change_rows(counters, move_counts, file->earlier->id))
        return;
    file->counters = NULL;
    counters->file = NULL;
    change_rows(counters, give_to_file, 0);
    struct file_counters **place = free_place(thread);
    if (place)
        *place = counters;
    file_share_row(file);
}

struct file_counters *generations_hand_on(struct thread_state *thread, struct file *file)
{
    if (file->row->kind != FILE_REGULAR || !(file->row->flags & FILE_WRITABLE))
        return NULL;
    for (struct file_counters **place = thread->spare_counters;
         place < thread->spare_counters + COUNT_OF(thread->spare_counters); place++) {
        struct file_counters *counters = *place;
        /* A signal handler may take them first. */
        if (!counters || counters->row->region.offset != region_of(thread).offset ||
            !__atomic_compare_exchange_n(place, &counters, NULL, false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED))
            continue;
        change_rows(counters, give_to_file, file->id);
        counters->file = file;
        counters->cursor = NULL;
        counters->previous_end[READING] = counters->previous_end[WRITING] = UNKNOWN;
        return counters;
    }
    return NULL;
}
