#include "model/identity.h"

#include "base/sys.h"
#include "base/text.h"
#include "model/renames.h"

/* What is known of an observation's file. The observations of one file form a set, whose first
 * member is its representative and holds what is known from all of them. */
struct evidence {
    struct file_observation observation;
    uint32_t same; /* an earlier observation of the file, or this one's own index */
    uint32_t file; /* an index into the identified files, once join_by_path() has run */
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
    struct identification found;
    ARRAY(struct evidence) evidence; /* for each observation that is not alone */
    ARRAY(struct named_inode) names;
    struct renames renames;
    struct map identities;
    bool has_generations;
};

static const struct process_row *observer_of(const struct identification *found,
                                             struct file_observation observation)
{
    return &found->log->processes.items[observation.process].row;
}

static const char *host_of(const struct identifier *identifier, size_t observation)
{
    return observer_of(&identifier->found, identifier->evidence.items[observation].observation)
        ->host.text;
}

/* Finds the volumes that several hosts have. Containers on one machine have host names of their
 * own, and may yet share a disk. */
static void find_shared_volumes(struct identification *found)
{
    struct map users = {0};
    const struct file_observation *all = found->observations.items;
    for (size_t i = 0; i < found->observations.count; i++) {
        uint64_t volume = observed_row(found->log, all[i]).volume;
        size_t user = map_intern(&users, volume, "", i);
        if (!same_text(observer_of(found, all[user])->host.text,
                       observer_of(found, all[i])->host.text))
            map_intern(&found->shared_volumes, volume, "", 0);
    }
    map_free(&users);
}

/* Returns the volume, or 0 if hosts share it or the job has only one host. */
static uint64_t local_volume(const struct identification *found, uint64_t volume)
{
    return found->has_several_hosts && map_get(&found->shared_volumes, volume, "") == MAP_ABSENT
               ? volume
               : 0;
}

static bool is_gone(const struct file_row *row)
{
    return (row->flags & FILE_REMOVED) || row->kind == FILE_ABSENT;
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
    return identifier->found.has_several_hosts || !identity;
}

/* Adds a file row, and returns what it says. */
static struct evidence add_observation(struct identifier *identifier,
                                       struct file_observation observation,
                                       const struct file_row *row)
{
    if (identifier->evidence.count == UINT32_MAX)
        out_of_memory();
    uint64_t started = observer_of(&identifier->found, observation)->started;
    struct evidence evidence = {.observation = observation,
                                .same = (uint32_t)identifier->evidence.count,
                                .is_gone = is_gone(row),
                                .has_removal = row->removed != 0,
                                .path = row->path.text,
                                .named = started + row->named,
                                .removed = or_none(row->removed) ? started + row->removed : 0,
                                .volume = local_volume(&identifier->found, row->volume),
                                .identity = row->identity,
                                .inode = needs_inode(identifier, row->identity) ? row->inode : 0};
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

static void add_renames(struct renames *renames, const struct log_process *process)
{
    struct move_row move;
    for (struct reader rows = rows_of_table(process, TABLE_MOVE);
         next_process_row(&rows, TABLE_MOVE, &move);)
        renames_add(renames,
                    (struct directory_rename){process->row.started + move.time, move.from.text,
                                              move.to.text, process->row.host.text});
}

static void add_with_aliases(struct identifier *identifier, struct file_observation observation)
{
    const struct identification *found = &identifier->found;
    struct file_row file = observed_row(found->log, observation);
    struct evidence own = add_observation(identifier, observation, &file);
    enum table table;
    struct reader body;
    struct alias_row alias;
    for (struct reader rows = observed_rows(found->log, observation);
         next_row(&rows, &table, &body);) {
        identifier->has_generations |= table == TABLE_GENERATION;
        if (table == TABLE_ALIAS && own.inode && decode_row(body, table, &alias))
            APPEND(identifier->names,
                   (struct named_inode){observer_of(found, observation)->started + alias.until,
                                        own.inode, alias.path.text, own.same, true});
    }
}

/* Adds those of a file's later generations that another process may have used, as if each had a
 * file row. `users` has the first process that named each inode, and the key "shared" if others
 * did. */
static void add_generations(struct identifier *identifier, struct file_observation observation,
                            const struct map *users)
{
    uint64_t started = observer_of(&identifier->found, observation)->started;
    enum table table;
    struct reader body;
    struct generation_row generation;
    struct reader rows = observed_rows(identifier->found.log, observation);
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
        struct file_row row = observed_row(identifier->found.log, observation);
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
        size_t process = identifier->evidence.items[name->observation].observation.process;
        if (map_intern(&users, name->inode, "", process) != process)
            map_intern(&users, name->inode, "shared", 0);
    }
    size_t count = identifier->evidence.count;
    for (size_t i = 0; i < count; i++)
        add_generations(identifier, identifier->evidence.items[i].observation, &users);
    map_free(&users);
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
    struct evidence *all = identifier->evidence.items;
    size_t count = identifier->evidence.count;
    struct map paths = {0};
    map_reserve(&paths, count);
    for (size_t i = 0; i < count; i++) {
        /* This guesses that the path is final, and on a shared file system. */
        size_t ahead = i + MAP_PREFETCH_DISTANCE;
        if (ahead < count)
            map_prefetch(&paths, 0, all[ahead].path);
        /* A path is read to be hashed, so its text is fetched earlier still. */
        if (ahead + MAP_PREFETCH_DISTANCE < count)
            __builtin_prefetch(all[ahead + MAP_PREFETCH_DISTANCE].path);
        const struct evidence *first = representative_of(identifier, i);
        if (first->same != i) {
            all[i].file = first->file;
            continue;
        }
        const char *host = first->volume ? host_of(identifier, i) : NULL;
        const char *path =
            renames_follow(&identifier->renames, texts, first->path, first->named, host);
        size_t file = map_intern(&paths, host ? hash_text(0, host) : 0, path, found->joined.count);
        if (file == found->joined.count)
            APPEND(found->joined, (struct identified_file){path, host});
        found->joined.items[file].is_there |= !first->is_gone;
        all[i].file = (uint32_t)file;
    }
    map_free(&paths);
}

