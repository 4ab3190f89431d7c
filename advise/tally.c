#include "advise/tally.h"
#include "base/sys.h"
#include "base/text.h"

const char *larger_value(const char *a, const char *b)
{
    return number_after(a, "") > number_after(b, "") ? a : b;
}

static uint64_t key_of(const struct finding *draft)
{
    uint64_t place = draft->line;
    if (!place && draft->path && !draft->least_files && !draft->is_of_many_files)
        place = hash_text(0, draft->path);
    place = hash_text(hash_pair(place, draft->payoff), draft->cause ? draft->cause : "");
    return hash_text(place, ignored_hint_of(draft));
}

/* Whether this is the first time that the finding has been given this dataset. */
static bool is_new_dataset(struct tally *tally, size_t slot, const char *dataset)
{
    size_t known = tally->datasets.count;
    map_intern(&tally->datasets, slot, dataset, 0);
    return tally->datasets.count > known;
}

static void join_hints(text_store *texts, struct finding *kept, const struct finding *other)
{
    const char **pairs = kept->hints.pairs;
    for (size_t i = 0; i < COUNT_OF(kept->hints.pairs) && pairs[i]; i += 2) {
        const char *value = other->hints.pairs[i + 1];
        if (value && same_text(other->hints.pairs[i], pairs[i]) &&
            larger_value(value, pairs[i + 1]) == value)
            pairs[i + 1] = format_in(texts, "%s", value);
    }
    if (kept->hints.pattern && other->hints.pattern)
        kept->hints.pattern = pattern_for_both(texts, kept->hints.pattern, other->hints.pattern);
    if (kept->path == other->path && kept->forecast.counter &&
        other->forecast.counter == kept->forecast.counter)
        kept->forecast.after =
            less(kept->forecast.after, less(other->forecast.before, other->forecast.after));
}

static void join(struct tally *tally, size_t slot, const struct finding *draft)
{
    struct finding *sum = &tally->findings.items[slot];
    struct finding before = *sum;
    /* The times in a batch's figures are means, and so are no one file's. */
    bool is_heavier = draft->files == 1 && weight_of(draft) > tally->heaviest.items[slot];
    if (is_heavier) {
        tally->heaviest.items[slot] = weight_of(draft);
        *sum = copy_finding(&tally->texts, *draft);
    }
    join_hints(&tally->texts, sum, is_heavier ? &before : draft);
    sum->step = before.step == draft->step ? draft->step : UNKNOWN;
    bool is_in_one = before.region && draft->region && same_text(before.region, draft->region);
    sum->region = is_in_one ? draft->region : NULL;
    bool is_of_one = before.command && draft->command && same_text(before.command, draft->command);
    sum->command = is_of_one ? draft->command : NULL;
    sum->least_time = LESSER(before.least_time, draft->least_time);
    sum->least_share = LESSER(before.least_share, draft->least_share);
    sum->files = before.files;
    sum->datasets = before.datasets;
    sum->time = before.time;
    sum->cost = before.cost;
}

size_t tally_add(struct tally *tally, struct finding draft, uint64_t rank)
{
    size_t slot = map_intern(&tally->slots, key_of(&draft), draft.id, tally->findings.count);
    if (slot == tally->findings.count) {
        struct finding first = copy_finding(&tally->texts, draft);
        first.files = first.datasets = 0;
        APPEND(tally->findings, first);
        APPEND(tally->heaviest, weight_of(&draft));
    } else {
        join(tally, slot, &draft);
    }
    struct finding *sum = &tally->findings.items[slot];
    const char **last_path = ITEM_AT(tally->last_paths, slot);
    if (!sum->files || *last_path != draft.path)
        sum->files += draft.files;
    *last_path = draft.path;
    sum->datasets += draft.dataset && is_new_dataset(tally, slot, draft.dataset);

    size_t place =
        map_intern(&tally->rank_slots, hash_pair(slot, rank), "", tally->rank_times.count);
    if (place == tally->rank_times.count)
        APPEND(tally->rank_times, 0);
    tally->rank_times.items[place] += weight_of(&draft);
    uint64_t *weight = draft.payoff >= PAYS_NOT_HERE ? &sum->cost : &sum->time;
    *weight = GREATER(*weight, tally->rank_times.items[place]);
    return slot;
}

void tally_free(struct tally *tally)
{
    free(tally->findings.items);
    free(tally->heaviest.items);
    free(tally->rank_times.items);
    text_store_free(&tally->texts);
    map_free(&tally->slots);
    map_free(&tally->datasets);
    free(tally->last_paths.items);
    map_free(&tally->rank_slots);
}
