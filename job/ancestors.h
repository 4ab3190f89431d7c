/* What /proc tells of a process. Like the spool, this uses neither libc's I/O nor malloc. */
#ifndef IOLEDGER_JOB_ANCESTORS_H
#define IOLEDGER_JOB_ANCESTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MOST_ANCESTORS = 32
};

struct ancestor {
    uint64_t pid;
    uint64_t parent;
    uint64_t born; /* in the kernel's ticks since it started */
    char state;
    char name[17];
};

bool ancestor_read(uint64_t pid, struct ancestor *ancestor);

/* Reads the start of /proc/PID/NAME, as sys_read_file() does. */
size_t ancestor_read_file(uint64_t pid, const char *name, char *buffer, size_t capacity);

#endif
