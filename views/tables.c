#include "views/tables.h"
#include "findings/wording/wording.h"
#include "model/heat.h"
#include "model/layer.h"
#include "model/split.h"
#include "validate/ledger.h"
#include "views/job_findings.h"
#include "views/workflow.h"

static void job_rows(struct row_sink *sink, const struct analysis *analysis)
{
    struct fields row = {0};
    add_job_fields(&row, analysis);
    sink->take(sink, &row);
}

static void layer_rows(struct row_sink *sink, const struct analysis *analysis)
{
    EACH_LAYER_DOWNWARDS(layer) {
        if (!validation_lists(&analysis->validation, layer))
            continue;
        struct layer_totals totals = totals_at(&analysis->profile, &analysis->validation, layer);
        struct fields row = {0};
        add_text_field(&row, "layer", layer_key(layer));
        add_text_field(&row, "state", state_key(analysis->validation.states[layer]));
        add_number_field(&row, "bytes_read", UNIT_BYTES, totals.bytes[READING]);
        add_number_field(&row, "bytes_written", UNIT_BYTES, totals.bytes[WRITING]);
        add_number_field(&row, "own_seconds", UNIT_DURATION, totals.own_time);
        sink->take(sink, &row);
    }
}

/* Gives the rows of one file. */
typedef void file_rows(struct row_sink *sink, const struct analysis *analysis,
                       const struct summary *summary);

static void rows_of_each_file(struct row_sink *sink, const struct analysis *analysis,
                              file_rows *rows, bool needs_sites)
{
    struct summary summary = {.call_sites.has_only_operations = !needs_sites};
    EACH(file, analysis->profile.files) {
        summarise(&summary, &analysis->profile, file);
        rows(sink, analysis, &summary);
    }
    summary_free(&summary);
}

static const struct profile_file blank_file;

/* Empties the list, and begins it with what tells the file from others. */
static void begin_row(struct fields *row, const struct profile_file *file)
{
    row->count = 0;
    add_text_field(row, "path", file->row.path.text);
    add_text_field(row, "host", file->host);
}

/* `layer` is NULL for a layer that was missed, whose counters are all unknown. */
static void give_file_row(struct row_sink *sink, const struct profile_file *file, const char *key,
                          const struct layer_summary *layer, const struct metrics *metrics)
{
    struct fields row;
    row.count = 0;
    add_text_field(&row, "path", file->row.path.text);
    add_file_fields(&row, file);
    add_text_field(&row, "layer", key);
    add_text_field(&row, "state", state_key(metrics->state));
    if (layer) {
        add_metric_fields(&row, metrics, FILE_METRICS);
        add_number_field(&row, "ranks", UNIT_COUNT, layer->ranks);
        add_number_field(&row, "active_ranks", UNIT_COUNT, layer->balance.active);
        add_layer_counters(&row, layer);
    }
    sink->take(sink, &row);
}

static void blank_file_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    EACH_LAYER(layer)
        give_file_row(sink, &blank_file, NULL, &(struct layer_summary){.row.layer = layer},
                      &(struct metrics){0});
}

static void layers_of_file(struct row_sink *sink, const struct analysis *analysis,
                           const struct summary *summary)
{
    EACH_LAYER_DOWNWARDS(layer) {
        struct metrics metrics = metrics_of(analysis, summary, layer);
        const struct layer_summary *own =
            has_layer(summary->touched, layer) ? &summary->layers[layer] : NULL;
        if (metrics.state != STATE_UNUSED)
            give_file_row(sink, summary->file, layer_key(layer), own, &metrics);
    }
}

static void all_file_rows(struct row_sink *sink, const struct analysis *analysis)
{
    rows_of_each_file(sink, analysis, layers_of_file, false);
}

static void give_dataset_row(struct row_sink *sink, const struct profile_file *file,
                             const union dataset_rows *dataset)
{
    struct fields row;
    begin_row(&row, file);
    add_dataset_fields(&row, dataset);
    sink->take(sink, &row);
}

static void blank_dataset_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    EACH_LAYER(layer) {
        if (layer_models[layer]->datasets_key)
            give_dataset_row(sink, &blank_file, &(union dataset_rows){.dataset.layer = layer});
    }
}

static void datasets_of_file(struct row_sink *sink, const struct analysis *analysis,
                             const struct summary *summary)
{
    (void)analysis;
    EACH_DATASET(dataset, summary->datasets)
        give_dataset_row(sink, summary->file, dataset);
}

static void dataset_rows(struct row_sink *sink, const struct analysis *analysis)
{
    rows_of_each_file(sink, analysis, datasets_of_file, false);
}

static void give_site_row(struct row_sink *sink, const struct profile_file *file,
                          const struct site *site)
{
    struct fields row;
    begin_row(&row, file);
    add_site_fields(&row, site);
    sink->take(sink, &row);
}

static void blank_site_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    give_site_row(sink, &blank_file, &(struct site){0});
}

