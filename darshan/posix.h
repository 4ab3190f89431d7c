/* The words of Darshan's POSIX records that ioledger uses. Where there is one for reading, that for
 * writing follows it. */
#ifndef IOLEDGER_DARSHAN_POSIX_H
#define IOLEDGER_DARSHAN_POSIX_H

#include "darshan/modules.h"

enum {
    POSIX_OPENS = 0, /* with the next two */
    POSIX_FILENOS = 1,
    POSIX_DUPS = 2,
    POSIX_READS = 3,
    POSIX_SEEKS = 5,
    POSIX_STATS = 6,
    POSIX_MMAPS = 7,
    POSIX_FSYNCS = 8,
    POSIX_FDSYNCS = 9,
    POSIX_RENAMED_FROM = 12,
    POSIX_BYTES_READ = 14,
    POSIX_MAX_BYTE_READ = 16,
    POSIX_CONSEC_READS = 18,
    POSIX_SEQ_READS = 20,
    POSIX_RW_SWITCHES = 22,
    POSIX_FILE_NOT_ALIGNED = 25,
    POSIX_FILE_ALIGNMENT = 26,
    POSIX_MAX_READ_TIME_SIZE = 27,
    POSIX_SIZE_READ = 29,
    POSIX_FASTEST_RANK = 65,
    POSIX_OPEN_START = 69,
    POSIX_READ_START = 70,
    POSIX_READ_END = 74,
    POSIX_CLOSE_END = 76,
    POSIX_READ_TIME = 77,
    POSIX_META_TIME = 79,
    POSIX_MAX_READ_TIME = 80,
    POSIX_FASTEST_RANK_TIME = 82,
    POSIX_WORDS = 86,
};

extern const struct darshan_module darshan_posix;

#endif
