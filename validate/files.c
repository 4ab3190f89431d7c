/* The evidence of uncounted I/O that points at a file: how it was used, how long it became, and
 * whether the bytes that an upper layer wrote reached POSIX. */
#include "base/sys.h"
#include "validate/analysis.h"
#include "validate/layer.h"

/* The ways of moving a file's data without a call that can be counted. */
static const struct {
    uint64_t flag;
    const char *id;
} bypasses[] = {
    {FILE_RAW_CALLS, "raw-system-calls"},
    {FILE_MAPPED, "mapped-file"},
    {FILE_KERNEL_AIO, "kernel-aio"},
    {FILE_STREAM, "stdio-on-imports"},
};

static void add_file_finding(struct validation *validation, const struct profile *profile,
                             const struct profile_file *file, struct finding finding)
{
    finding.path = file->row.path.text;
    finding.host = file->host;
    for (size_t i = 0; i < file->use_count; i++)
        APPEND(finding.ranks, rank_of(profile, &file->uses[i]));
    add_finding(validation, finding);
}

static void examine_bypasses(struct validation *validation, const struct profile *profile,
                             const struct profile_file *file)
{
    uint64_t growth = unexplained_growth(file);
    for (size_t i = 0; i < COUNT_OF(bypasses); i++) {
        struct finding finding = {bypasses[i].id, .layer = LAYER_POSIX,
                                  .figures = FIGURES(AS_BYTES("growth", growth),
                                                     AS_BYTES("mapped", file->mapped_bytes),
                                                     AS_FLAG("has_bounds", file->has_mapped_bytes)),
                                  .bytes = growth ? growth : UNKNOWN};
        if (file->row.flags & bypasses[i].flag)
            add_file_finding(validation, profile, file, finding);
    }
}

/* The lowest upper layer that wrote bytes which POSIX never saw, and how many. */
static uint64_t bytes_lost_below(const struct profile *profile, const struct profile_file *file,
                                 enum layer *writer)
{
    if (file->posix.bytes[WRITING] || file->row.kind != FILE_REGULAR)
        return 0;
    EACH_UPPER_LAYER(layer) {
        uint64_t owed = file_totals_at(file, layer)->bytes[WRITING];
        if (!owed)
            continue;
        if (layer_validations[layer]->bytes_owed) {
            struct summary summary = SUMMARY_WITHOUT_SITES;
            summarise(&summary, profile, file);
            owed = layer_validations[layer]->bytes_owed(&summary);
            summary_free(&summary);
        }
        *writer = layer;
        return owed;
    }
    return 0;
}

/* Sizes and bytes can be compared only once every process has finished its calls, and none was out
 * of sight. */
static void examine_balance(struct validation *validation, const struct profile *profile,
                            const struct profile_file *file)
{
    uint64_t growth = unexplained_growth(file);
    enum layer writer = LAYER_POSIX;
    uint64_t from_above = file->has_skipped_layer ? 0 : bytes_lost_below(profile, file, &writer);
    if (from_above) {
        struct finding finding = {"nothing-below", .layer = LAYER_POSIX,
                                  .figures = FIGURES(AS_TEXT("writer", layer_title(writer)),
                                                     AS_BYTES("written", from_above)),
                                  .bytes = from_above};
        add_file_finding(validation, profile, file, finding);
    } else if (growth) {
        struct finding finding = {
            "unexplained-growth", .layer = LAYER_POSIX,
            .figures = FIGURES(AS_BYTES("size", file->row.final_size), AS_BYTES("growth", growth)),
            .bytes = growth};
        add_file_finding(validation, profile, file, finding);
    }
}

static void examine_unsized(struct validation *validation, const struct profile *profile,
                            const struct profile_file *file, enum layer layer)
{
    if (!file_totals_at(file, layer)->unsized)
        return;
    struct finding finding = {"unknown-size", .layer = layer,
                              .figures =
                                  FIGURES(AS_COUNT("calls", file_totals_at(file, layer)->unsized)),
                              .bytes = UNKNOWN};
    add_file_finding(validation, profile, file, finding);
}

static bool is_all_in_sight(const struct profile *profile)
{
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        if (has_layer(profile->processes[i].blocked, LAYER_POSIX) ||
            (profile->log->processes.items[i].row.flags & (PROCESS_LOST_CALLS | PROCESS_SANDBOXED)))
            return false;
    }
    return participants_is_complete(&profile->participants) && !profile->participants.source;
}

void examine_files(struct validation *validation, const struct profile *profile)
{
    bool can_balance = is_all_in_sight(profile);
    uint64_t clones = 0;
    EACH(file, profile->files) {
        if (file->role == ROLE_POOL && file->row.id == POOL_EXCLUDED)
            add_note(validation, "excluded-files", NULL);
        EACH_UPPER_LAYER(layer)
            examine_unsized(validation, profile, file, layer);
        if (file->role != ROLE_DATA)
            continue;
        bool is_storage = file->row.kind == FILE_REGULAR || file->row.kind == FILE_DEVICE;
        if (is_storage && (file->row.flags & FILE_BYPASSED))
            examine_bypasses(validation, profile, file);
        else if (can_balance)
            examine_balance(validation, profile, file);
        clones += (file->row.flags & FILE_CLONED) != 0;
    }
    if (clones)
        add_note(validation, "cloned-files", FIGURES(AS_COUNT("files", clones)));
}
