/* Wrappers for the calls that move no data: seeks, syncs, stats, and changes to names.
 *
 * Besides counting the calls, they keep the runtime's records true: a seek moves the descriptor's
 * cursor, a rename changes the file's path, and a removal frees its inode for another file. */
#include "layers/posix/runtime/descriptors.h"
#include "layers/posix/runtime/posix.h"
#include "layers/posix/runtime/recording.h"
#include "records/stripes.h"
#include "runtime/core/generations.h"

#include <stdio.h>

ALWAYS_INLINE word posix_seek(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct open_file open = descriptor_use(int_argument(arguments, 1));
    struct timed_call timed;
    word result = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, open.file);
    if ((off_t)result >= 0 && open.cursor->position != UNKNOWN)
        open.cursor->position = result;
    timed.notes.has_no_site = true;
    count_operation(&timed, COUNTER(seeks), (off_t)result < 0);
    if (is_recording())
        record_other_call(ASIDE(&timed), result);
    return result;
}

DIRECT_WRAPPER(posix_seek)

/* For a call that sets a file's size, or allocates a range. fallocate may also remove one. */
static void note_cut(const struct posix_call *call, struct arguments *arguments,
                     const struct file *file)
{
    uint64_t size = argument(arguments, call->size);
    int fd = call->path ? -1 : int_argument(arguments, 1);
    int mode = call->flags ? int_argument(arguments, call->flags) : 0;
    bool shifts_the_rest = mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE);
    if (!call->offset)
        mappings_before_cut(file, fd, size, UNKNOWN);
    else if (mode & ~FALLOC_FL_KEEP_SIZE)
        mappings_before_cut(file, fd, argument(arguments, call->offset),
                            shifts_the_rest ? UNKNOWN : size);
}

/* Makes a call that returns 0 on success, and counts it for `file`. */
static word forward_and_count(struct thread_state *thread, struct hook *hook,
                              struct arguments *arguments, struct file *file, size_t counter)
{
    const struct posix_call *call = posix_call_of(hook);
    struct timed_call timed;
    if (call->size)
        note_cut(call, arguments, file);
    word result = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file);
    timed.notes.error = GREATER((int)result, 0); /* posix_fallocate returns its error number */
    timed.notes.is_looking = call->wrapper == posix_remove;
    count_operation(&timed, counter, (int)result != 0);
    if (is_recording())
        record_other_call(ASIDE(&timed), result);
    if ((int)result == 0 && call->size) {
        uint64_t offset = call->offset ? argument(arguments, call->offset) : 0;
        file_explain_size(file, offset + argument(arguments, call->size));
    }
    return result;
}

word posix_on_descriptor(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct file *file = descriptor_use(int_argument(arguments, 1)).file;
    return forward_and_count(thread, hook, arguments, file, posix_call_of(hook)->counter);
}

void posix_note_synced(struct file *file, uint64_t start)
{
    for (struct file_counters *each = __atomic_load_n(&file->counters, __ATOMIC_ACQUIRE); each;
         each = each->next) {
        if (each->layer == LAYER_POSIX) {
            OWN(each)->synced_bytes = each->row->bytes[WRITING];
            OWN(each)->last_sync = start;
        }
    }
}

bool posix_has_unsynced_writes(const struct file *file)
{
    for (const struct file_counters *each = __atomic_load_n(&file->counters, __ATOMIC_ACQUIRE);
         each; each = each->next) {
        if (each->layer == LAYER_POSIX && OWN(each)->synced_bytes != each->row->bytes[WRITING])
            return true;
    }
    return false;
}

word posix_sync(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct file *file = descriptor_use(int_argument(arguments, 1)).file;
    uint64_t start = runtime_now();
    word result = forward_and_count(thread, hook, arguments, file, COUNTER(syncs));
    if ((int)result == 0)
        posix_note_synced(file, start);
    if (hook->name == NAME_syncfs)
        set_flags(&runtime.process->flags, PROCESS_SYNCED_ALL);
    return result;
}

word posix_sync_all(struct hook *hook, struct arguments *arguments)
{
    (void)arguments;
    if (thread_current())
        set_flags(&runtime.process->flags, PROCESS_SYNCED_ALL);
    return proceed(hook);
}

word posix_truncate(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct file *file =
        file_named(name_in_call(arguments, 0, posix_call_of(hook)->path), 0, &(struct stat){0});
    return forward_and_count(thread, hook, arguments, file, COUNTER(other_calls));
}

/* The file that a call of the stat family was about. `error` is its errno, or 0 if it succeeded. */
static struct file *file_of_stat(const struct posix_call *call, struct arguments *arguments,
                                 int error)
{
    const char *name = call->path ? pointer_argument(arguments, call->path) : NULL;
    if (error && error != ENOENT && error != ENOTDIR && error != EACCES)
        return file_pool(POOL_NO_FILE);
    if (!name || !name[0]) {
        unsigned position = call->descriptor ? call->descriptor : call->directory;
        return descriptor_use(position ? int_argument(arguments, position) : -1).file;
    }
    struct given_name given = name_in_call(arguments, call->directory, call->path);
    if (error)
        return file_absent(given);
    if (call->status)
        return file_with_status(given, pointer_argument(arguments, call->status));
    return file_named(given, int_argument(arguments, call->flags) & AT_SYMLINK_NOFOLLOW,
                      &(struct stat){0});
}

