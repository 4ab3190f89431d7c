/* The index is a series of ever larger hash tables with linear probing, its levels. Nothing ever
 * moves, so no lock is needed, and a key is added by one compare-and-swap.
 *
 * Once a level is full enough, a new key marks the free slot that it would have taken as passed,
 * and goes on to the next level. All threads with one key therefore stop at the same slot. A search
 * of a large index misses the cache in each of its last levels, but those misses overlap, where a
 * tree's would come one after another. */
#include "runtime/core/index.h"

#include "runtime/core/runtime.h"

enum {
    FREE,   /* the key of a slot that ends a search */
    PASSED, /* the key of a slot that sends a search to the next level */
    SMALL_LEVELS = 4,
};

/* The small levels grow fourfold. The others only double, so that less memory lies unused. */
static uint64_t slots_in(unsigned level)
{
    return UINT64_C(1) << (INDEX_FIRST_BITS + level + LESSER(level, (unsigned)SMALL_LEVELS));
}

static struct index_slot *slots_of(const struct index *index, unsigned level)
{
    if (!level)
        return (struct index_slot *)index->first_slots;
    return level < INDEX_LEVELS ? __atomic_load_n(&index->levels[level].slots, __ATOMIC_ACQUIRE)
                                : NULL;
}

static uint64_t stored_form(uint64_t key)
{
    return key > PASSED ? key : ~key;
}

/* The slots that have been passed belong to certain hashes, so each level hashes in its own way. */
static uint64_t first_place(uint64_t key, unsigned level)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> (30 - level)) & (slots_in(level) - 1);
}

/* The slot of this level at which a search for the key stops. `found` receives that slot's key. */
static inline struct index_slot *probe(struct index_slot *slots, unsigned level, uint64_t key,
                                       uint64_t *found)
{
    uint64_t mask = slots_in(level) - 1;
    for (uint64_t at = first_place(key, level);; at = (at + 1) & mask) {
        uint64_t there = __atomic_load_n(&slots[at].key, __ATOMIC_ACQUIRE);
        if (there == key || there <= PASSED) {
            *found = there;
            return &slots[at];
        }
    }
}

/* The key's slot if it is in this level, or else NULL. */
static inline const struct index_slot *find_in(const struct index *index, unsigned level,
                                               uint64_t key)
{
    uint64_t found = FREE;
    const struct index_slot *slot = probe(slots_of(index, level), level, key, &found);
    return found == key ? slot : NULL;
}

/* The search begins with the last level, which has the newest keys and the most room. */
void *index_get(const struct index *index, uint64_t key)
{
    key = stored_form(key);
    unsigned level = __atomic_load_n(&index->last_level, __ATOMIC_ACQUIRE);
    for (unsigned large = SMALL_LEVELS - 1; large < level; large++)
        __builtin_prefetch(&slots_of(index, large)[first_place(key, large)]);
    const struct index_slot *slot = find_in(index, level, key);
    while (!slot && level)
        slot = find_in(index, --level, key);
    return slot ? __atomic_load_n(&slot->value, __ATOMIC_ACQUIRE) : NULL;
}

/* The level's slots, which are allocated if need be. NULL if there is no memory. */
static struct index_slot *reach_level(struct index *index, unsigned level)
{
    struct index_slot *none = NULL;
    if (level < INDEX_LEVELS && !slots_of(index, level))
        __atomic_compare_exchange_n(&index->levels[level].slots, &none,
                                    runtime_allocate(slots_in(level) * sizeof *none), false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    struct index_slot *slots = slots_of(index, level);
    /* Every thread that gets here has passed the level before, so none is skipped. */
    unsigned before = level - 1;
    if (slots && __atomic_load_n(&index->last_level, __ATOMIC_ACQUIRE) < level)
        __atomic_compare_exchange_n(&index->last_level, &before, level, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
    return slots;
}

/* Reserves room for one more key in the level. False if it is full enough. */
static bool take_room(struct index *index, unsigned level)
{
    return __atomic_add_fetch(&index->levels[level].count, 1, __ATOMIC_RELAXED) <=
           slots_in(level) / 8 * 5;
}

/* The key's slot, which is added if need be. NULL if there is no memory. */
static struct index_slot *slot_for(struct index *index, uint64_t key)
{
    for (unsigned level = 0; reach_level(index, level);) {
        uint64_t found = FREE;
        struct index_slot *slot = probe(slots_of(index, level), level, key, &found);
        if (found == key)
            return slot;
        if (found == PASSED)
            level++;
        else /* whichever thread wins the slot, the next probe sees what it has put there */
            __atomic_compare_exchange_n(&slot->key, &found, take_room(index, level) ? key : PASSED,
                                        false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    }
    return NULL;
}

void *index_replace(struct index *index, uint64_t key, void *expected, void *value)
{
    struct index_slot *slot = slot_for(index, stored_form(key));
    if (!slot || __atomic_compare_exchange_n(&slot->value, &expected, value, false,
                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return value;
    return expected; /* which now holds the key's present value */
}

void index_set(struct index *index, uint64_t key, void *value)
{
    struct index_slot *slot = slot_for(index, stored_form(key));
    if (slot)
        __atomic_store_n(&slot->value, value, __ATOMIC_RELEASE);
}
