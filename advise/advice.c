#include "advise/advice.h"
#include "advise/costs.h"
#include "advise/gains.h"
#include "advise/layer.h"
#include "base/text.h"
#include "model/batches.h"
#include "model/split.h"

enum {
    MANY_FILES = 1000 /* a fault in so many is listed, however little time it takes */
};

/* A finding that another would explain, if that turns out to be a fault. Both are indices into the
 * tally. */
struct symptom {
    size_t cause;
    size_t effect;
    uint64_t files; /* that have both */
};

struct adviser {
    const struct analysis *analysis;
    struct summary summary; /* of the latest file */
    const struct process_row *last_user;
    struct library_versions libraries; /* that user's */
    struct tally tally;
    ARRAY(struct symptom) symptoms;
    struct map known_symptoms;
    struct line_costs costs;
};

static bool may_explain(const struct finding *cause, const struct finding *effect)
{
    bool is_of_another_dataset =
        cause->dataset && effect->dataset && !same_text(cause->dataset, effect->dataset);
    return !is_of_another_dataset && matches_any(cause->explains, ' ', effect->id);
}

/* Notes that one of the tally's findings may explain another, going by a draft of each. */
static void note_symptom(struct adviser *adviser, struct symptom symptom, struct finding cause,
                         const struct finding *effect)
{
    if (adviser->tally.findings.items[symptom.cause].datasets > 1)
        cause.dataset = NULL;
    if (!cause.explains || !may_explain(&cause, effect))
        return;
    size_t count = adviser->symptoms.count;
    uint64_t key = hash_pair(symptom.cause, symptom.effect);
    size_t slot = map_intern(&adviser->known_symptoms, key, "", count);
    if (slot == count)
        APPEND(adviser->symptoms, symptom);
    adviser->symptoms.items[slot].files += effect->files;
}

/* Adds the subject's drafts to the tally, and frees its texts. */
static void settle_drafts(struct adviser *adviser, const struct subject *subject, uint64_t rank)
{
    struct file_work *work = subject->file_work;
    const struct finding *drafts = work->drafts.items;
    size_t *slots = allocate(work->drafts.count, sizeof *slots);
    /* A file may have a draft for each of a million datasets, and few findings come of them. */
    struct map firsts = {0};
    ARRAY(size_t) distinct = {0};
    for (size_t i = 0; i < work->drafts.count; i++) {
        slots[i] = tally_add(&adviser->tally, drafts[i], rank);
        if (map_intern(&firsts, slots[i], "", i) == i)
            APPEND(distinct, i);
    }
    EACH(cause, distinct) {
        EACH(effect, distinct) {
            if (cause != effect)
                note_symptom(adviser, (struct symptom){slots[*cause], slots[*effect]},
                             drafts[*cause], &drafts[*effect]);
        }
    }
    free(slots);
    free(distinct.items);
    map_free(&firsts);
    work->drafts.count = 0;
    text_store_free(subject->texts);
}

/* Completes the subject from its summary. */
static struct subject with_layers(struct subject subject, const struct analysis *analysis)
{
    static const struct access_row nothing;
    const struct summary *summary = subject.summary;
    subject.seen = summary->touched & ~partial_layers(&analysis->validation, summary->file);
    EACH_LAYER(layer) {
        /* An imported log may have a layer's bytes and not its calls. */
        if (both_ways(summary->layers[layer].row.calls) == UNKNOWN)
            subject.seen &= ~(1U << layer);
        subject.rows[layer] =
            has_layer(subject.seen, layer) ? &summary->layers[layer].row : &nothing;
        if (has_layer(subject.seen, layer))
            subject.top = layer;
        subject.sharers = GREATER(subject.sharers, summary->layers[layer].ranks);
    }
    const struct profile_file *file = summary->file;
    for (size_t i = 0; i < file->use_count; i++)
        subject.elapsed_fraction +=
            analysis->profile.elapsed.elapsed_fraction[file->uses[i].process] /
            (double)file->use_count;
    return subject;
}

