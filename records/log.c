/* A log in memory: adding processes to it, finding their rows, and freeing it. */
#include "records/log.h"

#include "base/sys.h"

#include <string.h>

static bool is_long_table(enum table table)
{
    return table == TABLE_FRAME || table == TABLE_HEAT || table == TABLE_BUSY ||
           table == TABLE_EVENT || table == TABLE_RECORDED_BYTES || table == TABLE_RECORDED_TEXT;
}

struct reader rows_of_table(const struct log_process *process, enum table table)
{
    _Static_assert(TABLES <= 64, "a process has a bit for each table");
    struct reader rows = process->rows;
    if (!(process->tables >> table & 1))
        rows.end = rows.at;
    else if (!is_long_table(table))
        rows.end = process->brief_end;
    return rows;
}

static void add_borrowed(struct log *log, struct reader rows)
{
    struct log_process process = {.rows = rows};
    struct reader first = process.rows;
    enum table table;
    struct reader body;
    next_row(&first, &table, &body);
    decode_row(body, TABLE_PROCESS, &process.row);
    process.files = process.brief_end = first.at;
    while (next_row(&first, &table, &body) && table != TABLE_FILE) {
        process.files = first.at;
        process.tables |= UINT64_C(1) << table;
        if (!is_long_table(table))
            process.brief_end = first.at;
    }
    log->digest.count = 0;
    APPEND(log->processes, process);
}

void log_add_process(struct log *log, byte_array rows)
{
    RESERVE(log->buffers, 1);
    add_borrowed(log, reader_of(rows));
    APPEND(log->buffers, rows.items);
}

/* In a log of many processes the copies share large blocks, which the kernel can give huge pages.
 */
void log_add_copy(struct log *log, byte_array rows)
{
    enum {
        MANY_PROCESSES = 4096,
        SLAB = 16 << 20,
    };
    byte_array *slab = &log->slab;
    if (rows.count > slab->capacity - slab->count) {
        size_t size = GREATER(rows.count, log->processes.count < MANY_PROCESSES ? 0 : (size_t)SLAB);
        RESERVE(log->buffers, 1);
        *slab = (byte_array){allocate(size, 1), 0, size};
        APPEND(log->buffers, slab->items);
    }
    uint8_t *copy = memcpy(slab->items + slab->count, rows.items, rows.count);
    slab->count += rows.count;
    add_borrowed(log, (struct reader){copy, copy + rows.count});
}

void log_borrow(struct log *log, const struct log *other)
{
    RESERVE(log->processes, other->processes.count);
    EACH(process, other->processes)
        APPEND(log->processes, *process);
}

void log_take_over(struct log *log, struct log *other)
{
    RESERVE(log->buffers, other->buffers.count);
    log_borrow(log, other);
    EACH(buffer, other->buffers)
        APPEND(log->buffers, *buffer);
    log->digest.count = 0;
    other->buffers.count = 0;
    log_free(other);
}

void log_return_to(struct log *log, struct log_mark mark)
{
    log->processes.count = mark.processes;
    log->slab = (byte_array){0};
    while (log->buffers.count > mark.buffers)
        free(log->buffers.items[--log->buffers.count]);
}

void log_free(struct log *log)
{
    EACH(buffer, log->buffers)
        free(*buffer);
    free(log->buffers.items);
    free(log->processes.items);
    free(log->digest.items);
    *log = (struct log){0};
}
