#include "sampler/watched.h"

#include "base/sys.h"
#include "base/text.h"

enum {
    MOST_PERIODS_A_SAMPLE = 8,
    PYTHON_ATTEMPTS = 8,
    SAMPLES_TO_FORGET_CODE = 128,
};

static union row load(const struct watched *process, enum table table, size_t offset)
{
    union row row;
    spool_load(&process->spool, (struct spool_item){offset, table}, &row);
    return row;
}

/* All zeros for a thread that has made no counted call, or whose rows have gone to a later one. */
static struct thread_row own_row_of(const struct watched *process,
                                    const struct watched_thread *thread)
{
    struct thread_row row = {0};
    if (thread->own_row)
        row = load(process, TABLE_THREAD, thread->own_row).thread;
    return row.thread == thread->id ? row : (struct thread_row){0};
}

static void take_row(struct watched *process, struct spool_item item)
{
    if (item.table != TABLE_THREAD && item.table != TABLE_PENDING)
        return;
    union row row = load(process, item.table, item.offset);
    EACH(thread, process->threads) {
        if (item.table == TABLE_THREAD && row.thread.thread == thread->id)
            thread->own_row = item.offset;
        if (item.table == TABLE_PENDING && row.pending.thread == thread->id &&
            row.pending.layer < LAYERS)
            thread->pending_rows[row.pending.layer] = item.offset;
    }
}

/* Whether a thread may have made its rows since they were last looked for. One that has had no
 * sample since then has hardly run, as with a library's idle workers. */
static bool may_have_new_rows(struct watched *process)
{
    bool may_have = false;
    EACH(thread, process->threads) {
        if (thread->event.ring && !thread->own_row && thread->samples >= thread->next_search) {
            thread->next_search = thread->samples + 1;
            may_have = true;
        }
    }
    return may_have;
}

/* The spool may have grown, and its clock can be calibrated better now. */
static bool reopen_spool(struct watched *process)
{
    struct error error;
    struct spool_reader spool;
    if (!spool_open(&spool, process->spool_path, &error))
        return false;
    spool_close(&process->spool);
    process->spool = spool;
    return true;
}

bool watched_find_rows(struct watched *process)
{
    if (!reopen_spool(process))
        return false;
    if (!may_have_new_rows(process))
        return true;
    struct error error;
    spool_items items = {0};
    spool_entries(&process->spool, &items, &error);
    EACH(item, items)
        take_row(process, *item);
    free(items.items);
    /* The search has touched every page, and those would stay in the collector's memory. */
    reopen_spool(process);
    return true;
}

void watched_begin(const struct watched *process, struct watched_thread *thread)
{
    thread->cpu_in_calls = own_row_of(process, thread).cpu_in_calls;
}

/* Where a thread is now, by its pending rows. */
struct position {
    uint64_t since; /* when its outermost call began, from the process's start; 0 outside calls */
    uint64_t file;  /* of that call, or else of the last call of its highest layer; or 0 */
    const char *function; /* of that call */
};

static struct position position_of(const struct watched *process,
                                   const struct watched_thread *thread)
{
    struct position position = {.function = ""};
    EACH_LAYER(layer) {
        if (!thread->pending_rows[layer])
            continue;
        struct pending_row call = load(process, TABLE_PENDING, thread->pending_rows[layer]).pending;
        if (call.since || (!position.since && call.file))
            position = (struct position){call.since, call.file, call.function.text};
    }
    return position;
}

/* The frames are read a little after the sample was taken. By then the thread may be in a call,
 * which would look like the binding's own time, so that reading is not used if another can be had.
 */
