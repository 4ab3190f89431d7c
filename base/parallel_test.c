#include "base/parallel.h"

#include "base/heap.h"
#include "base/unit_test.h"

#include <sched.h>
#include <unistd.h>

enum {
    PIECES = 1000
};

static void count_piece(void *counts, size_t index)
{
    ((int *)counts)[index]++;
}

START_TEST(each_piece_is_done_once)
{
    static int counts[PIECES + 1];
    in_parallel(PIECES, count_piece, counts);
    for (size_t i = 0; i <= PIECES; i++)
        ck_assert_int_eq(counts[i], i < PIECES);
}
END_TEST

static void fail_in_one_piece(void *unused, size_t index)
{
    (void)unused;
    if (index == PIECES / 2)
        out_of_memory();
}

static void share_failing_work(void *unused)
{
    in_parallel(PIECES, fail_in_one_piece, unused);
}

START_TEST(a_lack_of_memory_in_any_piece_reaches_the_caller)
{
    ck_assert(!within_memory(share_failing_work, NULL));
}
END_TEST

static void count_run(void *counts, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        count_piece(counts, i);
}

START_TEST(runs_cover_each_item_once)
{
    enum {
        ITEMS = 3 * ITEMS_IN_A_RUN + 5
    };
    static int counts[ITEMS + 1];
    in_parallel_runs(ITEMS, count_run, counts);
    for (size_t i = 0; i <= ITEMS; i++)
        ck_assert_int_eq(counts[i], i < ITEMS);
}
END_TEST

static void add_slowly(void *total, size_t index)
{
    (void)index;
    parallel_lock();
    int before = *(volatile int *)total;
    sched_yield();
    *(volatile int *)total = before + 1;
    parallel_unlock();
}

START_TEST(the_lock_admits_one_thread)
{
    int total = 0;
    in_parallel(PIECES, add_slowly, &total);
    ck_assert_int_eq(total, PIECES);
}
END_TEST

static void fail_with_the_lock(void *entries, size_t index)
{
    (void)index;
    parallel_lock();
    ++*(int *)entries;
    usleep(10000);
    out_of_memory();
}

static void share_work_that_fails_with_the_lock(void *entries)
{
    in_parallel(PIECES, fail_with_the_lock, entries);
}

START_TEST(nobody_follows_a_thread_that_ran_out_of_memory_with_the_lock)
{
    int entries = 0;
    ck_assert(!within_memory(share_work_that_fails_with_the_lock, &entries));
    ck_assert_int_eq(entries, 1);
}
END_TEST

int main(void)
{
    return RUN_TESTS(each_piece_is_done_once, a_lack_of_memory_in_any_piece_reaches_the_caller,
                     runs_cover_each_item_once, the_lock_admits_one_thread,
                     nobody_follows_a_thread_that_ran_out_of_memory_with_the_lock);
}
