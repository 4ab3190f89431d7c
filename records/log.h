/* A log in memory, and reading and writing its file.
 *
 * A log is a set of processes, each with all its rows. A host's part is a log too. Rows stay
 * encoded in memory, at about a tenth of their decoded size. Those of a log that was read have been
 * checked, so decoding them cannot fail. */
#ifndef IOLEDGER_RECORDS_LOG_H
#define IOLEDGER_RECORDS_LOG_H

#include "records/codec.h"
#include "records/compression.h"

enum {
    LOG_VERSION = 3,
    LOG_MOST_PROCESSES = 10 * 1000 * 1000,
};
#define LOG_MOST_BYTES (UINT64_C(16) << 30) /* before compression */

struct log_process {
    struct process_row row;
    struct reader rows; /* all its rows, the process row first */
    /* The rest speeds up searches of the rows that come before the process's first file. */
    uint64_t tables;          /* a bit for each table that has rows there */
    const uint8_t *files;     /* the first file's row, or the end */
    const uint8_t *brief_end; /* the end of the last row there that is not of a long table */
};

/* The shortest run of the process's rows in which next_process_row() finds all those of the table.
 * The long tables are those of frames, heat maps, busy times, traced calls and recordings. */
struct reader rows_of_table(const struct log_process *process, enum table table);

/* The process's files, each with the rows that belong to it. */
static inline struct reader rows_of_files(const struct log_process *process)
{
    return (struct reader){process->files, process->rows.end};
}

/* All zeros is an empty log. */
struct log {
    ARRAY(struct log_process) processes;
    ARRAY(uint8_t *) buffers; /* what `processes` point into */
    byte_array slab;          /* the buffer that has room for more; its `items` may be NULL */
    /* The texts that are written at the head, for log_read_digest(). Adding a process empties the
     * digest. */
    byte_array digest;
};

/* Adds the process whose encoded rows these are, and takes the bytes over. */
void log_add_process(struct log *log, byte_array rows);
/* As log_add_process(), but the log keeps a copy, and the bytes stay the caller's. */
void log_add_copy(struct log *log, byte_array rows);
/* Adds all of another log's processes. Their rows stay that log's, so it must outlive this one. */
void log_borrow(struct log *log, const struct log *other);
/* Moves all of another log's processes to this one, and leaves that one empty. */
void log_take_over(struct log *log, struct log *other);

/* Adds the processes of a log file, or of its bytes. On failure, which includes running out of
 * memory, `log` is as it was. After log_read(), errno is then 0 if the fault is in the file
 * itself. */
bool log_read(struct log *log, const char *path, struct error *error);
bool log_decode(struct log *log, const uint8_t *bytes, size_t size, struct error *error);

/* Another tool's format of log. */
struct other_format {
    bool (*begins)(const uint8_t *bytes, size_t size); /* given at least 16 bytes, if there are */
    bool (*decode)(struct log *log, const uint8_t *bytes, size_t size, struct error *error);
};
bool log_read_either(struct log *log, const char *path, const struct other_format *other,
                     struct error *error);

/* For a format's decode(): its error if memory runs out, and a way to undo what it has added. */
#define LOG_NO_MEMORY "there is not enough memory to hold it"
struct log_mark {
    size_t processes;
    size_t buffers;
};
static inline struct log_mark log_mark(const struct log *log)
{
    return (struct log_mark){log->processes.count, log->buffers.count};
}
void log_return_to(struct log *log, struct log_mark mark);

/* Reads the digest from the head of a log file, or leaves it empty if the log has none. This
 * detects a truncated log, but not corruption beyond the head of a large one. */
bool log_read_digest(byte_array *digest, const char *path, struct error *error);

/* Whether the path is a regular file that begins as a log does, though it may be damaged further
 * on. After false, errno is 0 unless the file could not be read. */
bool is_log_file(const char *path);

/* Replaces `path` atomically. A new log is for its owner alone. */
bool log_write(const struct log *log, const char *path, struct error *error);
byte_array log_encode(const struct log *log);

/* A log's processes, compressed once so that they can be written with and without a digest. */
struct compressed log_pack(const struct log *log);
/* Does the part of writing that all logs have in common, for a caller that has time to spare. */
void log_prepare_packing(void);
/* The bytes of a log file. The digest may be empty. */
byte_array log_encode_packed(const struct compressed *packed, byte_array digest);
bool log_write_packed(const struct compressed *packed, byte_array digest, const char *path,
                      struct error *error);

void log_free(struct log *log);

/* If a thread sets this, it is called as that thread's reading and writing advance. */
extern _Thread_local void (*log_progress)(const char *activity, uint64_t done, uint64_t total);

#endif
