/* Adding the digest to a log, in such a way that this cannot lose the log.
 *
 * A digest holds the job's first piece of advice, so making one runs all the code that gives
 * advice. That code may be slow or faulty. So a log is as a rule first written without a digest,
 * and is then replaced.
 *
 * For a very short job, that second writing is a tenth of the profiler's cost. So `ioledger run`
 * digests a small log first, and starts a second collector if that kills the first. */
#ifndef IOLEDGER_TOOLS_DIGESTING_H
#define IOLEDGER_TOOLS_DIGESTING_H

#include "reduce/collector.h"
#include "validate/analysis.h"

#include <stdio.h>

/* Writes a merged log, and then its digest. The caller closes the analysis, which is empty if
 * memory ran out. */
bool write_and_digest(struct log *log, const char *path, struct analysis *analysis,
                      struct error *error);

/* Has the collector give a final log its digest before writing it, if the log is small and has no
 * samples, and so can be made again from the spools. Call this only if another collector will take
 * over when this one dies. */
void digest_small_log_first(struct collector *collector);

/* Call this after collector_publish(). It adds the digest if the log is final, and prints the
 * collector's problems to `stream`, which may be NULL. With `sums_up`, it also prints a short
 * summary of the job, and otherwise only a final log's warnings. Returns whether it warned. */
bool digest_and_report(struct collector *collector, FILE *stream, bool sums_up);

#endif
