/* What a profiler can break. Each scenario writes the file "out", and prints how many bytes. */
#include "workload.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

static int out;
static atomic_long written;
static atomic_bool stops;

static void emit(void)
{
    REQUIRE(write(out, "0123456789", 10) == 10);
    written += 10;
}

static void *emit_many(void *times)
{
    for (long i = 0; times ? i < (long)times : !stops; i++)
        emit();
    return NULL;
}

static pthread_t start_thread(void *(*function)(void *), long argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, (void *)argument) == 0);
    return thread;
}

static void await(pid_t child)
{
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void threads(void)
{
    for (int round = 0; round < 40; round++) {
        pthread_t all[8];
        for (int i = 0; i < 8; i++)
            all[i] = start_thread(emit_many, 200);
        for (int i = 0; i < 8; i++)
            pthread_join(all[i], NULL);
    }
}

static void clean_up(void *unused)
{
    (void)unused;
    emit();
}

static void *block(void *fd)
{
    pthread_cleanup_push(clean_up, NULL);
    REQUIRE(read((int)(long)fd, buffer, 1) == -2);
    pthread_cleanup_pop(false);
    return NULL;
}

static void cancellation(void)
{
    int ends[2];
    void *result = NULL;
    REQUIRE(pipe(ends) == 0);
    pthread_t thread = start_thread(block, ends[0]);
    usleep(20000);
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    REQUIRE(result == PTHREAD_CANCELED && written == 10);
}

static void emit_in_handler(int signal)
{
    (void)signal;
    emit();
    close(open("/dev/null", O_RDONLY));
}

static void signal_handlers(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = emit_in_handler, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    emit_many((void *)100000);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void report_and_leave(int signal)
{
    REQUIRE(open("absent", O_RDONLY) == -1 && write(STDOUT_FILENO, "10\n", 3) == 3 && signal);
    emit();
    _exit(0);
}

static void small_signal_stack(void)
{
    enum {
        GUARD = 4096,
        SIZE = 8192
    };
    char *memory =
        mmap(NULL, GUARD + SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mprotect(memory, GUARD, PROT_NONE) != 0 ||
        sigaltstack(&(stack_t){memory + GUARD, 0, SIZE}, NULL) != 0)
        exit(0); /* this processor's signal frame alone needs more */
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = report_and_leave, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
}

static void reaps_everything(void)
{
    alarm(10);
    while (wait(NULL) > 0)
        continue;
}

static sigjmp_buf escape;

static void jump_out(int signal)
{
    siglongjmp(escape, signal);
}

static void long_jump(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    signal(SIGALRM, jump_out);
    if (!sigsetjmp(escape, true)) {
        ualarm(10000, 0);
        REQUIRE(read(ends[0], buffer, 1) == -2);
    }
    emit();
}

static void fork_with_threads(void)
{
    pthread_t thread = start_thread(emit_many, 0);
    for (int i = 0; i < 30; i++) {
        pid_t child = i % 3 ? fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) {
            emit();
            _exit(0);
        }
        await(child);
        written += 10;
    }
    stops = true;
    pthread_join(thread, NULL);
}

static void children(void)
{
    char *command[] = {"/bin/sh", "-c", "printf 0123456789 >> out", NULL};
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        close(out); // NOLINT(clang-analyzer-unix.Vfork)
        execv(command[0], command);
        _exit(1);
    }
    await(child);
    emit();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, out, "/dev/null", O_WRONLY, 0);
    REQUIRE(posix_spawnp(&child, "sh", &actions, NULL, command, environ) == 0);
    await(child);
    emit();
    REQUIRE(system(command[2]) == 0 && pclose(popen(command[2], "r")) == 0);
    REQUIRE(wait(NULL) == -1 && errno == ECHILD);
    written += 40;
}

static void replaced(void)
{
    emit();
    /* A directory that we may not search would make the error EACCES. */
    REQUIRE(setenv("PATH", "/usr/bin:/bin", 1) == 0);
    REQUIRE(execlp("no-such-program", "no-such-program", NULL) == -1 && errno == ENOENT);
    emit();
    execlp("sh", "sh", "-c", "printf 0123456789 >> out; echo 30", NULL);
}

static void daemonized(void)
{
    emit();
    REQUIRE(daemon(true, false) == 0);
    usleep(1200000);
    emit();
}

static void closes_everything(void)
{
    emit();
    int saved = dup2(STDOUT_FILENO, 900);
    for (int fd = 0; fd < saved; fd++)
        close(fd);
    REQUIRE(open("/dev/null", O_RDONLY) == 0 && dup(saved) == 1);
    REQUIRE((out = open("out", O_WRONLY | O_APPEND)) == STDERR_FILENO);
    emit();
}

