/* The details that the page shows when one file is opened: its calls, ledgers, datasets, call
 * sites, ranks and hints.
 *
 * Each kind of detail is one grid for all files, whose first column is the file's number. The
 * script picks one file's rows out of each. */
#include "base/sys.h"
#include "base/text.h"
#include "hints/hints.h"
#include "model/layer.h"
#include "model/roles.h"
#include "model/site_time.h"
#include "model/source_files.h"
#include "tools/render/call_sites.h"
#include "tools/render/file_words.h"
#include "tools/render/html/sections.h"
#include "tools/render/words.h"
#include "validate/ledger.h"
#include <unistd.h>

enum part {
    FACTS,
    CALLS,
    CAUSES,
    LEDGER,
    DATASETS,
    SITES,
    OPERATIONS,
    RANKS,
    HINTS,
    PARTS
};

enum {
    MOST_RANKS_LISTED = 2000, /* for one file at one layer */
    MOST_FILES_DETAILED = 100 * 1000,
    CALL_METRICS =
        BOTH_WAYS(METRIC_CALLS) | BOTH_WAYS(METRIC_COLLECTIVE_CALLS) | 1 << METRIC_OWN_TIME,
    SHARE_METRICS = BOTH_WAYS(METRIC_BYTES) | BOTH_WAYS(METRIC_CALLS) | BOTH_WAYS(METRIC_TIME) |
                    1 << METRIC_OTHER_TIME | 1 << METRIC_ALL_TIME,
};

static const struct {
    const char *key;
    const char *title;
    const char *main; /* the columns for a narrow screen */
    const char *headings;
    unsigned metrics;
    const char *last_headings;
    bool is_listed; /* whether one table of it for all files is shown too */
} parts[PARTS] = {
    {"facts", "facts", NULL, " What| Is"},
    {"calls", "calls by layer", "Layer|Writes|Reads|Time in this layer alone", " Layer",
     CALL_METRICS, " Most common write size| Most common read size"},
    {"causes", "time by cause", NULL, " Cause|%|#Time"},
    {"ledger", "bytes from layer to layer", NULL, " Bytes| Layer, or cause|%|#Amount"},
    {"datasets", "datasets and variables", "File|Name|Total time|Main cause", " Name| Layer",
     SHARE_METRICS, " Main cause|#POSIX calls| Shape, layout and remarks", true},
    {"sites", "call stacks", "Line, and its callers|Call|Time",
     "=Line, and its callers| Call| Layer|#Bytes|#Calls|#Time| Main cause", .is_listed = true},
    {"operations", "open/close/etc. calls", "File|Function|Calls|Time",
     " Function| Layer| Outcome|#Calls|#Time", .is_listed = true},
    {"shares", "totals by rank", "Rank|Layer|Total time", "#Rank| Layer", SHARE_METRICS},
    {"hints", "hints", NULL, " Hint| Asked for| In effect", .is_listed = true},
};

struct file_details {
    const struct report *report;
    struct grid grids[PARTS];
    const struct summary *summary;
    size_t number;
    layer_set layers;
    struct map stack_slots; /* each stack's index in `stacks`; many files may share one */
    text_store stacks;
    struct source_files sources;
};

/* A part may have an equal share of the room that the parts before it have left. */
static size_t room_for(enum part part, const struct report_page *page)
{
    return page_room(&page->page) / (PARTS - part);
}

static struct file_details *file_details_open(const struct report_page *page)
{
    struct file_details *details = allocate(1, sizeof *details);
    details->report = page->overview->report;
    for (enum part part = 0; part < PARTS; part++) {
        struct grid *grid = &details->grids[part];
        *grid = (struct grid){parts[part].key,
                              parts[part].title,
                              "ioledger report --all --per-rank --path FILE",
                              true,
                              false,
                              &page->names,
                              .main = parts[part].main,
                              .most_room = GREATER(room_for(part, page), 1)};
        grid_add_columns(grid, "@File");
        grid_add_columns(grid, parts[part].headings);
        grid_add_metric_columns(grid, parts[part].metrics);
        grid_add_columns(grid, parts[part].last_headings);
    }
    return details;
}

