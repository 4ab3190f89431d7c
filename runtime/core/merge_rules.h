/* How each column of a table is merged, for the runtime. The schema has the rules too, but is built
 * with functions that the runtime may not call. */
#ifndef IOLEDGER_RUNTIME_CORE_MERGE_RULES_H
#define IOLEDGER_RUNTIME_CORE_MERGE_RULES_H

#include "records/schema.h"

/* Writes an enum merge_rule for each column of the table's rows, and returns how many there are. */
size_t merge_rules_of(enum table table, uint8_t rules[MOST_COLUMNS]);

#endif
