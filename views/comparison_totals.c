#include "views/comparison_totals.h"

#include "base/text.h"

/* A time has clearly grown if it exceeds the other by a part of that, plus a fixed time. */
struct margin {
    uint64_t divisor;
    uint64_t fixed;
};

static const struct margin for_other_work = {4, NANOSECONDS / 100};
static const struct margin for_the_same_work = {2, NANOSECONDS / 4};

/* Adds one process's calls on a file to the totals. Returns its time waiting for a processor. */
static uint64_t add_use(struct run_totals *totals, const struct profile_file *file,
                        const struct file_use *use)
{
    uint64_t runnable = 0;
    enum table table;
    struct reader body;
    union row row;
    for (struct reader rows = use->rows; next_row(&rows, &table, &body);) {
        bool is_access = schema_of(table)->base == TABLE_ACCESS;
        if ((!is_access && table != TABLE_SPLIT) || !decode_row(body, table, &row))
            continue;
        if (table == TABLE_SPLIT && row.split.calls < SPLIT_OF_SITE)
            runnable += or_none(row.split.runnable);
        if (is_access && row.access.layer == highest_layer(file->touched))
            totals->application_calls =
                known_sum(totals->application_calls, both_ways(row.access.calls));
    }
    return runnable;
}

/* The upper bound takes each process's waits out of its summed time. The lower bound takes them out
 * in proportion, with as much waiting for other ranks as they can have caused. */
static struct time_range time_without_runnable(const struct overview *overview, uint64_t runnable,
                                               const struct time_in_io *remaining)
{
    const struct profile *profile = overview->report->profile;
    const struct time_accounts *accounts = &overview->total.time;
    struct elapsed elapsed = measure_elapsed(profile, remaining);
    uint64_t most = LESSER(elapsed.all_steps, overview->io.time);
    elapsed_free(&elapsed);

    uint64_t summed = time_ledger_total(&accounts->ledger);
    uint64_t waiting = accounts->ledger.states[TIME_PEER] + accounts->unknown_in_collectives;
    uint64_t caused = known_product(runnable, less(profile->participants.ranks, 1));
    uint64_t left_out = runnable + LESSER(waiting, caused);
    uint64_t least = less(overview->io.time, part_of(overview->io.time, left_out, summed));
    least = LESSER(least, most);
    /* Programs that compete for a processor also share its caches, so the work itself is slower. */
    least -= part_of(least, runnable, summed) / 3;
    return (struct time_range){least, most};
}

/* Fills in the totals that need each process's rows. */
static void add_files(struct run_totals *totals, const struct overview *overview)
{
    const struct profile *profile = overview->report->profile;
    struct time_in_io *remaining = allocate(profile->log->processes.count, sizeof *remaining);
    uint64_t runnable = 0;
    bool is_measured = true;
    EACH(file, profile->files) {
        for (size_t i = 0; file_is_timed(file) && i < file->use_count; i++) {
            const struct file_use *use = &file->uses[i];
            struct time_in_io time = use->time;
            runnable += take_from(&time.summed, add_use(totals, file, use));
            add_time(&remaining[use->process], time);
            is_measured &= measures_waits(process_of(profile, use));
        }
    }
    totals->without_runnable = time_without_runnable(overview, runnable, remaining);
    totals->runnable = UNKNOWN;
    if (is_measured || runnable)
        totals->runnable = overview->io.time - totals->without_runnable.most;
    free(remaining);
}

static struct run_totals unknown_totals(const struct overview *overview)
{
    struct run_totals totals;
    memset(&totals, 0xff, sizeof totals); /* every member is a uint64_t, and so is UNKNOWN */
    totals.duration = overview->report->profile->participants.duration;
    /* An imported log that lacks an upper layer can still be compared at POSIX. */
    if (overview->report->profile->participants.source &&
        overview->layers[LAYER_POSIX].state == STATE_CAPTURED) {
        totals.posix_bytes = overview->io.bytes;
        totals.posix_calls = both_ways(overview->total.layers[LAYER_POSIX].row.calls);
    }
    return totals;
}

static struct run_totals totals_of(const struct overview *overview, bool has_turns)
{
    const struct posix_row *posix = &overview->total.layers[LAYER_POSIX].own.posix;
    struct run_totals totals = {
        .duration = overview->report->profile->participants.duration,
        .in_calls = has_turns ? overview->io.any_rank_time : overview->io.time,
        .around = overview->around.obstacle == SAMPLING_DONE ? overview->around.longest : UNKNOWN,
        .application_bytes = overview->io.application_bytes,
        .application_bandwidth = overview->io.application_bandwidth,
        .posix_bytes = overview->io.bytes,
        .posix_calls = both_ways(posix->access.calls),
        .opens_and_syncs = known_sum(posix->access.opens, posix->access.syncs),
        .moved =
            {[READING] = posix->access.bytes[READING], [WRITING] = posix->access.bytes[WRITING]},
        .stored = {[READING] = posix->storage_bytes, [WRITING] = posix->synced_bytes},
    };
    totals.together = known_sum(totals.in_calls, totals.around);
    if (totals.together != UNKNOWN)
        totals.together = LESSER(totals.together, totals.duration);
    add_files(&totals, overview);
    return totals;
}

