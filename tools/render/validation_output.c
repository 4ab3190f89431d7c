#include "tools/render/validation_output.h"

#include "advise/advice.h"
#include "base/sys.h"
#include "base/text.h"
#include "findings/wording/wording.h"
#include "tools/render/json_fields.h"
#include "tools/render/words.h"
#include "validate/obstacles.h"

#include <unistd.h>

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

static int by_layer_downwards(const void *a, const void *b)
{
    return -row_compare(TABLE_ATTACHMENT, a, b);
}

attachment_counts count_attachments(const struct profile *profile)
{
    attachment_counts counts = {0};
    RESERVE(counts, LAYERS);
    struct map slots = {0};
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        struct reader rows = profile->log->processes.items[i].rows;
        struct attachment_row row;
        while (!profile->participants.is_hidden[i] &&
               next_process_row(&rows, TABLE_ATTACHMENT, &row)) {
            size_t slot =
                map_intern(&slots, hash_pair(row.layer, row.route), row.module.text, counts.count);
            if (slot == counts.count)
                APPEND(counts, (struct attachment_count){row});
            counts.items[slot].processes++;
        }
    }
    map_free(&slots);
    SORT(counts, by_layer_downwards);
    return counts;
}

static const char *hook_text(uint64_t route)
{
    static const char *const texts[ROUTES] = {
        [ROUTE_NONE] = "not hooked",
        [ROUTE_ENTRY] = "hooked at its functions' entry points",
        [ROUTE_IMPORTS] = "hooked through import tables",
        [ROUTE_LINK_TIME] = "hooked by the relink",
    };
    return route < ROUTES ? texts[route] : "hooked in a way that this ioledger does not know";
}

/* `others` names further files that hold the same library, and may be "". */
static void print_library(FILE *stream, const struct attachment_row *attachment, const char *others)
{
    LOCAL_TEXTS(texts);
    const char *found = finder_text(texts, attachment);
    fprintf(
        stream, "  %-7s %s, %s, %s\n          in %s\n", layer_title((enum layer)attachment->layer),
        plain(texts, library_text(texts, attachment)), attachment->is_static ? "static" : "shared",
        hook_text(attachment->route), plain(texts, attachment->module.text));
    if (others[0])
        print_wrapped(stream, "          and in", 10, others);
    if (found)
        fprintf(stream, "          %s\n", plain(texts, found));
}

void print_attachment(FILE *stream, const struct attachment_row *attachment)
{
    print_library(stream, attachment, "");
}

/* Whether two attachments differ in nothing but their files. */
static bool is_same_library(const struct attachment_row *a, const struct attachment_row *b)
{
    return a->layer == b->layer && a->route == b->route && a->is_static == b->is_static &&
           a->found_by == b->found_by && same_text(a->library.text, b->library.text) &&
           same_text(a->version.text, b->version.text) && same_text(a->detail.text, b->detail.text);
}

/* The path without its directory, if that is the directory of `neighbour` too. */
static const char *name_next_to(const char *path, const char *neighbour)
{
    size_t length = (size_t)(base_name(neighbour) - neighbour);
    bool is_next_to = strncmp(path, neighbour, length) == 0 && base_name(path) == path + length;
    return is_next_to ? base_name(path) : path;
}

/* Prints the library of the attachment at `first` with all its files, and marks those as printed.
 * The list descends by path, so it is read backwards, which names libc before libdl and librt. */
static void print_library_once(FILE *stream, attachment_counts attachments, size_t first,
                               bool *is_printed)
{
    enum {
        MOST_FILES = 8
    };
    LOCAL_TEXTS(texts);
    const struct attachment_row *main = &attachments.items[first].row;
    const char *others = "";
    size_t files = 0;
    for (size_t i = attachments.count; i-- > first;) {
        const struct attachment_row *row = &attachments.items[i].row;
        if (!is_same_library(row, main))
            continue;
        is_printed[i] = true;
        files++;
        if (files == 1)
            main = row;
        else if (files <= MOST_FILES)
            others = format_in(texts, "%s%s%s", others, others[0] ? ", " : "",
                               name_next_to(row->module.text, main->module.text));
    }
    if (files > MOST_FILES)
        others = format_in(texts, "%s and %s more", others, count_text(texts, files - MOST_FILES));
    print_library(stream, main, others);
}