/* Puts the observations in the order of their files. The first `file_rows` of the evidence are of
 * those that are not alone, and the rest is of generations. */
static void group_observations(struct identifier *identifier, size_t file_rows)
{
    struct identification *found = &identifier->found;
    struct file_observation *all = found->observations.items;
    for (size_t from = found->observations.count, to = from; from-- > 0;) {
        if (all[from].is_alone)
            all[--to] = all[from];
    }
    for (size_t i = 0; i < file_rows; i++)
        found->joined.items[identifier->evidence.items[i].file].count++;
    uint32_t first = 0;
    EACH(file, found->joined) {
        file->first = first;
        first += file->count;
        file->count = 0;
    }
    for (size_t i = 0; i < file_rows; i++) {
        struct identified_file *file = &found->joined.items[identifier->evidence.items[i].file];
        all[file->first + file->count++] = identifier->evidence.items[i].observation;
    }
    found->count = found->joined.count + found->observations.count - file_rows;
}

struct identification identify_files(const struct log *log, text_store *texts)
{
    struct identifier identifier = {{log, .observations = observe_files(log)}};
    struct identification *found = &identifier.found;
    EACH(process, log->processes) {
        found->has_several_hosts |=
            !same_text(process->row.host.text, log->processes.items->row.host.text);
        add_renames(&identifier.renames, process);
    }
    if (found->has_several_hosts)
        find_shared_volumes(found);
    EACH(observation, found->observations) {
        if (!observation->is_alone)
            add_with_aliases(&identifier, *observation);
    }
    join_all_by_identity(&identifier);
    size_t file_rows = identifier.evidence.count;
    if (identifier.has_generations)
        add_all_generations(&identifier);
    map_free(&identifier.identities);
    join_by_inode(&identifier);
    free(identifier.names.items);
    join_by_path(&identifier, texts);
    group_observations(&identifier, file_rows);
    free(identifier.evidence.items);
    renames_free(&identifier.renames);
    return *found;
}

struct identified_file identified_file_at(const struct identification *found, size_t index)
{
    if (index < found->joined.count)
        return found->joined.items[index];
    size_t place = found->observations.count - (found->count - index);
    struct file_observation observation = found->observations.items[place];
    struct file_row row = observed_row(found->log, observation);
    const char *host =
        local_volume(found, row.volume) ? observer_of(found, observation)->host.text : NULL;
    return (struct identified_file){row.path.text, host, (uint32_t)place, 1, !is_gone(&row)};
}

void identification_free(struct identification *found)
{
    free(found->observations.items);
    free(found->joined.items);
    map_free(&found->shared_volumes);
}
