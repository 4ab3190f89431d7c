#include "records/codec.h"

#include "base/text.h"

enum {
    MOST_FOREIGN_TABLES = 64,
    MOST_FOREIGN_COLUMNS = 512,
};

void put_number(byte_array *out, uint64_t number)
{
    if (out->count + 10 > out->capacity)
        RESERVE(*out, 10);
    for (; number >= 0x80; number >>= 7)
        out->items[out->count++] = (uint8_t)(number | 0x80);
    out->items[out->count++] = (uint8_t)number;
}

static void put_text(byte_array *out, const char *text)
{
    append_bytes(out, text, strlen(text) + 1);
}

static void fail_reader(struct reader *reader)
{
    reader->at = reader->end;
    reader->failed = true;
}

uint64_t take_number(struct reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        uint8_t byte = *reader->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    fail_reader(reader);
    return 0;
}

static struct reader take_bytes(struct reader *reader, uint64_t length)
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

static const char *take_text(struct reader *reader)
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

static size_t bitmap_size(size_t columns)
{
    return (columns + 7) / 8;
}

void put_row(byte_array *out, enum table table, const void *row)
{
    static byte_array body;
    static const uint8_t no_cells[MOST_COLUMNS / 8];
    const struct table_schema *schema = schema_of(table);
    const union cell *cells = row;

    body.count = 0;
    append_bytes(&body, no_cells, bitmap_size(schema->column_count));
    for (size_t i = 0; i < schema->column_count; i++) {
        bool is_text = schema->columns[i].unit == UNIT_TEXT;
        if (!cells[i].number || (is_text && !cells[i].text[0]))
            continue;
        body.items[i / 8] |= (uint8_t)(1U << i % 8);
        if (is_text)
            put_text(&body, cells[i].text);
        else
            put_number(&body, cells[i].number);
    }
    put_number(out, table);
    put_number(out, body.count);
    append_bytes(out, body.items, body.count);
}

static bool next_row_of(uint64_t tables, struct reader *rows, uint64_t *table, struct reader *body)
{
    if (rows->at == rows->end)
        return false;
    *table = take_number(rows);
    *body = take_section(rows);
    if (*table >= tables)
        fail_reader(rows);
    return !rows->failed;
}

bool next_row(struct reader *rows, enum table *table, struct reader *body)
{
    uint64_t number = 0;
    bool found = next_row_of(TABLES, rows, &number, body);
    *table = (enum table)number;
    return found;
}

/* Fills in the cells that the body holds, and leaves the others alone. */
static bool decode_cells(struct reader body, const struct column *columns, size_t count,
                         union cell *cells)
{
    struct reader bitmap = take_bytes(&body, bitmap_size(count));
    for (size_t first = 0; bitmap.at < bitmap.end; bitmap.at++, first += 8) {
        for (unsigned bits = *bitmap.at; bits; bits &= bits - 1) {
            size_t i = first + (size_t)__builtin_ctz(bits);
            if (i >= count)
                return false;
            if (columns[i].unit == UNIT_TEXT)
                cells[i].text = take_text(&body);
            else
                cells[i].number = take_number(&body);
        }
    }
    return !body.failed && body.at == body.end;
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

void put_layout(byte_array *out)
{
    put_number(out, TABLES);
    for (enum table table = 0; table < TABLES; table++) {
        const struct table_schema *schema = schema_of(table);
        put_text(out, schema->name);
        put_number(out, schema->column_count);
        for (size_t i = 0; i < schema->column_count; i++) {
            put_text(out, schema->columns[i].name);
            put_number(out, schema->columns[i].unit);
        }
    }
}

/* Another version's table, and where its columns are in ours. */
struct foreign_table {
    enum table ours; /* TABLES if we have none like it */
    size_t count;
    struct column columns[MOST_FOREIGN_COLUMNS];
    size_t source[MOST_COLUMNS]; /* for each of our columns; `count` if it has none */
};

static void take_foreign_table(struct reader *layout, struct foreign_table *table)
{
    const char *name = take_text(layout);
    table->count = take_number(layout);
    if (table->count > MOST_FOREIGN_COLUMNS) {
        fail_reader(layout);
        return;
    }
    for (size_t i = 0; i < table->count; i++) {
        table->columns[i].name = take_text(layout);
        table->columns[i].unit = (enum unit)take_number(layout);
    }
    for (table->ours = 0; table->ours < TABLES; table->ours++) {
        if (same_text(schema_of(table->ours)->name, name))
            break;
    }
    for (size_t i = 0; table->ours < TABLES && i < schema_of(table->ours)->column_count; i++) {
        const struct column *ours = &schema_of(table->ours)->columns[i];
        size_t source = 0;
        while (source < table->count && !(same_text(table->columns[source].name, ours->name) &&
                                          table->columns[source].unit == ours->unit))
            source++;
        table->source[i] = source;
    }
}

static bool translate_row(const struct foreign_table *table, struct reader body, byte_array *out)
{
    union cell theirs[MOST_FOREIGN_COLUMNS] = {0};
    if (!decode_cells(body, table->columns, table->count, theirs))
        return false;
    if (table->ours == TABLES)
        return true;
    const struct table_schema *schema = schema_of(table->ours);
    union row ours = {0};
    for (size_t i = 0; i < schema->column_count; i++) {
        enum unit unit = schema->columns[i].unit;
        if (table->source[i] < table->count)
            ours.cells[i] = theirs[table->source[i]];
        else if (unit == UNIT_COUNT || unit == UNIT_BYTES || unit == UNIT_DURATION)
            ours.cells[i].number = UNKNOWN;
    }
    put_row(out, table->ours, &ours);
    return true;
}

bool translate_rows(struct reader layout, struct reader rows, byte_array *out)
{
    uint64_t count = take_number(&layout);
    if (count > MOST_FOREIGN_TABLES)
        return false;
    struct foreign_table *tables = allocate(count, sizeof *tables);
    for (size_t i = 0; i < count && !layout.failed; i++)
        take_foreign_table(&layout, &tables[i]);

    bool sound = !layout.failed;
    uint64_t table = 0;
    struct reader body;
    while (sound && next_row_of(count, &rows, &table, &body))
        sound = translate_row(&tables[table], body, out);
    free(tables);
    return sound && !rows.failed;
}
