/* A map from 64-bit hashes to pointers, which any thread or signal handler may use at any time. It
 * needs no lock, because keys are only ever added. A structure of all zeros is an empty map. */
#ifndef IOLEDGER_CORE_INDEX_H
#define IOLEDGER_CORE_INDEX_H

#include <stdbool.h>
#include <stdint.h>

enum {
    INDEX_FIRST_BITS = 7,
    INDEX_LEVELS = 24,
};

struct index_slot {
    uint64_t key;
    void *value;
};

struct index {
    unsigned last_level; /* the last that has slots */
    struct index_level {
        struct index_slot *slots; /* NULL for the first level, and for those not yet needed */
        uint64_t count;
    } levels[INDEX_LEVELS];
    struct index_slot first_slots[1 << INDEX_FIRST_BITS];
};

static inline bool index_is_empty(const struct index *index)
{
    return !__atomic_load_n(&index->levels[0].count, __ATOMIC_RELAXED);
}

void *index_get(const struct index *index, uint64_t key);

/* Stores `value` if the key's present value is `expected`, which is NULL for a new key. Returns the
 * key's value afterwards, or `value` if there is no memory to store it. */
void *index_replace(struct index *index, uint64_t key, void *expected, void *value);

void index_set(struct index *index, uint64_t key, void *value);

#endif
