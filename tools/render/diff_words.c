/* The sentences that a comparison opens with, and its table of the whole runs. The text, the JSON
 * and the page all take them from here. */
#include "base/text.h"
#include "tools/render/answer.h"
#include "tools/render/diff.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"

typedef const char *number_words(text_store *texts, uint64_t value);

/* "1.20 s in A and 300 ms in B", or "4 in both". */
static const char *in_each(text_store *texts, number_words *words, uint64_t before, uint64_t after)
{
    if (before == after)
        return format_in(texts, "%s in both", words(texts, before));
    return format_in(texts, "%s in A and %s in B", words(texts, before), words(texts, after));
}

static const char *incomparable_sentence(text_store *texts, const struct comparison *comparison)
{
    const char *reason = "B has failures that A has not";
    for (size_t side = SIDES; side-- > 0;) {
        if (why_incomparable(comparison, side))
            reason = format_in(texts, "%c %s", "AB"[side], why_incomparable(comparison, side));
    }
    return format_in(texts, "The runs cannot be compared, because %s.", reason);
}

const char *verdict_sentence(text_store *texts, const struct comparison *comparison)
{
    static const char *const sentences[] = {
        [VERDICT_NO_CLEAR_CHANGE] = "There is no clear change in the time of I/O from A to B.",
        [VERDICT_FASTER] = "I/O is faster in B than in A.",
        [VERDICT_SLOWER] = "I/O is slower in B than in A.",
    };
    if (comparison->totals.verdict == VERDICT_UNKNOWN)
        return incomparable_sentence(texts, comparison);
    return sentences[comparison->totals.verdict];
}

const char *totals_sentence(text_store *texts, const struct comparison *comparison)
{
    const struct compared_totals *totals = &comparison->totals;
    const struct run_totals *a = &totals->sides[0];
    const struct run_totals *b = &totals->sides[1];
    if (totals->verdict == VERDICT_UNKNOWN)
        return "";
    return format_in(texts,
                     "The run went from %s to %s, and its time %s from %s to %s. The POSIX layer "
                     "moved %s, and its reads and writes numbered %s.",
                     time_text(texts, a->duration), time_text(texts, b->duration),
                     totals->has_around ? "in and around I/O" : "in I/O calls",
                     time_text(texts, judged_time(totals, 0)),
                     time_text(texts, judged_time(totals, 1)),
                     in_each(texts, size_text, a->posix_bytes, b->posix_bytes),
                     in_each(texts, count_text, a->posix_calls, b->posix_calls));
}

static const char *doubt_sentence(enum doubt doubt)
{
    static const char *const sentences[] = {
        [DOUBT_NONE] = "",
        [DOUBT_RUNNABLE] = "Without the waits for a processor, the difference is too small to be "
                           "sure of.",
        [DOUBT_RUN_TIME] = "The run's own time did not follow that change.",
        [DOUBT_NOISE] = "Two runs can differ as much by chance.",
    };
    return sentences[doubt];
}

static const char *unknown_around_sentence(text_store *texts, const struct comparison *comparison)
{
    const struct run_totals *sides = comparison->totals.sides;
    if (comparison->totals.has_around)
        return "";
    size_t side = sides[0].around != UNKNOWN;
    enum sampling obstacle = comparison->overviews[side].around.obstacle;
    const char *where = side ? "B" : "A";
    if (!side && obstacle == comparison->overviews[1].around.obstacle)
        where = "both runs";
    else if (!side && sides[1].around == UNKNOWN)
        where = "B and also in A";
    return format_in(texts,
                     "The time around the calls, as in compressing or formatting text, is left "
                     "out. It is unknown in %s, because %s.",
                     where, why_not_sampled(obstacle));
}

