/* The ledger: how one layer's bytes became the next one's, in lines that add up exactly. */
#ifndef IOLEDGER_ANALYSIS_LEDGER_H
#define IOLEDGER_ANALYSIS_LEDGER_H

#include "reduce/summary.h"

/* X(tag, key in JSON, words) */
#define EVERY_CAUSE(X)                                                     \
    X(APPLICATION, "application_data", "application data")                 \
    X(FROM_MPIIO, "mpiio_data", "MPI-IO data")                             \
    X(CONVERSION, "type_conversion", "type conversion")                    \
    X(COMPRESSION, "compression", "compression and other filters")         \
    X(VARIABLE_LENGTH, "variable_length", "variable-length data")          \
    X(COMPACT, "compact", "compact data, kept as metadata")                \
    X(CACHING, "caching", "caching, fill values, unwritten data")          \
    X(MIXED, "filters_and_caching", "filters, variable lengths, caching")  \
    X(METADATA, "hdf5_metadata", "HDF5 metadata")                          \
    X(UNLABELLED, "hdf5_unlabelled", "HDF5 metadata, filters and caching") \
    X(OTHER_FILES, "other_files", "to or from other HDF5 files")           \
    X(IN_MEMORY, "in_memory", "kept in memory")                            \
    X(HDF5_DIRECT, "hdf5_without_mpiio", "HDF5 without MPI-IO")            \
    X(READ_MODIFY_WRITE, "read_modify_write", "read-modify-write")         \
    X(SIEVING, "data_sieving", "data sieving")                             \
    X(COLLECTIVE, "collective_buffering", "collective buffering")          \
    X(BYPASS, "bypass", "past the upper layers")                           \
    X(UNEXPLAINED, "unexplained", "unexplained")

enum cause {
#define X(tag, key, text) CAUSE_##tag,
    EVERY_CAUSE(X)
#undef X
    CAUSES
};

const char *cause_key(enum cause cause);
const char *cause_text(enum cause cause);

/* The amounts add up to `total`, which is the bytes of the layer `to`. */
struct ledger_step {
    enum layer from;
    enum layer to;
    int64_t amounts[CAUSES];
    uint64_t total;
};

struct ledger {
    size_t count;
    struct ledger_step steps[LAYERS - 1];
};

/* No steps if the file has only one layer, moved nothing that way, or has unknown bytes. */
struct ledger ledger_of(const struct summary *summary, enum direction direction);

#endif
