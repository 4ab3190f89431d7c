/* A lock-free hash table of records for handles that come and go, such as a library's requests and
 * ids.
 *
 * A record's memory is reused but never freed, so the table stays about as large as the most
 * handles that were open at once. A search takes a step more for every fourfold of those. A
 * structure of all zeros is an empty table. */
#ifndef IOLEDGER_CORE_HANDLES_H
#define IOLEDGER_CORE_HANDLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Ids that come and go leave a record in every bucket. With few buckets, those stay in the
     * processor's cache. */
    HANDLE_BUCKET_BITS = 6,
    HANDLE_BRANCH_BITS = 2,
};

/* The first member of every record. A key is never 0. */
struct handle {
    uint64_t key;
    struct handle *branches[1 << HANDLE_BRANCH_BITS];
};

struct handles {
    struct handle *buckets[1 << HANDLE_BUCKET_BITS];
    size_t added;        /* about how many records were added since the last pruning */
    size_t pruning_cost; /* how many more additions pay for a pruning like the last */
};

/* How far the search for a key has gone down its tree. */
struct handle_search {
    struct handle **link;
    uint64_t bits; /* of the key's hash that have not been used, from the top */
};

static inline struct handle_search handle_search_start(struct handles *handles, uint64_t key)
{
    uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);
    return (struct handle_search){&handles->buckets[hash >> (64 - HANDLE_BUCKET_BITS)],
                                  hash << HANDLE_BUCKET_BITS};
}

static inline void handle_search_step(struct handle_search *search, struct handle *handle)
{
    search->link = &handle->branches[search->bits >> (64 - HANDLE_BRANCH_BITS)];
    search->bits <<= HANDLE_BRANCH_BITS;
}

static inline void *handle_find(struct handles *handles, uint64_t key)
{
    if (!key)
        return NULL;
    for (struct handle_search search = handle_search_start(handles, key);;) {
        struct handle *handle = __atomic_load_n(search.link, __ATOMIC_ACQUIRE);
        if (!handle || __atomic_load_n(&handle->key, __ATOMIC_ACQUIRE) == key)
            return handle;
        handle_search_step(&search, handle);
    }
}

/* Returns a zeroed record of `size` bytes under this key, in place of any record that the key had.
 * NULL if there is no memory. All records of a table must have the same size. */
void *handle_add(struct handles *handles, uint64_t key, size_t size);

static inline void handle_remove(struct handle *handle)
{
    __atomic_store_n(&handle->key, 0, __ATOMIC_RELEASE);
}

/* Removes the key's record, if it has one. Unlike handle_remove(), this is safe while another
 * thread prunes the table. */
void handle_remove_key(struct handles *handles, uint64_t key);

void handles_clear(struct handles *handles);

/* Removes the records of handles that were closed unseen. This does nothing until enough have been
 * added since the last time, so its cost for each addition stays constant. In a table that is
 * pruned, a record must not be used once its handle has been closed, since it may be another's by
 * then. */
typedef bool handle_test(const void *data, uint64_t key);
void handles_prune_if_due(struct handles *handles, handle_test *is_open, const void *data);

#endif
