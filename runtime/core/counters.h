/* Counting a call: what every wrapper of every layer does around the real function.
 *
 *     result = forward_timed(&timed, thread, LAYER_x, hook, arguments, file);
 *     count_transfer(&timed, ...)  or  count_operation(&timed, ...);
 *
 * A wrapper that has more to do while the call is timed uses timed_call_begin(), forward() and
 * timed_call_end() in place of the first line.
 *
 * Once a thread has used a file, none of this takes a lock or allocates. It calls the kernel only
 * after a long call, or a long time between two (waits.h). */
#ifndef IOLEDGER_RUNTIME_CORE_COUNTERS_H
#define IOLEDGER_RUNTIME_CORE_COUNTERS_H

#include "runtime/core/files.h"
#include "runtime/core/regions.h"
#include "runtime/core/stacks.h"
#include "runtime/core/thread.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A benchmark builds the runtime without the ledger of time, to show what that costs. */
#ifndef IOLEDGER_WAITS
#define IOLEDGER_WAITS 1
#endif

enum {
    NO_COUNTER = 0,
    OPERATIONS_AT_HAND = 6, /* enough to create, close, look at, open, close and remove a file */
};

/* Names one of the counters that all layers have, for count_operation(). */
#define COUNTER(field) offsetof(struct access_row, field)

/* One thread's counters for one file at one layer, in one region or outside all. */
struct file_counters {
    struct file *file;
    struct thread_state *thread;
    uint8_t layer;
    uint8_t caller;         /* the last layer that called this one, or NO_CALLER */
    bool can_find_site;     /* `site` is in the index of sites, or among a recent dataset's rows */
    bool is_superseded;     /* the thread has since used those of another region */
    struct flow_row *flow;  /* the flow from `caller` to this layer */
    struct access_row *row; /* the start of the layer's own row */
    uint64_t previous_end[DIRECTIONS]; /* UNKNOWN before the first call */
    struct cursor *cursor;             /* at POSIX, the cursor of the last data call's descriptor */
    const struct call_stack *stack;    /* the stack of the last data call */
    struct site_row *site;             /* the site of the last data call */
    /* The first rows of operations, and for each a byte of its key, so that a search need not load
     * the others. */
    struct operation_row *operations[OPERATIONS_AT_HAND];
    uint8_t operation_tags[OPERATIONS_AT_HAND];
    struct watch *watch;          /* for live_totals.h, or NULL */
    struct noted_row *noted_rows; /* for generations.h */
    struct file_counters *next;
};

/* What a wrapper may add about a call that moved no data, or failed. */
struct call_notes {
    union cell dataset;
    union cell message;               /* the library's words for the error */
    uint64_t lower_bytes[DIRECTIONS]; /* what the call asked of the layers below */
    int error;                        /* the error number; at POSIX, 0 means that errno has it */
    bool is_looking;                  /* failing because the file is missing is no fault */
    bool is_asking;                   /* the call is a question, so no failure is a fault */
    bool has_no_site;
    bool is_resumed; /* this continues a call whose first part was counted */
};

/* One call, from its start until it has been counted. It lives on the wrapper's stack. */
struct timed_call {
    struct thread_state *thread;
    enum layer layer;
    struct hook *hook;
    const struct arguments *arguments;
    struct file *file;
    uint64_t start;
    uint64_t end;
    /* The ticks that were spent in nested calls. Until timed_call_end(), this holds the thread's
     * `spent` at the start instead. */
    uint64_t lower_time;
    struct call_notes notes;
};

/* Points to a copy of a record, to pass to a function that is not inlined. If the address of a
 * wrapper's own record escaped, the compiler would have to assume that every count changes the
 * record, and read all of it again. */
#define ASIDE(record) (&((__typeof__(*(record))[]){*(record)})[0])

struct transfer {
    enum direction direction;
    uint64_t bytes;
    uint64_t requested;
    uint64_t offset;   /* or UNKNOWN */
    enum layer caller; /* with NO_CALLER, the call has a site instead of a flow */
    bool is_collective;
    union cell dataset;
};

/* The slow paths of the inline functions below. */
struct file_counters *counters_open(struct thread_state *thread, struct file *file,
                                    enum layer layer);
void counters_name_hook(struct hook *hook);
void counters_find_site(struct file_counters *counters, struct recent_call *recent,
                        const struct arguments *arguments, union cell dataset);
void count_by_function(struct file_counters *counters, const struct timed_call *timed,
                       enum operation_kind kind, bool has_site);
void counters_find_flow(struct file_counters *counters, enum layer caller);
void counters_spread_heat(struct thread_state *thread, enum layer layer, enum direction direction,
                          uint64_t bytes, uint64_t start, uint64_t end);
