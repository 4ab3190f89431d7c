/* Programs that put themselves under seccomp, and then write files of 5,000 bytes. */
#include "workload.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    BYTES = 5000,
    MOST_RULES = 128,
};

/* The process is killed for any call but those that write a file, those in `more`, which ends with
 * -1, and those with these numbers. */
static void allow_only(const long *more, char **numbers)
{
    struct sock_filter rules[MOST_RULES] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    long calls[MOST_RULES / 2] = {SYS_openat, SYS_write, SYS_close, SYS_exit_group};
    size_t call_count = 4;
    while (*more >= 0)
        calls[call_count++] = *more++;
    while (*numbers)
        calls[call_count++] = number(*numbers++);
    unsigned short count = 1;
    for (size_t i = 0; i < call_count; i++) {
        rules[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, (uint32_t)calls[i], 0, 1);
        rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    }
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){count, rules}) ==
            0);
}

static void write_files(void)
{
    int early = create("early");
    allow_only((long[]){-1}, options);
    put(early, BYTES);
    make_file("late", BYTES);
}

/* Also has a child write, and renames and removes a file. */
static void use_everything(void)
{
    static const long more[] = {SYS_clone,    SYS_wait4,           SYS_renameat,
                                SYS_unlinkat, SYS_set_robust_list, -1};
    allow_only(more, options);
    make_file("first", BYTES);
    pid_t child = fork();
    if (!child) {
        make_file("childs", BYTES);
        _exit(0);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    REQUIRE(renameat(AT_FDCWD, "first", AT_FDCWD, "second") == 0);
    REQUIRE(unlinkat(AT_FDCWD, "childs", 0) == 0);
}

static void install_filter_against(long call, uint32_t action, bool passes_libc)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ, (uint32_t)call, 0, 1),
                                  BPF_STMT(BPF_RET, action), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {4, rules};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (passes_libc)
        REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    else
        REQUIRE(unseen_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&filter, 0) == 0);
}

static void write_named(void)
{
    make_file(options[0], BYTES);
}

static void *write_in_thread(void *name)
{
    make_file(name, BYTES);
    return NULL;
}

/* Forbids the call whose number is the first option. The second is "kills" or "fails". Then a
 * thread, a forked child and three new programs each write a file. */
static void forbid_one(void)
{
    unsigned action = SECCOMP_RET_KILL_PROCESS;
    if (strcmp(options[1], "fails") == 0)
        action = SECCOMP_RET_ERRNO | ENOSYS;
    else if (strcmp(options[1], "traces") == 0)
        action = SECCOMP_RET_TRACE;
    install_filter_against(number(options[0]), action, true);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, write_in_thread, "thread") == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    if (!fork()) {
        make_file("forked", BYTES);
        _exit(0);
    }
    char *self = "/proc/self/exe";
    if (!vfork()) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execl(self, self, "write_named", "vforked", NULL);
        _exit(1);
    }
    REQUIRE(posix_spawn(NULL, self, NULL, NULL, (char *[]){self, "write_named", "spawned", NULL},
                        environ) == 0);
    for (int children = 3, status = -1; children; children--)
        REQUIRE(wait(&status) > 0 && status == 0);
    REQUIRE(execl(self, self, "write_named", "replaced", NULL) == 0);
}

static void *spawn_redirected(void *fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, *(int *)fd, "other", O_WRONLY | O_CREAT, 0600);
    int status = -1;
    REQUIRE(posix_spawnp(NULL, "true", &actions, NULL, (char *[]){"true", NULL}, environ) == 0);
    REQUIRE(wait(&status) > 0 && status == 0);
    return NULL;
}

/* Under a filter that rules out profiling its children, starts one in the way that the option
 * names, and then writes a file. */
static void unprofiled_child(void)
{
    int own = create("own");
    install_filter_against(SYS_name_to_handle_at, SECCOMP_RET_KILL_PROCESS, true);
    if (strcmp(options[0], "spawn") == 0) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, spawn_redirected, &own) == 0);
        REQUIRE(pthread_join(thread, NULL) == 0);
    } else if (strcmp(options[0], "clone") == 0 ? unseen_call(SYS_clone, SIGCHLD, 0, 0, 0)
                                                : fork()) {
        int status = -1;
        REQUIRE(wait(&status) > 0 && status == 0);
    } else {
        sem_t taken;
        make_file("childs", BYTES);
        REQUIRE(sem_init(&taken, 0, 0) == 0 && sem_timedwait(&taken, &(struct timespec){0}) != 0);
        char *words[] = {"self", "write_named", "started", NULL};
        REQUIRE(execve("/proc/self/exe", words, (char **)1) != 0 && errno == EFAULT);
        REQUIRE(execv("/proc/self/exe", words) == 0);
    }
    put(own, BYTES);
}

/* The runtime asks about io_uring when a file is closed without having been used. */
static void past_libc(void)
{
    int unused = create("unused");
    install_filter_against(SYS_io_uring_enter, SECCOMP_RET_KILL_PROCESS, false);
    REQUIRE(close(unused) == 0);
}

static void strictly(void)
{
    int early = create("early");
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    put(early, BYTES);
    syscall(SYS_exit, 0);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(write_files),
                                           SCENARIO(use_everything),
                                           SCENARIO(forbid_one),
                                           SCENARIO(write_named),
                                           SCENARIO(unprofiled_child),
                                           SCENARIO(past_libc),
                                           SCENARIO(strictly),
                                           {0}});
}
