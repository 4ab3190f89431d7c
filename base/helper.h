/* Asking the ioledger command something from inside an application, without its noticing.
 *
 * The command is a grandchild that shares the process's memory until it starts. So the application
 * gets no SIGCHLD, no copy of its pages, and nothing added to its I/O counts. */
#ifndef IOLEDGER_BASE_HELPER_H
#define IOLEDGER_BASE_HELPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct helper {
    const char *const *words;
    const char *input; /* the file that is its standard input */
    size_t capacity;   /* for its output */
    bool goes_on;      /* after it has closed its output; it is then not waited for */
};

struct helper_answer {
    size_t mapped_size;
    size_t size;
    uint8_t bytes[];
};

/* Runs the command, and returns its output up to the end. That is empty or cut short if the command
 * fails or hangs, and NULL if there is no memory. */
struct helper_answer *helper_ask(const struct helper *helper);
void helper_release(struct helper_answer *answer);

/* A number that changes when the application reaps a child, at which moment the kernel adds the
 * child's I/O counts to the application's. Helpers that were waited for do not change it. */
long usage_of_reaped_children(void);

/* The bytes of helpers' output so far. A child reads them, and the kernel adds them to the whole
 * process's count of bytes read when that child is reaped. */
uint64_t helper_bytes_read(void);

#endif
