/* Rules on how a dataset's chunks and their cache fit the calls made on it. */
#include "layers/hdf5/advise/rules.h"
#include "model/names.h"
#include "model/site_time.h"

#define EXPLAINED SYMPTOMS " filter-time strided-access read-modify-write"

enum {
    WORTH_RECHUNKING = 8, /* times fewer bytes */
    MANY_CHUNKS = 200,
    MANY_PIECES = 1000,
    MANY_RELOADS = 8,
    WELL_SHARED = 8, /* calls for each load of a chunk */
    SMALL_CHUNK = 16 << 10,
    LARGEST_CACHE = 1 << 30, /* that is advised before another shape */
};

/* How a dataset's chunks served one use of it. */
struct chunking {
    uint64_t bytes; /* of one chunk */
    struct shape shape;
    uint64_t per_call;
    bool moves_whole; /* chunks, and not the selected pieces of them */
    uint64_t moved;   /* bytes, before filters */
    uint64_t reloads;
    struct shape better;
    uint64_t gain; /* how many times fewer bytes of chunks a call would touch with that */
};

static uint64_t bytes_under(const struct dataset_use *use, const struct shape *chunk)
{
    uint64_t chunks = LESSER(chunks_under(&use->box, chunk), use->row->selected[use->direction]);
    return GREATER(chunks * shape_volume(chunk) * use->element, 1);
}

static struct chunking chunking_of(const struct dataset_use *use)
{
    const struct hdf5_dataset_row *row = use->row;
    struct chunking chunking = {row->dataset.chunk_bytes,
                                shape_from(row->dataset.chunk_shape.text)};
    /* Logs of format 1 do not tell the index's calls from the others. */
    uint64_t requests = both_ways(row->raw_calls) != UNKNOWN
                            ? caused(use, row->raw_calls)
                            : or_none(caused(use, row->dataset.lower_calls[LAYER_POSIX]));
    uint64_t raw = bytes_moved(use);
    bool is_filtered = row->flags & DATASET_FILTERED;
    chunking.moves_whole = is_filtered || raw / GREATER(requests, 1) >= chunking.bytes / 2;
    chunking.moved = is_filtered && raw ? requests * chunking.bytes : raw;
    chunking.reloads = or_none(known_sum(row->evictions, row->reopenings));
    chunking.per_call = GREATER(use->asked / use->calls / chunking.bytes, 1);
    if (use->box.rank && use->box.rank == chunking.shape.rank) {
        chunking.per_call = GREATER(bytes_under(use, &chunking.shape) / chunking.bytes, 1);
        chunking.better = better_chunk(use, LEAST_CHUNK);
        chunking.gain = bytes_under(use, &chunking.shape) / bytes_under(use, &chunking.better);
    }
    return chunking;
}

static uint64_t prime_from(uint64_t number)
{
    for (uint64_t factor = 2; factor * factor <= number; factor++) {
        if (number % factor == 0) {
            number++;
            factor = 1;
        }
    }
    return number;
}

struct cache {
    uint64_t bytes;
    uint64_t slots;
};

/* A cache for so many chunks. Those that stayed in the old cache were not seen to be in use, so
 * there is room for more. Two chunks cannot share a slot, which calls for many more slots than
 * chunks. */
static struct cache cache_for(const struct dataset_use *use, const struct chunking *chunking,
                              uint64_t chunks)
{
    uint64_t old = or_none(use->row->cache_bytes);
    uint64_t needed = LESSER(chunks * chunking->bytes, UINT64_C(1) << 39);
    uint64_t wanted = needed + LESSER(needed / 2, old);
    uint64_t slots =
        LESSER(100 * chunks, LESSER(10 * chunks + 100000, most_slots(use->subject->summary)));
    uint64_t old_slots =
        LESSER(or_none(use->row->cache_slots), hdf5_hint_spec(HINT_CHUNK_CACHE_SLOTS)->most / 2);
    struct cache cache = {old, prime_from(GREATER(slots, old_slots))};
    if (needed <= old / 2)
        return cache;
    if (wanted < LARGEST_CACHE)
        cache.bytes = GREATER(power_of_two_from(wanted), USUAL_CHUNK);
    else
        cache.bytes = round_up(wanted, USUAL_CHUNK);
    return cache;
}

