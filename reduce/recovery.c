#include "reduce/recovery.h"

#include "base/sys.h"
#include "reduce/checkpoints.h"
#include "reduce/descriptors.h"
#include "reduce/job_directory.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIMEOUT_MILLISECONDS = 2000
};

static bool is_orphan(const char *directory)
{
    struct stat status;
    if (!is_job_directory(directory) || lstat(directory, &status) != 0 ||
        job_directory_is_in_use(directory))
        return false;
    /* A job that is starting has its directory a moment before it has a lock in it. So there must
     * be records as well, and the locks are tested again after those have been seen. */
    path_list contents = list_directory(directory);
    bool has_records = false;
    EACH(path, contents)
        has_records |= ends_with(*path, ".iol") || ends_with(*path, "/" JOB_DESTINATION) ||
                       (ends_with(*path, SPOOL_SUFFIX) && !spool_is_uninitialised(*path) &&
                        !spool_is_of_another_version(*path));
    path_list_free(&contents);
    return has_records && !job_directory_is_in_use(directory);
}

/* Whether the directory is this user's alone. Anybody could have made one of this name, and saved a
 * destination of their choice in it. */
static bool is_private(const char *directory)
{
    struct stat status;
    return lstat(directory, &status) == 0 && S_ISDIR(status.st_mode) && is_users_alone(&status);
}

path_list find_orphans(const struct job *here)
{
    LOCAL_TEXTS(texts);
    char places[JOB_PLACES][JOB_PATH_SIZE];
    const char *ending = format_in(texts, "@%s", here->host);
    path_list orphans = {0};
    for (unsigned place = 0; place < JOB_PLACES; place++) {
        if (!job_distinct_directory(here, place, places) || !is_private(places[place]))
            continue;
        path_list jobs = list_directory(places[place]);
        EACH(directory, jobs) {
            if (ends_with(*directory, ending) && is_orphan(*directory))
                APPEND(orphans, copy_text(*directory));
        }
        path_list_free(&jobs);
    }
    return orphans;
}

bool orphan_has_checkpoints(const char *directory)
{
    LOCAL_TEXTS(texts);
    struct destination destination;
    if (!destination_load(&destination, texts, directory))
        return false;
    return checkpoint_interval(destination.settings) != 0;
}

bool recover(struct recovery *recovery, const char *directory)
{
    LOCAL_TEXTS(texts);
    struct destination destination = {recovery->fallback};
    struct collector collector;
    struct error error;
    destination_load(&destination, texts, directory);
    bool has_succeeded = true;
    bool has_lock = collector_open(&collector, directory, destination, false);
    bool is_in_use = true;
    if (has_lock)
        is_in_use = collector_sweep(&collector);
    if (!is_in_use) {
        has_succeeded = collector_checkpoint(&collector, PUBLISH_RECOVER, &error);
        if (has_succeeded)
            collector_leave(&collector);
        else
            format_in(&recovery->problems, "%s; the job's records stay in %s", error.message,
                      directory);
    }
    if (collector.outcome.path)
        format_in(&recovery->logs, "%s", collector.outcome.path);
    EACH(problem, collector.problems)
        format_in(&recovery->problems, "%s", *problem);
    collector_free(&collector);
    return has_succeeded;
}

void recovery_free(struct recovery *recovery)
{
    text_store_free(&recovery->logs);
    text_store_free(&recovery->problems);
}

/* A child does the work, because an earlier job's file system may hang, or its lock be held, and
 * that must not delay this job. */
void recover_automatically(const struct job *here)
{
    path_list orphans = find_orphans(here);
    int ends[2] = {-1, -1};
    pid_t pid = -1;
    if (orphans.count && pipe2(ends, O_CLOEXEC) == 0)
        pid = fork();
    if (pid == 0) {
        struct recovery recovery = {0};
        close_descriptors(STDIN_FILENO, ends[1]);
        EACH(orphan, orphans) {
            if (orphan_has_checkpoints(*orphan))
                recover(&recovery, *orphan);
        }
        _exit(0);
    }
    path_list_free(&orphans);
    if (ends[0] < 0)
        return;
    close(ends[1]);
    /* The pipe closes when the child exits. */
    bool has_exited = poll(&(struct pollfd){ends[0], POLLIN}, 1, TIMEOUT_MILLISECONDS) > 0;
    if (has_exited && pid > 0)
        waitpid(pid, NULL, 0);
    close(ends[0]);
}
