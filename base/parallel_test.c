#include "base/parallel.h"

#include "base/heap.h"
#include "base/unit_test.h"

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

int main(void)
{
    return RUN_TESTS(each_piece_is_done_once, a_lack_of_memory_in_any_piece_reaches_the_caller);
}