static void sites_of_file(struct row_sink *sink, const struct analysis *analysis,
                          const struct summary *summary)
{
    (void)analysis;
    EACH(site, summary->call_sites.sites)
        give_site_row(sink, summary->file, site);
}

static void site_rows(struct row_sink *sink, const struct analysis *analysis)
{
    rows_of_each_file(sink, analysis, sites_of_file, true);
}

static void give_rank_row(struct row_sink *sink, const struct profile *profile,
                          const struct profile_file *file, uint64_t job_rank,
                          const struct layer_summary *layer, enum layer_state state)
{
    struct fields row;
    begin_row(&row, file);
    add_rank_fields(&row, &profile->participants, job_rank);
    add_text_field(&row, "layer", layer_key((enum layer)layer->row.layer));
    add_text_field(&row, "state", state_key(state));
    if (state != STATE_MISSED)
        add_layer_counters(&row, layer);
    sink->take(sink, &row);
}

static void blank_rank_rows(struct row_sink *sink, const struct analysis *analysis)
{
    EACH_LAYER(layer)
        give_rank_row(sink, &analysis->profile, &blank_file, NO_RANK,
                      &(struct layer_summary){.row.layer = layer}, STATE_CAPTURED);
}

static void rank_rows(struct row_sink *sink, const struct analysis *analysis)
{
    const struct profile *profile = &analysis->profile;
    struct summary summary = SUMMARY_WITHOUT_SITES;
    EACH(file, profile->files) {
        struct file_split split = split_by_rank(profile, file);
        EACH(part, split.files) {
            summarise(&summary, profile, part);
            EACH_LAYER_DOWNWARDS(layer) {
                if (has_layer(summary.touched | summary.missed, layer))
                    give_rank_row(sink, profile, file, rank_of(profile, part->uses),
                                  &summary.layers[layer],
                                  state_in_file(&analysis->validation, &summary, layer));
            }
        }
        file_split_free(&split);
    }
    summary_free(&summary);
}

static void give_group_row(struct row_sink *sink, enum group_kind kind, const struct group *group,
                           enum layer layer)
{
    struct fields row = {0};
    add_group_fields(&row, kind, group);
    add_text_field(&row, "layer", layer_key(layer));
    add_group_layer_fields(&row, group, layer);
    sink->take(sink, &row);
}

void give_group_rows(struct row_sink *sink, const struct groups *groups)
{
    EACH(group, groups->list) {
        /* A region in which there was no I/O still has a row. */
        layer_set layers = group->touched | group->incomplete;
        EACH_LAYER_DOWNWARDS(layer) {
            if (has_layer(layers ? layers : ON(POSIX), layer))
                give_group_row(sink, groups->kind, group, layer);
        }
    }
}

static void group_rows(struct row_sink *sink, const struct analysis *analysis, enum group_kind kind)
{
    struct report report = whole_report(analysis);
    struct groups groups;
    groups_build(&groups, &report, kind);
    give_group_rows(sink, &groups);
    groups_free(&groups);
}

#define GROUP_TABLE(name, kind)                                                             \
    static void blank_##name##_rows(struct row_sink *sink, const struct analysis *analysis) \
    {                                                                                       \
        (void)analysis;                                                                     \
        give_group_row(sink, kind, &(struct group){0}, LAYER_POSIX);                        \
    }                                                                                       \
    static void name##_rows(struct row_sink *sink, const struct analysis *analysis)         \
    {                                                                                       \
        group_rows(sink, analysis, kind);                                                   \
    }
GROUP_TABLE(region, BY_REGION)
GROUP_TABLE(command, BY_COMMAND)
GROUP_TABLE(directory, BY_DIRECTORY)

static void give_user_row(struct row_sink *sink, const struct profile_file *file,
                          enum direction direction, const struct file_user *user)
{
    struct fields row;
    begin_row(&row, file);
    add_text_field(&row, "direction", direction == READING ? "read" : "write");
    add_text_field(&row, "command", user->command);
    add_number_field(&row, "started", UNIT_DATE, user->started);
    add_number_field(&row, "bytes", UNIT_BYTES, user->bytes);
    sink->take(sink, &row);
}

static void blank_user_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    give_user_row(sink, &blank_file, READING, &(struct file_user){0});
}

static void user_rows(struct row_sink *sink, const struct analysis *analysis)
{
    EACH(file, analysis->profile.files) {
        for (enum direction direction = 0; file_matters(file) && direction < DIRECTIONS;
             direction++) {
            user_list users = users_of(&analysis->profile, file, direction);
            EACH(user, users)
                give_user_row(sink, file, direction, user);
            free(users.items);
        }
    }
}

