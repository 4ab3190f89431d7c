#include "advise/costs.h"
#include "base/text.h"
#include "findings/cost_kinds.h"

enum { /* in the order of around_activities */
    FORMATTING,
    COMPRESSING,
    IN_BINDINGS,
};

enum {
    MANY_BINDING_CALLS = 200,
    LARGE_CALL = 64 << 10,
};

/* `site` is NULL for calls that have none, and `line` has the sums either way. */
static void add_line(struct line_costs *costs, const struct subject *subject,
                     const struct site *site, const struct line *line, bool is_of_the_file)
{
    const struct site *total = &line->total;
    const struct summary *summary = subject->summary;
    struct finding cost = {"large-cost", .payoff = PAYS_NOWHERE, .is_of_the_file = is_of_the_file};
    set_subject(&cost, subject, site);
    cost.layer = site ? (enum layer)site->row.layer : cost.layer;
    cost.cost = elapsed_time(subject, less(total->row.time, line->time.states[TIME_RUNNABLE]));
    size_t slot = tally_add(&costs->lines, cost, rank_of(subject->profile, summary->file->uses));
    if (slot >= costs->work.count) {
        APPEND(costs->work, (struct line_work){0});
        map_intern(&costs->by_key, cost.line, "", slot);
    }
    struct line_work *work = &costs->work.items[slot];
    time_ledger_add(&work->ledger, &line->time);
    work->ledger.states[TIME_RUNNABLE] = 0;
    work->calls += or_none(both_ways(total->row.calls));
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        work->bytes[direction] += or_none(total->row.bytes[direction]);
    work->other_calls += or_none(total->other_calls);
    work->is_wasteful |= both_ways(summary->layers[LAYER_POSIX].row.bytes) / 2 >
                         both_ways(summary->layers[subject->top].row.bytes);
    work->is_unexamined |= !sees_the_program(subject);
}

void add_line_costs(struct line_costs *costs, const struct subject *subject)
{
    const struct summary *summary = subject->summary;
    time_ledger_add(&costs->ledger, &summary->time.ledger);
    /* Some calls, such as seeks, are too cheap as a rule to be given a site. */
    struct line rest = {.time = summary->time.ledger};
    EACH(line, summary->call_sites.lines) {
        add_line(costs, subject, &line->total, line, line->datasets > 1);
        EACH_TIME_STATE(state)
            take_from(&rest.time.states[state], line->time.states[state]);
        EACH_ACTIVITY(activity)
            take_from(&rest.time.activities[activity], line->time.activities[activity]);
    }
    rest.total.row.time = time_ledger_total(&rest.time);
    if (summary->call_sites.lines.count &&
        rest.time.states[TIME_UNKNOWN] < rest.total.row.time / 2 &&
        rest.total.row.time > MILLISECONDS(1) &&
        rest.total.row.time > time_ledger_total(&summary->time.ledger) / 2)
        add_line(costs, subject, NULL, &rest, true);
}

/* The part of a time in which the job did not wait for a processor. A few short calls say little
 * about the rest of the run. */
static uint64_t without_queueing(const struct line_costs *costs, uint64_t time)
{
    uint64_t in_calls = GREATER(time_ledger_total(&costs->ledger), MILLISECONDS(100));
    return time - part_of(time, costs->ledger.states[TIME_RUNNABLE], in_calls);
}

/* The time of Zarr's own code at this line; 0 if the line calls something else. */
static uint64_t time_in_zarr(const struct line_costs *costs, size_t line)
{
    const char *tool = costs->lines.findings.items[line].tool;
    return tool && same_text(tool, "zarr") ? costs->work.items[line].around[IN_BINDINGS] : 0;
}

/* Blosc compresses in threads of its own, which make no calls and so have no line. The lines that
 * call Zarr share that time as they share Zarr's own. */
static void place_blosc(struct line_costs *costs)
{
    uint64_t unplaced = costs->around[COMPRESSING];
    uint64_t in_zarr = 0;
    for (size_t i = 0; i < costs->work.count; i++) {
        unplaced = less(unplaced, costs->work.items[i].around[COMPRESSING]);
        in_zarr += time_in_zarr(costs, i);
    }
    for (size_t i = 0; i < costs->work.count; i++)
        costs->work.items[i].around[COMPRESSING] +=
            part_of(unplaced, time_in_zarr(costs, i), in_zarr);
}

