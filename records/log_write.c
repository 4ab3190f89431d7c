/* Writing a log file: a header, and one zlib stream with the digest, the layout and the processes.
 *
 * The body is compressed in pieces that share no history, and these are joined into one stream. So
 * the pieces of a large log can be compressed side by side, while the job waits. And the digest,
 * which comes first in the file but is made only after the log has once been written without it,
 * can be added without compressing the rest again. */
#include "base/output.h"
#include "base/parallel.h"
#include "base/sys.h"
#include "records/layout.h"
#include "records/log.h"
#include "records/log_format.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK = 64 << 10,
    PIECE = 256 << 10, /* before compression */
};

struct piece {
    ARRAY(struct reader) spans; /* its bytes, before compression */
    size_t size;
    bool is_last;
    byte_array out;
    uLong checksum;
};

struct packer {
    ARRAY(struct piece) pieces;
    byte_array lengths; /* of the sections; its room is made beforehand, so it never moves */
    uint64_t size;
};

static void store_little_endian(uint8_t *at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (uint8_t)(value >> (8 * i));
}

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

/* The job waits for the compression, so it is the fastest kind: more effort would take three times
 * as long and save a tenth. A small piece gets a small window and small tables, since zlib's usual
 * ones take longer to clear than it takes to compress. */
static void compress_piece(struct piece *piece)
{
    enum {
        SMALLEST_WINDOW_BITS = 10,
        SMALL_TABLES = 4,
        USUAL_TABLES = 8,
    };
    int window_bits = SMALLEST_WINDOW_BITS;
    while (window_bits < MAX_WBITS && piece->size >> window_bits)
        window_bits++;
    z_stream stream = {.zalloc = allocate_for_zlib};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -window_bits,
                 piece->size < CHUNK ? SMALL_TABLES : USUAL_TABLES, Z_DEFAULT_STRATEGY);
    piece->checksum = adler32(0, NULL, 0);
    EACH(span, piece->spans) {
        compress_span(&stream, *span, Z_NO_FLUSH, &piece->out);
        piece->checksum = adler32_z(piece->checksum, span->at, (size_t)(span->end - span->at));
    }
    /* The flush ends the piece on a byte boundary. It also lets a reader of the digest inflate
     * nothing else. */
    compress_span(&stream, (struct reader){0}, piece->is_last ? Z_FINISH : Z_SYNC_FLUSH,
                  &piece->out);
    deflateEnd(&stream);
}

static void compress_nth_piece(void *data, size_t index)
{
    const struct packer *packer = data;
    compress_piece(&packer->pieces.items[index]);
    if (log_progress)
        log_progress("writing", index * PIECE, packer->size);
}

/* Adds bytes to the body, and begins a new piece wherever the last is full. */
static void add_bytes(struct packer *packer, struct reader bytes)
{
    while (bytes.at < bytes.end) {
        struct piece *piece = ITEM_AT(packer->pieces, packer->size / PIECE);
        size_t size = LESSER((size_t)(bytes.end - bytes.at), PIECE - piece->size);
        APPEND(piece->spans, (struct reader){bytes.at, bytes.at + size});
        piece->size += size;
        packer->size += size;
        bytes.at += size;
    }
}

static void add_section(struct packer *packer, struct reader bytes)
{
    byte_array *lengths = &packer->lengths;
    size_t start = lengths->count;
    put_number(lengths, (size_t)(bytes.end - bytes.at));
    add_bytes(packer, (struct reader){lengths->items + start, lengths->items + lengths->count});
    add_bytes(packer, bytes);
}

static void join(struct packed_log *packed, const struct packed_log *next)
{
    append_bytes(&packed->bytes, next->bytes.items, next->bytes.count);
    packed->checksum = adler32_combine(packed->checksum, next->checksum, (z_off_t)next->plain_size);
    packed->plain_size += next->plain_size;
}

/* Compresses all that has been added, and frees the packer. */
static struct packed_log finish_packing(struct packer *packer, bool ends_the_stream)
{
    struct packed_log packed = {.checksum = adler32(0, NULL, 0)};
    ITEM_AT(packer->pieces, GREATER(packer->pieces.count, 1) - 1)->is_last = ends_the_stream;
    in_parallel(packer->pieces.count, compress_nth_piece, packer);
    EACH(piece, packer->pieces) {
        join(&packed, &(struct packed_log){piece->out, piece->size, piece->checksum});
        free(piece->out.items);
        free(piece->spans.items);
    }
    free(packer->pieces.items);
    free(packer->lengths.items);
    return packed;
}

