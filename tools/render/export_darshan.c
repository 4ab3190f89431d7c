/* Darshan's log format 3.41, in this machine's byte order: a header of offsets, then zlib streams
 * for the job, the names and each module. A record is an id, a rank, counters and times. */
#include "base/sys.h"
#include "base/text.h"
#include "tools/analysis/heat.h"
#include "tools/format/words.h"
#include "tools/render/export.h"

#include <inttypes.h>
#include <zlib.h>

enum module {
    MODULE_POSIX = 1,
    MODULE_MPIIO = 2,
    MODULE_H5F = 3,
    MODULE_H5D = 4,
    MODULE_HEAT = 15,
    MODULES = 64,
};

enum {
    NOT_RECORDED = -1,
    ALL_RANKS = -1,
    MOST_STEPS_NAMED = 24,
    JOB_RECORD_SIZE = 4096,
};

/* Where in a module's record the counters that we have belong. */
static const struct layout {
    uint32_t version;
    size_t counters, times;
    size_t bytes, sizes, balance; /* each the first of a run of counters */
} layouts[MODULES] = {
    [MODULE_POSIX] = {4, 69, 17, 14, 29, 65},
    [MODULE_MPIIO] = {3, 51, 17, 14, 19, 47},
    [MODULE_H5F] = {3, 3, 5},
    [MODULE_H5D] = {2, 94, 17},
    [MODULE_HEAT] = {1},
};

enum time_index {
    FIRST_OPEN = 0,
    LAST_CLOSE = 7,
    READ_TIME = 8,
    META_TIME = 10,
    FASTEST_TIME = 13,
};

struct record {
    enum module module;
    int64_t counters[94];
    double times[17];
};

struct region {
    uint64_t offset;
    uint64_t length;
};

struct header {
    char version[8];
    int64_t magic;
    uint64_t compression; /* one byte and its padding; 0 is zlib */
    uint64_t partial;
    struct region names;
    struct region modules[MODULES];
    uint32_t versions[MODULES];
};

struct export
{
    const struct profile *profile;
    byte_array names;
    byte_array modules[MODULES];
    struct map named;
};

/* UNKNOWN becomes NOT_RECORDED by the conversion alone. */
static void set_run(struct record *record, size_t first, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        record->counters[first + i] = (int64_t)values[i];
}

