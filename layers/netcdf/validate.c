/* netCDF's ledger lines: from the program's elements to what netCDF asked of the layers below. */
#include "layers/netcdf/validate.h"

static const struct cause conversion = {"type_conversion", "type conversion"};
static const struct cause header = {"header", "learning the format, and the header"};
static const struct cause fill = {"fill_values", "fill values"};
static const struct cause moved = {"moved_data", "data moved by a growing header"};
static const struct cause paging = {"whole_pages", "netCDF's buffer of whole pages"};
static const struct cause unwritten = {"unwritten_records", "fill values for unwritten records"};
static const struct cause elsewhere = {"elsewhere", "remote, or in other files"};
static const struct cause in_memory = {"in_memory", "kept in memory"};
static const struct cause whole_file = {"whole_file", "the whole file, to or from memory"};

uint64_t netcdf_explain_upkeep(struct ledger_section *section, const struct summary *summary,
                               enum direction direction)
{
    const struct netcdf_row *netcdf = netcdf_in(summary, section->from);
    uint64_t bytes = netcdf->access.bytes[direction];
    /* netCDF leaves conversion to PnetCDF. */
    uint64_t stored = section->from == LAYER_NETCDF && netcdf->storage == STORED_BY_PNETCDF
                          ? bytes
                          : netcdf->stored_bytes[direction];
    uint64_t filled = direction == WRITING ? or_none(netcdf->fill_bytes) : 0;
    section->is_unchecked = netcdf->bytes_in_calls[direction] == UNKNOWN;
    ledger_enter(section, &conversion, stored, bytes);
    ledger_enter(section, &header, or_none(netcdf->header_bytes[direction]), 0);
    ledger_enter(section, &fill, filled, 0);
    ledger_enter(section, &moved, or_none(netcdf->moved_bytes[direction]), 0);
    return stored + filled + or_none(netcdf->header_bytes[direction]) +
           or_none(netcdf->moved_bytes[direction]);
}

uint64_t netcdf_moved_in_calls(const struct summary *summary, enum layer layer,
                               enum direction direction, uint64_t sent)
{
    const struct netcdf_row *netcdf = netcdf_in(summary, layer);
    uint64_t inside = netcdf->bytes_in_calls[direction];
    if (inside == UNKNOWN || (netcdf->mode & MODE_USES_OTHER_FILES))
        return LESSER(inside, sent);
    return inside;
}

void netcdf_enter_rest(struct ledger_section *section, const struct cause *cause, uint64_t moved,
                       uint64_t explained)
{
    ledger_enter(section, section->is_unchecked ? &not_itemised : cause, moved, explained);
}

/* What HDF5's strings have over netCDF's, modulo 2^64. netCDF counts a string as a pointer, but
 * HDF5 moves one of a fixed length at that length. */
static uint64_t added_by_fixed_strings(const struct summary *summary, enum direction direction)
{
    uint64_t difference = 0;
    EACH_DATASET(row, summary->datasets) {
        const struct dataset_row *variable = &row->dataset;
        uint64_t by_hdf5 = or_none(variable->lower_bytes[LAYER_HDF5][direction]);
        if (variable->layer == LAYER_NETCDF && same_text(variable->file_type.text, "string") &&
            by_hdf5)
            difference += by_hdf5 - variable->stored_bytes[direction];
    }
    return difference;
}

static void explain(struct ledger_section *section, const struct summary *summary,
                    enum direction direction, uint64_t sent)
{
    const struct netcdf_row *netcdf = netcdf_in(summary, LAYER_NETCDF);
    uint64_t storage = netcdf->storage;
    uint64_t explained = netcdf_explain_upkeep(section, summary, direction) +
                         netcdf->loaded_bytes[direction] - netcdf->image_bytes[direction];
    uint64_t strings = added_by_fixed_strings(summary, direction);
    ledger_enter(section, &conversion, strings, 0);
    explained += strings;
    ledger_enter(section, &in_memory, 0, netcdf->image_bytes[direction]);
    ledger_enter(section, &whole_file, netcdf->loaded_bytes[direction], 0);
    if (sent == UNKNOWN || sent == explained)
        return;
    uint64_t inside = netcdf_moved_in_calls(summary, LAYER_NETCDF, direction, sent);
    if (storage & STORED_IN_PAGES)
        netcdf_enter_rest(section, &paging, inside, explained);
    else if (storage & STORED_ELSEWHERE)
        ledger_enter(section, &elsewhere, sent, explained);
    else if (direction == READING && inside < explained &&
             netcdf_has_records(summary, LAYER_NETCDF))
        netcdf_enter_rest(section, &unwritten, inside, explained);
}

static void miscounted_calls(const struct summary *summary, uint64_t *missing, uint64_t *surplus)
{
    *missing = or_none(netcdf_in(summary, LAYER_NETCDF)->uncounted_calls);
    *surplus = or_none(netcdf_in(summary, LAYER_NETCDF)->unconfirmed_calls);
}

static uint64_t bytes_owed(const struct summary *summary)
{
    const struct netcdf_row *netcdf = netcdf_in(summary, LAYER_NETCDF);
    return netcdf->storage == STORED_IN_PAGES ? netcdf->access.bytes[WRITING] : 0;
}

const struct layer_validation netcdf_validation = {
    .explain = explain,
    .first_line = &application_data,
    .bytes_owed = bytes_owed,
    .miscounted_calls = miscounted_calls,
    .is_searched_at_drivers = true,
};
