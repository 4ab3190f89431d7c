#include "model/call_sites.h"

#include "base/sort.h"
#include "base/text.h"
#include "model/site_time.h"

uint64_t line_key(const struct site_row *site)
{
    return hash_place(site->source.text, site->module.text, site->address);
}

static struct site site_at(const struct profile *profile, const struct file_use *use,
                           struct site_row row)
{
    struct site site = {row};
    site.path =
        locate_site(profile->call_paths, &profile->log->processes.items[use->process], &site.row);
    site.line = hash_pair(row.layer, site.path->count ? site.path->line : line_key(&site.row));
    if (!measures_waits(process_of(profile, use)))
        site.waits.unmeasured = or_none(row.time);
    return site;
}

static void add_up(struct site *total, const struct site *site)
{
    struct site_row names = total->row;
    row_merge(TABLE_SITE, &total->row, &site->row);
    if (names.function.text[0])
        total->row.function = names.function;
    total->other_calls += site->other_calls;
    total->waits.blocked = known_sum(total->waits.blocked, site->waits.blocked);
    total->waits.runnable = known_sum(total->waits.runnable, site->waits.runnable);
    total->waits.compression = known_sum(total->waits.compression, site->waits.compression);
    total->waits.conversion = known_sum(total->waits.conversion, site->waits.conversion);
    total->waits.collective += site->waits.collective;
    total->waits.unmeasured += site->waits.unmeasured;
    total->waits.late += site->waits.late;
}

static uint64_t key_of(const struct site *site)
{
    return quick_hash_text(quick_hash(site->line, site->path->callers),
                           site->call ? site->call : "");
}

static void add_site(struct call_sites *call_sites, struct site site)
{
    if (call_sites->omits_datasets)
        site.row.dataset.text = "";
    size_t slot = map_intern(&call_sites->slots, key_of(&site), site.row.dataset.text,
                             call_sites->sites.count);
    if (slot == call_sites->sites.count) {
        APPEND(call_sites->sites, site);
        return;
    }
    struct site *total = &call_sites->sites.items[slot];
    add_up(total, &site);
    if (!same_text(total->row.region.text, site.row.region.text))
        total->row.region.text = "";
}

void call_sites_add_site(struct call_sites *call_sites, const struct profile *profile,
                         const struct file_use *use, struct site_row row)
{
    add_site(call_sites, site_at(profile, use, row));
}

void call_sites_add_operation(struct call_sites *call_sites, const struct profile *profile,
                              const struct file_use *use, struct operation_row row)
{
    struct site_row place;
    row_clear(TABLE_SITE, &place);
    place.layer = row.layer;
    place.dataset = row.dataset;
    if (!call_sites->has_only_operations || row.kind == OPERATION_FAILED)
        place.stack = row.stack;
    place.region = row.region;
    place.time = place.stack ? row.time : 0;
    struct site site = site_at(profile, use, place);
    site.call = row.function.text;
    site.other_calls = row.calls;
    if (site.path->count && !call_sites->has_only_operations)
        add_site(call_sites, site);

    if (!row.message.text[0] && row.error)
        row.message.text = strerror((int)row.error);
    uint64_t key = quick_hash_text(quick_hash(row.layer, row.kind), row.message.text);
    size_t slot =
        map_intern(&call_sites->slots, key, row.function.text, call_sites->operations.count);
    if (slot == call_sites->operations.count) {
        APPEND(call_sites->operations, (struct operation){row, site});
        return;
    }
    struct operation *same = &call_sites->operations.items[slot];
    row_merge(TABLE_OPERATION, &same->row, &row);
    if (site.row.time > same->costliest.row.time)
        same->costliest = site;
}