static void apply_rules(const struct subject *subject)
{
    const struct profile_file *file = subject->summary->file;
    EACH_LAYER_DOWNWARDS(layer) {
        const struct layer_advice *each = layer_advices[layer];
        void (*rules)(const struct subject *) =
            file_matters(file) ? each->advise : each->advise_on_no_file;
        if (file->is_imported)
            rules = each->advise_on_imported;
        if (has_layer(subject->seen, layer) && rules)
            rules(subject);
    }
    if (file_matters(file)) {
        if (!file->is_imported)
            advise_on_collectives(subject);
        advise_on_requests(subject);
        advise_on_stripes(subject);
        advise_on_mappings(subject);
    } else if (file->role == ROLE_DATA) {
        advise_on_walks(subject);
    }
}

/* What advise_on_file() is to do. */
enum task {
    APPLY_RULES = 1 << 0,
    ADD_COSTS = 1 << 1,
};

/* Takes each program's use of the file in turn. */
static void advise_on_file(struct adviser *adviser, struct subject subject,
                           const struct profile_file *file, unsigned tasks)
{
    const struct profile *profile = subject.profile;
    struct file_split split = split_by_program(profile, file);
    EACH(part, split.files) {
        summarise(&adviser->summary, profile, part);
        subject.summary = &adviser->summary;
        subject.step = step_of(&profile->participants.steps, rank_of(profile, part->uses));
        if (file->is_imported)
            subject.step = profile->participants.steps.items;
        const struct process_row *user =
            subject.step ? subject.step->main : process_of(profile, part->uses);
        if (!user || user != adviser->last_user)
            adviser->libraries = library_versions_of(user);
        adviser->last_user = user;
        subject.libraries = adviser->libraries;
        struct subject whole = with_layers(subject, adviser->analysis);
        if (tasks & APPLY_RULES)
            apply_rules(&whole);
        if (tasks & ADD_COSTS)
            add_line_costs(&adviser->costs, &whole);
        settle_drafts(adviser, &whole, rank_of(profile, part->uses));
    }
    file_split_free(&split);
}

static void advise_on_files(struct adviser *adviser, struct subject subject)
{
    file_list files = {0};
    EACH(file, subject.profile->files) {
        if (file_is_timed(file) && !file_pools_data(file) && !file->has_skipped_layer)
            APPEND(files, file);
    }
    batch_list batches = take_batches(subject.profile, &files);
    EACH(file, files)
        advise_on_file(adviser, subject, *file, APPLY_RULES | ADD_COSTS);
    EACH(batch, batches) {
        subject.files = (*batch)->count;
        advise_on_file(adviser, subject, &(*batch)->typical, APPLY_RULES);
        advise_on_file(adviser, subject, &(*batch)->sum, ADD_COSTS);
    }
    free(files.items);
    free(batches.items);
    summary_free(&adviser->summary);
}

static bool is_a_fault(const struct finding *finding)
{
    return finding->files >= MANY_FILES ||
           (weight_of(finding) >= finding->least_time && finding->files >= finding->least_files);
}

/* Whether the cause is a fault that makes the other finding needless. */
static bool explains(const struct adviser *adviser, const struct symptom *symptom)
{
    const struct finding *cause = &adviser->tally.findings.items[symptom->cause];
    const struct finding *effect = &adviser->tally.findings.items[symptom->effect];
    if (!is_a_fault(cause))
        return false;
    /* A cause that takes far less time than its symptom is not what makes the symptom matter. */
    if (!same_text(cause->id, effect->id))
        return weight_of(cause) >= weight_of(effect) / 4;

    /* Two lines have one fault in mostly the same files. The line with more files stands for both,
     * or else the more expensive line. */
    if (symptom->files <= effect->files / 2)
        return false;
    if (cause->files != effect->files)
        return cause->files > effect->files;
    int order = order_of(cost_of_line(&adviser->costs, cause->line),
                         cost_of_line(&adviser->costs, effect->line));
    return order ? order > 0 : cause < effect;
}

/* Appends the findings that are faults, and that no other explains. */
static void keep_faults(struct advice_list *list, const struct adviser *adviser)
{
    const struct finding *findings = adviser->tally.findings.items;
    bool *is_explained = allocate(adviser->tally.findings.count, sizeof *is_explained);
    EACH(symptom, adviser->symptoms)
        is_explained[symptom->effect] |= explains(adviser, symptom);
    EACH(finding, adviser->tally.findings) {
        if (is_a_fault(finding) && !is_explained[finding - findings])
            APPEND(list->advice, copy_finding(&list->texts, *finding));
    }
    free(is_explained);
}

