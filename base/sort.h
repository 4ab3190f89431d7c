/* Sorting a long array of large items, such as a million files or datasets.
 *
 * qsort() would visit two items, and often two strings, for each of its many comparisons, and
 * nearly every visit would miss the cache. Here eight bytes of each item's key are copied out and
 * sorted by radix. Only the items that agree in those are asked for the next eight. */
#ifndef IOLEDGER_BASE_SORT_H
#define IOLEDGER_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Items are ordered by the first number, then by the second, each with the largest first, and then
 * by the text, as strcmp() has it. */
struct sort_key {
    uint64_t numbers[2];
    const char *text; /* may be NULL, for "" */
};

struct ordering {
    struct sort_key (*key_of)(const void *item, const void *data);
    /* Orders items with equal keys. If this is NULL, or gives 0, they keep their order. */
    int (*break_tie)(const void *a, const void *b);
    const void *data;
};

void sort_by_key(void *items, size_t count, size_t item_size, struct ordering ordering);

/* Sorts an ARRAY. The other arguments are the members of an ordering. */
#define SORT_BY_KEY(array, ...) \
    sort_by_key((array).items, (array).count, sizeof *(array).items, (struct ordering){__VA_ARGS__})

#endif
