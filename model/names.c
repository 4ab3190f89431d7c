#include "model/names.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/profile.h"
#include <inttypes.h>

const char *rank_text(text_store *texts, const struct participants *participants, uint64_t job_rank)
{
    return job_rank == NO_RANK ? "no rank"
                               : ranks_text(texts, participants, (rank_list){&job_rank, 1}, 1);
}

const char *rank_and_comma(text_store *texts, const struct participants *participants,
                           size_t process)
{
    uint64_t rank = participants->job_ranks[process];
    return rank == NO_RANK ? "" : format_in(texts, "%s, ", rank_text(texts, participants, rank));
}

const char *ranks_text(text_store *texts, const struct participants *participants, rank_list ranks,
                       uint64_t total)
{
    enum {
        MOST_RUNS = 8
    };
    const uint64_t *all = ranks.items;
    const char *text = total == 1 ? "rank" : "ranks";
    size_t end = 0;
    for (size_t runs = 1; end < ranks.count && runs <= MOST_RUNS; runs++) {
        size_t first = end++;
        const struct step *step = step_of(&participants->steps, all[first]);
        uint64_t limit = step->first + step->ranks;
        while (end < ranks.count && all[end] == all[end - 1] + 1 && all[end] < limit)
            end++;
        if (first)
            text = format_in(texts, "%s%s", text, all[first - 1] < step->first ? ";" : ",");
        text = format_in(texts, "%s %" PRIu64, text, all[first] - step->first);
        if (end - first > 1)
            text = format_in(texts, "%s-%" PRIu64, text, all[end - 1] - step->first);
        if (has_several_steps(participants) &&
            (end == ranks.count || all[end] >= limit || runs == MOST_RUNS))
            text = format_in(texts, "%s of step %" PRIu64, text, step->number);
    }
    return end < total ? format_in(texts, "%s and %s more", text, count_text(texts, total - end))
                       : text;
}

const char *path_text(text_store *texts, const char *path, const char *host)
{
    return host ? format_in(texts, "%s (on %s)", path, host) : path;
}

static const char *between(text_store *texts, const char *before, const char *text,
                           const char *after)
{
    return text[0] ? format_in(texts, "%s%s%s", before, text, after) : "";
}

const char *scheduler_id_text(text_store *texts, const struct submission_row *row)
{
    bool is_in_array = row->array_job.text[0] && row->array_task.text[0];
    return format_in(texts, "%s%s%s", is_in_array ? row->array_job.text : row->job.text,
                     is_in_array ? between(texts, "_", row->array_task.text, "") : "",
                     between(texts, ".", row->step.text, ""));
}

const char *submission_text(text_store *texts, const struct submission_row *row)
{
    if (!row->job.text[0])
        return "";
    const char *restarts =
        or_none(row->restarts) ? counted(texts, row->restarts, "restart", "restarts") : "";
    return format_in(texts, "%sjob %s%s%s%s", between(texts, "", row->scheduler.text, " "),
                     scheduler_id_text(texts, row), between(texts, " (", row->name.text, ")"),
                     between(texts, " of ", row->user.text, ""),
                     between(texts, ", after ", restarts, ""));
}

const char *step_text(text_store *texts, const struct step *step)
{
    return format_in(texts, "step %" PRIu64 " (%s%s%s)", step->number,
                     step->main ? base_name(step->main->program.text) : "", step->main ? ", " : "",
                     counted(texts, step->ranks, "rank", "ranks"));
}

const char *frame_text(text_store *texts, const struct frame_row *frame)
{
    const char *module = base_name(frame->module.text);
    if (frame->source.text[0])
        return format_in(texts, "%s (%s)", frame->function.text[0] ? frame->function.text : module,
                         base_name(frame->source.text));
    if (frame->function.text[0])
        return module[0] ? format_in(texts, "%s (%s)", frame->function.text, module)
                         : frame->function.text;
    return module[0] ? format_in(texts, "%s+0x%" PRIx64, module, frame->address)
                     : "(generated code)";
}

const char *site_text(text_store *texts, const struct site_row *site)
{
    return frame_text(texts, &(struct frame_row){0, 0, site->module, site->address, site->function,
                                                 site->source});
}

const char *layers_text(text_store *texts, layer_set layers, const char *(*name)(enum layer),
                        const char *between, const char *last)
{
    const char *text = "";
    EACH_LAYER_DOWNWARDS(layer) {
        bool is_last = !(layers & ((1U << layer) - 1));
        if (!has_layer(layers, layer))
            continue;
        const char *separator = is_last ? last : between;
        text = format_in(texts, "%s%s%s", text, text[0] ? separator : "", name(layer));
    }
    return text;
}

bool parse_layers(const char *list, layer_set *layers, struct error *error)
{
    LOCAL_TEXTS(texts);
    *layers = 0;
    for (const char *item = list; item; item = next_item(item, ',')) {
        const char *name = format_in(texts, "%.*s", (int)strcspn(item, ","), item);
        enum layer layer = 0;
        while (layer < LAYERS && strcasecmp(name, layer_key(layer)) != 0 &&
               strcasecmp(name, layer_title(layer)) != 0)
            layer++;
        if (layer == LAYERS)
            return FAIL(error, "there is no layer '%s'; the layers are %s", name,
                        layers_text(texts, ALL_LAYERS, layer_key, ", ", " and "));
        *layers |= 1U << layer;
    }
    return true;
}

/* The path of the first call's file, or else that of the nearest call around it that has one. */
static const char *innermost_path(const struct log_process *process,
                                  const struct pending_row *calls, size_t count)
{
    for (size_t i = 0; i < count && calls[i].thread == calls[0].thread; i++) {
        const char *path = path_in_process(process, calls[i].file);
        if (path[0])
            return path;
    }
    return "";
}

const char *pending_text(text_store *texts, const struct log_process *process)
{
    enum {
        MOST_CALLS = 6
    };
    struct pending_row calls[MOST_CALLS];
    struct reader rows = process->rows;
    size_t count = 0;
    while (count < MOST_CALLS && next_process_row(&rows, TABLE_PENDING, &calls[count]))
        count++;
    if (!count)
        return NULL;
    /* A thread's rows go from its innermost call outwards, and the text goes the other way. */
    const char *text = "";
    for (size_t i = count; i-- > 0;) {
        const char *function = calls[i].function.text;
        if (i && calls[i - 1].thread == calls[i].thread) {
            text = format_in(texts, "%s%s > ", text, function);
            continue;
        }
        const char *path = innermost_path(process, calls + i, count - i);
        text = format_in(texts, "%s%s%s%s%s", text, function, path[0] ? " on " : "", path,
                         i ? "; " : "");
    }
    return text;
}
