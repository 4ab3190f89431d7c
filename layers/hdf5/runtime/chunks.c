/* Finding out why a chunk is read: for the first time, because the cache evicted it, or because the
 * dataset was opened again.
 *
 * A chunk is identified by its address in the file, so only calls that do I/O pay for this. A hash
 * table for each thread and dataset keeps the last access to each chunk. The number of chunks that
 * entered the cache between two accesses tells how large a cache would have avoided the second.
 * When the table has reached its largest size, only a sample of the chunks is tracked, and the
 * counts are scaled up. */
#include "base/text.h"
#include "layers/hdf5/runtime/objects.h"

enum {
    FIRST_SLOTS = 4,
    GROWTH = 4,        /* large, because an outgrown table is never freed */
    MOST_SLOTS = 4096, /* at most half are used; beyond that, chunks are sampled */
    DISTANCE_CLASSES = 32,
};

/* The last access to a chunk. */
struct chunk_access {
    uint64_t key; /* a hash of the chunk's address; 0 in a free slot */
    uint32_t clock;
    uint16_t open_number;
    bool was_stored; /* the access was a write to the file */
};

/* A histogram of reuse distances: how many chunks entered the cache between two accesses to one
 * chunk. */
struct distances {
    uint32_t counts[DISTANCE_CLASSES]; /* one class for each power of two */
    uint32_t longest[DISTANCE_CLASSES];
    uint64_t total;
};

struct chunk_history {
    struct chunk_access *accesses;
    uint32_t slots;
    uint32_t used;
    uint32_t clock;         /* chunks that have entered the cache */
    uint8_t sampling_shift; /* one chunk in 2^sampling_shift is tracked */
    bool has_just_stored;
    struct distances *distances;
};

static bool is_sampled(const struct chunk_history *history, uint64_t key)
{
    return !history->sampling_shift || !(key >> (64 - history->sampling_shift));
}

/* The slot that has this key, or else the free slot where it belongs. */
static struct chunk_access *slot_of(const struct chunk_history *history, uint64_t key)
{
    size_t slot = (key >> 1) % history->slots;
    while (history->accesses[slot].key && history->accesses[slot].key != key)
        slot = (slot + 1) % history->slots;
    return &history->accesses[slot];
}

static void keep_if_sampled(struct chunk_history *history, struct chunk_access access)
{
    if (access.key && is_sampled(history, access.key)) {
        *slot_of(history, access.key) = access;
        history->used++;
    }
}

/* Drops about half of the tracked chunks, and rehashes the rest in place. The pass starts at a free
 * slot, so that no entry is put back beyond where it was. */
static void halve_sample(struct chunk_history *history)
{
    size_t start = (size_t)(slot_of(history, 0) - history->accesses);
    history->sampling_shift++;
    history->used = 0;
    for (size_t i = 1; i < history->slots; i++) {
        struct chunk_access *slot = &history->accesses[(start + i) % history->slots];
        struct chunk_access access = *slot;
        slot->key = 0;
        keep_if_sampled(history, access);
    }
}

static bool make_room(struct chunk_history *history)
{
    struct chunk_history old = *history;
    if (old.slots == MOST_SLOTS) {
        halve_sample(history);
        return true;
    }
    uint32_t slots = old.slots ? GROWTH * old.slots : FIRST_SLOTS;
    struct chunk_access *accesses =
        runtime_has_room() ? runtime_allocate(slots * sizeof *accesses) : NULL;
    if (!accesses)
        return false;
    history->accesses = accesses;
    history->slots = slots;
    history->used = 0;
    for (size_t i = 0; i < old.slots; i++)
        keep_if_sampled(history, old.accesses[i]);
    return true;
}

/* Adds a distance to the histogram. Returns a distance that nine in ten do not exceed. */
static uint32_t add_distance(struct distances *distances, uint32_t distance)
{
    unsigned class = 31 - (unsigned)__builtin_clz(distance | 1);
    distances->counts[class]++;
    distances->longest[class] = GREATER(distances->longest[class], distance);
    distances->total++;
    uint64_t wanted = distances->total - distances->total / 10;
    for (class = 0; class < DISTANCE_CLASSES - 1 && distances->counts[class] < wanted; class ++)
        wanted -= distances->counts[class];
    return distances->longest[class];
}

static void note_reload(struct chunk_history *history, const struct chunk_access *last,
                        const struct dataset *dataset, bool is_for_a_write,
                        struct hdf5_dataset_row *row)
{
    bool is_evicted = last->open_number == dataset->open_number;
    if (is_evicted && dataset->has_cache) {
        row->cache_bytes = dataset->cache_bytes;
        row->cache_slots = dataset->cache_slots;
    }
    uint64_t distance = history->clock - last->clock;
    /* A chunk is written when it leaves the cache, so it entered earlier by as many chunks as the
     * cache holds. */
    if (is_evicted && last->was_stored && row->dataset.chunk_bytes)
        distance += LESSER(row->cache_bytes / row->dataset.chunk_bytes, row->cache_slots);
    distance = LESSER(distance, (uint64_t)history->used << history->sampling_shift);
    count(is_evicted ? &row->evictions : &row->reopenings, UINT64_C(1) << history->sampling_shift);
    count(&row->rewrites, (uint64_t)is_for_a_write << history->sampling_shift);
    if (!history->distances)
        history->distances = runtime_allocate(sizeof(struct distances));
    if (history->distances)
        row->working_set = add_distance(history->distances, (uint32_t)LESSER(distance, UINT32_MAX));
}

void note_chunk(struct dataset_counters *counters, const struct dataset *dataset, uint64_t address,
                enum direction direction, bool is_for_a_write)
{
    if (!counters->history && runtime_has_room())
        counters->history = runtime_allocate(sizeof *counters->history);
    struct chunk_history *history = counters->history;
    bool can_track = history && !dataset->is_catch_all;
    if (can_track && history->used >= history->slots / 2)
        can_track = make_room(history);
    if (!can_track) {
        counters->row->flags |= DATASET_UNFOLLOWED;
        return;
    }
    /* A write that follows a read only evicts a chunk to make room for the one that was read, so
     * the clock does not advance. */
    history->clock += direction == READING || history->has_just_stored;
    history->has_just_stored = direction == WRITING;
    uint64_t key = hash_pair(address, 0) | 1;
    if (!is_sampled(history, key))
        return;
    struct chunk_access *access = slot_of(history, key);
    /* If the program reads a chunk that was last written, that counts as the chunk's first load,
     * not as a reload. */
    if (access->key && direction == READING && (is_for_a_write || !access->was_stored))
        note_reload(history, access, dataset, is_for_a_write, counters->row);
    history->used += !access->key;
    *access =
        (struct chunk_access){key, history->clock, dataset->open_number, direction == WRITING};
}
