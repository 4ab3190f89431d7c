/* The page's charts. Each is a length or a darkness beside its figure, so none needs colour. */
#include "base/sys.h"
#include "tools/analysis/heat.h"
#include "tools/analysis/ledger.h"
#include "tools/format/words.h"
#include "tools/render/html.h"

#include <math.h>

enum {
    MOST_HEAT_ROWS = 64,
    MOST_BALANCED_STEPS = 8,
    MOST_BALANCE_ROWS = 16,
};

static double percent(uint64_t part, uint64_t whole)
{
    return whole && part != UNKNOWN ? fmin(100 * (double)part / (double)whole, 100) : 0;
}

static void bar(FILE *stream, const char *class, const char *label, double start, double width,
                const char *figure)
{
    fprintf(stream,
            "<div class=\"bar %s\"><span>%s</span><span class=track><i "
            "style=\"margin-left:%.1f%%;width:%.1f%%\"></i></span><span>%s</span></div>\n",
            class, label, fmin(start, 99.4), width, figure);
}

static uint64_t size_of(int64_t amount)
{
    return amount < 0 ? -(uint64_t)amount : (uint64_t)amount;
}

/* Where a line's bar begins: at the lower of the sums before and after it. */
static uint64_t base_of(const struct ledger_step *step, size_t line)
{
    uint64_t level = 0;
    for (size_t i = 0; i < line + (step->lines[line].amount < 0); i++)
        level += (uint64_t)step->lines[i].amount;
    return (int64_t)level < 0 ? 0 : level;
}

static void layer_bar(FILE *stream, enum layer layer, uint64_t bytes, uint64_t peak)
{
    LOCAL_POOL(texts);
    bar(stream, "", pool_format(texts, "<b>%s</b>", layer_title(layer)), 0, percent(bytes, peak),
        size_text(texts, bytes));
}

static void ledger_bars(FILE *stream, ledger steps)
{
    LOCAL_POOL(texts);
    uint64_t peak = 0;
    EACH(step, steps) {
        for (size_t i = 0; i < step->count; i++)
            peak = GREATER(peak, base_of(step, i) + size_of(step->lines[i].amount));
    }
    EACH(step, steps) {
        if (!step_continues(steps, step) && step->lines[0].amount)
            layer_bar(stream, step->from, (uint64_t)step->lines[0].amount, peak);
        for (size_t i = 1; i < step->count; i++)
            bar(stream, "change", step->lines[i].cause.text, percent(base_of(step, i), peak),
                percent(size_of(step->lines[i].amount), peak),
                change_text(texts, step->lines[i].amount));
        layer_bar(stream, step->to, step->total, peak);
    }
}

void html_flow(FILE *stream, const struct report *report, const struct summary *summary)
{
    LOCAL_POOL(texts);
    layer_set partial = partial_layers(&report->analysis->verdict, summary->file);
    fprintf(stream, "<figure><h3>%s</h3>\n",
            html(texts, path_text(texts, summary->file->row.path.text, summary->file->host)));
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer(summary->missed, layer))
            html_missed(stream, &report->analysis->verdict, layer);
        else if (has_layer(partial, layer))
            fprintf(
                stream,
                "<p class=missed>%s was counted only in part: its figures are lower bounds.</p>\n",
                layer_title(layer));
    }
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        ledger steps =
            report_has_ledger(report) ? short_ledger_of(texts, summary, direction) : (ledger){0};
        uint64_t peak = 0;
        EACH_LAYER(layer)
            peak = GREATER(peak, summary->layers[layer].row.bytes[direction]);
        if (peak)
            fprintf(stream, "<h4>Bytes %s</h4>\n", direction == WRITING ? "written" : "read");
        ledger_bars(stream, steps);
        free(steps.items);
        for (enum layer layer = LAYERS; peak && !steps.count && layer-- > 0;) {
            uint64_t bytes = summary->layers[layer].row.bytes[direction];
            if (has_layer(summary->touched & report->layers, layer))
                layer_bar(stream, layer, bytes, peak);
        }
    }
    fputs("</figure>\n", stream);
}

