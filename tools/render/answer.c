#include "tools/render/answer.h"

#include "base/sys.h"
#include "base/text.h"
#include "findings/wording/wording.h"
#include "model/names.h"
#include "tools/render/time_words.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"

static const char *excluded_sentence(text_store *texts, const struct overview *overview)
{
    if (!overview->excluded.own_time)
        return "";
    return format_in(texts, " That leaves out the excluded files, in which %s moved.",
                     size_text(texts, both_ways(overview->excluded.bytes)));
}

static const char *no_io_sentence(text_store *texts, const struct overview *overview)
{
    if (!report_choice(texts, overview->report))
        return "No data file was seen to be read or written.";
    if (overview->files.count)
        return "No data file matches.";
    if (has_excluded_files(overview->report->profile))
        return "No file matches. Excluded files have no names.";
    return "No file matches.";
}

/* The application's bytes and bandwidth, and the file system's bytes if those are far from them. */
static const char *moved_text(text_store *texts, const struct overview *overview)
{
    uint64_t posix = overview->io.bytes;
    uint64_t asked = overview->io.application_bytes;
    const char *more = overview->io.bound == BOUND_AT_MOST ? " or more" : "";
    if (!posix && !or_none(asked))
        return "no bytes";
    if (!or_none(asked))
        return format_in(texts, "%s at %s%s, at the POSIX layer", size_text(texts, posix),
                         bandwidth_text(texts, overview->io.bandwidth), more);
    const char *text = format_in(texts, "%s at %s%s", size_text(texts, asked),
                                 bandwidth_text(texts, overview->io.application_bandwidth), more);
    if (posix > asked + asked / 4 || posix < asked - asked / 4)
        text = format_in(texts, "%s, for which the POSIX layer moved %s", text,
                         size_text(texts, posix));
    return text;
}

static const char *walk_sentence(text_store *texts, const struct overview *overview)
{
    const struct posix_row *posix = &overview->total.layers[LAYER_POSIX].own.posix;
    if (!overview->is_mostly_without_data || posix->directory_entries == UNKNOWN)
        return "";
    return format_in(
        texts,
        " Most of that time was on directories and on files in which no data moved. "
        "The job listed %s, and asked about a file %s.",
        counted(texts, posix->directory_entries, "directory entry", "directory entries"),
        counted(texts, posix->stats + posix->lookups, "time", "times"));
}

const char *io_sentence(text_store *texts, const struct overview *overview)
{
    static const char *const bounds[] = {"", "at least ", "at most ", "roughly "};
    const struct report *report = overview->report;
    const char *time = time_text(texts, overview->io.time);
    const char *share =
        percent_text(texts, overview->io.time, report->profile->participants.duration);
    const char *whole = report->selection && report->selection->step != ALL_STEPS ? "step" : "run";
    if (overview->io.missed)
        return format_in(texts, "The time in I/O and its bandwidth are unknown without %s.%s",
                         layers_text(texts, overview->io.missed, layer_title, ", ", " and "),
                         overview->io.time
                             ? format_in(texts, " The calls that were seen took %s, %s of the %s.",
                                         time, share, whole)
                             : "");
    if (!overview->io.time && overview->excluded.own_time)
        return format_in(texts, "All I/O was on excluded files, in which %s moved.",
                         size_text(texts, both_ways(overview->excluded.bytes)));
    if (!overview_has_io(overview) || !overview->io.time)
        return no_io_sentence(texts, overview);
    const char *overlap = overlap_sentence(texts, overview);
    const char *mover = overlap[0] ? format_in(texts, ". %s The calls", overlap) : ", and";
    if (report->profile->participants.source)
        mover = ". The calls that Darshan recorded";
    else if (overview->io.bound & BOUND_AT_LEAST)
        mover =
            format_in(texts, ".%s%s The calls that were counted", overlap[0] ? " " : "", overlap);
    return format_in(texts, "I/O took %s%s, %s of the %s%s moved %s.%s%s",
                     bounds[overview->io.bound], time, share, whole, mover,
                     moved_text(texts, overview), walk_sentence(texts, overview),
                     excluded_sentence(texts, overview));
}

const char *part_text(text_store *texts, const struct time_part *part)
{
    const char *title = layer_title(part->layer);
    if (part->metric == METRIC_OWN_TIME)
        return format_in(texts, part->layer == LAYER_POSIX ? "%s calls" : "%s's own code", title);
    if (part->metric == metric_for(METRIC_TIME, WRITING))
        return format_in(texts, "%s writes", title);
    if (part->metric == metric_for(METRIC_TIME, READING))
        return format_in(texts, "%s reads", title);
    return format_in(texts, "%s open/close/etc.%s", title,
                     part->function ? format_in(texts, " (mostly %s)", part->function) : "");
}

const struct line *costly_line(const struct overview *overview, size_t index)
{
    EACH(line, overview->total.call_sites.lines) {
        if (!has_layer(overview->report->layers, (enum layer)line->total.row.layer))
            continue;
        if (!index)
            return line;
        index--;
    }
    return NULL;
}

