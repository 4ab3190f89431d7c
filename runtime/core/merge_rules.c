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

uint8_t *append_merge_rules(uint8_t *rules, enum table table)
{
    for (const struct run *run = runs[table]; run < runs[table] + MOST_DECLARATIONS && run->columns;
         run++) {
        memset(rules, run->rule, run->columns);
        rules += run->columns;
    }
    return rules;
}
