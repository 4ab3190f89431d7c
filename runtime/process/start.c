/* Starting the runtime, in a new program and in a forked child.
 *
 * A constructor that runs before all others joins the process to its job, reads the settings, hooks
 * the layers and opens the spool. A forked child keeps the hooks, and gets a spool of its own. The
 * wrappers of prctl, sem_wait, dlopen, dlsym and dlclose are here too. */
#include "base/text.h"
#include "job/schedulers.h"
#include "layers/posix/runtime/posix.h"
#include "runtime/attach/attach.h"
#include "runtime/attach/imports.h"
#include "runtime/attach/loader_lock.h"
#include "runtime/core/counters.h"
#include "runtime/core/python.h"
#include "runtime/core/recorder.h"
#include "runtime/core/settings.h"
#include "runtime/process/process.h"
#include "survey/injection.h"

#include <dlfcn.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    WIPE_ON_FORK = 18, /* MADV_WIPEONFORK, from Linux 4.14 */
    FIRST_CLOCK_RENEWAL = 1 << 17,
};

struct job this_job;

static struct {
    const char *program;
    char command[1024];
    bool is_launcher;
} self;

/* Defined by the ioledger command, which is never profiled. */
extern const char ioledger_stands_down __attribute__((weak)) EXPORTED;

#if defined IOLEDGER_STATIC && !defined IOLEDGER_INJECTED
/* Where the command is. `ioledger cc` writes its own path over this, in a copy of the runtime. */
__attribute__((used)) char command_path[JOB_PATH_SIZE] = "ioledger-command=" IOLEDGER_COMMAND;
#elif !defined IOLEDGER_STATIC
/* AddressSanitizer would otherwise refuse to start behind a preloaded library. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
#endif

static void find_command(struct text *path)
{
#ifdef IOLEDGER_INJECTED
    TEXT_ADD(path, handover.command);
#elif defined IOLEDGER_STATIC
    const char *linked = strchr(command_path, '=') + 1;
    const char *running = environment_value(environ, "IOLEDGER_COMMAND");
    bool is_elsewhere = false;
    if (SYS(faccessat, AT_FDCWD, linked, X_OK) != 0)
        is_elsewhere =
            find_program(running ? running : "ioledger", environ, path->chars, path->capacity);
    if (!is_elsewhere)
        TEXT_ADD(path, linked);
#else
    /* LD_PRELOAD cannot hold a path with a space, so it may hold a link to one. */
    char target[JOB_PATH_SIZE] = "";
    const char *library = module_at((word)find_command)->path;
    if (SYS(readlinkat, AT_FDCWD, library, target, sizeof target - 1) > 0 && target[0] == '/')
        library = target;
    text_add_bytes(path, library, (size_t)(base_name(library) - library));
    TEXT_ADD(path, "../bin/ioledger");
#endif
}

static void start_collector(const struct job *job)
{
    char buffer[JOB_PATH_SIZE + 128];
    struct text text = TEXT_IN(buffer);
    find_command(&text);
    int error = -job_spawn_collector(job, buffer);
    if (error) {
        text = TEXT_IN(buffer);
        TEXT_ADD(&text, "no collector could start; to get the log, run: ioledger merge -o LOG ",
                 job->directory);
        runtime_warn(buffer, error);
    }
}

long process_trace_static(const char *program)
{
    char command[JOB_PATH_SIZE];
    struct text text = TEXT_IN(command);
    /* A filter that the program has added may kill it for a clone. */
    if (!runtime.is_current || seccomp_is_added())
        return 0;
    find_command(&text);
    return injection_begin(command, program);
}

static bool is_collector_due;

/* Starts the collector now, except in process 1. That process inherits every orphan and may wait
 * for them all, so its collector starts only as it ends. */
static void start_collector_in_time(const struct job *job)
{
    is_collector_due = SYS(getpid) == 1;
    if (!is_collector_due)
        start_collector(job);
}

void process_start_due_collector(void)
{
    if (is_collector_due && SYS(getpid) == 1)
        start_collector(&this_job);
}

static bool open_process_spool(uint64_t flags)
{
    runtime.process = NULL;
    struct process_row *process = job_open_spool(&this_job, runtime.clock, runtime_warn);
    if (!process)
        return false;
    process->program = spool_text(self.program);
    process->command = spool_text(self.command);
    process->flags |= flags | (self.is_launcher ? PROCESS_LAUNCHER : 0) |
                      (runtime.is_traced ? PROCESS_TRACED : 0);
    runtime.start = spool_start_ticks();
    runtime.clock_due = runtime.start + FIRST_CLOCK_RENEWAL;
    runtime.process = process;
    files_reset();
    if (!self.is_launcher)
        recorder_begin();
    for (struct library *library = libraries; library; library = library->next)
        record_library(library);
    return true;
}

