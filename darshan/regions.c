#include "darshan/regions.h"

#include "base/sys.h"
#include "base/text.h"
#include "records/log_format.h"

/* The header of the formats before 3.41. */
struct old_header {
    char format[8];
    uint64_t magic;
    uint8_t compression;
    uint32_t incomplete;
    struct darshan_region names;
    struct darshan_region modules[16];
    uint32_t versions[16];
};

/* The formats that gave a number to a new module, and moved all higher numbers up by one. */
static const struct {
    unsigned format;
    unsigned module;
} insertions[] = {{20, 4}, {41, 6}};

static uint64_t magic_of(const uint8_t *bytes)
{
    uint64_t magic = 0;
    memcpy(&magic, bytes + offsetof(struct darshan_header, magic), sizeof magic);
    return magic;
}

bool begins_as_darshan_log(const uint8_t *bytes, size_t size)
{
    return size >= offsetof(struct darshan_header, compression) &&
           (magic_of(bytes) == DARSHAN_MAGIC ||
            __builtin_bswap64(magic_of(bytes)) == DARSHAN_MAGIC);
}

static uint64_t word_of(const struct darshan_log *log, uint64_t word)
{
    return log->is_swapped ? __builtin_bswap64(word) : word;
}

static uint32_t half_word_of(const struct darshan_log *log, uint32_t half)
{
    return log->is_swapped ? __builtin_bswap32(half) : half;
}

static struct darshan_region region_of(const struct darshan_log *log, struct darshan_region region)
{
    return (struct darshan_region){word_of(log, region.offset), word_of(log, region.length)};
}

static void insert_module(struct darshan_header *header, unsigned number)
{
    for (unsigned i = DARSHAN_MODULES - 1; i > number; i--) {
        header->modules[i] = header->modules[i - 1];
        header->versions[i] = header->versions[i - 1];
    }
    header->modules[number] = (struct darshan_region){0};
    header->versions[number] = 0;
    uint64_t lower = header->incomplete & ((UINT64_C(1) << number) - 1);
    header->incomplete = (header->incomplete - lower) << 1 | lower;
}

static void take_header(struct darshan_log *log)
{
    struct darshan_header *header = &log->header;
    if (log->job.offset == sizeof *header) {
        memcpy(header, log->bytes, sizeof *header);
        header->incomplete = word_of(log, header->incomplete);
    } else {
        struct old_header old;
        memcpy(&old, log->bytes, sizeof old);
        header->compression = old.compression;
        header->incomplete = half_word_of(log, old.incomplete);
        header->names = old.names;
        memcpy(header->modules, old.modules, sizeof old.modules);
        memcpy(header->versions, old.versions, sizeof old.versions);
    }
    header->names = region_of(log, header->names);
    for (unsigned i = 0; i < DARSHAN_MODULES; i++) {
        header->modules[i] = region_of(log, header->modules[i]);
        header->versions[i] = half_word_of(log, header->versions[i]);
    }
    for (size_t i = 0; i < COUNT_OF(insertions); i++) {
        if (log->format < insertions[i].format)
            insert_module(header, insertions[i].module);
    }
}

/* Checks a region, and ends the job's where this one begins, if that is sooner. */
static bool place_region(struct darshan_log *log, struct darshan_region region, size_t size,
                         struct error *error)
{
    if (!region.length)
        return true;
    if (region.offset < log->job.offset)
        return FAIL(error, "it is corrupt: a region of the Darshan log lies in its header");
    if (known_sum(region.offset, region.length) > size)
        return FAIL(error, "it is truncated or corrupt: its header places data past its %zu bytes",
                    size);
    log->job.length = LESSER(log->job.length, region.offset - log->job.offset);
    return true;
}

