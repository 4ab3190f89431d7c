#include "layers/posix/runtime/pagemap.h"

#include "base/sys.h"
#include "runtime/core/runtime.h"

#include <sys/auxv.h>

/* Looking at a page takes some nanoseconds. A process may look at so many bytes' pages at once, and
 * at more as it grows older, which keeps the cost near a hundredth of its time. */
#define FIRST_ALLOWANCE (UINT64_C(16) << 30)
#define ALLOWANCE_FOR_A_NANOSECOND 8

enum block_state {
    BLOCK_UNKNOWN,
    BLOCK_OF_SMALL_PAGES, /* it was partly in use, and so is no huge page */
    BLOCK_FULL,
};

static uint64_t examined; /* the bytes whose pages have been looked at */
static uint64_t first_time;
static bool knows_any_block;

/* Blocks that lie 2 TiB apart share a state. Only the parts of this table that are used take
 * memory. */
static uint8_t block_states[1 << 20];

static uint8_t *state_of_block_at(word address)
{
    return &block_states[address / HUGE_PAGE % COUNT_OF(block_states)];
}

static bool is_in_full_block(word address)
{
    return knows_any_block && *state_of_block_at(address) == BLOCK_FULL;
}

static bool may_examine(uint64_t length)
{
    if (length <= FAULT_AROUND || !(runtime.process->flags & PROCESS_MEASURES_WAITS))
        return false;
    uint64_t age =
        (uint64_t)((double)less(runtime_now(), first_time) / spool_ticks_per_nanosecond());
    if (examined + length > FIRST_ALLOWANCE + age * ALLOWANCE_FOR_A_NANOSECOND)
        return false;
    examined += length;
    return true;
}

uint64_t pagemap_bytes_in_use(struct range range)
{
    const uint64_t present_or_swapped = UINT64_C(3) << 62;
    uint64_t length = length_of(range);
    if (!may_examine(length))
        return length;
    word page = getauxval(AT_PAGESZ);
    int fd = sys_open("/proc/self/pagemap", O_RDONLY);
    uint64_t entries[512] = {0};
    uint64_t unused = 0;
    for (word at = range.start / page; fd >= 0 && at < range.end / page;) {
        long size = SYS(pread64, fd, entries,
                        LESSER(COUNT_OF(entries), range.end / page - at) * sizeof *entries,
                        at * sizeof *entries);
        if (size < (long)sizeof *entries)
            break;
        __atomic_add_fetch(&runtime.process->own_bytes[READING], (uint64_t)size, __ATOMIC_RELAXED);
        for (size_t i = 0; i < (size_t)size / sizeof *entries; i++, at++) {
            if (!(entries[i] & present_or_swapped) && !is_in_full_block(at * page))
                unused += page;
        }
    }
    if (fd >= 0)
        SYS(close, fd);
    return length - unused;
}

static uint64_t bytes_in_full_blocks(struct range range)
{
    uint64_t bytes = 0;
    for (word at = range.start; knows_any_block && at < range.end;) {
        word end = LESSER(round_up(at + 1, HUGE_PAGE), range.end);
        if (is_in_full_block(at))
            bytes += end - at;
        at = end;
    }
    return bytes;
}

bool pagemap_has_full_block(struct range range)
{
    return bytes_in_full_blocks(range) > 0;
}

uint64_t pagemap_bytes_lost_by_dropping(struct range range)
{
    return less(pagemap_bytes_in_use(range), bytes_in_full_blocks(range));
}

void pagemap_note_new_mapping(struct range range)
{
    if (!first_time)
        first_time = runtime_now();
    /* A block at either end may also hold a part of another mapping, and so keeps its state. */
    for (word at = round_up(range.start, HUGE_PAGE); knows_any_block && at + HUGE_PAGE <= range.end;
         at += HUGE_PAGE) {
        if (*state_of_block_at(at) != BLOCK_UNKNOWN)
            *state_of_block_at(at) = BLOCK_UNKNOWN;
    }
}

void pagemap_note_edge(struct range mapped, word edge)
{
    word start = edge - edge % HUGE_PAGE;
    struct range block = {start, start + HUGE_PAGE};
    bool may_be_cut_huge_page = edge != start && start >= mapped.start && block.end <= mapped.end;
    if (!may_be_cut_huge_page || *state_of_block_at(edge) != BLOCK_UNKNOWN)
        return;
    /* An unused block may yet become a huge page, and so stays unknown. */
    uint64_t in_use = pagemap_bytes_in_use(block);
    if (in_use) {
        *state_of_block_at(edge) = in_use == HUGE_PAGE ? BLOCK_FULL : BLOCK_OF_SMALL_PAGES;
        knows_any_block = true;
    }
}
