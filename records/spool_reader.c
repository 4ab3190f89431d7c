#include "records/spool_reader.h"

#include "base/arena.h"
#include "base/text.h"
#include "records/packed_row.h"
#include "records/schema.h"

#include <sys/file.h>
#include <unistd.h>

static bool is_locked(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}

bool spool_is_locked(const char *path)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool locked = is_locked(fd);
    close(fd);
    return locked;
}

/* Returns the number of bytes that were read, or -1. */
static ssize_t read_header_of(const char *path, struct spool_header *header)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t length = read(fd, header, sizeof *header);
    close(fd);
    return length;
}

bool spool_is_uninitialised(const char *path)
{
    struct spool_header header = {0};
    if (read_header_of(path, &header) < 0)
        return false;
    /* The magic number is written last, and before any call is counted. */
    return !header.magic && header.later_count <= 1 && !header.sealed_size;
}

static bool is_of_another_version(const struct spool_header *header)
{
    return memcmp(&header->magic, SPOOL_MAGIC_STEM, strlen(SPOOL_MAGIC_STEM)) == 0 &&
           (header->magic != SPOOL_MAGIC ||
            memcmp(header->build, BUILD_STAMP, sizeof header->build) != 0);
}

bool spool_is_of_another_version(const char *path)
{
    struct spool_header header = {0};
    if (read_header_of(path, &header) != sizeof header)
        return false;
    return is_of_another_version(&header);
}

/* False if no whole entry starts at `offset`. */
static inline bool entry_at(const struct spool_reader *spool, uint64_t offset,
                            struct spool_entry *entry)
{
    if (offset % sizeof(uint64_t) || offset > spool->size - sizeof *entry)
        return false;
    memcpy(entry, spool->bytes + offset, sizeof *entry);
    return entry->check == spool_entry_check(entry->size) && entry->size > sizeof *entry &&
           entry->size % sizeof(uint64_t) == 0 && entry->size <= spool->size - offset;
}

/* The table of an entry's row, packed or not. TABLES if the entry holds no row. */
static enum table table_in(struct spool_entry entry)
{
    unsigned table = entry.kind >= ENTRY_PACKED ? entry.kind - (unsigned)ENTRY_PACKED : entry.kind;
    return table < TABLES ? table : TABLES;
}

static const char *text_at(const struct spool_reader *spool, uint64_t offset)
{
    struct spool_entry entry;
    if (!offset || !entry_at(spool, offset, &entry))
        return "";
    if (entry.kind == ENTRY_REDIRECTED) {
        memcpy(&offset, spool->bytes + offset + entry.size - sizeof offset, sizeof offset);
        if (!entry_at(spool, offset, &entry))
            return "";
    }
    if (entry.kind != ENTRY_TEXT || entry.size > SPOOL_LONGEST_TEXT + sizeof entry ||
        spool->bytes[offset + entry.size - 1])
        return "";
    return (const char *)spool->bytes + offset + sizeof entry;
}

static uint64_t to_nanoseconds(const struct spool_reader *spool, uint64_t ticks)
{
    double nanoseconds = (double)ticks * spool->tick_nanoseconds;
    return nanoseconds < 0x1p63 ? (uint64_t)nanoseconds : UNKNOWN;
}

/* Returns at least 1, because an instant of 0 means never. */
static uint64_t since_start(const struct spool_reader *spool, uint64_t ticks)
{
    uint64_t start = spool->header.start.ticks;
    uint64_t nanoseconds = ticks > start ? to_nanoseconds(spool, ticks - start) : 0;
    return GREATER(nanoseconds, 1);
}

uint64_t spool_age(const struct spool_reader *spool)
{
    return since_start(spool, clock_ticks((enum clock_kind)spool->header.clock_kind));
}

/* Copies the cells as the process has them. Those that the entry lacks are zero. */
static void copy_cells(const struct spool_reader *spool, size_t offset, union cell *cells,
                       size_t count)
{
    struct spool_entry entry = {0};
    size_t size = entry_at(spool, offset, &entry) ? entry.size - sizeof entry : 0;
    const uint8_t *contents = spool->bytes + offset + sizeof entry;
    if (entry.kind >= ENTRY_PACKED && table_in(entry) != TABLES) {
        unpack_cells(cells, count, contents, size);
        return;
    }
    size_t stored = LESSER(size / sizeof *cells, count);
    for (size_t i = 0; i < stored; i++)
        memcpy(&cells[i], contents + i * sizeof *cells, sizeof *cells);
    memset(cells + stored, 0, (count - stored) * sizeof *cells);
}

