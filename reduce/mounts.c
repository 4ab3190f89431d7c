#include "reduce/mounts.h"

#include "base/heap.h"
#include "base/sys.h"
#include "base/text.h"

#include <poll.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

/* The types of file system that are local to a host. Any other is taken to be shared, and its files
 * are then known by their paths. */
static const char local_types[] =
    "ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs jfs reiserfs vfat exfat ntfs* fuseblk "
    "tmpfs devtmpfs ramfs rootfs hugetlbfs overlay aufs fuse.fuse-overlayfs squashfs erofs iso9660 "
    "fuse.squashfuse* "
    "proc sysfs devpts mqueue cgroup*";

struct mount {
    const char *point;
    size_t length; /* the length of `point`, but 0 for the root */
    const char *type;
    uint64_t source; /* a hash of what is mounted; 0 if hosts may share it */
    /* The same with the file system's id from statfs(); 0 until a file needs it. */
    _Atomic uint64_t source_with_id;
};

/* Neither is ever freed. Rows point into the texts even after a mount has gone, and another thread
 * may be using an earlier list. */
static ARRAY(struct mount) mounts;
static text_store texts;

/* The kernel writes a space, a tab, a newline and a backslash as three octal digits. */
static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        bool is_escape = from[0] == '\\' && strspn(from + 1, "01234567") >= 3;
        if (is_escape) {
            *to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return text;
}

static void add_mount(char *line)
{
    char *type = strstr(line, " - ");
    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!type || !line)
        return;
    type += strlen(" - ");
    type = strsep(&type, " ");
    const char *device = fields[2];
    const char *root = fields[3];
    const char *point = format_in(&texts, "%s", unescape(fields[4]));
    uint64_t source = matches_any(local_types, ' ', type)
                          ? hash_text(hash_text(hash_text(0, device), root), point)
                          : 0;
    APPEND(mounts, (struct mount){point, same_text(point, "/") ? 0 : strlen(point),
                                  format_in(&texts, "%s", type), source});
}

/* A job may mount something after its collector has started. The kernel signals that with POLLPRI
 * on the open file. */
static void read_mounts_if_changed(void)
{
    static FILE *stream;
    if (stream && poll(&(struct pollfd){fileno(stream), POLLPRI}, 1, 0) <= 0)
        return;
    if (stream)
        fclose(stream);
    stream = fopen("/proc/self/mountinfo", "re");
    memset(&mounts, 0, sizeof mounts);
    char *line = NULL;
    size_t capacity = 0;
    while (stream && getline(&line, &capacity, stream) > 0)
        add_mount(line);
    free(line);
}

struct mount_table mounts_of_host(const char *host)
{
    static char boot[64];
    struct utsname system = {0};
    uname(&system);
    if (!boot[0])
        sys_read_file("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    read_mounts_if_changed();
    return (struct mount_table){
        mounts.items, mounts.count,
        hash_text(0, boot[0] && same_text(host, system.nodename) ? boot : host)};
}

static struct mount *mount_of(const struct mount_table *table, const char *path)
{
    struct mount *best = NULL;
    /* The longest mount point wins. Among mounts on the same point, the last hides the others. */
    EACH(mount, *table) {
        if (mount->length && mount->point[1] != path[1])
            continue;
        if (strncmp(path, mount->point, mount->length) == 0 &&
            (path[mount->length] == '/' || !path[mount->length]) &&
            (!best || mount->length >= best->length))
            best = mount;
    }
    return best;
}

/* Returns `source` with the file system's id mixed in. The device number is not enough, because
 * after an unmount it is given to the next file system. */
static uint64_t source_with_id(struct mount *mount)
{
    struct statfs status;
    if (!mount->source_with_id)
        mount->source_with_id =
            statfs(mount->point, &status) == 0
                ? hash_bytes(mount->source, &status.f_fsid, sizeof status.f_fsid)
                : mount->source;
    return mount->source_with_id;
}

void mounts_describe(const struct mount_table *table, struct file_row *file)
{
    const char *path = file->path.text;
    bool is_memory = starts_with(path, "/memfd:");
    struct mount *mount = path[0] == '/' && !is_memory ? mount_of(table, path) : NULL;
    if (mount) {
        file->mount_point.text = mount->point;
        file->file_system.text = mount->type;
    }
    if (!is_memory && !(mount && mount->source))
        return;
    file->volume = hash_pair(table->kernel, mount ? source_with_id(mount) : 0);
    file->identity = mounts_identity(table, file, file->identity);
}

uint64_t mounts_identity(const struct mount_table *table, const struct file_row *file,
                         uint64_t identity)
{
    /* Hosts whose disks were cloned from one original have the same numbers for different files. */
    return file->volume && identity ? hash_pair(table->kernel, identity) : identity;
}
