#include "reduce/host.h"

#include "base/heap.h"
#include "base/sys.h"
#include "base/text.h"
#include "job/ancestors.h"
#include "survey/survey.h"

#include <stdio.h>
#include <unistd.h>

struct mount {
    char *point;
    size_t length; /* 0 for the root */
    char *type;
};

static ARRAY(struct mount) mounts;

/* The kernel writes a space, a tab, a newline and a backslash as three octal digits. */
static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        bool is_escape = from[0] == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0')
                               : *from);
        from += is_escape ? 4 : 1;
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
    char *point = copy_text(unescape(fields[4]));
    APPEND(mounts, (struct mount){point, same_text(point, "/") ? 0 : strlen(point),
                                  copy_text(strsep(&type, " "))});
}

static void read_mounts(void)
{
    RESERVE(mounts, 1);
    FILE *stream = fopen("/proc/self/mountinfo", "re");
    char *line = NULL;
    size_t capacity = 0;
    while (stream && getline(&line, &capacity, stream) > 0)
        add_mount(line);
    free(line);
    if (stream)
        fclose(stream);
}

void host_find_mount(struct file_row *file)
{
    if (!mounts.items)
        read_mounts();
    const char *path = file->path.text;
    const struct mount *best = NULL;
    /* Of mounts on one point the last is on top. */
    EACH(mount, mounts) {
        if (strncmp(path, mount->point, mount->length) == 0 &&
            (path[mount->length] == '/' || !path[mount->length]) &&
            (!best || mount->length >= best->length))
            best = mount;
    }
    if (best && path[0] == '/' && !starts_with(path, "/memfd:")) {
        file->mount_point.text = best->point;
        file->file_system.text = best->type;
    }
}

static void seek_signatures(struct file_row *file, layer_set sought)
{
    int fd = open(file->path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    file->signatures_sought = sought;
    EACH_LAYER(layer) {
        if (has_layer(sought, layer) && detectors[layer]->has_signature(fd, file->final_size))
            file->signatures_found |= 1U << layer;
    }
    close(fd);
}

void host_check_file(struct file_row *file, layer_set blocked)
{
    struct stat status;
    layer_set sought = 0;
    EACH_LAYER(layer)
        sought |= detectors[layer]->has_signature ? blocked & 1U << layer : 0;
    if (file->kind != FILE_REGULAR || (file->flags & FILE_REMOVED) ||
        !(file->flags & (sought ? FILE_OPENED | FILE_STREAM : FILE_WRITABLE)) ||
        matches_any("/proc/* /sys/*", ' ', file->path.text) ||
        stat(file->path.text, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_dev != file->device || status.st_ino != file->inode)
        return;
    file->final_size = (uint64_t)status.st_size;
    file->flags |= FILE_CHECKED;
    if (sought && status.st_size)
        seek_signatures(file, sought);
}

bool host_has_process(uint64_t pid, uint64_t born_by)
{
    /* The kernel's ticks are coarse, and a process is made a moment after it is announced. */
    const uint64_t slack = NANOSECONDS;
    struct ancestor process;
    if (!ancestor_read(pid, &process) || strchr("ZX", process.state))
        return false;
    uint64_t booted = sys_clock(CLOCK_REALTIME) - sys_clock(CLOCK_BOOTTIME);
    return booted + process.born * (NANOSECONDS / (uint64_t)sysconf(_SC_CLK_TCK)) < born_by + slack;
}
