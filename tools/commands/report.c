/* `ioledger report`: shows a log as text, JSON, CSV, counters or a page.
 *
 * The options become a `struct report` (views/report.h), with a profile of its own if only some
 * steps or ranks are chosen, and one of the renderers prints it. --table instead goes through the
 * public library, as any other client would. */
#include "tools/render/report.h"

#include "base/output.h"
#include "library/handles.h"
#include "model/names.h"
#include "model/regions.h"
#include "tools/command.h"
#include "tools/render/groups.h"
#include "tools/render/table_csv.h"
#include "tools/render/words.h"

/* What --rank chooses from, for a message. */
static const char *rank_scope_text(const struct participants *participants, uint64_t step)
{
    if (!has_several_steps(participants))
        return "the job";
    return step == ALL_STEPS ? "the largest step" : "the step";
}

/* Adds the ranges of `list`, which may be NULL, to the selection. Returns false after a
 * complaint. */
static bool parse_ranks(const char *list, const struct participants *participants,
                        struct selection *selection)
{
    LOCAL_TEXTS(texts);
    uint64_t ranks = 0;
    if (list && participants->has_summed_rows) {
        complain("--rank cannot be used on this log: of the files that all ranks used, Darshan "
                 "kept only sums. "
                 "--per-rank shows the other files by rank");
        return false;
    }
    EACH(step, participants->steps) {
        if (selection->step == ALL_STEPS || selection->step == step->number)
            ranks = GREATER(ranks, step->ranks);
    }
    for (const char *at = list; at; at = *at ? at + 1 : NULL) {
        struct rank_range range = {0};
        at = parse_number(at, &range.first);
        range.last = range.first;
        if (at && *at == '-')
            at = parse_number(at + 1, &range.last);
        if (!at || (*at && *at != ',') || range.last < range.first) {
            complain("--rank needs ranks such as 0 or 0-3,8, not '%s'", list);
            return false;
        }
        if (range.first >= GREATER(ranks, 1)) {
            complain("there is no rank %" PRIu64 ": %s has %s", range.first,
                     rank_scope_text(participants, selection->step),
                     counted(texts, ranks, "rank", "ranks"));
            return false;
        }
        APPEND(selection->ranks, range);
    }
    return true;
}

/* The name of an option that was given and is not among `allowed`, or NULL. */
static const char *option_besides(const struct invocation *invocation, const char *allowed)
{
    for (const struct option_spec *spec = invocation->command->options; spec->name; spec++) {
        if (option(invocation, spec->name) && !matches_any(allowed, ' ', spec->name))
            return spec->name;
    }
    return NULL;
}

/* As real_option(), which takes a percentage too. */
static bool seconds_option(const struct invocation *invocation, const char *name, double *seconds)
{
    if (option(invocation, name) && ends_with(option(invocation, name), "%")) {
        complain("--%s needs seconds, and no percentage", name);
        return false;
    }
    return real_option(invocation, name, seconds);
}

static int render_groups(const struct invocation *invocation, const struct report *report)
{
    unsigned kind = 0;
    struct groups groups;
    if (option(invocation, "html") || option(invocation, "counters") || report->shows_ranks)
        return complain("--by does not go with --html, --counters or --per-rank");
    if (!choice_option(invocation, "by", GROUP_KINDS, &kind))
        return STATUS_ERROR;
    if (kind == BY_DATASET && report->region)
        return complain("datasets are not counted by region; the report's lines name them");
    groups_build(&groups, report, kind);
    if (option(invocation, "json"))
        groups_json(stdout, &groups);
    else if (option(invocation, "csv"))
        groups_csv(stdout, &groups);
    else
        groups_text(stdout, report, &groups);
    groups_free(&groups);
    return 0;
}

static int render_window(const struct invocation *invocation, const struct report *report)
{
    LOCAL_TEXTS(texts);
    const char *other = option_besides(invocation, "from to json layer");
    if (other)
        return complain("--from and --to do not go with --%s", other);
    if (report->profile->participants.source && !report->profile->on_timeline)
        return complain("this log of Darshan's has no heat map or whole trace, and so no timeline");
    uint64_t duration = report->profile->participants.duration;
    double end = (double)duration / NANOSECONDS;
    double from = 0;
    double to = end;
    if (!seconds_option(invocation, "from", &from) || !seconds_option(invocation, "to", &to))
        return STATUS_ERROR;
    if (from >= to || from >= end)
        return complain("--from must come before --to, and within the run of %s",
                        time_text(texts, duration));
    (option(invocation, "json") ? window_json : window_text)(
        stdout, report, (uint64_t)(from * NANOSECONDS), (uint64_t)(LESSER(to, end) * NANOSECONDS));
    return 0;
}

/* Returns false after a complaint. */
static bool has_region(const struct profile *profile, const char *name)
{
    region_list regions = regions_of(profile);
    bool is_there = false;
    EACH(region, regions)
        is_there |= same_text(region->name.text, name);
    if (!is_there)
        complain("there is no region '%s': %s", name,
                 regions.count ? "--by region lists them" : "the program marked none");
    free(regions.items);
    return is_there;
}

