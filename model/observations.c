#include "model/observations.h"

#include "base/sys.h"
#include "base/text.h"

/* The hash of a key by which observations are matched: a path or an identity. Two keys may have one
 * hash by chance. */
struct hashed_key {
    uint32_t hash;
    uint32_t observation;
};

typedef ARRAY(struct hashed_key) key_list;

struct observer {
    observation_list observations;
    key_list paths;
    key_list identities;
};

/* Notes a path and an identity of the latest observation. The path may be NULL, and the identity
 * 0. */
static void note(struct observer *observer, const char *path, uint64_t identity)
{
    if (GREATER(observer->paths.count, observer->identities.count) == UINT32_MAX)
        out_of_memory();
    uint32_t latest = (uint32_t)observer->observations.count - 1;
    if (path)
        APPEND(observer->paths, (struct hashed_key){(uint32_t)quick_hash_text(0, path), latest});
    if (identity)
        APPEND(observer->identities,
               (struct hashed_key){(uint32_t)quick_hash(0, identity), latest});
}

static void observe_process(struct observer *observer, const struct log *log, uint32_t process,
                            bool may_be_alone)
{
    enum table table;
    struct reader body;
    union row row;
    struct reader rows = rows_of_files(&log->processes.items[process]);
    for (const uint8_t *start = rows.at; next_row(&rows, &table, &body); start = rows.at) {
        if (table == TABLE_FILE)
            APPEND(observer->observations, (struct file_observation){start, process, may_be_alone});
        if (table == TABLE_FILE && decode_row(body, table, &row))
            note(observer, row.file.path.text, row.file.identity);
        else if (table == TABLE_ALIAS && decode_row(body, table, &row))
            note(observer, row.alias.path.text, 0);
        else if (table == TABLE_GENERATION && decode_row(body, table, &row))
            note(observer, row.generation.first_path.text, row.generation.identity);
    }
}

/* Clears `is_alone` in the observations whose keys have a hash in common, and frees those. */
static void mark_repeated(observation_list observations, key_list keys)
{
    /* A hash table of indices into the keys, each plus one. A struct map is four times as
     * large. */
    size_t capacity = 2 * keys.count;
    uint32_t *slots = allocate(capacity, sizeof *slots);
    EACH(key, keys) {
        size_t at = (size_t)((uint64_t)key->hash * keys.count >> 31);
        while (slots[at] && keys.items[slots[at] - 1].hash != key->hash)
            at = at + 1 < capacity ? at + 1 : 0;
        if (!slots[at]) {
            slots[at] = (uint32_t)(key - keys.items) + 1;
            continue;
        }
        observations.items[keys.items[slots[at] - 1].observation].is_alone = false;
        observations.items[key->observation].is_alone = false;
    }
    free(slots);
    free(keys.items);
}

static bool has_renamed_directories(const struct log *log)
{
    EACH(process, log->processes) {
        struct reader moves = rows_of_table(process, TABLE_MOVE);
        if (moves.at != moves.end)
            return true;
    }
    return false;
}

observation_list observe_files(const struct log *log)
{
    struct observer observer = {0};
    bool may_be_alone = !has_renamed_directories(log);
    for (uint32_t process = 0; process < log->processes.count; process++)
        observe_process(&observer, log, process, may_be_alone);
    mark_repeated(observer.observations, observer.paths);
    mark_repeated(observer.observations, observer.identities);
    return observer.observations;
}

/* Returns the rows from the observation's file row to the end of its process. */
static struct reader rows_from(const struct log *log, struct file_observation observation)
{
    return (struct reader){observation.start, log->processes.items[observation.process].rows.end};
}

struct file_row observed_row(const struct log *log, struct file_observation observation)
{
    struct reader rows = rows_from(log, observation);
    enum table table;
    struct reader body = {0};
    struct file_row row;
    next_row(&rows, &table, &body);
    decode_row(body, TABLE_FILE, &row);
    return row;
}

struct reader observed_rows(const struct log *log, struct file_observation observation)
{
    struct reader rest = rows_from(log, observation);
    enum table table;
    struct reader body;
    next_row(&rest, &table, &body);
    struct reader own = {rest.at, rest.at};
    while (next_row(&rest, &table, &body) && table != TABLE_FILE)
        own.end = rest.at;
    return own;
}
