/* Wrappers for the calls that map files into memory, and an upper bound on what was touched there.
 *
 * Loads and stores make no call. So a mapping first counts with its whole length. When it goes, or
 * the process ends, /proc/self/pagemap tells which of its pages are in use, and the count comes
 * down to those. That is still more than was touched, since the kernel maps a page's neighbours
 * with it. Pages that the program gives up earlier are looked at then. As many are added as the
 * kernel may have dropped by itself.
 *
 * Where that would be wrong or slow, the bound comes from the number of the process's faults. */
#include "base/text.h"
#include "layers/posix/runtime/descriptors.h"
#include "layers/posix/runtime/page_losses.h"
#include "layers/posix/runtime/pagemap.h"
#include "layers/posix/runtime/posix.h"
#include "runtime/core/lock.h"
#include "runtime/core/page_faults.h"

#include <sys/auxv.h>

enum {
    MOST_MAPPINGS = 4096, /* any more keep their whole length */
    PAGE_OUT = 21,        /* MADV_PAGEOUT, from Linux 5.4 */
    DROP_LOCKED = 24,     /* MADV_DONTNEED_LOCKED, from Linux 5.18 */
};

#define LARGE_MAPPING (UINT64_C(1) << 30)
#define MOST_MAPPED_BY_A_FAULT ((uint64_t)HUGE_PAGE)

/* What tells whether a file has been truncated, or has had a hole punched in it. */
struct file_state {
    uint64_t size; /* UNKNOWN if the file's name no longer leads to it */
    uint64_t blocks;
    uint64_t modified;
};

struct mapping {
    struct range range;
    uint64_t offset;
    uint64_t file_flags;
    struct file_state earlier; /* when it was mapped; zeros for a small mapping */
    uint64_t earlier_faults;
    struct page_losses earlier_losses;
    bool may_have_huge_pages;
    struct file *file;
    struct posix_row *row;
    uint64_t counted;  /* what it has added to the row */
    uint64_t given_up; /* the bytes that were in use in the parts that have been dropped */
    word last_dropped; /* the end of the highest of those parts */
    const char *path;  /* only while a forked child takes the mapping over */
};

static struct {
    struct lock lock;
    size_t count;
    uint64_t changes; /* how often entries have been moved or split */
    uint64_t touched; /* in the mappings that have gone since there were last none */
    struct mapping items[MOST_MAPPINGS];
} mappings;

static struct range pages_at(word address, word length)
{
    return (struct range){address, address + round_up(length, getauxval(AT_PAGESZ))};
}

static struct file_state state_now(const struct file *file)
{
    struct stat status = {0};
    if (SYS(newfstatat, AT_FDCWD, spool_string(file->row->path), &status, 0) != 0 ||
        status.st_ino != file->row->inode)
        return (struct file_state){.size = UNKNOWN};
    return (struct file_state){(uint64_t)status.st_size, (uint64_t)status.st_blocks,
                               nanoseconds_of(status.st_mtim)};
}

/* The pages that a file has lost are gone from its mappings, whether they were touched or not. It
 * may have got its size back since. A change of its time tells of that too, unless stores through
 * the mapping explain the change. */
static bool may_have_lost_pages(const struct mapping *mapping, struct file_state now)
{
    const struct file_state *earlier = &mapping->earlier;
    /* A direct write drops the pages that it covers. */
    if ((mapping->file->row->flags & FILE_DIRECT) && (mapping->file_flags & FILE_MAPPED_SHARED))
        return true;
    if (now.size == UNKNOWN || !earlier->modified)
        return false;
    if (now.size < earlier->size || now.blocks < earlier->blocks)
        return true;
    return now.modified != earlier->modified && !(mapping->file_flags & FILE_MAPPED_SHARED);
}

static struct range overlap_of(struct range one, struct range other)
{
    return (struct range){GREATER(one.start, other.start), LESSER(one.end, other.end)};
}

/* Most calls on memory concern no file. This tells so without the lock, which a thread must not
 * hold when a garbage collector stops it, or another forks. It is also true if another thread has
 * changed the table meanwhile, since the search may then have missed an entry. */