#define SET(record, first, ...) \
    set_run(record, first, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static double seconds(uint64_t nanoseconds)
{
    return nanoseconds == UNKNOWN ? NOT_RECORDED : (double)nanoseconds / NANOSECONDS;
}

static struct record new_record(enum module module)
{
    struct record record = {module};
    for (size_t i = 0; i < COUNT_OF(record.counters); i++)
        record.counters[i] = NOT_RECORDED;
    for (size_t i = 0; i < COUNT_OF(record.times); i++)
        record.times[i] = NOT_RECORDED;
    return record;
}

static uint64_t name_id(struct export *export, uint64_t id, const char *name)
{
    LOCAL_POOL(texts);
    size_t known = export->named.count;
    if (map_intern(&export->named, id, "", known) == known) {
        name = plain(texts, name);
        append_bytes(&export->names, &id, sizeof id);
        append_bytes(&export->names, name, strlen(name) + 1);
    }
    return id;
}

static uint64_t id_of(struct export *export, const char *name)
{
    return name_id(export, hash_text(0, name), name);
}

static void put_record(struct export *export, const struct record *record, uint64_t id,
                       int64_t rank, uint64_t file_id)
{
    byte_array *out = &export->modules[record->module];
    append_bytes(out, (uint64_t[]){id, (uint64_t)rank, file_id},
                 (record->module == MODULE_H5D ? 3 : 2) * sizeof id);
    append_bytes(out, record->counters, layouts[record->module].counters * sizeof(int64_t));
    append_bytes(out, record->times, layouts[record->module].times * sizeof(double));
}

static void set_times(struct record *record, const struct access_row *span,
                      const uint64_t time[DIRECTIONS], uint64_t meta_time)
{
    record->times[FIRST_OPEN] = seconds(span->first_time);
    record->times[LAST_CLOSE] = seconds(span->last_time);
    record->times[READ_TIME] = seconds(time[READING]);
    record->times[READ_TIME + 1] = seconds(time[WRITING]);
    record->times[META_TIME] = seconds(meta_time);
}

static struct record layer_record(enum module module, const struct layer_summary *layer)
{
    const struct layout *layout = &layouts[module];
    const struct access_row *row = &layer->row;
    const struct balance *balance = &layer->balance;
    struct record record = new_record(module);
    set_run(&record, layout->bytes, row->bytes, DIRECTIONS);
    set_run(&record, layout->sizes, row->sizes[READING], SIZE_CLASSES);
    set_run(&record, layout->sizes + SIZE_CLASSES, row->sizes[WRITING], SIZE_CLASSES);
    set_times(&record, row, row->time, row->meta_time);
    const struct share *slowest = balance->slowest ? balance->slowest : layer->shares.items;
    const struct share *fastest = balance->fastest ? balance->fastest : slowest;
    SET(&record, layout->balance, fastest->rank, both_ways(fastest->bytes), slowest->rank,
        both_ways(slowest->bytes));
    memcpy(&record.times[FASTEST_TIME],
           (double[]){seconds(share_time(fastest)), seconds(share_time(slowest)),
                      balance->time_variance, balance->bytes_variance},
           4 * sizeof(double));
    return record;
}

static uint64_t last_byte(uint64_t extent)
{
    return extent && extent != UNKNOWN ? extent - 1 : extent;
}

static struct record posix_record(const struct summary *summary)
{
    enum {
        OPENS = 0,
        DUPS = 2,
        SYNCS = 8,
        RENAMED_FROM = 12,
        LAST_BYTES = 16,
        MISALIGNED = 25
    };
    const struct posix_row *posix = &summary->layers[LAYER_POSIX].own.posix;
    const struct access_row *row = &posix->access;
    struct record record = layer_record(MODULE_POSIX, &summary->layers[LAYER_POSIX]);
    SET(&record, OPENS, row->opens + posix->duplicates);
    SET(&record, DUPS, posix->duplicates, row->calls[READING], row->calls[WRITING], row->seeks,
        posix->stats);
    SET(&record, SYNCS, row->syncs);
    /* It is a record's id, and a renamed file has one record here. */
    SET(&record, RENAMED_FROM, 0);
    SET(&record, LAST_BYTES, last_byte(posix->extent[READING]), last_byte(posix->extent[WRITING]),
        row->consecutive[READING], row->consecutive[WRITING], row->sequential[READING],
        row->sequential[WRITING]);
    SET(&record, MISALIGNED, both_ways(posix->misaligned), summary->file->row.block_size);
    return record;
}

static struct record mpiio_record(const struct summary *summary)
{
    enum {
        OPENS = 0,
        NONBLOCKING = 8,
        VIEWS = 12
    };
    const struct layer_summary *layer = &summary->layers[LAYER_MPIIO];
    const struct access_row *row = &layer->row;
    const struct mpiio_row *mpiio = &layer->own.mpiio;
    struct record record = layer_record(MODULE_MPIIO, layer);
    /* Darshan's kinds exclude one another. Ours do not say how many calls were of two at once. */
    uint64_t collective[DIRECTIONS];
    uint64_t independent[DIRECTIONS];
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        bool is_sure = !mpiio->nonblocking[direction] || !mpiio->collective_calls[direction];
        collective[direction] = is_sure ? mpiio->collective_calls[direction] : UNKNOWN;
        independent[direction] =
            is_sure ? row->calls[direction] - collective[direction] - mpiio->nonblocking[direction]
                    : UNKNOWN;
    }
    bool is_shared = summary->file->member_count > 1;
    SET(&record, OPENS, is_shared ? 0 : row->opens, is_shared ? row->opens : 0,
        independent[READING], independent[WRITING], collective[READING], collective[WRITING],
        mpiio->nonblocking[READING] ? UNKNOWN : 0, mpiio->nonblocking[WRITING] ? UNKNOWN : 0);
    SET(&record, NONBLOCKING, mpiio->nonblocking[READING], mpiio->nonblocking[WRITING], row->syncs);
    SET(&record, VIEWS, mpiio->views);
    return record;
}

