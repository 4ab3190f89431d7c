/* Making a zlib stream on all processors.
 *
 * The bytes are compressed in pieces that share no history, and these are joined into one stream
 * that any zlib can read. Whole parts of a stream can be joined in the same way, so a part can be
 * used again without compressing it again. */
#ifndef IOLEDGER_RECORDS_COMPRESSION_H
#define IOLEDGER_RECORDS_COMPRESSION_H

#include "base/heap.h"

enum compression_effort {
    COMPRESS_QUICKLY,
    COMPRESS_WELL, /* takes three times as long, and saves a tenth of a log */
};

/* The bytes that are to be compressed. Only the first two members may be set. */
struct compressor {
    enum compression_effort effort;
    void (*on_progress)(uint64_t done, uint64_t total); /* called on any thread; may be NULL */
    ARRAY(struct compressed_piece) pieces;
    uint64_t size;
};

/* A part of a stream. free(part.bytes.items) releases it. */
struct compressed {
    byte_array bytes;
    uint64_t plain_size;
    uint64_t checksum;
};

/* The bytes are borrowed until compressor_finish(). */
void compressor_add(struct compressor *compressor, const void *bytes, size_t size);

/* Compresses all that has been added, and frees the compressor. */
struct compressed compressor_finish(struct compressor *compressor, bool ends_the_stream);

/* Appends the stream of these parts, of which only the last ends it. Returns its plain size. */
uint64_t put_zlib_stream(byte_array *out, const struct compressed *parts, size_t count);

#endif
