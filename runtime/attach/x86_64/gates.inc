/* The gates and the stub that gates.S describes, for x86-64. The hook is passed in r11. */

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

/* rcx has the address behind the system call. The kernel would overwrite it and r11 too. */
function gate_system_call
        .cfi_def_cfa_offset 0
        .cfi_register %rip, %rcx
        lea -128(%rsp), %rsp /* the function may keep data below its stack pointer */
        .cfi_def_cfa_offset 128
        push %rcx
        .cfi_def_cfa_offset 136
        .cfi_offset %rip, -136
        push %rbp
        .cfi_def_cfa_offset 144
        .cfi_offset %rbp, -144
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        push %r9
        push %r8
        push %r10
        push %rdx
        push %rsi
        push %rdi
        mov %rsp, %rsi
        push %rax
        pushfq
        and $-16, %rsp
        sub $256, %rsp
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps %xmm\n, 16 * \n(%rsp)
        .endr
        mov %r11, %rdi
        call *8(%r11)
        mov %rax, %r11
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps 16 * \n(%rsp), %xmm\n
        .endr
        lea -64(%rbp), %rsp
        popfq
        pop %rax
        pop %rdi
        pop %rsi
        pop %rdx
        pop %r10
        pop %r8
        pop %r9
        pop %rbp
        .cfi_def_cfa %rsp, 136
        .cfi_restore %rbp
        pop %rcx
        .cfi_def_cfa_offset 128
        .cfi_register %rip, %rcx
        lea 128(%rsp), %rsp
        .cfi_def_cfa_offset 0
        jmp *%r11
end gate_system_call

function gate_direct
        movq %r11, %xmm0
        lea 8(%rsp), %eax
        test $15, %al
        jnz 1f
        jmp *8(%r11)
        /* glibc's system calls work on a stack that is not aligned, and a wrapper does not. */
1:      push %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset %rbp, -16
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        and $-16, %rsp
        call *8(%r11)
        leave
        .cfi_def_cfa %rsp, 8
        ret
end gate_direct

        .macro stub offset
        lea hooks + \offset(%rip), %r11
        jmp *(%r11)
        .endm
