#include "reduce/roles.h"
#include "tools/analysis/advice.h"
#include "tools/analysis/ledger.h"
#include "tools/format/words.h"
#include "tools/render/report.h"
#include "tools/render/verdict_output.h"

static const unsigned all_layers = ALL_LAYERS;

static void write_job(struct json *json, const struct analysis *analysis)
{
    LOCAL_POOL(texts);
    const struct profile *profile = &analysis->profile;
    const struct roster *roster = &profile->roster;
    json_object(json, "job");
    json_text(json, "command", job_command(profile));
    json_number(json, "processes", roster->processes);
    json_number(json, "ranks", roster->ranks);
    json_number(json, "hosts", roster->hosts);
    json_bool(json, "complete", roster_is_complete(roster));
    json_seconds(json, "started", roster->started);
    json_seconds(json, "seconds", roster->duration);
    json_object(json, "layers");
    EACH_LAYER(layer)
        json_text(json, layer_key(layer), state_key(analysis->verdict.states[layer]));
    json_end(json);
    json_array(json, "missing_ranks");
    EACH(rank, roster->missing_ranks)
        json_number(json, NULL, *rank);
    json_end(json);
    json_array(json, "cut_short");
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        const struct log_process *process = &profile->log->processes.items[i];
        if (roster->is_folded[i] || !how_cut_short(&process->row))
            continue;
        json_object(json, NULL);
        json_text(json, "program", process->row.program.text);
        json_text(json, "host", process->row.host.text);
        json_number(json, "pid", process->row.pid);
        json_number(json, "rank", rank_of(&process->row));
        json_text(json, "how", how_cut_short(&process->row));
        json_text(json, "inside", pending_text(texts, process));
        json_end(json);
    }
    json_end(json);
    json_array(json, "notes");
    EACH(note, analysis->verdict.notes)
        json_text(json, NULL, *note);
    json_end(json);
    json_end(json);
}

static void write_extreme(struct json *json, const char *key, const struct share *share)
{
    if (!share) {
        json_text(json, key, NULL);
        return;
    }
    json_object(json, key);
    json_number(json, "rank", share->rank);
    json_number(json, "bytes", both_ways(share->bytes));
    json_seconds(json, "seconds", share_time(share));
    json_end(json);
}

static void write_layer(struct json *json, const struct layer_summary *summary, enum layer layer)
{
    json_object(json, layer_key(layer));
    json_row(json, TABLE_ACCESS, &summary->row, 1U << layer);
    json_seconds(json, "own_seconds", own_time(&summary->row));
    json_number(json, "ranks", summary->shares.count);
    json_number(json, "active_ranks", summary->balance.active);
    write_extreme(json, "fastest", summary->balance.fastest);
    write_extreme(json, "slowest", summary->balance.slowest);
    json_real(json, "seconds_variance",
              summary->balance.active ? summary->balance.time_variance : -1);
    json_real(json, "bytes_variance",
              summary->balance.active ? summary->balance.bytes_variance : -1);
    json_end(json);
}

static void write_ledger(struct json *json, const struct summary *summary)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct ledger ledger = ledger_of(summary, direction);
        for (const struct ledger_step *step = ledger.steps; step < ledger.steps + ledger.count;
             step++) {
            json_object(json, NULL);
            json_text(json, "direction", direction == READING ? "read" : "write");
            json_text(json, "from", layer_key(step->from));
            json_text(json, "to", layer_key(step->to));
            json_object(json, "lines");
            for (enum cause cause = 0; cause < CAUSES; cause++) {
                if (step->amounts[cause])
                    json_signed(json, cause_key(cause), step->amounts[cause]);
            }
            json_end(json);
            json_number(json, "total", step->total);
            json_end(json);
        }
    }
}

