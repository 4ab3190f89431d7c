/* Tests the way from spools to a log. Forked children play the ranks: each writes a real spool in a
 * temporary directory, and then exits, is killed or stops. */
#include "job/enrolment.h"
#include "model/profile.h"
#include "records/made_up_test.h"
#include "reduce/collector.h"
#include "reduce/publish.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char top[] = "/tmp/ioledger-test-XXXXXX";
static text_store texts;
static struct job job;

static const char *here(const char *name)
{
    return format_in(&texts, "%s/%s", top, name);
}

static void begin(const char *log)
{
    ck_assert(mkdtemp(top));
    job_describe(&job, (char *[]){(char *)format_in(&texts, "IOLEDGER_SPOOL_DIR=%s", top), NULL},
                 here(log));
    job_key_anew(&job);
    ck_assert_int_eq(job_make_directory(&job, 0), 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void end(void)
{
    ck_assert_int_eq(nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void ignore(const char *problem, int error)
{
    (void)problem, (void)error;
}

/* Records that two threads each wrote 100 bytes to a file of 200, and then ends as `ending`
 * says. */
static void be_a_rank(enum ending ending)
{
    struct process_row *process = job_open_spool(&job, CLOCK_KIND_SYSTEM, ignore);
    struct stat status = {0};
    int fd = open(here("out"), O_CREAT | O_WRONLY, 0600);
    if (ftruncate(fd, 200) != 0 || fstat(fd, &status) != 0)
        _exit(1);
    process->program = spool_text("/bin/app");
    spool_add(TABLE_FILE, &(struct file_row){FIRST_FILE_ID, spool_text(here("out")),
                                             .kind = FILE_REGULAR, .flags = FILE_WRITABLE,
                                             .device = status.st_dev, .inode = status.st_ino});
    for (uint64_t thread = 0; thread < 2; thread++) {
        spool_add(TABLE_POSIX,
                  &(struct posix_row){{FIRST_FILE_ID, LAYER_POSIX, .bytes = {0, 100}}});
        spool_add(TABLE_HEAT,
                  &(struct heat_row){LAYER_POSIX, 1024 << thread, .bytes[WRITING][2] = 100});
    }
    spool_add(TABLE_PENDING, &(struct pending_row){.since = spool_start_ticks() + 1,
                                                   .function = spool_text("fsync")});
    if (ending == ENDING_EXITED) {
        process->ending = ending;
        spool_seal();
        _exit(0);
    }
    raise(ending == ENDING_RUNNING ? SIGSTOP : SIGKILL);
}

static pid_t run_rank(uint64_t rank, enum ending ending)
{
    job.rank = (struct rank){rank, 2, .step = 7};
    pid_t pid = fork();
    if (!pid)
        be_a_rank(ending);
    ck_assert_int_eq(waitpid(pid, NULL, WUNTRACED), pid);
    return pid;
}

static struct profile profile_of(struct log *log)
{
    struct profile profile;
    merge_processes(log);
    profile_build(&profile, log, NULL);
    return profile;
}

static struct profile read_profile(const char *path)
{
    struct log *log = allocate(1, sizeof *log);
    struct error error;
    ck_assert_msg(log_read(log, path, &error), "%s", error.message);
    return profile_of(log);
}

static char *published_by(struct collector *collector)
{
    ck_assert(collector_publish(collector, PUBLISH_NO_WAIT));
    return copy_text(collector->outcome.path);
}

START_TEST(threads_and_ranks_add_up_in_the_log)
{
    struct collector collector;
    begin("job.iol");
    collector_open(&collector, job.directory, (struct destination){job.log}, true);
    run_rank(0, ENDING_EXITED);
    run_rank(1, ENDING_CUT_SHORT);
    ck_assert(!collector_has_live_process(&collector) && !collector_sweep(&collector));
    ck_assert_str_eq(published_by(&collector), job.log);
    ck_assert(collector_leave(&collector) && access(job.directory, F_OK) != 0);
    collector_free(&collector);

    struct profile profile = read_profile(job.log);
    const struct profile_file *file = profile.files.items;
    ck_assert(profile.participants.ranks == 2 && profile.participants.cut_short == 1);
    ck_assert(profile.files.count == 1 && file->posix.bytes[WRITING] == 400);
    ck_assert(file->row.final_size == 200 && starts_with(top, file->row.mount_point.text) &&
              file->row.file_system.text[0]);
    union row row;
    struct reader rows = profile.log->processes.items[0].rows;
    ck_assert(next_process_row(&rows, TABLE_HEAT, &row) && row.heat.bin_width == 2048);
    ck_assert(row.heat.bytes[WRITING][1] == 100 && row.heat.bytes[WRITING][2] == 100);
    for (size_t i = 0; i < 2; i++) {
        rows = profile.log->processes.items[i].rows;
        ck_assert_int_eq(next_process_row(&rows, TABLE_PENDING, &row), i == 1);
    }
    end();
}
END_TEST

START_TEST(a_running_process_is_published_as_it_is_and_then_replaced)
{
    struct collector collector;
    begin("");
    collector_open(&collector, job.directory, (struct destination){job.log}, true);
    pid_t pid = run_rank(0, ENDING_RUNNING);
    ck_assert(collector_has_live_process(&collector) && collector_sweep(&collector));
    char *path = published_by(&collector);
    ck_assert(starts_with(path, here("app-")) && !collector_leave(&collector));
    ck_assert_uint_eq(read_profile(path).participants.main->ending, ENDING_RUNNING);

    ck_assert(kill(pid, SIGKILL) == 0 && waitpid(pid, NULL, 0) == pid);
    ck_assert(!collector_sweep(&collector));
    ck_assert_str_eq(published_by(&collector), path);
    struct profile profile = read_profile(path);
    ck_assert(profile.participants.processes == 1 &&
              profile.participants.main->ending == ENDING_CUT_SHORT);
    end();
}
END_TEST

/* Starts a process that has recorded its exit, and has not yet told the collector. */
static pid_t stop_on_the_way_out(void)
{
    pid_t pid = fork();
    if (!pid) {
        job_open_spool(&job, CLOCK_KIND_SYSTEM, ignore)->ending = ENDING_EXITED;
        raise(SIGSTOP);
    }
    ck_assert_int_eq(waitpid(pid, NULL, WUNTRACED), pid);
    return pid;
}

START_TEST(the_last_process_is_waited_for_unless_another_can_pass_on_a_warning)
{
    struct collector collector;
    begin("job.iol");
    collector_open(&collector, job.directory, (struct destination){job.log}, true);
    APPEND(collector.exiting, (uint64_t)run_rank(0, ENDING_EXITED));
    pid_t pid = stop_on_the_way_out();
    bool is_alive_for_nobody = collector_has_live_process(&collector);
    collector.is_awaited = true;
    bool is_alive_for_a_waiter = collector_has_live_process(&collector);
    ck_assert(kill(pid, SIGKILL) == 0 && waitpid(pid, NULL, 0) == pid);
    ck_assert(is_alive_for_nobody && !is_alive_for_a_waiter);
    end();
}
END_TEST

START_TEST(a_damaged_spool_is_named_and_can_be_left_out)
{
    struct error error;
    begin("job.iol");
    run_rank(0, ENDING_EXITED);
    run_rank(1, ENDING_EXITED);
    const char *spool = list_directory(job.directory).items[0];
    int fd = open(spool, O_WRONLY);
    ck_assert_int_eq(pwrite(fd, "damage", 6, sizeof(struct spool_header) + 64), 6);

    ck_assert(!merge_input(&(struct merge){0}, top, &error));
    ASSERT_HAS(error.message, spool);
    ASSERT_HAS(error.message, "checksum");
    struct merge merge = {.salvages = true};
    ck_assert(merge_input(&merge, top, &error) && merge.skipped.count == 1 &&
              merge.finished.count == 1);
    struct profile profile = profile_of(&merge.log);
    ck_assert_uint_eq(profile.files.items[0].posix.bytes[WRITING], 200);
    ck_assert(!participants_is_complete(&profile.participants));
    end();
}
END_TEST

int main(void)
{
    return RUN_TESTS(threads_and_ranks_add_up_in_the_log,
                     a_running_process_is_published_as_it_is_and_then_replaced,
                     the_last_process_is_waited_for_unless_another_can_pass_on_a_warning,
                     a_damaged_spool_is_named_and_can_be_left_out);
}
