/* The Python stack of a call.
 *
 * Extensions do their I/O without the interpreter's lock, so this reads only the calling thread's
 * own frames, which stand still meanwhile, and calls nothing that needs the lock. */
#ifndef IOLEDGER_CORE_PYTHON_H
#define IOLEDGER_CORE_PYTHON_H

#include "runtime/core/stacks.h"

/* If the module is an interpreter, python_stack() follows it from now on. One whose frames are not
 * known is left alone, and the process is flagged. */
void python_look_in(const struct module *module);

/* NULL if the thread is running no Python code. */
const struct call_stack *python_stack(void);

void python_after_fork(void);

#endif
