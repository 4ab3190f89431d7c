#include "model/participants.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "job/launchers.h"
#include "records/system_paths.h"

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

struct submission_row submission_of(const struct process_row *process)
{
    struct submission_row row;
    struct reader rows = process
                             ? rows_of_table((const struct log_process *)process, TABLE_SUBMISSION)
                             : (struct reader){0};
    if (!next_process_row(&rows, TABLE_SUBMISSION, &row)) {
        row_clear(TABLE_SUBMISSION, &row);
        row.uid = UNKNOWN;
    }
    return row;
}

/* Whether the process is a forked helper that used no file and was killed. Programs do that in the
 * ordinary course of things, so it does not mean that the job was cut short. */
static bool is_idle_fork(const struct log_process *process)
{
    return (process->row.flags & (PROCESS_FORKED | PROCESS_LOST_CALLS)) == PROCESS_FORKED &&
           process->row.ending == ENDING_CUT_SHORT && process->files == process->rows.end;
}

static bool may_be_used_for_data(const struct file_row *file)
{
    if (file->kind == FILE_POOL)
        return file->id > POOL_NO_FILE;
    if (!(file->flags & (FILE_OPENED | FILE_INHERITED)))
        return false;
    return !is_system_path(file->path.text, file->kind, file->flags & FILE_WRITABLE);
}

/* Whether the process was left in the background when its Slurm task ended, and had used only the
 * system's files. Killing such a process does not cut the job short. */
static bool is_idle_leftover(const struct log_process *process)
{
    if ((process->row.flags & (PROCESS_LEFT_BEHIND | PROCESS_MPI_STARTED)) != PROCESS_LEFT_BEHIND)
        return false;
    struct reader rows = process->rows;
    enum table table;
    struct reader body;
    struct file_row file;
    while (next_row(&rows, &table, &body)) {
        if (table == TABLE_FILE && decode_row(body, table, &file) && may_be_used_for_data(&file))
            return false;
    }
    return true;
}

/* Hides the launchers, whatever they start without a rank, such as ssh, and idle processes that
 * were killed. */
static void find_hidden_processes(struct participants *participants, const struct log *log,
                                  const struct origin *origins)
{
    bool *belongs_to_launcher = allocate(log->processes.count, sizeof(bool));
    for (size_t i = 0; i < log->processes.count; i++) {
        const struct process_row *process = &log->processes.items[i].row;
        size_t source = source_of(origins[i]);
        participants->is_hidden[i] =
            (process->flags & PROCESS_LAUNCHER) ||
            (!process->ranks && source != NO_IMAGE && belongs_to_launcher[source]);
        belongs_to_launcher[i] = participants->is_hidden[i] && !(process->flags & PROCESS_WRAPPER);
        participants->is_hidden[i] |=
            is_idle_fork(&log->processes.items[i]) || is_idle_leftover(&log->processes.items[i]);
    }
    free(belongs_to_launcher);
}

/* Orders the candidates for naming a job or a step: rank 0 before other ranks, and those before
 * processes without a rank. Between ranks that are otherwise equal, one that started MPI wins. */
static unsigned priority_as_main(const struct process_row *process)
{
    if (!process->ranks)
        return 1;
    unsigned priority = process->rank == 0 ? 4 : 2;
    if (process->flags & PROCESS_MPI_STARTED)
        priority++;
    return priority;
}

static void consider_as_main(const struct process_row **main, const struct process_row *process,
                             const struct process_row *previous)
{
    /* `env app` and `sh -c app` exec the program that matters, so it takes over from them. */
    bool is_successor = *main && *main == previous && !(previous->flags & PROCESS_MPI_STARTED);
    if (!*main || is_successor || priority_as_main(process) > priority_as_main(*main))
        *main = process;
}

