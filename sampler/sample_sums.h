/* Adding up one process's samples, into the rows that the log has for them. */
#ifndef IOLEDGER_SAMPLER_SAMPLE_SUMS_H
#define IOLEDGER_SAMPLER_SAMPLE_SUMS_H

#include "base/map.h"
#include "sampler/sampler.h"
#include "sampler/watched.h"

/* All zeros is an empty one. */
struct sample_sums {
    struct sampled results; /* in the order of their first samples */
    struct map inside_slots;
    struct map outside_slots;
};

void sample_sums_add(struct sample_sums *sums, struct observation seen, bool is_first_thread);

/* A copy of the results so far, for sampled_free(). */
struct sampled sample_sums_copy(const struct sample_sums *sums);

void sample_sums_free(struct sample_sums *sums);

#endif
