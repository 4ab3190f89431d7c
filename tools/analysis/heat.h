/* Bytes by rank and time at one layer, on the job's own time axis. */
#ifndef IOLEDGER_ANALYSIS_HEAT_H
#define IOLEDGER_ANALYSIS_HEAT_H

#include "reduce/profile.h"

struct heat_map {
    size_t rows;
    uint64_t ranks_per_row;
    uint64_t bin_width;
    uint64_t (*bytes)[DIRECTIONS][HEAT_BINS]; /* for each row; the caller frees it */
};

struct heat_map heat_map_of(const struct profile *profile, enum layer layer, size_t most_rows);

#endif
