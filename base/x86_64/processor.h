/* What base/processor.h promises, for x86-64. */
#ifndef IOLEDGER_BASE_X86_64_PROCESSOR_H
#define IOLEDGER_BASE_X86_64_PROCESSOR_H

enum {
    PROCESSOR_MACHINE = EM_X86_64,
    PROCESSOR_JUMP_SLOT = R_X86_64_JUMP_SLOT,
    PROCESSOR_GLOBAL_DATA = R_X86_64_GLOB_DAT,
    PROCESSOR_ADDRESS = R_X86_64_64,
    REGISTER_ARGUMENTS = 6,
    PROCESSOR_COUNTS_CYCLES = true,
    DWARF_FRAME_POINTER = 6,
    DWARF_STACK_POINTER = 7,
    CODE_ADDRESS_BITS = 64,
};

static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t processor_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

static inline void processor_add(uint64_t *counter, uint64_t amount)
{
    __asm__("addq %1, %0" : "+m"(*counter) : "er"(amount) : "cc");
}

#endif
