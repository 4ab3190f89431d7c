#include "darshan/modules.h"

#include "base/sys.h"

#include <string.h>

enum {
    NOT_RECORDED = -1
};

const struct darshan_module darshan_lustre = {"LUSTRE", .number = 8, .version = 2};
const struct darshan_module darshan_heat_maps = {"HEATMAP", .number = 15, .version = 1};

struct darshan_record darshan_blank_record(const struct darshan_module *module)
{
    struct darshan_record record = {module};
    for (unsigned word = 0; word < module->words; word++)
        darshan_set(&record, word, UNKNOWN);
    return record;
}

uint64_t darshan_nanoseconds(double seconds)
{
    const double longest = 1e10;
    return seconds >= 0 && seconds < longest ? (uint64_t)(seconds * NANOSECONDS + 0.5) : UNKNOWN;
}

double darshan_seconds(uint64_t nanoseconds)
{
    return nanoseconds == UNKNOWN ? NOT_RECORDED : (double)nanoseconds / NANOSECONDS;
}

uint64_t darshan_get(const struct darshan_record *record, unsigned word)
{
    if (word >= record->module->integers)
        return darshan_nanoseconds(record->words[word].seconds);
    return record->words[word].integer < 0 ? UNKNOWN : (uint64_t)record->words[word].integer;
}

void darshan_set(struct darshan_record *record, unsigned word, uint64_t value)
{
    if (word >= record->module->integers)
        record->words[word].seconds = darshan_seconds(value);
    else
        record->words[word].integer = (int64_t)value;
}

void darshan_fill_row(const struct darshan_record *record, const struct darshan_match *matches,
                      enum table table, void *row)
{
    const struct column *columns = schema_of(table)->columns;
    union cell *cells = row;
    for (const struct darshan_match *match = matches; match && match->count; match++) {
        for (unsigned i = 0; i < match->count; i++) {
            uint64_t value = darshan_get(record, match->word + i);
            bool is_measured = unit_is_measured(columns[match->cell + i].unit);
            cells[match->cell + i].number = is_measured ? value : or_none(value);
        }
    }
}

void darshan_fill_record(struct darshan_record *record, const struct darshan_match *matches,
                         const void *row)
{
    const union cell *cells = row;
    for (const struct darshan_match *match = matches; match && match->count; match++) {
        for (unsigned i = 0; i < match->count; i++)
            darshan_set(record, match->word + i, cells[match->cell + i].number);
    }
}

unsigned darshan_words_in(const struct darshan_module *module, uint32_t version)
{
    if (version == 1 && module->words_in_version_1)
        return module->words_in_version_1;
    unsigned words = module->words;
    for (const struct darshan_addition *added = module->additions; added && added->version; added++)
        words -= added->version > version ? added->count : 0;
    return words;
}

void darshan_upgrade(struct darshan_record *record, uint32_t version)
{
    const struct darshan_module *module = record->module;
    if (version == 1 && module->upgrade_version_1)
        module->upgrade_version_1(record);
    for (const struct darshan_addition *added = module->additions; added && added->version;
         added++) {
        if (added->version <= version)
            continue;
        memmove(&record->words[added->word + added->count], &record->words[added->word],
                (DARSHAN_MOST_WORDS - added->word - added->count) * sizeof *record->words);
        /* As a time, this pattern of bits is not a number, and so is unknown too. */
        for (unsigned i = 0; i < added->count; i++)
            record->words[added->word + i].integer = NOT_RECORDED;
    }
}
