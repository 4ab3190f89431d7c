/* The tables of the public header: the rows of views/tables.h, stored by column. */
#include "base/sys.h"
#include "base/text.h"
#include "library/handles.h"
#include "views/tables.h"
#include <math.h>

/* One cell. A column's array of them is handed out as an array of its one member. */
union value {
    int64_t integer;
    double seconds;
    const char *text;
};
_Static_assert(sizeof(union value) == sizeof(const char *), "the members have one size");

struct stored_column {
    const char *name;
    enum ioledger_type type;
    /* Most columns have one value in all rows. `values` stays empty for as long as that is so. */
    ARRAY(union value) values;
    union value last;
    union value next;         /* of the row that is being taken */
    const union value *cells; /* once all rows are taken; equal columns share them */
};

struct ioledger_table {
    struct row_sink sink;
    ARRAY(struct stored_column) columns;
    struct map indices; /* of the columns, by name */
    /* The same by the address of a field's name, which is a constant, and quicker to hash. */
    struct known_name {
        const char *name;
        size_t index;
    } known[1021];
    size_t row_count;
    text_store texts;
};

static enum ioledger_type type_of(const struct field *field)
{
    if (field->form == FIELD_FLAG)
        return IOLEDGER_BOOLEAN;
    if (field->unit == UNIT_TEXT)
        return IOLEDGER_TEXT;
    bool is_time =
        field->unit == UNIT_DURATION || field->unit == UNIT_INSTANT || field->unit == UNIT_DATE;
    return is_time ? IOLEDGER_SECONDS : IOLEDGER_INTEGER;
}

static void add_column(struct ioledger_table *table, const char *name, enum ioledger_type type)
{
    size_t index = map_intern(&table->indices, 0, name, table->columns.count);
    if (index != table->columns.count)
        return;
    APPEND(table->columns, (struct stored_column){name, type});
}

static void take_columns(struct row_sink *sink, const struct fields *row)
{
    for (size_t i = 0; i < row->count; i++)
        add_column((struct ioledger_table *)sink, row->items[i].name, type_of(&row->items[i]));
}

static union value unknown_value(enum ioledger_type type)
{
    if (type == IOLEDGER_TEXT)
        return (union value){.text = NULL};
    if (type == IOLEDGER_SECONDS)
        return (union value){.seconds = NAN};
    return (union value){.integer = IOLEDGER_UNKNOWN};
}

/* The rows of one file follow each other, and share one copy of its path. */
static const char *kept_text(struct ioledger_table *table, const struct stored_column *column,
                             const char *text)
{
    const char *above = column->last.text;
    if (above && same_text(above, text))
        return above;
    return keep_text(&table->texts, copy_text(text));
}

static union value value_of(struct ioledger_table *table, const struct stored_column *column,
                            const struct field *field)
{
    uint64_t number = field->value.number;
    if (column->type == IOLEDGER_TEXT && field->value.text[0])
        return (union value){.text = kept_text(table, column, field->value.text)};
    if (field->form == FIELD_SIGNED)
        return (union value){.integer = (int64_t)number};
    if (column->type == IOLEDGER_TEXT || number > INT64_MAX)
        return unknown_value(column->type);
    if (column->type == IOLEDGER_SECONDS)
        return (union value){.seconds = (double)number / NANOSECONDS};
    return (union value){.integer = (int64_t)number};
}

static void take_row(struct row_sink *sink, const struct fields *row)
{
    struct ioledger_table *table = (struct ioledger_table *)sink;
    EACH(column, table->columns)
        column->next = unknown_value(column->type);
    for (const struct field *field = row->items; field < row->items + row->count; field++) {
        struct known_name *known = &table->known[(uintptr_t)field->name % COUNT_OF(table->known)];
        if (known->name != field->name)
            *known = (struct known_name){field->name, map_get(&table->indices, 0, field->name)};
        size_t index = known->index;
        if (index == MAP_ABSENT)
            continue;
        struct stored_column *column = &table->columns.items[index];
        column->next = value_of(table, column, field);
    }
    EACH(column, table->columns) {
        if (column->values.count ||
            (table->row_count && column->next.integer != column->last.integer)) {
            while (column->values.count < table->row_count)
                APPEND(column->values, column->last);
            APPEND(column->values, column->next);
        }
        column->last = column->next;
    }
    table->row_count++;
}

/* An empty column gets an array too, for NULL would mean the wrong type. */
static void finish_columns(struct ioledger_table *table)
{
    EACH(column, table->columns) {
        column->cells = column->values.items;
        for (const struct stored_column *other = table->columns.items;
             other < column && !column->cells; other++) {
            if (!other->values.count && other->last.integer == column->last.integer)
                column->cells = other->cells;
        }
        if (column->cells)
            continue;
        union value *cells = keep_block(&table->texts, (table->row_count + 1) * sizeof *cells);
        for (size_t i = 0; i < table->row_count; i++)
            cells[i] = column->last;
        column->cells = cells;
    }
}

