/* Unwinding a sample of another process's stack, and finding what its frames are known to do.
 *
 * /proc/PID/maps says which file each address is in. The files are mapped here too, for their
 * unwind tables and symbols. What is learnt about an address is kept by file, so the ranks of a
 * host share it. */
#ifndef IOLEDGER_SAMPLER_ADDRESS_SPACE_H
#define IOLEDGER_SAMPLER_ADDRESS_SPACE_H

#include "base/heap.h"
#include "sampler/code_files.h"
#include "sampler/events.h"

enum {
    MOST_SAMPLED_FRAMES = 48
};

/* One process's mappings of code. Only `pid` has to be set at first. */
struct address_space {
    uint64_t pid;
    ARRAY(struct code_mapping {
        uint64_t start;
        uint64_t end;
        uint64_t offset;
        char *path;
        struct code_file *file; /* NULL until a sample is found in it */
    })
    mappings;
    uint64_t next_reading; /* the earliest time at which the mappings are read again */
    uint64_t readings;
};

/* Reads the process's mappings. Returns whether a file with this base name is among them. */
bool address_space_read(struct address_space *space, const char *wanted);
/* Whether any of the program's code has the names by which samples are told apart. */
bool address_space_has_names(struct address_space *space, struct code_files *files);
void address_space_free(struct address_space *space);

/* Fills in `frames`, the innermost first, and returns their number. In a callback of the program's,
 * they end with that. */
size_t unwind_sample(struct address_space *space, struct code_files *files,
                     const struct sample *sample, activity_set frames[MOST_SAMPLED_FRAMES]);

#endif
