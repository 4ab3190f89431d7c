#include "runtime/attach/attach.h"

#include "base/arena.h"
#include "base/sys.h"
#include "base/text.h"
#include "runtime/attach/entries.h"
#include "runtime/attach/hooks.h"
#include "runtime/attach/imports.h"
#include "runtime/attach/libraries.h"
#include "runtime/attach/loader_lock.h"
#include "runtime/attach/trampoline.h"
#include "survey/unwind_rules.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/auxv.h>

/* These symbols are weak, so that neither a static link nor an old glibc has to provide them. */
#pragma weak dladdr
#pragma weak _r_debug
extern char __libc_single_threaded __attribute__((weak)); // NOLINT(bugprone-reserved-identifier)

enum {
    MOST_UNLOADED_KEPT = 64
};

/* Changed only with the loader's lock held. */
static struct {
    const struct attach_options *options;
    struct arena memory;
    bool has_started;
    bool is_loader_hooked;  /* the loader reports every change to its list of modules */
    enum obstacle obstacle; /* what prevents all patching, if anything */
    unsigned scan;          /* the number of the latest scan of that list */
    struct module *unloaded[MOST_UNLOADED_KEPT]; /* records to reuse if a file is loaded again */
    size_t unloads;
    bool is_rebinding_due;
    unsigned long long loader_events; /* the loader's count of loads and unloads at that scan */
    unsigned long long loads_at_start;
    unsigned long long loads; /* including loads that failed */
} state;