static bool may_meet_a_mapping(struct range range)
{
    uint64_t changes = __atomic_load_n(&mappings.changes, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < mappings.count; i++) {
        if (length_of(overlap_of(range, mappings.items[i].range)))
            return true;
    }
    atomic_thread_fence(memory_order_acquire);
    return __atomic_load_n(&mappings.lock.holder, __ATOMIC_ACQUIRE) ||
           __atomic_load_n(&mappings.changes, __ATOMIC_RELAXED) != changes;
}

/* The functions from here to give_up() need the lock. */

/* The most that can have been touched of what is still mapped. */
static uint64_t bytes_touched(const struct mapping *mapping)
{
    struct range range = mapping->range;
    if (length_of(range) <= FAULT_AROUND)
        return length_of(range);
    struct file_state now = state_now(mapping->file);
    /* Databases map far more than their file has, to leave room for it to grow. */
    if (length_of(range) >= LARGE_MAPPING) {
        uint64_t size = GREATER(now.size, or_none(mapping->earlier.size));
        range = pages_at(range.start, LESSER(less(size, mapping->offset), length_of(range)));
    }
    if (may_have_lost_pages(mapping, now))
        return length_of(range);
    uint64_t in_use = pagemap_bytes_in_use(range);
    return now.size == UNKNOWN && !in_use ? length_of(range) : in_use;
}

static uint64_t bytes_by_faults(const struct mapping *mapping)
{
    uint64_t faults = page_faults_so_far();
    if (faults == UNKNOWN || mapping->earlier_faults == UNKNOWN)
        return UNKNOWN;
    return less(faults, mapping->earlier_faults) * MOST_MAPPED_BY_A_FAULT;
}

/* The mapping's row is that of the thread that made it, and any thread may end it. */
static void count_as(struct mapping *mapping, uint64_t bytes)
{
    __atomic_add_fetch(&mapping->row->mapped_bytes, bytes - mapping->counted, __ATOMIC_RELAXED);
    __atomic_add_fetch(&runtime.process->mapped_bytes, bytes - mapping->counted, __ATOMIC_RELAXED);
    mapping->counted = bytes;
}

static void end_mapping(struct mapping *mapping)
{
    /* msync does nothing with MS_ASYNC, and fails if a part was unmapped past the hooks. */
    if (SYS(msync, mapping->range.start, length_of(mapping->range), MS_ASYNC) == 0 ||
        mapping->given_up) {
        uint64_t bytes = mapping->given_up + bytes_touched(mapping);
        if (bytes < mapping->counted)
            bytes = known_sum(
                bytes, page_losses_since(mapping->earlier_losses, mapping->may_have_huge_pages));
        count_as(mapping, LESSER(bytes, mapping->counted));
    }
    if (mapping->counted > MOST_MAPPED_BY_A_FAULT) {
        uint64_t bytes = bytes_by_faults(mapping);
        count_as(mapping, LESSER(bytes, mapping->counted));
    }
    mappings.touched += mapping->counted;
    *mapping = mappings.items[--mappings.count];
    __atomic_add_fetch(&mappings.changes, 1, __ATOMIC_RELEASE);
    if (!mappings.count)
        page_faults_end(mappings.touched);
}

static struct mapping *mapping_at(word address)
{
    for (struct mapping *each = mappings.items; each < mappings.items + mappings.count; each++) {
        if (address >= each->range.start && address < each->range.end)
            return each;
    }
    return NULL;
}

static void keep(struct mapping mapping)
{
    if (mappings.count < MOST_MAPPINGS)
        mappings.items[mappings.count++] = mapping;
    else
        mappings.touched += mapping.counted;
}

/* Call this for a new mapping, and when one has grown. A small one always counts whole. */
static void watch_for_losses(struct mapping *mapping)
{
    mapping->may_have_huge_pages |= length_of(mapping->range) >= HUGE_PAGE;
    if (!mapping->earlier_losses.is_known && length_of(mapping->range) > FAULT_AROUND)
        mapping->earlier_losses = page_losses_lately();
}

static void add_mapping(struct thread_state *thread, struct mapping mapping)
{
    mapping.row = OWN(counters_of(thread, mapping.file, LAYER_POSIX));
    mapping.counted = mapping.given_up = 0;
    mapping.earlier_losses = (struct page_losses){0};
    count_as(&mapping, length_of(mapping.range));
    watch_for_losses(&mapping);
    if (!mappings.count) {
        mappings.touched = 0;
        page_faults_begin();
    }
    keep(mapping);
}

