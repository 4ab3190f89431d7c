/* Importing Darshan's Lustre module. Version 1 has one layout for the whole file. Version 2 has one
 * for each range, and then the storage targets of them all. */
#include "base/text.h"
#include "darshan/importer.h"

enum {
    MOST_RANGES = 256,
    MOST_TARGETS = 1 << 16,
};

struct range {
    struct stripes_row row;
    char pool[DARSHAN_POOL_NAME_SIZE + 1];
};

static uint64_t pattern_in_attribute(uint64_t pattern)
{
    if (pattern == LIBRARY_ON_METADATA_SERVER)
        return ATTRIBUTE_ON_METADATA_SERVER;
    return ATTRIBUTE_STRIPED | (pattern == LIBRARY_OVERSTRIPED ? ATTRIBUTE_OVERSTRIPED : 0);
}

static struct range take_whole_file(struct region_reader *reader)
{
    enum {
        SIZE = 3, /* behind the numbers of targets and metadata servers, and the first target */
        COUNT,
        WORDS
    };
    uint64_t words[WORDS];
    region_take_words(reader, words, WORDS);
    return (struct range){
        {.end = UNKNOWN, .count = words[COUNT], .size = words[SIZE], .pattern = ATTRIBUTE_STRIPED}};
}

static struct range take_range(struct region_reader *reader)
{
    struct range range = {0};
    range.row.size = region_take_word(reader);
    range.row.count = region_take_word(reader);
    range.row.pattern = pattern_in_attribute(region_take_word(reader));
    range.row.flags = or_none(region_take_word(reader));
    range.row.start = region_take_word(reader);
    range.row.end = region_take_word(reader);
    range.row.mirror = or_none(region_take_word(reader));
    region_take(reader, range.pool, DARSHAN_POOL_NAME_SIZE);
    return range;
}

/* Takes so many targets, and returns their numbers with spaces, or "" if any is unknown. */
static const char *take_targets(struct importer *importer, uint64_t count)
{
    bool is_known = true;
    importer->scratch.count = 0;
    for (uint64_t i = 0; i < count; i++) {
        char buffer[32];
        struct text text = TEXT_IN(buffer);
        uint64_t target = region_take_word(&importer->reader);
        is_known &= target <= UINT32_MAX;
        TEXT_ADD(&text, i ? " " : "");
        text_add_number(&text, target);
        append_bytes(&importer->scratch, buffer, text.length);
    }
    APPEND(importer->scratch, 0);
    return is_known ? (const char *)importer->scratch.items : "";
}

static bool take_layout(struct importer *importer, uint32_t version, uint64_t file)
{
    struct region_reader *reader = &importer->reader;
    struct range ranges[MOST_RANGES];
    uint64_t count = version == 1 ? 1 : region_take_word(reader);
    uint64_t targets = version == 1 ? 0 : region_take_word(reader);
    if (count > MOST_RANGES)
        return false;
    for (uint64_t i = 0; i < count; i++)
        ranges[i] = version == 1 ? take_whole_file(reader) : take_range(reader);
    if (version == 1)
        targets = ranges[0].row.count;
    if (targets > MOST_TARGETS)
        return false;
    for (struct range *range = ranges; range < ranges + count; range++) {
        /* A range that has no storage yet has no targets. */
        if (range->row.count > targets)
            continue;
        targets -= range->row.count;
        range->row.file = file;
        range->row.kind = STRIPES_LUSTRE;
        range->row.pool.text = range->pool;
        range->row.targets.text = take_targets(importer, range->row.count);
        if (range->row.size <= INT64_MAX && range->row.start <= INT64_MAX)
            put_row(&importer->rows, TABLE_STRIPES, &range->row);
    }
    take_targets(importer, targets);
    return true;
}

bool take_stripes(struct importer *importer, uint32_t version)
{
    while (region_has_more(&importer->reader)) {
        uint64_t id = 0;
        int64_t rank = 0;
        if (!take_record_head(importer, &id, &rank))
            return false;
        uint64_t file = file_of(importer, id);
        if (!take_layout(importer, version, file))
            return false;
        imported_file(importer, file)->is_on_lustre = true;
        end_piece(importer, rank, file);
    }
    return true;
}