/* Completes "Of the time ...": the time that the parts add up to. */
static const char *summed_time_text(const struct overview *overview)
{
    bool has_all_layers = overview->report->layers == ALL_LAYERS;
    if (overview->io.missed)
        return has_all_layers ? "that could be assigned to a layer"
                              : "that could be assigned to the chosen layers";
    if (!has_all_layers)
        return "in the chosen layers alone";
    return overview->unfinished.count ? "in calls that returned" : "in I/O";
}

/* "90% was in HDF5's own code, 10% in POSIX reads" */
static const char *layers_parts_text(text_store *texts, const struct overview *overview)
{
    enum {
        NAMED_PARTS = 3
    };
    const char *text = "";
    for (size_t i = 0; overview_has_io(overview) && i < LESSER(overview->parts.count, NAMED_PARTS);
         i++) {
        const struct time_part *part = &overview->parts.items[i];
        if (part->time != UNKNOWN && part->time >= overview->summed_time / 100)
            text = format_in(texts, "%s%s%s %s %s", text, i ? ", " : "",
                             percent_text(texts, part->time, overview->summed_time),
                             i ? "in" : "was in", part_text(texts, part));
    }
    return text;
}

/* An imported log has each layer's whole time, and does not say how much of it was in the next. */
static const char *whole_times_sentence(text_store *texts, const struct overview *overview)
{
    const char *text = "";
    EACH_LAYER_DOWNWARDS(layer) {
        uint64_t time = overview->layers[layer].values[METRIC_ALL_TIME];
        if (has_layer(overview->report->layers, layer) && or_none(time))
            text = format_in(texts, "%s%s%s at %s", text, text[0] ? ", " : "",
                             time_text(texts, time), layer_title(layer));
    }
    if (!text[0])
        return text;
    return format_in(
        texts, "Summed over the ranks, the calls took %s. A layer's time includes those below it.",
        text);
}

const char *time_sentence(text_store *texts, const struct overview *overview)
{
    bool is_all = !overview->io.missed && overview->report->layers == ALL_LAYERS;
    if (overview->report->profile->participants.source && (overview->total.touched & UPPER_LAYERS))
        return whole_times_sentence(texts, overview);
    const char *text = layers_parts_text(texts, overview);
    if (!text[0])
        return "";
    const struct line *line = costly_line(overview, 0);
    text = format_in(texts, "Of the time %s, %s%s", summed_time_text(overview), text,
                     ends_with(text, ".") ? "" : ".");
    const char *costs = is_all ? costs_text(texts, overview_time(overview)) : "";
    if (costs[0])
        text = format_in(texts, "%s By cause, it went %s.", text, costs);
    /* A line's time includes what its calls did in files that are hidden, and the sum does not. */
    uint64_t at_lines = 0;
    EACH(each, overview->total.call_sites.lines)
        at_lines += or_none(each->total.row.time);
    uint64_t whole = GREATER(overview->summed_time, at_lines);
    uint64_t time = line ? LESSER(line->total.row.time, whole) : 0;
    if (!is_all || overview->unfinished.count || !time || time < whole / 10)
        return text;
    return format_in(texts, "%s The most expensive line is %s, with %s.", text,
                     site_text(texts, &line->total.row), percent_text(texts, time, whole));
}

static const char *rank_and_host(text_store *texts, const struct participants *participants,
                                 const struct rank_time *rank)
{
    const char *name = rank_text(texts, participants, rank->rank);
    return participants->spans_hosts && rank->host[0]
               ? format_in(texts, "%s on %s", name, rank->host)
               : name;
}

static const char *unfinished_sentence(text_store *texts, const struct overview *overview)
{
    const struct profile *profile = overview->report->profile;
    uint64_t rank = profile->participants.job_ranks[overview->unfinished.first];
    return format_in(
        texts, "The time of a call that never returned is not counted: %s%s was inside %s.",
        rank == NO_RANK ? "a process" : rank_text(texts, &profile->participants, rank),
        overview->unfinished.count > 1
            ? format_in(texts, ", one of %s,", count_text(texts, overview->unfinished.count))
            : "",
        pending_text(texts, &profile->log->processes.items[overview->unfinished.first]));
}

