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
    const char *dataset; /* these three may be NULL */
    const char *path;
    const char *site;
    enum severity severity;
    uint64_t files; /* that have the same fault from the same place; the path is the worst one's */
};

struct advice_list {
    ARRAY(struct advice) advice;
    text_pool texts;
    struct map slots;
};

void advise(struct advice_list *list, const struct analysis *analysis);
void advice_list_free(struct advice_list *list);

const char *severity_key(enum severity severity);

/* HDF5's reasons for not doing a transfer collectively, in words. */
const char *broken_cause_text(text_pool *texts, uint64_t causes);

/* The libraries that the job used, which its advice has to fit. */
struct stack {
    bool is_open_mpi;
    bool has_old_hdf5; /* before 1.14 */
    bool has_hdf5_2;
};
struct stack stack_of(const struct profile *profile);

/* What a rule is given. A layer that was not wholly seen in this file has an empty row. */
struct subject {
    struct advice_list *list;
    const struct profile *profile;
    const struct summary *summary; /* NULL for rules about the whole job */
    struct stack stack;
    unsigned seen;
    const struct access_row *posix, *mpiio, *hdf5;
    enum layer top; /* the layer that the program called */
    uint64_t sharers;
};

/* Takes `time` as summed over the ranks that share the file. Fills in the path and the site. */
void add_advice(const struct subject *subject, struct advice advice);

void advise_on_requests(const struct subject *subject); /* advice_requests.c */
void advise_on_mpiio(const struct subject *subject);    /* advice_mpiio.c */
void advise_on_hdf5(const struct subject *subject);     /* advice_hdf5.c */
void advise_on_job(const struct subject *subject);      /* advice_job.c */

static inline uint64_t part_of(uint64_t time, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((double)time * (part < whole ? (double)part / (double)whole : 1)) : 0;
}

static inline const char *direction_noun(enum direction direction)
{
    return direction == READING ? "reads" : "writes";
}

#endif
