/* Rules on HDF5's collectives, chunks and metadata. */
#include "base/sys.h"
#include "base/text.h"
#include "layers/hdf5/analysis/hdf5.h"
#include "tools/format/words.h"

enum {
    CAUSE_CONVERSION = 0x02,
    MANY_METADATA_CALLS = 50,
    MANY_CHUNKS = 200,
    SMALL_CHUNK = 8 << 10,
    WASTE = 4, /* times what the program asked for */
};

static const struct {
    uint64_t bit;
    const char *cause;
    const char *fix;
} causes[] = {
    {CAUSE_CONVERSION, "the memory type differs from the dataset's, so HDF5 had to convert",
     "Use the dataset's own type in memory, converting before the call."},
    {0x04, "a data transform is set",
     "Apply the transform in the program, and drop H5Pset_data_transform."},
    {0x08, "HDF5_MPI_OPT_TYPES turns collective I/O off", "Unset HDF5_MPI_OPT_TYPES."},
    {0x10, "a dataspace is neither simple nor scalar",
     "Give a rank with nothing to move a simple dataspace and H5Sselect_none."},
    {0x20, "the layout is neither contiguous nor chunked",
     "Create the dataset contiguous or chunked."},
    {0x40, "parallel writes with filters are off in this HDF5",
     "Drop the filters, or use an HDF5 built with parallel filtered writes."},
    {0x80, "HDF5 met an error while deciding", "Look at HDF5's error stack after the call."},
    {0x01, "some rank asked for independent I/O",
     "Pass the collective transfer list on every rank."},
    {0x100, "selection I/O could not be used",
     "Enlarge the conversion buffer with H5Pset_buffer, so that it holds the whole selection."},
};

static size_t first_cause(uint64_t bits)
{
    size_t i = 0;
    while (i < COUNT_OF(causes) && !(bits & causes[i].bit))
        i++;
    return i;
}

const char *broken_cause_text(text_pool *texts, uint64_t bits)
{
    const char *text = NULL;
    for (size_t i = first_cause(bits); i < COUNT_OF(causes); i++) {
        if (bits & causes[i].bit)
            text =
                pool_format(texts, "%s%s%s", text ? text : "", text ? "; " : "", causes[i].cause);
    }
    return text ? text
                : "HDF5 gives no reason, as when H5FD_MPIO_INDIVIDUAL_IO is set or it chooses "
                  "chunk by chunk";
}

static void check_collective(const struct subject *subject, const struct hdf5_dataset_row *dataset)
{
    LOCAL_POOL(texts);
    if (!has_layer(subject->seen, LAYER_MPIIO) || !dataset->collective_broken)
        return;
    size_t cause = first_cause(dataset->broken_causes);
    bool converts = dataset->broken_causes & CAUSE_CONVERSION;
    add_advice(
        subject,
        (struct advice){
            "collective-not-honoured", dataset->broken_time,
            pool_format(
                texts,
                "%s of %s calls that asked for collective I/O were done independently: %s%s.",
                count_text(texts, dataset->collective_broken),
                count_text(texts, dataset->collective_asked),
                broken_cause_text(texts, dataset->broken_causes),
                converts ? pool_format(texts, " (%s in memory, %s in the file)",
                                       dataset->dataset.memory_type.text,
                                       dataset->dataset.file_type.text)
                         : ""),
            cause == COUNT_OF(causes)
                ? "Drop H5Pset_dxpl_mpio_collective_opt, and call "
                  "H5Pset_dxpl_mpio_chunk_opt(dxpl, H5FD_MPIO_CHUNK_ONE_IO)."
                : pool_format(texts, "%s%s", causes[cause].fix,
                              converts && matches_any("1.10.* 1.12.*", ' ',
                                                      subject->stack.versions[LAYER_HDF5])
                                  ? " HDF5 1.14 can convert collectively."
                                  : ""),
            dataset->dataset.name.text});
}

