/* Who took part in a job: its steps, ranks, processes and hosts, and which were cut short or are
 * missing.
 *
 * A log is only a list of program images. The process tree (process_tree.h) says which started
 * which, and steps.h which are ranks. From those this module hides the processes that are not the
 * job's own, such as the launcher's, counts the rest, and finds the ranks that should have reported
 * and did not. */
#ifndef IOLEDGER_MODEL_PARTICIPANTS_H
#define IOLEDGER_MODEL_PARTICIPANTS_H

#include "model/steps.h"

#define ALL_STEPS UINT64_MAX

struct participants {
    /* These four arrays have an element for each process row of the log. */
    bool *is_hidden;     /* the process is not the job's own, or not in the chosen step */
    uint64_t *job_ranks; /* the process's job rank, or NO_RANK */
    size_t *parents;     /* the image that started the process, or NO_IMAGE */
    size_t *firsts;      /* the first image of the same process */
    const struct process_row *main; /* rank 0's program, which names the job; NULL if none ran */
    /* The submission row of `main`, or else the first in the log. Its uid is UNKNOWN if there is
     * none, and its step is empty if the job has several. */
    struct submission_row submission;
    step_list steps;
    uint64_t processes;
    bool is_deserted;        /* something was to run, and no process reported */
    bool has_summed_rows;    /* some rows are sums over ranks, and belong to no one process */
    const char *source;      /* the tool whose log was imported, or NULL */
    uint64_t hosts;          /* UNKNOWN in most imported logs */
    bool spans_hosts;        /* the whole job has several hosts, even if the chosen step has one */
    uint64_t ranks;          /* summed over the steps */
    uint64_t missing_count;  /* ranks that never reported */
    uint64_t unseen_spawned; /* ranks that MPI was asked to start, and that no step accounts for */
    /* The indices in the log of the launchers that ran, and none of whose ranks reported. */
    ARRAY(size_t) silent_launches;
    uint64_t cut_short; /* the number of processes that did not end in the ordinary way */
    /* These two describe the processes that a checkpoint found running: when the earliest was
     * copied, or 0 if there are none, and the longest time within which a later copy was due. */
    uint64_t copied;
    uint64_t copy_interval;
    uint64_t started; /* since 1970, in nanoseconds */
    uint64_t duration;
    uint64_t exit_status; /* the status of the job's command, as a shell gives it; or UNKNOWN */
};

/* The log must be sorted, as merge_processes() leaves it. Unless `step` is ALL_STEPS, that step is
 * treated as the whole job, and all other processes are hidden. */
void participants_build(struct participants *participants, const struct log *log, uint64_t step);
void participants_free(struct participants *participants);

/* Converts a job rank to the rank that the launcher gave. NO_RANK stays NO_RANK. */
static inline uint64_t rank_in_step(const struct participants *participants, uint64_t job_rank)
{
    const struct step *step = step_of(&participants->steps, job_rank);
    return step ? job_rank - step->first : NO_RANK;
}

/* Returns the number of a job rank's step, or UNKNOWN for NO_RANK. */
static inline uint64_t step_number(const struct participants *participants, uint64_t job_rank)
{
    const struct step *step = step_of(&participants->steps, job_rank);
    return step ? step->number : UNKNOWN;
}

/* Whether a rank's number alone is not enough to name it. */
static inline bool has_several_steps(const struct participants *participants)
{
    return participants->steps.count > 1;
}

/* Returns a process's submission row, whose uid is UNKNOWN if there is none. `process` must be
 * NULL, or point to the row inside one of a log's processes. */
struct submission_row submission_of(const struct process_row *process);

/* The libraries that a process used, which advice has to fit. Texts are empty where not known. */
struct library_versions {
    const char *libraries[LAYERS];
    const char *versions[LAYERS];
};
struct library_versions library_versions_of(const struct process_row *process);

/* Returns, in words, how the process failed to end in the ordinary way; NULL if it ended
 * normally. */
const char *how_cut_short(const struct process_row *process);

static inline bool participants_is_complete(const struct participants *participants)
{
    return !participants->cut_short && !participants->missing_count &&
           !participants->unseen_spawned && !participants->silent_launches.count;
}

#endif
