#include "records/system_paths.h"

#include "base/sys.h"
#include "base/text.h"
#include "records/rows.h"

bool is_software(const char *path)
{
    /* The first letter rules out most paths before any pattern is tried. */
    return strchr("belrsu", path[0] ? path[1] : '/') && !starts_with(path, "/run/media/") &&
           matches_any("/bin/* /etc/* /lib/* /lib64/* /run/* /sbin/* /usr/bin/* /usr/include/* "
                       "/usr/lib* /usr/sbin/* /usr/share/* "
                       "/usr/local/bin/* /usr/local/etc/* /usr/local/lib* /usr/local/share/*",
                       ' ', path);
}

bool is_installed(const char *path)
{
    return (is_software(path) && !starts_with(path, "/run/")) || strstr(path, "/lib/python3");
}

bool is_pythons(const char *path)
{
    static const char *const directories[] = {"/__pycache__", "/lib/python3", "/lib64/python3",
                                              "/site-packages/"};
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        if (memmem(path, length, directories[i], strlen(directories[i])))
            return true;
    }
    return matches_any("*.py *.pyc *.so *.so.* pyvenv.cfg", ' ', base_name(path));
}

bool is_system_path(const char *path, uint64_t kind, bool is_written)
{
    if (starts_with(path, "/proc/") || starts_with(path, "/sys/") ||
        starts_with(path, "/dev/shm/sem.") || strstr(path, "/" SCRIPTS_DIRECTORY "/"))
        return true;
    /* These are Darshan's names for the standard streams. */
    if (kind == FILE_OTHER && starts_with(path, "<STD"))
        return true;
    if (kind == FILE_DEVICE)
        return matches_any(
            "/dev/null /dev/zero /dev/full /dev/*random /dev/tty* /dev/pts/* /dev/ptmx "
            "/dev/console /dev/infiniband/* /dev/nvidia* /dev/dri/* /dev/xpmem /dev/knem",
            ' ', path);
    return !is_written &&
           (is_software(path) ||
            (strlen(path) <= sizeof "/dev/shm" &&
             matches_any("/bin /dev /dev/shm /etc /lib /lib64 /proc /run /sbin /sys /usr", ' ',
                         path)));
}
