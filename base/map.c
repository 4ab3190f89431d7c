#include "base/map.h"

#include "base/heap.h"
#include "base/text.h"

struct map_slot {
    const char *text; /* NULL in a free slot */
    uint64_t number;
    uint64_t hash;
    size_t value;
};

static struct map_slot *find(const struct map *map, const struct map_slot *key)
{
    for (size_t at = key->hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->text || (slot->hash == key->hash && slot->number == key->number &&
                            same_text(slot->text, key->text)))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    larger.slots = allocate(larger.capacity, sizeof *larger.slots);
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].text)
            *find(&larger, &map->slots[i]) = map->slots[i];
    }
    free(map->slots);
    *map = larger;
}

size_t map_get(const struct map *map, uint64_t number, const char *text)
{
    if (!map->count)
        return MAP_ABSENT;
    const struct map_slot *slot =
        find(map, &(struct map_slot){text, number, hash_text(number, text), 0});
    return slot->text ? slot->value : MAP_ABSENT;
}

size_t map_intern(struct map *map, uint64_t number, const char *text, size_t value)
{
    if (4 * (map->count + 1) > 3 * map->capacity)
        grow(map);
    struct map_slot entry = {text, number, hash_text(number, text), value};
    struct map_slot *slot = find(map, &entry);
    if (!slot->text) {
        *slot = entry;
        map->count++;
    }
    return slot->value;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