/* With several ranks that write, HDF5 keeps no chunk in a cache. */
static bool may_cache(const struct dataset_use *use)
{
    const struct summary *summary = use->subject->summary;
    return !is_parallel(summary) || (hdf5_in(summary)->settings & SETTING_READ_ONLY);
}

/* Whether hints/runtime/hdf5.c would apply a hint for the cache to this dataset. */
static bool takes_cache_hint(const struct dataset_use *use)
{
    return (use->direction == READING &&
            (hdf5_in(use->subject->summary)->settings & SETTING_READ_ONLY)) ||
           ((use->row->flags & (DATASET_CREATED | DATASET_MAY_BE_LOSSY)) == DATASET_CREATED &&
            !is_parallel(use->subject->summary));
}

/* A finding on the dataset, with the figures that all the rules here quote. */
static struct finding finding_on(const struct dataset_use *use, const struct chunking *chunking,
                                 const char *id, const char *cause)
{
    struct finding advice = {id, cause, .dataset = use->name, .explains = EXPLAINED};
    add_figures(use->subject->texts, &advice,
                FIGURES(AS_TEXT("chunk_shape", use->row->dataset.chunk_shape.text),
                        AS_BYTES("chunk_bytes", chunking->bytes),
                        AS_TEXT("selection", use->row->selection[use->direction].text),
                        DIRECTION_FIGURE(use->direction)));
    return advice;
}

/* What is wrong with the present cache for so many chunks; NULL if it is not known, or has no say.
 */
static const char *cache_problem(const struct dataset_use *use, const struct chunking *chunking,
                                 uint64_t chunks)
{
    uint64_t cache_bytes = use->row->cache_bytes;
    if (cache_bytes == UNKNOWN || !may_cache(use))
        return NULL;
    if (chunking->bytes > cache_bytes)
        return "smaller-than-a-chunk";
    return chunks * chunking->bytes <= cache_bytes ? "few-slots" : "too-small";
}

/* Advises a larger cache or another shape, whichever is likelier to help, with the other as the
 * second choice. `chunks` is what a cache would have to hold. */
static void offer_cache_or_shape(const struct dataset_use *use, const struct chunking *chunking,
                                 uint64_t chunks, bool prefers_shape, struct finding advice)
{
    text_store *texts = use->subject->texts;
    const struct hdf5_dataset_row *row = use->row;
    struct cache cache = cache_for(use, chunking, chunks);
    bool is_reopened = or_none(row->reopenings) > or_none(row->evictions);
    bool shape_helps = chunking->gain >= 2;
    bool cache_helps =
        may_cache(use) && (!shape_helps || cache.bytes <= UINT64_C(4) * LARGEST_CACHE);
    if (!shape_helps && !cache_helps)
        return;
    prefers_shape = shape_helps && (prefers_shape || !cache_helps || cache.bytes > LARGEST_CACHE);
    advice.id = prefers_shape ? "chunk-shape" : "chunk-cache";
    advice.explains = EXPLAINED " dataset-reopened";
    add_figures(texts, &advice,
                FIGURES(AS_TEXT("cache_problem", cache_problem(use, chunking, chunks)),
                        AS_BYTES("cache_bytes", row->cache_bytes),
                        AS_COUNT("cache_slots", row->cache_slots),
                        AS_COUNT("chunks_in_use", chunks),
                        AS_BYTES("bytes_in_use", chunks * chunking->bytes),
                        AS_FLAG("prefers_shape", prefers_shape),
                        AS_FLAG("has_other_way", shape_helps && cache_helps)));
    if (shape_helps)
        add_new_chunk(use, &advice, &chunking->better);
    if (cache_helps)
        add_figures(texts, &advice,
                    FIGURES(AS_BYTES("new_cache_bytes", cache.bytes),
                            AS_COUNT("new_cache_slots", cache.slots),
                            AS_FLAG("is_reopened", is_reopened)));
    if (cache_helps && !is_reopened && takes_cache_hint(use))
        advice.hints = (struct hint_change){
            {hint_key(HINT_CHUNK_CACHE), number_text(texts, cache.bytes),
             hint_key(HINT_CHUNK_CACHE_SLOTS), number_text(texts, cache.slots)}};
    else
        advice.forecast.counter = NULL;
    add_advice(use->subject, site_of_use(use), advice);
}

