/* Call stacks: which of the program's lines a call came from.
 *
 * A stack is unwound once. That tells where its return addresses are kept, and a later call at the
 * same depth has the same stack if they are still there. Addresses are named after the run. */
#ifndef IOLEDGER_CORE_STACKS_H
#define IOLEDGER_CORE_STACKS_H

#include "runtime/attach/call.h"

struct call_stack {
    const struct arguments *arguments; /* of a call that has it; NULL in one of Python's */
    word return_address;
    uint64_t id;                        /* of its frames in the spool; 0 if there are none */
    const struct call_stack *successor; /* the last that took its place */
    size_t count;
    struct {
        const word *place;
        word value;
    } slots[];
};

/* No call has it. */
extern struct call_stack no_stack;

/* How many of the stack's slots hold what they did. Each vouches for the next one's being there. */
static inline size_t slots_unchanged(const struct call_stack *stack)
{
    size_t count = 0;
    while (count < stack->count && *stack->slots[count].place == stack->slots[count].value)
        count++;
    return count;
}

static inline bool is_stack_of(const struct call_stack *stack, const struct arguments *arguments)
{
    return stack->arguments == arguments && stack->return_address == arguments->return_address &&
           slots_unchanged(stack) == stack->count;
}

/* The stack of the call under way, or `no_stack` if there is no memory. `last` is a guess. */
const struct call_stack *stack_of_call(const struct call_stack *last,
                                       const struct arguments *arguments, enum layer layer);

/* Writes a stack's frames to the spool, unless they are there. Returns their id. */
uint64_t stack_record(struct frame_row *frames, size_t count);

/* For a frame, or a site that has no stack. */
union cell module_in_spool(const struct module *module);

void stacks_after_fork(void);

#endif
