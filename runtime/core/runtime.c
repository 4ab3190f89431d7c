#include "runtime/core/runtime.h"

#include "base/arena.h"
#include "base/text.h"
#include "runtime/core/index.h"
#include "runtime/core/settings.h"

#include <signal.h>

struct runtime runtime;

static struct arena memory;
static struct index texts;
static uint64_t standard_error;

void runtime_renew_clock(uint64_t now)
{
    runtime.clock_due = now + (now - runtime.start);
    spool_mark_clock();
}

long runtime_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    return processor_system_call(number, a, b, c, d, e, f);
}

void *runtime_allocate(size_t size)
{
    void *block = arena_allocate(&memory, size, NULL);
    if (!block && runtime.process)
        set_flags(&runtime.process->flags, PROCESS_LOST_CALLS);
    return block;
}

const char *runtime_copy_text(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = runtime_allocate(size);
    return copy ? memcpy(copy, text, size) : "";
}

union cell runtime_shared_text(const char *text)
{
    uint64_t key = hash_text(0, text);
    union cell cell = {.offset = (uintptr_t)index_get(&texts, key)};
    if (cell.offset)
        return cell;
    cell = spool_text(text);
    if (cell.offset)
        index_set(&texts, key, (void *)cell.offset);
    return cell;
}

bool runtime_has_room(void)
{
    if (spool_size() + arena_size(&memory) <= settings.memory_limit)
        return true;
    runtime.process->memory_limit = GREATER(settings.memory_limit, 1);
    return false;
}

void runtime_after_fork(void)
{
    arena_after_fork(&memory);
    memset(&texts, 0, sizeof texts);
    runtime.generation++;
}

static uint64_t identify_standard_error(void)
{
    struct stat status = {0};
    return SYS(fstat, 2, &status) == 0 ? hash_pair(status.st_dev, status.st_ino) : 0;
}

void runtime_note_standard_error(void)
{
    standard_error = identify_standard_error();
}

void runtime_say(const char *message, size_t length)
{
    if (!length || !standard_error || identify_standard_error() != standard_error)
        return;
    uint64_t signals = sys_block_signals();
    long written = SYS(write, 2, message, length);
    /* These errors also raise a signal, which is consumed here before it can be delivered. */
    if (written == -EPIPE || written == -EFBIG) {
        uint64_t raised = UINT64_C(1) << ((written == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
        SYS(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    sys_restore_signals(signals);
    if (written > 0 && runtime.process)
        __atomic_add_fetch(&runtime.process->own_bytes[WRITING], (uint64_t)written,
                           __ATOMIC_RELAXED);
}

/* Stands in for strerror(), which may load a locale. */
static const char *error_text(int error)
{
    static const struct {
        int error;
        const char *text;
    } known[] = {
        {ENOSPC, "no space left"},
        {EDQUOT, "quota exceeded"},
        {EFBIG, "file size limit reached"},
        {EROFS, "read-only file system"},
        {EACCES, "permission denied"},
        {EPERM, "not private to this user"},
        {ENOENT, "no such file or directory"},
        {EMFILE, "too many open files"},
        {ENOMEM, "out of memory"},
    };
    if (error == EPERM && seccomp_filters)
        return "the program's seccomp filter forbids it";
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].error == error)
            return known[i].text;
    }
    return "a system error";
}

void runtime_warn(const char *problem, int error)
{
    char message[SPOOL_PATH_SIZE + 256];
    struct text text = TEXT_IN(message);
    TEXT_ADD(&text, "ioledger: ", problem);
    if (error)
        TEXT_ADD(&text, " (", error_text(error), ")");
    TEXT_ADD(&text, "\n");
    runtime_say(message, text.length);
}
