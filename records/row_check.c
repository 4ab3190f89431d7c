#include "records/row_check.h"

#include "base/parallel.h"
#include "base/sys.h"

enum {
    SMALLEST_PIECE = 1 << 20 /* bytes of rows that are worth a thread */
};

/* Returns what is wrong with some of a process's rows, or NULL. */
static const char *fault_in_piece(struct reader rows, bool is_first_piece)
{
    enum table table;
    struct reader body;
    union row row;
    size_t count = 0;
    for (; next_row(&rows, &table, &body); count++) {
        if ((table == TABLE_PROCESS) != (is_first_piece && count == 0))
            return "its own row is not its first";
        if (!decode_row(body, table, &row))
            return "a row does not fit its table";
        if (!row_is_sound(table, &row))
            return "a row has an impossible rank or layer";
    }
    return count && !rows.failed ? NULL : "a row is of no table";
}

struct checked_piece {
    struct reader rows;
    const char *fault;
};

static void check_piece(void *pieces, size_t index)
{
    struct checked_piece *piece = (struct checked_piece *)pieces + index;
    piece->fault = fault_in_piece(piece->rows, index == 0);
}

const char *fault_in_rows(struct reader rows)
{
    struct checked_piece pieces[2 * MOST_THREADS];
    size_t least =
        GREATER((size_t)(rows.end - rows.at) / (COUNT_OF(pieces) - 1) + 1, SMALLEST_PIECE);
    size_t count = 0;
    while ((size_t)(rows.end - rows.at) > least) {
        struct reader rest = rows;
        enum table table;
        struct reader body;
        while ((size_t)(rest.at - rows.at) < least && next_row(&rest, &table, &body))
            continue;
        if (rest.failed || rest.at == rest.end)
            break;
        pieces[count++] = (struct checked_piece){{rows.at, rest.at}};
        rows = rest;
    }
    pieces[count++] = (struct checked_piece){rows};
    in_parallel(count, check_piece, pieces);
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].fault)
            return pieces[i].fault;
    }
    return NULL;
}
