#include "base/sys.h"
#include "records/log.h"
#include "records/log_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK = 1 << 20,
    BEST_ZLIB_RATIO = 1032,
    LARGEST_LAYOUT = 1 << 20,
    LARGEST_ROW = 1 << 20,
};

void (*log_progress)(const char *activity, uint64_t done, uint64_t total);

static uint64_t load_little_endian(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | at[size];
    return value;
}

static bool check_header(const uint8_t *bytes, size_t size, struct error *error)
{
    size_t magic_size = sizeof LOG_MAGIC - 1;
    if (size == 0)
        return FAIL(error, "it is empty, not an ioledger log");
    if (memcmp(bytes, LOG_MAGIC, LESSER(size, magic_size)) != 0)
        return FAIL(error, "it is not an ioledger log");
    if (size < HEADER_SIZE)
        return FAIL(error, "it is truncated inside its header");
    if (load_little_endian(bytes + HEADER_CHECKSUM, 4) != crc32_z(0, bytes, HEADER_CHECKSUM))
        return FAIL(error, "it is corrupt: its header fails its checksum");

    uint64_t version = load_little_endian(bytes + HEADER_VERSION, 4);
    uint64_t plain = load_little_endian(bytes + HEADER_PLAIN_SIZE, 8);
    uint64_t compressed = load_little_endian(bytes + HEADER_COMPRESSED_SIZE, 8);
    if (version != LOG_VERSION)
        return FAIL(error, "it has format version %" PRIu64 ", which needs a newer ioledger",
                    version);
    if (plain > LOG_MOST_BYTES || compressed > LOG_MOST_BYTES)
        return FAIL(error, "it claims to be larger than the limit of %" PRIu64 " GiB",
                    LOG_MOST_BYTES >> 30);
    if (plain / BEST_ZLIB_RATIO > compressed)
        return FAIL(error, "it is corrupt: its sizes do not fit each other");
    return true;
}

/* The decompressed body, taken piece by piece so that nonsense is refused before it is inflated. */
struct body {
    z_stream stream;
    const uint8_t *end;
    uint64_t size;
    uint64_t taken;
    uint8_t window[64 * 1024];
    struct reader ready;
};

static bool refill(struct body *body)
{
    z_stream *stream = &body->stream;
    stream->avail_in = (uInt)LESSER((size_t)(body->end - stream->next_in), CHUNK);
    stream->next_out = body->window;
    stream->avail_out = sizeof body->window;
    int result = inflate(stream, Z_NO_FLUSH);
    body->ready = (struct reader){.at = body->window, .end = stream->next_out};
    return result == Z_OK || (result == Z_STREAM_END && body->ready.at != body->ready.end);
}

static bool take(struct body *body, uint64_t size, byte_array *out)
{
    if (size > body->size - body->taken)
        return false;
    body->taken += size;
    while (size) {
        if (body->ready.at == body->ready.end && !refill(body))
            return false;
        size_t piece = LESSER(size, (size_t)(body->ready.end - body->ready.at));
        append_bytes(out, body->ready.at, piece);
        body->ready.at += piece;
        size -= piece;
    }
    return true;
}

/* Appends the bytes of one number, and gives its value. */
static bool take_length(struct body *body, byte_array *out, uint64_t *value)
{
    size_t start = out->count;
    do {
        if (out->count - start == 10 || !take(body, 1, out))
            return false;
    } while (out->items[out->count - 1] & 0x80);
    *value = take_number(&(struct reader){out->items + start, out->items + out->count, false});
    return true;
}

static bool take_rows(struct body *body, byte_array *rows)
{
    uint64_t size = 0;
    if (!take_length(body, rows, &size))
        return false;
    rows->count = 0;
    RESERVE(*rows, LESSER(size, CHUNK));
    while (rows->count < size) {
        uint64_t table = 0;
        uint64_t length = 0;
        if (!take_length(body, rows, &table) || !take_length(body, rows, &length) || !length ||
            length > LARGEST_ROW || !take(body, length, rows))
            return false;
    }
    return size && rows->count == size;
}

static struct reader reader_of(const byte_array *bytes)
{
    return (struct reader){.at = bytes->items, .end = bytes->items + bytes->count};
}

static bool rows_are_sound(struct reader rows)
{
    enum table table;
    struct reader body;
    union row row;
    size_t count = 0;
    for (; next_row(&rows, &table, &body); count++) {
        if ((table == TABLE_PROCESS) != (count == 0) || !decode_row(body, table, &row) ||
            !row_is_sound(table, &row))
            return false;
    }
    return count && !rows.failed;
}

void log_add_process(struct log *log, byte_array rows)
{
    struct log_process process = {.rows = reader_of(&rows)};
    struct reader first = process.rows;
    enum table table;
    struct reader body;
    next_row(&first, &table, &body);
    decode_row(body, TABLE_PROCESS, &process.row);
    APPEND(log->processes, process);
    APPEND(log->buffers, rows.items);
}

