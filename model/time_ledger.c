#include "model/time_ledger.h"

#include "base/text.h"
#include "model/layer.h"

enum {
    FEWEST_SAMPLES = 10 /* from which a time is divided */
};

uint64_t time_ledger_total(const struct time_ledger *ledger)
{
    uint64_t total = 0;
    EACH_TIME_STATE(state)
        total += ledger->states[state];
    return total;
}

void time_ledger_add(struct time_ledger *total, const struct time_ledger *more)
{
    EACH_TIME_STATE(state)
        total->states[state] += more->states[state];
    EACH_ACTIVITY(activity)
        total->activities[activity] += more->activities[activity];
    total->blocked_in_libraries += more->blocked_in_libraries;
}

bool is_selecting_call(enum layer layer, const char *function)
{
    const char *patterns = layer_models[layer]->selecting_calls;
    return patterns && matches_any(patterns, ' ', function);
}

static void add_access(struct use_time *use, const struct access_row *row)
{
    uint64_t data = or_none(both_ways(row->time));
    uint64_t other = or_none(row->meta_time);
    if (row->layer == LAYER_POSIX) {
        use->posix[SPLIT_OF_DATA_CALLS].time += data;
        use->posix[SPLIT_OF_OTHER_CALLS].time += other;
    } else {
        use->upper.time += less(data + other, row->lower_time);
        use->top_meta_time = other;
    }
}

void use_time_add_row(struct use_time *use, enum table table, const union row *row)
{
    if (schema_of(table)->base == TABLE_ACCESS) {
        add_access(use, &row->access);
    } else if (table == TABLE_SPLIT && row->split.calls < SPLIT_OF_SITE) {
        struct own_time *own =
            row->split.layer == LAYER_POSIX ? &use->posix[row->split.calls] : &use->upper;
        row_merge(table, &own->split, row);
        if (!has_layer(layers_with(BY_OFFSET), (enum layer)row->split.layer))
            use->blocked_in_libraries += or_none(row->split.blocked);
    } else if (table == TABLE_SPLIT) {
        if (is_selecting_call((enum layer)row->split.layer, row->split.function.text))
            use->selecting_waits += or_none(row->split.blocked) + or_none(row->split.runnable);
    } else if (table == TABLE_OPERATION) {
        if (is_selecting_call((enum layer)row->operation.layer, row->operation.function.text))
            use->selecting += or_none(row->operation.time);
    } else if (table == TABLE_INNER_SAMPLES) {
        const struct inner_samples_row *samples = &row->inner_samples;
        use->work.samples += samples->samples;
        use->work.sampled[samples->activity < ACTIVITIES ? samples->activity : ACTIVITY_OTHER] +=
            samples->time;
    }
}

static void add_computing(struct time_ledger *ledger, enum activity activity, uint64_t time)
{
    ledger->states[TIME_COMPUTING] += time;
    ledger->activities[activity] += time;
}

/* Takes the parts that a split row has out of a time, into a ledger of their own. */
static struct time_ledger take_split(struct own_time *own)
{
    struct time_ledger ledger = {0};
    ledger.states[TIME_BLOCKED] = take_from(&own->time, own->split.blocked);
    ledger.states[TIME_RUNNABLE] = take_from(&own->time, own->split.runnable);
    add_computing(&ledger, ACTIVITY_COMPRESSION, take_from(&own->time, own->split.compression));
    add_computing(&ledger, ACTIVITY_CONVERSION, take_from(&own->time, own->split.conversion));
    return ledger;
}

/* Enters the work in the ledger, by its samples if there are enough. Returns its waiting. */
static uint64_t divide_work(struct time_accounts *accounts, struct untimed_work work)
{
    uint64_t sampled = 0;
    EACH_ACTIVITY(activity)
        sampled += work.sampled[activity];
    uint64_t waiting = work.known_waiting;
    uint64_t parts[ACTIVITIES] = {0};
    uint64_t rest = work.time - waiting;

    if (work.samples >= FEWEST_SAMPLES) {
        uint64_t more = less(part_of(work.time, work.sampled[ACTIVITY_WAITING], sampled), waiting);
        waiting += take_from(&rest, more);
        sampled -= take_from(&work.sampled[ACTIVITY_WAITING], UNKNOWN);
        uint64_t working = rest;
        for (enum activity activity = ACTIVITY_OTHER + 1; activity < ACTIVITIES; activity++)
            parts[activity] = take_from(&rest, part_of(working, work.sampled[activity], sampled));
    } else {
        uint64_t unknown = take_from(&rest, work.in_collectives);
        accounts->ledger.states[TIME_UNKNOWN] += unknown;
        accounts->unknown_in_collectives += unknown;
    }

    /* Whatever else calls that move no data did, they did it for metadata. */
    uint64_t explained = work.time - work.known_waiting - rest;
    parts[ACTIVITY_METADATA] += take_from(&rest, less(work.known_metadata, explained));
    parts[ACTIVITY_OTHER] = rest;
    EACH_ACTIVITY(activity)
        add_computing(&accounts->ledger, activity, parts[activity]);
    accounts->ledger.states[TIME_PEER] += waiting;
    accounts->sampled_peer += waiting - work.known_waiting;
    return waiting;
}

