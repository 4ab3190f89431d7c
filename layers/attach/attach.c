#include "layers/attach/attach.h"

#include "layers/attach/decoder.h"
#include "layers/attach/entries.h"
#include "layers/attach/hooks.h"
#include "layers/attach/imports.h"
#include "records/base/arena.h"
#include "records/base/sys.h"
#include "records/base/text.h"

#include <dlfcn.h>
#include <sys/auxv.h>

/* Weak, so that neither a static link nor an old glibc has to provide them. */
#pragma weak dladdr
#pragma weak _r_debug

struct library *libraries;

/* Changed only inside dl_iterate_phdr(), whose lock thereby becomes ours. */
static struct {
    const struct attach_plan *plan;
    struct arena memory;
    struct survey survey;
    bool has_started;
    bool hears_loader;
    bool is_static;
    enum obstacle obstacle; /* to patching anything */
    enum route libc_route;
    unsigned scan;
    unsigned hooks_version;
    bool only_mmap_by_imports;
    bool is_rebinding_due;
    unsigned long long loader_events;
    unsigned long long loads_at_start;
    unsigned long long loads; /* those that failed included */
    word copied_null_info;
} state;

static const char *keep_text(const char *text)
{
    char *copy = arena_allocate(&state.memory, strlen(text) + 1, NULL);
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

static struct library *add_library(const struct module *module, enum group group)
{
    struct library *library = arena_allocate(&state.memory, sizeof *library, NULL);
    if (!library)
        return NULL;
    library->module = module;
    library->group = group;
    library->next = libraries;
    __atomic_store_n(&libraries, library, __ATOMIC_RELEASE);
    return library;
}

static bool is_hooked(const struct library *library, enum name name, bool is_anywhere)
{
    unsigned flags = catalog[name].flags;
    if (catalog[name].group != library->group || (flags & IS_HELPER) ||
        is_anywhere != ((flags & ANYWHERE) != 0))
        return false;
    if (flags & LABEL)
        return library->presence.has_known_labels;
    return !(flags & IMPORTS_ONLY) || library->route == ROUTE_IMPORTS;
}

static void create_hooks(struct library *library, bool is_anywhere)
{
    const struct call *calls = state.plan->calls[library->group];
    for (size_t i = 0; i < state.survey.count; i++) {
        const struct definition *definition = &state.survey.definitions[i];
        word address = library->module->bias + definition->address;
        unsigned flags = catalog[definition->name].flags;
        library->addresses[definition->name] = address;
        if (!is_hooked(library, definition->name, is_anywhere) || hook_at(address))
            continue;
        struct hook *hook = hook_create(library, &calls[definition->name], flags, address);
        if (!hook) {
            library->presence.obstacle = OBSTACLE_NO_RECORDS;
            return;
        }
        hook->name = definition->name;
        hook->size = definition->size;
        /* Nothing else patches a static program's mmap, and it has no imports. */
        hook->by_imports =
            library->route == ROUTE_IMPORTS || ((flags & NEVER_PATCH) && !state.is_static);
    }
}

static void free_hooks(const struct module *module)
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
    struct text detail = TEXT_IN(library->detail);
    TEXT_ADD(&detail, survey->symbol_file);
    library->presence = survey->layers[layer];
    library->route = survey_route(survey, layer, to_patching, &library->presence.obstacle);
    if (state.plan->disabled & (1U << library->group)) {
        library->presence.obstacle = OBSTACLE_DISABLED;
        library->route = ROUTE_NONE;
    }
    if (library->route != ROUTE_NONE && library->presence.is_present)
        create_hooks(library, false);
    if (library->route != ROUTE_NONE && library->group == GROUP_POSIX)
        create_hooks(library, true);
}

static bool has_anything_for(enum group group)
{
    const struct survey *survey = &state.survey;
    if (group == GROUP_POSIX && !survey->layers[LAYER_POSIX].is_present) {
        for (size_t i = 0; i < survey->count; i++) {
            if (catalog[survey->definitions[i].name].flags & ANYWHERE)
                return true;
        }
    }
    return survey->layers[group == GROUP_PROCESS ? LAYER_POSIX : group].is_present;
}

/* Hands refused functions to the import route, and publishes the libraries. */
static void finish_libraries(const struct module *module)
{
    EACH_HOOK(hook) {
        if (!hook->library || hook->library->module != module)
            continue;
        hook->by_imports |= hook->refusal != NULL;
        if (hook->by_imports) {
            state.hooks_version++;
            state.only_mmap_by_imports &= (catalog[hook->name].flags & NEVER_PATCH) != 0;
        }
        hook->library->has_labels |= hook->name == NAME_H5FD_write && !hook->by_imports;
    }
    for (struct library *library = libraries; library && library->module == module;
         library = library->next) {
        if (library->group == GROUP_PROCESS)
            state.libc_route = library->route;
        else if (library->presence.is_present)
            state.plan->on_library(library);
    }
}

