/* The page's timeline: the job's steps, its phases of reading and writing, and a heat map of bytes
 * by rank, all on one time axis.
 *
 * The heat map of the lowest layer is shown, and those of the other layers can be opened.
 * model/heat.h works out the phases and the maps. */
#include "base/sys.h"
#include "base/text.h"
#include "model/heat.h"
#include "model/regions.h"
#include "tools/render/html/sections.h"
#include "tools/render/words.h"

enum {
    MOST_HEAT_ROWS = 32,
    MOST_TALL_ROWS = 16,
    MOST_TICKS = 5,
    MOST_STEP_LANES = 8,
    MOST_REGION_LANES = 12,
    MOST_STEP_SPANS = 200,
};

struct timeline {
    FILE *stream;
    const struct analysis *analysis;
    const struct profile *profile;
    uint64_t duration;
};

static const char *const direction_classes[DIRECTIONS] = {"read", "write"};

static const char *moved_text(text_store *texts, uint64_t read, uint64_t written)
{
    return format_in(texts, "%s%s%s%s%s", written ? size_text(texts, written) : "",
                     written ? " written" : "", written && read ? ", " : "",
                     read ? size_text(texts, read) : "", read ? " read" : "");
}

/* Joins an amount to its unit by a no-break space. A label that is too long is cut off between
 * words, and must not leave a number without its unit. */
static const char *unbroken(text_store *texts, const char *amount)
{
    size_t digits = strcspn(amount, " ");
    return format_in(texts, "%.*s\u00a0%s", (int)digits, amount,
                     amount + digits + (amount[digits] != 0));
}

static void print_span(const struct timeline *timeline, const char *class, uint64_t start,
                       uint64_t end, const char *label, const char *title)
{
    LOCAL_TEXTS(texts);
    fprintf(timeline->stream,
            "<i class=%s style=\"left:%.2f%%;width:%.2f%%\" title=\"%s to %s: %s\">%s</i>", class,
            percent_of(start, timeline->duration), percent_of(end - start, timeline->duration),
            time_text(texts, start), time_text(texts, end), html(texts, title), html(texts, label));
}

static void print_steps_lanes(const struct timeline *timeline)
{
    LOCAL_TEXTS(texts);
    const struct participants *participants = &timeline->profile->participants;
    bool has_lanes = participants->steps.count <= MOST_STEP_LANES;
    size_t count =
        has_several_steps(participants) ? LESSER(participants->steps.count, MOST_STEP_SPANS) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct step *step = &participants->steps.items[i];
        const char *label = format_in(texts, "step %s", count_text(texts, step->number));
        if (has_lanes || !i)
            fprintf(timeline->stream, "<span>%s</span><div class=lane>",
                    has_lanes ? label : format_in(texts, "steps 0-%zu", count - 1));
        if (step->main)
            print_span(timeline, "step", step->started - participants->started,
                       step->ended - participants->started, has_lanes ? step_command(step) : "",
                       step_text(texts, step));
        fputs(has_lanes || i + 1 == count ? "</div>\n" : "", timeline->stream);
    }
}

/* A region is drawn from its first beginning to its last end. */
static void print_region_lanes(const struct timeline *timeline)
{
    LOCAL_TEXTS(texts);
    region_list regions = regions_of(timeline->profile);
    size_t lanes = 0;
    EACH(region, regions) {
        if (!region->entries || lanes++ >= MOST_REGION_LANES)
            continue;
        uint64_t end =
            region->last_time >= region->first_time ? region->last_time : timeline->duration;
        const char *times = counted(texts, region->entries, "time", "times");
        fputs("<span>region</span><div class=lane>", timeline->stream);
        print_span(timeline, "step", region->first_time, GREATER(end, region->first_time),
                   format_in(texts, "%s, %s", region->name.text, times),
                   format_in(texts, "%s was entered %s, for %s in all", region->name.text, times,
                             time_text(texts, region->time)));
        fputs("</div>\n", timeline->stream);
    }
    free(regions.items);
}

static void print_phases(const struct timeline *timeline, enum layer layer)
{
    LOCAL_TEXTS(texts);
    phase_list phases = phases_of(timeline->profile, layer);
    fputs("<span>phases</span><div class=\"lane phases\">", timeline->stream);
    EACH(phase, phases) {
        const char *moved = moved_text(texts, phase->bytes[READING], phase->bytes[WRITING]);
        print_span(timeline, direction_classes[phase->direction], phase->start, phase->end,
                   format_in(texts, "%s %s", direction_classes[phase->direction],
                             unbroken(texts, size_text(texts, phase->bytes[phase->direction]))),
                   moved);
    }
    fputs("</div>\n", timeline->stream);
    free(phases.items);
}

