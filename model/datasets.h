/* The datasets of a summary, each summed over the processes that used it.
 *
 * A dataset's row has nearly a hundred columns, most of them zero, and a file may have a million
 * datasets. So the rows are kept packed, and a reader is given a copy of one at a time. The texts
 * of a copy last as long as the log or the summary that they are in. */
#ifndef IOLEDGER_MODEL_DATASETS_H
#define IOLEDGER_MODEL_DATASETS_H

#include "base/map.h"
#include "records/codec.h"

/* The log's rows for the datasets, while they are being gathered. */
struct found_datasets {
    struct map by_name;
    ARRAY(struct found_dataset) datasets;
    ARRAY(struct found_row) rows;
};

/* All zeros is an empty list. */
struct datasets {
    struct packed_dataset *items; /* by bytes, the most first */
    size_t count;
    size_t capacity;
    byte_array packed;
    struct found_datasets found;
};

/* Empties the list, and keeps some of its memory for the next file. */
void datasets_clear(struct datasets *datasets);

/* Notes one process's row for a dataset. `body` is the encoded form of `row`. */
void datasets_note_row(struct datasets *datasets, const struct dataset_row *row,
                       struct reader body);

/* Fills the list with the sums of the rows that were noted. Each sum is handed to `complete` before
 * it is kept. */
void datasets_sum_up(struct datasets *datasets,
                     void (*complete)(void *data, union dataset_rows *row), void *data);

/* Copies the dataset at this index. False if the list is shorter. */
bool dataset_at(const struct datasets *datasets, size_t index, union dataset_rows *row);

/* The name of the dataset at this index, which is quicker to get than its row. */
const char *dataset_name_at(const struct datasets *datasets, size_t index);

/* Goes through the datasets. `row` points to a copy, which the next turn overwrites. */
#define EACH_DATASET(row, list)                                              \
    for (union dataset_rows row##_copy, *row = &row##_copy; row; row = NULL) \
        for (size_t row##_index = 0; dataset_at(&(list), row##_index, row); row##_index++)

void datasets_free(struct datasets *datasets);

#endif
