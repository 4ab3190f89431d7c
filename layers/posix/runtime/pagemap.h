/* Which pages of a mapped file are in use, by /proc/self/pagemap.
 *
 * The kernel may map an aligned block of 2 MiB as one huge page. If a call then unmaps, drops,
 * protects, locks or advises on a part of the block, the kernel drops all of it, and pagemap shows
 * it as unused. So a block is looked at before such a call. If it is wholly in use, it is
 * remembered as a full block.
 *
 * The caller must hold the lock of the table of mappings. */
#ifndef IOLEDGER_POSIX_PAGEMAP_H
#define IOLEDGER_POSIX_PAGEMAP_H

#include "runtime/attach/call.h"

enum {
    FAULT_AROUND = 64 << 10, /* the kernel maps this much around a page that is touched */
    HUGE_PAGE = 2 << 20,
};

struct range {
    word start;
    word end;
};

static inline uint64_t length_of(struct range range)
{
    return less(range.end, range.start);
}

/* Forgets what was known of earlier mappings at these addresses. */
void pagemap_note_new_mapping(struct range range);

/* Call this before a call whose range begins or ends at `edge`, within the range `mapped`. */
void pagemap_note_edge(struct range mapped, word edge);

bool pagemap_has_full_block(struct range range);

/* The bytes of the pages that are in memory, in swap or in a full block; the whole length if that
 * is not known. */
uint64_t pagemap_bytes_in_use(struct range range);

/* The part of pagemap_bytes_in_use() that it will no longer find once the range has been dropped.
 */
uint64_t pagemap_bytes_lost_by_dropping(struct range range);

#endif