/* The part of the use's time that samples found in selections. HDF5 maps a selection onto each of
 * its chunks in every call, whether or not the chunk is in the cache. */
static uint64_t time_on_mapping(const struct dataset_use *use)
{
    struct time_ledger ledger = dataset_time(use->subject->summary, &use->row->dataset);
    return part_of(use->time, ledger.activities[ACTIVITY_SELECTIONS], time_ledger_total(&ledger));
}

/* The same chunks were loaded again and again. This and the next rules are true if they apply. */
static bool check_reloads(const struct dataset_use *use, const struct chunking *chunking)
{
    const struct subject *subject = use->subject;
    text_store *texts = subject->texts;
    const struct hdf5_dataset_row *row = use->row;
    uint64_t loads = or_none(row->raw_calls[READING]);
    if (chunking->reloads < 2 * subject->sharers || chunking->reloads < loads / 5 * 2 ||
        chunking->moved / 2 < caused(use, row->dataset.stored_bytes))
        return false;
    uint64_t chunks = GREATER(row->working_set, 1);
    uint64_t transfers =
        use->direction == READING ? loads : GREATER(loads, row->raw_calls[WRITING]);
    struct finding advice = finding_on(use, chunking, "dataset-reopened", "cache-dropped");
    advice.time = part_of(use->time - time_on_mapping(use), chunking->reloads, transfers);
    advice.least_time = least_time_for(chunking->reloads / subject->sharers, MANY_RELOADS, 0);
    add_figures(texts, &advice,
                FIGURES(AS_BYTES("asked", use->asked), AS_COUNT("loads", loads),
                        AS_FLAG("is_filtered", row->flags & DATASET_FILTERED)));

    if (row->reopenings > row->evictions && chunks * chunking->bytes <= row->cache_bytes) {
        bool is_file_reopened = hdf5_in(subject->summary)->access.opens > row->dataset.opens / 4;
        add_figures(texts, &advice,
                    FIGURES(AS_COUNT("reloads", row->reopenings),
                            AS_COUNT("opens", row->dataset.opens),
                            AS_FLAG("is_file_reopened", is_file_reopened)));
        advice.explains = EXPLAINED " too-many-opens";
        add_advice(subject, site_of_use(use), advice);
        return true;
    }

    advice.cause = "reloads";
    add_figures(texts, &advice, FIGURES(AS_COUNT("reloads", chunking->reloads)));
    bool cuts_across = chunking->per_call >= MANY_CHUNKS / 2 && chunking->gain >= WORTH_RECHUNKING;
    if (cuts_across && use->direction == READING)
        add_figures(texts, &advice, FIGURES(AS_COUNT("chunks_cut", chunking->per_call)));
    uint64_t reads = subject->rows[LAYER_POSIX]->calls[READING];
    advice.forecast =
        (struct forecast){"reads", LAYER_POSIX, reads, less(reads, chunking->reloads)};
    /* A cache does nothing for first loads. */
    uint64_t first_loads = less(loads, chunking->reloads);
    bool are_first_loads_wasteful =
        first_loads * chunking->bytes / WASTE > use->asked + chunks * chunking->bytes;
    offer_cache_or_shape(use, chunking, chunks,
                         use->direction == WRITING || cuts_across || are_first_loads_wasteful,
                         advice);
    return true;
}