static void give_bin_row(struct row_sink *sink, enum layer layer, const struct heat_map *map,
                         size_t bin)
{
    struct fields row = {0};
    add_text_field(&row, "layer", layer_key(layer));
    add_number_field(&row, "start", UNIT_INSTANT, bin * map->bin_width);
    add_number_field(&row, "end", UNIT_INSTANT, (bin + 1) * map->bin_width);
    add_number_field(&row, "bytes_read", UNIT_BYTES, map->bytes ? map->bytes[0][READING][bin] : 0);
    add_number_field(&row, "bytes_written", UNIT_BYTES,
                     map->bytes ? map->bytes[0][WRITING][bin] : 0);
    sink->take(sink, &row);
}

static void blank_bin_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    give_bin_row(sink, LAYER_POSIX, &(struct heat_map){0}, 0);
}

static void bin_rows(struct row_sink *sink, const struct analysis *analysis)
{
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer(analysis->profile.on_timeline, layer))
            continue;
        struct heat_map map = heat_map_of(&analysis->profile, layer, 1, false);
        for (size_t bin = 0; bin < HEAT_BINS; bin++)
            give_bin_row(sink, layer, &map, bin);
        free(map.bytes);
    }
}

static void give_ledger_row(struct row_sink *sink, const struct profile_file *file,
                            enum direction direction, const struct ledger_section *section,
                            const struct ledger_line *line)
{
    struct fields row;
    begin_row(&row, file);
    add_text_field(&row, "direction", direction == READING ? "read" : "write");
    add_text_field(&row, "from", layer_key(section->from));
    add_text_field(&row, "to", layer_key(section->to));
    add_text_field(&row, "line", line->cause.key);
    row.items[row.count++] =
        (struct field){"bytes", UNIT_BYTES, {(uint64_t)line->amount}, FIELD_SIGNED};
    sink->take(sink, &row);
}

static void blank_ledger_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    give_ledger_row(sink, &blank_file, READING, &(struct ledger_section){0},
                    &(struct ledger_line){0});
}

static void ledger_of_file(struct row_sink *sink, const struct analysis *analysis,
                           const struct summary *summary)
{
    (void)analysis;
    LOCAL_TEXTS(texts);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        ledger sections = ledger_of(texts, summary, direction);
        EACH(section, sections) {
            for (size_t i = !section->lines[0].amount; i < section->count; i++)
                give_ledger_row(sink, summary->file, direction, section, &section->lines[i]);
        }
        free(sections.items);
    }
}

static void ledger_rows(struct row_sink *sink, const struct analysis *analysis)
{
    rows_of_each_file(sink, analysis, ledger_of_file, false);
}

static const char *kind_of(const struct finding *finding)
{
    if (is_about_capture(finding))
        return finding->urgency == URGENCY_MISSED ? "missed" : "partial";
    return is_advice(finding) ? "advice" : "failure";
}

static void give_finding_row(struct row_sink *sink, const struct finding *finding)
{
    LOCAL_TEXTS(texts);
    struct fields row = {0};
    add_text_field(&row, "kind", kind_of(finding));
    add_advice_fields(&row, finding);
    add_text_field(&row, "layer", is_about_capture(finding) ? layer_key(finding->layer) : NULL);
    add_number_field(&row, "bytes", UNIT_BYTES, finding->bytes);
    add_wording_fields(&row, texts, finding);
    sink->take(sink, &row);
}

static void blank_finding_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    give_finding_row(sink, &(struct finding){""});
}

static void finding_rows(struct row_sink *sink, const struct analysis *analysis)
{
    struct job_findings findings;
    job_findings_gather(&findings, analysis);
    EACH(finding, findings.list)
        give_finding_row(sink, finding);
    job_findings_free(&findings);
}

static void give_note_row(struct row_sink *sink, const struct finding *note)
{
    LOCAL_TEXTS(texts);
    struct fields row = {0};
    add_text_field(&row, "text", finding_evidence(texts, note));
    sink->take(sink, &row);
}

static void blank_note_rows(struct row_sink *sink, const struct analysis *analysis)
{
    (void)analysis;
    give_note_row(sink, &(struct finding){""});
}

static void note_rows(struct row_sink *sink, const struct analysis *analysis)
{
    EACH(note, analysis->validation.notes)
        give_note_row(sink, note);
}

const struct table_view table_views[] = {
    {"job", job_rows, job_rows},
    {"layers", layer_rows, layer_rows},
    {"files", blank_file_rows, all_file_rows},
    {"datasets", blank_dataset_rows, dataset_rows},
    {"sites", blank_site_rows, site_rows},
    {"ranks", blank_rank_rows, rank_rows},
    {"regions", blank_region_rows, region_rows},
    {"commands", blank_command_rows, command_rows},
    {"directories", blank_directory_rows, directory_rows},
    {"workflow", blank_user_rows, user_rows},
    {"timeline", blank_bin_rows, bin_rows},
    {"ledger", blank_ledger_rows, ledger_rows},
    {"findings", blank_finding_rows, finding_rows},
    {"notes", blank_note_rows, note_rows},
    {NULL},
};