/* False, with the reason shown, for a layer that has nothing to draw. */
static bool can_draw(FILE *stream, const struct report *report, enum layer layer)
{
    enum layer_state state = report->analysis->verdict.states[layer];
    if (state == STATE_MISSED && has_layer(report->layers, layer))
        html_missed(stream, &report->analysis->verdict, layer);
    return state != STATE_MISSED && has_layer(report->layers & report->profile->used, layer);
}

void html_time_by_layer(FILE *stream, const struct report *report)
{
    LOCAL_POOL(texts);
    uint64_t times[LAYERS];
    uint64_t total = 0;
    EACH_LAYER(layer) {
        times[layer] = totals_at(report->profile, &report->analysis->verdict, layer).own_time;
        total += times[layer] == UNKNOWN ? 0 : times[layer];
    }
    fputs("<section><h2>Time by layer</h2><p>Each layer's own time on data files, without the "
          "layers below, summed over ranks.</p>\n",
          stream);
    EACH_LAYER_DOWNWARDS(layer) {
        if (can_draw(stream, report, layer))
            bar(stream, "", layer_title(layer), 0, percent(times[layer], total),
                time_text(texts, times[layer]));
    }
    fputs("</section>\n", stream);
}

static void heat_map(FILE *stream, const struct profile *profile, enum layer layer)
{
    LOCAL_POOL(texts);
    struct heat_map map = heat_map_of(profile, layer, MOST_HEAT_ROWS);
    uint64_t peak = 0;
    for (size_t cell = 0; cell < map.rows * HEAT_BINS; cell++) {
        uint64_t(*row)[HEAT_BINS] = map.bytes[cell / HEAT_BINS];
        row[READING][cell % HEAT_BINS] += row[WRITING][cell % HEAT_BINS];
        peak = GREATER(peak, row[READING][cell % HEAT_BINS]);
    }
    fprintf(stream, "<figure><h3>%s</h3>", layer_title(layer));
    if (peak)
        fprintf(stream,
                "<svg class=heat role=img aria-label=\"bytes by rank and time\" viewBox=\"0 0 %d "
                "%zu\" preserveAspectRatio=none height=%zu>",
                HEAT_BINS, map.rows, LESSER(map.rows * 16, 192));
    for (size_t cell = 0; cell < map.rows * HEAT_BINS; cell++) {
        uint64_t bytes = map.bytes[cell / HEAT_BINS][READING][cell % HEAT_BINS];
        if (bytes)
            fprintf(stream,
                    "<rect x=%zu y=%zu width=1 height=1 opacity=%.2f><title>%s</title></rect>",
                    cell % HEAT_BINS, cell / HEAT_BINS, 0.12 + 0.0088 * percent(bytes, peak),
                    size_text(texts, bytes));
    }
    if (peak)
        fprintf(stream,
                "</svg><div class=axis><span>0 s</span><span>%s</span></div><figcaption>%s "
                "at the top%s. The darkest cell is %s in %s.</figcaption>",
                time_text(texts, profile->roster.duration),
                has_several_steps(&profile->roster)
                    ? "The steps follow each other, with rank 0 of the first"
                    : "Rank 0 is",
                map.ranks_per_row > 1 ? pool_format(texts, "; each row folds %s ranks",
                                                    count_text(texts, map.ranks_per_row))
                                      : "",
                size_text(texts, peak), time_text(texts, map.bin_width));
    fputs(peak ? "</figure>\n" : "<p>No bytes moved.</p></figure>\n", stream);
    free(map.bytes);
}

