/* The tables' columns at run time, and the operations that work on a row of any table.
 *
 * tables.def is included here as a list of declarations, of which one may stand for many columns.
 * They are expanded once, on first use. Clearing, merging and comparing rows then only follow the
 * columns, so that a new counter needs no code. */
#include "records/schema.h"

#include "base/sys.h"
#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* One line of tables.def. */
static const struct declaration {
    enum {
        DECLARES_TABLE,
        DECLARES_TRAIT,
        DECLARES_COLUMNS,
        DECLARES_SERIES,
        DECLARES_BY_LAYER,
    } kind;
    const char *names[2];
    struct column column; /* for a table, only its description and layers */
    enum scope scope;
    enum table base;
    enum layer_trait trait;
} declarations[] = {
#define TABLE(table, TAG, scope, text) \
    {DECLARES_TABLE, {#table}, {NULL, text, .layers = ALL_LAYERS}, scope, TABLE_##TAG},
#define EXTENSION(table, TAG, base, text)      \
    {DECLARES_TABLE,                           \
     {#table},                                 \
     {NULL, text, .layers = 1U << THIS_LAYER}, \
     OF_A_FILE,                                \
     ON_##base(TABLE_ACCESS, TABLE_DATASET)},
#define UNIT_TEXT(kind) UNIT_TEXT, PRIVACY_##kind
#define ONLY_FOR(which) {DECLARES_TRAIT, .trait = which},
#define ONE(field, name, unit, merge, text) \
    {DECLARES_COLUMNS, {name}, {NULL, text, UNIT_##unit, .rule = MERGE_##merge, .span = 1}},
#define PAIR(field, reading, writing, unit, merge, text) \
    {DECLARES_COLUMNS,                                   \
     {reading, writing},                                 \
     {NULL, text, UNIT_##unit, .rule = MERGE_##merge, .span = 2}},
#define SERIES(field, first, second, length, unit, text) \
    {DECLARES_SERIES,                                    \
     {first, second},                                    \
     {NULL, text, UNIT_##unit, .rule = MERGE_SUM, .span = 2 * (length)}},
#define BY_LAYER(field, reading, writing, unit, text) \
    {DECLARES_BY_LAYER,                               \
     {reading, writing},                              \
     {NULL, text, UNIT_##unit, .rule = MERGE_SUM, .span = 2 * LAYERS}},
#include "records/tables.def"
};

const char *size_class_name(unsigned index)
{
    static const char *const names[SIZE_CLASSES] = {"0_100",   "100_1k", "1k_10k", "10k_100k",
                                                    "100k_1m", "1m_4m",  "4m_10m", "10m_100m",
                                                    "100m_1g", "1g_plus"};
    return names[index];
}

void series_name(char name[static COLUMN_NAME_SIZE], const char *prefix, unsigned index,
                 unsigned length)
{
    struct text text = text_in(name, COLUMN_NAME_SIZE);
    TEXT_ADD(&text, prefix);
    if (length == SIZE_CLASSES)
        TEXT_ADD(&text, size_class_name(index));
    else
        text_add_number(&text, index);
}

enum {
    MADE_NAMES = 0
#define SERIES(field, first, second, length, ...) +2 * (length) /* NOLINT(*-macro-parentheses) */
#define BY_LAYER(...) +2 * LAYERS                               /* NOLINT(*-macro-parentheses) */
#include "records/tables.def"
};

enum {
    ALL_COLUMNS = 0
/* NOLINTNEXTLINE(*-macro-parentheses) */
#define TABLE(table, ...) +sizeof(struct table##_row) / sizeof(union cell)
#define EXTENSION TABLE
#include "records/tables.def"
};

/* The tables as they are used. They are made once, by whichever thread first asks, and never
 * change. */
static struct {
    struct table_schema tables[TABLES];
    struct column columns[ALL_COLUMNS];  /* of one table after another */
    union cell empty_cells[ALL_COLUMNS]; /* for each of those */
    uint8_t texts[ALL_COLUMNS];
    /* The names that are put together at run time: those of series, and of columns by layer. */
    char names[MADE_NAMES][COLUMN_NAME_SIZE];
    size_t name_count;
} expanded;
static pthread_once_t expansion = PTHREAD_ONCE_INIT;
const struct table_schema *_Atomic all_schemas;

static layer_set layers_above(enum layer layer)
{
    layer_set above = 0;
    EACH_LAYER(upper)
        above |= (layer_set)has_layer(layers_below(upper), layer) << upper;
    return above;
}

static struct column column_of(const struct declaration *declaration, unsigned index,
                               layer_set layers)
{
    struct column column = declaration->column;
    unsigned length = column.span / 2;
    column.layers = layers;
    if (index)
        column.span = 0;
    if (declaration->kind == DECLARES_COLUMNS) {
        column.name = declaration->names[index];
        return column;
    }
    char *name = expanded.names[expanded.name_count++];
    if (declaration->kind == DECLARES_SERIES) {
        series_name(name, declaration->names[index / length], index % length, length);
    } else {
        snprintf(name, COLUMN_NAME_SIZE, "%s%s", layer_key(index / 2),
                 declaration->names[index % 2]);
        column.layers &= layers_above(index / 2);
    }
    column.name = name;
    return column;
}

static void expand_declarations(struct table_schema *tables)
{
    enum table next_table = 0;
    struct table_schema *table = tables;
    struct column *next_column = expanded.columns;
    layer_set layers = 0;
    for (const struct declaration *line = declarations;
         line < declarations + COUNT_OF(declarations); line++) {
        if (line->kind == DECLARES_TABLE) {
            table = &tables[next_table++];
            *table = (struct table_schema){line->names[0],      line->column.description,
                                           line->scope,         line->base,
                                           line->column.layers, .columns = next_column};
            const struct table_schema *base = &tables[line->base];
            for (; table->column_count < base->column_count; table->column_count++)
                *next_column++ = base->columns[table->column_count];
            layers = table->layers;
        }
        if (line->kind == DECLARES_TRAIT)
            layers = table->layers & layers_with(line->trait);
        for (unsigned index = 0; index < line->column.span; index++, table->column_count++)
            *next_column++ = column_of(line, index, layers);
    }
}

static void expand(void)
{
    expand_declarations(expanded.tables);
    uint8_t *next_text = expanded.texts;
    for (struct table_schema *table = expanded.tables; table < expanded.tables + TABLES; table++) {
        union cell *empty = &expanded.empty_cells[table->columns - expanded.columns];
        table->empty_row = empty;
        table->texts = next_text;
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].unit == UNIT_TEXT) {
                empty[i].text = "";
                next_text[table->text_count++] = (uint8_t)i;
            }
        }
        next_text += table->text_count;
    }
    atomic_store_explicit(&all_schemas, expanded.tables, memory_order_release);
}

const struct table_schema *expand_schemas(void)
{
    pthread_once(&expansion, expand);
    return expanded.tables;
}

const struct column *column_named(enum table table, const char *name)
{
    const struct table_schema *schema = schema_of(table);
    for (size_t i = 0; i < schema->column_count; i++) {
        if (strcmp(schema->columns[i].name, name) == 0)
            return &schema->columns[i];
    }
    return NULL;
}

void row_clear(enum table table, void *row)
{
    const struct table_schema *schema = schema_of(table);
    memcpy(row, schema->empty_row, schema->column_count * sizeof(union cell));
}

void row_clear_to_unknown(enum table table, void *row)
{
    const struct table_schema *schema = schema_of(table);
    union cell *cells = row;
    row_clear(table, row);
    for (size_t i = 0; i < schema->column_count; i++) {
        if (unit_is_measured(schema->columns[i].unit))
            cells[i].number = UNKNOWN;
    }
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
            total[i].number = merge_numbers(column->rule, total[i].number, part[i].number);
        else if (column->rule != MERGE_KEY && part[i].text[0])
            total[i] = part[i];
    }
}

int row_compare(enum table table, const void *a, const void *b)
{
    const struct table_schema *schema = schema_of(table);
    const struct column *columns = schema->columns;
    const union cell *left = a;
    const union cell *right = b;
    int order = 0;
    for (size_t i = 0; !order && i < schema->column_count; i++) {
        if (columns[i].rule != MERGE_KEY)
            continue;
        order = columns[i].unit == UNIT_TEXT ? strcmp(left[i].text, right[i].text)
                                             : order_of(left[i].number, right[i].number);
    }
    return order;
}

bool row_is_sound(enum table table, const union row *row)
{
    const struct table_schema *schema = schema_of(table);
    for (size_t i = 0; i < schema->column_count && schema->columns[i].rule == MERGE_KEY; i++) {
        uint64_t layer = row->cells[i].number;
        if (schema->columns[i].unit == UNIT_LAYER &&
            (layer >= LAYERS || table_for(schema->base, (enum layer)layer) != table))
            return false;
    }
    if (table == TABLE_BUSY)
        return row->busy.count <= BUSY_RUNS && row->busy.shift < 64;
    if (table == TABLE_PROCESS)
        return row->process.ranks <= MOST_RANKS &&
               (row->process.rank < row->process.ranks || !row->process.rank);
    return true;
}
