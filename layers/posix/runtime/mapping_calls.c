/* Wrappers for the calls that map files into memory, and that drop, move or sync mapped pages. */
#include "layers/posix/runtime/descriptors.h"
#include "layers/posix/runtime/mappings.h"
#include "layers/posix/runtime/posix.h"
#include "runtime/core/page_faults.h"

enum {
    PAGE_OUT = 21,    /* MADV_PAGEOUT, from Linux 5.4 */
    DROP_LOCKED = 24, /* MADV_DONTNEED_LOCKED, from Linux 5.18 */
};

/* For a call that is about to remove whatever is mapped in the range of its first two arguments. */
static void unmap(struct hook *hook, struct arguments *arguments)
{
    struct range range = pages_at(argument(arguments, 1), argument(arguments, 2));
    mappings_give_up(range, PAGES_UNMAPPED);
    rings_notice_unmapping(hook, arguments, range.start, range.end);
}

word posix_map(struct hook *hook, struct arguments *arguments)
{
    word flags = argument(arguments, 4);
    if (flags & MAP_FIXED)
        unmap(hook, arguments);
    struct thread_state *thread = flags & MAP_ANONYMOUS ? NULL : thread_current();
    /* MAP_POPULATE has its faults inside the call. */
    bool is_large = argument(arguments, 2) > MOST_MAPPED_BY_A_FAULT;
    uint64_t faults = thread && is_large ? page_faults_so_far() : UNKNOWN;
    word address = forward(hook, arguments);
    if (!thread || (void *)address == MAP_FAILED)
        return address;

    int fd = int_argument(arguments, 5);
    bool stores = (flags & MAP_SHARED) && (argument(arguments, 3) & PROT_WRITE);
    struct mapped_part part = {descriptor_use(fd).file, pages_at(address, argument(arguments, 2)),
                               argument(arguments, 6),
                               FILE_MAPPED | (stores ? FILE_MAPPED_SHARED : 0)};
    set_flags(&part.file->row->flags, part.file_flags);
    if (part.file->id == POOL_PIPES &&
        !ring_notice_mapping(fd, (struct span){(uint8_t *)address, argument(arguments, 2)},
                             part.offset))
        posix_notice_unknown_mapping(fd);
    else if (!file_is_pool(part.file) && file_may_be_data(part.file))
        mappings_add(thread, part, faults);
    return address;
}

word posix_unmap(struct hook *hook, struct arguments *arguments)
{
    unmap(hook, arguments);
    return proceed(hook);
}

word posix_advise_on_memory(struct hook *hook, struct arguments *arguments)
{
    int advice = int_argument(arguments, 3);
    struct range range = pages_at(argument(arguments, 1), argument(arguments, 2));
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE || advice == PAGE_OUT ||
        advice == DROP_LOCKED)
        mappings_give_up(range, PAGES_DROPPED);
    return proceed(hook);
}

word posix_remap(struct hook *hook, struct arguments *arguments)
{
    struct range old = pages_at(argument(arguments, 1), argument(arguments, 2));
    struct range kept = pages_at(old.start, argument(arguments, 3));
    mappings_give_up((struct range){kept.end, old.end}, PAGES_DROPPED);
    if (argument(arguments, 4) & MREMAP_FIXED)
        mappings_give_up(pages_at(argument(arguments, 5), length_of(kept)), PAGES_UNMAPPED);
    word address = forward(hook, arguments);
    if ((void *)address != MAP_FAILED)
        mappings_note_remapped(old, pages_at(address, length_of(kept)));
    return address;
}

/* Wraps msync, which is counted as a sync of the file that is mapped there. */
word posix_sync_mapping(struct hook *hook, struct arguments *arguments)
{
    struct mapped_part part = {0};
    if (argument(arguments, 3) & MS_SYNC)
        part = mappings_find(pages_at(argument(arguments, 1), argument(arguments, 2)));
    struct thread_state *thread = part.file ? thread_current() : NULL;
    if (!thread)
        return forward(hook, arguments);
    struct timed_call timed;
    word result = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, part.file);
    count_operation(&timed, COUNTER(syncs), (int)result != 0);
    /* A sync of the whole file takes along what was written by calls. */
    bool is_from_start = (part.file_flags & FILE_MAPPED_SHARED) && !part.offset;
    if ((int)result == 0 && is_from_start && posix_has_unsynced_writes(part.file) &&
        mapped_file_size(part.file, -1) <= length_of(part.range))
        posix_note_synced(part.file, timed.start);
    return result;
}
