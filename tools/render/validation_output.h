/* Showing whether a job's I/O was all counted, as text and JSON.
 *
 * `check`, `inspect`, `report` and the summary at the end of a run all show the layers' states, the
 * findings and the notes. They take them from here, so that each is worded in one way. The job's
 * steps are here too. */
#ifndef IOLEDGER_TOOLS_RENDER_VALIDATION_OUTPUT_H
#define IOLEDGER_TOOLS_RENDER_VALIDATION_OUTPUT_H

#include "tools/render/json.h"
#include "views/metrics.h"

/* Prints each layer's state and bytes, on a line that begins with `lead`. */
void print_layer_lines(FILE *stream, const char *lead, const struct analysis *analysis);
/* One layer's state and bytes, with its bandwidths if `metrics` has any. */
const char *layer_line(text_store *texts, enum layer layer, enum layer_state state,
                       const struct metrics *metrics);

/* The POSIX bytes that the totals leave out, in words; NULL if there are none. */
const char *hidden_text(text_store *texts, struct layer_totals hidden);
void print_hidden_line(FILE *stream, const char *lead, struct layer_totals hidden);

/* Which layers were missed or counted only in part, and whether the job was cut short. */
const char *validation_sentence(text_store *texts, const struct profile *profile,
                                const struct validation *validation);

/* Prints at most `limit` findings, and then the notes. */
void print_findings(FILE *stream, const struct validation *validation, size_t limit);
void print_notes(FILE *stream, const struct validation *validation);

/* Writes the members "evidence", "fix", "cause" and "figures" of any finding. */
void json_evidence(struct json *json, const struct finding *finding);

/* The first writes the member "layers". The second adds "findings" and "notes" to that. */
void json_states(struct json *json, const struct validation *validation);
void json_validation(struct json *json, const struct validation *validation);

/* Writes an array of the distinct numbers that these job ranks have within their steps. */
void json_ranks(struct json *json, const char *key, const struct participants *participants,
                rank_list job_ranks);

enum {
    STEPS_IN_TEXT = 10
};

/* Prints a line for each step, if there are several. */
void print_steps(FILE *stream, const struct analysis *analysis, size_t limit);
void json_steps(struct json *json, const struct analysis *analysis);

#endif
