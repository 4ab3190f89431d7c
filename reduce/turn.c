#include "reduce/turn.h"

#include "base/map.h"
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
    /* How long the holder waits for missing hosts. Hosts mostly end together, and one writing of
     * the log then serves them all. */
    WAIT_FOR_HOSTS_MILLISECONDS = 40,
    READ_ATTEMPTS = 3,
    GATHERINGS_IN_A_LEASE = 3, /* PUBLISH_FROM_ALL_HOSTS waits for a third of a lease */
};

/* The state of one turn. It begins with the members of its request. */
struct turn {
    const struct publisher *publisher;
    enum publish_mode mode;
    struct staging *staging;
    struct log *log;
    bool is_locked;
    text_store texts;
    struct map is_read;         /* the paths of the parts and logs that this turn has tried */
    ARRAY(const char *) parts;  /* the staged parts to remove once the log is written */
    ARRAY(const char *) noted;  /* the logs that the staging directory names */
    ARRAY(const char *) joined; /* the job's logs with default names, which ours replaces */
    struct error read_error;    /* set if one of the job's files could not be read just now */
    const char *name_lock;      /* the path of the lock that lock_name() took, or NULL */
};

/* Returns a copy of the path that lasts for the turn, or NULL if this turn has had the path
 * before. */
static const char *remember_if_new(struct turn *turn, const char *path)
{
    if (map_get(&turn->is_read, 0, path) != MAP_ABSENT)
        return NULL;
    path = format_in(&turn->texts, "%s", path);
    map_intern(&turn->is_read, 0, path, 0);
    return path;
}

/* Adds a part or a log to ours. False if the file is gone, damaged or another user's. Also false if
 * it cannot be read just now; then `read_error` is set, and this turn replaces and removes
 * nothing. */
static bool read_into_log(struct turn *turn, const char *path)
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

/* Reads the staged parts that this turn has not yet read, and returns how many there were. */
static size_t read_new_parts(struct turn *turn)
{
    size_t before = turn->parts.count;
    struct staged staged = staging_list(turn->staging);
    EACH(each, staged.parts) {
        const char *part = remember_if_new(turn, *each);
        if (!part)
            continue;
        if (!staging_renew(turn->staging))
            continue;
        /* A part that has gone since the listing is in the log. */
        if (!read_into_log(turn, part) && !turn->read_error.message[0] && access(part, F_OK) == 0)
            merge_note_loss(turn->log, part);
        APPEND(turn->parts, part);
    }
    for (size_t i = turn->noted.count; i < staged.logs.count; i++)
        APPEND(turn->noted, format_in(&turn->texts, "%s", staged.logs.items[i]));
    staged_free(&staged);
    return turn->parts.count - before;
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
    bool is_read = read_into_log(turn, path);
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
    const char *path = remember_if_new(turn, candidate);
    if (!path)
        return;
    if (join_if_same_job(turn, path) == OWNER_SAME_JOB) {
        APPEND(turn->joined, path);
        merge_processes(turn->log);
    }
}

/* Takes a second lock, on the name that the user chose. Two jobs may choose the same name, and the
 * lock in the staging directory excludes only the hosts of one job. The name is locked only for a
 * moment, so a lock that stays for a whole lease is taken to be a dead job's. */
static void lock_name(struct turn *turn, const char *target)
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
    lock_name(turn, target);
    enum log_owner owner = join_if_same_job(turn, target);
    merge_processes(turn->log);
    return owner != OWNER_CONCURRENT_JOB;
}

/* Adds what the job has published so far. Returns whether the log is to have the name that the user
 * chose. */
static bool join_published(struct turn *turn)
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

/* Keeps the lock and reads parts as they come, until `is_enough` or the timeout. The other hosts
 * find the lock taken, and so stage their parts. */
