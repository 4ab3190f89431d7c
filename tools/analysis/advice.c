#include "tools/analysis/advice.h"

#include "base/sys.h"
#include "base/text.h"
#include "tools/analysis/layer.h"
#include "tools/format/words.h"

const char *severity_key(enum severity severity)
{
    return (const char *const[]){"info", "medium", "high"}[severity];
}

struct stack stack_of(const struct process_row *process)
{
    struct stack stack;
    struct attachment_row row;
    struct reader rows = process ? ((const struct log_process *)process)->rows : (struct reader){0};
    EACH_LAYER(layer)
        stack.libraries[layer] = stack.versions[layer] = "";
    while (next_process_row(&rows, TABLE_ATTACHMENT, &row)) {
        stack.libraries[row.layer] = row.library.text;
        stack.versions[row.layer] = row.version.text;
    }
    return stack;
}

bool was_advised(const struct subject *subject, const char *id)
{
    EACH(given, subject->list->ids_for_file) {
        if (same_text(*given, id))
            return true;
    }
    return false;
}

uint64_t overhead_calls(const struct subject *subject, enum direction direction)
{
    uint64_t calls = 0;
    EACH_LAYER(layer) {
        if (has_layer(subject->seen, layer) && layer_analyses[layer]->overhead_calls)
            calls = known_sum(calls,
                              layer_analyses[layer]->overhead_calls(subject->summary, direction));
    }
    return calls;
}

static enum severity severity_of(uint64_t time, uint64_t duration)
{
    if (time >= duration / 5 && time >= NANOSECONDS / 10)
        return SEVERITY_HIGH;
    return time >= duration / 20 && time >= NANOSECONDS / 100 ? SEVERITY_MEDIUM : SEVERITY_INFO;
}

static void locate(text_pool *texts, const struct summary *summary, struct advice *advice)
{
    advice->path = summary->file->row.path.text;
    advice->host = summary->file->host;
    EACH(each, summary->origins.sites) {
        const struct site_row *site = &each->row;
        if (each->call || (advice->dataset && !same_text(advice->dataset, site->dataset.text)))
            continue;
        advice->site = site_text(texts, site);
        advice->dataset = site->dataset.text[0] ? site->dataset.text : NULL;
        return;
    }
}

void add_advice(const struct subject *subject, struct advice advice)
{
    LOCAL_POOL(texts);
    struct advice_list *list = subject->list;
    if (subject->summary)
        locate(texts, subject->summary, &advice);
    advice.time = advice.time == UNKNOWN ? 0 : advice.time / GREATER(subject->sharers, 1);
    if (subject->shrinkage > 0 && subject->shrinkage < 1)
        advice.time = (uint64_t)((double)advice.time * subject->shrinkage);
    advice.files = 1;
    advice.step = subject->step ? subject->step->number : UNKNOWN;
    if (!was_advised(subject, advice.id))
        APPEND(list->ids_for_file, advice.id);
    /* A file for each rank or time step, all written by one line, is one fault. */
    uint64_t key = hash_text(hash_text(hash_text(0, advice.site   ? advice.site
                                                    : advice.path ? advice.path
                                                                  : ""),
                                       advice.dataset ? advice.dataset : ""),
                             same_text(advice.id, "hint-ignored") ? advice.fix : "");
    size_t slot = map_intern(&list->slots, key, advice.id, list->advice.count);
    size_t known = list->files_counted.count;
    map_intern(&list->files_counted, hash_pair(slot, (uintptr_t)advice.path), "", 0);
    if (slot < list->advice.count) {
        struct advice *same = &list->advice.items[slot];
        same->files += list->files_counted.count - known;
        same->step = same->step == advice.step ? same->step : UNKNOWN;
        /* Files of different ranks are worked on at the same time. */
        same->time +=
            advice.time / (advice.path == same->path || !subject->step
                               ? 1
                               : GREATER(subject->step->ranks / GREATER(subject->sharers, 1), 1));
        return;
    }
    advice.evidence = pool_format(&list->texts, "%s", advice.evidence);
    advice.fix = pool_format(&list->texts, "%s", advice.fix);
    advice.site = advice.site ? pool_format(&list->texts, "%s", advice.site) : NULL;
    APPEND(list->advice, advice);
}

static int by_time_at_stake(const void *a, const void *b)
{
    const struct advice *left = a;
    const struct advice *right = b;
    int order = order_of(right->time, left->time);
    return order ? order : strcmp(left->id, right->id);
}

static void advise_on_file(struct subject subject, const struct analysis *analysis)
{
    static const struct access_row nothing;
    const struct summary *summary = subject.summary;
    subject.seen = summary->touched & ~partial_layers(&analysis->verdict, summary->file);
    EACH_LAYER(layer) {
        subject.rows[layer] =
            has_layer(subject.seen, layer) ? &summary->layers[layer].row : &nothing;
        subject.top = has_layer(subject.seen, layer) ? layer : subject.top;
        subject.sharers = GREATER(subject.sharers, summary->layers[layer].shares.count);
    }
    const struct profile_file *file = summary->file;
    for (size_t i = 0; i < file->member_count; i++)
        subject.shrinkage += analysis->profile.elapsed.shrinkage[file->members[i].process] /
                             (double)file->member_count;
    subject.list->ids_for_file.count = 0;
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer(subject.seen, layer) && layer_analyses[layer]->advise)
            layer_analyses[layer]->advise(&subject);
    }
    advise_on_requests(&subject);
}

void advise(struct advice_list *list, const struct analysis *analysis)
{
    const struct profile *profile = &analysis->profile;
    struct summary summary = {0};
    struct subject subject = {list, profile, &summary};
    *list = (struct advice_list){0};
    EACH(file, profile->files) {
        if (!file_matters(file) || file->has_skipped_layer)
            continue;
        struct file_views views = split_by_step(profile, file);
        EACH(view, views.files) {
            summarise(&summary, profile, view);
            subject.step = step_of(&profile->roster.steps, rank_of(profile, view->members));
            subject.stack =
                stack_of(subject.step ? subject.step->main : process_of(profile, view->members));
            advise_on_file(subject, analysis);
        }
        file_views_free(&views);
    }
    summary_free(&summary);
    advise_on_job((struct subject){list, profile}, &analysis->verdict);
    EACH(advice, list->advice) {
        advice->time = LESSER(advice->time, profile->elapsed.all_steps);
        advice->severity = severity_of(advice->time, profile->roster.duration);
    }
    SORT(list->advice, by_time_at_stake);
}

void advice_list_free(struct advice_list *list)
{
    free(list->advice.items);
    free(list->ids_for_file.items);
    pool_free(&list->texts);
    map_free(&list->slots);
    map_free(&list->files_counted);
}