/* Makes a mapping of its own out of a part that stays when the rest is unmapped. */
static void split_off(struct mapping *mapping, struct range range)
{
    struct mapping part = *mapping;
    part.range = range;
    part.offset += range.start - mapping->range.start;
    if (range.start >= part.last_dropped)
        part.given_up = 0;
    part.counted = LESSER(length_of(range), mapping->counted);
    mapping->counted -= part.counted;
    if (length_of(range))
        keep(part);
}

static void note_dropping(struct mapping *mapping, struct range range)
{
    mapping->given_up += pagemap_bytes_in_use(range);
    mapping->last_dropped = GREATER(mapping->last_dropped, range.end);
}

/* What a call is about to do with a range. */
enum fate {
    PAGES_DROPPED,
    PAGES_UNMAPPED,
};

/* Looks at the pages that a call is about to drop. */
static void give_up(struct range range, enum fate fate)
{
    if (!may_meet_a_mapping(range) || !thread_current() || !lock_take(&mappings.lock))
        return;
    for (size_t i = mappings.count; i-- > 0;) {
        struct mapping *mapping = &mappings.items[i];
        struct range common = overlap_of(range, mapping->range);
        if (!length_of(common))
            continue;
        if (fate == PAGES_DROPPED) {
            note_dropping(mapping, common);
            continue;
        }
        split_off(mapping, (struct range){mapping->range.start, common.start});
        split_off(mapping, (struct range){common.end, mapping->range.end});
        mapping->offset += common.start - mapping->range.start;
        mapping->range = common;
        end_mapping(mapping);
    }
    lock_release(&mappings.lock);
}

/* The size of a file, by a descriptor if `fd` is one. UNKNOWN if that fails. */
static uint64_t size_now(const struct file *file, int fd)
{
    struct stat status = {0};
    if (fd < 0)
        return state_now(file).size;
    return SYS(fstat, fd, &status) == 0 ? (uint64_t)status.st_size : UNKNOWN;
}

void mappings_before_cut(const struct file *file, int fd, uint64_t offset, uint64_t length)
{
    if (!(file->row->flags & FILE_MAPPED) || !mappings.count)
        return;
    uint64_t size = size_now(file, fd);
    if (offset >= size || !lock_take(&mappings.lock))
        return;
    /* The kernel caches a file in pieces of up to a huge page, and unmaps a piece as a whole. */
    uint64_t start = offset - offset % HUGE_PAGE;
    uint64_t end = LESSER(known_sum(offset, length), size);
    if (end != UNKNOWN)
        end = round_up(end, HUGE_PAGE);
    for (struct mapping *each = mappings.items; each < mappings.items + mappings.count; each++) {
        word from = less(start, each->offset);
        word to = LESSER(less(end, each->offset), length_of(each->range));
        if (each->file == file && from < to)
            note_dropping(each, (struct range){each->range.start + from, each->range.start + to});
    }
    lock_release(&mappings.lock);
}

void mappings_note_emptied(const struct file *file)
{
    if (!(file->row->flags & FILE_MAPPED) || !mappings.count || !lock_take(&mappings.lock))
        return;
    for (struct mapping *each = mappings.items; each < mappings.items + mappings.count; each++) {
        if (each->file == file) {
            each->given_up = each->counted;
            each->last_dropped = each->range.end;
        }
    }
    lock_release(&mappings.lock);
}

static void follow_mapping(struct thread_state *thread, struct mapping mapping)
{
    if (length_of(mapping.range) > FAULT_AROUND)
        mapping.earlier = state_now(mapping.file);
    if (!lock_take(&mappings.lock)) {
        count(&OWN(counters_of(thread, mapping.file, LAYER_POSIX))->mapped_bytes,
              length_of(mapping.range));
        return;
    }
    /* A library that patches mmap makes the call through syscall(), where it has been seen. */
    const struct mapping *known = mapping_at(mapping.range.start);
    if (!known || known->file != mapping.file || known->range.end != mapping.range.end)
        add_mapping(thread, mapping);
    lock_release(&mappings.lock);
}

