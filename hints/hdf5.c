/* The settings of HDF5 in hints files: checking them, and choosing those worth trying. */
#include "hints/hdf5.h"
#include "hints/layer.h"
#include "layers/hdf5/model.h"
#include "model/names.h"

static const char *check(text_store *texts, const struct hint *hint)
{
    enum hdf5_hint which = hdf5_hint_named(hint->key);
    if (!starts_with(hint->key, HDF5_HINT_PREFIX) ||
        (which < HDF5_HINTS && hdf5_hint_value(which, hint->value, &(uint64_t){0})))
        return NULL;
    if (which == HDF5_HINTS) {
        const char *keys = "";
        for (which = 0; which < HDF5_HINTS; which++)
            keys = format_in(texts, "%s%s%s", keys, which ? ", " : "", hint_key(which));
        return format_in(texts, "%s is not among HDF5's hints, which are %s", hint->key, keys);
    }
    const struct hdf5_hint_spec *spec = hdf5_hint_spec(which);
    return spec->most == 1
               ? format_in(texts, "%s must be enable or disable", hint->key)
               : format_in(texts, "%s must be a number from %s to %s, with k, M or G if you like",
                           hint->key, count_text(texts, spec->least),
                           count_text(texts, spec->most));
}

static void suggest(hint_changes *changes, text_store *texts, const struct profile *profile)
{
    struct summary summary = {0};
    struct hdf5_row total = {0};
    bool reloads = false;
    bool sieves = false;
    bool is_shared = false;
    uint64_t block = 0;
    uint64_t slots = 100003;
    EACH(file, profile->files) {
        if (!has_layer(file->touched, LAYER_HDF5))
            continue;
        summarise(&summary, profile, file);
        row_merge(TABLE_HDF5, &total, hdf5_in(&summary));
        is_shared |= is_parallel(&summary) && hdf5_in(&summary)->metadata_calls[WRITING];
        slots = LESSER(slots, most_slots(&summary));
        block = GREATER(block, file->row.block_size);
        EACH_DATASET(row, summary.datasets) {
            const struct hdf5_dataset_row *dataset = as_hdf5(row);
            reloads |= dataset && or_none(dataset->evictions);
            sieves |= dataset && !dataset->dataset.chunk_bytes && !is_parallel(&summary) &&
                      or_none(both_ways(dataset->raw_calls)) > 100;
        }
    }
    summary_free(&summary);
    const char *sieve = hint_key(HINT_SIEVE_BUFFER);
    suggest_hint(
        changes, reloads,
        (struct hint_change){{hint_key(HINT_CHUNK_CACHE), "256M", hint_key(HINT_CHUNK_CACHE_SLOTS),
                              number_text(texts, slots | 1)}});
    suggest_hint(changes, sieves, (struct hint_change){{sieve, "1M"}});
    suggest_hint(changes, sieves, (struct hint_change){{sieve, "4k"}});
    suggest_hint(changes, is_shared && !(total.settings & SETTING_COLLECTIVE_METADATA_WRITES),
                 (struct hint_change){{hint_key(HINT_COLLECTIVE_METADATA_WRITES), "enable"}});
    suggest_hint(changes, or_none(total.metadata_calls[WRITING]) > 100,
                 (struct hint_change){{hint_key(HINT_METADATA_BLOCK), "1M"}});
    suggest_hint(changes, block && total.alignment == 1 && total.access.bytes[WRITING] > 16 * block,
                 (struct hint_change){{hint_key(HINT_ALIGNMENT), number_text(texts, block)}});
}

const struct layer_hints hdf5_hints = {
    .check = check,
    .suggest = suggest,
    .tunable = "the chunk cache, the sieve buffer, the metadata block size, collective "
               "metadata writes and the alignment",
};
