/* The flags of an HDF5 dataset's row. They are written to logs: never renumber one. */
#ifndef IOLEDGER_HDF5_FLAGS_H
#define IOLEDGER_HDF5_FLAGS_H

enum dataset_flag {
    DATASET_FILTERED = 1 << 0,
    DATASET_VARIABLE_LENGTH = 1 << 1,
    DATASET_STORED_ELSEWHERE = 1 << 2, /* virtual, or with external storage */
    DATASET_NO_RAW_STORAGE = 1 << 3,   /* compact: its contents travel as metadata */
    DATASET_SHARED_CALLS = 1 << 4,     /* one call moved it and others: lower layers are unknown */
    DATASET_NESTED_LENGTHS = 1 << 5,   /* what its variable-length elements hold is unknown */
};

#endif
