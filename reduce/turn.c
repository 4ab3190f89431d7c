#include "reduce/turn.h"

#include "base/sys.h"
#include "base/text.h"
#include "model/participants.h"
#include "reduce/earlier_logs.h"
#include "reduce/merge.h"
#include "reduce/ownership.h"

#include <unistd.h>

enum {
    PAUSE = 4000, /* microseconds */
    /* How long the holder waits for missing hosts. Hosts mostly end together, and one writing of
     * the log then serves them all. */
    WAIT_FOR_HOSTS_MILLISECONDS = 40,
    GATHERINGS_IN_A_LEASE = 3, /* PUBLISH_FROM_ALL_HOSTS waits for a third of a lease */
};

/* Reads the staged parts that this turn has not yet read, and returns how many there were. */
static size_t read_new_parts(struct turn *turn)
{
    size_t before = turn->parts.count;
    struct staged staged = staging_list(turn->staging);
    EACH(each, staged.parts) {
        const char *part = turn_remember_if_new(turn, *each);
        if (!part)
            continue;
        if (!staging_renew(turn->staging))
            continue;
        /* A part that has gone since the listing is in the log. */
        if (!turn_read_into_log(turn, part) && !turn->read_error.message[0] &&
            access(part, F_OK) == 0)
            merge_note_loss(turn->log, part);
        APPEND(turn->parts, part);
    }
    for (size_t i = turn->noted.count; i < staged.logs.count; i++)
        APPEND(turn->noted, format_in(&turn->texts, "%s", staged.logs.items[i]));
    staged_free(&staged);
    return turn->parts.count - before;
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
        usleep(PAUSE);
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
        has_chosen_name ? turn->publisher->destination.target : turn_join_at_default_path(turn);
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
    outcome.has_digest = outcome.is_final && turn->log->digest.count;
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
    bool has_chosen_name = turn_join_published(&turn);
    if (turn.mode == PUBLISH_FROM_ALL_HOSTS)
        gather_all_hosts(&turn, step_key);
    else if ((turn.mode == PUBLISH_NO_WAIT || turn.mode == PUBLISH_WAIT_FOR_MERGE) &&
             !has_all_hosts(turn.log, 0))
        await_parts(&turn, WAIT_FOR_HOSTS_MILLISECONDS * (NANOSECONDS / 1000), has_all_hosts, 0);
    struct publication outcome = finish_turn(&turn, has_chosen_name, error);
    turn_unlock_name(&turn);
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
        turn_lock_name(&turn, destination->target);
    if (version_of(publication->path) == publication->version && !has_lost_lock(&turn))
        output_commit(&draft, &error);
    else
        output_abandon(&draft);
    turn_unlock_name(&turn);
    text_store_free(&turn.texts);
}
