#include "records/codec.h"

#include "base/sys.h"
#include "base/text.h"

/* Returns the end of what it has written. */
static inline uint8_t *write_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at = (uint8_t)number;
    return at + 1;
}

void put_number(byte_array *out, uint64_t number)
{
    RESERVE(*out, LONGEST_NUMBER);
    out->count = (size_t)(write_number(out->items + out->count, number) - out->items);
}

static inline void fail_reader(struct reader *reader)
{
    reader->at = reader->end;
    reader->failed = true;
}

static inline uint64_t take_quickly(struct reader *reader)
{
    if (likely(reader->at < reader->end && *reader->at < 0x80))
        return *reader->at++;
    uint64_t number = 0;
#pragma GCC unroll 10
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (reader->at >= reader->end)
            break;
        uint8_t byte = *reader->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    fail_reader(reader);
    return 0;
}

uint64_t take_number(struct reader *reader)
{
    return take_quickly(reader);
}

static inline struct reader take_bytes(struct reader *reader, uint64_t length)
{
    if (length > (uint64_t)(reader->end - reader->at)) {
        fail_reader(reader);
        return *reader;
    }
    reader->at += length;
    return (struct reader){reader->at - length, reader->at, reader->failed};
}

struct reader take_section(struct reader *reader)
{
    return take_bytes(reader, take_number(reader));
}

static inline const char *take_text_quickly(struct reader *reader)
{
    const uint8_t *text = reader->at;
    const uint8_t *end = memchr(text, '\0', (size_t)(reader->end - text));
    if (!end) {
        fail_reader(reader);
        return "";
    }
    reader->at = end + 1;
    return (const char *)text;
}

const char *take_text(struct reader *reader)
{
    return take_text_quickly(reader);
}

static size_t bitmap_size(size_t columns)
{
    return (columns + 7) / 8;
}

/* Puts the number of bytes that follow in the place of the one byte at `at`. */
static void insert_length(byte_array *out, size_t at)
{
    size_t length = out->count - at - 1;
    uint8_t encoded[LONGEST_NUMBER];
    size_t size = (size_t)(write_number(encoded, length) - encoded);
    if (size > 1) {
        RESERVE(*out, size);
        memmove(out->items + at + size, out->items + at + 1, length);
        out->count += size - 1;
    }
    write_number(out->items + at, length);
}

void put_row(byte_array *out, enum table table, const void *row)
{
    const struct table_schema *schema = schema_of(table);
    const union cell *cells = row;
    size_t count = schema->column_count;
    size_t bitmap = bitmap_size(count);
    size_t most = 2 + bitmap + count * LONGEST_NUMBER;
    for (size_t i = 0; i < schema->text_count; i++) {
        const char *text = cells[schema->texts[i]].text;
        most += text && text[0] ? strlen(text) : 0;
    }
    RESERVE(*out, most);

    /* The length goes in front of the body, and is known only after it. Most need one byte. */
    uint8_t *length_at = write_number(out->items + out->count, table);
    uint8_t *at = length_at + 1 + bitmap;
    memset(length_at + 1, 0, bitmap);
    for (size_t i = 0; i < count; i++) {
        if (!cells[i].number)
            continue;
        if (schema->columns[i].unit != UNIT_TEXT)
            at = write_number(at, cells[i].number);
        else if (cells[i].text[0])
            at = (uint8_t *)stpcpy((char *)at, cells[i].text) + 1;
        else
            continue;
        length_at[1 + i / 8] |= (uint8_t)(1U << i % 8);
    }
    out->count = (size_t)(at - out->items);
    insert_length(out, (size_t)(length_at - out->items));
}

bool next_row_of(uint64_t tables, struct reader *rows, uint64_t *table, struct reader *body)
{
    if (rows->at == rows->end)
        return false;
    *table = take_number(rows);
    *body = take_section(rows);
    if (*table >= tables)
        fail_reader(rows);
    return !rows->failed;
}

bool next_long_row(struct reader *rows, enum table *table, struct reader *body)
{
    uint64_t number = 0;
    bool found = next_row_of(TABLES, rows, &number, body);
    *table = (enum table)number;
    return found;
}

/* Stores each cell that the body has: in its own place, or with `list` one after another. */
static inline __attribute__((always_inline)) bool take_cells(struct reader body,
                                                             const struct column *columns,
                                                             size_t count, union cell *cells,
                                                             struct cell_list *list)
{
    struct reader bitmap = take_bytes(&body, bitmap_size(count));
    size_t listed = 0;
    for (size_t first = 0; bitmap.at < bitmap.end; bitmap.at++, first += 8) {
        for (unsigned bits = *bitmap.at; bits; bits &= bits - 1) {
            size_t i = first + (size_t)__builtin_ctz(bits);
            if (i >= count)
                return false;
            union cell cell;
            if (columns[i].unit == UNIT_TEXT)
                cell.text = take_text_quickly(&body);
            else
                cell.number = take_quickly(&body);
            if (list)
                list->items[listed++] = (struct listed_cell){&columns[i], cell};
            else
                cells[i] = cell;
        }
    }
    if (list)
        list->count = listed;
    return !body.failed && body.at == body.end;
}

bool decode_cells(struct reader body, const struct column *columns, size_t count, union cell *cells)
{
    return take_cells(body, columns, count, cells, NULL);
}

bool list_cells(struct reader body, enum table table, struct cell_list *list)
{
    const struct table_schema *schema = schema_of(table);
    list->count = 0;
    return take_cells(body, schema->columns, schema->column_count, NULL, list);
}

bool decode_row(struct reader body, enum table table, void *row)
{
    const struct table_schema *schema = schema_of(table);
    row_clear(table, row);
    return decode_cells(body, schema->columns, schema->column_count, row);
}

bool next_process_row(struct reader *rows, enum table wanted, void *row)
{
    enum table table;
    struct reader body;
    while (next_row(rows, &table, &body) && table != TABLE_FILE) {
        if (table == wanted)
            return decode_row(body, table, row);
    }
    rows->at = rows->end;
    return false;
}
