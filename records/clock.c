#include "records/clock.h"

#include "base/text.h"

uint64_t clock_system_ticks(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

enum clock_kind clock_best_kind(void)
{
    char source[32] = "";
    if (PROCESSOR_COUNTS_CYCLES)
        sys_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                      sizeof source);
    return same_text(source, "tsc\n") ? CLOCK_KIND_CYCLES : CLOCK_KIND_SYSTEM;
}

struct clock_mark clock_mark(enum clock_kind kind)
{
    if (kind == CLOCK_KIND_SYSTEM) {
        uint64_t now = clock_system_ticks();
        return (struct clock_mark){now, now};
    }
    /* The system's clock is read between two readings of the counter. The closest pair of a few is
     * kept, in case the thread is interrupted in one. */
    struct clock_mark best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = clock_ticks(kind);
        uint64_t nanoseconds = clock_system_ticks();
        uint64_t width = clock_ticks(kind) - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_mark){before + width / 2, nanoseconds};
        }
    }
    return best;
}
