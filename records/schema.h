/* tables.def as data: what lets one routine merge, encode or print a row of any table. */
#ifndef IOLEDGER_RECORDS_SCHEMA_H
#define IOLEDGER_RECORDS_SCHEMA_H

#include "records/rows.h"

#include <stdbool.h>

enum unit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_CODE,
    UNIT_TEXT,
    UNIT_DURATION, /* clock ticks in a spool, nanoseconds in a log */
    UNIT_INSTANT,  /* likewise, and in a log counted from the start of the process; 0 is never */
    UNIT_DATE,     /* nanoseconds since 1970 */
};

enum rule {
    RULE_KEY, /* rows merge when all of these are equal */
    RULE_SUM,
    RULE_MIN, /* of those that are not 0 */
    RULE_MAX,
    RULE_ANY_BIT,
    RULE_LAST, /* the last that is not 0 or empty */
};

struct column {
    const char *name;
    const char *description;
    enum unit unit;
    enum rule rule;
    unsigned layers; /* bit n is set if the column means something for layer n */
    unsigned span;   /* the columns that its declaration gave; 0 in all but the first of them */
};

struct table_schema {
    const char *name;
    const char *description;
    size_t column_count;
    struct column columns[MOST_COLUMNS];
};

const struct table_schema *schema_of(enum table table);

/* "0_100", "100_1k" and so on. */
const char *size_class_name(unsigned index);

/* Makes every number 0 and every text empty. */
void row_clear(enum table table, void *row);

/* Folds `from` into `into` by each column's rule. Keys stay as they are. */
void row_merge(enum table table, void *into, const void *from);

/* Orders rows by their keys. */
int row_compare(enum table table, const void *a, const void *b);

/* Whether the codes that are used as indices are in range. */
bool row_is_sound(enum table table, const union row *row);

/* A sum that stays UNKNOWN once either part is, and never wraps. */
static inline uint64_t known_sum(uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? UNKNOWN : sum;
}

#endif
