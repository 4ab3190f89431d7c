/* One pass over the files hashes all that has to be equal in a batch, and lists each file's
 * numbers. Files with one hash have the same cells in the same order, so their lists can be merged
 * item by item. The sums are then written back into a copy of one member's rows. */
#include "model/batches.h"

#include "base/sys.h"
#include "base/text.h"

#include <string.h>

enum {
    /* So many files of a kind stay on their own, since a batch of fewer would save nothing. */
    FILES_BEFORE_A_BATCH = 3,
    MOST_USES = 8, /* of a file in a batch */
};

typedef ARRAY(struct listed_cell) number_list;

/* The files that have one hash. */
struct kind {
    size_t files;
    uint64_t most_time;
    uint32_t batch; /* as in a file */
};

struct unfinished_batch {
    size_t count;
    struct profile_file member; /* the first; its `uses` is stale */
    /* The member's uses, with the times of all members. */
    struct file_use uses[MOST_USES];
    struct file_totals posix;
    uint64_t directory_entries;
    number_list merged;
};

struct batcher {
    /* The highest figures so far, from the top, each plus one. */
    uint64_t largest[LARGEST_KEPT_APART];
    uint64_t slowest[LARGEST_KEPT_APART];
    struct map slots;
    ARRAY(struct kind) kinds;
    ARRAY(struct unfinished_batch) batches;
    number_list numbers; /* of the latest file */
};

static bool may_be_batched(const struct profile_file *file)
{
    const uint64_t remarkable = FILE_BYPASSED | FILE_CLONED | FILE_SHORT_WRITE | FILE_UNFLUSHED;
    return file->role == ROLE_DATA && file->touched == ON(POSIX) && !file->callers &&
           !file->is_imported && !file->has_skipped_layer && file->use_count <= MOST_USES &&
           !(file->row.flags & remarkable) && !unexplained_growth(file);
}

static uint64_t binary_digits(uint64_t number)
{
    return number ? 64 - (uint64_t)__builtin_clzll(number) : 0;
}

/* What has to be equal of a cell, in the files of one batch. */
static uint64_t likeness_of(struct listed_cell listed)
{
    const struct column *column = listed.column;
    if (column->unit == UNIT_TEXT)
        return column->rule == MERGE_KEY ? quick_hash_text(0, listed.cell.text) : 0;
    if (column->unit == UNIT_DURATION || column->unit == UNIT_INSTANT)
        return listed.cell.number == UNKNOWN;
    return listed.cell.number;
}

/* Steps to a use's next row, and lists its cells. A summary makes no use of a file's earlier
 * paths or later generations, so those are passed over. */
static bool next_cells(struct reader *rows, enum table *table, struct cell_list *cells)
{
    struct reader body;
    while (next_row(rows, table, &body)) {
        if (*table != TABLE_ALIAS && *table != TABLE_GENERATION)
            return list_cells(body, *table, cells);
    }
    return false;
}

/* Lists the numbers in the file's rows, and returns a hash of all that has to be equal in a batch.
 */
static uint64_t read_file(const struct profile_file *file, number_list *numbers)
{
    const struct brief_file_row *row = &file->row;
    uint64_t hash = quick_hash_text(quick_hash(row->flags, row->kind), row->file_system.text);
    hash = quick_hash_text(hash, row->mount_point.text);
    hash = quick_hash(quick_hash(hash, row->block_size), binary_digits(file_time(file)) / 2);
    hash = quick_hash(quick_hash(hash, row->signatures_sought), row->signatures_found);
    numbers->count = 0;
    for (const struct file_use *use = file->uses; use < file->uses + file->use_count; use++) {
        hash = quick_hash(hash, (uint64_t)use->process << 32 | use->flags);
        enum table table;
        struct cell_list cells;
        for (struct reader rows = use->rows; next_cells(&rows, &table, &cells);) {
            hash = quick_hash(hash, table);
            RESERVE(*numbers, cells.count);
            struct listed_cell *next = numbers->items + numbers->count;
            /* The first cell is the file's id. */
            for (size_t i = 1; i < cells.count; i++) {
                struct listed_cell listed = cells.items[i];
                hash = quick_hash(hash + (uintptr_t)listed.column, likeness_of(listed));
                if (listed.column->unit != UNIT_TEXT)
                    *next++ = listed;
            }
            numbers->count = (size_t)(next - numbers->items);
        }
    }
    return hash;
}

/* Adds the file whose numbers were read last to its kind's batch. */
static void join_batch(struct batcher *batcher, struct kind *kind, struct profile_file *file)
{
    if (!kind->batch) {
        APPEND(batcher->batches, (struct unfinished_batch){.member = *file});
        kind->batch = (uint32_t)batcher->batches.count;
    }
    struct unfinished_batch *batch = &batcher->batches.items[kind->batch - 1];
    if (!batch->count) {
        batch->merged = batcher->numbers;
        batcher->numbers = (number_list){0};
        memcpy(batch->uses, file->uses, file->use_count * sizeof *file->uses);
    } else if (batch->merged.count == batcher->numbers.count) {
        for (size_t i = 0; i < file->use_count; i++)
            add_time(&batch->uses[i].time, file->uses[i].time);
        const struct listed_cell *more = batcher->numbers.items;
        EACH(total, batch->merged)
            total->cell.number =
                merge_numbers(total->column->rule, total->cell.number, more++->cell.number);
    } else {
        return; /* two kinds have one hash */
    }
    batch->count++;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        batch->posix.bytes[direction] =
            known_sum(batch->posix.bytes[direction], file->posix.bytes[direction]);
    batch->posix.unsized += file->posix.unsized;
    batch->posix.own_time += file->posix.own_time;
    batch->directory_entries += file->directory_entries;
    file->batch = kind->batch;
}

