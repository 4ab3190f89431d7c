#include "survey/catalog.h"

#include "base/text.h"
#include "survey/survey.h"

const struct catalog_entry catalog[NAMES] = {
#define NAMED(name, flags) {#name, sizeof #name - 1, THIS_LAYER, flags},
#include "survey/catalog.def"
};

enum {
    SLOTS = 8192,
    TELLING_LENGTH = 5, /* enough to tell a library's public names from its private ones */
};

_Static_assert(2 * NAMES < 3 * SLOTS / 4, "raise SLOTS");
#define NAMED(name, flags) _Static_assert(sizeof #name <= LONGEST_SYMBOL, #name " is too long");
#include "survey/catalog.def"

static uint16_t slots[SLOTS]; /* an enum name plus one, or 0 in a free slot */
/* A filter on the first characters of the catalog's names. It rejects most of a large symbol table
 * without hashing whole names. */
static uint8_t beginnings[4096];

static uint8_t *beginning_of(const char *name)
{
    uint32_t mixed = 0;
    for (size_t i = 0; i < TELLING_LENGTH && name[i]; i++)
        mixed = mixed * 33 + (uint8_t)name[i];
    return &beginnings[mixed % sizeof beginnings];
}

const char *catalog_public_name(enum name name)
{
    const struct catalog_entry *entry = &catalog[name];
    const char *prefix = entry->group < LAYERS ? detectors[entry->group]->profiling_prefix : NULL;
    return entry->name + (prefix && starts_with(entry->name, prefix) ? strlen(prefix) : 0);
}

static size_t first_slot(const char *text, size_t length)
{
    return quick_hash_bytes(0, text, length) % SLOTS;
}

static void index_as(enum name name, const char *text, size_t length)
{
    size_t slot = first_slot(text, length);
    while (slots[slot])
        slot = (slot + 1) % SLOTS;
    slots[slot] = (uint16_t)(name + 1);
    *beginning_of(text) = true;
}

static void index_all_names(void)
{
    for (enum name name = 0; name < NAMES; name++) {
        const struct catalog_entry *entry = &catalog[name];
        const char *public_name = catalog_public_name(name);
        index_as(name, entry->name, entry->length);
        if (public_name != entry->name)
            index_as(name, public_name, entry->length - (size_t)(public_name - entry->name));
    }
}

enum name catalog_find(const char *name)
{
    static bool is_indexed;
    if (!is_indexed) {
        index_all_names();
        is_indexed = true;
    }
    if (!*beginning_of(name))
        return NAMES;
    for (size_t slot = first_slot(name, strnlen(name, LONGEST_SYMBOL)); slots[slot];
         slot = (slot + 1) % SLOTS) {
        enum name found = slots[slot] - 1U;
        if (same_text(catalog[found].name, name) || same_text(catalog_public_name(found), name))
            return found;
    }
    return NAMES;
}
