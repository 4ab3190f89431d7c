#include "views/comparison.h"

#include "base/text.h"

/* Whether two findings are about the same fault. Paths and source lines may change with the fix, so
 * they are not compared. */
static bool is_same_fault(const struct finding *a, const struct finding *b)
{
    return same_text(a->id, b->id) &&
           (a->datasets != 1 || b->datasets != 1 || same_text(a->dataset, b->dataset)) &&
           same_text(ignored_hint_of(a), ignored_hint_of(b));
}

static const struct finding *counterpart_in(const struct job_findings *findings,
                                            const struct finding *advice)
{
    EACH(other, findings->list) {
        if (!is_about_capture(other) && is_same_fault(advice, other))
            return other;
    }
    return NULL;
}

const char *why_incomparable(const struct comparison *comparison, size_t side)
{
    const struct analysis *run = &comparison->runs[side];
    if (!validation_is_clean(&run->validation))
        return "was not captured whole";
    if (!participants_is_complete(&run->profile.participants))
        return "was cut short";
    if (or_none(run->profile.participants.exit_status))
        return "exited with an error";
    if (comparison->excludes[side] && !comparison->excludes[!side])
        return "excluded some files";
    if (!run->profile.participants.source)
        return NULL;
    const struct profile *other = &comparison->runs[!side].profile;
    if (!run->profile.used || (other->used & ~run->profile.used))
        return "has no record of a layer that was used";
    /* Darshan does not see calls such as copy_file_range. */
    if (!other->participants.source &&
        comparison->overviews[side].io.bytes < or_none(comparison->overviews[!side].io.bytes) / 10)
        return "has under a tenth of the other run's bytes, and Darshan may have missed the rest";
    return NULL;
}

static const char *status_of(const struct comparison *comparison, size_t side, bool is_in_both)
{
    if (is_in_both)
        return "remains";
    /* The other run may have had the fault without its being seen. */
    if (why_incomparable(comparison, !side) ||
        (comparison->runs[!side].profile.participants.source &&
         !comparison->runs[side].profile.participants.source))
        return "unknown";
    return side ? "new" : "gone";
}

static void compare_findings(struct comparison *comparison, size_t side)
{
    EACH(finding, comparison->overviews[side].findings.list) {
        const struct finding *counterpart =
            counterpart_in(&comparison->overviews[!side].findings, finding);
        /* A finding that both runs have is added once, from the first. */
        if (is_about_capture(finding) || (side && counterpart))
            continue;
        struct advice_change change = {status_of(comparison, side, counterpart != NULL)};
        change.sides[side] = finding;
        change.sides[!side] = counterpart;
        APPEND(comparison->changes, change);
    }
}

const struct finding *new_failure(const struct comparison *comparison)
{
    EACH(change, comparison->changes) {
        if (!change->sides[0] && change->sides[1]->urgency == URGENCY_FAILURE)
            return change->sides[1];
    }
    return NULL;
}

static bool has_pooled_files(const struct profile *profile)
{
    EACH(file, profile->files) {
        if (file_pools_data(file))
            return true;
    }
    return false;
}

bool may_lack_files(const struct comparison *comparison, size_t side)
{
    return comparison->has_pools[side] || comparison->runs[side].profile.participants.source ||
           !validation_is_clean(&comparison->runs[side].validation);
}

void compare_runs(struct comparison *comparison)
{
    const struct analysis *runs = comparison->runs;
    for (size_t side = 0; side < SIDES; side++) {
        comparison->reports[side] = whole_report(&runs[side]);
        comparison->excludes[side] = has_excluded_files(&runs[side].profile);
        comparison->has_pools[side] = has_pooled_files(&runs[side].profile);
        overview_build(&comparison->overviews[side], &comparison->reports[side]);
    }
    comparison->pairs = pair_files(&runs[0].profile, &runs[1].profile);
    for (size_t side = 0; side < SIDES; side++)
        compare_findings(comparison, side);
    bool is_comparable[SIDES] = {!why_incomparable(comparison, 0),
                                 !why_incomparable(comparison, 1)};
    comparison->totals = compare_totals(comparison->overviews, is_comparable);
    if (new_failure(comparison))
        comparison->totals.verdict = VERDICT_UNKNOWN;
}

void comparison_free(struct comparison *comparison)
{
    pairs_free(&comparison->pairs);
    free(comparison->changes.items);
    for (size_t side = 0; side < SIDES; side++) {
        overview_free(&comparison->overviews[side]);
        analysis_close(&comparison->runs[side]);
    }
}

static bool is_unseen(const struct compared_pair *pair, const struct comparison *comparison,
                      size_t side, enum layer layer)
{
    const struct analysis *run = &comparison->runs[side];
    return run->validation.states[layer] == STATE_MISSED ||
           (run->profile.participants.source && !has_layer(run->profile.used, layer)) ||
           (!pair->summaries[side].file && may_lack_files(comparison, side));
}

static void compare_layers(struct compared_pair *pair, const struct comparison *comparison)
{
    EACH_LAYER_DOWNWARDS(layer) {
        struct compared compared = {layer};
        for (size_t side = 0; side < SIDES; side++)
            compared.sides[side] =
                is_unseen(pair, comparison, side, layer)
                    ? missed_metrics()
                    : metrics_of(&comparison->runs[side], &pair->summaries[side], layer);
        if (has_layer(pair->summaries[0].touched | pair->summaries[1].touched, layer))
            APPEND(pair->layers, compared);
    }
}

static void compare_datasets(struct compared_pair *pair, const struct comparison *comparison)
{
    struct map slots = {0};
    RESERVE(pair->datasets, 1);
    for (size_t side = 0; side < SIDES; side++) {
        EACH_DATASET(row, pair->summaries[side].datasets) {
            const struct dataset_row *dataset = &row->dataset;
            size_t slot =
                map_intern(&slots, dataset->layer, dataset->name.text, pair->datasets.count);
            if (slot == pair->datasets.count)
                APPEND(pair->datasets,
                       (struct compared){(enum layer)dataset->layer, dataset->name.text});
            struct metrics *sides = pair->datasets.items[slot].sides;
            sides[side] = dataset_metrics(dataset);
            if (is_unseen(pair, comparison, !side, (enum layer)dataset->layer))
                sides[!side] = missed_metrics();
        }
    }
    map_free(&slots);
}

/* A hint's value, or NULL if the file has no such hint. `by_effect` prefers the value that was in
 * effect to the one that was asked for, which is fair only if both runs know it. */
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
            bool has_changed = before && !(after && same_text(before, after));
            bool is_new = !before && after;
            /* The first run's hints give those that changed or went, and the second's the new. */
            bool is_listed = side ? is_new : has_changed;
            if (is_listed && has_layer(shared, (enum layer)hint->layer))
                APPEND(pair->hints, (struct changed_hint){hint->key.text, {before, after}});
        }
    }
}

static void mark_failed_runs(compared_list list, const struct comparison *comparison)
{
    for (size_t side = 0; side < SIDES; side++) {
        const struct participants *participants = &comparison->runs[side].profile.participants;
        EACH(compared, list)
            compared->sides[side].is_of_a_failed_run =
                or_none(participants->exit_status) || !participants_is_complete(participants);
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
    compare_layers(compared, comparison);
    compare_datasets(compared, comparison);
    mark_failed_runs(compared->layers, comparison);
    mark_failed_runs(compared->datasets, comparison);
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

bool is_worth_comparing(const struct metrics sides[SIDES], enum metric metric)
{
    return is_among(COMPARED_METRICS, metric) &&
           (or_none(sides[0].values[metric]) || or_none(sides[1].values[metric]));
}
