#include "records/compression.h"

#include "base/sys.h"
#include "base/text.h"
#include "base/unit_test.h"

#include <zlib.h>

/* Compresses the bytes, which are added in runs of many lengths. */
static struct compressed compress_in_runs(const uint8_t *bytes, size_t size, bool ends_the_stream)
{
    struct compressor compressor = {size % 2 ? COMPRESS_WELL : COMPRESS_QUICKLY};
    for (size_t done = 0, run = 0; done < size; done += run) {
        run = LESSER(hash_pair(done, size) % 100000 + 1, size - done);
        compressor_add(&compressor, bytes + done, run);
    }
    return compressor_finish(&compressor, ends_the_stream);
}

START_TEST(zlib_reads_the_joined_parts_as_one_stream)
{
    static const size_t sizes[] = {0, 1, 5000, (256 << 10) - 1, 256 << 10, (256 << 10) + 1, 700001};
    static uint8_t plain[2 * 700001];
    static uint8_t inflated[sizeof plain];
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = (uint8_t)(hash_pair(i / 3, 0) % 16);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t first = sizes[i];
        size_t second = sizes[(3 * i) % COUNT_OF(sizes)];
        struct compressed parts[] = {compress_in_runs(plain, first, false),
                                     compress_in_runs(plain + first, second, true)};
        byte_array stream = {0};
        ck_assert_uint_eq(put_zlib_stream(&stream, parts, COUNT_OF(parts)), first + second);

        uLongf size = sizeof inflated;
        ck_assert_int_eq(uncompress(inflated, &size, stream.items, stream.count), Z_OK);
        ck_assert_uint_eq(size, first + second);
        ck_assert(memcmp(inflated, plain, size) == 0);
        free(parts[0].bytes.items);
        free(parts[1].bytes.items);
        free(stream.items);
    }
}
END_TEST

int main(void)
{
    return RUN_TESTS(zlib_reads_the_joined_parts_as_one_stream);
}
