/* A report as text, for a terminal.
 *
 * The first screen holds the answer: how much of the run was I/O, where that time went, the finding
 * that matters most, and whether any layer was missed. The few files that matter most follow in
 * full, and some others get one line each. */
#include "base/sys.h"
#include "base/text.h"
#include "findings/wording/wording.h"
#include "model/batches.h"
#include "tools/render/answer.h"
#include "tools/render/call_sites.h"
#include "tools/render/file_text.h"
#include "tools/render/file_words.h"
#include "tools/render/groups.h"
#include "tools/render/report.h"
#include "tools/render/time_words.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"
#include "views/pairing.h"

enum {
    FILES_IN_FULL = 3,
    FILES_ASKED_FOR = 10, /* in full, of those that --path or --per-rank is about */
    FILES_IN_BRIEF = 10,
    GROUPS_IN_BRIEF = 20,
    FEW_FINDINGS = 5,
};

static void print_sentence(FILE *stream, const char *text)
{
    if (text[0])
        print_wrapped(stream, "", 0, text);
}

static void print_finding(FILE *stream, const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    const struct finding *finding = chief_finding(&overview->findings);
    const char *whose = report_choice(texts, overview->report) ? "In the whole job: " : "";
    if (!finding) {
        if (overview->io.time)
            print_wrapped(
                stream, "\n", 0,
                format_in(texts, "%s%s%s", whose, no_finding_sentence(texts, overview),
                          overview->findings.list.count ? " See `ioledger advise`." : ""));
        return;
    }
    fprintf(stream, "\n%s%s [%s]\n", whose, finding->id, weight_text(texts, finding));
    const char *place = place_text(texts, finding, finding->path);
    if (place[0])
        print_wrapped(stream, "  in:", 7, place);
    print_wrapped(stream, "  why:", 7, finding_evidence(texts, finding));
    print_wrapped(stream, "  do:", 7, finding_fix(texts, finding));
    size_t more = overview->findings.advice.advice.count;
    if (is_advice(finding))
        more--;
    if (more)
        fprintf(stream, "  `ioledger advise` has %s more.\n", count_text(texts, more));
}

static void print_totals(FILE *stream, const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    const struct analysis *analysis = overview->report->analysis;
    const struct validation *validation = &analysis->validation;
    fputc('\n', stream);
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer(overview->report->layers, layer) && validation_lists(validation, layer))
            fprintf(stream, "  %s\n",
                    layer_line(texts, layer, validation->states[layer], &overview->layers[layer]));
    }
    if (has_layer(overview->report->layers, LAYER_POSIX))
        print_hidden_line(stream, "  ", overview->non_data);
    print_wrapped(stream, "", 0, validation_sentence(texts, &analysis->profile, validation));
    const struct finding *chief = chief_finding(&overview->findings);
    if (validation->findings.count == 1 && is_about_capture(chief))
        print_notes(stream, validation);
    else
        print_findings(stream, validation, FEW_FINDINGS);
}

static void print_answer(FILE *stream, const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    const struct report *report = overview->report;
    const struct profile *whole = &report->analysis->profile;
    print_wrapped(stream, "", 0, job_command(whole));
    fprintf(stream, "%s\n", job_outline(texts, whole));
    print_sentence(stream, submission_text(texts, &whole->participants.submission));
    const char *choice = report_choice(texts, report);
    if (choice)
        print_wrapped(stream, "Only:", 0, choice);
    fputc('\n', stream);
    print_sentence(stream, hold_up_sentence(texts, overview));
    print_sentence(stream, io_sentence(texts, overview));
    print_sentence(stream, mapped_sentence(texts, overview));
    print_sentence(stream, cache_sentence(texts, overview));
    print_sentence(stream, rank_sentence(texts, overview));
    print_sentence(stream, time_sentence(texts, overview));
    print_sentence(stream, around_sentence(texts, overview));
    print_sentence(stream, failure_sentence(texts, overview));
    print_finding(stream, overview);
    print_totals(stream, overview);
    if (has_several_steps(&whole->participants))
        fputc('\n', stream);
    print_steps(stream, report->analysis, report->shows_all ? SIZE_MAX : STEPS_IN_TEXT);
}

_Static_assert(FILES_IN_FULL + FILES_IN_BRIEF <= LARGEST_KEPT_APART,
               "a report without options names no file of a batch");

