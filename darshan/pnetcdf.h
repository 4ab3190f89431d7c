/* The words of Darshan's PNETCDF_FILE and PNETCDF_VAR records that ioledger uses. Where there is
 * one for reading, that for writing follows it. */
#ifndef IOLEDGER_DARSHAN_PNETCDF_H
#define IOLEDGER_DARSHAN_PNETCDF_H

#include "darshan/modules.h"

enum {
    PNETCDF_CREATES = 0, /* before version 3, this and the next are two kinds of open */
    PNETCDF_OPENS = 1,
    PNETCDF_REDEFS = 2,
    PNETCDF_INDEP_WAITS = 3,
    PNETCDF_COLL_WAITS = 4,
    PNETCDF_SYNCS = 5,
    PNETCDF_BYTES_READ = 6, /* what PnetCDF passed on */
    PNETCDF_WAIT_FAILURES = 8,
    PNETCDF_OPEN_START = 9,
    PNETCDF_CLOSE_END = 13,
    PNETCDF_META_TIME = 15,
    PNETCDF_WAIT_TIME = 16,
    PNETCDF_WORDS = 17,
};

enum {
    VAR_INDEP_READS = 2,
    VAR_COLL_READS = 4,
    VAR_NB_READS = 6,
    VAR_BYTES_READ = 8, /* at the size of the variable's type */
    VAR_SIZE_READ = 45,
    VAR_IS_RECORD_VAR = 116,
    VAR_FASTEST_RANK = 117,
    VAR_OPEN_START = 121,
    VAR_READ_START = 122,
    VAR_READ_END = 126,
    VAR_CLOSE_END = 128,
    VAR_READ_TIME = 129,
    VAR_META_TIME = 131,
    VAR_FASTEST_RANK_TIME = 134,
    VAR_WORDS = 138,
};

extern const struct darshan_module darshan_pnetcdf_file, darshan_pnetcdf_var;

#endif
