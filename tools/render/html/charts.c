/* The page's bar charts: where the time went, the ranks' times, and the sizes of requests.
 *
 * They are plain HTML and need no script. Each bar has its value beside it, so none depends on
 * colour. */
#include "base/sys.h"
#include "base/text.h"
#include "tools/render/answer.h"
#include "tools/render/html/sections.h"
#include "tools/render/words.h"

enum {
    MOST_LINES = 6,
    MOST_STEPS = 8,
    ALL_RANKS_UP_TO = 16,
    SLOWEST_RANKS = 8,
    MOST_FINDINGS_WITH_RANKS = 50,
};

void html_time_parts(struct report_page *page)
{
    LOCAL_TEXTS(texts);
    const struct overview *overview = page->overview;
    FILE *stream = page->page.stream;
    if (!overview->files.count || !overview->parts.count)
        return;
    open_section(page, "time", "Where the time went", OF_THE_CHOICE);
    fputs("<div class=columns><figure><h3>By layer</h3>\n", stream);
    EACH(part, overview->parts)
        html_bar(stream, part_text(texts, part), percent_of(part->time, overview->summed_time),
                 time_text(texts, part->time));
    fputs("</figure>\n", stream);
    for (size_t i = 0; i < MOST_LINES && costly_line(overview, i); i++) {
        const struct site_row *site = &costly_line(overview, i)->total.row;
        fputs(i ? "" : "<figure><h3>By source line</h3>\n", stream);
        html_bar(stream, site_text(texts, site),
                 percent_of(site->time, GREATER(overview->summed_time,
                                                costly_line(overview, 0)->total.row.time)),
                 time_text(texts, site->time));
    }
    fputs(costly_line(overview, 0) ? "</figure></div>\n" : "</div>\n", stream);
    html_paragraph(stream, "aside",
                   format_in(texts, "Time in calls on data files, summed over %s and threads.",
                             ranks_or_processes(&overview->report->profile->participants)));
    fputs("</section>\n", stream);
}

/* Whether one of the first findings names the rank. */
static bool is_named_in_finding(const struct overview *overview, const struct rank_time *rank)
{
    LOCAL_TEXTS(texts);
    const finding_list *findings = &overview->findings.list;
    const char *name = rank_text(texts, &overview->report->profile->participants, rank->rank);
    for (size_t i = 0; i < LESSER(findings->count, MOST_FINDINGS_WITH_RANKS); i++) {
        const struct figure *number = figure_named(&findings->items[i], "rank");
        const struct figure *step = figure_named(&findings->items[i], "step");
        if (number && step && number->type == FIGURE_NUMBER && step->number == rank->step->number &&
            number->number == rank->rank - rank->step->first)
            return true;
        for (const struct figure *each = findings->items[i].figures; each && each->name; each++) {
            if (each->text && same_text(each->text, name))
                return true;
        }
    }
    return false;
}

struct rank_chart {
    FILE *stream;
    const struct overview *overview;
    uint64_t longest; /* the time that the whole width stands for */
    bool shows_waits;
};

static void rank_bar(const struct rank_chart *chart, const struct rank_time *rank,
                     const char *remark)
{
    LOCAL_TEXTS(texts);
    bool has_host = chart->overview->report->profile->participants.spans_hosts;
    const char *label =
        format_in(texts, "rank %s%s%s%s", number_text(texts, rank->rank - rank->step->first),
                  has_host ? " on " : "", has_host ? rank->host : "", remark);
    if (!chart->shows_waits) {
        html_bar(chart->stream, label, percent_of(rank->time, chart->longest),
                 time_text(texts, rank->time));
        return;
    }
    uint64_t own = rank->time - rank->waited;
    fprintf(
        chart->stream,
        "<div class=\"bar waits\"><span>%s</span><span class=track><i style=\"width:%.1f%%\"></i>"
        "<i class=in-peer style=\"width:%.1f%%\"></i></span><span>%s</span><span>%s</span></div>\n",
        html(texts, label), percent_of(own, chart->longest),
        percent_of(rank->waited, chart->longest), time_text(texts, own),
        time_text(texts, rank->waited));
}

/* What is said after the name of the rank at this place. NULL if the chart leaves the rank out. */
static const char *remark_on_rank(const struct overview *overview, rank_times step, size_t place,
                                  const struct rank_time *late)
{
    const struct rank_time *rank = &step.items[place];
    const uint64_t *job_ranks = overview->report->profile->participants.job_ranks;
    if (rank == late)
        return ", which others waited for";
    if (step.count <= ALL_RANKS_UP_TO || place < SLOWEST_RANKS)
        return "";
    if (place == step.count / 2)
        return ", the median";
    if (place == step.count - 1)
        return ", the shortest";
    if (overview->unfinished.count && job_ranks[overview->unfinished.first] == rank->rank)
        return ", left inside a call";
    return is_named_in_finding(overview, rank) ? ", named in a finding" : NULL;
}