static const char *storage_sentence(text_store *texts, const struct compared_totals *totals,
                                    enum direction direction)
{
    const struct run_totals *sides = totals->sides;
    if (!differ_in_storage(totals, direction))
        return "";
    const char *shares[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        uint64_t moved = sides[side].moved[direction];
        shares[side] = percent_text(texts, LESSER(sides[side].stored[direction], moved), moved);
    }
    if (direction == READING)
        return format_in(texts,
                         "The runs differ in what the page cache held: %s of A's reads came from "
                         "storage, and %s of B's.",
                         shares[0], shares[1]);
    return format_in(texts,
                     "The runs differ in what they left in the page cache: %s of A's writes were "
                     "synced, and %s of B's.",
                     shares[0], shares[1]);
}

const char *changed_time_text(text_store *texts, const struct changed_time *part)
{
    if (part->sides[0] == part->sides[1])
        return NULL;
    if (part->cause)
        return format_in(texts, "%s%s", part->cause->label,
                         part->is_around ? ", around the calls" : "");
    if (part->place.function)
        return format_in(texts, "POSIX %s", part->place.function);
    return part_text(texts, &part->place);
}

static const char *from_to_text(text_store *texts, const struct changed_time *part)
{
    return format_in(texts, "%s, from %s to %s", changed_time_text(texts, part),
                     time_text(texts, part->sides[0]), time_text(texts, part->sides[1]));
}

/* Whether the time grew in calls that may have emptied or removed an earlier run's output. */
static bool may_be_truncation(const struct compared_totals *totals)
{
    const char *function = totals->place.place.function;
    size_t slow = totals->place.sides[1] > totals->place.sides[0];
    const struct run_totals *sides = totals->sides;
    return function && matches_any("open* creat* *truncate* unlink* rename*", ' ', function) &&
           sides[slow].moved[WRITING] &&
           sides[slow].opens_and_syncs <= sides[!slow].opens_and_syncs;
}

static const char *largest_change_sentence(text_store *texts, const struct comparison *comparison)
{
    const struct compared_totals *totals = &comparison->totals;
    uint64_t longer = GREATER(judged_time(totals, 0), judged_time(totals, 1));
    uint64_t shorter = LESSER(judged_time(totals, 0), judged_time(totals, 1));
    bool has_cause = changed_time_text(texts, &totals->cause);
    bool has_place = changed_time_text(texts, &totals->place) && !totals->cause.is_around;
    if (longer - shorter < GREATER(shorter / 4, NANOSECONDS / 1000) || (!has_cause && !has_place))
        return "";

    bool is_summed = false;
    for (size_t side = 0; side < SIDES; side++) {
        uint64_t time = judged_time(totals, side);
        is_summed |= GREATER(totals->cause.sides[side], comparison->overviews[side].summed_time) >
                     time + time / 100;
    }
    const char *text = format_in(texts, "%s largest change is in %s.",
                                 is_summed ? "Summed over processes and threads, the" : "The",
                                 from_to_text(texts, has_place ? &totals->place : &totals->cause));
    if (has_place && has_cause)
        text = format_in(texts, "%s By cause, it is in %s.", text,
                         from_to_text(texts, &totals->cause));
    if (has_place && may_be_truncation(totals))
        text = format_in(texts,
                         "%s That call is slow when it discards a file that is already there, so "
                         "remove the old output before each run.",
                         text);
    return text;
}

diff_remarks remarks_on(text_store *texts, const struct comparison *comparison)
{
    const struct compared_totals *totals = &comparison->totals;
    diff_remarks remarks = {0};
    if (totals->verdict == VERDICT_UNKNOWN)
        return remarks;
    const char *sentences[] = {
        doubt_sentence(totals->doubt),
        largest_change_sentence(texts, comparison),
        storage_sentence(texts, totals, READING),
        storage_sentence(texts, totals, WRITING),
        unknown_around_sentence(texts, comparison),
    };
    for (size_t i = 0; i < COUNT_OF(sentences); i++) {
        if (sentences[i][0])
            APPEND(remarks, sentences[i]);
    }
    return remarks;
}

/* Adds a row, unless neither run has anything to show in it. */
static void add_metric(run_metrics *metrics, const char *label, number_words *words,
                       uint64_t before, uint64_t after)
{
    if (or_none(before) || or_none(after))
        APPEND(*metrics, (struct run_metric){label, words, {before, after}});
}

