/* How each column of a table is merged, for the runtime. The schema has the rules too, but is built
 * with functions that the runtime may not call. */
#ifndef IOLEDGER_RUNTIME_CORE_MERGE_RULES_H
#define IOLEDGER_RUNTIME_CORE_MERGE_RULES_H

#include "records/schema.h"

/* Writes an enum merge_rule for each column, and returns the end of what it has written. For an
 * extension those are only its own columns, which follow the columns of its base. */
uint8_t *append_merge_rules(uint8_t *rules, enum table table);

#endif
