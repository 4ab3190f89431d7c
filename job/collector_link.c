#include "job/collector_link.h"

#include "base/sys.h"
#include "base/text.h"
#include "job/ancestors.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    /* Writing the largest job's log takes far less, and a stuck collector still cannot hang the
     * program for ever. */
    LONGEST_WAIT_SECONDS = 120,
    MOST_SETTINGS = 64,
    EXIT_PAUSE_NANOSECONDS = 250 * 1000,
    MOST_EXIT_PAUSES = 400,
};

bool is_collector_setting(const char *entry)
{
    return matches_any("IOLEDGER_* PATH=* TZ=* SLURM_CONF* SLURM_JOB_ID=* SLURM_STEP_ID=* "
                       "SLURM_RESTART_COUNT=* SLURM_NTASKS=* FLUX_JOB_ID=* PBS_JOBID=* LSB_JOBID=*",
                       ' ', entry);
}

/* Binds or connects a new socket, and returns it or a negative error number. If the path is too
 * long for a socket's address, the directory is opened and reached through /proc/self/fd. */
static int open_socket(const char *directory, const char *name, long bind_or_connect)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct text path = TEXT_IN(address.sun_path);
    int directory_fd = -1;
    TEXT_ADD(&path, directory, "/", name);
    /* Under `ioledger run` there is no socket for exiting processes, and making one to find that
     * out would take twenty times as long. */
    if (bind_or_connect == SYS_connect && !path.truncated &&
        SYS(faccessat, AT_FDCWD, address.sun_path, F_OK) == -ENOENT)
        return -ENOENT;
    if (path.truncated) {
        directory_fd = sys_open(directory, O_PATH | O_DIRECTORY);
        path = TEXT_IN(address.sun_path);
        TEXT_ADD(&path, "/proc/self/fd/");
        text_add_number(&path, (uint64_t)directory_fd);
        TEXT_ADD(&path, "/", name);
    }
    long fd = SYS(socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    SYS(fchmod, fd, 0600);
    long result = fd;
    if (fd >= 0)
        result = sys_call(bind_or_connect, fd, (long)&address, sizeof address, 0, 0, 0);
    if (result < 0 && fd >= 0)
        SYS(close, fd);
    if (directory_fd >= 0)
        SYS(close, directory_fd);
    return (int)(result < 0 ? result : fd);
}

int job_listen(const char *directory, const char *name)
{
    char buffer[JOB_PATH_SIZE + 16];
    struct text path = TEXT_IN(buffer);
    TEXT_ADD(&path, directory, "/", name);
    SYS(unlinkat, AT_FDCWD, buffer, 0); /* the socket of an earlier collector that has left */
    int fd = open_socket(directory, name, SYS_bind);
    if (fd < 0)
        return fd;
    long result = SYS(listen, fd, SOMAXCONN);
    if (result < 0) {
        SYS(close, fd);
        return (int)result;
    }
    return fd;
}

/* A fork that runs no fork handlers and, where the system allows, sends no SIGCHLD. */
static long fork_quietly(void)
{
    long pid = SYS(clone, 0);
    if (pid == -EINVAL)
        pid = SYS(clone, SIGCHLD);
    return pid;
}

static void become_collector(const struct job *job, const char *ioledger)
{
    /* The collector gets only the variables that it needs. Above all it must not inherit the
     * application's LD_PRELOAD. */
    const char *settings[MOST_SETTINGS + 1] = {NULL};
    size_t count = 0;
    for (char *const *entry = job->environment; *entry && count < MOST_SETTINGS; entry++) {
        if (is_collector_setting(*entry))
            settings[count++] = *entry;
    }
    /* SO_PEERCRED names the process that last called listen(). Calling it again here gives the
     * collector's id to those who connect, for await_exit(). */
    SYS(listen, EXITS_FD, SOMAXCONN);
    SYS(listen, NOTIFICATIONS_FD, SOMAXCONN);
    const char *arguments[] = {ioledger, "collect", job->directory, job->log, NULL};
    SYS(execve, ioledger, arguments, settings);
}

