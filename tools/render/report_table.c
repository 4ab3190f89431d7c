/* The two flat forms of a report: a CSV table, and one counter to a line.
 *
 * Both give the counters of views/fields.h for each file and layer, or for each rank of those. The
 * CSV's columns are the union of all the layers' counters, in a fixed order, and a layer leaves
 * empty those that it does not have. */
#include "base/sys.h"
#include "base/text.h"
#include "model/roles.h"
#include "model/split.h"
#include "tools/render/csv.h"
#include "tools/render/report.h"
#include "tools/render/words.h"
#include "views/fields.h"

#include <inttypes.h>

/* Scripts count on where a column is, so each that was ever published has its place here, and new
 * ones go at the end. A * stands for all that match, in their table's order. */
static const char csv_order[] =
    "bytes_read bytes_written reads writes read_seconds write_seconds meta_seconds first_time "
    "last_time sequential_reads sequential_writes consecutive_reads consecutive_writes read_extent "
    "write_extent misaligned_reads misaligned_writes read_size_* write_size_* opens closes seeks "
    "stats syncs duplicates other_calls failed_calls "
    "bytes_read_for_hdf5 bytes_written_for_hdf5 bytes_read_for_mpiio bytes_written_for_mpiio "
    "collective_bytes_read collective_bytes_written lower_seconds unsized_reads unsized_writes "
    "collective_reads collective_writes bytes_requested_read bytes_requested_written "
    "nonblocking_reads nonblocking_writes read_flight_seconds write_flight_seconds views "
    "read_modify_write_bytes read_modify_write_seconds file_type_bytes_read "
    "file_type_bytes_written "
    "raw_bytes_read raw_bytes_written metadata_bytes_read metadata_bytes_written "
    "unlabelled_bytes_read unlabelled_bytes_written attribute_reads attribute_writes "
    "attribute_bytes_read attribute_bytes_written metadata_reads metadata_writes "
    "metadata_read_seconds metadata_write_seconds collective_metadata_writes step host "
    "preallocation_bytes_read preallocation_bytes_written romio_opens "
    "bytes_read_for_netcdf bytes_written_for_netcdf bytes_read_for_pnetcdf "
    "bytes_written_for_pnetcdf format header_bytes_read header_bytes_written fill_bytes "
    "moved_bytes_read moved_bytes_written image_bytes_read image_bytes_written loaded_bytes "
    "saved_bytes alignment alignment_threshold sieve_buffer_size metadata_block_size "
    "communicator_size component collective_read_component collective_write_component "
    "sieved_piece_size size_at_first_open flush_filter_seconds unwritten_bytes independent_opens "
    "storage_bytes_read synced_bytes last_write_time last_sync_time "
    "heap_bytes_read heap_bytes_written copied_bytes_read copied_bytes_written "
    "raw_bytes_read_for_other_files raw_bytes_written_for_other_files bytes_read_in_other_files "
    "bytes_written_in_other_files unfiltered_bytes_read unfiltered_bytes_written "
    "filtered_bytes_read filtered_bytes_written largest_sieve_buffer_size uncounted_data_calls "
    "unconfirmed_data_calls posix_bytes_read_in_independent_reads "
    "posix_bytes_written_in_independent_writes posix_bytes_read_in_collective_reads "
    "posix_bytes_written_in_collective_writes unfollowed_calls lower_bytes_read_in_calls "
    "lower_bytes_written_in_calls examined_view_bytes_read examined_view_bytes_written "
    "examined_view_pieces_read examined_view_pieces_written shared_pointer_calls "
    "shared_pointer_seconds "
    "header_reservations directory_reads directory_entries lookups mapped_bytes "
    "mapped_storage_bytes_read fault_seconds connector driver "
    "first_read_time first_write_time last_read_time *";

struct table_output {
    FILE *stream;
    const struct report *report;
    ARRAY(const char *) columns;          /* the CSV's counters */
    uint16_t places[LAYERS][MOST_FIELDS]; /* the column of each of a layer's counters */
};

/* The rank and the step that a row is for. Each is "all", a number, or "none". */
struct whose {
    const char *rank;
    const char *step;
};

typedef void printer(const struct table_output *output, const struct summary *summary,
                     struct whose whose);

static const char *number_or_none(text_store *texts, uint64_t number)
{
    return number == UNKNOWN ? "none" : number_text(texts, number);
}

static void print_each_file(const struct table_output *output, printer *print)
{
    const struct report *report = output->report;
    const struct participants *participants = &report->profile->participants;
    struct summary summary = {0};
    EACH(file, report->profile->files) {
        if (!report_shows(report, file))
            continue;
        if (!report->shows_ranks) {
            summarise(&summary, report->profile, file);
            print(output, &summary, (struct whose){"all", "all"});
            continue;
        }
        struct file_split split = split_by_rank(report->profile, file);
        EACH(part, split.files) {
            LOCAL_TEXTS(texts);
            uint64_t rank = rank_of(report->profile, part->uses);
            summarise(&summary, report->profile, part);
            print(output, &summary,
                  (struct whose){number_or_none(texts, rank_in_step(participants, rank)),
                                 number_or_none(texts, step_number(participants, rank))});
        }
        file_split_free(&split);
    }
    summary_free(&summary);
}

