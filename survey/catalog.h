/* The catalog: every function that the profiler hooks or calls, and every symbol that it looks for.
 *
 * The names come from the layers' calls.def files. Each gets a number, its `enum name`, by which
 * surveys, hooks and wrappers refer to it. A hash table finds the number for a symbol's name. */
#ifndef IOLEDGER_SURVEY_CATALOG_H
#define IOLEDGER_SURVEY_CATALOG_H

#include "records/rows.h"

/* Every name belongs to a group. A group is a layer, or GROUP_PROCESS for the calls by which a
 * process begins and ends. */
enum {
    GROUP_PROCESS = LAYERS,
    GROUPS
};

enum name {
#define NAMED(name, flags) NAME_##name,
#include "survey/catalog.def"
    NAMES
};

enum catalog_flag {
    BEFORE = 1 << 0, /* the wrapper runs first, and returns where to continue */
    /* Hooked only on the import route. On the entry route, the functions that it calls do the
     * counting. */
    IMPORTS_ONLY = 1 << 1,
    /* Other tools patch the function's entry, so it always takes the import route. */
    NEVER_PATCH = 1 << 2,
    PRIVATE = 1 << 3,  /* programs do not import it */
    ANYWHERE = 1 << 4, /* hooked in whichever module defines it */
    INTERNAL = 1 << 5, /* hooked only in versions whose internals are known */
    COPIED = 1 << 6,   /* data that the loader may copy into the program */
    /* A function of a library's driver, which is hooked in place of public functions that a search
     * cannot tell apart. */
    OF_A_DRIVER = 1 << 7,
    AT_SYSTEM_CALLS = 1 << 11, /* hooked at instructions, and not at a function's entry */
    /* The next two flags are not written in a calls.def. They follow from the kind of row. */
    IS_NOT_HOOKED = 1 << 8,
    IS_DIRECT = 1 << 9,
    /* In system_calls.def: a call that it takes to follow io_uring or kernel AIO. */
    OF_QUEUES = 1 << 10,
};

enum {
    LONGEST_SYMBOL = 40 /* with its final zero */
};

/* An entry holds its name, and not a pointer, so that the loader has nothing to relocate. */
struct catalog_entry {
    char name[LONGEST_SYMBOL];
    uint8_t length;
    uint8_t group;
    uint16_t flags;
};

extern const struct catalog_entry catalog[NAMES];

/* The name by which programs call a function, which lacks its layer's profiling prefix. */
const char *catalog_public_name(enum name name);

/* The entry that has this name or public name, or NAMES. */
enum name catalog_find(const char *name);

/* The table of addresses that `ioledger cc` links into a program, so that its functions can be
 * found even after it is stripped. The first entry's name is BUILD_STAMP. */
#define LINK_TABLE_SECTION ".ioledger"
struct link_entry {
    char name[LONGEST_SYMBOL];
    uint64_t address; /* 0 if the link did not define it */
};

#endif
