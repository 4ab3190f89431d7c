#include "tools/render/html/grid.h"

#include "base/sys.h"
#include "base/text.h"
#include "records/compression.h"
#include "tools/render/json.h"
#include "tools/render/words.h"

#include <ctype.h>
#include <resolv.h>

enum {
    FIRST_TRIAL = 4096, /* rows */
    PLAIN_ROWS = 30,
    PLAIN_BYTES = 8000,
};

void grid_add_columns(struct grid *grid, const char *headings)
{
    for (const char *at = headings; at; at = next_item(at, '|'))
        APPEND(grid->columns, (struct grid_column){(enum column_kind)at[0],
                                                   format_in(&grid->texts, "%.*s",
                                                             (int)strcspn(at + 1, "|"), at + 1)});
}

void grid_add_metric_columns(struct grid *grid, unsigned metrics)
{
    EACH_METRIC(metric) {
        const char *label = metric_kinds[metric].label;
        if (is_among(metrics, metric))
            grid_add_columns(grid, format_in(&grid->texts, "#%c%s", toupper(label[0]), label + 1));
    }
}

static size_t rows_of(const struct grid *grid)
{
    return grid->cells / grid->columns.count;
}

static struct grid_column *next_column(struct grid *grid)
{
    return &grid->columns.items[grid->cells++ % grid->columns.count];
}

/* The index of the text among the column's values, to which it is added if it is new. */
static uint32_t index_of(struct grid *grid, struct grid_column *column, uint64_t order,
                         const char *text)
{
    size_t slot = map_get(&column->slots, 0, text);
    if (slot == MAP_ABSENT) {
        const char *kept = keep_text(&grid->texts, copy_text(text));
        slot = map_intern(&column->slots, 0, kept, column->values.count);
        APPEND(column->values,
               (struct grid_value){column->kind == COLUMN_TEXT ? plain(&grid->texts, kept) : kept,
                                   order, (uint32_t)slot});
    }
    return (uint32_t)slot;
}

void grid_number(struct grid *grid, uint64_t value, const char *text)
{
    struct grid_column *column = next_column(grid);
    /* UNKNOWN wraps round to 0, and so sorts below every known value. */
    uint32_t index = index_of(grid, column, value + 1, text);
    APPEND(column->cells, index);
}

void grid_append(struct grid *grid, const struct grid *more)
{
    grid->total += more->total;
    for (size_t i = 0; i < grid->columns.count; i++) {
        struct grid_column *column = &grid->columns.items[i];
        const struct grid_column *added = &more->columns.items[i];
        uint32_t *indices = allocate(added->values.count, sizeof *indices);
        EACH(value, added->values)
            indices[value->number] = index_of(grid, column, value->order, value->text);
        EACH(cell, added->cells)
            APPEND(column->cells, column->kind == COLUMN_FILE ? *cell : indices[*cell]);
        free(indices);
    }
    grid->cells += more->cells;
}

void grid_text(struct grid *grid, const char *text)
{
    grid_number(grid, 0, text && text[0] ? text : "-");
}

void grid_file(struct grid *grid, size_t number)
{
    struct grid_column *column = next_column(grid);
    APPEND(column->cells, (uint32_t)number);
}

void grid_metrics(struct grid *grid, const struct metrics *metrics, unsigned wanted)
{
    LOCAL_TEXTS(texts);
    EACH_METRIC(metric) {
        uint64_t value = metrics->values[metric];
        bool is_none = !value && !is_among(metrics->bounds, metric);
        if (is_among(wanted, metric))
            grid_number(grid, value, is_none ? "-" : metric_text(texts, metrics, metric));
    }
}

static bool is_blank(const struct grid_column *column)
{
    return column->values.count == 1 && same_text(column->values.items->text, "-");
}

static int by_order(const void *a, const void *b)
{
    return order_of(((const struct grid_value *)a)->order, ((const struct grid_value *)b)->order);
}

