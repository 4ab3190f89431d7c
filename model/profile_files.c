#include "model/profile_files.h"

#include "base/parallel.h"
#include "model/batches.h"
#include "model/imported.h"
#include "model/roles.h"
#include "model/storage.h"

#include <string.h>

enum {
    /* The slices do not depend on the number of processors, because the batches depend on them. */
    MOST_SLICES = 8,
    SMALLEST_SLICE = 4096,
};

/* The part of the identified files that one thread makes. It puts them where the first of them
 * would be in the profile's list, and so needs no lock. */
struct slice {
    size_t first;
    size_t end;
    size_t kept;
    layer_set used;
    struct batcher *batcher; /* NULL if the job has too few files for batches */
};

struct making {
    struct profile *profile;
    const struct selection *selection;
    enum detail detail;
    struct identification found;
    struct role_evidence evidence;
    struct slice slices[MOST_SLICES];
};

static struct brief_file_row brief_row(const struct file_row *row)
{
    return (struct brief_file_row){.path = row->path,
                                   .mount_point = row->mount_point,
                                   .file_system = row->file_system,
                                   .flags = row->flags,
                                   .block_size = row->block_size,
                                   .size_explained = row->size_explained,
                                   .final_size = row->final_size,
                                   .signatures_sought = (layer_set)row->signatures_sought,
                                   .signatures_found = (layer_set)row->signatures_found,
                                   .incomplete = (layer_set)row->incomplete,
                                   .id = (uint8_t)LESSER(row->id, UINT8_MAX),
                                   .kind = (uint8_t)LESSER(row->kind, UINT8_MAX),
                                   .role = (uint8_t)LESSER(row->role, UINT8_MAX)};
}

/* Makes the profile's file for an identified one, from the file rows of the selected processes. Its
 * uses are put at `uses`, and there may be none. */
static struct profile_file make_file(const struct making *making, struct identified_file identified,
                                     struct file_use *uses)
{
    const struct profile *profile = making->profile;
    struct file_row merged = {0};
    uint32_t count = 0;
    for (size_t i = identified.first; i < identified.first + identified.count; i++) {
        struct file_observation observation = making->found.observations.items[i];
        if (!selection_has(making->selection, &profile->participants, observation.process))
            continue;
        struct file_row row = observed_row(profile->log, observation);
        uses[count] = (struct file_use){observation.process, (uint32_t)row.flags,
                                        observed_rows(profile->log, observation)};
        if (count++)
            row_merge(TABLE_FILE, &merged, &row);
        else
            merged = row;
    }
    merged.path.text = identified.path;
    if (identified.is_there)
        merged.flags &= ~(uint64_t)FILE_REMOVED;
    return (struct profile_file){
        brief_row(&merged), profile->participants.spans_hosts ? identified.host : NULL,
        .is_of_one_step = making->selection && making->selection->step != ALL_STEPS, .uses = uses,
        .use_count = count};
}

struct file_totals *writable_totals(struct profile_file *file, enum layer layer)
{
    if (layer == LAYER_POSIX)
        return &file->posix;
    if (!file->upper)
        file->upper = allocate(LAYERS, sizeof *file->upper);
    return &file->upper[layer];
}

/* Adds a row to the file's totals, and returns the row's time less that in lower layers. */
static uint64_t add_to_totals(struct profile_file *file, const struct access_row *row)
{
    struct file_totals *totals = writable_totals(file, (enum layer)row->layer);
    uint64_t time = row->time[READING] + row->time[WRITING] + row->meta_time;
    uint64_t own_time = time - LESSER(row->lower_time, time);
    file->touched |= 1U << row->layer;
    file->has_syncs |= or_none(row->syncs) != 0;
    file->has_failures |= or_none(row->failed_calls) != 0;
    totals->own_time += own_time;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        totals->bytes[direction] = known_sum(totals->bytes[direction], row->bytes[direction]);
        totals->unsized += row->unsized[direction];
    }
    return own_time;
}