static void await_parts(struct turn *turn, uint64_t timeout,
                        bool (*is_enough)(const struct log *log, uint64_t step_key),
                        uint64_t step_key)
{
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + timeout;
    while (sys_clock(CLOCK_MONOTONIC) < deadline) {
        if (!staging_renew(turn->staging))
            break;
        usleep(2 * PAUSE);
        if (!read_new_parts(turn))
            continue;
        merge_processes(turn->log);
        if (is_enough(turn->log, step_key))
            break;
    }
}

static bool has_all_hosts(const struct log *log, uint64_t step_key)
{
    (void)step_key;
    return !completeness_of(log).awaits_hosts;
}

static void gather_all_hosts(struct turn *turn, uint64_t step_key)
{
    if (has_final_counts_of_step(turn->log, step_key))
        return;
    if (!turn->publisher->raise_alarm(turn->publisher->destination.settings))
        return;
    await_parts(turn, turn->staging->lease / GATHERINGS_IN_A_LEASE, has_final_counts_of_step,
                step_key);
}

static bool has_lost_lock(const struct turn *turn)
{
    return turn->is_locked && !staging_has_lock(turn->staging);
}

/* Writes the log under a temporary name, with the digest if that is not empty. */
static bool write_draft(struct output *draft, const struct turn *turn,
                        const struct publication *publication, byte_array digest,
                        struct error *error)
{
    byte_array bytes = log_encode_packed(&publication->packed, digest);
    staging_renew(turn->staging);
    bool is_written = destination_draft(draft, &turn->publisher->destination,
                                        turn->staging->draft_path, publication->path, bytes, error);
    free(bytes.items);
    return is_written;
}

/* A slow file server may hold any step up for so long that another host breaks our lock. That host
 * may have written a log that ours must not replace, or have read the old one, and be about to
 * replace ours. */
static bool write_log(const struct turn *turn, const struct publication *publication,
                      struct error *error)
{
    struct output draft;
    byte_array digest = publication->has_digest ? turn->log->digest : (byte_array){0};
    if (!write_draft(&draft, turn, publication, digest, error))
        return false;
    if (has_lost_lock(turn))
        output_abandon(&draft);
    else if (!output_commit(&draft, error))
        return false;
    if (has_lost_lock(turn))
        return FAIL(error, "cannot write %s: another host took this one for dead",
                    publication->path);
    return true;
}

/* Removes the parts and the logs that this turn has merged, and the notes that are no longer
 * needed. `kept` is the log that stays, or "". */
static void remove_merged_files(struct turn *turn, const char *kept, bool is_settled)
{
    EACH(old, turn->joined) {
        if (!same_text(*old, kept))
            unlink(*old);
    }
    EACH(part, turn->parts)
        unlink(*part);
    EACH(old, turn->noted) {
        if (is_settled || !same_text(*old, kept))
            staging_forget_log(turn->staging, *old);
    }
    if (is_settled && turn->mode == PUBLISH_RECOVER) {
        struct staged staged = staging_list(turn->staging);
        EACH(path, staged.leftovers)
            unlink(*path);
        staged_free(&staged);
    }
}

/* Returns a hash that changes when the file is replaced. */
static uint64_t version_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return hash_pair(hash_pair(status.st_ino, (uint64_t)status.st_size),
                     nanoseconds_of(status.st_mtim));
}

/* The log's default path. A log that is there already is added to ours. */
static const char *join_at_default_path(struct turn *turn)
{
    join_default_named(turn, default_path(turn, turn->log));
    /* A default name depends on the job's program and start, which that log may have changed. */
    return default_path(turn, turn->log);
}

/* Whether a job whose log would have a default name is to go without one. */
static bool needs_no_log(const struct turn *turn, struct completeness completeness)
{
    /* `ioledger run` is kept even if it is alone, because ranks that are recovered later await it.
     */
    if (turn->mode == PUBLISH_RECOVER && completeness.is_empty && !has_run_command(turn->log) &&
        !turn->joined.count)
        return true;
    /* If what this host added before is gone, another host had the whole job and skipped it. */
    bool was_skipped = turn->publisher->has_published && !turn->joined.count && !turn->parts.count;
    return (completeness.is_settled || was_skipped) &&
           destination_skips(&turn->publisher->destination, turn->log, was_skipped);
}

