#include "base/map.h"

#include "base/heap.h"
#include "base/text.h"

struct map_slot {
    const char *text; /* NULL in a free slot */
    uint64_t number;
    uint64_t hash;
    size_t value;
};

enum {
    FEWEST_SLOTS = 16
};

static uint64_t hash_of_key(uint64_t number, const char *text)
{
    return text[0] ? quick_hash_text(number, text) : quick_hash(number, 0);
}

static struct map_slot *find(const struct map *map, uint64_t hash, uint64_t number,
                             const char *text)
{
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->text || (slot->hash == hash && slot->number == number &&
                            (slot->text == text || same_text(slot->text, text))))
            return slot;
    }
}

static bool has_room(size_t capacity, size_t count)
{
    return 4 * count <= 3 * capacity;
}

void map_reserve(struct map *map, size_t count)
{
    if (has_room(map->capacity, count))
        return;
    struct map larger = {.count = map->count, .capacity = FEWEST_SLOTS};
    while (!has_room(larger.capacity, count))
        larger.capacity *= 2;
    larger.slots = allocate(larger.capacity, sizeof *larger.slots);
    for (const struct map_slot *slot = map->slots; map->count && slot < map->slots + map->capacity;
         slot++) {
        if (slot->text)
            *find(&larger, slot->hash, slot->number, slot->text) = *slot;
    }
    free(map->slots);
    *map = larger;
}

size_t map_get(const struct map *map, uint64_t number, const char *text)
{
    if (!map->count)
        return MAP_ABSENT;
    const struct map_slot *slot = find(map, hash_of_key(number, text), number, text);
    return slot->text ? slot->value : MAP_ABSENT;
}

size_t map_intern(struct map *map, uint64_t number, const char *text, size_t value)
{
    map_reserve(map, map->count + 1);
    uint64_t hash = hash_of_key(number, text);
    struct map_slot *slot = find(map, hash, number, text);
    if (!slot->text) {
        *slot = (struct map_slot){text, number, hash, value};
        map->count++;
    }
    return slot->value;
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
    *map = (struct map){0};
}
