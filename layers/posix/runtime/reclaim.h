/* How much memory the kernel may have taken back from the host's processes.
 *
 * When a host or a control group runs short of memory, the kernel scans the pages of files and
 * unmaps those that have not been used lately. It tells no process which of its pages went. But it
 * counts the pages that it scans, and no mapping can have lost more than those. */
#ifndef IOLEDGER_POSIX_RECLAIM_H
#define IOLEDGER_POSIX_RECLAIM_H

#include <stdint.h>

/* The bytes of the pages that have been scanned since the host started, or UNKNOWN. The caller must
 * hold the lock of the table of mappings. */
uint64_t reclaim_bytes_scanned(void);

#endif
