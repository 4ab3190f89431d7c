/* The name of every function that the profiler hooks or calls, from the layers' calls.def. */
#ifndef IOLEDGER_SURVEY_CATALOG_H
#define IOLEDGER_SURVEY_CATALOG_H

#include "records/rows.h"

enum group {
    GROUP_POSIX = LAYER_POSIX,
    GROUP_MPIIO = LAYER_MPIIO,
    GROUP_HDF5 = LAYER_HDF5,
    GROUP_PROCESS,
    GROUPS
};

enum name {
#define CALL(name, ...) NAME_##name,
#define HELPER(name) NAME_##name,
#include "survey/catalog.def"
    NAMES
};

enum catalog_flag {
    BEFORE = 1 << 0,       /* the wrapper runs first, and returns the address to go on at */
    IMPORTS_ONLY = 1 << 1, /* on the entry route, the functions that it calls do the counting */
    NEVER_PATCH = 1 << 2,  /* others patch its entry, so it always takes the import route */
    PRIVATE = 1 << 3,      /* programs do not import it */
    ANYWHERE = 1 << 4,     /* hooked in whichever module defines it */
    LABEL = 1 << 5,        /* private to HDF5: hooked only in versions known to agree on it */
    IS_HELPER = 1 << 6,    /* used, never hooked */
    DIRECT = 1 << 7,       /* its wrapper is a DIRECT_WRAPPER */
};

struct catalog_entry {
    const char *name;
    uint8_t group;
    uint8_t flags;
};

extern const struct catalog_entry catalog[NAMES];

/* The entry of that name, or NAMES. MPI_x is found as PMPI_x. */
enum name catalog_find(const char *name);

/* What `ioledger cc` links into a program, so that stripping it loses nothing. */
#define LINK_TABLE_SECTION ".ioledger"
struct link_entry {
    char name[40];
    uint64_t address; /* 0 if the link did not define it */
};

#endif
