/* The words of Darshan's H5F and H5D records that ioledger uses. Where there is one for reading,
 * that for writing follows it. */
#ifndef IOLEDGER_DARSHAN_HDF5_H
#define IOLEDGER_DARSHAN_HDF5_H

#include "darshan/modules.h"

enum {
    H5F_OPENS = 0,
    H5F_FLUSHES = 1,
    H5F_USE_MPIIO = 2,
    H5F_OPEN_START = 3,
    H5F_CLOSE_END = 6,
    H5F_META_TIME = 7, /* without that of the file's datasets */
    H5F_WORDS = 8,
};

enum {
    H5D_OPENS = 1,
    H5D_READS = 2,
    H5D_FLUSHES = 4,
    H5D_BYTES_READ = 5, /* at the size of the dataset's type */
    H5D_SIZE_READ = 13,
    H5D_NDIMS = 81,
    H5D_DATATYPE_SIZE = 83,
    H5D_CHUNK_SIZE = 84, /* of the last five dimensions, the last first */
    H5D_USE_MPIIO_COLLECTIVE = 89,
    H5D_FASTEST_RANK = 91,
    H5D_OPEN_START = 95,
    H5D_READ_START = 96,
    H5D_READ_END = 100,
    H5D_CLOSE_END = 102,
    H5D_READ_TIME = 103,
    H5D_META_TIME = 105,
    H5D_FASTEST_RANK_TIME = 108,
    H5D_WORDS = 112,
};

extern const struct darshan_module darshan_h5f, darshan_h5d;

#endif