static void hook_module(struct module *module, const struct elf *file, enum obstacle to_patching)
{
    for (enum group group = 0; group < GROUPS; group++) {
        if (state.plan->calls[group] && has_anything_for(group))
            add_library(module, group);
    }
    for (int attempt = 0; attempt < 2; attempt++) {
        for (struct library *library = libraries; library && library->module == module;
             library = library->next)
            prepare_library(library, to_patching);
        to_patching = entries_patch(module, file);
        if (!to_patching)
            break;
        free_hooks(module);
    }
    finish_libraries(module);
}

/* Opening every library would cost more than all the rest. HDF5 and ROMIO both import ftruncate. */
static bool is_worth_surveying(const struct module *module)
{
    if (module->is_program || is_c_library(module->soname))
        return true;
    return state.plan->calls[GROUP_HDF5] &&
           (matches_any("*mpi* *hdf5* libaio* liburing*", ' ', module->soname) ||
            module_imports(module, "ftruncate"));
}

/* Notes that a library which is HDF5 or MPI by its name could not be looked into. */
static void report_unreadable(const struct module *module)
{
    bool is_hdf5 =
        matches_any("libhdf5.* libhdf5-* libhdf5_serial.* libhdf5_*mpi*.so*", ' ', module->soname);
    if (!is_hdf5 && !matches_any("libmpi.* libmpich.* libmpi_abi.*", ' ', module->soname))
        return;
    struct library *library = add_library(module, is_hdf5 ? GROUP_HDF5 : GROUP_MPIIO);
    if (library) {
        library->presence = (struct presence){.is_present = true,
                                              .obstacle = OBSTACLE_UNREADABLE,
                                              .library = is_hdf5 ? "HDF5" : "MPI"};
        state.plan->on_library(library);
    }
}

static void attach_module(struct module *module, enum obstacle to_patching)
{
    struct elf file;
    bool is_started_by_loader = module->is_program && !state.is_static && !getauxval(AT_BASE);
    const char *path =
        module->is_program && !is_started_by_loader ? "/proc/self/exe" : module->path;
    if (elf_open(&file, path) == ELF_SOUND) {
        survey_file(&state.survey, &file, module->path, module->is_program,
                    state.plan->symbol_files);
        const struct definition *null_info = survey_find(&state.survey, NAME_ompi_mpi_info_null);
        if (module->is_program && null_info)
            state.copied_null_info = module->bias + null_info->address;
        hook_module(module, &file, to_patching);
    } else {
        report_unreadable(module);
    }
    elf_close(&file);
}

static const char *path_of(const struct dl_phdr_info *loaded, bool is_program)
{
    char buffer[1024] = "";
    const char *name = loaded->dlpi_name;
    if (is_program && (state.is_static || getauxval(AT_BASE)) &&
        SYS(readlinkat, AT_FDCWD, "/proc/self/exe", buffer, sizeof buffer - 1) > 0)
        return keep_text(buffer);
    if (is_program)
        name = (const char *)getauxval(AT_EXECFN);
    if (name[0] != '/' && (is_program || strchr(name, '/')))
        SYS(getcwd, buffer, sizeof buffer);
    struct text path = {buffer, sizeof buffer, strlen(buffer), false};
    TEXT_ADD(&path, path.length ? "/" : "", name);
    return keep_text(buffer);
}

static int note_module(struct dl_phdr_info *loaded, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    struct module **link = &modules;
    for (; *link; link = &(*link)->next) {
        struct module *known = *link;
        if (known->is_loaded && known->bias == loaded->dlpi_addr &&
            known->segments == loaded->dlpi_phdr) {
            known->last_seen = state.scan;
            return 0;
        }
    }
    struct module *module = arena_allocate(&state.memory, sizeof *module, NULL);
    if (module) {
        module->is_program = !modules;
        module->path = path_of(loaded, module->is_program);
        module->is_from_start = !state.has_started;
        module_describe(module, loaded);
        module->is_loaded = true;
        __atomic_store_n(link, module, __ATOMIC_RELEASE);
    }
    return 0;
}

static int scan_modules(struct dl_phdr_info *first, size_t size, void *to_patching)
{
    (void)size;
    if (state.loader_events == first->dlpi_adds + first->dlpi_subs && state.has_started)
        return 1;
    state.loader_events = first->dlpi_adds + first->dlpi_subs;
    state.loads = first->dlpi_adds;
    state.scan++;
    dl_iterate_phdr(note_module, NULL);
    for (struct module *module = modules; module; module = module->next) {
        if (module->is_loaded && module->last_seen && module->last_seen != state.scan) {
            module->is_loaded = false;
            free_hooks(module);
            entries_release(module);
        }
    }
    for (struct module *module = modules; module; module = module->next) {
        if (!module->last_seen && is_worth_surveying(module))
            attach_module(module, *(enum obstacle *)to_patching);
        module->last_seen = module->last_seen ? module->last_seen : state.scan;
    }
    state.is_rebinding_due = true;
    return 1;
}

