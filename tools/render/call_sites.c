#include "tools/render/call_sites.h"

#include "base/text.h"
#include "model/layer.h"
#include "tools/render/file_words.h"
#include "tools/render/json_fields.h"
#include "tools/render/time_words.h"
#include "tools/render/words.h"

enum {
    SITES_OF_A_LINE = 3,
    OPERATIONS = 3,
    SITE_INDENT = 35,
};

const char *traffic_text(text_store *texts, uint64_t bytes, uint64_t calls)
{
    if (calls == UNKNOWN)
        return "unknown";
    if (!calls)
        return "-";
    return format_in(texts, "%s / %s", size_text(texts, bytes), count_text(texts, calls));
}

const char *site_subject(text_store *texts, const struct site *site)
{
    const char *dataset = site->row.dataset.text;
    if (!dataset[0])
        return site->call ? site->call : "";
    if (!site->call)
        return format_in(texts, "on %s", dataset);
    return format_in(texts, "%s on %s", site->call, dataset);
}

const char *transfers_text(const struct site *site)
{
    const uint64_t *calls = site->row.calls;
    if (!calls[READING])
        return "writes";
    return calls[WRITING] ? "reads and writes" : "reads";
}

static const char *callers_text(text_store *texts, const struct site *site)
{
    const char *text = "";
    for (size_t i = 1; i < site->path->count; i++)
        text = format_in(texts, "%s%s%s", text, i == 1 ? "from " : ", ",
                         frame_text(texts, &site->path->frames[i]));
    return text;
}

const char *line_total_text(text_store *texts, const struct line *line)
{
    return line->datasets > 1
               ? format_in(texts, "in all, on %s %s", count_text(texts, line->datasets),
                           layer_models[line->total.row.layer]->datasets_key)
               : "in all";
}

const char *outcome_text(text_store *texts, const struct operation *operation)
{
    const char *message = operation->row.message.text;
    switch (operation->row.kind) {
    case OPERATION_FAILED:
        return format_in(texts, "failed%s%s", message[0] ? ": " : "", message);
    case OPERATION_PROBE:
        return "found nothing";
    case OPERATION_WAIT:
        return "counted as read or write time";
    default:
        return "";
    }
}

void print_rest(FILE *stream, size_t count, size_t limit)
{
    LOCAL_TEXTS(texts);
    if (count > limit)
        fprintf(stream, "    and %s more: use --all\n", count_text(texts, count - limit));
}

/* A site's time, bytes and calls, which fill the columns up to SITE_INDENT. */
static const char *metrics_text(text_store *texts, const struct site *site)
{
    uint64_t calls = both_ways(site->row.calls);
    return format_in(texts, "    %10s %18s  ", time_text(texts, site->row.time),
                     calls ? traffic_text(texts, both_ways(site->row.bytes), calls)
                           : counted(texts, site->other_calls, "call", "calls"));
}

static void print_site(FILE *stream, const struct site *site, const char *place, const char *more)
{
    LOCAL_TEXTS(texts);
    const char *lead = format_in(texts, "%s%s", metrics_text(texts, site), plain(texts, place));
    more = plain(texts, more);
    if (!more[0])
        fprintf(stream, "%s\n", lead);
    else if (strlen(lead) + 1 + strlen(more) <= LINE_WIDTH)
        fprintf(stream, "%s %s\n", lead, more);
    else
        fprintf(stream, "%s\n%*s%s\n", lead, SITE_INDENT + 2, "", more);
}

