/* Wrappers for the calls that open, duplicate and close descriptors.
 *
 * They keep the table of descriptors.h up to date. An open also decides which upper layer, if any,
 * the descriptor belongs to. All I/O through the descriptor is then counted as caused by that
 * layer, whichever thread does it. */
#include "layers/posix/runtime/descriptors.h"
#include "layers/posix/runtime/posix.h"
#include "layers/posix/runtime/recording.h"
#include "runtime/core/generations.h"

enum {
    ONLY_MARK_CLOSE_ON_EXEC = 1 << 2 /* CLOSE_RANGE_CLOEXEC */
};

static uint64_t flags_of_open(const struct thread_state *thread, int flags)
{
    uint64_t file_flags = FILE_OPENED | FILE_PLAINLY_OPENED;
    if ((flags & O_ACCMODE) != O_RDONLY)
        file_flags |= FILE_WRITABLE;
    if (flags & (O_CREAT | O_TRUNC))
        file_flags |= FILE_MADE_ANEW;
    if (flags & O_APPEND)
        file_flags |= FILE_APPENDED;
    if (flags & O_DSYNC)
        file_flags |= FILE_SYNCHRONOUS;
    if (flags & O_DIRECT)
        file_flags |= FILE_DIRECT;
    if (thread->is_starting_library)
        file_flags |= FILE_OF_LIBRARY;
    return file_flags;
}

/* The upper layer that a newly opened descriptor belongs to, or NO_CALLER. An upper layer's call is
 * charged only with the files that hold its data. On the way it may also read settings, or have MPI
 * create shared memory and lock files, and those files are the libraries' own. */
static enum layer caller_of_open(struct thread_state *thread, struct arguments *arguments,
                                 const char *name, struct file *file, bool is_private)
{
    enum layer caller = thread_note_open(thread, LAYER_POSIX, arguments, name, file);
    if (caller == NO_CALLER || file_is_pool(file) || thread_is_working_on(thread, arguments, file))
        return caller;
    if (is_private || has_layer(layers_with(ONE_FILE_A_CALL), caller))
        set_flags(&file->row->flags, FILE_OF_LIBRARY);
    if (file->row->flags & FILE_OF_LIBRARY)
        return NO_CALLER;
    return file_may_be_data(file) ? caller : NO_CALLER;
}

/* Whether the call creates a file that only its owner may use, as mkstemp and shm_open do.
 * Libraries leave the mode of a data file to the umask. A function without a flags argument, which
 * is creat or a form of mkstemp, is taken to create such a file. */
static bool creates_privately(const struct hook *hook, struct arguments *arguments)
{
    unsigned flags = posix_call_of(hook)->flags;
    if (!flags)
        return true;
    if (!(argument(arguments, flags) & O_CREAT))
        return false;
    word mode = argument(arguments, flags + 1);
    return !(mode & (S_IRWXG | S_IRWXO));
}

static struct file *register_open(struct thread_state *thread, struct arguments *arguments, int fd,
                                  struct given_name given, int flags, bool is_private)
{
    struct stat status = {0};
    SYS(fstat, fd, &status);
    struct file *file = file_of_descriptor(
        fd, &status, &given, (flags & O_CREAT) && S_ISREG(status.st_mode) && !status.st_size);
    uint64_t size = (uint64_t)status.st_size;
    set_flags(&file->row->flags, flags_of_open(thread, flags));
    file_explain_size(file, size);
    if (flags & O_TRUNC)
        mappings_note_emptied(file);
    uint64_t position = UNKNOWN;
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
        position = flags & O_APPEND ? size : 0;
    descriptor_open(fd, file, position,
                    caller_of_open(thread, arguments, given.name, file, is_private));
    struct descriptor *descriptor = descriptor_known(fd);
    if (descriptor && descriptor->caller != NO_CALLER) {
        descriptor->holds_file = true;
        file_hold(file);
    }
    return file;
}

ALWAYS_INLINE word posix_open(struct hook *hook, struct arguments *arguments)
{
    const struct posix_call *call = posix_call_of(hook);
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    uint64_t operations = thread->operations;
    struct timed_call timed;
    int fd =
        (int)forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file_pool(POOL_NO_FILE));
    /* In some versions of glibc, one form of open calls another, which has been counted already. */
    if (thread->operations != operations && fd >= 0 && descriptor_known(fd))
        return (word)fd;

    struct given_name given = name_in_call(arguments, call->directory, call->path);
    int flags = call->flags ? int_argument(arguments, call->flags) : O_WRONLY | O_CREAT;
    if (fd >= 0)
        timed.file =
            register_open(thread, arguments, fd, given, flags, creates_privately(hook, arguments));
    else if (errno == ENOENT)
        timed.file = file_absent(given);
    else
        timed.file = file_named(given, 0, &(struct stat){0});
    timed.notes.is_looking = call->flags && !(argument(arguments, call->flags) & O_CREAT);
    /* Reports hide a file that was only looked for. A failed attempt to create one should be shown,
     * so the file is flagged as writable. */
    if (fd < 0 && !timed.notes.is_looking && errno != EEXIST && file_may_be_data(timed.file))
        set_flags(&timed.file->row->flags, FILE_WRITABLE);
    count_operation(&timed, COUNTER(opens), fd < 0);
    if (fd >= 0 && timed.file->row->size_explained)
        waits_expect(&thread->waits);
    if (is_recording())
        record_open(ASIDE(&timed), fd, call->flags ? flags : O_RDWR | O_CREAT | O_TRUNC);
    return (word)fd;
}