/* Begins a row for the current file, and returns its grid; or NULL if the grid is full. */
static struct grid *begin_row(struct file_details *details, enum part part)
{
    struct grid *grid = &details->grids[part];
    if (!grid_offer(grid))
        return NULL;
    grid_file(grid, details->number);
    return grid;
}

static void add_fact(struct file_details *details, const char *what, const char *text)
{
    if (!text[0])
        return;
    struct grid *grid = begin_row(details, FACTS);
    if (grid) {
        grid_text(grid, what);
        grid_text(grid, text);
    }
}

/* The ranks that used the file, at the layer that has the most. "" if there are none. */
static const char *users_text(text_store *texts, const struct summary *summary)
{
    const struct layer_summary *busiest = summary->layers;
    EACH_LAYER(layer) {
        if (summary->layers[layer].ranks > busiest->ranks)
            busiest = &summary->layers[layer];
    }
    size_t ranks = busiest->ranks;
    if (busiest->shares.count > MOST_RANKS_LISTED)
        return format_in(texts, "%s ranks, of which the slowest %s are listed; --per-rank has all",
                         count_text(texts, ranks), count_text(texts, MOST_RANKS_LISTED));
    if (ranks > 1)
        return counted(texts, ranks, "rank", "ranks");
    if (ranks && summary->participants->ranks)
        return rank_text(texts, summary->participants, busiest->shares.items->rank);
    return "";
}

static void add_facts(struct file_details *details)
{
    LOCAL_TEXTS(texts);
    const struct summary *summary = details->summary;
    add_fact(details, "Stored", storage_text(texts, summary));
    add_fact(details, "Used by", users_text(texts, summary));
    if (!file_is_in_totals(summary->file))
        add_fact(details, "Role",
                 format_in(texts, "%s, so it is left out of the totals", role_key(summary->file)));
    add_fact(details, "Missed", layers_text(texts, summary->missed, layer_title, ", ", " and "));
    add_fact(details, "Counted only in part",
             layers_text(texts,
                         partial_layers(&details->report->analysis->validation, summary->file) &
                             summary->touched,
                         layer_title, ", ", " and "));
}

static void add_calls(struct file_details *details, enum layer layer)
{
    const struct access_row *row = &details->summary->layers[layer].row;
    struct grid *grid = begin_row(details, CALLS);
    if (!grid)
        return;
    struct metrics metrics = metrics_of(details->report->analysis, details->summary, layer);
    grid_text(grid, layer_title(layer));
    grid_metrics(grid, &metrics, CALL_METRICS);
    grid_text(grid, usual_size_text(row, WRITING));
    grid_text(grid, usual_size_text(row, READING));
}

/* Adds the file's ledger of time, which the script draws as one bar. */
static void add_causes(struct file_details *details)
{
    LOCAL_TEXTS(texts);
    const struct time_ledger *time = &details->summary->time.ledger;
    struct costs costs = costs_in_calls(time);
    if (details->summary->missed || details->report->layers != ALL_LAYERS ||
        time->states[TIME_UNKNOWN] == costs.total)
        return;
    for (const struct cost *cost = costs.items; cost < costs.items + costs.count; cost++) {
        if (cost->time < costs.total / SMALLEST_NAMED_PART)
            return;
        struct grid *grid = begin_row(details, CAUSES);
        if (!grid)
            continue;
        grid_text(grid, cost->kind->label);
        grid_text(grid, format_in(texts, "0 %.1f %s", percent_of(cost->time, costs.total),
                                  cost_class(texts, cost->kind)));
        grid_number(grid, cost->time, time_text(texts, cost->time));
    }
}

/* "copying data, 80%"; "" if there was no time. */
static const char *main_cause_text(text_store *texts, const struct summary *summary,
                                   const struct time_ledger *time)
{
    struct costs costs = costs_in_calls(time);
    if (!costs.total)
        return "";
    if (summary->missed || costs.items->kind == &state_kinds[TIME_UNKNOWN])
        return "unknown";
    return format_in(texts, "%s, %s", costs.items->kind->label,
                     percent_text(texts, costs.items->time, costs.total));
}

