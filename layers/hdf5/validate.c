/* HDF5's ledger lines: from the program's elements to what HDF5 asked of the layers below.
 *
 * HDF5 labels each of its driver calls as raw data or metadata. Of the raw data, the runtime counts
 * heaps, copies, fill values and the effect of filters where they happen. What is left of each
 * dataset's raw data gets its cause from the dataset's layout, up to a bound: each call of the
 * driver moves at most one chunk, or one sieve buffer more than was asked for. */
#include "base/text.h"
#include "layers/hdf5/model.h"
#include "validate/layer.h"
#include "validate/validation.h"

enum hdf5_cause {
    CAUSE_CONVERSION,
    CAUSE_WHOLE_CHUNKS,
    CAUSE_RELOADED,
    CAUSE_SIEVE,
    CAUSE_NOT_READ,
    CAUSE_NOT_WRITTEN,
    CAUSE_BACKGROUND,
    CAUSE_FILL,
    CAUSE_MIXED,
    CAUSE_COMPRESSION,
    CAUSE_VARIABLE_LENGTH,
    CAUSE_COMPACT,
    CAUSE_OTHER_FILES,
    CAUSE_FOR_OTHER_FILES,
    CAUSE_COPIED,
    CAUSE_OUTSIDE_DATASETS,
    CAUSE_METADATA,
    CAUSE_UNLABELLED,
    CAUSE_UNDESCRIBED,
    CAUSE_IN_MEMORY,
    CAUSE_OWN_HANDLE,
    CAUSES
};

/* In the order of the lines. */
static const struct cause causes[CAUSES] = {
    [CAUSE_CONVERSION] = {"type_conversion", "type conversion"},
    [CAUSE_WHOLE_CHUNKS] = {"whole_chunks", "the rest of each chunk"},
    [CAUSE_RELOADED] = {"reloaded_chunks", "chunks that were loaded again"},
    [CAUSE_SIEVE] = {"sieve_buffer", "the rest of each sieve buffer"},
    [CAUSE_NOT_READ] = {"caching", "found in a cache, or never written"},
    [CAUSE_NOT_WRITTEN] = {"caching", "overwritten or left in a cache"},
    [CAUSE_BACKGROUND] = {"read_modify_write", "read-modify-write"},
    [CAUSE_FILL] = {"fill_values", "fill values"},
    [CAUSE_MIXED] = {"filters_and_caching", "raw data that is not itemised"},
    [CAUSE_COMPRESSION] = {"compression", "compression and other filters"},
    [CAUSE_VARIABLE_LENGTH] = {"variable_length", "variable-length data, large attributes"},
    [CAUSE_COMPACT] = {"compact", "compact data, kept as metadata"},
    [CAUSE_OTHER_FILES] = {"other_files", "to or from other files"},
    [CAUSE_FOR_OTHER_FILES] = {"for_other_files", "data for calls on other files"},
    [CAUSE_COPIED] = {"copied", "data copied by H5Ocopy"},
    [CAUSE_OUTSIDE_DATASETS] = {"outside_datasets", "raw data outside calls on datasets"},
    [CAUSE_METADATA] = {"hdf5_metadata", "HDF5 metadata"},
    [CAUSE_UNLABELLED] = {"hdf5_unlabelled", "HDF5 metadata, filters and caching"},
    [CAUSE_UNDESCRIBED] = {"hdf5_undescribed", "conversion, metadata, filters, caching"},
    [CAUSE_IN_MEMORY] = {"in_memory", "kept in memory"},
    [CAUSE_OWN_HANDLE] = {"own_handle", "through H5Fget_vfd_handle"},
};

/* The lines for raw data, while they are being worked out. Amounts are signed, modulo 2^64. */
struct raw_lines {
    const struct summary *summary;
    enum direction direction;
    uint64_t amounts[CAUSES];
    uint64_t failed;
    unsigned causes_in_use; /* by datasets for which a flush may have moved data */
};

static bool is_positive(uint64_t amount)
{
    return (int64_t)amount > 0;
}

/* Whether a buffer below the datasets, which ignores their bounds, decides what is moved. */
static bool has_buffer_below(const struct summary *summary)
{
    return hdf5_in(summary)->settings & (SETTING_PAGE_BUFFER | SETTING_BUFFERING_DRIVER);
}

