/* From a hooked function to its wrapper.
 *
 * A gate is entered as if it were the function, with the hook in a scratch register. It lays the
 * argument registers out as a struct arguments and calls wrapper(hook, arguments). gate_around
 * returns what the wrapper returns. gate_before jumps to it, with the arguments and the stack as
 * they were: that suits functions which return twice or look at their caller.
 *
 * gate_direct only moves the hook to where a double argument goes, and jumps: see DIRECT_WRAPPER.
 *
 * All have unwind tables, so exceptions and thread cancellation pass through. */
#include "layers/attach/hooks.h"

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

#if defined(__x86_64__)

        .macro call_wrapper
        push %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset %rbp, -16
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        push %r9
        push %r8
        push %rcx
        push %rdx
        push %rsi
        push %rdi
        mov %rsp, %rsi
        mov %r11, %rdi
        and $-16, %rsp
        call *8(%r11)
        .endm

function gate_around
        call_wrapper
        leave
        .cfi_def_cfa %rsp, 8
        ret
end gate_around

function gate_before
        call_wrapper
        mov %rax, %r11
        lea -48(%rbp), %rsp
        pop %rdi
        pop %rsi
        pop %rdx
        pop %rcx
        pop %r8
        pop %r9
        pop %rbp
        .cfi_def_cfa %rsp, 8
        xor %eax, %eax /* no vector arguments, if the function is variadic */
        jmp *%r11
end gate_before

function gate_direct
        movq %r11, %xmm0
        jmp *8(%r11)
end gate_direct

        .macro stub offset
        lea hooks + \offset(%rip), %r11
        jmp *(%r11)
        .endm

#else

        .macro call_wrapper
        sub sp, sp, 80
        .cfi_def_cfa_offset 80
        stp x29, x30, [sp, 64]
        .cfi_offset x29, -16
        .cfi_offset x30, -8
        add x29, sp, 64
        stp x0, x1, [sp]
        stp x2, x3, [sp, 16]
        stp x4, x5, [sp, 32]
        stp x6, x7, [sp, 48]
        mov x0, x16
        mov x1, sp
        ldr x17, [x16, 8]
        blr x17
        .endm

        .macro drop_frame
        ldp x29, x30, [sp, 64]
        add sp, sp, 80
        .cfi_restore x29
        .cfi_restore x30
        .cfi_def_cfa_offset 0
        .endm

function gate_around
        call_wrapper
        drop_frame
        ret
end gate_around

function gate_before
        call_wrapper
        mov x17, x0
        ldp x0, x1, [sp]
        ldp x2, x3, [sp, 16]
        ldp x4, x5, [sp, 32]
        ldp x6, x7, [sp, 48]
        drop_frame
        br x17
end gate_before

function gate_direct
        fmov d0, x16
        ldr x17, [x16, 8]
        br x17
end gate_direct

        .macro stub offset
        adrp x16, hooks + \offset
        add x16, x16, :lo12:hooks + \offset
        ldr x17, [x16]
        br x17
        .endm

#endif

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
