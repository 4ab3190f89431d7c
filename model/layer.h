/* What the model knows of a layer beyond its counters. A layer defines KEY_model in
 * layers/KEY/model.c. It may leave out any member, or the whole file. */
#ifndef IOLEDGER_MODEL_LAYER_H
#define IOLEDGER_MODEL_LAYER_H

#include "model/summary.h"

struct layer_model {
    /* Makes UNKNOWN those of the layer's counters that this file's circumstances hide, and fills in
     * those that follow from others. The summary has no datasets yet. */
    void (*complete)(struct summary *summary);
    /* The same for one of the layer's datasets, once the file's own counters are complete. */
    void (*complete_dataset)(struct summary *summary, union dataset_rows *dataset);

    /* Patterns for the layer's calls that have a cache below written out, and hand no bytes down.
     */
    const char *flushing_calls;
    /* Patterns for its calls that build selections. */
    const char *selecting_calls;

    /* How many of the layer's data calls were collective. */
    uint64_t (*collective_calls)(const struct layer_summary *layer, enum direction direction);

    /* Which of the layer's formats the file has, or "". */
    const char *(*format)(const struct layer_summary *layer);

    /* If the layer has datasets: their key in JSON. */
    const char *datasets_key;
    const char *(*remark_on)(text_store *texts, const union dataset_rows *dataset);

    /* Patterns for the keys of the layer's hints, if they travel with those of a layer below. */
    const char *hint_keys;
};

extern const struct layer_model *const layer_models[LAYERS];

#endif
