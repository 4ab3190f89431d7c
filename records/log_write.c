/* Writing a log file: a header, and one zlib stream with the digest, the layout and the processes.
 *
 * The three are compressed apart. So the digest, which comes first in the file but is made only
 * after the log has once been written without it, can be added without compressing the rest again.
 */
#include "base/output.h"
#include "base/sys.h"
#include "records/layout.h"
#include "records/log.h"
#include "records/log_format.h"

#include <string.h>
#include <zlib.h>

struct packer {
    struct compressor compressor;
    byte_array lengths; /* of the sections; its room is made beforehand, so it never moves */
};

static void store_little_endian(uint8_t *at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (uint8_t)(value >> (8 * i));
}

static void show_progress(uint64_t done, uint64_t total)
{
    if (log_progress)
        log_progress("writing", done, total);
}

/* The job waits for the compression, so it is the fastest kind. */
static struct packer packer_for(size_t sections)
{
    struct packer packer = {{COMPRESS_QUICKLY, show_progress}};
    RESERVE(packer.lengths, sections * LONGEST_NUMBER);
    return packer;
}

static void add_section(struct packer *packer, const void *bytes, size_t size)
{
    byte_array *lengths = &packer->lengths;
    size_t start = lengths->count;
    put_number(lengths, size);
    compressor_add(&packer->compressor, lengths->items + start, lengths->count - start);
    compressor_add(&packer->compressor, bytes, size);
}

/* Compresses all that has been added, and frees the packer. */
static struct compressed finish_packing(struct packer *packer, bool ends_the_stream)
{
    struct compressed packed = compressor_finish(&packer->compressor, ends_the_stream);
    free(packer->lengths.items);
    return packed;
}

/* The layout is the same in every log, and is most of a small one. */
static _Thread_local struct compressed packed_layout;

void log_prepare_packing(void)
{
    if (packed_layout.plain_size)
        return;
    struct packer packer = packer_for(1);
    add_section(&packer, our_layout, our_layout_size);
    packed_layout = finish_packing(&packer, false);
}

struct compressed log_pack(const struct log *log)
{
    struct packer packer = packer_for(log->processes.count);
    EACH(process, log->processes)
        add_section(&packer, process->rows.at, (size_t)(process->rows.end - process->rows.at));
    return finish_packing(&packer, true);
}

static struct compressed pack_digest(byte_array digest)
{
    uint8_t section[LARGEST_DIGEST];
    size_t size = digest.count <= LARGEST_DIGEST - DIGEST_CHECKSUM_SIZE ? digest.count : 0;
    if (size)
        memcpy(section + DIGEST_CHECKSUM_SIZE, digest.items, size);
    store_little_endian(section, size ? crc32_z(0, digest.items, size) : 0, DIGEST_CHECKSUM_SIZE);
    struct packer packer = packer_for(1);
    add_section(&packer, section, DIGEST_CHECKSUM_SIZE + size);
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

byte_array log_encode_packed(const struct compressed *packed, byte_array digest)
{
    log_prepare_packing();
    struct compressed parts[] = {pack_digest(digest), packed_layout, *packed};
    byte_array file = {0};
    append_bytes(&file, (uint8_t[HEADER_SIZE]){LOG_MAGIC}, HEADER_SIZE);
    uint64_t plain_size = put_zlib_stream(&file, parts, COUNT_OF(parts));
    fill_in_header(file, plain_size);
    free(parts[0].bytes.items);
    return file;
}

byte_array log_encode(const struct log *log)
{
    struct compressed packed = log_pack(log);
    byte_array bytes = log_encode_packed(&packed, log->digest);
    free(packed.bytes.items);
    return bytes;
}

bool log_write_packed(const struct compressed *packed, byte_array digest, const char *path,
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
    struct compressed packed = log_pack(log);
    bool is_written = log_write_packed(&packed, log->digest, path, error);
    free(packed.bytes.items);
    return is_written;
}
