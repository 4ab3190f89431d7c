/* Reading a spool, whether its process is running, has ended or was killed.
 *
 * The file is mapped, and nothing in it is trusted: the size of each entry and the offset of each
 * text are checked before they are used. Ticks become nanoseconds as rows are loaded.
 * spool_format.h describes the file. */
#ifndef IOLEDGER_RECORDS_SPOOL_READER_H
#define IOLEDGER_RECORDS_SPOOL_READER_H

#include "base/heap.h"
#include "records/spool_format.h"

struct spool_reader {
    const uint8_t *bytes;
    size_t size;
    bool is_mapped;
    bool is_alive; /* the spool's process still has it mapped */
    struct spool_header header;
    double tick_nanoseconds;
    struct process_row process;
    size_t first_row; /* the offset of the process row's entry */
};

/* Whether the process that writes this spool is alive. Given a job's directory, says whether its
 * collector is alive. */
bool spool_is_locked(const char *path);

/* Whether the spool's process has not yet filled in its header, or died before it could. */
bool spool_is_uninitialised(const char *path);

/* Whether another build of ioledger wrote the spool. Such a spool is never read, and never
 * removed. */
bool spool_is_of_another_version(const char *path);

/* Checks the header and reads the process row. spool_entries() checks the rest. */
bool spool_open(struct spool_reader *spool, const char *path, struct error *error);
bool spool_open_bytes(struct spool_reader *spool, const uint8_t *bytes, size_t size,
                      struct error *error);
void spool_close(struct spool_reader *spool);

struct spool_item {
    size_t offset;
    enum table table;
    uint32_t file; /* the id of the file that it belongs to, or 0 */
};
typedef ARRAY(struct spool_item) spool_items;

/* Lists the rows, or says how the spool is damaged. */
bool spool_entries(const struct spool_reader *spool, spool_items *items, struct error *error);

/* Sorts by file and table, and keeps the order of the rows that agree in both. */
void spool_sort_items(spool_items *items);

/* Decodes a row. Text points into the spool, and times are in nanoseconds. */
void spool_load(const struct spool_reader *spool, struct spool_item item, union row *row);

/* Like spool_load(), for a row whose entry a running process may give to another. False if the
 * entry no longer has a row of the table and the file that it was listed with. */
bool spool_load_if_there(const struct spool_reader *spool, struct spool_item item, union row *row);

/* Returns the nanoseconds since the process started. The process must be alive. */
uint64_t spool_age(const struct spool_reader *spool);

/* Starts loading a row that is soon to be read. */
void spool_prefetch(const struct spool_reader *spool, struct spool_item item);

#endif
