/* Programs whose I/O is easy to lose sight of, or that lose data without any call failing. */
#include "workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum {
    SIZE = 100000,
    LIMIT = 70000,
};

static void limit(int resource, rlim_t soft, rlim_t hard)
{
    REQUIRE(setrlimit(resource, &(struct rlimit){soft, hard}) == 0);
}

static void fork_without_descriptors(void)
{
    int fd = create("out");
    limit(RLIMIT_NOFILE, 16, 16);
    while (dup(fd) >= 0)
        continue;
    if (fork() == 0) {
        put(fd, SIZE);
        exit(0);
    }
    wait(NULL);
    close(10);
}

static void fork_with_tiny_files(void)
{
    int fd = create("out");
    limit(RLIMIT_FSIZE, 10, 10);
    if (fork() == 0) {
        put(fd, 5);
        exit(0);
    }
    wait(NULL);
}

/* The child's descriptor has a number that means another file to its parent. */
static void in_a_vfork_child(void)
{
    int fd = create("parent");
    int other = create("out");
    if (vfork() == 0) {  // NOLINT
        dup2(other, fd); // NOLINT
        put(fd, SIZE);
        REQUIRE(writev(fd, &(struct iovec){buffer, SIZE}, 1) == SIZE);
        REQUIRE(pread(fd, buffer, SIZE, 0) == SIZE);
        if (options[0])
            execlp(options[0], options[0], NULL);
        _exit(0);
    }
    wait(NULL);
    put(fd, 1);
}

static void mapped_through_dlsym(void)
{
    void *handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen("libc.so.6", RTLD_NOW)};
    __typeof__(mmap) *map = (__typeof__(mmap) *)dlsym(handles[number(options[0])], "mmap");
    int fd = create("out");
    REQUIRE(ftruncate(fd, SIZE) == 0);
    memset(map(NULL, SIZE, PROT_WRITE, MAP_SHARED, fd, 0), 1, SIZE);
}

static void mapped_through_syscall(void)
{
    int fd = create("out");
    REQUIRE(ftruncate(fd, SIZE) == 0);
    memset((void *)syscall(SYS_mmap, NULL, SIZE, PROT_WRITE, MAP_SHARED, fd, 0), 1, SIZE);
}

static void *read_past_libc(void *unused)
{
    long result = SYS_read;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(open("out", O_RDONLY)), "S"(buffer), "d"(SIZE)
                     : "rcx", "r11", "memory");
    REQUIRE(result == SIZE);
    return unused;
}

static void *read_plainly(void *unused)
{
    REQUIRE(read(open("out", O_RDONLY), buffer, SIZE) == SIZE);
    return unused;
}

static void thread_after_system(void)
{
    pthread_t thread;
    REQUIRE(system("head -c 1000000 /dev/zero > out") == 0); // NOLINT(cert-env33-c)
    REQUIRE(pthread_create(&thread, NULL, options[0] ? read_past_libc : read_plainly, NULL) == 0);
    pthread_join(thread, NULL);
}

/* With an option, the rest is written after other calls. */
static void short_write(void)
{
    int fd = create("out");
    limit(RLIMIT_FSIZE, LIMIT, RLIM_INFINITY);
    REQUIRE(pwrite(fd, buffer, SIZE, 0) == LIMIT);
    limit(RLIMIT_FSIZE, RLIM_INFINITY, RLIM_INFINITY);
    REQUIRE(pwrite(fd, buffer, 10, SIZE) == 10);
    if (options[0] && strcmp(options[0], "rewritten") == 0)
        REQUIRE(pwrite(fd, buffer, SIZE, 0) == SIZE);
    else if (options[0] && strcmp(options[0], "ignored") == 0)
        REQUIRE(pwrite(fd, buffer, 10, LIMIT) == 10);
    else if (options[0])
        REQUIRE(pwrite(fd, buffer, SIZE - LIMIT, LIMIT) == SIZE - LIMIT);
}

static void two_streams(void)
{
    make_file("out", 2 * (size_t)SIZE);
    int streams[] = {open("out", O_RDONLY), open("out", O_RDONLY)};
    REQUIRE(lseek(streams[1], SIZE, SEEK_SET) == SIZE);
    for (int i = 0; i < 2 * SIZE / 50; i++)
        REQUIRE(read(streams[i % 2], buffer, 50) == 50);
}

static void *make_and_remove(void *unused)
{
    for (long i = 0; i < number(options[0]); i++) {
        int fd = open("contended", O_WRONLY | O_CREAT, 0644);
        REQUIRE(pwrite(fd, buffer, 2, 0) == 2 && close(fd) == 0);
        unlink("contended"); /* unless another thread has */
    }
    return unused;
}

static void contended_name(void)
{
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        REQUIRE(pthread_create(&threads[i], NULL, make_and_remove, NULL) == 0);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(fork_without_descriptors),
                                           SCENARIO(fork_with_tiny_files),
                                           SCENARIO(in_a_vfork_child),
                                           SCENARIO(mapped_through_dlsym),
                                           SCENARIO(mapped_through_syscall),
                                           SCENARIO(thread_after_system),
                                           SCENARIO(short_write),
                                           SCENARIO(two_streams),
                                           SCENARIO(contended_name),
                                           {0}});
}
