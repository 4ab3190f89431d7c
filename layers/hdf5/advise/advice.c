/* HDF5's rules on collective calls and metadata, and the loop that runs its other rules on each
 * dataset. */
#include "base/sys.h"
#include "base/text.h"
#include "layers/hdf5/advise/rules.h"
#include "model/names.h"
#include "model/split.h"

enum {
    MANY_METADATA_CALLS = 50
};

static void check_collective(const struct subject *subject, const struct hdf5_dataset_row *row)
{
    const struct dataset_row *dataset = &row->dataset;
    if (!has_layer(subject->seen, LAYER_MPIIO) || !row->collective_broken)
        return;
    struct finding advice = {"collective-not-honoured",
                             broken_cause_key(row->broken_causes),
                             .dataset = dataset->name.text,
                             .time = row->broken_time,
                             .figures =
                                 FIGURES(AS_COUNT("independent_calls", row->collective_broken),
                                         AS_COUNT("calls", row->collective_asked),
                                         AS_TEXT("reasons", row->broken_cause.text)),
                             .explains = SYMPTOMS " read-modify-write type-conversion"};
    if (same_text(advice.cause, "conversion")) {
        bool is_old =
            matches_any("1.10.* 1.12.* 1.14.0*", ' ', subject->libraries.versions[LAYER_HDF5]);
        add_figures(subject->texts, &advice,
                    FIGURES(AS_TEXT("memory_type", dataset->memory_type.text),
                            AS_TEXT("file_type", dataset->file_type.text),
                            AS_FLAG("can_convert", !is_old)));
    }
    add_advice(subject, data_site(subject, dataset->name.text, DIRECTIONS), advice);
}

/* Chunks that are still in the cache are filtered and written by a call on the file. */
struct flushes {
    uint64_t time;
    uint64_t packed;
    uint64_t written; /* to filtered datasets, before the filters */
};

static struct flushes flushes_in(const struct summary *summary)
{
    struct flushes flushes = {or_none(hdf5_in(summary)->flush_filter_time),
                              or_none(hdf5_in(summary)->raw_bytes[WRITING])};
    EACH_DATASET(row, summary->datasets) {
        if (as_hdf5(row) && (as_hdf5(row)->flags & DATASET_FILTERED))
            flushes.written += or_none(row->dataset.stored_bytes[WRITING]);
        flushes.packed =
            less(flushes.packed, as_hdf5(row) ? or_none(as_hdf5(row)->raw_bytes[WRITING]) : 0);
    }
    return flushes;
}

static enum direction costlier_direction(const struct hdf5_dataset_row *row)
{
    const struct dataset_row *dataset = &row->dataset;
    return dataset->calls[WRITING] &&
                   (!dataset->calls[READING] || dataset->time[WRITING] > dataset->time[READING])
               ? WRITING
               : READING;
}

/* A dataset may be written well, at a high cost, and then be read badly. */
static enum direction worse_direction(const struct hdf5_dataset_row *row)
{
    uint64_t reloads = or_none(known_sum(row->evictions, row->reopenings));
    if (!row->dataset.calls[READING] || !row->dataset.calls[WRITING] ||
        row->raw_calls[READING] == UNKNOWN)
        return costlier_direction(row);
    if (reloads > row->raw_calls[READING] / 3)
        return row->rewrites > reloads / 2 ? WRITING : READING;
    return row->raw_calls[READING] / 2 > row->raw_calls[WRITING] ? READING
                                                                 : costlier_direction(row);
}

static struct dataset_use use_of(const struct subject *subject, const struct hdf5_dataset_row *row,
                                 enum direction direction, const struct flushes *flushes)
{
    const struct dataset_row *dataset = &row->dataset;
    uint64_t written = row->flags & DATASET_FILTERED ? or_none(dataset->stored_bytes[WRITING]) : 0;
    uint64_t flushing = part_of(flushes->time, written, flushes->written);
    uint64_t finishing =
        dataset->calls[WRITING] ? flushing + less(dataset->meta_time, or_none(row->fill_time)) : 0;
    struct dataset_use use = {
        subject,
        row,
        dataset->name.text,
        direction,
        dataset->calls[direction],
        dataset->stored_bytes[direction],
        .time = dataset->time[direction] + (direction == WRITING ? finishing : 0),
        .whole_time = both_ways(dataset->time) + finishing,
        .element = GREATER(number_after(dataset->file_type.text, ""), 1),
        .shape = shape_from(dataset->shape.text),
        .filter_time = or_none(row->filter_time) + flushing,
        .packed = or_none(row->raw_bytes[direction]) +
                  (direction == WRITING ? part_of(flushes->packed, written, flushes->written) : 0)};
    /* Of a call that moved several datasets, only the time in this one's filters may be known. */
    if (both_ways(dataset->time) == UNKNOWN)
        use.time = use.whole_time = use.filter_time;
    use.box = same_text(row->selection[direction].text, "all")
                  ? use.shape
                  : shape_from(row->selection[direction].text);
    if (use.box.rank != use.shape.rank || !or_none(row->selected[direction]))
        use.box.rank = 0;
    return use;
}

