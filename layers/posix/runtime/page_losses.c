#include "layers/posix/runtime/page_losses.h"

#include "base/sys.h"
#include "base/text.h"
#include "runtime/core/runtime.h"

#include <string.h>
#include <sys/auxv.h>

/* A reading takes tens of microseconds, and so is used for this many nanoseconds. The kernel spares
 * a page that was used since its last scan, so it has been scanning for a while when one goes. */
#define LIFE_OF_A_READING (2 * NANOSECONDS / 1000)

/* A huge page may have been split an instant ago, which takes a new reading to see. A process may
 * take so many of those at once, and then one more in each life of a reading. */
#define FIRST_NEW_READINGS 256

static char statistics[16 << 10];
static struct page_losses last_reading;
static uint64_t time_of_last_reading;
static unsigned new_readings_left = FIRST_NEW_READINGS;

/* The counters that begin with pgscan differ between versions of Linux, and most pages are in two
 * of them. Their sum is thus about twice too high, which an upper bound can bear. */
static void take_reading(void)
{
    const char scans[] = "\npgscan_";
    size_t length = sys_read_file("/proc/vmstat", statistics, sizeof statistics);
    __atomic_add_fetch(&runtime.process->own_bytes[READING], length, __ATOMIC_RELAXED);
    const char *line = strstr(statistics, scans);
    last_reading = (struct page_losses){
        .is_known = line != NULL,
        .huge_split = number_after(statistics, "\nthp_split_pmd "),
        .huge_mapped = number_after(statistics, "\nthp_file_mapped "),
    };
    for (; line; line = strstr(line + 1, scans))
        last_reading.scanned += number_after(line, " ");
}

/* Takes a reading if the last is too old, or if `is_wanted_new` and the allowance is not used up.
 * Returns whether it took one. */
static bool renew_reading(bool is_wanted_new)
{
    if (!(runtime.process->flags & PROCESS_MEASURES_WAITS)) {
        last_reading.is_known = false;
        return false;
    }
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (now - time_of_last_reading < LIFE_OF_A_READING) {
        if (!is_wanted_new || !new_readings_left)
            return false;
        new_readings_left--;
    }
    take_reading();
    time_of_last_reading = now;
    return true;
}

struct page_losses page_losses_lately(void)
{
    renew_reading(false);
    return last_reading;
}

uint64_t page_losses_since(struct page_losses earlier, bool may_have_huge_pages)
{
    bool is_new = renew_reading(may_have_huge_pages);
    if (!earlier.is_known || !last_reading.is_known || (may_have_huge_pages && !is_new))
        return UNKNOWN;
    uint64_t bytes = less(last_reading.scanned, earlier.scanned) * getauxval(AT_PAGESZ);
    /* Most huge pages that are split are not of files. */
    uint64_t huge_pages = LESSER(less(last_reading.huge_split, earlier.huge_split),
                                 less(last_reading.huge_mapped, earlier.huge_mapped));
    return bytes + (may_have_huge_pages ? huge_pages * HUGE_PAGE : 0);
}
