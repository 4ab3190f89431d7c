#include "runtime/core/handles.h"

#include "base/heap.h"
#include "base/sys.h"
#include "base/unit_test.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    KEYS = 200000,
    THREADS = 4,
};

struct record {
    struct handle handle;
    uint64_t value;
};

static struct handles table;
static atomic_size_t records_made;

void *runtime_allocate(size_t size)
{
    records_made++;
    return allocate(size, 1);
}

/* HDF5 numbers the ids of one type in turn. */
static uint64_t id_number(uint64_t number)
{
    return UINT64_C(5) << 56 | number;
}

static void add(uint64_t key)
{
    struct record *record = handle_add(&table, key, sizeof *record);
    record->value = ~key;
}

static bool is_there(uint64_t key)
{
    const struct record *record = handle_find(&table, key);
    return record && record->value == ~key;
}

static size_t steps_to(uint64_t key)
{
    size_t steps = 1;
    for (struct handle_search search = handle_search_start(&table, key); (*search.link)->key != key;
         steps++)
        handle_search_step(&search, *search.link);
    return steps;
}

START_TEST(each_of_many_open_handles_is_found_in_a_few_steps)
{
    size_t most_steps = 0;
    size_t wrong = 0;
    for (uint64_t i = 0; i < KEYS; i++)
        add(id_number(i));
    for (uint64_t i = 0; i < KEYS; i++) {
        wrong += !is_there(id_number(i)) || handle_find(&table, id_number(KEYS + i));
        most_steps = GREATER(most_steps, steps_to(id_number(i)));
    }
    ck_assert_uint_eq(wrong, 0);
    /* A bucket has 3,125 of them, and six full levels of its tree hold 1,365. */
    ck_assert_uint_le(most_steps, 10);

    handles_clear(&table);
    for (uint64_t i = 0; i < KEYS; i++)
        wrong += is_there(id_number(i));
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(the_records_of_closed_handles_are_used_again)
{
    enum {
        OPEN = 10000
    };
    records_made = 0;
    for (uint64_t i = 0; i < 100 * (uint64_t)OPEN; i++) {
        add(id_number(i));
        if (i >= OPEN)
            handle_remove(handle_find(&table, id_number(i - OPEN)));
    }
    ck_assert_uint_le(records_made, 3 * (size_t)OPEN);
}
END_TEST

static size_t tests_made;

/* Every hundredth handle stays open. */
static bool is_open(const void *data, uint64_t key)
{
    (void)data;
    tests_made++;
    return (key - id_number(0)) % 100 == 0;
}

START_TEST(handles_that_were_closed_unseen_are_pruned_at_a_constant_cost)
{
    enum {
        ADDED = 1000000
    };
    static struct handles pruned;
    records_made = 0;
    for (uint64_t i = 0; i < ADDED; i++) {
        handle_add(&pruned, id_number(i), sizeof(struct record));
        handles_prune_if_due(&pruned, is_open, NULL);
    }
    size_t lost = 0;
    for (uint64_t i = 0; i < ADDED; i += 100)
        lost += !handle_find(&pruned, id_number(i));
    ck_assert_uint_eq(lost, 0);
    ck_assert_uint_le(records_made, ADDED / 10);
    ck_assert_uint_le(tests_made, 2 * (size_t)ADDED);
}
END_TEST

/* Adds keys that no other thread has, and removes every second one. */
static void *add_and_remove(void *first)
{
    for (uint64_t i = *(uint64_t *)first; i < KEYS; i += THREADS) {
        add(id_number(i));
        if (i / THREADS % 2)
            handle_remove(handle_find(&table, id_number(i)));
    }
    return NULL;
}

START_TEST(threads_do_not_lose_each_others_handles)
{
    pthread_t threads[THREADS];
    uint64_t firsts[THREADS];
    handles_clear(&table);
    for (size_t i = 0; i < THREADS; i++) {
        firsts[i] = i;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, add_and_remove, &firsts[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    size_t wrong = 0;
    for (uint64_t i = 0; i < KEYS; i++)
        wrong += is_there(id_number(i)) == (i / THREADS % 2 == 1);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

int main(void)
{
    return RUN_TESTS(each_of_many_open_handles_is_found_in_a_few_steps,
                     the_records_of_closed_handles_are_used_again,
                     handles_that_were_closed_unseen_are_pruned_at_a_constant_cost,
                     threads_do_not_lose_each_others_handles);
}