static const char *keep_text(const char *text)
{
    char *copy = arena_allocate(&state.memory, strlen(text) + 1, NULL);
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

static bool has_import(const void *module, const char *name)
{
    return module_imports(module, name);
}

static bool is_worth_surveying(const struct module *module)
{
    if (module->is_program || is_c_library(module->soname))
        return true;
    if (state.options->only_c_library)
        return false;
    EACH_LAYER(layer) {
        const char *sonames = detectors[layer]->likely_sonames;
        if (sonames && matches_any(sonames, ' ', module->soname))
            return true;
        const char *exported = detectors[layer]->telling_export;
        if (exported && module_find(module, exported))
            return true;
    }
    return has_usual_import(has_import, module);
}

static void find_path(const struct dl_phdr_info *loaded, bool is_program, struct text *path)
{
    const char *name = loaded->dlpi_name;
    long length = 0;
    if (is_program && (state.options->is_static || getauxval(AT_BASE)))
        length = SYS(readlinkat, AT_FDCWD, "/proc/self/exe", path->chars, path->capacity - 1);
    if (length > 0) {
        path->chars[length] = '\0';
        return;
    }
    if (is_program)
        name = (const char *)getauxval(AT_EXECFN);
    bool is_relative = name[0] != '/' && (is_program || strchr(name, '/'));
    if (is_relative && SYS(getcwd, path->chars, path->capacity) > 0)
        path->length = strlen(path->chars);
    TEXT_ADD(path, path->length ? "/" : "", name);
}

/* An empty record with the module's path, or NULL. */
static struct module *record_for(const struct dl_phdr_info *loaded)
{
    static char buffer[PATH_MAX];
    struct text path = TEXT_IN(buffer);
    find_path(loaded, !modules, &path);
    for (size_t i = 0; i < MOST_UNLOADED_KEPT; i++) {
        struct module *module = state.unloaded[i];
        if (module && same_text(module->path, buffer)) {
            state.unloaded[i] = NULL;
            *module = (struct module){.path = module->path, .soname = module->soname};
            return module;
        }
    }
    struct module *module = arena_allocate(&state.memory, sizeof *module, NULL);
    if (module)
        module->path = keep_text(buffer);
    return module;
}

static void drop_unloaded(void)
{
    for (struct module **link = &modules; *link;) {
        struct module *module = *link;
        if (!module->last_seen || module->last_seen == state.scan) {
            link = &module->next;
            continue;
        }
        module->is_loaded = false;
        unwind_rules_note_unload();
        __atomic_store_n(link, module->next, __ATOMIC_RELEASE);
        libraries_unhook(module);
        entries_release(module);
        if (!module->has_libraries)
            state.unloaded[state.unloads++ % MOST_UNLOADED_KEPT] = module;
    }
}

static bool is_module(const struct module *known, const struct dl_phdr_info *loaded)
{
    return known->bias == loaded->dlpi_addr && known->segments == loaded->dlpi_phdr;
}

/* Marks a known module as seen in this scan, or adds a new one to the list with `last_seen` at 0.
 * The loader has the modules in our order, so the one after the previous match is tried first. */
static int note_module(struct dl_phdr_info *loaded, size_t size, void *last_known)
{
    (void)size;
    struct module **last = last_known;
    struct module **link = &modules;
    if (*last && (*last)->next && is_module((*last)->next, loaded))
        link = &(*last)->next;
    for (; *link; link = &(*link)->next) {
        if (is_module(*link, loaded)) {
            *last = *link;
            (*link)->last_seen = state.scan;
            return 0;
        }
    }
    struct module *module = record_for(loaded);
    if (module) {
        module->is_program = !modules;
        module->is_from_start = !state.has_started;
        const char *soname = module_describe(module, loaded);
        if (!module->soname || !same_text(module->soname, soname))
            module->soname = keep_text(soname);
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
    dl_iterate_phdr(note_module, &(struct module *){NULL});
    drop_unloaded();
    for (struct module *module = modules; module; module = module->next) {
        if (!module->last_seen && is_worth_surveying(module))
            libraries_hook(module, state.options, *(enum obstacle *)to_patching);
        if (!module->last_seen)
            module->last_seen = state.scan;
    }
    state.is_rebinding_due = true;
    return 1;
}

static void scan(enum obstacle to_patching)
{
    int error = errno;
    with_loader_locked(scan_modules, &to_patching);
    errno = error;
}

bool attach_is_mmap_or_kin(const char *symbol)
{
    bool is_found = false;
#define NAMED(name, flags) \
    is_found |= ((flags)&NEVER_PATCH) && symbol[0] == #name[0] && same_text(symbol, #name);
#include "survey/catalog.def"
    return is_found;
}

/* Most processes rebind nothing but mmap and its kin, and are thus spared the making of the
 * catalog's index. */
bool attach_may_rebind(const char *symbol)
{
    return import_hooks.go_beyond_mmap ? catalog_find(symbol) != NAMES
                                       : attach_is_mmap_or_kin(symbol);
}

static int rebind_modules(struct dl_phdr_info *first, size_t size, void *settled_events)
{
    (void)size;
    if (*(unsigned long long *)settled_events != first->dlpi_adds + first->dlpi_subs)
        return 1;
    const struct module *self = module_at((word)attach_start);
    for (struct module *module = modules; module; module = module->next) {
        if (module == self || module->last_rebound == import_hooks.version)
            continue;
        module->last_rebound = import_hooks.version;
        if (import_hooks.go_beyond_mmap || module_imports(module, "mmap"))
            imports_rebind(module, attach_may_rebind);
    }
    state.is_rebinding_due = false;
    return 1;
}

void attach_catch_up(void)
{
    if (!loader_lock_is_safe())
        return;
    /* If the loader does not report new libraries, one may be running already, and is not
     * patched. */
    if (!state.is_loader_hooked)
        scan(state.obstacle ? state.obstacle : OBSTACLE_OTHER_THREADS);
    if (!state.is_rebinding_due)
        return;
    /* dladdr() waits for any dlopen() in progress, so what was scanned is then relocated. */
    unsigned long long settled_events = state.loader_events;
    if (dladdr)
        dladdr(&state, &(Dl_info){0});
    with_loader_locked(rebind_modules, &settled_events);
}

/* The wrapper of the empty function that the loader calls for debuggers' sake, before any code of a
 * new library runs. Wrapping dlopen() instead would change whose RUNPATH is searched. */
static word on_loader_event(struct hook *hook, struct arguments *arguments)
{
    (void)arguments;
    scan(OBSTACLE_NONE);
    return proceed(hook);
}

static void copy_loaders_row(enum name name, struct hook *hook)
{
    (void)name;
    hook->wrapper = on_loader_event;
}

static void hook_loader(void)
{
    static struct library loader;
    struct module *module = &_r_debug ? (struct module *)module_at(_r_debug.r_brk) : NULL;
    if (!module || module->is_program)
        return;
    loader.module = module;
    struct hook *hook = hook_create(&loader, copy_loaders_row, NAMES, BEFORE, _r_debug.r_brk);
    struct prologue prologue = prologue_of_bare_return((const uint8_t *)_r_debug.r_brk);
    if (hook) {
        hook->prologue = &prologue;
        enum obstacle obstacle = entries_patch(module);
        state.is_loader_hooked = obstacle == OBSTACLE_NONE && !hook->refusal;
    }
    if (!state.is_loader_hooked)
        libraries_unhook(module);
}

static enum obstacle find_obstacle_to_patching(void)
{
    char status[2048];
    if (state.options->imports_chosen)
        return OBSTACLE_IMPORTS_CHOSEN;
    sys_read_file("/proc/self/status", status, sizeof status);
    /* The kernel's count includes the threads of an emulator, so glibc is asked as well. */
    if (number_after(status, "\nThreads:") > 1 &&
        !(&__libc_single_threaded && __libc_single_threaded))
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
    return IOLEDGER_HAS_DECODER ? OBSTACLE_NONE : OBSTACLE_NO_DECODER;
}

void attach_start(const struct attach_options *options)
{
    state.options = options;
    state.obstacle = find_obstacle_to_patching();
    scan(state.obstacle);
    state.has_started = true;
    state.loads_at_start = state.loads;
    if (!state.obstacle)
        hook_loader();
    unsigned long long settled_events = state.loader_events;
    with_loader_locked(rebind_modules, &settled_events);
}

uint64_t attach_late_libraries(void)
{
    return state.loads - state.loads_at_start;
}

void attach_forget_spool(void)
{
    arena_after_fork(&state.memory);
    libraries_forget_spool();
}
