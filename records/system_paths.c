#include "records/system_paths.h"

#include "base/text.h"
#include "records/rows.h"

bool is_software(const char *path)
{
    const char *name = base_name(path);
    return (strchr("lru", path[0] ? path[1] : 0) &&
            matches_any("/lib/* /lib64/* /run/* /usr/lib* /usr/share/* /usr/bin/* /usr/local/lib*",
                        ' ', path)) ||
           ends_with(name, ".py") || ends_with(name, ".pyc") || ends_with(name, ".so") ||
           strstr(name, ".so.") || strstr(path, "/lib/python") || strstr(path, "/etc/");
}

bool is_system_path(const char *path, uint64_t kind, bool is_written)
{
    if (starts_with(path, "/proc/") || starts_with(path, "/sys/") ||
        strstr(path, "/__pycache__/") || starts_with(path, "/dev/shm/sem."))
        return true;
    if (kind == FILE_DEVICE)
        return matches_any(
            "/dev/null /dev/zero /dev/full /dev/*random /dev/tty* /dev/pts/* /dev/ptmx "
            "/dev/console /dev/infiniband/* /dev/nvidia* /dev/dri/* /dev/xpmem /dev/knem",
            ' ', path);
    return !is_written && is_software(path);
}