static void write_details(struct json *json, const struct report *report,
                          const struct summary *summary)
{
    LOCAL_POOL(texts);
    json_array(json, "datasets");
    for (size_t i = 0; has_layer(report->layers, LAYER_HDF5) && i < summary->datasets.count; i++) {
        const struct dataset_row *dataset = &summary->datasets.items[i];
        json_object(json, NULL);
        json_text(json, "name", dataset->name.text);
        json_row(json, TABLE_DATASET, dataset, all_layers);
        json_text(json, "collective_broken_cause",
                  dataset->collective_broken && dataset->collective_broken != UNKNOWN
                      ? broken_cause_text(texts, dataset->broken_causes)
                      : NULL);
        json_end(json);
    }
    json_end(json);
    json_array(json, "sites");
    EACH(site, summary->sites) {
        if (!has_layer(report->layers, (enum layer)site->layer))
            continue;
        json_object(json, NULL);
        json_text(json, "layer", layer_key((enum layer)site->layer));
        json_text(json, "dataset", site->dataset.text[0] ? site->dataset.text : NULL);
        json_text(json, "module", site->module.text[0] ? site->module.text : NULL);
        json_number(json, "address", site->address);
        json_row(json, TABLE_SITE, site, all_layers);
        json_end(json);
    }
    json_end(json);
    json_array(json, "hints");
    for (size_t i = 0; has_layer(report->layers, LAYER_MPIIO) && i < summary->hints.count; i++) {
        json_object(json, NULL);
        json_text(json, "key", summary->hints.items[i].key.text);
        json_row(json, TABLE_HINT, &summary->hints.items[i], all_layers);
        json_end(json);
    }
    json_end(json);
}

static void write_ranks(struct json *json, const struct report *report,
                        const struct profile_file *file)
{
    struct rank_views views = split_by_rank(report->profile, file);
    struct summary summary = {0};
    json_array(json, "per_rank");
    EACH(view, views.files) {
        summarise(&summary, report->profile, view);
        json_object(json, NULL);
        json_number(json, "rank", rank_of(process_of(report->profile, view->members)));
        EACH_LAYER_DOWNWARDS(layer) {
            if (!has_layer(summary.touched & report->layers, layer))
                continue;
            json_object(json, layer_key(layer));
            json_row(json, TABLE_ACCESS, &summary.layers[layer].row, 1U << layer);
            json_end(json);
        }
        json_end(json);
    }
    json_end(json);
    summary_free(&summary);
    rank_views_free(&views);
}

static void write_file(struct json *json, const struct report *report,
                       const struct summary *summary)
{
    static const char *const kinds[] = {"absent", "regular", "directory",
                                        "device", "other",   "pool"};
    const struct file_row *row = &summary->file->row;
    json_object(json, NULL);
    json_text(json, row->kind == FILE_POOL ? "name" : "path", row->path.text);
    json_text(json, "kind", kinds[row->kind]);
    json_text(json, "role", role_key(summary->file->role));
    json_bool(json, "removed", row->flags & FILE_REMOVED);
    json_text(json, "mount_point", row->mount_point.text[0] ? row->mount_point.text : NULL);
    json_text(json, "file_system", row->file_system.text[0] ? row->file_system.text : NULL);
    json_number(json, "block_size", row->block_size ? row->block_size : UNKNOWN);
    json_layers(json, "missed", summary->missed & report->layers);
    json_layers(json, "partial",
                partial_layers(&report->analysis->verdict, summary->file) & report->layers);
    json_object(json, "layers");
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer(summary->touched & report->layers, layer))
            write_layer(json, &summary->layers[layer], layer);
    }
    json_end(json);
    json_array(json, "ledger");
    if (report_has_ledger(report))
        write_ledger(json, summary);
    json_end(json);
    write_details(json, report, summary);
    if (report->shows_ranks)
        write_ranks(json, report, summary->file);
    json_end(json);
}

void report_json(FILE *stream, const struct report *report)
{
    struct json json = json_document(stream, 4);
    struct summary summary = {0};
    write_job(&json, report->analysis);
    for (int pools = false; pools <= true; pools++) {
        json_array(&json, pools ? "pools" : "files");
        EACH(file, report->profile->files) {
            if ((file->role == ROLE_POOL) != pools || !report_shows(report, file))
                continue;
            summarise(&summary, report->profile, file);
            write_file(&json, report, &summary);
        }
        json_end(&json);
    }
    json_end(&json);
    summary_free(&summary);
}
