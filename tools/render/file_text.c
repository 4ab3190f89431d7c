#include "tools/render/file_text.h"

#include "base/sys.h"
#include "base/text.h"
#include "hints/hints.h"
#include "model/layer.h"
#include "model/site_time.h"
#include "model/storage.h"
#include "tools/render/call_sites.h"
#include "tools/render/file_words.h"
#include "tools/render/time_words.h"
#include "tools/render/words.h"
#include "validate/ledger.h"

#include <math.h>

enum {
    LABEL_WIDTH = 24,
    LEDGER_LABEL_WIDTH = 44,
    CELL_WIDTH = 18,
    FEW = 5, /* datasets and sites */
};

struct file_table {
    FILE *stream;
    const struct report *report;
    const struct summary *summary;
    layer_set columns;
    size_t limit;
    struct metrics metrics[LAYERS];
};

/* One cell of the table: its layer, and its row's metric and direction. */
struct table_cell {
    text_store *texts;
    const struct participants *participants;
    const struct layer_summary *layer;
    const struct metrics *metrics;
    enum metric metric;
    enum direction direction;
    enum layer column;
};

/* Returns the text of a cell for a layer that was seen, or NULL if the row does not apply to that
 * layer. */
typedef const char *cell_text(struct table_cell cell);

static const char *metric_cell(struct table_cell cell)
{
    return metric_text(cell.texts, cell.metrics, cell.metric);
}

static const char *usual_size_cell(struct table_cell cell)
{
    return usual_size_text(&cell.layer->row, cell.direction);
}

static const char *storage_cell(struct table_cell cell)
{
    if (cell.column != LAYER_POSIX)
        return NULL;
    const struct posix_row *posix = &cell.layer->own.posix;
    if (cell.direction == READING)
        return size_text(cell.texts, posix->storage_bytes);
    if (posix->synced_bytes == UNKNOWN || posix->access.bytes[WRITING] == UNKNOWN)
        return "unknown";
    return size_text(cell.texts, less(posix->access.bytes[WRITING], posix->synced_bytes));
}

static const char *entries_cell(struct table_cell cell)
{
    return count_text(cell.texts, cell.layer->own.posix.directory_entries);
}

static const char *active_cell(struct table_cell cell)
{
    return format_in(cell.texts, "%s of %s", count_text(cell.texts, cell.layer->balance.active),
                     count_text(cell.texts, cell.layer->ranks));
}

static const char *rank_and_time_text(struct table_cell cell, const struct share *share)
{
    if (!share)
        return NULL;
    const struct step *step = step_of(&cell.participants->steps, share->rank);
    const char *rank = step ? count_text(cell.texts, share->rank - step->first) : "-";
    if (step && has_several_steps(cell.participants))
        rank = format_in(cell.texts, "%s/%s", count_text(cell.texts, step->number), rank);
    return format_in(cell.texts, "%s: %s", rank, time_text(cell.texts, share_time(share)));
}

static const char *fastest_cell(struct table_cell cell)
{
    return rank_and_time_text(cell, cell.layer->balance.fastest);
}

static const char *slowest_cell(struct table_cell cell)
{
    return rank_and_time_text(cell, cell.layer->balance.slowest);
}

static const char *deviation_cell(struct table_cell cell)
{
    const struct balance *balance = &cell.layer->balance;
    if (!balance->active || balance->time_variance < 0)
        return NULL;
    return time_text(cell.texts,
                     (uint64_t)(sqrt(LESSER(balance->time_variance, 1e18)) * NANOSECONDS));
}

