/* The two flat forms of a report: a CSV table, and one counter to a line. */
#include "base/text.h"
#include "reduce/roles.h"
#include "tools/format/json.h"
#include "tools/format/words.h"
#include "tools/render/report.h"

/* `rank` is "all", a number, or "none". */
typedef void printer(FILE *stream, const struct report *report, const struct summary *summary,
                     const char *rank);

static void print_each_file(FILE *stream, const struct report *report, printer *print)
{
    struct summary summary = {0};
    EACH(file, report->profile->files) {
        if (!report_shows(report, file))
            continue;
        struct rank_views views =
            report->shows_ranks ? split_by_rank(report->profile, file) : (struct rank_views){0};
        if (!report->shows_ranks) {
            summarise(&summary, report->profile, file);
            print(stream, report, &summary, "all");
        }
        EACH(view, views.files) {
            char buffer[32];
            uint64_t rank = rank_of(process_of(report->profile, view->members));
            summarise(&summary, report->profile, view);
            print(stream, report, &summary,
                  rank == NO_RANK ? "none" : exact_text(UNIT_COUNT, rank, buffer));
        }
        rank_views_free(&views);
    }
    summary_free(&summary);
}

static const char *state_in_file(const struct report *report, const struct summary *summary,
                                 enum layer layer)
{
    return state_key(has_layer(summary->missed, layer) ? STATE_MISSED
                     : has_layer(partial_layers(&report->analysis->verdict, summary->file), layer)
                         ? STATE_PARTIAL
                         : STATE_CAPTURED);
}

static void put_csv_text(FILE *stream, const char *text)
{
    LOCAL_POOL(texts);
    /* A spreadsheet would take what begins with one of these for a formula. */
    fputs(text[0] && strchr("=+-@\t\r", text[0]) ? "\"'" : "\"", stream);
    while (*text) {
        bool is_control = false;
        size_t length = character_at(text, &is_control);
        if (*text == '"')
            fputc('"', stream);
        if (length && (!is_control || *text == '\n' || *text == '\t'))
            fwrite(text, 1, length, stream);
        else
            fputs(plain(texts, pool_format(texts, "%.*s", (int)(length ? length : 1), text)),
                  stream);
        text += length ? length : 1;
    }
    fputs("\",", stream);
}

static void print_csv_rows(FILE *stream, const struct report *report, const struct summary *summary,
                           const char *rank)
{
    const struct table_schema *schema = schema_of(TABLE_ACCESS);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer((summary->touched | summary->missed) & report->layers, layer))
            continue;
        put_csv_text(stream, summary->file->row.path.text);
        fprintf(stream, "%s,%s,%s,%s", layer_key(layer), state_in_file(report, summary, layer),
                rank, role_key(summary->file->role));
        const union cell *cells = (const union cell *)&summary->layers[layer].row;
        for (size_t i = 0; i < schema->column_count; i++) {
            const struct column *column = &schema->columns[i];
            char buffer[32];
            if (!column_is_shown(column, UINT32_MAX))
                continue;
            fputc(',', stream);
            if (has_layer(column->layers & summary->touched, layer) && cells[i].number != UNKNOWN)
                fputs(exact_text(column->unit, cells[i].number, buffer), stream);
        }
        fputc('\n', stream);
    }
}

void report_csv(FILE *stream, const struct report *report)
{
    const struct table_schema *schema = schema_of(TABLE_ACCESS);
    fputs("path,layer,state,rank,role", stream);
    for (size_t i = 0; i < schema->column_count; i++) {
        if (column_is_shown(&schema->columns[i], UINT32_MAX))
            fprintf(stream, ",%s", schema->columns[i].name);
    }
    fputc('\n', stream);
    print_each_file(stream, report, print_csv_rows);
}

/* Each line is `kind`, the counter, its value, and `subject`. */
static void print_row_counters(FILE *stream, const char *kind, const char *subject,
                               enum table table, const void *row, unsigned layers)
{
    LOCAL_POOL(texts);
    const struct table_schema *schema = schema_of(table);
    const union cell *cells = row;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        char buffer[32];
        if (column_is_shown(column, layers) && (column->unit != UNIT_TEXT || cells[i].text[0]))
            fprintf(stream, "%s\t%s\t%s\t%s\n", kind, column->name,
                    column->unit == UNIT_TEXT ? plain(texts, cells[i].text)
                                              : exact_text(column->unit, cells[i].number, buffer),
                    subject);
    }
}

static void print_counters(FILE *stream, const struct report *report, const struct summary *summary,
                           const char *rank)
{
    LOCAL_POOL(texts);
    char *subject = format_text("%s\t%s", rank, plain(texts, summary->file->row.path.text));
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer((summary->touched | summary->missed) & report->layers, layer))
            fprintf(stream, "%s\tstate\t%s\t%s\n", layer_key(layer),
                    state_in_file(report, summary, layer), subject);
        if (has_layer(summary->touched & report->layers, layer))
            print_row_counters(stream, layer_key(layer), subject, TABLE_ACCESS,
                               &summary->layers[layer].row, 1U << layer);
    }
    for (size_t i = 0; has_layer(report->layers, LAYER_HDF5) && i < summary->datasets.count; i++) {
        char *dataset =
            format_text("%s\t%s", subject, plain(texts, summary->datasets.items[i].name.text));
        print_row_counters(stream, "dataset", dataset, TABLE_DATASET, &summary->datasets.items[i],
                           UINT32_MAX);
        free(dataset);
    }
    free(subject);
}

void report_counters(FILE *stream, const struct report *report)
{
    fputs("# layer\tcounter\tvalue\trank\tpath\tdataset\n", stream);
    print_each_file(stream, report, print_counters);
}
