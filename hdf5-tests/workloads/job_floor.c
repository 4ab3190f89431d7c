/* The least that a profiler with ioledger's promises can add to a process, as a library to preload.
 *
 * To see static and internal calls, it writes to each page that has a function to hook. To outlive
 * a kill, it keeps its records in a mapped file. To tell files apart, it asks which one an open
 * has led to, and which one an unlink is about to remove. To notice I/O that it missed, it reads
 * the kernel's counts at its start and its end. It does nothing else: it counts nothing, finds no
 * paths or stacks, and misses the libraries that are loaded later.
 *
 * JOB_FLOOR_SPOOLS is the directory for the mapped files. JOB_FLOOR_PAGES has a line for each
 * module: its name, or "program", and then its pages' addresses in rising order. */
#include "workload.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    PAGE = 4096,
    SEGMENT = 64 << 10,
    RECORD = 128, /* for a name, an identity and a few counters */
    MOST_PAGES = 1024,
};

static int patch_module(struct dl_phdr_info *module, size_t size, void *list)
{
    (void)size;
    const char *slash = strrchr(module->dlpi_name, '/');
    const char *name = slash ? slash + 1 : module->dlpi_name;
    char *at = strstr(list, name[0] ? name : "program");
    char *pages[MOST_PAGES];
    size_t count = 0;
    for (at = at ? strchr(at, ' ') : NULL; at && *at == ' ' && count < MOST_PAGES;)
        pages[count++] = (char *)(module->dlpi_addr + strtoul(at, &at, 10));
    if (!count)
        return 0;
    size_t length = (size_t)(pages[count - 1] - pages[0]) + PAGE;
    REQUIRE(mprotect(pages[0], length, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    for (size_t i = 0; i < count; i++)
        *(volatile char *)pages[i] = *pages[i];
    REQUIRE(mprotect(pages[0], length, PROT_READ | PROT_EXEC) == 0);
    return 0;
}

/* Room for one more record. Threads may get the same, which does no harm here. */
static char *next_record(void)
{
    static char *segment;
    static off_t used;
    off_t place = used;
    if (place % SEGMENT == 0) {
        char path[256];
        snprintf(path, sizeof path, "%s/%d", getenv("JOB_FLOOR_SPOOLS"), getpid());
        int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT, 0600);
        REQUIRE(fallocate(fd, 0, place, SEGMENT) == 0);
        segment = mmap(NULL, SEGMENT, PROT_READ | PROT_WRITE, MAP_SHARED, fd, place);
        close(fd);
    }
    used = place + RECORD;
    return segment + place % SEGMENT;
}

__attribute__((destructor)) static void read_kernel_counts(void)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/io", O_RDONLY);
    REQUIRE(read(fd, next_record(), RECORD) > 0);
    close(fd);
}

__attribute__((constructor)) static void start(void)
{
    dl_iterate_phdr(patch_module, getenv("JOB_FLOOR_PAGES"));
    strncpy(next_record(), program_invocation_name, RECORD);
    read_kernel_counts();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
    static int (*real)(const char *, int, ...);
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (!real)
        real = dlsym(RTLD_NEXT, "open");
    int fd = real(path, flags, mode);
    if (fd < 0)
        return fd;
    syscall(SYS_fstat, fd, &(struct stat){0});
    strncpy(next_record(), path, RECORD);
    /* A new file may have the inode of one that was removed, and only its handle tells. */
    unsigned handle[RECORD / sizeof(unsigned)] = {RECORD - sizeof(struct file_handle)};
    if (flags & O_CREAT)
        name_to_handle_at(fd, "", (struct file_handle *)handle, &(int){0}, AT_EMPTY_PATH);
    return fd;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int unlink(const char *path)
{
    lstat(path, &(struct stat){0});
    return unlinkat(AT_FDCWD, path, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
