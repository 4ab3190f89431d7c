/* The life of a profiled process: its start, its children, its end, and the comparison of its
 * counts with the kernel's. This header joins the files of runtime/process/, and declares the
 * wrappers that its calls.def names. */
#ifndef IOLEDGER_PROCESS_PROCESS_H
#define IOLEDGER_PROCESS_PROCESS_H

#include "job/collector_link.h"
#include "job/enrolment.h"
#include "runtime/attach/call.h"

/* A row of calls.def. */
struct process_call {
    wrapper *wrapper;
    uint8_t traits;
    /* Positions of arguments, from 1; 0 where the function has none such. */
    uint8_t clone_flags, new_pid, directory, path, words, environment, wait_options;
};

static inline const struct process_call *process_call_of(const struct hook *hook)
{
    return (const struct process_call *)hook->row;
}
extern struct job this_job;

enum process_trait {
    SEARCHES_PATH = 1 << 0,
    GIVES_DESCRIPTOR = 1 << 1, /* the call gives a pidfd for the new process, in place of its id */
    FLAGS_IN_MEMORY = 1 << 2,  /* the argument points to the flags */
};

/* start.c */
wrapper process_control, process_wait_for_lock, process_load, process_look_up_symbol,
    process_unload;
void process_start(int count, char **words, char **environment);
void process_start_due_collector(void);
/* As injection_begin(), for a program that this thread is about to start. */
long process_trace_static(const char *program);
/* sandbox.c. Call sandbox_enter() before the program installs a filter, or enters the strict mode.
 */
wrapper process_filter_calls;
void sandbox_enter(bool is_strict, const struct sock_fprog *filter);
/* Call this before starting a child or a program. False if it cannot be profiled; this process is
 * then flagged. */
bool sandbox_admit_child(void);
/* Call this first in a forked child. True if that cannot be profiled, and has stopped counting. */
bool sandbox_stop_forked_child(void);
/* False if a child that cannot be profiled may still flag this process's row, which would break the
 * spool's seal. */
bool sandbox_lets_spool_be_sealed(void);
/* Makes an exec or a spawn whose program cannot be profiled. It gets this variable, on which its
 * runtime does not start. */
wrapper sandbox_start_program;
#define SANDBOXED_VARIABLE "IOLEDGER_SANDBOXED"
/* injected.c */
extern struct handover handover;
/* slurm.c. process_supervise_task() may fork a Slurm task into a supervisor and the program. It
 * returns in the program's process, and never in the supervisor's. */
void process_supervise_task(const struct job *job);
void process_extend_exports(char **environment);
void process_withhold_job(char **environment);
/* children.c */
wrapper process_signal, process_share_memory, process_spawn, process_exec;
/* system_calls.c */
wrapper process_call_by_number, process_call_by_instruction, process_call_to_cancel;
/* end.c */
wrapper process_exit;

/* Records how the process ends, and what the kernel has counted. */
void process_finish_counting(enum ending ending);

/* Call this before an MPI rank brings its whole launch down. Under Slurm, which would kill the
 * other hosts' processes without warning, it has every host publish its part first. */
void process_fail_launch(void);

/* The exit handler of the import route, which cannot see libc call its own _exit. */
void process_on_exit(int status, void *unused);

/* kernel_counts.c: the kernel's own byte counts, which depend on no hook. */
void kernel_counts_begin(void);
void kernel_counts_end(void);
wrapper process_wait;

/* attachments.c: writes which routes attached, or why none did. */
void record_library(struct library *library);
void record_patched_stubs(void);

#endif
