#include "tools/launch.h"

#include "tools/command.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127,
    DIED_BY_SIGNAL = 128,
};

static int explain(const char *name, int error)
{
    bool is_absent = error == ENOENT || error == ENOTDIR;
    complain("cannot run %s: %s", name,
             !is_absent                ? strerror(error)
             : !strchr(name, '/')      ? "command not found"
             : access(name, F_OK) == 0 ? "its interpreter or loader does not exist"
                                       : strerror(error));
    return is_absent ? NOT_FOUND : CANNOT_RUN;
}

int launch_explain_absence(const char *name)
{
    struct stat status;
    if (strchr(name, '/'))
        return explain(name, stat(name, &status) != 0  ? errno
                             : S_ISDIR(status.st_mode) ? EISDIR
                                                       : EACCES);
    bool exists = false;
    for (const char *directory = getenv("PATH"); directory && !exists;
         directory = next_item(directory, ':')) {
        char *path = format_text("%.*s/%s", (int)strcspn(directory, ":"), directory, name);
        exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
        free(path);
    }
    return explain(name, exists ? EACCES : ENOENT);
}

static void watch_signals(struct launch *launch)
{
    /* Job control stops us with the command, and our own faults are our own. */
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigfillset(&launch->watched);
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        sigdelset(&launch->watched, left_alone[i]);
    sigprocmask(SIG_BLOCK, &launch->watched, &launch->mask_before);
}

int launch_start(struct launch *launch, char **command, bool dies_with_us)
{
    int channel[2];
    *launch = (struct launch){0};
    watch_signals(launch);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    if (pipe2(channel, O_CLOEXEC) != 0 || (launch->pid = fork()) < 0)
        return explain(command[0], errno);
    int error = 0;
    if (launch->pid == 0) {
        if (dies_with_us)
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &launch->mask_before, NULL);
        execvp(command[0], command);
        error = errno;
        _exit(write(channel[1], &error, sizeof error) < 0 ? CANNOT_RUN : NOT_FOUND);
    }
    close(channel[1]);
    bool has_failed = read(channel[0], &error, sizeof error) == sizeof error;
    close(channel[0]);
    if (has_failed)
        waitpid(launch->pid, NULL, 0);
    return has_failed ? explain(command[0], error) : 0;
}

void launch_wait(struct launch *launch)
{
    while (waitpid(launch->pid, &launch->status, WNOHANG) == 0) {
        siginfo_t info;
        int signal = sigwaitinfo(&launch->watched, &info);
        if (signal <= 0 || signal == SIGCHLD)
            continue;
        launch->last_signal = signal;
        /* What the terminal sends, or the command sends to its whole group, it has had already. */
        bool has_had_it =
            (info.si_code == SI_KERNEL &&
             (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH)) ||
            (info.si_code <= 0 && (info.si_pid == launch->pid || info.si_pid == getpid()));
        if (!has_had_it)
            kill(launch->pid, signal);
    }
}

int launch_pass_on(const struct launch *launch)
{
    if (!WIFSIGNALED(launch->status))
        return WEXITSTATUS(launch->status);
    int number = WTERMSIG(launch->status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    /* Our core would only replace the command's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    fflush(NULL);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return DIED_BY_SIGNAL + number;
}
