/* Tests how the records of a job's hosts become one log. The hosts' processes are made up. */
#include "model/participants.h"
#include "records/files_test.h"
#include "reduce/ownership.h"
#include "reduce/publish.h"
#include "reduce/staging.h"

#include <sys/inotify.h>

static struct log read_log(const char *path)
{
    struct log log = {0};
    struct error error;
    ck_assert_msg(log_read(&log, path, &error), "%s", error.message);
    return log;
}

/* Publishes one process to job.iol, and returns how many processes that log then has. */
static size_t publish_one(struct process_row process)
{
    const char *path = scratch_path("job.iol");
    made_up_process(process);
    ck_assert(
        publish(&(struct publisher){{path}}, made_up_log(), PUBLISH_NO_WAIT, &(struct error){{0}})
            .path);
    log_free(made_up_log());
    return read_log(path).processes.count;
}

START_TEST(hosts_add_to_their_jobs_log_and_replace_anothers)
{
    struct error error;
    ck_assert(destination_is_writable(&(struct destination){scratch_path("job.iol")}, &error));
    ck_assert(
        !destination_is_writable(&(struct destination){scratch_path("absent/job.iol")}, &error));
    ASSERT_HAS(error.message, "absent");
    ck_assert_uint_eq(publish_one((struct process_row){.job = 1, .host.text = "a"}), 1);
    ck_assert_uint_eq(publish_one((struct process_row){.job = 1, .host.text = "b"}), 2);
    ck_assert_uint_eq(publish_one((struct process_row){.job = 2, .started = 99 * SECOND}), 1);
}
END_TEST

/* Publishes the first of two ranks, which moved no data. Returns whether that left a log. */
static bool leaves_a_log(bool has_published)
{
    struct publisher publisher = {{scratch_path(""), (char *[]){"IOLEDGER_SKIP_BELOW=1M", NULL}},
                                  .has_published = has_published};
    made_up_afresh();
    PROCESS(.job = 1, .step = 2, .ranks = 2);
    return publish(&publisher, made_up_log(), PUBLISH_NO_WAIT, &(struct error){{0}}).path;
}

START_TEST(a_job_that_another_host_has_skipped_stays_skipped)
{
    ck_assert(!leaves_a_log(true));
    ck_assert(leaves_a_log(false));
}
END_TEST

int main(void)
{
    return RUN_TESTS(hosts_add_to_their_jobs_log_and_replace_anothers,
                     a_job_that_another_host_has_skipped_stays_skipped);
}
