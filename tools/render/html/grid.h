/* A grid: a table that the page can search and sort, however long it is.
 *
 * Each column keeps its distinct texts once, and a cell is an index into those. The texts of
 * numbers are put in order here, so the script formats nothing and knows no unit.
 *
 * A grid goes into the page deflated and in Base64. It consists of a head in JSON, a zero byte, and
 * each column's indices: first the lowest byte of every index, then the next byte, and so on, which
 * compresses well. */
#ifndef IOLEDGER_HTML_GRID_H
#define IOLEDGER_HTML_GRID_H

#include "base/map.h"
#include "tools/render/html/page.h"
#include "views/metrics.h"

enum {
    MOST_ROWS = 500 * 1000 /* more would not fit a page */
};

/* The value of each kind is the character that begins such a column's heading in
 * grid_add_columns(). */
enum column_kind {
    COLUMN_TEXT = ' ',
    COLUMN_NUMBER = '#',
    COLUMN_STACK = '=', /* lines of plain text */
    COLUMN_BAR = '%',   /* for a drawing: where it starts and its length, in percent, and a class */
    COLUMN_FILE = '@',  /* a row of the grid of files' names, and a link to that file */
};

struct grid_value {
    const char *text;
    uint64_t order;
    uint32_t number;
};

struct grid_column {
    enum column_kind kind;
    const char *heading;
    ARRAY(struct grid_value) values;
    struct map slots;
    ARRAY(uint32_t) cells;
};

struct grid {
    const char *key;          /* the grid's id in the page */
    const char *title;        /* what its rows are, in the plural */
    const char *rest;         /* the command that gives the rows that do not fit */
    bool is_by_file;          /* shown in each file's details; rows come in the files' order */
    bool is_grouped;          /* rows with the same first cell stay together, and count as one */
    const struct grid *names; /* the files' names, for COLUMN_FILE; embedded before this */
    size_t page_size;         /* rows or groups that are shown at once, if not the usual number */
    /* The headings of the columns that a narrow screen shows at first, separated by |. NULL is all.
     */
    const char *main;
    size_t
        most_room; /* the most bytes that the page can have for the grid; 0 if that is not known */

    ARRAY(struct grid_column) columns;
    size_t cells;      /* the number that were added */
    size_t next_trial; /* the rows at which it is next packed, to see whether it is full */
    bool is_full;
    uint64_t total;  /* rows, or groups, that were offered; UNKNOWN if there are more */
    size_t embedded; /* rows that the page has */
    text_store texts;
};

/* `headings` are separated by |, as in "@File| Name|#Time". */
void grid_add_columns(struct grid *grid, const char *headings);
void grid_add_metric_columns(struct grid *grid, unsigned metrics);

/* Call this before adding a row or a group, which it counts. Returns false if the grid is full, and
 * the cells must then not be added. */
bool grid_offer(struct grid *grid);

/* Each of these adds the next cell. A number sorts by `value` and shows `text`. */
void grid_text(struct grid *grid, const char *text);
void grid_number(struct grid *grid, uint64_t value, const char *text);
void grid_file(struct grid *grid, size_t number);
/* Adds a cell for each wanted metric, as grid_add_metric_columns() adds a column. */
void grid_metrics(struct grid *grid, const struct metrics *metrics, unsigned wanted);

/* Adds the rows of a grid that has the same columns, and whose texts need no escaping. */
void grid_append(struct grid *grid, const struct grid *more);

/* Puts as many rows as fit in `room` bytes into the page, and the first few as plain HTML, which
 * the script replaces. */
void grid_embed(struct page *page, struct grid *grid, size_t room);
void grid_free(struct grid *grid);

#endif
