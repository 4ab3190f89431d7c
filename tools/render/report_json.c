/* A report as JSON: the job, the summary, and then every file in full. docs/schema.json describes
 * it.
 *
 * The files are summarised and written a few at a time, so a report of a million files needs memory
 * for only a few summaries. */
#include "base/text.h"
#include "findings/wording/wording.h"
#include "model/heat.h"
#include "model/layer.h"
#include "model/site_time.h"
#include "model/split.h"
#include "model/striping.h"
#include "tools/render/answer.h"
#include "tools/render/call_sites.h"
#include "tools/render/groups.h"
#include "tools/render/json_fields.h"
#include "tools/render/json_files.h"
#include "tools/render/report.h"
#include "tools/render/summary_json.h"
#include "tools/render/time_words.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"
#include "validate/ledger.h"
#include "views/workflow.h"

static void write_rank(struct json *json, const struct participants *participants,
                       uint64_t job_rank)
{
    JSON_FIELDS(json, add_rank_fields, participants, job_rank);
}

static void write_bytes(struct json *json, const char *key, const uint64_t bytes[DIRECTIONS],
                        bool is_known)
{
    json_object(json, key);
    json_number(json, "bytes_read", is_known ? bytes[READING] : UNKNOWN);
    json_number(json, "bytes_written", is_known ? bytes[WRITING] : UNKNOWN);
    json_end(json);
}

/* The job's POSIX bytes, totalled in several ways, so that a reader can check that none were lost
 * between the processes and the report. */
static void write_posix_totals(struct json *json, const struct analysis *analysis)
{
    const struct profile *profile = &analysis->profile;
    bool is_known = !state_lacks_figures(analysis->validation.states[LAYER_POSIX]);
    json_object(json, "posix_bytes");
    write_bytes(json, "shown", totals_at(profile, &analysis->validation, LAYER_POSIX).bytes,
                is_known);
    write_bytes(json, "folded", hidden_totals(profile).bytes, is_known);
    write_bytes(json, "booked", profile->counted_bytes, is_known);
    write_bytes(json, "witnessed", profile->counted_by_processes, is_known);
    json_end(json);
}

static void write_job(struct json *json, const struct analysis *analysis)
{
    LOCAL_TEXTS(texts);
    const struct profile *profile = &analysis->profile;
    const struct participants *participants = &profile->participants;
    json_object(json, "job");
    JSON_FIELDS(json, add_job_fields, analysis);
    json_states(json, &analysis->validation);
    write_posix_totals(json, analysis);
    json_steps(json, analysis);
    rank_list missing = {0};
    EACH(step, participants->steps) {
        EACH(rank, step->missing_ranks)
            APPEND(missing, *rank);
    }
    json_ranks(json, "missing_ranks", participants, missing);
    free(missing.items);
    json_array(json, "cut_short");
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        const struct log_process *process = &profile->log->processes.items[i];
        if (participants->is_hidden[i] || !how_cut_short(&process->row))
            continue;
        json_object(json, NULL);
        json_text(json, "program", process->row.program.text);
        json_text(json, "host", process->row.host.text);
        json_number(json, "pid", process->row.pid);
        write_rank(json, participants, participants->job_ranks[i]);
        json_text(json, "how", how_cut_short(&process->row));
        json_text(json, "inside", pending_text(texts, process));
        json_end(json);
    }
    json_end(json);
    json_array(json, "notes");
    EACH(note, analysis->validation.notes)
        json_text(json, NULL, finding_evidence(texts, note));
    json_end(json);
    json_end(json);
}

static void write_share(struct json *json, const char *key, const struct participants *participants,
                        const struct share *share)
{
    if (!share) {
        json_text(json, key, NULL);
        return;
    }
    json_object(json, key);
    write_rank(json, participants, share->rank);
    json_number(json, "bytes", both_ways(share->bytes));
    json_seconds(json, "seconds", share_time(share));
    json_end(json);
}