static void print_briefly(FILE *stream, const struct report *report, file_list files,
                          uint64_t unlisted)
{
    LOCAL_TEXTS(texts);
    struct summary summary = SUMMARY_OF_LAYERS;
    size_t limit = report->most_files == UNKNOWN ? LESSER(files.count, FILES_IN_BRIEF) : 0;
    bool has_sums = false;
    if (limit)
        fprintf(stream, "\n%-8s%12s%12s%12s  %s\n", "", "written", "read",
                metric_kinds[METRIC_ALL_TIME].label, "other files, at their top layer");
    for (size_t i = 0; i < limit; i++) {
        summarise(&summary, report->profile, files.items[i]);
        has_sums |= times_summed_over(&summary) != NULL;
        layer_set layers = layers_to_show(report, &summary);
        enum layer top = LAYER_POSIX;
        EACH_LAYER(layer) {
            if (has_layer(layers & summary.touched, layer))
                top = layer;
        }
        struct metrics metrics = metrics_of(report->analysis, &summary, top);
        fprintf(stream, "%-8s%12s%12s%12s  %s\n", layer_title(top),
                metric_text(texts, &metrics, metric_for(METRIC_BYTES, WRITING)),
                metric_text(texts, &metrics, metric_for(METRIC_BYTES, READING)),
                metric_text(texts, &metrics, METRIC_ALL_TIME),
                plain(texts, file_title(texts, summary.file)));
    }
    summary_free(&summary);
    if (has_sums)
        fprintf(stream, "Each time is summed over the %s and threads that used the file.\n",
                ranks_or_processes(&report->profile->participants));
    uint64_t left_out = files.count - limit + unlisted;
    if (left_out)
        fprintf(stream, "\n%s not shown: use --top, --path or --all.\n",
                counted(texts, left_out, "more data file is", "more data files are"));
    else if (limit)
        fputs("For one of these in full, use --path.\n", stream);
}

static bool is_chief_file(const struct overview *overview, const struct profile_file *file)
{
    const struct finding *chief = chief_finding(&overview->findings);
    return chief && chief->path == file->row.path.text && chief->host == file->host;
}

static void print_files(FILE *stream, const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    const struct report *report = overview->report;
    bool is_short = report->most_files == UNKNOWN && !report->shows_all && !report->path_pattern &&
                    !report->shows_ranks;
    uint64_t most = report->most_files;
    if (is_short)
        most = FILES_IN_FULL;
    else if (most == UNKNOWN && !report->shows_all)
        most = FILES_ASKED_FOR;
    struct summary summary = {0};
    struct map families = {0};
    file_list others = {0};
    uint64_t unlisted = overview->summed;
    uint64_t shown = 0;
    const char *without_lines = NULL;
    EACH(each, overview->files) {
        const struct profile_file *file = *each;
        bool is_wanted = shown < most;
        /* Where files differ only in their numbers, as by rank or time step, one stands for all.
         * The same goes for a batch, whose most expensive file is no member of it. */
        if (is_wanted && is_short)
            is_wanted = !file->batch &&
                        map_intern(&families, 0, without_numbers(texts, file->row.path.text),
                                   shown) == shown;
        if (!is_wanted && file->role != ROLE_POOL && !(is_short && is_chief_file(overview, file))) {
            if (is_short && file->is_minor)
                unlisted++;
            else
                APPEND(others, file);
            continue;
        }
        summarise(&summary, report->profile, file);
        print_file(stream, report, &summary);
        if (!without_lines)
            without_lines = advice_on_lines(texts, report->profile, &summary);
        shown++;
    }
    print_briefly(stream, report, others, unlisted);
    if (without_lines)
        print_wrapped(stream, "\n", 0, without_lines);
    free(others.items);
    map_free(&families);
    summary_free(&summary);
}

static void print_commands_and_regions(FILE *stream, const struct report *report)
{
    struct groups tables[2];
    tables[0] = (struct groups){BY_COMMAND};
    /* Steps have been listed already. */
    if (!report->profile->participants.ranks)
        groups_of_busy_commands(&tables[0], report);
    groups_build(&tables[1], report, BY_REGION);
    for (struct groups *groups = tables; groups < tables + COUNT_OF(tables); groups++) {
        if (groups->list.count) {
            fputc('\n', stream);
            print_groups(stream, groups, report->shows_all ? SIZE_MAX : GROUPS_IN_BRIEF);
        }
        groups_free(groups);
    }
}

void report_text(FILE *stream, const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    print_answer(stream, overview);
    print_commands_and_regions(stream, overview->report);
    print_files(stream, overview);
    if (overview->hidden)
        print_wrapped(stream, "\n", 0, hidden_files_sentence(texts, overview));
}
