#include "survey/survey.h"

#include "base/sys.h"
#include "survey/debug_file.h"

const struct definition *survey_find(const struct survey *survey, enum name name)
{
    for (size_t i = 0; i < survey->count; i++) {
        if (survey->definitions[i].name == name)
            return &survey->definitions[i];
    }
    return NULL;
}

bool is_c_library(const char *name)
{
    return matches_any("libc.so.6 libpthread.so.0 libdl.so.2 librt.so.1", ' ', base_name(name));
}

enum route survey_route(const struct survey *survey, enum layer layer, enum obstacle to_patching,
                        enum obstacle *obstacle)
{
    static const enum name telling[LAYERS] = {NAME_write, NAME_PMPI_File_open, NAME_H5open};
    *obstacle = survey->layers[layer].obstacle ? survey->layers[layer].obstacle : to_patching;
    if (survey->layers[layer].obstacle)
        return ROUTE_NONE;
    if (!to_patching)
        return survey->is_relinked ? ROUTE_LINK_TIME : ROUTE_ENTRY;
    /* Calls inside one module pass no import slot. */
    const struct definition *definition = survey_find(survey, telling[layer]);
    return survey->is_program || (definition && !definition->is_exported) ? ROUTE_NONE
                                                                          : ROUTE_IMPORTS;
}

static void add_definition(struct survey *survey, struct definition definition)
{
    for (size_t i = 0; i < survey->count; i++) {
        if (survey->definitions[i].name == definition.name &&
            survey->definitions[i].address == definition.address)
            return;
    }
    if (survey->count < COUNT_OF(survey->definitions))
        survey->definitions[survey->count++] = definition;
}

static void read_symbols(struct survey *survey, struct elf_symbols symbols, bool are_exported)
{
    for (size_t i = 0; i < symbols.count; i++) {
        const Elf64_Sym *symbol = &symbols.items[i];
        unsigned type = ELF64_ST_TYPE(symbol->st_info);
        if (type != STT_FUNC && type != STT_OBJECT && symbol->st_shndx != SHN_UNDEF)
            continue;
        const char *text = span_string(symbols.names, symbol->st_name);
        enum name name = catalog_find(text);
        if (name == NAMES)
            continue;
        unsigned group = catalog[name].group;
        if (symbol->st_shndx == SHN_UNDEF) {
            survey->is_imported[name] |= are_exported;
            if (are_exported && group < LAYERS && ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
                survey->imports[group] = true;
        } else if (!survey->is_program || !starts_with(text, "MPI_")) {
            /* In a program, an MPI_ name of its own is the user's wrapper. */
            add_definition(
                survey, (struct definition){name, are_exported, symbol->st_value, symbol->st_size});
        }
    }
}

/* In a position-independent file, some linkers leave an address to its relocation alone. */
static uint64_t relocated_value(struct span relocations, uint64_t place)
{
    Elf64_Rela relocation;
    for (size_t at = 0; at + sizeof relocation <= relocations.size; at += sizeof relocation) {
        memcpy(&relocation, relocations.bytes + at, sizeof relocation);
        if (relocation.r_offset == place)
            return (uint64_t)relocation.r_addend;
    }
    return 0;
}

static uint64_t address_of(const struct elf *elf, const uint8_t *byte)
{
    uint64_t offset = (uint64_t)(byte - elf->file.bytes);
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return segment->p_vaddr + offset - segment->p_offset;
    }
    return 0;
}

static void read_link_table(struct survey *survey, const struct elf *elf)
{
    struct span table = elf_section(elf, LINK_TABLE_SECTION);
    struct link_entry entry;
    table.size = LESSER(table.size, 4 * sizeof entry * NAMES);
    survey->is_relinked = table.size != 0;
    bool has_addresses = false;
    for (int pass = 0; pass < 2 && !has_addresses; pass++) {
        struct span relocations = pass ? elf_section(elf, ".rela.dyn") : (struct span){0};
        for (size_t at = 0; at + sizeof entry <= table.size; at += sizeof entry) {
            memcpy(&entry, table.bytes + at, sizeof entry);
            entry.name[sizeof entry.name - 1] = '\0';
            enum name name = catalog_find(entry.name);
            if (name == NAMES || survey->is_imported[name])
                continue;
            uint64_t place = address_of(elf, table.bytes + at + sizeof entry.name);
            uint64_t address = pass ? relocated_value(relocations, place) : entry.address;
            has_addresses |= address != 0;
            if (address)
                add_definition(survey, (struct definition){name, false, address,
                                                           elf_function_size(elf, address)});
        }
    }
}

