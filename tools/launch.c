#include "tools/launch.h"

#include "survey/injection.h"
#include "tools/command.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127,
};

static int explain(const char *name, int error)
{
    bool is_absent = error == ENOENT || error == ENOTDIR;
    const char *reason = strerror(error);
    if (is_absent && !strchr(name, '/'))
        reason = "command not found";
    else if (is_absent && access(name, F_OK) == 0)
        reason = "its interpreter or loader does not exist";
    complain("cannot run %s: %s", name, reason);
    return is_absent ? NOT_FOUND : CANNOT_RUN;
}

int launch_explain_absence(const char *name)
{
    struct stat status;
    if (strchr(name, '/')) {
        if (stat(name, &status) != 0)
            return explain(name, errno);
        return explain(name, S_ISDIR(status.st_mode) ? EISDIR : EACCES);
    }
    bool exists = false;
    for (const char *directory = getenv("PATH"); directory && !exists;
         directory = next_item(directory, ':')) {
        char *path = format_text("%.*s/%s", (int)strcspn(directory, ":"), directory, name);
        exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
        free(path);
    }
    return explain(name, exists ? EACCES : ENOENT);
}

/* Runs in the child. It shares our memory until the exec, so it must not allocate or return. An
 * error number is written to `channel`. */
static _Noreturn __attribute__((noinline)) void become_command(const struct relay *relay,
                                                               char **command, const char *ioledger,
                                                               const char *to_profile,
                                                               bool dies_with_us, int channel)
{
    if (dies_with_us)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    relay_restore(relay);
    long tracer = to_profile ? injection_begin(ioledger, to_profile) : 0;
    execvp(command[0], command);
    int error = errno;
    injection_cancel(tracer);
    _exit(write(channel, &error, sizeof error) < 0 ? CANNOT_RUN : NOT_FOUND);
}

int launch_start(struct relay *relay, char **command, const char *to_profile, bool dies_with_us)
{
    int channel[2];
    LOCAL_TEXTS(texts);
    const char *ioledger = to_profile ? keep_text(texts, installed_path("bin/ioledger")) : NULL;
    relay_prepare(relay);
    fflush(NULL);
    if (pipe2(channel, O_CLOEXEC) != 0)
        return explain(command[0], errno);
    /* A fork would copy page tables that the exec then throws away. */
    pid_t child = vfork(); // NOLINT(*vfork)
    if (child == 0)        // NOLINTNEXTLINE(*Vfork)
        become_command(relay, command, ioledger, to_profile, dies_with_us, channel[1]);
    relay->child = child;
    if (child < 0)
        return explain(command[0], errno);
    close(channel[1]);
    int error = 0;
    bool has_failed = read(channel[0], &error, sizeof error) == sizeof error;
    close(channel[0]);
    if (!has_failed)
        return 0;
    waitpid(relay->child, NULL, 0);
    return explain(command[0], error);
}
