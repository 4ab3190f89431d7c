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

static inline struct reader reader_of(byte_array bytes)
{
    return (struct reader){bytes.items, bytes.count ? bytes.items + bytes.count : bytes.items};
}

void put_number(byte_array *out, uint64_t number);
uint64_t take_number(struct reader *reader);
const char *take_text(struct reader *reader);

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

/* next_row() and decode_row() for another layout. Cells that the body lacks are left alone. */
bool next_row_of(uint64_t tables, struct reader *rows, uint64_t *table, struct reader *body);
bool decode_cells(struct reader body, const struct column *columns, size_t count,
                  union cell *cells);

#endif
