/* The survey: which layers an executable or library contains, and where their functions are.
 *
 * The file's symbol tables, and the table that `ioledger cc` may have linked in, are searched for
 * the names in the catalog. Each layer's detector then decides whether the layer is there. If the
 * file shows signs of a layer but has no symbols for it, its debug file is tried.
 *
 * The runtime attaches by this survey and `ioledger inspect` predicts by it, so they agree. */
#ifndef IOLEDGER_SURVEY_SURVEY_H
#define IOLEDGER_SURVEY_SURVEY_H

#include "survey/catalog.h"
#include "survey/elf.h"
#include "survey/prologue.h"

enum {
    MOST_DEFINITIONS = 2 * NAMES /* a name has one definition for each symbol version */
};

/* Where a file defines one of the catalog's names. Plans store this structure as it is. */
struct definition {
    enum name name;
    bool is_exported;
    uint64_t address; /* before the load bias */
    uint64_t size;
    struct prologue prologue; /* filled in only by the planner */
};

/* What is known about one layer in one file. Plans store this structure as it is. */
struct presence {
    bool is_present;
    bool has_known_internals; /* the layer's INTERNAL calls may be hooked */
    bool has_second_copy;     /* in the same file, which cannot be hooked as well */
    enum obstacle obstacle;
    enum found_by found_by;
    unsigned variant; /* which implementation it is, in the layer's own terms */
    char library[32];
    char version[32];
    char detail[48]; /* the prefix of its symbols, or how the search for it failed */
};

struct survey {
    bool is_program;
    bool is_fully_static;
    bool is_relinked;       /* the file has the link-time route's table */
    bool has_foreign_table; /* the file has such a table from another build of ioledger */
    bool may_have_queues;   /* it may call io_uring or kernel AIO by instructions of its own */
    bool imports[LAYERS];   /* the file takes the layer's functions from another file */
    bool is_imported[NAMES];
    struct presence layers[LAYERS];
    /* The debug file that was used or, with OBSTACLE_WRONG_SYMBOLS, the one that was refused. */
    char symbol_file[512];
    size_t count;
    struct definition definitions[MOST_DEFINITIONS];
};

/* How to recognise a layer. Each defines KEY_detector in its detect.c. All but the first three
 * members may be left out. */
struct detector {
    const char *library;    /* what to call the library if identify() finds no better name */
    enum name telling_name; /* a function that every copy has */
    /* Sets `is_present` and what else it can tell, from the definitions found. */
    void (*identify)(struct presence *presence, const struct survey *survey, const struct elf *elf,
                     const char *soname);
    /* Opening every library of a process would cost more than all the rest. So a library is
     * surveyed only if its soname matches one of these space-separated patterns, or if it imports
     * `usual_import`, a function that all copies of the layer import, or if it exports
     * `telling_export`. */
    const char *likely_sonames;
    const char *usual_import;
    const char *telling_export;
    /* Patterns for the sonames that are surely this layer, even if the file cannot be read. */
    const char *own_sonames;
    /* Patterns for the sonames of the layer, its bindings and the libraries built on it. A call
     * site is never placed in one of these. */
    const char *family_sonames;
    /* Patterns for those of them that give the program another interface than the layer's. */
    const char *wrapper_sonames;
    /* Patterns for the functions of those libraries, for when they are linked statically or
     * inlined. */
    const char *family_functions;
    /* Patterns for the functions in which the library does each activity; most are NULL. */
    const char *activity_functions[ACTIVITIES];
    /* Whether the parts of the file that survive stripping show the layer. May fill in the
     * version. */
    bool (*is_hidden)(struct presence *presence, const struct elf *elf);
    /* Data calls that the library never makes itself. If the compiler has cloned one, a caller
     * outside the library uses the clone and so bypasses the hook. */
    const char *outer_calls;
    /* For a library that others ship under a symbol prefix of their own: a function that no binding
     * would wrap, by which such a copy is recognised. */
    const char *private_name;
    /* A prefix of the names in the layer's calls.def, as the "P" of PMPI_File_open. Programs may
     * wrap the names that lack it. */
    const char *profiling_prefix;
    /* Whether a data file is in the layer's own format. */
    bool (*has_signature)(int fd, uint64_t size);
};

extern const struct detector *const detectors[LAYERS];

/* For detectors: copies the version number that `text` begins with. */
void presence_set_version(struct presence *presence, const char *text);

/* Whether `has_import` is true of some layer's usual import. */
bool has_usual_import(bool (*has_import)(const void *module, const char *name), const void *module);

/* Surveys one file. `offered` lists symbol files, in the form that debug_file_open() takes. */
void survey_file(struct survey *survey, const struct elf *elf, const char *path, bool is_program,
                 const char *offered);

/* The layers that the file holds but has no symbols for. */
layer_set survey_hidden_layers(const struct survey *survey);

/* What an attachment's row says of the symbol file, or of the search. */
const char *survey_detail(const struct survey *survey, enum layer layer);

void survey_add(struct survey *survey, struct definition definition);

/* Drops the definitions of a layer or other group, except for its COPIED data. */
void survey_forget(struct survey *survey, unsigned group);

/* The first definition of a name, or NULL. */
const struct definition *survey_find(const struct survey *survey, enum name name);

/* Chooses the route for a layer that is present. `to_patching` is what prevents patching, if
 * anything. `obstacle` receives the reason if the route is not the best. */
enum route survey_route(const struct survey *survey, enum layer layer, enum obstacle to_patching,
                        enum obstacle *obstacle);

/* Whether a library of this name is glibc, or a part that glibc once kept apart. */
bool is_c_library(const char *name);

/* The runtime's section for the functions that call the program back in the middle of a call. It
 * tells the sampler, even if the runtime is stripped, that the frames inside are in no call. */
#define CALLBACK_SECTION "ioledger_callbacks"

#endif
