/* Programs whose time has a known split. Each measures itself by the clocks, and prints
 * NAME=SECONDS for the tests to compare with. A busy machine changes those figures and the
 * profiler's alike. */
#include "workload.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <zlib.h>

enum {
    MEBIBYTE = 1 << 20
};

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double wall(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static double cpu(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* The thread's time waiting for a processor, which is the second number in this file. */
static double run_delay(void)
{
    char line[80] = "";
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    REQUIRE(fd >= 0 && read(fd, line, sizeof line - 1) > 0 && close(fd) == 0);
    return (double)number(strchr(line, ' ')) / 1e9;
}

static void compute(double seconds)
{
    for (double end = cpu() + seconds; cpu() < end;) {
        for (volatile int i = 0; i < 2000; i++)
            continue;
    }
}

/* The states of the thread between two points. */
static struct {
    double wall, cpu, delay;
} stopwatch;

static struct {
    double wall, cpu, delay;
} lap;

/* The kernel may end the thread's turn when its clock is read. That wait is in no call on a file,
 * so the clock is read outside the lap. */
static void start_lap(void)
{
    lap.delay = run_delay();
    lap.cpu = cpu();
    lap.wall = wall();
}

/* The delay is read outside the lap, and so may include a wait that was not in it. */
static void end_lap(void)
{
    double length = wall() - lap.wall;
    double on_processor = cpu() - lap.cpu;
    double delay = run_delay() - lap.delay;
    stopwatch.wall += length;
    stopwatch.cpu += on_processor;
    stopwatch.delay += delay < length - on_processor ? delay : length - on_processor;
}

#define TIMED(statement) (start_lap(), (statement), end_lap())

static void print_states(void)
{
    printf("computing=%f runnable=%f blocked=%f\n", stopwatch.cpu, stopwatch.delay,
           stopwatch.wall - stopwatch.cpu - stopwatch.delay);
}

static void read_cached(int fd, int times)
{
    for (int i = 0; i < times; i++)
        REQUIRE(pread(fd, buffer, MEBIBYTE, 0) == MEBIBYTE);
}

/* Waits in flock for a child that holds the lock for a third of a second. */
static void wait_for_lock(int fd)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    pid_t holder = fork();
    if (!holder) {
        REQUIRE(flock(open("data", O_RDONLY), LOCK_EX) == 0 && write(ends[1], "", 1) == 1);
        usleep(330000);
        _exit(0);
    }
    REQUIRE(read(ends[0], buffer, 1) == 1);
    TIMED(REQUIRE(flock(fd, LOCK_EX) == 0));
    REQUIRE(waitpid(holder, NULL, 0) == holder);
}

static pid_t start_rival(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    pid_t rival = fork();
    if (!rival) {
        compute(30);
        _exit(0);
    }
    return rival;
}

/* Computes, sleeps and waits for a processor inside calls, and does all three outside them too. */
static void all_states(void)
{
    make_file("data", MEBIBYTE);
    int fd = open("data", O_RDONLY);
    wait_for_lock(fd);
    usleep(200000);
    pid_t rival = start_rival();
    compute(0.1);
    TIMED(read_cached(fd, 4000));
    REQUIRE(kill(rival, SIGKILL) == 0 && waitpid(rival, NULL, 0) == rival);
    print_states();
}

/* Short synchronous writes, with as much computing between them. */
static void short_waits(void)
{
    int fd = open("data", O_WRONLY | O_CREAT | O_DSYNC, 0644);
    for (double end = wall() + 0.6; wall() < end;) {
        TIMED(REQUIRE(pwrite(fd, buffer, 4096, 0) == 4096));
        compute(0.0002);
    }
    print_states();
}

/* The reverse: calls that only compute, with short sleeps between them. */
static void short_sleeps(void)
{
    make_file("data", MEBIBYTE);
    int fd = open("data", O_RDONLY);
    /* A preemption between two reads is in the lap and in no call. The laps must add up to far more
     * than a few of those. */
    for (int i = 0; i < 4000; i++) {
        TIMED(read_cached(fd, 4));
        usleep(100);
    }
    print_states();
}

/* Reads 16 MiB of "cold" from storage and as much of "warm" from the cache, in turns. Leaves 3 MiB
 * of "warm" unsynced. */
static void cache(void)
{
    int files[] = {create("cold"), create("warm")};
    for (int i = 0; i < 2 * 16; i++)
        put(files[i % 2], MEBIBYTE);
    REQUIRE(fsync(files[0]) == 0 && fdatasync(files[1]) == 0);
    REQUIRE(posix_fadvise(files[0], 0, 0, POSIX_FADV_DONTNEED) == 0);
    put(files[1], 3 * (size_t)MEBIBYTE);
    int readers[] = {open("cold", O_RDONLY), open("warm", O_RDONLY)};
    for (int i = 0; i < 2 * 16 * 256; i++)
        REQUIRE(read(readers[i % 2], buffer, 4096) == 4096);
}

/* Reads two files that are not cached in turn, one three times as fast as the other. */
static void two_cold_files(void)
{
    const char *names[] = {"small", "large"};
    int readers[2];
    for (size_t i = 0; i < 2; i++) {
        int fd = create(names[i]);
        for (size_t written = 0; written < 16 + 32 * i; written++)
            put(fd, MEBIBYTE);
        REQUIRE(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
        readers[i] = open(names[i], O_RDONLY);
    }
    for (int i = 0; i < 64 * 1024; i++)
        REQUIRE(read(readers[i % 4 != 0], buffer, 1024) == 1024);
}

static void *read_for_a_while(void *unused)
{
    int fd = open("data", O_RDONLY);
    for (double end = cpu() + 0.2; cpu() < end;)
        read_cached(fd, 1);
    return unused;
}

/* A second thread reads, while the first computes or, with an option, only waits for it. */
static void background(void)
{
    make_file("data", MEBIBYTE);
    pthread_t reader;
    REQUIRE(pthread_create(&reader, NULL, read_for_a_while, NULL) == 0);
    compute(options[0] ? 0 : 0.7);
    REQUIRE(pthread_join(reader, NULL) == 0);
}

/* Formats as a program's own logging function does. */
static size_t print_at(char *place, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(place, 32, format, values);
    va_end(values);
    return (size_t)length;
}

/* Formats numbers, deflates them, and does other work, each for about a third of its time. */
static void around(void)
{
    static unsigned char packed[2 * MEBIBYTE];
    double formatting = 0;
    double compression = 0;
    uint64_t seed = 1;
    int fd = create("data");
    while (formatting < 0.4) {
        size_t length = 0;
        formatting -= cpu();
        while (length < MEBIBYTE / 4)
            length += (size_t)sprintf(buffer + length, "%.9g\n", (double)draw(&seed, 1000000) / 7);
        while (length < MEBIBYTE)
            length += print_at(buffer + length, "%.9g\n", (double)draw(&seed, 1000000) / 7);
        formatting += cpu();
        uLongf size = sizeof packed;
        compression -= cpu();
        REQUIRE(compress2(packed, &size, (unsigned char *)buffer, length, 2) == Z_OK);
        compression += cpu();
        REQUIRE(write(fd, packed, size) == (ssize_t)size);
        compute(0.03);
    }
    printf("formatting=%f compression=%f\n", formatting, compression);
}

static void *sleep_between_reads(void *fd)
{
    for (char byte;;) {
        usleep(1500);
        REQUIRE(pread(*(int *)fd, &byte, 1, 0) == 1);
    }
}

/* The lowest free descriptor is the program's alone, as long as it opens nothing in other threads.
 */
static void lowest_descriptor(void)
{
    static int fd;
    make_file("data", 1);
    fd = open("data", O_RDONLY);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, sleep_between_reads, &fd) == 0);
    }
    usleep(100000);
    for (double end = wall() + 0.5; wall() < end;)
        REQUIRE(close(0) == 0 && dup(fd) == 0);
}

static void only_computing(void)
{
    make_file("data", 100);
    compute(0.6);
}

/* Puts itself under a filter that kills it for asking about its thread's usage, and then sleeps
 * in a call. */
static void sandboxed(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, RUSAGE_THREAD, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (options[0])
        REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
    else
        REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    make_file("data", MEBIBYTE);
    wait_for_lock(open("data", O_RDONLY));
}

/* Runs a command on a system that kills whoever calls perf_event_open. */
static void without_perf(void)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    REQUIRE(execv(options[0], options) == 0);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(all_states),
                                           SCENARIO(short_waits),
                                           SCENARIO(short_sleeps),
                                           SCENARIO(cache),
                                           SCENARIO(two_cold_files),
                                           SCENARIO(background),
                                           SCENARIO(around),
                                           SCENARIO(lowest_descriptor),
                                           SCENARIO(only_computing),
                                           SCENARIO(sandboxed),
                                           SCENARIO(without_perf),
                                           {0}});
}