static uint64_t size_of(int64_t amount)
{
    return amount < 0 ? -(uint64_t)amount : (uint64_t)amount;
}

/* Where a line's bar begins: at the lower of the sums before and after it. */
static uint64_t base_of(const struct ledger_section *section, size_t line)
{
    uint64_t level = 0;
    for (size_t i = 0; i < line + (section->lines[line].amount < 0); i++)
        level += (uint64_t)section->lines[i].amount;
    return (int64_t)level < 0 ? 0 : level;
}

struct ledger_bars {
    struct file_details *details;
    const char *direction;
    uint64_t peak;
};

/* How the script draws a line of the ledger. */
static const char *flow_class(const struct ledger_line *line)
{
    if (same_text(line->cause.key, "unexplained"))
        return line->amount < 0 ? "removed unexplained" : "added unexplained";
    return line->amount < 0 ? "removed" : "added";
}

static void add_bar(const struct ledger_bars *bars, const char *label, uint64_t base,
                    int64_t amount, const char *class)
{
    bool is_change = !same_text(class, "level");
    LOCAL_TEXTS(texts);
    struct grid *grid = begin_row(bars->details, LEDGER);
    if (!grid)
        return;
    grid_text(grid, bars->direction);
    grid_text(grid, label);
    grid_text(grid, format_in(texts, "%.1f %.1f %s", percent_of(base, bars->peak),
                              percent_of(size_of(amount), bars->peak), class));
    grid_number(grid, size_of(amount),
                is_change ? change_text(texts, amount) : size_text(texts, size_of(amount)));
}

static void add_ledger(struct file_details *details, enum direction direction)
{
    LOCAL_TEXTS(texts);
    struct ledger_bars bars = {details, direction == WRITING ? "written" : "read"};
    ledger sections = short_ledger_of(texts, details->summary, direction);
    EACH(section, sections) {
        for (size_t i = 0; i < section->count; i++)
            bars.peak = GREATER(bars.peak, base_of(section, i) + size_of(section->lines[i].amount));
    }
    EACH(section, sections) {
        if (!section_continues(sections, section) && section->lines[0].amount)
            add_bar(&bars, layer_title(section->from), 0, section->lines[0].amount, "level");
        for (size_t i = 1; i < section->count; i++)
            add_bar(&bars, section->lines[i].cause.text, base_of(section, i),
                    section->lines[i].amount, flow_class(&section->lines[i]));
        add_bar(&bars, layer_title(section->to), 0, (int64_t)section->total, "level");
    }
    free(sections.items);
}

static void add_dataset(struct file_details *details, const union dataset_rows *row,
                        const struct time_ledger *time)
{
    LOCAL_TEXTS(texts);
    const struct dataset_row *dataset = &row->dataset;
    const struct layer_model *own = layer_models[dataset->layer];
    struct grid *grid = begin_row(details, DATASETS);
    if (!grid)
        return;
    struct metrics metrics = dataset_metrics(dataset);
    uint64_t caused = both_ways(dataset->lower_calls[LAYER_POSIX]);
    const char *remark = own->remark_on ? own->remark_on(texts, row) : NULL;
    grid_text(grid, dataset->name.text);
    grid_text(grid, layer_title((enum layer)dataset->layer));
    grid_metrics(grid, &metrics, SHARE_METRICS);
    grid_text(grid, both_ways(dataset->time) == UNKNOWN
                        ? "unknown"
                        : main_cause_text(texts, details->summary, time));
    grid_number(grid, caused, caused ? count_text(texts, caused) : "-");
    grid_text(grid, format_in(texts, "%s%s%s", dataset_form(texts, dataset), remark ? "; " : "",
                              remark ? remark : ""));
}

/* Whether the page may quote the program's source files. Whoever makes a page of another user's log
 * may be able to read files that this user may not. */
static bool is_the_readers_own(const struct analysis *analysis)
{
    return analysis->is_readers_file && analysis->profile.participants.submission.uid == getuid();
}

