/* Stepping from a stack frame to its caller's, by the modules' unwind tables.
 *
 * The compiler's unwinder will not do inside another's program. It may take the loader's lock or
 * call malloc, aborts on a table that it does not understand, and does not say where a return
 * address is kept. This one knows the rules that compilers write for plain functions, and stops at
 * anything else. */
#ifndef IOLEDGER_ATTACH_UNWIND_H
#define IOLEDGER_ATTACH_UNWIND_H

#include "runtime/attach/module.h"

struct frame {
    const word *slot; /* where its address is kept */
    word address;     /* at which it will go on */
    word stack_pointer;
    word frame_pointer;
    word last_page_read;
    const struct module *module; /* NULL for generated code */
};

enum step_result {
    STEP_TAKEN,
    STEP_PAST_FIRST, /* it is the frame with which its thread began */
    STEP_UNKNOWN,
};

/* The frame of the function that calls this one. */
void unwind_begin(struct frame *frame);

/* Makes the frame its caller's. It reads no memory that is not there. */
enum step_result unwind_step(struct frame *frame);

#endif
