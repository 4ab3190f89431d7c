#include "reduce/summary.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"

unsigned layers_out_of_sight(const struct profile_file *file)
{
    unsigned layers = file->blocked;
    if (file->role != ROLE_DATA ||
        (file->row.kind != FILE_REGULAR && file->touched <= 1U << LAYER_POSIX))
        layers &= 1U << LAYER_POSIX;
    if (file->role == ROLE_DATA && file->row.kind == FILE_REGULAR &&
        (file->row.flags & FILE_BYPASSED))
        layers |= 1U << LAYER_POSIX;
    if (file->row.flags & FILE_IS_NOT_HDF5)
        layers &= ~(1U << LAYER_HDF5);
    return layers;
}

static void add_access(struct summary *summary, struct access_row *row,
                       const struct process_row *process, uint64_t job_start)
{
    struct layer_summary *layer = &summary->layers[row->layer];
    uint64_t shift = process->started - LESSER(job_start, process->started);
    row->first_time += row->first_time ? shift : 0;
    row->last_time += row->last_time ? shift : 0;
    struct share share = {rank_of(process), .meta_time = row->meta_time,
                          .collective_bytes = both_ways(row->collective_bytes),
                          .metadata_reads = row->metadata_calls[READING]};
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (row->unsized[direction])
            row->bytes[direction] = row->stored_bytes[direction] = UNKNOWN;
        share.bytes[direction] = row->bytes[direction];
        share.calls[direction] = row->calls[direction];
        share.time[direction] = row->time[direction];
    }
    row_merge(TABLE_ACCESS, &layer->row, row);
    APPEND(layer->shares, share);
    summary->touched |= 1U << row->layer;
}

/* Adds a row to an array of them, or merges it into the one with its key. */
#define MERGE_INTO(array, slots, table, row, number, text)                              \
    do {                                                                                \
        size_t slot = map_intern(slots, hash_pair(table, number), text, (array).count); \
        if (slot == (array).count)                                                      \
            APPEND(array, row);                                                         \
        else                                                                            \
            row_merge(table, &(array).items[slot], &(row));                             \
    } while (0)

static void add_member(struct summary *summary, const struct profile *profile,
                       const struct member *member, struct map *slots)
{
    struct reader rows = member->rows;
    enum table table;
    struct reader body;
    union row row;
    while (next_row(&rows, &table, &body) && decode_row(body, table, &row)) {
        if (table == TABLE_ACCESS)
            add_access(summary, &row.access, process_of(profile, member), profile->roster.started);
        else if (table == TABLE_DATASET)
            MERGE_INTO(summary->datasets, slots, table, row.dataset, 0, row.dataset.name.text);
        else if (table == TABLE_HINT)
            MERGE_INTO(summary->hints, slots, table, row.hint, 0, row.hint.key.text);
        else if (table == TABLE_SITE)
            MERGE_INTO(summary->sites, slots, table, row.site,
                       hash_text(hash_pair(row.site.address, row.site.layer), row.site.module.text),
                       row.site.dataset.text);
    }
}

static int by_rank(const void *a, const void *b)
{
    return order_of(((const struct share *)a)->rank, ((const struct share *)b)->rank);
}

static void merge_shares(struct layer_summary *layer)
{
    SORT(layer->shares, by_rank);
    size_t kept = 0;
    EACH(share, layer->shares) {
        struct share *last = kept ? &layer->shares.items[kept - 1] : NULL;
        if (!last || last->rank != share->rank) {
            layer->shares.items[kept++] = *share;
            continue;
        }
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            last->bytes[direction] = known_sum(last->bytes[direction], share->bytes[direction]);
            last->calls[direction] += share->calls[direction];
            last->time[direction] += share->time[direction];
        }
        last->meta_time += share->meta_time;
        last->collective_bytes += share->collective_bytes;
        last->metadata_reads += share->metadata_reads;
    }
    layer->shares.count = kept;
}

