/* What the parts of HDF5's analysis share. */
#ifndef IOLEDGER_HDF5_ANALYSIS_HDF5_H
#define IOLEDGER_HDF5_ANALYSIS_HDF5_H

#include "layers/hdf5/flags.h"
#include "tools/analysis/layer.h"

static inline const struct hdf5_row *hdf5_in(const struct summary *summary)
{
    return &summary->layers[LAYER_HDF5].own.hdf5;
}

/* Whether HDF5 told raw data from metadata in this file. */
static inline bool is_labelled(const struct summary *summary)
{
    return hdf5_in(summary)->unlabelled_bytes[READING] != UNKNOWN;
}

/* NULL if it is another layer's. */
static inline struct hdf5_dataset_row *as_hdf5(union dataset_rows *row)
{
    return row->dataset.layer == LAYER_HDF5 ? &row->hdf5_dataset : NULL;
}

/* ledger.c */
void hdf5_explain(struct ledger_step *step, const struct summary *summary, enum direction direction,
                  uint64_t arrived);

/* advice.c */
void hdf5_advise(const struct subject *subject);
/* HDF5's reasons for not doing a transfer collectively, in words. */
const char *broken_cause_text(text_pool *texts, uint64_t bits);

/* darshan.c */
extern const struct darshan_layer hdf5_darshan;

#endif