static bool add_if_among_highest(uint64_t highest[LARGEST_KEPT_APART], uint64_t figure)
{
    size_t place = LARGEST_KEPT_APART - 1;
    if (figure + 1 <= highest[place])
        return false;
    for (; place && highest[place - 1] <= figure; place--)
        highest[place] = highest[place - 1];
    highest[place] = figure + 1;
    return true;
}

/* The files that hold data come before all others, as in a report. */
static uint64_t standing_of(const struct profile_file *file)
{
    const uint64_t half = UINT64_MAX / 2;
    return LESSER(file_traffic(file), half - 1) + (file_matters(file) ? half : 0);
}

struct batcher *batcher_new(void)
{
    return allocate(1, sizeof(struct batcher));
}

void batcher_offer(struct batcher *batcher, struct profile_file *file)
{
    if (!may_be_batched(file))
        return;
    uint64_t hash = read_file(file, &batcher->numbers);
    struct kind *kind =
        ITEM_AT(batcher->kinds, map_intern(&batcher->slots, hash, "", batcher->kinds.count));
    kind->files++;
    bool is_among_largest = add_if_among_highest(batcher->largest, standing_of(file));
    bool is_among_slowest =
        add_if_among_highest(batcher->slowest, file_matters(file) ? file_time(file) : 0);
    bool stands_for_its_kind =
        kind->files <= FILES_BEFORE_A_BATCH || file_time(file) > kind->most_time;
    file->is_minor = !is_among_largest;
    if (!is_among_largest && !is_among_slowest && !stands_for_its_kind)
        join_batch(batcher, kind, file);
    kind->most_time = GREATER(kind->most_time, file_time(file));
}

/* The two files that stand for a batch: see struct batch. */
enum stand_in {
    SUM_OF_MEMBERS,
    TYPICAL_MEMBER,
};

/* Appends a use's rows, and takes the next of the merged numbers of `members` files for them. */
static void rewrite_rows(byte_array *out, struct reader rows, const struct listed_cell **merged,
                         enum stand_in stand_in, uint64_t members)
{
    enum table table;
    struct cell_list cells;
    while (next_cells(&rows, &table, &cells)) {
        union row row;
        row_clear(table, &row);
        for (size_t i = 0; i < cells.count; i++) {
            const struct column *column = cells.items[i].column;
            union cell *cell = &row.cells[column - schema_of(table)->columns];
            *cell = cells.items[i].cell;
            if (!i || column->unit == UNIT_TEXT)
                continue;
            uint64_t total = (*merged)++->cell.number;
            if (stand_in == SUM_OF_MEMBERS)
                cell->number = total;
            else if (column->unit == UNIT_DURATION && column->rule == MERGE_SUM && total != UNKNOWN)
                cell->number = total / members;
        }
        put_row(out, table, &row);
    }
}

static struct profile_file rewrite_file(text_store *store, const struct unfinished_batch *batch,
                                        enum stand_in stand_in)
{
    struct profile_file file = batch->member;
    struct file_use *uses = keep_block(store, file.use_count * sizeof *uses);
    const struct listed_cell *merged = batch->merged.items;
    for (size_t i = 0; i < file.use_count; i++) {
        byte_array rows = {0};
        rewrite_rows(&rows, batch->uses[i].rows, &merged, stand_in, batch->count);
        uses[i] = batch->uses[i];
        uses[i].rows = reader_of(rows);
        keep_text(store, (char *)rows.items);
    }
    file.uses = uses;
    return file;
}

void batcher_finish(struct batcher *batcher, struct profile *profile)
{
    EACH(batch, batcher->batches) {
        struct profile_file sum = rewrite_file(&profile->texts, batch, SUM_OF_MEMBERS);
        sum.posix = batch->posix;
        sum.directory_entries = batch->directory_entries;
        sum.summed_files = (uint32_t)batch->count;
        sum.batch = (uint32_t)profile->batches.count + 1;
        APPEND(profile->batches,
               (struct batch){batch->count, sum,
                              rewrite_file(&profile->texts, batch, TYPICAL_MEMBER)});
        free(batch->merged.items);
    }
    map_free(&batcher->slots);
    free(batcher->kinds.items);
    free(batcher->batches.items);
    free(batcher->numbers.items);
    free(batcher);
}

batch_list take_batches(const struct profile *profile, file_list *files)
{
    batch_list whole = {0};
    const struct batch *batches = profile->batches.items;
    size_t *members = allocate(profile->batches.count + 1, sizeof *members);
    EACH(file, *files)
        members[(*file)->batch] += files_in(*file);
    for (size_t i = 0; i < profile->batches.count; i++) {
        if (members[i + 1] == batches[i].count)
            APPEND(whole, &batches[i]);
    }
    size_t kept = 0;
    EACH(file, *files) {
        uint32_t batch = (*file)->batch;
        if (!batch || members[batch] != batches[batch - 1].count)
            files->items[kept++] = *file;
    }
    files->count = kept;
    free(members);
    return whole;
}
