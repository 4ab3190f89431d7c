/* Reading the counters of netCDF and PnetCDF in the summary of a file. */
#ifndef IOLEDGER_NETCDF_MODEL_H
#define IOLEDGER_NETCDF_MODEL_H

#include "base/text.h"
#include "layers/netcdf/flags.h"
#include "model/layer.h"

/* PnetCDF's rows have the same columns. */
static inline const struct netcdf_row *netcdf_in(const struct summary *summary, enum layer layer)
{
    return &summary->layers[layer].own.netcdf;
}

void netcdf_complete(struct summary *summary, enum layer layer);
/* Makes UNKNOWN what a variable caused below, if its calls moved other variables too. */
void netcdf_complete_variable(struct summary *summary, union dataset_rows *variable);

bool netcdf_has_records(const struct summary *summary, enum layer layer);
const char *netcdf_remark_on(text_store *texts, const union dataset_rows *row);
const char *netcdf_format(const struct layer_summary *layer);

#endif
