/* What a rule of advice is given, and what it may ask.
 *
 * A rule makes a finding of figures, and names the dataset and the site that its own evidence comes
 * from, or none. Its sentences are in findings/wording/, under its id and cause. In them, a path
 * inside a command must be written {path:quoted}.
 *
 * Two things about counters are easy to get wrong:
 *
 * - Each is a sum over all the ranks that used the file. A collective call is counted once by every
 *   rank, so divide by subject->sharers to get the number of calls that the program's source makes.
 * - A counter is UNKNOWN where it could not be measured, and in logs from before it was added.
 *   UNKNOWN is the largest number, and so passes every threshold. Read it through or_none(), which
 *   gives 0 for that. */
#ifndef IOLEDGER_ADVISE_RULES_H
#define IOLEDGER_ADVISE_RULES_H

#include "advise/advice.h"
#include "base/sys.h"

#define MILLISECONDS(count) ((count) * (NANOSECONDS / 1000))

/* The rules on a file's calls, which most causes explain. */
#define SYMPTOMS "small-requests random-access repeated-access"

/* For `cuts_around`. Fewer calls spend less in the bindings, and fewer bytes less on all else. */
#define CUTS_CALLS (1U << ACTIVITY_BINDING)
#define CUTS_BYTES (CUTS_CALLS | 1U << ACTIVITY_COMPRESSION | 1U << ACTIVITY_FORMATTING)

/* What findings say of a place in the program. */
struct site_words {
    const char *site;
    const char *tool;
    enum language language;
};

/* Answers that are the same for file after file, of which a job may have a million. */
struct known_answers {
    ARRAY(struct site_words) words;
    struct map word_slots; /* by a call path and a program */
    struct map matches;    /* by patterns and a function's name: whether it matches them */
    struct map commands;   /* the answers of job_has_run() */
    text_store texts;
};

/* What is kept while the rules look at one file. */
struct file_work {
    struct known_answers known; /* which lasts for all files */
    finding_list drafts;
    text_store texts;
};

/* What a rule looks at: one program's use of one file, or the whole job. The ranks of a step are
 * one program. */
struct subject {
    struct file_work *file_work;
    text_store *texts; /* lasts until the file's drafts are settled */
    const struct profile *profile;
    const struct summary *summary; /* NULL for rules about the whole job */
    uint64_t files;                /* that the file stands for: 1, or those of a batch */
    const struct step *step;       /* NULL for the processes without a rank */
    struct library_versions libraries;
    layer_set seen;                        /* the layers whose I/O in this file was all counted */
    const struct access_row *rows[LAYERS]; /* those layers' counters; zeros for the others */
    enum layer top;                        /* the highest of those layers */
    uint64_t sharers;                      /* the ranks that used the file */
    double elapsed_fraction; /* their elapsed time over that summed over threads; 0 stands for 1 */
};

/* Adds a draft. Its time is taken as summed over the ranks and threads that share the file. `site`
 * may be NULL; if not, it gives the dataset too, unless the finding has one. */
void add_advice(const struct subject *subject, const struct site *site, struct finding advice);

/* Adds a hint-ignored finding. `more` are the figures that its cause needs, and may be NULL. */
void add_ignored_hint(const struct subject *subject, const struct hint_row *hint, const char *cause,
                      const struct figure *more);

/* Fills in the finding's file, dataset, site and tool, as add_advice() does. */
void set_subject(struct finding *advice, const struct subject *subject, const struct site *site);

/* By how much a time that is summed over the file's ranks and threads held one rank up. */
uint64_t elapsed_time(const struct subject *subject, uint64_t summed);

/* The Python library that the site's line called, as "zarr" or "xarray.open_dataset"; or "". */
const char *library_call_at(const struct site *site);

/* Whether this file has had advice with this id, perhaps from a layer above. */
bool was_advised(const struct subject *subject, const char *id);

/* The layer that the program calls at this site, or if that is NULL at the file's first. */
enum layer called_layer(const struct subject *subject, const struct site *site);

/* The figures that the phrases "transfers" and "cost" need. */
#define DIRECTION_FIGURE(direction) AS_FLAG("is_write", (direction) == WRITING)
#define COST_FIGURES(totals)                                           \
    AS_TIME("time", (totals).time), AS_COUNT("calls", (totals).calls), \
        AS_TEXT("function", (totals).costliest)

/* Adds the figures that the phrase "restripe" needs: the stripes for new files in this file's
 * directory. The file's own stripes must be known. */
void add_new_stripes(const struct subject *subject, struct finding *finding, uint64_t count,
                     uint64_t size);

/* Whether `top` is the layer that the program called: none above it is unseen, and none used the
 * file on behalf of another. */
