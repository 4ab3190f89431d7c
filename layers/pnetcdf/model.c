#include "layers/pnetcdf/model.h"
/* PnetCDF's table for the model. Its counters are completed as netCDF's are. */
#include "base/text.h"

static void complete(struct summary *summary)
{
    netcdf_complete(summary, LAYER_PNETCDF);
}

static uint64_t collective_calls(const struct layer_summary *layer, enum direction direction)
{
    return layer->own.pnetcdf.collective_calls[direction];
}

const struct layer_model pnetcdf_model = {
    .complete = complete,
    .complete_dataset = netcdf_complete_variable,
    .hint_keys = "nc_* pnetcdf_*",
    .collective_calls = collective_calls,
    .format = netcdf_format,
    .datasets_key = "variables",
    .remark_on = netcdf_remark_on,
};