static void print_ticks(const struct timeline *timeline)
{
    LOCAL_TEXTS(texts);
    uint64_t tick = 1;
    for (unsigned i = 0; timeline->duration / tick >= MOST_TICKS; i++)
        tick = i % 3 == 1 ? tick / 2 * 5 : tick * 2; /* 1, 2, 5, 10, 20, 50, ... */
    fputs("<span></span><div class=ticks>", timeline->stream);
    for (uint64_t i = 0; i <= timeline->duration / tick; i++)
        fprintf(timeline->stream, "<span%s style=\"left:%.2f%%\">%s</span>",
                percent_of(i * tick, timeline->duration) > 85 ? " class=last" : "",
                percent_of(i * tick, timeline->duration), time_text(texts, i * tick));
    fputs("</div>\n", timeline->stream);
}

/* "rank 3", "ranks 4-7", or with several steps "step 1, rank 3". A row that has ranks of several
 * steps is named in full only if `is_in_full`. */
static const char *row_label(text_store *texts, const struct participants *participants,
                             const struct heat_map *map, size_t row, bool is_in_full)
{
    if (!participants->ranks || (map->has_rankless_row && row + 1 == map->rows))
        return participants->ranks ? "no rank" : "all processes";
    uint64_t first = row * map->ranks_per_row;
    uint64_t last = LESSER(first + map->ranks_per_row, participants->ranks) - 1;
    const char *step = number_text(texts, step_number(participants, first));
    if (step_number(participants, first) != step_number(participants, last)) {
        if (is_in_full)
            return format_in(texts, "%s to %s", rank_text(texts, participants, first),
                             rank_text(texts, participants, last));
        return format_in(texts, "steps %s-%s", step,
                         number_text(texts, step_number(participants, last)));
    }
    const char *ranks = number_text(texts, rank_in_step(participants, first));
    if (first == last)
        ranks = format_in(texts, "rank %s", ranks);
    else
        ranks = format_in(texts, "ranks %s-%s", ranks,
                          number_text(texts, rank_in_step(participants, last)));
    return has_several_steps(participants) ? format_in(texts, "step %s, %s", step, ranks) : ranks;
}

static void print_cells(const struct timeline *timeline, const struct heat_map *map, size_t row,
                        uint64_t peak)
{
    LOCAL_TEXTS(texts);
    uint64_t(*bins)[HEAT_BINS] = map->bytes[row];
    const char *label = row_label(texts, &timeline->profile->participants, map, row, true);
    fprintf(timeline->stream, "<g aria-label=\"%s\">", label);
    for (size_t bin = 0; bin < HEAT_BINS; bin++) {
        uint64_t bytes = known_sum(bins[READING][bin], bins[WRITING][bin]);
        if (bytes)
            fprintf(timeline->stream,
                    "<rect class=%s x=%zu y=%zu width=1 height=1 opacity=%.2f>"
                    "<title>%s, %s to %s: %s</title></rect>",
                    direction_classes[bins[WRITING][bin] >= bins[READING][bin]], bin, row,
                    0.15 + 0.0085 * percent_of(bytes, peak), label,
                    time_text(texts, bin * map->bin_width),
                    time_text(texts, (bin + 1) * map->bin_width),
                    moved_text(texts, bins[READING][bin], bins[WRITING][bin]));
    }
    fputs("</g>\n", timeline->stream);
}

/* Says how the heat map's bytes differ from those of the data files, or "" if they are within 1%. A
 * running process cannot always tell whether a file is data, and the first release did not try. */
static const char *mismatch_text(text_store *texts, const struct profile *profile, enum layer layer,
                                 uint64_t drawn)
{
    struct layer_totals totals = {0};
    EACH(file, profile->files) {
        if (file_is_timed(file))
            add_to_layer_totals(&totals, file, layer);
    }
    uint64_t data = both_ways(totals.bytes);
    if (GREATER(drawn, data) - LESSER(drawn, data) <= data / 100)
        return "";
    return drawn > data ? format_in(texts,
                                    " %s of this was in files that are hidden, which the log "
                                    "cannot set apart here.",
                                    size_text(texts, drawn - data))
                        : format_in(texts, " It lacks %s of the data files' bytes.",
                                    size_text(texts, data - drawn));
}

