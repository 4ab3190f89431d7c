/* The layout of a Darshan log, in today's format 3.41, for both the import and the export.
 *
 * A log is a header of offsets, followed by a region each for the job, the names and every module.
 * A region is one zlib stream, or one from each rank. Numbers are in the writer's byte order.
 * modules.h describes the modules' records. */
#ifndef IOLEDGER_DARSHAN_FORMAT_H
#define IOLEDGER_DARSHAN_FORMAT_H

#include <stdint.h>

#define DARSHAN_FORMAT "3.41"

enum {
    DARSHAN_MAGIC = 6567223,
    DARSHAN_MODULES = 64,
    DARSHAN_ALL_RANKS = -1, /* the rank of a record that is a sum over all ranks */
    DARSHAN_METADATA_SIZE = 1024,
    DARSHAN_JOB_SIZE = 4096,
    DARSHAN_POOL_NAME_SIZE = 16,
};

enum darshan_compression {
    DARSHAN_ZLIB,
    DARSHAN_BZIP2,
    DARSHAN_UNCOMPRESSED,
};

struct darshan_region {
    uint64_t offset;
    uint64_t length;
};

struct darshan_header {
    char format[8];
    uint64_t magic;
    uint8_t compression;
    uint8_t padding[7];
    uint64_t incomplete; /* a bit for each module that ran out of room for records */
    struct darshan_region names;
    struct darshan_region modules[DARSHAN_MODULES];
    uint32_t versions[DARSHAN_MODULES];
};

/* A stripe pattern as Lustre's library gives it to Darshan, and as a file's extended attribute has
 * it, which is what ioledger keeps. */
enum {
    LIBRARY_ON_METADATA_SERVER = 2,
    LIBRARY_OVERSTRIPED = 4,
    ATTRIBUTE_STRIPED = 1,
    ATTRIBUTE_ON_METADATA_SERVER = 0x100,
    ATTRIBUTE_OVERSTRIPED = 0x200,
};

#endif