/* Without filters, a chunk that the cache cannot hold is moved piece by piece. */
static bool check_pieces(const struct dataset_use *use, const struct chunking *chunking)
{
    uint64_t pieces = or_none(use->row->raw_calls[use->direction]);
    if (pieces < MANY_PIECES || pieces / use->calls < WASTE * chunking->per_call ||
        use->asked / pieces > SMALL_CHUNK || chunking->bytes <= use->row->cache_bytes ||
        !may_cache(use))
        return false;
    uint64_t chunks = chunking->per_call;
    struct finding advice = finding_on(use, chunking, NULL, "pieces");
    advice.time = use->time;
    add_figures(use->subject->texts, &advice,
                FIGURES(AS_COUNT("pieces", pieces), AS_BYTES("piece_size", use->asked / pieces)));
    offer_cache_or_shape(use, chunking, chunks,
                         use->direction == WRITING || use->asked < chunks * chunking->bytes / WASTE,
                         advice);
    return true;
}

static struct finding finding_on_shape(const struct dataset_use *use,
                                       const struct chunking *chunking, const char *cause,
                                       const struct shape *better)
{
    struct finding advice = finding_on(use, chunking, "chunk-shape", cause);
    advice.explains = EXPLAINED " metadata-*";
    add_new_chunk(use, &advice, better);
    return advice;
}

/* A first load that many calls then share is what a cache is for. Another shape then has to do
 * better even if its calls share nothing. */
static uint64_t gain_in_first_loads(const struct dataset_use *use, const struct chunking *chunking)
{
    bool is_shared =
        use->calls * chunking->per_call >= WELL_SHARED * (chunking->moved / chunking->bytes);
    return chunking->gain && is_shared
               ? chunking->moved / use->calls / bytes_under(use, &chunking->better)
               : chunking->gain;
}

/* Whole chunks were moved for the sake of small parts of them. */
static bool check_waste(const struct dataset_use *use, const struct chunking *chunking)
{
    uint64_t asked = caused(use, use->row->dataset.stored_bytes);
    uint64_t gain = gain_in_first_loads(use, chunking);
    if (chunking->moved < LEAST_WASTE || chunking->moved / WASTE < asked || gain < WORTH_RECHUNKING)
        return false;
    struct finding advice = finding_on_shape(use, chunking, "waste", &chunking->better);
    advice.time = use->time - use->time / gain;
    advice.least_time = least_time_for(chunking->moved, WORTH_SAVING, 0);
    add_figures(use->subject->texts, &advice,
                FIGURES(AS_BYTES("asked", asked), AS_BYTES("moved", chunking->moved)));
    if (chunking->per_call > 1)
        add_figures(use->subject->texts, &advice,
                    FIGURES(AS_COUNT("chunks_cut", chunking->per_call)));
    add_advice(use->subject, site_of_use(use), advice);
    return true;
}

static bool check_small_chunks(const struct dataset_use *use, const struct chunking *chunking)
{
    enum {
        MANY_INDEX_READS = 10,
        WORTH_FILTERING = 2048, /* bytes: a filter's time on a smaller chunk is mostly its start */
    };
    text_store *texts = use->subject->texts;
    const struct hdf5_dataset_row *row = use->row;
    uint64_t touched = use->calls * chunking->per_call;
    bool has_few_per_call = chunking->per_call < WASTE;
    /* A chunk for each call suits reading at random. What is written in turn could be gathered. */
    bool is_appended =
        use->direction == WRITING && may_cache(use) && use->asked / chunking->bytes >= MANY_PIECES;
    struct shape better = use->box;
    if (use->box.rank)
        better = better_chunk(use, has_few_per_call ? LEAST_CHUNK : USUAL_CHUNK / 4);
    if (chunking->bytes > SMALL_CHUNK || touched < MANY_CHUNKS / 8 ||
        (has_few_per_call && !is_appended) ||
        (better.rank && shape_volume(&better) < WASTE * shape_volume(&chunking->shape)))
        return false;

    struct finding advice = finding_on_shape(use, chunking, "small", &better);
    add_figures(texts, &advice,
                FIGURES(AS_COUNT("calls", use->calls), AS_COUNT("chunks_touched", touched),
                        AS_FLAG("is_too_small", true)));
    advice.least_time = least_time_for(touched, MANY_CHUNKS, 0);
    if (or_none(row->index_reads) >= MANY_INDEX_READS)
        add_figures(texts, &advice, FIGURES(AS_COUNT("index_reads", row->index_reads)));
    /* Larger chunks do not make the calls fewer, and filter as many bytes. */
    if (has_few_per_call) {
        advice.time = or_none(row->dataset.lower_time) + row->dataset.meta_time;
        advice.explains = NULL;
    } else {
        advice.time = less(use->time, chunking->bytes > WORTH_FILTERING ? use->filter_time : 0);
    }
    add_advice(use->subject, site_of_use(use), advice);
    return true;
}