/* All that one call of ioledger_read_table() holds, so that it can be given up at any point. */
struct reading {
    const struct analysis *analysis;
    const struct table_view *view;
    const char *wanted;
    struct ioledger_table *all; /* has every column, and no rows */
    struct ioledger_table *table;
    const char *bad_name; /* points into `wanted` */
};

static void read_table(void *data)
{
    struct reading *reading = data;
    struct ioledger_table *all = reading->all = allocate(1, sizeof *all);
    all->sink.take = take_columns;
    reading->view->blank_rows(&all->sink, reading->analysis);

    struct ioledger_table *table = reading->table = allocate(1, sizeof *table);
    for (size_t i = 0; !reading->wanted && i < all->columns.count; i++)
        add_column(table, all->columns.items[i].name, all->columns.items[i].type);
    for (const char *item = reading->wanted; item; item = next_item(item, ',')) {
        size_t index = ioledger_find_column(
            all, format_in(&all->texts, "%.*s", (int)strcspn(item, ","), item));
        if (index == IOLEDGER_NO_COLUMN) {
            reading->bad_name = item;
            return;
        }
        add_column(table, all->columns.items[index].name, all->columns.items[index].type);
    }
    table->sink.take = take_row;
    reading->view->rows(&table->sink, reading->analysis);
    finish_columns(table);
}

const char *ioledger_table_name(size_t index)
{
    const struct table_view *view = table_views;
    for (; view->name && index; index--)
        view++;
    return view->name;
}

struct ioledger_table *ioledger_read_table(struct ioledger_log *log, const char *name,
                                           const char *columns, struct ioledger_error *error)
{
    struct reading reading = {&log->analysis, table_views, columns};
    while (reading.view->name && !same_text(reading.view->name, name))
        reading.view++;
    if (!reading.view->name)
        return fail_with(error, IOLEDGER_BAD_NAME, "there is no table '%s'", name);

    bool had_memory = within_memory(read_table, &reading);
    ioledger_free_table(reading.all);
    if (had_memory && !reading.bad_name)
        return reading.table;
    ioledger_free_table(reading.table);
    if (had_memory)
        return fail_with(error, IOLEDGER_BAD_NAME, "the table %s has no column '%.*s'", name,
                         (int)strcspn(reading.bad_name, ","), reading.bad_name);
    /* The call paths are filled in as they are asked for, and one may have been left half done. */
    call_paths_free(log->analysis.profile.call_paths);
    *log->analysis.profile.call_paths = (struct call_paths){0};
    return fail_with(error, IOLEDGER_NO_MEMORY, "there is not enough memory for the table %s",
                     name);
}

void ioledger_free_table(struct ioledger_table *table)
{
    if (!table)
        return;
    EACH(column, table->columns)
        free(column->values.items);
    free(table->columns.items);
    map_free(&table->indices);
    text_store_free(&table->texts);
    free(table);
}

size_t ioledger_row_count(const struct ioledger_table *table)
{
    return table->row_count;
}

size_t ioledger_column_count(const struct ioledger_table *table)
{
    return table->columns.count;
}

size_t ioledger_find_column(const struct ioledger_table *table, const char *name)
{
    size_t index = map_get(&table->indices, 0, name);
    return index == MAP_ABSENT ? IOLEDGER_NO_COLUMN : index;
}

const char *ioledger_column_name(const struct ioledger_table *table, size_t column)
{
    return column < table->columns.count ? table->columns.items[column].name : NULL;
}

enum ioledger_type ioledger_column_type(const struct ioledger_table *table, size_t column)
{
    return column < table->columns.count ? table->columns.items[column].type : IOLEDGER_NO_TYPE;
}

const int64_t *ioledger_integers(const struct ioledger_table *table, size_t column)
{
    enum ioledger_type type = ioledger_column_type(table, column);
    if (type != IOLEDGER_INTEGER && type != IOLEDGER_BOOLEAN)
        return NULL;
    return &table->columns.items[column].cells->integer;
}

const double *ioledger_seconds(const struct ioledger_table *table, size_t column)
{
    if (ioledger_column_type(table, column) != IOLEDGER_SECONDS)
        return NULL;
    return &table->columns.items[column].cells->seconds;
}

const char *const *ioledger_texts(const struct ioledger_table *table, size_t column)
{
    if (ioledger_column_type(table, column) != IOLEDGER_TEXT)
        return NULL;
    return &table->columns.items[column].cells->text;
}
