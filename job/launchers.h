/* What launchers tell the processes that they start. Like the spool, this uses neither libc's I/O
 * nor malloc. */
#ifndef IOLEDGER_JOB_LAUNCHERS_H
#define IOLEDGER_JOB_LAUNCHERS_H

#include <stdbool.h>
#include <stdint.h>

/* A process's place in a launch. All zeros if no launcher gave it one. */
struct rank {
    uint64_t rank;
    uint64_t ranks;
    uint64_t local_ranks;
    uint64_t launch; /* the same on every rank; 0 if unknown. Another launch may get it again. */
    uint64_t step;   /* the same, and differs between the worlds of a launch that spawns */
    bool is_size_guessed; /* `ranks` is only the least that it can be */
    bool is_spawned;
};

/* Only with `may_read` does it read files. The kernel would count those bytes as the program's. */
struct rank rank_from(char *const *environment, bool may_read);

/* Whether a program of this name or path is an MPI launcher or one of its daemons. */
bool is_launcher(const char *program);

/* Whether it is no daemon, and its command line asks for more than help or a version. */
bool starts_a_launch(const char *launcher, const char *command);

#endif
