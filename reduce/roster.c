#include "reduce/roster.h"

#include "base/map.h"
#include "base/sys.h"

enum {
    MOST_MISSING_LISTED = 1000
};

const char *how_cut_short(const struct process_row *process)
{
    if (process->flags & PROCESS_ABORTED)
        return "called MPI_Abort";
    if (process->ending == ENDING_CUT_SHORT)
        return "was killed or crashed";
    if (process->ending == ENDING_RUNNING)
        return "was still running";
    if (process->ending >= ENDINGS)
        return "ended in a way that this ioledger does not know";
    if ((process->flags & (PROCESS_MPI_STARTED | PROCESS_MPI_FINALIZED)) == PROCESS_MPI_STARTED)
        return "ended without MPI_Finalize";
    return NULL;
}

/* Programs fork helpers that touch no file, and kill them. That cuts no job short. */
static bool is_idle_fork(const struct log_process *process)
{
    struct reader rows = process->rows;
    enum table table = TABLE_PROCESS;
    struct reader body;
    if (!(process->row.flags & PROCESS_FORKED) || process->row.ending != ENDING_CUT_SHORT)
        return false;
    while (table != TABLE_FILE && next_row(&rows, &table, &body))
        continue;
    return table != TABLE_FILE;
}

/* Besides the launcher's programs, whatever they start without a rank is theirs: ssh, say. */
static void find_launchers(struct roster *roster, const struct log *log,
                           const struct origin *origins)
{
    bool *is_launchers = allocate(log->processes.count, sizeof(bool));
    for (size_t i = 0; i < log->processes.count; i++) {
        const struct process_row *process = &log->processes.items[i].row;
        size_t source = origins[i].previous != NO_IMAGE ? origins[i].previous : origins[i].parent;
        roster->is_folded[i] = (process->flags & PROCESS_LAUNCHER) ||
                               (!process->ranks && source != NO_IMAGE && is_launchers[source]);
        is_launchers[i] = roster->is_folded[i] && !(process->flags & PROCESS_WRAPPER);
        roster->is_folded[i] |= is_idle_fork(&log->processes.items[i]);
    }
    free(is_launchers);
}

static unsigned claim_to_name(const struct process_row *process)
{
    if (!process->ranks)
        return 1;
    return 2U + 2U * (process->rank == 0) + ((process->flags & PROCESS_MPI_STARTED) != 0);
}

static void consider_as_main(struct roster *roster, const struct process_row *process,
                             const struct process_row *previous)
{
    const struct process_row *main = roster->main;
    /* `env app` and `sh -c app` become the program that matters. */
    bool is_successor = main && main == previous && !(main->flags & PROCESS_MPI_STARTED);
    if (!main || is_successor || claim_to_name(process) > claim_to_name(main))
        roster->main = process;
}

static void find_missing_ranks(struct roster *roster, const struct map *reported)
{
    roster->missing_count = roster->ranks - reported->count;
    uint64_t listed = LESSER(roster->missing_count, MOST_MISSING_LISTED);
    for (uint64_t rank = 0; roster->missing_ranks.count < listed; rank++) {
        if (map_get(reported, rank, "") == MAP_ABSENT)
            APPEND(roster->missing_ranks, rank);
    }
}

void roster_build(struct roster *roster, const struct log *log)
{
    *roster = (struct roster){.is_folded = allocate(log->processes.count, sizeof(bool))};
    struct lineage lineage;
    lineage_build(&lineage, log);
    find_launchers(roster, log, lineage.origins);
    struct map hosts = {0};
    struct map ranks = {0};
    uint64_t ended = 0;
    for (size_t i = 0; i < log->processes.count; i++) {
        const struct process_row *process = &log->processes.items[i].row;
        roster->started = roster->started ? roster->started : process->started;
        ended = GREATER(ended, process->started + process->ended);
        /* Inside an allocation a launcher may itself have a rank, of the step that started it. */
        if (roster->is_folded[i] && !(process->flags & PROCESS_WRAPPER))
            continue;
        roster->ranks = GREATER(roster->ranks, process->ranks);
        if (roster->is_folded[i])
            continue;
        size_t previous = lineage.origins[i].previous;
        roster->processes += previous == NO_IMAGE || roster->is_folded[previous];
        map_intern(&hosts, 0, process->host.text, 0);
        if (process->ranks)
            map_intern(&ranks, process->rank, "", 0);
        roster->cut_short += how_cut_short(process) != NULL;
        consider_as_main(roster, process,
                         previous == NO_IMAGE ? NULL : &log->processes.items[previous].row);
    }
    roster->hosts = hosts.count;
    roster->duration = ended > roster->started ? ended - roster->started : 0;
    find_missing_ranks(roster, &ranks);
    lineage_free(&lineage);
    map_free(&hosts);
    map_free(&ranks);
}

void roster_free(struct roster *roster)
{
    free(roster->is_folded);
    free(roster->missing_ranks.items);
    *roster = (struct roster){0};
}
