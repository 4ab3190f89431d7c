#include "tools/render/summary_json.h"

#include "findings/wording/wording.h"
#include "tools/render/json_fields.h"
#include "tools/render/time_words.h"
#include "tools/render/validation_output.h"

static void write_finding(struct json *json, const struct finding *finding)
{
    if (!finding) {
        json_text(json, "finding", NULL);
        return;
    }
    json_object(json, "finding");
    json_text(json, "id", finding->id);
    json_text(json, "command", finding_command(finding));
    json_seconds(json, "seconds", finding->time ? finding->time : UNKNOWN);
    json_text(json, "path", finding->path);
    json_text(json, "host", finding->host);
    json_text(json, "dataset", finding->dataset);
    json_text(json, "site", finding->site);
    json_evidence(json, finding);
    json_end(json);
}

static void write_slowest_rank(struct json *json, const struct overview *overview)
{
    const struct participants *participants = &overview->report->profile->participants;
    rank_times step = slowest_step(overview);
    if (!step.count) {
        json_text(json, "slowest_rank", NULL);
        return;
    }
    const struct rank_time *cause = late_rank(step) ? late_rank(step) : step.items;
    json_object(json, "slowest_rank");
    json_number(json, "rank", rank_in_step(participants, cause->rank));
    json_number(json, "step", cause->step->number);
    json_known_text(json, "host", cause->host);
    json_seconds(json, "seconds", cause->time);
    json_seconds(json, "median_seconds", step.items[step.count / 2].time);
    json_seconds(json, "peer_seconds", cause->waited);
    json_seconds(json, "waited_for_seconds", cause->waited_for);
    json_end(json);
}

static void write_failures(struct json *json, const struct overview *overview)
{
    json_array(json, "failures");
    EACH(failure, overview->failures) {
        json_object(json, NULL);
        json_text(json, "layer", layer_key(failure->layer));
        json_known_text(json, "function", failure->function);
        json_known_text(json, "error", failure->message);
        json_number(json, "calls", failure->calls);
        json_number(json, "files", failure->files);
        json_text(json, "path", failure->file->row.path.text);
        json_end(json);
    }
    json_end(json);
}

static void write_storage(struct json *json, const struct overview *overview)
{
    const struct posix_row *posix = &overview->total.layers[LAYER_POSIX].own.posix;
    bool is_known =
        !state_lacks_figures(overview->layers[LAYER_POSIX].state) && !overview->excluded.own_time;
    json_number(json, "storage_bytes_read", is_known ? posix->storage_bytes : UNKNOWN);
    json_number(json, "synced_bytes", is_known ? posix->synced_bytes : UNKNOWN);
    json_number(json, "mapped_bytes", is_known ? posix->mapped_bytes : UNKNOWN);
    json_number(json, "mapped_storage_bytes_read",
                is_known ? posix->mapped_storage_bytes : UNKNOWN);
    json_seconds(json, "fault_seconds", is_known ? posix->fault_time : UNKNOWN);
}

void json_summary(struct json *json, const struct overview *overview)
{
    static const char *const bounds[] = {"exact", "at-least", "at-most", "rough"};
    LOCAL_TEXTS(texts);
    const struct report *report = overview->report;
    json_object(json, "summary");
    json_text(json, "choice", report_choice(texts, report));
    json_seconds(json, "seconds", report->profile->participants.duration);
    json_seconds(json, "io_seconds", overview->io.missed ? UNKNOWN : overview->io.time);
    json_text(json, "io_seconds_are", overview->io.missed ? NULL : bounds[overview->io.bound]);
    json_number(json, "bytes", overview->io.bytes);
    json_number(json, "bandwidth", overview->io.bandwidth);
    json_number(json, "application_bytes", overview->io.application_bytes);
    json_number(json, "application_bandwidth", overview->io.application_bandwidth);
    json_seconds(json, "any_rank_io_seconds",
                 overview->io.missed ? UNKNOWN : overview->io.any_rank_time);
    json_seconds(json, "held_up_seconds", overview->io.missed ? UNKNOWN : overview->io.held_up);
    json_time_ledger(json, overview_time(overview));
    json_around_io(json, &overview->around);
    json_number(json, "excluded_bytes", both_ways(overview->excluded.bytes));
    json_object(json, "layers");
    EACH_LAYER_DOWNWARDS(layer) {
        if (overview->layers[layer].state == STATE_UNUSED || !has_layer(report->layers, layer))
            continue;
        json_object(json, layer_key(layer));
        json_text(json, "state", state_key(overview->layers[layer].state));
        json_metrics(json, &overview->layers[layer], ALL_METRICS);
        if (layer == LAYER_POSIX)
            write_storage(json, overview);
        json_end(json);
    }
    json_end(json);
    write_slowest_rank(json, overview);
    write_failures(json, overview);
    write_finding(json, chief_finding(&overview->findings));
    json_end(json);
}