static bool take_process(struct body *body, const byte_array *foreign_layout, struct log *log)
{
    byte_array rows = {0};
    bool sound = take_rows(body, &rows);
    if (sound && foreign_layout) {
        byte_array theirs = rows;
        rows = (byte_array){0};
        RESERVE(rows, theirs.count);
        sound = translate_rows(reader_of(foreign_layout), reader_of(&theirs), &rows);
        free(theirs.items);
    }
    if (!sound || !rows_are_sound(reader_of(&rows))) {
        free(rows.items);
        return false;
    }
    uint8_t *trimmed = realloc(rows.items, rows.count);
    rows.items = trimmed ? trimmed : rows.items;
    log_add_process(log, rows);
    return true;
}

static bool take_processes(struct body *body, struct log *log, struct error *error)
{
    byte_array layout = {0};
    byte_array ours = {0};
    uint64_t size = 0;
    bool sound = take_length(body, &layout, &size) && size <= LARGEST_LAYOUT;
    layout.count = 0;
    sound = sound && take(body, size, &layout);
    put_layout(&ours);
    bool native = sound && size == ours.count && memcmp(layout.items, ours.items, size) == 0;

    while (sound && body->taken < body->size && log->processes.count < LOG_MOST_PROCESSES) {
        sound = take_process(body, native ? NULL : &layout, log);
        if (log_progress)
            log_progress("reading", body->taken, body->size);
    }
    free(layout.items);
    free(ours.items);
    if (!sound)
        return FAIL(error, "it is corrupt: its records make no sense");
    return body->taken == body->size ||
           FAIL(error, "it has more than the limit of %d processes", LOG_MOST_PROCESSES);
}

bool log_decode(struct log *log, const uint8_t *bytes, size_t size, struct error *error)
{
    if (!check_header(bytes, size, error))
        return false;
    uint64_t expected = HEADER_SIZE + load_little_endian(bytes + HEADER_COMPRESSED_SIZE, 8);
    if (size < expected)
        return FAIL(error, "it is truncated: %zu of its %" PRIu64 " bytes are there", size,
                    expected);
    if (size > expected)
        return FAIL(error, "it is corrupt: other data follows its end");
    if (load_little_endian(bytes + HEADER_BODY_CHECKSUM, 4) !=
        crc32_z(0, bytes + HEADER_SIZE, size - HEADER_SIZE))
        return FAIL(error, "it is corrupt: it fails its checksum");

    struct body *body = allocate(1, sizeof *body);
    body->stream.next_in = bytes + HEADER_SIZE;
    body->end = bytes + size;
    body->size = load_little_endian(bytes + HEADER_PLAIN_SIZE, 8);
    size_t processes_before = log->processes.count;
    size_t buffers_before = log->buffers.count;
    bool sound = inflateInit(&body->stream) == Z_OK ? take_processes(body, log, error)
                                                    : FAIL(error, "out of memory");
    inflateEnd(&body->stream);
    free(body);
    if (!sound) {
        log->processes.count = processes_before;
        while (log->buffers.count > buffers_before)
            free(log->buffers.items[--log->buffers.count]);
    }
    return sound;
}

/* Reads as much as the header promises and one byte more, so a huge file that is no log costs
 * nothing. */
static bool read_bytes(FILE *stream, byte_array *bytes, struct error *error)
{
    RESERVE(*bytes, HEADER_SIZE);
    bytes->count = fread(bytes->items, 1, HEADER_SIZE, stream);
    if (!ferror(stream) && !check_header(bytes->items, bytes->count, error))
        return false;
    while (!feof(stream) && !ferror(stream) &&
           bytes->count <=
               HEADER_SIZE + load_little_endian(bytes->items + HEADER_COMPRESSED_SIZE, 8)) {
        RESERVE(*bytes, CHUNK);
        bytes->count += fread(bytes->items + bytes->count, 1, CHUNK, stream);
    }
    return !ferror(stream) || FAIL(error, "%s", strerror(errno));
}

bool log_read(struct log *log, const char *path, struct error *error)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return FAIL(error, "cannot read %s: %s", path, strerror(errno));
    byte_array bytes = {0};
    struct error cause;
    bool sound =
        read_bytes(stream, &bytes, &cause) && log_decode(log, bytes.items, bytes.count, &cause);
    fclose(stream);
    free(bytes.items);
    return sound || FAIL(error, "cannot read %s: %s", path, cause.message);
}

void log_free(struct log *log)
{
    EACH(buffer, log->buffers)
        free(*buffer);
    free(log->buffers.items);
    free(log->processes.items);
    *log = (struct log){0};
}
