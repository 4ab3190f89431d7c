/* Checking the rows of a log as it is read, so that no later code has to. */
#ifndef IOLEDGER_RECORDS_ROW_CHECK_H
#define IOLEDGER_RECORDS_ROW_CHECK_H

#include "records/codec.h"

/* Returns the first thing that is wrong with one process's rows, or NULL. Many rows are checked in
 * pieces, side by side. */
const char *fault_in_rows(struct reader rows);

#endif
