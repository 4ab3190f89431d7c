/* Work for a second processor, in the tools. */
#ifndef IOLEDGER_BASE_SIDELINE_H
#define IOLEDGER_BASE_SIDELINE_H

#include <stdbool.h>

struct work {
    void (*run)(void *data);
    void *data;
};

/* Does both: at once if that `is_worth_a_thread` and one can be had, and otherwise in turn. The two
 * must share nothing that either changes. If `aside` runs out of memory, so does the caller. */
void do_both(struct work here, struct work aside, bool is_worth_a_thread);

#endif
