/* Telling what a thread is doing from the names on its stack.
 *
 * A function, a library or a Python file may be known to serve some activities. Those that the
 * layers' libraries do are in each layer's detector, and all others are here. The innermost frame
 * that is known decides, so that deflate inside HDF5 is compression. */
#ifndef IOLEDGER_SAMPLER_ACTIVITIES_H
#define IOLEDGER_SAMPLER_ACTIVITIES_H

#include "records/rows.h"

/* A bit for each activity, and five more. */
typedef unsigned activity_set;

#define DOING(activity) (1U << ACTIVITY_##activity)

enum {
    IN_RUNTIME = 1U << ACTIVITIES,        /* the code is the profiler's own */
    IN_MEMORY_ROUTINE = 2U << ACTIVITIES, /* memcpy or the like, which serves whoever called it */
    SPINS = 4U << ACTIVITIES, /* a thread that is in this very code is waiting for other threads */
    LOADS_CODE = 8U << ACTIVITIES,  /* it loads a library, or sets a Python extension up */
    CALLS_BACK = 16U << ACTIVITIES, /* the profiler's code that runs a callback of the program's */
    ACTIVITIES_INSIDE_CALLS = DOING(COMPRESSION) | DOING(CONVERSION) | DOING(SELECTIONS) |
                              DOING(METADATA) | DOING(COPYING) | DOING(DATATYPES) | DOING(WAITING),
    ACTIVITIES_OUTSIDE_CALLS =
        DOING(COMPRESSION) | DOING(WAITING) | DOING(FORMATTING) | DOING(BINDING),
};

/* `function` is a symbol as the linker spells it, or "" where the module has none for the code. */
activity_set activities_of_code(const char *module, const char *function);

/* What a stack is doing, among the `wanted` activities. Its frames come innermost first. */
enum activity activity_of_stack(const activity_set *frames, size_t count, activity_set wanted);

/* What a Python frame's file says about the frames inside it. */
enum python_file {
    PYTHON_NEUTRAL, /* nothing: it is of a library that serves any purpose */
    PYTHON_USERS, /* frames outside it do not matter: it is the user's, or runs the user's tasks */
    PYTHON_IMPORTING, /* they only load modules */
    PYTHON_FORMATTING,
    PYTHON_BINDING,
};

enum python_file python_file_of(const char *path);

/* Whether all that a program does is to compress or decompress. */
bool is_compressor(const char *program);

#endif
