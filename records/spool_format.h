/* The layout of a spool: the memory-mapped file in which one process keeps its counters.
 *
 * A header is followed by entries, each a row or a text. The first is the process's row. Rows are
 * the structures of rows.h, so only the build that wrote a spool can read it.
 *
 * Entries never move, and one is valid from the moment that its kind is set, so a spool can be read
 * at any time: while the process runs, or after it was killed. While it runs, an entry may pass to
 * another file (runtime/core/generations.h) or dataset (runtime/core/recent_datasets.h). A spool
 * never leaves its kind of machine, so its byte order is the machine's. */
#ifndef IOLEDGER_RECORDS_SPOOL_FORMAT_H
#define IOLEDGER_RECORDS_SPOOL_FORMAT_H

#include "generated/stamp.h"
#include "records/clock.h"
#include "records/rows.h"

#define SPOOL_MAGIC_STEM "ilspool"               /* how the magic number begins in every version */
#define SPOOL_MAGIC UINT64_C(0x336c6f6f70736c69) /* "ilspool3" */
#define SPOOL_SUFFIX ".spool"

enum {
    SPOOL_LONGEST_TEXT = 16 * 1024,
    ENTRY_PACKED = 0x100, /* plus a table: a row as records/packed_row.h has it */
    /* A text that another has replaced. The entry ends with the offset of that one. */
    ENTRY_REDIRECTED = 0xfffd,
    ENTRY_UNFINISHED = 0xfffe,
    ENTRY_TEXT = 0xffff,
};

struct spool_header {
    uint64_t magic;
    uint64_t seal;        /* a hash from `clock_kind` on, if the process sealed the spool */
    uint64_t sealed_size; /* the offset at which the sealed bytes end; 0 without a seal */
    uint64_t size;        /* the size that the file should have; it has less if `spilled` */
    uint64_t spilled;     /* the file could not grow, and the rest is in the process's memory */
    uint64_t clock_kind;
    struct clock_mark start;
    /* Later marks, which are renewed as the process ages. They are written in turn, so that one is
     * whole whenever the process is killed. */
    struct clock_mark later[2];
    uint64_t later_count;
    char build[sizeof BUILD_STAMP - 1];
    uint64_t refills; /* rises when an entry has been given another row, before it is valid again */
};

/* The header of an entry. Zeros between entries are padding. */
struct spool_entry {
    uint32_t size;  /* with this header; a multiple of 8 */
    uint16_t kind;  /* an enum table, or an ENTRY_ constant */
    uint16_t check; /* spool_entry_check() of `size` */
};

static inline uint16_t spool_entry_check(uint32_t size)
{
    return (uint16_t)((size * 0x9e3779b1U) >> 16);
}

#endif
