/* A module is an executable or library as the loader has mapped it.
 *
 * Its symbols are looked up in its dynamic section in memory, as the loader would do, but without
 * calling the loader or taking its lock. */
#ifndef IOLEDGER_ATTACH_MODULE_H
#define IOLEDGER_ATTACH_MODULE_H

#include "runtime/attach/call.h"

#include <link.h>

struct relocations {
    const Elf64_Rela *items;
    size_t count;
};

struct module {
    struct module *next;
    /* These two are copies, so they can be read after the module has been unloaded. */
    const char *path;
    const char *soname;
    word bias;
    word start;
    word end;
    const Elf64_Phdr *segments;
    size_t segment_count;
    bool is_loaded;
    bool is_program;
    bool is_from_start; /* loaded with the program, and so in the global scope */
    bool has_text_relocations;
    bool has_libraries;      /* some layer was found in it */
    uint8_t kind_for_stacks; /* kept by runtime/core/stacks.c; 0 at first */
    unsigned last_seen;      /* the scan that last found it; 0 while it is new */
    unsigned last_rebound;   /* the version of the hooks that its imports were rebound to */
    struct span trampolines;
    struct span properties; /* the note of GNU properties: what the code is built for */

    const void *unwind_index; /* the module's .eh_frame_hdr, or NULL */
    const Elf64_Dyn *dynamic;
    const char *strings;
    const Elf64_Sym *symbols;
    const uint32_t *gnu_hash;
    const uint32_t *old_hash;
    const Elf64_Half *versions;
    const uint8_t *versions_defined;
    const uint8_t *versions_needed;
    struct relocations relocations[2];
};

/* The loaded modules, in the loader's order. Any thread may read the list: no record is freed. */
extern struct module *modules;

/* Fills in what the program headers and the dynamic section tell. Returns the soname, for the
 * caller to copy. */
const char *module_describe(struct module *module, const struct dl_phdr_info *loaded);

/* The loaded module that holds this address, or NULL. */
const struct module *module_at(word address);

/* Whether the module imports a symbol whose name begins with `prefix`. */
bool module_imports(const struct module *module, const char *prefix);

/* The address that the loader would give to one of the module's imports, or 0 if that is unsure. */
word module_resolve(const struct module *module, size_t symbol);

/* The address of a symbol that the module exports, or 0. */
word module_find(const struct module *module, const char *name);

/* The address of a symbol in one of the libraries that the module needs, or 0. */
word module_find_needed(const struct module *module, const char *name);

/* The address of the function that `library` defines for one of the importer's symbols. 0 if it has
 * none, or only an indirect function (IFUNC). */
word module_function_for(const struct module *library, const struct module *importer,
                         size_t symbol);

/* Checks that the code at this address is the code that the prologue was planned for. Returns
 * REFUSAL_NONE if it is, and otherwise the reason. */
enum refusal module_check_code(const struct module *module, word address,
                               const struct prologue *prologue);

/* The protection of the segment that holds this address, as the loader leaves it. */
int module_protection(const struct module *module, word address);

#endif
