#include "layers/posix/runtime/reclaim.h"

#include "base/sys.h"
#include "base/text.h"
#include "runtime/core/runtime.h"

#include <string.h>
#include <sys/auxv.h>

/* A reading takes tens of microseconds, and so is used for this many nanoseconds. The kernel spares
 * a page that was used since its last scan, so it has been scanning for a while when one goes. */
#define LIFE_OF_A_READING (2 * NANOSECONDS / 1000)

static char statistics[16 << 10];
static uint64_t last_reading;
static uint64_t time_of_last_reading;

/* The counters that begin with pgscan differ between versions of Linux, and most pages are in two
 * of them. Their sum is thus about twice too high, which an upper bound can bear. */
static uint64_t read_bytes_scanned(void)
{
    const char label[] = "\npgscan_";
    size_t length = sys_read_file("/proc/vmstat", statistics, sizeof statistics);
    __atomic_add_fetch(&runtime.process->own_bytes[READING], length, __ATOMIC_RELAXED);
    const char *line = strstr(statistics, label);
    if (!line)
        return UNKNOWN;
    uint64_t pages = 0;
    for (; line; line = strstr(line + 1, label))
        pages += number_after(line, " ");
    return pages * getauxval(AT_PAGESZ);
}

uint64_t reclaim_bytes_scanned(void)
{
    if (!(runtime.process->flags & PROCESS_MEASURES_WAITS))
        return UNKNOWN;
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (now - time_of_last_reading >= LIFE_OF_A_READING) {
        last_reading = read_bytes_scanned();
        time_of_last_reading = now;
    }
    return last_reading;
}
