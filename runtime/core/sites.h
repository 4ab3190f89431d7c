/* What sites.c and recent_datasets.c both need to know of the rows for call sites and functions.
 * Wrappers count in those rows through counters.h. */
#ifndef IOLEDGER_RUNTIME_CORE_SITES_H
#define IOLEDGER_RUNTIME_CORE_SITES_H

#include "runtime/core/counters.h"

/* A site that has a stack needs no module and address. */
#define SITE_SIZE_WITH_STACK offsetof(struct site_row, module)

/* Takes the counts of calls for whose site there is no room. It is the site of no stack. */
extern struct site_row unrecorded_site;

/* A row without counts, for the stack of the counters' last data call. */
static inline struct site_row blank_site(const struct file_counters *counters, union cell dataset)
{
    return (struct site_row){counters->row->file, counters->layer, dataset,
                             .stack = counters->stack->id, counters->row->region};
}

static inline bool is_same_operation(const struct operation_row *a, const struct operation_row *b)
{
    return a->function.offset == b->function.offset && a->stack == b->stack &&
           a->dataset.offset == b->dataset.offset && a->kind == b->kind && a->error == b->error &&
           a->message.offset == b->message.offset && a->region.offset == b->region.offset &&
           a->file == b->file;
}

#endif