/* Prints one row of the table. With a NULL `text_of`, it is the row of the layers' titles. */
static void print_line(const struct file_table *table, const char *label, cell_text *text_of,
                       enum metric metric, enum direction direction)
{
    LOCAL_TEXTS(texts);
    fprintf(table->stream, "  %-*s", LABEL_WIDTH, label);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer(table->columns, layer))
            continue;
        const char *text = NULL;
        if (!text_of)
            text = layer_title(layer);
        else if (has_layer(table->summary->missed, layer))
            text = "missed";
        else
            text = text_of((struct table_cell){
                texts, table->summary->participants, &table->summary->layers[layer],
                &table->metrics[layer], metric_for(metric, direction), direction, layer});
        fprintf(table->stream, " %*s", CELL_WIDTH - 1, text ? text : "-");
    }
    fputc('\n', table->stream);
}

static void print_undirected(const struct file_table *table, const char *label, cell_text *text_of,
                             enum metric metric)
{
    print_line(table, label, text_of, metric, WRITING);
}

static void print_metric(const struct file_table *table, enum metric metric)
{
    print_undirected(table, metric_kinds[metric].label, metric_cell, metric);
}

static bool has_collective_calls(const struct file_table *table, enum direction direction)
{
    enum metric metric = metric_for(METRIC_COLLECTIVE_CALLS, direction);
    EACH_LAYER(layer) {
        if (has_layer(table->columns, layer) && or_none(table->metrics[layer].values[metric]))
            return true;
    }
    return false;
}

/* Whether the table has a row for the bytes that came from storage, or that were never synced. */
static bool has_storage_row(const struct file_table *table, enum direction direction)
{
    const struct brief_file_row *file = &table->summary->file->row;
    return has_layer(table->columns, LAYER_POSIX) && file->kind == FILE_REGULAR &&
           !is_in_memory(file) && !table->summary->file->is_imported &&
           table->summary->layers[LAYER_POSIX].row.bytes[direction];
}

static void print_layers(const struct file_table *table)
{
    uint64_t calls[DIRECTIONS] = {0, 0};
    uint64_t failures = 0;
    size_t sharers = 0;
    bool is_partial = false;
    EACH_LAYER(layer) {
        const struct layer_summary *own = &table->summary->layers[layer];
        calls[READING] |= own->row.calls[READING];
        calls[WRITING] |= own->row.calls[WRITING];
        failures |= or_none(table->metrics[layer].values[METRIC_FAILURES]);
        sharers = GREATER(sharers, own->ranks);
        is_partial |= table->metrics[layer].state == STATE_PARTIAL;
    }
    print_undirected(table, "", NULL, 0);
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        /* If a layer was counted only in part and no call was seen, either direction may have had
         * some. */
        bool may_have_calls = is_partial && !both_ways(calls);
        if (!calls[direction] && !may_have_calls)
            continue;
        print_line(table, direction == WRITING ? "written" : "read", metric_cell, METRIC_BYTES,
                   direction);
        if (has_storage_row(table, direction))
            print_line(table, direction == WRITING ? "  never synced" : "  from storage",
                       storage_cell, 0, direction);
        print_line(table, "  calls", metric_cell, METRIC_CALLS, direction);
        if (has_collective_calls(table, direction))
            print_line(table, "  collective calls", metric_cell, METRIC_COLLECTIVE_CALLS,
                       direction);
        print_line(table, "  most common size", usual_size_cell, 0, direction);
        print_line(table, "  time", metric_cell, METRIC_TIME, direction);
        print_line(table, "  bandwidth", metric_cell, METRIC_BANDWIDTH, direction);
    }
    if (table->summary->file->directory_entries && table->columns == ON(POSIX))
        print_undirected(table, "entries listed", entries_cell, 0);
    print_metric(table, METRIC_OTHER_TIME);
    if ((table->summary->touched & UPPER_LAYERS) && !table->summary->file->is_imported)
        print_metric(table, METRIC_OWN_TIME);
    if (failures)
        print_metric(table, METRIC_FAILURES);
    if (sharers < 2)
        return;
    print_undirected(table, "ranks that moved data", active_cell, 0);
    bool has_steps = has_several_steps(table->summary->participants);
    print_undirected(table, has_steps ? "  fastest step/rank" : "  fastest rank", fastest_cell, 0);
    print_undirected(table, has_steps ? "  slowest step/rank" : "  slowest rank", slowest_cell, 0);
    print_undirected(table, "  standard deviation", deviation_cell, 0);
}

