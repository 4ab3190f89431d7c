#include "reduce/roles.h"

#include "base/text.h"

static bool is_of_mpi(const struct profile_file *file)
{
    const char *path = file->row.path.text;
    const char *name = base_name(path);
    if (strstr(name, ".shfp.") || strstr(name, ".locktest.") || ends_with(name, ".sm"))
        return true;
    if ((file->row.flags & FILE_OF_LIBRARY) ||
        ((file->row.flags & FILE_MAPPED) &&
         matches_any("*/ompi.*/* */prte.*/* */pmix*", ' ', path)))
        return true;
    /* Shared memory that is made after MPI_Init: for windows, or between Python's processes. */
    return (file->row.flags & FILE_MAPPED_SHARED) &&
           (matches_any("mpich_* sm_segment.* vader_segment.* osc_* ucx_* psm* Intel_MPI_* sem.* "
                        "pym-* ffi* "
                        "shared_mem_* open_mpi.* smdataseg* smseg* initial-pmix*",
                        ' ', name) ||
            starts_with(path, "/memfd:") ||
            (starts_with(path, "/dev/shm/") && (file->row.flags & FILE_REMOVED)));
}

bool is_software(const char *path)
{
    const char *name = base_name(path);
    return (strchr("lru", path[0] ? path[1] : 0) &&
            matches_any("/lib/* /lib64/* /run/* /usr/lib* /usr/share/* /usr/bin/* /usr/local/lib*",
                        ' ', path)) ||
           ends_with(name, ".py") || ends_with(name, ".pyc") || ends_with(name, ".so") ||
           strstr(name, ".so.") || strstr(path, "/lib/python") || strstr(path, "/etc/");
}

static bool is_of_the_system(const struct profile_file *file)
{
    const char *path = file->row.path.text;
    if (starts_with(path, "/proc/") || starts_with(path, "/sys/") ||
        strstr(path, "/__pycache__/") || starts_with(path, "/dev/shm/sem."))
        return true;
    if (file->row.kind == FILE_DEVICE)
        return matches_any(
            "/dev/null /dev/zero /dev/full /dev/*random /dev/tty* /dev/pts/* /dev/ptmx "
            "/dev/console /dev/infiniband/* /dev/nvidia* /dev/dri/* /dev/xpmem /dev/knem",
            ' ', path);
    if (file->layers[LAYER_POSIX].bytes[WRITING] || (file->row.flags & FILE_MAPPED_SHARED))
        return false;
    return is_software(path);
}

enum file_role role_of(const struct profile_file *file)
{
    if (file->row.kind == FILE_POOL)
        return ROLE_POOL;
    if (file->touched & UPPER_LAYERS)
        return ROLE_DATA;
    return is_of_mpi(file) ? ROLE_MPI : is_of_the_system(file) ? ROLE_SYSTEM : ROLE_DATA;
}

const char *role_key(enum file_role role)
{
    return (const char *const[]){"data", "system", "mpi", "pool"}[role];
}
