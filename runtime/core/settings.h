/* The runtime's settings. They are read once, at the start, from the IOLEDGER_ environment
 * variables, which docs/settings.md describes. */
#ifndef IOLEDGER_CORE_SETTINGS_H
#define IOLEDGER_CORE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* The strings are copies, and NULL where the variable is not set. */
struct settings {
    bool imports_chosen;
    bool system_clock_chosen;
    bool unwinds;
    bool searches;
    bool is_quiet;
    bool is_under_valgrind;
    unsigned disabled; /* a bit for each layer */
    uint64_t memory_limit;
    uint64_t trace_limit;  /* the most events to record; 0 if there is no trace */
    uint64_t record_limit; /* the most bytes of a recording; 0 if there is none */
    const char *include;
    const char *exclude;
    const char *symbol_files;
    /* Lines of key=value. A line [pattern] names the files that the lines after it are for. */
    const char *hints;
};

extern struct settings settings;

/* Fills in `settings`. Warns of a value that makes no sense, and goes on with the default. */
void settings_read(char *const *environment);

#endif