static int render(const struct invocation *invocation, const struct report *report)
{
    if (option(invocation, "from") || option(invocation, "to"))
        return render_window(invocation, report);
    if (option(invocation, "by"))
        return render_groups(invocation, report);
    if (option(invocation, "csv") || option(invocation, "counters")) {
        (option(invocation, "csv") ? report_csv : report_counters)(stdout, report);
        return 0;
    }
    const char *page = option(invocation, "html");
    struct output output;
    struct error error;
    if (page && !may_write_output(invocation, page))
        return STATUS_ERROR;
    if (page && !output_open(&output, page, OUTPUT_ORDINARY, &error))
        return complain("%s", error.message);
    struct overview overview;
    overview_build(&overview, report);
    if (page)
        report_html(output.stream, &overview);
    else
        (option(invocation, "json") ? report_json : report_text)(stdout, &overview);
    overview_free(&overview);
    if (page && !output_commit(&output, &error))
        return complain("%s", error.message);
    return 0;
}

static int print_table(const struct invocation *invocation)
{
    const char *other = option_besides(invocation, "table columns");
    if (other)
        return complain("--table does not go with --%s", other);
    struct ioledger_error error;
    struct ioledger_log log;
    if (!open_logs(&log.analysis, (const char *const *)invocation->words, invocation->count,
                   EVERY_FILE))
        return STATUS_ERROR;
    struct ioledger_table *table = ioledger_read_table(&log, option(invocation, "table"),
                                                       option(invocation, "columns"), &error);
    analysis_close(&log.analysis);
    if (!table)
        return complain("%s", error.message);
    print_table_csv(stdout, table);
    ioledger_free_table(table);
    return 0;
}

static int run(struct invocation *invocation)
{
    if (option(invocation, "table"))
        return print_table(invocation);
    if (option(invocation, "columns"))
        return complain("--columns goes only with --table");
    struct analysis analysis = {0};
    struct report report = whole_report(&analysis);
    report.path_pattern = option(invocation, "path");
    report.region = option(invocation, "region");
    report.shows_ranks = option(invocation, "per-rank");
    report.shows_all = option(invocation, "all");
    int forms = !!option(invocation, "json") + !!option(invocation, "csv") +
                !!option(invocation, "counters") + !!option(invocation, "html");
    if (forms > 1)
        return complain("choose one of --json, --csv, --counters and --html");
    const char *layers = option(invocation, "layer");
    struct error error;
    if (layers && !parse_layers(layers, &report.layers, &error))
        return complain("%s", error.message);
    /* Without options, a report names only the first few files. */
    enum detail detail = option_besides(invocation, "") ? EVERY_FILE : BATCHES_SUMMED;
    if (!whole_option(invocation, "top", &report.most_files) ||
        !open_logs(&analysis, (const char *const *)invocation->words, invocation->count, detail))
        return STATUS_ERROR;

    struct selection selection = {0};
    struct profile chosen = {0};
    struct log of_region = {0};
    int status = STATUS_ERROR;
    if (step_option(invocation, &analysis, &selection.step) &&
        parse_ranks(option(invocation, "rank"), &analysis.profile.participants, &selection) &&
        (!report.region || has_region(&analysis.profile, report.region))) {
        if (selection.ranks.count || selection.step != ALL_STEPS)
            report.selection = &selection;
        if (report.region)
            of_region = log_of_region(&analysis.log, report.region);
        if (report.selection || report.region) {
            profile_build(&chosen, report.region ? &of_region : &analysis.log, report.selection);
            report.profile = &chosen;
        }
        status = render(invocation, &report);
    }
    free(selection.ranks.items);
    profile_free(&chosen);
    log_free(&of_region);
    analysis_close(&analysis);
    return status;
}

const struct command report_command = {
    "report",
    "[--json | --csv | --counters | --html FILE] [OPTIONS] LOG...",
    "show bytes and time per file at every layer",
    "Opens with how much of the run was I/O, at what bandwidth, and the finding that matters most. "
    "Then come each file's bytes, calls and times at every layer side by side, with a ledger of "
    "how one layer's "
    "bytes became the next one's, and its datasets and call sites. The text gives the few files "
    "that matter most; the other forms list every file. Several logs are shown as one job, as for "
    "a workflow.",
    "0; 2 on error.",
    1,
    SIZE_MAX,
    {{"json", NULL, "everything, as JSON"},
     {"csv", NULL, "one row for each file and layer"},
     {"counters", NULL, "one counter to a line, for grep"},
     {"html", "FILE", "write a self-contained page"},
     {"table", "NAME",
      "one table as CSV: job, layers, files, datasets, sites, ranks, regions, commands, "
      "directories, workflow, timeline, ledger, findings or notes"},
     {"columns", "NAMES", "only these columns of that table", .separator = ','},
     {"by", "KEY", "give totals by command, directory, dataset or region"},
     {"region", "NAME", "only the calls within this region, as in outer/inner"},
     {"from", "SECONDS", "only each layer's bytes from this time after the start"},
     {"to", "SECONDS", "only each layer's bytes up to this time"},
     {"path", "PATTERN", "only files whose path contains PATTERN, or matches it with * and ?"},
     {"layer", "LAYERS", "only these layers, as in hdf5,mpiio,posix", .separator = ','},
     {"step", "N", "only this launch of a job that has several, from 0"},
     {"rank", "RANKS", "only these ranks of each step, as in 0 or 0-3,8", .separator = ','},
     {"per-rank", NULL, "give each rank's bytes, calls and times"},
     {"top", "N", "in text, show N files in full (default: 3, or 10 with --path or --per-rank)"},
     {"all", NULL, "in text and on the page, hide nothing"}},
    run,
    {{"See where the time went", "ioledger report app.iol"},
     {"Write the report as a web page", "ioledger report --html app.html app.iol"},
     {"Show the HDF5 files, rank by rank", "ioledger report --path '*.h5' --per-rank app.iol"},
     {"Put the datasets in a table", "ioledger report --table datasets app.iol > datasets.csv"}},
};