/* From glibc 2.33 on, fstat is fstatat with an empty name. */
static bool is_by_name(const struct posix_call *call, struct arguments *arguments, int result)
{
    const char *name = call->path ? pointer_argument(arguments, call->path) : NULL;
    return name && (result != 0 || name[0]);
}

ALWAYS_INLINE word posix_stat(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    uint64_t operations = thread->operations;
    struct timed_call timed;
    word result =
        forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file_pool(POOL_NO_FILE));
    /* In some versions of glibc, one form of stat calls another. The call is counted only if no
     * inner one has been. */
    if (thread->operations == operations) {
        timed.file = file_of_stat(posix_call_of(hook), arguments, (int)result ? errno : 0);
        timed.notes.is_looking = true;
        timed.notes.has_no_site = !is_by_name(posix_call_of(hook), arguments, (int)result);
        count_operation(&timed, OWN_COUNTER(stats), (int)result != 0);
        if (is_recording())
            record_other_call(ASIDE(&timed), result);
    }
    return result;
}

DIRECT_WRAPPER(posix_stat)

static bool is_last_name(const struct stat *status)
{
    return status->st_nlink == 1 || S_ISDIR(status->st_mode);
}

static void record_stripe_range(void *file, struct stripes_row *range)
{
    range->file = ((const struct file *)file)->id;
    range->pool = spool_text(range->pool.text);
    range->targets = spool_text(range->targets.text);
    spool_add(TABLE_STRIPES, range);
}

/* Records how a large file is striped, while the file still exists. For files that are not removed,
 * the collector does this later. */
static void note_stripes_before_removal(struct file *file, const struct stat *status)
{
    enum {
        SMALLEST_FILE_QUERIED = 1 << 20
    };
    if (!S_ISREG(status->st_mode) || status->st_size < SMALLEST_FILE_QUERIED ||
        file_is_pool(file) || !(file->row->flags & FILE_OPENED) || !runtime_has_room())
        return;
    const char *path = spool_string(file->row->path);
    if (!stripes_read(path, STRIPES_LUSTRE, record_stripe_range, file))
        stripes_read(path, STRIPES_CEPH, record_stripe_range, file);
}

static void note_removal(struct thread_state *thread, struct file *file)
{
    file_removed(file);
    generations_note_removal(thread, file);
}

word posix_remove(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct stat status;
    struct file *file = file_named(
        name_in_call(arguments, posix_call_of(hook)->directory, posix_call_of(hook)->path),
        AT_SYMLINK_NOFOLLOW, &status);
    note_stripes_before_removal(file, &status);
    word result = forward_and_count(thread, hook, arguments, file, COUNTER(other_calls));
    if ((int)result == 0 && is_last_name(&status))
        note_removal(thread, file);
    return result;
}

/* Updates the path of a file that has been renamed to `given`. For a directory it also records the
 * move, from which the reader of the log updates the paths of the files inside. */
static void follow_move(const struct file *file, struct given_name given, uint64_t time)
{
    struct move_row move = {.time = time, .from = file->row->path};
    move.to = file_renamed(given)->row->path;
    if (file->row->kind == FILE_DIRECTORY && move.to.offset != move.from.offset)
        spool_add(TABLE_MOVE, &move);
}

word posix_rename(struct hook *hook, struct arguments *arguments)
{
    const struct posix_call *call = posix_call_of(hook);
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct given_name from = name_in_call(arguments, call->directory, call->path);
    struct given_name to = name_in_call(arguments, call->target_directory, call->target_path);
    struct stat status = {0};
    struct file *file = file_named(from, AT_SYMLINK_NOFOLLOW, &status);
    bool replaces = SYS(newfstatat, to.directory, to.name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    struct file *replaced = replaces ? file_with_status(to, &status) : NULL;

    uint64_t time = runtime_now();
    word result = forward_and_count(thread, hook, arguments, file, COUNTER(other_calls));
    if ((int)result != 0)
        return result;
    bool exchanges = call->flags && (argument(arguments, call->flags) & RENAME_EXCHANGE);
    if (replaced && exchanges)
        file_renamed(from);
    else if (replaced && replaced != file && is_last_name(&status))
        note_removal(thread, replaced);
    union cell old_path = file->row->path;
    follow_move(file, to, time);
    if (is_recording())
        record_rename(
            &(struct timed_call){thread, LAYER_POSIX, hook, arguments, file, time, runtime_now()},
            old_path);
    return result;
}

word posix_link(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct timed_call timed;
    word result =
        forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file_pool(POOL_NO_FILE));
    struct given_name given = name_in_call(arguments, posix_call_of(hook)->target_directory,
                                           posix_call_of(hook)->target_path);
    timed.file = (int)result == 0 ? file_renamed(given) : file_named(given, 0, &(struct stat){0});
    count_operation(&timed, COUNTER(other_calls), (int)result != 0);
    if (is_recording())
        record_other_call(ASIDE(&timed), result);
    return result;
}
