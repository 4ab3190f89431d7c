#include "records/compression.h"

#include "base/parallel.h"
#include "base/sys.h"
#include "records/codec.h"
#include "records/log_format.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK = 64 << 10,
    PIECE = 256 << 10, /* before compression */
};

struct compressed_piece {
    ARRAY(struct reader) spans; /* its bytes, before compression */
    bool is_last;
    struct compressed result;
};

static void compress_span(z_stream *stream, struct reader span, int flush, byte_array *out)
{
    stream->next_in = span.at;
    stream->avail_in = (uInt)(span.end - span.at);
    do {
        RESERVE(*out, CHUNK);
        stream->next_out = out->items + out->count;
        stream->avail_out = CHUNK;
        deflate(stream, flush);
        out->count += CHUNK - stream->avail_out;
    } while (stream->avail_out == 0);
}

/* A small piece gets a small window and small tables, since zlib's usual ones take longer to clear
 * than it takes to compress. */
static void compress_piece(struct compressed_piece *piece, enum compression_effort effort)
{
    enum {
        SMALLEST_WINDOW_BITS = 10,
        SMALL_TABLES = 4,
        USUAL_TABLES = 8,
    };
    struct compressed *result = &piece->result;
    int window_bits = SMALLEST_WINDOW_BITS;
    while (window_bits < MAX_WBITS && result->plain_size >> window_bits)
        window_bits++;
    z_stream stream = {.zalloc = allocate_for_zlib};
    deflateInit2(&stream, effort == COMPRESS_WELL ? Z_DEFAULT_COMPRESSION : Z_BEST_SPEED,
                 Z_DEFLATED, -window_bits, result->plain_size < CHUNK ? SMALL_TABLES : USUAL_TABLES,
                 Z_DEFAULT_STRATEGY);
    result->checksum = adler32(0, NULL, 0);
    EACH(span, piece->spans) {
        compress_span(&stream, *span, Z_NO_FLUSH, &result->bytes);
        result->checksum = adler32_z(result->checksum, span->at, (size_t)(span->end - span->at));
    }
    /* The flush ends the piece on a byte boundary. It also lets a reader of the first part inflate
     * nothing else. */
    compress_span(&stream, (struct reader){0}, piece->is_last ? Z_FINISH : Z_SYNC_FLUSH,
                  &result->bytes);
    deflateEnd(&stream);
}

static void compress_nth_piece(void *data, size_t index)
{
    const struct compressor *compressor = data;
    compress_piece(&compressor->pieces.items[index], compressor->effort);
    if (compressor->on_progress)
        compressor->on_progress(index * PIECE, compressor->size);
}

void compressor_add(struct compressor *compressor, const void *bytes, size_t size)
{
    for (const uint8_t *at = bytes; size;) {
        struct compressed_piece *piece = ITEM_AT(compressor->pieces, compressor->size / PIECE);
        size_t taken = LESSER(size, PIECE - piece->result.plain_size);
        APPEND(piece->spans, (struct reader){at, at + taken});
        piece->result.plain_size += taken;
        compressor->size += taken;
        at += taken;
        size -= taken;
    }
}

static void join(struct compressed *whole, const struct compressed *next)
{
    append_bytes(&whole->bytes, next->bytes.items, next->bytes.count);
    whole->checksum = adler32_combine(whole->checksum, next->checksum, (z_off_t)next->plain_size);
    whole->plain_size += next->plain_size;
}

struct compressed compressor_finish(struct compressor *compressor, bool ends_the_stream)
{
    struct compressed whole = {.checksum = adler32(0, NULL, 0)};
    ITEM_AT(compressor->pieces, GREATER(compressor->pieces.count, 1) - 1)->is_last =
        ends_the_stream;
    in_parallel(compressor->pieces.count, compress_nth_piece, compressor);
    EACH(piece, compressor->pieces) {
        join(&whole, &piece->result);
        free(piece->result.bytes.items);
        free(piece->spans.items);
    }
    free(compressor->pieces.items);
    return whole;
}

uint64_t put_zlib_stream(byte_array *out, const struct compressed *parts, size_t count)
{
    static const uint8_t header[] = {0x78, 0x01}; /* deflate, with the largest window */
    struct compressed stream = {*out, .checksum = adler32(0, NULL, 0)};
    append_bytes(&stream.bytes, header, sizeof header);
    for (size_t i = 0; i < count; i++)
        join(&stream, &parts[i]);
    for (int shift = 24; shift >= 0; shift -= 8)
        APPEND(stream.bytes, (uint8_t)(stream.checksum >> shift));
    *out = stream.bytes;
    return stream.plain_size;
}