/* Whether a write bandwidth in the table is over more than the time in writes. */
static bool has_flush_time(const struct file_table *table)
{
    EACH_LAYER(layer) {
        const struct layer_summary *own = &table->summary->layers[layer];
        EACH(share, own->shares) {
            if (has_layer(table->columns, layer) && own->row.bytes[WRITING] && share->flush_time)
                return true;
        }
    }
    return false;
}

/* Prints how to read the table's times, and what they went to. */
static void print_time_notes(const struct file_table *table)
{
    LOCAL_TEXTS(texts);
    const struct summary *summary = table->summary;
    const char *whom = times_summed_over(summary);
    const char *note = "";
    if (whom)
        note =
            format_in(texts, "Times are summed over %s; bandwidths are over elapsed time. ", whom);
    if (has_flush_time(table))
        note = format_in(texts, "%sA write bandwidth also counts the time in flushes and closes.",
                         note);
    if (note[0])
        print_wrapped(table->stream, "", 2, note);
    if (both_ways(summary->streams.calls) && has_layer(table->columns, LAYER_POSIX))
        print_wrapped(
            table->stream, "", 2,
            format_in(texts,
                      "Darshan saw %s through stdio, and not the system calls that those became.",
                      counted(texts, both_ways(summary->streams.calls), "call", "calls")));

    bool has_all_layers = !summary->missed && table->report->layers == ALL_LAYERS;
    const char *costs = has_all_layers ? costs_text(texts, &summary->time.ledger) : "";
    if (costs[0])
        print_wrapped(table->stream, "", 2, format_in(texts, "The time went %s.", costs));
    const char *mapped = mapped_text(texts, &summary->layers[LAYER_POSIX].own.posix);
    if (mapped[0] && has_layer(table->columns, LAYER_POSIX))
        print_wrapped(table->stream, "", 2, format_in(texts, "%s.", mapped));
}

static void print_ledger(const struct file_table *table, enum direction direction)
{
    LOCAL_TEXTS(texts);
    ledger sections = short_ledger_of(texts, table->summary, direction);
    if (sections.count)
        fprintf(table->stream, "\n  ledger of bytes %s: what each layer added or removed\n",
                direction == WRITING ? "written" : "read");
    EACH(section, sections) {
        bool continues = section_continues(sections, section);
        fputs(continues || section == sections.items ? "" : "\n", table->stream);
        size_t first = continues || !section->lines[0].amount ? 1 : 0;
        for (size_t i = first; i < section->count; i++) {
            int64_t amount = section->lines[i].amount;
            const char *sign = amount < 0 ? "-" : "+";
            fprintf(table->stream, "    %s %-*s %19s\n", i ? sign : " ", LEDGER_LABEL_WIDTH,
                    section->lines[i].cause.text,
                    count_text(texts, amount < 0 ? -(uint64_t)amount : (uint64_t)amount));
        }
        fprintf(table->stream, "    = %-*s %19s %9s\n", LEDGER_LABEL_WIDTH,
                layer_title(section->to), count_text(texts, section->total),
                size_text(texts, section->total));
    }
    free(sections.items);
}

/* The bytes and calls of a dataset at its own layer, or those that it caused at a lower one. */
static const char *dataset_traffic(text_store *texts, const struct dataset_row *dataset,
                                   enum layer layer, enum direction direction)
{
    if (layer == dataset->layer)
        return traffic_text(texts, dataset->bytes[direction], dataset->calls[direction]);
    if (has_layer(layers_below((enum layer)dataset->layer), layer))
        return traffic_text(texts, dataset->lower_bytes[layer][direction],
                            dataset->lower_calls[layer][direction]);
    return "-";
}

