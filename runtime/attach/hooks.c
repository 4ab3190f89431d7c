#include "runtime/attach/hooks.h"

_Static_assert(sizeof(struct hook) == HOOK_SIZE, "the stubs step through hooks by HOOK_SIZE");

/* In gates.S */
void gate_around(void);
void gate_before(void);
extern const char hook_stubs[];

struct hook hooks[MOST_HOOKS];
size_t hooks_used;

struct hook *hook_create(struct library *library, const struct call *call, unsigned flags,
                         word address)
{
    struct hook *hook = hooks + hooks_used;
    if (hooks_used < MOST_HOOKS) {
        hooks_used++;
    } else {
        for (hook = hooks; hook->library; hook++) {
            if (hook == hooks + MOST_HOOKS - 1)
                return NULL;
        }
    }
    *hook = (struct hook){.gate = flags & BEFORE   ? gate_before
                                  : flags & DIRECT ? gate_direct
                                                   : gate_around,
                          .wrapper = call->wrapper,
                          .real = (function *)address,
                          .library = library,
                          .call = *call,
                          .name = NAMES,
                          .address = address};
    return hook;
}

struct hook *hook_at(word address)
{
    EACH_HOOK(hook) {
        if (hook->address == address && hook->library)
            return hook;
    }
    return NULL;
}

word hook_stub(const struct hook *hook)
{
    return (word)hook_stubs + (word)(hook - hooks) * STUB_SIZE;
}
