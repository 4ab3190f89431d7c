#include "runtime/attach/module.h"

#include "base/sys.h"
#include "base/text.h"

#include <sys/auxv.h>

enum {
    VERSION_HIDDEN = 0x8000,
    PROPERTY_SEGMENT = 0x6474e553, /* PT_GNU_PROPERTY */
};

struct module *modules;

static const Elf64_Dyn *dynamic_entry(const struct module *module, int64_t tag)
{
    for (const Elf64_Dyn *entry = module->dynamic; entry && entry->d_tag; entry++) {
        if (entry->d_tag == tag)
            return entry;
    }
    return NULL;
}

static uint64_t dynamic_value(const struct module *module, int64_t tag)
{
    const Elf64_Dyn *entry = dynamic_entry(module, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* The address in a dynamic entry. The loader adds the bias to some entries, and not to others. */
static const void *dynamic_pointer(const struct module *module, int64_t tag)
{
    word value = dynamic_value(module, tag);
    return (const void *)(value && value < module->start ? value + module->bias : value);
}

const char *module_describe(struct module *module, const struct dl_phdr_info *loaded)
{
    module->bias = loaded->dlpi_addr;
    module->segments = loaded->dlpi_phdr;
    module->segment_count = loaded->dlpi_phnum;
    module->start = UINTPTR_MAX;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        word start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            module->dynamic = (const Elf64_Dyn *)start;
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->unwind_index = (const void *)start;
        if (segment->p_type == PROPERTY_SEGMENT)
            module->properties = (struct span){(const uint8_t *)start, segment->p_memsz};
        if (segment->p_type == PT_LOAD) {
            module->start = LESSER(module->start, start);
            module->end = GREATER(module->end, start + segment->p_memsz);
        }
    }
    module->strings = dynamic_pointer(module, DT_STRTAB);
    module->symbols = dynamic_pointer(module, DT_SYMTAB);
    module->gnu_hash = dynamic_pointer(module, DT_GNU_HASH);
    module->old_hash = dynamic_pointer(module, DT_HASH);
    module->versions = dynamic_pointer(module, DT_VERSYM);
    module->versions_defined = dynamic_pointer(module, DT_VERDEF);
    module->versions_needed = dynamic_pointer(module, DT_VERNEED);
    module->relocations[0] =
        (struct relocations){dynamic_pointer(module, DT_JMPREL),
                             dynamic_value(module, DT_PLTRELSZ) / sizeof(Elf64_Rela)};
    /* The relative relocations are skipped: they come first, are many, and name no symbol. */
    size_t relative = dynamic_value(module, DT_RELACOUNT);
    const Elf64_Rela *others = dynamic_pointer(module, DT_RELA);
    module->relocations[1] =
        (struct relocations){others ? others + relative : NULL,
                             dynamic_value(module, DT_RELASZ) / sizeof(Elf64_Rela) - relative};
    module->has_text_relocations =
        dynamic_entry(module, DT_TEXTREL) || (dynamic_value(module, DT_FLAGS) & DF_TEXTREL);
    if (!dynamic_entry(module, DT_SONAME))
        return base_name(module->path);
    return module->strings + dynamic_value(module, DT_SONAME);
}

const struct module *module_at(word address)
{
    for (const struct module *module = modules; module; module = module->next) {
        if (module->is_loaded && address >= module->start && address < module->end)
            return module;
    }
    return NULL;
}

bool module_imports(const struct module *module, const char *prefix)
{
    /* The imports are the symbols before those that GNU's hash table covers, which are
     * definitions. */
    size_t count = 0;
    if (module->gnu_hash)
        count = module->gnu_hash[1];
    else if (module->old_hash)
        count = module->old_hash[1];
    for (size_t i = 1; i < count; i++) {
        const char *name = module->strings + module->symbols[i].st_name;
        if (module->symbols[i].st_shndx == SHN_UNDEF && *name == *prefix &&
            starts_with(name, prefix))
            return true;
    }
    return false;
}

/* The hash of the symbol version that one of the module's imports asks for, or 0 for any. */
static uint32_t version_needed(const struct module *module, size_t symbol)
{
    unsigned index = module->versions ? module->versions[symbol] & ~(unsigned)VERSION_HIDDEN : 0;
    for (const uint8_t *at = module->versions_needed; at;) {
        const Elf64_Verneed *file = (const Elf64_Verneed *)at;
        const uint8_t *item = at + file->vn_aux;
        for (unsigned i = 0; i < file->vn_cnt; i++) {
            const Elf64_Vernaux *version = (const Elf64_Vernaux *)item;
            if (version->vna_other == index)
                return version->vna_hash;
            item += version->vna_next;
        }
        at = file->vn_next ? at + file->vn_next : NULL;
    }
    return 0;
}

static bool has_version(const struct module *module, size_t symbol, uint32_t wanted)
{
    unsigned index = module->versions ? module->versions[symbol] : 0;
    if (!wanted || index <= VER_NDX_GLOBAL)
        return !(index & VERSION_HIDDEN);
    for (const uint8_t *at = module->versions_defined; at;) {
        const Elf64_Verdef *version = (const Elf64_Verdef *)at;
        if (version->vd_ndx == (index & ~(unsigned)VERSION_HIDDEN))
            return version->vd_hash == wanted;
        at = version->vd_next ? at + version->vd_next : NULL;
    }
    return false;
}

static bool defines(const struct module *module, size_t index, const char *name, uint32_t version)
{
    const Elf64_Sym *symbol = &module->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && same_text(module->strings + symbol->st_name, name) &&
           has_version(module, index, version);
}

static const Elf64_Sym *exported_symbol(const struct module *module, const char *name,
                                        uint32_t version)
{
    size_t index = 1;
    if (module->gnu_hash) {
        uint32_t hash = 5381;
        for (const char *letter = name; *letter; letter++)
            hash = hash * 33 + (uint8_t)*letter;
        const uint32_t *table = module->gnu_hash;
        const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
        const uint32_t *chains = buckets + table[0] - table[1];
        index = buckets[hash % table[0]];
        while (index && !defines(module, index, name, version))
            index = chains[index] & 1 ? 0 : index + 1;
    } else {
        size_t count = module->old_hash ? module->old_hash[1] : 0;
        while (index < count && !defines(module, index, name, version))
            index++;
        if (index >= count)
            return NULL;
    }
    return index ? &module->symbols[index] : NULL;
}

static word exported_address(const struct module *module, const char *name, uint32_t version)
{
    const Elf64_Sym *symbol = exported_symbol(module, name, version);
    return symbol ? module->bias + symbol->st_value : 0;
}

static bool needs(const struct module *module, const struct module *library)
{
    for (const Elf64_Dyn *entry = module->dynamic; entry->d_tag; entry++) {
        if (entry->d_tag == DT_NEEDED &&
            same_text(module->strings + entry->d_un.d_val, library->soname))
            return true;
    }
    return module == library;
}

word module_resolve(const struct module *module, size_t symbol)
{
    const char *name = module->strings + module->symbols[symbol].st_name;
    uint32_t version = version_needed(module, symbol);
    word only = 0;
    word needed = 0;
    unsigned candidates = 0;
    for (const struct module *other = modules; other; other = other->next) {
        word address = other->is_loaded ? exported_address(other, name, version) : 0;
        if (!address)
            continue;
        if (other->is_from_start)
            return address;
        only = address;
        candidates++;
        if (!needed && needs(module, other))
            needed = address;
    }
    return candidates == 1 ? only : needed;
}

word module_find(const struct module *module, const char *name)
{
    return exported_address(module, name, 0);
}

word module_find_needed(const struct module *module, const char *name)
{
    word address = 0;
    for (const struct module *other = modules; other && !address; other = other->next) {
        if (module->dynamic && needs(module, other))
            address = exported_address(other, name, 0);
    }
    return address;
}

word module_function_for(const struct module *library, const struct module *importer, size_t symbol)
{
    const Elf64_Sym *found =
        exported_symbol(library, importer->strings + importer->symbols[symbol].st_name,
                        version_needed(importer, symbol));
    return found && ELF64_ST_TYPE(found->st_info) == STT_FUNC ? library->bias + found->st_value : 0;
}

enum refusal module_check_code(const struct module *module, word address,
                               const struct prologue *prologue)
{
    if (!(module_protection(module, address) & PROT_EXEC) ||
        !(module_protection(module, address + prologue->extent - 1) & PROT_EXEC))
        return REFUSAL_NOT_CODE;
    if (fingerprint((void *)address, prologue->extent) != prologue->fingerprint)
        return REFUSAL_CHANGED;
    return REFUSAL_NONE;
}

int module_protection(const struct module *module, word address)
{
    static word page;
    if (!page)
        page = getauxval(AT_PAGESZ);
    int protection = PROT_NONE;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        word start = module->bias + segment->p_vaddr;
        word end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= start / page * page &&
            address < end / page * page)
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                         (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}
