/* The least that a profiler with ioledger's counters can add to the loops of loops.c, as a library
 * to preload. It times each call at each layer, and asks what the arguments do not tell: which file
 * was opened, and how many bytes MPI-IO and HDF5 moved. It then updates the counters that every
 * layer has. It keeps one row for each layer, so it looks up no file, dataset or call site. */
#include <dlfcn.h>
#include <hdf5.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum layer {
    POSIX,
    MPIIO,
    HDF5,
    LAYERS
};

enum {
    SIZE_CLASSES = 64,
    HEAT_BINS = 64,
    TICKS_TO_A_BIN = 1 << 26,
};

/* Not static, or the compiler would drop counters that nothing reads. */
struct row {
    uint64_t pending_since; /* shows a call that never returns */
    uint64_t calls;
    uint64_t time;
    uint64_t last_time;
    uint64_t bytes;
    uint64_t sizes[SIZE_CLASSES];
    uint64_t heat[HEAT_BINS];
    uint64_t previous_end;
    uint64_t sequential;
    uint64_t consecutive;
} rows[LAYERS] __attribute__((visibility("hidden"), used));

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

static inline void count_call(struct row *row)
{
    row->last_time = ticks();
    row->time += row->last_time - row->pending_since;
    row->pending_since = 0;
    row->calls++;
}

static inline void count_bytes(struct row *row, uint64_t bytes)
{
    row->bytes += bytes;
    row->sizes[__builtin_clzll(bytes | 1)]++;
    row->heat[row->last_time / TICKS_TO_A_BIN % HEAT_BINS] += bytes;
}

static inline void count_place(struct row *row, uint64_t offset, uint64_t bytes)
{
    row->sequential += offset >= row->previous_end;
    row->consecutive += offset == row->previous_end;
    row->previous_end = offset + bytes;
}

/* Declares `result`, and sets it by a counted call of the next function of this name. */
#define FORWARD(layer, name, ...)           \
    static __typeof__(name) *real;          \
    if (!real)                              \
        real = dlsym(RTLD_NEXT, #name);     \
    rows[layer].pending_since = ticks();    \
    __auto_type result = real(__VA_ARGS__); \
    count_call(&rows[layer])

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    FORWARD(POSIX, pread, fd, buffer, size, offset);
    count_bytes(&rows[POSIX], (uint64_t)result);
    count_place(&rows[POSIX], (uint64_t)offset, (uint64_t)result);
    return result;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    FORWARD(POSIX, open, path, flags, mode);
    if (result >= 0)
        syscall(SYS_fstat, result, &(struct stat){0});
    return result;
}

int close(int fd)
{
    FORWARD(POSIX, close, fd);
    return result;
}

int MPI_File_read_at(MPI_File file, MPI_Offset offset, void *buffer, int count, MPI_Datatype type,
                     MPI_Status *status)
{
    MPI_Status own;
    if (status == MPI_STATUS_IGNORE)
        status = &own;
    FORWARD(MPIIO, MPI_File_read_at, file, offset, buffer, count, type, status);
    /* MPICH's status begins with the low half of the number of bytes. */
    uint64_t bytes = *(const uint32_t *)status;
    count_bytes(&rows[MPIIO], bytes);
    count_place(&rows[MPIIO], (uint64_t)offset, bytes);
    return result;
}

herr_t H5Dread(hid_t dataset, hid_t type, hid_t memory, hid_t selection, hid_t list, void *buffer)
{
    FORWARD(HDF5, H5Dread, dataset, type, memory, selection, list, buffer);
    if (result >= 0 && memory != H5S_ALL)
        count_bytes(&rows[HDF5], (uint64_t)H5Sget_select_npoints(memory));
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