bool darshan_open(struct darshan_log *log, const uint8_t *bytes, size_t size, struct error *error)
{
    char format[sizeof log->header.format + 1] = "";
    memcpy(format, bytes, sizeof log->header.format);
    if (!matches_any("3.00 3.10 3.20 3.21 " DARSHAN_FORMAT, ' ', format))
        return FAIL(
            error,
            "it is a Darshan log of format %.*s, and only those from 3.00 to " DARSHAN_FORMAT
            " are known",
            (int)strspn(format, "0123456789."), format);
    *log = (struct darshan_log){bytes, (unsigned)number_after(format, "3."),
                                magic_of(bytes) != DARSHAN_MAGIC};
    size_t header_size =
        same_text(format, DARSHAN_FORMAT) ? sizeof log->header : sizeof(struct old_header);
    if (size < header_size)
        return FAIL(error, "it is truncated inside its header");
    log->job = (struct darshan_region){header_size, size - header_size};
    take_header(log);
    if (log->header.compression == DARSHAN_BZIP2)
        return FAIL(error, "it is a Darshan log that was recompressed with bzip2; "
                           "`darshan-convert OLD NEW` turns it back");
    if (log->header.compression > DARSHAN_UNCOMPRESSED)
        return FAIL(error, "it is corrupt: its header names no kind of compression");
    bool is_sound = place_region(log, log->header.names, size, error);
    for (unsigned i = 0; i < DARSHAN_MODULES && is_sound; i++)
        is_sound = place_region(log, log->header.modules[i], size, error);
    return is_sound;
}

void region_begin(struct region_reader *reader, const struct darshan_log *log,
                  struct darshan_region region)
{
    const uint8_t *start = log->bytes + (region.length ? region.offset : 0);
    struct reader whole = {start, start + region.length};
    struct reader nothing = {whole.end, whole.end};
    bool is_packed = log->header.compression == DARSHAN_ZLIB;
    if (!reader->log) {
        reader->inflater.zalloc = allocate_for_zlib;
        inflateInit(&reader->inflater);
    }
    reader->log = log;
    reader->packed = is_packed ? whole : nothing;
    reader->ready = is_packed ? nothing : whole;
    reader->is_inside_stream = reader->failed = false;
}

void region_reader_free(struct region_reader *reader)
{
    inflateEnd(&reader->inflater);
}

static void refill(struct region_reader *reader)
{
    z_stream *inflater = &reader->inflater;
    if (!reader->is_inside_stream)
        inflateReset(inflater);
    inflater->next_in = reader->packed.at;
    inflater->avail_in = (uInt)LESSER(reader->packed.end - reader->packed.at, INT32_MAX);
    inflater->next_out = reader->window;
    inflater->avail_out = sizeof reader->window;
    int result = inflate(inflater, Z_NO_FLUSH);
    reader->packed.at = inflater->next_in;
    reader->ready = (struct reader){reader->window, inflater->next_out};
    reader->is_inside_stream = result == Z_OK;
    reader->failed = result != Z_OK && result != Z_STREAM_END;
}

bool region_has_more(struct region_reader *reader)
{
    while (!reader->failed && reader->ready.at == reader->ready.end) {
        if (reader->packed.at == reader->packed.end && !reader->is_inside_stream)
            return false;
        refill(reader);
    }
    return !reader->failed;
}

bool region_could_hold(struct region_reader *reader, uint64_t count, size_t size)
{
    /* zlib may have taken a few bytes in that it has not yet inflated. */
    uint64_t packed = (uint64_t)(reader->packed.end - reader->packed.at) + sizeof(uint64_t);
    uint64_t most = (uint64_t)(reader->ready.end - reader->ready.at) + packed * BEST_ZLIB_RATIO;
    reader->failed |= count > most / size;
    return !reader->failed;
}

void region_take(struct region_reader *reader, void *bytes, size_t size)
{
    uint8_t *at = bytes;
    while (size && region_has_more(reader)) {
        size_t piece = LESSER(size, (size_t)(reader->ready.end - reader->ready.at));
        memcpy(at, reader->ready.at, piece);
        reader->ready.at += piece;
        at += piece;
        size -= piece;
    }
    memset(at, 0, size);
    reader->failed |= size != 0;
}

void region_take_words(struct region_reader *reader, void *words, size_t count)
{
    uint64_t *each = words;
    region_take(reader, words, count * sizeof *each);
    for (size_t i = 0; reader->log->is_swapped && i < count; i++)
        each[i] = __builtin_bswap64(each[i]);
}

uint64_t region_take_word(struct region_reader *reader)
{
    uint64_t word = 0;
    region_take_words(reader, &word, 1);
    return word;
}

uint32_t region_take_half_word(struct region_reader *reader)
{
    uint32_t half = 0;
    region_take(reader, &half, sizeof half);
    return half_word_of(reader->log, half);
}

double region_take_seconds(struct region_reader *reader)
{
    double seconds = 0;
    region_take_words(reader, &seconds, 1);
    return seconds;
}