static void find_missing_ranks(struct step *step, const struct map *reported)
{
    uint64_t listed = LESSER(step->missing_count, MOST_MISSING_LISTED);
    for (uint64_t rank = step->first; step->missing_ranks.count < listed; rank++) {
        if (map_get(reported, rank, "") == MAP_ABSENT)
            APPEND(step->missing_ranks, rank);
    }
}

/* Makes one step the whole job: its ranks are numbered from 0, and all other processes are
 * hidden. */
static void narrow_to_step(struct participants *participants, const struct log *log,
                           uint64_t number)
{
    struct step step = participants->steps.items[number];
    for (size_t i = 0; i < log->processes.count; i++) {
        uint64_t *rank = &participants->job_ranks[i];
        *rank = *rank - step.first < step.ranks ? *rank - step.first : NO_RANK;
        participants->is_hidden[i] |= *rank == NO_RANK && !log->processes.items[i].row.summed_ranks;
    }
    step.first = 0;
    participants->steps.items[0] = step;
    participants->steps.count = 1;
}

/* Extends a span of time to cover a process. Processes must come in the order of their start. */
static void extend_span(uint64_t *started, uint64_t *ended, const struct process_row *process)
{
    if (!*started)
        *started = process->started;
    *ended = GREATER(*ended, process->started + process->ended);
}

static void note_checkpoint(struct participants *participants, const struct process_row *process)
{
    uint64_t copied = process->started + process->ended;
    if (process->ending != ENDING_RUNNING || !or_none(process->copy_interval))
        return;
    participants->copied = participants->copied ? LESSER(participants->copied, copied) : copied;
    participants->copy_interval = GREATER(participants->copy_interval, process->copy_interval);
}

static void count_participants(struct participants *participants, const struct log *log,
                               const struct origin *origins)
{
    struct map hosts = {0};
    struct map reported = {0};
    EACH(step, participants->steps)
        step->missing_count = step->ranks;
    for (size_t i = 0; i < log->processes.count; i++) {
        const struct process_row *process = &log->processes.items[i].row;
        size_t before = origins[i].previous;
        const struct process_row *previous = before == NO_IMAGE || participants->is_hidden[before]
                                                 ? NULL
                                                 : &log->processes.items[before].row;
        struct step *step =
            (struct step *)step_of(&participants->steps, participants->job_ranks[i]);
        participants->parents[i] = origins[i].parent;
        participants->firsts[i] = previous ? participants->firsts[before] : i;
        if (step)
            extend_span(&step->started, &step->ended, process);
        if (participants->is_hidden[i])
            continue;
        if (process->source.text[0])
            participants->source = process->source.text;
        if (process->summed_ranks) {
            participants->has_summed_rows = true;
            continue;
        }
        participants->processes += !previous;
        participants->cut_short += how_cut_short(process) != NULL;
        note_checkpoint(participants, process);
        map_intern(&hosts, 0, process->host.text, 0);
        consider_as_main(&participants->main, process, previous);
        if (step) {
            bool is_first_of_rank = map_intern(&reported, participants->job_ranks[i], "", i) == i;
            if (is_first_of_rank)
                step->missing_count--;
            step->cut_short += how_cut_short(process) != NULL;
            consider_as_main(&step->main, process, previous);
        }
    }
    participants->hosts = hosts.count;
    EACH(step, participants->steps) {
        /* An imported log has no rows for a rank without records of its own, and few hosts' names.
         */
        if (participants->source && (step->missing_count || map_get(&hosts, 0, "") != MAP_ABSENT))
            participants->hosts = UNKNOWN;
        if (participants->source)
            step->missing_count = 0;
        find_missing_ranks(step, &reported);
        participants->ranks += step->ranks;
        participants->missing_count += step->missing_count;
    }
    if (participants->source)
        participants->processes = participants->ranks;
    map_free(&hosts);
    map_free(&reported);
}