static void owns_its_state(void)
{
    char name[32];
    struct sigaction action;
    REQUIRE(out == 3);
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof name, "extra-%d", i);
        errno = EDOM;
        REQUIRE(create(name) == 4 && close(4) == 0 && errno == EDOM);
    }
    emit();
    REQUIRE(errno == EDOM && write(999, "", 1) == -1 && errno == EBADF);
    REQUIRE(open((const char *)8, O_RDONLY) == -1 && errno == EFAULT &&
            unlink((const char *)8) == -1);
    for (int signal = 1; signal < 32; signal++)
        REQUIRE(sigaction(signal, NULL, &action) == 0 &&
                (uintptr_t)action.sa_handler <= (uintptr_t)SIG_IGN);
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(buffer, 4096, maps))
        REQUIRE(!strstr(buffer, " rwx"));
}

static void finish(void)
{
    printf("%ld\n", written + 10);
    fflush(stdout);
    emit();
}

static void ends(void)
{
    emit();
    finish();
    if (strcmp(options[0], "crash") == 0)
        *(volatile int *)8 = 0;
    if (strcmp(options[0], "_exit") == 0)
        _exit(0);
    raise((int)number(options[0]));
}

/* Counts its finished writes in the mapped file "progress", until it is killed. */
static void endless(void)
{
    char name[32];
    volatile long *progress =
        mmap(NULL, sizeof(long), PROT_WRITE, MAP_SHARED, open(options[0], O_RDWR), 0);
    for (printf("%d\n", getpid()), fflush(stdout);; ++*progress) {
        snprintf(name, sizeof name, "absent-%ld", *progress);
        if (*progress % 50 == 0 && *progress < 50000)
            REQUIRE(open(name, O_RDONLY) == -1);
        emit();
    }
}

static void limited(void)
{
    char name[32];
    int resource = strcmp(options[0], "descriptors") == 0 ? RLIMIT_NOFILE
                   : strcmp(options[0], "memory") == 0    ? RLIMIT_AS
                                                          : RLIMIT_FSIZE;
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = resource == RLIMIT_NOFILE ? 5 : 100000;
    REQUIRE(setrlimit(resource, &limit) == 0);
    for (int i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "extra-%d", i);
        make_file(name, 1);
        emit();
    }
}

static void loses_its_spool(void)
{
    emit();
    REQUIRE(system("rm -rf \"$IOLEDGER_SPOOL_DIR\"/*") == 0);
    emit();
}

/* Runs a command where no page may become executable, as hardened services do. */
static void forbids_patching(void)
{
    enum {
        SET_MDWE = 65
    };
    if (prctl(SET_MDWE, 1L, 0L, 0L, 0L) != 0)
        exit(77);
    execvp(options[0], options);
}

__attribute__((constructor)) static void before_main(void)
{
    out = open("out", O_WRONLY | O_CREAT | O_APPEND, 0644);
}

__attribute__((destructor)) static void after_exit_handlers(void)
{
    finish();
}

static atomic_int arrivals;

/* Waits for the other of two threads, and then for so many more turns of a loop. */
static void meet_other_thread(int meeting, long delay)
{
    arrivals++;
    for (long spins = 0; arrivals < 2 * meeting; spins++) {
        if (spins > 100000)
            sched_yield();
    }
    for (volatile long left = delay; left > 0; left--)
        continue;
}

static void *call_by_numbers(void *delay)
{
    meet_other_thread(1, 0);
    pread(-1, NULL, 0, 0); /* so that the thread's first call is not among those below */
    meet_other_thread(2, (long)delay);
    syscall(SYS_kill, getpid(), 0);
    meet_other_thread(3, (long)delay);
    syscall(SYS_prctl, PR_GET_DUMPABLE, 0, 0, 0, 0);
    meet_other_thread(4, (long)delay);
    syscall(SYS_wait4, -1, NULL, WNOHANG, NULL);
    meet_other_thread(5, (long)delay);
    syscall(SYS_execve, "absent", (char *[]){"absent", NULL}, environ);
    return NULL;
}

/* In child after child, two threads are the first to make each of some system calls, at nearly the
 * same moment. */
static void first_calls_at_once(void)
{
    for (long turn = 0; turn < 1000; turn++) {
        pid_t child = fork();
        if (!child) {
            pthread_t other = start_thread(call_by_numbers, turn * 31 % 120);
            call_by_numbers(NULL);
            pthread_join(other, NULL);
            _exit(0);
        }
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
}

static void nothing_more(void)
{
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(threads),
                                           SCENARIO(cancellation),
                                           SCENARIO(signal_handlers),
                                           SCENARIO(long_jump),
                                           SCENARIO(small_signal_stack),
                                           SCENARIO(reaps_everything),
                                           SCENARIO(fork_with_threads),
                                           SCENARIO(first_calls_at_once),
                                           SCENARIO(children),
                                           SCENARIO(replaced),
                                           SCENARIO(daemonized),
                                           SCENARIO(closes_everything),
                                           SCENARIO(owns_its_state),
                                           SCENARIO(ends),
                                           SCENARIO(endless),
                                           SCENARIO(limited),
                                           SCENARIO(loses_its_spool),
                                           SCENARIO(forbids_patching),
                                           SCENARIO(nothing_more),
                                           {0}});
}