static void print_callers(FILE *stream, const struct site *site, size_t indent)
{
    LOCAL_TEXTS(texts);
    size_t column = 0;
    for (size_t i = 1; i < site->path->count; i++) {
        const char *frame = format_in(texts, "%s%s%s", i == 1 ? "from " : "",
                                      plain(texts, frame_text(texts, &site->path->frames[i])),
                                      i + 1 < site->path->count ? "," : "");
        if (column && column + 1 + strlen(frame) > LINE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        column += (size_t)fprintf(stream, "%*s%s", column ? 1 : (int)indent, "", frame);
    }
    fputs(column ? "\n" : "", stream);
}

static void print_chief_cost(FILE *stream, const struct summary *summary, const struct line *line)
{
    LOCAL_TEXTS(texts);
    const char *cost = chief_cost_text(texts, summary, &line->time);
    if (cost[0])
        fprintf(stream, "%*s(%s)\n", SITE_INDENT + 2, "", cost);
}

static void print_line(FILE *stream, const struct summary *summary, const struct line *line,
                       size_t limit)
{
    LOCAL_TEXTS(texts);
    const struct call_sites *call_sites = &summary->call_sites;
    const char *place = site_text(texts, &line->total.row);
    if (line->sites == 1) {
        print_site(stream, &line->total, place, site_subject(texts, &line->total));
        print_callers(stream, &line->total, SITE_INDENT + 2);
        print_chief_cost(stream, summary, line);
        return;
    }
    print_site(stream, &line->total, format_in(texts, "%s,", place), line_total_text(texts, line));
    print_chief_cost(stream, summary, line);
    size_t count = 0;
    const char *last_callers = "";
    EACH(site, call_sites->sites) {
        if (site->line != line->total.line)
            continue;
        count++;
        if (count > limit)
            continue;
        const char *subject = site_subject(texts, site);
        const char *callers = callers_text(texts, site);
        bool has_other_callers = !same_text(callers, last_callers);
        fprintf(stream, "%s  %s\n", metrics_text(texts, site),
                subject[0] ? plain(texts, subject) : transfers_text(site));
        if (has_other_callers)
            print_callers(stream, site, SITE_INDENT + 4);
        last_callers = callers;
    }
    if (count > limit)
        fprintf(stream, "%*sand %s more\n", SITE_INDENT + 2, "", count_text(texts, count - limit));
}

static const char *effect_text(text_store *texts, const struct operation_row *row)
{
    const char *text = "";
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        if (or_none(row->lower_bytes[direction]))
            text = format_in(texts, "%s, %s %s", text, direction == WRITING ? "wrote" : "read",
                             size_text(texts, row->lower_bytes[direction]));
    }
    return text;
}

static void print_operations_heading(FILE *stream, const struct summary *summary, bool are_failures)
{
    LOCAL_TEXTS(texts);
    const char *summed = summed_remark(texts, summary);
    const char *heading = "failed calls";
    if (!are_failures)
        heading =
            format_in(texts, "open/close/etc. by function; times%s include lower layers", summed);
    else if (summed[0])
        heading = format_in(texts, "failed calls, with their time%s", summed);
    print_wrapped(stream, "\n", 2, heading);
}

static void print_operations(FILE *stream, const struct summary *summary, layer_set layers,
                             size_t limit, bool are_failures)
{
    LOCAL_TEXTS(texts);
    size_t count = 0;
    EACH(operation, summary->call_sites.operations) {
        const struct operation_row *row = &operation->row;
        if (!has_layer(layers, (enum layer)row->layer) ||
            (row->kind == OPERATION_FAILED) != are_failures)
            continue;
        count++;
        if (count > limit)
            continue;
        const char *outcome = outcome_text(texts, operation);
        if (outcome[0])
            outcome = format_in(texts, "%s%s", are_failures ? " " : ", ", outcome);
        if (count == 1)
            print_operations_heading(stream, summary, are_failures);
        fprintf(stream, "    %10s %18s  %s%s%s\n", time_text(texts, row->time),
                counted(texts, row->calls, "call", "calls"), plain(texts, row->function.text),

                plain(texts, outcome), effect_text(texts, row));
        if (are_failures && operation->costliest.path->count)
            fprintf(stream, "%*sat %s%s%s\n", SITE_INDENT + 2, "",
                    plain(texts, site_text(texts, &operation->costliest.row)),
                    operation->costliest.row.dataset.text[0] ? " on " : "",
                    plain(texts, operation->costliest.row.dataset.text));
    }
    print_rest(stream, count, limit);
}

