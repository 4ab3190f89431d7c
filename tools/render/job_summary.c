#include "tools/render/job_summary.h"

#include "advise/advice.h"
#include "base/text.h"
#include "findings/wording/wording.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"

#include <unistd.h>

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
