#include "records/spool.h"

#include "base/arena.h"
#include "base/text.h"
#include "records/packed_row.h"

#include <sys/file.h>
#include <sys/resource.h>
#include <sys/uio.h>

static struct {
    struct arena arena;
    struct spool_header *header;
    struct process_row *process;
    struct spool_home home;
    char path[SPOOL_PATH_SIZE]; /* empty while there is no file */
    int new_file;               /* open only until the first segment is mapped */
    bool spilled;               /* some segments are only in memory */
    atomic_flag marking;        /* set while a thread is in spool_mark_clock() */
    bool has_removed_rows;
    void *removed[16]; /* rows whose room is free, or NULL */
} spool;

static void warn_once(const char *problem, int error)
{
    void (*warn)(const char *, int) = __atomic_exchange_n(&spool.home.warn, NULL, __ATOMIC_RELAXED);
    if (warn)
        warn(problem, error);
}

/* Allocates real blocks for a range of the file. Returns 0 or a negative error number. The limit on
 * a file's size is checked first, because passing it would raise SIGXFSZ. */
static long reserve_space(int fd, uint64_t offset, uint64_t size)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if (offset + size > limit.rlim_cur)
        return -EFBIG;
    long result = 0;
    do {
        result = SYS(fallocate, fd, 0, offset, size);
    } while (result == -EINTR);
    if (result != -EOPNOTSUPP)
        return result;

    static char zeros[4096];
    for (uint64_t done = 0; done < size; done += sizeof zeros) {
        result = SYS(pwrite64, fd, zeros, sizeof zeros, offset + done);
        if (result != (long)sizeof zeros)
            return result < 0 ? result : -ENOSPC;
        if (spool.process)
            spool.process->own_bytes[WRITING] += sizeof zeros;
    }
    return 0;
}

static void *map_file_segment(uint64_t offset, uint64_t size, long *error)
{
    /* The first segment's file is still open, and already has its space. */
    int fd = offset ? sys_open(spool.path, O_RDWR | O_NOFOLLOW) : spool.new_file;
    if (fd < 0) {
        *error = fd;
        return NULL;
    }
    void *base = NULL;
    *error = offset ? reserve_space(fd, offset, size) : 0;
    /* A process that has filled one segment is likely to fill the next, and mapping its pages at
     * once is cheaper than a fault for each. */
    if (!*error)
        base = sys_map(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | (offset ? MAP_POPULATE : 0),
                       fd, offset);
    SYS(close, fd);
    if (!base && !*error)
        *error = -ENOMEM;
    return base;
}

/* Gives the arena its next segment: from the file while that can grow, and from memory ever
 * after. */
static void *provide_segment(uint64_t offset, uint64_t size)
{
    long error = 0;
    void *base = spool.spilled ? NULL : map_file_segment(offset, size, &error);
    if (error)
        warn_once("the spool cannot grow, so counters are kept in memory until the process ends",
                  (int)-error);
    if (!base) {
        base = sys_map_zeros(size);
        spool.spilled |= base != NULL;
    }
    if (base && spool.header) {
        spool.header->spilled = spool.spilled;
        spool.header->size = offset + size;
    }
    return base;
}

int spool_create_file(const char *directory, uint64_t size)
{
    struct text path = TEXT_IN(spool.path);
    TEXT_ADD(&path, directory, "/");
    text_add_number(&path, (uint64_t)SYS(getpid));
    TEXT_ADD(&path, "-");
    text_add_hex(&path, sys_clock(CLOCK_MONOTONIC), 12);
    TEXT_ADD(&path, SPOOL_SUFFIX);

    int fd = sys_open(spool.path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW);
    if (fd < 0) {
        spool.path[0] = '\0';
        return fd;
    }
    while (SYS(flock, fd, LOCK_EX) == -EINTR)
        continue;
    long error = reserve_space(fd, 0, size);
    if (error) {
        SYS(unlinkat, AT_FDCWD, spool.path, 0);
        SYS(close, fd);
        spool.path[0] = '\0';
        return (int)error;
    }
    return fd;
}

