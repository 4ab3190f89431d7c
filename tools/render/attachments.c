#include "tools/render/attachments.h"

#include "base/sys.h"
#include "base/text.h"
#include "survey/survey.h"
#include "tools/render/words.h"
#include "validate/obstacles.h"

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
