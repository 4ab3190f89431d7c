/* Where in the program a file's calls came from, and which functions they were.
 *
 * Each process has its own rows for each stack. Here they are summed over processes in three ways:
 * by stack and dataset, by the source line that made the call, and by the function that was called.
 * Stacks are compared by source line where that is known, and otherwise by address. */
#ifndef IOLEDGER_MODEL_CALL_SITES_H
#define IOLEDGER_MODEL_CALL_SITES_H

#include "model/late_arrivals.h"
#include "model/time_ledger.h"

/* What the rows say of a site's waiting. */
struct site_waits {
    uint64_t blocked; /* these four are the sums of the split rows' columns */
    uint64_t runnable;
    uint64_t compression;
    uint64_t conversion;
    uint64_t unmeasured; /* the time of processes that have no split rows */
    uint64_t collective; /* the time in collective calls */
    uint64_t late;       /* the part of that before the last rank had arrived */
};

/* The calls from one stack on one dataset: its reads and writes, or those of one other function. */
struct site {
    struct site_row row;
    const struct call_path *path;
    const char *call;         /* the function called, or NULL for reads and writes */
    uint64_t other_calls;     /* the number of calls of `call` */
    uint64_t line;            /* a hash that all sites of one layer and one source line share */
    uint32_t waits_number;    /* for site_waits(); 0 for most sites, which have none */
    uint32_t dataset_number;  /* the empty name has a number too */
    uint32_t next_on_dataset; /* the index of a site, plus one; 0 ends the chain */
    enum activity activity;   /* by activity_of_calls() */
};

/* All the calls that one source line made, from any stack. `total` has the sums over its sites, and
 * the other members of the most expensive site. The line's waits are only in `time`. */
struct line {
    struct site total;
    struct time_ledger time;
    uint64_t sites;
    uint64_t datasets;
    const char *region; /* in which it made all its calls, or "" */
};

/* The calls of one function with one outcome. The row's message is the error, in words. */
struct operation {
    struct operation_row row;
    struct site costliest; /* the most expensive site; its time is 0 if layers made every call */
};

struct inner_collectives {
    uint64_t time;
    uint64_t late;      /* the part of that before the last rank had arrived */
    uint64_t site_time; /* of the sites that they were made in */
};

/* What is known only for a whole file, and has to be shared among its sites (site_time.h). */
struct site_shares {
    uint64_t collective_time;          /* of all sites, less their waits for late ranks */
    uint64_t library_work[ACTIVITIES]; /* the file's computing that no site's own rows explain */
    double copying_per_byte;           /* the nanoseconds of its copying for each byte of a site */
};

/* After call_sites_finish(), each list is sorted by time, the most first. All zeros is empty. */
struct call_sites {
    ARRAY(struct site) sites;
    ARRAY(struct line) lines;
    ARRAY(struct operation) operations;
    ARRAY(struct site_waits) waits;
    /* The collective calls that a higher layer made for the program, by the program's stack. They
     * are shared among that stack's sites in call_sites_finish(). */
    ARRAY(struct inner_collectives) inner;
    struct map inner_slots;
    struct map slots;
    /* Each dataset's sites are a chain, so that a file of a million datasets is not searched whole
     * for one. Until call_sites_finish(), a chain has only the first few, and `slots` the rest. */
    struct map dataset_numbers;
    ARRAY(uint32_t) first_on_dataset;
    struct site_shares shares;
    /* Set by a reader that needs no sites or lines, which are most of a summary's cost. Only the
     * operations that failed then have their most expensive site. */
    bool has_only_operations;
    /* Set by a reader that needs no datasets. The summary then lists none, and a stack has one
     * site for all of them. */
    bool omits_datasets;
};

void call_sites_add_site(struct call_sites *call_sites, const struct profile *profile,
                         const struct file_use *use, struct site_row row);
void call_sites_add_operation(struct call_sites *call_sites, const struct profile *profile,
                              const struct file_use *use, struct operation_row row);

void call_sites_add_split(struct call_sites *call_sites, const struct profile *profile,
                          const struct file_use *use, const struct split_row *row);
void call_sites_add_arrival(struct call_sites *call_sites, const struct profile *profile,
                            const struct arrival *arrival);

/* Sums and sorts what has been added, once the file's accounts of time are finished. */
void call_sites_finish(struct call_sites *call_sites, const struct time_accounts *file);

/* What one of the listed sites has waited. */
const struct site_waits *site_waits(const struct call_sites *call_sites, const struct site *site);

/* The most expensive of the finished sites on a dataset, and the next after one. NULL at the end.
 */
const struct site *first_site_on(const struct call_sites *call_sites, const char *dataset);
const struct site *next_site_on_dataset(const struct call_sites *call_sites,
                                        const struct site *site);

/* Empties the lists, and keeps their memory for the next file. */
void call_sites_clear(struct call_sites *call_sites);

void call_sites_free(struct call_sites *call_sites);

/* A hash that all sites of one source line share, at whichever layer. */
uint64_t line_key(const struct site_row *site);

#endif