static void put_hdf5(struct export *export, const struct summary *summary, uint64_t id,
                     int64_t rank)
{
    LOCAL_POOL(texts);
    enum {
        FILE_LAST_CLOSE = 3,
        FILE_META_TIME = 4,
        USES_COLLECTIVE = 88
    };
    const struct access_row *row = &summary->layers[LAYER_HDF5].row;
    struct record file = new_record(MODULE_H5F);
    uint64_t meta_time = row->meta_time;
    EACH(each, summary->datasets) {
        const struct dataset_row *dataset = &each->dataset;
        if (dataset->layer != LAYER_HDF5)
            continue;
        struct record record = new_record(MODULE_H5D);
        SET(&record, 0, dataset->opens, dataset->calls[READING], dataset->calls[WRITING], UNKNOWN,
            dataset->stored_bytes[READING], dataset->stored_bytes[WRITING]);
        SET(&record, USES_COLLECTIVE, each->hdf5_dataset.collective_asked != 0);
        set_times(&record, row, dataset->time, dataset->meta_time);
        meta_time -= LESSER(dataset->meta_time, meta_time);
        put_record(export, &record,
                   id_of(export, pool_format(texts, "%s:%s", summary->file->row.path.text,
                                             dataset->name.text)),
                   rank, id);
    }
    SET(&file, 0, row->opens, row->syncs,
        has_layer(summary->missed, LAYER_MPIIO) ? UNKNOWN
                                                : has_layer(summary->touched, LAYER_MPIIO));
    file.times[FIRST_OPEN] = seconds(row->first_time);
    file.times[FILE_LAST_CLOSE] = seconds(row->last_time);
    file.times[FILE_META_TIME] = seconds(meta_time);
    put_record(export, &file, id, rank, 0);
}

static void put_summary(struct export *export, const struct summary *summary, int64_t rank)
{
    uint64_t id = id_of(export, summary->file->row.path.text);
    EACH_LAYER(layer) {
        if (has_layer(summary->touched & (ON(POSIX) | ON(MPIIO)), layer)) {
            struct record record =
                layer == LAYER_POSIX ? posix_record(summary) : mpiio_record(summary);
            put_record(export, &record, id, rank, 0);
        }
    }
    if (has_layer(summary->touched, LAYER_HDF5))
        put_hdf5(export, summary, id, rank);
}

/* As in Darshan, a file that every rank used has one record, and any other has one for each rank.
 */
static void put_file(struct export *export, const struct profile_file *file,
                     struct summary *summary)
{
    const struct profile *profile = export->profile;
    struct file_views views = split_by_rank(profile, file);
    if (views.files.count > 1 && views.files.count >= profile->roster.ranks) {
        summarise(summary, profile, file);
        put_summary(export, summary, ALL_RANKS);
        views.files.count = 0;
    }
    EACH(view, views.files) {
        summarise(summary, profile, view);
        put_summary(export, summary,
                    rank_of(profile, view->members) == NO_RANK
                        ? 0
                        : (int64_t)rank_of(profile, view->members));
    }
    file_views_free(&views);
}

static void put_heat(struct export *export, enum layer layer, uint64_t id, const char *name)
{
    struct heat_map map = heat_map_of(export->profile, layer, MOST_RANKS);
    for (size_t rank = 0; has_layer(export->profile->used, layer) && rank < map.rows; rank++) {
        byte_array *out = &export->modules[MODULE_HEAT];
        append_bytes(out, (uint64_t[]){name_id(export, id, name), rank}, 2 * sizeof(uint64_t));
        append_bytes(out, &(double){seconds(map.bin_width)}, sizeof(double));
        append_bytes(out, (uint64_t[]){HEAT_BINS, 0, 0},
                     3 * sizeof(uint64_t)); /* and two pointers */
        append_bytes(out, map.bytes[rank][WRITING], sizeof map.bytes[rank][WRITING]);
        append_bytes(out, map.bytes[rank][READING], sizeof map.bytes[rank][READING]);
    }
    free(map.bytes);
}