static void print_heat(const struct timeline *timeline, enum layer layer)
{
    LOCAL_TEXTS(texts);
    const struct participants *participants = &timeline->profile->participants;
    struct heat_map map = heat_map_of(timeline->profile, layer, MOST_HEAT_ROWS, true);
    uint64_t peak = 0;
    uint64_t drawn = 0;
    for (size_t cell = 0; cell < map.rows * HEAT_BINS; cell++) {
        uint64_t(*bins)[HEAT_BINS] = map.bytes[cell / HEAT_BINS];
        uint64_t bytes =
            known_sum(bins[READING][cell % HEAT_BINS], bins[WRITING][cell % HEAT_BINS]);
        peak = GREATER(peak, bytes);
        drawn = known_sum(drawn, bytes);
    }
    bool is_dense = map.rows > MOST_TALL_ROWS;
    fprintf(timeline->stream, "<div class=\"labels%s\">", is_dense ? " dense" : "");
    for (size_t row = 0; row < map.rows; row++)
        fprintf(timeline->stream, "<span>%s</span>",
                row_label(texts, participants, &map, row, false));
    fprintf(timeline->stream,
            "</div><svg class=heat role=img aria-label=\"%s bytes by %stime\" viewBox=\"0 0 %d "
            "%zu\" preserveAspectRatio=none>\n",
            layer_title(layer), participants->ranks ? "rank and " : "", HEAT_BINS, map.rows);
    for (size_t row = 0; row < map.rows; row++)
        print_cells(timeline, &map, row, peak);
    fputs("</svg>\n", timeline->stream);
    print_ticks(timeline);
    fprintf(timeline->stream,
            "<span></span><figcaption>%s bytes of data files: <b class=write>mostly written</b>, "
            "<b class=read>mostly read</b>. The most intense cell is %s in %s. Calls that move no "
            "bytes, such as syncs, leave no mark.%s</figcaption>\n",
            layer_title(layer), size_text(texts, peak), time_text(texts, map.bin_width),
            mismatch_text(texts, timeline->profile, layer, drawn));
    free(map.bytes);
}

static void print_step_grid(struct report_page *page, const struct timeline *timeline)
{
    LOCAL_TEXTS(texts);
    const struct participants *participants = &timeline->profile->participants;
    struct grid grid = {"steps", "steps", "ioledger report --json",
                        .main = "Step|Lasted|In I/O|Command"};
    grid_add_columns(&grid, "#Step|#Ranks|#Began at|#Lasted|#In I/O| Command");
    EACH(step, participants->steps) {
        uint64_t times[] = {
            step->started - participants->started, step->ended - step->started,
            time_if_known(&timeline->analysis->validation,
                          timeline->profile->elapsed.by_step[step - participants->steps.items])};
        if (!has_several_steps(participants) || !grid_offer(&grid))
            continue;
        grid_number(&grid, step->number, count_text(texts, step->number));
        grid_number(&grid, step->ranks, count_text(texts, step->ranks));
        for (size_t i = 0; i < COUNT_OF(times); i++)
            grid_number(&grid, step->main ? times[i] : UNKNOWN,
                        time_text(texts, step->main ? times[i] : UNKNOWN));
        grid_text(&grid, step->main ? step_command(step) : "(no rank reported)");
    }
    grid_embed(&page->page, &grid, SMALL_GRID);
    grid_free(&grid);
}

void html_timeline(struct report_page *page)
{
    const struct report *report = page->overview->report;
    const struct profile *profile =
        report->region ? &report->analysis->profile : report_whole_steps(report);
    const struct timeline timeline = {page->page.stream, report->analysis, profile,
                                      profile->participants.duration};
    layer_set layers = 0;
    EACH(file, profile->files) {
        EACH_LAYER(layer) {
            if (file_is_timed(file) && both_ways(file_totals_at(file, layer)->bytes))
                layers |= 1U << layer;
        }
    }
    layers &= report->layers & profile->on_timeline;
    if (!layers && !has_several_steps(&profile->participants))
        return;
    enum layer lowest = layers ? (enum layer)__builtin_ctz(layers) : LAYERS;
    open_section(page, "timeline", "Timeline", report->region ? OF_THE_JOB : OF_WHOLE_STEPS);
    fputs("<figure class=timeline>\n", timeline.stream);
    print_steps_lanes(&timeline);
    print_region_lanes(&timeline);
    if (layers) {
        print_phases(&timeline, lowest);
        print_heat(&timeline, lowest);
    } else {
        print_ticks(&timeline);
    }
    fputs("</figure>\n", timeline.stream);
    EACH_LAYER(layer) {
        if (layer == lowest || !has_layer(layers, layer))
            continue;
        fprintf(timeline.stream,
                "<details><summary>The same at %s</summary><figure class=timeline>\n",
                layer_title(layer));
        print_heat(&timeline, layer);
        fputs("</figure></details>\n", timeline.stream);
    }
    print_step_grid(page, &timeline);
    fputs("</section>\n", timeline.stream);
}
