#include "reduce/profile.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "reduce/roles.h"

/* A process's file row, on its way to becoming part of a profile_file. */
struct sighting {
    struct reader row;
    const char *path;
    uint64_t named; /* since 1970 */
    size_t same;    /* the first sighting of the same file */
    bool is_removed;
};

struct move {
    uint64_t time;
    const char *from;
    const char *to;
};

struct builder {
    struct profile *profile;
    ARRAY(struct sighting) sightings; /* one for each member */
    ARRAY(struct move) moves;
    struct map identities;
};

static bool is_chosen(const struct selection *selection, const struct roster *roster,
                      size_t process)
{
    /* A program without a launcher is its own rank 0. */
    uint64_t rank = roster->ranks ? rank_in_step(roster, roster->job_ranks[process]) : 0;
    bool is_in = !selection->ranks.count;
    EACH(range, selection->ranks)
        is_in |= rank >= range->first && rank <= range->last;
    return is_in && rank != NO_RANK;
}

static void add_sighting(struct builder *builder, size_t process, struct reader body,
                         const uint8_t *rest)
{
    struct file_row row;
    decode_row(body, TABLE_FILE, &row);
    size_t index = builder->sightings.count;
    uint64_t named = builder->profile->log->processes.items[process].row.started + row.named;
    size_t same = row.identity ? map_intern(&builder->identities, row.identity, "", index) : index;
    APPEND(builder->sightings, (struct sighting){body, row.path.text, named, same});
    APPEND(builder->profile->members, (struct member){process, .rows = {rest, rest}});
    struct sighting *first = &builder->sightings.items[same];
    first->is_removed |= (row.flags & FILE_REMOVED) || row.kind == FILE_ABSENT;
    if (named > first->named) {
        first->named = named;
        first->path = row.path.text;
    }
}

static void scan_process(struct builder *builder, size_t index, bool takes_files)
{
    struct profile *profile = builder->profile;
    const struct log_process *process = &profile->log->processes.items[index];
    struct profile_process *known = &profile->processes[index];
    struct reader rows = process->rows;
    enum table table;
    struct reader body;
    union row row;
    bool is_in_file = false;
    while (next_row(&rows, &table, &body)) {
        if (table == TABLE_FILE && takes_files) {
            add_sighting(builder, index, body, rows.at);
            is_in_file = true;
        } else if (is_in_file) {
            profile->members.items[profile->members.count - 1].rows.end = rows.at;
        } else if (table == TABLE_ATTACHMENT && decode_row(body, table, &row)) {
            unsigned bit = 1U << row.attachment.layer;
            *(row.attachment.route == ROUTE_NONE ? &known->blocked : &known->attached) |= bit;
            known->by_imports |= row.attachment.route == ROUTE_IMPORTS ? bit : 0;
        } else if (table == TABLE_MOVE && decode_row(body, table, &row)) {
            APPEND(builder->moves, (struct move){process->row.started + row.move.time,
                                                 row.move.from.text, row.move.to.text});
        }
    }
}

static int by_time(const void *a, const void *b)
{
    return order_of(((const struct move *)a)->time, ((const struct move *)b)->time);
}

/* Follows a file through the later renames of the directories above it. */
static void follow_moves(struct builder *builder, struct sighting *sighting)
{
    EACH(move, builder->moves) {
        size_t length = strlen(move->from);
        if (move->time > sighting->named && starts_with(sighting->path, move->from) &&
            sighting->path[length] == '/')
            sighting->path =
                pool_format(&builder->profile->texts, "%s%s", move->to, sighting->path + length);
    }
}

/* Sightings are of one file if they share an identity, or end up with one path. */
static void group_into_files(struct builder *builder)
{
    struct profile *profile = builder->profile;
    struct map paths = {0};
    SORT(builder->moves, by_time);
    for (size_t i = 0; i < builder->sightings.count; i++) {
        struct sighting *sighting = &builder->sightings.items[i];
        struct member *member = &profile->members.items[i];
        if (sighting->same == i) {
            follow_moves(builder, sighting);
            member->file = map_intern(&paths, 0, sighting->path, profile->files.count);
        } else {
            member->file = profile->members.items[sighting->same].file;
        }
        struct file_row row;
        decode_row(sighting->row, TABLE_FILE, &row);
        if (member->file == profile->files.count)
            APPEND(profile->files, (struct profile_file){.row = row});
        struct profile_file *file = &profile->files.items[member->file];
        row_merge(TABLE_FILE, &file->row, &row);
        file->row.path.text = builder->sightings.items[sighting->same].path;
        file->member_count++;
    }
    map_free(&paths);
    /* A path is still there if any of the files that had it is. */
    for (size_t i = 0; i < builder->sightings.count; i++) {
        if (builder->sightings.items[i].same == i && !builder->sightings.items[i].is_removed)
            profile->files.items[profile->members.items[i].file].row.flags &=
                ~(uint64_t)FILE_REMOVED;
    }
}

/* Sorts the members by file, keeping their order within each. */
static void hand_out_members(struct profile *profile)
{
    struct member *sorted = allocate(profile->members.count, sizeof *sorted);
    struct member *next = sorted;
    EACH(file, profile->files) {
        file->members = next;
        next += file->member_count;
        file->member_count = 0;
    }
    EACH(member, profile->members) {
        struct profile_file *file = &profile->files.items[member->file];
        sorted[(size_t)(file->members - sorted) + file->member_count++] = *member;
    }
    free(profile->members.items);
    profile->members.items = sorted;
    profile->members.capacity = profile->members.count;
}

