/* The flags and codes in the HDF5 layer's rows, which the runtime sets and the reader of a log
 * interprets. They are written to logs: never renumber one. */
#ifndef IOLEDGER_HDF5_FLAGS_H
#define IOLEDGER_HDF5_FLAGS_H

enum dataset_flag {
    DATASET_FILTERED = 1 << 0,
    DATASET_VARIABLE_LENGTH = 1 << 1,
    DATASET_STORED_ELSEWHERE = 1 << 2, /* virtual, or with external storage */
    DATASET_NO_RAW_STORAGE = 1 << 3,   /* compact: its contents are stored as metadata */
    DATASET_SHARED_CALLS = 1 << 4,     /* a call moved other datasets too, so its I/O is unknown */
    DATASET_NESTED_LENGTHS = 1 << 5,   /* the size of its variable-length data is unknown */
    DATASET_CREATED = 1 << 6,
    DATASET_FILLED = 1 << 7, /* it has a fill value of its own, or asks to be filled */
    DATASET_NEVER_FILLED = 1 << 8,
    DATASET_ALLOCATED_EARLY = 1 << 9,
    DATASET_UNTIMED = 1 << 10,        /* its filters and conversions could not be timed */
    DATASET_MAY_BE_LOSSY = 1 << 11,   /* it has a filter that is not known to be lossless */
    DATASET_UNFOLLOWED = 1 << 12,     /* there was no memory to track its chunks */
    DATASET_MOVED_DIRECTLY = 1 << 13, /* in whole chunks, bypassing its cache and filters */
    DATASET_SHARED_FILTERS = 1 << 14, /* a call filtered other datasets too, in the same time */
    DATASET_MAY_BE_FILLED = 1 << 15,  /* HDF5 could not be asked whether it is filled */
    /* A connector did the work of a call outside it, where no dataset is named. */
    DATASET_MOVED_LATER = DATASET_SHARED_CALLS | DATASET_SHARED_FILTERS,
};

/* How the selected elements lie within their bounding box. */
enum selection_kind {
    SELECTION_UNKNOWN,
    SELECTION_BLOCK,
    SELECTION_RESHAPED_BLOCK, /* a block, but the memory space has another shape */
    SELECTION_STRIDED,        /* a regular hyperslab with gaps */
    SELECTION_UNION,          /* an irregular combination of hyperslabs */
    SELECTION_POINTS,
    SELECTION_SLICES, /* a regular hyperslab with gaps along the first dimension only */
};

enum file_setting {
    SETTING_NEW_FORMAT = 1 << 0, /* the file format of HDF5 1.8, or a later one */
    SETTING_COLLECTIVE_METADATA_READS = 1 << 1,
    SETTING_COLLECTIVE_METADATA_WRITES = 1 << 2,
    SETTING_READ_ONLY = 1 << 3,
    SETTING_PAGE_BUFFER = 1 << 4,
    SETTING_BUFFERING_DRIVER = 1 << 5, /* its driver has answered a call without the layer below */
};

#endif