static bool is_of_statements(const struct finding *line)
{
    return line->layer == LAYER_POSIX && line->language == LANGUAGE_FORTRAN;
}

/* Fortran's statements also read and write strings, between any two calls. So a line keeps only the
 * time that its own bytes can have taken in the library's buffer, which larger calls do not pass.
 */
static void bound_statements(struct line_costs *costs)
{
    enum {
        LARGEST_BUFFER = 128 << 10,
        LONGEST_FOR_A_BYTE = 1000, /* nanoseconds */
    };
    for (size_t i = 0; i < costs->work.count; i++) {
        struct line_work *work = &costs->work.items[i];
        uint64_t bytes = both_ways(work->bytes);
        bool is_buffered = bytes / GREATER(work->calls, 1) <= LARGEST_BUFFER + LARGEST_BUFFER / 8;
        if (is_of_statements(&costs->lines.findings.items[i]))
            work->around[IN_BINDINGS] =
                is_buffered ? LESSER(work->around[IN_BINDINGS], bytes * LONGEST_FOR_A_BYTE) : 0;
    }
}

void finish_line_costs(struct line_costs *costs, const struct profile *profile, uint64_t most)
{
    uint64_t duration = profile->participants.duration;
    costs->duration = without_queueing(costs, duration);
    /* Calls that other threads' work hides cost the job nothing. */
    EACH(line, costs->lines.findings)
        line->cost = part_of(LESSER(line->cost, profile->elapsed.all_steps), most,
                             profile->elapsed.all_steps);
    struct around_io around = around_io_of(profile, NULL);
    uint64_t total = costs_around_calls(&around).total;
    bool is_for_io = around.not_for_io <= total / 2 && !around_rests_on_few_samples(&around);
    uint64_t with_queueing = around.longest;
    around.longest = LESSER(without_queueing(costs, with_queueing), total);
    /* A program that mostly formats text makes few calls, which say little about its waits for a
     * processor. The whole run is then taken to have waited as much as the formatting did. */
    if (is_for_io && with_queueing >= duration / 5)
        costs->duration = LESSER(costs->duration, part_of(duration, around.longest, with_queueing));
    if (is_for_io) {
        for (size_t i = 0; i < AROUND_ACTIVITIES; i++)
            costs->around[i] = part_of(around.longest, or_none(around.times[i]), total);
        EACH(line, around.lines) {
            size_t slot = map_get(&costs->by_key, line_key(&line->place), "");
            for (size_t i = 0; slot != MAP_ABSENT && i < AROUND_ACTIVITIES; i++)
                costs->work.items[slot].around[i] =
                    LESSER(part_of(around.longest, line->times[i], total), costs->around[i]);
        }
    }
    free(around.lines.items);
    place_blosc(costs);
    bound_statements(costs);
}

uint64_t cost_of_line(const struct line_costs *costs, uint64_t line)
{
    size_t slot = map_get(&costs->by_key, line, "");
    return slot == MAP_ABSENT ? 0 : costs->lines.findings.items[slot].cost;
}

static int by_weight(const void *a, const void *b)
{
    return order_of(weight_of(*(struct finding *const *)b), weight_of(*(struct finding *const *)a));
}

/* Whether the finding is about some small calls of a line that mostly moves large pieces. The time
 * around that line's calls is then the large pieces'. */
static bool is_beside_large_calls(const struct finding *finding, const struct line_work *work)
{
    return same_text(finding->id, "small-requests") &&
           both_ways(work->bytes) / GREATER(work->calls, 1) >= LARGE_CALL;
}