/* Runs in a short-lived child, whose own child becomes the collector. The sockets are listening
 * before the caller goes on, so that even the shortest process finds them. Returns the exit status
 * of the short-lived child: 0 or an error number. */
static int detach_collector(const struct job *job, const char *ioledger)
{
    SYS(setsid);
    for (int fd = 0; fd < 8; fd++)
        SYS(close, fd);
    for (int fd = 0; fd < 3; fd++)
        SYS(openat, AT_FDCWD, "/dev/null", O_RDWR);
    int exiting = job_listen(job->directory, JOB_SOCKET);
    if (exiting < 0)
        return -exiting;
    SYS(dup3, exiting, EXITS_FD, 0);
    SYS(dup3, job_listen(job->directory, JOB_NOTIFICATIONS), NOTIFICATIONS_FD, 0);

    long pid = SYS(clone, SIGCHLD);
    if (pid == 0)
        become_collector(job, ioledger);
    return pid < 0 ? (int)-pid : 0;
}

int job_spawn_collector(const struct job *job, const char *ioledger)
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
        SYS(exit_group, detach_collector(job, ioledger));
    int status = 0;
    if (pid > 0)
        SYS(wait4, pid, &status, __WALL, NULL);
    SYS(prctl, PR_SET_CHILD_SUBREAPER, is_subreaper);
    sys_restore_signals(signals);
    return pid < 0 ? (int)pid : -WEXITSTATUS(status);
}

/* Waits, for about a tenth of a second at most, until the collector at the other end of the socket
 * has exited. Slurm pauses for a second if it finds a process left after the tasks have ended, even
 * a dying one. */
static void await_exit(int fd)
{
    struct ucred peer = {0};
    struct ancestor collector;
    SYS(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    for (int i = 0; i < MOST_EXIT_PAUSES; i++) {
        if (!ancestor_read((uint64_t)peer.pid, &collector) || strchr("ZX", collector.state))
            return;
        SYS(nanosleep, &(struct timespec){.tv_nsec = EXIT_PAUSE_NANOSECONDS}, NULL);
    }
}

/* A collector removes the job's directory just before it exits. */
static bool is_removed(const char *directory)
{
    return SYS(faccessat, AT_FDCWD, directory, F_OK) == -ENOENT;
}

/* Reads until the collector closes the connection, or LONGEST_WAIT_SECONDS have passed. */
static size_t await_answer(int fd, char *message, size_t capacity)
{
    size_t length = 0;
    struct timespec timeout = {.tv_sec = LONGEST_WAIT_SECONDS};
    struct pollfd answer = {.fd = fd, .events = POLLIN};
    for (;;) {
        long result = SYS(ppoll, &answer, 1, &timeout, NULL, 0);
        if (result > 0)
            result = SYS(recvfrom, fd, message + length, capacity - length, 0, NULL, NULL);
        if (result <= 0 && result != -EINTR)
            break;
        length += (size_t)GREATER(result, 0);
    }
    return length;
}

void job_notify(const char *directory, enum notification notification)
{
    if (!directory[0])
        return;
    int fd = open_socket(directory, JOB_NOTIFICATIONS, SYS_connect);
    if (fd < 0)
        return;
    char byte = (char)notification;
    bool is_sent = SYS(sendto, fd, &byte, 1, MSG_NOSIGNAL, NULL, 0) == 1;
    if (is_sent && (notification & (NOTIFY_ENDING | NOTIFY_FAILING))) {
        await_answer(fd, &byte, 1);
        if (is_removed(directory))
            await_exit(fd);
    }
    SYS(close, fd);
}

size_t job_leave(const struct job *job, char *message, size_t capacity)
{
    if (!job->directory[0])
        return 0;
    int fd = open_socket(job->directory, JOB_SOCKET, SYS_connect);
    if (fd < 0)
        return 0;
    size_t length = await_answer(fd, message, capacity);
    if (job->step_tag && is_removed(job->directory))
        await_exit(fd);
    SYS(close, fd);
    return length;
}
