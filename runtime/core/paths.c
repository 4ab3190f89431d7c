#include "runtime/core/paths.h"

#include "base/sys.h"
#include "base/text.h"
#include "runtime/core/runtime.h"

#include <limits.h>

static char spare_paths[4][PATH_MAX];
static bool is_lent[COUNT_OF(spare_paths)];

char *path_borrow(void)
{
    for (size_t i = 0; i < COUNT_OF(spare_paths); i++) {
        if (!__atomic_test_and_set(&is_lent[i], __ATOMIC_ACQUIRE))
            return spare_paths[i];
    }
    return sys_map_zeros(PATH_MAX);
}

void path_return(char *path)
{
    size_t i = ((uintptr_t)path - (uintptr_t)spare_paths) / PATH_MAX;
    if (i < COUNT_OF(spare_paths))
        __atomic_clear(&is_lent[i], __ATOMIC_RELEASE);
    else if (path)
        SYS(munmap, path, PATH_MAX);
}

bool path_of_descriptor(int fd, bool is_deleted, char *path)
{
    /* The second directory is slower, but still exists after the process's first thread has
     * ended. */
    static const char *const directories[] = {"/proc/self/fd/", "/proc/thread-self/fd/"};
    long length = -1;
    for (size_t i = 0; fd >= 0 && length < 0 && i < COUNT_OF(directories); i++) {
        char buffer[48];
        struct text link = TEXT_IN(buffer);
        TEXT_ADD(&link, directories[i]);
        text_add_number(&link, (uint64_t)fd);
        length = SYS(readlinkat, AT_FDCWD, buffer, path, PATH_MAX - 1);
    }
    if (length <= 0)
        return false;
    path[length] = '\0';
    if (is_deleted && ends_with(path, PATH_DELETED))
        path[(size_t)length - strlen(PATH_DELETED)] = '\0';
    return true;
}

bool path_join(char *path, const char *name)
{
    struct text text = {path, PATH_MAX, strlen(path), false};
    if (same_text(path, "/"))
        text.length = 0;
    while (*name) {
        size_t length = strcspn(name, "/");
        if (length && !(length == 1 && name[0] == '.')) {
            TEXT_ADD(&text, "/");
            text_add_bytes(&text, name, length);
        }
        name += length + (name[length] == '/');
    }
    TEXT_ADD(&text, text.length ? "" : "/");
    return !text.truncated;
}

static bool path_of_directory(int directory, char *path)
{
    if (directory == AT_FDCWD)
        return SYS(getcwd, path, PATH_MAX) > 0;
    return path_of_descriptor(directory, false, path);
}

bool path_by_spelling(int directory, const char *name, char *path)
{
    path[0] = '\0';
    if (name[0] != '/' && !path_of_directory(directory, path))
        return false;
    if (!path_join(path, name))
        return false;
    return path[0] == '/';
}

bool path_of_parent(int directory, const char *name, char *path)
{
    struct text parent = text_in(path, PATH_MAX);
    text_add_bytes(&parent, name, (size_t)(base_name(name) - name));
    TEXT_ADD(&parent, parent.length ? "" : ".");
    int fd = parent.truncated ? -1 : (int)SYS(openat, directory, path, O_PATH | O_CLOEXEC);
    bool is_resolved = path_of_descriptor(fd, false, path);
    if (fd >= 0)
        SYS(close, fd);
    return is_resolved;
}

bool path_of_absent(int directory, const char *name, char *path)
{
    if (name[0] != '/' && strstr(name, "://")) {
        struct text url = text_in(path, PATH_MAX);
        text_add_bytes(&url, name, strcspn(name, "?#"));
        return !url.truncated;
    }
    if (base_name(name) != name && path_of_parent(directory, name, path))
        return path_join(path, base_name(name));
    return path_by_spelling(directory, name, path);
}

bool path_placeholder(uint64_t inode, const char *name, char *path)
{
    struct text text = text_in(path, PATH_MAX);
    TEXT_ADD(&text, "/(path unknown or too long, inode ");
    text_add_number(&text, inode);
    TEXT_ADD(&text, ")", name[0] ? "/" : "", base_name(name));
    return !text.truncated;
}
