/* Rows as bytes, independent of byte order. docs/log-format.md describes the encoding. */
#ifndef IOLEDGER_RECORDS_CODEC_H
#define IOLEDGER_RECORDS_CODEC_H

#include "base/heap.h"
#include "records/schema.h"

/* Bytes being read. Reading past the end sets `failed` and yields zeros. */
struct reader {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

void put_number(byte_array *out, uint64_t number);
uint64_t take_number(struct reader *reader);

/* Takes a length and that many bytes. */
struct reader take_section(struct reader *reader);

/* Appends a row: its table, its length, and the cells that are not zero. */
void put_row(byte_array *out, enum table table, const void *row);

/* Steps to the next row of a sequence of them. False at the end, or if `rows` has failed. */
bool next_row(struct reader *rows, enum table *table, struct reader *body);

/* Decodes a row's body. Its text points into the encoded bytes. */
bool decode_row(struct reader body, enum table table, void *row);

/* Decodes a process's next row of a table that belongs to no file. Those come first, so this stops
 * at the first file. */
bool next_process_row(struct reader *rows, enum table wanted, void *row);

/* Appends the names of this version's tables and columns. */
void put_layout(byte_array *out);

/* Appends `rows`, which were written under another version's `layout`, as this version writes
 * them. Columns that the layout lacks become UNKNOWN; those that only it has are dropped. */
bool translate_rows(struct reader layout, struct reader rows, byte_array *out);

#endif
