/* The page's list of files, with each one's bytes and times at every layer.
 *
 * A page has a limited size, so the files are first numbered in the order in which they deserve
 * room. Every grid and link refers to a file by that number, and its name is stored only once. */
#include "base/parallel.h"
#include "base/sort.h"
#include "base/sys.h"
#include "base/text.h"
#include "tools/render/answer.h"
#include "tools/render/file_words.h"
#include "tools/render/html/sections.h"
#include "tools/render/words.h"

size_t file_number(const struct report_page *page, const char *path, const char *host)
{
    return map_get(&page->numbers, quick_hash_text(0, host ? host : ""), path);
}

struct numbering {
    struct report_page *page;
    struct map linked; /* the paths that findings and failures link to */
    struct map early;  /* the files that were numbered out of their turn */
};

static void number_file(struct numbering *numbering, const struct profile_file *file)
{
    struct report_page *page = numbering->page;
    if (map_get(&numbering->early, (uintptr_t)file, "") != MAP_ABSENT)
        return;
    /* Files that had one path in turn all get a number, and the path leads to the first. */
    if (map_get(&numbering->linked, 0, file->row.path.text) != MAP_ABSENT)
        map_intern(&page->numbers, quick_hash_text(0, file->host ? file->host : ""),
                   file->row.path.text, page->files.count);
    APPEND(page->files, file);
}

static void number_early(struct numbering *numbering, const struct profile_file *file)
{
    number_file(numbering, file);
    map_intern(&numbering->early, (uintptr_t)file, "", 0);
}

static struct sort_key time_of_file(const void *item, const void *unused)
{
    (void)unused;
    const struct profile_file *file = *(const struct profile_file *const *)item;
    return (struct sort_key){{file_is_in_totals(file), file_time(file)}};
}

/* Files that findings name come first, so that their links work, then those with failed calls, and
 * then the slowest. */
void number_files(struct report_page *page)
{
    enum {
        MOST_NAMED = 100
    };
    const struct overview *overview = page->overview;
    struct numbering numbering = {page};
    struct map *linked = &numbering.linked;
    struct map named = {0};
    EACH(finding, overview->findings.list) {
        if (!finding->path)
            continue;
        map_intern(linked, 0, finding->path, 0);
        if (named.count < MOST_NAMED)
            map_intern(&named, 0, finding->path, 0);
    }
    EACH(failure, overview->failures)
        map_intern(linked, 0, failure->file->row.path.text, 0);
    file_list files = {0};
    EACH(file, overview->files)
        APPEND(files, *file);
    SORT_BY_KEY(files, time_of_file);
    EACH(file, files) {
        if (map_get(&named, 0, (*file)->row.path.text) != MAP_ABSENT)
            number_early(&numbering, *file);
    }
    EACH(failure, overview->failures)
        number_early(&numbering, failure->file);
    EACH(file, files)
        number_file(&numbering, *file);
    free(files.items);
    map_free(&numbering.early);
    map_free(linked);
    map_free(&named);

    page->names = (struct grid){"names", "files", "ioledger report --csv"};
    grid_add_columns(&page->names, " File");
    map_reserve(&page->names.columns.items->slots, LESSER(page->files.count, (size_t)MOST_ROWS));
    for (size_t i = 0; i < page->files.count; i++) {
        LOCAL_TEXTS(texts);
        prefetch_files_after(page->files, i);
        if (grid_offer(&page->names))
            grid_text(&page->names, file_title(texts, page->files.items[i]));
    }
}

static void list_layers(struct grid *grid, const struct report *report,
                        const struct summary *summary, size_t number)
{
    layer_set layers = layers_to_show(report, summary);
    if (!grid_offer(grid))
        return;
    /* A file that was only mapped or inherited still has a row. */
    if (!layers)
        layers = ON(POSIX);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer(layers, layer))
            continue;
        struct metrics metrics = metrics_of(report->analysis, summary, layer);
        grid_file(grid, number);
        grid_text(grid, layer_title(layer));
        grid_metrics(grid, &metrics, LISTED_METRICS);
    }
}

static struct grid empty_listing(const struct report_page *page)
{
    struct grid grid = {"listing",
                        "files",
                        "ioledger report --csv",
                        true,
                        true,
                        &page->names,
                        .main = "File|Layer|Written|Read|Total time"};
    grid_add_columns(&grid, "@File| Layer");
    grid_add_metric_columns(&grid, LISTED_METRICS);
    return grid;
}

struct listing_runs {
    const struct report_page *page;
    struct grid *grids; /* one for each run of files */
};

static void list_run(void *data, size_t first, size_t end)
{
    const struct listing_runs *runs = data;
    const struct report *report = runs->page->overview->report;
    struct grid *grid = &runs->grids[first / ITEMS_IN_A_RUN];
    *grid = empty_listing(runs->page);
    struct summary summary = SUMMARY_OF_LAYERS;
    for (size_t number = first; number < end; number++) {
        prefetch_files_after(runs->page->files, number);
        summarise(&summary, report->profile, runs->page->files.items[number]);
        list_layers(grid, report, &summary, number);
    }
    summary_free(&summary);
}

static struct grid list_files(const struct report_page *page)
{
    size_t count = LESSER(page->files.count, (size_t)MOST_ROWS);
    struct listing_runs runs = {page, allocate(count / ITEMS_IN_A_RUN + 1, sizeof(struct grid))};
    in_parallel_runs(count, list_run, &runs);
    struct grid grid = empty_listing(page);
    for (size_t i = 0; i * ITEMS_IN_A_RUN < count; i++) {
        grid_append(&grid, &runs.grids[i]);
        grid_free(&runs.grids[i]);
    }
    free(runs.grids);
    grid.total = page->files.count;
    return grid;
}

static void print_hidden(FILE *stream, const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    if (!overview->hidden)
        return;
    const char *text = hidden_files_sentence(texts, overview);
    if (overview->time_without_data)
        text =
            format_in(texts, "%s The totals include %s in calls on those in which no data moved.",
                      text, time_text(texts, overview->time_without_data));
    html_paragraph(stream, "aside", text);
}

static const char *listing_caption(text_store *texts, const struct report_page *page)
{
    if (!page->files.count)
        return "There are none to list.";
    return format_in(
        texts, "%sTimes are summed over %s, and include the layers below.",
        page->files.count > 1 ? "Files with findings come first, and then the slowest. " : "",
        ranks_or_processes(&page->overview->report->profile->participants));
}

void html_files(struct report_page *page)
{
    LOCAL_TEXTS(texts);
    struct grid grid = list_files(page);
    open_section(page, "files", "Files", OF_THE_CHOICE);
    html_paragraph(page->page.stream, "aside", listing_caption(texts, page));
    grid_embed(&page->page, &page->names, page_room(&page->page) / 4 * 3);
    grid_embed(&page->page, &grid, page_room(&page->page));
    print_hidden(page->page.stream, page->overview);
    fputs("</section>\n", page->page.stream);
    grid_free(&grid);

    html_file_details(page); /* in the room that the list has left */
}
