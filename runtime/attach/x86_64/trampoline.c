#include "runtime/attach/trampoline.h"

#include "base/sys.h"
#include "runtime/attach/decoder.h"

#include <string.h>

enum {
    FUNCTION_ALIGNMENT = 16,
    BREAKPOINT = 0xcc,
};

struct emitter {
    uint8_t *at;
    bool is_out_of_reach;
};

static void emit(struct emitter *emitter, const void *bytes, size_t size)
{
    memcpy(emitter->at, bytes, size);
    emitter->at += size;
}

static int32_t distance(struct emitter *emitter, const uint8_t *from, const uint8_t *to)
{
    int64_t exact = (int64_t)((uintptr_t)to - (uintptr_t)from);
    emitter->is_out_of_reach |= exact != (int32_t)exact;
    return (int32_t)exact;
}

static void emit_branch(struct emitter *emitter, const void *opcode, size_t size, const uint8_t *to)
{
    emit(emitter, opcode, size);
    int32_t relative = distance(emitter, emitter->at + sizeof relative, to);
    emit(emitter, &relative, sizeof relative);
}

static void emit_jump(struct emitter *emitter, const uint8_t *to)
{
    emit_branch(emitter, "\xe9", 1, to);
}

/* The callee must return into the function, which has unwind tables, and not to the trampoline. */
static void emit_call(struct emitter *emitter, const uint8_t *to, const uint8_t *return_address)
{
    emit(emitter, "\xff\x35\x05\0\0\0", 6); /* push 5(%rip): the address behind the jump */
    emit_jump(emitter, to);
    emit(emitter, &return_address, sizeof return_address);
}

static const char *move_instruction(struct emitter *emitter, const uint8_t *code,
                                    const struct instruction *instruction)
{
    const uint8_t *end = code + instruction->length;
    const uint8_t *target = end + instruction->distance;
    switch (instruction->kind) {
    case INSTRUCTION_JUMP:
        emit_jump(emitter, target);
        return NULL;
    case INSTRUCTION_CONDITIONAL_JUMP:
        emit_branch(emitter, (uint8_t[]){0x0f, (uint8_t)(0x80 | instruction->condition)}, 2,
                    target);
        return NULL;
    case INSTRUCTION_CALL:
        emit_call(emitter, target, end);
        return NULL;
    case INSTRUCTION_OTHER_BRANCH:
    case INSTRUCTION_INDIRECT_CALL:
        return "it begins with a branch that cannot be moved";
    default:
        emit(emitter, code, instruction->length);
    }
    if (instruction->kind == INSTRUCTION_RELATIVE_OPERAND) {
        int32_t relative = distance(emitter, emitter->at, target);
        memcpy(emitter->at - instruction->length + instruction->displacement_at, &relative,
               sizeof relative);
    }
    return NULL;
}

static const char *check_branches(const uint8_t *function, size_t size, size_t moved)
{
    struct instruction instruction;
    for (size_t at = 0; at < size; at += instruction.length) {
        if (!decode(function + at, size - at, &instruction))
            return "it holds an instruction that could not be decoded";
        uint64_t target = at + instruction.length + (uint64_t)instruction.distance;
        bool is_branch =
            instruction.kind >= INSTRUCTION_JUMP && instruction.kind <= INSTRUCTION_CALL;
        bool is_recursion = instruction.kind == INSTRUCTION_CALL && target == 0;
        if (is_branch && target < moved && !is_recursion)
            return "it branches into its own first bytes";
    }
    return NULL;
}

const char *trampoline_build(struct trampoline *trampoline, const uint8_t *function, size_t size,
                             const void *hook)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    size_t at = memcmp(function, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    trampoline->patch_offset = (uint8_t)at;
    bool is_bare_return = size == 0;
    /* A function too short for the jump may borrow the padding behind it. */
    size_t room = round_up((uintptr_t)function + GREATER(size, at + 1), FUNCTION_ALIGNMENT) -
                  (uintptr_t)function;

    struct emitter emitter = {.at = trampoline->original};
    while (at < trampoline->patch_offset + (size_t)JUMP_SIZE) {
        struct instruction instruction;
        if (at >= room || !decode(function + at, room - at, &instruction))
            return at >= size ? "it is too short"
                              : "it holds an instruction that could not be decoded";
        if (is_bare_return && !size && instruction.kind == INSTRUCTION_RETURN)
            size = at + instruction.length;
        if (at >= size && instruction.kind != INSTRUCTION_PADDING)
            return "it is too short";
        if (at < size && function[at] == BREAKPOINT)
            return "it holds a breakpoint";
        const char *refusal =
            at < size ? move_instruction(&emitter, function + at, &instruction) : NULL;
        if (refusal)
            return refusal;
        at += instruction.length;
    }
    if (!size)
        return "it is not a bare return";
    emit_jump(&emitter, function + at);

    emitter.at = trampoline->to_hook;
    emit(&emitter, "\x49\xbb", 2); /* movabs $hook, %r11 */
    emit(&emitter, &hook, sizeof hook);
    emit(&emitter, "\x41\xff\x23", 3); /* jmp *(%r11) */
    distance(&emitter, function + trampoline->patch_offset + JUMP_SIZE, trampoline->to_hook);
    if (emitter.is_out_of_reach)
        return "there is no free memory within reach of it";
    return check_branches(function, size, at);
}

void trampoline_connect(const struct trampoline *trampoline, uint8_t *function)
{
    struct emitter emitter = {.at = function + trampoline->patch_offset};
    emit_jump(&emitter, trampoline->to_hook);
}