/* For a call that is about to remove whatever is mapped in the range of its first two arguments. */
static void unmap(struct hook *hook, struct arguments *arguments)
{
    struct range range = pages_at(argument(arguments, 1), argument(arguments, 2));
    give_up(range, PAGES_UNMAPPED);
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
    struct mapping mapping = {pages_at(address, argument(arguments, 2)), argument(arguments, 6),
                              FILE_MAPPED | (stores ? FILE_MAPPED_SHARED : 0),
                              .earlier_faults = faults, .file = descriptor_use(fd).file};
    set_flags(&mapping.file->row->flags, mapping.file_flags);
    if (mapping.file->id == POOL_PIPES &&
        !ring_notice_mapping(fd, (struct span){(uint8_t *)address, argument(arguments, 2)},
                             mapping.offset))
        posix_notice_unknown_mapping(fd);
    else if (!file_is_pool(mapping.file) && file_may_be_data(mapping.file))
        follow_mapping(thread, mapping);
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
        give_up(range, PAGES_DROPPED);
    return proceed(hook);
}

word posix_remap(struct hook *hook, struct arguments *arguments)
{
    struct range old = pages_at(argument(arguments, 1), argument(arguments, 2));
    struct range kept = pages_at(old.start, argument(arguments, 3));
    give_up((struct range){kept.end, old.end}, PAGES_DROPPED);
    if (argument(arguments, 4) & MREMAP_FIXED)
        give_up(pages_at(argument(arguments, 5), length_of(kept)), PAGES_UNMAPPED);
    word address = forward(hook, arguments);
    if (!may_meet_a_mapping(old) || (void *)address == MAP_FAILED || !thread_current() ||
        !lock_take(&mappings.lock))
        return address;
    struct mapping *mapping = mapping_at(old.start);
    if (mapping) {
        count_as(mapping, mapping->counted + less(kept.end, old.end));
        mapping->last_dropped = UINTPTR_MAX; /* since its parts may have moved */
        /* The pieces of a mapping that is remapped only in part are not followed. */
        if (length_of(old) < length_of(mapping->range))
            mapping->given_up = mapping->counted;
        else
            mapping->range = pages_at(address, length_of(kept));
        watch_for_losses(mapping);
    }
    lock_release(&mappings.lock);
    return address;
}

/* Wraps msync, which is counted as a sync of the file that is mapped there. */
word posix_sync_mapping(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = mappings.count ? thread_current() : NULL;
    struct range range = pages_at(argument(arguments, 1), argument(arguments, 2));
    struct file *file = NULL;
    bool is_from_start = false;
    if (thread && (argument(arguments, 3) & MS_SYNC) && lock_take(&mappings.lock)) {
        const struct mapping *mapping = mapping_at(range.start);
        if (mapping) {
            file = mapping->file;
            range = overlap_of(range, mapping->range);
            is_from_start = (mapping->file_flags & FILE_MAPPED_SHARED) && !mapping->offset &&
                            range.start == mapping->range.start;
        }
        lock_release(&mappings.lock);
    }
    if (!file)
        return forward(hook, arguments);
    struct timed_call timed;
    word result = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file);
    count_operation(&timed, COUNTER(syncs), (int)result != 0);
    /* A sync of the whole file takes along what was written by calls. */
    if ((int)result == 0 && is_from_start && posix_has_unsynced_writes(file) &&
        state_now(file).size <= length_of(range))
        posix_note_synced(file, timed.start);
    return result;
}

void mappings_finish(void)
{
    give_up((struct range){0, UINTPTR_MAX}, PAGES_UNMAPPED);
}

void mappings_leave_parent(void)
{
    /* Another thread may have been changing the table as this one forked. */
    if (mappings.lock.holder)
        mappings.count = 0;
    mappings.lock = (struct lock){0};
    for (struct mapping *each = mappings.items; each < mappings.items + mappings.count; each++)
        each->path = runtime_copy_text(spool_string(each->file->row->path));
}

void mappings_join_child(void)
{
    struct thread_state *thread = mappings.count ? thread_current() : NULL;
    size_t inherited = mappings.count;
    mappings.count = 0;
    for (size_t i = 0; thread && i < inherited; i++) {
        struct mapping mapping = mappings.items[i];
        mapping.file = file_named(name_from_here(mapping.path), 0, &(struct stat){0});
        if (file_is_pool(mapping.file) || mapping.file->row->kind == FILE_ABSENT)
            continue;
        set_flags(&mapping.file->row->flags, mapping.file_flags);
        mapping.earlier_faults = UNKNOWN; /* a child may use its parent's pages without any */
        add_mapping(thread, mapping);
    }
}
