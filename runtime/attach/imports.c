#include "runtime/attach/imports.h"

#include "base/sys.h"
#include "base/text.h"
#include "runtime/attach/hooks.h"

#include <sys/auxv.h>

/* This symbol is weak, so that a static link need not provide it. */
#pragma weak _r_debug

/* Writes an import slot, lifting the loader's write protection for the moment if need be. */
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

/* Rebinds one slot if it leads to a hooked function. Going by where the slot leads, and not by its
 * name alone, leaves other tools' wrappers in the chain. */
static void rebind(const struct module *module, const Elf64_Rela *relocation,
                   bool (*may_be_hooked)(const char *name))
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    size_t symbol = ELF64_R_SYM(relocation->r_info);
    bool may_be_lazy = type == PROCESSOR_JUMP_SLOT;
    if (!may_be_lazy && type != PROCESSOR_GLOBAL_DATA && type != PROCESSOR_ADDRESS)
        return;
    const char *name = module->strings + module->symbols[symbol].st_name;
    if (!may_be_hooked(name) || relocation->r_offset % sizeof(word))
        return;

    word *slot = (word *)(module->bias + relocation->r_offset);
    struct hook *hook = hook_at(*slot);
    if (!hook && may_be_lazy && *slot >= module->start && *slot < module->end)
        hook = hook_at(module_resolve(module, symbol));
    if (hook && hook->by_imports)
        store(module, slot, hook_stub(hook));
}

void imports_rebind(const struct module *module, bool (*may_be_hooked)(const char *name))
{
    /* UCX follows its own slot for mmap to the library that it will patch, which has to be libc. */
    if (starts_with(module->soname, "libucm."))
        return;
    for (size_t table = 0; table < COUNT_OF(module->relocations); table++) {
        for (size_t i = 0; i < module->relocations[table].count; i++)
            rebind(module, &module->relocations[table].items[i], may_be_hooked);
    }
}

/* Describes the shared library whose ELF header, which is its first page, is mapped at `header`. */
static struct module module_with_header(word header, const char *path)
{
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)header;
    struct module module = {.path = path};
    module_describe(&module, &(struct dl_phdr_info){header, path,
                                                    (const Elf64_Phdr *)(header + elf->e_phoff),
                                                    elf->e_phnum});
    return module;
}

static void bind_to(const struct module *self, const struct module *library)
{
    for (size_t table = 0; table < COUNT_OF(self->relocations); table++) {
        for (size_t i = 0; i < self->relocations[table].count; i++) {
            const Elf64_Rela *relocation = &self->relocations[table].items[i];
            size_t symbol = ELF64_R_SYM(relocation->r_info);
            word address = symbol ? module_function_for(library, self, symbol) : 0;
            if (address)
                *(word *)(self->bias + relocation->r_offset) = address;
        }
    }
}

void imports_bind_own(void)
{
    // NOLINTNEXTLINE(bugprone-reserved-identifier)
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    struct module self = module_with_header((word)__ehdr_start, "");
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (map->l_addr && matches_any("libc.so.* libdl.so.* libpthread.so.* ld-linux*", ' ',
                                       base_name(map->l_name))) {
            struct module library = module_with_header(map->l_addr, map->l_name);
            bind_to(&self, &library);
        }
    }
}