static void begin_counting(void)
{
    if (!self.is_launcher)
        kernel_counts_begin();
    runtime.process->own_bytes[WRITING] += job_list_process(&this_job, runtime.process);
}

static void start_child(void)
{
    if (sandbox_stop_forked_child())
        return;
    uint64_t signals = sys_block_signals();
    *runtime.is_current = true;
    runtime_after_fork();
    if (runtime.process)
        mappings_leave_parent();
    regions_leave_parent();
    spool_disown();
    threads_after_fork();
    counters_after_fork();
    posix_after_fork();
    attach_forget_spool();
    if (open_process_spool(PROCESS_FORKED)) {
        begin_counting();
        regions_join_child();
        mappings_join_child();
    }
    sys_restore_signals(signals);
}

static void before_fork(void)
{
    sandbox_admit_child();
    loader_lock_before_fork();
}

static void after_fork(void)
{
    loader_lock_in_child();
    /* I/O in an earlier fork handler may have started the child already. */
    if (!*runtime.is_current || (runtime.process && runtime.process->pid != (uint64_t)SYS(getpid)))
        start_child();
}

static bool join_job(char **environment)
{
    /* No such directory exists, so the log will go beside the spools, with a message. */
    static const char nowhere[] = "/(path too long)/";
    if (!this_job.log[0])
        memcpy(this_job.log, nowhere, sizeof nowhere);
    this_job.start_collector = start_collector_in_time;
    if (job_key_from_run(&this_job, environment))
        return true;
    if (self.is_launcher)
        return false;
    if (job_key_from_launcher(&this_job))
        return true;
    return job_key_from_ancestors(&this_job);
}

static void on_library(struct library *library)
{
    if (runtime.process && thread_current())
        record_library(library);
}

#define LAYER(key, ...) row_copier key##_calls;
#include "layers/layers.def"
row_copier process_calls;

static void attach(void)
{
    static char plan_directory[JOB_PATH_SIZE];
    static struct attach_options options = {.calls =
                                                {
#define LAYER(key, ...) key##_calls,
#include "layers/layers.def"
                                                    process_calls},
                                            .find_command = find_command,
                                            .plan_directory = plan_directory,
                                            .on_library = on_library};
    char user_directory[JOB_PATH_SIZE];
    struct text text = TEXT_IN(plan_directory);
    if (job_find_user_directory(&this_job, user_directory))
        TEXT_ADD(&text, user_directory, "/" JOB_PLANS, this_job.host);
    options.only_c_library = self.is_launcher;
#ifdef IOLEDGER_STATIC
    options.is_static = true;
#endif
    options.disabled = settings.disabled;
    options.imports_chosen = settings.imports_chosen;
    options.searches = settings.searches;
    options.symbol_files = settings.symbol_files;
    attach_start(&options);
}

/* Whether the program is a script. A script with a launcher's name is the user's own, or only leads
 * to the real launcher. */
static bool is_script(void)
{
    char start[sizeof "#!"];
    sys_read_file(self.program, start, sizeof start);
    return same_text(start, "#!");
}

/* Whether the user has turned the site's profiling off. The runtime has to check this itself, since
 * a step inherits the site's preload from its batch script, whatever the TaskProlog does. */
static bool has_opted_out(char *const *environment)
{
    const char *choice = environment_value(environment, "IOLEDGER_SITE");
    return choice && same_text(choice, "0") && environment_value(environment, "IOLEDGER_BY_SITE") &&
           !environment_value(environment, "IOLEDGER_JOB");
}

