#include "tools/analysis/comparison.h"

#include "base/text.h"

/* Paths and lines change with the fix, so they are not compared. */
static bool is_same_fault(const struct advice *a, const struct advice *b)
{
    return same_text(a->id, b->id) &&
           (a->datasets != 1 || b->datasets != 1 || same_text(a->dataset, b->dataset)) &&
           (!a->ignored_key || same_text(a->ignored_key, b->ignored_key));
}

static const struct advice *twin_in(const struct advice_list *list, const struct advice *advice)
{
    EACH(other, list->advice) {
        if (is_same_fault(advice, other))
            return other;
    }
    return NULL;
}

/* A run that was cut short, or missed a layer, may have the fault unseen. */
static const char *if_all_was_seen(const struct analysis *run, const char *status)
{
    return verdict_is_clean(&run->verdict) && roster_is_complete(&run->profile.roster) ? status
                                                                                       : "unknown";
}

void compare_runs(struct comparison *comparison)
{
    const struct analysis *runs = comparison->runs;
    for (size_t side = 0; side < SIDES; side++) {
        comparison->reports[side] = whole_report(&runs[side]);
        view_build(&comparison->views[side], &comparison->reports[side]);
    }
    comparison->pairs = pair_files(&runs[0].profile, &runs[1].profile);
    const struct advice_list *old = &comparison->views[0].concerns.advice;
    const struct advice_list *new = &comparison->views[1].concerns.advice;
    EACH(advice, old->advice) {
        const struct advice *twin = twin_in(new, advice);
        APPEND(comparison->changes,
               (struct advice_change){twin ? "remains" : if_all_was_seen(&runs[1], "gone"),
                                      {advice, twin}});
    }
    EACH(advice, new->advice) {
        if (!twin_in(old, advice))
            APPEND(comparison->changes,
                   (struct advice_change){if_all_was_seen(&runs[0], "new"), {NULL, advice}});
    }
}

void comparison_free(struct comparison *comparison)
{
    pairs_free(&comparison->pairs);
    free(comparison->changes.items);
    for (size_t side = 0; side < SIDES; side++) {
        view_free(&comparison->views[side]);
        analysis_close(&comparison->runs[side]);
    }
}

static void compare_layers(struct compared_pair *pair, const struct analysis *runs)
{
    EACH_LAYER_DOWNWARDS(layer) {
        struct compared compared = {layer};
        for (size_t side = 0; side < SIDES; side++)
            compared.sides[side] = runs[side].verdict.states[layer] == STATE_MISSED
                                       ? missed_figures()
                                       : figures_of(&runs[side], &pair->summaries[side], layer);
        if (has_layer(pair->summaries[0].touched | pair->summaries[1].touched, layer))
            APPEND(pair->layers, compared);
    }
}

static void compare_datasets(struct compared_pair *pair, const struct analysis *runs)
{
    struct map slots = {0};
    RESERVE(pair->datasets, 1);
    for (size_t side = 0; side < SIDES; side++) {
        EACH(row, pair->summaries[side].datasets) {
            const struct dataset_row *dataset = &row->dataset;
            size_t slot =
                map_intern(&slots, dataset->layer, dataset->name.text, pair->datasets.count);
            if (slot == pair->datasets.count)
                APPEND(pair->datasets,
                       (struct compared){(enum layer)dataset->layer, dataset->name.text});
            struct figures *sides = pair->datasets.items[slot].sides;
            sides[side] = dataset_figures(dataset);
            if (runs[!side].verdict.states[dataset->layer] == STATE_MISSED)
                sides[!side] = missed_figures();
        }
    }
    map_free(&slots);
}

/* NULL if the file has no such hint. What was in effect can be compared only if both runs know it.
 */
static const char *hint_value(const struct summary *summary, const char *key, bool by_effect)
{
    EACH(hint, summary->hints) {
        const char *value =
            by_effect && hint->in_effect.text[0] ? hint->in_effect.text : hint->asked.text;
        if (same_text(hint->key.text, key) && value[0])
            return value;
    }
    return NULL;
}

static void compare_hints(struct compared_pair *pair)
{
    const struct summary *summaries = pair->summaries;
    layer_set shared = summaries[0].touched & summaries[1].touched;
    if (!shared)
        return;
    bool by_effect = summaries[0].file->row.flags & summaries[1].file->row.flags & FILE_HINTS_READ;
    for (size_t side = 0; side < SIDES; side++) {
        EACH(hint, summaries[side].hints) {
            const char *before = hint_value(&summaries[0], hint->key.text, by_effect);
            const char *after = hint_value(&summaries[1], hint->key.text, by_effect);
            if (has_layer(shared, (enum layer)hint->layer) &&
                (side ? !before && after : before && !(after && same_text(before, after))))
                APPEND(pair->hints, (struct changed_hint){hint->key.text, {before, after}});
        }
    }
}

void compare_pair(struct compared_pair *compared, const struct comparison *comparison,
                  const struct pair *pair)
{
    *compared = (struct compared_pair){0};
    for (size_t side = 0; side < SIDES; side++) {
        file_list files = pair->sides[side];
        if (files.count)
            summarise_together(&compared->summaries[side], &comparison->runs[side].profile,
                               files.items, files.count);
    }
    compare_layers(compared, comparison->runs);
    compare_datasets(compared, comparison->runs);
    compare_hints(compared);
}

void compared_pair_free(struct compared_pair *compared)
{
    for (size_t side = 0; side < SIDES; side++)
        summary_free(&compared->summaries[side]);
    free(compared->layers.items);
    free(compared->datasets.items);
    free(compared->hints.items);
}

bool is_worth_comparing(const struct figures sides[SIDES], enum figure figure)
{
    return is_among(COMPARED_FIGURES, figure) &&
           (or_none(sides[0].values[figure]) || or_none(sides[1].values[figure]));
}
