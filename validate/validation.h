/* Validation: whether each layer's I/O was counted whole.
 *
 * The profiler's own hooks cannot tell what passed them by. So validation goes by evidence that
 * does not depend on them: which libraries each program contains, the kernel's count of each
 * process's bytes, the final size of each file, and the number of ranks that the launcher started.
 * Last, it holds the layers against each other, by each file's ledger. */
#ifndef IOLEDGER_VALIDATE_VALIDATION_H
#define IOLEDGER_VALIDATE_VALIDATION_H

#include "base/map.h"
#include "findings/finding.h"
#include "model/profile.h"

enum layer_state {
    STATE_UNUSED,
    STATE_CAPTURED,
    STATE_PARTIAL,
    STATE_MISSED,
    STATE_RUN_TIME, /* only in predictions: the program may load the layer later */
    STATE_UNKNOWN,  /* only in imported logs: there are no records, and no sign that it was used */
};

struct validation {
    const struct participants *participants; /* NULL in a prediction */
    enum layer_state states[LAYERS];
    finding_list findings;        /* I/O that was not counted */
    finding_list notes;           /* worth knowing, and no fault */
    bool has_skipped_layer;       /* the log holds one that this ioledger does not know */
    layer_set partial_everywhere; /* layers that may have uncounted I/O in any file */
    /* For each step, and last for the processes without a rank: those layers in its files. */
    layer_set *partial_in_step;
    struct map partial_files; /* the layers and files that the findings name */
    text_store texts;
};

void validate_job(struct validation *validation, const struct profile *profile);
void validation_free(struct validation *validation);

const char *state_key(enum layer_state state);

static inline bool state_is_fault(enum layer_state state)
{
    return state == STATE_PARTIAL || state == STATE_MISSED;
}

static inline bool state_lacks_figures(enum layer_state state)
{
    return state == STATE_MISSED || state == STATE_UNKNOWN;
}

/* Whether outputs name the layer. */
static inline bool validation_lists(const struct validation *validation, enum layer layer)
{
    return has_layer(layers_with(ALWAYS_LISTED), layer) ||
           validation->states[layer] != STATE_UNUSED;
}

bool validation_is_clean(const struct validation *validation);

/* Whether a note is about a mistake of the user's, and so is also told when the job ends. */
bool is_a_warning(const struct finding *note);

/* The note that an imported log's trace lacks calls. */
#define INCOMPLETE_TRACE "incomplete-trace"

/* The layers whose figures for this file are known to be only lower bounds. */
layer_set partial_layers(const struct validation *validation, const struct profile_file *file);

/* Whether all of the step's ranks ran to their ends, and all their I/O was counted. */
bool step_is_clean(const struct validation *validation, const struct step *step);

/* The rest are for those who make a validation. */

/* Copies the finding's figures, and takes its ranks over. */
void add_finding(struct validation *validation, struct finding finding);
/* `figures` may be NULL. */
void add_note(struct validation *validation, const char *id, const struct figure *figures);
/* As add_note(), unless there is a note with this id and name already. */
void add_note_once(struct validation *validation, const char *id, struct figure name);
/* Some I/O of this job rank, or of a process without one, is lost, and its files are not known. */
void mark_partial_anywhere(struct validation *validation, layer_set layers, uint64_t job_rank);
/* Some I/O in this file is lost, and a finding on another file speaks for it too. */
void mark_partial_file(struct validation *validation, enum layer layer,
                       const struct profile_file *file);
/* The layers of the findings that name this file. */
layer_set layers_with_findings(const struct validation *validation,
                               const struct profile_file *file);
/* Sorts the list, and drops NO_RANK and repeats. */
void sort_ranks(rank_list *ranks);

void examine_files(struct validation *validation, const struct profile *profile); /* files.c */
void examine_processes(struct validation *validation,
                       const struct profile *profile); /* processes.c */
void examine_launches(struct validation *validation,
                      const struct profile *profile);                               /* launches.c */
void examine_ledgers(struct validation *validation, const struct profile *profile); /* balance.c */
void note_endings(struct validation *validation, const struct profile *profile);    /* notes.c */
void note_unmatched_patterns(struct validation *validation, const struct log *log); /* notes.c */
void note_skipped(struct validation *validation, const struct profile *profile);    /* skipped.c */
void note_regions(struct validation *validation, const struct profile *profile);    /* regions.c */
void examine_imported(struct validation *validation,
                      const struct profile *profile); /* imported.c */

/* Adds the finding once for each layer, for I/O whose layers and files are not known. */
void add_finding_at_every_layer(struct validation *validation, const struct profile *profile,
                                struct finding finding);

#endif
