#include "layers/posix/runtime/pagemap.h"

#include "base/sys.h"
#include "runtime/core/runtime.h"

#include <sys/auxv.h>
#include <sys/resource.h>

/* Looking at a page takes some nanoseconds. A process may look at so many bytes' pages at once, and
 * at more as it grows older, which keeps the cost near a hundredth of its time. */
#define FIRST_ALLOWANCE (UINT64_C(16) << 30)
#define ALLOWANCE_FOR_A_NANOSECOND 8

static uint64_t examined; /* the bytes whose pages have been looked at */
static uint64_t first_time;

static bool may_examine(uint64_t length)
{
    if (!(runtime.process->flags & PROCESS_MEASURES_WAITS))
        return false;
    if (!first_time)
        first_time = runtime_now();
    uint64_t age =
        (uint64_t)((double)less(runtime_now(), first_time) / spool_ticks_per_nanosecond());
    if (examined + length > FIRST_ALLOWANCE + age * ALLOWANCE_FOR_A_NANOSECOND)
        return false;
    examined += length;
    return true;
}

/* No more can be in use than the process has ever had in memory. The kernel's count of that lags a
 * little, so it is doubled. */
static uint64_t most_in_memory(void)
{
    struct rusage usage = {0};
    if (!(runtime.process->flags & PROCESS_MEASURES_WAITS) ||
        SYS(getrusage, RUSAGE_SELF, &usage) != 0 || !usage.ru_maxrss)
        return UNKNOWN;
    return 2 * ((uint64_t)usage.ru_maxrss << 10);
}

uint64_t pagemap_bytes_in_use(struct range range)
{
    const uint64_t present_or_swapped = UINT64_C(3) << 62;
    uint64_t length = length_of(range);
    if (length <= FAULT_AROUND)
        return length;
    if (!may_examine(length)) {
        uint64_t most = most_in_memory();
        return LESSER(length, most);
    }
    word page = getauxval(AT_PAGESZ);
    int fd = sys_open("/proc/self/pagemap", O_RDONLY);
    static uint64_t entries[512]; /* the caller may be a signal handler, on a small stack */
    uint64_t unused = 0;
    for (word at = range.start / page; fd >= 0 && at < range.end / page;) {
        long size = SYS(pread64, fd, entries,
                        LESSER(COUNT_OF(entries), range.end / page - at) * sizeof *entries,
                        at * sizeof *entries);
        if (size < (long)sizeof *entries)
            break;
        __atomic_add_fetch(&runtime.process->own_bytes[READING], (uint64_t)size, __ATOMIC_RELAXED);
        for (size_t i = 0; i < (size_t)size / sizeof *entries; i++, at++) {
            if (!(entries[i] & present_or_swapped))
                unused += page;
        }
    }
    if (fd >= 0)
        SYS(close, fd);
    return length - unused;
}
