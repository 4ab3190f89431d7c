#include "runtime/attach/libraries.h"

#include "base/arena.h"
#include "base/text.h"
#include "runtime/attach/entries.h"
#include "runtime/attach/hooks.h"
#include "runtime/attach/plans.h"

struct library *libraries;
struct import_hooks import_hooks;

static struct {
    const struct attach_options *options;
    struct arena memory;
    struct survey survey;
    enum route libc_route;
    word program_copies[NAMES];
} state;

static struct library *add_library(struct module *module, unsigned group)
{
    struct library *library = arena_allocate(&state.memory, sizeof *library, NULL);
    if (!library)
        return NULL;
    module->has_libraries = true;
    library->module = module;
    library->group = group;
    library->next = libraries;
    __atomic_store_n(&libraries, library, __ATOMIC_RELEASE);
    return library;
}

static bool is_hooked(const struct library *library, enum name name, bool is_anywhere)
{
    unsigned flags = catalog[name].flags;
    if (catalog[name].group != library->group || (flags & IS_NOT_HOOKED) ||
        is_anywhere != ((flags & ANYWHERE) != 0))
        return false;
    if (flags & INTERNAL)
        return library->presence.has_known_internals;
    return !(flags & IMPORTS_ONLY) || library->route == ROUTE_IMPORTS;
}

/* Whether wrappers may call this function. One that was found without symbols is called only if its
 * code in memory is still the code that was searched. */
static bool is_trusted(const struct library *library, const struct definition *definition)
{
    if (library->presence.found_by != FOUND_BY_SEARCH ||
        catalog[definition->name].group != library->group)
        return true;
    word address = library->module->bias + definition->address;
    return module_check_code(library->module, address, &definition->prologue) == REFUSAL_NONE;
}

/* Creates the library's hooks: with `is_anywhere` those for ANYWHERE names, and otherwise the
 * rest. */
static void create_hooks(struct library *library, bool is_anywhere)
{
    for (size_t i = 0; i < state.survey.count; i++) {
        const struct definition *definition = &state.survey.definitions[i];
        word address = library->module->bias + definition->address;
        unsigned flags = catalog[definition->name].flags;
        if (!is_anywhere && is_trusted(library, definition))
            library->addresses[definition->name] = address;
        if (!is_hooked(library, definition->name, is_anywhere))
            continue;
        /* Where a function has two names, such as open and open64, the shorter is shown. */
        struct hook *hook = hook_at(address);
        if (hook && starts_with(catalog[hook->name].name, catalog[definition->name].name))
            hook->name = definition->name;
        if (hook)
            continue;
        hook = hook_create(library, state.options->calls[library->group], definition->name, flags,
                           address);
        if (!hook) {
            library->presence.obstacle = OBSTACLE_NO_RECORDS;
            return;
        }
        hook->prologue = &definition->prologue;
        /* Nothing else patches a static program's mmap, and it has no imports. */
        hook->by_imports =
            library->route == ROUTE_IMPORTS || ((flags & NEVER_PATCH) && !state.options->is_static);
    }
}

void libraries_unhook(const struct module *module)
{
    EACH_HOOK(hook) {
        if (hook->library && hook->library->module == module)
            hook->library = NULL;
    }
}

static void prepare_library(struct library *library, enum obstacle to_patching)
{
    const struct survey *survey = &state.survey;
    enum layer layer = library->group == GROUP_PROCESS ? LAYER_POSIX : (enum layer)library->group;
    TEXT_SET(library->detail, survey_detail(survey, layer));
    library->presence = survey->layers[layer];
    library->route = survey_route(survey, layer, to_patching, &library->presence.obstacle);
    if (state.options->disabled & (1U << library->group)) {
        library->presence.obstacle = OBSTACLE_DISABLED;
        library->route = ROUTE_NONE;
    }
    if (library->route != ROUTE_NONE && library->presence.is_present)
        create_hooks(library, false);
    if (library->route != ROUTE_NONE)
        create_hooks(library, true);
}

static bool has_anything_for(unsigned group)
{
    const struct survey *survey = &state.survey;
    for (size_t i = 0; i < survey->count; i++) {
        const struct catalog_entry *entry = &catalog[survey->definitions[i].name];
        if ((entry->flags & ANYWHERE) && entry->group == group)
            return true;
    }
    return survey->layers[group == GROUP_PROCESS ? LAYER_POSIX : group].is_present;
}

