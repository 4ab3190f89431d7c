/* Completing the counters of netCDF and PnetCDF for a file. Those on a classic file's header and
 * fill values are unknown where another layer lays the file out, or the layer below was missed. */
#include "layers/netcdf/model.h"
#include "model/names.h"

void netcdf_complete_variable(struct summary *summary, union dataset_rows *variable)
{
    (void)summary;
    struct netcdf_variable_row *row = &variable->netcdf_variable;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (!(row->flags & (direction == READING ? VARIABLE_SHARED_READS : VARIABLE_SHARED_WRITES)))
            continue;
        row->dataset.lower_time = UNKNOWN;
        for (enum layer lower = 0; lower < row->dataset.layer; lower++)
            row->dataset.lower_calls[lower][direction] =
                row->dataset.lower_bytes[lower][direction] = UNKNOWN;
    }
}

void netcdf_complete(struct summary *summary, enum layer layer)
{
    struct netcdf_row *netcdf = &summary->layers[layer].own.netcdf;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        netcdf->nonblocking[direction] = known_sum(
            netcdf->nonblocking[direction], summary->layers[layer].requests.posted[direction]);
        if (netcdf->access.unsized[direction])
            netcdf->stored_bytes[direction] = UNKNOWN;
    }
    if (lacks_next_layer(summary->touched, summary->missed, layer))
        set_unknown(netcdf->bytes_in_calls);
    bool is_own_format = layer == LAYER_PNETCDF || (netcdf->storage & STORED_IN_PAGES);
    /* In another layer's file, that layer does the filling and moving. */
    if (!is_own_format)
        netcdf->fill_bytes = netcdf->moved_bytes[READING] = netcdf->moved_bytes[WRITING] = UNKNOWN;
    if (is_own_format && (summary->missed & layer_callees(layer) &
                          (layer == LAYER_PNETCDF ? ALL_LAYERS : ON(POSIX)))) {
        netcdf->fill_bytes = UNKNOWN;
        set_unknown(netcdf->header_bytes);
        set_unknown(netcdf->moved_bytes);
    }
}

static void complete(struct summary *summary)
{
    netcdf_complete(summary, LAYER_NETCDF);
}

bool netcdf_has_records(const struct summary *summary, enum layer layer)
{
    bool has_records = false;
    EACH_DATASET(row, summary->datasets)
        has_records |=
            row->dataset.layer == layer && (row->netcdf_variable.flags & VARIABLE_HAS_RECORDS);
    return has_records;
}

const char *netcdf_remark_on(text_store *texts, const union dataset_rows *row)
{
    uint64_t shared = or_none(row->netcdf_variable.shared_time);
    return shared ? format_in(texts,
                              "%s of that is its share, by bytes, of calls that moved others too",
                              time_text(texts, shared))
                  : NULL;
}

const char *netcdf_format(const struct layer_summary *layer)
{
    return layer->own.netcdf.format.text;
}

const struct layer_model netcdf_model = {
    .complete = complete,
    .complete_dataset = netcdf_complete_variable,
    .flushing_calls = "nc_*close*",
    .format = netcdf_format,
    .datasets_key = "variables",
    .remark_on = netcdf_remark_on,
};
