#include "reduce/debug_info.h"

static const char *problem;
static bool has_lacked_libdw;

bool debug_info_has_lacked_libdw(void)
{
    return has_lacked_libdw;
}

const char *debug_info_take_problem(void)
{
    const char *taken = problem;
    problem = NULL;
    return taken;
}

#ifdef IOLEDGER_HAS_LIBDW
#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "reduce/site_names.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>

/* The functions that are used, without their prefix dwarf_. */
/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(attr) DO(attr_integrate) DO(begin) DO(child) DO(cu_info) \
    DO(diename) DO(filesrc) DO(formstring) DO(formudata) DO(getelf) DO(getsrc_die) \
    DO(getsrcfiles) DO(hasattr) DO(lineno) DO(linesrc) \
    DO(nextcu) DO(offdie) DO(ranges) DO(siblingof) DO(tag)
/* clang-format on */

#define DECLARE(name) __typeof__(dwarf_##name) *(name);
static struct {
    EACH_FUNCTION(DECLARE)
    __typeof__(elf_cntl) *elf_cntl;
} libdw;

static text_store texts;

static bool load_libdw(void)
{
    static bool was_tried;
    static bool has_all;
    if (was_tried)
        return has_all;
    was_tried = true;
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    has_all = library;
#define LOOK_UP(name) \
    has_all = has_all && (libdw.name = (__typeof__(libdw.name))dlsym(library, "dwarf_" #name));
    EACH_FUNCTION(LOOK_UP)
    has_all = has_all && (libdw.elf_cntl = (__typeof__(libdw.elf_cntl))dlsym(library, "elf_cntl"));
    has_lacked_libdw = !has_all;
    if (!has_all)
        problem = format_in(&texts, "call sites get no source lines on this host: %s", dlerror());
    return has_all;
}

/* A piece of the code of a function or a compilation unit. */
struct code_range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die owner;
    size_t number; /* in the order of list_functions() */
    /* The last range before this one in the order of their starts that had not ended at this one's
     * start, or NULL. Following these leads past every earlier range that holds this one's start.
     */
    const struct code_range *around;
};

typedef ARRAY(struct code_range) range_list;

/* A linker leaves in DWARF the code that it has discarded, as if that began at address 0 or 1. It
 * may then seem to reach into the code that was kept. */
static bool is_discarded(const struct code_range *range)
{
    return range->start <= 1;
}

/* The units of a module, or the functions of a unit. */
struct code {
    range_list ranges;
    Dwarf_Addr discarded_end; /* how far the discarded ones seem to reach */
};

/* The ranges of the units of each module, and of the functions of each unit, that has been asked
 * about. A unit may have thousands of sites and many more inlined functions, and libdw would decode
 * each function again for each site. */
static struct {
    ARRAY(struct code) lists;
    struct map slots; /* by the address of the module's or unit's data */
} known;

struct Dwarf *debug_info_open(int fd)
{
    Dwarf *dwarf = load_libdw() ? libdw.begin(fd, DWARF_C_READ) : NULL;
    if (dwarf && libdw.elf_cntl(libdw.getelf(dwarf), ELF_C_FDREAD) != 0)
        return NULL;
    return dwarf;
}

static const char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        libdw.formstring(libdw.attr_integrate(function, DW_AT_linkage_name, &attribute));
    const char *name = symbol ? readable_name(&texts, symbol) : NULL;
    if (name == symbol)
        name = libdw.diename(function);
    /* The name lies in the mapped file, which the job may yet overwrite. */
    return name ? format_in(&texts, "%s", name) : NULL;
}

/* Returns "PATH:LINE". DWARF has a path as the compiler was given it, so a relative one is put
 * behind the directory in which the compiler ran. */
static const char *source_at(Dwarf_Die *unit, const char *path, uint64_t line)
{
    Dwarf_Attribute attribute;
    const char *directory = libdw.formstring(libdw.attr(unit, DW_AT_comp_dir, &attribute));
    bool is_relative = path[0] != '/' && directory && directory[0] == '/';
    return format_in(&texts, "%s%s%s:%" PRIu64, is_relative ? directory : "",
                     is_relative ? "/" : "", path, line);
}

/* Returns the place of the call that was replaced by an inlined function, or "". */
static const char *source_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files = NULL;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    if (libdw.formudata(libdw.attr(inlined, DW_AT_call_file, &attribute), &file) != 0)
        return "";
    if (libdw.formudata(libdw.attr(inlined, DW_AT_call_line, &attribute), &line) != 0)
        return "";
    if (libdw.getsrcfiles(unit, &files, NULL) != 0)
        return "";
    const char *path = libdw.filesrc(files, file, NULL, NULL);
    return path ? source_at(unit, path, line) : "";
}

/* Adds the owner's pieces of code. False if the linker has discarded any. */
static bool add_ranges(Dwarf_Die *owner, struct code *code)
{
    struct code_range range = {.owner = *owner};
    Dwarf_Addr base = 0;
    bool is_whole = true;
    for (ptrdiff_t next = 0;
         (next = libdw.ranges(owner, next, &base, &range.start, &range.end)) > 0;) {
        range.number = code->ranges.count;
        if (is_discarded(&range)) {
            code->discarded_end = GREATER(code->discarded_end, range.end);
            is_whole = false;
        } else {
            APPEND(code->ranges, range);
        }
    }
    return is_whole;
}

/* Lists the functions below `parent`, each before those that are inlined in it. libdw's own search
 * does not enter Fortran's modules and C++'s namespaces, nor look for one procedure inside
 * another. */
