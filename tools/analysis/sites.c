#include "tools/analysis/sites.h"

#include "base/text.h"

/* A line may compile to several calls, and be inlined in several places. */
static uint64_t hash_place(uint64_t seed, const char *source, const char *module, uint64_t address)
{
    return source[0] ? hash_text(seed, source) : hash_text(hash_pair(seed, address), module);
}

static struct site site_at(const struct profile *profile, const struct member *member,
                           struct site_row row)
{
    struct site site = {row};
    site.path = locate_site(profile->call_paths, &profile->log->processes.items[member->process],
                            &site.row);
    site.line = hash_place(row.layer, site.row.source.text, site.row.module.text, site.row.address);
    return site;
}

static void add_up(struct site *total, const struct site *site)
{
    struct site_row names = total->row;
    row_merge(TABLE_SITE, &total->row, &site->row);
    total->row.function = names.function.text[0] ? names.function : total->row.function;
    total->other_calls += site->other_calls;
}

static void add_site(struct origins *origins, struct site site)
{
    uint64_t key = hash_text(site.line, site.call ? site.call : "");
    for (size_t i = 1; i < site.path->count; i++) {
        const struct frame_row *frame = &site.path->frames[i];
        key = hash_place(key, frame->source.text, frame->module.text, frame->address);
    }
    size_t slot = map_intern(&origins->slots, key, site.row.dataset.text, origins->sites.count);
    if (slot == origins->sites.count)
        APPEND(origins->sites, site);
    else
        add_up(&origins->sites.items[slot], &site);
}

void origins_add_site(struct origins *origins, const struct profile *profile,
                      const struct member *member, struct site_row row)
{
    add_site(origins, site_at(profile, member, row));
}

void origins_add_operation(struct origins *origins, const struct profile *profile,
                           const struct member *member, struct operation_row row)
{
    struct site_row place;
    row_clear(TABLE_SITE, &place);
    place.layer = row.layer;
    place.dataset = row.dataset;
    place.stack = row.stack;
    place.time = row.stack ? row.time : 0;
    struct site site = site_at(profile, member, place);
    site.call = row.function.text;
    site.other_calls = row.calls;
    if (site.path->count)
        add_site(origins, site);

    if (!row.message.text[0] && row.error)
        row.message.text = strerror((int)row.error);
    uint64_t key =
        hash_text(hash_pair(hash_pair(TABLE_OPERATION, row.layer), row.kind), row.message.text);
    size_t slot = map_intern(&origins->slots, key, row.function.text, origins->operations.count);
    if (slot == origins->operations.count) {
        APPEND(origins->operations, (struct operation){row, site});
        return;
    }
    struct operation *same = &origins->operations.items[slot];
    row_merge(TABLE_OPERATION, &same->row, &row);
    if (site.row.time > same->dearest.row.time)
        same->dearest = site;
}

static int by_site_time(const void *a, const void *b)
{
    const struct site *left = a;
    const struct site *right = b;
    int order = order_of(right->row.time, left->row.time);
    return order ? order : row_compare(TABLE_SITE, a, b);
}

static int by_operation_time(const void *a, const void *b)
{
    int order =
        order_of(((const struct operation *)b)->row.time, ((const struct operation *)a)->row.time);
    return order ? order : row_compare(TABLE_OPERATION, a, b);
}

void origins_finish(struct origins *origins)
{
    struct map lines = {0};
    struct map datasets = {0};
    map_free(&origins->slots);
    SORT(origins->sites, by_site_time);
    SORT(origins->operations, by_operation_time);
    EACH(site, origins->sites) {
        size_t slot = map_intern(&lines, site->line, "", origins->lines.count);
        if (slot == origins->lines.count)
            APPEND(origins->lines, (struct line){*site});
        else
            add_up(&origins->lines.items[slot].total, site);
        size_t known = datasets.count;
        if (site->row.dataset.text[0])
            map_intern(&datasets, site->line, site->row.dataset.text, 0);
        origins->lines.items[slot].sites++;
        origins->lines.items[slot].datasets += datasets.count - known;
    }
    SORT(origins->lines, by_site_time);
    map_free(&lines);
    map_free(&datasets);
}

void origins_free(struct origins *origins)
{
    free(origins->sites.items);
    free(origins->lines.items);
    free(origins->operations.items);
    *origins = (struct origins){0};
}
