#include "replay/order.h"

struct event {
    size_t stream;
    uint64_t serial;
    enum layer layer;
    unsigned kind;
    size_t path;
    uint64_t start;
    uint64_t end;
    uint64_t mode; /* a removal or a rename writes; the new name of a rename is created */
    uint64_t size;
    bool changes;         /* it may change the file, or stands for earlier events that may */
    bool is_awaited;      /* its mark has a cue */
    size_t earlier_count; /* of the events that it follows */
};
typedef ARRAY(struct event) event_list;

/* The start or the end of an event. */
struct moment {
    uint64_t time;
    size_t event;
    bool is_end;
};

struct path_state {
    bool is_known;
    uint64_t bytes;
    ARRAY(size_t) ended; /* the events that a later one may have to follow */
};

struct orderer {
    const struct recording *recording;
    struct order order;
    event_list events;
    struct path_state *paths;
    uint64_t written;
};

/* Of the ranks that open a file together, the first waits for all, since the others wait for it. */
static void add_events(event_list *events, const struct walk *walk, size_t stream)
{
    const struct record *record = &walk->record;
    const struct open_record *open = FIELDS_AS(open_record, record);
    struct event event = {stream, walk->serial, layer_of_interface(record->interface),
                          record->kind};
    if (walk->on.sharing.group && walk->on.sharing.rank)
        return;
    if (names_a_file(record)) {
        event.path = open->event.path;
        event.start = open->event.start;
        event.end = GREATER(open->event.end, event.start);
    } else if (record->kind == RECORD_CLOSE && walk->on.is_file) {
        event.path = walk->on.path;
        event.start = event.end = record->fields[0];
    } else {
        return;
    }
    event.mode = walk->on.is_open || record->kind == RECORD_STAT ? walk->on.mode : OPEN_WRITES;
    event.size = record->kind == RECORD_OPEN ? open->size : 0;
    event.changes = event.mode & (OPEN_WRITES | OPEN_CREATES);
    APPEND(*events, event);
    if (record->kind == RECORD_RENAME) {
        event.path = FIELDS_AS(rename_record, record)->new_path;
        event.mode |= OPEN_CREATES;
        APPEND(*events, event);
    }
}

static int by_time(const void *a, const void *b)
{
    const struct moment *left = a;
    const struct moment *right = b;
    if (left->time != right->time)
        return order_of(left->time, right->time);
    if (left->event != right->event)
        return order_of(left->event, right->event);
    return order_of(left->is_end, right->is_end);
}

static bool has_to_follow(const struct event *later, const struct event *earlier)
{
    return later->kind != RECORD_CLOSE && earlier->end <= later->start &&
           (later->changes || earlier->changes);
}

static void add_cues(struct orderer *orderer, struct event *event)
{
    EACH(index, orderer->paths[event->path].ended) {
        struct event *earlier = &orderer->events.items[*index];
        if (!has_to_follow(event, earlier))
            continue;
        event->earlier_count++;
        if (earlier->stream == event->stream)
            continue;
        APPEND(orderer->order.cues, (struct cue){event->stream, event->serial, false, *index});
        if (!earlier->is_awaited)
            APPEND(orderer->order.cues,
                   (struct cue){earlier->stream, earlier->serial, true, *index});
        earlier->is_awaited = true;
    }
}

/* Lists an event as ended. It takes the place of its own process's earlier events. If it changes
 * the file, or followed several events, it takes their place too, so that a thousand readers need
 * not each wait for a thousand writers. */
static void add_ended(struct orderer *orderer, struct event *event)
{
    struct path_state *state = &orderer->paths[event->path];
    bool stands_for_others = event->changes || event->earlier_count > 1;
    bool replaces_a_change = false;
    size_t kept = 0;
    EACH(index, state->ended) {
        const struct event *earlier = &orderer->events.items[*index];
        bool is_own = earlier->stream == event->stream && (event->changes || !earlier->changes);
        if (is_own || (stands_for_others && has_to_follow(event, earlier)))
            replaces_a_change |= earlier->changes;
        else
            state->ended.items[kept++] = *index;
    }
    event->changes |= replaces_a_change;
    state->ended.count = kept;
    APPEND(state->ended, (size_t)(event - orderer->events.items));
}

/* The first event on a path tells whether the job found a file there. */
static void follow_file(struct orderer *orderer, const struct event *event)
{
    struct path_state *state = &orderer->paths[event->path];
    struct path_use *use = &orderer->order.paths[event->path];
    const struct profile_file *file = orderer->recording->paths.items[event->path].file;
    if (!state->is_known)
        use->is_input =
            !(event->mode & OPEN_CREATES) || (event->size && !(event->mode & OPEN_TRUNCATES));
    state->is_known = true;
    if (event->kind == RECORD_OPEN && !(event->mode & OPEN_TRUNCATES)) {
        use->layer = GREATER(use->layer, event->layer);
        use->size = use->is_changed ? use->size : GREATER(use->size, event->size);
    }
    use->is_changed |= (event->mode & OPEN_WRITES) != 0;

    bool is_gone = event->kind == RECORD_REMOVE ||
                   (event->kind == RECORD_RENAME && !(event->mode & OPEN_CREATES));
    orderer->written -= state->bytes;
    if (is_gone)
        state->bytes = 0;
    else if (event->mode & OPEN_WRITES)
        state->bytes = LESSER(file->extent, file->posix.bytes[WRITING]);
    orderer->written += state->bytes;
    orderer->order.most_written = GREATER(orderer->order.most_written, orderer->written);
}

static int by_place(const void *a, const void *b)
{
    const struct cue *left = a;
    const struct cue *right = b;
    if (left->stream != right->stream)
        return order_of(left->stream, right->stream);
    if (left->serial != right->serial)
        return order_of(left->serial, right->serial);
    return order_of(left->is_set, right->is_set);
}

struct order find_order(struct recording *recording)
{
    struct orderer orderer = {recording,
                              {.paths = allocate(recording->paths.count, sizeof(struct path_use))},
                              .paths = allocate(recording->paths.count, sizeof(struct path_state))};
    for (size_t i = 0; i < recording->streams.count; i++) {
        struct walk walk = walk_begin(recording, &recording->streams.items[i]);
        while (walk_next(&walk))
            add_events(&orderer.events, &walk, i);
        walk_end(&walk);
    }
    ARRAY(struct moment) moments = {0};
    for (size_t i = 0; i < orderer.events.count; i++) {
        APPEND(moments, (struct moment){orderer.events.items[i].start, i, false});
        APPEND(moments, (struct moment){orderer.events.items[i].end, i, true});
    }
    SORT(moments, by_time);
    EACH(moment, moments) {
        struct event *event = &orderer.events.items[moment->event];
        /* A file exists from some time inside the call that creates it. */
        bool creates = event->mode & OPEN_CREATES;
        if (event->kind != RECORD_CLOSE && moment->is_end != creates)
            follow_file(&orderer, event);
        if (moment->is_end)
            add_ended(&orderer, event);
        else
            add_cues(&orderer, event);
    }
    SORT(orderer.order.cues, by_place);
    orderer.order.marks = orderer.events.count;
    for (size_t i = 0; i < recording->paths.count; i++)
        free(orderer.paths[i].ended.items);
    free(orderer.paths);
    free(orderer.events.items);
    free(moments.items);
    return orderer.order;
}

void order_free(struct order *order)
{
    free(order->cues.items);
    free(order->paths);
}
