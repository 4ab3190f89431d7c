/* Showing where a file's calls came from, as text and JSON, with the phrases that the page shares.
 *
 * Calls are listed by source line, the most expensive first. A line with several sites, which
 * differ by dataset, function or callers, has its total first and those below it. Calls that are no
 * reads or writes are also listed by function. The phrases are not yet escaped. */
#ifndef IOLEDGER_TOOLS_RENDER_CALL_SITES_H
#define IOLEDGER_TOOLS_RENDER_CALL_SITES_H

#include "model/summary.h"
#include "tools/render/json.h"

/* "1.00 MiB / 4", for bytes and calls. */
const char *traffic_text(text_store *texts, uint64_t bytes, uint64_t calls);

/* "H5Fflush on /x", "on /x", or "". */
const char *site_subject(text_store *texts, const struct site *site);
/* "reads", "writes" or both. */
const char *transfers_text(const struct site *site);
/* "in all", or "in all, on 5 datasets". */
const char *line_total_text(text_store *texts, const struct line *line);
/* "failed: No space left on device", "found nothing", or "". */
const char *outcome_text(text_store *texts, const struct operation *operation);

/* Prints how many of `count` items are beyond the limit, if any are. */
void print_rest(FILE *stream, size_t count, size_t limit);

/* Prints the source lines, the other calls by function, and the failed calls: at most `limit` of
 * each. */
void print_call_sites(FILE *stream, const struct summary *summary, layer_set layers, size_t limit);
/* What to do if the most expensive call site of a data file has no line; else NULL. */
const char *advice_on_lines(text_store *texts, const struct profile *profile,
                            const struct summary *summary);
void json_call_sites(struct json *json, const struct summary *summary, layer_set layers);

#endif
