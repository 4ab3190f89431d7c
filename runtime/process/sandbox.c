/* A program that puts itself under seccomp.
 *
 * From then on the runtime makes only the system calls that the program's filters allow
 * (base/seccomp.h). If that leaves some I/O uncounted, the process is flagged. */
#include "runtime/core/thread.h"
#include "runtime/process/process.h"

#include <linux/seccomp.h>

/* The row of the process that installed the first filter, or NULL. Its children can reach it. */
static struct process_row *installer;

void sandbox_enter(bool is_strict, const struct sock_fprog *filter)
{
    waits_give_up();
    if (!installer && thread_current())
        installer = spool_share_process_row();
    if (!is_strict) {
        seccomp_note_filter(filter);
    } else if (thread_current()) {
        /* The strict mode forbids even reading the clock. */
        set_flags(&runtime.process->flags, PROCESS_SANDBOXED);
        thread_stop_counting();
    }
}

void sandbox_note_lost_child(void)
{
    if (installer && seccomp_filters)
        set_flags(&installer->flags, PROCESS_SANDBOXED);
}

/* Wraps the system call seccomp. libseccomp asks for the strict mode with invalid flags, to find
 * out whether the call exists. */
word process_filter_calls(struct hook *hook, struct arguments *arguments)
{
    int operation = int_argument(arguments, 1);
    if (operation == SECCOMP_SET_MODE_FILTER)
        sandbox_enter(false, pointer_argument(arguments, 3));
    else if (operation == SECCOMP_SET_MODE_STRICT && !int_argument(arguments, 2))
        sandbox_enter(true, NULL);
    return proceed(hook);
}
