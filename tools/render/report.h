/* The forms of a report. */
#ifndef IOLEDGER_RENDER_REPORT_H
#define IOLEDGER_RENDER_REPORT_H

#include "tools/analysis/analysis.h"

#include <stdio.h>

struct report {
    const struct analysis *analysis;
    const struct profile *profile;     /* the whole job's, or that of `selection` */
    const struct selection *selection; /* NULL for the whole job */
    const char *path_pattern;          /* NULL for all */
    layer_set layers;                  /* to show */
    bool shows_ranks;
    bool shows_all;
    uint64_t most_files; /* in text */
};

bool report_shows(const struct report *report, const struct profile_file *file);

/* Whether it is the pool of the calls on no file, and they took long enough to be shown. */
bool is_time_on_no_file(const struct report *report, const struct profile_file *file);

/* "; only step 1 is shown" and the like, or "". */
const char *report_scope(text_pool *texts, const struct report *report);

/* For the charts that set all ranks side by side. */
static inline const struct profile *report_whole_steps(const struct report *report)
{
    return report->selection && report->selection->ranks.count ? &report->analysis->profile
                                                               : report->profile;
}

/* Between ranks, bytes move unseen, so a ledger is of whole steps and all their layers. */
static inline bool report_has_ledger(const struct report *report)
{
    return report->profile == report_whole_steps(report) && report->layers == ALL_LAYERS;
}

void report_text(FILE *stream, const struct report *report);
void report_json(FILE *stream, const struct report *report);
void report_csv(FILE *stream, const struct report *report);
void report_counters(FILE *stream, const struct report *report);
void report_html(FILE *stream, const struct report *report);

#endif
