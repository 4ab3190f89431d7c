/* Writing this process's spool: the file in which it keeps its counters.
 *
 * A process may be killed at any instruction, and must not make a system call to count. So its rows
 * live in a memory-mapped file, which grows by segments, and are updated in place. Space is
 * reserved before it is mapped, so a full disk never raises SIGBUS: the spool then goes on in
 * memory, and spool_rescue() writes it out at the end.
 *
 * The file is locked for as long as it is mapped. The lock needs no open descriptor, and tells
 * readers whether the process is alive.
 *
 * Everything here is safe from any thread and any signal handler, and calls neither libc's I/O nor
 * malloc. */
#ifndef IOLEDGER_RECORDS_SPOOL_H
#define IOLEDGER_RECORDS_SPOOL_H

#include "records/spool_format.h"

#include <stdbool.h>

enum {
    SPOOL_PATH_SIZE = 1024 + 32
};

/* The callbacks by which a spool learns where it lives, and whose it is. `owner` is passed to
 * them. */
struct spool_home {
    void *owner;
    /* Chooses a directory, and returns what spool_create_file() gave for it. */
    int (*create_file)(void *owner, uint64_t size);
    void (*describe_process)(void *owner, struct process_row *process);
    /* Called at most once, with the problem that keeps the spool off the disk. */
    void (*warn)(const char *problem, int error);
};

/* Creates the spool. Returns its process row, or NULL if there is not even memory for it. */
struct process_row *spool_create(struct spool_home home, enum clock_kind clock);

/* Returns the descriptor of a new, locked file of `size` bytes, or a negative error number. */
int spool_create_file(const char *directory, uint64_t size);

/* Returns a row of zeros, or NULL if there is no memory. Readers ignore the row until
 * spool_publish(). */
void *spool_reserve(enum table table);
void spool_publish(void *row, enum table table);

/* Adds a copy of a filled-in row, and returns the copy or NULL. */
void *spool_add(enum table table, const void *row);
/* Like spool_add(), but stores only the first `size` bytes of the row. The columns behind them read
 * as zero, and must never be written. */
void *spool_add_start(enum table table, const void *row, size_t size);

/* The table of a row in the spool, and the bytes that are stored of it. */
enum table spool_table_of(const void *row);
size_t spool_size_of(const void *row);

/* Takes a row out of the spool. spool_add() and spool_add_start() may then use its room again. */
void spool_remove(void *row);

/* Replaces a row by a packed copy, in which nothing can be counted. The row's room stays the
 * caller's, for spool_refill(). Returns the copy, or NULL and changes nothing if there is no
 * memory. */
struct packed_row;
struct packed_row *spool_pack(void *row);

/* Replaces a packed row by an ordinary one. Returns that, or NULL and changes nothing. */
void *spool_unpack(struct packed_row *packed);

/* Puts a row of the same size in the room of one that has been packed. */
void spool_refill(void *room, enum table table, const void *row);

/* Stores a string for use in rows, without the secrets of any URL in it. It reads as empty if there
 * is no memory. */
union cell spool_text(const char *text);

/* Like spool_text(), with room for spool_rewrite() to put up to `room` bytes there, the final zero
 * included. */
union cell spool_text_with_room(const char *text, size_t room);

/* Stores an empty string that the caller may append to, up to `room` bytes with the final zero.
 * Returns NULL if there is no memory. */
char *spool_blank_text(size_t room, union cell *cell);

/* Changes the string in every row that holds it. False, and no change, if there is no room. */
bool spool_rewrite(union cell cell, const char *text);

/* Makes every row that holds `cell` show the string of `target` instead, however long that is. The
 * cell's string must have been stored with eight bytes to spare. */
void spool_redirect(union cell cell, union cell target);

/* The string that spool_text() stored. */
const char *spool_string(union cell cell);

/* Records the present moment on both clocks, which lets readers convert ticks more exactly. */
void spool_mark_clock(void);

uint64_t spool_start_ticks(void);
double spool_ticks_per_nanosecond(void); /* by the latest mark */
uint64_t spool_size(void);

/* Adds a checksum, which lets readers detect corruption. Nothing may be written afterwards. */
void spool_seal(void);

/* If the file has vanished, or could not grow, writes the whole spool anew wherever there is
 * room. */
void spool_rescue(void);

/* Detaches a forked child from its parent's spool. Pointers to old rows stay writable, but what is
 * written there goes nowhere. */
void spool_disown(void);

#endif
