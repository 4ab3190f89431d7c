/* Keeping the runtime's own system calls within a program's seccomp filters.
 *
 * A program that sandboxes itself allows the system calls that it needs, and may be killed for any
 * other. It has not foreseen the runtime's. So the runtime keeps a copy of each filter that it sees
 * the program install, and runs it on each call of its own. A call that a filter does not allow is
 * not made, and fails with EPERM.
 *
 * A filter that the process has inherited cannot be read without privileges. */
#ifndef IOLEDGER_BASE_SECCOMP_H
#define IOLEDGER_BASE_SECCOMP_H

#include <stdbool.h>

struct sock_fprog;

/* The program's filters, or NULL while it has installed none. All threads keep to all of them,
 * though the kernel may apply a filter to only one. */
extern const struct seccomp_filter *seccomp_filters __attribute__((visibility("hidden")));

/* Call this as the process starts. */
void seccomp_note_start(void);

/* Call this before the program installs a filter. The pointer is the program's, and may be bad.
 *
 * A filter may pass calls to a tracer. Set `is_for_watching` if that tracer is known to let them
 * all run. Any other may kill the program, and without a tracer they fail. */
void seccomp_note_filter(const struct sock_fprog *program, bool is_for_watching);

/* Whether the process was under a filter when it started. */
bool seccomp_is_inherited(void);

/* Whether the program has installed a filter, as far as that can be told. */
bool seccomp_is_added(void);

struct system_call_request {
    long number;
    long arguments[6];
};

enum seccomp_verdict {
    SECCOMP_ALLOWS,
    SECCOMP_FAILS_CALL,
    SECCOMP_MAY_KILL,
};

/* The harshest of the filters' verdicts on a call. */
enum seccomp_verdict seccomp_judge(const struct system_call_request *request);

/* Makes a system call if the program's filters allow it. */
long seccomp_call(long number, long a, long b, long c, long d, long e, long f);

#endif