/* The cause of a difference between a dataset's elements and its raw data. */
static enum hdf5_cause cause_in(const struct summary *summary,
                                const struct hdf5_dataset_row *dataset)
{
    if ((dataset->flags & DATASET_STORED_ELSEWHERE) || summary->file->row.kind == FILE_ABSENT)
        return CAUSE_OTHER_FILES;
    if (dataset->flags & DATASET_NO_RAW_STORAGE)
        return or_none(dataset->largest_chunk) ? CAUSE_MIXED : CAUSE_COMPACT;
    if (dataset->flags & DATASET_VARIABLE_LENGTH)
        return CAUSE_VARIABLE_LENGTH;
    bool has_unseen_filters =
        (dataset->flags & DATASET_FILTERED) && (dataset->flags & DATASET_UNTIMED);
    if (has_unseen_filters || has_buffer_below(summary))
        return CAUSE_MIXED;
    if (or_none(dataset->largest_chunk))
        return CAUSE_WHOLE_CHUNKS;
    return same_text(dataset->dataset.layout.text, "contiguous") ? CAUSE_SIEVE : CAUSE_MIXED;
}

/* The most that whole chunks or the sieve buffer can add to a dataset's elements, or UNKNOWN. */
static uint64_t most_added(const struct summary *summary, const struct hdf5_dataset_row *dataset,
                           enum direction direction)
{
    /* MPI-IO has no sieve buffer. A file that only an external link opened has an unknown one. */
    uint64_t sieve = hdf5_in(summary)->largest_sieve;
    if (!has_layer(summary->callees[LAYER_HDF5], LAYER_POSIX))
        sieve = 0;
    else if (!sieve)
        sieve = UNKNOWN;
    uint64_t calls = dataset->raw_calls[direction];
    /* One call of MPI-IO may move many chunks, but each has at least one of the elements. */
    if (dataset->largest_chunk && is_parallel(summary))
        calls = known_sum(calls, both_ways(dataset->dataset.stored_bytes));
    /* Datasets of both layouts may have had the name. A filter may make a chunk larger. */
    return known_product(calls, GREATER(known_product(dataset->largest_chunk, 2), sieve));
}

/* The most that fill values can add: the whole file, each time that it is opened. */
static uint64_t most_filled(const struct summary *summary, const struct hdf5_dataset_row *dataset)
{
    /* HDF5 always fills filtered chunks that it allocates early. */
    if (!(dataset->flags & (DATASET_FILLED | DATASET_MAY_BE_FILLED | DATASET_FILTERED)))
        return 0;
    uint64_t opens = GREATER(hdf5_in(summary)->access.opens, dataset->dataset.opens);
    return known_product(summary->layers[LAYER_POSIX].own.posix.extent[WRITING], opens);
}

/* Moves as much of `*rest` as `most` allows to `*amount`. */
static void take(uint64_t *amount, uint64_t *rest, uint64_t most)
{
    uint64_t part = LESSER(*rest, most);
    *amount += part;
    *rest -= part;
}

/* Divides up what a dataset's raw data has over its elements, once filters are allowed for. What
 * passes the bounds gets no line, and so is unexplained. */
static void divide_surplus(struct raw_lines *lines, const struct hdf5_dataset_row *dataset,
                           enum hdf5_cause cause, uint64_t surplus)
{
    enum direction direction = lines->direction;
    uint64_t added = 0;
    /* The bound is on the bytes in the file, and chunks are larger in memory. */
    uint64_t unpacked = or_none(dataset->unfiltered_bytes[direction]);
    take(&added, &surplus, GREATER(most_added(lines->summary, dataset, direction), unpacked));
    if (direction == READING) {
        uint64_t reloads = or_none(known_sum(dataset->evictions, dataset->reopenings));
        take(&lines->amounts[CAUSE_RELOADED], &added,
             known_product(reloads, dataset->dataset.chunk_bytes));
        /* To write some members of a compound type, HDF5 reads the elements first. */
        take(&lines->amounts[CAUSE_BACKGROUND], &surplus, dataset->dataset.stored_bytes[WRITING]);
    } else {
        take(&lines->amounts[CAUSE_FILL], &surplus, most_filled(lines->summary, dataset));
    }
    lines->amounts[cause] += added;
    if (dataset->dataset.failed_calls)
        lines->failed += surplus;
}