struct process_row *spool_create(struct spool_home home, enum clock_kind clock)
{
    spool.home = home;
    spool.new_file = home.create_file(home.owner, ARENA_GRAIN);
    spool.spilled = spool.new_file < 0;
    if (seccomp_is_inherited() && (spool.new_file == -EPERM || spool.new_file == -ENOSYS))
        warn_once("a seccomp filter keeps this process from making a spool", 0);
    else if (spool.spilled)
        warn_once("there is no place for a spool; set IOLEDGER_SPOOL_DIR to a writable directory",
                  -spool.new_file);
    spool.arena.provide = provide_segment;
    struct spool_header *header = arena_allocate(&spool.arena, sizeof *header, NULL);
    if (!header)
        return NULL;

    /* The date is read before the first clock mark, so that a time counted from it is never later
     * than the truth. */
    uint64_t started = sys_clock(CLOCK_REALTIME);
    *header = (struct spool_header){.size = arena_size(&spool.arena),
                                    .spilled = spool.spilled,
                                    .clock_kind = clock,
                                    .start = clock_mark(clock),
                                    .build = BUILD_STAMP};
    spool.header = header;
    spool.process = spool_reserve(TABLE_PROCESS);
    spool.process->started = started;
    home.describe_process(home.owner, spool.process);
    spool_publish(spool.process, TABLE_PROCESS);
    spool_mark_clock();
    __atomic_store_n(&header->magic, SPOOL_MAGIC, __ATOMIC_RELEASE);
    return spool.process;
}

/* Returns the contents of a new entry, or NULL. Its header is stored as one word, so that a reader
 * never sees half of it. */
static void *reserve_entry(size_t size, uint64_t *offset)
{
    uint32_t total = (uint32_t)round_up(sizeof(struct spool_entry) + size, sizeof(uint64_t));
    struct spool_entry *entry = arena_allocate(&spool.arena, total, offset);
    if (!entry) {
        warn_once("out of memory, so some calls go uncounted", ENOMEM);
        if (spool.process)
            __atomic_or_fetch(&spool.process->flags, PROCESS_LOST_CALLS, __ATOMIC_RELAXED);
        return NULL;
    }
    struct spool_entry reserved = {total, ENTRY_UNFINISHED, spool_entry_check(total)};
    uint64_t word = 0;
    memcpy(&word, &reserved, sizeof word);
    __atomic_store_n((uint64_t *)entry, word, __ATOMIC_RELAXED);
    atomic_thread_fence(memory_order_release);
    return entry + 1;
}

static void publish_entry(void *contents, uint16_t kind)
{
    __atomic_store_n(&((struct spool_entry *)contents - 1)->kind, kind, __ATOMIC_RELEASE);
}

void *spool_reserve(enum table table)
{
    return reserve_entry(row_size(table), NULL);
}

void spool_publish(void *row, enum table table)
{
    publish_entry(row, (uint16_t)table);
}

static const struct spool_entry *entry_of(const void *row)
{
    return (const struct spool_entry *)row - 1;
}

enum table spool_table_of(const void *row)
{
    return entry_of(row)->kind;
}

size_t spool_size_of(const void *row)
{
    return entry_of(row)->size - sizeof(struct spool_entry);
}

