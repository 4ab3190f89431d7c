/* Reading a log file, which may be damaged, of an older format, or no log at all.
 *
 * The header is checked first. The body is then read and inflated a piece at a time, so that the
 * file is never in memory whole, and nonsense is refused before it can fill memory. Rows of another
 * layout are translated to ours, and every row is checked once, so that no later code has to. If
 * anything fails, the log that was being added to is left as it was. */
#include "base/sys.h"
#include "records/layout.h"
#include "records/log.h"
#include "records/log_format.h"
#include "records/row_check.h"
#include "records/translation.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK = 1 << 20,
    FILE_PIECE = 64 << 10,
    LARGEST_LAYOUT = 1 << 20,
    LARGEST_ROW = 1 << 20,
};

_Thread_local void (*log_progress)(const char *activity, uint64_t done, uint64_t total);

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
    if (!version || version > LOG_VERSION)
        return FAIL(error, "it has format version %" PRIu64 ", which needs a newer ioledger",
                    version);
    if (plain > LOG_MOST_BYTES || compressed > LOG_MOST_BYTES)
        return FAIL(error, "it claims to be larger than the limit of %" PRIu64 " GiB",
                    LOG_MOST_BYTES >> 30);
    if (plain / BEST_ZLIB_RATIO > compressed)
        return FAIL(error, "it is corrupt: its sizes do not fit each other");
    return true;
}

static bool check_size(const uint8_t *header, uint64_t size, struct error *error)
{
    uint64_t expected = HEADER_SIZE + load_little_endian(header + HEADER_COMPRESSED_SIZE, 8);
    if (size < expected)
        return FAIL(error, "it is truncated: %" PRIu64 " of its %" PRIu64 " bytes are there", size,
                    expected);
    if (size > expected)
        return FAIL(error, "it is corrupt: other data follows its end");
    return true;
}

/* Where the compressed body comes from: a file, or else bytes in memory. */
struct source {
    FILE *file;
    uint8_t *buffer;    /* of FILE_PIECE bytes, if there is a file */
    struct reader rest; /* of the bytes in memory */
    uint64_t size;      /* this and the checksum are of the pieces so far */
    uLong checksum;
};

/* The piece is empty at the end. */
static struct reader next_piece(struct source *source)
{
    const uint8_t *start = source->file ? source->buffer : source->rest.at;
    size_t size = 0;
    if (source->file) {
        size = fread(source->buffer, 1, FILE_PIECE, source->file);
    } else {
        size = LESSER((size_t)(source->rest.end - start), CHUNK);
        source->rest.at += size;
    }
    source->size += size;
    source->checksum = crc32_z(source->checksum, start, size);
    return (struct reader){start, start + size};
}

/* Reads the rest of the body, and checks its size and checksum. It stops soon after the size that
 * the header promises. */
static bool check_whole(const uint8_t *header, struct source *source, struct error *error)
{
    uint64_t promised = load_little_endian(header + HEADER_COMPRESSED_SIZE, 8);
    for (bool has_more = true; has_more && source->size <= promised;) {
        struct reader piece = next_piece(source);
        has_more = piece.at != piece.end;
    }
    if (!check_size(header, HEADER_SIZE + source->size, error))
        return false;
    if (load_little_endian(header + HEADER_BODY_CHECKSUM, 4) != source->checksum)
        return FAIL(error, "it is corrupt: it fails its checksum");
    return true;
}

/* The decompressed body, taken piece by piece so that nonsense is refused before it is inflated. */
struct body {
    z_stream stream;
    struct source source;
    uint64_t size;
    uint64_t taken;
    uInt stride; /* how much to inflate at a time */
    uint8_t window[64 * 1024];
    struct reader ready;
};

static bool refill(struct body *body)
{
    z_stream *stream = &body->stream;
    if (!stream->avail_in) {
        struct reader piece = next_piece(&body->source);
        stream->next_in = piece.at;
        stream->avail_in = (uInt)(piece.end - piece.at);
    }
    stream->next_out = body->window;
    stream->avail_out = body->stride;
    int result = inflate(stream, Z_NO_FLUSH);
    body->ready = (struct reader){.at = body->window, .end = stream->next_out};
    return result == Z_OK || (result == Z_STREAM_END && body->ready.at != body->ready.end);
}

/* Appends the next `size` bytes of the body. False if it does not have that many. */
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

/* The digest's section is its size, its checksum, and its texts, each ending with a zero. */
static bool take_sound_digest(struct body *body, byte_array *digest)
{
    uint64_t size = 0;
    bool has_size = take_length(body, digest, &size);
    digest->count = 0;
    if (!has_size || size < DIGEST_CHECKSUM_SIZE || size > LARGEST_DIGEST)
        return false;
    if (!take(body, DIGEST_CHECKSUM_SIZE, digest))
        return false;
    uint64_t checksum = load_little_endian(digest->items, DIGEST_CHECKSUM_SIZE);
    digest->count = 0;
    if (!take(body, size - DIGEST_CHECKSUM_SIZE, digest))
        return false;
    if (checksum != crc32_z(0, digest->items, digest->count))
        return false;
    return !digest->count || !digest->items[digest->count - 1];
}