void counters_sample(struct thread_state *thread, struct file *file, uint64_t start, uint64_t end);
void counters_add_event(const struct event_row *event);
void counters_note_hidden_call(const struct timed_call *timed, enum direction direction);
void count_own_split(struct file_counters *counters, const struct timed_call *timed,
                     enum direction direction);
void count_site_split(struct file_counters *counters, const struct timed_call *timed,
                      union cell function, union cell dataset, uint64_t stack);

/* The layer's own record for this copy of its library, which is zeroed at first. NULL if there is
 * no memory. */
void *library_state(struct library *library, size_t size);

/* These two forget the call sites and flows, in a forked child. */
void counters_after_fork(void);
void sites_after_fork(void);

/* A layer's header defines OWN_ROW as the structure of its counters.def, so that a wrapper can name
 * its own counters and no other layer's. */
#define OWN_COUNTER(field) offsetof(OWN_ROW, field)
#define OWN(counters) ((OWN_ROW *)(counters)->row)

/* The slot for a file and layer in the thread's cache of counters. A file's layers never share a
 * slot, so the slot and the file imply the layer. */
ALWAYS_INLINE struct file_counters **recent_counters(struct thread_state *thread,
                                                     const struct file *file, enum layer layer)
{
    return &thread->recent[(file->id * LAYERS + layer) % RECENT_COUNTERS];
}

ALWAYS_INLINE struct file_counters *counters_of(struct thread_state *thread, struct file *file,
                                                enum layer layer)
{
    struct file_counters *counters = *recent_counters(thread, file, layer);
    return likely(counters && counters->file == file) ? counters
                                                      : counters_open(thread, file, layer);
}

/* Ends an interval of waits.h, at the start of a call or at the end of one of the layer `ending`.
 * Returns the tick at which the next interval begins. */
ALWAYS_INLINE uint64_t waits_at_boundary(struct thread_state *thread,
                                         const struct arguments *arguments, enum layer ending,
                                         uint64_t now)
{
    struct thread_waits *waits = &thread->waits;
    if (unlikely(now - waits->boundary >= waits->long_interval ||
                 (ending != LAYERS && now > waits->due)))
        now = waits_read(thread, arguments, ending, now);
    waits->boundary = now;
    return now;
}

/* Starts timing a call. The wrapper may still change `timed->file` until the call is counted. */
ALWAYS_INLINE void timed_call_begin(struct timed_call *timed, struct thread_state *thread,
                                    enum layer layer, struct hook *hook,
                                    const struct arguments *arguments, struct file *file)
{
    if (unlikely(!hook->name_in_spool.offset))
        counters_name_hook(hook);
    uint64_t now = runtime_now();
    if (IOLEDGER_WAITS)
        now = waits_at_boundary(thread, arguments, LAYERS, now);
    struct pending_row *pending = thread->pending[layer];
    pending->function = hook->name_in_spool;
    pending->file = file->id;
    if (layer != LAYER_POSIX) {
        thread_enter(thread, layer, arguments);
        thread->inside[layer].copying_counted = thread->copying;
    }
    timed->thread = thread;
    timed->layer = layer;
    timed->hook = hook;
    timed->arguments = arguments;
    timed->file = file;
    timed->lower_time = thread->spent;
    timed->notes = (struct call_notes){0};
    pending->since = timed->start = now;
}

ALWAYS_INLINE void timed_call_end(struct timed_call *timed)
{
    struct thread_state *thread = timed->thread;
    uint64_t now = runtime_now();
    if (IOLEDGER_WAITS)
        now = waits_at_boundary(thread, timed->arguments, timed->layer, now);
    else if (unlikely(now > runtime.clock_due))
        runtime_renew_clock(now);
    timed->end = GREATER(now, timed->start);
    timed->lower_time = LESSER(thread->spent - timed->lower_time, timed->end - timed->start);
    count(&thread->spent, timed->end - timed->start - timed->lower_time);
    thread->pending[timed->layer]->since = 0;
    if (timed->layer != LAYER_POSIX)
        thread_leave(thread, timed->layer);
}

/* Calls the real function and times it, for a wrapper that has nothing to do in between. */
ALWAYS_INLINE word forward_timed(struct timed_call *timed, struct thread_state *thread,
                                 enum layer layer, struct hook *hook,
                                 const struct arguments *arguments, struct file *file)
{
    timed_call_begin(timed, thread, layer, hook, arguments, file);
    word result = forward(hook, arguments);
    timed_call_end(timed);
    return result;
}

