#include "runtime/attach/entries.h"

#include "base/sys.h"
#include "runtime/attach/decoder.h"
#include "runtime/attach/hooks.h"
#include "runtime/attach/trampoline.h"

#include <string.h>

enum {
    PAGE = 4096,
    REACH = 1 << 30, /* leaves the other half of a jump's reach for the module's own size */
    LOWEST_ADDRESS = 1 << 16,
};

static bool is_wanted(const struct hook *hook, const struct module *module)
{
    return hook->library && hook->library->module == module && !hook->by_imports && !hook->refusal;
}

/* Below the module, because the heap grows into the space above a program. */
static void *map_near(const struct module *module, size_t size)
{
    for (word gap = size; gap < REACH && module->start > gap + LOWEST_ADDRESS; gap *= 2) {
        word hint = (module->start - gap) / PAGE * PAGE;
        void *memory =
            sys_map((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (!memory || (word)memory - (module->start - REACH) < 2 * (word)REACH)
            return memory;
        SYS(munmap, memory, size);
    }
    return NULL;
}

static const char *check_code(const struct module *module, const struct elf *file,
                              const struct hook *hook)
{
    if (module->has_text_relocations)
        return "the loader rewrites this module's code";
    if (!(module_protection(module, hook->address) & PROT_EXEC) ||
        hook->size > module->end - hook->address)
        return "its symbol does not point to code";
    if (!file)
        return NULL;
    struct span stored = elf_at(file, hook->address - module->bias);
    if (!hook->size)
        return "its size is not known";
    if (stored.size < hook->size || memcmp(stored.bytes, (void *)hook->address, hook->size) != 0)
        return "its code differs from the file's: another tool or a debugger has changed it";
    return NULL;
}

static void connect_all(const struct module *module, struct trampoline *next)
{
    EACH_HOOK(hook) {
        if (!is_wanted(hook, module))
            continue;
        hook->real = (function *)next->original;
        trampoline_connect(next++, (uint8_t *)hook->address);
    }
}

enum obstacle entries_patch(struct module *module, const struct elf *file)
{
    size_t count = 0;
    EACH_HOOK(hook)
        count += is_wanted(hook, module);
    enum obstacle obstacle = count ? decoder_open() : OBSTACLE_NONE;
    if (!count || obstacle)
        return obstacle;
    size_t size = round_up(count * sizeof(struct trampoline), PAGE);
    struct trampoline *trampolines = map_near(module, size);
    if (!trampolines)
        return OBSTACLE_CODE_READ_ONLY;
    module->trampolines = (struct span){(uint8_t *)trampolines, size};

    struct trampoline *next = trampolines;
    word low = UINTPTR_MAX;
    word high = 0;
    EACH_HOOK(hook) {
        if (!is_wanted(hook, module) || (hook->refusal = check_code(module, file, hook)) ||
            (hook->refusal = trampoline_build(next, (uint8_t *)hook->address, hook->size, hook)))
            continue;
        low = LESSER(low, hook->address / PAGE * PAGE);
        high = GREATER(high, round_up(hook->address + next->patch_offset + JUMP_SIZE, PAGE));
        next++;
    }
    if (next == trampolines)
        return OBSTACLE_NONE;
    /* The code stays executable meanwhile, because it may be libc's. */
    if (SYS(mprotect, trampolines, size, PROT_READ | PROT_EXEC) != 0 ||
        SYS(mprotect, low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        entries_release(module);
        return OBSTACLE_CODE_READ_ONLY;
    }
    connect_all(module, trampolines);
    SYS(mprotect, low, high - low, module_protection(module, high - PAGE) | PROT_READ | PROT_EXEC);
    return OBSTACLE_NONE;
}

void entries_release(struct module *module)
{
    if (module->trampolines.bytes)
        SYS(munmap, module->trampolines.bytes, module->trampolines.size);
    module->trampolines = (struct span){0};
}
