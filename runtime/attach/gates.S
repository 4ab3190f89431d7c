/* The gates, which lead from a hooked function to its wrapper.
 *
 * A gate is entered as if it were the function, with the hook in a scratch register. It lays the
 * argument registers out as a struct arguments and calls wrapper(hook, arguments). gate_around
 * returns what the wrapper returns. gate_before instead jumps to the address that the wrapper
 * returns, with the arguments and the stack as they were. That suits functions which return twice
 * or look at their caller.
 *
 * gate_direct moves the hook to where a double argument goes, and jumps: see DIRECT_WRAPPER. On
 * x86-64 it first aligns a stack that the caller has left misaligned.
 *
 * gate_system_call is entered in the place of a system call, in the middle of a function. It keeps
 * every register that the kernel would, and lays out a struct system_call_frame. Like gate_before,
 * it jumps to the address that the wrapper returns.
 *
 * All gates have unwind tables, so exceptions and thread cancellation pass through. */
#include "runtime/attach/hooks.h"

        .macro function name
        .text
        .balign 16
        .globl \name
        .hidden \name
        .type \name, %function
\name:
        .cfi_startproc
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

#include "gates.inc" /* from the processor's folder */

/* One stub for each hook, so that the import route needs no executable memory of its own. */
        .hidden hooks
function hook_stubs
        .set hook_offset, 0
        .rept MOST_HOOKS
        stub hook_offset
        .balign STUB_SIZE
        .set hook_offset, hook_offset + HOOK_SIZE
        .endr
end hook_stubs

        .section .note.GNU-stack, "", %progbits
