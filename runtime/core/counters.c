#include "runtime/core/counters.h"

#include "base/text.h"
#include "records/busy.h"
#include "runtime/core/generations.h"
#include "runtime/core/helper_threads.h"
#include "runtime/core/index.h"
#include "runtime/core/live_totals.h"
#include "runtime/core/settings.h"

enum {
    FIRST_BIN_SHIFT = 18 /* a tenth of a millisecond or so */
};

/* The flow rows, by their counters and caller. */
static struct index flows;

/* Where counts go when there is no memory for them. The process is then flagged. */
static struct file_counters *lost_counters(void)
{
    static union access_rows row;
    static struct file_counters counters = {.row = &row.access, .stack = &no_stack};
    return &counters;
}

static struct file_counters *new_counters(struct thread_state *thread, struct file *file,
                                          enum layer layer)
{
    struct file_counters *counters = runtime_allocate(sizeof *counters);
    enum table table = table_for(TABLE_ACCESS, layer);
    struct access_row *row = spool_reserve(table);
    if (!counters || !row)
        return NULL;
    row->file = file->id;
    row->layer = layer;
    row->region = region_of(thread);
    spool_publish(row, table);
    *counters = (struct file_counters){file,
                                       thread,
                                       (uint8_t)layer,
                                       .row = row,
                                       .previous_end = {UNKNOWN, UNKNOWN},
                                       .stack = &no_stack};
    return counters;
}

