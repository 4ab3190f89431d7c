#include "sampler/code_files.h"

#include "base/sort.h"
#include "base/sys.h"
#include "base/text.h"
#include "survey/elf.h"
#include "survey/survey.h"
#include "survey/unwind_index.h"

enum {
    LONGEST_JUMPING_FUNCTION = 64 /* bytes */
};

struct code_range {
    uint64_t start;
    uint64_t size;
};

struct code_file {
    char *path;
    struct elf elf;
    struct elf_symbols symbols;
    ARRAY(const Elf64_Sym *) functions; /* by address */
    ARRAY(Elf64_Sym) aliases;           /* see name_jump_targets() */
    struct code_range fortran_io;       /* see find_fortran_io() */
    struct code_range callbacks;        /* CALLBACK_SECTION */
    byte_array own_unwind_tables;       /* see make_unwind_tables() */
    ARRAY(struct code_facts) facts;
    struct map fact_slots;
};

static struct sort_key address_of(const void *item, const void *unused)
{
    (void)unused;
    const Elf64_Sym *symbol = *(const Elf64_Sym *const *)item;
    return (struct sort_key){{~symbol->st_value}}; /* the lowest first */
}

/* glibc's vsnprintf, strtod and their kin only jump to functions that it does not export, and so
 * leave no name on the stack. Each such function is given the name of the one that jumps to it. */
static void name_jump_targets(struct code_file *file)
{
    struct function_index index = elf_function_index(&file->elf);
    EACH(function, file->functions) {
        Elf64_Sym symbol = **function;
        if (symbol.st_size > LONGEST_JUMPING_FUNCTION ||
            !matches_any("*printf* *strto?* *scanf", ' ',
                         span_string(file->symbols.names, symbol.st_name)))
            continue;
        struct span code = elf_at(&file->elf, symbol.st_value);
        for (size_t at = 0; at + JUMP_SIZE <= LESSER(code.size, symbol.st_size); at++) {
            uint64_t target = processor_jump_target(code.bytes + at, symbol.st_value + at);
            struct function_bounds bounds =
                function_bounds(&index, function_number(&index, target));
            if (target && bounds.address == target)
                APPEND(file->aliases,
                       (Elf64_Sym){symbol.st_name, .st_value = target, .st_size = bounds.size});
        }
    }
    EACH(alias, file->aliases)
        APPEND(file->functions, alias);
}

/* libgfortran's functions for I/O statements also end in jumps, partly through pointers. Its source
 * files for I/O are linked one after another, so all the code between those functions is for such
 * statements. That includes the ones on strings. */
static void find_fortran_io(struct code_file *file)
{
    EACH(function, file->functions) {
        const Elf64_Sym *symbol = *function;
        if (!matches_any("_gfortran_st_* _gfortran_transfer_*", ' ',
                         span_string(file->symbols.names, symbol->st_name)))
            continue;
        if (!file->fortran_io.start)
            file->fortran_io.start = symbol->st_value;
        file->fortran_io.size = symbol->st_value + symbol->st_size - file->fortran_io.start;
    }
}

/* For a fully static program, which has no index of its unwind entries. Makes one in which address
 * 0 is the index's own start, and puts a copy of the entries behind it. */
static byte_array make_unwind_tables(const struct elf *elf)
{
    struct span section = elf_section(elf, ".eh_frame");
    unwind_entries entries = {0};
    list_unwind_entries(&entries, elf, 0);
    if (!entries.count)
        return (byte_array){0};
    uint64_t distance = unwind_index_size(entries.count) - elf_address_of(elf, section.bytes);
    EACH(entry, entries)
        entry->entry += distance;
    byte_array tables = make_unwind_index(entries, 0);
    append_bytes(&tables, section.bytes, section.size);
    free(entries.items);
    return tables;
}

