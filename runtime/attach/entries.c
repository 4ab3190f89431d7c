#include "runtime/attach/entries.h"

#include "base/sys.h"
#include "runtime/attach/hooks.h"
#include "runtime/attach/trampoline.h"

#include <sys/auxv.h>

enum {
    LOWEST_ADDRESS = 1 << 16
};

static bool takes_entry_route(const struct hook *hook, const struct module *module)
{
    return hook->library && hook->library->module == module && !hook->by_imports;
}

static bool is_wanted(const struct hook *hook, const struct module *module)
{
    return takes_entry_route(hook, module) && !hook->refusal;
}

/* Maps memory within a jump's reach of the module. It is asked for below the module, because the
 * heap grows into the space above a program. */
static void *map_near(const struct module *module, size_t size, word page)
{
    for (word gap = size; gap < JUMP_REACH && module->start > gap + LOWEST_ADDRESS; gap *= 2) {
        word hint = (module->start - gap) / page * page;
        void *memory =
            sys_map((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (!memory || (word)memory - (module->start - JUMP_REACH) < 2 * (word)JUMP_REACH)
            return memory;
        SYS(munmap, memory, size);
    }
    return NULL;
}

/* Gives the pages from a segment's first entry to its last the segment's own protection, and
 * `extra_access`. Returns 0 or a negative error number. Refused entries count too, so that the
 * pages which are protected again are those that were made writable. */
static long protect_segment(const struct module *module, const Elf64_Phdr *segment,
                            int extra_access, word page)
{
    word start = module->bias + segment->p_vaddr;
    word end = start + segment->p_memsz;
    word low = end;
    word high = start;
    EACH_HOOK(hook) {
        if (!takes_entry_route(hook, module) || hook->address < start || hook->address >= end)
            continue;
        low = LESSER(low, hook->address);
        high = GREATER(high, hook->address + hook->prologue->skipped + JUMP_SIZE);
    }
    if (low >= high)
        return 0;
    int protection =
        module_protection(module, low) | PROT_READ | extra_protection(module->properties);
    low = low / page * page;
    return SYS(mprotect, low, round_up(LESSER(high, end), page) - low, protection | extra_access);
}

/* A module may have several segments of code, with its data between them. An optimiser such as BOLT
 * leaves a program so. */
static long protect_code(const struct module *module, int extra_access, word page)
{
    long error = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        long result = protect_segment(module, segment, extra_access, page);
        if (result)
            error = result;
    }
    return error;
}

/* What can be said against patching a function without reading its code. */
static enum refusal check_place(const struct module *module, const struct hook *hook)
{
    if (module->has_text_relocations)
        return REFUSAL_REWRITTEN;
    if (hook->prologue->refusal)
        return hook->prologue->refusal;
    return module_protection(module, hook->address) & PROT_EXEC ? REFUSAL_NONE : REFUSAL_NOT_CODE;
}

/* Has the kernel copy each entry's page, by a write that changes nothing. If the code were read
 * first, the kernel would map the file's page and its neighbours, and then have to replace it. */
static void copy_pages(const struct module *module)
{
    EACH_HOOK(hook) {
        if (is_wanted(hook, module))
            __atomic_fetch_or((volatile uint8_t *)hook->address, 0, __ATOMIC_RELAXED);
    }
}

static void build_all(const struct module *module, struct trampoline *next)
{
    EACH_HOOK(hook) {
        if (!is_wanted(hook, module))
            continue;
        hook->refusal = module_check_code(module, hook->address, hook->prologue);
        if (!hook->refusal)
            hook->refusal = trampoline_build(next, (uint8_t *)hook->address, hook->prologue, hook);
        if (!hook->refusal)
            next++;
    }
}

static void connect_all(const struct module *module, struct trampoline *next)
{
    EACH_HOOK(hook) {
        if (!is_wanted(hook, module))
            continue;
        hook->real = (function *)next->original;
        trampoline_connect(next++, (uint8_t *)hook->address + hook->prologue->skipped);
    }
}

enum obstacle entries_patch(struct module *module)
{
    size_t count = 0;
    EACH_HOOK(hook) {
        if (is_wanted(hook, module))
            hook->refusal = check_place(module, hook);
        count += is_wanted(hook, module);
    }
    if (!count)
        return OBSTACLE_NONE;
    word page = getauxval(AT_PAGESZ);
    size_t size = round_up(count * sizeof(struct trampoline), page);
    struct trampoline *trampolines = map_near(module, size, page);
    if (!trampolines)
        return OBSTACLE_CODE_READ_ONLY;
    module->trampolines = (struct span){(uint8_t *)trampolines, size};

    /* The code stays executable while it is written to, because it may be libc's. */
    long error = protect_code(module, PROT_WRITE, page);
    if (!error) {
        copy_pages(module);
        build_all(module, trampolines);
        error = SYS(mprotect, trampolines, size, PROT_READ | PROT_EXEC);
    }
    if (error)
        entries_release(module);
    else
        connect_all(module, trampolines);
    protect_code(module, 0, page); /* as it was */
    return error ? OBSTACLE_CODE_READ_ONLY : OBSTACLE_NONE;
}

void entries_release(struct module *module)
{
    if (module->trampolines.bytes)
        SYS(munmap, module->trampolines.bytes, module->trampolines.size);
    module->trampolines = (struct span){0};
}