static inline bool sees_the_program(const struct subject *subject)
{
    const struct summary *summary = subject->summary;
    return subject->seen &&
           (summary->missed | summary->touched | summary->file->callers) >> subject->top == 1;
}

/* site_lookup.c has the next functions. Each gives NULL if the log has no such site. */

/* The most expensive site that moved data in this direction, or with DIRECTIONS in either.
 * `dataset` may be NULL. */
const struct site *data_site(const struct subject *subject, const char *dataset,
                             enum direction direction);
/* The site that led to the most POSIX calls in this direction. */
const struct site *site_causing_most_calls(const struct subject *subject, enum direction direction);
/* The most expensive site that called a function which matches. `dataset` may be NULL. */
const struct site *call_site(const struct subject *subject, const char *functions,
                             const char *dataset);
/* The most expensive site that opened the file. */
const struct site *opening_site(const struct subject *subject);

/* A site for each of the most expensive lines that opened the file. */
struct opening_lines {
    const struct site *items[8];
    size_t count;
};
struct opening_lines opening_lines(const struct subject *subject);

/* The calls that moved none of the program's data, of those functions of a layer that match. */
struct call_totals {
    enum layer layer;
    const char *functions;
    uint64_t calls;
    uint64_t time;
    uint64_t lower_bytes;
    const char *costliest;   /* function; NULL if there were none */
    const struct site *site; /* of that, or of the upper layer's calls that led to it */
};
struct call_totals calls_of(const struct subject *subject, enum layer layer, const char *functions);

/* A time in the calls on a dataset, or if that is NULL on the file, less those calls' share of
 * waiting for a processor. Use it to hold such a time against a fixed one. add_advice() takes that
 * share off a finding's time by itself. */
uint64_t less_queueing(const struct subject *subject, const char *dataset, uint64_t time);

/* Whether the calls were on a processor for at least this long each, on average. A call that lost
 * its processor for some milliseconds would otherwise make thousands of quick ones look slow. */
bool each_computed_for(const struct subject *subject, const struct call_totals *totals,
                       uint64_t time);

/* The least time for which the site's calls were asleep in a library's own code, and not in calls
 * on the file. */
uint64_t blocked_in_library(const struct subject *subject, const struct site *site);

/* Whether any of the job's commands has this text in it. */
bool job_has_run(const struct subject *subject, const char *text);

/* Whether the calls of several threads or processes of one rank overlapped in time. */
static inline bool calls_overlap(const struct subject *subject)
{
    return subject->elapsed_fraction > 0 && subject->elapsed_fraction < 0.99;
}

/* 0 if the log does not say. */
uint64_t hosts_sharing(const struct subject *subject);

/* The hint that would align the upper layers' objects in the file, or NULL. */
const char *alignment_hint_for(const struct subject *subject, uint64_t size);

/* The calls that the upper layers made below for their own structures, or UNKNOWN. */
uint64_t overhead_calls(const struct subject *subject, enum direction direction);
/* The bytes of those calls, as far as they are known to have been independent. */
uint64_t overhead_bytes(const struct subject *subject, enum direction direction);

void advise_on_requests(const struct subject *subject);    /* requests.c */
void advise_on_other_calls(const struct subject *subject); /* other_calls.c */
void advise_on_walks(const struct subject *subject);       /* walks.c */
void advise_on_mappings(const struct subject *subject);    /* mappings.c */
void advise_on_stripes(const struct subject *subject);     /* stripes.c */
void advise_on_collectives(const struct subject *subject); /* collectives.c */
void advise_on_ranks(struct subject subject, const struct validation *validation); /* ranks.c */

/* The first rule of advise_on_other_calls(). Returns the flushes' time, or UNKNOWN. */
uint64_t advise_on_flushes(const struct subject *subject);

enum {
    MANY_CALLS = 100,
    SOME_PER_RANK = 16,
};

/* Stands for a least time that follows from the run's length: a tenth of that, but between 50 and
 * 250 ms. It is the largest number, so that any other least time of the same finding prevails. */
#define IF_EXPENSIVE UINT64_MAX

/* Calls that are too few in one file to be a fault by their number are one if they are expensive,
 * in all files together. */
static inline uint64_t least_time_for(uint64_t calls, uint64_t many, uint64_t usual)
{
    return calls >= many ? usual : IF_EXPENSIVE;
}

static inline uint64_t power_of_two_from(uint64_t least)
{
    return least < 2 ? 1 : UINT64_C(2) << (63 - __builtin_clzll(least - 1));
}

static inline const char *direction_noun(enum direction direction)
{
    return direction == READING ? "reads" : "writes";
}

#endif
