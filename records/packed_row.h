/* The packed form of a row in a spool, for a row that is no longer being counted in.
 *
 * Most of a row's cells are zero, and the rest are small. The first cell, which is the file's id,
 * is kept as it is. Each other cell that is not zero follows as its index, in one byte, and its
 * value in LEB128. An index of zero, or the end of the entry, ends the row. */
#ifndef IOLEDGER_RECORDS_PACKED_ROW_H
#define IOLEDGER_RECORDS_PACKED_ROW_H

#include "records/rows.h"

/* Packs `count` cells into `out`, and returns the size of the result. If `out` is NULL, only
 * returns the size. */
size_t pack_cells(uint8_t *out, const union cell *cells, size_t count);

/* Sets all `count` cells. Bytes that make no sense end the row, and are never followed outside
 * either array. */
void unpack_cells(union cell *cells, size_t count, const uint8_t *packed, size_t size);

#endif
