/* The import route: pointing a module's import slots at hooks. It needs no writable code, and
 * sees only calls that cross from one module to another. */
#ifndef IOLEDGER_ATTACH_IMPORTS_H
#define IOLEDGER_ATTACH_IMPORTS_H

#include "runtime/attach/module.h"

/* Rebinds every slot that leads to a function whose hook has `by_imports`, among the names with
 * this prefix. The loader must have finished relocating the module. */
void imports_rebind(const struct module *module, const char *prefix);

/* Points the preloaded library's own imports at glibc's functions, past any that the program or
 * another library has put in their place. It calls nothing that is imported. */
void imports_bind_own(void);

#endif
