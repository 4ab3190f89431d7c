#include "runtime/core/books.h"

#include "base/text.h"
#include "records/busy.h"
#include "runtime/core/index.h"
#include "runtime/core/settings.h"

enum {
    FIRST_BIN_SHIFT = 18 /* a tenth of a millisecond or so */
};

/* By their books and caller. */
static struct index flows;

/* Where counts go when there is no memory for them. The process is then flagged. */
static struct books *lost_books(void)
{
    static union access_rows row;
    static struct books books = {.row = &row.access, .stack = &no_stack};
    return &books;
}

static struct books *make_books(struct lane *lane, struct file *file, enum layer layer)
{
    struct books *books = runtime_allocate(sizeof *books);
    enum table table = table_for(TABLE_ACCESS, layer);
    struct access_row *row = spool_reserve(table);
    if (!books || !row)
        return NULL;
    row->file = file->id;
    row->layer = layer;
    spool_publish(row, table);
    if (layer != LAYER_POSIX && !file_is_pool(file))
        file->verdict = MAY_BE_DATA;
    *books = (struct books){file,
                            lane,
                            (uint8_t)layer,
                            .row = row,
                            .previous_end = {UNKNOWN, UNKNOWN},
                            .stack = &no_stack};
    while (!__atomic_compare_exchange_n(&file->books, &books->next, books, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
    return books;
}

struct books *books_open(struct lane *lane, struct file *file, enum layer layer)
{
    struct books *books = __atomic_load_n(&file->books, __ATOMIC_ACQUIRE);
    while (books && (books->lane != lane || books->layer != layer))
        books = books->next;
    if (!books && !(books = make_books(lane, file, layer)))
        return lost_books();
    return *recent_books(lane, file, layer) = books;
}

void books_find_flow(struct books *books, enum layer caller)
{
    static struct flow_row lost;
    uint64_t key = hash_pair((word)books, caller);
    struct flow_row *flow = index_get(&flows, key);
    if (!flow &&
        (flow = spool_add(TABLE_FLOW, &(struct flow_row){books->row->file, books->layer, caller})))
        index_set(&flows, key, flow);
    books->flow = flow ? flow : &lost;
    atomic_signal_fence(memory_order_seq_cst);
    books->caller = (uint8_t)caller;
}

void *library_state(struct library *library, size_t size)
{
    void *none = NULL;
    if (!library->state)
        __atomic_compare_exchange_n(&library->state, &none, runtime_allocate(size), false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&library->state, __ATOMIC_ACQUIRE);
}

void books_after_fork(void)
{
    memset(&flows, 0, sizeof flows);
    sites_after_fork();
}

void books_name_hook(struct hook *hook)
{
    hook->name_in_spool = spool_text(catalog_public_name(hook->name));
}

/* When time outruns a row, the next has wider bins. The collector folds the rows together. */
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

void books_spread_heat(struct lane *lane, enum layer layer, enum direction direction,
                       uint64_t bytes, uint64_t start, uint64_t end)
{
    struct heat *heat = &lane->heat[layer];
    start = start > runtime.start ? start - runtime.start : 0;
    end = end > runtime.start ? end - runtime.start : 0;
    if (!bytes ||
        ((!heat->row || end >> heat->shift >= HEAT_BINS) && !widen_heat(heat, layer, end)))
        return;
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

void books_sample(struct lane *lane, struct file *file, uint64_t start, uint64_t end)
{
    /* A signal handler's call may come in the middle of this, and is then left out. */
    if (lane->is_sampling || lane->is_starting_library || !file_may_be_data(file))
        return;
    lane->is_sampling = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (!lane->busy && (lane->busy = spool_reserve(TABLE_BUSY))) {
        lane->busy->shift = lane->busy_shift;
        spool_publish(lane->busy, TABLE_BUSY);
    }
    if (lane->busy) {
        busy_add(lane->busy, start, end);
        lane->busy_shift = (uint8_t)lane->busy->shift;
    }
    atomic_signal_fence(memory_order_seq_cst);
    lane->is_sampling = false;
}

void books_add_event(const struct event_row *event)
{
    static uint64_t events;
    static unsigned generation;
    if (generation != runtime.generation) {
        generation = runtime.generation;
        events = 0;
    }
    if (__atomic_add_fetch(&events, 1, __ATOMIC_RELAXED) > settings.trace_limit ||
        !spool_add(TABLE_EVENT, event))
        __atomic_add_fetch(&runtime.process->events_dropped, 1, __ATOMIC_RELAXED);
}
