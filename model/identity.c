#include "model/identity.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/renames.h"

/* What is known of an observation's file. The observations of one file form a set, whose first
 * member is its representative and holds what is known from all of them. */
struct evidence {
    uint32_t same; /* an earlier observation of the file, or this one's own index */
    bool is_gone;
    bool has_removal; /* this row has a time of removal, even if that is UNKNOWN */
    const char *path;
    uint64_t named;   /* when the file last had `path`, since 1970 */
    uint64_t removed; /* when the file was removed, since 1970; 0 if that was not seen */
    uint64_t volume;  /* 0 if hosts share the file system */
    uint64_t identity;
    uint64_t inode; /* for join_by_inode(); 0 if the row is to be joined by its identity alone */
};

/* A record that an inode had a path at some time. */
struct named_inode {
    uint64_t time;
    uint64_t inode;
    const char *path;
    size_t observation;
    bool is_earlier_path; /* it is from an alias, and not from the observation's own row */
};

struct identifier {
    const struct log *log;
    struct identification found;
    ARRAY(struct evidence) evidence; /* for each observation */
    ARRAY(struct named_inode) names;
    struct renames renames;
    struct map identities;
    bool has_several_hosts;
    bool has_generations;
};

static const char *host_of(const struct identifier *identifier, size_t observation)
{
    return identifier->log->processes
        .items[identifier->found.observations.items[observation].process]
        .row.host.text;
}

static struct evidence *representative_of(const struct identifier *identifier, size_t observation)
{
    struct evidence *all = identifier->evidence.items;
    while (all[observation].same != observation) {
        /* Skipping a link on the way keeps later searches short. */
        all[observation].same = all[all[observation].same].same;
        observation = all[observation].same;
    }
    return &all[observation];
}

/* Unites the sets of two observations. The later of their paths wins. */
static void join(const struct identifier *identifier, size_t one, size_t other)
{
    struct evidence *first =
        LESSER(representative_of(identifier, one), representative_of(identifier, other));
    struct evidence *second =
        GREATER(representative_of(identifier, one), representative_of(identifier, other));
    second->same = first->same;
    if (second->named > first->named)
        first->path = second->path;
    first->named = GREATER(first->named, second->named);
    first->removed = GREATER(first->removed, second->removed);
    if (!second->volume)
        first->volume = 0;
    first->is_gone |= second->is_gone;
}

static bool needs_inode(const struct identifier *identifier, uint64_t identity)
{
    return identifier->has_several_hosts || !identity;
}

/* Adds a file row, and returns what it says. */
static struct evidence add_observation(struct identifier *identifier,
                                       struct file_observation observation,
                                       const struct file_row *row)
{
    if (identifier->evidence.count == UINT32_MAX)
        out_of_memory();
    uint64_t started = identifier->log->processes.items[observation.process].row.started;
    struct evidence evidence = {.same = (uint32_t)identifier->evidence.count,
                                .is_gone = (row->flags & FILE_REMOVED) || row->kind == FILE_ABSENT,
                                .has_removal = row->removed != 0,
                                .path = row->path.text,
                                .named = started + row->named,
                                .removed = or_none(row->removed) ? started + row->removed : 0,
                                .volume = row->volume,
                                .identity = row->identity,
                                .inode = needs_inode(identifier, row->identity) ? row->inode : 0};
    APPEND(identifier->found.observations, observation);
    APPEND(identifier->evidence, evidence);
    return evidence;
}

/* Joins an observation to any earlier one with the same identity, and notes its path for
 * join_by_inode(). */
static void join_by_identity(struct identifier *identifier, size_t index)
{
    struct evidence own = identifier->evidence.items[index];
    size_t same = index;
    if (own.identity)
        same = map_intern(&identifier->identities, own.identity, "", index);
    bool is_new_path =
        same == index || !same_text(own.path, representative_of(identifier, same)->path);
    join(identifier, same, index);
    if (own.inode && (is_new_path || own.has_removal))
        APPEND(identifier->names, (struct named_inode){own.named, own.inode, own.path, index});
}

static void join_all_by_identity(struct identifier *identifier)
{
    size_t count = identifier->evidence.count;
    map_reserve(&identifier->identities, count);
    for (size_t i = 0; i < count; i++) {
        if (i + MAP_PREFETCH_DISTANCE < count)
            map_prefetch(&identifier->identities,
                         identifier->evidence.items[i + MAP_PREFETCH_DISTANCE].identity, "");
        join_by_identity(identifier, i);
    }
}