static void add_elapsed(run_metrics *metrics, const struct comparison *comparison,
                        const char *label, uint64_t before, uint64_t after)
{
    APPEND(*metrics, (struct run_metric){
                         label,
                         time_text,
                         {comparable(comparison, 0, before), comparable(comparison, 1, after)}});
}

static void add_times_in_calls(run_metrics *metrics, text_store *texts,
                               const struct comparison *comparison)
{
    const struct analysis *runs = comparison->runs;
    const struct elapsed *before = &runs[0].profile.elapsed;
    const struct elapsed *after = &runs[1].profile.elapsed;
    const struct run_totals *totals = comparison->totals.sides;
    size_t steps = runs[0].profile.participants.steps.count;
    bool have_ranks = runs[0].profile.participants.ranks && runs[1].profile.participants.ranks;
    add_elapsed(metrics, comparison, "time in I/O calls", totals[0].in_calls, totals[1].in_calls);
    if (or_none(totals[0].runnable) > totals[0].in_calls / 20 ||
        or_none(totals[1].runnable) > totals[1].in_calls / 20)
        add_elapsed(metrics, comparison, "  waiting for a processor", totals[0].runnable,
                    totals[1].runnable);
    if (comparison->totals.has_turns || before->all_steps != before->longest ||
        after->all_steps != after->longest)
        add_elapsed(metrics, comparison,
                    have_ranks ? "  of the slowest rank" : "  of the slowest process",
                    before->longest, after->longest);
    bool have_same_steps = steps > 1 && steps == runs[1].profile.participants.steps.count;
    for (size_t i = 0; have_same_steps && i < LESSER(steps, STEPS_IN_TEXT); i++)
        add_elapsed(metrics, comparison, format_in(texts, "  in step %zu", i), before->by_step[i],
                    after->by_step[i]);
}

run_metrics metrics_of_runs(text_store *texts, const struct comparison *comparison)
{
    run_metrics metrics = {0};
    const struct run_totals *a = &comparison->totals.sides[0];
    const struct run_totals *b = &comparison->totals.sides[1];
    bool is_comparable = comparison->totals.verdict != VERDICT_UNKNOWN;
    /* The run time of a failed run is known, but a change in it would mislead. */
    if (is_comparable)
        add_metric(&metrics, "run time", time_text, a->duration, b->duration);
    add_times_in_calls(&metrics, texts, comparison);
    add_metric(&metrics, "time around the calls", time_text, a->around, b->around);
    if (or_none(a->around) || or_none(b->around))
        add_metric(&metrics, "time in and around I/O", time_text, a->together, b->together);
    /* More bytes in a longer time can be a higher bandwidth, and are no gain. */
    if (or_none(a->application_bandwidth) || or_none(b->application_bandwidth))
        APPEND(metrics, (struct run_metric){"application's bandwidth",
                                            bandwidth_text,
                                            {a->application_bandwidth, b->application_bandwidth},
                                            .hides_change = !is_about_equal(a->application_bytes,
                                                                            b->application_bytes)});
    if (a->application_bytes != a->posix_bytes || b->application_bytes != b->posix_bytes ||
        a->application_calls != a->posix_calls || b->application_calls != b->posix_calls) {
        add_metric(&metrics, "application's bytes", size_text, a->application_bytes,
                   b->application_bytes);
        add_metric(&metrics, "application's calls", count_text, a->application_calls,
                   b->application_calls);
    }
    add_metric(&metrics, "POSIX bytes", size_text, a->posix_bytes, b->posix_bytes);
    add_metric(&metrics, "  read from storage", size_text, a->stored[READING], b->stored[READING]);
    add_metric(&metrics, "  written and synced", size_text, a->stored[WRITING], b->stored[WRITING]);
    add_metric(&metrics, "POSIX reads and writes", count_text, a->posix_calls, b->posix_calls);
    add_metric(&metrics, "POSIX opens and syncs", count_text, a->opens_and_syncs,
               b->opens_and_syncs);
    return metrics;
}
