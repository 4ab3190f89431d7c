/* Encoding rows as bytes, compactly and independently of byte order.
 *
 * Most cells are zero, and most numbers are small. So a row is its table's number, its length, a
 * bitmap of the cells that are not zero or empty, and those cells: numbers as LEB128, and texts
 * with a final zero. docs/log-format.md describes the encoding. */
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

enum {
    LONGEST_NUMBER = 10 /* bytes */
};

void put_number(byte_array *out, uint64_t number);
uint64_t take_number(struct reader *reader);
const char *take_text(struct reader *reader);

/* Reads a length, and returns a reader for that many of the following bytes. */
struct reader take_section(struct reader *reader);

/* Appends a row: its table, its length, and the cells that are not zero. */
void put_row(byte_array *out, enum table table, const void *row);

/* The slow path of next_row(). */
bool next_long_row(struct reader *rows, enum table *table, struct reader *body);

/* Steps to the next row of a sequence of them. False at the end, or if `rows` has failed. */
static inline bool next_row(struct reader *rows, enum table *table, struct reader *body)
{
    /* Nearly every row's table and length are a byte each. */
    const uint8_t *at = rows->at;
    if (rows->end - at < 2 || at[0] >= TABLES || at[1] >= 0x80 || at[1] > rows->end - at - 2)
        return next_long_row(rows, table, body);
    *table = (enum table)at[0];
    rows->at = at + 2 + at[1];
    *body = (struct reader){at + 2, rows->at};
    return true;
}

/* Decodes a row's body. The row's texts point into the encoded bytes. False if the body is
 * malformed. */
bool decode_row(struct reader body, enum table table, void *row);

/* The cells of a row that are not zero or empty. */
struct cell_list {
    size_t count;
    struct listed_cell {
        const struct column *column;
        union cell cell;
    } items[MOST_COLUMNS];
};

/* Like decode_row(), for a reader who treats all columns alike. */
bool list_cells(struct reader body, enum table table, struct cell_list *list);

/* Decodes a process's next row of the table `wanted`, which must be one that belongs to no file.
 * Such rows come first, so the search stops at the first file. */
bool next_process_row(struct reader *rows, enum table wanted, void *row);

/* These do what next_row() and decode_row() do, for rows that were written with another layout.
 * Cells that the body lacks are left unchanged. */
bool next_row_of(uint64_t tables, struct reader *rows, uint64_t *table, struct reader *body);
bool decode_cells(struct reader body, const struct column *columns, size_t count,
                  union cell *cells);

#endif