static void open_file(struct code_file *file)
{
    if (elf_open(&file->elf, file->path) != ELF_SOUND) {
        elf_close(&file->elf);
        file->elf = (struct elf){0};
        return;
    }
    file->symbols = elf_symbols(&file->elf, SHT_SYMTAB);
    if (!file->symbols.count)
        file->symbols = elf_symbols(&file->elf, SHT_DYNSYM);
    for (size_t i = 0; i < file->symbols.count; i++) {
        const Elf64_Sym *symbol = &file->symbols.items[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
            APPEND(file->functions, symbol);
    }
    if (file->functions.count && !elf_segment(&file->elf, PT_GNU_EH_FRAME))
        file->own_unwind_tables = make_unwind_tables(&file->elf);
    struct span callbacks = elf_section(&file->elf, CALLBACK_SECTION);
    if (callbacks.size)
        file->callbacks =
            (struct code_range){elf_address_of(&file->elf, callbacks.bytes), callbacks.size};
    if (is_c_library(file->path))
        name_jump_targets(file);
    SORT_BY_KEY(file->functions, address_of);
    if (starts_with(base_name(file->path), "libgfortran"))
        find_fortran_io(file);
}

/* A program that is replaced in place keeps its path and its inode, and is still another file. */
struct code_file *code_file_for(struct code_files *files, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    uint64_t version = hash_pair(status.st_ino, nanoseconds_of(status.st_ctim));
    size_t slot = map_get(&files->slots, version, path);
    if (slot != MAP_ABSENT)
        return files->files.items[slot];
    struct code_file *file = allocate(1, sizeof *file);
    file->path = copy_text(path);
    open_file(file);
    map_intern(&files->slots, version, file->path, files->files.count);
    APPEND(files->files, file);
    return file;
}

bool code_file_has_names(const struct code_file *file)
{
    return file->functions.count && activities_of_code(file->path, "") != IN_RUNTIME;
}

/* A function may have several names, and any of them may be the known one. */
static activity_set activities_at(const struct code_file *file, uint64_t address)
{
    if (address - file->callbacks.start < file->callbacks.size)
        return CALLS_BACK;
    if (address - file->fortran_io.start < file->fortran_io.size)
        return DOING(BINDING);
    size_t after = 0;
    for (size_t high = file->functions.count; after < high;) {
        size_t middle = (after + high) / 2;
        if (file->functions.items[middle]->st_value <= address)
            after = middle + 1;
        else
            high = middle;
    }
    activity_set set = 0;
    bool has_name = false;
    while (after-- > 0) {
        const Elf64_Sym *symbol = file->functions.items[after];
        if (address - symbol->st_value >= symbol->st_size)
            break;
        set |= activities_of_code(file->path, span_string(file->symbols.names, symbol->st_name));
        has_name = true;
    }
    return has_name ? set : activities_of_code(file->path, "");
}

static bool find_rules(const struct code_file *file, uint64_t address, struct unwind_rules *rules)
{
    const uint8_t *own = file->own_unwind_tables.items;
    if (own)
        return unwind_rules_at(own, (uintptr_t)own + address, rules);
    const struct elf *elf = &file->elf;
    struct function_index index = elf_function_index(elf);
    size_t number = function_number(&index, address);
    if (number == SIZE_MAX || !function_bounds(&index, number).size)
        return false;
    /* The tables refer to each other by their distances in memory, which are the distances in the
     * file only within one segment. */
    int32_t to_entries = 0;
    memcpy(&to_entries, index.bytes.bytes + sizeof to_entries, sizeof to_entries);
    to_entries += (int32_t)sizeof to_entries;
    if (elf_at(elf, index.address + (uint64_t)to_entries).bytes != index.bytes.bytes + to_entries)
        return false;
    return unwind_rules_at(index.bytes.bytes,
                           (uintptr_t)index.bytes.bytes + address - index.address, rules);
}

static struct code_facts learn_facts(struct code_file *file, uint64_t offset)
{
    struct code_facts facts = {0};
    for (size_t i = 0; i < file->elf.segment_count; i++) {
        const Elf64_Phdr *segment = &file->elf.segments[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_offset >= segment->p_filesz)
            continue;
        uint64_t address = offset - segment->p_offset + segment->p_vaddr;
        facts.activities = activities_at(file, address);
        facts.has_rules = find_rules(file, address, &facts.rules);
    }
    return facts;
}

struct code_facts code_facts_at(struct code_file *file, uint64_t offset)
{
    size_t slot = map_intern(&file->fact_slots, offset, "", file->facts.count);
    if (slot == file->facts.count) {
        struct code_facts facts = learn_facts(file, offset);
        APPEND(file->facts, facts);
    }
    return file->facts.items[slot];
}