void add_time_around(struct line_costs *costs, finding_list findings,
                     bool (*is_a_fault)(const struct finding *))
{
    ARRAY(struct finding *) candidates = {0};
    EACH(finding, findings) {
        if (finding->cuts_around && finding->payoff == PAYS_ANYWHERE)
            APPEND(candidates, finding);
    }
    SORT(candidates, by_weight);
    EACH(candidate, candidates) {
        size_t slot = map_get(&costs->by_key, (*candidate)->line, "");
        if (slot == MAP_ABSENT || is_beside_large_calls(*candidate, &costs->work.items[slot]))
            continue;
        struct line_work left = costs->work.items[slot];
        struct finding with = **candidate;
        for (size_t i = 0; i < AROUND_ACTIVITIES; i++) {
            if (with.cuts_around >> around_activities[i] & 1)
                with.time += take_from(&left.around[i], UINT64_MAX);
        }
        if (!is_a_fault(&with))
            continue;
        for (size_t i = 0; i < AROUND_ACTIVITIES; i++)
            take_from(&costs->around[i], costs->work.items[slot].around[i] - left.around[i]);
        costs->work.items[slot] = left;
        with.time_around = with.time - (*candidate)->time;
        **candidate = with;
    }
    free(candidates.items);
}

void note_copying(const struct line_costs *costs, struct advice_list *list)
{
    EACH(advice, list->advice) {
        size_t slot = map_get(&costs->by_key, advice->line, "");
        const uint64_t *bytes = slot == MAP_ABSENT ? NULL : costs->work.items[slot].bytes;
        if (bytes && bytes[READING] && bytes[READING] == bytes[WRITING] && !advice->tool)
            add_figures(&list->texts, advice, FIGURES(AS_FLAG("is_copied", true)));
    }
}

/* Formatting and compressing are costs of the job, and have a line if most of each was at one. */
static void explain_work_around(const struct line_costs *costs, struct advice_list *list,
                                size_t kind, const char *id)
{
    struct finding advice = {.bytes = UNKNOWN, .step = UNKNOWN};
    uint64_t at_line = 0;
    for (size_t i = 0; i < costs->work.count; i++) {
        if (costs->work.items[i].around[kind] > costs->around[kind] / 2) {
            advice = costs->lines.findings.items[i];
            at_line = costs->work.items[i].around[kind];
        }
    }
    /* Text goes to no file of HDF5's or netCDF's, although it may be made between their calls. */
    if (kind == FORMATTING && advice.layer != LAYER_POSIX)
        advice = (struct finding){.site = advice.site,
                                  .line = advice.line,
                                  .command = advice.command,
                                  .language = advice.language,
                                  .tool = advice.tool,
                                  .bytes = UNKNOWN,
                                  .step = advice.step};
    advice.id = id;
    advice.payoff = PAYS_ANYWHERE;
    advice.cost = 0;
    advice.time = advice.time_around = costs->around[kind];
    advice.figures = NULL;
    add_figures(&list->texts, &advice,
                FIGURES(AS_TIME("time", advice.time),
                        AS_TIME("at_line", at_line < advice.time / 10 * 9 ? at_line : 0)));
    APPEND(list->advice, copy_finding(&list->texts, advice));
}

/* `others` is the time of the smaller costs that make this one large, or 0. */
static void explain_line(struct advice_list *list, struct finding advice,
                         const struct line_work *work, uint64_t others)
{
    struct costs inside = costs_in_calls(&work->ledger);
    const struct cost_kind *kind = inside.count ? inside.items->kind : &state_kinds[TIME_UNKNOWN];
    uint64_t part = part_of(advice.cost, inside.items->time, inside.total);
    uint64_t moving = work->ledger.activities[ACTIVITY_COPYING] +
                      less(work->ledger.states[TIME_BLOCKED], work->ledger.blocked_in_libraries);
    uint64_t in_bindings = work->around[IN_BINDINGS];
    uint64_t mean_size = both_ways(work->bytes) / GREATER(work->calls, 1);
    if (in_bindings > part) {
        kind = &around_kinds[IN_BINDINGS];
        part = in_bindings;
    }
    /* The usual cure for a library's own work is larger calls. */
    bool is_beside_the_point = mean_size >= LARGE_CALL && (kind == &around_kinds[IN_BINDINGS] ||
                                                           kind == &activity_kinds[ACTIVITY_OTHER]);
    advice.cost += in_bindings;
    advice.figures = NULL;
    add_figures(&list->texts, &advice,
                FIGURES(AS_TIME("time", advice.cost), AS_TIME("part", part),
                        AS_TEXT("kind", kind == &state_kinds[TIME_UNKNOWN] ? "" : kind->label),
                        AS_TEXT("next_step",
                                is_beside_the_point ? NULL : next_step_for(kind, &work->ledger)),
                        AS_TIME("others", others), AS_COUNT("calls", work->calls),
                        AS_COUNT("other_calls", work->other_calls),
                        AS_BYTES("bytes", both_ways(work->bytes)),
                        AS_BYTES("mean_size", mean_size)));
    /* Fortran's library gathers small statements into large calls by itself. */
    bool is_in_statements = is_of_statements(&advice);
    bool has_small_calls = work->calls >= MANY_BINDING_CALLS && mean_size <= LARGE_CALL;
    if (part == in_bindings && in_bindings && (has_small_calls || is_in_statements)) {
        advice.id = "small-requests";
        advice.cause = is_in_statements ? "statements" : "bindings";
        advice.payoff = PAYS_ANYWHERE;
        advice.time = advice.time_around = in_bindings;
        advice.cost = 0;
    } else if (mean_size >= LARGE_CALL && !work->is_wasteful && !work->is_unexamined &&
               moving >= inside.total / 3 * 2 && in_bindings <= advice.cost / 3) {
        advice.id = "streaming";
    }
    APPEND(list->advice, copy_finding(&list->texts, advice));
}

