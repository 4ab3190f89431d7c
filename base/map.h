/* A hash map from a number and a string to an index, with open addressing. It uses the heap, and so
 * is not for the runtime. A structure of all zeros is an empty map. */
#ifndef IOLEDGER_BASE_MAP_H
#define IOLEDGER_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT SIZE_MAX

/* The slots are small, so that those of a large map stay in the cache. The keys and values lie
 * apart, in the order in which they were added. */
struct map {
    struct map_slot *slots;
    struct map_entry *entries;
    size_t count;
    size_t capacity; /* of `slots` */
};

/* The value stored under the key, or MAP_ABSENT. Either half of a key may be left 0 or "". */
size_t map_get(const struct map *map, uint64_t number, const char *text);

/* The value stored under the key, after storing `value` if there was none. The map borrows
 * `text`, which must outlive it. */
size_t map_intern(struct map *map, uint64_t number, const char *text, size_t value);

/* Makes room for so many keys at once, which spares a large map from growing step by step. */
void map_reserve(struct map *map, size_t count);

enum {
    MAP_PREFETCH_DISTANCE = 16 /* keys */
};

/* Starts loading the key's slot. Nearly every search of a large map misses the cache, so a loop
 * over many keys calls this for the one that is MAP_PREFETCH_DISTANCE ahead. */
void map_prefetch(const struct map *map, uint64_t number, const char *text);

/* Empties the map. A small one keeps its memory. */
void map_clear(struct map *map);

void map_free(struct map *map);

#endif
