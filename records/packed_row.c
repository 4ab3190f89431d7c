#include "records/packed_row.h"

#include <string.h>

_Static_assert(MOST_COLUMNS <= UINT8_MAX + 1, "a cell's index is one byte");

static size_t put_byte(uint8_t *out, size_t size, uint64_t byte)
{
    if (out)
        out[size] = (uint8_t)byte;
    return size + 1;
}

size_t pack_cells(uint8_t *out, const union cell *cells, size_t count)
{
    size_t size = sizeof *cells;
    if (out)
        memcpy(out, cells, size);
    for (size_t i = 1; i < count; i++) {
        uint64_t value = cells[i].number;
        if (!value)
            continue;
        size = put_byte(out, size, i);
        for (; value >= 0x80; value >>= 7)
            size = put_byte(out, size, value | 0x80);
        size = put_byte(out, size, value);
    }
    return size;
}

void unpack_cells(union cell *cells, size_t count, const uint8_t *packed, size_t size)
{
    memset(cells, 0, count * sizeof *cells);
    if (size < sizeof *cells)
        return;
    memcpy(cells, packed, sizeof *cells);
    for (size_t at = sizeof *cells; at < size;) {
        size_t index = packed[at++];
        if (!index || index >= count)
            return;
        uint8_t byte = 0x80;
        uint64_t value = 0;
        for (unsigned shift = 0; byte >= 0x80 && shift < 64 && at < size; shift += 7) {
            byte = packed[at++];
            value |= (uint64_t)(byte & 0x7f) << shift;
        }
        cells[index].number = value;
    }
}
