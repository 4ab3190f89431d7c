/* The table of all hooks. It has a fixed size, because gates.S assembles a stub for each of its
 * slots in advance. The stub passes its hook to a gate, which calls the wrapper. */
#ifndef IOLEDGER_ATTACH_HOOKS_H
#define IOLEDGER_ATTACH_HOOKS_H

#define MOST_HOOKS 3584
#define HOOK_SIZE 96
#define STUB_SIZE 16

#ifndef __ASSEMBLER__
#include "runtime/attach/call.h"

extern struct hook hooks[MOST_HOOKS];
extern size_t hooks_used; /* the slots from this one on have never been used */

#define EACH_HOOK(hook) for (struct hook *hook = hooks; hook < hooks + hooks_used; hook++)

/* A hook that is ready, except that nothing leads to it yet. NULL if there are none left. */
struct hook *hook_create(struct library *library, row_copier *copy_row, enum name name,
                         unsigned flags, word address);

/* The hook for the function at this address, or NULL. */
struct hook *hook_at(word address);

/* The address of the hook's stub: code that acts as the hooked function, to put in import slots. */
word hook_stub(const struct hook *hook);

/* Whether another tool has mistaken the stub for the real function, and put its own jump there. */
bool hook_stub_is_patched(const struct hook *hook);

#endif
#endif