static byte_array job_record(const struct profile *profile, const struct verdict *verdict)
{
    LOCAL_POOL(texts);
    const struct roster *roster = &profile->roster;
    const enum layer_state *states = verdict->states;
    uint64_t ended = roster->started + roster->duration;
    byte_array job = {0};
    char metadata[1024] = "";
    struct text lines = TEXT_IN(metadata);
    TEXT_ADD(&lines, "lib_ver=ioledger-" IOLEDGER_VERSION "\n");
    EACH_LAYER(layer) {
        if (verdict_lists(verdict, layer))
            TEXT_ADD(&lines, layer_key(layer), "=", state_key(states[layer]), "\n");
    }
    /* Darshan knows one set of ranks, so it gets the job ranks, and is told whose they are. */
    for (size_t i = 0;
         has_several_steps(roster) && i < LESSER(roster->steps.count, MOST_STEPS_NAMED); i++) {
        const struct step *step = &roster->steps.items[i];
        TEXT_ADD(&lines, pool_format(texts, "step%zu=%" PRIu64 "-%" PRIu64 "\n", i, step->first,
                                     step->first + step->ranks - 1));
    }
    append_bytes(&job,
                 (uint64_t[]){UNKNOWN, roster->started / NANOSECONDS, roster->started % NANOSECONDS,
                              ended / NANOSECONDS, ended % NANOSECONDS, GREATER(roster->ranks, 1),
                              roster->main ? roster->main->pid : 0},
                 7 * sizeof(uint64_t));
    append_bytes(&job, metadata, sizeof metadata);
    const char *command = pool_format(texts, "%.1000s", plain(texts, job_command(profile)));
    append_bytes(&job, command, strlen(command));
    struct map mounts = {0};
    EACH(file, profile->files) {
        const char *line = pool_format(texts, "\n%s\t%s", plain(texts, file->row.file_system.text),
                                       plain(texts, file->row.mount_point.text));
        size_t known = mounts.count;
        if (file->row.mount_point.text[0] && job.count + strlen(line) < JOB_RECORD_SIZE &&
            map_intern(&mounts, 0, file->row.mount_point.text, known) == known)
            append_bytes(&job, line, strlen(line));
    }
    /* Readers find the end of the command by the first mount's line. */
    if (!mounts.count)
        append_bytes(&job, "\nUNKNOWN\t/", strlen("\nUNKNOWN\t/"));
    map_free(&mounts);
    APPEND(job, 0);
    return job;
}

/* Takes the bytes over. */
static struct region add_region(byte_array *body, byte_array bytes)
{
    uLongf length = bytes.count ? compressBound(bytes.count) : 0;
    RESERVE(*body, length);
    if (bytes.count)
        compress(body->items + body->count, &length, bytes.items, bytes.count);
    free(bytes.items);
    body->count += length;
    return (struct region){sizeof(struct header) + body->count - length, length};
}

void export_darshan(FILE *stream, const struct profile *profile, const struct verdict *verdict)
{
    struct export export = {profile};
    struct summary summary = {0};
    EACH(file, profile->files) {
        if (file_matters(file) || file_pools_data(file))
            put_file(&export, file, &summary);
    }
    summary_free(&summary);
    /* PyDarshan knows the heat maps by these ids, and not by their names. */
    put_heat(&export, LAYER_POSIX, UINT64_C(16592106915301738621), "heatmap:POSIX");
    put_heat(&export, LAYER_MPIIO, UINT64_C(3668870418325792824), "heatmap:MPIIO");
    map_free(&export.named);

    static const uint64_t modules_of[LAYERS] = {[LAYER_POSIX] = 1 << MODULE_POSIX,
                                                [LAYER_MPIIO] = 1 << MODULE_MPIIO,
                                                [LAYER_HDF5] = 1 << MODULE_H5F | 1 << MODULE_H5D};
    struct header header = {"3.41", 6567223};
    byte_array body = {0};
    add_region(&body, job_record(profile, verdict));
    header.names = add_region(&body, export.names);
    EACH_LAYER(layer)
        header.partial |= verdict->states[layer] == STATE_PARTIAL ? modules_of[layer] : 0;
    for (size_t module = 0; module < MODULES; module++) {
        if (export.modules[module].count) {
            header.modules[module] = add_region(&body, export.modules[module]);
            header.versions[module] = layouts[module].version;
        }
    }
    fwrite(&header, sizeof header, 1, stream);
    fwrite(body.items, 1, body.count, stream);
    free(body.items);
}
