/* Wrappers for the calls that list directories, and that ask for or change a file's attributes.
 *
 * A program that walks a tree may spend all its time in these, and move no data. Each call is
 * counted for the file that it names. Libraries ask about thousands of names in /sys and the like
 * as they start, so those calls are counted for the directory at the top of the name. */
#include "base/text.h"
#include "layers/posix/runtime/descriptors.h"
#include "layers/posix/runtime/posix.h"
#include "layers/posix/runtime/recording.h"
#include "records/system_paths.h"
#include "runtime/core/settings.h"

#include <dirent.h>
#include <sys/types.h>

/* For one of the system's names, the directory at its top. Otherwise NULL. */
static struct file *top_of_systems_name(const char *name)
{
    char top[sizeof "/lib64"] = "";
    if (name[0] != '/' || !is_system_path(name, FILE_REGULAR, false) || strstr(name, "/.."))
        return NULL;
    size_t length = 1 + strcspn(name + 1, "/");
    memcpy(top, name, LESSER(length, sizeof top - 1));
    if (!is_system_path(top, FILE_DIRECTORY, false))
        return NULL;
    return file_named(name_from_here(top), 0, &(struct stat){0});
}

/* The file that a call was about. `error` is its errno, or 0 if it succeeded. */
static struct file *file_of_call(const struct posix_call *call, struct arguments *arguments,
                                 int error)
{
    struct given_name given = name_in_call(arguments, call->directory, call->path);
    /* A call can fail for another reason before the kernel has tested the name's address. valgrind
     * reports a bad address itself, and would also report the bytes that lie beside a good name. */
    if (error && given.name && !settings.is_under_valgrind &&
        !sys_is_page_readable((word)given.name))
        return file_pool(POOL_NO_FILE);
    if (!given.name || !given.name[0])
        return call->directory ? descriptor_use(given.directory).file : file_pool(POOL_NO_FILE);
    if (error == EFAULT || error == ENAMETOOLONG)
        return file_pool(POOL_NO_FILE);
    struct file *top = top_of_systems_name(given.name);
    if (top)
        return top;
    if (error == ENOENT)
        return file_absent(given);
    if (!error && (call->traits & CHANGES_DIRECTORY))
        given.name = ".";
    int flags = call->flags ? int_argument(arguments, call->flags) & AT_SYMLINK_NOFOLLOW : 0;
    return file_named(given, call->traits & ON_THE_LINK ? AT_SYMLINK_NOFOLLOW : flags,
                      &(struct stat){0});
}

word posix_on_name(struct hook *hook, struct arguments *arguments)
{
    const struct posix_call *call = posix_call_of(hook);
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    uint64_t operations = thread->operations;
    struct timed_call timed;
    word result =
        forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file_pool(POOL_NO_FILE));
    /* glibc makes some of these functions out of others, which have been counted already. */
    if (thread->operations != operations)
        return result;

    int error = (int)result < 0 ? errno : 0;
    if (!error && (call->traits & CHANGES_DIRECTORY))
        files_note_working_directory();
    timed.file = call->path ? file_of_call(call, arguments, error)
                            : descriptor_use(int_argument(arguments, 1)).file;
    /* Programs make a directory in case it is missing, and its parents if that fails. */
    timed.notes.is_asking = call->counter == OWN_COUNTER(lookups) || error == EEXIST ||
                            error == ENOENT || error == ENOTSUP;
    count_operation(&timed, call->counter,
                    error && !file_is_pool(timed.file) && file_may_be_data(timed.file));
    if (is_recording())
        record_other_call(ASIDE(&timed), result);
    return result;
}

static void count_listing(const struct timed_call *timed, uint64_t entries, bool has_failed)
{
    count(&OWN(count_operation(timed, OWN_COUNTER(directory_reads), has_failed))->directory_entries,
          entries);
    if (is_recording() && file_may_be_data(timed->file))
        record_omission(timed);
}

/* Wraps getdents64, through which glibc's readdir, scandir, glob and fts all fill their buffers. */
word posix_read_directory(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct timed_call timed;
    ssize_t size = (ssize_t)forward_timed(&timed, thread, LAYER_POSIX, hook, arguments,
                                          descriptor_use(int_argument(arguments, 1)).file);
    const char *buffer = pointer_argument(arguments, 2);
    uint64_t entries = 0;
    unsigned short length = 1;
    for (ssize_t at = 0; at < size && length; at += length, entries++)
        __builtin_memcpy(&length, buffer + at + offsetof(struct dirent64, d_reclen), sizeof length);
    count_listing(&timed, entries, size < 0);
    return (word)size;
}

/* Wraps readdir. It counts only where getdents64 is out of reach: on the import route, and before
 * glibc 2.30, which does not export that. Each entry is then a call of its own. */
word posix_read_entry(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    DIR *directory = pointer_argument(arguments, 1);
    if (!thread || !directory || (HAS(hook->library, getdents64) && !hook->by_imports))
        return forward(hook, arguments);
    struct timed_call timed;
    word entry = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments,
                               descriptor_use(descriptor_of_directory(directory)).file);
    count_listing(&timed, entry != 0, false);
    return entry;
}