static void check_chunks(const struct subject *subject, const struct hdf5_dataset_row *dataset)
{
    LOCAL_POOL(texts);
    uint64_t chunk = dataset->dataset.chunk_bytes;
    uint64_t asked = both_ways(dataset->dataset.stored_bytes);
    uint64_t time = known_sum(both_ways(dataset->dataset.time), dataset->dataset.meta_time);
    const uint64_t *below =
        dataset->dataset
            .lower_calls[has_layer(subject->summary->touched, LAYER_MPIIO) ? LAYER_MPIIO
                                                                           : LAYER_POSIX];
    if (!chunk || !asked || asked == UNKNOWN || both_ways(dataset->raw_bytes) == UNKNOWN ||
        below[READING] == UNKNOWN)
        return;
    if (chunk <= SMALL_CHUNK && asked / chunk >= MANY_CHUNKS &&
        asked / both_ways(dataset->dataset.calls) >= WASTE * chunk) {
        add_advice(
            subject,
            (struct advice){
                "chunk-shape", time,
                pool_format(
                    texts,
                    "Its chunks of %s hold %s each, so a call of %s on average touches %s of them.",
                    dataset->dataset.chunk_shape.text, size_text(texts, chunk),
                    size_text(texts, asked / both_ways(dataset->dataset.calls)),
                    count_text(texts, asked / both_ways(dataset->dataset.calls) / chunk)),
                "Give H5Pset_chunk a shape like that of one call's selection, of about 1 MiB.",
                dataset->dataset.name.text});
        return;
    }
    /* A filtered chunk is always read whole, and is larger in memory than on disk. */
    uint64_t loaded = dataset->flags & DATASET_FILTERED
                          ? (dataset->raw_bytes[READING] ? below[READING] * chunk : 0)
                          : dataset->raw_bytes[READING];
    if (loaded / WASTE >= asked && below[READING] >= 16 + 8 * subject->sharers &&
        both_ways(dataset->dataset.calls) >= 8 * subject->sharers)
        add_advice(
            subject,
            (struct advice){
                "chunk-cache", part_of(time, loaded - asked, loaded),
                pool_format(texts,
                            "To move %s, HDF5 loaded about %s of chunks (%s, %s each): they "
                            "left the cache before they were used again.",
                            size_text(texts, asked), size_text(texts, loaded),
                            dataset->dataset.chunk_shape.text, size_text(texts, chunk)),
                pool_format(texts,
                            "Call H5Pset_chunk_cache(dapl, 10007, BYTES, 0.75) with room "
                            "for all the chunks that one call touches (the default is %s), "
                            "or shape the chunks like the calls.",
                            starts_with(subject->stack.versions[LAYER_HDF5], "2.") ? "8 MiB"
                                                                                   : "1 MiB"),
                dataset->dataset.name.text});
}

static uint64_t ranks_reading_much_metadata(const struct subject *subject)
{
    struct file_views views = split_by_rank(subject->profile, subject->summary->file);
    struct summary summary = {0};
    uint64_t readers = 0;
    EACH(view, views.files) {
        summarise(&summary, subject->profile, view);
        readers += is_labelled(&summary) &&
                   hdf5_in(&summary)->metadata_calls[READING] >= MANY_METADATA_CALLS;
    }
    summary_free(&summary);
    file_views_free(&views);
    return readers;
}

static void check_metadata(const struct subject *subject)
{
    LOCAL_POOL(texts);
    const struct hdf5_row *hdf5 = hdf5_in(subject->summary);
    if (!is_labelled(subject->summary) || subject->sharers < 2)
        return;
    uint64_t readers = hdf5->metadata_calls[READING] > MANY_METADATA_CALLS * (subject->sharers / 2)
                           ? ranks_reading_much_metadata(subject)
                           : 0;
    if (readers > 1 && readers > subject->sharers / 2 && has_layer(subject->seen, LAYER_MPIIO))
        add_advice(subject,
                   (struct advice){
                       "metadata-read-by-every-rank", hdf5->metadata_time[READING],
                       pool_format(texts, "%s each read its metadata for themselves, in %s calls.",
                                   counted(texts, readers, "rank", "ranks"),
                                   count_text(texts, hdf5->metadata_calls[READING])),
                       "Call H5Pset_all_coll_metadata_ops(list, true) on the file access list "
                       "and on the access lists given to H5Dopen and H5Gopen, so that one rank "
                       "reads it for all. Every rank must then open the same objects."});
    uint64_t independent = hdf5->metadata_calls[WRITING] -
                           LESSER(hdf5->collective_metadata, hdf5->metadata_calls[WRITING]);
    if (independent >= MANY_METADATA_CALLS && !hdf5->collective_metadata &&
        has_layer(subject->seen, LAYER_MPIIO))
        add_advice(
            subject,
            (struct advice){
                "metadata-written-independently", hdf5->metadata_time[WRITING],
                pool_format(texts, "Its %s of metadata were written in %s independent calls.",
                            size_text(texts, hdf5->metadata_bytes[WRITING]),
                            count_text(texts, independent)),
                "Call H5Pset_coll_metadata_write(fapl, true), so that each flush is one "
                "collective write."});
}

void hdf5_advise(const struct subject *subject)
{
    EACH(row, subject->summary->datasets) {
        if (as_hdf5(row)) {
            check_collective(subject, as_hdf5(row));
            check_chunks(subject, as_hdf5(row));
        }
    }
    check_metadata(subject);
}
