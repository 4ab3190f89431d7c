/* The least that a profiler can add to the loops of loops.c, as a library to preload. It times each
 * call at each layer, and asks only what the arguments do not tell: which file was opened, and how
 * many bytes MPI-IO and HDF5 moved. It keeps nothing else. */
#include <dlfcn.h>
#include <hdf5.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local volatile uint64_t spent __attribute__((tls_model("initial-exec")));

static inline uint64_t ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

/* Declares `result`, and sets it by a timed call of the next function of this name. */
#define FORWARD(name, ...)                  \
    static __typeof__(name) *real;          \
    if (!real)                              \
        real = dlsym(RTLD_NEXT, #name);     \
    uint64_t start = ticks();               \
    __auto_type result = real(__VA_ARGS__); \
    spent += ticks() - start

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    FORWARD(pread, fd, buffer, size, offset);
    return result;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    FORWARD(open, path, flags, mode);
    if (result >= 0)
        syscall(SYS_fstat, result, &(struct stat){0});
    return result;
}

int close(int fd)
{
    FORWARD(close, fd);
    return result;
}

int MPI_File_read_at(MPI_File file, MPI_Offset offset, void *buffer, int count, MPI_Datatype type,
                     MPI_Status *status)
{
    MPI_Status own;
    if (status == MPI_STATUS_IGNORE)
        status = &own;
    FORWARD(MPI_File_read_at, file, offset, buffer, count, type, status);
    return result;
}

herr_t H5Dread(hid_t dataset, hid_t type, hid_t memory, hid_t selection, hid_t list, void *buffer)
{
    FORWARD(H5Dread, dataset, type, memory, selection, list, buffer);
    if (result >= 0 && memory != H5S_ALL)
        spent += (uint64_t)H5Sget_select_npoints(memory);
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
