/* Which layers an executable or library contains, and where their functions are.
 *
 * The runtime attaches by this survey and `ioledger inspect` predicts by it, so they agree. */
#ifndef IOLEDGER_SURVEY_SURVEY_H
#define IOLEDGER_SURVEY_SURVEY_H

#include "survey/catalog.h"
#include "survey/elf.h"

enum mpi_family {
    MPI_UNKNOWN,
    MPI_MPICH,
    MPI_OPEN_MPI,
    MPI_STANDARD_ABI,
};

struct definition {
    enum name name;
    bool is_exported;
    uint64_t address; /* before the load bias */
    uint64_t size;
};

/* One layer in one file. */
struct presence {
    bool is_present;
    enum obstacle obstacle;
    const char *library;
    char version[32];
    enum mpi_family family; /* for MPI-IO */
    bool has_known_labels;  /* for HDF5 */
};

struct survey {
    bool is_program;
    bool is_fully_static;
    bool is_relinked;     /* it has the link-time route's table */
    bool imports[LAYERS]; /* it takes the layer's functions from another file */
    bool is_imported[NAMES];
    struct presence layers[LAYERS];
    char symbol_file[512]; /* the one that was used, or with OBSTACLE_WRONG_SYMBOLS refused */
    size_t count;
    struct definition definitions[2 * NAMES]; /* a name has one for each symbol version */
};

/* `offered` lists symbol files as debug_file_open() takes them. */
void survey_file(struct survey *survey, const struct elf *elf, const char *path, bool is_program,
                 const char *offered);

/* The first definition of a name, or NULL. */
const struct definition *survey_find(const struct survey *survey, enum name name);

/* The route that a layer which is present gets, given what stands in the way of patching. Sets the
 * layer's obstacle if the route is not the best. */
enum route survey_route(const struct survey *survey, enum layer layer, enum obstacle to_patching,
                        enum obstacle *obstacle);

/* Whether a library of this name is glibc, or a part that glibc once kept apart. */
bool is_c_library(const char *name);

#endif
