/* The import route: pointing a module's import slots at hooks. It needs no writable code, and
 * sees only calls that cross from one module to another. */
#ifndef IOLEDGER_ATTACH_IMPORTS_H
#define IOLEDGER_ATTACH_IMPORTS_H

#include "runtime/attach/module.h"

/* Rebinds every slot that leads to a function whose hook has `by_imports`. The loader must have
 * finished relocating the module. */
void imports_rebind(const struct module *module);

#endif