/* Adds to the waits of a site that has been added. `function` is NULL for reads and writes. */
static void add_waits(struct call_sites *call_sites, const struct profile *profile,
                      const struct file_use *use, struct site_row place, const char *function,
                      struct site_waits waits)
{
    if (call_sites->has_only_operations)
        return;
    struct site_row row;
    row_clear(TABLE_SITE, &row);
    row.layer = place.layer;
    if (!call_sites->omits_datasets)
        row.dataset = place.dataset;
    row.stack = place.stack;
    struct site site = site_at(profile, use, row);
    site.call = function;
    site.waits = waits;
    size_t slot = map_get(&call_sites->slots, key_of(&site), row.dataset.text);
    if (slot != MAP_ABSENT && site.path->count)
        add_up(&call_sites->sites.items[slot], &site);
}

void call_sites_add_split(struct call_sites *call_sites, const struct profile *profile,
                          const struct file_use *use, const struct split_row *row)
{
    if (row->calls == SPLIT_OF_SITE && measures_waits(process_of(profile, use)))
        add_waits(
            call_sites, profile, use, (struct site_row){0, row->layer, row->dataset, row->stack},
            row->function.text[0] ? row->function.text : NULL,
            (struct site_waits){row->blocked, row->runnable, row->compression, row->conversion});
}

void call_sites_add_arrival(struct call_sites *call_sites, const struct profile *profile,
                            const struct arrival *arrival)
{
    const struct collective_row *row = &arrival->row;
    struct site_row place = {0, row->layer, row->dataset, row->stack};
    struct site_waits waits = {.collective = row->time, .late = arrival->wait};
    /* A call that waits for requests moves data, and is still a site of its own function. */
    add_waits(call_sites, profile, arrival->use, place, row->function.text, waits);
    if (row->kind == COLLECTIVE_DATA)
        add_waits(call_sites, profile, arrival->use, place, NULL, waits);
}

static struct sort_key time_of_site(const void *item, const void *unused)
{
    (void)unused;
    const struct site *site = item;
    return (struct sort_key){{site->row.time}};
}

static int by_site_key(const void *a, const void *b)
{
    return row_compare(TABLE_SITE, a, b);
}

static int by_operation_time(const void *a, const void *b)
{
    int order =
        order_of(((const struct operation *)b)->row.time, ((const struct operation *)a)->row.time);
    return order ? order : row_compare(TABLE_OPERATION, a, b);
}

void call_sites_finish(struct call_sites *call_sites, const struct time_accounts *file)
{
    struct map *lines = &call_sites->slots;
    struct map datasets = {0};
    map_clear(lines);
    SORT_BY_KEY(call_sites->sites, time_of_site, by_site_key);
    SORT(call_sites->operations, by_operation_time);
    call_sites->collective_time = 0;
    EACH(site, call_sites->sites)
        call_sites->collective_time += less(site->waits.collective, site->waits.late);
    EACH(site, call_sites->sites) {
        size_t slot = map_intern(lines, site->line, "", call_sites->lines.count);
        if (slot == call_sites->lines.count)
            APPEND(call_sites->lines, (struct line){*site, .region = site->row.region.text});
        else
            add_up(&call_sites->lines.items[slot].total, site);
        struct line *line = &call_sites->lines.items[slot];
        if (!same_text(line->region, site->row.region.text))
            line->region = "";
        struct time_ledger time = site_time(site, call_sites, file);
        time_ledger_add(&line->time, &time);
        size_t known = datasets.count;
        if (site->row.dataset.text[0])
            map_intern(&datasets, site->line, site->row.dataset.text, 0);
        line->sites++;
        line->datasets += datasets.count - known;
    }
    SORT_BY_KEY(call_sites->lines, time_of_site, by_site_key);
    map_clear(lines);
    map_free(&datasets);
}

void call_sites_clear(struct call_sites *call_sites)
{
    call_sites->sites.count = call_sites->lines.count = call_sites->operations.count = 0;
}

void call_sites_free(struct call_sites *call_sites)
{
    free(call_sites->sites.items);
    free(call_sites->lines.items);
    free(call_sites->operations.items);
    map_free(&call_sites->slots);
    *call_sites = (struct call_sites){0};
}