static void scan_process(struct identifier *identifier, size_t index)
{
    struct log_process process = identifier->log->processes.items[index];
    struct file_observation *observation = NULL;
    uint64_t inode = 0;
    enum table table;
    struct reader body;
    union row row;
    for (struct reader rows = rows_of_table(&process, TABLE_MOVE);
         next_process_row(&rows, TABLE_MOVE, &row);)
        renames_add(&identifier->renames,
                    (struct directory_rename){process.row.started + row.move.time,
                                              row.move.from.text, row.move.to.text,
                                              process.row.host.text});
    struct reader rows = rows_of_files(&process);
    for (const uint8_t *start = rows.at; next_row(&rows, &table, &body); start = rows.at) {
        size_t count = identifier->found.observations.count;
        if (table == TABLE_FILE) {
            struct file_observation added = {(uint32_t)index, .start = start};
            decode_row(body, table, &row);
            inode = add_observation(identifier, added, &row.file).inode;
            observation = &identifier->found.observations.items[count];
        }
        if (observation)
            observation->end = rows.at;
        identifier->has_generations |= table == TABLE_GENERATION;
        if (table == TABLE_ALIAS && inode && decode_row(body, table, &row))
            APPEND(identifier->names,
                   (struct named_inode){process.row.started + row.alias.until, inode,
                                        row.alias.path.text, count - 1, true});
    }
}

/* Adds those of a file's later generations that another process may have used, as if each had a
 * file row. `users` has the first process that named each inode, and the key "shared" if others
 * did. */
static void add_generations(struct identifier *identifier, struct file_observation observation,
                            const struct map *users)
{
    uint64_t started = identifier->log->processes.items[observation.process].row.started;
    enum table table;
    struct reader body;
    struct generation_row generation;
    struct reader rows = {observation.start, observation.end};
    struct reader file_row;
    next_row(&rows, &table, &file_row);
    while (next_row(&rows, &table, &body)) {
        if (table != TABLE_GENERATION || !decode_row(body, table, &generation))
            continue;
        size_t user = map_get(users, generation.inode, "");
        bool is_known_by_inode = needs_inode(identifier, generation.identity) &&
                                 user != MAP_ABSENT &&
                                 (user != observation.process ||
                                  map_get(users, generation.inode, "shared") != MAP_ABSENT);
        if (!is_known_by_inode &&
            map_get(&identifier->identities, generation.identity, "") == MAP_ABSENT)
            continue;
        struct file_row row;
        decode_row(file_row, TABLE_FILE, &row);
        row.named = generation.named;
        row.removed = generation.removed;
        row.identity = generation.identity;
        row.inode = generation.inode;
        size_t index = identifier->evidence.count;
        uint64_t inode = add_observation(identifier, observation, &row).inode;
        join_by_identity(identifier, index);
        if (inode && generation.first_path.text[0])
            APPEND(identifier->names,
                   (struct named_inode){started + row.named, row.inode, generation.first_path.text,
                                        index, true});
    }
}

static void add_all_generations(struct identifier *identifier)
{
    struct map users = {0};
    EACH(name, identifier->names) {
        size_t process = identifier->found.observations.items[name->observation].process;
        if (map_intern(&users, name->inode, "", process) != process)
            map_intern(&users, name->inode, "shared", 0);
    }
    size_t count = identifier->found.observations.count;
    for (size_t i = 0; i < count; i++)
        add_generations(identifier, identifier->found.observations.items[i], &users);
    map_free(&users);
}

/* Marks a volume as shared if several hosts have it, or the job has only one host. Containers on
 * one machine have host names of their own, and may yet share a disk. */
static void find_shared_volumes(const struct identifier *identifier)
{
    struct map users = {0};
    struct map shared = {0};
    struct evidence *all = identifier->evidence.items;
    for (size_t i = 0; identifier->has_several_hosts && i < identifier->evidence.count; i++) {
        size_t user = map_intern(&users, all[i].volume, "", i);
        if (!same_text(host_of(identifier, user), host_of(identifier, i)))
            map_intern(&shared, all[i].volume, "", 0);
    }
    EACH(evidence, identifier->evidence) {
        if (!identifier->has_several_hosts || map_get(&shared, evidence->volume, "") != MAP_ABSENT)
            evidence->volume = 0;
    }
    map_free(&users);
    map_free(&shared);
}