void print_attachments(FILE *stream, attachment_counts attachments, size_t limit)
{
    bool *is_printed = allocate(attachments.count, sizeof *is_printed);
    size_t libraries = 0;
    for (size_t i = 0; i < attachments.count && libraries < limit; i++) {
        if (!is_printed[i]) {
            print_library_once(stream, attachments, i, is_printed);
            libraries++;
        }
    }
    free(is_printed);
}

void json_attachment(struct json *json, const struct attachment_row *attachment)
{
    json_text(json, "layer", layer_key((enum layer)attachment->layer));
    json_known_text(json, "library", attachment->library.text);
    json_known_text(json, "version", attachment->version.text);
    json_text(json, "module", attachment->module.text);
    json_text(json, "linkage", attachment->is_static ? "static" : "shared");
    json_text(json, "route", route_key(attachment->route));
    json_text(json, "found_by", finder_key(attachment->found_by));
    json_text(json, "obstacle", attachment->obstacle ? obstacle_key(attachment->obstacle) : NULL);
}

/* The path relative to the working directory if it is below that, unless it would then look like an
 * option. */
static const char *shortest_name(const char *path)
{
    char *directory = getcwd(NULL, 0);
    size_t length = directory ? strlen(directory) : 0;
    bool is_below = length > 1 && starts_with(path, directory) && path[length] == '/' &&
                    path[length + 1] != '-';
    free(directory);
    return is_below ? path + length + 1 : path;
}

static bool used_a_hints_file(const struct profile *profile)
{
    EACH(file, profile->files) {
        for (size_t i = 0; (file->touched & UPPER_LAYERS) && i < file->use_count; i++) {
            struct reader rows = file->uses[i].rows;
            struct reader body;
            enum table table;
            struct hint_row hint;
            while (next_row(&rows, &table, &body)) {
                if (table == TABLE_HINT && decode_row(body, table, &hint) && hint.is_applied)
                    return true;
            }
        }
    }
    return false;
}

struct hint_warnings {
    FILE *stream;
    const struct analysis *analysis;
    size_t count;
};

/* Warns once of each key in the hints file that had no effect on some file. */
static void warn_of_ignored_hints(void *data)
{
    LOCAL_TEXTS(texts);
    struct hint_warnings *warnings = data;
    struct advice_list list;
    struct map keys = {0};
    advise(&list, warnings->analysis);
    EACH(advice, list.advice) {
        const struct figure *from_file = figure_named(advice, "is_from_hints_file");
        if (!from_file || !from_file->number ||
            map_intern(&keys, 0, ignored_hint_of(advice), warnings->count) != warnings->count)
            continue;
        const char *text =
            format_in(texts, "%s%s: %s %s", base_name(advice->path), like_it(texts, advice->files),
                      finding_evidence(texts, advice), finding_fix(texts, advice));
        fprintf(warnings->stream, "ioledger: %s\n", plain(texts, text));
        warnings->count++;
    }
    map_free(&keys);
    advice_list_free(&list);
}

bool print_warnings(FILE *stream, const struct analysis *analysis)
{
    LOCAL_TEXTS(texts);
    struct hint_warnings warnings = {stream, analysis};
    /* The job is waiting, so the rules are run only if they may have something to say. */
    if (used_a_hints_file(&analysis->profile))
        within_memory(warn_of_ignored_hints, &warnings);
    EACH(note, analysis->validation.notes) {
        if (!is_a_warning(note))
            continue;
        fprintf(stream, "ioledger: %s\n", plain(texts, finding_evidence(texts, note)));
        warnings.count++;
    }
    return warnings.count > 0;
}

bool print_job_summary(FILE *stream, const struct analysis *analysis, const char *path)
{
    LOCAL_TEXTS(texts);
    const struct profile *profile = &analysis->profile;
    const struct validation *validation = &analysis->validation;
    path = shortest_name(path);
    fprintf(stream, "ioledger: wrote %s (%s)\n", plain(texts, path), job_outline(texts, profile));
    print_layer_lines(stream, "ioledger:   ", analysis);
    bool has_warned = print_warnings(stream, analysis);
    bool has_more = !validation_is_clean(validation) || validation->notes.count;
    fprintf(stream, "ioledger: %s%s\n", validation_sentence(texts, profile, validation),
            has_more
                ? plain(texts, format_in(texts, " See: ioledger check %s", quoted(texts, path)))
                : "");
    return has_warned;
}

void print_problems(FILE *stream, const text_store *problems)
{
    LOCAL_TEXTS(texts);
    EACH(problem, *problems)
        fprintf(stream, "ioledger: %s\n", plain(texts, *problem));
}
