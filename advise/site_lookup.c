/* Which of a file's sites and calls a rule's evidence comes from. */
#include "advise/layer.h"
#include "base/text.h"
#include "model/site_time.h"

/* The site after `site` on this dataset or, if that is NULL, on any. They come the most expensive
 * first. A `site` of NULL gives the first, and the last gives NULL. */
static const struct site *next_site(const struct subject *subject, const char *dataset,
                                    const struct site *site)
{
    const struct call_sites *all = &subject->summary->call_sites;
    if (dataset)
        return site ? next_site_on_dataset(all, site) : first_site_on(all, dataset);
    size_t next = site ? (size_t)(site - all->sites.items) + 1 : 0;
    return next < all->sites.count ? &all->sites.items[next] : NULL;
}

const struct site *data_site(const struct subject *subject, const char *dataset,
                             enum direction direction)
{
    for (const struct site *site = NULL; (site = next_site(subject, dataset, site));) {
        if (!site->call && (direction == DIRECTIONS || site->row.calls[direction]))
            return site;
    }
    return NULL;
}

static const struct site *busiest_site(const struct subject *subject, enum direction direction)
{
    const struct site *busiest = NULL;
    EACH(site, subject->summary->call_sites.sites) {
        if (site->row.calls[direction] > (busiest ? busiest->row.calls[direction] : 0))
            busiest = site;
    }
    return busiest;
}

const struct site *site_causing_most_calls(const struct subject *subject, enum direction direction)
{
    const char *busiest = NULL;
    uint64_t most = 0;
    EACH_DATASET(row, subject->summary->datasets) {
        uint64_t calls = or_none(row->dataset.lower_calls[LAYER_POSIX][direction]);
        if (row->dataset.layer == subject->top && calls > most) {
            busiest = row->dataset.name.text;
            most = calls;
        }
    }
    /* Where one call moves many datasets, what each caused is not known. */
    if (subject->summary->datasets.count)
        return busiest ? data_site(subject, busiest, direction)
                       : call_site(subject, "*wait*", NULL);
    return subject->top == LAYER_POSIX ? busiest_site(subject, direction)
                                       : data_site(subject, NULL, direction);
}

const struct site *call_site(const struct subject *subject, const char *functions,
                             const char *dataset)
{
    for (const struct site *site = NULL; (site = next_site(subject, dataset, site));) {
        if (site->call && matches_any(functions, ' ', site->call))
            return site;
    }
    return NULL;
}

static const char *file_openers(const struct subject *subject)
{
    const char *patterns = layer_advices[subject->top]->file_openers;
    return patterns ? patterns : "*open* *creat*";
}

const struct site *opening_site(const struct subject *subject)
{
    return call_site(subject, file_openers(subject), NULL);
}

struct opening_lines opening_lines(const struct subject *subject)
{
    struct opening_lines lines = {0};
    EACH(site, subject->summary->call_sites.sites) {
        if (!site->call || !matches_any(file_openers(subject), ' ', site->call))
            continue;
        bool is_listed = false;
        for (size_t i = 0; i < lines.count; i++)
            is_listed |= line_key(&lines.items[i]->row) == line_key(&site->row);
        if (!is_listed && lines.count < COUNT_OF(lines.items))
            lines.items[lines.count++] = site;
    }
    return lines;
}

static bool is_among_functions(const struct subject *subject, uint64_t key, const char *functions,
                               const char *function)
{
    struct map *known = &subject->file_work->known.matches;
    size_t answer = map_get(known, key, function);
    if (answer == MAP_ABSENT)
        answer = map_intern(known, key, function, matches_any(functions, ' ', function));
    return answer;
}

struct call_totals calls_of(const struct subject *subject, enum layer layer, const char *functions)
{
    struct call_totals totals = {layer, functions};
    uint64_t key = hash_text(0, functions);
    EACH(operation, subject->summary->call_sites.operations) {
        const struct operation_row *row = &operation->row;
        if (row->layer != layer || !is_among_functions(subject, key, functions, row->function.text))
            continue;
        totals.calls = known_sum(totals.calls, row->calls);
        totals.time += row->time;
        totals.lower_bytes = known_sum(totals.lower_bytes, both_ways(row->lower_bytes));
        if (!totals.costliest)
            totals.costliest = row->function.text;
    }
    totals.site = totals.costliest ? call_site(subject, totals.costliest, NULL) : NULL;
    if (totals.site || layer >= subject->top)
        return totals;
    /* Only the upper layer's calls have sites. One that took most of this time must have led to it.
     */
    const struct site *upper = call_site(subject, "*", NULL);
    if (upper && totals.calls && upper->row.time >= totals.time / 2)
        totals.site = upper;
    return totals;
}

