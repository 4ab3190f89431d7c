/* Checking the hooks against the kernel. /proc/PID/io counts every byte that a process reads and
 * writes, so any bytes there that the POSIX layer did not see went past the hooks.
 *
 * When a process waits for a child, the kernel adds the child's bytes to the process's. So all that
 * is counted during a wait is left out. That may hide another thread's uncounted bytes, but cannot
 * invent any. The kernel also has counts for the first thread alone, without children's. They give
 * a second comparison, which is the only valid one after a wait that passed no hook. */
#include "base/helper.h"
#include "base/text.h"
#include "runtime/attach/attach.h"
#include "runtime/core/files.h"
#include "runtime/core/thread.h"
#include "runtime/process/process.h"
#include <sys/wait.h>

enum scope_of_counts {
    WHOLE_PROCESS,
    FIRST_THREAD,
    SCOPES
};

struct reading {
    bool is_valid;
    uint64_t bytes[DIRECTIONS];
};

static struct {
    struct reading before[SCOPES];
    uint64_t own_bytes_read;
    uint64_t earlier_helper_bytes; /* helper_bytes_read() when the comparison began */
    uint64_t during_waits[DIRECTIONS];
    long children; /* usage_of_reaped_children() as of the last wait */
    bool has_missed_a_wait;
} observed;

static struct reading read_counts(enum scope_of_counts scope)
{
    char buffer[64];
    struct text path = TEXT_IN(buffer);
    TEXT_ADD(&path, "/proc/self/");
    if (scope == FIRST_THREAD) {
        TEXT_ADD(&path, "task/");
        text_add_number(&path, runtime.process->pid);
    }
    TEXT_ADD(&path, "/io");
    char counts[256];
    size_t length = sys_read_file(buffer, counts, sizeof counts);
    uint64_t own = __atomic_fetch_add(&observed.own_bytes_read, length, __ATOMIC_RELAXED);
    if (scope == WHOLE_PROCESS)
        own += helper_bytes_read() - observed.earlier_helper_bytes;
    return (struct reading){length != 0,
                            {number_after(counts, "rchar:") - own, number_after(counts, "wchar:")}};
}

/* How far a count has risen, and never less than 0. The profiler's own reads, which are subtracted,
 * may have been another thread's, so a count can seem to fall. */
static uint64_t rise(uint64_t before, uint64_t after)
{
    return (uint64_t)GREATER((int64_t)(after - before), 0);
}

void kernel_counts_begin(void)
{
    memset(&observed, 0, sizeof observed);
    memset(runtime.process->counted_bytes, 0, sizeof runtime.process->counted_bytes);
    memset(runtime.process->own_bytes, 0, sizeof runtime.process->own_bytes);
    observed.children = usage_of_reaped_children();
    observed.earlier_helper_bytes = helper_bytes_read();
    for (enum scope_of_counts scope = 0; scope < SCOPES; scope++) {
        /* A forked child's counts start at zero. */
        if (runtime.process->flags & PROCESS_FORKED)
            observed.before[scope] = (struct reading){.is_valid = true};
        else
            observed.before[scope] = read_counts(scope);
    }
    /* A kernel has /proc/PID/io if it counts the blocks that each thread reads. */
    static bool counts_blocks;
    if (!(runtime.process->flags & PROCESS_FORKED))
        counts_blocks = observed.before[WHOLE_PROCESS].is_valid;
    if (counts_blocks)
        set_flags(&runtime.process->flags, PROCESS_COUNTS_BLOCKS);
}

/* Whether a wait would return at once with no child. Programs poll for their children in tight
 * loops, and reading the counts takes 10 microseconds. */
static bool would_find_no_child(const struct hook *hook, struct arguments *arguments)
{
    siginfo_t child = {0};
    if (!(int_argument(arguments, process_call_of(hook)->wait_options) & WNOHANG))
        return false;
    if (SYS(waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL) != 0)
        return true;
    return !child.si_pid;
}

