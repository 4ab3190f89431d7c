#include "model/call_sites.h"

#include "base/sort.h"
#include "base/text.h"
#include "model/site_time.h"

enum {
    SITES_CHAINED_AT_FIRST = 8
};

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
    return site;
}

static void add_up(struct site *total, const struct site *site)
{
    struct site_row names = total->row;
    row_merge(TABLE_SITE, &total->row, &site->row);
    if (names.function.text[0])
        total->row.function = names.function;
    total->other_calls += site->other_calls;
}

const struct site_waits *site_waits(const struct call_sites *call_sites, const struct site *site)
{
    static const struct site_waits none;
    return site->waits_number ? &call_sites->waits.items[site->waits_number - 1] : &none;
}

static void add_up_waits(struct call_sites *call_sites, struct site *site, struct site_waits more)
{
    if (!site->waits_number) {
        APPEND(call_sites->waits, (struct site_waits){0});
        site->waits_number = (uint32_t)call_sites->waits.count;
    }
    struct site_waits *total = &call_sites->waits.items[site->waits_number - 1];
    total->blocked = known_sum(total->blocked, more.blocked);
    total->runnable = known_sum(total->runnable, more.runnable);
    total->compression = known_sum(total->compression, more.compression);
    total->conversion = known_sum(total->conversion, more.conversion);
    total->collective += more.collective;
    total->unmeasured += more.unmeasured;
    total->late += more.late;
}

static uint64_t key_of(const struct site *site)
{
    return quick_hash_text(quick_hash(site->line, site->path->callers),
                           site->call ? site->call : "");
}

static struct site *site_numbered(const struct call_sites *call_sites, uint32_t number)
{
    return number ? &call_sites->sites.items[number - 1] : NULL;
}

static bool is_same_place(const struct site *a, const struct site *b)
{
    return a->line == b->line && a->path->callers == b->path->callers &&
           same_text(a->call ? a->call : "", b->call ? b->call : "");
}

/* The listed site that has this one's stack, function and dataset. If there is none, one without
 * counts is added if `may_add`, and otherwise the result is NULL. */
static struct site *find_site(struct call_sites *call_sites, struct site site, bool may_add)
{
    size_t count = call_sites->sites.count;
    site.dataset_number = (uint32_t)map_intern(
        &call_sites->dataset_numbers, 0, site.row.dataset.text, call_sites->dataset_numbers.count);
    uint32_t *link = ITEM_AT(call_sites->first_on_dataset, site.dataset_number);
    size_t chained = 0;
    for (struct site *known; (known = site_numbered(call_sites, *link)); chained++) {
        if (is_same_place(known, &site))
            return known;
        link = &known->next_on_dataset;
    }
    if (chained == SITES_CHAINED_AT_FIRST) {
        size_t slot = map_get(&call_sites->slots, key_of(&site), site.row.dataset.text);
        if (slot != MAP_ABSENT)
            return &call_sites->sites.items[slot];
    }
    if (!may_add)
        return NULL;
    if (chained == SITES_CHAINED_AT_FIRST)
        map_intern(&call_sites->slots, key_of(&site), site.row.dataset.text, count);
    else
        *link = (uint32_t)count + 1;
    site.row.time = site.row.posix_copying = site.other_calls = 0;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        site.row.bytes[direction] = site.row.calls[direction] = 0;
    APPEND(call_sites->sites, site);
    return &call_sites->sites.items[count];
}

static void add_site(struct call_sites *call_sites, const struct process_row *process,
                     struct site site)
{
    if (call_sites->omits_datasets)
        site.row.dataset.text = "";
    struct site *total = find_site(call_sites, site, true);
    add_up(total, &site);
    if (!same_text(total->row.region.text, site.row.region.text))
        total->row.region.text = "";
    if (!measures_waits(process))
        add_up_waits(call_sites, total, (struct site_waits){.unmeasured = or_none(site.row.time)});
}

