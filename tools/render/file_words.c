#include "tools/render/file_words.h"

#include "model/layer.h"
#include "model/striping.h"
#include "tools/render/words.h"
#include "views/costs.h"

const char *file_title(text_store *texts, const struct profile_file *file)
{
    const char *remark = "";
    if (file->row.kind == FILE_ABSENT)
        remark = "  (no such file)";
    else if (file->row.flags & FILE_REMOVED)
        remark = "  (removed)";
    return format_in(texts, "%s%s", path_text(texts, file->row.path.text, file->host), remark);
}

const char *storage_text(text_store *texts, const struct summary *summary)
{
    const struct brief_file_row *row = &summary->file->row;
    if (row->kind != FILE_REGULAR || !row->file_system.text[0])
        return "";
    const char *format = "";
    EACH_LAYER(layer) {
        if (has_layer(summary->touched, layer) && layer_models[layer]->format)
            format = layer_models[layer]->format(&summary->layers[layer]);
    }
    const char *stripes = stripes_text(texts, summary);
    if (!stripes && row->block_size)
        stripes = format_in(texts, "blocks of %s", size_text(texts, row->block_size));
    return format_in(texts, "%s%s%s%s%s%s%s", format, format[0] ? " format, on " : "",
                     row->file_system.text, row->mount_point.text[0] ? " at " : "",
                     row->mount_point.text, stripes ? ", " : "", stripes ? stripes : "");
}

const char *dataset_form(text_store *texts, const struct dataset_row *dataset)
{
    const char *form = format_in(texts, "%s%s%s", dataset->shape.text,
                                 dataset->shape.text[0] ? " of " : "", dataset->file_type.text);
    if (!dataset->layout.text[0])
        return form;
    return format_in(texts, "%s%s%s%s%s%s%s", form, form[0] ? ", " : "", dataset->layout.text,
                     dataset->chunk_shape.text[0] ? " " : "", dataset->chunk_shape.text,
                     dataset->filters.text[0] ? ", " : "", dataset->filters.text);
}

const char *times_summed_over(const struct summary *summary)
{
    bool has_ranks = false;
    bool has_overlap = false;
    bool exceeds_run = false;
    EACH_LAYER(layer) {
        const struct layer_summary *own = &summary->layers[layer];
        has_ranks |= own->ranks > 1;
        exceeds_run |= or_none(total_time(&own->row)) > summary->participants->duration;
        EACH(share, own->shares)
            has_overlap |= share->may_overlap;
    }
    if (has_ranks)
        return has_overlap ? "ranks and threads" : "ranks";
    if (!has_overlap && !exceeds_run)
        return NULL;
    return summary->file->use_count > 1 ? "processes and threads" : "threads";
}

const char *summed_remark(text_store *texts, const struct summary *summary)
{
    const char *whom = times_summed_over(summary);
    return whom ? format_in(texts, " (summed over %s)", whom) : "";
}

const char *chief_cost_text(text_store *texts, const struct summary *summary,
                            const struct time_ledger *part)
{
    struct costs costs = costs_in_calls(part);
    bool is_large = costs.total >= time_ledger_total(&summary->time.ledger) / 4;
    if (summary->missed || !costs.count || !is_large ||
        costs.items->kind == &state_kinds[TIME_UNKNOWN])
        return "";
    const char *share = "mostly";
    if (costs.items->time <= costs.total / 2)
        share = percent_text(texts, costs.items->time, costs.total);
    return format_in(texts, "%s %s", share, costs.items->kind->label);
}

const char *usual_size_text(const struct access_row *row, enum direction direction)
{
    const uint64_t *sizes = row->sizes[direction];
    unsigned most = 0;
    for (unsigned i = 0; i < SIZE_CLASSES; i++) {
        if (sizes[i] >= sizes[most])
            most = i;
    }
    if (sizes[most] == UNKNOWN)
        return "unknown";
    return sizes[most] ? size_class_text(most) : NULL;
}

layer_set layers_to_show(const struct report *report, const struct summary *summary)
{
    layer_set layers = summary->touched | summary->missed;
    /* A library may try a lower one on a file, only to learn that the file is not in that format.
     * Such a layer is left out. */
    EACH_UPPER_LAYER(layer) {
        const struct access_row *row = &summary->layers[layer].row;
        if (has_layer(summary->touched, layer) && summary->touched >> layer > 1 && !row->opens &&
            !both_ways(row->calls) &&
            !metrics_of(report->analysis, summary, layer).values[METRIC_FAILURES])
            layers &= ~(1U << layer);
    }
    return layers & report->layers;
}

bool shows_dataset(const struct report *report, layer_set shown, const struct dataset_row *dataset)
{
    /* A higher library makes datasets for its own ends, such as one for each dimension. So below
     * the top layer, only datasets that were read or written are listed. */
    return has_layer(shown, (enum layer)dataset->layer) &&
           (report->shows_all || shown >> dataset->layer == 1 || both_ways(dataset->calls));
}
