#include "reduce/host.h"

#include "base/heap.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/sys.h"
#include "base/text.h"
#include "job/ancestors.h"
#include "records/codec.h"
#include "records/stripes.h"
#include "survey/survey.h"

#include <pwd.h>
#include <unistd.h>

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

/* Whether the path still leads to the file that the process used. */
static bool is_still_there(const struct file_row *file, struct stat *status)
{
    return stat(file->path.text, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_dev == file->device && status->st_ino == file->inode;
}

void host_check_file(struct file_row *file, layer_set blocked)
{
    struct stat status;
    layer_set sought = 0;
    EACH_LAYER(layer)
        sought |= detectors[layer]->has_signature ? blocked & 1U << layer : 0;
    uint64_t wanted_flags = sought ? FILE_OPENED | FILE_STREAM : FILE_WRITABLE;
    if (file->kind != FILE_REGULAR || (file->flags & FILE_REMOVED) || !(file->flags & wanted_flags))
        return;
    if (matches_any("/proc/* /sys/*", ' ', file->path.text) || !is_still_there(file, &status))
        return;
    file->final_size = (uint64_t)status.st_size;
    file->flags |= FILE_CHECKED;
    if (sought && status.st_size)
        seek_signatures(file, sought);
}

static void keep_range(void *rows, struct stripes_row *range)
{
    put_row(rows, TABLE_STRIPES, range);
}

void host_put_stripes(byte_array *rows, const struct file_row *file, bool is_final)
{
    static struct map known;
    static ARRAY(struct {
        byte_array rows;
        bool has_given_targets;
    }) layouts;
    const char *type = file->file_system.text;
    /* FUSE is asked too, because some containers get Lustre through it. */
    if (file->kind != FILE_REGULAR || (file->flags & FILE_REMOVED) ||
        !(file->flags & (FILE_OPENED | FILE_INHERITED)) ||
        !matches_any("ceph lustre fuse fuse.*", ' ', type))
        return;
    bool is_ceph = matches_any("ceph fuse.ceph*", ' ', type);
    parallel_lock();
    RESERVE(layouts, 1);
    size_t slot = map_intern(
        &known, hash_pair(hash_pair(file->device, file->inode), file->identity), "", layouts.count);
    __typeof__(layouts.items) layout = &layouts.items[slot];
    if (slot == layouts.count) {
        layouts.count++;
        memset(layout, 0, sizeof *layout);
        if ((file->flags & FILE_CHECKED) || is_still_there(file, &(struct stat){0}))
            stripes_read(file->path.text, is_ceph ? STRIPES_CEPH : STRIPES_LUSTRE, keep_range,
                         &layout->rows);
    }
    struct stripes_row range;
    for (struct reader ranges = reader_of(layout->rows);
         next_process_row(&ranges, TABLE_STRIPES, &range);) {
        range.file = file->id;
        if (layout->has_given_targets)
            range.targets.text = "";
        put_row(rows, TABLE_STRIPES, &range);
    }
    layout->has_given_targets |= is_final;
    parallel_unlock();
}

const char *host_resolve(const char *path)
{
    static text_store texts; /* each path, followed by its answer */
    static struct map known;
    parallel_lock();
    size_t slot = map_get(&known, 0, path);
    if (slot == MAP_ABSENT) {
        char *resolved = realpath(path, NULL);
        slot = texts.count;
        map_intern(&known, 0, format_in(&texts, "%s", path), slot);
        format_in(&texts, "%s", resolved && !same_text(resolved, path) ? resolved : "");
        free(resolved);
    }
    const char *answer = texts.items[slot + 1];
    parallel_unlock();
    return answer;
}

const char *host_user_name(uint64_t uid)
{
    static text_store names;
    static uint64_t asked;
    parallel_lock();
    if (!names.count || asked != uid) {
        const struct passwd *entry = getpwuid((uid_t)uid);
        format_in(&names, "%s", entry ? entry->pw_name : "");
        asked = uid;
    }
    const char *name = names.items[names.count - 1];
    parallel_unlock();
    return name;
}

static uint64_t birth_of(const struct ancestor *process)
{
    uint64_t booted = sys_clock(CLOCK_REALTIME) - sys_clock(CLOCK_BOOTTIME);
    return booted + process->born * (NANOSECONDS / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t host_birth_of(uint64_t pid)
{
    const uint64_t tick = NANOSECONDS / (uint64_t)sysconf(_SC_CLK_TCK);
    struct ancestor process;
    return ancestor_read(pid, &process) ? birth_of(&process) + tick : UNKNOWN;
}

bool host_has_process(uint64_t pid, uint64_t born_by)
{
    /* The kernel's ticks are coarse, and a process is created a moment after its parent notes the
     * time. */
    const uint64_t slack = NANOSECONDS;
    struct ancestor process;
    return ancestor_read(pid, &process) && !strchr("ZX", process.state) &&
           birth_of(&process) < born_by + slack;
}
