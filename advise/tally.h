/* Adding findings up across files, openings and ranks.
 *
 * A line that has the same fault in a hundred files has one fault. It keeps the figures of the file
 * in which it costs most, and the time of all. Ranks work side by side, so that time is summed for
 * each rank, and the longest sum counts. */
#ifndef IOLEDGER_ADVISE_TALLY_H
#define IOLEDGER_ADVISE_TALLY_H

#include "base/map.h"
#include "findings/finding.h"

/* All zeros is empty. */
struct tally {
    finding_list findings;
    text_store texts;
    ARRAY(uint64_t) heaviest; /* for each finding, the weight of the draft whose figures it has */
    struct map slots;         /* from a fault and its place, to an index into `findings` */
    ARRAY(const char *) last_paths; /* for each finding, that of its last draft */
    struct map datasets;            /* each finding's */
    struct map rank_slots;          /* from a finding and a rank, to an index into `rank_times` */
    ARRAY(uint64_t) rank_times;
};

/* Adds a draft on a file whose first user has this job rank. Returns its finding's index.
 * The drafts on one file must follow each other. */
size_t tally_add(struct tally *tally, struct finding draft, uint64_t rank);

void tally_free(struct tally *tally);

/* Of two values for one setting, such as a file's cache, the larger serves both. */
const char *larger_value(const char *a, const char *b);

#endif
