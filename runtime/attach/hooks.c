#include "runtime/attach/hooks.h"

#include "base/sys.h"
#include "base/text.h"

_Static_assert(sizeof(struct hook) == HOOK_SIZE, "the stubs step through hooks by HOOK_SIZE");

_Static_assert(2 * NAMES <= MOST_HOOKS, "raise MOST_HOOKS, to have room for two of each library");

/* Defined in gates.S. */
void gate_around(void);
void gate_before(void);
void gate_system_call(void);
extern const char hook_stubs[];

_Alignas(64) struct hook hooks[MOST_HOOKS];
size_t hooks_used;

/* A filter on the addresses that have ever had a hook, which spares most searches of all hooks. */
static bool may_be_hooked[1 << 12];

static bool *filter_for(word address)
{
    return &may_be_hooked[quick_hash(0, address) % COUNT_OF(may_be_hooked)];
}

struct hook *hook_create(struct library *library, row_copier *copy_row, enum name name,
                         unsigned flags, word address)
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
    void (*gate)(void) = gate_around;
    if (flags & AT_SYSTEM_CALLS)
        gate = gate_system_call;
    else if (flags & BEFORE)
        gate = gate_before;
    else if (flags & IS_DIRECT)
        gate = gate_direct;
    *hook = (struct hook){.gate = gate,
                          .real = (function *)address,
                          .library = library,
                          .name = name,
                          .address = address};
    copy_row(name, hook);
    *filter_for(address) = true;
    if (flags & NEVER_PATCH)
        hook->stub_start = *(const uint8_t *)hook_stub(hook);
    return hook;
}

struct hook *hook_at(word address)
{
    if (!*filter_for(address))
        return NULL;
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

bool hook_stub_is_patched(const struct hook *hook)
{
    return hook->stub_start && hook->stub_start != *(const uint8_t *)hook_stub(hook);
}
