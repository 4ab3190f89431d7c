#include "validate/validation.h"

#include "base/text.h"
#include "model/summary.h"

const char *state_key(enum layer_state state)
{
    return (const char *const[]){
        "unused", "captured", "partial", "missed", "run-time", "unknown"}[state];
}

static int by_value(const void *a, const void *b)
{
    return order_of(*(const uint64_t *)a, *(const uint64_t *)b);
}

void sort_ranks(rank_list *ranks)
{
    SORT(*ranks, by_value);
    size_t kept = 0;
    EACH(rank, *ranks) {
        if (*rank != NO_RANK && (!kept || ranks->items[kept - 1] != *rank))
            ranks->items[kept++] = *rank;
    }
    ranks->count = kept;
}

static uint64_t file_key(enum layer layer, const char *host)
{
    return hash_text(layer, host ? host : "");
}

void add_finding(struct validation *validation, struct finding finding)
{
    finding = copy_finding(&validation->texts, finding);
    finding.urgency = URGENCY_PARTIAL;
    finding.step = UNKNOWN;
    sort_ranks(&finding.ranks);
    if (finding.path)
        map_intern(&validation->partial_files, file_key(finding.layer, finding.host), finding.path,
                   0);
    APPEND(validation->findings, finding);
}

void mark_partial_file(struct validation *validation, enum layer layer,
                       const struct profile_file *file)
{
    map_intern(&validation->partial_files, file_key(layer, file->host), file->row.path.text, 0);
}

static layer_set *partial_in_step_of(const struct validation *validation, uint64_t job_rank)
{
    return &validation->partial_in_step[LESSER(step_number(validation->participants, job_rank),
                                               validation->participants->steps.count)];
}

void mark_partial_anywhere(struct validation *validation, layer_set layers, uint64_t job_rank)
{
    validation->partial_everywhere |= layers;
    *partial_in_step_of(validation, job_rank) |= layers;
}

void add_finding_at_every_layer(struct validation *validation, const struct profile *profile,
                                struct finding finding)
{
    rank_list ranks = finding.ranks;
    /* With no process in sight, it is not even known which layers there were. */
    layer_set layers =
        profile->participants.processes ? profile->used | ON(POSIX) : layers_with(ALWAYS_LISTED);
    finding.bytes = UNKNOWN;
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer(layers, layer))
            continue;
        finding.layer = layer;
        finding.ranks = (rank_list){0};
        EACH(rank, ranks) {
            APPEND(finding.ranks, *rank);
            mark_partial_anywhere(validation, 1U << layer, *rank);
        }
        add_finding(validation, finding);
    }
    validation->partial_everywhere |= layers;
    free(ranks.items);
}

void add_note(struct validation *validation, const char *id, const struct figure *figures)
{
    struct finding note =
        copy_finding(&validation->texts, (struct finding){id, .figures = figures});
    APPEND(validation->notes, note);
}

void add_note_once(struct validation *validation, const char *id, struct figure name)
{
    EACH(note, validation->notes) {
        if (same_text(note->id, id) && same_text(note->figures->text, name.text))
            return;
    }
    add_note(validation, id, FIGURES(name));
}

/* A layer that has findings was missed if nothing at all was seen of it, and else was partial. */
static void settle_states(struct validation *validation, const struct profile *profile)
{
    layer_set blocked = 0;
    layer_set faulty = 0;
    for (size_t i = 0; i < profile->log->processes.count; i++)
        blocked |= profile->participants.is_hidden[i] ? 0 : profile->processes[i].blocked;
    EACH(finding, validation->findings)
        faulty |= 1U << finding->layer;
    layer_set in_doubt = 0;
    if (profile->participants.source) {
        blocked = ALL_LAYERS;
        in_doubt = layers_with(ALWAYS_LISTED);
    }
    EACH_LAYER(layer) {
        bool is_used = has_layer(profile->used, layer);
        bool is_unseen =
            !is_used && (has_layer(blocked, layer) || !profile->participants.processes);
        if (has_layer(faulty, layer))
            validation->states[layer] = is_unseen ? STATE_MISSED : STATE_PARTIAL;
        else if (is_used)
            validation->states[layer] = STATE_CAPTURED;
        else
            validation->states[layer] = has_layer(in_doubt, layer) ? STATE_UNKNOWN : STATE_UNUSED;
    }
    EACH(finding, validation->findings) {
        if (validation->states[finding->layer] == STATE_MISSED)
            finding->urgency = URGENCY_MISSED;
    }
}

void validate_job(struct validation *validation, const struct profile *profile)
{
    *validation = (struct validation){&profile->participants};
    validation->partial_in_step =
        allocate(profile->participants.steps.count + 1, sizeof(layer_set));
    examine_files(validation, profile);
    if (profile->participants.source) {
        examine_imported(validation, profile);
    } else {
        examine_processes(validation, profile);
        examine_launches(validation, profile);
        examine_ledgers(validation, profile);
    }
    note_endings(validation, profile);
    note_skipped(validation, profile);
    note_regions(validation, profile);
    note_unmatched_patterns(validation, profile->log);
    settle_states(validation, profile);
}

bool validation_is_clean(const struct validation *validation)
{
    return !validation->findings.count;
}

bool step_is_clean(const struct validation *validation, const struct step *step)
{
    bool is_clean = !step->cut_short && !validation->partial_in_step[step->number];
    EACH(finding, validation->findings) {
        EACH(rank, finding->ranks)
            is_clean &= *rank - step->first >= step->ranks;
    }
    return is_clean;
}

layer_set layers_with_findings(const struct validation *validation, const struct profile_file *file)
{
    layer_set layers = 0;
    if (!validation->partial_files.count)
        return 0;
    EACH_LAYER(layer) {
        if (map_get(&validation->partial_files, file_key(layer, file->host), file->row.path.text) !=
            MAP_ABSENT)
            layers |= 1U << layer;
    }
    return layers;
}

layer_set partial_layers(const struct validation *validation, const struct profile_file *file)
{
    layer_set layers =
        layers_out_of_sight(file) | file->row.incomplete |
        (file->is_of_one_step
             ? *partial_in_step_of(validation,
                                   validation->participants->job_ranks[file->uses->process])
             : validation->partial_everywhere);
    return (layers | layers_with_findings(validation, file)) & file->touched;
}

void validation_free(struct validation *validation)
{
    EACH(finding, validation->findings)
        free(finding->ranks.items);
    free(validation->findings.items);
    free(validation->notes.items);
    free(validation->partial_in_step);
    map_free(&validation->partial_files);
    text_store_free(&validation->texts);
}
