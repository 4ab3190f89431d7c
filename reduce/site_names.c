#include "reduce/site_names.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "reduce/debug_info.h"
#include "reduce/kept_names.h"
#include "survey/debug_file.h"
#include "survey/plan.h"
#include "survey/survey.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    WORTH_KEEPING = 128 << 10 /* a smaller file's DWARF is soon read */
};

struct named_module {
    const char *path;
    struct elf elf;   /* the module, or its debug file */
    uint64_t changed; /* when the module last changed; UINT64_MAX if it cannot be read */
    /* The file with its DWARF, until an address is met that `kept` lacks; then, or if there is no
     * such file, NULL. */
    const char *unread_dwarf;
    uint64_t dwarf_stamp;
    struct Dwarf *dwarf;
    struct kept_names kept;
};

/* The modules and names that have been looked up. They are kept until the program ends, because
 * every rank has the same sites. */
static struct {
    ARRAY(struct named_module) modules;
    ARRAY(name_list) names;
    struct map module_slots;  /* by a file's stamp and path */
    struct map process_slots; /* the same, by a process's start and the path */
    struct map name_slots;
    text_store texts;
    const char *plan_directory; /* NULL if no names are kept */
} cache;

/* From the C++ library. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

/* Cuts the result type, the template arguments and the parameters out of a C++ name. */
static void shorten(char *name)
{
    char *out = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (starts_with(at, "(anonymous namespace)::")) {
            at += strlen("(anonymous namespace):");
        } else if (!depth && starts_with(at, "operator")) {
            size_t length =
                starts_with(at, "operator()") ? strlen("operator()") : strcspn(at, "( ");
            out = (char *)memmove(out, at, length) + length;
            break;
        } else if (strchr("<([", *at) || strchr(">)]", *at)) {
            depth += strchr("<([", *at) ? 1 : -1;
        } else if (!depth && *at == ' ') {
            if (starts_with(at, " const::"))
                at += strlen("const");
            else if (at[-1] == ')')
                break;
            else
                out = name;
        } else if (!depth) {
            *out++ = *at;
        }
    }
    *out = '\0';
}

const char *readable_name(text_store *texts, const char *symbol)
{
    char *demangled = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    if (demangled) {
        shorten(demangled);
        return keep_text(texts, demangled);
    }
    const char *procedure = starts_with(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    if (!procedure)
        return symbol;
    /* gfortran names a module's procedure __MODULE_MOD_PROCEDURE. */
    return format_in(texts, "%.*s::%s", (int)(procedure - symbol - 2), symbol + 2,
                     procedure + strlen("_MOD_"));
}

static void note_dwarf(struct named_module *module, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    module->unread_dwarf = format_in(&cache.texts, "%s", path);
    module->dwarf_stamp = file_stamp(&status);
    if (cache.plan_directory && status.st_size >= WORTH_KEEPING)
        module->kept = kept_names_open(cache.plan_directory, path, &status);
}

/* The job may have replaced the file since note_dwarf(), and it is then not read. No descriptor is
 * kept, because a job may run thousands of programs. */
static void open_dwarf(struct named_module *module)
{
    struct stat status;
    int fd = open(module->unread_dwarf, O_RDONLY | O_CLOEXEC);
    module->unread_dwarf = NULL;
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && file_stamp(&status) == module->dwarf_stamp)
        module->dwarf = debug_info_open(fd);
    close(fd);
}

