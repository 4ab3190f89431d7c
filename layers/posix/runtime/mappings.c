/* Loads and stores make no call. So a mapping first counts with its whole length. When it goes, or
 * the process ends, /proc/self/pagemap tells which of its pages are in use, and the count comes
 * down to those. That is still more than was touched, since the kernel maps a page's neighbours
 * with it. Pages that the program gives up earlier are looked at then. As many are added as the
 * kernel may have dropped by itself.
 *
 * Where that would be wrong or slow, the bound comes from the number of the process's faults. */
#include "layers/posix/runtime/mappings.h"

#include "base/text.h"
#include "layers/posix/runtime/page_losses.h"
#include "layers/posix/runtime/pagemap.h"
#include "layers/posix/runtime/posix.h"
#include "runtime/core/lock.h"
#include "runtime/core/page_faults.h"

enum {
    MOST_MAPPINGS = 4096, /* any more keep their whole length */
};

#define LARGE_MAPPING (UINT64_C(1) << 30)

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

/* The functions from here to note_dropping() need the lock. */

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

void mappings_give_up(struct range range, enum mapping_fate fate)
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

uint64_t mapped_file_size(const struct file *file, int fd)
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
    uint64_t size = mapped_file_size(file, fd);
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

void mappings_add(struct thread_state *thread, struct mapped_part part, uint64_t earlier_faults)
{
    struct mapping mapping = {part.range, part.offset, part.file_flags,
                              .earlier_faults = earlier_faults, .file = part.file};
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

void mappings_note_remapped(struct range old, struct range new)
{
    if (!may_meet_a_mapping(old) || !thread_current() || !lock_take(&mappings.lock))
        return;
    struct mapping *mapping = mapping_at(old.start);
    if (mapping) {
        count_as(mapping, mapping->counted + less(length_of(new), length_of(old)));
        mapping->last_dropped = UINTPTR_MAX; /* since its parts may have moved */
        /* The pieces of a mapping that is remapped only in part are not followed. */
        if (length_of(old) < length_of(mapping->range))
            mapping->given_up = mapping->counted;
        else
            mapping->range = new;
        watch_for_losses(mapping);
    }
    lock_release(&mappings.lock);
}

struct mapped_part mappings_find(struct range range)
{
    struct mapped_part part = {0};
    if (!mappings.count || !thread_current() || !lock_take(&mappings.lock))
        return part;
    const struct mapping *mapping = mapping_at(range.start);
    if (mapping)
        part = (struct mapped_part){mapping->file, overlap_of(range, mapping->range),
                                    mapping->offset + range.start - mapping->range.start,
                                    mapping->file_flags};
    lock_release(&mappings.lock);
    return part;
}

void mappings_finish(void)
{
    mappings_give_up((struct range){0, UINTPTR_MAX}, PAGES_UNMAPPED);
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