/* The first `frames` frames of a stack, each on a line, with its line of source below it. */
static const char *stack_text(struct file_details *details, const struct call_path *path,
                              size_t frames)
{
    LOCAL_TEXTS(texts);
    size_t slot = map_intern(&details->stack_slots, hash_pair((uintptr_t)path, frames), "",
                             details->stacks.count);
    if (slot < details->stacks.count)
        return details->stacks.items[slot];
    const char *text = "";
    for (size_t i = 0; i < frames; i++) {
        text = format_in(texts, "%s%s%s", text, i ? "\nfrom " : "",
                         plain(texts, frame_text(texts, &path->frames[i])));
        if (!is_the_readers_own(details->report->analysis))
            continue;
        const char *source = source_line(&details->sources, texts, &path->frames[i]);
        if (source)
            text = format_in(texts, "%s\n    %s", text, plain(texts, source));
    }
    return format_in(&details->stacks, "%s", text);
}

/* Adds the row of a site, or of a source line's total if `total` is not NULL. */
static void add_site(struct file_details *details, const struct site *site,
                     const struct line *total)
{
    LOCAL_TEXTS(texts);
    const struct site_row *row = &site->row;
    uint64_t calls = known_sum(both_ways(row->calls), site->other_calls);
    if (!has_layer(details->layers, (enum layer)row->layer))
        return;
    struct grid *grid = begin_row(details, SITES);
    if (!grid)
        return;
    if (site->path->count)
        grid_text(grid, stack_text(details, site->path, total ? 1 : site->path->count));
    else
        grid_text(grid, plain(texts, site_text(texts, row)));
    const char *subject = total ? line_total_text(texts, total) : site_subject(texts, site);
    if (!total && !site->call)
        subject = format_in(texts, "%s%s%s", transfers_text(site), subject[0] ? " " : "", subject);
    grid_text(grid, subject);
    grid_text(grid, layer_title((enum layer)row->layer));
    grid_number(grid, both_ways(row->bytes),
                both_ways(row->bytes) ? size_text(texts, both_ways(row->bytes)) : "-");
    grid_number(grid, calls, count_text(texts, calls));
    grid_number(grid, row->time, time_text(texts, row->time));
    const struct summary *summary = details->summary;
    struct time_ledger time =
        total ? total->time : site_time(site, &summary->call_sites, &summary->time);
    grid_text(grid, main_cause_text(texts, summary, &time));
}

/* Adds the sites, the most expensive first. The total of a source line with several sites stands
 * among them, by its time. */
static void add_sites(struct file_details *details, const struct call_sites *call_sites)
{
    size_t next = 0;
    EACH(site, call_sites->sites) {
        for (; next < call_sites->lines.count; next++) {
            const struct line *line = &call_sites->lines.items[next];
            if (line->total.row.time < site->row.time)
                break;
            if (line->sites > 1)
                add_site(details, &line->total, line);
        }
        add_site(details, site, NULL);
    }
}

static void add_operation(struct file_details *details, const struct operation *operation)
{
    LOCAL_TEXTS(texts);
    const struct operation_row *row = &operation->row;
    if (!has_layer(details->layers, (enum layer)row->layer))
        return;
    struct grid *grid = begin_row(details, OPERATIONS);
    if (!grid)
        return;
    grid_text(grid, row->function.text);
    grid_text(grid, layer_title((enum layer)row->layer));
    grid_text(grid, outcome_text(texts, operation));
    grid_number(grid, row->calls, count_text(texts, row->calls));
    grid_number(grid, row->time, time_text(texts, row->time));
}

static int by_share_time(const void *a, const void *b)
{
    return order_of(share_time(b), share_time(a));
}

