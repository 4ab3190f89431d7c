#include "runtime/core/directories.h"

#include "base/text.h"
#include "records/system_paths.h"
#include "runtime/core/index.h"
#include "runtime/core/inodes.h"
#include "runtime/core/paths.h"

#include <limits.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct device {
    bool is_a_disk; /* of this host's */
    int mount;      /* one through which its files have been reached, or 0 */
};

static struct {
    struct index paths;   /* by the directory's part of a name, as the program spelt it */
    uint64_t moves;       /* is part of those keys, so that a rise leaves them all behind */
    struct index devices; /* by their numbers */
} known;

/* Asks the kernel for the path of the directory that the name is in. */
static bool resolve_directory(struct given_name given, char *path)
{
    struct text parent = text_in(path, PATH_MAX);
    text_add_bytes(&parent, given.name, (size_t)(base_name(given.name) - given.name));
    TEXT_ADD(&parent, ".");
    int fd = parent.truncated ? -1 : (int)SYS(openat, given.directory, path, O_PATH | O_CLOEXEC);
    bool is_resolved = path_of_descriptor(fd, false, path) && path[0] == '/';
    if (fd >= 0)
        SYS(close, fd);
    return is_resolved;
}

bool directories_guess_path(struct given_name given, char *path)
{
    const char *last = base_name(given.name);
    if (!last[0] || last[0] == '.')
        return false;
    uint64_t start = hash_pair(known.moves, given.name[0] == '/' ? 0 : given.base);
    uint64_t key = quick_hash_bytes(start, given.name, (size_t)(last - given.name));
    const char *directory = index_get(&known.paths, key);
    if (directory) {
        memcpy(path, directory, strlen(directory) + 1);
    } else {
        if (!runtime_has_room() || !resolve_directory(given, path))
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
    char buffer[64];
    struct text name = TEXT_IN(buffer);
    TEXT_ADD(&name, "/sys/dev/block/");
    text_add_number(&name, major(number));
    TEXT_ADD(&name, ":");
    text_add_number(&name, minor(number));
    device->is_a_disk = SYS(faccessat, AT_FDCWD, buffer, F_OK) == 0;
    return index_replace(&known.devices, key, NULL, device);
}

/* A file with several names could be found under another one than the program used. That does not
 * matter for installed software, of which an interpreter looks at a thousand files as it starts. */
static bool is_worth_a_guess(const char *name, const struct stat *status,
                             const struct device *device)
{
    bool has_one_name = status->st_nlink == 1 || S_ISDIR(status->st_mode);
    return (has_one_name && device->is_a_disk) || (name[0] == '/' && is_installed(name));
}

bool directories_find_path(struct given_name given, const struct stat *status, char *path,
                           uint64_t *generation)
{
    struct device *device = device_numbered(status->st_dev);
    if (!device || !is_worth_a_guess(given.name, status, device) ||
        !directories_guess_path(given, path))
        return false;
    /* The handle is needed anyway, and mostly shows which file the path leads to. */
    struct inode_handle handle = inode_handle_of(AT_FDCWD, path);
    *generation = handle.generation;
    if (handle.inode && handle.inode == status->st_ino &&
        handle.mount == __atomic_load_n(&device->mount, __ATOMIC_RELAXED))
        return true;
    struct stat found = {0};
    if (SYS(newfstatat, AT_FDCWD, path, &found, AT_SYMLINK_NOFOLLOW) != 0 ||
        found.st_dev != status->st_dev || found.st_ino != status->st_ino)
        return false;
    __atomic_store_n(&device->mount, handle.mount, __ATOMIC_RELAXED);
    return true;
}

void directories_forget(void)
{
    __atomic_add_fetch(&known.moves, 1, __ATOMIC_RELAXED);
}
