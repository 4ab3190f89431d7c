/* Which pages of a mapped file are in use, by /proc/self/pagemap.
 *
 * The caller must hold the lock of the table of mappings. */
#ifndef IOLEDGER_POSIX_PAGEMAP_H
#define IOLEDGER_POSIX_PAGEMAP_H

#include "runtime/attach/call.h"

enum {
    FAULT_AROUND = 64 << 10, /* the kernel maps this much around a page that is touched */
};

struct range {
    word start;
    word end;
};

static inline uint64_t length_of(struct range range)
{
    return less(range.end, range.start);
}

/* The bytes of the pages that are in memory or in swap. Where looking would take too long, the
 * result is an upper bound. */
uint64_t pagemap_bytes_in_use(struct range range);

#endif
