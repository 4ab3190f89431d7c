/* A report's page: the answer, and the order of the rest. */
#include "tools/render/report.h"

#include "tools/format/words.h"
#include "tools/render/answer.h"
#include "tools/render/html/sections.h"
#include "tools/render/verdict_output.h"

static const char *extent_text(text_pool *texts, const struct report *report, enum extent extent)
{
    const struct selection *selection = report->selection;
    const char *choice = report_choice(texts, report);
    if (!choice)
        return "";
    if (extent == OF_THE_CHOICE)
        return pool_format(texts, "Only %s", choice);
    return extent == OF_WHOLE_STEPS && report_whole_steps(report) != &report->analysis->profile
               ? pool_format(texts, "All of step %s", count_text(texts, selection->step))
               : "The whole job";
}

void open_section(struct report_page *page, const char *id, const char *title, enum extent extent)
{
    LOCAL_POOL(texts);
    const char *scope = extent_text(texts, page->view->report, extent);
    fprintf(page->page.stream, "<section id=%s><h2>%s</h2>\n", id, title);
    if (scope[0])
        fprintf(page->page.stream, "<p class=scope>%s</p>\n", html(texts, scope));
}

static void html_capture(FILE *stream, const struct view *view)
{
    enum {
        MOST_NOTES = 20
    };
    LOCAL_POOL(texts);
    const struct analysis *analysis = view->report->analysis;
    const struct verdict *verdict = &analysis->verdict;
    bool is_whole = verdict_is_clean(verdict) && roster_is_complete(&analysis->profile.roster);
    html_paragraph(stream, is_whole ? "" : "fault",
                   pool_format(texts, "%s%s",
                               report_choice(texts, view->report) ? "In the whole job: " : "",
                               verdict_sentence(texts, &analysis->profile, verdict)));
    for (size_t i = 0; i < LESSER(verdict->notes.count, MOST_NOTES); i++)
        html_paragraph(stream, "aside", verdict->notes.items[i]);
    if (verdict->notes.count > MOST_NOTES)
        html_paragraph(stream, "aside", "`ioledger check` has more notes.");
}

void html_answer(FILE *stream, const struct view *view, const struct report_page *page)
{
    LOCAL_POOL(texts);
    fprintf(stream, "<p class=lead>%s</p>\n", html(texts, io_sentence(texts, view)));
    if (view->io.time && !view->io.missed)
        fprintf(stream, "<span class=track><i style=\"width:%.1f%%\"></i></span>\n",
                percent_of(view->io.time, view->report->profile->roster.duration));
    fprintf(stream, "<p>%s %s</p>\n", html(texts, rank_sentence(texts, view)),
            html(texts, time_sentence(texts, view)));
    if (failure_sentence(texts, view)[0])
        fprintf(stream, "<p class=fault>%s</p>\n", html(texts, failure_sentence(texts, view)));
    html_chief_concern(stream, view, page);
    html_capture(stream, view);
}

static void html_header(struct report_page *page)
{
    LOCAL_POOL(texts);
    const struct profile *whole = &page->view->report->analysis->profile;
    const char *submission = submission_text(texts, &whole->roster.submission);
    fprintf(page->page.stream, "<header><h1>%s</h1><p>%s; started %s%s%s</p><nav></nav></header>\n",
            html(texts, job_command(whole)), job_outline(texts, whole),
            date_text(texts, whole->roster.started, "%F %H:%M %Z"), submission[0] ? "; " : "",
            html(texts, submission));
}

static void html_layers(struct report_page *page)
{
    LOCAL_POOL(texts);
    const struct view *view = page->view;
    const struct verdict *verdict = &view->report->analysis->verdict;
    struct grid grid = {"totals", "layers"};
    grid_add_columns(&grid, " Layer| State");
    grid_add_figure_columns(&grid, LISTED_FIGURES);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer(view->report->layers, layer) || !verdict_lists(verdict, layer) ||
            !grid_offer(&grid))
            continue;
        grid_text(&grid, layer_title(layer));
        grid_text(&grid, state_key(verdict->states[layer]));
        grid_figures(&grid, &view->layers[layer], LISTED_FIGURES);
    }
    open_section(page, "layers", "Layers", OF_THE_CHOICE);
    grid_embed(&page->page, &grid, SMALL_GRID);
    grid_free(&grid);
    html_paragraph(page->page.stream, "aside",
                   "A time is summed over ranks and threads, and includes the layers below. A "
                   "bandwidth is the bytes over the slowest rank's time in those calls, with its "
                   "flushes and syncs for writes.");
    if (view->excluded.own_time)
        html_paragraph(page->page.stream, "aside",
                       "Excluded files are in this table, and in no chart.");
    const char *folded = folded_text(texts, view->beside);
    if (folded)
        html_paragraph(page->page.stream, "aside", pool_format(texts, "Folded away: %s.", folded));
    fputs("</section>\n", page->page.stream);
}

void report_html(FILE *stream, const struct view *view)
{
    struct report_page page = {.view = view};
    page_open(&page.page, job_command(&view->report->analysis->profile));
    number_files(&page);
    html_header(&page);
    open_section(&page, "answer", "Summary", OF_THE_CHOICE);
    html_answer(page.page.stream, view, &page);
    fputs("</section>\n", page.page.stream);
    html_other_concerns(&page);
    html_layers(&page);
    html_failures(&page);
    html_timeline(&page);
    html_time_parts(&page);
    html_ranks(&page);
    html_request_sizes(&page);
    html_files(&page);
    page_close(&page.page, stream);
    free(page.files.items);
    map_free(&page.numbers);
    grid_free(&page.names);
}