static void add_ranks(struct file_details *details, enum layer layer)
{
    LOCAL_TEXTS(texts);
    const struct layer_summary *own = &details->summary->layers[layer];
    ARRAY(struct share) shares = {0};
    EACH(share, own->shares)
        APPEND(shares, *share);
    SORT(shares, by_share_time);
    for (size_t i = 0; shares.count > 1 && i < LESSER(shares.count, MOST_RANKS_LISTED); i++) {
        const struct share *share = &shares.items[i];
        struct grid *grid = begin_row(details, RANKS);
        if (!grid)
            continue;
        struct metrics metrics = share_metrics(share);
        grid_number(grid, share->rank, share_name(texts, details->summary->participants, share));
        grid_text(grid, layer_title(layer));
        grid_metrics(grid, &metrics, SHARE_METRICS);
    }
    free(shares.items);
}

static void add_hint(struct file_details *details, const struct hint_row *hint)
{
    LOCAL_TEXTS(texts);
    if (!has_layer(details->layers, (enum layer)hint->layer))
        return;
    struct grid *grid = begin_row(details, HINTS);
    if (!grid)
        return;
    grid_text(grid, hint->key.text);
    grid_text(grid, format_in(texts, "%s%s", hint->asked.text,
                              hint->is_applied ? " (from --hints)" : ""));
    grid_text(grid, hint_effect(&details->summary->file->row, hint));
}

static void file_details_add(struct file_details *details, const struct summary *summary,
                             size_t number)
{
    details->summary = summary;
    details->number = number;
    details->layers = layers_to_show(details->report, summary);
    add_facts(details);
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer(details->layers, layer)) {
            add_calls(details, layer);
            add_ranks(details, layer);
        }
    }
    add_causes(details);
    if (report_has_ledger(details->report)) {
        add_ledger(details, WRITING);
        add_ledger(details, READING);
    }
    EACH_DATASET(row, summary->datasets) {
        if (!shows_dataset(details->report, details->layers, &row->dataset))
            continue;
        struct time_ledger time = dataset_time(summary, &row->dataset);
        add_dataset(details, row, &time);
    }
    add_sites(details, &summary->call_sites);
    EACH(operation, summary->call_sites.operations)
        add_operation(details, operation);
    for (int were_asked = true; were_asked >= false; were_asked--) {
        EACH(hint, summary->hints) {
            if ((hint->asked.text[0] != 0) == were_asked)
                add_hint(details, hint);
        }
    }
}

static void file_details_close(struct file_details *details, struct report_page *page)
{
    LOCAL_TEXTS(texts);
    FILE *stream = page->page.stream;
    bool lacks_files = page->files.count > MOST_FILES_DETAILED;
    if (page->files.count) {
        open_section(page, "file", "One file", OF_THE_CHOICE);
        fputs("<div id=panel></div></section>\n", stream);
        open_section(page, "across", "Across files", OF_THE_CHOICE);
    }
    if (lacks_files)
        html_paragraph(
            stream, "left-out",
            format_in(
                texts,
                "These tables are of the first %s of %s files. `ioledger report --json` has all.",
                count_text(texts, MOST_FILES_DETAILED), count_text(texts, page->files.count)));
    for (enum part part = 0; part < PARTS; part++) {
        struct grid *grid = &details->grids[part];
        if (grid->total && lacks_files)
            grid->total = UNKNOWN;
        if (grid->total)
            fprintf(stream, "<details%s><summary>All %s</summary>\n",
                    parts[part].is_listed ? "" : " class=unlisted", parts[part].title);
        grid_embed(&page->page, grid, room_for(part, page));
        fputs(grid->total ? "</details>\n" : "", stream);
        grid_free(grid);
    }
    fputs(page->files.count ? "</section>\n" : "", stream);
    map_free(&details->stack_slots);
    text_store_free(&details->stacks);
    source_files_free(&details->sources);
    free(details);
}

void html_file_details(struct report_page *page)
{
    struct file_details *details = file_details_open(page);
    struct summary summary = {0};
    for (size_t i = 0; i < LESSER(page->files.count, (size_t)MOST_FILES_DETAILED); i++) {
        prefetch_files_after(page->files, i);
        summarise(&summary, details->report->profile, page->files.items[i]);
        file_details_add(details, &summary, i);
    }
    summary_free(&summary);
    file_details_close(details, page);
}