static void print_csv_rows(const struct table_output *output, const struct summary *summary,
                           struct whose whose)
{
    FILE *stream = output->stream;
    const struct field **fields = allocate(output->columns.count, sizeof *fields);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer((summary->touched | summary->missed) & output->report->layers, layer))
            continue;
        csv_text(stream, summary->file->row.path.text);
        fprintf(stream, ",%s,%s,%s,%s", layer_key(layer),
                state_key(state_in_file(&output->report->analysis->validation, summary, layer)),
                whose.rank, role_key(summary->file));
        struct fields counters;
        counters.count = 0;
        add_layer_counters(&counters, &summary->layers[layer]);
        for (size_t i = 0; has_layer(summary->touched, layer) && i < counters.count; i++)
            fields[output->places[layer][i]] = &counters.items[i];
        for (size_t i = 0; i < output->columns.count; i++) {
            char buffer[32];
            fputc(',', stream);
            if (same_text(output->columns.items[i], "step"))
                fputs(whose.step, stream);
            else if (summary->file->host && same_text(output->columns.items[i], "host"))
                csv_text(stream, summary->file->host);
            else if (fields[i] && fields[i]->unit == UNIT_TEXT)
                csv_text(stream, fields[i]->value.text);
            else if (fields[i] && fields[i]->value.number != UNKNOWN)
                fputs(exact_text(fields[i]->unit, fields[i]->value.number, buffer), stream);
            fields[i] = NULL;
        }
        fputc('\n', stream);
    }
    free(fields);
}

/* Gives a column to each counter that matches and has none yet. */
static void add_columns(struct table_output *output, struct map *places, const char *pattern)
{
    if (matches_any("step host", ' ', pattern))
        APPEND(output->columns, pattern);
    EACH_LAYER(layer) {
        struct fields counters;
        counters.count = 0;
        add_layer_counters(&counters, &(struct layer_summary){.row.layer = layer});
        for (size_t i = 0; i < counters.count; i++) {
            const char *name = counters.items[i].name;
            if (!matches_any(pattern, ' ', name))
                continue;
            output->places[layer][i] = (uint16_t)map_intern(places, 0, name, output->columns.count);
            if (output->places[layer][i] == output->columns.count)
                APPEND(output->columns, name);
        }
    }
}

void report_csv(FILE *stream, const struct report *report)
{
    LOCAL_TEXTS(texts);
    struct table_output output = {stream, report};
    struct map places = {0};
    for (const char *word = csv_order; word; word = next_item(word, ' '))
        add_columns(&output, &places, format_in(texts, "%.*s", (int)strcspn(word, " "), word));
    map_free(&places);
    fputs("path,layer,state,rank,role", stream);
    EACH(name, output.columns)
        fprintf(stream, ",%s", *name);
    fputc('\n', stream);
    print_each_file(&output, print_csv_rows);
    free(output.columns.items);
}

/* Each line is `kind`, the counter, its value, and `subject`. */
static void print_lines(FILE *stream, const char *kind, const char *subject,
                        const struct fields *counters)
{
    LOCAL_TEXTS(texts);
    for (const struct field *counter = counters->items; counter < counters->items + counters->count;
         counter++) {
        char buffer[32];
        if (counter->unit != UNIT_TEXT || counter->value.text[0])
            fprintf(stream, "%s\t%s\t%s\t%s\n", kind, counter->name,
                    counter->unit == UNIT_TEXT
                        ? plain(texts, counter->value.text)
                        : exact_text(counter->unit, counter->value.number, buffer),
                    subject);
    }
}

static void print_counters(const struct table_output *output, const struct summary *summary,
                           struct whose whose)
{
    LOCAL_TEXTS(texts);
    const struct report *report = output->report;
    const char *subject =
        format_in(texts, "%s\t%s", whose.rank, plain(texts, summary->file->row.path.text));
    struct fields counters;
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer((summary->touched | summary->missed) & report->layers, layer))
            continue;
        fprintf(output->stream, "%s\tstate\t%s\t%s\n", layer_key(layer),
                state_key(state_in_file(&report->analysis->validation, summary, layer)), subject);
        if (summary->file->host)
            fprintf(output->stream, "%s\thost\t%s\t%s\n", layer_key(layer),
                    plain(texts, summary->file->host), subject);
        if (report->shows_ranks && has_several_steps(&report->profile->participants))
            fprintf(output->stream, "%s\tstep\t%s\t%s\n", layer_key(layer), whose.step, subject);
        counters.count = 0;
        add_layer_counters(&counters, &summary->layers[layer]);
        if (has_layer(summary->touched, layer))
            print_lines(output->stream, layer_key(layer), subject, &counters);
    }
    EACH_DATASET(row, summary->datasets) {
        enum layer layer = (enum layer)row->dataset.layer;
        counters.count = 0;
        add_row_fields(&counters, table_for(TABLE_DATASET, layer), row, layer);
        if (has_layer(report->layers, layer))
            print_lines(output->stream, "dataset",
                        format_in(texts, "%s\t%s", subject, plain(texts, row->dataset.name.text)),
                        &counters);
    }
}

void report_counters(FILE *stream, const struct report *report)
{
    fputs("# layer\tcounter\tvalue\trank\tpath\tdataset\n", stream);
    print_each_file(&(struct table_output){stream, report}, print_counters);
}
