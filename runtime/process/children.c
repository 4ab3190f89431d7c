/* The wrappers of the calls that start or signal other processes. Each program that is started gets
 * a row in the spool, so that one which runs without the profiler is still known to have run. */
#include "base/text.h"
#include "runtime/core/thread.h"
#include "runtime/process/process.h"
#include "survey/injection.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

/* Before a vfork or a clone whose child shares this thread's memory, keeps the child from
 * counting. */
word process_share_memory(struct hook *hook, struct arguments *arguments)
{
    unsigned position = process_call_of(hook)->clone_flags;
    word flags = position ? argument(arguments, position) : CLONE_VM;
    if (process_call_of(hook)->traits & FLAGS_IN_MEMORY)
        flags = sys_is_readable((const void *)flags) && flags ? *(const word *)flags : 0;
    if (!(flags & CLONE_THREAD))
        sandbox_admit_child();
    if ((flags & (CLONE_VM | CLONE_SETTLS)) == CLONE_VM && thread_current())
        thread_park(true);
    return proceed(hook);
}

static bool find_started_program(const struct process_call *call, struct arguments *arguments,
                                 char *path, size_t capacity)
{
    const char *name = call->path ? pointer_argument(arguments, call->path) : "";
    int directory = call->directory ? int_argument(arguments, call->directory) : AT_FDCWD;
    /* A system call tests the name first, because a bad pointer is for the real call to report. */
    if (SYS(faccessat, AT_FDCWD, name, F_OK) == -EFAULT)
        return false;
    if (call->traits & SEARCHES_PATH)
        return find_program(name, environ, path, capacity);

    char buffer[JOB_PATH_SIZE] = "";
    if (name[0] != '/' && directory != AT_FDCWD) {
        struct text link = text_in(path, capacity);
        TEXT_ADD(&link, "/proc/self/fd/");
        text_add_number(&link, (uint64_t)directory);
        SYS(readlinkat, AT_FDCWD, path, buffer, sizeof buffer - 1);
    }
    struct text text = {buffer, sizeof buffer, strlen(buffer), false};
    if (text.length && name[0])
        TEXT_ADD(&text, "/");
    else if (!text.length && !strchr(name, '/'))
        TEXT_ADD(&text, "./");
    TEXT_ADD(&text, name);
    return find_program(buffer, environ, path, capacity);
}

static __attribute__((noinline)) struct child_row *
note_child(const struct process_call *call, struct arguments *arguments, long pid, uint64_t time)
{
    static char *const nothing[] = {NULL};
    char path[JOB_PATH_SIZE];
    char *const *environment =
        call->environment ? pointer_argument(arguments, call->environment) : environ;
    if (!find_started_program(call, arguments, path, sizeof path))
        return NULL;
    return job_note_child(runtime.process, (uint64_t)pid, time, path,
                          pointer_argument(arguments, call->words),
                          environment ? environment : nothing);
}

/* The id of the process that a pidfd refers to. */
static long pid_behind(int fd)
{
    char buffer[48];
    char facts[256];
    struct text path = TEXT_IN(buffer);
    TEXT_ADD(&path, "/proc/self/fdinfo/");
    text_add_number(&path, (uint64_t)fd);
    __atomic_add_fetch(&runtime.process->own_bytes[READING],
                       sys_read_file(buffer, facts, sizeof facts), __ATOMIC_RELAXED);
    return (long)number_after(facts, "\nPid:");
}

static word spawn_unprofiled(struct hook *hook, struct arguments *arguments)
{
    thread_park(false);
    word result = sandbox_start_program(hook, arguments);
    thread_unpark();
    return result;
}

word process_spawn(struct hook *hook, struct arguments *arguments)
{
    const struct process_call *call = process_call_of(hook);
    const struct thread_state *thread = thread_current();
    if (!sandbox_admit_child())
        return spawn_unprofiled(hook, arguments);
    if (!thread)
        return forward(hook, arguments);
    /* The caller need not ask which process it got, but the child's row needs the id. */
    int own = -1;
    if (!argument(arguments, call->new_pid))
        *argument_at(arguments, call->new_pid) = (word)&own;
    uint64_t time = runtime_now();
    thread_park(false);
    word result = forward(hook, arguments);
    thread_unpark();
    if ((int)result != 0)
        return result;
    int child = *(int *)pointer_argument(arguments, call->new_pid);
    note_child(call, arguments, call->traits & GIVES_DESCRIPTOR ? pid_behind(child) : child, time);
    if ((call->traits & GIVES_DESCRIPTOR) && own >= 0)
        SYS(close, own);
    return result;
}

/* A static program is entered only where a dynamic one would have the runtime preloaded. */
static __attribute__((noinline)) long trace_if_static(const struct process_call *call,
                                                      struct arguments *arguments)
{
    char path[JOB_PATH_SIZE];
    char *const *environment =
        call->environment ? pointer_argument(arguments, call->environment) : environ;
    if (!environment || !sys_is_readable(environment) || !preloads_runtime(environment) ||
        !find_started_program(call, arguments, path, sizeof path))
        return 0;
    return process_trace_static(path);
}

static word exec_unprofiled(struct hook *hook, struct arguments *arguments,
                            const struct thread_state *thread)
{
    if (thread)
        process_finish_counting(ENDING_EXEC);
    word result = sandbox_start_program(hook, arguments);
    if (thread)
        runtime.process->ending = ENDING_RUNNING;
    return result;
}

word process_exec(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!sandbox_admit_child())
        return exec_unprofiled(hook, arguments, thread);
    bool is_vfork_child = !thread && thread_of_vfork_parent();
    struct child_row *child = NULL;
    if (thread || is_vfork_child)
        child = note_child(process_call_of(hook), arguments, SYS(getpid), runtime_now());
    if (child && thread)
        process_finish_counting(ENDING_EXEC);
    long tracer = trace_if_static(process_call_of(hook), arguments);
    word result = forward(hook, arguments);
    injection_cancel(tracer);
    /* A security policy may forbid a program to be started under a tracer. */
    if (tracer && errno == EPERM) {
        SYS(nanosleep, &(struct timespec){.tv_nsec = NANOSECONDS / 10}, NULL);
        result = forward(hook, arguments);
    }
    if (child)
        child->time = 0;
    if (child && thread)
        runtime.process->ending = ENDING_RUNNING;
    return result;
}

word process_signal(struct hook *hook, struct arguments *arguments)
{
    int pid = int_argument(arguments, 1);
    int number = int_argument(arguments, 2);
    if (pid > 0 &&
        (number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGHUP) &&
        thread_current() && runtime_has_room())
        spool_add(TABLE_SIGNAL, &(struct signal_row){(uint64_t)pid, runtime_now()});
    return proceed(hook);
}
