#include "views/fields.h"
#include "findings/wording/wording.h"
#include "model/roles.h"

void add_number_field(struct fields *fields, const char *name, enum unit unit, uint64_t number)
{
    fields->items[fields->count++] = (struct field){name, unit, {.number = number}};
}

void add_flag_field(struct fields *fields, const char *name, bool flag)
{
    fields->items[fields->count++] = (struct field){name, UNIT_CODE, {.number = flag}, FIELD_FLAG};
}

void add_text_field(struct fields *fields, const char *name, const char *text)
{
    fields->items[fields->count++] = (struct field){name, UNIT_TEXT, {.text = text ? text : ""}};
}

static bool is_counter(const struct column *column, enum layer layer)
{
    return column->rule != MERGE_KEY && column->unit != UNIT_CODE &&
           has_layer(column->layers, layer);
}

void add_row_fields(struct fields *fields, enum table table, const void *row, enum layer layer)
{
    const struct table_schema *schema = schema_of(table);
    const union cell *cells = row;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        if (is_counter(column, layer))
            fields->items[fields->count++] = (struct field){column->name, column->unit, cells[i]};
    }
}

static const char *flow_name(enum layer caller, enum direction direction)
{
    static const char *const names[LAYERS][DIRECTIONS] = {
#define LAYER(key, ...) {"bytes_read_for_" #key, "bytes_written_for_" #key},
#include "layers/layers.def"
    };
    return names[caller][direction];
}

void add_layer_counters(struct fields *fields, const struct layer_summary *summary)
{
    enum layer layer = (enum layer)summary->row.layer;
    add_row_fields(fields, table_for(TABLE_ACCESS, layer), &summary->own, layer);
    EACH_LAYER_DOWNWARDS(caller) {
        if (!has_layer(layer_callees(caller), layer))
            continue;
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            add_number_field(fields, flow_name(caller, direction), UNIT_BYTES,
                             summary->moved_for[caller][direction]);
    }
}

void add_metric_fields(struct fields *fields, const struct metrics *metrics, unsigned wanted)
{
    EACH_METRIC(metric) {
        if (is_among(wanted, metric))
            add_number_field(fields, metric_kinds[metric].key, metric_kinds[metric].unit,
                             has_metric(metrics, metric) ? metrics->values[metric] : UNKNOWN);
    }
}

void add_submission_fields(struct fields *fields, const struct submission_row *row)
{
    add_text_field(fields, "user", row->user.text);
    add_number_field(fields, "uid", UNIT_CODE, row->uid);
    add_text_field(fields, "scheduler", row->scheduler.text);
    add_text_field(fields, "scheduler_job", row->job.text);
    add_text_field(fields, "scheduler_step", row->step.text);
    add_text_field(fields, "array_job", row->array_job.text);
    add_text_field(fields, "array_task", row->array_task.text);
    add_text_field(fields, "name", row->name.text);
    add_number_field(fields, "restarts", UNIT_COUNT, row->job.text[0] ? row->restarts : UNKNOWN);
}

void add_job_fields(struct fields *fields, const struct analysis *analysis)
{
    const struct profile *profile = &analysis->profile;
    const struct participants *job = &profile->participants;
    add_text_field(fields, "command", job_command(profile));
    add_number_field(fields, "processes", UNIT_COUNT, job->processes);
    add_number_field(fields, "ranks", UNIT_COUNT, job->ranks);
    add_number_field(fields, "hosts", UNIT_COUNT, job->hosts);
    add_flag_field(fields, "complete", participants_is_complete(job));
    add_number_field(fields, "exit_status", UNIT_CODE, job->exit_status);
    add_number_field(fields, "as_of", UNIT_DATE, job->copied ? job->copied : UNKNOWN);
    add_number_field(fields, "stale_seconds", UNIT_DURATION,
                     job->copied ? job->copy_interval : UNKNOWN);
    add_submission_fields(fields, &job->submission);
    add_number_field(fields, "started", UNIT_DATE, job->started);
    add_number_field(fields, "seconds", UNIT_DURATION, job->duration);
    add_number_field(fields, "io_seconds", UNIT_DURATION,
                     time_if_known(&analysis->validation, profile->elapsed.longest));
    add_text_field(fields, "source", job->source);
}

