/* The container of a log file, which log_read.c and log_write.c share.
 *
 * A header of fixed size, with sizes and checksums, is followed by the body as one zlib stream.
 * docs/log-format.md describes both. */
#ifndef IOLEDGER_RECORDS_LOG_FORMAT_H
#define IOLEDGER_RECORDS_LOG_FORMAT_H

#include "base/heap.h"

/* As in PNG's signature, the line ends reveal a file that was transferred in text mode. */
#define LOG_MAGIC "\x89IOL\r\n\x1a\n"

/* Offsets into the header, whose numbers are little-endian. */
enum {
    HEADER_VERSION = 8,          /* 4 bytes */
    HEADER_PLAIN_SIZE = 12,      /* 8 bytes */
    HEADER_COMPRESSED_SIZE = 20, /* 8 bytes */
    HEADER_BODY_CHECKSUM = 28,   /* CRC-32 of the compressed body */
    HEADER_CHECKSUM = 32,        /* CRC-32 of the header before it */
    HEADER_SIZE = 36,
};

enum {
    FIRST_VERSION_WITH_DIGEST = 3,
    BEST_ZLIB_RATIO = 1032,
    DIGEST_CHECKSUM_SIZE = 4,
    LARGEST_DIGEST = 16 * 1024, /* with its checksum */
};

static inline void *allocate_for_zlib(void *unused, unsigned count, unsigned size)
{
    (void)unused;
    return allocate(count, size);
}

#endif
