/* The tables of tables.def as data.
 *
 * Each table has a list of its columns, with their names, units and rules for merging. One routine
 * can therefore merge, encode or print a row of any table, and a new counter needs no code
 * there. */
#ifndef IOLEDGER_RECORDS_SCHEMA_H
#define IOLEDGER_RECORDS_SCHEMA_H

#include "base/heap.h"
#include "records/rows.h"

#include <stdatomic.h>
#include <stdbool.h>

enum unit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_CODE,
    UNIT_TEXT,
    UNIT_DURATION, /* clock ticks in a spool, nanoseconds in a log */
    UNIT_INSTANT,  /* ticks in a spool; in a log, nanoseconds since the process began; 0 is never */
    UNIT_DATE,     /* nanoseconds since 1970 */
    UNIT_LAYER,    /* a layer's number, in the order of the writer's layout */
    UNIT_LAYERS,   /* a bit for each layer, in the order of the writer's layout */
    UNITS
};

/* What a text may give away, and so what an anonymous log does with it. */
enum privacy {
    PRIVACY_NAME,    /* a name or a path of the user's: each part becomes a number */
    PRIVACY_SOURCE,  /* a path like PRIVACY_NAME, and a line number that is kept */
    PRIVACY_COMMAND, /* a program like PRIVACY_NAME, and arguments that are dropped */
    PRIVACY_PROSE,   /* free text, which may quote anything and is dropped */
    PRIVACY_TERMS,   /* a list of the libraries' own terms, which are kept, and the user's names */
    PRIVACY_PUBLIC,  /* only ever a library's words or figures: it is kept */
};

/* What a table's rows belong to, and whether they merge. */
enum scope {
    OF_THE_PROCESS, /* rows with equal keys merge */
    /* Rows with equal keys merge. The first column is the file, whose own row they follow in a
     * log. */
    OF_A_FILE,
    IN_SEQUENCE, /* rows belong to the process, and are never merged */
};

enum merge_rule {
    MERGE_KEY, /* rows merge when all of these are equal */
    MERGE_SUM,
    MERGE_MIN, /* the least that is not 0 */
    MERGE_MAX,
    MERGE_ANY_BIT,
    MERGE_LAST, /* the last that is not 0 or empty */
};

struct column {
    const char *name;
    const char *description;
    enum unit unit;
    enum privacy privacy; /* for UNIT_TEXT only */
    enum merge_rule rule;
    layer_set layers; /* the layers in whose rows the column means something */
    /* The number of columns that one line of tables.def declared, in the first of those columns; 0
     * in the rest. */
    unsigned span;
};

struct table_schema {
    const char *name;
    const char *description;
    enum scope scope;
    enum table base;  /* the table that it extends, or itself */
    layer_set layers; /* the layers whose rows the table may hold */
    size_t column_count;
    const struct column *columns;
    size_t text_count;
    const uint8_t *texts; /* the indices of the columns that hold texts */
    const union cell *empty_row;
};

/* The tables, once expand_schemas() has made them; until then NULL. */
extern const struct table_schema *_Atomic all_schemas;
const struct table_schema *expand_schemas(void);

static inline const struct table_schema *schema_of(enum table table)
{
    const struct table_schema *all = atomic_load_explicit(&all_schemas, memory_order_acquire);
    return &(all ? all : expand_schemas())[table];
}

/* Returns the name of a size class: "0_100", "100_1k" and so on. */
const char *size_class_name(unsigned index);

enum {
    COLUMN_NAME_SIZE = 48
};

/* The name of one column of a series. */
void series_name(char name[static COLUMN_NAME_SIZE], const char *prefix, unsigned index,
                 unsigned length);

/* The column of that name, or NULL. */
const struct column *column_named(enum table table, const char *name);

/* Whether a missing value of this unit is UNKNOWN, and not 0. */
static inline bool unit_is_measured(enum unit unit)
{
    return unit == UNIT_COUNT || unit == UNIT_BYTES || unit == UNIT_DURATION;
}

/* Makes every number 0 and every text empty. */
void row_clear(enum table table, void *row);
/* The same, but makes every count, size and duration UNKNOWN. */
void row_clear_to_unknown(enum table table, void *row);

/* Merges two cells that hold numbers, of which `b` is not 0. */
static inline uint64_t merge_numbers(enum merge_rule rule, uint64_t a, uint64_t b)
{
    switch (rule) {
    case MERGE_SUM:
        return known_sum(a, b);
    case MERGE_MIN:
        return a && a < b ? a : b;
    case MERGE_MAX:
        return a > b ? a : b;
    case MERGE_ANY_BIT:
        return a | b;
    case MERGE_LAST:
        return b;
    case MERGE_KEY:
        break;
    }
    return a;
}

/* Merges `from` into `into` by each column's rule. Keys stay as they are. */
void row_merge(enum table table, void *into, const void *from);

/* Orders rows by their keys. */
int row_compare(enum table table, const void *a, const void *b);

/* Whether the row's layers and ranks, which are used as indices, are in range. */
bool row_is_sound(enum table table, const union row *row);

#endif
