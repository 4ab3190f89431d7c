/* Where a file's calls came from, and which functions they were. */
#ifndef IOLEDGER_ANALYSIS_SITES_H
#define IOLEDGER_ANALYSIS_SITES_H

#include "reduce/profile.h"

/* The calls from one stack on one dataset: its reads and writes, or those of one other function. */
struct site {
    struct site_row row;
    const struct call_path *path;
    const char *call; /* that function, or NULL */
    uint64_t other_calls;
    uint64_t line; /* the same in all sites of one layer and one line of source */
};

/* All the calls of one line, whoever led there. The site has their sums, and the rest of the
 * dearest. */
struct line {
    struct site total;
    uint64_t sites;
    uint64_t datasets;
};

/* The calls of one function with one outcome. Its message is the error, in words. */
struct operation {
    struct operation_row row;
    struct site dearest; /* its time is 0 if another layer made them all */
};

/* Each list goes by time, the most first. All zeros is empty. */
struct origins {
    ARRAY(struct site) sites;
    ARRAY(struct line) lines;
    ARRAY(struct operation) operations;
    struct map slots;
};

void origins_add_site(struct origins *origins, const struct profile *profile,
                      const struct member *member, struct site_row row);
void origins_add_operation(struct origins *origins, const struct profile *profile,
                           const struct member *member, struct operation_row row);

/* Sums and sorts what has been added. */
void origins_finish(struct origins *origins);

void origins_free(struct origins *origins);

#endif