/* Leaving out the reads of chunks' indices, which no setting makes collective. */
static uint64_t metadata_reads(const struct summary *summary)
{
    uint64_t reads = hdf5_in(summary)->metadata_calls[READING];
    EACH_DATASET(row, summary->datasets)
        reads = less(reads, as_hdf5(row) ? or_none(as_hdf5(row)->index_reads) : 0);
    return reads;
}

static uint64_t ranks_reading_much_metadata(const struct subject *subject)
{
    struct file_split split = split_by_rank(subject->profile, subject->summary->file);
    struct summary summary = {0};
    uint64_t readers = 0;
    EACH(part, split.files) {
        summarise(&summary, subject->profile, part);
        readers += is_labelled(&summary) && metadata_reads(&summary) >= MANY_METADATA_CALLS;
    }
    summary_free(&summary);
    file_split_free(&split);
    return readers;
}

static void check_metadata_reads(const struct subject *subject)
{
    const struct hdf5_row *hdf5 = hdf5_in(subject->summary);
    uint64_t reads = metadata_reads(subject->summary);
    if (reads <= MANY_METADATA_CALLS * (subject->sharers / 2) ||
        (hdf5->settings & SETTING_COLLECTIVE_METADATA_READS))
        return;
    uint64_t readers = ranks_reading_much_metadata(subject);
    if (readers < 2 || readers <= subject->sharers / 2)
        return;
    struct finding advice = {
        "metadata-read-by-every-rank",
        .time = part_of(hdf5->metadata_time[READING], reads, hdf5->metadata_calls[READING]),
        .payoff = PAYS_IF_CALLS_WAIT,
        .figures = FIGURES(AS_COUNT("ranks", readers), AS_COUNT("calls", reads)),
        .is_of_the_file = true};
    add_advice(subject, call_site(subject, "*open* *iterate* *visit* *_inq*", NULL), advice);
}

static void check_metadata_writes(const struct subject *subject)
{
    const struct hdf5_row *hdf5 = hdf5_in(subject->summary);
    if (hdf5->metadata_calls[WRITING] < MANY_METADATA_CALLS || hdf5->collective_metadata ||
        (hdf5->settings & SETTING_COLLECTIVE_METADATA_WRITES))
        return;
    struct finding advice = {"metadata-written-independently",
                             .time = hdf5->metadata_time[WRITING],
                             .payoff = PAYS_ON_PARALLEL_STORAGE,
                             .figures = FIGURES(AS_BYTES("bytes", hdf5->metadata_bytes[WRITING]),
                                                AS_COUNT("calls", hdf5->metadata_calls[WRITING])),
                             .hints = {{hint_key(HINT_COLLECTIVE_METADATA_WRITES), "enable"}},
                             .is_of_the_file = true};
    add_advice(subject, call_site(subject, "*Fclose* *flush* *_close *_sync *enddef", NULL),
               advice);
}

/* For a file that several ranks opened together. */
static void check_metadata(const struct subject *subject)
{
    if (!is_labelled(subject->summary) || subject->sharers < 2 ||
        !has_layer(subject->seen, LAYER_MPIIO) ||
        subject->summary->layers[LAYER_MPIIO].own.mpiio.sharers == 1)
        return;
    check_metadata_reads(subject);
    check_metadata_writes(subject);
}

/* The cause for which hints/runtime/hdf5.c did not apply a hint. */
static const char *why_not_applied(const struct subject *subject, enum hdf5_hint hint)
{
    if (hint == HINT_CHUNK_CACHE || hint == HINT_CHUNK_CACHE_SLOTS)
        return "unsafe-cache";
    if (hdf5_in(subject->summary)->settings & SETTING_READ_ONLY)
        return "read-only";
    return hint == HINT_COLLECTIVE_METADATA_WRITES ? "not-shared" : "withheld";
}

