#include "tools/render/validation_output.h"

#include "base/sys.h"
#include "base/text.h"
#include "findings/wording/wording.h"
#include "tools/render/json_fields.h"
#include "tools/render/words.h"

const char *layer_line(text_store *texts, enum layer layer, enum layer_state state,
                       const struct metrics *metrics)
{
    if (state == STATE_UNKNOWN)
        return format_in(texts, "%-7s unknown   Darshan recorded none", layer_title(layer));
    if (state == STATE_PARTIAL && metrics->values[METRIC_BYTES] == UNKNOWN)
        return format_in(texts, "%-7s PARTIAL   bytes unknown", layer_title(layer));
    if (state == STATE_UNUSED || state == STATE_MISSED)
        return format_in(texts, "%-7s %s", layer_title(layer),
                         state == STATE_MISSED ? "MISSED    bytes unknown" : "unused");
    const char *text = format_in(texts, "%-7s %s", layer_title(layer),
                                 state == STATE_PARTIAL ? "PARTIAL   at least" : "captured ");
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        enum metric bandwidth = metric_for(METRIC_BANDWIDTH, direction);
        text = format_in(texts, "%s%s %s %s", text, direction == WRITING ? "" : ",",
                         size_text(texts, metrics->values[metric_for(METRIC_BYTES, direction)]),
                         direction == WRITING ? "written" : "read");
        if (or_none(metrics->values[bandwidth]) && state != STATE_PARTIAL)
            text = format_in(texts, "%s at %s", text, metric_text(texts, metrics, bandwidth));
    }
    return text;
}

const char *hidden_text(text_store *texts, struct layer_totals hidden)
{
    return both_ways(hidden.bytes)
               ? format_in(texts, "%s written, %s read in system, MPI and launcher files",
                           size_text(texts, hidden.bytes[WRITING]),
                           size_text(texts, hidden.bytes[READING]))
               : NULL;
}

void print_hidden_line(FILE *stream, const char *lead, struct layer_totals hidden)
{
    LOCAL_TEXTS(texts);
    if (hidden_text(texts, hidden))
        fprintf(stream, "%s%-7s %s\n", lead, "hidden", hidden_text(texts, hidden));
}

void print_layer_lines(FILE *stream, const char *lead, const struct analysis *analysis)
{
    LOCAL_TEXTS(texts);
    const struct validation *validation = &analysis->validation;
    EACH_LAYER_DOWNWARDS(layer) {
        if (!validation_lists(validation, layer))
            continue;
        struct layer_totals totals = totals_at(&analysis->profile, validation, layer);
        struct metrics metrics = {0};
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            metrics.values[metric_for(METRIC_BYTES, direction)] = totals.bytes[direction];
        fprintf(stream, "%s%s\n", lead,
                layer_line(texts, layer, validation->states[layer], &metrics));
    }
    print_hidden_line(stream, lead, hidden_totals(&analysis->profile));
}

const char *validation_sentence(text_store *texts, const struct profile *profile,
                                const struct validation *validation)
{
    const char *text = "";
    EACH_LAYER_DOWNWARDS(layer) {
        enum layer_state state = validation->states[layer];
        if (state_is_fault(state))
            text = format_in(texts, "%s%s%s was %s", text, text[0] ? ", " : "", layer_title(layer),
                             state == STATE_MISSED ? "missed" : "counted only in part");
    }
    if (!text[0] && profile->participants.source)
        text = "The log shows no sign of a missed layer, but Darshan's logs cannot rule one out";
    else if (!text[0])
        text = validation->has_skipped_layer ? "No layer that this ioledger knows was missed"
                                             : "No layer was missed";
    return format_in(texts, "%s.%s", text,
                     participants_is_complete(&profile->participants) ? ""
                                                                      : " The job was cut short.");
}

void print_findings(FILE *stream, const struct validation *validation, size_t limit)
{
    LOCAL_TEXTS(texts);
    for (size_t i = 0; i < validation->findings.count && i < limit; i++) {
        const struct finding *finding = &validation->findings.items[i];
        fprintf(stream, "\n%s: %s\n", layer_title(finding->layer), finding->id);
        if (finding->path)
            fprintf(stream, "  file:     %s\n",
                    plain(texts, path_text(texts, finding->path, finding->host)));
        if (finding->ranks.count)
            print_wrapped(
                stream, "  on:", 12,
                ranks_text(texts, validation->participants, finding->ranks, finding->ranks.count));
        print_wrapped(stream, "  evidence:", 12, finding_evidence(texts, finding));
        const char *fix = finding_fix(texts, finding);
        bool is_repeated = i && same_text(fix, finding_fix(texts, finding - 1));
        print_wrapped(stream, "  fix:", 12, is_repeated ? "As above." : fix);
    }
    if (validation->findings.count > limit)
        fprintf(stream, "\n%s not shown: see `ioledger check --json`.\n",
                counted(texts, validation->findings.count - limit, "more finding is",
                        "more findings are"));
    print_notes(stream, validation);
}