/* Returns the layers that have rows for the file in processes that are not hidden. */
static layer_set total_up(const struct profile *profile, struct profile_file *file,
                          struct file_use *uses)
{
    layer_set used = 0;
    for (size_t i = 0; i < file->use_count; i++) {
        struct file_use *use = &uses[i];
        uint64_t started = process_of(profile, use)->started;
        layer_set touched = 0;
        struct reader rows = use->rows;
        enum table table;
        struct reader body;
        union row row;
        while (next_row(&rows, &table, &body)) {
            file->has_skipped_layer |= table == TABLE_SKIPPED_LAYER;
            if (table == TABLE_FLOW && decode_row(body, table, &row))
                file->callers |= 1U << row.flow.caller;
            if (schema_of(table)->base != TABLE_ACCESS || !decode_row(body, table, &row))
                continue;
            touched |= 1U << row.access.layer;
            add_time(&use->time, (struct time_in_io){add_to_totals(file, &row.access),
                                                     started + row.access.first_time,
                                                     started + row.access.last_time});
            if (table != TABLE_POSIX)
                continue;
            file->extent = GREATER(file->extent, row.posix.extent[WRITING]);
            file->directory_entries += or_none(row.posix.directory_entries);
            share_page_faults(&row.posix, process_of(profile, use), &file->row);
            file->mapped_bytes += or_none(row.posix.mapped_bytes);
            file->has_mapped_bytes |= row.posix.mapped_bytes != UNKNOWN;
        }
        if (!profile->participants.is_hidden[use->process]) {
            file->blocked |= profile->processes[use->process].blocked;
            used |= touched;
        }
    }
    file->is_imported = profile->participants.source;
    if (file->is_imported) {
        file->blocked = file->row.signatures_found & ALL_LAYERS & ~file->touched;
        time_imported_file(profile, file, uses);
    }
    return used;
}

static void make_slice(void *data, size_t index)
{
    struct making *making = data;
    struct profile *profile = making->profile;
    /* Threads would contend for the cache lines of neighbours in the array. */
    struct slice slice = making->slices[index];
    struct file_use *uses = profile->uses;
    for (size_t i = slice.first; i < slice.end; i++) {
        struct identified_file identified = identified_file_at(&making->found, i);
        if (i == slice.first)
            uses += identified.first;
        struct profile_file *file = &profile->files.items[slice.first + slice.kept];
        *file = make_file(making, identified, uses);
        if (!file->use_count)
            continue;
        slice.used |= total_up(profile, file, uses);
        file->role = decide_role(&making->evidence, file);
        if (slice.batcher)
            batcher_offer(slice.batcher, file);
        if (file->batch && making->detail == BATCHES_SUMMED)
            continue;
        slice.kept++;
        uses += file->use_count;
    }
    making->slices[index] = slice;
}

/* Appends the slice's files to the profile's list, and its batches to the profile's. */
static void finish_slice(struct profile *profile, const struct slice *slice)
{
    struct profile_file *files = profile->files.items + profile->files.count;
    memmove(files, profile->files.items + slice->first, slice->kept * sizeof *files);
    profile->files.count += slice->kept;
    profile->used |= slice->used;
    for (size_t i = 0; i < slice->kept; i++)
        files[i].batch += files[i].batch ? (uint32_t)profile->batches.count : 0;
    if (slice->batcher)
        batcher_finish(slice->batcher, profile);
}

void make_files(struct profile *profile, const struct selection *selection, enum detail detail)
{
    struct making making = {profile, selection, detail,
                            identify_files(profile->log, &profile->texts)};
    making.evidence = role_evidence_of(profile, &making.found);
    size_t count = making.found.count;
    void *(*allocator)(size_t, size_t) = detail == EVERY_FILE ? allocate : allocate_sparse;
    profile->uses = allocator(making.found.observations.count, sizeof *profile->uses);
    profile->files.items = allocator(count, sizeof *profile->files.items);
    profile->files.capacity = count;

    size_t slices = GREATER(LESSER(count / SMALLEST_SLICE, (size_t)MOST_SLICES), 1);
    for (size_t i = 0; i < slices; i++)
        making.slices[i] =
            (struct slice){count * i / slices, count * (i + 1) / slices,
                           .batcher = count < FEWEST_FILES_BATCHED ? NULL : batcher_new()};
    in_parallel(slices, make_slice, &making);
    for (size_t i = 0; i < slices; i++)
        finish_slice(profile, &making.slices[i]);
    for (size_t i = 0; detail == BATCHES_SUMMED && i < profile->batches.count; i++)
        APPEND(profile->files, profile->batches.items[i].sum);
    role_evidence_free(&making.evidence);
    identification_free(&making.found);
}