static void write_layer(struct json *json, const struct analysis *analysis,
                        const struct summary *file, enum layer layer)
{
    const struct participants *participants = file->participants;
    const struct layer_summary *summary = &file->layers[layer];
    struct metrics metrics = metrics_of(analysis, file, layer);
    json_object(json, layer_key(layer));
    JSON_FIELDS(json, add_layer_counters, summary);
    json_metrics(json, &metrics, FILE_METRICS);
    if (both_ways(summary->requests.posted)) {
        json_object(json, "requests");
        json_row(json, TABLE_REQUEST, &summary->requests, layer);
        json_end(json);
    }
    if (layer == LAYER_POSIX && both_ways(file->streams.calls)) {
        json_object(json, "stdio");
        json_row(json, TABLE_STREAM, &file->streams, layer);
        json_end(json);
    }
    json_number(json, "ranks", summary->ranks);
    json_number(json, "active_ranks", summary->balance.active);
    write_share(json, "fastest", participants, summary->balance.fastest);
    write_share(json, "slowest", participants, summary->balance.slowest);
    json_real(json, "seconds_variance",
              summary->balance.active ? summary->balance.time_variance : -1);
    json_real(json, "bytes_variance",
              summary->balance.active ? summary->balance.bytes_variance : -1);
    json_end(json);
}

static void write_ledger(struct json *json, const struct summary *summary, enum direction direction)
{
    LOCAL_TEXTS(texts);
    ledger sections = ledger_of(texts, summary, direction);
    EACH(section, sections) {
        json_object(json, NULL);
        json_text(json, "direction", direction == READING ? "read" : "write");
        json_text(json, "from", layer_key(section->from));
        json_text(json, "to", layer_key(section->to));
        json_object(json, "lines");
        for (size_t i = !section->lines[0].amount; i < section->count; i++)
            json_signed(json, section->lines[i].cause.key, section->lines[i].amount);
        json_end(json);
        json_number(json, "total", section->total);
        json_end(json);
    }
    free(sections.items);
}

/* The layers whose datasets go under the same key as this one's. */
static layer_set layers_sharing_key(enum layer layer)
{
    const char *key = layer_models[layer]->datasets_key;
    layer_set layers = 0;
    EACH_LAYER(other) {
        const char *others = layer_models[other]->datasets_key;
        if (key && others && same_text(key, others))
            layers |= 1U << other;
    }
    return layers;
}

static void write_datasets(struct json *json, const struct report *report,
                           const struct summary *summary)
{
    EACH_LAYER_DOWNWARDS(layer) {
        layer_set layers = layers_sharing_key(layer);
        /* The highest of the layers that share a key writes the array for all of them. */
        if (layers >> layer != 1)
            continue;
        json_array(json, layer_models[layer]->datasets_key);
        EACH_DATASET(row, summary->datasets) {
            if (!has_layer(layers & report->layers, (enum layer)row->dataset.layer))
                continue;
            json_object(json, NULL);
            JSON_FIELDS(json, add_dataset_fields, row);
            bool is_known = !summary->missed && both_ways(row->dataset.time) != UNKNOWN;
            struct time_ledger time = dataset_time(summary, &row->dataset);
            json_time_ledger(json, is_known ? &time : NULL);
            json_end(json);
        }
        json_end(json);
    }
}

static void write_details(struct json *json, const struct report *report,
                          const struct summary *summary)
{
    write_datasets(json, report, summary);
    json_call_sites(json, summary, report->layers);
    json_array(json, "hints");
    EACH(hint, summary->hints) {
        if (!has_layer(report->layers, (enum layer)hint->layer))
            continue;
        json_object(json, NULL);
        json_text(json, "key", hint->key.text);
        json_row(json, TABLE_HINT, hint, hint->layer);
        if (hint->is_applied)
            json_bool(json, "applied", true);
        json_end(json);
    }
    json_end(json);
}

static void write_ranks(struct json *json, const struct report *report,
                        const struct profile_file *file)
{
    struct file_split split = split_by_rank(report->profile, file);
    struct summary summary = {0};
    json_array(json, "per_rank");
    EACH(part, split.files) {
        summarise(&summary, report->profile, part);
        json_object(json, NULL);
        write_rank(json, &report->profile->participants, rank_of(report->profile, part->uses));
        EACH_LAYER_DOWNWARDS(layer) {
            if (!has_layer(summary.touched & report->layers, layer))
                continue;
            json_object(json, layer_key(layer));
            JSON_FIELDS(json, add_layer_counters, &summary.layers[layer]);
            json_end(json);
        }
        json_end(json);
    }
    json_end(json);
    summary_free(&summary);
    file_split_free(&split);
}