DIRECT_WRAPPER(posix_open)

ALWAYS_INLINE word posix_close(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    /* Programs close descriptors by the thousand in case they are open, so the kernel is not asked
     * about an unknown one. */
    int fd = int_argument(arguments, 1);
    const struct descriptor *known = descriptor_known(fd);
    struct file *file = known ? known->file : NULL;
    bool holds_file = file && known->holds_file;
    uint32_t recorded = file ? known->recorded : 0;
    /* The descriptor is forgotten before the call, because afterwards another thread may be given
     * its number. */
    descriptors_forget((unsigned)fd, (unsigned)fd);
    struct timed_call timed;
    word result = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments,
                                file ? file : file_pool(POOL_NO_FILE));
    if (holds_file)
        file_release(file);
    if (count_operation(&timed, COUNTER(closes), (int)result < 0)->row->closes == 1)
        posix_notice_unused_file(timed.file);
    if (unlikely(recorded))
        record_closing(ASIDE(&timed), POSIX_INTERFACE, recorded, true, false);
    if (unlikely(timed.file->earlier))
        generations_retire(thread, timed.file);
    return result;
}

DIRECT_WRAPPER(posix_close)

word posix_close_range(struct hook *hook, struct arguments *arguments)
{
    const struct posix_call *call = posix_call_of(hook);
    if (!thread_current())
        return forward(hook, arguments);
    if (call->flags && (argument(arguments, call->flags) & ONLY_MARK_CLOSE_ON_EXEC))
        return forward(hook, arguments);
    unsigned last =
        call->last_descriptor ? (unsigned)argument(arguments, call->last_descriptor) : UINT32_MAX;
    descriptors_forget((unsigned)argument(arguments, 1), last);
    return forward(hook, arguments);
}

static word act_on_descriptor(struct hook *hook, struct arguments *arguments, bool duplicates)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    int fd = int_argument(arguments, 1);
    struct timed_call timed;
    word result =
        forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, descriptor_use(fd).file);
    if (duplicates && (int)result >= 0)
        descriptor_duplicate(fd, (int)result);
    count_operation(&timed, duplicates ? OWN_COUNTER(duplicates) : COUNTER(other_calls),
                    (int)result < 0);
    if (is_recording())
        record_other_call(ASIDE(&timed), result);
    return result;
}

word posix_duplicate(struct hook *hook, struct arguments *arguments)
{
    return act_on_descriptor(hook, arguments, true);
}

/* The file counts as direct from now on. That does not tell which of its writes went past the page
 * cache if some were made before, or if O_DIRECT is taken off again. */
static void note_change_of_direct(struct thread_state *thread, struct file *file, bool is_set)
{
    if (!is_set || posix_has_unsynced_writes(file))
        OWN(counters_of(thread, file, LAYER_POSIX))->synced_bytes = UNKNOWN;
    set_flags(&file->row->flags, FILE_DIRECT);
}

/* For F_SETFL. A file system may refuse O_DIRECT, and a pipe has another meaning for it. */
static word set_status_flags(struct hook *hook, struct arguments *arguments)
{
    int flags = int_argument(arguments, 3);
    int fd = int_argument(arguments, 1);
    word result = forward(hook, arguments);
    struct thread_state *thread = (int)result == 0 ? thread_current() : NULL;
    if (!thread || (!(flags & (O_APPEND | O_DIRECT)) && !descriptor_known(fd)))
        return result;
    struct file *file = descriptor_use(fd).file;
    if (flags & O_APPEND)
        set_flags(&file->row->flags, FILE_APPENDED);
    bool is_direct = flags & O_DIRECT;
    bool was_direct = file->row->flags & FILE_DIRECT;
    if (is_direct != was_direct && !file_is_pool(file) && file->row->kind != FILE_OTHER)
        note_change_of_direct(thread, file, is_direct);
    return result;
}

/* Wraps fcntl. Only the commands that duplicate a descriptor or take a lock are counted. */
word posix_control(struct hook *hook, struct arguments *arguments)
{
    switch (int_argument(arguments, 2)) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return act_on_descriptor(hook, arguments, true);
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return act_on_descriptor(hook, arguments, false);
    case F_SETFL:
        return set_status_flags(hook, arguments);
    default:
        return forward(hook, arguments);
    }
}
