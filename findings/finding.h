/* A finding: one thing that a job's user should know, as data.
 *
 * Validation and advice both produce findings. Each has an id, a subject (a file, a dataset, a line
 * of source or some ranks), the figures that are its evidence, and perhaps a change of hints. A
 * finding holds no sentence: findings/wording/ makes those, from its id, cause and figures. */
#ifndef IOLEDGER_FINDINGS_FINDING_H
#define IOLEDGER_FINDINGS_FINDING_H

#include "hints/hints.h"
#include "model/steps.h"

/* Patterns for the programs that advice has words of their own for. */
#define NCO_PROGRAMS \
    "ncks ncra ncrcat nces ncea ncecat ncwa ncbo ncdiff ncap2 ncpdq ncatted ncrename ncflint"
#define TOOL_PROGRAMS "h5repack nccopy cdo " NCO_PROGRAMS

enum figure_type {
    FIGURE_COUNT,
    FIGURE_BYTES,
    FIGURE_TIME,   /* nanoseconds */
    FIGURE_DATE,   /* nanoseconds since 1970 */
    FIGURE_NUMBER, /* an id or a setting, which is not a quantity */
    FIGURE_FLAG,
    FIGURE_TEXT,
};

/* A named value that a finding's sentences quote or depend on. */
struct figure {
    const char *name; /* NULL ends a list */
    enum figure_type type;
    uint64_t number;  /* may be UNKNOWN */
    const char *text; /* may be NULL */
};

#define AS_COUNT(name, value)     \
    {                             \
        name, FIGURE_COUNT, value \
    }
#define AS_BYTES(name, value)     \
    {                             \
        name, FIGURE_BYTES, value \
    }
#define AS_TIME(name, value)     \
    {                            \
        name, FIGURE_TIME, value \
    }
#define AS_DATE(name, value)     \
    {                            \
        name, FIGURE_DATE, value \
    }
#define AS_NUMBER(name, value)     \
    {                              \
        name, FIGURE_NUMBER, value \
    }
#define AS_FLAG(name, value)             \
    {                                    \
        name, FIGURE_FLAG, (bool)(value) \
    }
#define AS_TEXT(name, value)        \
    {                               \
        name, FIGURE_TEXT, 0, value \
    }

/* A list of figures, which lasts until the end of the enclosing block. */
#define FIGURES(...) ((const struct figure[]){__VA_ARGS__, {NULL}})

/* The kinds of finding, from the least urgent to the most. */
enum urgency {
    URGENCY_INFO,    /* advice that would save little time, or a note */
    URGENCY_MEDIUM,  /* advice */
    URGENCY_PARTIAL, /* some of a layer's I/O was not counted */
    URGENCY_HIGH,    /* advice */
    URGENCY_MISSED,  /* none of a layer's I/O was counted */
    URGENCY_FAILURE, /* the job's results may be incomplete */
    URGENCY_HANG,    /* ranks wait for each other */
};

enum severity {
    SEVERITY_INFO,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
};

enum language {
    LANGUAGE_C,
    LANGUAGE_FORTRAN,
    LANGUAGE_PYTHON,
    LANGUAGES
};

/* Where a finding's change gains time. */
enum payoff {
    PAYS_ANYWHERE,
    PAYS_IF_CALLS_WAIT,       /* for storage or a lock; if they did not, there is no finding */
    PAYS_ON_PARALLEL_STORAGE, /* or where the calls wait; elsewhere it may even lose */
    PAYS_NOT_HERE,            /* the same, once the calls have been found not to wait */
    PAYS_NOWHERE,             /* the finding only describes a cost */
};

/* What one of the file's counters should come to with the finding's hints, roughly. */
struct forecast {
    const char *counter; /* NULL if there is no forecast */
    enum layer layer;
    uint64_t before;
    uint64_t after;
};

struct finding {
    const char *id;    /* published, and stable */
    const char *cause; /* tells apart the findings of one id; may be NULL */
    enum urgency urgency;

    /* The subject. Each text may be NULL. */
    const char *path;
    const char *host; /* the file's, if it is local to one */
    const char *dataset;
    const char *site;
    const char *region;  /* the one in which the site made all its calls; it belongs to the log */
    const char *command; /* of the processes that made the calls, if all have one; the log's too */
    uint64_t files;      /* that have the same fault from the same line; the path is the first's */
    uint64_t datasets;   /* that have it in one file */
    uint64_t step;       /* UNKNOWN if the finding is about none, or several */
    rank_list ranks;     /* job ranks whose I/O was not counted, sorted */
    /* For uncounted I/O, its layer. For advice, the layer that the program calls at the site: a
     * change is put in that library's terms, and in this language. */
    enum layer layer;
    enum language language;
    const char *tool; /* the library or program that makes the calls for the user, or NULL */
    uint64_t line;    /* the site's line_key(); 0 without a site */

    /* The evidence. */
    const struct figure *figures; /* may be NULL */
    uint64_t time;                /* that one rank could save at most */
    uint64_t time_around;         /* the part of `time` that is outside the calls */
    uint64_t cost; /* the time of the calls concerned, if the change would save none here */
    enum payoff payoff;
    bool is_large_cost; /* `cost` is enough for the finding to be the job's chief one */
    uint64_t bytes;     /* that were not counted, or UNKNOWN */

    /* The change, if it needs no recompiling. */
    struct hint_change hints;
    struct forecast forecast;
    struct trial_row trial; /* from the log, if the change was tried on a replay */

    /* What a rule tells advise/advice.c about its finding. */
    const char *explains; /* patterns for the ids of findings that are its symptoms, or NULL */
    /* With less time or fewer files than these, summed over its files, it is no fault. */
    uint64_t least_time;
    uint64_t least_files;
    double least_share; /* of the run's time, less its waits for a processor */
    /* A bit for each activity around the line's calls that the change would cut too. */
    unsigned cuts_around;
    /* Set if the fault is the whole file's. Otherwise, a finding that names no dataset gets the one
     * that its site is on. */
    bool is_of_the_file;
    /* Set if the log has no lines at all. The same fault in all files then makes one finding. */
    bool is_of_many_files;
};
typedef ARRAY(struct finding) finding_list;

/* Gives the finding more figures. The longer list belongs to the store; the texts are borrowed. */
void add_figures(text_store *texts, struct finding *finding, const struct figure *more);

/* A copy whose figures, site and hints belong to the store. Paths and datasets stay the log's. */
struct finding copy_finding(text_store *texts, struct finding finding);

/* NULL if the finding has no such figure. */
const struct figure *figure_named(const struct finding *finding, const char *name);

/* A hash of the finding's id, cause and subject, by which a trial refers to it. */
uint64_t finding_key(const struct finding *finding);

static inline bool is_measured(const struct finding *finding)
{
    return finding->trial.outcome == TRIAL_GAINS || finding->trial.outcome == TRIAL_GAINS_NOTHING;
}

/* The key of the hint that a hint-ignored finding is about; "" for any other finding. */
const char *ignored_hint_of(const struct finding *finding);

enum severity severity_of(const struct finding *finding);
const char *severity_key(enum severity severity);

/* The time that a piece of advice is about, whether or not its change would save that. */
static inline uint64_t weight_of(const struct finding *finding)
{
    return finding->time + finding->cost;
}

static inline bool is_about_capture(const struct finding *finding)
{
    return finding->urgency == URGENCY_MISSED || finding->urgency == URGENCY_PARTIAL;
}

static inline bool is_advice(const struct finding *finding)
{
    return !is_about_capture(finding) && finding->urgency != URGENCY_FAILURE;
}

#endif
