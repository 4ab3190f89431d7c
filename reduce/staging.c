#include "reduce/staging.h"

#include "base/sys.h"
#include "base/text.h"
#include "job/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A note is an empty file. Its name is this prefix, the log's path relative to the base with colons
 * for slashes, and a final colon. */
#define NOTE_PREFIX "log:"

enum {
    SHORTEST_LEASE_SECONDS = 10,
    RANKS_MERGED_IN_A_SECOND = 1000, /* a low estimate, by which a larger job gets a longer lease */
    SKEW_SECONDS = 30,               /* the most that two hosts' clocks are likely to differ */
    /* The last holder removes the directory, perhaps between two of our calls, so those are
     * repeated. */
    ATTEMPTS = 8,
};

struct staging staging_for(const char *base, const struct log *log, bool is_private)
{
    uint64_t ranks = 0;
    EACH(process, log->processes)
        ranks = GREATER(ranks, process->row.ranks);
    struct staging staging = {base, .is_private = is_private,
                              .lease = (SHORTEST_LEASE_SECONDS + ranks / RANKS_MERGED_IN_A_SECOND) *
                                       NANOSECONDS,
                              .lock = -1};
    staging.path = format_in(&staging.texts, "%s.ioledger-%0*" PRIx64, base, JOB_KEY_DIGITS,
                             log->processes.items[0].row.job);
    staging.lock_path = format_in(&staging.texts, "%s/lock", staging.path);
    const char *own = format_in(&staging.texts, "%s-%016" PRIx64, staging.path,
                                hash_text(0, log->processes.items[0].row.host.text));
    staging.draft_path = format_in(&staging.texts, "%s.tmp", own);
    staging.scratch_path = format_in(&staging.texts, "%s-sync.tmp", own);
    return staging;
}

void staging_free(struct staging *staging)
{
    text_store_free(&staging->texts);
}

bool staging_exists(const struct staging *staging)
{
    return access(staging->path, F_OK) == 0;
}

/* Returns 0 or an error number. Among a cluster's central logs another user may have taken the name
 * first, and that is refused. */
static int make_directory(const struct staging *staging)
{
    struct stat status;
    if (mkdir(staging->path, staging->is_private ? 0700 : 0777) == 0)
        return 0;
    if (errno != EEXIST)
        return errno;
    bool belongs_to_another_user = staging->is_private && lstat(staging->path, &status) == 0 &&
                                   (!S_ISDIR(status.st_mode) || status.st_uid != geteuid());
    return belongs_to_another_user ? EPERM : 0;
}

int staging_try_lock(struct staging *staging)
{
    int error = ENOENT;
    for (int attempt = 0; attempt < ATTEMPTS && error == ENOENT; attempt++) {
        error = make_directory(staging);
        if (error)
            return error;
        staging->lock = open(staging->lock_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        error = staging->lock >= 0 ? 0 : errno;
    }
    staging->renewed = sys_clock(CLOCK_MONOTONIC);
    return error;
}

bool staging_has_lock(struct staging *staging)
{
    struct stat ours;
    struct stat there;
    if (staging->lock < 0)
        return false;
    if (fstat(staging->lock, &ours) != 0 || stat(staging->lock_path, &there) != 0 ||
        ours.st_ino != there.st_ino) {
        close(staging->lock);
        staging->lock = -1;
    }
    return staging->lock >= 0;
}

bool staging_renew(struct staging *staging)
{
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (staging->lock < 0 || now - staging->renewed < NANOSECONDS)
        return staging->lock >= 0;
    staging->renewed = now;
    futimens(staging->lock, NULL);
    return staging_has_lock(staging);
}

void staging_unlock(struct staging *staging)
{
    if (!staging_has_lock(staging))
        return;
    close(staging->lock);
    unlink(staging->lock_path);
    staging->lock = -1;
}

/* The lock's age is measured by this host's clock alone, because the file server's may differ. */
void staging_watch_lock(struct staging *staging, uint64_t timeout)
{
    struct stat status = {0};
    stat(staging->lock_path, &status);
    uint64_t seen = hash_pair(hash_pair(status.st_ino, (uint64_t)status.st_mtim.tv_sec),
                              (uint64_t)status.st_mtim.tv_nsec);
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (seen != staging->seen) {
        staging->seen = seen;
        staging->seen_since = now;
    } else if (now - staging->seen_since > timeout) {
        remove(staging->lock_path);
    }
}

bool staging_break_old_lock(const struct staging *staging, const char *part)
{
    struct stat lock;
    struct stat ours;
    if (stat(staging->lock_path, &lock) != 0 || stat(part, &ours) != 0)
        return false;
    if (ours.st_mtime - lock.st_mtime <= (time_t)(staging->lease / NANOSECONDS) + SKEW_SECONDS)
        return false;
    return remove(staging->lock_path) == 0;
}

const char *staging_add_part(struct staging *staging, const struct log *log, struct error *error)
{
    const char *part =
        format_in(&staging->texts, "%s/%016" PRIx64 ".iol", staging->path,
                  hash_pair(log->processes.items[0].row.id, sys_clock(CLOCK_REALTIME)));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int cause = make_directory(staging);
        if (cause) {
            describe_error(error, "cannot write the log in %s: %s", staging->base, strerror(cause));
            break;
        }
        if (log_write(log, part, error))
            return part;
    }
    return NULL;
}

static void swap_letters(char *text, char from, char to)
{
    for (text = strchr(text, from); text; text = strchr(text, from))
        *text = to;
}

struct staged staging_list(const struct staging *staging)
{
    struct staged staged = {0};
    path_list paths = list_directory(staging->path);
    EACH(path, paths) {
        const char *name = base_name(*path);
        if (starts_with(name, NOTE_PREFIX) && !strstr(name, ":..:")) {
            name += strlen(NOTE_PREFIX);
            char *log = format_text("%s%.*s", staging->base, (int)strlen(name) - 1, name);
            swap_letters(log + strlen(staging->base), ':', '/');
            APPEND(staged.logs, log);
        } else if (ends_with(name, ".iol")) {
            APPEND(staged.parts, copy_text(*path));
        } else if (ends_with(name, ".tmp")) {
            APPEND(staged.leftovers, copy_text(*path));
        }
    }
    path_list_free(&paths);
    return staged;
}

void staged_free(struct staged *staged)
{
    path_list_free(&staged->parts);
    path_list_free(&staged->logs);
    path_list_free(&staged->leftovers);
}

static const char *note_of(struct staging *staging, const char *log)
{
    char *note = (char *)format_in(&staging->texts, "%s/" NOTE_PREFIX "%s:", staging->path,
                                   log + strlen(staging->base));
    swap_letters(note + strlen(staging->path) + 1, '/', ':');
    return note;
}

void staging_note_log(struct staging *staging, const char *log)
{
    int fd = open(note_of(staging, log), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

void staging_forget_log(struct staging *staging, const char *log)
{
    unlink(note_of(staging, log));
}

bool staging_remove(const struct staging *staging)
{
    if (rmdir(staging->path) == 0)
        return true;
    return errno == ENOENT;
}
