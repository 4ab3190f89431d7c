#include "tools/render/verdict_output.h"

#include "base/text.h"
#include "tools/analysis/obstacles.h"
#include "tools/format/words.h"

#include <unistd.h>

const char *layer_line(const struct profile *profile, const struct verdict *verdict,
                       enum layer layer)
{
    enum layer_state state = verdict->states[layer];
    struct layer_totals totals = totals_at(profile, verdict, layer);
    if (state == STATE_UNUSED || state == STATE_MISSED)
        return words("%-7s %s", layer_title(layer),
                     state == STATE_MISSED ? "MISSED    bytes unknown" : "unused");
    return words("%-7s %-9s %s%s written, %s read", layer_title(layer),
                 state == STATE_PARTIAL ? "PARTIAL" : "captured",
                 state == STATE_PARTIAL ? "at least " : "", size_text(totals.bytes[WRITING]),
                 size_text(totals.bytes[READING]));
}

const char *verdict_sentence(const struct profile *profile, const struct verdict *verdict)
{
    const char *faults = NULL;
    for (enum layer layer = LAYERS; layer-- > 0;) {
        if (state_is_fault(verdict->states[layer]))
            faults =
                words("%s%s%s was %s", faults ? faults : "", faults ? ", " : "", layer_title(layer),
                      verdict->states[layer] == STATE_MISSED ? "missed" : "counted only in part");
    }
    return words("%s.%s", faults ? faults : "No layer was missed",
                 roster_is_complete(&profile->roster) ? "" : " The job was cut short.");
}

void print_findings(FILE *stream, const struct verdict *verdict, size_t limit)
{
    for (size_t i = 0; i < verdict->findings.count && i < limit; i++) {
        const struct finding *finding = &verdict->findings.items[i];
        fprintf(stream, "\n%s: %s\n", layer_title(finding->layer), finding->id);
        if (finding->path)
            fprintf(stream, "  file:     %s\n", plain(finding->path));
        if (finding->ranks.count)
            print_wrapped(
                stream, "  on:", 12,
                ranks_text(finding->ranks.items, finding->ranks.count, finding->ranks.count));
        print_wrapped(stream, "  evidence:", 12, finding->evidence);
        print_wrapped(stream, "  fix:", 12, finding->fix);
    }
    if (verdict->findings.count > limit)
        fprintf(stream, "\n%s not shown: see `ioledger check --json`.\n",
                counted(verdict->findings.count - limit, "more finding is", "more findings are"));
    EACH(note, verdict->notes)
        print_wrapped(stream, note == verdict->notes.items ? "\nnote:" : "note:", 6, *note);
}

void json_verdict(struct json *json, const struct verdict *verdict)
{
    json_object(json, "layers");
    for (enum layer layer = 0; layer < LAYERS; layer++)
        json_text(json, layer_key(layer), state_key(verdict->states[layer]));
    json_end(json);
    json_array(json, "findings");
    EACH(finding, verdict->findings) {
        json_object(json, NULL);
        json_text(json, "id", finding->id);
        json_text(json, "layer", layer_key(finding->layer));
        json_text(json, "path", finding->path);
        json_array(json, "ranks");
        EACH(rank, finding->ranks)
            json_number(json, NULL, *rank);
        json_end(json);
        json_number(json, "bytes", finding->bytes);
        json_text(json, "evidence", finding->evidence);
        json_text(json, "fix", finding->fix);
        json_end(json);
    }
    json_end(json);
    json_array(json, "notes");
    EACH(note, verdict->notes)
        json_text(json, NULL, *note);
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
        while (!profile->roster.is_folded[i] && next_process_row(&rows, TABLE_ATTACHMENT, &row)) {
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

void print_attachment(FILE *stream, const struct attachment_row *attachment)
{
    const char *route = route_key((enum route)attachment->route);
    fprintf(stream, "  %-7s %s, %s, %s\n          in %s\n",
            layer_title((enum layer)attachment->layer), plain(library_text(attachment)),
            attachment->is_static ? "static" : "shared",
            route ? words("by the %s route", attachment->route == ROUTE_IMPORTS ? "import" : route)
                  : "out of reach",
            plain(attachment->module.text));
    if (route && attachment->detail.text[0])
        fprintf(stream, "          with symbols from %s\n", plain(attachment->detail.text));
}

void json_attachment(struct json *json, const struct attachment_row *attachment)
{
    json_text(json, "layer", layer_key((enum layer)attachment->layer));
    json_text(json, "library", attachment->library.text[0] ? attachment->library.text : NULL);
    json_text(json, "version", attachment->version.text[0] ? attachment->version.text : NULL);
    json_text(json, "module", attachment->module.text);
    json_text(json, "linkage", attachment->is_static ? "static" : "shared");
    json_text(json, "route", route_key((enum route)attachment->route));
    json_text(json, "obstacle",
              attachment->obstacle ? obstacle_key((enum obstacle)attachment->obstacle) : NULL);
}

static const char *shortest_name(const char *path)
{
    char *directory = getcwd(NULL, 0);
    size_t length = directory ? strlen(directory) : 0;
    bool is_below = length > 1 && starts_with(path, directory) && path[length] == '/' &&
                    path[length + 1] != '-';
    free(directory);
    return is_below ? path + length + 1 : path;
}

void print_closing(FILE *stream, const struct log *log, const char *path, const text_pool *problems)
{
    EACH(problem, *problems)
        fprintf(stream, "ioledger: %s\n", plain(*problem));
    if (!log)
        return;
    struct profile profile;
    struct verdict verdict;
    profile_build(&profile, log, (rank_set){0});
    verdict_reach(&verdict, &profile);
    path = shortest_name(path);
    fprintf(stream, "ioledger: wrote %s (%s)\n", plain(path), job_outline(&profile));
    for (enum layer layer = LAYERS; layer-- > 0;)
        fprintf(stream, "ioledger:   %s\n", layer_line(&profile, &verdict, layer));
    bool has_more = !verdict_is_clean(&verdict) || verdict.notes.count;
    fprintf(stream, "ioledger: %s%s\n", verdict_sentence(&profile, &verdict),
            has_more ? plain(words(" See: ioledger check %s", quoted(path))) : "");
    verdict_free(&verdict);
    profile_free(&profile);
}