/* Enters the difference between a dataset's raw data and its elements. Returns that difference. */
static uint64_t add_dataset(struct raw_lines *lines, const struct hdf5_dataset_row *dataset)
{
    enum direction direction = lines->direction;
    enum hdf5_cause cause = cause_in(lines->summary, dataset);
    uint64_t stored = or_none(dataset->dataset.stored_bytes[direction]);
    uint64_t fill = direction == WRITING ? or_none(dataset->fill_bytes) : 0;
    bool is_shared = dataset->raw_bytes[direction] == UNKNOWN;
    uint64_t own = 0;
    if (!is_shared)
        own = dataset->raw_bytes[direction] - dataset->foreign_bytes[direction] +
              or_none(dataset->unfiltered_bytes[direction]) -
              or_none(dataset->filtered_bytes[direction]);
    fill = LESSER(fill, own);
    lines->amounts[CAUSE_FILL] += fill;
    uint64_t difference = own - fill - stored;
    bool may_be_flushed = direction == WRITING ? stored || own : is_shared;
    if (may_be_flushed && cause != CAUSE_COMPACT)
        lines->causes_in_use |= 1U << cause;
    if ((cause == CAUSE_WHOLE_CHUNKS || cause == CAUSE_SIEVE) && !is_positive(difference))
        lines->amounts[direction == READING ? CAUSE_NOT_READ : CAUSE_NOT_WRITTEN] += difference;
    else if (cause == CAUSE_WHOLE_CHUNKS || cause == CAUSE_SIEVE)
        divide_surplus(lines, dataset, cause, difference);
    else
        lines->amounts[cause] += difference;
    return own - stored;
}

/* Enters the raw data that was moved for no one dataset: by a flush or a close of the file, or by a
 * call on several. It first makes up for the elements that the datasets' own calls left in a cache.
 * The rest has a cause if all the datasets in question share one. */
static void add_flushed(struct raw_lines *lines, uint64_t flushed)
{
    uint64_t *cached =
        &lines->amounts[lines->direction == READING ? CAUSE_NOT_READ : CAUSE_NOT_WRITTEN];
    unsigned in_use = lines->causes_in_use;
    if (in_use != 1U << CAUSE_OTHER_FILES)
        in_use &= ~(1U << CAUSE_OTHER_FILES);
    if (!flushed)
        return;
    if (in_use && is_positive(flushed))
        take(cached, &flushed, -*cached);
    enum hdf5_cause cause = CAUSE_OUTSIDE_DATASETS;
    if (__builtin_popcount(in_use) > 1 || (in_use && (int64_t)flushed < 0))
        cause = CAUSE_MIXED;
    else if (in_use)
        cause = (enum hdf5_cause)__builtin_ctz(in_use);
    lines->amounts[cause] += flushed;
    /* The flush has also paid what variable-length datasets left in a cache. */
    if (cause == CAUSE_MIXED && !is_positive(lines->amounts[CAUSE_VARIABLE_LENGTH])) {
        lines->amounts[CAUSE_MIXED] += lines->amounts[CAUSE_VARIABLE_LENGTH];
        lines->amounts[CAUSE_VARIABLE_LENGTH] = 0;
    }
}

/* From the elements at their size in the file, to the raw data that HDF5 really moved. */
static void explain_raw_data(struct ledger_section *section, const struct summary *summary,
                             enum direction direction)
{
    const struct hdf5_row *hdf5 = hdf5_in(summary);
    struct raw_lines lines = {summary, direction};
    uint64_t packing = hdf5->filtered_bytes[direction] - hdf5->unfiltered_bytes[direction];
    uint64_t rest = hdf5->raw_bytes[direction] - hdf5->stored_bytes[direction] - packing -
                    hdf5->heap_bytes[direction] - hdf5->copied_bytes[direction] -
                    hdf5->bytes_for_others[direction];
    EACH_DATASET(row, summary->datasets) {
        if (as_hdf5(row))
            rest -= add_dataset(&lines, as_hdf5(row));
    }
    add_flushed(&lines, rest);
    if (summary->file->row.kind == FILE_ABSENT)
        lines.amounts[CAUSE_OTHER_FILES] += packing;
    else if (has_buffer_below(summary))
        lines.amounts[CAUSE_MIXED] += packing;
    else
        lines.amounts[CAUSE_COMPRESSION] += packing;
    lines.amounts[CAUSE_VARIABLE_LENGTH] += hdf5->heap_bytes[direction];
    lines.amounts[CAUSE_COPIED] += hdf5->copied_bytes[direction];
    lines.amounts[CAUSE_FOR_OTHER_FILES] += hdf5->bytes_for_others[direction];
    for (enum hdf5_cause cause = 0; cause < CAUSES; cause++)
        ledger_enter(section, &causes[cause], lines.amounts[cause], 0);
    ledger_enter(section, &failed_calls, lines.failed, 0);
}

static bool has_asked_for_handle(const struct summary *summary)
{
    bool has_asked = false;
    EACH(operation, summary->call_sites.operations)
        has_asked |= same_text(operation->row.function.text, "H5Fget_vfd_handle");
    return has_asked;
}

/* Whether the raw data is not itemised: the log is an old one, or HDF5 gave no labels. */
static bool lacks_counters(const struct summary *summary)
{
    return hdf5_in(summary)->heap_bytes[READING] == UNKNOWN;
}

