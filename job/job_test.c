#include "job/job.h"

#include "base/unit_test.h"

START_TEST(ranks_come_from_each_launcher)
{
    struct rank rank = rank_from(
        (char *[]){"SLURM_PROCID=9", "SLURM_STEP_ID=0", "PMI_RANK=2", "PMI_SIZE=4", NULL});
    ck_assert(rank.rank == 2 && rank.ranks == 4);
    rank =
        rank_from((char *[]){"SLURM_PROCID=9", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=16", NULL});
    ck_assert(rank.rank == 9 && rank.ranks == 16);
    ck_assert(rank_from((char *[]){"SLURM_PROCID=0", "SLURM_STEP_ID=4294967290", NULL}).ranks == 0);
}
END_TEST

int main(void)
{
    return RUN_TESTS(ranks_come_from_each_launcher);
}
