/* What to change, ranked by the time at stake. docs/advice.md gives each rule's threshold. */
#ifndef IOLEDGER_ANALYSIS_ADVICE_H
#define IOLEDGER_ANALYSIS_ADVICE_H

#include "tools/analysis/analysis.h"

enum severity {
    SEVERITY_INFO,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
};

struct advice {
    const char *id;
    uint64_t time; /* at stake, for one rank */
    const char *evidence;
    const char *fix;
    const char *dataset; /* these four may be NULL */
    const char *path;
    const char *host;
    const char *site;
    enum severity severity;
    uint64_t step;  /* UNKNOWN if it is about none, or several */
    uint64_t files; /* that have the same fault from the same place; the path is the worst one's */
};

struct advice_list {
    ARRAY(struct advice) advice;
    text_pool texts;
    struct map slots;
    struct map files_counted;
    ARRAY(const char *) ids_for_file; /* of the advice on the file at hand */
};

void advise(struct advice_list *list, const struct analysis *analysis);
void advice_list_free(struct advice_list *list);

const char *severity_key(enum severity severity);

/* The libraries that a process used, which advice has to fit. Texts are empty where not known. */
struct stack {
    const char *libraries[LAYERS];
    const char *versions[LAYERS];
};
struct stack stack_of(const struct process_row *process);

/* What a rule is given. */
struct subject {
    struct advice_list *list;
    const struct profile *profile;
    const struct summary *summary; /* NULL for rules about the whole job */
    const struct step
        *step; /* whose use of the file it sums up; NULL for processes without a rank */
    struct stack stack;
    layer_set seen;                        /* wholly, in this file */
    const struct access_row *rows[LAYERS]; /* empty for the other layers */
    enum layer top;                        /* the highest of them */
    uint64_t sharers;
    double shrinkage; /* their elapsed time over that summed over their threads; 0 stands for 1 */
};

/* Takes `time` as summed over the ranks and threads that share the file. Fills in the path and the
 * site. */
void add_advice(const struct subject *subject, struct advice advice);

/* Whether this file has had advice with this id, perhaps from a layer above. */
bool was_advised(const struct subject *subject, const char *id);

/* Whether `top` is the layer that the program called: none above it is unseen. */
static inline bool sees_the_program(const struct subject *subject)
{
    return subject->seen &&
           (subject->summary->missed | subject->summary->touched) >> subject->top == 1;
}

/* The calls that the upper layers made below for their own structures, or UNKNOWN. */
uint64_t overhead_calls(const struct subject *subject, enum direction direction);

void advise_on_requests(const struct subject *subject);                    /* advice_requests.c */
void advise_on_job(struct subject subject, const struct verdict *verdict); /* advice_job.c */

static inline uint64_t part_of(uint64_t time, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((double)time * (part < whole ? (double)part / (double)whole : 1)) : 0;
}

static inline const char *direction_noun(enum direction direction)
{
    return direction == READING ? "reads" : "writes";
}

#endif
