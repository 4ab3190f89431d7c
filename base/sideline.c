#include "base/sideline.h"

#include "base/heap.h"
#include "base/sys.h"

#include <pthread.h>

/* NULL if it failed. */
static void *run_aside(void *data)
{
    struct work *work = data;
    return within_memory(work->run, work->data) ? work : NULL;
}

void do_both(struct work here, struct work aside, bool is_worth_a_thread)
{
    pthread_t thread;
    uint64_t signals = sys_block_signals();
    bool has_thread = is_worth_a_thread && pthread_create(&thread, NULL, run_aside, &aside) == 0;
    sys_restore_signals(signals);
    bool is_done = within_memory(here.run, here.data);
    void *outcome = has_thread ? NULL : run_aside(&aside);
    if (has_thread)
        pthread_join(thread, &outcome);
    if (!is_done || !outcome)
        out_of_memory();
}
