#include "reduce/earlier_logs.h"

#include "base/sys.h"
#include "base/text.h"
#include "model/participants.h"
#include "reduce/merge.h"
#include "reduce/ownership.h"
#include "reduce/replacement.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PAUSE = 2000, /* microseconds */
    READ_ATTEMPTS = 3,
};

const char *turn_remember_if_new(struct turn *turn, const char *path)
{
    if (map_get(&turn->is_read, 0, path) != MAP_ABSENT)
        return NULL;
    path = format_in(&turn->texts, "%s", path);
    map_intern(&turn->is_read, 0, path, 0);
    return path;
}

bool turn_read_into_log(struct turn *turn, const char *path)
{
    struct error error;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        if (log_read(turn->log, path, &error))
            return true;
        /* Another user's file is not the job's. */
        if (!errno || errno == ENOENT || errno == EACCES)
            return false;
    }
    turn->read_error = error;
    return false;
}

/* Whether the file is worth reading to see whose log it is. `first` is our first process.
 *
 * A file that was last written before this job began cannot be its log. A requeued job may wait for
 * weeks to start again, though, and must still recognise the log of its earlier start. */
static bool may_be_log_of_job(const char *path, const struct process_row *first)
{
    const uint64_t clock_skew = 86400 * NANOSECONDS;
    struct stat status;
    if (stat(path, &status) != 0)
        return errno != ENOENT;
    if (!S_ISREG(status.st_mode))
        return false;
    bool is_older = (uint64_t)status.st_mtime * NANOSECONDS + clock_skew < first->started;
    return !is_older || submission_of(first).restarts;
}

/* A job that is run again finds its last log, which may be large. The head of that is enough. */
static bool has_digest_of_earlier_job(const char *path, const struct log *ours)
{
    byte_array digest = {0};
    bool is_earlier = log_read_digest(&digest, path, &(struct error){{0}}) &&
                      is_digest_of_earlier_job(ours, digest);
    free(digest.items);
    return is_earlier;
}

/* The path of a log that is named after its job. */
static const char *default_path(struct turn *turn, const struct log *log)
{
    return format_in(&turn->texts, "%s%s", turn->staging->base,
                     destination_name(&turn->publisher->destination, &turn->texts, log));
}

static bool move_to_default_path(struct turn *turn, const char *path, const struct log *log)
{
    return rename(path, default_path(turn, log)) == 0;
}

/* Adds the log at this path to ours if it is the same job's, and moves it aside if it is of an
 * earlier start of this job. Returns whose it is. One that is absent or unreadable counts as an
 * earlier job's, and one that cannot be moved as a concurrent job's. */
static enum log_owner join_if_same_job(struct turn *turn, const char *path)
{
    struct log *log = turn->log;
    size_t own = log->processes.count;
    if (!may_be_log_of_job(path, &log->processes.items[0].row) ||
        has_digest_of_earlier_job(path, log))
        return OWNER_EARLIER_JOB;
    bool is_read = turn_read_into_log(turn, path);
    if (!is_read || log->processes.count == own)
        return OWNER_EARLIER_JOB;
    struct log ours = {.processes = {log->processes.items, own}};
    struct log theirs = {.processes = {log->processes.items + own, log->processes.count - own}};
    enum log_owner owner = owner_of(&ours, &theirs);
    if (owner == OWNER_EARLIER_START && !move_to_default_path(turn, path, &theirs))
        owner = OWNER_CONCURRENT_JOB;
    if (owner != OWNER_SAME_JOB)
        log->processes.count = own;
    return owner;
}

static void join_default_named(struct turn *turn, const char *candidate)
{
    const char *path = turn_remember_if_new(turn, candidate);
    if (!path)
        return;
    if (join_if_same_job(turn, path) == OWNER_SAME_JOB) {
        APPEND(turn->joined, path);
        merge_processes(turn->log);
    }
}

void turn_lock_name(struct turn *turn, const char *target)
{
    turn->name_lock = format_in(&turn->texts, "%s.ioledger-%016" PRIx64 ".lock",
                                turn->staging->base, hash_text(0, base_name(target)));
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + turn->staging->lease;
    for (;;) {
        int fd = open(turn->name_lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0) {
            close(fd);
            return;
        }
        if (errno != EEXIST || sys_clock(CLOCK_MONOTONIC) >= deadline)
            return;
        staging_renew(turn->staging);
        usleep(PAUSE);
    }
}

void turn_unlock_name(struct turn *turn)
{
    if (turn->name_lock)
        remove(turn->name_lock);
    turn->name_lock = NULL;
}

/* Lists the log's directory, and adds every log whose name ends with the job's key. Nothing else
 * here has a cost that grows with the size of that directory. */
static void search_for_log(struct turn *turn)
{
    const char *likely = default_path(turn, turn->log);
    const char *ending = destination_ending(&turn->texts, turn->log);
    path_list paths =
        list_directory(format_in(&turn->texts, "%.*s", (int)(base_name(likely) - likely), likely));
    EACH(path, paths) {
        if (ends_with(*path, ending))
            join_default_named(turn, *path);
    }
    path_list_free(&paths);
}

/* Whether the name that was meant for the log is taken by a file that must stay: one that is no
 * log, or that the job itself has written. */
static bool is_taken_by_job(const struct turn *turn, const char *target)
{
    struct stat status;
    if (stat(target, &status) != 0)
        return false;
    return !S_ISREG(status.st_mode) || !spares_other_files(target, &(struct error){{0}}) ||
           is_written_by_job(target, turn->log);
}

/* Locks the name that the user chose, and adds the job's log if that is there. False if the name is
 * another's. */
static bool claim_chosen_name(struct turn *turn)
{
    const char *target = turn->publisher->destination.target;
    if (is_taken_by_job(turn, target))
        return false;
    turn_lock_name(turn, target);
    enum log_owner owner = join_if_same_job(turn, target);
    merge_processes(turn->log);
    return owner != OWNER_CONCURRENT_JOB;
}

bool turn_join_published(struct turn *turn)
{
    merge_processes(turn->log);
    EACH(path, turn->noted)
        join_default_named(turn, *path);
    bool has_default_name =
        turn->joined.count || destination_is_directory(&turn->publisher->destination);
    if (!has_default_name && claim_chosen_name(turn))
        return true;
    /* A host that was killed may have left a log without a note, beside one that has a note. */
    if (turn->mode == PUBLISH_RECOVER ||
        (!turn->joined.count && completeness_of(turn->log).may_be_split))
        search_for_log(turn);
    return false;
}

const char *turn_join_at_default_path(struct turn *turn)
{
    join_default_named(turn, default_path(turn, turn->log));
    /* A default name depends on the job's program and start, which that log may have changed. */
    return default_path(turn, turn->log);
}
