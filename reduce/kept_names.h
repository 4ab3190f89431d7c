/* The names that DWARF has given a module's addresses, kept for the user's next job on this host.
 *
 * Reading the DWARF of a large program takes from tens of milliseconds to seconds, and the program
 * has the same call sites each time. So the names are kept in a file among the plans
 * (survey/plan.h). As with a plan, the file is used only if it is the user's own, its checksum
 * holds, and it was made from the same module by the same command. */
#ifndef IOLEDGER_REDUCE_KEPT_NAMES_H
#define IOLEDGER_REDUCE_KEPT_NAMES_H

#include "base/map.h"
#include "reduce/debug_info.h"

#include <sys/stat.h>

/* All zeros keeps nothing. */
struct kept_names {
    char *path;
    uint64_t stamp;
    /* Texts, each ending with a zero: for each address, it and the number of its names, and then
     * each name's function and source. */
    byte_array texts;
    struct map places; /* from an address to where its number of names is in `texts` */
    bool has_new;
};

/* Reads what `directory` holds for the file with DWARF that has this path and status. */
struct kept_names kept_names_open(const char *directory, const char *path,
                                  const struct stat *status);

/* Appends the address's names, with their texts in `texts`. False if the address is not known. */
bool kept_names_find(const struct kept_names *kept, uint64_t address, name_list *names,
                     text_store *texts);

void kept_names_add(struct kept_names *kept, uint64_t address, name_list names);

/* Writes the file if names were added. A failure is ignored. */
void kept_names_save(struct kept_names *kept);

#endif