// NOLINTNEXTLINE(misc-no-recursion)
static void list_functions(Dwarf_Die *parent, struct code *functions)
{
    Dwarf_Die child;
    for (int status = libdw.child(parent, &child); status == 0;
         status = libdw.siblingof(&child, &child)) {
        int tag = libdw.tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && libdw.hasattr(&child, DW_AT_declaration))
            continue;
        if (is_function && !add_ranges(&child, functions))
            continue;
        if (is_function || tag == DW_TAG_lexical_block || tag == DW_TAG_module ||
            tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type)
            list_functions(&child, functions);
    }
}

static int by_start(const void *a, const void *b)
{
    return order_of(((const struct code_range *)a)->start, ((const struct code_range *)b)->start);
}

static int by_number(const void *a, const void *b)
{
    return order_of(((const struct code_range *)a)->number, ((const struct code_range *)b)->number);
}

/* Sorts the ranges by their starts, and sets what lies around each. */
static void arrange(range_list ranges)
{
    SORT(ranges, by_start);
    const struct code_range *open = NULL;
    EACH(range, ranges) {
        while (open && open->end <= range->start)
            open = open->around;
        range->around = open;
        open = range;
    }
}

/* `entries` has the unit's functions. It is the unit itself, unless the DWARF is split. */
static struct code functions_of(Dwarf_Die *unit, Dwarf_Die *entries)
{
    size_t slot = map_intern(&known.slots, (uintptr_t)unit->addr, "", known.lists.count);
    if (slot < known.lists.count)
        return known.lists.items[slot];
    /* The unit's own ranges also tell of the discarded functions that have no entries. */
    struct code functions = {0};
    add_ranges(unit, &functions);
    functions.ranges.count = 0;
    list_functions(entries, &functions);
    arrange(functions.ranges);
    APPEND(known.lists, functions);
    return functions;
}

/* The ranges of a module's compilation units. DWARF has a table of them, but some compilers leave
 * their units out of it. */
static range_list units_of(Dwarf *dwarf)
{
    size_t slot = map_intern(&known.slots, (uintptr_t)dwarf, "", known.lists.count);
    if (slot < known.lists.count)
        return known.lists.items[slot].ranges;
    struct code units = {0};
    size_t header_size = 0;
    Dwarf_Die unit;
    for (Dwarf_Off at = 0, next = 0;
         libdw.nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        if (libdw.offdie(dwarf, at + header_size, &unit))
            add_ranges(&unit, &units);
    }
    arrange(units.ranges);
    APPEND(known.lists, units);
    return units.ranges;
}

/* The last range that starts at or before the address, or NULL. */
static const struct code_range *last_range_from(range_list ranges, uint64_t address)
{
    size_t before = 0;
    for (size_t after = ranges.count; before < after;) {
        size_t middle = (before + after) / 2;
        if (ranges.items[middle].start <= address)
            before = middle + 1;
        else
            after = middle;
    }
    return before ? &ranges.items[before - 1] : NULL;
}

/* The functions around the address, from the outside in. */
static range_list find_scopes(range_list functions, uint64_t address)
{
    range_list scopes = {0};
    for (const struct code_range *range = last_range_from(functions, address); range;
         range = range->around) {
        if (address < range->end)
            APPEND(scopes, *range);
    }
    SORT(scopes, by_number);
    return scopes;
}

/* The place in the unit's table of lines, or NULL if that cannot be read. */
static const char *source_of_address(Dwarf_Die *unit, uint64_t address)
{
    int number = 0;
    Dwarf_Line *line = libdw.getsrc_die(unit, address);
    const char *file = NULL;
    if (line && libdw.lineno(line, &number) == 0)
        file = libdw.linesrc(line, NULL, NULL);
    return file ? source_at(unit, file, (uint64_t)number) : NULL;
}

/* Finds the entry below which the unit's functions are. After -gsplit-dwarf that is in a .dwo file,
 * and this is false if the file is missing. */
static bool find_entries(Dwarf_Die *unit, Dwarf_Die *entries)
{
    uint8_t type = 0;
    Dwarf_Die split = {0};
    libdw.cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    bool is_split = type == DW_UT_skeleton;
    *entries = is_split && split.addr ? split : *unit;
    return !is_split || split.addr;
}

bool debug_info_read(Dwarf *dwarf, uint64_t address, const char *outermost, name_list *names)
{
    range_list units = units_of(dwarf);
    const struct code_range *range = last_range_from(units, address);
    while (range && address >= range->end)
        range = range->around;
    if (!range)
        return units.count > 0;
    Dwarf_Die unit = range->owner;
    Dwarf_Die entries;
    bool has_entries = find_entries(&unit, &entries);
    struct code functions = functions_of(&unit, &entries);
    const char *source = source_of_address(&unit, address);
    bool is_whole = has_entries && source;

    /* libdw mixes the lines of discarded code with the others. And without the entries, nothing
     * tells which of the program's lines a function of the system's was inlined at. */
    if (!source || address < functions.discarded_end ||
        (!has_entries && starts_with(source, "/usr/include/")))
        source = "";
    range_list scopes = find_scopes(functions.ranges, address);
    for (size_t i = scopes.count; i-- > 0;) {
        const char *function = function_name(&scopes.items[i].owner);
        is_whole &= function != NULL;
        APPEND(*names, (struct site_name){function ? function : outermost, source});
        source = source_of_call(&unit, &scopes.items[i].owner);
    }
    if (!scopes.count)
        APPEND(*names, (struct site_name){outermost, source});
    free(scopes.items);
    return is_whole;
}
#else
struct Dwarf *debug_info_open(int fd)
{
    (void)fd;
    has_lacked_libdw = true;
    return NULL;
}

bool debug_info_read(struct Dwarf *dwarf, uint64_t address, const char *outermost, name_list *names)
{
    (void)dwarf, (void)address, (void)outermost, (void)names;
    return false;
}
#endif
