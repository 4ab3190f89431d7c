#include "reduce/ownership.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/participants.h"
#include "records/digest.h"

/* Returns the latest time at which a process may have been running. One that was copied while it
 * ran would have been copied again within `copy_interval`, had it lived on. */
static uint64_t latest_end(const struct process_row *process)
{
    bool may_go_on = process->ending == ENDING_RUNNING && !(process->flags & PROCESS_WARNED);
    return process->started + process->ended + (may_go_on ? or_none(process->copy_interval) : 0);
}

static uint64_t earliest_start(const struct log *log)
{
    uint64_t started = UINT64_MAX;
    EACH(process, log->processes)
        started = LESSER(started, process->row.started);
    return started;
}

static bool is_earlier_start(const struct log *ours, const struct log *theirs)
{
    struct submission_row now = submission_of(&ours->processes.items[0].row);
    struct submission_row then = submission_of(&theirs->processes.items[0].row);
    return now.job.text[0] && same_text(now.job.text, then.job.text) &&
           then.restarts < now.restarts;
}

enum log_owner owner_of(const struct log *ours, const struct log *theirs)
{
    const struct process_row *first = &ours->processes.items[0].row;
    uint64_t started = earliest_start(ours);
    bool was_over = true;
    bool shares_a_rank = false;
    EACH(process, theirs->processes) {
        was_over &= latest_end(&process->row) <= started;
        shares_a_rank |= process->row.ranks && process->row.rank == first->rank;
    }
    /* A launcher may give a later job the same key. That shows when our rank has already run and
     * ended in their log. */
    bool has_our_key_again = was_over && shares_a_rank && (first->flags & PROCESS_KEY_MAY_RECUR);
    if (theirs->processes.items[0].row.job == first->job && !has_our_key_again)
        return OWNER_SAME_JOB;
    if (is_earlier_start(ours, theirs))
        return OWNER_EARLIER_START;
    return was_over ? OWNER_EARLIER_JOB : OWNER_CONCURRENT_JOB;
}

bool is_digest_of_earlier_job(const struct log *ours, byte_array digest)
{
    const struct process_row *first = &ours->processes.items[0].row;
    uint64_t job = digest_number(digest, "job");
    uint64_t ended = digest_number(digest, "ended");
    if (job == UNKNOWN || ended == UNKNOWN || submission_of(first).restarts)
        return false;
    return job != first->job && ended <= earliest_start(ours);
}

bool has_run_command(const struct log *log)
{
    EACH(process, log->processes) {
        if ((process->row.flags & (PROCESS_WRAPPER | PROCESS_WATCHED)) == PROCESS_WRAPPER)
            return true;
    }
    return false;
}

bool awaits_run_command(const struct log *log)
{
    bool is_watched = false;
    EACH(process, log->processes)
        is_watched |= (process->row.flags & PROCESS_WATCHED) != 0;
    return is_watched && !has_run_command(log);
}

struct completeness completeness_of(const struct log *log)
{
    struct participants participants;
    participants_build(&participants, log, ALL_STEPS);
    bool lacks_ranks = participants.missing_count || participants.unseen_spawned;
    bool lacks_run = awaits_run_command(log);
    bool is_running = false;
    /* `ioledger run` may have returned already, as it does if its launcher is killed. */
    bool may_be_split = lacks_run;
    EACH(process, log->processes) {
        const struct process_row *row = &process->row;
        is_running |= row->ending == ENDING_RUNNING;
        may_be_split |= lacks_ranks && row->ranks && row->local_ranks == row->ranks;
        may_be_split |=
            (row->flags & (PROCESS_SIZE_GUESSED | PROCESS_WATCHED)) == PROCESS_SIZE_GUESSED;
    }
    struct completeness completeness = {
        !lacks_ranks && !is_running && !lacks_run, may_be_split, lacks_ranks || is_running,
        !participants.processes, participants.cut_short || or_none(participants.exit_status)};
    participants_free(&participants);
    return completeness;
}

bool has_final_counts_of_step(const struct log *log, uint64_t step_key)
{
    struct map reported = {0};
    uint64_t ranks = 0;
    bool is_stale = false;
    EACH(process, log->processes) {
        const struct process_row *row = &process->row;
        if (row->step != step_key || !row->ranks)
            continue;
        ranks = GREATER(ranks, row->ranks);
        is_stale |= row->ending == ENDING_RUNNING && !(row->flags & PROCESS_WARNED);
        map_intern(&reported, row->rank, "", 0);
    }
    bool has_all = !is_stale && reported.count >= ranks;
    map_free(&reported);
    return has_all;
}