static void advise_on_file(const struct subject *subject)
{
    struct flushes flushes = flushes_in(subject->summary);
    EACH_DATASET(row, subject->summary->datasets) {
        const struct hdf5_dataset_row *dataset = as_hdf5(row);
        if (dataset)
            check_collective(subject, dataset);
        if (!dataset || both_ways(row->dataset.stored_bytes) == UNKNOWN)
            continue;
        struct dataset_use use = use_of(subject, dataset, worse_direction(dataset), &flushes);
        if (use.calls && use.asked && !(dataset->flags & DATASET_MOVED_DIRECTLY))
            check_layout(&use);
        use = use_of(subject, dataset, costlier_direction(dataset), &flushes);
        check_work(&use);
    }
    check_objects(subject);
    check_metadata(subject);
    EACH(hint, subject->summary->hints) {
        if (hint->layer == LAYER_HDF5 && hint->is_applied && !hint->in_effect.text[0])
            add_ignored_hint(subject, hint,
                             why_not_applied(subject, hdf5_hint_named(hint->key.text)), NULL);
    }
}

/* Darshan notes that collective I/O was asked for, and not how often. It was not done if MPI-IO had
 * no collective call at all. */
static void advise_on_imported(const struct subject *subject)
{
    const struct mpiio_row *mpiio = &subject->summary->layers[LAYER_MPIIO].own.mpiio;
    if (!has_layer(subject->seen, LAYER_MPIIO) || both_ways(mpiio->collective_calls) ||
        subject->sharers < 2)
        return;
    EACH_DATASET(row, subject->summary->datasets) {
        struct finding advice = {"collective-not-honoured", "no-collective-call",
                                 .dataset = row->dataset.name.text,
                                 .time = both_ways(row->dataset.time), .explains = SYMPTOMS};
        if (as_hdf5(row) && as_hdf5(row)->collective_asked && both_ways(row->dataset.bytes))
            add_advice(subject, NULL, advice);
    }
}

static uint64_t metadata_calls(const struct summary *summary, enum direction direction)
{
    return hdf5_in(summary)->metadata_calls[direction];
}

static uint64_t independent_metadata_bytes(const struct summary *summary, enum direction direction)
{
    const struct hdf5_row *hdf5 = hdf5_in(summary);
    return direction == WRITING && hdf5->collective_metadata
               ? 0
               : or_none(hdf5->metadata_bytes[direction]);
}

/* A chunked dataset's pieces have rules of their own. */
static uint64_t selected_pieces(const struct summary *summary, enum direction direction)
{
    uint64_t pieces = 0;
    EACH_DATASET(row, summary->datasets) {
        const struct hdf5_dataset_row *dataset = as_hdf5(row);
        if (!dataset || !same_text(row->dataset.layout.text, "contiguous"))
            continue;
        struct shape box = shape_from(dataset->selection[direction].text);
        struct shape shape = shape_from(row->dataset.shape.text);
        if (!box.rank || box.rank != shape.rank)
            continue;
        bool is_block = dataset->selection_kind[direction] <= SELECTION_RESHAPED_BLOCK;
        pieces += row->dataset.calls[direction] *
                  (is_block ? runs_under(&box, &shape) : or_none(dataset->selected[direction]));
    }
    return pieces;
}

static uint64_t unavoidable_time(const union dataset_rows *row)
{
    return or_none(row->hdf5_dataset.filter_time);
}

static const char *alignment_hint(const struct summary *summary, uint64_t block_size)
{
    return or_none(hdf5_in(summary)->alignment) < block_size ? hint_key(HINT_ALIGNMENT) : NULL;
}

const struct layer_advice hdf5_advice = {
    .advise = advise_on_file,
    .advise_on_imported = advise_on_imported,
    .python_binding = "h5py",
    .advise_on_no_file = check_selections,
    .overhead_calls = metadata_calls,
    .overhead_bytes = independent_metadata_bytes,
    .selected_pieces = selected_pieces,
    .unavoidable_time = unavoidable_time,
    .alignment_hint = alignment_hint,

    .file_openers = "H5Fopen* H5Fcreate*",

};
