/* The gates and the stub of gates.S, for aarch64. */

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
