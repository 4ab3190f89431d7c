#include "survey/catalog.h"

#include "base/text.h"

const struct catalog_entry catalog[NAMES] = {
#define CALL(name, flags, ...) {#name, GROUP, flags},
#define HELPER(name) {#name, GROUP, IS_HELPER},
#include "survey/catalog.def"
};

enum {
    SLOTS = 2048,
    TELLING_LENGTH = 5, /* enough to tell H5Dwrite from H5D__write, and MPI_F from MPIR_ */
    LONGEST_NAME = sizeof((struct link_entry *)0)->name,
};

static uint16_t slots[SLOTS]; /* a name plus one */
/* Turns most of a large symbol table away on its first characters. */
static uint8_t beginnings[4096];

static const char *without_profiling_prefix(const char *name)
{
    return name[0] == 'P' && name[1] == 'M' ? name + 1 : name;
}

static uint8_t *beginning_of(const char *name)
{
    uint32_t mixed = 0;
    for (size_t i = 0; i < TELLING_LENGTH && name[i]; i++)
        mixed = mixed * 33 + (uint8_t)name[i];
    return &beginnings[mixed % sizeof beginnings];
}

static uint16_t *slot_of(const char *name)
{
    size_t slot = hash_bytes(0, name, strnlen(name, LONGEST_NAME)) % SLOTS;
    while (slots[slot] && !same_text(without_profiling_prefix(catalog[slots[slot] - 1].name), name))
        slot = (slot + 1) % SLOTS;
    return &slots[slot];
}

enum name catalog_find(const char *name)
{
    static bool is_indexed;
    for (unsigned i = 0; !is_indexed && i < NAMES; i++) {
        const char *known = without_profiling_prefix(catalog[i].name);
        *slot_of(known) = (uint16_t)(i + 1);
        *beginning_of(known) = true;
        is_indexed = i == NAMES - 1;
    }
    name = without_profiling_prefix(name);
    unsigned found = *beginning_of(name) ? *slot_of(name) : 0;
    return found ? (enum name)(found - 1) : NAMES;
}