static void scan(enum obstacle to_patching)
{
    int error = errno;
    dl_iterate_phdr(scan_modules, &to_patching);
    errno = error;
}

static int rebind_modules(struct dl_phdr_info *first, size_t size, void *settled_events)
{
    (void)size;
    if (*(unsigned long long *)settled_events != first->dlpi_adds + first->dlpi_subs)
        return 1;
    const struct module *self = module_at((word)attach_start);
    for (struct module *module = modules; module; module = module->next) {
        if (!module->is_loaded || module == self || module->last_rebound == state.hooks_version)
            continue;
        module->last_rebound = state.hooks_version;
        if (!state.only_mmap_by_imports || module_imports(module, "mmap"))
            imports_rebind(module);
    }
    state.is_rebinding_due = false;
    return 1;
}

void attach_catch_up(void)
{
    /* Without the loader's notice, a new library may be running already. */
    if (!state.hears_loader)
        scan(state.obstacle ? state.obstacle : OBSTACLE_OTHER_THREADS);
    if (!state.is_rebinding_due)
        return;
    /* dladdr() waits for any dlopen() in progress, so what was scanned is then relocated. */
    unsigned long long settled_events = state.loader_events;
    if (dladdr)
        dladdr(&state, &(Dl_info){0});
    dl_iterate_phdr(rebind_modules, &settled_events);
}

/* The loader calls an empty function for debuggers' sake, before any code of a new library runs.
 * Wrapping dlopen() instead would change whose RUNPATH is searched. */
static word hear_loader(struct hook *hook, struct arguments *arguments)
{
    (void)arguments;
    scan(OBSTACLE_NONE);
    return proceed(hook);
}

static void listen_to_loader(void)
{
    static const struct call call = {.wrapper = hear_loader};
    static struct library loader;
    struct module *module = &_r_debug ? (struct module *)module_at(_r_debug.r_brk) : NULL;
    if (!module || module->is_program)
        return;
    loader.module = module;
    struct hook *hook = hook_create(&loader, &call, BEFORE, _r_debug.r_brk);
    state.hears_loader = hook && entries_patch(module, NULL) == OBSTACLE_NONE && !hook->refusal;
    if (!state.hears_loader)
        free_hooks(module);
}

static enum obstacle find_obstacle_to_patching(void)
{
    char status[2048];
    if (state.plan->imports_chosen)
        return OBSTACLE_IMPORTS_CHOSEN;
    sys_read_file("/proc/self/status", status, sizeof status);
    if (number_after(status, "\nThreads:") > 1)
        return OBSTACLE_OTHER_THREADS;

    /* A debugger would set its breakpoints in the middle of our jumps. */
    uint64_t tracer = number_after(status, "\nTracerPid:");
    char name[32];
    struct text path = TEXT_IN(status);
    TEXT_ADD(&path, "/proc/");
    text_add_number(&path, tracer);
    TEXT_ADD(&path, "/comm");
    if (tracer && sys_read_file(status, name, sizeof name) &&
        matches_any("*gdb* *lldb* tvdsvr*", ' ', name))
        return OBSTACLE_DEBUGGER;
    return decoder_open();
}

void attach_start(const struct attach_plan *plan)
{
    state.plan = plan;
    state.only_mmap_by_imports = true;
    state.is_static = plan->is_static;
    state.obstacle = find_obstacle_to_patching();
    scan(state.obstacle);
    state.has_started = true;
    state.loads_at_start = state.loads;
    if (!state.obstacle && plan->calls[GROUP_HDF5])
        listen_to_loader();
    unsigned long long settled_events = state.loader_events;
    dl_iterate_phdr(rebind_modules, &settled_events);
    decoder_rest();
}

word attach_substitute(word address)
{
    const struct hook *hook = hook_at(address);
    return hook && hook->by_imports ? hook_stub(hook) : address;
}

bool attach_is_by_imports(void)
{
    return state.libc_route == ROUTE_IMPORTS;
}

uint64_t attach_late_libraries(void)
{
    return state.loads - state.loads_at_start;
}

word attach_copied_null_info(void)
{
    return state.copied_null_info;
}

void attach_forget_spool(void)
{
    arena_after_fork(&state.memory);
    for (struct library *library = libraries; library; library = library->next)
        library->row = NULL;
    EACH_HOOK(hook)
        hook->name_in_spool = (union cell){0};
}