void call_sites_add_site(struct call_sites *call_sites, const struct profile *profile,
                         const struct file_use *use, struct site_row row)
{
    struct site site = site_at(profile, use, row);
    site.activity = activity_of_calls((enum layer)row.layer, NULL);
    add_site(call_sites, process_of(profile, use), site);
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
    place.posix_copying = place.stack ? row.posix_copying : 0;
    struct site site = site_at(profile, use, place);
    site.call = row.function.text;
    site.other_calls = row.calls;

    if (!row.message.text[0] && row.error)
        row.message.text = strerror((int)row.error);
    uint64_t key = quick_hash_text(quick_hash(row.layer, row.kind), row.message.text);
    size_t slot =
        map_intern(&call_sites->slots, key, row.function.text, call_sites->operations.count);
    bool is_new = slot == call_sites->operations.count;
    if (!call_sites->has_only_operations) {
        site.activity = is_new ? activity_of_calls((enum layer)row.layer, site.call)
                               : call_sites->operations.items[slot].costliest.activity;
        if (site.path->count)
            add_site(call_sites, process_of(profile, use), site);
    }
    if (is_new) {
        APPEND(call_sites->operations, (struct operation){row, site});
        return;
    }
    struct operation *same = &call_sites->operations.items[slot];
    row_merge(TABLE_OPERATION, &same->row, &row);
    if (site.row.time > same->costliest.row.time)
        same->costliest = site;
}

/* Adds to the waits of a site that has been added. `function` is NULL for reads and writes. False
 * if there is no such site. */
