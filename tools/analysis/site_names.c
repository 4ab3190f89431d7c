/* Naming call sites, on the host and at the time that their modules are still there. */
#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "survey/debug_file.h"
#include "survey/survey.h"
#include "tools/analysis/binary.h"

#include <inttypes.h>

#ifdef IOLEDGER_HAS_LIBDW
#include <dwarf.h>
#include <elfutils/libdw.h>
#endif

struct named_module {
    struct elf elf; /* the module, or its debug file */
    uint64_t changed;
    void *dwarf;
};

struct site_name {
    const char *function;
    const char *source;
};

/* Kept until the program ends: every rank has the same sites. */
static struct {
    ARRAY(struct named_module) modules;
    ARRAY(struct site_name) names;
    struct map module_slots;
    struct map name_slots;
    text_pool texts;
} cache;

#ifdef IOLEDGER_HAS_LIBDW
static void *open_dwarf(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Dwarf *dwarf = fd >= 0 ? dwarf_begin(fd, DWARF_C_READ) : NULL;
    if (!dwarf && fd >= 0)
        SYS(close, fd);
    return dwarf;
}

/* Some compilers write no table of address ranges. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    size_t header_size = 0;
    for (Dwarf_Off at = 0, next = 0;
         dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        if (dwarf_offdie(dwarf, at + header_size, unit) && dwarf_haspc(unit, address) > 0)
            return true;
    }
    return false;
}

static void read_dwarf(Dwarf *dwarf, uint64_t address, struct site_name *name)
{
    Dwarf_Die unit;
    if (!dwarf || !find_unit(dwarf, address, &unit))
        return;
    int number = 0;
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    const char *file =
        line && dwarf_lineno(line, &number) == 0 ? dwarf_linesrc(line, NULL, NULL) : NULL;
    if (file)
        name->source = pool_format(&cache.texts, "%s:%d", file, number);
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(&unit, address, &scopes);
    for (int i = 0; i < count; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
            dwarf_diename(&scopes[i])) {
            name->function = dwarf_diename(&scopes[i]);
            break;
        }
    }
    free(scopes);
}
#endif

static struct named_module open_module(const char *path)
{
    struct named_module module = {.changed = UINT64_MAX};
    struct stat status;
    if (stat(path, &status) != 0 || elf_open(&module.elf, path) != ELF_SOUND)
        return module;
    module.changed =
        (uint64_t)status.st_mtim.tv_sec * NANOSECONDS + (uint64_t)status.st_mtim.tv_nsec;
    /* libc's debug information takes long to unpack, and tells the user nothing. */
    char debug_path[1024];
    struct text found = TEXT_IN(debug_path);
    struct elf debug;
    if (!is_c_library(path) && !elf_section(&module.elf, ".debug_line").size &&
        debug_file_open(&debug, &module.elf, path, getenv("IOLEDGER_SYMBOLS"), &found)) {
        elf_close(&module.elf);
        module.elf = debug;
        path = debug_path;
    }
#ifdef IOLEDGER_HAS_LIBDW
    if (elf_section(&module.elf, ".debug_line").size)
        module.dwarf = open_dwarf(path);
#endif
    return module;
}

static const char *symbol_at(struct elf_symbols symbols, uint64_t return_address)
{
    for (size_t i = 0; i < symbols.count; i++) {
        const Elf64_Sym *symbol = &symbols.items[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            return_address - 1 - symbol->st_value < symbol->st_size)
            return pool_format(&cache.texts, "%s+0x%" PRIx64,
                               span_string(symbols.names, symbol->st_name),
                               return_address - symbol->st_value);
    }
    return NULL;
}

static struct site_name look_up(const struct named_module *module, uint64_t return_address)
{
    struct site_name name = {symbol_at(elf_symbols(&module->elf, SHT_SYMTAB), return_address), ""};
    name.function = name.function
                        ? name.function
                        : symbol_at(elf_symbols(&module->elf, SHT_DYNSYM), return_address);
    name.function = name.function ? name.function : "";
#ifdef IOLEDGER_HAS_LIBDW
    read_dwarf(module->dwarf, return_address - 1, &name);
#endif
    return name;
}

void name_site(struct site_row *site, uint64_t started)
{
    /* A file server's clock may be a little ahead of this host's. */
    const uint64_t clock_skew = NANOSECONDS / 100;
    size_t slot = map_get(&cache.module_slots, 0, site->module.text);
    if (slot == MAP_ABSENT) {
        slot = map_intern(&cache.module_slots, 0,
                          pool_format(&cache.texts, "%s", site->module.text), cache.modules.count);
        APPEND(cache.modules, open_module(site->module.text));
    }
    const struct named_module *module = &cache.modules.items[slot];
    if (module->changed > started + clock_skew)
        return;
    size_t name =
        map_intern(&cache.name_slots, hash_pair(slot, site->address), "", cache.names.count);
    if (name == cache.names.count)
        APPEND(cache.names, look_up(module, site->address));
    site->function.text = cache.names.items[name].function;
    site->source.text = cache.names.items[name].source;
}