/* The text that follows the next `label` in `strings`, which moves past it; or NULL. */
static const char *next_after(struct span *strings, const char *label)
{
    size_t length = strlen(label);
    const uint8_t *found =
        strings->size ? memmem(strings->bytes, strings->size, label, length) : NULL;
    if (!found)
        return NULL;
    strings->size -= (size_t)(found + length - strings->bytes);
    strings->bytes = found + length;
    return span_string(*strings, 0);
}

static struct span constants_of(const struct elf *elf)
{
    return elf->section_count ? elf_section(elf, ".rodata") : elf->file;
}

static bool has_constant(const struct elf *elf, const char *text)
{
    struct span constants = constants_of(elf);
    return next_after(&constants, text) != NULL;
}

static void set_version(struct presence *presence, const char *text)
{
    struct text version = TEXT_IN(presence->version);
    text_add_bytes(&version, text, strspn(text, "0123456789.-abcr"));
}

static bool find_hdf5_version(struct presence *hdf5, const struct elf *elf)
{
    /* Before 2.0 the string is a variable, and the constants hold only its format. */
    struct span places[] = {elf_section(elf, ".data"), constants_of(elf)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *text = NULL;
        while ((text = next_after(&places[i], "HDF5 library version: "))) {
            if (text[0] >= '1' && text[0] <= '9') {
                set_version(hdf5, text);
                return true;
            }
        }
    }
    return false;
}

static void identify_hdf5(struct survey *survey, const struct elf *elf)
{
    struct presence *hdf5 = &survey->layers[LAYER_HDF5];
    hdf5->library = "HDF5";
    hdf5->is_present = survey_find(survey, NAME_H5open) &&
                       (survey_find(survey, NAME_H5Fopen) || survey_find(survey, NAME_H5Fcreate));
    if (!hdf5->is_present)
        return;
    find_hdf5_version(hdf5, elf);
    if (!matches_any("1.10.* 1.12.* 1.14.* 2.*", ' ', hdf5->version))
        hdf5->obstacle = OBSTACLE_UNKNOWN_LIBRARY;
    hdf5->has_known_labels = matches_any("1.* 2.0.* 2.1.* 2.2.*", ' ', hdf5->version) &&
                             !matches_any("1.10.0* 1.10.1 1.10.1-*", ' ', hdf5->version);
}

static void identify_mpi(struct survey *survey, const struct elf *elf, const char *soname)
{
    struct presence *mpi = &survey->layers[LAYER_MPIIO];
    const struct definition *version = NULL;
    mpi->library = "MPI";
    if (!survey_find(survey, NAME_PMPI_File_open))
        return;
    if (starts_with(soname, "libmpi_abi")) {
        mpi->family = MPI_STANDARD_ABI;
        mpi->library = "MPI standard ABI";
    } else if (survey_find(survey, NAME_ompi_mpi_info_null)) {
        mpi->family = MPI_OPEN_MPI;
        mpi->library = "Open MPI";
        version = survey_find(survey, NAME_ompi_version_string);
    } else if (survey_find(survey, NAME_MPIR_Err_create_code)) {
        mpi->family = MPI_MPICH;
        mpi->library = "MPICH";
        version = survey_find(survey, NAME_MPII_Version_string);
    } else {
        mpi->obstacle = OBSTACLE_UNKNOWN_LIBRARY;
    }
    /* A profiling tool may define PMPI_File_open too, but not the rest of MPI. */
    mpi->is_present = mpi->family != MPI_UNKNOWN || survey_find(survey, NAME_PMPI_Comm_size);
    if (version)
        set_version(mpi, span_string(elf_at(elf, version->address), 0));
}

