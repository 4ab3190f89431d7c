/* Tests how the records of a job's hosts become one log. The hosts' processes are made up. */
#include "records/files_test.h"
#include "reduce/publish.h"
#include "reduce/staging.h"

#include <sys/inotify.h>
#include <sys/statfs.h>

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

START_TEST(a_log_that_has_the_inode_of_a_removed_file_is_still_the_jobs_log)
{
    struct stat status;
    ck_assert_uint_eq(publish_one((struct process_row){.job = 1, .host.text = "a"}), 1);
    ck_assert_int_eq(stat(scratch_path("job.iol"), &status), 0);
    PROCESS(.job = 1, .host.text = "b");
    USED("/scratch", .flags = FILE_WRITABLE, .device = status.st_dev, .inode = status.st_ino);
    ck_assert_uint_eq(publish_one((struct process_row){.job = 1, .host.text = "b"}), 3);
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

/* The three parts of a job that was started by `ioledger run srun`, and was killed. The first is
 * `run` itself, and the others are its two ranks, each on a host of its own. */
enum part {
    RUN,
    RANK_0,
    RANK_1
};

static enum ending ranks_ending = ENDING_CUT_SHORT;

static void make_up_part(enum part part)
{
    log_free(made_up_log());
    made_up.processes = part;
    if (part == RUN)
        PROCESS(.job = 1, .flags = PROCESS_LAUNCHER | PROCESS_WRAPPER, .ending = ENDING_CUT_SHORT);
    else
        PROCESS(.job = 1, .step = 2, .rank = part - RANK_0, .ranks = 2, .flags = PROCESS_WATCHED,
                .host.text = part == RANK_0 ? "a" : "b", .ending = ranks_ending);
}

static void publish_part(enum part part, enum publish_mode mode, const char *directory)
{
    struct error error;
    make_up_part(part);
    ck_assert_msg(publish(&(struct publisher){{directory}}, made_up_log(), mode, &error).is_safe,
                  "%s", error.message);
}

static const char *new_directory(const char *name)
{
    const char *path = scratch_path(name);
    ck_assert_int_eq(mkdir(path, 0700), 0);
    return path;
}

/* Checks that the directory holds a log of all three parts, and nothing else. */
static void assert_one_whole_log(const char *directory)
{
    path_list entries = list_directory(directory);
    ck_assert_uint_eq(entries.count, 1);
    ck_assert_uint_eq(read_log(entries.items[0]).processes.count, 3);
    ck_assert(unlink(entries.items[0]) == 0 && rmdir(directory) == 0);
}

START_TEST(recovery_makes_one_whole_log_in_any_order)
{
    for (unsigned order = 0; order < 6; order++) {
        const char *logs = new_directory("logs/");
        for (unsigned i = 0; i < 3; i++)
            publish_part((order + i * (1 + order / 3)) % 3, PUBLISH_RECOVER, logs);
        assert_one_whole_log(logs);
    }
}
END_TEST

START_TEST(ranks_that_end_well_find_the_log_of_a_run_that_has_returned)
{
    const char *logs = new_directory("logs/");
    publish_part(RUN, PUBLISH_WAIT_FOR_LOCK, logs);
    ranks_ending = ENDING_EXITED;
    publish_part(RANK_0, PUBLISH_NO_WAIT, logs);
    publish_part(RANK_1, PUBLISH_NO_WAIT, logs);
    assert_one_whole_log(logs);
}
END_TEST

START_TEST(killed_ranks_find_the_log_of_a_run_that_has_returned)
{
    const char *logs = new_directory("logs/");
    publish_part(RUN, PUBLISH_WAIT_FOR_LOCK, logs);
    publish_part(RANK_0, PUBLISH_NO_WAIT, logs);
    publish_part(RANK_1, PUBLISH_NO_WAIT, logs);
    assert_one_whole_log(logs);
}
END_TEST

/* Stands in for log_progress, and so runs while another turn holds the lock and writes its log. */
static void publish_ranks_meanwhile(const char *activity, uint64_t done, uint64_t total)
{
    (void)activity, (void)done, (void)total;
    log_progress = NULL;
    publish_part(RANK_0, PUBLISH_NO_WAIT, scratch_path("logs/"));
    publish_part(RANK_1, PUBLISH_NO_WAIT, scratch_path("logs/"));
}

START_TEST(a_second_turn_replaces_the_log_of_the_first_under_its_new_name)
{
    const char *logs = new_directory("logs/");
    struct log run = {0};
    make_up_part(RUN);
    log_take_over(&run, made_up_log());
    log_progress = publish_ranks_meanwhile;
    ck_assert(
        publish(&(struct publisher){{logs}}, &run, PUBLISH_WAIT_FOR_LOCK, &(struct error){{0}})
            .is_safe);
    assert_one_whole_log(logs);
}
END_TEST

/* What happens while a host waits for the file server to close its new log, or to rename it. These
 * two functions of libc's are called at those points. */
static void (*before_closing)(void);
static void (*after_renaming)(const char *path);

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int fstatfs(int fd, struct statfs *status)
{
    void (*action)(void) = before_closing;
    before_closing = NULL;
    if (action)
        action();
    return (int)SYS(fstatfs, fd, status);
}

int rename(const char *from, const char *to)
{
    void (*action)(const char *) = after_renaming;
    after_renaming = NULL;
    int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
    if (action)
        action(to);
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void break_lock_and_publish_rank_1(void)
{
    make_up_part(RANK_1);
    ck_assert_int_eq(unlink(staging_for(scratch_path("logs/"), made_up_log(), false).lock_path), 0);
    publish_part(RANK_1, PUBLISH_NO_WAIT, scratch_path("logs/job.iol"));
}

/* The other host has read the directory before this log was there. */
static void overwrite_with_rank_1(const char *path)
{
    ck_assert_int_eq(unlink(path), 0);
    break_lock_and_publish_rank_1();
}

static void publish_rank_0_and_then_run(void)
{
    const char *logs = new_directory("logs/");
    const char *path = scratch_path("logs/job.iol");
    struct log own = {0};
    make_up_part(RANK_0);
    log_take_over(&own, made_up_log());
    ck_assert(
        publish(&(struct publisher){{path}}, &own, PUBLISH_NO_WAIT, &(struct error){{0}}).is_safe);
    ck_assert(!before_closing && !after_renaming);
    publish_part(RUN, PUBLISH_WAIT_FOR_LOCK, path);
    assert_one_whole_log(logs);
}

START_TEST(a_slow_host_does_not_replace_the_log_of_one_that_took_it_for_dead)
{
    before_closing = break_lock_and_publish_rank_1;
    publish_rank_0_and_then_run();
}
END_TEST

START_TEST(a_slow_host_whose_log_may_be_replaced_hands_its_records_in)
{
    after_renaming = overwrite_with_rank_1;
    publish_rank_0_and_then_run();
}
END_TEST

/* A host that is killed between writing the log under a new name and removing the old one leaves
 * two logs, and the new one may have no note. */
START_TEST(recovery_joins_a_log_that_has_no_note_to_one_that_has)
{
    LOCAL_TEXTS(texts);
    const char *logs = new_directory("logs/");
    const char *aside = new_directory("aside/");
    publish_part(RANK_0, PUBLISH_NO_WAIT, logs);
    publish_part(RUN, PUBLISH_WAIT_FOR_LOCK, aside);
    const char *unnoted = list_directory(aside).items[0];
    ck_assert_int_eq(rename(unnoted, format_in(texts, "%s%s", logs, base_name(unnoted))), 0);
    publish_part(RANK_1, PUBLISH_RECOVER, logs);
    assert_one_whole_log(logs);
}
END_TEST

/* Publishes the processes so far, and returns whether a staging directory was made for that. */
static bool takes_the_lock(enum publish_mode mode)
{
    union {
        struct inotify_event event;
        char room[4096];
    } events = {0};
    const char *logs = scratch_path("");
    int watch = inotify_init1(IN_NONBLOCK);
    ck_assert_int_ge(inotify_add_watch(watch, logs, IN_CREATE), 0);
    ck_assert(
        publish(&(struct publisher){{logs}}, made_up_log(), mode, &(struct error){{0}}).is_safe);
    bool has_made_directory = false;
    ssize_t length = read(watch, &events, sizeof events);
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(events.room + at);
        has_made_directory |= (event->mask & IN_ISDIR) != 0;
        at += (ssize_t)(sizeof *event + event->len);
    }
    close(watch);
    return has_made_directory;
}

START_TEST(only_a_host_that_is_sure_to_have_the_whole_job_goes_without_the_lock)
{
    PROCESS(.job = 2);
    ck_assert(!takes_the_lock(PUBLISH_WAIT_FOR_LOCK));
    ck_assert(takes_the_lock(PUBLISH_RECOVER));
    made_up_afresh();
    PROCESS(.job = 3, .ending = ENDING_CUT_SHORT);
    ck_assert(takes_the_lock(PUBLISH_WAIT_FOR_LOCK));
    made_up_afresh();
    PROCESS(.job = 4, .flags = PROCESS_HAS_STATUS, .exit_status = 1);
    ck_assert(takes_the_lock(PUBLISH_WAIT_FOR_LOCK));
    made_up_afresh();
    PROCESS(.job = 5, .flags = PROCESS_LAUNCHER | PROCESS_WRAPPER);
    ck_assert(takes_the_lock(PUBLISH_WAIT_FOR_LOCK));
}
END_TEST

/* Two hosts that wait for a dead host's lock give up on it at the same moment. The later one then
 * removes the lock that the earlier has just taken. */
START_TEST(a_lock_that_is_broken_at_once_is_not_taken_for_held)
{
    make_up_part(RANK_0);
    struct staging earlier = staging_for(scratch_path(""), made_up_log(), false);
    struct staging later = staging_for(scratch_path(""), made_up_log(), false);
    ck_assert_int_eq(staging_try_lock(&earlier), 0);
    ck_assert(unlink(later.lock_path) == 0 && staging_try_lock(&later) == 0);
    staging_unlock(&earlier);
    ck_assert_int_eq(staging_try_lock(&earlier), EEXIST);
}
END_TEST

int main(void)
{
    return RUN_TESTS(hosts_add_to_their_jobs_log_and_replace_anothers,
                     a_log_that_has_the_inode_of_a_removed_file_is_still_the_jobs_log,
                     a_job_that_another_host_has_skipped_stays_skipped,
                     recovery_makes_one_whole_log_in_any_order,
                     a_second_turn_replaces_the_log_of_the_first_under_its_new_name,
                     ranks_that_end_well_find_the_log_of_a_run_that_has_returned,
                     killed_ranks_find_the_log_of_a_run_that_has_returned,
                     a_slow_host_does_not_replace_the_log_of_one_that_took_it_for_dead,
                     a_slow_host_whose_log_may_be_replaced_hands_its_records_in,
                     recovery_joins_a_log_that_has_no_note_to_one_that_has,
                     only_a_host_that_is_sure_to_have_the_whole_job_goes_without_the_lock,
                     a_lock_that_is_broken_at_once_is_not_taken_for_held);
}