static struct named_module open_module(const char *path, const struct stat *status)
{
    struct named_module module = {format_in(&cache.texts, "%s", path), .changed = UINT64_MAX};
    if (!S_ISREG(status->st_mode) || elf_open(&module.elf, path) != ELF_SOUND)
        return module;
    /* `cp -p`, `mv` and `tar` put a file in place with its old time of modification. */
    module.changed = GREATER(nanoseconds_of(status->st_mtim), nanoseconds_of(status->st_ctim));
    /* conda's Python has debug information, which takes over 100 ms to read. The user's lines are
     * the script's, so the interpreter's own code is named only by its symbols. */
    if (matches_any("python python? python?.* libpython?.*", ' ', base_name(path)))
        return module;
    /* libc's debug information takes long to unpack, and tells the user nothing. */
    char debug_path[1024];
    struct text found = TEXT_IN(debug_path);
    struct elf debug;
    bool needs_debug_file = !is_c_library(path) && !elf_section(&module.elf, ".debug_line").size;
    if (needs_debug_file &&
        debug_file_open(&debug, &module.elf, path, getenv("IOLEDGER_SYMBOLS"), &found)) {
        elf_close(&module.elf);
        module.elf = debug;
        path = debug_path;
    }
    if (elf_section(&module.elf, ".debug_line").size)
        note_dwarf(&module, path);
    return module;
}

/* The module's place in the cache. A job may build a program again between two of its runs, so the
 * file is looked at once for each process. */
static size_t find_module(const char *path, uint64_t started)
{
    size_t slot = map_get(&cache.process_slots, started, path);
    if (slot != MAP_ABSENT)
        return slot;
    struct stat status = {0};
    stat(path, &status);
    slot = map_get(&cache.module_slots, file_stamp(&status), path);
    if (slot == MAP_ABSENT) {
        slot = cache.modules.count;
        APPEND(cache.modules, open_module(path, &status));
        map_intern(&cache.module_slots, file_stamp(&status), cache.modules.items[slot].path, slot);
    }
    return map_intern(&cache.process_slots, started, cache.modules.items[slot].path, slot);
}

static const char *symbol_at(struct elf_symbols symbols, uint64_t return_address)
{
    for (size_t i = 0; i < symbols.count; i++) {
        const Elf64_Sym *symbol = &symbols.items[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            return_address - 1 - symbol->st_value < symbol->st_size)
            return format_in(
                &cache.texts, "%s+0x%" PRIx64,
                readable_name(&cache.texts, span_string(symbols.names, symbol->st_name)),
                return_address - symbol->st_value);
    }
    return NULL;
}

static void add_names_from_dwarf(struct named_module *module, uint64_t address, const char *symbol,
                                 name_list *names)
{
    if (kept_names_find(&module->kept, address, names, &cache.texts))
        return;
    if (module->unread_dwarf)
        open_dwarf(module);
    if (module->dwarf && debug_info_read(module->dwarf, address, symbol, names))
        kept_names_add(&module->kept, address, *names);
}

static name_list look_up(struct named_module *module, uint64_t return_address)
{
    name_list names = {0};
    const char *symbol = symbol_at(elf_symbols(&module->elf, SHT_SYMTAB), return_address);
    if (!symbol)
        symbol = symbol_at(elf_symbols(&module->elf, SHT_DYNSYM), return_address);
    if (!symbol)
        symbol = "";
    add_names_from_dwarf(module, return_address - 1, symbol, &names);
    if (!names.count)
        APPEND(names, (struct site_name){symbol, ""});
    return names;
}

void name_frame(frame_list *named, const struct frame_row *frame, uint64_t started)
{
    /* A file server's clock may be a little ahead of this host's. */
    const uint64_t clock_skew = NANOSECONDS / 100;
    size_t slot = find_module(frame->module.text, started);
    struct named_module *module = &cache.modules.items[slot];
    if (module->changed > started + clock_skew) {
        APPEND(*named, *frame);
        return;
    }
    size_t known =
        map_intern(&cache.name_slots, hash_pair(slot, frame->address), "", cache.names.count);
    if (known == cache.names.count)
        APPEND(cache.names, look_up(module, frame->address));
    EACH(name, cache.names.items[known]) {
        APPEND(*named, *frame);
        named->items[named->count - 1].function.text = name->function;
        named->items[named->count - 1].source.text = name->source;
    }
}

void site_names_keep_in(const char *plan_directory)
{
    cache.plan_directory = format_in(&cache.texts, "%s", plan_directory);
}

void site_names_save(void)
{
    EACH(module, cache.modules)
        kept_names_save(&module->kept);
}
