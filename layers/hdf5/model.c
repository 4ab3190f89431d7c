/* Completing HDF5's counters for a file. The runtime counts what it sees, and cannot know that a
 * layer below was missed or that a call moved several datasets. Such counters become UNKNOWN here.
 */
#include "layers/hdf5/model.h"
#include "base/sys.h"
#include "hints/keys.h"
#include "model/names.h"

/* The bits of H5D_mpio_no_collective_cause_t, the most telling first. */
static const struct {
    uint64_t bit;
    const char *key;
    const char *text;
} reasons[] = {
    {0x02, "conversion", "the memory type differs from the dataset's, so HDF5 had to convert"},
    {0x04, "transform", "a data transform is set"},
    {0x08, "environment", "HDF5_MPI_OPT_TYPES turns collective I/O off"},
    {0x10, "dataspace", "a dataspace is neither simple nor scalar"},
    {0x20, "layout", "the layout is neither contiguous nor chunked"},
    {0x40, "filters", "parallel writes with filters are off in this HDF5"},
    {0x80, "error", "HDF5 met an error while deciding"},
    {0x01, "independent-rank", "some rank asked for independent I/O"},
    {0x100, "no-selection-io", "selection I/O could not be used"},
};

const char *broken_cause_key(uint64_t bits)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (bits & reasons[i].bit)
            return reasons[i].key;
    }
    return "unknown";
}

/* The value of the counter that lists those reasons. */
static const char *broken_cause_text(text_store *texts, uint64_t bits)
{
    const char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (bits & reasons[i].bit)
            text = text ? format_in(texts, "%s; %s", text, reasons[i].text) : reasons[i].text;
    }
    return text ? text
                : "HDF5 gives no reason, as when H5FD_MPIO_INDIVIDUAL_IO is set or it chooses "
                  "chunk by chunk";
}

static bool has_broken_calls(const struct hdf5_dataset_row *dataset)
{
    return dataset->collective_broken && dataset->collective_broken != UNKNOWN;
}

static void complete_dataset(struct summary *summary, union dataset_rows *row)
{
    struct hdf5_dataset_row *dataset = &row->hdf5_dataset;
    bool is_shared = dataset->flags & DATASET_SHARED_CALLS;
    if (dataset->flags & DATASET_NESTED_LENGTHS)
        set_unknown(dataset->variable_bytes);
    if (is_shared || !is_labelled(summary)) {
        set_unknown(dataset->raw_bytes);
        set_unknown(dataset->raw_calls);
        set_unknown(dataset->foreign_bytes);
        dataset->index_reads = dataset->index_time = dataset->fill_bytes = dataset->fill_time =
            UNKNOWN;
    }
    if (dataset->raw_calls[READING] == UNKNOWN ||
        (dataset->flags &
         (DATASET_VARIABLE_LENGTH | DATASET_UNFOLLOWED | DATASET_MOVED_DIRECTLY)) ||
        has_layer(summary->by_imports, LAYER_HDF5))
        dataset->evictions = dataset->reopenings = dataset->rewrites = dataset->working_set =
            UNKNOWN;
    else if (!dataset->dataset.chunk_bytes)
        dataset->evictions = dataset->reopenings = dataset->rewrites = dataset->working_set = 0;
    /* Earlier releases gave all of a shared call's time in filters to its first dataset. Their logs
     * have no ledger of time. */
    bool is_earlier = !summary->time.ledger.states[TIME_COMPUTING];
    if ((dataset->flags & (DATASET_UNTIMED | DATASET_SHARED_FILTERS)) || (is_shared && is_earlier))
        dataset->filter_time = UNKNOWN;
    if (is_shared || (dataset->flags & DATASET_UNTIMED)) {
        dataset->conversion_time = UNKNOWN;
        set_unknown(dataset->unfiltered_bytes);
        set_unknown(dataset->filtered_bytes);
    }
    for (enum direction direction = 0; is_shared && direction < DIRECTIONS; direction++) {
        if (dataset->dataset.calls[direction])
            dataset->dataset.time[direction] = UNKNOWN;
    }
    if (is_shared)
        dataset->dataset.lower_time = UNKNOWN;
    for (enum layer layer = 0; is_shared && layer < LAYER_HDF5; layer++) {
        set_unknown(dataset->dataset.lower_calls[layer]);
        set_unknown(dataset->dataset.lower_bytes[layer]);
    }
    if (has_layer(summary->missed, LAYER_MPIIO) && dataset->collective_asked)
        dataset->collective_done = dataset->collective_broken = dataset->broken_time = UNKNOWN;
    if (has_broken_calls(dataset))
        dataset->broken_cause.text = broken_cause_text(&summary->texts, dataset->broken_causes);
}

static void complete(struct summary *summary)
{
    struct hdf5_row *hdf5 = &summary->layers[LAYER_HDF5].own.hdf5;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (hdf5->access.unsized[direction])
            hdf5->stored_bytes[direction] = UNKNOWN;
    }
    if (lacks_next_layer(summary->touched, summary->missed, LAYER_HDF5) ||
        (has_layer(summary->by_imports, LAYER_HDF5) && !both_ways(hdf5->metadata_calls)) ||
        both_ways(hdf5->unlabelled_bytes)) {
        set_unknown(hdf5->raw_bytes);
        set_unknown(hdf5->metadata_bytes);
        set_unknown(hdf5->metadata_calls);
        set_unknown(hdf5->metadata_time);
        set_unknown(hdf5->unlabelled_bytes);
        set_unknown(hdf5->heap_bytes);
        set_unknown(hdf5->copied_bytes);
        set_unknown(hdf5->bytes_for_others);
        set_unknown(hdf5->bytes_elsewhere);
        set_unknown(hdf5->unfiltered_bytes);
        set_unknown(hdf5->filtered_bytes);
        hdf5->collective_metadata = hdf5->flush_filter_time = UNKNOWN;
    }
}

static const char *remark_on(text_store *texts, const union dataset_rows *row)
{
    const struct hdf5_dataset_row *dataset = &row->hdf5_dataset;
    if (!has_broken_calls(dataset))
        return NULL;
    return format_in(texts, "%s of %s collective calls were done independently: %s",
                     count_text(texts, dataset->collective_broken),
                     count_text(texts, dataset->collective_asked), dataset->broken_cause.text);
}

const struct layer_model hdf5_model = {
    .complete = complete,
    .complete_dataset = complete_dataset,
    .selecting_calls = "H5S*",
    .datasets_key = "datasets",
    .remark_on = remark_on,
    .hint_keys = HDF5_HINT_PREFIX "*",
};
