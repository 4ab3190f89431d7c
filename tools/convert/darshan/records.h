/* Building the records of Darshan's modules.
 *
 * A record begins with everything "not recorded", and then gets the counters that darshan/modules.h
 * matches with ioledger's. Each layer that Darshan knows adds what has to be worked out, and
 * export.c makes a log of the records. */
#ifndef IOLEDGER_TOOLS_CONVERT_DARSHAN_RECORDS_H
#define IOLEDGER_TOOLS_CONVERT_DARSHAN_RECORDS_H

#include "darshan/modules.h"
#include "model/summary.h"

/* The encoded names, and each module's encoded records. All zeros is empty. */
struct darshan_records {
    byte_array names;
    struct map named;
    byte_array modules[DARSHAN_MODULES];
};

/* One file, as one rank used it or all did. */
struct darshan_file {
    struct darshan_records *records;
    const struct summary *summary;
    int64_t rank;
};

struct layer_darshan {
    void (*put)(const struct darshan_file *file);
};

/* A layer that Darshan knows defines KEY_darshan in KEY.c, in this folder. */
extern const struct layer_darshan *const layer_darshans[LAYERS];

/* A file's record, with what the module matches, and the ranks' balance if it has words for that.
 */
struct darshan_record darshan_file_record(const struct darshan_module *module,
                                          const struct layer_summary *layer);
/* A dataset's record, with what the module matches. `first` and `last` are the words of its first
 * open and last close, which get the times of the file's. */
struct darshan_record darshan_dataset_record(const struct darshan_module *module,
                                             const struct summary *summary,
                                             const union dataset_rows *dataset, unsigned first,
                                             unsigned last);

/* Sets the switches between reading and writing, and the size and the time of the slowest read and
 * write, where so few calls were made that these follow from the totals. */
void darshan_set_evident(struct darshan_record *record, const struct access_row *row,
                         unsigned switches, unsigned slowest_size, unsigned slowest_time);

/* The sum of a file's operations of one layer and kind, in the functions whose names match. */
struct operation_row sum_of_operations(const struct summary *summary, enum layer layer,
                                       enum operation_kind kind, const char *patterns);

/* Appends the record to its module. `dataset` is NULL for a record of the file itself. */
void darshan_put(const struct darshan_file *file, struct darshan_record *record,
                 const char *dataset);

/* Enters the name of an id, and returns the id. */
uint64_t darshan_name(struct darshan_records *records, uint64_t id, const char *name);

#endif