static void weigh_balance(struct layer_summary *layer)
{
    struct balance balance = {0};
    double means[2] = {0, 0};
    double squares[2] = {0, 0};
    bool has_unknown = false;
    EACH(share, layer->shares) {
        if (!both_ways(share->bytes))
            continue;
        balance.active++;
        has_unknown |= both_ways(share->bytes) == UNKNOWN;
        if (!balance.fastest || share_time(share) < share_time(balance.fastest))
            balance.fastest = share;
        if (!balance.slowest || share_time(share) > share_time(balance.slowest))
            balance.slowest = share;
        /* Welford's method, which does not lose a small spread in large values. */
        double values[2] = {(double)share_time(share) / NANOSECONDS,
                            (double)both_ways(share->bytes)};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            double step = values[i] - means[i];
            means[i] += step / (double)balance.active;
            squares[i] += step * (values[i] - means[i]);
        }
    }
    balance.time_variance = balance.active ? squares[0] / (double)balance.active : 0;
    balance.bytes_variance = has_unknown      ? -1
                             : balance.active ? squares[1] / (double)balance.active
                                              : 0;
    layer->balance = balance;
}

static void set_unknown(uint64_t pair[DIRECTIONS])
{
    pair[READING] = pair[WRITING] = UNKNOWN;
}

static void mark_unknown_in_dataset(const struct summary *summary, struct dataset_row *dataset)
{
    bool is_shared = dataset->flags & DATASET_SHARED_CALLS;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (dataset->unsized[direction])
            dataset->bytes[direction] = dataset->stored_bytes[direction] = UNKNOWN;
    }
    if (dataset->flags & DATASET_NESTED_LENGTHS)
        set_unknown(dataset->variable_bytes);
    if (is_shared || !summary->is_labelled)
        set_unknown(dataset->raw_bytes);
    if (is_shared || has_layer(summary->missed, LAYER_MPIIO)) {
        set_unknown(dataset->mpiio_calls);
        set_unknown(dataset->mpiio_bytes);
    }
    if (has_layer(summary->missed, LAYER_MPIIO) && dataset->collective_asked)
        dataset->collective_done = dataset->collective_broken = dataset->broken_time = UNKNOWN;
    if (is_shared || has_layer(summary->missed, LAYER_POSIX)) {
        set_unknown(dataset->posix_calls);
        set_unknown(dataset->posix_bytes);
    }
}

static void mark_unknown(struct summary *summary, bool is_by_imports)
{
    struct access_row *posix = &summary->layers[LAYER_POSIX].row;
    struct access_row *mpiio = &summary->layers[LAYER_MPIIO].row;
    struct access_row *hdf5 = &summary->layers[LAYER_HDF5].row;
    bool lacks_posix = has_layer(summary->missed, LAYER_POSIX);
    bool lacks_mpiio = has_layer(summary->missed, LAYER_MPIIO);
    bool lacks_next = lacks_mpiio || (lacks_posix && !has_layer(summary->touched, LAYER_MPIIO));
    summary->is_labelled = !lacks_next && !is_by_imports && !both_ways(hdf5->unlabelled_bytes);
    if (!summary->is_labelled) {
        set_unknown(hdf5->raw_bytes);
        set_unknown(hdf5->metadata_bytes);
        set_unknown(hdf5->metadata_calls);
        set_unknown(hdf5->metadata_time);
        set_unknown(hdf5->unlabelled_bytes);
        hdf5->collective_metadata = UNKNOWN;
    }
    /* Other descriptors and processes may have moved the position that the calls used. */
    if (summary->file->row.flags & (FILE_INHERITED | FILE_APPENDED)) {
        set_unknown(posix->sequential);
        set_unknown(posix->consecutive);
        set_unknown(posix->extent);
        set_unknown(posix->misaligned);
    }
    if (lacks_next)
        hdf5->lower_time = UNKNOWN;
    if (lacks_posix)
        mpiio->lower_time = mpiio->sieve_bytes = mpiio->sieve_time = UNKNOWN;
    if (lacks_mpiio) {
        set_unknown(posix->for_mpiio);
        set_unknown(posix->collective_bytes);
    }
    if (has_layer(summary->missed, LAYER_HDF5))
        set_unknown(mpiio->for_hdf5);
    if (lacks_mpiio || has_layer(summary->missed, LAYER_HDF5))
        set_unknown(posix->for_hdf5);
    EACH(dataset, summary->datasets)
        mark_unknown_in_dataset(summary, dataset);
}

