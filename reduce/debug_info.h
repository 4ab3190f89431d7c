/* The functions and source lines at an address, from a module's DWARF.
 *
 * elfutils' libdw reads that. It brings three more libraries with it, which would lengthen the
 * start of every `ioledger run`, so it is loaded only when a module with DWARF is met. */
#ifndef IOLEDGER_REDUCE_DEBUG_INFO_H
#define IOLEDGER_REDUCE_DEBUG_INFO_H

#include "base/heap.h"

struct site_name {
    const char *function;
    const char *source;
};

/* The functions that were inlined into one another at an address, the innermost first. */
typedef ARRAY(struct site_name) name_list;

/* NULL if the file has no DWARF, or if the build or this host lacks libdw. The descriptor may be
 * closed afterwards. */
struct Dwarf *debug_info_open(int fd);

/* Whether debug_info_open() has failed for lack of libdw. */
bool debug_info_has_lacked_libdw(void);

/* Why libdw could not be loaded when it was needed, the first time that this is asked; else NULL.
 */
const char *debug_info_take_problem(void);

/* Appends the names at the address. `outermost` is the name in the symbol table, for use where
 * DWARF has none. The texts last until the program ends. False if something could not be read,
 * as for want of memory or of another file, so that a later try may do better. */
bool debug_info_read(struct Dwarf *dwarf, uint64_t address, const char *outermost,
                     name_list *names);

#endif
