/* Moving the first instructions of an x86-64 function, to make room for a jump. */
#ifndef IOLEDGER_ATTACH_TRAMPOLINE_H
#define IOLEDGER_ATTACH_TRAMPOLINE_H

#include <stddef.h>
#include <stdint.h>

enum {
    JUMP_SIZE = 5
};

struct trampoline {
    _Alignas(16) uint8_t to_hook[16]; /* where the patched entry jumps */
    uint8_t original[63];             /* acts as the function did */
    uint8_t patch_offset;             /* past an endbr64, which has to stay first */
};

/* Fills in a trampoline, which must be at its final address, and changes nothing else. Returns
 * NULL, or why the function cannot be patched safely. A size of 0 stands for a bare return. */
const char *trampoline_build(struct trampoline *trampoline, const uint8_t *function, size_t size,
                             const void *hook);

/* Writes the jump. The function must be writable, and no thread inside its first bytes. */
void trampoline_connect(const struct trampoline *trampoline, uint8_t *function);

#endif
