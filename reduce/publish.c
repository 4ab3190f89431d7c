#include "reduce/publish.h"

#include "base/sys.h"
#include "base/text.h"
#include "reduce/journal_flusher.h"
#include "reduce/merge.h"
#include "reduce/ownership.h"
#include "reduce/stream_output.h"
#include "reduce/turn.h"

#include <unistd.h>

enum {
    SHORTEST_PAUSE = 2000, /* microseconds */
    LONGEST_PAUSE = 200000,
    SHORT_WAITS_IN_A_LEASE = 4, /* a lock that is suspect is broken after a quarter of one */
};

void publication_free(struct publication *publication)
{
    free(publication->path);
    free(publication->packed.bytes.items);
    *publication = (struct publication){0};
}

static bool has_parts(const struct staging *staging)
{
    struct staged staged = staging_list(staging);
    bool has_any = staged.parts.count;
    staged_free(&staged);
    return has_any;
}

/* Releases the lock, and takes further turns until no part is left, a turn fails, or another host
 * has taken over. `outcome` is that of the work under the lock so far. */
static struct publication unlock_and_merge_late_parts(struct turn_request turn,
                                                      struct publication outcome,
                                                      struct error *error)
{
    turn.is_locked = true;
    if (turn.mode == PUBLISH_FROM_ALL_HOSTS)
        turn.mode = PUBLISH_NO_WAIT; /* the other hosts are signalled only once */
    for (bool has_succeeded = outcome.is_safe;;) {
        staging_unlock(turn.staging);
        if (staging_remove(turn.staging))
            return outcome;
        if (!has_succeeded || !has_parts(turn.staging))
            return outcome;
        if (staging_try_lock(turn.staging) != 0)
            return outcome;
        /* A log that seemed complete has no note, and the new parts may change its name. */
        if (outcome.path && !same_text(outcome.path, turn.publisher->destination.target))
            staging_note_log(turn.staging, outcome.path);
        struct publication next = take_turn(turn, error);
        has_succeeded = next.is_safe;
        if (has_succeeded) {
            publication_free(&outcome);
            outcome = next;
        }
    }
}

/* Follows the protocol in publish.h from its beginning. */
static struct publication lock_or_stage(struct turn_request turn, struct error *error)
{
    struct staging *staging = turn.staging;
    const char *part = NULL;
    for (useconds_t pause = SHORTEST_PAUSE;;) {
        int result = staging_try_lock(staging);
        turn.is_locked = result == 0;
        if (turn.is_locked)
            return unlock_and_merge_late_parts(turn, take_turn(turn, error), error);
        if (result != EEXIST) {
            describe_error(error, "cannot write the log in %s: %s", staging->base,
                           strerror(result));
            return (struct publication){.is_safe = false};
        }
        if (!part && turn.mode != PUBLISH_WAIT_FOR_LOCK) {
            part = staging_add_part(staging, turn.log, error);
            if (!part)
                return (struct publication){.is_safe = false};
            /* The holder may have left before the part was there, so the lock is tried again. */
            continue;
        }
        if (part && staging_break_old_lock(staging, part))
            continue;
        if (turn.mode == PUBLISH_NO_WAIT)
            return (struct publication){.is_safe = true};
        /* When the launcher has returned, or the job is being ended, the holder is likely dead. */
        bool waits_briefly =
            turn.mode == PUBLISH_WAIT_FOR_LOCK || turn.mode == PUBLISH_WAIT_FOR_MERGE;
        staging_watch_lock(staging, staging->lease / (waits_briefly ? SHORT_WAITS_IN_A_LEASE : 1));
        usleep(pause);
        pause = LESSER(pause * 2, LONGEST_PAUSE);
        bool is_merged = part && access(part, F_OK) != 0;
        if (is_merged)
            return (struct publication){.is_safe = true};
    }
}

/* If a launcher is alone here, or anything has failed, ranks may be publishing on other hosts just
 * now. And a killed job may have left records there of which this host knows nothing. */
static bool is_surely_whole_job(const struct log *log, enum publish_mode mode)
{
    struct completeness completeness = completeness_of(log);
    return completeness.is_settled && !completeness.may_be_split && !completeness.is_empty &&
           !completeness.has_failed && mode != PUBLISH_RECOVER;
}

struct publication publish(const struct publisher *publisher, struct log *log,
                           enum publish_mode mode, struct error *error)
{
    LOCAL_TEXTS(texts);
    const struct destination *destination = &publisher->destination;
    merge_processes(log);
    if (goes_to_a_stream(destination, log))
        return publish_to_stream(publisher, log, error);
    const char *base = destination_base(destination, texts, error);
    if (!base)
        return (struct publication){.is_safe = false};
    struct staging staging = staging_for(base, log, destination_is_private(destination));
    struct turn_request turn = {publisher, mode, &staging, log};
    struct journal_flusher journal_flusher;
    if (mode == PUBLISH_RECOVER)
        unlink(staging.draft_path);
    journal_flusher_start(&journal_flusher, base, staging.scratch_path);
    struct publication outcome = {0};
    if (mode == PUBLISH_STAGE_ONLY) {
        outcome.is_safe = staging_add_part(&staging, log, error) != NULL;
    } else if (is_surely_whole_job(log, mode) && !staging_exists(&staging)) {
        /* No lock is held yet. If the turn adds any process to the log, that empties the digest. */
        if (publisher->digest_first)
            publisher->digest_first(log);
        outcome = take_turn(turn, error);
    } else {
        outcome = lock_or_stage(turn, error);
    }
    journal_flusher_stop(&journal_flusher);
    staging_free(&staging);
    return outcome;
}

/* Without the lock, the rewriting could bring back a log that a late host has just renamed. */
static void rewrite_under_lock(struct turn_request turn, const struct publication *publication)
{
    if (staging_try_lock(turn.staging) != 0)
        return;
    turn.is_locked = true;
    rewrite_with_digest(turn, publication);
    /* The caller goes on using its log, so any further turn adds to a copy. */
    struct log copy = {0};
    log_borrow(&copy, turn.log);
    turn.log = &copy;
    struct publication latest = {true, copy_text(publication->path)};
    latest = unlock_and_merge_late_parts(turn, latest, &(struct error){{0}});
    publication_free(&latest);
    log_free(&copy);
}

void publish_digest(const struct publisher *publisher, const struct publication *publication,
                    struct log *log)
{
    LOCAL_TEXTS(texts);
    struct error error;
    const struct destination *destination = &publisher->destination;
    const char *base = destination_base(destination, texts, &error);
    if (!base || !publication->is_final || !starts_with(publication->path, base))
        return;
    struct staging staging = staging_for(base, log, destination_is_private(destination));
    struct turn_request turn = {publisher, PUBLISH_NO_WAIT, &staging, log};
    if (!staging_exists(&staging)) {
        if (is_surely_whole_job(log, turn.mode))
            rewrite_with_digest(turn, publication);
        else
            rewrite_under_lock(turn, publication);
    }
    staging_free(&staging);
}
