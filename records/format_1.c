/* The first format had three layers, which it did not name. One table held all their counters,
 * flows were columns of it, and a file's signature was two of its flags. */
#include "base/text.h"
#include "records/translation.h"

enum {
    HAS_SIGNATURE = 1 << 9,
    LACKS_SIGNATURE = 1 << 15,
};

static const char layers[] = "@layer:posix @layer:mpiio @layer:hdf5";
static const enum layer with_hints = LAYER_MPIIO, with_datasets = LAYER_HDF5;

/* Its logs hold their layout. Its spools, which relinked programs go on writing, have this one. */
static const char spool_layout[] =
    "@table:process id:CODE job:CODE snapshot:CODE host:TEXT pid:CODE parent:CODE rank:CODE "
    "ranks:COUNT local_ranks:COUNT program:TEXT command:TEXT started:DATE ended:INSTANT "
    "ending:CODE exit_status:CODE flags:CODE kernel_bytes_read:BYTES kernel_bytes_written:BYTES "
    "booked_bytes_read:BYTES booked_bytes_written:BYTES libraries_loaded:COUNT memory_limit:BYTES "
    "events_dropped:COUNT "
    "@table:file id:CODE path:TEXT named:INSTANT identity:CODE kind:CODE flags:CODE device:CODE "
    "block_size:BYTES size_explained:BYTES final_size:BYTES mount_point:TEXT file_system:TEXT "
    "inode:CODE "
    "@table:access file:CODE layer:CODE bytes_read:BYTES bytes_written:BYTES reads:COUNT "
    "writes:COUNT read_seconds:DURATION write_seconds:DURATION meta_seconds:DURATION "
    "first_time:INSTANT last_time:INSTANT sequential_reads:COUNT sequential_writes:COUNT "
    "consecutive_reads:COUNT consecutive_writes:COUNT read_extent:BYTES write_extent:BYTES "
    "misaligned_reads:COUNT misaligned_writes:COUNT read_size_:COUNT:10 write_size_:COUNT:10 "
    "opens:COUNT closes:COUNT seeks:COUNT stats:COUNT syncs:COUNT duplicates:COUNT "
    "other_calls:COUNT failed_calls:COUNT bytes_read_for_hdf5:BYTES bytes_written_for_hdf5:BYTES "
    "bytes_read_for_mpiio:BYTES bytes_written_for_mpiio:BYTES collective_bytes_read:BYTES "
    "collective_bytes_written:BYTES lower_seconds:DURATION unsized_reads:COUNT "
    "unsized_writes:COUNT collective_reads:COUNT collective_writes:COUNT "
    "bytes_requested_read:BYTES bytes_requested_written:BYTES nonblocking_reads:COUNT "
    "nonblocking_writes:COUNT read_flight_seconds:DURATION write_flight_seconds:DURATION "
    "views:COUNT read_modify_write_bytes:BYTES read_modify_write_seconds:DURATION "
    "file_type_bytes_read:BYTES file_type_bytes_written:BYTES raw_bytes_read:BYTES "
    "raw_bytes_written:BYTES metadata_bytes_read:BYTES metadata_bytes_written:BYTES "
    "unlabelled_bytes_read:BYTES unlabelled_bytes_written:BYTES attribute_reads:COUNT "
    "attribute_writes:COUNT attribute_bytes_read:BYTES attribute_bytes_written:BYTES "
    "metadata_reads:COUNT metadata_writes:COUNT metadata_read_seconds:DURATION "
    "metadata_write_seconds:DURATION collective_metadata_writes:COUNT "
    "@table:dataset file:CODE name:TEXT bytes_read:BYTES bytes_written:BYTES reads:COUNT "
    "writes:COUNT read_seconds:DURATION write_seconds:DURATION meta_seconds:DURATION opens:COUNT "
    "failed_calls:COUNT unsized_reads:COUNT unsized_writes:COUNT file_type_bytes_read:BYTES "
    "file_type_bytes_written:BYTES variable_length_bytes_read:BYTES "
    "variable_length_bytes_written:BYTES raw_bytes_read:BYTES raw_bytes_written:BYTES "
    "mpiio_reads:COUNT mpiio_writes:COUNT mpiio_bytes_read:BYTES mpiio_bytes_written:BYTES "
    "posix_reads:COUNT posix_writes:COUNT posix_bytes_read:BYTES posix_bytes_written:BYTES "
    "collective_asked:COUNT collective_done:COUNT collective_broken:COUNT "
    "collective_broken_seconds:DURATION collective_broken_causes:CODE flags:CODE layout:TEXT "
    "shape:TEXT chunk_shape:TEXT chunk_bytes:BYTES filters:TEXT file_type:TEXT memory_type:TEXT "
    "@table:attachment layer:CODE module:TEXT library:TEXT version:TEXT static:CODE route:CODE "
    "obstacle:CODE detail:TEXT "
    "@table:refusal layer:CODE function:TEXT reason:TEXT uncovered:CODE "
    "@table:child pid:CODE time:INSTANT program:TEXT command:TEXT rank:CODE ranks:COUNT "
    "preloaded:CODE "
    "@table:pending thread:CODE layer:CODE since:INSTANT function:TEXT file:CODE "
    "@table:move time:INSTANT from:TEXT to:TEXT "
    "@table:hint file:CODE key:TEXT asked:TEXT in_effect:TEXT "
    "@table:site file:CODE layer:CODE dataset:TEXT module:TEXT address:CODE bytes_read:BYTES "
    "bytes_written:BYTES reads:COUNT writes:COUNT seconds:DURATION function:TEXT source:TEXT "
    "@table:heat layer:CODE bin_seconds:DURATION read_bin_:BYTES:64 write_bin_:BYTES:64 "
    "@table:event thread:CODE layer:CODE start:INSTANT end:INSTANT function:TEXT file:CODE "
    "dataset:TEXT outcome:CODE offset:BYTES bytes:BYTES ";

