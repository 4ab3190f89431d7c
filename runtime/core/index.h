/* A map from 64-bit hashes to pointers that only grows, and needs no lock. All zeros is an empty
 * one. */
#ifndef IOLEDGER_CORE_INDEX_H
#define IOLEDGER_CORE_INDEX_H

#include <stdbool.h>
#include <stdint.h>

enum {
    INDEX_ROOT_BITS = 11
};

struct index {
    struct index_node *roots[1 << INDEX_ROOT_BITS];
};

void *index_get(const struct index *index, uint64_t key);

/* Stores `value` if the key has `expected`, which is NULL for a new key. Returns what the key has
 * afterwards; `value` too if there is no memory to remember it. */
void *index_replace(struct index *index, uint64_t key, void *expected, void *value);

static inline void index_set(struct index *index, uint64_t key, void *value)
{
    index_replace(index, key, index_get(index, key), value);
}

#endif
