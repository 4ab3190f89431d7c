#include "reduce/publish.h"

#include "base/sys.h"
#include "base/text.h"
#include "job/job.h"
#include "reduce/merge.h"
#include "reduce/roster.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* A lock that has not changed for this long belongs to a host that has died. */
    STALE_LOCK_SECONDS = 60,
    LONGEST_PAUSE_MICROSECONDS = 200000,
};

struct staging {
    const char *target;
    uint64_t key;
    bool is_lingering;
    text_pool names;
    const char *directory; /* the log's, with its final '/' */
    const char *path;
    const char *lock;
    const char *ending; /* of a default name */
};

static char *default_name(const struct staging *staging, const struct log *log)
{
    struct roster roster;
    roster_build(&roster, log, ALL_STEPS);
    char program[64];
    snprintf(program, sizeof program, "%s",
             roster.main ? base_name(roster.main->program.text) : "job");
    for (char *letter = program; *letter; letter++) {
        if (!strchr("+_.-", *letter) && !(*letter >= '0' && *letter <= '9') &&
            !((*letter | 0x20) >= 'a' && (*letter | 0x20) <= 'z'))
            *letter = '_';
    }
    char date[32];
    time_t started = (time_t)(roster.started / NANOSECONDS);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&started, &(struct tm){0}));
    roster_free(&roster);
    return format_text("%s%s-%s%s", staging->directory, program + strspn(program, ".-"), date,
                       staging->ending);
}

/* The log that other hosts have begun, or where it would be. NULL if it has yet to be named. */
static char *existing_log(const struct staging *staging)
{
    if (!ends_with(staging->target, "/"))
        return copy_text(staging->target);
    path_list entries = list_directory(staging->directory);
    char *found = NULL;
    EACH(entry, entries) {
        if (ends_with(*entry, staging->ending)) {
            free(found);
            found = copy_text(*entry);
        }
    }
    path_list_free(&entries);
    return found;
}

/* Whether the processes from `own` on, though they have our key, are of an earlier run: they had
 * all ended before ours began, and one had a rank that one of ours has. */
static bool is_earlier_run(const struct log *log, size_t own, uint64_t started)
{
    bool shares_a_rank = false;
    const struct process_row *ours = &log->processes.items[0].row;
    for (size_t i = own; i < log->processes.count; i++) {
        const struct process_row *theirs = &log->processes.items[i].row;
        if (theirs->started + theirs->ended > started)
            return false;
        shares_a_rank |= theirs->ranks && theirs->rank == ours->rank;
    }
    return shares_a_rank && (ours->flags & PROCESS_KEY_MAY_RECUR);
}

/* False if the log is another job's, and must not be replaced. */
static bool add_existing(const struct staging *staging, struct log *log, const char *path)
{
    struct stat status;
    size_t own = log->processes.count;
    uint64_t started = UINT64_MAX;
    EACH(process, log->processes)
        started = LESSER(started, process->row.started);
    /* What was last written before this job began cannot be its log, and need not be read. */
    const uint64_t clock_skew = 86400 * NANOSECONDS;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_mtime * NANOSECONDS + clock_skew < started ||
        !log_read(log, path, &(struct error){{0}}) || log->processes.count == own)
        return true;
    const struct process_row *theirs = &log->processes.items[own].row;
    if (theirs->job == staging->key && !is_earlier_run(log, own, started))
        return true;
    bool ran_at_once = false;
    for (size_t i = own; i < log->processes.count; i++)
        ran_at_once |=
            log->processes.items[i].row.started + log->processes.items[i].row.ended > started;
    log->processes.count = own;
    return !ends_with(staging->target, "/") && !ran_at_once &&
           (!staging->is_lingering || theirs->started <= started);
}

/* Another job's hosts take another lock, so this one is for the log's name. It is held for a
 * moment, and one that stays is taken to be a dead job's. Returns what to remove afterwards, or
 * NULL. */
static char *claim_name(const struct staging *staging)
{
    enum {
        PAUSE_MICROSECONDS = 5000,
        MOST_PAUSES = 4000
    };
    if (ends_with(staging->target, "/"))
        return NULL;
    char *claim = format_text("%s.ioledger-%016" PRIx64 ".lock", staging->directory,
                              hash_text(0, base_name(staging->target)));
    for (int i = 0; mkdir(claim, 0700) != 0 && errno == EEXIST && i < MOST_PAUSES; i++)
        usleep(PAUSE_MICROSECONDS);
    return claim;
}

