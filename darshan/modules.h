/* Darshan's modules, and how their counters correspond to ioledger's. The import and the export
 * both work from these tables.
 *
 * A record of counters is an id, a rank, and then a fixed number of 64-bit words: integers first,
 * and after them times in seconds. A negative value means "not recorded". A layer that Darshan
 * knows defines KEY_modules in KEY.c, in this folder, and names its words in KEY.h. */
#ifndef IOLEDGER_DARSHAN_MODULES_H
#define IOLEDGER_DARSHAN_MODULES_H

#include "darshan/format.h"
#include "records/schema.h"

enum {
    DARSHAN_MOST_WORDS = 138
};

struct darshan_record {
    const struct darshan_module *module;
    uint64_t id;
    int64_t rank;
    union {
        int64_t integer;
        double seconds;
    } words[DARSHAN_MOST_WORDS];
};

/* Consecutive words that mean the same as consecutive cells of a row. A count of 0 ends a list. */
struct darshan_match {
    unsigned word;
    unsigned cell;
    unsigned count;
};
#define SAME_AS(row, field)                           \
    offsetof(struct row, field) / sizeof(union cell), \
        sizeof(((struct row *)0)->field) / (sizeof(union cell))

/* Words that a version of a module added, at their place in that version. Version 0 ends a list. */
struct darshan_addition {
    uint32_t version;
    unsigned word;
    unsigned count;
};

/* What one record comes to in ioledger's terms. */
struct darshan_rows {
    union row access;
    union row dataset;
    struct stream_row stream;
    char chunk_shape[128]; /* for the dataset's row to point to */
    uint64_t file_flags;
    uint64_t block_size;
    layer_set layers_used; /* other layers that the record shows to have used the file */
    bool has_datasets;     /* whether the log has the layer's module for datasets */
    bool has_files;        /* whether it has the layer's module for files */
};

struct darshan_module {
    const char *name;
    unsigned number;
    uint32_t version; /* the latest, which the rest of this describes */
    unsigned integers;
    unsigned words;
    /* A record of a dataset has its file's id as its first word, and is named FILE:DATASET. */
    bool is_of_datasets;

    const struct darshan_match *in_access_row;
    const struct darshan_match *in_dataset_row;
    /* The first of four integers, and of four times, on the fastest and slowest rank; or 0. */
    unsigned balance;
    unsigned balance_times;

    const struct darshan_addition *additions;
    /* For a version that differs by more than additions: its number of words, and a function that
     * makes a record of the next version from it. */
    unsigned words_in_version_1;
    void (*upgrade_version_1)(struct darshan_record *record);

    /* Fills in what does not follow from the matches. */
    void (*complete)(const struct darshan_record *record, struct darshan_rows *rows);
};

/* The offsets from `balance`, and from `balance_times`. */
enum {
    FASTEST_RANK,
    FASTEST_RANK_BYTES,
    SLOWEST_RANK,
    SLOWEST_RANK_BYTES,
};
enum {
    FASTEST_RANK_TIME,
    SLOWEST_RANK_TIME,
    VARIANCE_OF_TIME,
    VARIANCE_OF_BYTES,
};

/* A layer's module of DXT, which traces each read and write. */
struct darshan_trace_module {
    const char *name;
    unsigned number;
    uint32_t first_with_offsets; /* versions */
    uint32_t first_with_threads;
    const char *functions[DIRECTIONS]; /* what to call its calls, whose own names it lacks */
};

struct layer_modules {
    const struct darshan_module *counters[2]; /* the module for files comes first */
    const struct darshan_trace_module *trace;
    /* The names of the heat maps that count for the layer. The export writes the first. PyDarshan
     * knows a heat map by its id, and not by its name. */
    const char *heat_names[2];
    uint64_t heat_id;
    const char *file_names; /* patterns for the names that files in the layer's format have */
};

extern const struct layer_modules *const darshan_layers[LAYERS];

/* The modules that belong to no one layer. */
extern const struct darshan_module darshan_lustre, darshan_heat_maps;

/* A record in which nothing is recorded. */
struct darshan_record darshan_blank_record(const struct darshan_module *module);

/* These give and take times as nanoseconds, and "not recorded" as UNKNOWN. */
uint64_t darshan_get(const struct darshan_record *record, unsigned word);
void darshan_set(struct darshan_record *record, unsigned word, uint64_t value);
uint64_t darshan_nanoseconds(double seconds);
double darshan_seconds(uint64_t nanoseconds);

/* These copy between a record and a row of this table, wherever a list matches them. */
void darshan_fill_row(const struct darshan_record *record, const struct darshan_match *matches,
                      enum table table, void *row);
void darshan_fill_record(struct darshan_record *record, const struct darshan_match *matches,
                         const void *row);

/* The number of words in a record of this version. */
unsigned darshan_words_in(const struct darshan_module *module, uint32_t version);
/* Turns a record of this version into one of the latest. */
void darshan_upgrade(struct darshan_record *record, uint32_t version);

#endif