static void write_targets(struct json *json, const char *targets)
{
    if (!targets[0]) {
        json_text(json, "targets", NULL);
        return;
    }
    json_array(json, "targets");
    for (const char *at = targets; at && at[0]; at = next_item(at, ' '))
        json_number(json, NULL, number_after(at, ""));
    json_end(json);
}

static void write_stripes(struct json *json, const struct summary *summary)
{
    const struct stripes_row *main = main_stripes(summary);
    if (!main) {
        json_text(json, "striping", NULL);
        return;
    }
    json_object(json, "striping");
    json_number(json, "count", main->count);
    json_number(json, "size", main->size);
    json_end(json);
    json_array(json, "stripe_ranges");
    EACH(range, summary->stripes) {
        json_object(json, NULL);
        json_number(json, "start", range->start);
        json_number(json, "end", range->end);
        json_number(json, "count", range->count);
        json_number(json, "size", range->size);
        json_number(json, "object_size", range->object_size ? range->object_size : UNKNOWN);
        json_number(json, "mirror", range->mirror);
        json_known_text(json, "pool", range->pool.text);
        write_targets(json, range->targets.text);
        json_end(json);
    }
    json_end(json);
}

static void write_users(struct json *json, const struct profile *profile,
                        const struct profile_file *file, enum direction direction)
{
    user_list users = users_of(profile, file, direction);
    json_array(json, direction == WRITING ? "writers" : "readers");
    EACH(user, users) {
        json_object(json, NULL);
        json_text(json, "command", user->command);
        json_end(json);
    }
    json_end(json);
    free(users.items);
}

static void write_file(struct json *json, const struct report *report,
                       const struct summary *summary)
{
    const struct brief_file_row *row = &summary->file->row;
    json_object(json, NULL);
    json_text(json, row->kind == FILE_POOL ? "name" : "path", row->path.text);
    JSON_FIELDS(json, add_file_fields, summary->file);
    write_stripes(json, summary);
    write_users(json, report->profile, summary->file, WRITING);
    write_users(json, report->profile, summary->file, READING);
    json_layers(json, "missed", summary->missed & report->layers);
    json_layers(json, "partial",
                partial_layers(&report->analysis->validation, summary->file) & report->layers);
    json_object(json, "layers");
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer(summary->touched & report->layers, layer))
            write_layer(json, report->analysis, summary, layer);
    }
    json_end(json);
    json_time_ledger(json, summary->missed ? NULL : &summary->time.ledger);
    json_array(json, "ledger");
    if (report_has_ledger(report)) {
        write_ledger(json, summary, READING);
        write_ledger(json, summary, WRITING);
    }
    json_end(json);
    write_details(json, report, summary);
    if (report->shows_ranks)
        write_ranks(json, report, summary->file);
    json_end(json);
}

/* The whole job's bytes over time, whatever the report has chosen. */
static void write_timeline(struct json *json, const struct profile *profile)
{
    uint64_t bin_width = UNKNOWN;
    json_object(json, "timeline");
    json_object(json, "layers");
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer(profile->on_timeline, layer))
            continue;
        struct heat_map map = heat_map_of(profile, layer, 1, false);
        bin_width = map.bin_width;
        json_object(json, layer_key(layer));
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            json_array(json, metric_kinds[metric_for(METRIC_BYTES, direction)].key);
            for (size_t bin = 0; bin < HEAT_BINS; bin++)
                json_number(json, NULL, map.bytes[0][direction][bin]);
            json_end(json);
        }
        json_end(json);
        free(map.bytes);
    }
    json_end(json);
    json_seconds(json, "bin_seconds", bin_width);
    json_end(json);
}

void report_json(FILE *stream, const struct overview *overview)
{
    const struct report *report = overview->report;
    struct json json = json_document(stream, 4);
    write_job(&json, report->analysis);
    json_summary(&json, overview);
    struct groups regions;
    groups_build(&regions, report, BY_REGION);
    json_groups(&json, "regions", &regions);
    groups_free(&regions);
    write_timeline(&json, &report->analysis->profile);
    for (int pools = false; pools <= true; pools++) {
        json_array(&json, pools ? "pools" : "files");
        file_list files = {0};
        EACH(file, report->profile->files) {
            if ((file->role == ROLE_POOL) == pools && report_shows(report, file))
                APPEND(files, file);
        }
        json_files(&json, report, files, write_file);
        free(files.items);
        json_end(&json);
    }
    json_end(&json);
}
