/* What advice knows of a layer. A layer defines KEY_advice in layers/KEY/advise/advice.c. It may
 * leave out any member, or the whole folder. */
#ifndef IOLEDGER_ADVISE_LAYER_H
#define IOLEDGER_ADVISE_LAYER_H

#include "advise/rules.h"

struct layer_advice {
    /* The layer's own rules, which run before those of the layers below. */
    void (*advise)(const struct subject *subject);
    void (*advise_on_no_file)(const struct subject *subject);
    /* Those for a log of Darshan's, in which most counters are unknown. */
    void (*advise_on_imported)(const struct subject *subject);

    /* The calls that the layer made below for its own structures, or UNKNOWN. The rules that all
     * layers share leave them out. */
    uint64_t (*overhead_calls)(const struct summary *summary, enum direction direction);

    /* The bytes of those calls, if all were independent; else 0. */
    uint64_t (*overhead_bytes)(const struct summary *summary, enum direction direction);

    /* The layer's data calls that it joins with others before it moves anything. */
    uint64_t (*gathered_calls)(const struct summary *summary, enum direction direction);

    /* How many separate pieces of the file the layer's data calls select; 0 if that is not known.
     */
    uint64_t (*selected_pieces)(const struct summary *summary, enum direction direction);

    /* The part of a dataset's time that any way of asking for the same data would take. */
    uint64_t (*unavoidable_time)(const union dataset_rows *dataset);

    /* The hint that aligns the layer's objects in this file, or NULL if they are so aligned
     * already. */
    const char *(*alignment_hint)(const struct summary *summary, uint64_t block_size);

    const char *python_binding; /* the package that the layer's own changes are worded for */

    const char *stripe_count_hint; /* sets the stripe count of a new file on Lustre */

    /* Patterns for the calls that open files, if others have open or create in their names too. */
    const char *file_openers;
};

extern const struct layer_advice *const layer_advices[LAYERS];

#endif