/* Whether strings that survive stripping show a layer whose functions were not found. */
static bool is_hidden(struct survey *survey, const struct elf *elf, enum layer layer)
{
    if (survey->layers[layer].is_present || survey->imports[layer])
        return false;
    if (layer == LAYER_HDF5)
        return has_constant(elf, "H5_init_library") &&
               find_hdf5_version(&survey->layers[layer], elf);
    return (has_constant(elf, "ROMIO_HINTS") && has_constant(elf, "ADIOI_")) ||
           has_constant(elf, "mca_io_base");
}

static void look_for_hidden_layers(struct survey *survey, const struct elf *elf, const char *path,
                                   const char *offered)
{
    bool hidden[LAYERS] = {[LAYER_MPIIO] = is_hidden(survey, elf, LAYER_MPIIO),
                           [LAYER_HDF5] = is_hidden(survey, elf, LAYER_HDF5)};
    if (!hidden[LAYER_MPIIO] && !hidden[LAYER_HDF5])
        return;
    struct elf debug;
    struct text found = TEXT_IN(survey->symbol_file);
    bool has_symbols = debug_file_open(&debug, elf, path, offered, &found);
    if (has_symbols) {
        read_symbols(survey, elf_symbols(&debug, SHT_SYMTAB), false);
        identify_mpi(survey, elf, "");
        identify_hdf5(survey, elf);
        elf_close(&debug);
    }
    for (enum layer layer = 0; layer < LAYERS; layer++) {
        struct presence *presence = &survey->layers[layer];
        if (hidden[layer] && !presence->is_present) {
            presence->is_present = true;
            presence->obstacle =
                found.length && !has_symbols ? OBSTACLE_WRONG_SYMBOLS : OBSTACLE_STRIPPED;
        }
    }
}

/* Both HDF5 and ROMIO call ftruncate, which spares most programs the search of their strings. */
static bool may_hide_layers(const struct elf *elf)
{
    struct span names = elf_section(elf, ".dynstr");
    return names.size <= 1 || next_after(&names, "ftruncate");
}

static bool exports_everything(struct elf_symbols exported)
{
    for (size_t i = 0; i < exported.count; i++) {
        if (same_text(span_string(exported.names, exported.items[i].st_name), "_start"))
            return true;
    }
    return false;
}

/* Forgets the few functions that a stripped program happens to export: hooking only those would
 * count a part and show it as the whole. */
static void keep_only_data(struct survey *survey)
{
    const struct definition *null_info = survey_find(survey, NAME_ompi_mpi_info_null);
    if (null_info)
        survey->definitions[0] = *null_info;
    survey->count = null_info != NULL;
}

void survey_file(struct survey *survey, const struct elf *elf, const char *path, bool is_program,
                 const char *offered)
{
    memset(survey, 0, offsetof(struct survey, definitions));
    const char *soname = elf_dynamic_string(elf, DT_SONAME, 0);
    soname = soname ? soname : base_name(path);
    survey->is_program = is_program;
    survey->is_fully_static = is_program && !elf_segment(elf, PT_INTERP);

    struct elf_symbols exported = elf_symbols(elf, SHT_DYNSYM);
    struct elf_symbols all = elf_symbols(elf, SHT_SYMTAB);
    read_symbols(survey, exported, true);
    read_link_table(survey, elf);
    bool is_complete = survey->is_relinked || all.count;
    if (is_program && !is_complete && !exports_everything(exported))
        keep_only_data(survey);
    bool is_libc = is_c_library(soname);
    bool exports_a_layer = !is_program && (is_libc || survey_find(survey, NAME_PMPI_File_open) ||
                                           survey_find(survey, NAME_H5open));
    if (!survey->is_relinked && !exports_a_layer)
        read_symbols(survey, all, false);

    struct presence *posix = &survey->layers[LAYER_POSIX];
    posix->is_present = is_libc || survey->is_fully_static;
    posix->library = "glibc";
    identify_mpi(survey, elf, soname);
    identify_hdf5(survey, elf);
    if (!survey->is_relinked && !exports_a_layer && may_hide_layers(elf))
        look_for_hidden_layers(survey, elf, path, offered);
}