/* Hands refused functions to the import route, and publishes the libraries. */
static void finish_libraries(const struct module *module)
{
    layer_set seen = 0;
    layer_set unseen = 0;
    EACH_HOOK(hook) {
        if (!hook->library || hook->library->module != module)
            continue;
        hook->by_imports |= hook->refusal && !(catalog[hook->name].flags & AT_SYSTEM_CALLS);
        if (hook->by_imports) {
            import_hooks.version++;
            import_hooks.go_beyond_mmap |= !(catalog[hook->name].flags & NEVER_PATCH);
        }
        if (!(catalog[hook->name].flags & INTERNAL))
            continue;
        if (hook->by_imports)
            unseen |= 1U << hook->library->group;
        else
            seen |= 1U << hook->library->group;
    }
    for (struct library *library = libraries; library && library->module == module;
         library = library->next) {
        library->sees_internals = has_layer(seen & ~unseen, library->group);
        if (!library->presence.is_present)
            continue;
        if (library->group == GROUP_PROCESS)
            state.libc_route = library->route;
        else
            state.options->on_library(library);
    }
}

static void hook_module(struct module *module, enum obstacle to_patching)
{
    for (unsigned group = 0; group < GROUPS; group++) {
        if (!(state.options->only_c_library && has_layer(UPPER_LAYERS, group)) &&
            has_anything_for(group))
            add_library(module, group);
    }
    /* If patching meets an obstacle, the hooks are made a second time, for the route that is
     * left. */
    for (int attempt = 0; attempt < 2; attempt++) {
        for (struct library *library = libraries; library && library->module == module;
             library = library->next)
            prepare_library(library, to_patching);
        if (to_patching)
            break;
        to_patching = entries_patch(module);
        if (!to_patching)
            break;
        libraries_unhook(module);
    }
    finish_libraries(module);
}

/* Reports a module that could not be read, if its soname shows that it is a layer's library. */
static void report_unreadable(struct module *module)
{
    EACH_LAYER(layer) {
        const struct detector *detector = detectors[layer];
        if (!detector->own_sonames || !matches_any(detector->own_sonames, ' ', module->soname))
            continue;
        struct library *library = add_library(module, layer);
        if (library) {
            library->presence = (struct presence){true, .obstacle = OBSTACLE_UNREADABLE};
            TEXT_SET(library->presence.library, detector->library);
            state.options->on_library(library);
        }
    }
}

static void note_program_copies(const struct module *program)
{
    for (size_t i = 0; i < state.survey.count; i++) {
        const struct definition *definition = &state.survey.definitions[i];
        if (catalog[definition->name].flags & COPIED)
            state.program_copies[definition->name] = program->bias + definition->address;
    }
}

void libraries_hook(struct module *module, const struct attach_options *options,
                    enum obstacle to_patching)
{
    state.options = options;
    if (!plans_survey(&state.survey, module, options, &to_patching)) {
        report_unreadable(module);
        return;
    }
    if (module->is_program)
        note_program_copies(module);
    hook_module(module, to_patching);
}

word attach_substitute(word address)
{
    const struct hook *hook = hook_at(address);
    return hook && hook->by_imports ? hook_stub(hook) : address;
}

/* Libraries that register memory for a network card patch mmap, to learn when it is unmapped. They
 * may also be linked into a program, beside MPI. */
bool attach_may_patch_mmap(const struct module *module)
{
    return !module ||
           matches_any("libuc?.* libopen-pal* libmpi* mca_* libfabric* libpsm* libpami* libgotcha*",
                       ' ', module->soname) ||
           (module->has_libraries && module_imports(module, "mprotect"));
}

bool attach_is_by_imports(void)
{
    return state.libc_route == ROUTE_IMPORTS;
}

word attach_program_copy(enum name name)
{
    return state.program_copies[name];
}

void libraries_forget_spool(void)
{
    arena_after_fork(&state.memory);
    for (struct library *library = libraries; library; library = library->next)
        library->row = NULL;
    EACH_HOOK(hook)
        hook->name_in_spool = (union cell){0};
}
