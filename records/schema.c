#include "records/schema.h"

#include "base/heap.h"

#include <string.h>

enum {
    POSIX = 1 << LAYER_POSIX,
    MPIIO = 1 << LAYER_MPIIO,
    HDF5 = 1 << LAYER_HDF5,
    UPPER = MPIIO | HDF5,
    ANY = POSIX | UPPER,
};

/* One line of tables.def: a table's heading, or one or more columns. */
static const struct declaration {
    bool is_table;
    const char *names[DIRECTIONS];
    unsigned series_length;
    struct column column;
} declarations[] = {
#define TABLE(table, TAG, text) {true, {#table}, 0, {.description = text}},
#define ONE(field, name, unit, rule, layers, text) \
    {false, {name}, 0, {NULL, text, UNIT_##unit, RULE_##rule, layers, 1}},
#define PAIR(field, reading, writing, unit, rule, layers, text) \
    {false, {reading, writing}, 0, {NULL, text, UNIT_##unit, RULE_##rule, layers, 2}},
#define SERIES(field, reading, writing, length, unit, layers, text) \
    {false, {reading, writing}, length, {NULL, text, UNIT_##unit, RULE_SUM, layers, 2 * (length)}},
#define END_TABLE
#include "records/tables.def"
};

const char *size_class_name(unsigned index)
{
    static const char *const names[SIZE_CLASSES] = {"0_100",   "100_1k", "1k_10k", "10k_100k",
                                                    "100k_1m", "1m_4m",  "4m_10m", "10m_100m",
                                                    "100m_1g", "1g_plus"};
    return names[index];
}

static const char *column_name(const struct declaration *declaration, unsigned index)
{
    unsigned length = declaration->series_length;
    if (!length)
        return declaration->names[index];
    const char *prefix = declaration->names[index / length];
    return length == SIZE_CLASSES ? format_text("%s%s", prefix, size_class_name(index % length))
                                  : format_text("%s%u", prefix, index % length);
}

static void expand_declarations(struct table_schema *tables)
{
    size_t next_table = 0;
    struct table_schema *table = tables;
    for (size_t i = 0; i < sizeof declarations / sizeof *declarations; i++) {
        const struct declaration *declaration = &declarations[i];
        if (declaration->is_table) {
            table = &tables[next_table++];
            table->name = declaration->names[0];
            table->description = declaration->column.description;
        }
        for (unsigned index = 0; index < declaration->column.span; index++) {
            struct column *column = &table->columns[table->column_count++];
            *column = declaration->column;
            column->name = column_name(declaration, index);
            column->span = index ? 0 : column->span;
        }
    }
}

const struct table_schema *schema_of(enum table table)
{
    static struct table_schema tables[TABLES];
    if (!tables[0].name)
        expand_declarations(tables);
    return &tables[table];
}

void row_clear(enum table table, void *row)
{
    static union row empty[TABLES];
    static bool prepared[TABLES];
    if (!prepared[table]) {
        const struct table_schema *schema = schema_of(table);
        for (size_t i = 0; i < schema->column_count; i++) {
            if (schema->columns[i].unit == UNIT_TEXT)
                empty[table].cells[i].text = "";
        }
        prepared[table] = true;
    }
    memcpy(row, &empty[table], row_size(table));
}

static uint64_t merged(enum rule rule, uint64_t a, uint64_t b)
{
    switch (rule) {
    case RULE_SUM:
        return known_sum(a, b);
    case RULE_MIN:
        return a && a < b ? a : b;
    case RULE_MAX:
        return a > b ? a : b;
    case RULE_ANY_BIT:
        return a | b;
    case RULE_LAST:
        return b;
    case RULE_KEY:
        break;
    }
    return a;
}

void row_merge(enum table table, void *into, const void *from)
{
    const struct table_schema *schema = schema_of(table);
    union cell *total = into;
    const union cell *part = from;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        if (!part[i].number)
            continue;
        if (column->unit != UNIT_TEXT)
            total[i].number = merged(column->rule, total[i].number, part[i].number);
        else if (column->rule != RULE_KEY && part[i].text[0])
            total[i] = part[i];
    }
}

int row_compare(enum table table, const void *a, const void *b)
{
    const struct column *columns = schema_of(table)->columns;
    const union cell *left = a;
    const union cell *right = b;
    int order = 0;
    for (size_t i = 0; !order && columns[i].name && columns[i].rule == RULE_KEY; i++) {
        order = columns[i].unit == UNIT_TEXT ? strcmp(left[i].text, right[i].text)
                                             : order_of(left[i].number, right[i].number);
    }
    return order;
}

bool row_is_sound(enum table table, const union row *row)
{
    const struct column *columns = schema_of(table)->columns;
    for (size_t i = 0; columns[i].name && columns[i].rule == RULE_KEY; i++) {
        if (columns[i].name[0] == 'l' && strcmp(columns[i].name, "layer") == 0 &&
            row->cells[i].number >= LAYERS)
            return false;
    }
    if (table == TABLE_PROCESS)
        return row->process.ranks <= MOST_RANKS && row->process.ending <= ENDING_UNPROFILED &&
               (row->process.rank < row->process.ranks || !row->process.rank);
    if (table == TABLE_ATTACHMENT)
        return row->attachment.route < ROUTES && row->attachment.obstacle < OBSTACLES;
    return table != TABLE_FILE || row->file.kind <= FILE_POOL;
}
