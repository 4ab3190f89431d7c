#include "runtime/core/index.h"

#include "base/heap.h"
#include "base/unit_test.h"
#include "runtime/core/runtime.h"

#include <pthread.h>

enum {
    KEYS = 200000,
    THREADS = 4,
};

static struct index known;
static bool has_memory = true;

void *runtime_allocate(size_t size)
{
    return has_memory ? allocate(size, 1) : NULL;
}

START_TEST(every_key_keeps_its_last_value_through_all_levels)
{
    static char values[KEYS + 1];
    for (uint64_t key = 0; key < KEYS; key++)
        index_set(&known, key, &values[key]);
    for (uint64_t key = 0; key < KEYS; key += 2)
        index_set(&known, key, &values[key + 1]);
    size_t wrong = 0;
    for (uint64_t key = 0; key < KEYS; key++)
        wrong += index_get(&known, key) != &values[key | 1] || index_get(&known, key + KEYS);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* Offers every key the thread's own array as its value, and notes there the value that it got. */
static void *offer_values(void *data)
{
    void **got = data;
    for (uint64_t key = 0; key < KEYS; key++)
        got[key] = index_replace(&known, key, NULL, got);
    return NULL;
}

START_TEST(threads_that_add_one_key_agree_on_its_value)
{
    static void *got[THREADS][KEYS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, offer_values, (void *)got[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    size_t wrong = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        for (size_t i = 0; i < THREADS; i++)
            wrong += !got[i][key] || got[i][key] != index_get(&known, key);
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(without_memory_the_first_keys_stay_and_later_ones_are_not_kept)
{
    has_memory = false;
    for (uint64_t key = 0; key < 1000; key++)
        ck_assert(index_replace(&known, key, NULL, &known) == &known);
    ck_assert(index_get(&known, 0) == &known && !index_get(&known, 999));
}
END_TEST

int main(void)
{
    return RUN_TESTS(every_key_keeps_its_last_value_through_all_levels,
                     threads_that_add_one_key_agree_on_its_value,
                     without_memory_the_first_keys_stay_and_later_ones_are_not_kept);
}
