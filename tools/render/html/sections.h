/* The sections of a report's page.
 *
 * Each function writes one section, or nothing if it has nothing to show. The files come last,
 * since they take whatever room is left. */
#ifndef IOLEDGER_HTML_SECTIONS_H
#define IOLEDGER_HTML_SECTIONS_H

#include "tools/render/html/grid.h"
#include "views/overview.h"

enum {
    SMALL_GRID = 60 * 1000,    /* bytes */
    SMALLEST_NAMED_PART = 200, /* the key of a bar of time has the causes of 1/200 of it or more */
};

/* The metrics that a layer has in the tables of layers and of files. */
#define LISTED_METRICS                                                                \
    (BOTH_WAYS(METRIC_BYTES) | BOTH_WAYS(METRIC_TIME) | BOTH_WAYS(METRIC_BANDWIDTH) | \
     1U << METRIC_OTHER_TIME | 1U << METRIC_ALL_TIME | 1U << METRIC_FAILURES)

struct report_page {
    struct page page;
    const struct overview *overview;
    file_list files; /* by their numbers in the page, which is the order in which they get room */
    struct map numbers;
    struct grid names;
};

/* What a section covers when the report is of only a part of the job. The section then says so
 * under its title. */
enum extent {
    OF_THE_CHOICE,
    OF_WHOLE_STEPS,
    OF_THE_JOB,
};

void open_section(struct report_page *page, const char *id, const char *title, enum extent extent);

/* files.c */
void number_files(struct report_page *page);
/* The number of a file that a finding or a failure names. */
size_t file_number(const struct report_page *page, const char *path,
                   const char *host); /* or MAP_ABSENT */
void html_files(struct report_page *page);

/* file_details.c */
void html_file_details(struct report_page *page);

/* findings.c. With a NULL `page`, a finding has no link to its file. */
void html_chief_finding(FILE *stream, const struct overview *overview,
                        const struct report_page *page);
void html_other_findings(struct report_page *page);
void html_failures(struct report_page *page);

/* timeline.c */
void html_timeline(struct report_page *page);

/* groups.c */
void html_groups(struct report_page *page);
void html_workflow(struct report_page *page); /* workflow.c */

/* time_bar.c: the job's ledger of time as a bar, with the time around the calls below it. */
void html_time_ledger(FILE *stream, const struct overview *overview);
const char *cost_class(text_store *texts, const struct cost_kind *kind); /* gives its colour */

/* charts.c */
void html_time_parts(struct report_page *page);
void html_ranks(struct report_page *page);
void html_request_sizes(struct report_page *page);

/* report.c: the opening sentences, the chief finding, and whether a layer was missed. */
void html_answer(FILE *stream, const struct overview *overview, const struct report_page *page);

#endif
