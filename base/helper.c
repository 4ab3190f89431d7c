#include "base/helper.h"

#include "base/sys.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 20
};

struct question {
    const struct helper *helper;
    struct helper_answer *answer;
};

/* The part of children_usage() that helpers have caused. */
static long own_children;
static uint64_t bytes_read;

static void exec_helper(const void *data)
{
    const struct helper *helper = data;
    SYS(execve, helper->words[0], helper->words, (const char *[]){NULL});
    SYS(exit_group, 1);
}

/* Closes the child's copies of the application's descriptors. A copy would keep a file locked, or a
 * pipe open, that another thread closes meanwhile. */
static void drop_other_descriptors(void)
{
    if (SYS(close_range, STDERR_FILENO + 1, ~0U, 0) == 0) /* from Linux 5.9 */
        return;
    for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
        SYS(close, fd);
}

/* Reads the command's output up to its end. False if reading fails or the command hangs. */
static bool read_answer(int fd, struct helper_answer *answer, size_t capacity)
{
    struct timespec timeout = {.tv_sec = TIMEOUT_SECONDS};
    struct pollfd from_helper = {fd, POLLIN};
    while (SYS(ppoll, &from_helper, 1, &timeout, NULL, 0) > 0) {
        long length = SYS(read, fd, answer->bytes + answer->size, capacity - answer->size);
        if (length <= 0)
            return length == 0;
        answer->size += (size_t)length;
    }
    return false;
}

/* Runs in a child of the application: starts the command as a grandchild, and reads its output. If
 * this child called exec itself, it would send the application SIGCHLD, and waiting for it would
 * add the command's I/O to the application's in the kernel's counts. */
static void run_helper(const void *data)
{
    const struct question *question = data;
    const struct helper *helper = question->helper;
    int ends[2] = {-1, -1};
    SYS(close, STDOUT_FILENO);
    SYS(close, STDERR_FILENO);
    /* The input takes the place of all three standard streams, so that no message reaches the
     * application's. */
    long input = SYS(openat, AT_FDCWD, helper->input, O_RDONLY | O_NONBLOCK);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        SYS(dup3, input, fd, 0);
    drop_other_descriptors();
    SYS(rt_sigaction, SIGCHLD, (uintptr_t[4]){(uintptr_t)SIG_IGN}, NULL, sizeof(uint64_t));
    long pid = -1;
    if (input >= 0 && SYS(pipe2, ends, O_CLOEXEC) == 0) {
        if (SYS(dup3, ends[1], STDOUT_FILENO, 0) >= 0)
            pid = sys_clone(CLONE_VM | CLONE_VFORK | SIGCHLD, exec_helper, helper);
    }
    SYS(close, ends[1]);
    SYS(close, STDOUT_FILENO);
    if (pid > 0 && !read_answer(ends[0], question->answer, helper->capacity))
        SYS(kill, pid, SIGKILL);
    else if (pid > 0 && !helper->goes_on)
        SYS(wait4, pid, NULL, 0, NULL);
    SYS(exit_group, 0);
}

static long children_usage(void)
{
    struct rusage usage = {0};
    SYS(getrusage, RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt + usage.ru_nvcsw;
}

long usage_of_reaped_children(void)
{
    return children_usage() - own_children;
}

uint64_t helper_bytes_read(void)
{
    return bytes_read;
}

/* After unshare(CLONE_NEWPID), a process's next child is the first of a new namespace, which ends
 * with it. Until then, older kernels give that namespace a link that leads nowhere. */
static bool starts_children_in_another_namespace(void)
{
    const char *link = "/proc/thread-self/ns/pid_for_children";
    struct stat own = {0};
    struct stat childs = {0};
    long result = SYS(newfstatat, AT_FDCWD, link, &childs, 0);
    if (result != 0)
        return result == -ENOENT &&
               SYS(newfstatat, AT_FDCWD, link, &childs, AT_SYMLINK_NOFOLLOW) == 0;
    return SYS(newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid", &own, 0) == 0 &&
           own.st_ino != childs.st_ino;
}

struct helper_answer *helper_ask(const struct helper *helper)
{
    /* The answer is mapped as shared, because emulators and valgrind turn a vfork into a fork. */
    size_t size = sizeof(struct helper_answer) + helper->capacity;
    struct question question = {
        helper, sys_map(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    if (!question.answer)
        return NULL;
    question.answer->mapped_size = size;
    if (starts_children_in_another_namespace())
        return question.answer;

    /* The child copies nothing, so it costs a large process no more, and pages that a network card
     * has pinned stay where they are. */
    uint64_t signals = sys_block_signals();
    long pid = sys_clone(CLONE_VM | CLONE_VFORK, run_helper, &question);
    if (pid == -EINVAL)
        pid = sys_clone(CLONE_VM | CLONE_VFORK | SIGCHLD, run_helper, &question);
    long before = children_usage();
    if (pid > 0)
        SYS(wait4, pid, NULL, __WALL, NULL);
    if (!helper->goes_on) {
        own_children += children_usage() - before;
        bytes_read += question.answer->size;
    }
    sys_restore_signals(signals);
    return question.answer;
}

void helper_release(struct helper_answer *answer)
{
    if (answer)
        SYS(munmap, answer, answer->mapped_size);
}