static int by_dataset_bytes(const void *a, const void *b)
{
    const struct dataset_row *left = a;
    const struct dataset_row *right = b;
    int order = order_of(both_ways(right->bytes), both_ways(left->bytes));
    return order ? order : strcmp(left->name.text, right->name.text);
}

static int by_site_time(const void *a, const void *b)
{
    int order = order_of(((const struct site_row *)b)->time, ((const struct site_row *)a)->time);
    return order ? order : row_compare(TABLE_SITE, a, b);
}

void summarise_together(struct summary *summary, const struct profile *profile,
                        const struct profile_file *const *files, size_t count)
{
    summary->file = files[0];
    summary->touched = summary->missed = 0;
    summary->datasets.count = summary->sites.count = summary->hints.count = 0;
    EACH_LAYER(layer) {
        summary->layers[layer].row = (struct access_row){.layer = layer};
        summary->layers[layer].shares.count = 0;
    }
    struct map slots = {0};
    bool is_by_imports = false;
    for (size_t i = 0; i < count; i++) {
        for (const struct member *member = files[i]->members;
             member < files[i]->members + files[i]->member_count; member++) {
            add_member(summary, profile, member, &slots);
            is_by_imports |= has_layer(profile->processes[member->process].by_imports, LAYER_HDF5);
        }
        summary->missed |= layers_out_of_sight(files[i]);
    }
    map_free(&slots);
    summary->missed &= ~summary->touched;
    EACH_LAYER(layer) {
        merge_shares(&summary->layers[layer]);
        weigh_balance(&summary->layers[layer]);
    }
    const struct access_row *hdf5 = &summary->layers[LAYER_HDF5].row;
    mark_unknown(summary, is_by_imports && !both_ways(hdf5->metadata_calls));
    SORT(summary->datasets, by_dataset_bytes);
    SORT(summary->sites, by_site_time);
}

void summarise(struct summary *summary, const struct profile *profile,
               const struct profile_file *file)
{
    summarise_together(summary, profile, &file, 1);
}

static int by_member_rank(const void *a, const void *b, void *profile)
{
    int order = order_of(rank_of(process_of(profile, a)), rank_of(process_of(profile, b)));
    return order
               ? order
               : order_of(((const struct member *)a)->process, ((const struct member *)b)->process);
}

struct rank_views split_by_rank(const struct profile *profile, const struct profile_file *file)
{
    struct rank_views views = {.members = allocate(file->member_count, sizeof *views.members)};
    memcpy(views.members, file->members, file->member_count * sizeof *views.members);
    qsort_r(views.members, file->member_count, sizeof *views.members, by_member_rank,
            (void *)profile);
    for (size_t i = 0; i < file->member_count; i++) {
        const struct member *member = &views.members[i];
        if (!i || rank_of(process_of(profile, member)) != rank_of(process_of(profile, member - 1)))
            APPEND(views.files,
                   (struct profile_file){file->row, file->role, file->touched, .members = member});
        struct profile_file *view = &views.files.items[views.files.count - 1];
        view->blocked |= profile->processes[member->process].blocked;
        view->member_count++;
    }
    return views;
}

void rank_views_free(struct rank_views *views)
{
    free(views->files.items);
    free(views->members);
}

void summary_free(struct summary *summary)
{
    EACH_LAYER(layer)
        free(summary->layers[layer].shares.items);
    free(summary->datasets.items);
    free(summary->sites.items);
    free(summary->hints.items);
    *summary = (struct summary){0};
}