/* These two connectors store a file as the native one does. Of any other, and of a driver that is
 * not HDF5's own, it is not known what it adds or where it puts the data. */
static const char *unknown_connector(const struct summary *summary)
{
    const char *name = hdf5_in(summary)->connector.text;
    return matches_any("pass_through async", ' ', name) ? "" : name;
}

static bool has_unknown_plugin(const struct summary *summary)
{
    return unknown_connector(summary)[0] || hdf5_in(summary)->driver.text[0];
}

static void add_notes(struct validation *validation, const struct summary *summary)
{
    if (unknown_connector(summary)[0])
        add_note_once(validation, "unknown-connector",
                      (struct figure)AS_TEXT("name", unknown_connector(summary)));
    if (hdf5_in(summary)->driver.text[0])
        add_note_once(validation, "unknown-driver",
                      (struct figure)AS_TEXT("name", hdf5_in(summary)->driver.text));
}

static void explain(struct ledger_section *section, const struct summary *summary,
                    enum direction direction, uint64_t arrived)
{
    const struct hdf5_row *hdf5 = hdf5_in(summary);
    uint64_t stored = hdf5->stored_bytes[direction];
    section->is_unchecked = lacks_counters(summary) || has_unknown_plugin(summary);
    if (has_unknown_plugin(summary)) {
        if (arrived != UNKNOWN)
            ledger_enter(section, &not_itemised, arrived, hdf5->access.bytes[direction]);
        return;
    }
    if (stored == UNKNOWN) {
        if (arrived != UNKNOWN)
            ledger_enter(section, &causes[CAUSE_UNDESCRIBED], arrived,
                         hdf5->access.bytes[direction]);
        return;
    }
    ledger_enter(section, &causes[CAUSE_CONVERSION], stored, hdf5->access.bytes[direction]);
    if (arrived == UNKNOWN)
        return;
    uint64_t sent = hdf5->raw_bytes[direction] + hdf5->metadata_bytes[direction];
    /* A driver's own buffer may be written when no hook is there to see it, as at exit. */
    bool is_flushed_unseen =
        !lacks_counters(summary) && (hdf5->settings & SETTING_BUFFERING_DRIVER) && arrived > sent;
    if (!is_labelled(summary) || is_flushed_unseen) {
        ledger_enter(section, &causes[CAUSE_UNLABELLED], arrived, stored);
        return;
    }
    bool is_absent = summary->file->row.kind == FILE_ABSENT;
    bool has_moved = sent || arrived || or_none(both_ways(hdf5->bytes_elsewhere));
    if (!has_moved && (direction == WRITING || is_absent)) {
        /* A connector may not have come to the work yet. */
        if (is_absent || summary->file->row.size_explained)
            ledger_enter(section,
                         hdf5->connector.text[0] ? &not_itemised : &causes[CAUSE_IN_MEMORY], 0,
                         stored);
        return;
    }
    if (lacks_counters(summary))
        ledger_enter(section, &not_itemised, arrived, stored + hdf5->metadata_bytes[direction]);
    else
        explain_raw_data(section, summary, direction);
    ledger_enter(section, &causes[CAUSE_METADATA], hdf5->metadata_bytes[direction], 0);
    if (arrived > sent && has_asked_for_handle(summary))
        ledger_enter(section, &causes[CAUSE_OWN_HANDLE], arrived, sent);
}

/* Every new file gets a superblock. An old one may be changed in memory alone, and what a driver
 * was given may have gone to other files. */
static uint64_t bytes_owed(const struct summary *summary)
{
    const struct hdf5_row *hdf5 = hdf5_in(summary);
    const struct brief_file_row *file = &summary->file->row;
    bool may_be_elsewhere = hdf5->raw_bytes[WRITING] || hdf5->metadata_bytes[WRITING] ||
                            or_none(hdf5->bytes_elsewhere[WRITING]) || file->size_explained ||
                            !(file->flags & FILE_WRITABLE) || has_unknown_plugin(summary);
    return may_be_elsewhere ? 0 : file_totals_at(summary->file, LAYER_HDF5)->bytes[WRITING];
}

static void miscounted_calls(const struct summary *summary, uint64_t *missing, uint64_t *surplus)
{
    *missing = or_none(hdf5_in(summary)->uncounted_calls);
    *surplus = or_none(hdf5_in(summary)->unconfirmed_calls);
}

const struct layer_validation hdf5_validation = {
    .explain = explain,
    .first_line = &application_data,
    .bytes_owed = bytes_owed,
    .add_notes = add_notes,
    .miscounted_calls = miscounted_calls,
};
