/* The header of a Darshan log of any format, and the bytes of its regions.
 *
 * A region is inflated a piece at a time, as its records are taken, so that nonsense is refused
 * before it can fill memory. */
#ifndef IOLEDGER_DARSHAN_REGIONS_H
#define IOLEDGER_DARSHAN_REGIONS_H

#include "darshan/format.h"
#include "records/codec.h"

#define ZLIB_CONST
#include <zlib.h>

struct darshan_log {
    const uint8_t *bytes;
    unsigned format; /* the number behind "3.", as 41 */
    bool is_swapped; /* it is in the other byte order than this machine's */
    /* In this machine's byte order, and with the modules numbered as they are today. */
    struct darshan_header header;
    struct darshan_region job;
};

/* Whether the first bytes of a file are those of a Darshan log, of any format. */
bool begins_as_darshan_log(const uint8_t *bytes, size_t size);

/* Reads the header, and checks that every region lies inside the bytes. */
bool darshan_open(struct darshan_log *log, const uint8_t *bytes, size_t size, struct error *error);

/* All zeros is a reader that has no region yet. */
struct region_reader {
    const struct darshan_log *log;
    struct reader packed; /* what is still to be inflated */
    struct reader ready;
    bool is_inside_stream;
    bool failed; /* the region is damaged, or ended inside something that was to be taken */
    z_stream inflater;
    uint8_t window[64 * 1024];
};

void region_begin(struct region_reader *reader, const struct darshan_log *log,
                  struct darshan_region region);
void region_reader_free(struct region_reader *reader);

/* False at the region's end, and once the reader has failed. */
bool region_has_more(struct region_reader *reader);

/* Whether the rest of the region could hold so many items of this size, however well they had been
 * compressed. If not, the reader fails. */
bool region_could_hold(struct region_reader *reader, uint64_t count, size_t size);

/* Past the end these make the reader fail, and give zeros. Words come in this machine's order. */
void region_take(struct region_reader *reader, void *bytes, size_t size);
void region_take_words(struct region_reader *reader, void *words, size_t count);
uint64_t region_take_word(struct region_reader *reader);
uint32_t region_take_half_word(struct region_reader *reader);
double region_take_seconds(struct region_reader *reader);

#endif
