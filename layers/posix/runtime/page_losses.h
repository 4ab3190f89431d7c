/* How many pages the kernel may have dropped from mappings by itself, by /proc/vmstat.
 *
 * It does so for two reasons. When a host or a control group runs short of memory, it scans the
 * pages of files and unmaps those that have not been used lately. And when any call changes a part
 * of a huge page, as mprotect, mlock, madvise and munmap may, it drops all of that page. It tells
 * no process of either. But it counts both for the whole host, and no mapping can have lost more.
 *
 * The caller must hold the lock of the table of mappings. */
#ifndef IOLEDGER_POSIX_PAGE_LOSSES_H
#define IOLEDGER_POSIX_PAGE_LOSSES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    HUGE_PAGE = 2 << 20
};

/* Running totals of pages, since the host started. All zeros stands for no reading. */
struct page_losses {
    bool is_known;
    uint64_t scanned;
    uint64_t huge_split;
    uint64_t huge_mapped; /* of files */
};

/* The totals as they were at most two milliseconds ago. */
struct page_losses page_losses_lately(void);

/* The most bytes that a mapping can have lost since `earlier`, or UNKNOWN. */
uint64_t page_losses_since(struct page_losses earlier, bool may_have_huge_pages);

#endif
