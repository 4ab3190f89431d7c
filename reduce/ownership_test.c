/* Tests, on made-up logs, how a job judges whose log it has found, and whether a log is
 * complete. */
#include "records/made_up_test.h"
#include "reduce/ownership.h"

/* Judges the first made-up process as the log that was found, and the second as ours. Then clears
 * both. */
static enum log_owner owner_of_first_log(void)
{
    struct log_process *both = made_up_log()->processes.items;
    enum log_owner owner =
        owner_of(&(struct log){.processes = {both + 1, 1}}, &(struct log){.processes = {both, 1}});
    made_up_afresh();
    return owner;
}

START_TEST(a_log_is_replaced_only_if_its_job_was_over)
{
    PROCESS(.job = 1);
    PROCESS(.job = 2, .started = 20 * SECOND);
    ck_assert_int_eq(owner_of_first_log(), OWNER_EARLIER_JOB);
    PROCESS(.job = 1);
    PROCESS(.job = 2, .started = 5 * SECOND);
    ck_assert_int_eq(owner_of_first_log(), OWNER_CONCURRENT_JOB);
    for (uint64_t flags = 0; flags <= PROCESS_WARNED; flags += PROCESS_WARNED) {
        PROCESS(.job = 1, .copy_interval = 60 * SECOND, .flags = flags);
        PROCESS(.job = 2, .started = 20 * SECOND);
        made_up_log()->processes.items[0].row.ending = ENDING_RUNNING;
        ck_assert_int_eq(owner_of_first_log(), flags ? OWNER_EARLIER_JOB : OWNER_CONCURRENT_JOB);
    }
}
END_TEST

/* Whether the first made-up process takes a digest with these two entries for an earlier job's. */
static bool is_earlier(const char *job, const char *ended)
{
    byte_array digest = {0};
    append_bytes(&digest, job, strlen(job) + 1);
    append_bytes(&digest, ended, strlen(ended) + 1);
    bool answer = is_digest_of_earlier_job(made_up_log(), digest);
    free(digest.items);
    return answer;
}

START_TEST(a_digest_settles_only_that_another_job_was_over)
{
    PROCESS(.job = 2, .started = 20);
    ck_assert(is_earlier("job=1", "ended=20"));
    ck_assert(!is_earlier("job=1", "ended=21") && !is_earlier("job=2", "ended=19"));
    ck_assert(!is_earlier("job=1", "") && !is_earlier("", "ended=19"));
    made_up_afresh();
    PROCESS(.job = 2, .started = 20);
    ROW(SUBMISSION, submission, .job.text = "77", .restarts = 1);
    ck_assert(!is_earlier("job=1", "ended=19"));
}
END_TEST

START_TEST(a_key_that_recurs_is_another_jobs_only_with_a_rank_that_recurs)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        PROCESS(.job = 1, .ranks = 2);
        PROCESS(.job = 1, .rank = rank, .ranks = 2, .started = 20 * SECOND,
                .flags = PROCESS_KEY_MAY_RECUR);
        ck_assert_int_eq(owner_of_first_log(), rank ? OWNER_SAME_JOB : OWNER_EARLIER_JOB);
    }
}
END_TEST

START_TEST(a_requeued_job_knows_its_earlier_start)
{
    for (uint64_t start = 0; start < 2; start++) {
        PROCESS(.job = 1 + start, .started = (1 + 20 * start) * SECOND);
        ROW(SUBMISSION, submission, .job.text = "77", .restarts = start);
    }
    ck_assert_int_eq(owner_of_first_log(), OWNER_EARLIER_START);
}
END_TEST

START_TEST(a_log_is_settled_when_nobody_can_add_to_it)
{
    PROCESS(.rank = 0, .ranks = 2, .step = 8, .flags = PROCESS_WATCHED);
    ck_assert(completeness_of(made_up_log()).awaits_hosts &&
              !has_final_counts_of_step(made_up_log(), 8));
    PROCESS(.rank = 1, .ranks = 2, .step = 8, .flags = PROCESS_WATCHED, .host.text = "b");
    struct completeness completeness = completeness_of(made_up_log());
    ck_assert(!completeness.awaits_hosts && !completeness.is_settled &&
              awaits_run_command(made_up_log()));
    PROCESS(.flags = PROCESS_LAUNCHER | PROCESS_WRAPPER);
    ck_assert(completeness_of(made_up_log()).is_settled &&
              has_final_counts_of_step(made_up_log(), 8));

    struct process_row *rank = &made_up_log()->processes.items[1].row;
    rank->ending = ENDING_RUNNING;
    ck_assert(!completeness_of(made_up_log()).is_settled &&
              !has_final_counts_of_step(made_up_log(), 8));
    rank->flags |= PROCESS_WARNED;
    ck_assert(!completeness_of(made_up_log()).is_settled &&
              has_final_counts_of_step(made_up_log(), 8));
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        a_log_is_replaced_only_if_its_job_was_over, a_digest_settles_only_that_another_job_was_over,
        a_key_that_recurs_is_another_jobs_only_with_a_rank_that_recurs,
        a_requeued_job_knows_its_earlier_start, a_log_is_settled_when_nobody_can_add_to_it);
}
