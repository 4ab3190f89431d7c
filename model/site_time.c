#include "model/site_time.h"

#include "base/text.h"

/* What the site's computing was, as far as the kind of its calls tells. */
static enum activity activity_at(const struct site *site)
{
    enum layer layer = (enum layer)site->row.layer;
    if (!site->call)
        return layer == LAYER_POSIX ? ACTIVITY_COPYING : ACTIVITY_OTHER;
    if (is_selecting_call(layer, site->call))
        return ACTIVITY_SELECTIONS;
    bool may_move_data = layer != LAYER_POSIX &&
                         matches_any("*flush* *sync* *close* *wait* *dec_ref", ' ', site->call);
    return may_move_data ? ACTIVITY_OTHER : ACTIVITY_METADATA;
}

/* Divides the rest of the site's computing as the file's is divided. */
static void follow_file(struct time_ledger *site, uint64_t rest, const struct time_ledger *file)
{
    uint64_t whole = file->states[TIME_COMPUTING] - file->activities[ACTIVITY_COMPRESSION] -
                     file->activities[ACTIVITY_CONVERSION];
    uint64_t divided = rest;
    for (enum activity activity = ACTIVITY_CONVERSION + 1; activity < ACTIVITIES; activity++)
        site->activities[activity] +=
            take_from(&rest, part_of(divided, file->activities[activity], whole));
    site->activities[ACTIVITY_OTHER] += rest;
}

/* The libraries' own computing in a file, apart from what a site's own rows tell. */
static uint64_t library_work(const struct time_ledger *file)
{
    const uint64_t *all = file->activities;
    return file->states[TIME_COMPUTING] - all[ACTIVITY_COMPRESSION] - all[ACTIVITY_CONVERSION] -
           all[ACTIVITY_COPYING] - all[ACTIVITY_METADATA];
}

/* For a site that shares its file's computing with others. It cannot have done more of the
 * libraries' own work than they all did, and what is beyond that was the kernel's copying or,
 * failing that, work on metadata. */
static void bound_by_file(struct time_ledger *site, uint64_t rest, const struct time_ledger *file)
{
    const uint64_t *all = file->activities;
    site->activities[ACTIVITY_OTHER] += take_from(&rest, library_work(file));
    site->activities[ACTIVITY_COPYING] += take_from(&rest, all[ACTIVITY_COPYING]);
    site->activities[ACTIVITY_METADATA] += take_from(&rest, all[ACTIVITY_METADATA]);
    site->activities[ACTIVITY_OTHER] += rest;
}

struct time_ledger site_time(const struct site *site, const struct call_sites *call_sites,
                             const struct time_accounts *file)
{
    const struct site_waits *waits = site_waits(call_sites, site);
    uint64_t collective_time = call_sites->collective_time;
    struct time_ledger ledger = {0};
    uint64_t *states = ledger.states;
    uint64_t rest = or_none(site->row.time);
    uint64_t own_collective = less(waits->collective, waits->late);

    states[TIME_PEER] = take_from(&rest, waits->late);
    ledger.activities[ACTIVITY_COMPRESSION] = take_from(&rest, waits->compression);
    ledger.activities[ACTIVITY_CONVERSION] = take_from(&rest, waits->conversion);
    states[TIME_BLOCKED] = take_from(&rest, waits->blocked);
    states[TIME_UNKNOWN] = take_from(&rest, waits->unmeasured);
    states[TIME_PEER] +=
        take_from(&rest, part_of(file->sampled_peer, own_collective, collective_time));
    states[TIME_RUNNABLE] = take_from(&rest, waits->runnable);
    states[TIME_UNKNOWN] +=
        take_from(&rest, part_of(file->unknown_in_collectives, own_collective, collective_time));
    states[TIME_COMPUTING] =
        rest + ledger.activities[ACTIVITY_COMPRESSION] + ledger.activities[ACTIVITY_CONVERSION];

    bool is_nearly_all = states[TIME_COMPUTING] >= file->ledger.states[TIME_COMPUTING] / 10 * 9;
    if (activity_at(site) != ACTIVITY_OTHER)
        ledger.activities[activity_at(site)] += rest;
    else if (is_nearly_all)
        follow_file(&ledger, rest, &file->ledger);
    else
        bound_by_file(&ledger, rest, &file->ledger);
    return ledger;
}

struct time_ledger dataset_time(const struct summary *summary, const struct dataset_row *dataset)
{
    const struct call_sites *all = &summary->call_sites;
    struct time_ledger ledger = {0};
    for (const struct site *site = first_site_on(all, dataset->name.text); site;
         site = next_site_on_dataset(all, site)) {
        if (site->row.layer != dataset->layer)
            continue;
        struct time_ledger time = site_time(site, all, &summary->time);
        time_ledger_add(&ledger, &time);
    }
    /* Each of several sites may have been given all of the file's other work. */
    const uint64_t *of_file = summary->time.ledger.activities;
    uint64_t excess = less(ledger.activities[ACTIVITY_OTHER], library_work(&summary->time.ledger));
    ledger.activities[ACTIVITY_COPYING] += take_from(
        &ledger.activities[ACTIVITY_OTHER],
        LESSER(excess, less(of_file[ACTIVITY_COPYING], ledger.activities[ACTIVITY_COPYING])));
    uint64_t total = or_none(known_sum(both_ways(dataset->time), dataset->meta_time));
    ledger.states[TIME_UNKNOWN] += less(total, time_ledger_total(&ledger));
    return ledger;
}
