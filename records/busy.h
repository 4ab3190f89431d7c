/* The busy row, from which the overlap of threads and processes is learnt without their sharing
 * anything but a clock.
 *
 * Each notes the points in time that its calls covered. When the row is full, every other point is
 * dropped. What is left is still a fair sample, and still lines up with everyone else's. */
#ifndef IOLEDGER_RECORDS_BUSY_H
#define IOLEDGER_RECORDS_BUSY_H

#include "records/rows.h"

/* Indices into `runs`. */
enum {
    BUSY_GAP,
    BUSY_LENGTH
};

/* Notes a call, by its ticks. Calls come in the order in which they end. */
void busy_add(struct busy_row *row, uint64_t start, uint64_t end);

/* Drops every other point. */
void busy_coarsen(struct busy_row *row);

#endif
