/* The constants and functions that base/processor.h describes, for x86-64. */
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
    PROCESSOR_RELATIVE = R_X86_64_RELATIVE,
    JUMP_SIZE = 5,
    JUMP_REACH = 1 << 30, /* half a jump's range; the rest is for the module's own size */
};

static inline long processor_system_call(long number, long a, long b, long c, long d, long e,
                                         long f)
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

static inline long sys_clone(long flags, void (*child)(const void *), const void *data)
{
    long result = SYS_clone;
    register long r10 __asm__("r10") = 0;
    register const void *r8 __asm__("r8") = data;
    register void (*r9)(const void *) __asm__("r9") = child;
    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f\n"
                     "sub $128, %%rsp; and $-16, %%rsp; mov %%r8, %%rdi; call *%%r9; ud2\n1:"
                     : "+a"(result)
                     : "D"(flags), "S"(0), "d"(0), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory", "cc");
    return result;
}

static inline uint64_t processor_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

static inline void processor_add(uint64_t *counter, uint64_t amount)
{
    __asm__("addq %1, %0" : "+m"(*counter) : "er"(amount) : "cc");
}

/* `code` has the JUMP_SIZE bytes at the address. */
static inline uint64_t processor_jump_target(const uint8_t *code, uint64_t address)
{
    int32_t distance;
    __builtin_memcpy(&distance, code + 1, sizeof distance);
    return code[0] == 0xe9 ? address + JUMP_SIZE + (uint64_t)distance : 0;
}

#endif