/* Writes the log, and removes what went into it. */
static struct publication finish_turn(struct turn *turn, bool has_chosen_name, struct error *error)
{
    const char *path =
        has_chosen_name ? turn->publisher->destination.target : join_at_default_path(turn);
    if (turn->read_error.message[0]) {
        *error = turn->read_error;
        return (struct publication){.is_safe = false};
    }
    struct completeness completeness = completeness_of(turn->log);
    if (!has_chosen_name && needs_no_log(turn, completeness)) {
        remove_merged_files(turn, "", true);
        return (struct publication){.is_safe = true};
    }
    /* The name is noted before the log is written, so that a kill leaves no log that cannot be
     * found. */
    bool is_noted = turn->noted.count == 1 && same_text(turn->noted.items[0], path);
    if (!has_chosen_name && !completeness.is_settled && !is_noted)
        staging_note_log(turn->staging, path);
    struct publication outcome = {true, copy_text(path), log_pack(turn->log)};
    outcome.is_final = completeness.is_settled && !completeness.may_be_split;
    if (outcome.is_final && turn->publisher->digest_first)
        outcome.has_digest = turn->publisher->digest_first(turn->log);
    if (!write_log(turn, &outcome, error)) {
        publication_free(&outcome);
        /* A host that has broken our lock is the one to merge, so it gets our records as a part. */
        if (has_lost_lock(turn)) {
            outcome.is_safe = staging_add_part(turn->staging, turn->log, error) != NULL;
            if (!has_chosen_name)
                staging_note_log(turn->staging, path);
        }
        return outcome;
    }
    outcome.version = version_of(path);
    remove_merged_files(turn, path, completeness.is_settled);
    return outcome;
}

static uint64_t step_key_of(const struct log *log)
{
    EACH(process, log->processes) {
        if (process->row.step)
            return process->row.step;
    }
    return 0;
}

struct publication take_turn(struct turn_request request, struct error *error)
{
    struct turn turn = {request.publisher, request.mode, request.staging, request.log,
                        request.is_locked};
    uint64_t step_key = step_key_of(turn.log);
    if (turn.is_locked) {
        /* Several new parts mean that other hosts are ending now, and more may have come since. */
        while (read_new_parts(&turn) > 1)
            continue;
    }
    bool has_chosen_name = join_published(&turn);
    if (turn.mode == PUBLISH_FROM_ALL_HOSTS)
        gather_all_hosts(&turn, step_key);
    else if ((turn.mode == PUBLISH_NO_WAIT || turn.mode == PUBLISH_WAIT_FOR_MERGE) &&
             !has_all_hosts(turn.log, 0))
        await_parts(&turn, WAIT_FOR_HOSTS_MILLISECONDS * (NANOSECONDS / 1000), has_all_hosts, 0);
    struct publication outcome = finish_turn(&turn, has_chosen_name, error);
    if (turn.name_lock)
        remove(turn.name_lock);
    map_free(&turn.is_read);
    free(turn.parts.items);
    free(turn.noted.items);
    free(turn.joined.items);
    text_store_free(&turn.texts);
    return outcome;
}

void rewrite_with_digest(struct turn_request request, const struct publication *publication)
{
    const struct destination *destination = &request.publisher->destination;
    struct turn turn = {request.publisher, request.mode, request.staging, request.log,
                        request.is_locked};
    struct output draft;
    struct error error;
    if (!write_draft(&draft, &turn, publication, turn.log->digest, &error))
        return;
    if (same_text(publication->path, destination->target))
        lock_name(&turn, destination->target);
    if (version_of(publication->path) == publication->version && !has_lost_lock(&turn))
        output_commit(&draft, &error);
    else
        output_abandon(&draft);
    if (turn.name_lock)
        remove(turn.name_lock);
    text_store_free(&turn.texts);
}