bool is_about_equal(uint64_t a, uint64_t b)
{
    return GREATER(a, b) - LESSER(a, b) <= GREATER(a, b) / 20;
}

static bool did_the_same_work(const struct compared_totals *totals)
{
    const struct run_totals *a = &totals->sides[0];
    const struct run_totals *b = &totals->sides[1];
    return !differ_in_storage(totals, READING) && !differ_in_storage(totals, WRITING) &&
           is_about_equal(a->posix_bytes, b->posix_bytes) &&
           is_about_equal(a->posix_calls, b->posix_calls) &&
           is_about_equal(a->application_calls, b->application_calls) &&
           is_about_equal(a->opens_and_syncs, b->opens_and_syncs);
}

static bool exceeds(uint64_t longer, uint64_t shorter, struct margin margin)
{
    return less(longer, shorter) > shorter / margin.divisor + margin.fixed;
}

/* The judged time of a run, less its waits for a processor. */
static struct time_range judged_range(const struct compared_totals *totals,
                                      const struct overview *overviews, size_t side)
{
    const struct run_totals *run = &totals->sides[side];
    const struct overview *overview = &overviews[side];
    struct time_range range = run->without_runnable;
    uint64_t turns = less(run->in_calls, overview->io.time);
    range.most += turns;
    /* Ranks that share a processor seem to take turns. */
    if (range.least >= overview->io.time - overview->io.time / 10)
        range.least += turns;
    if (!totals->has_around)
        return range;

    /* The processor time around the calls is a sum over ranks, and is estimated from samples. */
    uint64_t summed = costs_around_calls(&overview->around).total;
    uint64_t ranks = GREATER(overview->report->profile->participants.ranks, 1);
    uint64_t least = LESSER(run->around, summed / ranks);
    uint64_t most = LESSER(run->around, summed);
    return (struct time_range){LESSER(range.least + least - least / 10, run->duration),
                               LESSER(range.most + most + most / 10, run->duration)};
}

static void judge(struct compared_totals *totals, const struct overview *overviews)
{
    size_t slow = judged_time(totals, 1) > judged_time(totals, 0);
    size_t quick = !slow;
    uint64_t longer = judged_time(totals, slow);
    uint64_t shorter = judged_time(totals, quick);
    totals->verdict = VERDICT_NO_CLEAR_CHANGE;
    if (!exceeds(longer, shorter, for_other_work))
        return;

    struct margin margin = did_the_same_work(totals) ? for_the_same_work : for_other_work;
    uint64_t least = judged_range(totals, overviews, slow).least;
    uint64_t most = judged_range(totals, overviews, quick).most;
    /* Work may have moved from the calls to around them. If that is unknown, only the run's own
     * time can show that it did not. */
    uint64_t expected = totals->has_around ? 0 : less(least, most) / 2;
    /* Older logs of Darshan's have the run's time only in whole seconds. */
    bool is_too_coarse =
        expected < 2 * NANOSECONDS && (overviews[0].report->profile->participants.source ||
                                       overviews[1].report->profile->participants.source);
    uint64_t waits = less(longer, judged_range(totals, overviews, slow).most);
    bool has_waited = waits > (longer - shorter) / 4;
    if (!exceeds(least, most, margin))
        totals->doubt = has_waited ? DOUBT_RUNNABLE : DOUBT_NOISE;
    else if (!is_too_coarse &&
             less(totals->sides[slow].duration, totals->sides[quick].duration) <= expected)
        totals->doubt = DOUBT_RUN_TIME;
    else
        totals->verdict = slow ? VERDICT_SLOWER : VERDICT_FASTER;
}

/* Keeps the part that is longer in the slow run by more. */
static void keep_larger(struct changed_time *kept, struct changed_time other, size_t slow)
{
    if (less(other.sides[slow], other.sides[!slow]) > less(kept->sides[slow], kept->sides[!slow]))
        *kept = other;
}

static uint64_t time_of_cause(const struct costs *costs, const struct cost_kind *kind)
{
    for (size_t i = 0; i < costs->count; i++) {
        if (costs->items[i].kind == kind)
            return costs->items[i].time;
    }
    return 0;
}

static void find_cause_among(struct changed_time *kept, const struct costs costs[SIDES],
                             bool is_around, size_t slow)
{
    for (size_t i = 0; i < costs[slow].count; i++) {
        struct changed_time part = {costs[slow].items[i].kind, .is_around = is_around};
        for (size_t side = 0; side < SIDES; side++)
            part.sides[side] = time_of_cause(&costs[side], part.cause);
        keep_larger(kept, part, slow);
    }
}