/* The part of the calls' time in which they were asleep, or waited for a processor. */
static uint64_t time_off_processor(const struct subject *subject, const struct call_totals *totals)
{
    const struct call_sites *all = &subject->summary->call_sites;
    uint64_t key = hash_text(0, totals->functions);
    uint64_t without_site = totals->time;
    uint64_t waited = 0;
    EACH(site, all->sites) {
        if (!site->call || site->row.layer != totals->layer ||
            !is_among_functions(subject, key, totals->functions, site->call))
            continue;
        const struct site_waits *waits = site_waits(all, site);
        waited += or_none(waits->blocked) + or_none(waits->runnable);
        take_from(&without_site, or_none(site->row.time));
    }
    /* The calls that an upper layer made have no site, so they get the whole file's share. */
    const struct time_ledger *file = &subject->summary->time.ledger;
    return waited + part_of(without_site, file->states[TIME_BLOCKED] + file->states[TIME_RUNNABLE],
                            time_ledger_total(file));
}

uint64_t less_queueing(const struct subject *subject, const char *dataset, uint64_t time)
{
    const struct time_ledger *file = &subject->summary->time.ledger;
    if (!file->states[TIME_RUNNABLE])
        return time;
    uint64_t at_sites = 0;
    uint64_t queueing = 0;
    for (const struct site *site = NULL; dataset && (site = next_site(subject, dataset, site));) {
        /* Waits are not kept for a site that has no stack. */
        at_sites += site->path->count ? or_none(site->row.time) : 0;
        queueing += or_none(site_waits(&subject->summary->call_sites, site)->runnable);
    }
    /* More time than the dataset's own calls took lies in calls on the file, such as its close. */
    uint64_t elsewhere = less(time, at_sites);
    return less(time, part_of(time - elsewhere, queueing, at_sites) +
                          part_of(elsewhere, file->states[TIME_RUNNABLE], time_ledger_total(file)));
}

bool each_computed_for(const struct subject *subject, const struct call_totals *totals,
                       uint64_t time)
{
    /* Most calls are quick even with their waits, which spares a search of the sites. */
    if (!totals->calls || totals->time / totals->calls < time)
        return false;
    return less(totals->time, time_off_processor(subject, totals)) / totals->calls >= time;
}

uint64_t blocked_in_library(const struct subject *subject, const struct site *site)
{
    const struct summary *summary = subject->summary;
    if (!summary->time.ledger.blocked_in_libraries)
        return 0;
    return site_time(site, &summary->call_sites, &summary->time).blocked_in_libraries;
}

bool job_has_run(const struct subject *subject, const char *text)
{
    struct map *known = &subject->file_work->known.commands;
    size_t answer = map_get(known, 0, text);
    if (answer != MAP_ABSENT)
        return answer;
    bool is_found = false;
    EACH(process, subject->profile->log->processes)
        is_found |= strstr(process->row.command.text, text) != NULL;
    return map_intern(known, 0, text, is_found);
}

uint64_t overhead_calls(const struct subject *subject, enum direction direction)
{
    uint64_t calls = 0;
    EACH_LAYER(layer) {
        if (has_layer(subject->seen, layer) && layer_advices[layer]->overhead_calls)
            calls =
                known_sum(calls, layer_advices[layer]->overhead_calls(subject->summary, direction));
    }
    return calls;
}

uint64_t overhead_bytes(const struct subject *subject, enum direction direction)
{
    uint64_t bytes = 0;
    EACH_LAYER(layer) {
        if (has_layer(subject->seen, layer) && layer_advices[layer]->overhead_bytes)
            bytes += layer_advices[layer]->overhead_bytes(subject->summary, direction);
    }
    return bytes;
}

uint64_t hosts_sharing(const struct subject *subject)
{
    const struct profile_file *file = subject->summary->file;
    struct map hosts = {0};
    if (file->is_imported)
        return 0;
    for (size_t i = 0; i < file->use_count; i++)
        map_intern(&hosts, 0, process_of(subject->profile, &file->uses[i])->host.text, 0);
    uint64_t count = hosts.count;
    map_free(&hosts);
    return count;
}

const char *alignment_hint_for(const struct subject *subject, uint64_t size)
{
    const char *hint = NULL;
    EACH_LAYER(layer) {
        if (has_layer(subject->seen, layer) && layer_advices[layer]->alignment_hint)
            hint = layer_advices[layer]->alignment_hint(subject->summary, size);
    }
    return hint;
}
