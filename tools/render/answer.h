/* The sentences that a report opens with.
 *
 * The text and the page both begin by saying how much of the run was I/O, where that time went, and
 * what went wrong. Both take their sentences from here, so that they cannot differ. A function that
 * has nothing to say returns "". The texts are not yet escaped for any output. */
#ifndef IOLEDGER_RENDER_ANSWER_H
#define IOLEDGER_RENDER_ANSWER_H

#include "views/overview.h"

/* How much of the run was I/O, and at what bandwidth; or why there is none to speak of. */
const char *io_sentence(text_store *texts, const struct overview *overview);

/* Which layers and causes the time in I/O went to, and the most expensive source line. */
const char *time_sentence(text_store *texts, const struct overview *overview);

/* The rank that the others waited for; or the slowest, compared with the median of its step; or a
 * process whose call never returned. */
const char *rank_sentence(text_store *texts, const struct overview *overview);

/* The first of the failures that the chief finding is not about. */
const char *failure_sentence(text_store *texts, const struct overview *overview);

/* The sentence to show when there is no chief finding. */
const char *no_finding_sentence(text_store *texts, const struct overview *overview);

/* How many files are hidden, why, and how to list them. */
const char *hidden_files_sentence(text_store *texts, const struct overview *overview);

const char *part_text(text_store *texts, const struct time_part *part); /* "POSIX writes" */

/* "high, could save up to 1.20 s" */
const char *weight_text(text_store *texts, const struct finding *finding);

/* For a finding whose change was measured: "I/O 3.7 times as fast". */
const char *gain_text(text_store *texts, const struct finding *finding);
/* What a replay showed of the finding's change, or why it could not; "" if none was tried. */
const char *trial_sentence(text_store *texts, const struct finding *finding);

/* "/x/out.h5 and 3 like it, /field, from main (app.c:12)" */
const char *place_text(text_store *texts, const struct finding *finding, const char *path);

/* The source line at this index among those of the report's layers, the most expensive first. NULL
 * after the last. */
const struct line *costly_line(const struct overview *overview, size_t index);

#endif
