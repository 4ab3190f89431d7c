/* Tests that a map keeps the first value of each key as it grows, and forgets all when cleared. */
#include "base/map.h"
#include "base/unit_test.h"

static const char *const words[] = {"", "a", "ab", "a rather long text"};

enum {
    WORDS = sizeof words / sizeof *words,
    KEYS = 5000,
};

START_TEST(a_map_keeps_each_keys_first_value_as_it_grows)
{
    struct map map = {0};
    for (size_t key = 0; key < KEYS; key++) {
        ck_assert_uint_eq(map_get(&map, key / WORDS, words[key % WORDS]), MAP_ABSENT);
        ck_assert_uint_eq(map_intern(&map, key / WORDS, words[key % WORDS], 3 * key), 3 * key);
    }
    for (size_t key = 0; key < KEYS; key++)
        ck_assert_uint_eq(map_intern(&map, key / WORDS, words[key % WORDS], 1), 3 * key);
    ck_assert_uint_eq(map.count, KEYS);
    ck_assert_uint_eq(map_get(&map, 1, (char[]){"ab"}), 3 * ((size_t)WORDS + 2));
    map_free(&map);
}
END_TEST

START_TEST(a_cleared_map_is_empty_whatever_its_size)
{
    struct map map = {0};
    for (size_t count = 1; count < 100; count++) {
        for (size_t key = 0; key < count; key++)
            ck_assert_uint_eq(map_intern(&map, key, "", count), count);
        map_clear(&map);
        ck_assert_uint_eq(map.count, 0);
    }
    map_free(&map);
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_map_keeps_each_keys_first_value_as_it_grows,
                     a_cleared_map_is_empty_whatever_its_size);
}
