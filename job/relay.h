/* Standing in for a child process, so that whoever started us need not know of it.
 *
 * `ioledger run` and a Slurm task's supervisor both put a process between the program and whoever
 * signals it and waits for it. The relay passes on each signal that we receive, unless the child
 * has received it too, and then ends this process in the way that the child ended.
 *
 * This code runs inside the application, so it uses neither libc's I/O nor malloc. */
#ifndef IOLEDGER_JOB_RELAY_H
#define IOLEDGER_JOB_RELAY_H

#include <stdbool.h>
#include <stdint.h>

struct relay {
    int child;
    int status;      /* as from waitpid */
    int last_signal; /* the last signal that relay_wait() received */
    /* Set if the scheduler takes our process id for the child's. Every signal is then meant for the
     * child: also those of job control and of faults, and those that the child itself sends to that
     * id. */
    bool forwards_every_signal;
    void (*on_signal)(int number); /* called for each signal received; may be NULL */
    long bystander;                /* a second child, until relay_finish() has waited for it */
    uint64_t mask_before;
    uint64_t on_child_before[4]; /* the kernel's struct sigaction */
};

/* Call this before the fork. It blocks the signals, so that they stay pending for relay_wait(). */
void relay_prepare(struct relay *relay);

/* Undoes relay_prepare(), in the child. */
void relay_restore(const struct relay *relay);

/* Relays signals until the child has ended, and sets `status`. */
void relay_wait(struct relay *relay);

/* The same in two steps, for a caller that has something urgent to do in between. The first
 * returns as soon as the child has ended, and the second when the relay's own process has. */
void relay_wait_for_child(struct relay *relay);
void relay_finish(struct relay *relay);

/* Returns the child's exit status. If a signal killed the child, kills this process with the same
 * signal. */
int relay_pass_on(const struct relay *relay);

/* The child's status as a shell gives it. */
int relay_shell_status(const struct relay *relay);

#endif