/* HDF5 copies between a chunk and memory one row of the chunk at a time. */
static void check_narrow_chunks(const struct dataset_use *use, const struct chunking *chunking)
{
    enum {
        NARROW = 32 /* bytes */
    };
    if (!chunking->gain || use->box.rank < 2)
        return;
    size_t last = use->box.rank - 1;
    uint64_t width = chunking->shape.lengths[last];
    uint64_t time = time_on_selections(use);
    if (width * use->element > NARROW || chunking->better.lengths[last] < 2 * width ||
        use->box.lengths[last] <= width || time < use->time / 3 ||
        less_queueing(use->subject, use->name, time) < MILLISECONDS(10))
        return;
    struct finding advice = finding_on_shape(use, chunking, "narrow", &chunking->better);
    advice.time = time;
    add_figures(use->subject->texts, &advice,
                FIGURES(AS_BYTES("piece_size", width * use->element)));
    add_advice(use->subject, site_of_use(use), advice);
}

/* In a collective write, one rank gathers and filters each chunk, while the others wait. */
static bool check_shared_chunks(const struct dataset_use *use, const struct chunking *chunking)
{
    uint64_t filtered = or_none(use->row->unfiltered_bytes[WRITING]) / chunking->bytes;
    if (use->direction != WRITING || may_cache(use) || !filtered || !chunking->gain)
        return false;
    uint64_t ranks = use->subject->sharers;
    uint64_t sharers = LESSER((use->calls * chunking->per_call + filtered / 2) / filtered, ranks);
    /* With many chunks for each rank, all ranks have some to filter. */
    if (sharers < 2 || chunking->per_call >= sharers)
        return false;
    struct finding advice = finding_on_shape(use, chunking, "shared", &chunking->better);
    advice.time = use->time - use->time / sharers;
    add_figures(use->subject->texts, &advice, FIGURES(AS_COUNT("ranks", sharers)));
    add_advice(use->subject, site_of_use(use), advice);
    return true;
}

/* For logs that do not say why chunks were loaded. */
static void check_loads_of_unknown_cause(const struct dataset_use *use,
                                         const struct chunking *chunking)
{
    if (chunking->moved / WASTE < use->asked || use->calls < MANY_RELOADS * use->subject->sharers ||
        chunking->moved / chunking->bytes < 2 * use->calls)
        return;
    struct finding advice = finding_on(use, chunking, "chunk-cache", "unknown");
    advice.time = part_of(use->time, chunking->moved - use->asked, chunking->moved);
    add_figures(use->subject->texts, &advice,
                FIGURES(AS_BYTES("asked", use->asked), AS_BYTES("moved", chunking->moved)));
    add_advice(use->subject, site_of_use(use), advice);
}

void check_chunks(const struct dataset_use *use)
{
    if (!or_none(use->row->dataset.chunk_bytes) || both_ways(use->row->raw_bytes) == UNKNOWN)
        return;
    struct chunking chunking = chunking_of(use);
    if (check_shared_chunks(use, &chunking))
        return;
    if (chunking.moves_whole && check_reloads(use, &chunking)) {
        if (chunking.gain < 2 && time_on_mapping(use) > use->time / 3)
            check_small_chunks(use, &chunking);
        return;
    }
    if (chunking.moves_whole && check_waste(use, &chunking))
        return;
    if (!chunking.moves_whole && check_pieces(use, &chunking))
        return;
    if (check_small_chunks(use, &chunking))
        return;
    if (use->row->evictions == UNKNOWN && !(use->row->flags & DATASET_VARIABLE_LENGTH))
        check_loads_of_unknown_cause(use, &chunking);
    check_narrow_chunks(use, &chunking);
}