static enum urgency urgency_of(uint64_t time, uint64_t duration)
{
    if (time >= duration / 5 && time >= MILLISECONDS(100))
        return URGENCY_HIGH;
    return time >= duration / 20 && time >= MILLISECONDS(10) ? URGENCY_MEDIUM : URGENCY_INFO;
}

static int by_importance(const void *a, const void *b)
{
    const struct finding *left = a;
    const struct finding *right = b;
    if (left->urgency != right->urgency)
        return order_of(right->urgency, left->urgency);
    if (left->trial.factor != right->trial.factor)
        return order_of(right->trial.factor, left->trial.factor);
    if (weight_of(left) != weight_of(right))
        return order_of(weight_of(right), weight_of(left));
    return strcmp(left->id, right->id);
}

static void give_advice(struct advice_list *list, const struct analysis *analysis, bool takes_gains)
{
    const struct profile *profile = &analysis->profile;
    struct adviser adviser = {analysis};
    struct file_work work = {0};
    struct subject subject = {&work, &work.texts, profile};
    *list = (struct advice_list){0};
    advise_on_files(&adviser, subject);
    advise_on_ranks(subject, &analysis->validation);
    settle_drafts(&adviser, &subject, NO_RANK);

    uint64_t most = LESSER(profile->elapsed.all_steps, profile->elapsed.held_up);
    finish_line_costs(&adviser.costs, profile, most);
    uint64_t duration = adviser.costs.duration;
    EACH(finding, adviser.tally.findings) {
        if (finding->least_time == IF_EXPENSIVE)
            finding->least_time =
                LESSER(MILLISECONDS(250), GREATER(duration / 10, MILLISECONDS(50)));
        finding->least_time =
            GREATER(finding->least_time, (uint64_t)(finding->least_share * (double)duration));
        /* The time of a call that never returned is in no total, and so is not held to one. */
        if (finding->urgency != URGENCY_HANG)
            finding->time = LESSER(finding->time, most);
    }
    add_time_around(&adviser.costs, adviser.tally.findings, is_a_fault);
    keep_faults(list, &adviser);
    note_copying(&adviser.costs, list);
    explain_other_costs(&adviser.costs, list);
    if (takes_gains)
        take_gains(list, profile);
    EACH(advice, list->advice) {
        if (advice->urgency != URGENCY_HANG)
            advice->urgency = urgency_of(advice->time, duration);
        advice->is_large_cost =
            advice->payoff == PAYS_NOWHERE || urgency_of(advice->cost, duration) == URGENCY_HIGH;
    }
    rank_by_gain(list->advice);
    SORT(list->advice, by_importance);

    tally_free(&adviser.tally);
    line_costs_free(&adviser.costs);
    free(adviser.symptoms.items);
    map_free(&adviser.known_symptoms);
    free(work.drafts.items);
    free(work.known.words.items);
    map_free(&work.known.word_slots);
    map_free(&work.known.matches);
    map_free(&work.known.commands);
    text_store_free(&work.known.texts);
}

void advise(struct advice_list *list, const struct analysis *analysis)
{
    give_advice(list, analysis, true);
}

void advise_unmeasured(struct advice_list *list, const struct analysis *analysis)
{
    give_advice(list, analysis, false);
}

hint_list hints_of_advice(const struct advice_list *list)
{
    hint_list hints = {0};
    for (int is_for_all = true; is_for_all >= false; is_for_all--) {
        EACH(advice, list->advice) {
            struct hint_change change = advice->hints;
            if (!change.pairs[0] || advice->payoff == PAYS_NOT_HERE ||
                same_text(change.pattern, "*") != is_for_all)
                continue;
            EACH(hint, hints) {
                for (size_t i = 0; i < COUNT_OF(change.pairs) && change.pairs[i]; i += 2) {
                    if (same_text(hint->pattern, change.pattern) &&
                        same_text(hint->key, change.pairs[i]))
                        change.pairs[i + 1] = larger_value(hint->value, change.pairs[i + 1]);
                }
            }
            hints_change(&hints, &change);
        }
    }
    return hints;
}

void advice_list_free(struct advice_list *list)
{
    free(list->advice.items);
    free(list->withdrawn.items);
    text_store_free(&list->texts);
}