void add_rank_fields(struct fields *fields, const struct participants *participants,
                     uint64_t job_rank)
{
    add_number_field(fields, "rank", UNIT_CODE, rank_in_step(participants, job_rank));
    add_number_field(fields, "step", UNIT_CODE, step_number(participants, job_rank));
}

void add_file_fields(struct fields *fields, const struct profile_file *file)
{
    static const char *const kinds[FILE_KINDS] = {"absent", "regular", "directory",
                                                  "device", "other",   "pool"};
    const struct brief_file_row *row = &file->row;
    add_text_field(fields, "host", file->host);
    add_text_field(fields, "kind", kinds[row->kind < FILE_KINDS ? row->kind : FILE_OTHER]);
    add_text_field(fields, "role", role_key(file));
    add_flag_field(fields, "removed", row->flags & FILE_REMOVED);
    add_text_field(fields, "mount_point", row->mount_point.text);
    add_text_field(fields, "file_system", row->file_system.text);
    add_number_field(fields, "block_size", UNIT_BYTES, row->block_size ? row->block_size : UNKNOWN);
}

void add_dataset_fields(struct fields *fields, const union dataset_rows *dataset)
{
    enum layer layer = (enum layer)dataset->dataset.layer;
    add_text_field(fields, "name", dataset->dataset.name.text);
    add_text_field(fields, "layer", layer_key(layer));
    add_row_fields(fields, table_for(TABLE_DATASET, layer), dataset, layer);
}

void add_line_fields(struct fields *fields, const struct site *site)
{
    enum layer layer = (enum layer)site->row.layer;
    add_text_field(fields, "layer", layer_key(layer));
    add_text_field(fields, "module", site->row.module.text);
    add_number_field(fields, "address", UNIT_CODE, site->row.address);
    add_row_fields(fields, TABLE_SITE, &site->row, layer);
    add_number_field(fields, "other_calls", UNIT_COUNT, site->other_calls);
}

void add_site_fields(struct fields *fields, const struct site *site)
{
    add_line_fields(fields, site);
    add_text_field(fields, "dataset", site->row.dataset.text);
    add_text_field(fields, "call", site->call);
}

void add_advice_fields(struct fields *fields, const struct finding *finding)
{
    add_text_field(fields, "id", finding->id);
    add_text_field(fields, "severity", severity_key(severity_of(finding)));
    add_number_field(fields, "seconds", UNIT_DURATION,
                     is_advice(finding) ? finding->time : UNKNOWN);
    add_text_field(fields, "path", finding->path);
    add_text_field(fields, "host", finding->host);
    add_number_field(fields, "files", UNIT_COUNT,
                     is_about_capture(finding) ? UNKNOWN : finding->files);
    add_number_field(fields, "step", UNIT_CODE, finding->step);
    add_text_field(fields, "dataset", finding->dataset);
    add_number_field(fields, "datasets", UNIT_COUNT,
                     is_advice(finding) ? finding->datasets : UNKNOWN);
    add_text_field(fields, "site", finding->site);
    add_text_field(fields, "region", finding->region);
    add_text_field(fields, "command", finding->command);
}

void add_wording_fields(struct fields *fields, text_store *texts, const struct finding *finding)
{
    add_text_field(fields, "evidence", finding_evidence(texts, finding));
    add_text_field(fields, "fix", finding_fix(texts, finding));
    add_text_field(fields, "cause", finding->cause);
}

enum layer_state state_in_file(const struct validation *validation, const struct summary *summary,
                               enum layer layer)
{
    if (has_layer(summary->missed, layer))
        return STATE_MISSED;
    return has_layer(partial_layers(validation, summary->file), layer) ? STATE_PARTIAL
                                                                       : STATE_CAPTURED;
}