/* Orders named inodes by their time, and equal times as they are in the log. */
static int by_time(const void *a, const void *b)
{
    const struct named_inode *left = a;
    const struct named_inode *right = b;
    if (left->time != right->time)
        return order_of(left->time, right->time);
    if (left->observation != right->observation)
        return order_of(left->observation, right->observation);
    return order_of(left->is_earlier_path, right->is_earlier_path);
}

/* Whether two uses of one inode and path are different files: the first was removed in between, or
 * one host gave them different identities. */
static bool is_reuse_of_inode(const struct identifier *identifier,
                              const struct named_inode *earlier, const struct named_inode *name)
{
    uint64_t removed = representative_of(identifier, earlier->observation)->removed;
    uint64_t before = identifier->evidence.items[earlier->observation].identity;
    uint64_t now = identifier->evidence.items[name->observation].identity;
    return (removed && removed < name->time) ||
           (before && now && before != now &&
            same_text(host_of(identifier, earlier->observation),
                      host_of(identifier, name->observation)));
}

static void join_by_inode(struct identifier *identifier)
{
    /* An inode number on a local volume means something only there, so the volume is mixed into it.
     * The exception is an inode and path that some host has on a shared file system: a disk that is
     * local to the host that serves it is shared to the others. */
    struct map shared = {0};
    EACH(name, identifier->names) {
        if (!identifier->evidence.items[name->observation].volume)
            map_intern(&shared, name->inode, name->path, 0);
    }
    EACH(name, identifier->names) {
        uint64_t volume = identifier->evidence.items[name->observation].volume;
        if (volume && map_get(&shared, name->inode, name->path) == MAP_ABSENT)
            name->inode = hash_pair(name->inode, volume);
    }
    map_free(&shared);

    SORT(identifier->names, by_time);
    struct map slots = {0};
    const struct named_inode **latest =
        allocate(identifier->names.count, sizeof(const struct named_inode *));
    EACH(name, identifier->names) {
        const struct named_inode **earlier =
            &latest[map_intern(&slots, name->inode, name->path, slots.count)];
        if (*earlier && !is_reuse_of_inode(identifier, *earlier, name))
            join(identifier, (*earlier)->observation, name->observation);
        *earlier = name;
    }
    free(latest);
    map_free(&slots);
}

static void join_by_path(struct identifier *identifier, text_store *texts)
{
    struct identification *found = &identifier->found;
    struct map paths = {0};
    map_reserve(&paths, found->observations.count);
    for (size_t i = 0; i < found->observations.count; i++) {
        /* This guesses that the path is final, and on a shared file system. */
        size_t ahead = i + MAP_PREFETCH_DISTANCE;
        if (ahead < found->observations.count)
            map_prefetch(&paths, 0, identifier->evidence.items[ahead].path);
        /* A path is read to be hashed, so its text is fetched earlier still. */
        if (ahead + MAP_PREFETCH_DISTANCE < found->observations.count)
            __builtin_prefetch(identifier->evidence.items[ahead + MAP_PREFETCH_DISTANCE].path);
        const struct evidence *first = representative_of(identifier, i);
        if (first->same != i) {
            found->observations.items[i].file = found->observations.items[first->same].file;
            continue;
        }
        const char *host = first->volume ? host_of(identifier, i) : NULL;
        const char *path =
            renames_follow(&identifier->renames, texts, first->path, first->named, host);
        size_t file = map_intern(&paths, host ? hash_text(0, host) : 0, path, found->files.count);
        if (file == found->files.count)
            APPEND(found->files, (struct identified_file){path, host});
        found->files.items[file].is_there |= !first->is_gone;
        found->observations.items[i].file = (uint32_t)file;
    }
    map_free(&paths);
}

struct identification identify_files(const struct log *log, text_store *texts)
{
    struct identifier identifier = {log};
    EACH(process, log->processes)
        identifier.has_several_hosts |=
            !same_text(process->row.host.text, log->processes.items->row.host.text);
    for (size_t i = 0; i < log->processes.count; i++)
        scan_process(&identifier, i);
    join_all_by_identity(&identifier);
    size_t file_rows = identifier.found.observations.count;
    if (identifier.has_generations)
        add_all_generations(&identifier);
    map_free(&identifier.identities);
    find_shared_volumes(&identifier);
    join_by_inode(&identifier);
    free(identifier.names.items);
    join_by_path(&identifier, texts);
    identifier.found.observations.count = file_rows;
    free(identifier.evidence.items);
    renames_free(&identifier.renames);
    return identifier.found;
}

void identification_free(struct identification *identification)
{
    free(identification->observations.items);
    free(identification->files.items);
}
