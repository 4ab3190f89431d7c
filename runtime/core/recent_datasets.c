#include "runtime/core/recent_datasets.h"

#include "runtime/core/sites.h"

enum {
    DATASETS_NEVER_PACKED = 2048, /* a thread's first */
    PLACES = 64,
    OPERATIONS_IN_A_PLACE = 8,
    SITES_IN_A_PLACE = 2,
};

/* The rows of one recent dataset. Each pointer is NULL, or to room in the spool that stays with the
 * place. Of the operations and sites, those up to the count are in use. */
struct place {
    struct dataset_row_holder *holder; /* NULL while the place is empty */
    enum table table;
    void *row;
    unsigned operation_count;
    unsigned site_count;
    struct operation_row *operations[OPERATIONS_IN_A_PLACE];
    struct site_row *sites[SITES_IN_A_PLACE];
    struct file_counters *site_users[SITES_IN_A_PLACE];
};

struct recent_datasets {
    union cell names[PLACES];
    struct place places[PLACES];
};

/* Packs a row, and returns its room. If there is no memory for that, the row stays as it is, and
 * the result is NULL. */
static void *pack_and_free_room(void *row)
{
    return spool_pack(row) ? row : NULL;
}

/* Packs a place's rows. The thread's caches may still point to their room, and must miss. */
static void empty_place(struct place *place)
{
    for (unsigned i = 0; i < place->operation_count; i++) {
        place->operations[i] = pack_and_free_room(place->operations[i]);
        if (place->operations[i])
            place->operations[i]->function = (union cell){0};
    }
    for (unsigned i = 0; i < place->site_count; i++) {
        if (place->site_users[i]->site == place->sites[i])
            place->site_users[i]->site = &unrecorded_site;
        place->sites[i] = pack_and_free_room(place->sites[i]);
    }
    place->holder->packed = spool_pack(place->row);
    if (place->holder->packed)
        place->holder->thread = NULL;
    else
        place->row = NULL;
    place->operation_count = place->site_count = 0;
    place->holder = NULL;
}

/* Puts a row in `room`, or in a new entry if that is NULL. */
static void *put_in(void *room, enum table table, const void *row, size_t size)
{
    if (!room)
        return spool_add_start(table, row, size);
    spool_refill(room, table, row);
    return room;
}

void *recent_datasets_add(struct thread_state *thread, struct dataset_row_holder *holder,
                          enum table table, const struct dataset_row *row)
{
    *holder = (struct dataset_row_holder){thread, thread};
    if (++thread->datasets == DATASETS_NEVER_PACKED + 1)
        thread->recent_datasets = runtime_allocate(sizeof *thread->recent_datasets);
    struct recent_datasets *recent = thread->recent_datasets;
    if (!recent || !row->name.offset)
        return spool_add(table, row);

    size_t turn = thread->datasets % PLACES;
    struct place *place = &recent->places[turn];
    recent->names[turn] = (union cell){0};
    if (place->holder)
        empty_place(place);
    place->row = put_in(place->table == table ? place->row : NULL, table, row, row_size(table));
    place->table = table;
    if (place->row) {
        place->holder = holder;
        recent->names[turn] = row->name;
    }
    return place->row;
}

void *recent_datasets_restore(struct dataset_row_holder *holder)
{
    void *row = spool_unpack(holder->packed);
    if (row)
        holder->thread = holder->owner;
    return row;
}

/* The newest datasets are the likeliest, and are tried first. */
static struct place *place_of(const struct thread_state *thread, union cell dataset)
{
    struct recent_datasets *recent = thread ? thread->recent_datasets : NULL;
    for (size_t age = 0; recent && dataset.offset && age < PLACES; age++) {
        size_t turn = (thread->datasets - age) % PLACES;
        if (recent->names[turn].offset == dataset.offset)
            return &recent->places[turn];
    }
    return NULL;
}

struct operation_row *recent_datasets_operation(struct thread_state *thread,
                                                const struct operation_row *wanted)
{
    struct place *place = place_of(thread, wanted->dataset);
    if (!place)
        return NULL;
    struct operation_row **row = place->operations;
    for (; row < place->operations + place->operation_count; row++) {
        if (is_same_operation(*row, wanted))
            return *row;
    }
    if (place->operation_count == OPERATIONS_IN_A_PLACE)
        return NULL;
    *row = put_in(*row, TABLE_OPERATION, wanted, sizeof *wanted);
    place->operation_count += *row != NULL;
    return *row;
}

struct site_row *recent_datasets_site(struct file_counters *counters, union cell dataset)
{
    struct place *place = place_of(counters->thread, dataset);
    if (!place)
        return NULL;
    unsigned i = 0;
    for (; i < place->site_count; i++) {
        if (place->site_users[i] == counters && place->sites[i]->stack == counters->stack->id)
            return place->sites[i];
    }
    if (i == SITES_IN_A_PLACE)
        return NULL;
    struct site_row site = blank_site(counters, dataset);
    place->sites[i] = put_in(place->sites[i], TABLE_SITE, &site, SITE_SIZE_WITH_STACK);
    place->site_users[i] = counters;
    place->site_count += place->sites[i] != NULL;
    return place->sites[i];
}
