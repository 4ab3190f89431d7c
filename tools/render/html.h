/* What the parts of the HTML report share. */
#ifndef IOLEDGER_RENDER_HTML_H
#define IOLEDGER_RENDER_HTML_H

#include "tools/render/report.h"

/* The user's text as HTML, cut in the middle if it is very long. */
const char *html(text_pool *texts, const char *text);

/* A box in the place of a chart, for a layer that was missed. */
void html_missed(FILE *stream, const struct verdict *verdict, enum layer layer);

/* html_charts.c */
void html_flow(FILE *stream, const struct report *report, const struct summary *summary);
void html_time_by_layer(FILE *stream, const struct report *report);
void html_heat_maps(FILE *stream, const struct report *report);
void html_request_sizes(FILE *stream, const struct report *report,
                        const struct access_row totals[LAYERS]);
void html_rank_balance(FILE *stream, const struct report *report);

#endif
