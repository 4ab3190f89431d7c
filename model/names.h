/* The names by which people know the parts of a job: its ranks, steps, files, layers and lines of
 * source.
 *
 * Findings and reports all take these names from here, so that one thing is always named in one
 * way. The strings belong to the store that is given, and are not yet escaped for any output. */
#ifndef IOLEDGER_MODEL_NAMES_H
#define IOLEDGER_MODEL_NAMES_H

#include "model/participants.h"
#include "records/words.h"

/* "rank 3", or "rank 3 of step 1" if the job has several. */
const char *rank_text(text_store *texts, const struct participants *participants,
                      uint64_t job_rank);

/* "rank 3, " for the process at this index of the log, or "" if it has none. */
const char *rank_and_comma(text_store *texts, const struct participants *participants,
                           size_t process);

/* "ranks 0-3, 7", with their steps if the job has several. `ranks` is a sorted list of job ranks,
 * and may be only the first of `total`. */
const char *ranks_text(text_store *texts, const struct participants *participants, rank_list ranks,
                       uint64_t total);

/* "/tmp/x", or with a host "/tmp/x (on node1)". */
const char *path_text(text_store *texts, const char *path, const char *host);

/* "1234.0", or in a job array "1230_4.0"; "" without a scheduler. */
const char *scheduler_id_text(text_store *texts, const struct submission_row *row);

/* "slurm job 1234.0 (NAME) of USER, after 1 restart"; "" without a scheduler. */
const char *submission_text(text_store *texts, const struct submission_row *row);

/* "step 1 (./app, 4 ranks)" */
const char *step_text(text_store *texts, const struct step *step);

/* "main (app.c:12)", or as much of that as is known. */
const char *frame_text(text_store *texts, const struct frame_row *frame);
const char *site_text(text_store *texts, const struct site_row *site);

/* Parses a comma-separated list of layers' keys or titles. The error lists the layers that
 * exist. */
bool parse_layers(const char *list, layer_set *layers, struct error *error);

/* The layers' keys or titles from the top down, with `last` before the last one: "a, b and c". */
const char *layers_text(text_store *texts, layer_set layers, const char *(*name)(enum layer),
                        const char *between, const char *last);

/* The calls that a process was inside when it was last seen, in words; NULL if none. */
const char *pending_text(text_store *texts, const struct log_process *process);

#endif
