/* What `run` and `merge` print once they have written a log. */
#ifndef IOLEDGER_TOOLS_RENDER_JOB_SUMMARY_H
#define IOLEDGER_TOOLS_RENDER_JOB_SUMMARY_H

#include "validate/analysis.h"

#include <stdio.h>

/* Prints each problem on a line that begins "ioledger: ". */
void print_problems(FILE *stream, const text_store *problems);

/* Warns of the patterns in a hints file that matched no file, and of its hints that had no effect.
 * Returns whether there were any. */
bool print_warnings(FILE *stream, const struct analysis *analysis);

/* Prints the summary that ends a run: where the log is, what each layer moved, any warnings, and
 * whether a layer was missed. Returns whether there were warnings. */
bool print_job_summary(FILE *stream, const struct analysis *analysis, const char *path);

#endif
