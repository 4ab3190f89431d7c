/* Detecting I/O that bypasses the counters: cloned files, rings that were set up past the hooks,
 * and stdio on the import route.
 *
 * The bytes of such I/O cannot be counted. These wrappers set a flag on the file or the process
 * instead, so that validation can say which file's numbers are incomplete, and why. */
#include "base/text.h"
#include "layers/posix/runtime/descriptors.h"
#include "layers/posix/runtime/io_uring_abi.h"
#include "layers/posix/runtime/posix.h"
#include "layers/posix/runtime/queues.h"

#include <stdio.h>
#include <sys/ioctl.h>

enum {
    CLONE_FILE = _IOW(0x94, 9, int),           /* FICLONE */
    CLONE_RANGE = _IOW(0x94, 13, uint64_t[4]), /* FICLONERANGE */
};

static void flag_descriptor(int fd, uint64_t flags)
{
    if (thread_current())
        set_flags(&descriptor_use(fd).file->row->flags, flags);
}

static void flag_process(uint64_t flags)
{
    if (thread_current())
        set_flags(&runtime.process->flags, flags);
}

static bool is_io_uring(int fd)
{
    char link[48];
    char target[32] = "";
    struct text text = TEXT_IN(link);
    TEXT_ADD(&text, "/proc/self/fd/");
    text_add_number(&text, (uint64_t)fd);
    SYS(readlinkat, AT_FDCWD, link, target, sizeof target - 1);
    return same_text(target, "anon_inode:[io_uring]");
}

/* A ring that was not seen to be set up shows when it is mapped. */
void posix_notice_unknown_mapping(int fd)
{
    if (is_io_uring(fd))
        flag_process(PROCESS_IO_URING);
}

/* Whether the calling thread has ever used an io_uring. From Linux 5.18, a call that names a
 * registered ring and asks nothing of it fails with EINVAL only if the thread has not. A seccomp
 * filter might kill the program for that call, so it is not made under one. */
static bool has_used_a_ring(void)
{
    if (seccomp_is_inherited() || seccomp_is_added())
        return false;
    long result = runtime_system_call(SYS_io_uring_enter, 0, 0, 0, ENTER_REGISTERED_RING, 0, 0);
    return result == 0 || result == -EBADF;
}

void posix_notice_unused_file(struct file *file)
{
    if (queues || file->row->kind != FILE_REGULAR || (file->row->flags & FILE_BYPASSED) ||
        !file_may_be_data(file))
        return;
    for (const struct file_counters *each = file->counters; each; each = each->next) {
        if (each->row->calls[READING] || each->row->calls[WRITING])
            return;
    }
    if (has_used_a_ring())
        flag_process(PROCESS_IO_URING);
}

/* shm_open opens its file through open(), which has been counted already. The file is shared memory
 * and not a data file, so it loses the flag of an ordinary open. */
word posix_notice_shared_memory(struct hook *hook, struct arguments *arguments)
{
    word result = forward(hook, arguments);
    if ((int)result >= 0 && thread_current())
        __atomic_and_fetch(&descriptor_use((int)result).file->row->flags,
                           ~(uint64_t)FILE_PLAINLY_OPENED, __ATOMIC_RELAXED);
    return result;
}

word posix_notice_clone(struct hook *hook, struct arguments *arguments)
{
    word result = forward(hook, arguments);
    unsigned request = (unsigned)argument(arguments, 2);
    if ((int)result == 0 && (request == (unsigned)CLONE_FILE || request == (unsigned)CLONE_RANGE))
        flag_descriptor(int_argument(arguments, 1), FILE_CLONED);
    return result;
}

static void forget_descriptors(word first, word last)
{
    if (thread_current())
        descriptors_forget((unsigned)first, (unsigned)last);
}

word posix_notice_stream(struct hook *hook, struct arguments *arguments)
{
    FILE *stream = (FILE *)forward(hook, arguments);
    struct thread_state *thread = thread_current();
    if (!stream || !thread)
        return (word)stream;
    /* Except in fdopen, glibc has opened a new descriptor without passing a hook. */
    if (!posix_call_of(hook)->descriptor)
        descriptors_forget((unsigned)stream->_fileno, (unsigned)stream->_fileno);
    flag_descriptor(stream->_fileno,
                    FILE_STREAM | (thread->is_starting_library ? FILE_OF_LIBRARY : 0));
    flag_process(PROCESS_USED_STDIO);
    return (word)stream;
}

/* On the import route, glibc closes a stream's descriptor without passing a hook. */
word posix_close_stream(struct hook *hook, struct arguments *arguments)
{
    FILE *stream = pointer_argument(arguments, 1);
    if (!stream)
        return forward(hook, arguments);
    int fd = posix_call_of(hook)->traits & DIRECTORY_STREAM ? descriptor_of_directory(stream)
                                                            : stream->_fileno;
    if ((stream == stdin || stream == stdout || stream == stderr) && thread_current())
        posix_notice_standard_streams();
    forget_descriptors((word)fd, (word)fd);
    return forward(hook, arguments);
}

void posix_notice_standard_streams(void)
{
    const FILE *streams[] = {stdin, stdout, stderr};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        /* glibc gives a stream its buffer when the stream is first used. */
        if (streams[i] && streams[i]->_IO_buf_base && streams[i]->_fileno >= 0) {
            flag_descriptor(streams[i]->_fileno, FILE_STREAM);
            flag_process(PROCESS_USED_STDIO);
        }
    }
}