/* Adds the call to the trace, if one was asked for. */
ALWAYS_INLINE void count_event(const struct timed_call *timed, enum outcome outcome,
                               const struct transfer *transfer)
{
    if (unlikely(runtime.is_traced))
        counters_add_event(&(struct event_row){.thread = (uint64_t)timed->thread->thread_id,
                                               .layer = timed->layer,
                                               .start = timed->start,
                                               .end = timed->end,
                                               .function = timed->hook->name_in_spool,
                                               .file = timed->file->id,
                                               .dataset = transfer->dataset,
                                               .outcome = outcome,
                                               .region = region_of(timed->thread),
                                               .offset = transfer->offset,
                                               .bytes = transfer->bytes});
}

/* Whether some of the call's time was found to be off the processor, or was timed apart. */
ALWAYS_INLINE bool has_split(const struct timed_call *timed)
{
    return IOLEDGER_WAITS &&
           unlikely(timed->thread->waits.calls[timed->layer].noted_at >= timed->start);
}

/* The ticks of an upper layer's call in which POSIX reads and writes were on a processor. A call
 * that is counted in parts, for several files, gets each tick only once. */
ALWAYS_INLINE uint64_t take_posix_copying(const struct timed_call *timed)
{
    uint64_t *counted = &timed->thread->inside[timed->layer].copying_counted;
    uint64_t ticks = LESSER(timed->thread->copying - *counted, timed->end - timed->start);
    *counted += ticks;
    return ticks;
}

/* Counts the call's time as reading or writing or, if `direction` is DIRECTIONS, as metadata. */
ALWAYS_INLINE struct file_counters *count_time(const struct timed_call *timed,
                                               enum direction direction)
{
    struct file_counters *counters = counters_of(timed->thread, timed->file, timed->layer);
    struct access_row *row = counters->row;
    uint64_t *time = direction == DIRECTIONS ? &row->meta_time : &row->time[direction];
    if (timed->layer == LAYER_POSIX) {
        /* A POSIX call inside another is a signal handler's or libc's, and has its own time. */
        uint64_t own = timed->end - timed->start - timed->lower_time;
        count(time, own);
        if (direction != DIRECTIONS)
            count(&timed->thread->copying, own);
        if (unlikely(timed->file->data_state != MAY_BE_DATA))
            counters_note_hidden_call(ASIDE(timed), direction);
    } else {
        count(time, timed->end - timed->start);
        count(&row->lower_time, timed->lower_time);
    }
    if (unlikely(!row->first_time))
        row->first_time = timed->start;
    row->last_time = timed->end;
    if (has_split(timed))
        count_own_split(counters, ASIDE(timed), direction);
    if (unlikely((timed->start ^ timed->end) >> timed->thread->busy_shift))
        counters_sample(timed->thread, timed->file, timed->start, timed->end);
    return counters;
}

/* Counts the call in the row for its function, with a stack unless another layer made the call. */
ALWAYS_INLINE void count_item(const struct timed_call *timed, struct file_counters *counters,
                              enum operation_kind kind)
{
    count_by_function(counters, timed, kind,
                      !timed->notes.has_no_site && thread_caller(timed->thread, timed->layer,
                                                                 timed->arguments) == NO_CALLER);
}

/* Counts a call that moves no data. `counter` may be NO_COUNTER. */
ALWAYS_INLINE struct file_counters *count_operation(const struct timed_call *timed, size_t counter,
                                                    bool has_failed)
{
    struct file_counters *counters = count_time(timed, DIRECTIONS);
    struct access_row *row = counters->row;
    if (has_failed)
        count(&row->failed_calls, 1);
    else if (counter != NO_COUNTER)
        count((uint64_t *)((char *)row + counter), 1);
    if (timed->layer == LAYER_POSIX)
        count(&timed->thread->operations, 1);
    count_item(timed, counters, has_failed ? OPERATION_FAILED : OPERATION_DONE);
    count_event(timed, has_failed ? OUTCOME_FAILED : OUTCOME_OTHER,
                &(struct transfer){.offset = UNKNOWN});
    return counters;
}

ALWAYS_INLINE void count_failed_transfer(const struct timed_call *timed, enum direction direction)
{
    struct file_counters *counters = count_time(timed, direction);
    count(&counters->row->failed_calls, 1);
    count_item(ASIDE(timed), counters, OPERATION_FAILED);
    count_event(timed, OUTCOME_FAILED, &(struct transfer){.offset = UNKNOWN});
}

