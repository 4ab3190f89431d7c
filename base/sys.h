/* System calls made without libc.
 *
 * The runtime does its own I/O through these functions, so that the I/O passes no hook, leaves
 * errno alone and is no cancellation point. A system call returns a negative error number on
 * failure. */
#ifndef IOLEDGER_BASE_SYS_H
#define IOLEDGER_BASE_SYS_H

#include "base/processor.h"
#include "base/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

/* These system calls have the same numbers on every processor, and are newer than some systems'
 * headers. */
#ifndef SYS_io_uring_setup
#define SYS_io_uring_setup 425
#define SYS_io_uring_enter 426
#define SYS_io_uring_register 427
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_faccessat2
#define SYS_faccessat2 439
#endif

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define NANOSECONDS UINT64_C(1000000000)

static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (unlikely(seccomp_filters))
        return seccomp_call(number, a, b, c, d, e, f);
    return processor_system_call(number, a, b, c, d, e, f);
}

/* SYS(close, fd): a system call by name, with up to six arguments. */
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...) \
    sys_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline int sys_open(const char *path, int flags)
{
    return (int)SYS(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

/* As mmap(), but returns NULL on failure. */
static inline void *sys_map(void *at, size_t size, int protection, int flags, int fd,
                            uint64_t offset)
{
    long result = SYS(mmap, at, size, protection, flags, fd, offset);
    return result < 0 && result > -4096 ? NULL : (void *)result;
}

static inline void *sys_map_zeros(size_t size)
{
    return sys_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

static inline uint64_t sys_clock(clockid_t clock)
{
    struct timespec now = {0};
    SYS(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

/* Blocks every signal, and returns the mask to hand to sys_restore_signals(). */
static inline uint64_t sys_block_signals(void)
{
    uint64_t all = UINT64_MAX;
    uint64_t before = 0;
    SYS(rt_sigprocmask, 0 /* SIG_BLOCK */, &all, &before, sizeof all);
    return before;
}

static inline void sys_restore_signals(uint64_t mask)
{
    SYS(rt_sigprocmask, 2 /* SIG_SETMASK */, &mask, NULL, sizeof mask);
}

enum {
    SMALLEST_PAGE_SIZE = 4096,
    CACHE_LINE = 64, /* bytes, on most processors */
};

/* Has the kernel compare the four aligned bytes at `place` with a value, as it does before it moves
 * a futex's waiters; none is woken or moved. Returns 0 if they are equal, -EAGAIN if they are not,
 * and -EFAULT if they cannot be read. A seccomp filter may forbid process_vm_readv, but has to
 * allow futex to a program with threads. */
static inline long sys_compare_memory(uintptr_t place, uint32_t value)
{
    enum {
        COMPARE_AND_REQUEUE = 4 | 128 /* FUTEX_CMP_REQUEUE_PRIVATE */
    };
    uint32_t other = 0;
    return SYS(futex, place, COMPARE_AND_REQUEUE, 0, 0, &other, value);
}

/* As sys_compare_memory(), for any address and no particular value. */
static inline long sys_probe_page(uintptr_t address)
{
    return sys_compare_memory(address & ~(uintptr_t)3, 0);
}

static inline bool sys_is_page_readable(uintptr_t address)
{
    long result = sys_probe_page(address);
    return result == 0 || result == -EAGAIN;
}

/* Whether the eight bytes at this address can be read. */
static inline bool sys_is_readable(const void *address)
{
    uintptr_t first = (uintptr_t)address;
    uintptr_t last = first + sizeof(uint64_t) - 1;
    return sys_is_page_readable(first) &&
           (first / SMALLEST_PAGE_SIZE == last / SMALLEST_PAGE_SIZE || sys_is_page_readable(last));
}

/* Reads the start of a small file and terminates it. Returns its length, 0 on failure. */
static inline size_t sys_read_file(const char *path, char *buffer, size_t capacity)
{
    int fd = sys_open(path, O_RDONLY);
    long length = 0;
    buffer[0] = '\0';
    if (fd >= 0) {
        length = SYS(read, fd, buffer, capacity - 1);
        length = GREATER(length, 0);
        SYS(close, fd);
    }
    buffer[length] = '\0';
    return (size_t)length;
}

/* Whether a file is this user's, and nobody else has any right to it. */
static inline bool is_users_alone(const struct stat *status)
{
    return status->st_uid == SYS(geteuid) && !(status->st_mode & 077);
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

#endif