static struct packer packer_for(size_t sections)
{
    struct packer packer = {0};
    RESERVE(packer.lengths, sections * LONGEST_NUMBER);
    return packer;
}

/* The layout is the same in every log, and is most of a small one. */
static _Thread_local struct packed_log packed_layout;

void log_prepare_packing(void)
{
    if (packed_layout.plain_size)
        return;
    struct packer packer = packer_for(1);
    const uint8_t *layout = (const uint8_t *)our_layout;
    add_section(&packer, (struct reader){layout, layout + our_layout_size});
    packed_layout = finish_packing(&packer, false);
}

struct packed_log log_pack(const struct log *log)
{
    struct packer packer = packer_for(log->processes.count);
    EACH(process, log->processes)
        add_section(&packer, process->rows);
    return finish_packing(&packer, true);
}

static struct packed_log pack_digest(byte_array digest)
{
    uint8_t section[LARGEST_DIGEST];
    size_t size = digest.count <= LARGEST_DIGEST - DIGEST_CHECKSUM_SIZE ? digest.count : 0;
    if (size)
        memcpy(section + DIGEST_CHECKSUM_SIZE, digest.items, size);
    store_little_endian(section, size ? crc32_z(0, digest.items, size) : 0, DIGEST_CHECKSUM_SIZE);
    struct packer packer = packer_for(1);
    add_section(&packer, (struct reader){section, section + DIGEST_CHECKSUM_SIZE + size});
    return finish_packing(&packer, false);
}

static void fill_in_header(byte_array file, uint64_t plain_size)
{
    size_t compressed = file.count - HEADER_SIZE;
    store_little_endian(file.items + HEADER_VERSION, LOG_VERSION, 4);
    store_little_endian(file.items + HEADER_PLAIN_SIZE, plain_size, 8);
    store_little_endian(file.items + HEADER_COMPRESSED_SIZE, compressed, 8);
    store_little_endian(file.items + HEADER_BODY_CHECKSUM,
                        crc32_z(0, file.items + HEADER_SIZE, compressed), 4);
    store_little_endian(file.items + HEADER_CHECKSUM, crc32_z(0, file.items, HEADER_CHECKSUM), 4);
}

byte_array log_encode_packed(const struct packed_log *packed, byte_array digest)
{
    static const uint8_t zlib_header[] = {0x78, 0x01}; /* deflate, at its fastest */
    struct packed_log head = pack_digest(digest);
    struct packed_log file = {.checksum = adler32(0, NULL, 0)};
    log_prepare_packing();
    append_bytes(&file.bytes, (uint8_t[HEADER_SIZE]){LOG_MAGIC}, HEADER_SIZE);
    append_bytes(&file.bytes, zlib_header, sizeof zlib_header);
    join(&file, &head);
    join(&file, &packed_layout);
    join(&file, packed);
    free(head.bytes.items);

    uint8_t zlib_trailer[4];
    store_little_endian(zlib_trailer, __builtin_bswap32((uint32_t)file.checksum),
                        sizeof zlib_trailer);
    append_bytes(&file.bytes, zlib_trailer, sizeof zlib_trailer);
    fill_in_header(file.bytes, file.plain_size);
    return file.bytes;
}

byte_array log_encode(const struct log *log)
{
    struct packed_log packed = log_pack(log);
    byte_array bytes = log_encode_packed(&packed, log->digest);
    free(packed.bytes.items);
    return bytes;
}

bool log_write_packed(const struct packed_log *packed, byte_array digest, const char *path,
                      struct error *error)
{
    byte_array bytes = log_encode_packed(packed, digest);
    struct output output;
    bool is_open = output_open(&output, path, OUTPUT_PRIVATE, error);
    if (is_open)
        fwrite(bytes.items, 1, bytes.count, output.stream);
    free(bytes.items);
    return is_open && output_commit(&output, error);
}

bool log_write(const struct log *log, const char *path, struct error *error)
{
    struct packed_log packed = log_pack(log);
    bool is_written = log_write_packed(&packed, log->digest, path, error);
    free(packed.bytes.items);
    return is_written;
}