static void print_dataset(const struct file_table *table, const union dataset_rows *row,
                          const struct time_ledger *time)
{
    LOCAL_TEXTS(texts);
    const struct dataset_row *dataset = &row->dataset;
    enum layer own = (enum layer)dataset->layer;
    const char *details = dataset_form(texts, dataset);
    fprintf(table->stream, "    %s%s\n", plain(texts, dataset->name.text),
            details[0] ? plain(texts, format_in(texts, "  (%s)", details)) : "");
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        uint64_t caused = dataset->lower_calls[LAYER_POSIX][direction];
        if (!dataset->calls[direction] && (!caused || caused == UNKNOWN))
            continue;
        fprintf(table->stream, "      %-10s%10s", direction == WRITING ? "written" : "read",
                time_text(texts, dataset->time[direction]));
        EACH_LAYER_DOWNWARDS(layer) {
            if (has_layer(table->columns, layer))
                fprintf(table->stream, " %*s", CELL_WIDTH - 1,
                        dataset_traffic(texts, dataset, layer, direction));
        }
        fputc('\n', table->stream);
    }
    const char *cost = chief_cost_text(texts, table->summary, time);
    if (cost[0])
        fprintf(table->stream, "      its time is %s\n", cost);
    const char *remark =
        layer_models[own]->remark_on ? layer_models[own]->remark_on(texts, row) : NULL;
    if (remark)
        print_wrapped(table->stream, "", 6, remark);
}

static void print_datasets_heading(const struct file_table *table, enum layer layer)
{
    LOCAL_TEXTS(texts);
    print_wrapped(table->stream, "\n", 2,
                  format_in(texts, "%s %s, with the time%s and the bytes / calls of each",
                            layer_title(layer), layer_models[layer]->datasets_key,
                            summed_remark(texts, table->summary)));
    print_undirected(table, format_in(texts, "%*s", LABEL_WIDTH, "time"), NULL, 0);
}

/* The layer's function, other than its reads and writes, that wrote the most below. NULL if none
 * wrote. */
static const char *flushing_function(const struct summary *summary, enum layer layer)
{
    const char *function = NULL;
    uint64_t most = 0;
    EACH(operation, summary->call_sites.operations) {
        const struct operation_row *row = &operation->row;
        if (row->layer == layer && or_none(row->lower_bytes[WRITING]) > most) {
            most = row->lower_bytes[WRITING];
            function = row->function.text;
        }
    }
    return function;
}

/* A library may keep what it is given in memory, and write it in a call on the whole file. The
 * datasets' rows would then look as if data had been lost, so this says where the rest is. */
static void print_delayed_writes(const struct file_table *table, enum layer layer)
{
    LOCAL_TEXTS(texts);
    const struct summary *summary = table->summary;
    uint64_t in_rows = 0;
    bool looks_short = false;
    EACH_DATASET(row, summary->datasets) {
        if (row->dataset.layer != layer)
            continue;
        uint64_t below = row->dataset.lower_bytes[LAYER_POSIX][WRITING];
        in_rows = known_sum(in_rows, below);
        looks_short |= below < or_none(row->dataset.bytes[WRITING]);
    }
    uint64_t written = or_none(summary->layers[LAYER_POSIX].row.bytes[WRITING]);
    const char *function = flushing_function(summary, layer);
    if (!has_layer(table->columns, LAYER_POSIX) || !looks_short || !function ||
        in_rows >= written - written / 10)
        return;
    print_wrapped(table->stream, "", 4,
                  format_in(texts,
                            "Other calls, such as %s, wrote the remaining %s at POSIX. That "
                            "includes metadata, and any data that %s had kept in memory.",
                            function, size_text(texts, written - in_rows), layer_title(layer)));
}