/* Merges under the lock. */
static char *combine(const struct staging *staging, struct log *log, struct error *error)
{
    path_list parts = list_directory(staging->path);
    EACH(part, parts) {
        if (ends_with(*part, ".iol") && !log_read(log, *part, &(struct error){{0}}))
            merge_note_loss(log, *part);
        utimensat(AT_FDCWD, staging->lock, NULL, 0);
    }
    char *claim = claim_name(staging);
    char *old = existing_log(staging);
    bool is_elsewhere = ends_with(staging->target, "/");
    bool may_replace = !old || add_existing(staging, log, old);
    if (!may_replace && !ends_with(staging->target, "/")) {
        /* Other hosts of ours may have had to go elsewhere before us. */
        struct staging elsewhere = *staging;
        elsewhere.target = staging->directory;
        free(old);
        old = existing_log(&elsewhere);
        is_elsewhere = true;
        may_replace = old && add_existing(&elsewhere, log, old);
    }
    merge_processes(log);
    char *path = is_elsewhere || !may_replace ? default_name(staging, log) : copy_text(old);
    if (log_write(log, path, error)) {
        if (old && may_replace && !same_text(old, path))
            unlink(old);
        EACH(part, parts) {
            if (ends_with(*part, ".iol"))
                unlink(*part);
        }
    } else {
        free(path);
        path = NULL;
    }
    if (claim)
        rmdir(claim);
    free(claim);
    free(old);
    path_list_free(&parts);
    return path;
}

/* 0 with the lock held, or an error number. */
static int try_lock(const struct staging *staging)
{
    /* The last holder removes the directory, perhaps between these two calls. */
    for (int attempt = 0; attempt < 8; attempt++) {
        if (mkdir(staging->path, 0777) != 0 && errno != EEXIST)
            return errno;
        if (mkdir(staging->lock, 0777) == 0)
            return 0;
        if (errno != ENOENT)
            return errno;
    }
    return ENOENT;
}

/* Judged by our own clock alone, because the file server's may differ. */
static void break_stale_lock(const struct staging *staging, uint64_t *signature, uint64_t *since)
{
    struct stat status = {0};
    stat(staging->lock, &status);
    uint64_t seen = hash_pair(hash_pair(status.st_ino, (uint64_t)status.st_mtim.tv_sec),
                              (uint64_t)status.st_mtim.tv_nsec);
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (seen != *signature) {
        *signature = seen;
        *since = now;
    } else if (now - *since > STALE_LOCK_SECONDS * NANOSECONDS) {
        rmdir(staging->lock);
    }
}

static char *publish_staged(struct staging *staging, struct log *log, bool *is_whole,
                            struct error *error)
{
    const char *part = NULL;
    uint64_t signature = 0;
    uint64_t since = 0;
    int result = 0;
    for (useconds_t pause = 1000; (result = try_lock(staging)) == EEXIST;
         pause = LESSER(pause * 2, LONGEST_PAUSE_MICROSECONDS)) {
        if (part && access(part, F_OK) != 0) {
            *is_whole = false;
            char *path = existing_log(staging);
            return path ? path : copy_text(staging->target);
        }
        if (!part) {
            const char *name = pool_format(&staging->names, "%s/%016" PRIx64 ".iol", staging->path,
                                           log->processes.items[0].row.id);
            part = log_write(log, name, error) ? name : NULL;
        }
        break_stale_lock(staging, &signature, &since);
        usleep(pause);
    }
    if (result) {
        describe_error(error, "cannot write the log in %s: %s", staging->directory,
                       strerror(result));
        return NULL;
    }
    char *path = combine(staging, log, error);
    rmdir(staging->lock);
    rmdir(staging->path);
    return path;
}

static bool is_special_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

char *publish(struct log *log, const char *target, bool is_lingering, bool *is_whole,
              struct error *error)
{
    *is_whole = true;
    merge_processes(log);
    if (is_special_file(target))
        return log_write(log, target, error) ? copy_text(target) : NULL;
    struct staging staging = {target, log->processes.items[0].row.job, is_lingering};
    text_pool *names = &staging.names;
    staging.directory = pool_format(names, "%.*s", (int)(base_name(target) - target), target);
    staging.ending = pool_format(names, "-%0*" PRIx64 ".iol", JOB_KEY_DIGITS, staging.key);
    staging.path = pool_format(names, "%s.ioledger-%0*" PRIx64, staging.directory, JOB_KEY_DIGITS,
                               staging.key);
    staging.lock = pool_format(names, "%s/lock", staging.path);
    char *path = publish_staged(&staging, log, is_whole, error);
    pool_free(names);
    return path;
}

bool publish_is_possible(const char *target, struct error *error)
{
    struct stat status;
    if (is_special_file(target))
        return access(target, W_OK) == 0 ||
               FAIL(error, "cannot write the log %s: %s", target, strerror(errno));
    if (!ends_with(target, "/") && stat(target, &status) == 0 && S_ISDIR(status.st_mode))
        return FAIL(error, "cannot write the log %s: %s", target, strerror(EISDIR));
    if (!ends_with(target, "/") && lstat(target, &status) != 0 && errno != ENOENT)
        return FAIL(error, "cannot write the log %s: %s", target, strerror(errno));
    /* Permission bits do not tell: root passes them everywhere, /proc included. */
    char *probe = format_text("%.*s.ioledger-%016" PRIx64 ".tmp", (int)(base_name(target) - target),
                              target, hash_pair(sys_clock(CLOCK_REALTIME), (uint64_t)getpid()));
    bool is_possible = mkdir(probe, 0700) == 0;
    if (is_possible)
        rmdir(probe);
    else
        describe_error(error, "cannot write the log %s%s: %s", ends_with(target, "/") ? "in " : "",
                       target, strerror(errno));
    free(probe);
    return is_possible;
}
