/* The words of Darshan's MPI-IO records that ioledger uses. Where there is one for reading, that
 * for writing follows it. A call counts as only one of independent, collective, split and
 * nonblocking. */
#ifndef IOLEDGER_DARSHAN_MPIIO_H
#define IOLEDGER_DARSHAN_MPIIO_H

#include "darshan/modules.h"

enum {
    MPIIO_INDEP_OPENS = 0,
    MPIIO_COLL_OPENS = 1,
    MPIIO_INDEP_READS = 2,
    MPIIO_COLL_READS = 4,
    MPIIO_SPLIT_READS = 6,
    MPIIO_NB_READS = 8,
    MPIIO_SYNCS = 10,
    MPIIO_VIEWS = 12,
    MPIIO_BYTES_READ = 14,
    MPIIO_RW_SWITCHES = 16,
    MPIIO_MAX_READ_TIME_SIZE = 17,
    MPIIO_SIZE_READ = 19,
    MPIIO_FASTEST_RANK = 47,
    MPIIO_OPEN_START = 51,
    MPIIO_READ_START = 52,
    MPIIO_READ_END = 56,
    MPIIO_CLOSE_END = 58,
    MPIIO_READ_TIME = 59,
    MPIIO_META_TIME = 61,
    MPIIO_MAX_READ_TIME = 62,
    MPIIO_FASTEST_RANK_TIME = 64,
    MPIIO_WORDS = 68,
};

extern const struct darshan_module darshan_mpiio;

#endif
