#include "reduce/roles.h"

#include "base/text.h"
#include "records/system_paths.h"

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

enum file_role role_of(const struct profile_file *file)
{
    if (file->row.kind == FILE_POOL)
        return ROLE_POOL;
    if (file->touched & UPPER_LAYERS)
        return ROLE_DATA;
    if (is_of_mpi(file))
        return ROLE_MPI;
    bool is_written =
        file->layers[LAYER_POSIX].bytes[WRITING] || (file->row.flags & FILE_MAPPED_SHARED);
    return is_system_path(file->row.path.text, file->row.kind, is_written) ? ROLE_SYSTEM
                                                                           : ROLE_DATA;
}

const char *role_key(enum file_role role)
{
    return (const char *const[]){"data", "system", "mpi", "pool"}[role];
}