static uint64_t count_unseen_spawned(const struct participants *participants, const struct log *log)
{
    uint64_t spawned = 0;
    EACH(process, log->processes)
        spawned += or_none(process->row.spawned_ranks);
    EACH(step, participants->steps)
        spawned -= step->is_spawned ? LESSER(spawned, step->ranks) : 0;
    return spawned;
}

/* Whether the process is a launcher that a user started in order to run something, and that exited
 * with success. */
static bool is_a_launch(const struct participants *participants, const struct log *log,
                        size_t index)
{
    const struct process_row *process = &log->processes.items[index].row;
    size_t parent = participants->parents[index];
    uint64_t above = parent == NO_IMAGE ? 0 : log->processes.items[parent].row.flags;
    bool is_a_daemon = (above & PROCESS_MPI_STARTED) ||
                       (above & (PROCESS_LAUNCHER | PROCESS_WRAPPER)) == PROCESS_LAUNCHER;
    return (process->flags & (PROCESS_LAUNCHER | PROCESS_WRAPPER | PROCESS_FORKED)) ==
               PROCESS_LAUNCHER &&
           !is_a_daemon && process->ending == ENDING_EXITED && !process->exit_status &&
           starts_a_launch(process->program.text, process->command.text);
}

/* Whether any rank started while this launcher ran. Time is all that ties a rank on another host to
 * its launcher, and some skew between their clocks is allowed for. */
static bool has_started_ranks(const struct participants *participants, const struct log *log,
                              size_t launcher)
{
    const uint64_t skew = NANOSECONDS / 50;
    const struct log_process *all = log->processes.items;
    const struct process_row *launch = &all[launcher].row;
    size_t first = launcher;
    while (first && all[first - 1].row.started + skew > launch->started)
        first--;
    for (size_t i = first;
         i < log->processes.count && all[i].row.started < launch->started + launch->ended; i++) {
        if (participants->job_ranks[i] != NO_RANK &&
            (i > launcher || !same_text(all[i].row.host.text, launch->host.text)))
            return true;
    }
    return false;
}

static void find_silent_launches(struct participants *participants, const struct log *log)
{
    size_t launches = 0;
    for (size_t i = 0; i < log->processes.count; i++) {
        if (!is_a_launch(participants, log, i))
            continue;
        launches++;
        if (!has_started_ranks(participants, log, i))
            APPEND(participants->silent_launches, i);
    }
    /* If there are as many steps as launches, none was silent, and it is the clocks that are
     * wrong. */
    if (participants->steps.count >= launches)
        participants->silent_launches.count = 0;
}

/* Whether the log's first launcher was only asked for its version or the like. */
static bool is_only_launcher_query(const struct log *log)
{
    EACH(process, log->processes) {
        if ((process->row.flags & (PROCESS_LAUNCHER | PROCESS_WRAPPER)) == PROCESS_LAUNCHER)
            return !starts_a_launch(process->row.program.text, process->row.command.text);
    }
    return false;
}

static bool spans_hosts(const struct participants *participants, const struct log *log)
{
    const char *first = NULL;
    for (size_t i = 0; i < log->processes.count; i++) {
        const char *host = log->processes.items[i].row.host.text;
        if (participants->is_hidden[i] || !host[0])
            continue;
        if (first && !same_text(first, host))
            return true;
        first = host;
    }
    return false;
}

static void find_submission(struct participants *participants, const struct log *log)
{
    participants->submission = submission_of(participants->main);
    for (size_t i = 0; i < log->processes.count; i++) {
        if (participants->submission.uid != UNKNOWN || participants->submission.job.text[0])
            break;
        participants->submission = submission_of(&log->processes.items[i].row);
    }
    if (has_several_steps(participants))
        participants->submission.step.text = "";
}

/* Whether the process's exit status is one that the user's shell, or the launcher, received. */
static bool is_outermost(const struct log *log, const struct origin *origins, size_t index)
{
    const struct process_row *process = &log->processes.items[index].row;
    return source_of(origins[index]) == NO_IMAGE && !(process->flags & PROCESS_WATCHED) &&
           (!index || process->ranks || (process->flags & PROCESS_WRAPPER));
}