/* Takes what a line costs out of the findings' budgets: of those at the line, or else of those on
 * its file, whose calls may be at several lines. Returns what is left of the cost. */
static uint64_t set_against(const struct finding *line, uint64_t cost, finding_list findings,
                            uint64_t *budgets, bool is_by_line)
{
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        bool is_of_its_file =
            finding->path == line->path || (finding->files > 1 && line->files > 1);
        if (is_by_line ? finding->line == line->line : is_of_its_file)
            cost -= take_from(&budgets[i], cost);
    }
    return cost;
}

/* For each line, the part of its cost that no finding could save. The caller frees the array. */
static uint64_t *unexplained_costs(const struct line_costs *costs, finding_list findings,
                                   uint64_t negligible)
{
    const struct finding *lines = costs->lines.findings.items;
    uint64_t *budgets = allocate(findings.count, sizeof *budgets);
    uint64_t *left = allocate(costs->work.count, sizeof *left);
    for (size_t i = 0; i < findings.count; i++)
        budgets[i] = less(weight_of(&findings.items[i]), findings.items[i].time_around);
    for (size_t i = 0; i < costs->work.count; i++)
        left[i] = lines[i].cost;
    for (int is_by_line = true; is_by_line >= false; is_by_line--) {
        for (size_t i = 0; i < costs->work.count; i++) {
            if (left[i] >= negligible)
                left[i] = set_against(&lines[i], left[i], findings, budgets, is_by_line);
        }
    }
    free(budgets);
    return left;
}

void explain_other_costs(const struct line_costs *costs, struct advice_list *list)
{
    uint64_t large = GREATER(costs->duration / 5, MILLISECONDS(50));
    const struct finding *lines = costs->lines.findings.items;
    uint64_t *left = unexplained_costs(costs, list->advice, large / 200);
    uint64_t rest = 0;
    size_t largest = 0;
    for (size_t i = 0; i < costs->work.count; i++) {
        /* A change that saves a third of a line's time explains the line. */
        left[i] = left[i] > lines[i].cost / 3 * 2 ? left[i] : 0;
        left[i] += costs->work.items[i].around[IN_BINDINGS];
        if (left[i] >= large) {
            explain_line(list, lines[i], &costs->work.items[i], 0);
            left[i] = 0;
        }
        rest += left[i];
        largest = left[i] > left[largest] ? i : largest;
    }
    if (rest >= large)
        explain_line(list, lines[largest], &costs->work.items[largest], rest - left[largest]);
    if (costs->around[FORMATTING] >= large)
        explain_work_around(costs, list, FORMATTING, "text-format");
    if (costs->around[COMPRESSING] >= large)
        explain_work_around(costs, list, COMPRESSING, "compression-time");
    free(left);
}

void line_costs_free(struct line_costs *costs)
{
    tally_free(&costs->lines);
    free(costs->work.items);
    map_free(&costs->by_key);
}