static bool take_digest(struct body *body, byte_array *digest, struct error *error)
{
    if (!take_sound_digest(body, digest))
        return FAIL(error, "it is corrupt: its digest fails its checksum");
    return true;
}

/* The offset behind the last row that is whole and of a possible length, going from `start`. */
static size_t end_of_whole_rows(byte_array rows, size_t start)
{
    struct reader rest = {rows.items + start, rows.items + rows.count};
    uint64_t table = 0;
    struct reader body;
    while (next_row_of(UINT64_MAX, &rest, &table, &body) && body.at < body.end &&
           body.end - body.at <= LARGEST_ROW)
        start = (size_t)(rest.at - rows.items);
    return start;
}

/* Takes one process's section into `rows`. */
static bool take_rows(struct body *body, byte_array *rows)
{
    uint64_t size = 0;
    if (!take_length(body, rows, &size))
        return false;
    rows->count = 0;
    if (!size)
        return false;
    if (size <= CHUNK)
        return take(body, size, rows);
    /* A long section is taken piece by piece, so that nonsense ends it early. */
    for (size_t checked = 0; checked < size;) {
        if (!take(body, LESSER(size - rows->count, CHUNK), rows))
            return false;
        checked = end_of_whole_rows(*rows, checked);
        if (rows->count - checked > (rows->count < size ? LARGEST_ROW : 0))
            return false;
    }
    return true;
}

/* All the memory that reading holds, so that it can be freed wherever memory runs out. */
struct reading {
    struct log *log;
    struct error *error;
    bool is_sound;
    uint64_t version;
    struct body body;
    struct translation translation;
    bool is_our_layout;
    byte_array rows;
    byte_array translated;
};

static bool take_layout(struct reading *reading)
{
    byte_array *layout = &reading->rows;
    uint64_t size = 0;
    if (!take_length(&reading->body, layout, &size) || !size || size > LARGEST_LAYOUT)
        return false;
    layout->count = 0;
    if (!take(&reading->body, size, layout))
        return false;
    if (reading->version == 1)
        return translation_for_first_log(&reading->translation, reader_of(*layout));
    reading->is_our_layout = size == our_layout_size && !memcmp(layout->items, our_layout, size);
    if (layout->items[size - 1] != 0)
        return false;
    if (reading->is_our_layout)
        return true;
    return translation_read_layout(&reading->translation, (const char *)layout->items);
}

/* Adds the next process to the log. Returns what is wrong with it, or NULL. */
static const char *take_process(struct reading *reading)
{
    byte_array *rows = reading->is_our_layout ? &reading->rows : &reading->translated;
    reading->rows.count = reading->translated.count = 0;
    if (!take_rows(&reading->body, &reading->rows))
        return "its rows do not fill their section";
    if (!reading->is_our_layout &&
        !translate_process(&reading->translation, reader_of(reading->rows), rows))
        return "a row does not fit the layout";
    const char *fault = fault_in_rows(reader_of(*rows));
    if (fault)
        return fault;
    if (rows->count <= CHUNK) {
        log_add_copy(reading->log, *rows);
        return NULL;
    }
    log_add_process(reading->log, *rows);
    *rows = (byte_array){0};
    return NULL;
}

static bool take_body(struct reading *reading)
{
    const struct body *body = &reading->body;
    if (reading->version >= FIRST_VERSION_WITH_DIGEST &&
        !take_digest(&reading->body, &reading->rows, reading->error))
        return false;
    reading->rows.count = 0;
    if (!take_layout(reading))
        return FAIL(reading->error, "it is corrupt: its layout makes no sense");
    for (size_t number = 1; body->taken < body->size; number++) {
        if (reading->log->processes.count >= LOG_MOST_PROCESSES)
            return FAIL(reading->error, "it has more than the limit of %d processes",
                        LOG_MOST_PROCESSES);
        const char *fault = take_process(reading);
        if (fault)
            return FAIL(reading->error, "it is corrupt at its process number %zu: %s", number,
                        fault);
        if (log_progress)
            log_progress("reading", body->taken, body->size);
    }
    return true;
}

static void inflate_and_take(void *data)
{
    struct reading *reading = data;
    reading->body.stream.zalloc = allocate_for_zlib;
    inflateInit(&reading->body.stream);
    inflateValidate(&reading->body.stream, false); /* the header's checksum covers it */
    reading->is_sound = take_body(reading);
}

