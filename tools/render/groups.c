#include "tools/render/groups.h"

#include "base/text.h"
#include "tools/render/answer.h"
#include "tools/render/csv.h"
#include "tools/render/json_fields.h"
#include "tools/render/words.h"
#include "views/tables.h"
#include "views/workflow.h"

enum {
    GROUPS_IN_TEXT = 40
};

#define SUMMED " Times are summed over threads and processes."

static const struct {
    const char *one;
    const char *several;
    const char *caption;
} words[] = {
    [BY_COMMAND] = {"command", "commands", "Bytes are POSIX's." SUMMED},
    [BY_DIRECTORY] = {"directory", "directories", "Bytes are POSIX's." SUMMED},
    [BY_DATASET] = {"dataset", "datasets", "Bytes are those that the program asked for." SUMMED},
    [BY_REGION] = {"region", "regions",
                   "A region includes those inside it. Bytes are POSIX's." SUMMED},
};

const char *groups_caption(enum group_kind kind)
{
    return words[kind].caption;
}

void json_groups(struct json *json, const char *key, const struct groups *groups)
{
    json_array(json, key);
    EACH(group, groups->list) {
        json_object(json, NULL);
        JSON_FIELDS(json, add_group_fields, groups->kind, group);
        json_object(json, "layers");
        EACH_LAYER_DOWNWARDS(layer) {
            if (state_in_group(group, layer) == STATE_UNUSED)
                continue;
            json_object(json, layer_key(layer));
            JSON_FIELDS(json, add_group_layer_fields, group, layer);
            json_end(json);
        }
        json_end(json);
        json_end(json);
    }
    json_end(json);
}

void groups_json(FILE *stream, const struct groups *groups)
{
    struct json json = json_document(stream, 2);
    json_text(&json, "by", words[groups->kind].one);
    json_groups(&json, "groups", groups);
    json_end(&json);
}

struct csv_sink {
    struct row_sink sink;
    FILE *stream;
    bool has_heading;
};

static void print_csv_row(struct row_sink *sink, const struct fields *row)
{
    struct csv_sink *csv = (struct csv_sink *)sink;
    for (size_t i = 0; !csv->has_heading && i < row->count; i++)
        fprintf(csv->stream, "%s%c", row->items[i].name, i + 1 < row->count ? ',' : '\n');
    csv->has_heading = true;
    csv_fields(csv->stream, row);
}

void groups_csv(FILE *stream, const struct groups *groups)
{
    give_group_rows(&(&(struct csv_sink){{print_csv_row}, stream})->sink, groups);
}

const char *group_bytes_text(text_store *texts, const struct group *group, enum direction direction)
{
    uint64_t bytes = 0;
    bool is_partial = false;
    EACH_LAYER(layer) {
        enum layer_state state = state_in_group(group, layer);
        if (state == STATE_MISSED)
            return "missed";
        bytes = known_sum(bytes, group->layers[layer].bytes[direction]);
        is_partial |= state == STATE_PARTIAL;
        if (state != STATE_UNUSED && !group->is_of_datasets)
            break;
    }
    return format_in(texts, "%s%s", is_partial && bytes != UNKNOWN ? ">= " : "",
                     size_text(texts, bytes));
}

const char *group_time_text(text_store *texts, const struct group *group)
{
    bool is_bound = group->incomplete && group->time != UNKNOWN;
    return format_in(texts, "%s%s", is_bound ? ">= " : "", time_text(texts, group->time));
}

void print_groups(FILE *stream, const struct groups *groups, uint64_t most)
{
    LOCAL_TEXTS(texts);
    bool are_regions = groups->kind == BY_REGION;
    fprintf(stream, "%12s%12s%11s%8s%s  %s\n", "written", "read", "in I/O", "files",
            are_regions ? "     inside   times" : "", words[groups->kind].one);
    for (size_t i = 0; i < LESSER(groups->list.count, most); i++) {
        const struct group *group = &groups->list.items[i];
        fprintf(stream, "%12s%12s%11s%8s", group_bytes_text(texts, group, WRITING),
                group_bytes_text(texts, group, READING), group_time_text(texts, group),
                count_text(texts, group->files));
        if (are_regions)
            fprintf(stream, "%11s%8s", time_text(texts, group->region.time),
                    count_text(texts, group->region.entries));
        fprintf(stream, "  %s\n", plain(texts, group->name));
    }
    if (groups->list.count > most)
        fprintf(stream, "%s more not shown: use --by %s --all.\n",
                count_text(texts, groups->list.count - most), words[groups->kind].one);
    print_wrapped(stream, "", 0, groups_caption(groups->kind));
}