word process_wait(struct hook *hook, struct arguments *arguments)
{
    if (!thread_current() || !observed.before[WHOLE_PROCESS].is_valid || observed.has_missed_a_wait)
        return forward(hook, arguments);
    /* If a child ends between this test and the real call, the wait is missed, and the next reading
     * shows that. */
    if (would_find_no_child(hook, arguments))
        return forward(hook, arguments);
    bool has_missed_one = usage_of_reaped_children() != observed.children;
    struct reading before = read_counts(WHOLE_PROCESS);
    word result = forward(hook, arguments);
    long children = usage_of_reaped_children();
    if (children == observed.children || !thread_current())
        return result;
    struct reading after = read_counts(WHOLE_PROCESS);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        __atomic_add_fetch(&observed.during_waits[direction],
                           rise(before.bytes[direction], after.bytes[direction]), __ATOMIC_RELAXED);
    if (has_missed_one || !before.is_valid || !after.is_valid)
        observed.has_missed_a_wait = true;
    __atomic_store_n(&observed.children, children, __ATOMIC_RELEASE);
    return result;
}

/* Whether the thread is in a POSIX call that the kernel may have counted already, and the hooks not
 * yet. */
static bool is_in_a_call_on_a_file(const struct thread_state *thread)
{
    const struct pending_row *pending = thread->pending[LAYER_POSIX];
    return pending->since && pending->file != POOL_PIPES;
}

static bool has_sanitizer(void)
{
    bool is_found = attach_program_copy(NAME___sanitizer_set_report_path) != 0;
    for (const struct module *module = modules; module; module = module->next)
        is_found |= module->is_from_start &&
                    matches_any("lib?san.so* libhwasan.so* libclang_rt.*", ' ', module->soname);
    return is_found;
}

/* The bytes that the kernel has counted, beside those that the hooks have. */
struct comparison {
    uint64_t kernel[DIRECTIONS];
    uint64_t counted[DIRECTIONS];
    uint64_t excess; /* the bytes that only the kernel has counted */
    bool is_valid;
};

static struct comparison compare_counts(enum scope_of_counts scope)
{
    struct reading before = observed.before[scope];
    struct reading after = before.is_valid ? read_counts(scope) : before;
    struct comparison comparison = {.is_valid = after.is_valid};
    for (enum direction direction = 0; after.is_valid && direction < DIRECTIONS; direction++) {
        uint64_t left_out = scope == WHOLE_PROCESS ? observed.during_waits[direction] : 0;
        comparison.kernel[direction] =
            rise(before.bytes[direction] + left_out, after.bytes[direction]);
        for (const struct thread_state *thread = threads(); thread; thread = thread->next) {
            if (scope == WHOLE_PROCESS || thread->thread_id == (long)runtime.process->pid)
                comparison.counted[direction] += thread->counted_bytes[direction];
        }
        comparison.excess += rise(comparison.counted[direction], comparison.kernel[direction]);
    }
    return comparison;
}

static struct comparison best_comparison(void)
{
    struct comparison whole = compare_counts(WHOLE_PROCESS);
    bool has_missed_a_wait =
        observed.has_missed_a_wait || usage_of_reaped_children() != observed.children;
    if (!has_missed_a_wait && !observed.during_waits[READING] && !observed.during_waits[WRITING])
        return whole;
    struct comparison first = compare_counts(FIRST_THREAD);
    return has_missed_a_wait || first.excess > whole.excess ? first : whole;
}

static uint64_t counted_by_all_threads(void)
{
    uint64_t bytes = 0;
    for (const struct thread_state *thread = threads(); thread; thread = thread->next)
        bytes += thread->counted_bytes[READING] + thread->counted_bytes[WRITING];
    return bytes;
}

void kernel_counts_end(void)
{
    struct process_row *process = runtime.process;
    uint64_t counted_before = counted_by_all_threads();
    struct comparison comparison = best_comparison();
    __atomic_and_fetch(&process->flags,
                       ~(uint64_t)(PROCESS_HAS_KERNEL_COUNTS | PROCESS_HAS_WHOLE_KERNEL_COUNTS),
                       __ATOMIC_RELAXED);
    if (!comparison.is_valid)
        return;
    for (const struct thread_state *thread = threads(); thread; thread = thread->next) {
        if (is_in_a_call_on_a_file(thread))
            return;
    }
    memcpy(process->kernel_bytes, comparison.kernel, sizeof comparison.kernel);
    memcpy(process->counted_bytes, comparison.counted, sizeof comparison.counted);
    set_flags(&process->flags,
              PROCESS_HAS_KERNEL_COUNTS | (has_sanitizer() ? PROCESS_SANITIZED : 0));
    /* What another thread moves during a wait, or while the counts are read, only the hooks have.
     */
    bool has_waited = observed.during_waits[READING] || observed.during_waits[WRITING];
    if (!has_waited && counted_by_all_threads() == counted_before)
        set_flags(&process->flags, PROCESS_HAS_WHOLE_KERNEL_COUNTS);
}
