#include "reduce/collector.h"

#include "base/text.h"
#include "job/job.h"
#include "job/schedulers.h"
#include "model/participants.h"
#include "reduce/alarm.h"
#include "reduce/debug_info.h"
#include "reduce/host.h"
#include "reduce/ownership.h"
#include "reduce/replacement.h"
#include "reduce/silent_children.h"
#include "reduce/site_names.h"

#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    /* Spools take memory, so a job of many short processes has them replaced by parts. */
    MOST_SPOOLS_KEPT = 64
};

/* A job's directory is called KEY@HOST, and lies beside that host's plans. */
static void use_kept_names(const char *directory)
{
    LOCAL_TEXTS(texts);
    const char *name = base_name(directory);
    const char *at = strchr(name, '@');
    if (at)
        site_names_keep_in(
            format_in(texts, "%.*s" JOB_PLANS "%s", (int)(name - directory), directory, at + 1));
}

bool collector_open(struct collector *collector, const char *directory,
                    struct destination destination, bool waits)
{
    *collector =
        (struct collector){directory,
                           {destination, raise_alarm},
                           open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
    bool is_locked = flock(collector->lock, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0;
    if (!is_locked && !waits)
        return false;
    struct error error;
    process_list_read(&collector->process_list, directory);
    if (waits) {
        use_kept_names(directory);
        destination_save(&destination, directory);
        if (!destination_check(&destination, &error))
            format_in(&collector->problems, "%s", error.message);
    }
    path_list paths = list_directory(directory);
    EACH(path, paths) {
        collector->have_tasks_ended |= same_text(base_name(*path), JOB_TASKS_ENDED);
        if (!ends_with(*path, ".iol"))
            continue;
        if (!log_read(&collector->log, *path, &error)) {
            format_in(&collector->problems, "%s", error.message);
            merge_note_loss(&collector->log, *path);
        }
    }
    path_list_free(&paths);
    collector->saved = collector->log.processes.count;
    return true;
}

/* A spool's name begins with the id of its process. */
static uint64_t pid_in_name(const char *path)
{
    uint64_t pid = 0;
    parse_number(base_name(path), &pid);
    return pid;
}

/* Returns how the spool says that its process ended, or ENDING_RUNNING if it cannot be read.
 * `is_spilled` is set if some of the records are only in the process's memory. */
static enum ending ending_in(const char *path, bool *is_spilled)
{
    struct spool_reader spool;
    if (!spool_open(&spool, path, &(struct error){{0}}))
        return ENDING_RUNNING;
    enum ending ending = (enum ending)spool.process.ending;
    *is_spilled = spool.header.spilled;
    spool_close(&spool);
    return ending;
}

/* Whether a process whose spool is still locked has finished counting, and is only on its way out.
 * Its spool must say that it has exited, because a process id alone may be another's by now.
 *
 * While another process waits for the log, it need not have told us: a process that left before we
 * were listening could not. Otherwise it is about to tell us, and is the only one who can give the
 * user a warning. One with records in memory may be about to write its spool anew, so it must
 * always have told us. */
static bool is_exiting(const struct collector *collector, const char *path)
{
    if (!collector->exiting.count)
        return false;
    bool has_notified = false;
    EACH(pid, collector->exiting)
        has_notified |= *pid == pid_in_name(path);
    if (spool_is_of_another_version(path))
        return has_notified;
    bool is_spilled = false;
    if (ending_in(path, &is_spilled) != ENDING_EXITED)
        return false;
    return has_notified || (collector->is_awaited && !is_spilled);
}

/* Whether the spool is one that a living process has created, and not yet locked and filled in. */
static bool is_starting(const char *path)
{
    struct stat status;
    if (!spool_is_uninitialised(path) || stat(path, &status) != 0)
        return false;
    return host_has_process(pid_in_name(path), (uint64_t)(status.st_mtime + 1) * NANOSECONDS);
}

static bool is_alive(const struct collector *collector, const char *path)
{
    return spool_is_locked(path) ? !is_exiting(collector, path) : is_starting(path);
}

static bool is_new_spool(const struct collector *collector, const char *path)
{
    return ends_with(path, SPOOL_SUFFIX) && map_get(&collector->known, 0, path) == MAP_ABSENT;
}

static bool is_noted_as_child(const struct log *log, uint64_t pid)
{
    EACH(process, log->processes) {
        struct child_row child;
        for (struct reader rows = rows_of_table(process, TABLE_CHILD);
             next_process_row(&rows, TABLE_CHILD, &child);) {
            if (child.pid == pid)
                return true;
        }
    }
    return false;
}

/* Adds a placeholder for each process whose spool is of another version. None is needed if a
 * profiled process started it: that parent's child row gives a better one, which names the
 * program. */
static void note_other_releases(const struct collector *collector, struct log *log)
{
    EACH(path, collector->other_versions) {
        if (!is_noted_as_child(log, pid_in_name(*path)))
            merge_note_other_release(log, *path,
                                     strtoull(base_name(collector->directory), NULL, 16),
                                     strrchr(collector->directory, '@') + 1);
    }
}

/* True if the spool is of another version of ioledger. Such spools are remembered, and the user is
 * told of the first. */
static bool skip_if_other_version(struct collector *collector, const char *path)
{
    if (!spool_is_of_another_version(path))
        return false;
    EACH(known, collector->other_versions) {
        if (same_text(*known, path))
            return true;
    }
    if (!collector->other_versions.count)
        format_in(&collector->problems,
                  "%s is the spool of another version of ioledger, and is left in place", path);
    APPEND(collector->other_versions, copy_text(path));
    return true;
}

static void harvest(struct collector *collector, char *const *paths, size_t count, struct log *log)
{
    if (!count)
        return;
    struct merge merge = {*log, HARVEST_WITH_PROGRAMS, .salvages = true, .copy = collector->copy,
                          .sampler = collector->sampler};
    merge.copy.flags |= collector->have_tasks_ended ? PROCESS_LEFT_BEHIND : 0;
    collector->is_current = false;
    merge_spools(&merge, paths, count);
    site_names_save();
    *log = merge.log;
    EACH(problem, merge.skipped)
        format_in(&collector->problems, "%s", *problem);
    text_store_free(&merge.skipped);
    const char *problem = debug_info_take_problem();
    if (problem)
        format_in(&collector->problems, "%s", problem);
}

/* Removes the spools that have been read. Their records must be safe elsewhere. */
static void forget_harvested(struct collector *collector)
{
    EACH(path, collector->harvested)
        unlink(*path);
    map_free(&collector->known);
    path_list_free(&collector->harvested);
    collector->saved = collector->log.processes.count;
}

/* Replaces the spools that have been read by one part file in the job's directory. */
static void save_part(struct collector *collector)
{
    struct log part = {.processes = {collector->log.processes.items + collector->saved,
                                     collector->log.processes.count - collector->saved}};
    char *path =
        format_text("%s/part-%016" PRIx64 ".iol", collector->directory, sys_clock(CLOCK_REALTIME));
    if (log_write(&part, path, &(struct error){{0}}))
        forget_harvested(collector);
    free(path);
}

void collector_note_tasks_ended(struct collector *collector)
{
    save_part(collector);
    int fd = openat(collector->lock, JOB_TASKS_ENDED, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    collector->have_tasks_ended = true;
}

bool collector_has_live_process(const struct collector *collector)
{
    path_list paths = list_directory(collector->directory);
    bool has_live_process = false;
    EACH(path, paths) {
        if (is_new_spool(collector, *path) && is_alive(collector, *path)) {
            has_live_process = true;
            break;
        }
    }
    path_list_free(&paths);
    return has_live_process;
}

/* Reads the spools of the processes that have ended, and returns how many there were. */
static size_t sweep_once(struct collector *collector, bool *has_live_process)
{
    path_list paths = list_directory(collector->directory);
    ARRAY(char *) ended = {0};
    EACH(path, paths) {
        if (!is_new_spool(collector, *path))
            continue;
        if (is_alive(collector, *path))
            *has_live_process = true;
        else if (!skip_if_other_version(collector, *path))
            APPEND(ended, *path);
    }
    for (size_t done = 0; done < ended.count;) {
        size_t room = MOST_SPOOLS_KEPT - collector->harvested.count % MOST_SPOOLS_KEPT;
        size_t end = LESSER(done + room, ended.count);
        harvest(collector, ended.items + done, end - done, &collector->log);
        for (; done < end; done++) {
            char *kept = copy_text(ended.items[done]);
            APPEND(collector->harvested, kept);
            map_intern(&collector->known, 0, kept, 0);
        }
        /* Once the job is over its log is written, which a part would only delay. */
        if (collector->harvested.count % MOST_SPOOLS_KEPT == 0 && *has_live_process)
            save_part(collector);
    }
    free(ended.items);
    path_list_free(&paths);
    return ended.count;
}

bool collector_sweep(struct collector *collector)
{
    bool has_live_process = false;
    process_list_read(&collector->process_list, collector->directory);
    sweep_once(collector, &has_live_process);
    /* Finding no living process is not yet proof that the job is over. Between exec and its new
     * spool a process is alive and has none. And a process may have started another between our
     * listing and its own end, so the listing is repeated until it shows nothing new. */
    while (!has_live_process) {
        if (has_silent_child_running(&collector->log))
            has_live_process = true;
        else if (sweep_once(collector, &has_live_process) == 0)
            break;
    }
    collector->exiting.count = 0;
    return has_live_process;
}

/* Fills `log` with all that this host knows: the ended processes, whose rows are borrowed, a copy
 * of every spool that no sweep has read, and placeholders for processes without a spool. True if
 * there were any such copies, which are mostly of running processes. */
static bool take_snapshot(struct collector *collector, struct log *log)
{
    log_borrow(log, &collector->log);
    /* A process joins the process list after it has made its spool. The list is read first, so
     * every process on it that has a spool is in the listing below. */
    process_list_read_all(&collector->process_list, collector->directory);
    path_list paths = list_directory(collector->directory);
    ARRAY(char *) unread = {0};
    EACH(path, paths) {
        if (is_new_spool(collector, *path) && !skip_if_other_version(collector, *path))
            APPEND(unread, *path);
    }
    harvest(collector, unread.items, unread.count, log);
    free(unread.items);
    path_list_free(&paths);
    bool has_more = log->processes.count > collector->log.processes.count;
    note_other_releases(collector, log);
    process_list_add_lost(&collector->process_list, collector->directory, log);
    harvest_silent_children(log);
    return has_more;
}

/* Whether it is enough to stage this host's part. An `ioledger run` outside a Slurm step returns
 * after the step, and then merges all the step's parts at once. But if anything has gone wrong, it
 * may not live to do so. */
static bool may_leave_merging_to_run(const struct collector *collector, const struct log *log)
{
    bool has_gone_well = !collector->is_in_trouble;
    EACH(process, log->processes)
        has_gone_well &= !how_cut_short(&process->row);
    return has_gone_well && is_slurm_step(collector->publisher.destination.settings) &&
           awaits_run_command(log);
}

/* Whether a checkpoint has nothing worth publishing yet. A host that has only the launcher would
 * take the job's lock for nothing, and may be killed while it holds it. And a job that the settings
 * would skip so far may never need a log. */
static bool is_too_early_to_publish(const struct collector *collector, const struct log *log)
{
    const struct destination *destination = &collector->publisher.destination;
    bool has_only_launchers = true;
    EACH(process, log->processes)
        has_only_launchers &= (process->row.flags & PROCESS_LAUNCHER) != 0;
    return has_only_launchers ||
           (!collector->publisher.has_published && destination_is_directory(destination) &&
            destination_skips(destination, log, false));
}

static bool publish_snapshot(struct collector *collector, const struct publisher *publisher,
                             enum publish_mode mode, struct error *error)
{
    struct log log = {0};
    bool has_running = take_snapshot(collector, &log);
    merge_processes(&log);
    bool is_premature =
        has_running && mode == PUBLISH_NO_WAIT && is_too_early_to_publish(collector, &log);
    if (mode == PUBLISH_NO_WAIT && may_leave_merging_to_run(collector, &log))
        mode = PUBLISH_STAGE_ONLY;
    else if (mode == PUBLISH_NO_WAIT && collector->is_in_trouble)
        mode = PUBLISH_WAIT_FOR_MERGE;
    bool is_wanted = log.processes.count && !is_premature;
    struct publication outcome = {.is_safe = true};
    if (is_wanted)
        outcome = publish(publisher, &log, mode, error);
    publication_free(&collector->outcome);
    log_free(&collector->published);
    collector->outcome = outcome;
    collector->published = log;
    if (is_wanted && outcome.is_safe) {
        collector->publisher.has_published = true;
        collector->is_current = !has_running;
    }
    return outcome.is_safe;
}

bool collector_checkpoint(struct collector *collector, enum publish_mode mode, struct error *error)
{
    bool is_needless =
        collector->is_current && mode == PUBLISH_NO_WAIT && !collector_has_live_process(collector);
    if (is_needless)
        return true;
    return publish_snapshot(collector, &collector->publisher, mode, error);
}

/* Tells the user if the log could not have the name that they chose. */
static void explain_other_name(struct collector *collector)
{
    const char *target = collector->publisher.destination.target;
    const char *path = collector->outcome.path;
    if (!path || ends_with(target, "/") || same_text(path, target))
        return;
    if (is_log_file(target) && !is_written_by_job(target, &collector->published))
        format_in(&collector->problems,
                  "%s is the log of another job that ran at the same time, so this one's is %s",
                  target, path);
    else
        format_in(&collector->problems,
                  "%s is a file of the job's, so it is kept, and the log is %s", target, path);
}

bool collector_publish(struct collector *collector, enum publish_mode mode)
{
    LOCAL_TEXTS(texts);
    struct error error;
    if (collector_checkpoint(collector, mode, &error)) {
        explain_other_name(collector);
        return true;
    }
    format_in(&collector->problems, "%s", error.message);
    struct publisher beside = collector->publisher;
    beside.destination = (struct destination){
        format_in(texts, "%.*s", (int)(base_name(collector->directory) - collector->directory),
                  collector->directory)};
    if (publish_snapshot(collector, &beside, PUBLISH_WAIT_FOR_LOCK, &error))
        return true;
    format_in(&collector->problems, "there is no log; to make one, run: ioledger merge -o LOG %s",
              collector->directory);
    return false;
}

bool collector_leave(struct collector *collector)
{
    process_list_clear(&collector->process_list, collector->directory);
    forget_harvested(collector);
    path_list paths = list_directory(collector->directory);
    bool is_empty = true;
    EACH(path, paths) {
        if (!ends_with(*path, SPOOL_SUFFIX))
            continue;
        /* Only the spool of another version, whose process has ended, may be left behind. */
        bool is_of_other_version = skip_if_other_version(collector, *path);
        if (!is_of_other_version || is_alive(collector, *path))
            is_empty = false;
    }
    EACH(path, paths) {
        if (is_empty && !ends_with(*path, SPOOL_SUFFIX))
            unlink(*path);
    }
    path_list_free(&paths);
    if (!is_empty)
        return false;
    if (collector->other_versions.count)
        return true;
    if (rmdir(collector->directory) != 0 && errno == ENOTEMPTY) {
        /* A process has arrived since the listing, and the saved destination was just removed. */
        destination_save(&collector->publisher.destination, collector->directory);
        return false;
    }
    return true;
}

void collector_free(struct collector *collector)
{
    if (collector->lock >= 0)
        close(collector->lock);
    process_list_free(&collector->process_list);
    log_free(&collector->published);
    log_free(&collector->log);
    publication_free(&collector->outcome);
    map_free(&collector->known);
    path_list_free(&collector->harvested);
    path_list_free(&collector->other_versions);
    free(collector->exiting.items);
    text_store_free(&collector->problems);
}