static void print_datasets(const struct file_table *table, enum layer layer)
{
    size_t count = 0;
    EACH_DATASET(row, table->summary->datasets) {
        if (row->dataset.layer != layer ||
            !shows_dataset(table->report, table->columns, &row->dataset))
            continue;
        count++;
        if (count > table->limit)
            continue;
        if (count == 1)
            print_datasets_heading(table, layer);
        struct time_ledger time = dataset_time(table->summary, &row->dataset);
        print_dataset(table, row, &time);
    }
    print_rest(table->stream, count, table->limit);
    if (count)
        print_delayed_writes(table, layer);
}

/* Prints the hints for which hint_effect() gives `outcome`, or with NULL those that have a value in
 * effect. */
static void print_hints(const struct file_table *table, const char *heading, const char *outcome)
{
    LOCAL_TEXTS(texts);
    bool has_heading = false;
    EACH(hint, table->summary->hints) {
        const char *asked = hint->asked.text;
        const char *effect = hint_effect(&table->summary->file->row, hint);
        bool belongs = hint->in_effect.text[0] ? !outcome : outcome && same_text(effect, outcome);
        if (!belongs || !has_layer(table->columns, (enum layer)hint->layer) ||
            !(asked[0] || table->report->shows_all))
            continue;
        if (!has_heading)
            fprintf(table->stream, "\n  %s\n", heading);
        has_heading = true;
        const char *origin = hint->is_applied ? "from --hints" : "asked for";
        if (asked[0] && outcome)
            effect = format_in(texts, "%s: %s", origin, asked);
        else if (asked[0])
            effect = format_in(texts, "%s (%s: %s)", effect, origin, asked);
        print_wrapped(table->stream, format_in(texts, "    %-28s ", plain(texts, hint->key.text)),
                      33, effect);
    }
}

static void print_details(const struct file_table *table)
{
    EACH_LAYER_DOWNWARDS(layer)
        print_datasets(table, layer);
    print_call_sites(table->stream, table->summary, table->columns, table->limit);
    print_hints(table, "hints in effect", NULL);
    print_hints(table, "hints that the library dropped", "dropped");
    print_hints(table, "hints that are not known to be in effect", "unknown");
}

static void print_ranks(const struct file_table *table)
{
    LOCAL_TEXTS(texts);
    const struct participants *participants = &table->report->profile->participants;
    int width = has_several_steps(participants) ? 22 : 12;
    bool has_overlap = false;
    fprintf(table->stream, "\n  %-10s%-*s%12s%8s%12s%8s%12s\n", "by rank", width, "", "written",
            "calls", "read", "calls", "time");
    EACH_LAYER_DOWNWARDS(layer) {
        EACH(share, table->summary->layers[layer].shares) {
            if (has_layer(table->columns, layer))
                fprintf(
                    table->stream, "    %-7s %-*s%12s %7s%12s %7s%12s\n", layer_title(layer), width,
                    share_name(texts, participants, share), size_text(texts, share->bytes[WRITING]),
                    count_text(texts, share->calls[WRITING]),
                    size_text(texts, share->bytes[READING]),
                    count_text(texts, share->calls[READING]), time_text(texts, share_time(share)));
            has_overlap |= share->may_overlap;
        }
    }
    if (has_overlap)
        fputs("    Each time is summed over threads and processes.\n", table->stream);
}

void print_file(FILE *stream, const struct report *report, const struct summary *summary)
{
    LOCAL_TEXTS(texts);
    struct file_table table = {stream, report, summary, layers_to_show(report, summary),
                               report->shows_all ? SIZE_MAX : FEW};
    EACH_LAYER(layer)
        table.metrics[layer] = metrics_of(report->analysis, summary, layer);
    fprintf(stream, "\n%s\n", plain(texts, file_title(texts, summary->file)));
    const char *storage = storage_text(texts, summary);
    if (storage[0])
        fprintf(stream, "  %s\n", plain(texts, storage));
    print_layers(&table);
    print_time_notes(&table);
    if (report_has_ledger(report)) {
        print_ledger(&table, WRITING);
        print_ledger(&table, READING);
    }
    print_details(&table);
    if (report->shows_ranks)
        print_ranks(&table);
}
