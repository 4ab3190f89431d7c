#include "base/map.h"

#include "base/heap.h"
#include "base/text.h"

struct map_entry {
    const char *text;
    uint64_t number;
    size_t value;
};

struct map_slot {
    uint32_t hash;
    uint32_t entry; /* its index plus one; 0 in a free slot */
};

enum {
    FEWEST_SLOTS = 16
};

static uint32_t hash_of_key(uint64_t number, const char *text)
{
    return (uint32_t)(text[0] ? quick_hash_text(number, text) : quick_hash(number, 0));
}

static bool has_key(const struct map_entry *entry, uint64_t number, const char *text)
{
    return entry->number == number && (entry->text == text || same_text(entry->text, text));
}

/* The key's slot, or the free one that it would take. */
static struct map_slot *find(const struct map *map, uint32_t hash, uint64_t number,
                             const char *text)
{
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->entry ||
            (slot->hash == hash && has_key(&map->entries[slot->entry - 1], number, text)))
            return slot;
    }
}

static size_t room_in(size_t capacity)
{
    return capacity / 4 * 3;
}

void map_reserve(struct map *map, size_t count)
{
    if (count <= room_in(map->capacity))
        return;
    if (count > room_in(UINT32_MAX))
        out_of_memory();
    size_t capacity = FEWEST_SLOTS;
    while (count > room_in(capacity))
        capacity *= 2;
    map->entries = reallocate(map->entries, room_in(capacity), sizeof *map->entries);
    struct map_slot *slots = allocate(capacity, sizeof *slots);
    for (size_t i = 0; map->count && i < map->capacity; i++) {
        if (!map->slots[i].entry)
            continue;
        size_t at = map->slots[i].hash;
        while (slots[at & (capacity - 1)].entry)
            at++;
        slots[at & (capacity - 1)] = map->slots[i];
    }
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
}

size_t map_get(const struct map *map, uint64_t number, const char *text)
{
    if (!map->count)
        return MAP_ABSENT;
    const struct map_slot *slot = find(map, hash_of_key(number, text), number, text);
    return slot->entry ? map->entries[slot->entry - 1].value : MAP_ABSENT;
}

size_t map_intern(struct map *map, uint64_t number, const char *text, size_t value)
{
    map_reserve(map, map->count + 1);
    uint32_t hash = hash_of_key(number, text);
    struct map_slot *slot = find(map, hash, number, text);
    if (!slot->entry) {
        map->entries[map->count++] = (struct map_entry){text, number, value};
        *slot = (struct map_slot){hash, (uint32_t)map->count};
    }
    return map->entries[slot->entry - 1].value;
}

void map_prefetch(const struct map *map, uint64_t number, const char *text)
{
    if (map->capacity)
        __builtin_prefetch(&map->slots[hash_of_key(number, text) & (map->capacity - 1)]);
}

void map_clear(struct map *map)
{
    if (map->capacity > FEWEST_SLOTS)
        map_free(map);
    else if (map->count)
        memset(map->slots, 0, FEWEST_SLOTS * sizeof *map->slots);
    map->count = 0;
}

void map_free(struct map *map)
{
    free(map->slots);
    free(map->entries);
    *map = (struct map){0};
}