void print_notes(FILE *stream, const struct validation *validation)
{
    LOCAL_TEXTS(texts);
    EACH(note, validation->notes)
        print_wrapped(stream, note == validation->notes.items ? "\nnote:" : "note:", 6,
                      finding_evidence(texts, note));
}

void json_states(struct json *json, const struct validation *validation)
{
    json_object(json, "layers");
    EACH_LAYER(layer) {
        if (validation_lists(validation, layer))
            json_text(json, layer_key(layer), state_key(validation->states[layer]));
    }
    json_end(json);
}

void json_ranks(struct json *json, const char *key, const struct participants *participants,
                rank_list job_ranks)
{
    rank_list ranks = {0};
    EACH(rank, job_ranks)
        APPEND(ranks, rank_in_step(participants, *rank));
    sort_ranks(&ranks);
    json_array(json, key);
    EACH(rank, ranks)
        json_number(json, NULL, *rank);
    json_end(json);
    free(ranks.items);
}

static void json_ranks_by_step(struct json *json, const struct participants *participants,
                               rank_list ranks)
{
    json_array(json, "steps");
    for (size_t first = 0, end = 0; first < ranks.count; first = end) {
        const struct step *step = step_of(&participants->steps, ranks.items[first]);
        while (end < ranks.count && ranks.items[end] < step->first + step->ranks)
            end++;
        json_object(json, NULL);
        json_number(json, "step", step->number);
        json_ranks(json, "ranks", participants, (rank_list){ranks.items + first, end - first});
        json_end(json);
    }
    json_end(json);
}

void json_steps(struct json *json, const struct analysis *analysis)
{
    const struct profile *profile = &analysis->profile;
    json_array(json, "steps");
    EACH(step, profile->participants.steps) {
        json_object(json, NULL);
        json_text(json, "command", step_command(step));
        json_number(json, "ranks", step->ranks);
        json_bool(json, "spawned", step->is_spawned);
        json_known_text(json, "scheduler_step", submission_of(step->main).step.text);
        json_seconds(json, "started", step->started);
        json_seconds(json, "seconds", step->ended - step->started);
        json_seconds(json, "io_seconds",
                     time_if_known(&analysis->validation, profile->elapsed.by_step[step->number]));
        json_ranks(json, "missing_ranks", &profile->participants, step->missing_ranks);
        json_end(json);
    }
    json_end(json);
}

void print_steps(FILE *stream, const struct analysis *analysis, size_t limit)
{
    LOCAL_TEXTS(texts);
    const struct profile *profile = &analysis->profile;
    const step_list *steps = &profile->participants.steps;
    for (size_t i = 0; steps->count > 1 && i < LESSER(steps->count, limit); i++) {
        const struct step *step = &steps->items[i];
        fprintf(stream, "  step %-3zu%11s%11s%11s in I/O  %s%s\n", i,
                counted(texts, step->ranks, "rank", "ranks"),
                time_text(texts, step->ended - step->started),
                time_text(texts, time_if_known(&analysis->validation, profile->elapsed.by_step[i])),
                step->main ? plain(texts, step_command(step)) : "(no rank reported)",
                step->is_spawned ? "  (spawned)" : "");
    }
    if (steps->count > limit)
        fprintf(stream, "  and %s: see `ioledger report --all`\n",
                counted(texts, steps->count - limit, "more step", "more steps"));
}

static void json_figure(struct json *json, const struct figure *figure)
{
    switch (figure->type) {
    case FIGURE_COUNT:
    case FIGURE_BYTES:
    case FIGURE_NUMBER:
        json_number(json, figure->name, figure->number);
        break;
    case FIGURE_TIME:
    case FIGURE_DATE:
        json_seconds(json, figure->name, figure->number);
        break;
    case FIGURE_FLAG:
        json_bool(json, figure->name, figure->number);
        break;
    case FIGURE_TEXT:
        json_text(json, figure->name, figure->text);
        break;
    }
}

void json_evidence(struct json *json, const struct finding *finding)
{
    LOCAL_TEXTS(texts);
    JSON_FIELDS(json, add_wording_fields, texts, finding);
    json_object(json, "figures");
    for (const struct figure *figure = finding->figures; figure && figure->name; figure++)
        json_figure(json, figure);
    json_end(json);
}

void json_validation(struct json *json, const struct validation *validation)
{
    LOCAL_TEXTS(texts);
    json_states(json, validation);
    json_array(json, "findings");
    EACH(finding, validation->findings) {
        json_object(json, NULL);
        json_text(json, "id", finding->id);
        json_text(json, "layer", layer_key(finding->layer));
        json_text(json, "path", finding->path);
        json_text(json, "host", finding->host);
        json_ranks(json, "ranks", validation->participants, finding->ranks);
        json_ranks_by_step(json, validation->participants, finding->ranks);
        json_number(json, "bytes", finding->bytes);
        json_evidence(json, finding);
        json_end(json);
    }
    json_end(json);
    json_array(json, "notes");
    EACH(note, validation->notes)
        json_text(json, NULL, finding_evidence(texts, note));
    json_end(json);
}
