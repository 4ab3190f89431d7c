/* The constants and functions that base/processor.h describes, for aarch64. */
#ifndef IOLEDGER_BASE_AARCH64_PROCESSOR_H
#define IOLEDGER_BASE_AARCH64_PROCESSOR_H

enum {
    PROCESSOR_MACHINE = EM_AARCH64,
    PROCESSOR_JUMP_SLOT = R_AARCH64_JUMP_SLOT,
    PROCESSOR_GLOBAL_DATA = R_AARCH64_GLOB_DAT,
    PROCESSOR_ADDRESS = R_AARCH64_ABS64,
    REGISTER_ARGUMENTS = 8,
    PROCESSOR_COUNTS_CYCLES = false,
    DWARF_FRAME_POINTER = 29,
    DWARF_STACK_POINTER = 31,
    CODE_ADDRESS_BITS = 48, /* the higher bits may hold a signature */
    PROCESSOR_RELATIVE = R_AARCH64_RELATIVE,
    JUMP_SIZE = 4,
    JUMP_REACH = 1 << 26, /* half a jump's range; the rest is for the module's own size */
};

static inline long processor_system_call(long number, long a, long b, long c, long d, long e,
                                         long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline long sys_clone(long flags, void (*child)(const void *), const void *data)
{
    register long x8 __asm__("x8") = SYS_clone;
    register long x0 __asm__("x0") = flags;
    register long x1 __asm__("x1") = 0;
    register const void *x5 __asm__("x5") = data;
    register void (*x6)(const void *) __asm__("x6") = child;
    __asm__ volatile("svc 0; cbnz x0, 1f; mov x0, x5; blr x6; brk 0\n1:"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x5), "r"(x6)
                     : "memory");
    return x0;
}

static inline uint64_t processor_cycles(void)
{
    return 0;
}

static inline void processor_add(uint64_t *counter, uint64_t amount)
{
    __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

/* `code` has the JUMP_SIZE bytes at the address. The instruction B holds its distance in words. */
static inline uint64_t processor_jump_target(const uint8_t *code, uint64_t address)
{
    uint32_t instruction;
    __builtin_memcpy(&instruction, code, sizeof instruction);
    int32_t distance = (int32_t)(instruction << 6) >> 4;
    return address % 4 == 0 && instruction >> 26 == 0x05 ? address + (uint64_t)distance : 0;
}

#endif
