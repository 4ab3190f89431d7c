/* The end of a process: recording how it ended and what the kernel counted, and telling the
 * collector. No count depends on getting here, because the spool is complete at every moment. */
#include "job/schedulers.h"
#include "layers/posix/runtime/posix.h"
#include "runtime/attach/attach.h"
#include "runtime/core/regions.h"
#include "runtime/core/settings.h"
#include "runtime/core/thread.h"
#include "runtime/process/process.h"

static bool has_left;

void process_finish_counting(enum ending ending)
{
    struct process_row *process = runtime.process;
    if (attach_is_by_imports() && !(process->flags & PROCESS_LAUNCHER))
        posix_notice_standard_streams();
    record_patched_stubs();
    queues_finish();
    posix_notice_open_files();
    if (this_thread.state)
        regions_finish(this_thread.state);
    waits_finish();
    mappings_finish();
    kernel_counts_end();
    process->libraries_loaded += attach_late_libraries();
    process->ended = runtime_now();
    process->ending = ending;
    spool_mark_clock();
    spool_rescue();
}

void process_fail_launch(void)
{
    if (this_job.is_launched_by_slurm)
        job_notify(this_job.directory, NOTIFY_FAILING);
}

/* `is_last_instruction` says that no more of the program's code will run, so the spool may be
 * sealed. */
static void leave(int status, bool is_last_instruction)
{
    static char message[4096];
    if (!thread_current())
        return;
    if (__atomic_exchange_n(&has_left, true, __ATOMIC_RELAXED))
        return;
    uint64_t signals = sys_block_signals();
    runtime.process->exit_status = (uint64_t)status & 0xff;
    bool skips_finalize = (runtime.process->flags &
                           (PROCESS_MPI_STARTED | PROCESS_MPI_FINALIZED)) == PROCESS_MPI_STARTED;
    process_finish_counting(ENDING_EXITED);
    if (is_last_instruction && sandbox_lets_spool_be_sealed() && threads_close()) {
        runtime.process = NULL;
        spool_seal();
    }
    sys_restore_signals(signals);
    process_start_due_collector();
    if (skips_finalize)
        process_fail_launch();
    size_t length = job_leave(&this_job, message, sizeof message);
    /* A Slurm task that has no supervisor and has left other processes running must tell the
     * collector itself that it is ending. */
    if (!length && is_slurm_task(this_job.environment))
        job_notify(this_job.directory, NOTIFY_ENDING | NOTIFY_LAST);
    if (length && (message[0] == '!' || (!this_job.is_watched && !settings.is_quiet)))
        runtime_say(message + 1, length - 1);
}

word process_exit(struct hook *hook, struct arguments *arguments)
{
    leave(int_argument(arguments, 1), true);
    return proceed(hook);
}

void process_on_exit(int status, void *unused)
{
    (void)unused;
    leave(status, false);
}
