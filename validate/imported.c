/* The evidence of uncounted I/O in a log that was imported from Darshan.
 *
 * Such a log has none of the evidence that does not depend on hooks. What is left is what it says
 * of its own modules, and files whose records at one layer show that another layer was used too. So
 * it can show that a layer was missed, and never that none was. */
#include "model/imported.h"
#include "base/text.h"
#include "validate/validation.h"

/* The files in which one kind of evidence was found at one layer. */
struct suspects {
    const struct profile_file *first;
    uint64_t files;
    uint64_t bytes;
};

static void add_suspect(struct suspects *suspects, const struct profile_file *file, uint64_t bytes)
{
    if (!suspects->first)
        suspects->first = file;
    suspects->files++;
    suspects->bytes = known_sum(suspects->bytes, bytes);
}

static void report_suspects(struct validation *validation, const char *cause, enum layer layer,
                            struct suspects suspects)
{
    if (!suspects.files)
        return;
    struct finding finding = {"not-recorded",
                              cause,
                              .path = suspects.first->row.path.text,
                              .layer = layer,
                              .figures = FIGURES(AS_TEXT("layer", layer_title(layer)),
                                                 AS_COUNT("others", suspects.files - 1),
                                                 AS_BYTES("lacking", suspects.bytes)),
                              .bytes = suspects.bytes};
    add_finding(validation, finding);
}

/* The bytes that a layer was asked to write, beyond those that POSIX has. Only a layer that hands
 * all its bytes on counts, and only without collective calls, which may merge what ranks write. */
static uint64_t bytes_not_handed_on(const struct profile *profile, const struct profile_file *file,
                                    struct summary *summary)
{
    uint64_t written = file->posix.bytes[WRITING];
    EACH_UPPER_LAYER(layer) {
        uint64_t asked = or_none(file_totals_at(file, layer)->bytes[WRITING]);
        if (!has_layer(layers_with(BY_OFFSET), layer) || asked <= written)
            continue;
        summarise(summary, profile, file);
        if (!written || !summary->layers[layer].row.collective_bytes[WRITING])
            return asked - written;
    }
    return 0;
}

static void examine_imported_files(struct validation *validation, const struct profile *profile)
{
    struct suspects unseen[LAYERS] = {0};
    struct suspects short_of_bytes = {0};
    struct summary summary = SUMMARY_WITHOUT_SITES;
    EACH(file, profile->files) {
        /* A module that ran out of room explains its missing records. */
        layer_set incomplete = file->row.incomplete;
        layer_set missed = layers_out_of_sight(file) & ~file->touched & ~incomplete;
        EACH_LAYER(layer) {
            if (has_layer(missed, layer))
                add_suspect(&unseen[layer], file, UNKNOWN);
        }
        if (!has_layer(file->touched & ~incomplete, LAYER_POSIX))
            continue;
        uint64_t lacking = bytes_not_handed_on(profile, file, &summary);
        if (lacking) {
            add_suspect(&short_of_bytes, file, lacking);
            mark_partial_file(validation, LAYER_POSIX, file);
        }
    }
    summary_free(&summary);
    EACH_LAYER_DOWNWARDS(layer) {
        bool is_by_name = !has_layer(layers_with(BY_OFFSET), layer);
        report_suspects(validation, is_by_name ? "by-name" : "by-upper-layer", layer,
                        unseen[layer]);
    }
    report_suspects(validation, "fewer-bytes", LAYER_POSIX, short_of_bytes);
}

static void report_module(struct validation *validation, const struct profile *profile,
                          const struct module_row *module)
{
    static const char *const causes[] = {[MODULE_INCOMPLETE] = "out-of-room",
                                         [MODULE_ABSENT] = "no-module",
                                         [MODULE_SKIPPED] = "later-module",
                                         [MODULE_SKIPPED_LAYER] = "other-interface",
                                         [MODULE_EXPORTED_IN_PART] = "exported"};
    enum layer layer = (enum layer)__builtin_ctzll(module->layers & ALL_LAYERS);
    struct finding finding = {"not-recorded", causes[module->state], .layer = layer,
                              .figures = FIGURES(AS_TEXT("module", module->name.text),
                                                 AS_TEXT("layer", layer_title(layer))),
                              .bytes = UNKNOWN};
    add_finding(validation, finding);
    /* Each file says whether an incomplete module may lack some of its records. */
    if (module->state == MODULE_INCOMPLETE)
        return;
    mark_partial_anywhere(validation, 1U << layer, NO_RANK);
    for (uint64_t step = 0; step < profile->participants.steps.count; step++)
        validation->partial_in_step[step] |= 1U << layer;
}

static void examine_modules(struct validation *validation, const struct profile *profile)
{
    LOCAL_TEXTS(texts);
    const char *skipped = "";
    module_list modules = modules_of(profile->log);
    EACH(module, modules) {
        if ((module->layers & ALL_LAYERS) && module->state <= MODULE_SKIPPED_LAYER)
            report_module(validation, profile, module);
        else if (module->state == MODULE_INCOMPLETE)
            add_note(validation, INCOMPLETE_TRACE, FIGURES(AS_TEXT("module", module->name.text)));
        else
            skipped =
                format_in(texts, "%s%s%s", skipped, skipped[0] ? ", " : "", module->name.text);
        validation->has_skipped_layer |= module->state == MODULE_SKIPPED_LAYER;
    }
    if (skipped[0])
        add_note(validation, "skipped-modules", FIGURES(AS_TEXT("skipped", skipped)));
    free(modules.items);
}

void examine_imported(struct validation *validation, const struct profile *profile)
{
    add_note(
        validation, "imported",
        FIGURES(AS_TEXT("source", profile->participants.source),
                AS_FLAG("has_whole_seconds", profile->participants.duration % NANOSECONDS == 0),
                AS_FLAG("has_sums", profile->participants.has_summed_rows)));
    examine_modules(validation, profile);
    examine_imported_files(validation, profile);
}
