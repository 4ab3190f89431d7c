/* The import route: the slots through which a module calls other modules are pointed at the hooks'
 * stubs. This route needs no writable code, but sees only the calls that cross from one module to
 * another. */
#ifndef IOLEDGER_ATTACH_IMPORTS_H
#define IOLEDGER_ATTACH_IMPORTS_H

#include "runtime/attach/module.h"

/* Rebinds every slot that leads to a function whose hook has `by_imports`, among the names for
 * which `may_be_hooked` is true. The loader must have finished relocating the module. */
void imports_rebind(const struct module *module, bool (*may_be_hooked)(const char *name));

/* Points the preloaded library's own imports at glibc's functions, past any replacements that the
 * program or another library defines. This function calls nothing that is imported. */
void imports_bind_own(void);

#endif