static uint64_t add_to_totals(struct profile_file *file, const struct access_row *row)
{
    struct file_totals *totals = &file->layers[row->layer];
    uint64_t time = row->time[READING] + row->time[WRITING] + row->meta_time;
    uint64_t own_time = time - LESSER(row->lower_time, time);
    file->touched |= 1U << row->layer;
    totals->own_time += own_time;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        totals->bytes[direction] = known_sum(totals->bytes[direction], row->bytes[direction]);
        totals->unsized += row->unsized[direction];
    }
    return own_time;
}

/* False if only the launcher used the file. `uses` has room for each member. */
static bool total_up(struct profile *profile, struct profile_file *file, struct time_in_io *uses)
{
    bool is_the_jobs = false;
    for (size_t i = 0; i < file->member_count; i++) {
        const struct member *member = &file->members[i];
        uint64_t started = process_of(profile, member)->started;
        struct reader rows = member->rows;
        enum table table;
        struct reader body;
        union access_rows row;
        uses[i] = (struct time_in_io){0};
        while (next_row(&rows, &table, &body)) {
            file->has_skipped_layer |= table == TABLE_SKIPPED_LAYER;
            if (schema_of(table)->base != TABLE_ACCESS || !decode_row(body, table, &row))
                continue;
            add_time(&uses[i], (struct time_in_io){add_to_totals(file, &row.access),
                                                   started + row.access.first_time,
                                                   started + row.access.last_time});
            if (table == TABLE_POSIX)
                file->extent = GREATER(file->extent, row.posix.extent[WRITING]);
        }
        if (!profile->roster.is_folded[member->process]) {
            is_the_jobs = true;
            file->blocked |= profile->processes[member->process].blocked;
        }
    }
    file->role = role_of(file);
    bool holds_data =
        file->role == ROLE_DATA || (file->role == ROLE_POOL && file->row.id == POOL_OVERFLOW);
    for (size_t i = 0; holds_data && i < file->member_count; i++)
        add_time(&profile->processes[file->members[i].process].time, uses[i]);
    return is_the_jobs;
}

bool file_matters(const struct profile_file *file)
{
    const struct file_totals *posix = &file->layers[LAYER_POSIX];
    uint64_t hidden = FILE_BYPASSED | FILE_WRITABLE;
    return file->role == ROLE_DATA && ((file->touched & UPPER_LAYERS) || posix->bytes[READING] ||
                                       posix->bytes[WRITING] || (file->row.flags & hidden));
}

uint64_t file_time(const struct profile_file *file)
{
    uint64_t time = 0;
    EACH_LAYER(layer)
        time += file->layers[layer].own_time;
    return time;
}

static uint64_t most_bytes(const struct profile_file *file)
{
    uint64_t most = 0;
    EACH_LAYER(layer)
        most = GREATER(most, known_sum(file->layers[layer].bytes[READING],
                                       file->layers[layer].bytes[WRITING]));
    return most;
}

struct weight {
    uint64_t tier;
    uint64_t bytes;
    const struct profile_file *file;
};

static int by_weight(const void *a, const void *b)
{
    const struct weight *left = a;
    const struct weight *right = b;
    int order = order_of(right->tier, left->tier);
    order = order ? order : order_of(right->bytes, left->bytes);
    return order ? order : strcmp(left->file->row.path.text, right->file->row.path.text);
}

/* Files that hold a noticeable share of the time come first; then it goes by bytes, which do not
 * change from run to run. */
static void put_in_order(struct profile *profile)
{
    uint64_t total = 0;
    size_t count = profile->files.count;
    struct weight *weights = allocate(count, sizeof *weights);
    EACH(file, profile->files)
        total += file_matters(file) ? file_time(file) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile_file *file = &profile->files.items[i];
        weights[i] = (struct weight){file_matters(file) ? 1U + (file_time(file) > total / 10) : 0,
                                     most_bytes(file), file};
    }
    qsort(weights, count, sizeof *weights, by_weight);
    struct profile_file *sorted = allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = *weights[i].file;
    free(profile->files.items);
    free(weights);
    profile->files.items = sorted;
    profile->files.capacity = count;
}

void profile_build(struct profile *profile, const struct log *log,
                   const struct selection *selection)
{
    *profile = (struct profile){
        log, .processes = allocate(log->processes.count, sizeof *profile->processes)};
    roster_build(&profile->roster, log, selection ? selection->step : ALL_STEPS);
    struct builder builder = {profile};
    for (size_t i = 0; i < log->processes.count; i++)
        scan_process(&builder, i, !selection || is_chosen(selection, &profile->roster, i));
    group_into_files(&builder);
    free(builder.sightings.items);
    free(builder.moves.items);
    map_free(&builder.identities);
    hand_out_members(profile);

    struct time_in_io *uses = allocate(profile->members.count, sizeof *uses);
    size_t kept = 0;
    EACH(file, profile->files) {
        if (!total_up(profile, file, uses))
            continue;
        profile->used |= file->touched;
        profile->files.items[kept++] = *file;
    }
    profile->files.count = kept;
    free(uses);
    put_in_order(profile);
    profile->elapsed = measure_elapsed(profile);
}

void profile_free(struct profile *profile)
{
    roster_free(&profile->roster);
    free(profile->processes);
    elapsed_free(&profile->elapsed);
    free(profile->files.items);
    free(profile->members.items);
    pool_free(&profile->texts);
}

const char *path_in_process(const struct log_process *process, uint64_t file)
{
    struct reader rows = process->rows;
    enum table table;
    struct reader body;
    struct file_row row;
    while (file != POOL_NO_FILE && next_row(&rows, &table, &body)) {
        if (table == TABLE_FILE && decode_row(body, table, &row) && row.id == file)
            return row.path.text;
    }
    return "";
}
