#include "base/sort.h"

#include "base/heap.h"
#include "base/sys.h"

#include <string.h>

enum {
    NUMBER_WORDS = 2,
    FEWEST_FOR_RADIX = 64,
    BYTE_VALUES = 256,
    ITEMS_PREFETCHED = 8,
    TEXTS_PREFETCHED = 16,
};

/* An item, with the eight bytes of its key by which it is being sorted. */
struct entry {
    uint64_t word;
    char *item;
    const char *text; /* of its key */
};

/* Entries whose keys agree in their first `depth` words. */
struct tie {
    struct entry *entries;
    size_t count;
    size_t depth;
};

/* A key is read as a series of words that sort upwards: its numbers, and then its text. The text
 * must not have ended in an earlier word. */
static uint64_t word_of(struct entry *entry, size_t depth, const struct ordering *ordering)
{
    if (depth < NUMBER_WORDS) {
        struct sort_key key = ordering->key_of(entry->item, ordering->data);
        entry->text = key.text;
        return ~key.numbers[depth];
    }
    const char *text = entry->text ? entry->text + (depth - NUMBER_WORDS) * sizeof(uint64_t) : "";
    uint64_t word = 0;
    for (size_t i = 0; i < sizeof word; i++) {
        word = word << 8 | (unsigned char)*text;
        text += *text != '\0';
    }
    return word;
}

static bool is_last_word(uint64_t word, size_t depth)
{
    return depth >= NUMBER_WORDS && word % BYTE_VALUES == 0;
}

static void sort_by_insertion(struct entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct entry moved = entries[i];
        size_t place = i;
        for (; place && entries[place - 1].word > moved.word; place--)
            entries[place] = entries[place - 1];
        entries[place] = moved;
    }
}

/* Makes one pass for each byte in which some of the words differ. */
static void sort_by_radix(struct entry *entries, size_t count, struct entry *spare)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= entries[i].word ^ entries[0].word;
    struct entry *from = entries;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((differing >> shift) % BYTE_VALUES == 0)
            continue;
        struct entry *to = from == entries ? spare : entries;
        size_t starts[BYTE_VALUES + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].word >> shift) % BYTE_VALUES + 1]++;
        for (size_t byte = 0; byte < BYTE_VALUES; byte++)
            starts[byte + 1] += starts[byte];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].word >> shift) % BYTE_VALUES]++] = from[i];
        from = to;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
}

static int by_tie_breaker(const void *a, const void *b, void *ordering)
{
    const char *left = ((const struct entry *)a)->item;
    const char *right = ((const struct entry *)b)->item;
    int order = ((const struct ordering *)ordering)->break_tie(left, right);
    return order ? order : order_of((uintptr_t)left, (uintptr_t)right);
}

static void sort_entries(struct entry *all, size_t count, struct ordering ordering)
{
    struct entry *spare = count >= FEWEST_FOR_RADIX ? allocate(count, sizeof *spare) : NULL;
    ARRAY(struct tie) ties = {0};
    for (struct tie tie = {all, count};; tie = ties.items[--ties.count]) {
        struct entry *entries = tie.entries;
        for (size_t i = 0; i < tie.count; i++) {
            if (tie.depth >= NUMBER_WORDS && i + TEXTS_PREFETCHED < tie.count)
                __builtin_prefetch(entries[i + TEXTS_PREFETCHED].text);
            entries[i].word = word_of(&entries[i], tie.depth, &ordering);
        }
        if (spare && tie.count >= FEWEST_FOR_RADIX)
            sort_by_radix(entries, tie.count, spare);
        else
            sort_by_insertion(entries, tie.count);
        for (size_t first = 0, end = 0; first < tie.count; first = end) {
            while (end < tie.count && entries[end].word == entries[first].word)
                end++;
            if (end - first == 1)
                continue;
            if (!is_last_word(entries[first].word, tie.depth))
                APPEND(ties, (struct tie){entries + first, end - first, tie.depth + 1});
            else if (ordering.break_tie)
                qsort_r(entries + first, end - first, sizeof *entries, by_tie_breaker, &ordering);
        }
        if (!ties.count)
            break;
    }
    free(ties.items);
    free(spare);
}

/* Starts loading the item that belongs at `place`, and returns the place that it is now in. */
static size_t prefetch_item_for(size_t place, const char *items, const uint32_t *sources,
                                size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(items + sources[place] * size + at);
    return sources[place];
}

/* Moves to each place the item from the place that `sources` has for it. The items are large, so
 * they are moved along the cycles of the permutation, with room for only one more. A place that is
 * done becomes its own source. `ahead` runs along the cycle before the moves, and comes to rest at
 * such a place. */
static void move_items(char *items, uint32_t *sources, size_t count, size_t size, void *room)
{
    for (uint32_t start = 0; start < count; start++) {
        if (sources[start] == start)
            continue;
        memcpy(room, items + start * size, size);
        size_t ahead = start;
        for (int i = 0; i < ITEMS_PREFETCHED; i++)
            ahead = prefetch_item_for(ahead, items, sources, size);
        for (uint32_t to = start; sources[to] != to;) {
            ahead = prefetch_item_for(ahead, items, sources, size);
            uint32_t from = sources[to];
            memcpy(items + to * size, from == start ? room : items + from * size, size);
            sources[to] = to;
            to = from;
        }
    }
}

void sort_by_key(void *items, size_t count, size_t item_size, struct ordering ordering)
{
    if (count < 2)
        return;
    if (count > UINT32_MAX)
        out_of_memory();
    struct entry *entries = allocate(1, count * sizeof *entries + item_size);
    for (size_t i = 0; i < count; i++)
        entries[i].item = (char *)items + i * item_size;
    sort_entries(entries, count, ordering);

    /* Each step along a cycle depends on the one before, so the permutation is made small enough to
     * stay in the cache. It takes the place of the entries that have been read. */
    uint32_t *sources = (uint32_t *)entries;
    for (size_t i = 0; i < count; i++)
        sources[i] = (uint32_t)((size_t)(entries[i].item - (char *)items) / item_size);
    move_items(items, sources, count, item_size, entries + count);
    free(entries);
}
