#include "runtime/core/regions.h"

#include "base/text.h"
#include "runtime/core/counters.h"
#include "runtime/core/index.h"
#include "runtime/core/live_totals.h"

enum {
    /* These three are as in the public header, and so can never change. */
    ASK_FOR_MARKS = 0x494f4c31,
    MARK_OF_BEGINNING = 0,
    ASK_FOR_TOTALS = 0x494f4c32, /* python/ioledger/_regions.py */

    /* A region past these limits counts as part of the one around it. */
    MOST_REGIONS = 1000, /* for each thread */
    MOST_DEPTH = 32,
    LONGEST_NAME = 100,
};

/* The regions, by their thread, the region around them and their name. */
static struct index known;

static void switch_to(struct thread_state *thread, struct region *region)
{
    thread->regions.current = region;
    atomic_signal_fence(memory_order_seq_cst);
    if (!thread->regions.has_cached)
        return;
    thread->regions.has_cached = false;
    memset(thread->recent, 0, sizeof thread->recent);
}

static bool is_named(const struct region *region, const char *name, size_t length)
{
    return region && region->length == length && memcmp(region->name, name, length) == 0;
}

static struct region *make_region(struct thread_state *thread, const char *name, size_t length)
{
    struct region *outer = thread->regions.current;
    char path[MOST_DEPTH * (LONGEST_NAME + 1) + 1];
    struct text text = TEXT_IN(path);
    if (outer) {
        text_add_bytes(&text, spool_string(outer->path), strlen(spool_string(outer->path)));
        text_add_bytes(&text, "/", 1);
    }
    text_add_bytes(&text, name, length);
    struct region *region = runtime_allocate(sizeof *region);
    const char *copy = runtime_copy_text(path + text.length - length);
    union cell cell = runtime_shared_text(path);
    struct region_row *row = spool_add(TABLE_REGION, &(struct region_row){cell});
    if (!region || !copy || !row)
        return NULL;
    *region = (struct region){cell,         row,    outer,
                              .name = copy, length, .depth = outer ? outer->depth + 1 : 1};
    thread->regions.count++;
    return region;
}

/* NULL if there is no room for it. */
static struct region *find_region(struct thread_state *thread, const char *name, size_t length)
{
    struct region *outer = thread->regions.current;
    struct region **likeliest = outer ? &outer->last_inner : &thread->regions.last_outermost;
    if (is_named(*likeliest, name, length))
        return *likeliest;
    uint64_t key =
        hash_bytes(hash_pair((word)thread + runtime.generation, (word)outer), name, length);
    struct region *region = index_get(&known, key);
    if (!region && thread->regions.count < MOST_REGIONS && (!outer || outer->depth < MOST_DEPTH) &&
        runtime_has_room()) {
        region = make_region(thread, name, length);
        if (region)
            index_set(&known, key, region);
    }
    return *likeliest = region;
}

/* Until a region ends, it counts as unbalanced, which is what a killed process leaves. */
static void begin(struct thread_state *thread, const char *name, size_t length)
{
    struct region *region = thread->regions.refused ? NULL : find_region(thread, name, length);
    if (!region) {
        thread->regions.refused++;
        set_flags(&runtime.process->flags, PROCESS_TOO_MANY_REGIONS);
        return;
    }
    switch_to(thread, region);
    region->entered = runtime_now();
    if (!region->row->entries++)
        region->row->first_time = region->entered;
    region->row->unbalanced++;
}

static void leave(struct thread_state *thread, bool is_marked)
{
    struct region *region = thread->regions.current;
    region->row->last_time = runtime_now();
    if (!region->is_inherited) {
        region->row->time += less(region->row->last_time, region->entered);
        region->row->unbalanced -= is_marked;
    }
    region->is_inherited = false;
    switch_to(thread, region->outer);
}

/* An end also closes the regions that were left open inside. One without a beginning ends
 * nothing. */
static void end(struct thread_state *thread, const char *name, size_t length)
{
    if (thread->regions.refused) {
        thread->regions.refused--;
        return;
    }
    struct region *region = thread->regions.current;
    while (region && !is_named(region, name, length))
        region = region->outer;
    if (!region) {
        region = find_region(thread, name, length);
        if (region)
            region->row->unbalanced++;
        return;
    }
    while (thread->regions.current != region)
        leave(thread, false);
    leave(thread, true);
}

static void mark(int kind, const char *name, size_t length)
{
    struct thread_state *thread = thread_current();
    if (!length) {
        name = "(unnamed)";
        length = strlen(name);
    }
    if (thread)
        (kind == MARK_OF_BEGINNING ? begin : end)(thread, name, LESSER(length, LONGEST_NAME));
}

void regions_answer(int request, void *answer)
{
    if (request == ASK_FOR_MARKS && answer)
        *(__typeof__(mark) **)answer = mark;
    else if (request == ASK_FOR_TOTALS && answer)
        *(__typeof__(live_totals_give) **)answer = live_totals_give;
}

void regions_finish(struct thread_state *thread)
{
    for (struct region *region = thread->regions.current; region; region = region->outer) {
        region->row->last_time = runtime_now();
        if (!region->is_inherited)
            region->row->time += less(region->row->last_time, region->entered);
        region->entered = region->row->last_time; /* since an exec may fail */
    }
}

void regions_abandon(struct thread_state *thread)
{
    thread->regions.refused = 0;
    if (thread->regions.current)
        switch_to(thread, NULL);
}

static struct {
    const char *names[MOST_DEPTH]; /* from the innermost */
    size_t count;
} inherited;

void regions_leave_parent(void)
{
    const struct thread_state *thread = this_thread.state;
    inherited.count = 0;
    for (const struct region *region = thread ? thread->regions.current : NULL; region;
         region = region->outer)
        inherited.names[inherited.count++] = region->name;
}

void regions_join_child(void)
{
    struct thread_state *thread = inherited.count ? thread_current() : NULL;
    while (thread && inherited.count) {
        const char *name = inherited.names[--inherited.count];
        begin(thread, name, strlen(name));
        /* The parent has the marks, and the time. */
        struct region *region = thread->regions.current;
        if (region) {
            region->row->entries = 0;
            region->row->unbalanced = 0;
            region->is_inherited = true;
        }
    }
}
