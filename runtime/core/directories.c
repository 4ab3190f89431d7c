#include "runtime/core/directories.h"

#include "base/text.h"
#include "records/system_paths.h"
#include "runtime/core/index.h"
#include "runtime/core/paths.h"

#include <limits.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static struct {
    struct index paths;   /* by the directory's part of a name, as the program spelt it */
    uint64_t moves;       /* is part of those keys, so that a rise leaves them all behind */
    struct index devices; /* by their numbers: one of the next two */
    char on_a_disk, elsewhere;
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

/* Whether the device is a disk of this host's. statfs() would tell more, but may ask servers. */
static bool is_a_disk(uint64_t device)
{
    uint64_t key = hash_pair(device, 0);
    char *kind = index_get(&known.devices, key);
    if (!kind) {
        char buffer[64];
        struct text name = TEXT_IN(buffer);
        TEXT_ADD(&name, "/sys/dev/block/");
        text_add_number(&name, major(device));
        TEXT_ADD(&name, ":");
        text_add_number(&name, minor(device));
        kind = SYS(faccessat, AT_FDCWD, buffer, F_OK) == 0 ? &known.on_a_disk : &known.elsewhere;
        index_set(&known.devices, key, kind);
    }
    return kind == &known.on_a_disk;
}

/* A file with several names could be found under another one than the program used. That does not
 * matter for installed software, of which an interpreter looks at a thousand files as it starts. */
static bool is_worth_a_guess(struct given_name given, const struct stat *status)
{
    bool has_one_name = status->st_nlink == 1 || S_ISDIR(status->st_mode);
    return (given.name[0] == '/' && is_installed(given.name)) ||
           (has_one_name && is_a_disk(status->st_dev));
}

bool directories_find_path(struct given_name given, const struct stat *status, char *path)
{
    struct stat found = {0};
    return is_worth_a_guess(given, status) && directories_guess_path(given, path) &&
           SYS(newfstatat, AT_FDCWD, path, &found, AT_SYMLINK_NOFOLLOW) == 0 &&
           found.st_dev == status->st_dev && found.st_ino == status->st_ino;
}

void directories_forget(void)
{
    __atomic_add_fetch(&known.moves, 1, __ATOMIC_RELAXED);
}
