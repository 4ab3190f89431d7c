/* The evidence of miscounted I/O that comes from comparing the layers with each other: bytes that a
 * file's ledger leaves unexplained, and calls on which two counts disagree.
 *
 * This runs after all other evidence has been weighed. A layer that is already known to be partial
 * explains any difference in the ledgers above it, and so does a job that was cut short. */
#include "base/text.h"
#include "validate/layer.h"
#include "validate/validation.h"

struct audit {
    struct validation *validation;
    const struct profile *profile;
    layer_set faulty_anywhere; /* layers with earlier findings that name no file */
    layer_set unbalanced;      /* layers that a ledger has been blamed on */
    /* For each layer, its miscounted calls in all files, and the ranks that made them. */
    struct miscount {
        uint64_t missing;
        uint64_t surplus;
        rank_list ranks;
    } miscounts[LAYERS];
};

static void add_ranks(rank_list *ranks, const struct profile *profile,
                      const struct profile_file *file)
{
    for (size_t i = 0; i < file->use_count; i++)
        APPEND(*ranks, rank_of(profile, &file->uses[i]));
}

/* The layer whose count is the smaller. */
static enum layer layer_that_lacks(const struct ledger_section *section)
{
    return section->unexplained > 0 ? section->from : section->to;
}

static void report_section(struct audit *audit, const struct profile_file *file,
                           const struct ledger_section *section, enum direction direction)
{
    bool is_surplus = section->unexplained > 0;
    uint64_t bytes = is_surplus ? (uint64_t)section->unexplained : -(uint64_t)section->unexplained;
    struct finding finding = {"unexplained-bytes",
                              .path = file->row.path.text,
                              .host = file->host,
                              .layer = layer_that_lacks(section),
                              .figures = FIGURES(AS_TEXT("upper", layer_title(section->from)),
                                                 AS_TEXT("lower", layer_title(section->to)),
                                                 AS_BYTES("unexplained", bytes),
                                                 AS_FLAG("is_written", direction == WRITING),
                                                 AS_FLAG("is_surplus", is_surplus)),
                              .bytes = bytes};
    add_ranks(&finding.ranks, audit->profile, file);
    add_finding(audit->validation, finding);
    audit->unbalanced |= 1U << section->from | 1U << section->to;
}

/* Makes at most one finding for each layer of the file. */
static void examine_sections(struct audit *audit, const struct summary *summary, layer_set faulty)
{
    LOCAL_TEXTS(texts);
    layer_set blamed = 0;
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        ledger sections = ledger_of(texts, summary, direction);
        /* A layer with flows to two others has the same unexplained bytes in both sections. */
        layer_set reported = 0;
        EACH(section, sections) {
            layer_set involved = 1U << section->from | layers_below(section->from);
            if (!section->unexplained || section->is_unchecked || (faulty & involved) ||
                has_layer(reported, section->from))
                continue;
            reported |= 1U << section->from;
            if (!has_layer(blamed, layer_that_lacks(section)))
                report_section(audit, summary->file, section, direction);
            blamed |= 1U << layer_that_lacks(section);
        }
        free(sections.items);
    }
}

static void add_miscounts(struct audit *audit, const struct summary *summary, layer_set faulty)
{
    EACH_UPPER_LAYER(layer) {
        struct miscount *miscount = &audit->miscounts[layer];
        uint64_t missing = 0;
        uint64_t surplus = 0;
        if (layer_validations[layer]->miscounted_calls && !has_layer(faulty, layer))
            layer_validations[layer]->miscounted_calls(summary, &missing, &surplus);
        miscount->missing += missing;
        miscount->surplus += surplus;
        if (missing || surplus)
            add_ranks(&miscount->ranks, audit->profile, summary->file);
    }
}

/* A call that moved no bytes below has no known file, so any file may lack some. A finding on a
 * ledger says more, and takes the place of this one. */
static void report_miscounts(struct audit *audit, enum layer layer)
{
    const struct miscount *miscount = &audit->miscounts[layer];
    EACH(rank, miscount->ranks)
        mark_partial_anywhere(audit->validation, 1U << layer, *rank);
    if (!miscount->ranks.count || has_layer(audit->unbalanced, layer)) {
        free(miscount->ranks.items);
        return;
    }
    struct finding finding = {"miscounted-calls", .ranks = miscount->ranks, .layer = layer,
                              .figures = FIGURES(AS_TEXT("layer", layer_title(layer)),
                                                 AS_COUNT("missing", miscount->missing),
                                                 AS_COUNT("surplus", miscount->surplus)),
                              .bytes = UNKNOWN};
    add_finding(audit->validation, finding);
}

void examine_ledgers(struct validation *validation, const struct profile *profile)
{
    if (!participants_is_complete(&profile->participants))
        return;
    struct audit audit = {validation, profile};
    EACH(finding, validation->findings)
        audit.faulty_anywhere |= finding->path ? 0 : 1U << finding->layer;
    struct summary summary = SUMMARY_WITHOUT_SITES;
    EACH(file, profile->files) {
        if (!(file->touched & UPPER_LAYERS))
            continue;
        summarise(&summary, profile, file);
        EACH_UPPER_LAYER(layer) {
            if (has_layer(file->touched, layer) && layer_validations[layer]->add_notes)
                layer_validations[layer]->add_notes(validation, &summary);
        }
        layer_set faulty = audit.faulty_anywhere | validation->partial_everywhere |
                           layers_out_of_sight(file) | layers_with_findings(validation, file);
        add_miscounts(&audit, &summary, faulty);
        if (file->role == ROLE_DATA)
            examine_sections(&audit, &summary, faulty);
    }
    summary_free(&summary);
    EACH_UPPER_LAYER(layer)
        report_miscounts(&audit, layer);
}