/* Counts only bytes, in the row and the heat map, as for a call that was counted when it began. */
ALWAYS_INLINE void count_bytes(const struct timed_call *timed, struct access_row *row,
                               enum direction direction, uint64_t bytes)
{
    count(&row->bytes[direction], bytes);
    if (unlikely(!file_may_be_data(timed->file) || timed->thread->is_starting_library))
        return;
    const struct heat *heat = &timed->thread->heat[timed->layer];
    if (likely(timed->start >= heat->from && timed->end < heat->to))
        count(&heat->bin[(size_t)direction * HEAT_BINS], bytes);
    else
        counters_spread_heat(timed->thread, timed->layer, direction, bytes, timed->start,
                             timed->end);
}

/* A benchmark builds the runtime without call sites, to show what they cost. */
#ifndef IOLEDGER_SITES
#define IOLEDGER_SITES 1
#endif

ALWAYS_INLINE struct site_row *count_time_at_site(const struct timed_call *timed,
                                                  struct file_counters *counters,
                                                  union cell dataset)
{
    const struct call_stack *stack = counters->stack;
    struct site_row *site = counters->site;
    if (unlikely(!is_stack_of(stack, timed->arguments, timed->thread->stack)) || unlikely(!site) ||
        unlikely(site->stack != stack->id) || unlikely(site->dataset.offset != dataset.offset)) {
        counters_find_site(counters, recent_call(timed->thread, timed->hook), timed->arguments,
                           dataset);
        site = counters->site;
    }
    count(&site->time, timed->end - timed->start);
    if (timed->layer != LAYER_POSIX)
        count(&site->posix_copying, take_posix_copying(timed));
    if (IOLEDGER_WAITS)
        timed->thread->waits.row->stack = site->stack;
    if (has_split(timed))
        count_site_split(counters, ASIDE(timed), (union cell){0}, site->dataset, site->stack);
    return site;
}

ALWAYS_INLINE void count_site(const struct timed_call *timed, struct file_counters *counters,
                              const struct transfer *transfer, uint64_t bytes)
{
    struct site_row *site = count_time_at_site(timed, counters, transfer->dataset);
    count(&site->bytes[transfer->direction], bytes);
    count(&site->calls[transfer->direction], 1);
}

/* Counts what a layer did for the layer that called it. */
ALWAYS_INLINE void count_flow(const struct timed_call *timed, struct file_counters *counters,
                              enum layer caller, enum direction direction, struct requests requests)
{
    struct totals *totals = &timed->thread->totals[direction];
    if (unlikely(counters->caller != caller))
        counters_find_flow(counters, caller);
    count(&counters->flow->bytes[direction], requests.bytes);
    count(&totals->done_by[timed->layer].bytes, requests.bytes);
    count(&totals->done_by[timed->layer].calls, requests.calls);
    count(&totals->asked_by[caller].bytes, requests.bytes);
    count(&totals->asked_by[caller].calls, requests.calls);
    if (unlikely(requests.collective_calls))
        count(&totals->asked_by[caller].collective_calls, requests.collective_calls);
    timed->thread->last_asked_by[caller] = timed->file;
}

/* Counts a data call that succeeded. Above POSIX, `bytes` and `requested` may be UNKNOWN. */
ALWAYS_INLINE struct file_counters *count_transfer(const struct timed_call *timed,
                                                   const struct transfer *transfer)
{
    enum direction direction = transfer->direction;
    uint64_t bytes = transfer->bytes;
    struct file_counters *counters = count_time(timed, direction);
    struct access_row *row = counters->row;
    count_event(timed, (enum outcome)direction, transfer);
    if (timed->layer != LAYER_POSIX && unlikely(bytes == UNKNOWN)) {
        count(&row->unsized[direction], 1);
        bytes = 0;
    }
    if (unlikely(!row->calls[direction]))
        row->first_transfer[direction] = timed->start;
    row->last_transfer[direction] = timed->end;
    count(&row->calls[direction], 1);
    count_bytes(timed, row, direction, bytes);
    if (likely(transfer->requested != UNKNOWN))
        count(&row->sizes[direction][size_class(transfer->requested)], 1);
    if (likely(transfer->offset != UNKNOWN)) {
        count(&row->sequential[direction], transfer->offset >= counters->previous_end[direction]);
        count(&row->consecutive[direction], transfer->offset == counters->previous_end[direction]);
        counters->previous_end[direction] = transfer->offset + bytes;
    }
    if (unlikely(transfer->is_collective))
        count(&row->collective_bytes[direction], bytes);
    if (transfer->caller == NO_CALLER && IOLEDGER_SITES)
        count_site(timed, counters, transfer, bytes);
    else if (transfer->caller != NO_CALLER)
        count_flow(timed, counters, transfer->caller, direction,
                   (struct requests){bytes, 1, transfer->is_collective});
    return counters;
}

#endif