static void give_flows(const struct foreign_table *table, const union cell *cells,
                       const struct access_row *access, row_sink *sink, void *data)
{
    struct flow_row flows[LAYERS] = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        const char *caller = cells[i].number ? strstr(column->name, "_for_") : NULL;
        EACH_UPPER_LAYER(layer) {
            if (caller && column->unit == UNIT_BYTES &&
                same_text(caller + strlen("_for_"), layer_key(layer)))
                flows[layer].bytes[starts_with(column->name, "bytes_written")] = cells[i].number;
        }
    }
    EACH_UPPER_LAYER(caller) {
        const uint64_t *bytes = flows[caller].bytes;
        if (!bytes[READING] && !bytes[WRITING])
            continue;
        union row row;
        row.flow = (struct flow_row){
            access->file, access->layer, caller, {bytes[READING], bytes[WRITING]}};
        sink(data, TABLE_FLOW, &row);
    }
}

static void migrate(const struct foreign_table *table, const union cell *cells, union row *row,
                    row_sink *sink, void *data)
{
    if (table->ours == TABLE_ACCESS)
        give_flows(table, cells, &row->access, sink, data);
    if (table->ours == TABLE_FILE) {
        struct file_row *file = &row->file;
        file->signatures_found = file->flags & HAS_SIGNATURE ? 1U << with_datasets : 0;
        file->signatures_sought =
            file->flags & (HAS_SIGNATURE | LACKS_SIGNATURE) ? 1U << with_datasets : 0;
        file->flags &= ~(uint64_t)(HAS_SIGNATURE | LACKS_SIGNATURE);
    }
}

static void add_what_was_implied(struct translation *translation)
{
    translation_read_layout(translation, layers);
    translation->migrate = migrate;
    EACH(table, translation->tables) {
        table->implied_layer = table->ours == TABLE_HINT ? with_hints : with_datasets;
        table->migrated = table->ours == TABLE_ACCESS ? "bytes_*_for_*" : NULL;
        EACH(column, table->columns) {
            if (column->unit == UNIT_CODE && same_text(column->name, "layer"))
                column->unit = UNIT_LAYER;
        }
    }
}

void translation_for_first_spool(struct translation *translation)
{
    translation_read_layout(translation, spool_layout);
    add_what_was_implied(translation);
}

bool translation_for_first_log(struct translation *translation, struct reader layout)
{
    for (uint64_t tables = take_number(&layout); tables && !layout.failed; tables--) {
        translation_add_table(translation, take_text(&layout), NULL);
        uint64_t columns = take_number(&layout);
        do {
            const char *name = take_text(&layout);
            uint64_t unit = take_number(&layout);
            if (!translation_add_column(translation, name, unit < UNITS ? (enum unit)unit : UNITS))
                return false;
        } while (--columns && !layout.failed);
    }
    add_what_was_implied(translation);
    return !layout.failed;
}
