#include "job/relay.h"

#include "base/sys.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define ONLY(signal) (UINT64_C(1) << ((signal)-1))

enum {
    DIED_BY_SIGNAL = 128,
    /* A scheduler signals a job's processes one after another. */
    BROADCAST_NANOSECONDS = 5 * 1000 * 1000,
    FIRST_GLIBC_SIGNAL = 32, /* glibc reserves this signal and the next for its threads */
};

/* The kernel's struct sigaction for SIG_DFL. */
static const uint64_t default_action[4];

/* Returns the mask of the signals to relay. Ordinarily job control should stop this process
 * together with the child, and a fault of this process is not the child's. */
static uint64_t signals_relayed(const struct relay *relay)
{
    uint64_t ours = ONLY(SIGTSTP) | ONLY(SIGTTIN) | ONLY(SIGTTOU) | ONLY(SIGSEGV) | ONLY(SIGBUS) |
                    ONLY(SIGFPE) | ONLY(SIGILL);
    uint64_t not_relayed = ONLY(FIRST_GLIBC_SIGNAL) | ONLY(FIRST_GLIBC_SIGNAL + 1);
    if (!relay->forwards_every_signal)
        not_relayed |= ours;
    return ~not_relayed;
}

void relay_prepare(struct relay *relay)
{
    uint64_t relayed = signals_relayed(relay);
    SYS(rt_sigprocmask, SIG_BLOCK, &relayed, &relay->mask_before, sizeof relayed);
    SYS(rt_sigaction, SIGCHLD, default_action, relay->on_child_before, sizeof relayed);
}

void relay_restore(const struct relay *relay)
{
    SYS(rt_sigaction, SIGCHLD, relay->on_child_before, NULL, sizeof relay->mask_before);
    sys_restore_signals(relay->mask_before);
}

/* Nothing tells a process whether a signal was sent to it alone, or to its whole group or job. In
 * the second case the child has the signal already, and must not get it twice. So there is a second
 * child, the bystander, which nobody has reason to signal alone. If a signal is pending there too,
 * it was sent to all. */
struct bystander {
    long pid;
    int socket;
};

/* Answers each signal mask that it is sent with whether that signal is pending, and consumes the
 * signal. */
static _Noreturn void run_bystander(int socket)
{
    SYS(prctl, PR_SET_PDEATHSIG, SIGKILL);
    SYS(prctl, PR_SET_NAME, "(bystander)");
    for (uint64_t asked = 0; SYS(read, socket, &asked, sizeof asked) == sizeof asked;) {
        bool has_it = SYS(rt_sigtimedwait, &asked, NULL, &(struct timespec){0}, sizeof asked) > 0;
        SYS(write, socket, &has_it, sizeof has_it);
    }
    for (;;)
        SYS(exit_group, 0);
}

static struct bystander start_bystander(void)
{
    int ends[2] = {-1, -1};
    long pid = -1;
    if (SYS(socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        pid = SYS(clone, SIGCHLD);
    if (pid == 0) {
        SYS(close, ends[1]);
        run_bystander(ends[0]);
    }
    SYS(close, ends[0]);
    return (struct bystander){pid, ends[1]};
}

static void stop_bystander(struct bystander *bystander)
{
    if (bystander->pid > 0)
        SYS(kill, bystander->pid, SIGKILL);
    SYS(close, bystander->socket);
    *bystander = (struct bystander){-1, -1};
}

/* Sets `has_it` to the bystander's answer. False if it gave none within a second. */
static bool ask_bystander(const struct bystander *bystander, int number, bool *has_it)
{
    uint64_t asked = ONLY(number);
    struct pollfd answer = {bystander->socket, POLLIN};
    if (SYS(sendto, bystander->socket, &asked, sizeof asked, MSG_NOSIGNAL, NULL, 0) < 0)
        return false;
    if (SYS(ppoll, &answer, 1, &(struct timespec){.tv_sec = 1}, NULL, 0) <= 0)
        return false;
    return SYS(read, bystander->socket, has_it, sizeof *has_it) == sizeof *has_it;
}

static bool bystander_received(struct bystander *bystander, int number)
{
    bool has_it = false;
    SYS(nanosleep, &(struct timespec){.tv_nsec = BROADCAST_NANOSECONDS}, NULL);
    if (!ask_bystander(bystander, number, &has_it))
        stop_bystander(bystander);
    return has_it;
}

static bool is_for_the_child(const struct relay *relay, struct bystander *bystander, int number,
                             const siginfo_t *info)
{
    bool is_broadcast =
        bystander_received(bystander, number) && SYS(getpgid, relay->child) == SYS(getpgid, 0);
    bool is_from_terminal =
        info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
    bool is_from_us_or_child = !relay->forwards_every_signal && info->si_code <= 0 &&
                               (info->si_pid == relay->child || info->si_pid == SYS(getpid));
    return !is_broadcast && !is_from_terminal && !is_from_us_or_child;
}

void relay_wait_for_child(struct relay *relay)
{
    struct bystander bystander = start_bystander();
    relay->bystander = bystander.pid;
    uint64_t relayed = signals_relayed(relay);
    while (SYS(wait4, relay->child, &relay->status, WNOHANG, NULL) == 0) {
        siginfo_t info = {0};
        int number = (int)SYS(rt_sigtimedwait, &relayed, &info, NULL, sizeof relayed);
        if (number <= 0 || number == SIGCHLD)
            continue;
        relay->last_signal = number;
        if (is_for_the_child(relay, &bystander, number, &info))
            SYS(kill, relay->child, number);
        if (relay->on_signal)
            relay->on_signal(number);
    }
    stop_bystander(&bystander);
}

void relay_finish(struct relay *relay)
{
    if (relay->bystander > 0)
        SYS(wait4, relay->bystander, NULL, 0, NULL);
    relay->bystander = 0;
}

void relay_wait(struct relay *relay)
{
    relay_wait_for_child(relay);
    relay_finish(relay);
}

int relay_shell_status(const struct relay *relay)
{
    return WIFSIGNALED(relay->status) ? DIED_BY_SIGNAL + WTERMSIG(relay->status)
                                      : WEXITSTATUS(relay->status);
}

int relay_pass_on(const struct relay *relay)
{
    if (!WIFSIGNALED(relay->status))
        return WEXITSTATUS(relay->status);
    int number = WTERMSIG(relay->status);
    uint64_t only = ONLY(number);
    /* A core dump of this process would only replace the child's. */
    SYS(prlimit64, 0, RLIMIT_CORE, &(struct rlimit){0}, NULL);
    SYS(prctl, PR_SET_DUMPABLE, 0);
    SYS(rt_sigaction, number, default_action, NULL, sizeof only);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &only, NULL, sizeof only);
    SYS(kill, SYS(getpid), number);
    return relay_shell_status(relay);
}
