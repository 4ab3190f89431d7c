#include "model/datasets.h"

#include "base/sort.h"
#include "records/packed_row.h"

enum {
    CELLS = sizeof(union dataset_rows) / sizeof(union cell),
    LARGEST_PACKED_ROW = CELLS * (1 + LONGEST_NUMBER),
};

struct packed_dataset {
    const char *name;
    uint64_t bytes;
    size_t start; /* among the list's packed bytes */
    size_t size;
};

/* One dataset's rows form a chain of indices, in the order in which they were found. */
struct found_dataset {
    enum table table;
    size_t first_row;
    size_t last_row;
};

struct found_row {
    struct reader body;
    size_t next;
};

static void forget_found(struct found_datasets *found)
{
    map_free(&found->by_name);
    free(found->datasets.items);
    free(found->rows.items);
    *found = (struct found_datasets){0};
}

void datasets_clear(struct datasets *datasets)
{
    datasets->count = datasets->packed.count = 0;
    forget_found(&datasets->found);
}

void datasets_note_row(struct datasets *datasets, const struct dataset_row *row, struct reader body)
{
    struct found_datasets *found = &datasets->found;
    size_t index = found->rows.count;
    APPEND(found->rows, (struct found_row){body});
    size_t slot = map_intern(&found->by_name, row->layer, row->name.text, found->datasets.count);
    if (slot == found->datasets.count) {
        enum table table = table_for(TABLE_DATASET, (enum layer)row->layer);
        APPEND(found->datasets, (struct found_dataset){table, index, index});
        return;
    }
    struct found_dataset *dataset = &found->datasets.items[slot];
    found->rows.items[dataset->last_row].next = index;
    dataset->last_row = index;
}

static void add_up(union dataset_rows *sum, const struct found_datasets *found,
                   const struct found_dataset *dataset)
{
    const struct found_row *rows = found->rows.items;
    decode_row(rows[dataset->first_row].body, dataset->table, sum);
    for (size_t at = dataset->first_row; at != dataset->last_row;) {
        union dataset_rows more;
        at = rows[at].next;
        decode_row(rows[at].body, dataset->table, &more);
        row_merge(dataset->table, sum, &more);
    }
}

static void keep(struct datasets *datasets, enum table table, const union dataset_rows *row)
{
    byte_array *packed = &datasets->packed;
    RESERVE(*packed, LARGEST_PACKED_ROW);
    size_t size = pack_cells(packed->items + packed->count, (const union cell *)row,
                             schema_of(table)->column_count);
    uint64_t bytes = known_sum(row->dataset.bytes[READING], row->dataset.bytes[WRITING]);
    APPEND(*datasets, (struct packed_dataset){row->dataset.name.text, bytes, packed->count, size});
    packed->count += size;
}

static struct sort_key bytes_and_name_of(const void *item, const void *unused)
{
    (void)unused;
    const struct packed_dataset *dataset = item;
    return (struct sort_key){{dataset->bytes}, dataset->name};
}

void datasets_sum_up(struct datasets *datasets,
                     void (*complete)(void *data, union dataset_rows *row), void *data)
{
    struct found_datasets *found = &datasets->found;
    map_free(&found->by_name);
    EACH(dataset, found->datasets) {
        union dataset_rows sum;
        add_up(&sum, found, dataset);
        complete(data, &sum);
        keep(datasets, dataset->table, &sum);
    }
    forget_found(found);
    SORT_BY_KEY(*datasets, bytes_and_name_of);
}

bool dataset_at(const struct datasets *datasets, size_t index, union dataset_rows *row)
{
    if (index >= datasets->count)
        return false;
    const struct packed_dataset *dataset = &datasets->items[index];
    unpack_cells((union cell *)row, CELLS, datasets->packed.items + dataset->start, dataset->size);
    return true;
}

const char *dataset_name_at(const struct datasets *datasets, size_t index)
{
    return datasets->items[index].name;
}

void datasets_free(struct datasets *datasets)
{
    forget_found(&datasets->found);
    free(datasets->items);
    free(datasets->packed.items);
    *datasets = (struct datasets){0};
}