static enum activity activity_in_python(struct watched *process,
                                        const struct watched_thread *thread)
{
    struct thread_row row = own_row_of(process, thread);
    enum activity activity = ACTIVITIES;
    if (thread->samples % SAMPLES_TO_FORGET_CODE == 0)
        python_reader_forget(&process->python);
    for (int left = PYTHON_ATTEMPTS; row.python_state && activity == ACTIVITIES && left-- > 0;) {
        uint64_t frame = python_top_frame(&process->python, &row);
        if (frame && (!left || !position_of(process, thread).since))
            activity = python_activity(&process->python, &row, frame);
    }
    return activity == ACTIVITIES ? ACTIVITY_OTHER : activity;
}

/* Returns the processor time outside calls that no sample has taken yet. The thread brings its row
 * up to date only every few milliseconds, so the balance may be a little wrong either way. */
static uint64_t take_time_outside(const struct watched *process, struct watched_thread *thread,
                                  const struct sample *sample)
{
    uint64_t in_calls = own_row_of(process, thread).cpu_in_calls;
    int64_t balance = thread->unspent + (int64_t)(sample->cpu - thread->cpu) -
                      (int64_t)(in_calls - thread->cpu_in_calls);
    thread->cpu = sample->cpu;
    thread->cpu_in_calls = in_calls;
    thread->unspent = balance > 0 ? 0 : GREATER(balance, -(int64_t)thread->event.period);
    return (uint64_t)GREATER(balance, 0);
}

/* If the thread has made calls since its last sample outside them, begins a new gap. Returns the
 * old one if the calls on both its sides came from the same place, and otherwise an empty one. */
static struct gap end_gap(const struct watched *process, struct watched_thread *thread)
{
    struct thread_row row = own_row_of(process, thread);
    if (row.cpu_in_calls == thread->cpu_in_calls && row.stack == thread->gap.stack)
        return (struct gap){0};
    struct gap ended = thread->gap;
    thread->gap = (struct gap){row.stack};
    return ended.stack && ended.stack == row.stack ? ended : (struct gap){0};
}

bool watched_observe(struct watched *process, struct watched_thread *thread,
                     struct code_files *files, const struct sample *sample,
                     struct observation *observation)
{
    /* After an exec the thread runs another program, which has a spool of its own. */
    if (load(process, TABLE_PROCESS, process->spool.first_row).process.ending != ENDING_RUNNING)
        return false;
    thread->samples++;
    struct position position = position_of(process, thread);
    activity_set frames[MOST_SAMPLED_FRAMES];
    size_t count = unwind_sample(&process->space, files, sample, frames);

    /* A long call is still pending. A short one has ended, and shows only by its wrapper. */
    bool is_inside =
        position.since && position.since + process->spool.header.start.nanoseconds <= sample->time;
    for (size_t i = 0; i < count; i++)
        is_inside |= (frames[i] & IN_RUNTIME) != 0;

    if (is_inside) {
        /* A call that completes a request waits for the storage, and not for other ranks. */
        activity_set wanted =
            ACTIVITIES_INSIDE_CALLS & ~(activities_of_code("", position.function) & DOING(WAITING));
        *observation = (struct observation){activity_of_stack(frames, count, wanted), position.file,
                                            thread->event.period};
        return position.file && !(frames[0] & IN_RUNTIME);
    }

    enum activity activity = activity_of_stack(frames, count, ACTIVITIES_OUTSIDE_CALLS);
    if (activity == ACTIVITY_OTHER)
        activity = activity_in_python(process, thread);
    struct gap placed = end_gap(process, thread);
    uint64_t time = take_time_outside(process, thread, sample);
    uint64_t most = MOST_PERIODS_A_SAMPLE * GREATER(thread->longest_period, thread->event.period);
    thread->longest_period = 0;
    *observation = (struct observation){activity, 0, LESSER(time, most), less(time, most), placed};
    thread->gap.times[activity] += observation->time;
    return true;
}

void watched_close(struct watched *process)
{
    EACH(thread, process->threads)
        event_close(&thread->event);
    free(process->threads.items);
    address_space_free(&process->space);
    python_reader_forget(&process->python);
    spool_close(&process->spool);
    process->threads.items = NULL;
    process->threads.count = process->threads.capacity = 0;
}
