#include "tools/analysis/advice.h"

#include "base/sys.h"
#include "base/text.h"
#include "tools/format/words.h"

const char *severity_key(enum severity severity)
{
    return (const char *const[]){"info", "medium", "high"}[severity];
}

struct stack stack_of(const struct profile *profile)
{
    struct stack stack = {0};
    EACH(process, profile->log->processes) {
        struct reader rows = process->rows;
        struct attachment_row row;
        while (&process->row == profile->roster.main &&
               next_process_row(&rows, TABLE_ATTACHMENT, &row)) {
            stack.is_open_mpi |= same_text(row.library.text, "Open MPI");
            stack.has_old_hdf5 |=
                row.layer == LAYER_HDF5 && matches_any("1.10.* 1.12.*", ' ', row.version.text);
            stack.has_hdf5_2 |= row.layer == LAYER_HDF5 && starts_with(row.version.text, "2.");
        }
    }
    return stack;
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
    EACH(site, summary->sites) {
        if (advice->dataset && !same_text(advice->dataset, site->dataset.text))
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
    advice.files = 1;
    /* A file for each rank or step, all written by one line, is one fault. */
    uint64_t key = hash_text(hash_text(hash_text(0, advice.site   ? advice.site
                                                    : advice.path ? advice.path
                                                                  : ""),
                                       advice.dataset ? advice.dataset : ""),
                             same_text(advice.id, "hint-ignored") ? advice.fix : "");
    size_t slot = map_intern(&list->slots, key, advice.id, list->advice.count);
    if (slot < list->advice.count) {
        struct advice *same = &list->advice.items[slot];
        same->files += advice.path != same->path;
        /* Files of different ranks are worked on at the same time. */
        same->time +=
            advice.time /
            (advice.path == same->path
                 ? 1
                 : GREATER(subject->profile->roster.ranks / GREATER(subject->sharers, 1), 1));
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
    const struct access_row **rows[LAYERS] = {&subject.posix, &subject.mpiio, &subject.hdf5};
    subject.seen = summary->touched & ~partial_layers(&analysis->verdict, summary->file);
    EACH_LAYER(layer) {
        *rows[layer] = has_layer(subject.seen, layer) ? &summary->layers[layer].row : &nothing;
        subject.top = has_layer(subject.seen, layer) ? layer : subject.top;
        subject.sharers = GREATER(subject.sharers, summary->layers[layer].shares.count);
    }
    advise_on_hdf5(&subject);
    advise_on_mpiio(&subject);
    advise_on_requests(&subject);
}

void advise(struct advice_list *list, const struct analysis *analysis)
{
    const struct profile *profile = &analysis->profile;
    struct summary summary = {0};
    struct subject subject = {list, profile, &summary, stack_of(profile)};
    *list = (struct advice_list){0};
    EACH(file, profile->files) {
        if (!file_matters(file))
            continue;
        summarise(&summary, profile, file);
        advise_on_file(subject, analysis);
    }
    summary_free(&summary);
    subject.summary = NULL;
    if (verdict_is_clean(&analysis->verdict) && roster_is_complete(&profile->roster))
        advise_on_job(&subject);
    EACH(advice, list->advice)
        advice->severity = severity_of(advice->time, profile->roster.duration);
    SORT(list->advice, by_time_at_stake);
}

void advice_list_free(struct advice_list *list)
{
    free(list->advice.items);
    pool_free(&list->texts);
    map_free(&list->slots);
}