static bool add_waits(struct call_sites *call_sites, const struct profile *profile,
                      const struct file_use *use, struct site_row place, const char *function,
                      struct site_waits waits)
{
    if (call_sites->has_only_operations)
        return false;
    struct site_row row;
    row_clear(TABLE_SITE, &row);
    row.layer = place.layer;
    if (!call_sites->omits_datasets)
        row.dataset = place.dataset;
    row.stack = place.stack;
    struct site site = site_at(profile, use, row);
    site.call = function;
    struct site *total = site.path->count ? find_site(call_sites, site, false) : NULL;
    if (total)
        add_up_waits(call_sites, total, waits);
    return total != NULL;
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

static uint64_t key_of_path(const struct call_path *path)
{
    return quick_hash(path->line, path->callers);
}

static void add_inner_arrival(struct call_sites *call_sites, const struct profile *profile,
                              const struct arrival *arrival)
{
    struct site_row row;
    row_clear(TABLE_SITE, &row);
    row.stack = arrival->row.stack;
    const struct call_path *path = site_at(profile, arrival->use, row).path;
    if (!path->count)
        return;
    size_t slot =
        map_intern(&call_sites->inner_slots, key_of_path(path), "", call_sites->inner.count);
    struct inner_collectives *inner = ITEM_AT(call_sites->inner, slot);
    inner->time += arrival->row.time;
    inner->late += arrival->wait;
}

/* NULL if no collective calls were made inside the site's. */
static struct inner_collectives *inner_of(const struct call_sites *call_sites,
                                          const struct site *site)
{
    size_t slot = site->path->count ? map_get(&call_sites->inner_slots, key_of_path(site->path), "")
                                    : MAP_ABSENT;
    return slot == MAP_ABSENT ? NULL : &call_sites->inner.items[slot];
}

/* One stack may have a site for each of many variables. They share by their times. */
static void share_inner_collectives(struct call_sites *call_sites)
{
    if (!call_sites->inner.count)
        return;
    EACH(site, call_sites->sites) {
        struct inner_collectives *inner = inner_of(call_sites, site);
        if (inner)
            inner->site_time += or_none(site->row.time);
    }
    EACH(site, call_sites->sites) {
        const struct inner_collectives *inner = inner_of(call_sites, site);
        uint64_t time = or_none(site->row.time);
        if (inner)
            add_up_waits(
                call_sites, site,
                (struct site_waits){.collective = part_of(inner->time, time, inner->site_time),
                                    .late = part_of(inner->late, time, inner->site_time)});
    }
}

void call_sites_add_arrival(struct call_sites *call_sites, const struct profile *profile,
                            const struct arrival *arrival)
{
    const struct collective_row *row = &arrival->row;
    struct site_row place = {0, row->layer, row->dataset, row->stack};
    struct site_waits waits = {.collective = row->time, .late = arrival->wait};
    /* A call that waits for requests moves data, and is still a site of its own function. */
    bool has_site = add_waits(call_sites, profile, arrival->use, place, row->function.text, waits);
    if (row->kind == COLLECTIVE_DATA)
        has_site |= add_waits(call_sites, profile, arrival->use, place, NULL, waits);
    if (!has_site && !call_sites->has_only_operations)
        add_inner_arrival(call_sites, profile, arrival);
}

/* Sites of equal time are in the order of their rows' keys, which begin with these three. */
static struct sort_key time_of_site(const void *item, const void *unused)
{
    (void)unused;
    const struct site *site = item;
    return (struct sort_key){{site->row.time, ~(site->row.file * LAYERS + site->row.layer)},
                             site->row.dataset.text};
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

/* Makes each dataset's chain anew, of all its sites in their present order. */
static void chain_sites(struct call_sites *call_sites)
{
    EACH(first, call_sites->first_on_dataset)
        *first = 0;
    for (size_t number = call_sites->sites.count; number; number--) {
        struct site *site = &call_sites->sites.items[number - 1];
        uint32_t *first = &call_sites->first_on_dataset.items[site->dataset_number];
        site->next_on_dataset = *first;
        *first = (uint32_t)number;
    }
}

/* Counts each line's datasets. `lines` gives a line's index. */
static void count_datasets(struct call_sites *call_sites, const struct map *lines)
{
    size_t unnamed = map_get(&call_sites->dataset_numbers, 0, "");
    if (call_sites->dataset_numbers.count == (unnamed != MAP_ABSENT))
        return;
    /* For each line, one more than the number of the last dataset that was counted. */
    size_t *counted = allocate(call_sites->lines.count, sizeof *counted);
    for (size_t dataset = 0; dataset < call_sites->first_on_dataset.count; dataset++) {
        const struct site *site =
            site_numbered(call_sites, call_sites->first_on_dataset.items[dataset]);
        for (; site && dataset != unnamed; site = next_site_on_dataset(call_sites, site)) {
            size_t line = map_get(lines, site->line, "");
            call_sites->lines.items[line].datasets += counted[line] != dataset + 1;
            counted[line] = dataset + 1;
        }
    }
    free(counted);
}

void call_sites_finish(struct call_sites *call_sites, const struct time_accounts *file)
{
    struct map *lines = &call_sites->slots;
    map_clear(lines);
    SORT_BY_KEY(call_sites->sites, time_of_site, by_site_key);
    SORT(call_sites->operations, by_operation_time);
    chain_sites(call_sites);
    share_inner_collectives(call_sites);
    call_sites->shares = site_shares_of(call_sites, file);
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
        line->sites++;
    }
    count_datasets(call_sites, lines);
    SORT_BY_KEY(call_sites->lines, time_of_site, by_site_key);
    map_clear(lines);
}

const struct site *first_site_on(const struct call_sites *call_sites, const char *dataset)
{
    size_t number = map_get(&call_sites->dataset_numbers, 0, dataset);
    return number == MAP_ABSENT
               ? NULL
               : site_numbered(call_sites, call_sites->first_on_dataset.items[number]);
}

const struct site *next_site_on_dataset(const struct call_sites *call_sites,
                                        const struct site *site)
{
    return site_numbered(call_sites, site->next_on_dataset);
}

void call_sites_clear(struct call_sites *call_sites)
{
    call_sites->sites.count = call_sites->lines.count = call_sites->operations.count = 0;
    call_sites->waits.count = call_sites->first_on_dataset.count = 0;
    call_sites->inner.count = 0;
    map_clear(&call_sites->dataset_numbers);
    map_clear(&call_sites->inner_slots);
}

void call_sites_free(struct call_sites *call_sites)
{
    free(call_sites->sites.items);
    free(call_sites->lines.items);
    free(call_sites->operations.items);
    free(call_sites->waits.items);
    free(call_sites->inner.items);
    map_free(&call_sites->inner_slots);
    map_free(&call_sites->slots);
    map_free(&call_sites->dataset_numbers);
    free(call_sites->first_on_dataset.items);
    *call_sites = (struct call_sites){0};
}