/* The library is linked to start before all others, libc included, so `environ` is not set yet. */
void process_start(int count, char **words, char **environment)
{
    (void)count;
#ifndef IOLEDGER_STATIC
    imports_bind_own();
#endif
    if (&ioledger_stands_down || getauxval(AT_SECURE) || runtime.is_current ||
        is_slurm_script(environment) || has_opted_out(environment) ||
        environment_value(environment, SANDBOXED_VARIABLE))
        return;
    int error = errno;
    const char *program = (const char *)getauxval(AT_EXECFN);
    self.program = runtime_copy_text(program ? program : words[0]);
    struct text command = TEXT_IN(self.command);
    text_add_command(&command, words);
    self.is_launcher = is_launcher(self.program) && !is_script();
    job_describe(&this_job, environment, NULL);
    process_supervise_task(&this_job);
#ifndef IOLEDGER_STATIC
    if (self.is_launcher && same_text(base_name(self.program), "srun"))
        process_extend_exports(environment);
#endif
    bool *is_current = join_job(environment) ? sys_map_zeros(1) : NULL;
    if (this_job.is_watched && same_text(base_name(self.program), "sbatch"))
        process_withhold_job(environment);
    errno = error;
    if (!is_current)
        return;
    seccomp_note_start();
    runtime_note_standard_error();
    settings_read(environment);
    runtime.clock = settings.system_clock_chosen ? CLOCK_KIND_SYSTEM : clock_best_kind();
    runtime.is_traced = settings.trace_limit != 0;
    runtime.start_child = start_child;
    runtime.before_abort = process_fail_launch;

    /* Hooks let calls through uncounted until `is_current` is set. */
    attach();
    if (open_process_spool(0)) {
        job_note_submission(environment);
        SYS(madvise, is_current, 1, WIPE_ON_FORK);
        pthread_atfork(before_fork, loader_lock_in_parent, after_fork);
        if (attach_is_by_imports())
            on_exit(process_on_exit, NULL);
        *is_current = true;
        runtime.is_current = is_current;
        if (thread_current())
            begin_counting();
    }
    errno = error;
}

#ifdef IOLEDGER_STATIC
#define START_SECTION ".preinit_array"
#else
#define START_SECTION ".init_array"
#endif
#ifndef IOLEDGER_INJECTED
__attribute__((section(START_SECTION), used)) static void (*const starter)(int, char **,
                                                                           char **) = process_start;
#endif

word process_control(struct hook *hook, struct arguments *arguments)
{
    if (int_argument(arguments, 1) == PR_SET_SECCOMP)
        sandbox_enter(argument(arguments, 2) == SECCOMP_MODE_STRICT,
                      pointer_argument(arguments, 3));
    regions_answer(int_argument(arguments, 1), pointer_argument(arguments, 2));
    return proceed(hook);
}

/* Python's locks, and so its queues and futures, wait on semaphores. Most are free, and some of
 * those are taken for every allocation. glibc keeps a semaphore's value in its first four bytes. */
word process_wait_for_lock(struct hook *hook, struct arguments *arguments)
{
    static word last_caller;
    const struct thread_state *thread = this_thread.state;
    const uint32_t *value = pointer_argument(arguments, 1);
    if (!thread || thread->thread_id != (long)runtime.process->pid ||
        __atomic_load_n(value, __ATOMIC_RELAXED))
        return proceed(hook);
    if (arguments->return_address != last_caller) {
        last_caller = arguments->return_address;
        const struct module *module = module_at(last_caller);
        if (module)
            python_look_in(module);
    }
    python_note_waiting();
    return proceed(hook);
}

/* Counts each dlopen. The loader may read a library's header and then not load it, and the
 * comparison with the kernel's counts has to allow for those bytes. */
word process_load(struct hook *hook, struct arguments *arguments)
{
    if (argument(arguments, 1))
        loader_lock_trust();
    if (argument(arguments, 1) && thread_current())
        __atomic_add_fetch(&runtime.process->libraries_loaded, 1, __ATOMIC_RELAXED);
    return proceed(hook);
}

static function *real_dlsym;

static word look_up_and_substitute(word handle, word name)
{
    return attach_substitute(real_dlsym(handle, name));
}

/* The wrapper of dlsym. A program that has loaded a library asks for a symbol before it can call
 * it, so this is the moment to catch up with the loader. A function that only the import route
 * covers is answered with its hook's stub. */
word process_look_up_symbol(struct hook *hook, struct arguments *arguments)
{
    void *handle = pointer_argument(arguments, 1);
    int error = errno;
    attach_catch_up();
    errno = error;
    const char *symbol = pointer_argument(arguments, 2);
    if (!attach_may_rebind(symbol))
        return proceed(hook);
    bool is_mmap = attach_is_mmap_or_kin(symbol);
    if (is_mmap && attach_may_patch_mmap(module_at(arguments->return_address)))
        return proceed(hook);
    real_dlsym = hook->real;
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        return (word)look_up_and_substitute;
    /* What RTLD_DEFAULT and RTLD_NEXT find depends on who calls dlsym, so the program has to remain
     * the caller. But if libc's mmap is the first of all, every caller finds that one. */
    word first = is_mmap ? real_dlsym((word)RTLD_DEFAULT, argument(arguments, 2)) : 0;
    if (attach_substitute(first) == first)
        return proceed(hook);
    *argument_at(arguments, 1) = (word)RTLD_DEFAULT;
    return (word)look_up_and_substitute;
}

word process_unload(struct hook *hook, struct arguments *arguments)
{
    word result = forward(hook, arguments);
    attach_catch_up();
    return result;
}