static uint64_t status_of(const struct process_row *process)
{
    bool is_without_status =
        (process->flags & (PROCESS_WRAPPER | PROCESS_HAS_STATUS)) == PROCESS_WRAPPER;
    return process->ending == ENDING_EXITED && !is_without_status ? process->exit_status : UNKNOWN;
}

/* Returns the first failing status among the outermost processes. Returns 0 only if all of them are
 * known to have succeeded, and otherwise UNKNOWN. */
static uint64_t find_exit_status(const struct participants *participants, const struct log *log,
                                 const struct origin *origins)
{
    size_t *successors = allocate(log->processes.count, sizeof *successors);
    for (size_t i = 0; i < log->processes.count; i++) {
        if (origins[i].previous != NO_IMAGE)
            successors[origins[i].previous] = i;
    }
    uint64_t error = 0;
    bool is_known = false;
    bool has_gap = false;
    for (size_t i = 0; i < log->processes.count && !error; i++) {
        if (!is_outermost(log, origins, i))
            continue;
        size_t last = i;
        while (successors[last] > last)
            last = successors[last];
        uint64_t status = status_of(&log->processes.items[last].row);
        error = or_none(status);
        is_known = true;
        has_gap |=
            status == UNKNOWN || (log->processes.items[i].row.ranks && participants->missing_count);
    }
    free(successors);
    if (error)
        return error;
    return is_known && !has_gap ? 0 : UNKNOWN;
}

void participants_build(struct participants *participants, const struct log *log, uint64_t step)
{
    size_t count = log->processes.count;
    *participants =
        (struct participants){allocate(count, sizeof(bool)), allocate(count, sizeof(uint64_t)),
                              allocate(count, sizeof(size_t)), allocate(count, sizeof(size_t))};
    struct process_tree process_tree;
    process_tree_build(&process_tree, log);
    find_hidden_processes(participants, log, process_tree.origins);
    participants->spans_hosts = spans_hosts(participants, log);
    participants->steps = find_steps(log, process_tree.origins, participants->job_ranks);
    if (step == ALL_STEPS)
        participants->unseen_spawned = count_unseen_spawned(participants, log);
    else
        narrow_to_step(participants, log, step);
    count_participants(participants, log, process_tree.origins);
    participants->exit_status = find_exit_status(participants, log, process_tree.origins);
    process_tree_free(&process_tree);
    find_submission(participants, log);
    participants->is_deserted =
        !participants->processes && !participants->has_summed_rows && !is_only_launcher_query(log);
    if (step == ALL_STEPS)
        find_silent_launches(participants, log);

    uint64_t ended = 0;
    for (size_t i = 0; i < count; i++) {
        if (step == ALL_STEPS || participants->job_ranks[i] != NO_RANK)
            extend_span(&participants->started, &ended, &log->processes.items[i].row);
    }
    participants->duration = ended > participants->started ? ended - participants->started : 0;
}

void participants_free(struct participants *participants)
{
    EACH(step, participants->steps)
        free(step->missing_ranks.items);
    free(participants->steps.items);
    free(participants->is_hidden);
    free(participants->job_ranks);
    free(participants->firsts);
    free(participants->silent_launches.items);
    free(participants->parents);
    *participants = (struct participants){0};
}

struct library_versions library_versions_of(const struct process_row *process)
{
    struct library_versions stack;
    struct attachment_row row;
    struct reader rows = {0};
    if (process)
        rows = rows_of_table((const struct log_process *)process, TABLE_ATTACHMENT);
    EACH_LAYER(layer)
        stack.libraries[layer] = stack.versions[layer] = "";
    while (next_process_row(&rows, TABLE_ATTACHMENT, &row)) {
        stack.libraries[row.layer] = row.library.text;
        stack.versions[row.layer] = row.version.text;
    }
    return stack;
}