static uint64_t longest_time(rank_times step)
{
    uint64_t longest = 0;
    EACH(rank, step)
        longest = GREATER(longest, rank->time);
    return longest;
}

static void print_step(FILE *stream, const struct overview *overview, rank_times step)
{
    LOCAL_TEXTS(texts);
    struct rank_chart chart = {stream, overview, longest_time(step)};
    EACH(rank, step)
        chart.shows_waits |= rank->waited > chart.longest / 100;
    fputs("<figure>", stream);
    if (has_several_steps(&overview->report->profile->participants))
        fprintf(stream, "<h3>%s</h3>\n", html(texts, step_text(texts, step.items->step)));
    if (chart.shows_waits)
        fputs("<div class=\"bar waits heading\"><span></span><span></span><b class=read>own I/O</b>"
              "<b class=in-peer>waiting</b></div>\n",
              stream);
    const struct rank_time *late = most_awaited_rank(step, 10);
    for (size_t i = 0; i < step.count; i++) {
        const char *remark = remark_on_rank(overview, step, i, late);
        if (remark)
            rank_bar(&chart, &step.items[i], remark);
    }
    if (step.count > ALL_RANKS_UP_TO)
        fprintf(stream, "<figcaption>The %d longest of %s ranks come first.</figcaption>",
                SLOWEST_RANKS, count_text(texts, step.count));
    fputs("</figure>\n", stream);
}

/* Whether a finding names a rank of the step, or the summary may. */
static bool has_named_rank(const struct overview *overview, rank_times step,
                           uint64_t longest_of_job)
{
    EACH(rank, step) {
        if (is_named_in_finding(overview, rank))
            return true;
    }
    return step.items->time == longest_of_job;
}

/* The longest time that the first rank of any step with several ranks has. */
static uint64_t longest_of_first_ranks(rank_times rest)
{
    uint64_t longest = 0;
    while (rest.count) {
        rank_times step = take_step(&rest);
        if (step.count > 1)
            longest = GREATER(longest, step.items->time);
    }
    return longest;
}

void html_ranks(struct report_page *page)
{
    LOCAL_TEXTS(texts);
    FILE *stream = page->page.stream;
    size_t count = 0;
    size_t left_out = 0;
    uint64_t longest = longest_of_first_ranks(page->overview->ranks);
    for (rank_times rest = page->overview->ranks; rest.count;) {
        rank_times step = take_step(&rest);
        if (step.count < 2 || !longest_time(step))
            continue;
        count++;
        if (count > MOST_STEPS && !has_named_rank(page->overview, step, longest)) {
            left_out++;
            continue;
        }
        if (count == 1) {
            open_section(page, "ranks", "Ranks", OF_THE_CHOICE);
            fputs("<div class=columns>\n", stream);
        }
        print_step(stream, page->overview, step);
    }
    if (!count)
        return;
    fputs("</div>\n", stream);
    html_paragraph(stream, "aside",
                   format_in(texts,
                             "Elapsed time in %s on data files. Waiting is for the other ranks, in "
                             "collective calls, and is shown apart where it is known.",
                             page->overview->io.bound & BOUND_AT_LEAST ? "the calls that were seen"
                                                                       : "calls"));
    if (left_out)
        html_paragraph(stream, "left-out",
                       format_in(texts, "For %s, use `--step`.",
                                 counted(texts, left_out, "more step", "more steps")));
    fputs("</section>\n", stream);
}

static void print_sizes(FILE *stream, const struct access_row *row, enum direction direction)
{
    LOCAL_TEXTS(texts);
    if (!or_none(row->calls[direction]))
        return;
    fprintf(stream, "<h4>%s</h4>", direction == WRITING ? "Writes" : "Reads");
    for (unsigned i = 0; i < SIZE_CLASSES; i++) {
        uint64_t calls = row->sizes[direction][i];
        if (calls)
            html_bar(stream, size_class_text(i), percent_of(calls, row->calls[direction]),
                     count_text(texts, calls));
    }
}

void html_request_sizes(struct report_page *page)
{
    FILE *stream = page->page.stream;
    bool is_open = false;
    EACH_LAYER_DOWNWARDS(layer) {
        const struct access_row *row = &page->overview->total.layers[layer].row;
        if (!has_layer(page->overview->report->layers, layer) ||
            !(or_none(row->calls[READING]) || or_none(row->calls[WRITING])))
            continue;
        if (!is_open) {
            open_section(page, "sizes", "Request sizes", OF_THE_CHOICE);
            fputs("<div class=\"columns narrow\">\n", stream);
        }
        is_open = true;
        fprintf(stream, "<figure><h3>%s</h3>\n", layer_title(layer));
        print_sizes(stream, row, WRITING);
        print_sizes(stream, row, READING);
        fputs("</figure>\n", stream);
    }
    fputs(is_open ? "</div></section>\n" : "", stream);
}
