#include "runtime/attach/imports.h"

#include "base/sys.h"
#include "runtime/attach/hooks.h"

#include <sys/auxv.h>

static void store(const struct module *module, word *slot, word value)
{
    int protection = module_protection(module, (word)slot);
    word page_size = getauxval(AT_PAGESZ);
    word page = (word)slot / page_size * page_size;
    if (protection & PROT_WRITE) {
        __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    } else if (protection == PROT_READ &&
               SYS(mprotect, page, page_size, PROT_READ | PROT_WRITE) == 0) {
        __atomic_store_n(slot, value, __ATOMIC_RELEASE);
        SYS(mprotect, page, page_size, protection);
    }
}

/* Going by where a slot leads, not by its name, leaves other tools' wrappers in the chain. */
static void rebind(const struct module *module, const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    size_t symbol = ELF64_R_SYM(relocation->r_info);
    bool may_be_lazy = type == PROCESSOR_JUMP_SLOT;
    if (!may_be_lazy && type != PROCESSOR_GLOBAL_DATA && type != PROCESSOR_ADDRESS)
        return;
    if (catalog_find(module->strings + module->symbols[symbol].st_name) == NAMES ||
        relocation->r_offset % sizeof(word))
        return;

    word *slot = (word *)(module->bias + relocation->r_offset);
    struct hook *hook = hook_at(*slot);
    if (!hook && may_be_lazy && *slot >= module->start && *slot < module->end)
        hook = hook_at(module_resolve(module, symbol));
    if (hook && hook->by_imports)
        store(module, slot, hook_stub(hook));
}

void imports_rebind(const struct module *module)
{
    for (size_t table = 0; table < COUNT_OF(module->relocations); table++) {
        for (size_t i = 0; i < module->relocations[table].count; i++)
            rebind(module, &module->relocations[table].items[i]);
    }
}