const char *rank_sentence(text_store *texts, const struct overview *overview)
{
    const struct participants *participants = &overview->report->profile->participants;
    rank_times step = slowest_step(overview);
    if (overview->unfinished.count)
        return unfinished_sentence(texts, overview);
    if (!step.count)
        return "";
    const struct rank_time *late = late_rank(step);
    if (late)
        return format_in(texts,
                         "The other %s waited %s%s for %s, which came last to collective calls.",
                         step.count > 2 ? "ranks" : "rank",
                         time_text(texts, late->waited_for / (step.count - 1)),
                         step.count > 2 ? " each" : "", rank_and_host(texts, participants, late));
    const struct rank_time *median = &step.items[step.count / 2];
    bool has_waits = step.items->waited + median->waited > (step.items->time + median->time) / 10;
    EACH(rank, step)
        has_waits |= rank->time > step.items->time;
    return format_in(texts, "Longest in I/O%s was %s, with %s; the %s rank spent %s.",
                     has_waits ? ", apart from waits for other ranks," : "",
                     rank_and_host(texts, participants, step.items),
                     time_text(texts, step.items->time - (has_waits ? step.items->waited : 0)),
                     step.count > 2 ? "median" : "other",
                     time_text(texts, median->time - (has_waits ? median->waited : 0)));
}

const char *failure_sentence(text_store *texts, const struct overview *overview)
{
    const struct finding *chief = chief_finding(&overview->findings);
    const char *chief_path = chief && chief->urgency == URGENCY_FAILURE ? chief->path : NULL;
    const struct failure *first = NULL;
    size_t count = 0;
    bool has_failed = or_none(overview->report->profile->participants.exit_status);
    EACH(failure, overview->failures) {
        /* If the command has failed, what it could not find may be why. */
        if (failure->may_be_a_probe && !failure->is_serious && !has_failed)
            continue;
        /* A few calls of unknown kind are most likely probes. */
        if (!failure->function[0] && failure->calls <= failure->successes)
            continue;
        if (failure->file->row.path.text == chief_path)
            continue;
        if (!first)
            first = failure;
        count++;
    }
    if (!first)
        return "";
    return format_in(texts, "%s in %s%s%s.", failure_text(texts, first),
                     base_name(first->file->row.path.text), like_it(texts, first->files),
                     count > 1 ? ", and so did others" : "");
}

const char *no_finding_sentence(text_store *texts, const struct overview *overview)
{
    size_t count = overview->findings.list.count;
    const struct profile *profile = &overview->report->analysis->profile;
    const char *next_step = next_step_sentence(texts, overview);
    const char *text = "Nothing was found to change in the calls that could be examined.";
    if (count)
        text = format_in(texts, "%s would save only a little time.",
                         counted(texts, count, "finding", "findings"));
    else if (profile->participants.source)
        text = "Nothing was found to change, but most rules need more than Darshan records.";
    else if (participants_is_complete(&profile->participants) && !has_excluded_files(profile))
        text = next_step[0] ? "No fault was found in how the calls are made."
                            : "Nothing was found to change.";
    return next_step[0] ? format_in(texts, "%s %s", next_step, text) : text;
}

const char *hidden_files_sentence(text_store *texts, const struct overview *overview)
{
    return format_in(texts,
                     "%s hidden: those of the system, MPI and the launcher, and those in which no "
                     "data moved. Use --all to list them.",
                     counted(texts, overview->hidden, "other file is", "other files are"));
}

/* Two digits, or three where the first is 1. */
static const char *factor_text(text_store *texts, uint64_t thousandths)
{
    int decimals = (thousandths < 2000) + (thousandths < 10000);
    return format_in(texts, "%.*f", decimals, (double)thousandths / 1000);
}

const char *gain_text(text_store *texts, const struct finding *finding)
{
    return format_in(texts, "I/O %s times as fast", factor_text(texts, finding->trial.factor));
}

const char *trial_sentence(text_store *texts, const struct finding *finding)
{
    const struct trial_row *trial = &finding->trial;
    if (!is_measured(finding))
        return trial->outcome ? format_in(texts, "Not measured: %s.", trial->change.text) : "";
    const char *range = "in one round, which may be chance";
    if (trial->rounds > 1)
        range = format_in(texts, "from %s to %s in %s", factor_text(texts, trial->least),
                          factor_text(texts, trial->most),
                          counted(texts, trial->rounds, "round", "rounds"));
    return format_in(texts, "With %s, the I/O is %s times as fast (%s).",
                     trial->change.text[0] ? trial->change.text : "the change",
                     factor_text(texts, trial->factor), range);
}

const char *weight_text(text_store *texts, const struct finding *finding)
{
    const char *label = finding_label(texts, finding);
    if (is_measured(finding))
        return format_in(texts, "%s, measured: %s", label, gain_text(texts, finding));
    if (!finding->time)
        return label;
    return format_in(texts, "%s, could save up to %s", label, time_text(texts, finding->time));
}

const char *place_text(text_store *texts, const struct finding *finding, const char *path)
{
    const char *text = "";
    if (path)
        text = format_in(texts, ", %s%s", path_text(texts, path, finding->host),
                         like_it(texts, finding->files));
    if (finding->dataset)
        text =
            format_in(texts, "%s, %s%s", text, finding->dataset, like_it(texts, finding->datasets));
    if (finding->site)
        text = format_in(texts, "%s, from %s", text, finding->site);
    if (finding->region)
        text = format_in(texts, "%s, in the region %s", text, finding->region);
    return text[0] ? text + strlen(", ") : text;
}
