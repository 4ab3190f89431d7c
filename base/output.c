#include "base/output.h"

#include "base/sys.h"
#include "base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    CEPHFS_TYPE = 0x00c36400,
    FUSE_TYPE = 0x65735546,
};

int descriptor_named(const char *path)
{
    enum {
        MOST_LINKS = 8
    };
    LOCAL_TEXTS(texts);
    const char *own = format_in(texts, "/proc/%d/*fd", getpid());
    for (int links = 0; links < MOST_LINKS; links++) {
        char found[PATH_MAX] = "";
        const char *directory = format_in(texts, "%.*s./", (int)(base_name(path) - path), path);
        if (is_whole_number(base_name(path)) && realpath(directory, found) &&
            matches_any(own, ' ', found))
            return (int)number_after(base_name(path), "");
        ssize_t length = readlink(path, found, sizeof found);
        if (length <= 0)
            break;
        path = format_in(texts, "%s%.*s", found[0] == '/' ? "" : directory, (int)length, found);
    }
    return -1;
}

bool is_stream(const char *path)
{
    struct stat status;
    return descriptor_named(path) >= 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool is_same_file(const char *path, const char *other)
{
    struct stat ours;
    struct stat theirs;
    return stat(path, &ours) == 0 && S_ISREG(ours.st_mode) && stat(other, &theirs) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* Gives the new file the owner, group, mode and access list of the old one. Where the group cannot
 * be kept, the new file's group gets no more rights than everybody had. */
static void inherit_access(int fd, const char *old_path, const struct stat *old)
{
    static const char list_name[] = "system.posix_acl_access";
    char list[4096];
    mode_t mode = old->st_mode & 0777;
    bool has_group = fchown(fd, old->st_uid, old->st_gid) == 0;
    if (!has_group)
        has_group = fchown(fd, (uid_t)-1, old->st_gid) == 0;
    ssize_t length = has_group ? getxattr(old_path, list_name, list, sizeof list) : -1;
    if (length > 0)
        fsetxattr(fd, list_name, list, (size_t)length, 0);
    else
        fremovexattr(fd, list_name);
    if (!has_group)
        mode &= 0707 | (mode & 07) << 3;
    fchmod(fd, mode);
}

static int open_temporary(struct output *output, const char *wanted_name, enum output_mode mode)
{
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    struct stat old;
    output->is_new = stat(output->path, &old) != 0;
    if (!output->is_new && S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        return -1;
    }
    int directory_length = (int)(base_name(output->path) - output->path);
    if (wanted_name)
        output->temporary = copy_text(wanted_name);
    else
        output->temporary =
            format_text("%.*s.ioledger-%016" PRIx64 ".tmp", directory_length, output->path,
                        hash_pair(sys_clock(CLOCK_REALTIME), (uint64_t)getpid()));
    if (!output->is_new)
        mode = OUTPUT_PRIVATE;
    int fd = open(output->temporary, flags, mode);
    if (fd < 0 && errno == EEXIST && unlink(output->temporary) == 0)
        fd = open(output->temporary, flags, mode);
    if (fd >= 0 && !output->is_new)
        inherit_access(fd, output->path, &old);
    return fd;
}

static void abandon(void *output)
{
    output_abandon(output);
}

bool output_open(struct output *output, const char *path, enum output_mode mode,
                 struct error *error)
{
    return output_open_by(output, path, NULL, mode, error);
}

bool output_open_by(struct output *output, const char *path, const char *temporary,
                    enum output_mode mode, struct error *error)
{
    int fd = descriptor_named(path);
    char *resolved = fd < 0 ? realpath(path, NULL) : NULL;
    *output = (struct output){.path = resolved ? resolved : copy_text(path), .to_sync = -1};
    struct stat status;
    if (fd >= 0)
        fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    else if (is_stream(path))
        fd = open(path, O_WRONLY | O_CLOEXEC);
    else if (resolved && lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        fd = open_temporary(output, NULL, mode);
    else
        fd = open_temporary(output, temporary, mode);
    output->stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (output->stream) {
        output->undo = (struct undo){abandon, output};
        undo_if_out_of_memory(&output->undo);
        return true;
    }
    int cause = errno;
    describe_error(error, "cannot write %s: %s", path, strerror(cause));
    if (fd >= 0)
        close(fd);
    output_abandon(output);
    errno = cause;
    return false;
}

/* Until CephFS has put a rename in its journal, which it does every five seconds or when the file
 * is synced, another host that opens the file waits. Elsewhere a sync would only cost time. */
static bool needs_sync_after_rename(const struct output *output)
{
    struct statfs status;
    return output->temporary && fstatfs(fileno(output->stream), &status) == 0 &&
           (status.f_type == CEPHFS_TYPE || status.f_type == FUSE_TYPE);
}

bool output_close(struct output *output, struct error *error)
{
    bool is_written = fflush(output->stream) == 0 && !ferror(output->stream);
    int cause = errno;
    if (needs_sync_after_rename(output))
        output->to_sync = dup(fileno(output->stream));
    if (fclose(output->stream) != 0) {
        is_written = false;
        cause = errno;
    }
    output->stream = NULL;
    if (!is_written) {
        describe_error(error, "cannot write %s: %s", output->path, strerror(cause));
        output_abandon(output);
    }
    return is_written;
}

bool output_commit(struct output *output, struct error *error)
{
    if (output->stream && !output_close(output, error))
        return false;
    bool is_in_place = !output->temporary || rename(output->temporary, output->path) == 0;
    if (is_in_place) {
        free(output->temporary);
        output->temporary = NULL;
        if (output->to_sync >= 0)
            fsync(output->to_sync);
    } else {
        describe_error(error, "cannot write %s: %s", output->path, strerror(errno));
    }
    output_abandon(output);
    return is_in_place;
}

void output_abandon(struct output *output)
{
    undo_cancel(&output->undo);
    if (output->stream)
        fclose(output->stream);
    if (output->path && output->to_sync >= 0)
        close(output->to_sync);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

bool read_whole_file(const char *path, size_t limit, byte_array *bytes, struct error *error)
{
    enum {
        PIECE = 64 * 1024
    };
    FILE *stream = fopen(path, "re");
    if (!stream)
        return FAIL(error, "cannot read %s: %s", path, strerror(errno));
    while (!feof(stream) && !ferror(stream) && bytes->count <= limit) {
        RESERVE(*bytes, PIECE + 1);
        bytes->count += fread(bytes->items + bytes->count, 1, PIECE, stream);
        bytes->items[bytes->count] = 0;
    }
    if (ferror(stream)) {
        describe_error(error, "cannot read %s: %s", path, strerror(errno));
        fclose(stream);
        return false;
    }
    fclose(stream);
    if (bytes->count > limit)
        return FAIL(error, "cannot read %s: it is longer than %zu bytes", path, limit);
    return true;
}
