/* Running the user's command so that it cannot tell: it gets our descriptors, signal mask and
 * signals, and we end as it did. */
#ifndef IOLEDGER_TOOLS_LAUNCH_H
#define IOLEDGER_TOOLS_LAUNCH_H

#include "base/heap.h"

#include <signal.h>
#include <sys/types.h>

typedef ARRAY(char *) word_list;

struct launch {
    pid_t pid;
    int status;      /* as from waitpid */
    int last_signal; /* that we received while we waited */
    sigset_t watched;
    sigset_t mask_before;
};

/* Returns 0, or after a complaint 126 or 127. From here on, signals are blocked for launch_wait().
 * With `dies_with_us`, a launcher that kills us kills the command too. */
int launch_start(struct launch *launch, char **command, bool dies_with_us);

/* Complains that a program cannot be found or run, and returns 126 or 127. */
int launch_explain_absence(const char *name);

void launch_wait(struct launch *launch);

/* Returns the command's exit status, or dies by the signal that it died by. */
int launch_pass_on(const struct launch *launch);

#endif
