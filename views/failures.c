#include "views/failures.h"

#include "base/text.h"
#include "findings/wording/wording.h"
#include "model/names.h"

/* Whether a function reads or writes, going by its name. DIRECTIONS if it moves no data. */
static enum direction direction_of(const char *function)
{
    if (matches_any("*write* *put_var*", ' ', function))
        return WRITING;
    return matches_any("*read* *get_var*", ' ', function) ? READING : DIRECTIONS;
}

/* Whether the call failed to open a file that was to be written, and that was never opened. */
static bool is_lost_output(const struct summary *summary, const struct operation_row *row)
{
    const struct brief_file_row *file = &summary->file->row;
    return (file->flags & FILE_WRITABLE) &&
           (file->kind == FILE_ABSENT || file->kind == FILE_REGULAR) &&
           !summary->layers[row->layer].row.opens &&
           matches_any("*open* *creat*", ' ', row->function.text);
}

static bool is_serious(const struct summary *summary, const struct operation_row *row)
{
    const char *function = row->function.text;
    bool is_routine = row->error == EINTR || row->error == EAGAIN || row->error == EEXIST ||
                      row->error == EISDIR || row->error == ENOTSUP;
    if (is_storage_error(row->error))
        return true;
    if (is_routine)
        return false;
    return direction_of(function) != DIRECTIONS || is_lost_output(summary, row) ||
           matches_any("*sync *flush *close *wait*", ' ', function);
}

static bool may_be_a_probe(const struct operation_row *row)
{
    if (row->layer == LAYER_POSIX)
        return row->error == ENOENT || row->error == ENOTDIR || row->error == EEXIST ||
               row->error == EISDIR || row->error == ENOTEMPTY || row->error == ESPIPE ||
               matches_any("*stat*", ' ', row->function.text);
    return matches_any("*open* *exists* *inq* *is_*", ' ', row->function.text);
}

static void add_failure(failure_list *failures, struct map *slots, struct failure failure)
{
    size_t slot = map_intern(slots, hash_text(failure.layer, failure.message), failure.function,
                             failures->count);
    failure.files = files_in(failure.file);
    /* A batch has a like file outside it, which can be named. */
    failure.calls_in_file = failure.file->batch ? 0 : failure.calls;
    if (slot >= failures->count) {
        APPEND(*failures, failure);
        return;
    }
    struct failure *same = &failures->items[slot];
    if (failure.calls_in_file > same->calls_in_file) {
        same->file = failure.file;
        same->site = failure.site;
        same->calls_in_file = failure.calls_in_file;
    }
    same->calls = known_sum(same->calls, failure.calls);
    same->successes = known_sum(same->successes, failure.successes);
    same->files += failure.files;
}

static void add_file(failure_list *failures, struct map *slots, const struct summary *summary,
                     enum layer layer)
{
    static const struct call_path unknown_path;
    const struct access_row *access = &summary->layers[layer].row;
    uint64_t unnamed = or_none(access->failed_calls);
    EACH(operation, summary->call_sites.operations) {
        const struct operation_row *row = &operation->row;
        enum direction direction = direction_of(row->function.text);
        if (row->layer != layer || (row->kind != OPERATION_FAILED && row->kind != OPERATION_PROBE))
            continue;
        unnamed -= LESSER(unnamed, row->calls);
        /* On a descriptor that is no file, only a failed read or write counts. A failed close of
         * one loses nothing. */
        if (row->kind == OPERATION_FAILED &&
            (file_is_in_totals(summary->file) || direction != DIRECTIONS))
            add_failure(failures, slots,
                        (struct failure){layer, row->function.text, row->message.text, row->calls,
                                         direction,
                                         direction == DIRECTIONS ? 0 : access->calls[direction],
                                         .file = summary->file, operation->costliest,
                                         is_serious(summary, row), may_be_a_probe(row)});
    }
    /* These failed calls have no row that names their function. In a pool whose calls are not
     * timed, they may not be the program's. */
    if (unnamed && summary->file->row.kind != FILE_ABSENT && file_is_timed(summary->file))
        add_failure(failures, slots,
                    (struct failure){layer, "", "", unnamed, DIRECTIONS, both_ways(access->calls),
                                     .file = summary->file, .site.path = &unknown_path});
}

static int by_seriousness(const void *a, const void *b)
{
    const struct failure *left = a;
    const struct failure *right = b;
    int order = order_of(right->is_serious, left->is_serious);
    if (!order)
        order = order_of(left->file->role == ROLE_POOL, right->file->role == ROLE_POOL);
    if (!order)
        order = order_of(left->layer, right->layer);
    if (!order)
        order = order_of(right->calls, left->calls);
    if (!order)
        order = strcmp(left->function, right->function);
    return order;
}

failure_list failures_in(const struct report *report)
{
    failure_list failures = {0};
    struct summary summary = SUMMARY_OF_LAYERS;
    struct map slots = {0};
    EACH(file, report->profile->files) {
        bool is_no_file = file->role == ROLE_POOL && file->row.id == POOL_NO_FILE;
        if (!file->has_failures || !(file_is_in_totals(file) || is_no_file) ||
            !report_shows(report, file))
            continue;
        summarise(&summary, report->profile, file);
        EACH_LAYER(layer) {
            if (has_layer(report->layers, layer))
                add_file(&failures, &slots, &summary, layer);
        }
    }
    map_free(&slots);
    summary_free(&summary);
    SORT(failures, by_seriousness);
    return failures;
}

struct finding finding_of_failure(text_store *texts, const struct failure *failure)
{
    struct finding finding = {"failed-calls",
                              .urgency = URGENCY_FAILURE,
                              .path = failure->file->row.path.text,
                              .host = failure->file->host,
                              .files = failure->files,
                              .step = UNKNOWN,
                              .layer = failure->layer,
                              .bytes = UNKNOWN};
    add_figures(
        texts, &finding,
        FIGURES(AS_COUNT("calls", failure->calls), AS_FLAG("is_plural", failure->calls != 1),
                AS_TEXT("layer", layer_title(failure->layer)),
                AS_TEXT("function", failure->function), AS_TEXT("error", failure->message)));
    if (failure->direction != DIRECTIONS && failure->successes)
        add_figures(texts, &finding,
                    FIGURES(AS_COUNT("all_calls", known_sum(failure->calls, failure->successes)),
                            AS_FLAG("is_write", failure->direction == WRITING)));
    return finding;
}

const char *failure_text(text_store *texts, const struct failure *failure)
{
    struct finding finding = finding_of_failure(texts, failure);
    return finding_phrase(texts, &finding, "failure");
}