static void pool_work(struct untimed_work *pool, const struct untimed_work *work)
{
    pool->time += work->time;
    pool->known_waiting += work->known_waiting;
    pool->in_collectives += work->in_collectives;
    pool->known_metadata += work->known_metadata;
    pool->samples += work->samples;
    EACH_ACTIVITY(activity)
        pool->sampled[activity] += work->sampled[activity];
}

/* A rank may wait for another asleep or spinning, and lose its processor as it spins. This moves
 * the wait's time off the processor to TIME_PEER, and returns its time on it. */
static uint64_t move_late_wait(struct time_ledger *upper, uint64_t wait, uint64_t computing)
{
    uint64_t *states = upper->states;
    states[TIME_PEER] = take_from(&states[TIME_BLOCKED], wait);
    wait -= states[TIME_PEER];
    uint64_t preempted =
        take_from(&states[TIME_RUNNABLE],
                  part_of(wait, states[TIME_RUNNABLE], states[TIME_RUNNABLE] + computing));
    states[TIME_PEER] += preempted;
    return LESSER(wait - preempted, computing);
}

uint64_t time_accounts_add(struct time_accounts *accounts, const struct process_row *process,
                           struct use_time use)
{
    struct time_ledger *ledger = &accounts->ledger;
    uint64_t posix_time = use.posix[0].time + use.posix[1].time;
    if (!measures_waits(process)) {
        uint64_t peer = take_from(&use.upper.time, use.late);
        ledger->states[TIME_PEER] += peer;
        ledger->states[TIME_UNKNOWN] += posix_time + use.upper.time;
        return peer;
    }

    for (enum split_calls calls = 0; calls < SPLIT_OF_SITE; calls++) {
        struct time_ledger posix = take_split(&use.posix[calls]);
        add_computing(&posix, calls == SPLIT_OF_DATA_CALLS ? ACTIVITY_COPYING : ACTIVITY_METADATA,
                      use.posix[calls].time);
        time_ledger_add(ledger, &posix);
    }

    struct time_ledger upper = take_split(&use.upper);
    uint64_t selecting = less(use.selecting, use.selecting_waits);
    add_computing(&upper, ACTIVITY_SELECTIONS, take_from(&use.upper.time, selecting));
    struct untimed_work *work = &use.work;
    work->time = use.upper.time;
    work->known_waiting = move_late_wait(&upper, use.late, work->time);
    /* Without POSIX calls, the libraries may be reaching the storage in a way that is not seen. */
    if (posix_time)
        upper.blocked_in_libraries =
            less(LESSER(use.blocked_in_libraries, upper.states[TIME_BLOCKED]),
                 process->paging_in_libraries);
    time_ledger_add(ledger, &upper);

    uint64_t peer = upper.states[TIME_PEER] + work->known_waiting;
    work->in_collectives = less(use.collective, peer);
    work->known_metadata =
        less(use.top_meta_time, posix_time + time_ledger_total(&upper) + work->known_waiting);
    work->in_collectives = LESSER(work->in_collectives, work->time - work->known_waiting);

    /* What a hook has timed is no longer in the work, so its samples are left out. Selections are
     * timed only as they are built, and are also walked through in reads and writes. */
    if (upper.activities[ACTIVITY_COMPRESSION])
        work->sampled[ACTIVITY_COMPRESSION] = 0;
    if (upper.activities[ACTIVITY_CONVERSION])
        work->sampled[ACTIVITY_CONVERSION] = 0;
    take_from(&work->sampled[ACTIVITY_SELECTIONS], upper.activities[ACTIVITY_SELECTIONS]);

    if (work->samples >= FEWEST_SAMPLES)
        return upper.states[TIME_PEER] + divide_work(accounts, *work);
    pool_work(&accounts->pooled, work);
    return peer;
}

void time_accounts_finish(struct time_accounts *accounts)
{
    divide_work(accounts, accounts->pooled);
    accounts->pooled = (struct untimed_work){0};
}
