#include "base/sort.h"

#include "base/heap.h"
#include "base/text.h"
#include "base/unit_test.h"

#include <string.h>

struct item {
    uint64_t numbers[2];
    char text[28];
    uint64_t tie_breaker;
    size_t place; /* before sorting */
};

static struct sort_key key_of(const void *item, const void *unused)
{
    (void)unused;
    const struct item *each = item;
    return (struct sort_key){{each->numbers[0], each->numbers[1]},
                             each->text[0] ? each->text : NULL};
}

static int break_tie(const void *a, const void *b)
{
    return order_of(((const struct item *)a)->tie_breaker, ((const struct item *)b)->tie_breaker);
}

static int compare_plainly(const void *a, const void *b)
{
    const struct item *left = a;
    const struct item *right = b;
    int order = order_of(right->numbers[0], left->numbers[0]);
    if (!order)
        order = order_of(right->numbers[1], left->numbers[1]);
    if (!order)
        order = strcmp(left->text, right->text);
    if (!order)
        order = break_tie(a, b);
    return order ? order : order_of(left->place, right->place);
}

/* Keys are drawn from few values, so that there are ties at every depth. Texts have every length
 * around the ends of words, and bytes above 127. */
static struct item random_item(uint64_t *seed, size_t place)
{
    static const uint64_t numbers[] = {0, 255, 256, UINT64_MAX};
    uint64_t bits = *seed = hash_pair(*seed, 0);
    struct item item = {{numbers[bits % 4], numbers[bits >> 2 & 1]}, "", bits >> 3 & 1, place};
    size_t length = (bits >> 8) % sizeof item.text;
    memset(item.text, 'a', length);
    if (length && bits >> 4 & 1)
        item.text[(bits >> 32) % length] = bits >> 5 & 1 ? '\xe9' : '/';
    return item;
}

START_TEST(items_are_put_in_the_order_that_comparing_them_gives)
{
    uint64_t seed = 1;
    for (size_t count = 0; count < 30000; count += 1 + count / 2) {
        ARRAY(struct item) items = {0};
        ARRAY(struct item) expected = {0};
        for (size_t i = 0; i < count; i++) {
            APPEND(items, random_item(&seed, i));
            APPEND(expected, items.items[i]);
        }
        SORT_BY_KEY(items, key_of, break_tie);
        SORT(expected, compare_plainly);
        size_t misplaced = 0;
        for (size_t i = 0; i < count; i++)
            misplaced += items.items[i].place != expected.items[i].place;
        ck_assert_uint_eq(misplaced, 0);
        free(items.items);
        free(expected.items);
    }
}
END_TEST

START_TEST(equal_items_keep_their_order_without_a_tie_breaker)
{
    ARRAY(struct item) items = {0};
    for (size_t i = 0; i < 1000; i++)
        APPEND(items, (struct item){{i % 2}, "same", 1000 - i, i});
    SORT_BY_KEY(items, key_of);
    for (size_t i = 0; i < 500; i++) {
        ck_assert_uint_eq(items.items[i].place, 2 * i + 1);
        ck_assert_uint_eq(items.items[500 + i].place, 2 * i);
    }
    free(items.items);
}
END_TEST

int main(void)
{
    return RUN_TESTS(items_are_put_in_the_order_that_comparing_them_gives,
                     equal_items_keep_their_order_without_a_tie_breaker);
}