void spool_remove(void *row)
{
    publish_entry(row, ENTRY_UNFINISHED);
    spool.has_removed_rows = true;
    for (size_t i = 0; i < COUNT_OF(spool.removed); i++) {
        void *none = NULL;
        if (__atomic_compare_exchange_n(&spool.removed[i], &none, row, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return;
    }
}

/* The room of a removed row of this size, or NULL. */
static void *take_removed(size_t size)
{
    for (size_t i = 0; i < COUNT_OF(spool.removed); i++) {
        void *row = __atomic_load_n(&spool.removed[i], __ATOMIC_ACQUIRE);
        if (row && spool_size_of(row) == size &&
            __atomic_compare_exchange_n(&spool.removed[i], &row, NULL, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return row;
    }
    return NULL;
}

void spool_refill(void *room, enum table table, const void *row)
{
    atomic_thread_fence(memory_order_release);
    memcpy(room, row, spool_size_of(room));
    __atomic_add_fetch(&spool.header->refills, 1, __ATOMIC_RELEASE);
    spool_publish(room, table);
}

void *spool_add_start(enum table table, const void *row, size_t size)
{
    void *copy = unlikely(spool.has_removed_rows) ? take_removed(size) : NULL;
    if (copy) {
        spool_refill(copy, table, row);
        return copy;
    }
    copy = reserve_entry(size, NULL);
    if (copy) {
        memcpy(copy, row, size);
        spool_publish(copy, table);
    }
    return copy;
}

void *spool_add(enum table table, const void *row)
{
    return spool_add_start(table, row, row_size(table));
}

/* Here and in spool_unpack(), the old entry is withdrawn before the new one is published, so that
 * no reader can count both. */
struct packed_row *spool_pack(void *row)
{
    enum table table = spool_table_of(row);
    size_t count = spool_size_of(row) / sizeof(union cell);
    void *packed = reserve_entry(pack_cells(NULL, row, count), NULL);
    if (!packed)
        return NULL;
    pack_cells(packed, row, count);
    publish_entry(row, ENTRY_UNFINISHED);
    publish_entry(packed, (uint16_t)(ENTRY_PACKED + table));
    return packed;
}

void *spool_unpack(struct packed_row *packed)
{
    enum table table = entry_of(packed)->kind - ENTRY_PACKED;
    void *row = spool_reserve(table);
    if (!row)
        return NULL;
    unpack_cells(row, row_size(table) / sizeof(union cell), (const uint8_t *)packed,
                 spool_size_of(packed));
    publish_entry(packed, ENTRY_UNFINISHED);
    spool_publish(row, table);
    return row;
}

union cell spool_text_with_room(const char *text, size_t room)
{
    size_t length = strnlen(text, SPOOL_LONGEST_TEXT - 1);
    union cell cell = {0};
    if (!length)
        return cell;
    char *copy = reserve_entry(GREATER(length + 1, room), &cell.offset);
    if (copy) {
        memcpy(copy, text, length);
        remove_url_secrets(copy);
        publish_entry(copy, ENTRY_TEXT);
    }
    return cell;
}

char *spool_blank_text(size_t room, union cell *cell)
{
    char *text = reserve_entry(room, &cell->offset);
    if (text)
        publish_entry(text, ENTRY_TEXT);
    return text;
}

union cell spool_text(const char *text)
{
    return spool_text_with_room(text, 0);
}

bool spool_rewrite(union cell cell, const char *text)
{
    char *stored = (char *)spool_string(cell);
    size_t size = strlen(text) + 1;
    if (!cell.offset ||
        size + sizeof(struct spool_entry) > ((const struct spool_entry *)stored)[-1].size)
        return false;
    memcpy(stored, text, size);
    return true;
}

/* The contents of a text's entry, or NULL. */
static char *entry_of_text(union cell cell)
{
    for (unsigned i = spool.arena.count; cell.offset && i-- > 0;) {
        const struct segment *segment = &spool.arena.segments[i];
        if (cell.offset >= segment->offset)
            return segment->base + (cell.offset - segment->offset) + sizeof(struct spool_entry);
    }
    return NULL;
}

static uint64_t *target_of(char *text)
{
    return (uint64_t *)(text + spool_size_of(text)) - 1;
}

static bool is_redirected(const char *text)
{
    return text && __atomic_load_n(&entry_of(text)->kind, __ATOMIC_ACQUIRE) == ENTRY_REDIRECTED;
}

void spool_redirect(union cell cell, union cell target)
{
    char *text = entry_of_text(cell);
    char *other = entry_of_text(target);
    if (is_redirected(other))
        target.offset = *target_of(other);
    if (!text || !other || target.offset == cell.offset)
        return;
    *target_of(text) = target.offset;
    publish_entry(text, ENTRY_REDIRECTED);
}

const char *spool_string(union cell cell)
{
    char *text = entry_of_text(cell);
    if (is_redirected(text))
        text = entry_of_text((union cell){.offset = *target_of(text)});
    return text ? text : "";
}

void spool_mark_clock(void)
{
    if (atomic_flag_test_and_set(&spool.marking))
        return;
    struct spool_header *header = spool.header;
    struct clock_mark mark = clock_mark((enum clock_kind)header->clock_kind);
    /* A static program's seccomp filter may forbid reading the system's clock. */
    if (mark.nanoseconds) {
        header->later[header->later_count % 2] = mark;
        __atomic_add_fetch(&header->later_count, 1, __ATOMIC_RELEASE);
    }
    atomic_flag_clear(&spool.marking);
}

double spool_ticks_per_nanosecond(void)
{
    const struct spool_header *header = spool.header;
    struct clock_mark later = header->later[(header->later_count + 1) % 2];
    return (double)(later.ticks - header->start.ticks) /
           (double)GREATER(later.nanoseconds - header->start.nanoseconds, 1);
}

uint64_t spool_start_ticks(void)
{
    return spool.header->start.ticks;
}

uint64_t spool_size(void)
{
    return arena_size(&spool.arena);
}

void spool_seal(void)
{
    /* Only the first segment is sealed. It holds all of nearly every spool, and takes microseconds
     * to hash. */
    const struct segment *first = &spool.arena.segments[0];
    size_t skipped = offsetof(struct spool_header, clock_kind);
    spool.header->seal = hash_bytes(0, first->base + skipped, first->used - skipped);
    __atomic_store_n(&spool.header->sealed_size, first->used, __ATOMIC_RELEASE);
}

static bool write_fully(int fd, const char *bytes, uint64_t size, uint64_t offset)
{
    for (uint64_t done = 0; done < size;) {
        long written = SYS(pwrite64, fd, bytes + done, size - done, offset + done);
        if (written <= 0 && written != -EINTR)
            return false;
        done += (uint64_t)GREATER(written, 0);
    }
    return true;
}

void spool_rescue(void)
{
    if (!spool.spilled && SYS(faccessat, AT_FDCWD, spool.path, F_OK) != -ENOENT)
        return;
    char old_path[sizeof spool.path];
    memcpy(old_path, spool.path, sizeof old_path);
    unsigned segments = spool.arena.count;
    const struct segment *last = &spool.arena.segments[segments - 1];
    struct spool_header header = *spool.header;
    header.spilled = false;
    header.size = last->offset + last->used;

    /* The program is ending, so its soft limits have done their work, and are lifted while the new
     * file is written. */
    static const int resources[] = {RLIMIT_FSIZE, RLIMIT_NOFILE};
    struct rlimit limits[COUNT_OF(resources)] = {0};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        SYS(prlimit64, 0, resources[i], NULL, &limits[i]);
        struct rlimit raised = {limits[i].rlim_max, limits[i].rlim_max};
        SYS(prlimit64, 0, resources[i], &raised, NULL);
    }
    /* The descriptor stays open: its lock is what shows that the process is alive. */
    int fd = spool.home.create_file(spool.home.owner, header.size);
    bool written = fd >= 0;
    for (unsigned i = 0; written && i < segments; i++) {
        const struct segment *segment = &spool.arena.segments[i];
        size_t skipped = i ? 0 : sizeof header;
        uint64_t size = LESSER(segment->used, header.size - segment->offset);
        written =
            write_fully(fd, segment->base + skipped, size - skipped, segment->offset + skipped);
    }
    /* The header goes last, so that readers ignore the file until it is whole. */
    if (written)
        written = write_fully(fd, (const char *)&header, sizeof header, 0);
    if (written)
        SYS(unlinkat, AT_FDCWD, old_path, 0);
    else if (fd >= 0)
        SYS(unlinkat, AT_FDCWD, spool.path, 0);
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        SYS(prlimit64, 0, resources[i], &limits[i], NULL);
    if (fd < 0)
        warn_once("the spool has vanished, and there is no place for another", -fd);
}

void spool_disown(void)
{
    for (unsigned i = 0; i < spool.arena.count; i++) {
        const struct segment *segment = &spool.arena.segments[i];
        sys_map(segment->base, segment->size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    }
    memset(&spool, 0, sizeof spool);
}