/* Returns false if a text of the row's key cannot be read. */
static bool load(const struct spool_reader *spool, struct spool_item item, union row *row)
{
    const struct table_schema *schema = schema_of(item.table);
    bool has_key = true;
    copy_cells(spool, item.offset, row->cells, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++) {
        union cell cell = row->cells[i];
        if (!cell.number) {
            row->cells[i] = schema->empty_row[i];
            continue;
        }
        enum unit unit = schema->columns[i].unit;
        if (unit == UNIT_TEXT)
            cell.text = text_at(spool, cell.offset);
        else if (unit == UNIT_DURATION && cell.number != UNKNOWN)
            cell.number = to_nanoseconds(spool, cell.number);
        else if (unit == UNIT_INSTANT)
            cell.number = cell.number == UNKNOWN ? 0 : since_start(spool, cell.number);
        if (unit == UNIT_TEXT && schema->columns[i].rule == MERGE_KEY && !cell.text[0])
            has_key = false;
        row->cells[i] = cell;
    }
    return has_key;
}

void spool_load(const struct spool_reader *spool, struct spool_item item, union row *row)
{
    load(spool, item, row);
}

/* Works out the length of a tick. False if the header's clock marks make no sense. */
static bool calibrate(struct spool_reader *spool)
{
    const struct spool_header *header = &spool->header;
    struct clock_mark later = header->later[(header->later_count + 1) % 2];
    if (header->clock_kind > CLOCK_KIND_CYCLES || later.ticks < header->start.ticks ||
        later.nanoseconds < header->start.nanoseconds)
        return false;
    if (spool->is_alive)
        later = clock_mark((enum clock_kind)header->clock_kind);
    uint64_t ticks = later.ticks - header->start.ticks;
    uint64_t nanoseconds = later.nanoseconds - header->start.nanoseconds;
    spool->tick_nanoseconds = ticks ? (double)nanoseconds / (double)ticks : 1;
    return true;
}

static bool is_padding(const struct spool_reader *spool, size_t offset)
{
    return memcmp(spool->bytes + offset, &(uint64_t){0}, sizeof(uint64_t)) == 0;
}

static struct spool_item item_at(const struct spool_reader *spool, size_t offset, enum table table)
{
    uint64_t file = 0;
    if (schema_of(table)->scope == OF_A_FILE)
        memcpy(&file, spool->bytes + offset + sizeof(struct spool_entry), sizeof file);
    return (struct spool_item){offset, table, (uint32_t)file};
}

static uint64_t refills_so_far(const struct spool_reader *spool)
{
    return __atomic_load_n(&((const struct spool_header *)spool->bytes)->refills, __ATOMIC_ACQUIRE);
}

void spool_prefetch(const struct spool_reader *spool, struct spool_item item)
{
    size_t end =
        LESSER(item.offset + sizeof(struct spool_entry) + row_size(item.table), spool->size);
    for (size_t at = item.offset / CACHE_LINE * CACHE_LINE; at < end; at += CACHE_LINE)
        __builtin_prefetch(spool->bytes + at);
}

bool spool_load_if_there(const struct spool_reader *spool, struct spool_item item, union row *row)
{
    enum {
        MOST_ATTEMPTS = 1000
    };
    if (!spool->is_alive) {
        spool_load(spool, item, row);
        return true;
    }
    /* If any entry was refilled during the loading, this row may have cells of two. */
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        uint64_t refills = refills_so_far(spool);
        struct spool_entry before;
        struct spool_entry after;
        if (!entry_at(spool, item.offset, &before) || table_in(before) != item.table)
            return false;
        atomic_thread_fence(memory_order_acquire);
        /* A newer row's name may lie beyond the size that the spool had when it was mapped. */
        bool has_key = load(spool, item, row);
        atomic_thread_fence(memory_order_acquire);
        if (!entry_at(spool, item.offset, &after) || after.kind != before.kind ||
            item_at(spool, item.offset, item.table).file != item.file)
            return false;
        atomic_thread_fence(memory_order_acquire);
        if (refills_so_far(spool) == refills)
            return has_key;
    }
    return false;
}

bool spool_entries(const struct spool_reader *spool, spool_items *items, struct error *error)
{
    enum {
        READ_AHEAD = 4096 /* bytes */
    };
    size_t offset = spool->first_row;
    size_t prefetched = offset;
    size_t end = LESSER(spool->size, spool->header.size);
    /* Reading the unused rest of a small spool would make the kernel clear its pages. */
    if (spool->header.sealed_size && spool->header.size == ARENA_GRAIN)
        end = LESSER(end, spool->header.sealed_size);
    while (offset + sizeof(struct spool_entry) <= end) {
        /* Each entry's place follows from the one before, so the processor cannot load ahead. */
        for (; prefetched < LESSER(offset + READ_AHEAD, end); prefetched += CACHE_LINE)
            __builtin_prefetch(spool->bytes + prefetched);
        struct spool_entry entry;
        if (is_padding(spool, offset)) {
            offset += sizeof(uint64_t);
            continue;
        }
        if (!entry_at(spool, offset, &entry) ||
            (table_in(entry) == TABLES && entry.kind < ENTRY_REDIRECTED)) {
            /* A live process has begun an entry in what we had passed over as padding, so we are
             * now in the middle of that entry. */
            if (spool->is_alive)
                return true;
            return FAIL(error, "it is corrupt at byte %zu", offset);
        }
        if (table_in(entry) != TABLES)
            APPEND(*items, item_at(spool, offset, table_in(entry)));
        offset += entry.size;
    }
    return true;
}

