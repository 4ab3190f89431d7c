/* Call stacks, which tell which of the program's lines a call came from.
 *
 * Unwinding is slow, so each stack is unwound only once. That shows the slots in which its return
 * addresses are kept. A later call at the same depth has the same stack if those slots still hold
 * the same addresses. The addresses get their names after the run. */
#ifndef IOLEDGER_CORE_STACKS_H
#define IOLEDGER_CORE_STACKS_H

#include "base/sys.h"
#include "runtime/attach/call.h"
#include "runtime/core/thread_stack.h"

struct call_stack {
    /* Where the arguments of a call with this stack lie, which gives its depth. NULL for a Python
     * stack. */
    const struct arguments *arguments;
    word return_address;
    uint64_t id;                        /* the id of the frames in the spool; 0 if there are none */
    const struct call_stack *successor; /* the stack that last followed it: a guess for next time */
    const word *last_place;             /* the outermost of the slots */
    size_t count;
    struct slot {
        const word *place;
        word value;
    } slots[]; /* from the innermost frame outwards */
};

/* A placeholder that matches no call. */
extern struct call_stack no_stack;

/* How many slots, from the innermost, still hold their values. `own` is the calling thread's
 * stack. */
size_t slots_unchanged(const struct call_stack *stack, struct stack_bounds own);

/* Whether the slots can be read without asking the kernel. */
static inline bool lies_within(const struct call_stack *stack, struct stack_bounds own)
{
    return likely(is_within(own, stack->arguments)) && likely(is_within(own, stack->last_place));
}

static inline bool is_stack_of(const struct call_stack *stack, const struct arguments *arguments,
                               struct stack_bounds own)
{
    if (unlikely(stack->arguments != arguments) ||
        unlikely(stack->return_address != arguments->return_address))
        return false;
    if (unlikely(!lies_within(stack, own)))
        return slots_unchanged(stack, own) == stack->count;
    for (const struct slot *slot = stack->slots; slot < stack->slots + stack->count; slot++) {
        if (unlikely(*slot->place != slot->value))
            return false;
    }
    return true;
}

/* The stack of the call under way, or `no_stack` if there is no memory. `last` is a guess at that
 * stack, or NULL. */
const struct call_stack *stack_of_call(const struct call_stack *last,
                                       const struct arguments *arguments, enum layer layer);

/* Writes a stack's frames to the spool, unless they are there. Returns their id. It is the same in
 * all processes for the same addresses, which need not be the same lines (model/call_paths.h). */
uint64_t stack_record(struct frame_row *frames, size_t count);

/* The module's path in the spool, for a frame or for a site that has no stack. */
union cell module_in_spool(const struct module *module);

void stacks_after_fork(void);

#endif
