#include "runtime/core/directories.h"

#include "base/text.h"
#include "records/system_paths.h"
#include "runtime/core/index.h"
#include "runtime/core/inodes.h"
#include "runtime/core/paths.h"
#include "runtime/core/settings.h"

#include <limits.h>
#include <unistd.h>

struct device {
    bool is_a_disk; /* of this host's */
    int mount;      /* one through which its files have been reached, or 0 */
};

static struct {
    struct index paths;   /* by the directory's part of a name, as the program spelt it */
    struct index devices; /* by their numbers */
    bool lacks_openat2;
} known;

static uint64_t key_of(struct given_name given)
{
    return quick_hash_bytes(given.name[0] == '/' ? 0 : given.base, given.name,
                            (size_t)(base_name(given.name) - given.name));
}

bool directories_guess_path(struct given_name given, char *path)
{
    const char *last = base_name(given.name);
    if (!last[0] || last[0] == '.' || !name_may_recur(given))
        return false;
    uint64_t key = key_of(given);
    const char *directory = index_get(&known.paths, key);
    if (directory) {
        memcpy(path, directory, strlen(directory) + 1);
    } else {
        if (!runtime_has_room() || !path_of_parent(given.directory, given.name, path) ||
            path[0] != '/')
            return false;
        size_t size = strlen(path) + 1;
        char *copy = runtime_allocate(size);
        if (copy)
            index_set(&known.paths, key, memcpy(copy, path, size));
    }
    return path_join(path, last);
}

/* NULL if there is no memory. statfs() would tell more of a device, but may ask servers. */
static struct device *device_numbered(uint64_t number)
{
    uint64_t key = hash_pair(number, 0);
    struct device *device = index_get(&known.devices, key);
    if (device)
        return device;
    device = runtime_allocate(sizeof *device);
    if (!device)
        return NULL;
    /* The kernel's numbers have 32 bits. major() and minor() may be calls into libc. */
    uint64_t major_number = number >> 8 & 0xfff;
    uint64_t minor_number = (number & 0xff) | (number >> 12 & 0xfff00);
    char buffer[64];
    struct text name = TEXT_IN(buffer);
    TEXT_ADD(&name, "/sys/dev/block/");
    text_add_number(&name, major_number);
    TEXT_ADD(&name, ":");
    text_add_number(&name, minor_number);
    device->is_a_disk = SYS(faccessat, AT_FDCWD, buffer, F_OK) == 0;
    return index_replace(&known.devices, key, NULL, device);
}

/* A valgrind that does not know openat2 would print a warning, and a seccomp filter from before
 * that call might kill the program. */
static bool may_call_openat2(void)
{
    return !known.lacks_openat2 && !settings.is_under_valgrind && !seccomp_is_inherited();
}

/* Opens the directory that the path is in, and fails if there is a link on the way. The file itself
 * is not opened, since on older kernels inotify would tell others that it had been closed. */
static int open_parent_without_links(char *path)
{
    enum {
        OPENAT2 = 437,   /* from Linux 5.6, on every processor */
        NO_SYMLINKS = 4, /* RESOLVE_NO_SYMLINKS */
    };
    const struct {
        uint64_t flags, mode, resolve;
    } how = {O_PATH | O_CLOEXEC, 0, NO_SYMLINKS};
    char *last = (char *)base_name(path);
    char first_letter = *last;
    *last = '\0';
    int fd = (int)sys_call(OPENAT2, AT_FDCWD, (long)path, (long)&how, sizeof how, 0, 0);
    *last = first_letter;
    if (fd == -ENOSYS || fd == -EPERM)
        known.lacks_openat2 = true;
    return fd;
}

/* Whether the name leads to the file with this status. The file's handle is needed anyway, and
 * mostly shows that. */
static bool leads_to(int directory, const char *name, const struct stat *status,
                     struct device *device, uint64_t *generation)
{
    struct inode_handle handle = inode_handle_of(directory, name);
    *generation = handle.generation;
    if (handle.inode && handle.inode == status->st_ino &&
        handle.mount == __atomic_load_n(&device->mount, __ATOMIC_RELAXED))
        return true;
    struct stat found = {0};
    if (SYS(newfstatat, directory, name, &found, AT_SYMLINK_NOFOLLOW) != 0 ||
        found.st_dev != status->st_dev || found.st_ino != status->st_ino)
        return false;
    __atomic_store_n(&device->mount, handle.mount, __ATOMIC_RELAXED);
    return true;
}

bool directories_find_path(struct given_name given, const struct stat *status, char *path,
                           uint64_t *generation)
{
    struct device *device = device_numbered(status->st_dev);
    if (!device)
        return false;
    /* An interpreter looks at a thousand installed files as it starts, and those stay where they
     * are. */
    if (given.name[0] == '/' && is_installed(given.name))
        return directories_guess_path(given, path) &&
               leads_to(AT_FDCWD, path, status, device, generation);

    /* A file with several names could be found under another than the one that the program used. */
    bool has_one_name = status->st_nlink == 1 || S_ISDIR(status->st_mode);
    if (!has_one_name || !device->is_a_disk || !may_call_openat2() ||
        !directories_guess_path(given, path))
        return false;
    int fd = open_parent_without_links(path);
    bool is_right = fd >= 0 && leads_to(fd, base_name(path), status, device, generation);
    /* A link says nothing against the directory's path. */
    char target;
    bool is_link = fd >= 0 && !is_right && SYS(readlinkat, fd, base_name(path), &target, 1) > 0;
    if (fd >= 0)
        SYS(close, fd);
    if (!is_right && !is_link)
        index_set(&known.paths, key_of(given), NULL);
    return is_right;
}