/* The header must have been checked. */
static bool decode_body(struct log *log, const uint8_t *header, struct source source,
                        struct error *error)
{
    struct reading reading = {log, error, .version = load_little_endian(header + HEADER_VERSION, 4),
                              .body = {.source = source,
                                       .size = load_little_endian(header + HEADER_PLAIN_SIZE, 8),
                                       .stride = sizeof reading.body.window}};
    struct log_mark before = log_mark(log);
    if (!within_memory(inflate_and_take, &reading))
        describe_error(error, LOG_NO_MEMORY);
    /* Damage to the file is the cause of whatever else was wrong, so its message comes last. */
    reading.is_sound &= check_whole(header, &reading.body.source, error);
    inflateEnd(&reading.body.stream);
    translation_free(&reading.translation);
    free(reading.rows.items);
    free(reading.translated.items);
    if (!reading.is_sound)
        log_return_to(log, before);
    return reading.is_sound;
}

bool log_decode(struct log *log, const uint8_t *bytes, size_t size, struct error *error)
{
    return check_header(bytes, size, error) &&
           decode_body(log, bytes, (struct source){.rest = {bytes + HEADER_SIZE, bytes + size}},
                       error);
}

struct loading {
    struct log *log;
    FILE *stream;
    const struct other_format *other; /* may be NULL */
    byte_array bytes;
    struct error cause;
    bool is_sound;
};

/* Another tool's log is read whole, and then decoded. */
static bool load_other(struct loading *loading)
{
    byte_array *bytes = &loading->bytes;
    while (!feof(loading->stream) && !ferror(loading->stream) && bytes->count <= LOG_MOST_BYTES) {
        RESERVE(*bytes, CHUNK);
        bytes->count += fread(bytes->items + bytes->count, 1, CHUNK, loading->stream);
    }
    return !ferror(loading->stream) &&
           loading->other->decode(loading->log, bytes->items, bytes->count, &loading->cause);
}

static void load(void *data)
{
    struct loading *loading = data;
    byte_array *bytes = &loading->bytes;
    RESERVE(*bytes, HEADER_SIZE + FILE_PIECE);
    bytes->count = fread(bytes->items, 1, HEADER_SIZE, loading->stream);
    struct source source = {loading->stream, bytes->items + HEADER_SIZE};
    if (loading->other && loading->other->begins(bytes->items, bytes->count))
        loading->is_sound = load_other(loading);
    else if (check_header(bytes->items, bytes->count, &loading->cause))
        loading->is_sound = decode_body(loading->log, bytes->items, source, &loading->cause);
    if (!loading->is_sound && ferror(loading->stream))
        describe_error(&loading->cause, "%s", strerror(errno));
}

bool log_read(struct log *log, const char *path, struct error *error)
{
    return log_read_either(log, path, NULL, error);
}

bool log_read_either(struct log *log, const char *path, const struct other_format *other,
                     struct error *error)
{
    struct loading loading = {log, fopen(path, "re"), other, .cause = {LOG_NO_MEMORY}};
    int cause = errno;
    if (!loading.stream) {
        describe_error(error, "cannot read %s: %s", path, strerror(cause));
        errno = cause;
        return false;
    }
    within_memory(load, &loading);
    cause = 0;
    if (ferror(loading.stream))
        cause = EIO;
    else if (strcmp(loading.cause.message, LOG_NO_MEMORY) == 0)
        cause = ENOMEM;
    fclose(loading.stream);
    free(loading.bytes.items);
    if (!loading.is_sound)
        describe_error(error, "cannot read %s: %s", path, loading.cause.message);
    errno = cause;
    return loading.is_sound;
}

static bool decode_digest(byte_array *digest, const uint8_t *head, size_t count, uint64_t size,
                          struct error *error)
{
    if (!check_header(head, count, error) || !check_size(head, size, error))
        return false;
    struct source source = {.rest = {head + HEADER_SIZE, head + count}};
    struct source for_checking = source;
    if (count == size && !check_whole(head, &for_checking, error))
        return false;
    if (load_little_endian(head + HEADER_VERSION, 4) < FIRST_VERSION_WITH_DIGEST)
        return true;
    struct body body = {.stream.zalloc = allocate_for_zlib,
                        .source = source,
                        .size = load_little_endian(head + HEADER_PLAIN_SIZE, 8),
                        .stride = 512};
    inflateInit(&body.stream);
    bool is_sound = take_digest(&body, digest, error);
    inflateEnd(&body.stream);
    return is_sound;
}

bool log_read_digest(byte_array *digest, const char *path, struct error *error)
{
    uint8_t head[2 * LARGEST_DIGEST];
    struct stat status;
    struct error cause;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t count = -1;
    if (fd >= 0 && fstat(fd, &status) == 0)
        count = read(fd, head, sizeof head);
    bool is_sound = false;
    if (count < 0)
        describe_error(&cause, "%s", strerror(errno));
    else
        is_sound = decode_digest(digest, head, (size_t)count, (uint64_t)status.st_size, &cause);
    if (fd >= 0)
        close(fd);
    if (!is_sound)
        return FAIL(error, "cannot read %s: %s", path, cause.message);
    return true;
}

bool is_log_file(const char *path)
{
    char head[sizeof LOG_MAGIC] = "";
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = 0;
    if (!S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_log = read(fd, head, sizeof head - 1) > 0 && strcmp(head, LOG_MAGIC) == 0;
    close(fd);
    return is_log;
}