/* Writes a column's texts to the head, and appends its indices to `planes`. */
static void pack_column(struct json *head, byte_array *planes, const struct grid_column *column,
                        size_t rows)
{
    uint32_t largest = 0;
    for (size_t row = 0; row < rows; row++)
        largest = GREATER(largest, column->cells.items[row]);
    /* Values are numbered in the order of their first use, so these rows use the first `count` of
     * them. */
    size_t count = rows && column->kind != COLUMN_FILE ? (size_t)largest + 1 : 0;
    struct grid_value *values = allocate(count, sizeof *values);
    uint32_t *places = allocate(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        values[i] = column->values.items[i];
    if (column->kind == COLUMN_NUMBER)
        qsort(values, count, sizeof *values, by_order);
    json_object(head, NULL);
    json_text(head, "heading", column->heading);
    json_text(head, "kind", (char[]){(char)column->kind, 0});
    json_array(head, "texts");
    for (size_t i = 0; i < count; i++) {
        json_text(head, NULL, values[i].text);
        places[values[i].number] = (uint32_t)i;
    }
    json_end(head);
    unsigned width = 0;
    for (; (uint64_t)largest >> 8 * width; width++) {
        for (const uint32_t *cell = column->cells.items; cell < column->cells.items + rows; cell++)
            APPEND(*planes, (uint8_t)((count ? places[*cell] : *cell) >> 8 * width));
    }
    json_number(head, "width", width);
    json_end(head);
    free(values);
    free(places);
}

/* Packs the grid's first rows, as grid.h describes. The caller frees the text. */
static char *pack(const struct grid *grid, size_t rows)
{
    char *body = NULL;
    size_t size = 0;
    byte_array planes = {0};
    FILE *stream = open_memstream(&body, &size);
    if (!stream)
        out_of_memory();
    struct json head = json_document(stream, 0);
    json_number(&head, "rows", rows);
    json_array(&head, "columns");
    EACH(column, grid->columns) {
        if (!is_blank(column) || column == grid->columns.items)
            pack_column(&head, &planes, column, rows);
    }
    json_end(&head);
    json_end(&head);
    fputc(0, stream);
    if (fclose(stream) != 0)
        out_of_memory();
    struct compressor compressor = {COMPRESS_WELL};
    compressor_add(&compressor, body, size);
    compressor_add(&compressor, planes.items, planes.count);
    struct compressed compressed = compressor_finish(&compressor, true);
    byte_array deflated = {0};
    put_zlib_stream(&deflated, &compressed, 1);
    free(compressed.bytes.items);

    size_t capacity = (deflated.count + 2) / 3 * 4 + 1;
    char *text = allocate(capacity, 1);
    b64_ntop(deflated.items, deflated.count, text, capacity);
    free(deflated.items);
    free(planes.items);
    free(body);
    return text;
}

/* Making a row takes far longer than packing it. So a long grid is packed now and then, to learn
 * whether it is full, or else at how many rows it should be. */
bool grid_offer(struct grid *grid)
{
    size_t rows = rows_of(grid);
    grid->total++;
    if (grid->most_room && !grid->is_full &&
        rows >= GREATER(grid->next_trial, (size_t)FIRST_TRIAL)) {
        char *packed = pack(grid, rows);
        double filled = (double)strlen(packed) / (double)grid->most_room;
        grid->is_full = filled > 1;
        grid->next_trial = (size_t)(1.25 * (double)rows / filled);
        free(packed);
    }
    grid->is_full |= rows >= MOST_ROWS;
    return !grid->is_full;
}

static const char *cell_class(enum column_kind kind)
{
    if (kind == COLUMN_NUMBER)
        return "number";
    return kind == COLUMN_STACK ? "stack" : "text";
}

static void print_cell(FILE *stream, const struct grid *grid, const struct grid_column *column,
                       size_t row)
{
    LOCAL_TEXTS(texts);
    uint32_t cell = column->cells.items[row];
    if (column->kind == COLUMN_FILE) {
        column = grid->names->columns.items;
        cell = cell < column->cells.count ? column->cells.items[cell] : 0;
    }
    const char *text = column->values.items[cell].text;
    fprintf(stream, "<td class=%s>%s", cell_class(column->kind),
            html_escaped(texts, text, LESSER(strlen(text), PLAIN_BYTES / 4)));
}

/* Prints the first rows as a plain table, for a reader without JavaScript. */
static void print_first_rows(FILE *stream, const struct grid *grid)
{
    long limit = ftell(stream) + PLAIN_BYTES;
    fputs("<div class=plain><div class=scroll><table><thead><tr>", stream);
    EACH(column, grid->columns) {
        if (!is_blank(column) && column->kind != COLUMN_BAR)
            fprintf(stream, "<th%s>%s", column->kind == COLUMN_NUMBER ? " class=number" : "",
                    column->heading);
    }
    fputs("<tbody>", stream);
    size_t row = 0;
    for (; row < LESSER(rows_of(grid), PLAIN_ROWS) && ftell(stream) < limit; row++) {
        fputs("\n<tr>", stream);
        EACH(column, grid->columns) {
            if (!is_blank(column) && column->kind != COLUMN_BAR)
                print_cell(stream, grid, column, row);
        }
    }
    fprintf(stream, "</table></div>%s</div>",
            row < rows_of(grid) ? "<p>The other rows need JavaScript.</p>" : "");
}

/* The most rows, up to `rows`, that split no group and name no file that the page lacks. */
static size_t whole_rows(const struct grid *grid, size_t rows)
{
    const uint32_t *first = grid->columns.items->cells.items;
    for (; rows; rows--) {
        bool lacks_file = grid->is_by_file && first[rows - 1] >= grid->names->embedded;
        bool splits_group =
            grid->is_grouped && rows < rows_of(grid) && first[rows] == first[rows - 1];
        if (!lacks_file && !splits_group)
            break;
    }
    return rows;
}

/* Packs as many rows as fit in `room` bytes, and sets `embedded`. The caller frees the text. */
static char *pack_within(struct grid *grid, size_t room)
{
    for (size_t rows = rows_of(grid);;) {
        grid->embedded = whole_rows(grid, rows);
        char *packed = pack(grid, grid->embedded);
        size_t size = strlen(packed);
        if (size <= room || !grid->embedded)
            return packed;
        free(packed);
        /* The size is about in proportion to the rows. */
        rows = (size_t)((double)grid->embedded * 0.98 * (double)room / (double)size);
    }
}

static uint64_t count_embedded(const struct grid *grid)
{
    const uint32_t *first = grid->columns.items->cells.items;
    uint64_t count = 0;
    for (size_t row = 0; row < grid->embedded; row++)
        count += !grid->is_grouped || !row || first[row] != first[row - 1];
    return count;
}

/* The first file that may lack rows. */
static uint32_t first_file_cut(const struct grid *grid)
{
    return grid->columns.items->cells.items[LESSER(grid->embedded, rows_of(grid) - 1)];
}

void grid_embed(struct page *page, struct grid *grid, size_t room)
{
    LOCAL_TEXTS(texts);
    if (!grid->cells)
        return;
    char *packed = pack_within(grid, room);
    uint64_t count = count_embedded(grid);
    fprintf(page->stream, "<div class=\"grid%s%s\" id=%s data-title=\"%s\" data-packed=\"%s\"",
            grid->is_by_file ? " by-file" : "", grid->is_grouped ? " grouped" : "", grid->key,
            grid->title, packed);
    if (count < grid->total && grid->is_by_file)
        fprintf(page->stream, " data-cut=%s", number_text(texts, first_file_cut(grid)));
    if (grid->page_size)
        fprintf(page->stream, " data-page=%zu", grid->page_size);
    if (grid->main)
        fprintf(page->stream, " data-main=\"%s\"", grid->main);
    fputc('>', page->stream);
    const char *of_all =
        grid->total == UNKNOWN ? "" : format_in(texts, " of %s", count_text(texts, grid->total));
    if (count < grid->total)
        html_paragraph(page->stream, "left-out",
                       format_in(texts, "Only the first %s%s %s fit in this page. `%s` has all.",
                                 count_text(texts, count), of_all, grid->title, grid->rest));
    if (grid->columns.count > 1)
        print_first_rows(page->stream, grid);
    fputs("</div>\n", page->stream);
    free(packed);
}

void grid_free(struct grid *grid)
{
    EACH(column, grid->columns) {
        free(column->values.items);
        free(column->cells.items);
        map_free(&column->slots);
    }
    free(grid->columns.items);
    text_store_free(&grid->texts);
}