static void print_fate(FILE *stream, struct file_tally tally, const char *fate)
{
    LOCAL_TEXTS(texts);
    if (tally.files)
        print_wrapped(
            stream, "\n", 0,
            format_in(texts, "%s: %s, with %s. %s %s.", fate,
                      counted(texts, tally.files, "file", "files"), size_text(texts, tally.bytes),
                      tally.files > 1 ? "The largest is" : "It is", tally.largest->row.path.text));
}

static void print_advice_by_command(FILE *stream, const struct report *report)
{
    LOCAL_TEXTS(texts);
    struct advice_list list;
    advise(&list, report->analysis);
    for (size_t i = 0; i < LESSER(list.advice.count, GROUPS_IN_TEXT); i++) {
        const struct finding *advice = &list.advice.items[i];
        fprintf(stream, "%s  %s: %s [%s]\n",
                i ? "" : "\n`ioledger advise` has this for the commands:\n",
                advice->command ? plain(texts, advice->command) : "(several commands)", advice->id,
                weight_text(texts, advice));
    }
    advice_list_free(&list);
}

void groups_text(FILE *stream, const struct report *report, const struct groups *groups)
{
    LOCAL_TEXTS(texts);
    const char *choice = report_choice(texts, report);
    uint64_t most = report->most_files;
    if (most == UNKNOWN && !report->shows_all)
        most = GROUPS_IN_TEXT;
    if (choice)
        print_wrapped(stream, "Only:", 0, choice);
    if (groups->list.count)
        print_groups(stream, groups, most);
    else
        fprintf(stream, "No %s were seen.\n", words[groups->kind].several);
    if (groups->kind == BY_COMMAND) {
        struct file_fates fates = fates_of(report);
        print_fate(stream, fates.wasted, "Written, never read, and removed");
        print_fate(stream, fates.passed_on, "Only passed from one command to another, and removed");
        print_fate(stream, fates.unread, "Written, and not read in this job");
        print_advice_by_command(stream, report);
    }
    if (!validation_is_clean(&report->analysis->validation))
        fputs("\nSome I/O was not counted, and may be missing here. See `ioledger check`.\n",
              stream);
}

static const struct group *group_like(const struct groups *groups, const struct group *other)
{
    EACH(group, groups->list) {
        if (same_text(group->name, other->name))
            return group;
    }
    return NULL;
}

static void print_side(FILE *stream, const struct group *group)
{
    LOCAL_TEXTS(texts);
    if (group)
        fprintf(stream, "%12s%12s%11s", group_bytes_text(texts, group, WRITING),
                group_bytes_text(texts, group, READING), group_time_text(texts, group));
    else
        fprintf(stream, "%35s", "not marked");
}

void print_compared_regions(FILE *stream, const struct report reports[2], bool shows_all)
{
    LOCAL_TEXTS(texts);
    struct groups sides[2];
    size_t shown = 0;
    size_t count = 0;
    for (size_t side = 0; side < 2; side++)
        groups_build(&sides[side], &reports[side], BY_REGION);
    for (size_t side = 0; side < 2; side++) {
        EACH(group, sides[side].list) {
            const struct group *pair[] = {group_like(&sides[0], group),
                                          group_like(&sides[1], group)};
            if ((side == 1 && pair[0]) || (count++ >= GROUPS_IN_TEXT && !shows_all))
                continue;
            if (!shown++)
                fprintf(stream, "\n%12s%12s%11s%12s%12s%11s  region\n", "A: written", "read",
                        "in I/O", "B: written", "read", "in I/O");
            print_side(stream, pair[0]);
            print_side(stream, pair[1]);
            fprintf(stream, "  %s\n", plain(texts, group->name));
        }
    }
    if (shown < count)
        fprintf(stream, "%s more not shown: use --all.\n", count_text(texts, count - shown));
    groups_free(&sides[0]);
    groups_free(&sides[1]);
}