static struct file_counters *add_counters(struct thread_state *thread, struct file *file,
                                          enum layer layer)
{
    struct file_counters *counters =
        layer == LAYER_POSIX ? generations_hand_on(thread, file) : NULL;
    if (!counters)
        counters = new_counters(thread, file, layer);
    if (!counters)
        return NULL;
    if (layer != LAYER_POSIX && !file_is_pool(file))
        file->data_state = MAY_BE_DATA;
    while (!__atomic_compare_exchange_n(&file->counters, &counters->next, counters, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
    return counters;
}

static struct file_counters *find_counters(const struct thread_state *thread,
                                           const struct file *file, enum layer layer,
                                           bool is_latest_wanted)
{
    struct file_counters *each = __atomic_load_n(&file->counters, __ATOMIC_ACQUIRE);
    for (; each; each = each->next) {
        if (each->thread == thread && each->layer == layer &&
            (is_latest_wanted ? !each->is_superseded
                              : each->row->region.offset == region_of(thread).offset))
            break;
    }
    return each;
}

/* Whether a call follows on from the one before does not depend on the regions that they are in. */
static void carry_on(struct file_counters *counters, struct file_counters *latest)
{
    memcpy(counters->previous_end, latest->previous_end, sizeof counters->previous_end);
    counters->cursor = latest->cursor;
    counters->is_superseded = false;
    latest->is_superseded = true;
}

struct file_counters *counters_open(struct thread_state *thread, struct file *file,
                                    enum layer layer)
{
    file = file_claim(file);
    struct file_counters *latest = find_counters(thread, file, layer, true);
    struct file_counters *counters =
        thread->regions.count ? find_counters(thread, file, layer, false) : latest;
    if (!counters && latest && !runtime_has_room()) {
        set_flags(&runtime.process->flags, PROCESS_TOO_MANY_REGIONS);
        counters = latest;
    }
    if (!counters)
        counters = add_counters(thread, file, layer);
    if (!counters)
        return lost_counters();
    if (latest && latest != counters)
        carry_on(counters, latest);
    thread->regions.has_cached = true;
    *recent_counters(thread, file, layer) = counters;
    live_totals_watch(counters);
    return counters;
}

void counters_find_flow(struct file_counters *counters, enum layer caller)
{
    static struct flow_row lost;
    uint64_t key = hash_pair((word)counters, caller);
    struct flow_row *flow = index_get(&flows, key);
    if (!flow) {
        flow = spool_add(TABLE_FLOW, &(struct flow_row){counters->row->file, counters->layer,
                                                        caller, counters->row->region});
        if (flow)
            index_set(&flows, key, flow);
    }
    counters->flow = flow ? flow : &lost;
    atomic_signal_fence(memory_order_seq_cst);
    counters->caller = (uint8_t)caller;
}

void *library_state(struct library *library, size_t size)
{
    void *none = NULL;
    if (!library->state)
        __atomic_compare_exchange_n(&library->state, &none, runtime_allocate(size), false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&library->state, __ATOMIC_ACQUIRE);
}

void counters_after_fork(void)
{
    memset(&flows, 0, sizeof flows);
    awaiting_call = (struct awaiting_call){0};
    sites_after_fork();
    generations_after_fork();
    live_totals_after_fork();
    waits_after_fork();
}

void counters_name_hook(struct hook *hook)
{
    hook->name_in_spool = spool_text(catalog_public_name(hook->name));
}

/* Starts a new row of the heat map, with bins wide enough to reach `age`, when time has outrun the
 * last row. The collector merges the rows. */
static bool widen_heat(struct heat *heat, enum layer layer, uint64_t age)
{
    unsigned shift = FIRST_BIN_SHIFT;
    while (age >> shift >= HEAT_BINS)
        shift++;
    struct heat_row *row = spool_reserve(TABLE_HEAT);
    if (!row)
        return false;
    row->layer = layer;
    row->bin_width = UINT64_C(1) << shift;
    spool_publish(row, TABLE_HEAT);
    uint64_t signals = sys_block_signals();
    *heat = (struct heat){.row = row, .shift = shift};
    sys_restore_signals(signals);
    return true;
}

/* Shares a call's bytes out evenly among the bins of the heat map that the call spans. */
void counters_spread_heat(struct thread_state *thread, enum layer layer, enum direction direction,
                          uint64_t bytes, uint64_t start, uint64_t end)
{
    struct heat *heat = &thread->heat[layer];
    start = start > runtime.start ? start - runtime.start : 0;
    end = end > runtime.start ? end - runtime.start : 0;
    if (!bytes)
        return;
    if (!heat->row || end >> heat->shift >= HEAT_BINS) {
        if (!widen_heat(heat, layer, end))
            return;
    }
    uint64_t first = start >> heat->shift;
    uint64_t last = end >> heat->shift;
    uint64_t share = bytes / (last - first + 1);
    for (uint64_t bin = first; bin < last; bin++)
        count(&heat->row->bytes[direction][bin], share);
    count(&heat->row->bytes[direction][last], bytes - share * (last - first));
    heat->bin = (uint64_t *)heat->row->bytes + last;
    atomic_signal_fence(memory_order_seq_cst);
    heat->from = runtime.start + (last << heat->shift);
    heat->to = heat->from + (UINT64_C(1) << heat->shift);
}

/* Notes in the thread's busy row that it was inside a call; records/busy.h says why. */
void counters_sample(struct thread_state *thread, struct file *file, uint64_t start, uint64_t end)
{
    /* A signal handler's call may come in the middle of this, and is then left out. */
    if (thread->is_sampling || thread->is_starting_library || !file_may_be_data(file))
        return;
    /* The thread that waited for this call stands for both. */
    if (end == thread->awaited_until)
        end = thread->awaited_from;
    thread->is_sampling = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (!thread->busy) {
        thread->busy = spool_reserve(TABLE_BUSY);
        if (thread->busy) {
            thread->busy->shift = thread->busy_shift;
            spool_publish(thread->busy, TABLE_BUSY);
        }
    }
    if (thread->busy) {
        busy_add(thread->busy, start, end);
        thread->busy_shift = (uint8_t)thread->busy->shift;
        thread->busy->spacing = UINT64_C(1) << thread->busy_shift;
        thread->busy->end_time = thread->busy->end << thread->busy_shift;
    }
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_sampling = false;
}

/* Inside a call on a data file, a library may read its settings, or wait for a child's answer on a
 * pipe. Reports leave those files out, so the time would be missing from the call's. It is
 * therefore handed to the call as its own, with its waits. */
void counters_note_hidden_call(const struct timed_call *timed, enum direction direction)
{
    struct thread_state *thread = timed->thread;
    struct file *file = timed->file;
    bool is_hidden = file_is_pool(file) ? file->id == POOL_PIPES : !file_may_be_data(file);
    enum layer caller =
        is_hidden ? thread_caller(thread, LAYER_POSIX, timed->arguments) : NO_CALLER;
    if (caller == NO_CALLER || thread_is_working_on(thread, timed->arguments, file))
        return;
    uint64_t time = timed->end - timed->start - timed->lower_time;
    count(&thread->spent, -time);
    if (direction != DIRECTIONS)
        count(&thread->copying, -time);
    if (has_split(timed))
        waits_hand_up(thread, caller);
}

void count_own_split(struct file_counters *counters, const struct timed_call *timed,
                     enum direction direction)
{
    struct call_split *call = &timed->thread->waits.calls[timed->layer];
    if (timed->layer == LAYER_POSIX && direction == READING)
        waits_count_storage(&timed->thread->waits, (struct posix_row *)counters->row);
    else if (timed->layer == LAYER_POSIX && direction == WRITING)
        waits_note_write(&timed->thread->waits);
    if (timed->layer == LAYER_POSIX && !file_may_be_data(timed->file))
        return;
    enum split_calls calls = direction == DIRECTIONS ? SPLIT_OF_OTHER_CALLS : SPLIT_OF_DATA_CALLS;
    uint64_t waited =
        waits_count(counters, call->own, less(timed->end - timed->start, timed->lower_time),
                    &(struct split_row){timed->file->id, timed->layer, calls});
    if (timed->layer == LAYER_POSIX && calls == SPLIT_OF_DATA_CALLS)
        count(&timed->thread->copying, -waited);
}

void count_site_split(struct file_counters *counters, const struct timed_call *timed,
                      union cell function, union cell dataset, uint64_t stack)
{
    /* A call that another layer made has no stack. Its waits are still needed, to tell how long its
     * function was on a processor. */
    if (stack || (function.offset && timed->layer != LAYER_POSIX))
        waits_count(counters, timed->thread->waits.calls[timed->layer].whole,
                    timed->end - timed->start,
                    &(struct split_row){timed->file->id, timed->layer, SPLIT_OF_SITE, function,
                                        dataset, stack});
}

void counters_add_event(const struct event_row *event)
{
    static uint64_t events;
    static unsigned generation;
    if (generation != runtime.generation) {
        generation = runtime.generation;
        events = 0;
    }
    bool is_recorded = false;
    if (__atomic_add_fetch(&events, 1, __ATOMIC_RELAXED) <= settings.trace_limit)
        is_recorded = spool_add(TABLE_EVENT, event) != NULL;
    if (!is_recorded)
        __atomic_add_fetch(&runtime.process->events_dropped, 1, __ATOMIC_RELAXED);
}
