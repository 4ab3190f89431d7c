/* Memory that is handed out and never taken back.
 *
 * Any thread or signal handler may allocate at any time. Only growing takes a lock, and it is
 * held with signals blocked. */
#ifndef IOLEDGER_BASE_ARENA_H
#define IOLEDGER_BASE_ARENA_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ARENA_SEGMENTS = 160, /* each is an eighth of all before it, so this never runs out */
    ARENA_GRAIN = 64 * 1024,
};

struct segment {
    char *base;
    uint64_t offset; /* the summed sizes of the segments before it */
    uint64_t size;
    _Atomic uint64_t used;
};

struct arena {
    /* Provides zeroed memory for a new segment, or NULL. Left NULL, memory is anonymous. */
    void *(*provide)(uint64_t offset, uint64_t size);
    _Atomic unsigned count;
    atomic_flag growing;
    struct segment segments[ARENA_SEGMENTS];
};

/* Zeroed and 8-byte aligned, or NULL. If `offset` is given, it receives the block's distance from
 * the start of the arena. */
void *arena_allocate(struct arena *arena, size_t size, uint64_t *offset);

/* The bytes that the arena has taken from the system. */
uint64_t arena_size(const struct arena *arena);

/* Call in a forked child, where the thread that held the lock no longer exists. */
void arena_after_fork(struct arena *arena);

#endif
