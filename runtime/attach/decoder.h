/* Decoding x86-64 instructions, with Zydis.
 *
 * The runtime carries Zydis's shared library as data and links it by itself. So no library is
 * added to the application or needed on the cluster, and a fully static program can use it. */
#ifndef IOLEDGER_ATTACH_DECODER_H
#define IOLEDGER_ATTACH_DECODER_H

#include "records/rows.h"

#include <stdbool.h>

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_PADDING,
    INSTRUCTION_RETURN,
    INSTRUCTION_RELATIVE_OPERAND, /* it addresses memory relative to itself */
    INSTRUCTION_JUMP,
    INSTRUCTION_CONDITIONAL_JUMP,
    INSTRUCTION_OTHER_BRANCH, /* loop, jrcxz, xbegin: these have no long form */
    INSTRUCTION_CALL,
    INSTRUCTION_INDIRECT_CALL,
};

struct instruction {
    enum instruction_kind kind;
    unsigned length;
    unsigned condition;       /* of a conditional jump */
    unsigned displacement_at; /* of a relative operand */
    int64_t distance;         /* from its end to what it branches to or addresses */
};

/* OBSTACLE_NONE if decode() can be used. */
enum obstacle decoder_open(void);

/* Gives back the memory that decoding has touched. decode() still works afterwards. */
void decoder_rest(void);

bool decode(const uint8_t *code, size_t size, struct instruction *instruction);

#endif