void html_heat_maps(FILE *stream, const struct report *report)
{
    fputs("<section><h2>Bytes by rank and time</h2><p>Reads and writes together, of all "
          "files.</p><div class=columns>\n",
          stream);
    EACH_LAYER_DOWNWARDS(layer) {
        if (can_draw(stream, report, layer))
            heat_map(stream, report_whole_steps(report), layer);
    }
    fputs("</div></section>\n", stream);
}

void html_request_sizes(FILE *stream, const struct report *report,
                        const struct access_row totals[LAYERS])
{
    LOCAL_POOL(texts);
    fputs("<section><h2>Request sizes</h2><p>Calls on data files.</p><div class=columns>\n",
          stream);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!can_draw(stream, report, layer))
            continue;
        fprintf(stream, "<figure class=narrow><h3>%s</h3>%s\n", layer_title(layer),
                both_ways(totals[layer].calls) ? "" : "<p>No reads or writes.</p>");
        for (enum direction direction = DIRECTIONS; direction-- > 0;) {
            if (totals[layer].calls[direction])
                fprintf(stream, "<h4>%s</h4>", direction == WRITING ? "Writes" : "Reads");
            for (unsigned i = 0; i < SIZE_CLASSES; i++) {
                uint64_t calls = totals[layer].sizes[direction][i];
                if (calls)
                    bar(stream, "", size_class_text(i), 0,
                        percent(calls, totals[layer].calls[direction]), count_text(texts, calls));
            }
        }
        fputs("</figure>\n", stream);
    }
    fputs("</div></section>\n", stream);
}

static void step_balance(FILE *stream, const struct profile *profile, const struct step *step)
{
    LOCAL_POOL(texts);
    uint64_t per_row = (step->ranks + MOST_BALANCE_ROWS - 1) / MOST_BALANCE_ROWS;
    uint64_t slowest[MOST_BALANCE_ROWS] = {0};
    bool has_reported[MOST_BALANCE_ROWS] = {false};
    uint64_t peak = 0;
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        uint64_t rank = profile->roster.job_ranks[i] - step->first;
        if (rank >= step->ranks || profile->roster.is_folded[i] ||
            profile->log->processes.items[i].row.ending == ENDING_UNPROFILED)
            continue;
        uint64_t time = profile->elapsed.by_process[i];
        has_reported[rank / per_row] = true;
        slowest[rank / per_row] = GREATER(slowest[rank / per_row], time);
        peak = GREATER(peak, time);
    }
    fprintf(stream,
            "<section><h2>Rank balance%s%s</h2><p>Elapsed time in I/O on data files%s.</p>\n",
            has_several_steps(&profile->roster) ? " in " : "",
            has_several_steps(&profile->roster) ? html(texts, step_text(texts, step)) : "",
            per_row > 1 ? pool_format(texts, ", of the slowest in each %s ranks",
                                      count_text(texts, per_row))
                        : "");
    for (uint64_t first = 0; first < step->ranks; first += per_row) {
        uint64_t time = has_reported[first / per_row] ? slowest[first / per_row] : UNKNOWN;
        bar(stream, "",
            per_row > 1 ? pool_format(texts, "ranks %s-%s", count_text(texts, first),
                                      count_text(texts, LESSER(first + per_row, step->ranks) - 1))
                        : pool_format(texts, "rank %s", count_text(texts, first)),
            0, percent(time, peak), time_text(texts, time));
    }
    fputs("</section>\n", stream);
}

void html_rank_balance(FILE *stream, const struct report *report)
{
    LOCAL_POOL(texts);
    const struct profile *profile = report_whole_steps(report);
    size_t count = 0;
    EACH(step, profile->roster.steps) {
        if (step->ranks > 1 && step->missing_count < step->ranks && count++ < MOST_BALANCED_STEPS)
            step_balance(stream, profile, step);
    }
    if (count > MOST_BALANCED_STEPS)
        fprintf(stream, "<p>Folded: the balance of %s. Use <code>--step</code>.</p>\n",
                counted(texts, count - MOST_BALANCED_STEPS, "more step", "more steps"));
}
