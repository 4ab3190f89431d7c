/* Everything about one file, summed over all the ranks that used it.
 *
 * A summary is made on demand, by decoding the rows that the profile points to and merging them by
 * layer, dataset, rank and call site. One structure can be used for file after file, so memory does
 * not grow with their number.
 *
 * Counters that cannot be known, because a call had no size or a layer was missed, are UNKNOWN. */
#ifndef IOLEDGER_MODEL_SUMMARY_H
#define IOLEDGER_MODEL_SUMMARY_H

#include "model/call_sites.h"
#include "model/datasets.h"

/* One rank's share of a file's I/O at one layer. All the processes without a rank have one share
 * together. */
struct share {
    uint64_t rank; /* a job rank, or NO_RANK */
    uint64_t bytes[DIRECTIONS];
    uint64_t calls[DIRECTIONS];
    uint64_t time[DIRECTIONS];
    uint64_t meta_time;
    uint64_t collective_bytes;
    /* The part of `meta_time` in syncs, and in calls that wrote through lower layers. */
    uint64_t flush_time;
    uint64_t first; /* when the first call began and the last ended, from the job's start */
    uint64_t last;
    /* The rank's elapsed time in I/O on all files. UNKNOWN if this file's calls do not count
     * towards that. */
    uint64_t ranks_time;
    bool may_overlap; /* the rank's threads or processes were in calls at the same time */
    /* If not 0, this is the sum over so many ranks, and its rank is NO_RANK. `longest` is then the
     * most time that any of them can have spent reading, and writing. */
    uint64_t summed_ranks;
    uint64_t longest[DIRECTIONS];
};

/* How evenly the work was spread over the ranks that moved data. */
struct balance {
    uint64_t active;             /* the number of those ranks; UNKNOWN for some sums over ranks */
    const struct share *fastest; /* NULL if no rank moved data, or it is not known which */
    const struct share *slowest;
    double time_variance;  /* in square seconds; negative if unknown */
    double bytes_variance; /* negative if some rank's bytes are unknown */
};

struct layer_summary {
    union {
        struct access_row row; /* with times counted from the start of the job */
        union access_rows own; /* `row`, followed by the layer's own columns */
    };
    uint64_t moved_for[LAYERS][DIRECTIONS]; /* the flow from each layer that called this one */
    struct request_row requests; /* all zeros if none was posted, or the log does not say */
    ARRAY(struct share) shares;
    uint64_t ranks; /* that have shares, or are in a sum */
    struct balance balance;
    /* For sums over ranks: how many there are, the last one's spread, and the fastest and slowest
     * rank that `balance` may point to. */
    uint64_t spreads;
    struct spread_row spread;
    struct share extremes[2];
};

/* The layer's share that is a sum over ranks, or NULL. */
static inline const struct share *summed_share(const struct layer_summary *layer)
{
    const struct share *last =
        layer->shares.count ? &layer->shares.items[layer->shares.count - 1] : NULL;
    return last && last->summed_ranks ? last : NULL;
}

/* Time that one process waited for other ranks, or that others waited for it to arrive. A process
 * may have several of these. */
struct rank_wait {
    uint32_t process;
    uint64_t waited;
    uint64_t waited_for;
};

struct summary {
    const struct profile_file *file;
    const struct participants *participants;
    layer_set touched;    /* the layers that have rows for the file */
    layer_set missed;     /* the layers that may have used the file unseen, and have no rows */
    layer_set by_imports; /* the layers that some process hooked by the import route */
    /* For each layer, the layers to which it had a flow, even one that cannot be trusted. */
    layer_set callees[LAYERS];
    struct layer_summary layers[LAYERS];
    struct datasets datasets;
    struct call_sites call_sites;
    ARRAY(struct hint_row) hints;
    ARRAY(struct stripes_row) stripes; /* by mirror and start; of the first file, if several */
    struct straddle_row straddles;
    struct stream_row streams;
    struct time_accounts time;
    ARRAY(struct rank_wait) rank_waits;
    text_store texts;
};

/* Initialises a summary for a reader of counters, who needs no call sites. */
#define SUMMARY_WITHOUT_SITES                  \
    {                                          \
        .call_sites.has_only_operations = true \
    }

/* Initialises a summary for a reader who needs neither call sites nor datasets. */
#define SUMMARY_OF_LAYERS                                                    \
    {                                                                        \
        .call_sites = {.has_only_operations = true, .omits_datasets = true } \
    }

/* Initialises a summary for a reader who needs call sites, but no datasets. */
#define SUMMARY_WITHOUT_DATASETS          \
    {                                     \
        .call_sites.omits_datasets = true \
    }

/* Fills in `summary`, which must be all zeros, be as above, or hold the summary of another file. */
void summarise(struct summary *summary, const struct profile *profile,
               const struct profile_file *file);

/* Like summarise(), for several files as if they were one. */
void summarise_together(struct summary *summary, const struct profile *profile,
                        const struct profile_file *const *files, size_t count);

void summary_free(struct summary *summary);

/* Returns the layers that may have used the file without being seen. */
layer_set layers_out_of_sight(const struct profile_file *file);

/* Whether `layer` may have passed the file's calls on to a layer that was missed. */
bool lacks_next_layer(layer_set touched, layer_set missed, enum layer layer);

static inline void set_unknown(uint64_t pair[DIRECTIONS])
{
    pair[READING] = pair[WRITING] = UNKNOWN;
}

static inline uint64_t total_time(const struct access_row *row)
{
    return known_sum(known_sum(row->time[READING], row->time[WRITING]), row->meta_time);
}

/* The time at this layer, less that of the layers below. */
static inline uint64_t own_time(const struct access_row *row)
{
    uint64_t total = total_time(row);
    if (row->lower_time == UNKNOWN || total == UNKNOWN)
        return UNKNOWN;
    return total > row->lower_time ? total - row->lower_time : 0;
}

static inline uint64_t both_ways(const uint64_t pair[DIRECTIONS])
{
    return known_sum(pair[READING], pair[WRITING]);
}

/* The most time that one rank spent at the layer, in a single file. */
uint64_t slowest_rank_time(const struct layer_summary *layer);

/* "rank 3", or "all ranks" for a sum. */
const char *share_name(text_store *texts, const struct participants *participants,
                       const struct share *share);

static inline uint64_t share_time(const struct share *share)
{
    return known_sum(both_ways(share->time), share->meta_time);
}

#endif
