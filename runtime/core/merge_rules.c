#include "runtime/core/merge_rules.h"

#include <string.h>

enum {
    MOST_DECLARATIONS = 40 /* in one table */
};

/* Each table's rules, as runs of columns. */
static const struct run {
    uint8_t rule;
    uint8_t columns;
} runs[TABLES][MOST_DECLARATIONS] = {
#define TABLE(...) {
#define EXTENSION TABLE
#define ONE(field, name, unit, rule, ...) {MERGE_##rule, 1},
#define PAIR(field, reading, writing, unit, rule, ...) {MERGE_##rule, DIRECTIONS},
#define SERIES(field, first, second, length, ...) {MERGE_SUM, 2 * (length)},
#define BY_LAYER(...) {MERGE_SUM, 2 * LAYERS},
#define END_TABLE \
    }             \
    ,
#include "records/tables.def"
};

/* The table whose columns come before an extension's own. TABLES for any other table. */
static const uint8_t bases[TABLES] = {
#define TABLE(...) TABLES,
#define EXTENSION(table, TAG, base, ...) ON_##base(TABLE_ACCESS, TABLE_DATASET),
#include "records/tables.def"
};

static uint8_t *append_rules(uint8_t *rules, enum table table)
{
    for (const struct run *run = runs[table]; run < runs[table] + MOST_DECLARATIONS && run->columns;
         run++) {
        memset(rules, run->rule, run->columns);
        rules += run->columns;
    }
    return rules;
}

size_t merge_rules_of(enum table table, uint8_t rules[MOST_COLUMNS])
{
    uint8_t *own = bases[table] == TABLES ? rules : append_rules(rules, bases[table]);
    return (size_t)(append_rules(own, table) - rules);
}
