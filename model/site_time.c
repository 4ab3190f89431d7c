#include "model/site_time.h"

#include "base/text.h"

enum {
    SHARING_ROUNDS = 8
};

enum activity activity_of_calls(enum layer layer, const char *function)
{
    if (!function)
        return layer == LAYER_POSIX ? ACTIVITY_COPYING : ACTIVITY_OTHER;
    if (is_selecting_call(layer, function))
        return ACTIVITY_SELECTIONS;
    bool may_move_data = layer != LAYER_POSIX &&
                         matches_any("*flush* *sync* *close* *wait* *dec_ref", ' ', function);
    return may_move_data ? ACTIVITY_OTHER : ACTIVITY_METADATA;
}

/* A site's ledger, before the libraries' own work has been divided into activities. */
struct measured_time {
    struct time_ledger ledger;
    uint64_t library_work; /* part of the state TIME_COMPUTING, and of no activity yet */
};

static struct measured_time measured_time(const struct site *site,
                                          const struct call_sites *call_sites,
                                          const struct time_accounts *file,
                                          uint64_t collective_time)
{
    const struct site_waits *waits = site_waits(call_sites, site);
    struct time_ledger ledger = {0};
    uint64_t *states = ledger.states;
    uint64_t *activities = ledger.activities;
    uint64_t rest = or_none(site->row.time);
    uint64_t own_collective = less(waits->collective, waits->late);

    states[TIME_PEER] = take_from(&rest, waits->late);
    activities[ACTIVITY_COMPRESSION] = take_from(&rest, waits->compression);
    activities[ACTIVITY_CONVERSION] = take_from(&rest, waits->conversion);
    states[TIME_BLOCKED] = take_from(&rest, waits->blocked);
    /* The site cannot have been asleep below the libraries for longer than the whole file was. */
    ledger.blocked_in_libraries =
        less(states[TIME_BLOCKED],
             less(file->ledger.states[TIME_BLOCKED], file->ledger.blocked_in_libraries));
    states[TIME_UNKNOWN] = take_from(&rest, waits->unmeasured);
    activities[ACTIVITY_COPYING] = take_from(&rest, or_none(site->row.posix_copying));
    states[TIME_PEER] +=
        take_from(&rest, part_of(file->sampled_peer, own_collective, collective_time));
    states[TIME_RUNNABLE] = take_from(&rest, waits->runnable);
    states[TIME_UNKNOWN] +=
        take_from(&rest, part_of(file->unknown_in_collectives, own_collective, collective_time));
    states[TIME_COMPUTING] = or_none(site->row.time) - time_ledger_total(&ledger);

    if (site->activity != ACTIVITY_OTHER)
        activities[site->activity] += take_from(&rest, rest);
    return (struct measured_time){ledger, rest};
}

static uint64_t bytes_of(const struct site *site)
{
    return or_none(both_ways(site->row.bytes));
}

/* The libraries' copying is shared by bytes. But a site cannot have copied for longer than it was
 * in their code, as when its bytes went straight to the kernel. So such sites are given all their
 * time, and the others share the rest anew. */
static double copying_per_byte(const struct call_sites *call_sites,
                               const struct time_accounts *file, const struct site_shares *shares)
{
    double per_byte = 0;
    for (int round = 0; round < SHARING_ROUNDS && shares->library_work[ACTIVITY_COPYING]; round++) {
        uint64_t copying = shares->library_work[ACTIVITY_COPYING];
        uint64_t bytes = 0;
        EACH(site, call_sites->sites) {
            uint64_t work =
                measured_time(site, call_sites, file, shares->collective_time).library_work;
            if (per_byte * (double)bytes_of(site) >= (double)work)
                take_from(&copying, work);
            else
                bytes += bytes_of(site);
        }
        if (!bytes || (double)copying / (double)bytes <= per_byte)
            break;
        per_byte = (double)copying / (double)bytes;
    }
    return per_byte;
}

struct site_shares site_shares_of(const struct call_sites *call_sites,
                                  const struct time_accounts *file)
{
    struct site_shares shares = {0};
    EACH(waits, call_sites->waits)
        shares.collective_time += less(waits->collective, waits->late);
    memcpy(shares.library_work, file->ledger.activities, sizeof shares.library_work);
    EACH(site, call_sites->sites) {
        struct measured_time time = measured_time(site, call_sites, file, shares.collective_time);
        EACH_ACTIVITY(activity)
            take_from(&shares.library_work[activity], time.ledger.activities[activity]);
    }
    shares.copying_per_byte = copying_per_byte(call_sites, file, &shares);
    return shares;
}

/* Nothing tells which sites did the libraries' work apart from copying. So that is divided as the
 * file's is only for a site that has nearly all of it. */
static void divide_library_work(uint64_t activities[ACTIVITIES], uint64_t work,
                                const struct site_shares *shares)
{
    uint64_t whole = 0;
    EACH_ACTIVITY(activity)
        whole += activity == ACTIVITY_COPYING ? 0 : shares->library_work[activity];
    uint64_t rest = work;
    if (work >= whole / 10 * 9) {
        for (enum activity activity = ACTIVITY_OTHER + 1; activity < ACTIVITIES; activity++) {
            if (activity != ACTIVITY_COPYING)
                activities[activity] +=
                    take_from(&rest, part_of(work, shares->library_work[activity], whole));
        }
    }
    activities[ACTIVITY_OTHER] += rest;
}

struct time_ledger site_time(const struct site *site, const struct call_sites *call_sites,
                             const struct time_accounts *file)
{
    const struct site_shares *shares = &call_sites->shares;
    struct measured_time time = measured_time(site, call_sites, file, shares->collective_time);
    double copying =
        LESSER(shares->copying_per_byte * (double)bytes_of(site), (double)time.library_work);
    time.ledger.activities[ACTIVITY_COPYING] += take_from(&time.library_work, (uint64_t)copying);
    divide_library_work(time.ledger.activities, time.library_work, shares);
    return time.ledger;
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
    uint64_t total = or_none(known_sum(both_ways(dataset->time), dataset->meta_time));
    ledger.states[TIME_UNKNOWN] += less(total, time_ledger_total(&ledger));
    return ledger;
}
