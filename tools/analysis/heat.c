#include "tools/analysis/heat.h"

#include "base/sys.h"

/* Shares one of a process's bins out among the job's bins that it overlaps. */
static void spread(uint64_t *bins, uint64_t width, double start, double end, uint64_t bytes)
{
    double last_edge = (double)width * (HEAT_BINS - 1);
    size_t first = (size_t)(LESSER(start, last_edge) / (double)width);
    size_t last = (size_t)(LESSER(GREATER(end, start), last_edge) / (double)width);
    uint64_t left = bytes;
    for (size_t bin = first; bin < last; bin++) {
        double overlap =
            (double)width * (double)(bin + 1) - GREATER(start, (double)width * (double)bin);
        uint64_t share = (uint64_t)((double)bytes * LESSER(overlap / (end - start), 0.999));
        bins[bin] += LESSER(share, left);
        left -= LESSER(share, left);
    }
    bins[last] += left;
}

struct heat_map heat_map_of(const struct profile *profile, enum layer layer, size_t most_rows)
{
    const struct roster *roster = &profile->roster;
    uint64_t ranks = GREATER(roster->ranks, 1);
    struct heat_map map = {.ranks_per_row = (ranks + most_rows - 1) / most_rows,
                           .bin_width = roster->duration / HEAT_BINS + 1};
    map.rows = (ranks + map.ranks_per_row - 1) / map.ranks_per_row;
    map.bytes = allocate(map.rows, sizeof *map.bytes);
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        struct log_process process = profile->log->processes.items[i];
        struct heat_row heat;
        uint64_t rank = roster->job_ranks[i] == NO_RANK ? 0 : roster->job_ranks[i];
        double shift = (double)(process.row.started - LESSER(roster->started, process.row.started));
        while (!roster->is_folded[i] && next_process_row(&process.rows, TABLE_HEAT, &heat)) {
            for (size_t cell = 0; heat.layer == layer && cell < (size_t)DIRECTIONS * HEAT_BINS;
                 cell++) {
                size_t bin = cell % HEAT_BINS;
                double start = (double)heat.bin_width * (double)bin;
                if (heat.bytes[cell / HEAT_BINS][bin])
                    spread(map.bytes[rank / map.ranks_per_row][cell / HEAT_BINS], map.bin_width,
                           shift + start,
                           shift +
                               LESSER(start + (double)heat.bin_width, (double)process.row.ended),
                           heat.bytes[cell / HEAT_BINS][bin]);
            }
        }
    }
    return map;
}
