/* The pool of hooks, and the gates that lead from a hooked function into its wrapper. */
#ifndef IOLEDGER_ATTACH_HOOKS_H
#define IOLEDGER_ATTACH_HOOKS_H

#define MOST_HOOKS 3584
#define HOOK_SIZE 96
#define STUB_SIZE 16

#ifndef __ASSEMBLER__
#include "runtime/attach/call.h"

extern struct hook hooks[MOST_HOOKS];
extern size_t hooks_used; /* those past it have never been used */

#define EACH_HOOK(hook) for (struct hook *hook = hooks; hook < hooks + hooks_used; hook++)

/* A hook that is ready, except that nothing leads to it yet. NULL if there are none left. */
struct hook *hook_create(struct library *library, const void *row, size_t row_size, unsigned flags,
                         word address);

/* The hook for the function at this address, or NULL. */
struct hook *hook_at(word address);

/* Code that acts as the hooked function, for import slots. */
word hook_stub(const struct hook *hook);

/* Whether another tool has taken the stub for the function, and put its own jump there. */
bool hook_stub_is_patched(const struct hook *hook);

#endif
#endif