void print_call_sites(FILE *stream, const struct summary *summary, layer_set layers, size_t limit)
{
    LOCAL_TEXTS(texts);
    const struct call_sites *call_sites = &summary->call_sites;
    size_t count = 0;
    EACH(line, call_sites->lines) {
        if (!has_layer(layers, (enum layer)line->total.row.layer))
            continue;
        count++;
        if (count > limit)
            continue;
        if (count == 1)
            print_wrapped(stream, "\n", 2,
                          format_in(texts,
                                    "call sites, with the time%s and the bytes / calls of each",
                                    summed_remark(texts, summary)));
        print_line(stream, summary, line, limit == SIZE_MAX ? limit : SITES_OF_A_LINE);
    }
    print_rest(stream, count, limit);
    print_operations(stream, summary, layers, limit == SIZE_MAX ? limit : OPERATIONS, false);
    print_operations(stream, summary, layers, limit, true);
}

const char *advice_on_lines(text_store *texts, const struct profile *profile,
                            const struct summary *summary)
{
    const struct line *costliest = summary->call_sites.lines.items;
    if (!summary->call_sites.lines.count || !file_matters(summary->file) ||
        costliest->total.row.source.text[0] || !costliest->total.row.module.text[0])
        return NULL;
    if (process_of(profile, summary->file->uses)->flags & PROCESS_LACKED_LIBDW)
        return "Call sites have no line numbers, because the job's host lacked elfutils' libdw, or "
               "ioledger was built without it. Install it there, and run the job again.";
    return format_in(texts,
                     "Call sites in %s have no line numbers. Build it with -g, or give its debug "
                     "file to ioledger run --symbols.",
                     base_name(costliest->total.row.module.text));
}

static void json_callers(struct json *json, const void *call_path)
{
    const struct call_path *path = call_path;
    json_array(json, "callers");
    for (const struct frame_row *frame = path->frames + 1; frame < path->frames + path->count;
         frame++) {
        json_object(json, NULL);
        json_known_text(json, "module", frame->module.text);
        json_number(json, "address", frame->address);
        json_known_text(json, "function", frame->function.text);
        json_known_text(json, "source", frame->source.text);
        json_end(json);
    }
    json_end(json);
}

static void json_operations(struct json *json, const struct call_sites *call_sites,
                            layer_set layers)
{
    static const char *const outcomes[] = {"done", "failed", "probe", "wait"};
    if (!call_sites->operations.count) {
        json_text(json, "operations", NULL);
        return;
    }
    json_array(json, "operations");
    EACH(operation, call_sites->operations) {
        const struct operation_row *row = &operation->row;
        if (!has_layer(layers, (enum layer)row->layer))
            continue;
        json_object(json, NULL);
        json_text(json, "layer", layer_key((enum layer)row->layer));
        json_text(json, "function", row->function.text);
        json_text(json, "outcome", row->kind <= OPERATION_WAIT ? outcomes[row->kind] : NULL);
        json_known_text(json, "error", row->message.text);
        json_row(json, TABLE_OPERATION, row, row->layer);
        json_known_text(json, "source", operation->costliest.row.source.text);
        json_end(json);
    }
    json_end(json);
}

void json_call_sites(struct json *json, const struct summary *summary, layer_set layers)
{
    json_array(json, "sites");
    /* Reads and writes come first. */
    for (int are_others = false; are_others <= true; are_others++) {
        EACH(site, summary->call_sites.sites) {
            if (!has_layer(layers, (enum layer)site->row.layer) ||
                (site->call != NULL) != are_others)
                continue;
            json_object(json, NULL);
            JSON_FIELDS(json, add_site_fields, site);
            json_recurring(json, json_callers, site->path);
            json_end(json);
        }
    }
    json_end(json);
    json_array(json, "lines");
    EACH(line, summary->call_sites.lines) {
        if (!has_layer(layers, (enum layer)line->total.row.layer))
            continue;
        json_object(json, NULL);
        JSON_FIELDS(json, add_line_fields, &line->total);
        json_number(json, "datasets", line->datasets);
        json_time_ledger(json, summary->missed ? NULL : &line->time);
        json_end(json);
    }
    json_end(json);
    json_operations(json, &summary->call_sites, layers);
}
