/* A process's two dealings with its host's collector: starting it, and saying goodbye. */
#include "base/sys.h"
#include "base/text.h"
#include "job/job.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    /* Far above the time that the largest job's log takes, and still no hang. */
    LONGEST_WAIT_SECONDS = 120,
};

/* Binds or connects a new socket, by way of /proc if the directory's path is too long for one. */
static int open_socket(const struct job *job, long bind_or_connect)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct text path = TEXT_IN(address.sun_path);
    int directory = -1;
    TEXT_ADD(&path, job->directory, "/" JOB_SOCKET);
    if (path.truncated) {
        directory = sys_open(job->directory, O_PATH | O_DIRECTORY);
        path = TEXT_IN(address.sun_path);
        TEXT_ADD(&path, "/proc/self/fd/");
        text_add_number(&path, (uint64_t)directory);
        TEXT_ADD(&path, "/" JOB_SOCKET);
    }
    long fd = SYS(socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    long result =
        fd < 0 ? fd : sys_call(bind_or_connect, fd, (long)&address, sizeof address, 0, 0, 0);
    if (result < 0 && fd >= 0)
        SYS(close, fd);
    if (directory >= 0)
        SYS(close, directory);
    return (int)(result < 0 ? result : fd);
}

/* A fork that runs no fork handlers and, where the system allows, sends no SIGCHLD. */
static long fork_quietly(void)
{
    long pid = SYS(clone, 0);
    return pid == -EINVAL ? SYS(clone, SIGCHLD) : pid;
}

/* Runs in a short-lived child, whose own child becomes the collector. The socket is listening
 * before the caller goes on, so that even the shortest process finds it. */
static int detach_collector(const struct job *job, const char *ioledger, char *const *environment)
{
    SYS(setsid);
    for (int fd = 0; fd < 8; fd++)
        SYS(close, fd);
    int null = (int)SYS(openat, AT_FDCWD, "/dev/null", O_RDWR);
    int listener = open_socket(job, SYS_bind);
    if (listener < 0 || SYS(listen, listener, SOMAXCONN) < 0)
        return listener < 0 ? -listener : EIO;
    SYS(dup3, listener, 7, 0);
    for (int fd = 0; fd < 3; fd++)
        SYS(dup3, null, fd, 0);
    SYS(dup3, 7, 0, 0);

    long pid = SYS(clone, SIGCHLD);
    if (pid == 0) {
        const char *arguments[] = {ioledger, "collect", job->directory, job->log, NULL};
        SYS(execve, ioledger, arguments, environment);
    }
    return pid < 0 ? (int)-pid : 0;
}

int job_spawn_collector(const struct job *job, const char *ioledger, char *const *environment)
{
    long result = SYS(faccessat, AT_FDCWD, ioledger, X_OK);
    if (result < 0)
        return (int)result;
    uint64_t signals = sys_block_signals();
    /* A subreaper would inherit the collector, and might wait for it. */
    int is_subreaper = 0;
    SYS(prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    SYS(prctl, PR_SET_CHILD_SUBREAPER, 0);
    long pid = fork_quietly();
    if (pid == 0)
        SYS(exit_group, detach_collector(job, ioledger, environment));
    int status = 0;
    if (pid > 0)
        SYS(wait4, pid, &status, __WALL, NULL);
    SYS(prctl, PR_SET_CHILD_SUBREAPER, is_subreaper);
    sys_restore_signals(signals);
    return pid < 0 ? (int)pid : -WEXITSTATUS(status);
}

size_t job_leave(const struct job *job, char *message, size_t capacity)
{
    int fd = job->directory[0] ? open_socket(job, SYS_connect) : -1;
    size_t length = 0;
    if (fd < 0)
        return 0;
    struct timespec patience = {.tv_sec = LONGEST_WAIT_SECONDS};
    struct pollfd answer = {.fd = fd, .events = POLLIN};
    for (;;) {
        long result = SYS(ppoll, &answer, 1, &patience, NULL, 0);
        if (result > 0)
            result = SYS(recvfrom, fd, message + length, capacity - length, 0, NULL, NULL);
        if (result <= 0 && result != -EINTR)
            break;
        length += (size_t)GREATER(result, 0);
    }
    SYS(close, fd);
    return length;
}
