/* Finding each layer in the process, and hooking it by the best route that is possible.
 *
 * At the start, every loaded module that may hold a layer is surveyed and hooked. After that, a
 * hook on the function that the loader calls for debuggers reports each library that is loaded or
 * unloaded. Where that function cannot be hooked, the list of modules is scanned again when the
 * program looks up a symbol or closes a library. */
#ifndef IOLEDGER_ATTACH_ATTACH_H
#define IOLEDGER_ATTACH_ATTACH_H

#include "base/text.h"
#include "runtime/attach/module.h"

struct attach_options {
    row_copier *calls[GROUPS];
    bool only_c_library; /* leave the other libraries, and so the upper layers, alone */
    layer_set disabled;  /* the layers that the user has turned off */
    bool is_static;      /* the runtime is part of a fully static program */
    bool imports_chosen;
    bool searches; /* whether to search for layers that have no symbols */
    const char *symbol_files;
    void (*find_command)(struct text *path);     /* finds the command that makes plans */
    const char *plan_directory;                  /* empty if plans cannot be kept */
    void (*on_library)(struct library *library); /* called for each copy found, hooked or not */
};

/* Every copy of a layer that was ever found. Any thread may read the list. */
extern struct library *libraries;

/* Hooks what is loaded now. `options` must outlive the process. */
void attach_start(const struct attach_options *options);

/* Catches up with libraries that were loaded or unloaded without a report from the loader, and
 * rebinds the imports of new ones. May wait for the loader's lock. */
void attach_catch_up(void);

/* Whether the function is one of those that always take the import route. */
bool attach_is_mmap_or_kin(const char *symbol);

/* False if no function of this name takes the import route in this process. */
bool attach_may_rebind(const char *symbol);

/* What dlsym() should return for `address`: a hook's stub if only the import route covers the
 * function there, and otherwise `address` itself. */
word attach_substitute(word address);

/* Whether the module may want to patch mmap, and so must get the real function and not a stub when
 * it looks mmap up. `module` may be NULL. */
struct module;
bool attach_may_patch_mmap(const struct module *module);

/* Whether libc is hooked by imports, so that its calls to itself go unseen. */
bool attach_is_by_imports(void);

/* How many libraries the program has loaded since it started. */
uint64_t attach_late_libraries(void);

/* Where the program has its own copy of a COPIED symbol, or 0. */
word attach_program_copy(enum name name);

/* In a forked child: clears every library's `row` and every hook's `name_in_spool`, which referred
 * to the parent's spool. */
void attach_forget_spool(void);

#endif