static bool read_header(struct spool_reader *spool, struct error *error)
{
    struct spool_header *header = &spool->header;
    if (spool->size < sizeof *header)
        return FAIL(error, "it is truncated inside its header");
    memcpy(header, spool->bytes, sizeof *header);
    if (is_of_another_version(header))
        return FAIL(error,
                    "it is the spool of another version of ioledger, whose `merge` can read it");
    if (header->magic != SPOOL_MAGIC)
        return FAIL(error, "it is not an ioledger spool");
    if (!header->spilled && !spool->is_alive && spool->size < header->size)
        return FAIL(error, "it is truncated");

    size_t skipped = offsetof(struct spool_header, clock_kind);
    if (header->sealed_size &&
        (header->sealed_size < sizeof *header || header->sealed_size > spool->size ||
         header->seal != hash_bytes(0, spool->bytes + skipped, header->sealed_size - skipped)))
        return FAIL(error, "it is corrupt: it fails its checksum");

    struct spool_entry first;
    spool->first_row = sizeof *header;
    if (!calibrate(spool) || !entry_at(spool, spool->first_row, &first) ||
        first.kind != TABLE_PROCESS)
        return FAIL(error, "it is corrupt: its header makes no sense");
    union row row;
    spool_load(spool, (struct spool_item){spool->first_row, TABLE_PROCESS}, &row);
    spool->process = row.process;
    if (!row_is_sound(TABLE_PROCESS, &row))
        return FAIL(error, "it is corrupt: its process makes no sense");
    return true;
}

bool spool_open_bytes(struct spool_reader *spool, const uint8_t *bytes, size_t size,
                      struct error *error)
{
    *spool = (struct spool_reader){.bytes = bytes, .size = size};
    if (read_header(spool, error))
        return true;
    spool_close(spool);
    return false;
}

bool spool_open(struct spool_reader *spool, const char *path, struct error *error)
{
    *spool = (struct spool_reader){0};
    struct error cause = {"it is not an ioledger spool"};
    struct stat status;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return FAIL(error, "cannot read %s: %s", path, strerror(errno));
    spool->is_alive = is_locked(fd);
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        spool->size = (size_t)status.st_size;
        spool->bytes = mmap(NULL, spool->size, PROT_READ, MAP_SHARED, fd, 0);
        spool->is_mapped = spool->bytes != MAP_FAILED;
        /* A lack of memory is no fault of the spool's, which must not be reported as damaged and
         * then removed. */
        if (!spool->is_mapped && errno == ENOMEM)
            out_of_memory();
        if (!spool->is_mapped)
            describe_error(&cause, "it cannot be mapped: %s", strerror(errno));
    }
    close(fd);
    if (spool->is_mapped && read_header(spool, &cause))
        return true;
    spool_close(spool);
    return FAIL(error, "cannot read %s: %s", path, cause.message);
}

void spool_close(struct spool_reader *spool)
{
    if (spool->is_mapped)
        munmap((void *)spool->bytes, spool->size);
    *spool = (struct spool_reader){0};
}

static uint64_t sort_key_of(const struct spool_item *item)
{
    return (uint64_t)item->file * TABLES + item->table;
}

/* This is a radix sort, since a spool may have millions of rows. sort_by_key() would take several
 * times their memory. */
void spool_sort_items(spool_items *items)
{
    enum {
        DIGIT_BITS = 9,
        DIGITS = 1 << DIGIT_BITS,
    };
    uint64_t largest = 0;
    EACH(item, *items)
        largest = GREATER(largest, sort_key_of(item));
    struct spool_item *spare = allocate(items->count, sizeof *spare);
    for (unsigned shift = 0; largest >> shift; shift += DIGIT_BITS) {
        size_t starts[DIGITS + 1] = {0};
        EACH(item, *items)
            starts[(sort_key_of(item) >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        EACH(item, *items)
            spare[starts[(sort_key_of(item) >> shift) % DIGITS]++] = *item;
        struct spool_item *sorted = spare;
        spare = items->items;
        *items = (spool_items){sorted, items->count, items->count};
    }
    free(spare);
}
