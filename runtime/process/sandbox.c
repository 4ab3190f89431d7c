/* A program that puts itself under seccomp.
 *
 * From then on the runtime makes only the system calls that the program's filters allow
 * (base/seccomp.h). It can do without many. If the filters forbid one that counting needs, it stops
 * counting. If they forbid one that a new process needs, the program's children are not profiled.
 * In either case the process is flagged, so that the log does not pass for whole. */
#include "base/text.h"
#include "runtime/core/thread.h"
#include "runtime/process/process.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ANY_DESCRIPTOR = 1000,
    READ_WRITE = PROT_READ | PROT_WRITE,
};

/* The system calls are listed with those of their arguments that a filter is likely to test. */
static const struct system_call_request to_count[] = {
    {SYS_fstat, {ANY_DESCRIPTOR}},
    {SYS_getpid},
    {SYS_gettid},
    {SYS_mmap, {[2] = READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS}},
    {SYS_newfstatat, {AT_FDCWD}},
    {SYS_rt_sigprocmask},
};

/* clang-format off */
static const struct system_call_request to_make_a_spool[] = {
    {SYS_clock_gettime}, {SYS_close}, {SYS_fallocate}, {SYS_flock}, {SYS_geteuid}, {SYS_mkdirat},
    {SYS_prlimit64}, {SYS_uname},
    {SYS_mmap, {[2] = READ_WRITE, MAP_SHARED}},
    {SYS_openat, {AT_FDCWD, 0, O_RDWR | O_CREAT | O_EXCL}},
};

/* All the runtime's other calls. They may fail. But after an exec the runtime no longer knows the
 * filters, and may try any of them. */
static const struct system_call_request tried_after_exec[] = {
    {SYS_bind}, {SYS_close_range}, {SYS_connect}, {SYS_dup3}, {SYS_faccessat}, {SYS_fchmod},
    {SYS_fchmodat}, {SYS_fcntl}, {SYS_futex}, {SYS_getcwd}, {SYS_getdents64}, {SYS_getegid},
    {SYS_getpgid}, {SYS_getppid}, {SYS_getsockopt}, {SYS_getuid}, {SYS_getxattr}, {SYS_ioctl},
    {SYS_kill}, {SYS_listen}, {SYS_lseek}, {SYS_madvise}, {SYS_msync}, {SYS_munmap},
    {SYS_name_to_handle_at}, {SYS_nanosleep}, {SYS_pipe2}, {SYS_ppoll}, {SYS_pread64},
    {SYS_pwrite64}, {SYS_read}, {SYS_readlinkat}, {SYS_recvfrom}, {SYS_rt_sigaction},
    {SYS_rt_sigtimedwait}, {SYS_sched_yield}, {SYS_sendto}, {SYS_setsid}, {SYS_socketpair},
    {SYS_symlinkat}, {SYS_tgkill}, {SYS_unlinkat}, {SYS_wait4}, {SYS_waitid},
    {SYS_clone, {CLONE_VM | CLONE_VFORK}},
    {SYS_getrusage, {RUSAGE_THREAD}},
    {SYS_mprotect, {[2] = READ_WRITE | PROT_EXEC}},
    {SYS_prctl, {PR_GET_SECCOMP}},
    {SYS_socket, {AF_UNIX, SOCK_STREAM}},
    {SYS_write, {ANY_DESCRIPTOR}},
};
/* clang-format on */

static bool may_profile_children = true;

static bool has_verdict(const struct system_call_request *requests, size_t count,
                        enum seccomp_verdict at_least)
{
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        has_any |= seccomp_judge(&requests[i]) >= at_least;
    return has_any;
}

#define FORBIDS_ANY(requests) has_verdict(requests, COUNT_OF(requests), SECCOMP_FAILS_CALL)
#define MAY_KILL_FOR_ANY(requests) has_verdict(requests, COUNT_OF(requests), SECCOMP_MAY_KILL)

static void flag_process(uint64_t flags)
{
    if (runtime.process)
        set_flags(&runtime.process->flags, flags);
}

static void stop_counting(void)
{
    runtime.has_stopped = true;
    *runtime.is_current = false;
    may_profile_children = false;
}

/* These tracers have their child install a filter, only so as to be stopped at fewer calls. */
static bool is_a_watching_tracer(void)
{
    return runtime.process &&
           matches_any("strace proot", ' ', base_name(spool_string(runtime.process->program)));
}

void sandbox_enter(bool is_strict, const struct sock_fprog *filter)
{
    if (!runtime.is_current)
        return;
    waits_give_up();
    if (!is_strict)
        seccomp_note_filter(filter, is_a_watching_tracer());
    if (FORBIDS_ANY(to_make_a_spool) || MAY_KILL_FOR_ANY(tried_after_exec))
        may_profile_children = false;
    /* The strict mode forbids even reading the clock. */
    if (is_strict || FORBIDS_ANY(to_count)) {
        flag_process(PROCESS_SANDBOXED | PROCESS_EXITS_UNSEEN);
        stop_counting();
    }
}

bool sandbox_admit_child(void)
{
    if (!may_profile_children)
        flag_process(PROCESS_SANDBOXED);
    return may_profile_children;
}

bool sandbox_lets_spool_be_sealed(void)
{
    return may_profile_children;
}

bool sandbox_stop_forked_child(void)
{
    if (may_profile_children)
        return false;
    /* The row is still the parent's. A child of _Fork() has run no handler that flags it. */
    flag_process(PROCESS_SANDBOXED);
    stop_counting();
    threads_after_fork();
    runtime.process = NULL;
    spool_disown();
    return true;
}

word sandbox_start_program(struct hook *hook, struct arguments *arguments)
{
    unsigned position = process_call_of(hook)->environment;
    char *const *given = position ? pointer_argument(arguments, position) : environ;
    /* A bad pointer is for the real call to report. If the filter forbids this test, the pointer is
     * trusted. */
    if (given && sys_probe_page((uintptr_t)given) == -EFAULT)
        return forward(hook, arguments);
    size_t count = 0;
    while (given && given[count])
        count++;
    /* The copy is on the stack, because the child of a vfork cannot give memory back. */
    const char *environment[count + 2];
    for (size_t i = 0; i < count; i++)
        environment[i] = given[i];
    environment[count] = SANDBOXED_VARIABLE "=1";
    environment[count + 1] = NULL;
    if (position) {
        *argument_at(arguments, position) = (word)environment;
        return forward(hook, arguments);
    }
    /* execv and execvp, which only the import route hooks, take no environment. */
    enum name taking_one = hook->name == NAME_execv ? NAME_execve : NAME_execvpe;
    function *real = (function *)hook->library->addresses[taking_one];
    return real(argument(arguments, 1), argument(arguments, 2), environment);
}

/* Wraps the system call seccomp. libseccomp asks for the strict mode with invalid flags, to find
 * out whether the call exists. */
word process_filter_calls(struct hook *hook, struct arguments *arguments)
{
    int operation = int_argument(arguments, 1);
    if (operation == SECCOMP_SET_MODE_FILTER)
        sandbox_enter(false, pointer_argument(arguments, 3));
    else if (operation == SECCOMP_SET_MODE_STRICT && !int_argument(arguments, 2))
        sandbox_enter(true, NULL);
    return proceed(hook);
}