static struct changed_time changed_cause(const struct overview *overviews, bool has_around,
                                         size_t slow)
{
    struct changed_time kept = {0};
    struct costs inside[SIDES];
    struct costs around[SIDES];
    uint64_t unknown = 0;
    for (size_t side = 0; side < SIDES; side++) {
        const struct time_ledger *ledger = &overviews[side].total.time.ledger;
        inside[side] = costs_in_calls(ledger);
        around[side] = costs_around_calls(&overviews[side].around);
        unknown = GREATER(unknown, ledger->states[TIME_UNKNOWN]);
    }
    find_cause_among(&kept, inside, false, slow);
    if (has_around)
        find_cause_among(&kept, around, true, slow);
    /* Time of unknown cause may belong to any cause inside the calls. */
    if (!kept.is_around && less(kept.sides[slow], kept.sides[!slow]) <= unknown)
        return (struct changed_time){0};
    return kept;
}

static uint64_t time_of_part(const struct overview *overview, const struct time_part *wanted)
{
    EACH(part, overview->parts) {
        if (part->layer == wanted->layer && part->metric == wanted->metric)
            return or_none(part->time);
    }
    return 0;
}

static uint64_t time_in_posix_function(const struct overview *overview, const char *function)
{
    uint64_t time = 0;
    EACH(operation, overview->total.call_sites.operations) {
        const struct operation_row *row = &operation->row;
        if (row->layer == LAYER_POSIX && same_text(row->function.text, function))
            time += or_none(row->time);
    }
    return time;
}

static struct changed_time changed_place(const struct overview *overviews, size_t slow)
{
    struct changed_time kept = {0};
    EACH(part, overviews[slow].parts) {
        struct changed_time other = {.place = {part->layer, part->metric}};
        for (size_t side = 0; side < SIDES; side++)
            other.sides[side] = time_of_part(&overviews[side], part);
        keep_larger(&kept, other, slow);
    }
    /* A log of an earlier release does not time each function. */
    if (kept.place.metric != METRIC_OTHER_TIME ||
        !overviews[!slow].total.call_sites.operations.count)
        return kept;

    struct changed_time function = {0};
    EACH(operation, overviews[slow].total.call_sites.operations) {
        struct changed_time other = {.place = kept.place};
        other.place.function = operation->row.function.text;
        for (size_t side = 0; side < SIDES; side++)
            other.sides[side] = time_in_posix_function(&overviews[side], other.place.function);
        keep_larger(&function, other, slow);
    }
    uint64_t change = less(kept.sides[slow], kept.sides[!slow]);
    return less(function.sides[slow], function.sides[!slow]) > change / 2 ? function : kept;
}

static bool takes_turns(const struct overview *overview)
{
    return overview->io.time != UNKNOWN &&
           ranks_take_turns(overview->io.time, overview->io.any_rank_time);
}

struct compared_totals compare_totals(const struct overview overviews[SIDES],
                                      const bool is_comparable[SIDES])
{
    struct compared_totals totals = {.has_turns =
                                         takes_turns(&overviews[0]) || takes_turns(&overviews[1])};
    struct run_totals *sides = totals.sides;
    for (size_t side = 0; side < SIDES; side++)
        sides[side] = is_comparable[side] ? totals_of(&overviews[side], totals.has_turns)
                                          : unknown_totals(&overviews[side]);
    if (sides[0].in_calls == UNKNOWN || sides[1].in_calls == UNKNOWN)
        return totals;

    /* Waits that only one run measured stay in the times of both. */
    if (sides[0].runnable == UNKNOWN || sides[1].runnable == UNKNOWN) {
        for (size_t side = 0; side < SIDES; side++)
            sides[side].without_runnable =
                (struct time_range){overviews[side].io.time, overviews[side].io.time};
    }
    totals.has_around = sides[0].around != UNKNOWN && sides[1].around != UNKNOWN;
    judge(&totals, overviews);
    size_t slow = judged_time(&totals, 1) > judged_time(&totals, 0);
    /* Darshan has no causes of time, and puts a sync's time among the writes'. */
    bool is_imported[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        is_imported[side] = overviews[side].report->profile->participants.source;
    if (!is_imported[0] && !is_imported[1])
        totals.cause = changed_cause(overviews, totals.has_around, slow);
    if (is_imported[0] == is_imported[1] ||
        !overviews[is_imported[0]].total.layers[LAYER_POSIX].row.syncs)
        totals.place = changed_place(overviews, slow);
    return totals;
}

bool differ_in_storage(const struct compared_totals *totals, enum direction direction)
{
    enum {
        FEWEST_BYTES = 1 << 20
    };
    uint64_t percents[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        uint64_t moved = totals->sides[side].moved[direction];
        uint64_t stored = totals->sides[side].stored[direction];
        if (or_none(moved) < FEWEST_BYTES || stored == UNKNOWN)
            return false;
        percents[side] = part_of(100, LESSER(stored, moved), moved);
    }
    return GREATER(percents[0], percents[1]) - LESSER(percents[0], percents[1]) >= 25;
}
