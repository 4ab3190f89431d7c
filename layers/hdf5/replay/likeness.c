/* What a dataset's made-up values have to be like, going by the log's counters.
 *
 * The log has the bytes that went into a dataset's filters and came out of them. The noise that
 * gives the same ratio is found by bisection: a sample of made-up values is shuffled and deflated
 * as the dataset's chunks were. Any other filter is taken to do as well as deflate.
 *
 * Where the filters took long, two textures are mixed so that the values take as long here. */
#include "base/text.h"
#include "layers/hdf5/flags.h"
#include "layers/hdf5/replay/replay.h"
#include "model/shapes.h"
#include "replay/player/values.h"

#include <zlib.h>

enum {
    SAMPLE = 64 << 10,
    RATIO_STEPS = 64, /* ratios that differ by less than one part in so many count as the same */
    WORTH_TIMING = 5 * 1000 * 1000, /* nanoseconds in a dataset's filters */
};

struct hdf5_notes {
    struct map files;    /* those whose datasets have been looked at */
    struct map datasets; /* from a file and a name, to an index into `contents` */
    ARRAY(struct contents) contents;
};

struct compression {
    uint64_t size;
    uint64_t is_float;
    uint64_t shuffles;
    uint64_t level;
    uint64_t sample;
    uint64_t packed; /* the bytes that the sample should come to */
};

/* What a dataset's filters did in the job. */
struct filtering {
    uint64_t unfiltered[DIRECTIONS];
    uint64_t filtered;
    uint64_t time;
};

/* What became of a sample. */
struct sample_result {
    uint64_t packed;
    uint64_t time[DIRECTIONS];
};

static struct sample_result try_sample(const struct compression *compression, uint64_t noise,
                                       uint64_t spread)
{
    size_t bytes = compression->sample;
    size_t count = bytes / compression->size;
    uLongf packed = compressBound(bytes);
    uLongf unpacked = bytes;
    uint8_t *values = allocate(2 * bytes + packed, 1);
    uint8_t *shuffled = values + bytes;
    make_values(values, bytes,
                (struct values){compression->size, 0, compression->is_float, {{{noise, spread}}}});
    uint64_t start = sys_clock(CLOCK_THREAD_CPUTIME_ID);
    for (size_t place = 0; compression->shuffles && place < compression->size; place++) {
        for (size_t i = 0; i < count; i++)
            shuffled[place * count + i] = values[i * compression->size + place];
    }
    uint64_t shuffling = sys_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    compress2(shuffled + bytes, &packed, compression->shuffles ? shuffled : values, bytes,
              (int)compression->level);
    uint64_t middle = sys_clock(CLOCK_THREAD_CPUTIME_ID);
    uncompress(values, &unpacked, shuffled + bytes, packed);
    free(values);
    return (struct sample_result){
        packed, {sys_clock(CLOCK_THREAD_CPUTIME_ID) - middle + shuffling, middle - start}};
}

/* The noise that gives the sample's size with one spread. */
struct fitted_texture {
    uint64_t noise;
    struct sample_result outcome;
};

/* The answers are kept for as long as the command runs. They depend on a clock, and all the replays
 * that are compared must have the same values. */
static struct fitted_texture texture_for(const struct compression *compression, uint64_t spread)
{
    static struct map slots;
    static ARRAY(struct fitted_texture) known;
    size_t slot =
        map_intern(&slots, hash_bytes(spread, compression, sizeof *compression), "", known.count);
    if (slot < known.count)
        return known.items[slot];
    uint64_t least = 1;
    uint64_t most =
        8 * (spread > SPREAD_AS_CHOICES ? spread : value_size(compression->size)) * NOISE_PER_BIT;
    while (least + least / RATIO_STEPS / 2 < most) {
        uint64_t middle = (least + most) / 2;
        if (try_sample(compression, middle, spread).packed < compression->packed)
            least = middle + 1;
        else
            most = middle;
    }
    APPEND(known, (struct fitted_texture){least, try_sample(compression, least, spread)});
    return known.items[slot];
}

/* The time that the filters would have taken on values of this texture. 0 if those do not compress
 * as the job's did. */
static double time_with(const struct fitted_texture *texture, const struct compression *compression,
                        const struct filtering *filtering)
{
    uint64_t slack = compression->packed / 20;
    double time = 0;
    if (texture->outcome.packed + slack < compression->packed ||
        texture->outcome.packed > compression->packed + slack)
        return 0;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        time += (double)texture->outcome.time[direction] / (double)compression->sample *
                (double)filtering->unfiltered[direction];
    return time;
}

/* Mixes the slowest texture that is faster than the job's values with the fastest that is slower.
 */
static struct mixture mixture_for(const struct compression *compression,
                                  const struct filtering *filtering)
{
    struct mixture mixture = {{{texture_for(compression, SPREAD_IN_LOWEST_BITS).noise}}};
    double wanted = (double)filtering->time;
    double times[2] = {0};
    for (uint64_t spread = 0;
         filtering->time >= WORTH_TIMING && spread <= value_size(compression->size); spread++) {
        struct fitted_texture texture = texture_for(compression, spread);
        double time = time_with(&texture, compression, filtering);
        bool is_slower = time > wanted;
        if (is_slower ? times[1] == 0 || time < times[1] : time > times[0]) {
            times[is_slower] = time;
            mixture.textures[is_slower] = (struct texture){texture.noise, spread};
        }
    }
    if (times[1] > 0)
        mixture.second_share =
            times[0] > 0 ? (uint64_t)(WHOLE_MIXTURE * (wanted - times[0]) / (times[1] - times[0]))
                         : WHOLE_MIXTURE;
    return mixture;
}

/* Sizes that are nearly the same become the same, so that one search serves many datasets. */
static uint64_t rounded_size(uint64_t size)
{
    uint64_t step = 1;
    while (size / step >= 2 * (uint64_t)RATIO_STEPS)
        step *= 2;
    return size / step * step + step / 2;
}

/* A chunk that is still in the cache when its file is closed is counted only for the file. */
static struct filtering filtering_of(const struct hdf5_dataset_row *row,
                                     const struct hdf5_row *file)
{
    if (!or_none(both_ways(row->unfiltered_bytes)))
        return (struct filtering){{0, or_none(file->unfiltered_bytes[WRITING])},
                                  or_none(file->filtered_bytes[WRITING]),
                                  or_none(file->flush_filter_time)};
    return (struct filtering){{row->unfiltered_bytes[READING], row->unfiltered_bytes[WRITING]},
                              or_none(both_ways(row->filtered_bytes)),
                              or_none(row->filter_time)};
}

/* How full of values the chunks were as they passed the filters. The rest of a chunk is fill, of
 * which the replay's chunks will have as much. */
static double fullness_of(const struct hdf5_dataset_row *row, uint64_t element_size)
{
    struct shape array = shape_from(row->dataset.shape.text);
    struct shape chunk = shape_from(row->dataset.chunk_shape.text);
    if (!array.rank || array.rank != chunk.rank)
        return 1;
    double whole = (double)chunks_under(&array, &chunk) * (double)shape_volume(&chunk);
    double fullness = (double)shape_volume(&array) / whole;
    double passes = (double)or_none(row->unfiltered_bytes[WRITING]) / (double)element_size / whole;
    /* A new chunk that is written again and again fills up in between. */
    bool fills_up = (row->flags & DATASET_CREATED) && or_none(row->rewrites) && passes > 1;
    return fills_up ? fullness * passes / (2 * passes - 1) : fullness;
}

static double ratio_of(const struct hdf5_dataset_row *row, const struct filtering *filtering,
                       uint64_t element_size)
{
    if (!both_ways(filtering->unfiltered))
        return 1;
    double whole = (double)filtering->filtered / (double)both_ways(filtering->unfiltered);
    double fullness = fullness_of(row, element_size);
    /* What deflate makes of a constant, at its fast levels and at its others. */
    double of_fill = or_none(row->deflate_level) < 4 ? 0.0044 : 0.001;
    double ratio = (whole - of_fill * (1 - fullness)) / fullness;
    return ratio > 0 ? LESSER(ratio, 1) : whole;
}

static struct contents contents_in(const struct hdf5_dataset_row *row, const struct hdf5_row *file)
{
    const struct dataset_row *dataset = &row->dataset;
    uint64_t size = LESSER(number_after(dataset->file_type.text, ""), UINT32_MAX);
    struct contents contents = {{.stored_size = size}, 1};
    contents.shape = dataset->shape.text;
    contents.selection =
        row->selection[dataset->time[READING] > dataset->time[WRITING] ? READING : WRITING].text;
    contents.is_unstored = !both_ways(row->raw_bytes) && !both_ways(file->unlabelled_bytes);
    uint64_t elements = size ? or_none(both_ways(dataset->stored_bytes)) / size : 0;
    if (elements)
        contents.likeness.variable_length = or_none(both_ways(row->variable_bytes)) / elements;
    if (!(row->flags & DATASET_FILTERED) || !size)
        return contents;
    struct filtering filtering = filtering_of(row, file);
    contents.ratio = ratio_of(row, &filtering, size);
    uint64_t chunk = or_none(dataset->chunk_bytes);
    struct compression compression = {size, ends_with(dataset->file_type.text, " float"),
                                      strstr(dataset->filters.text, "shuffle") != NULL,
                                      LESSER(GREATER(or_none(row->deflate_level), 1), 9),
                                      chunk ? LESSER(chunk, SAMPLE) : SAMPLE};
    compression.packed = rounded_size((uint64_t)((double)compression.sample * contents.ratio));
    contents.likeness.mixture = mixture_for(&compression, &filtering);
    return contents;
}

static void look_at_file(struct hdf5_notes *notes, const struct profile *profile,
                         const struct profile_file *file)
{
    struct summary summary = {0};
    summarise(&summary, profile, file);
    EACH_DATASET(row, summary.datasets) {
        if (row->dataset.layer != LAYER_HDF5)
            continue;
        map_intern(&notes->datasets, (uintptr_t)file, row->dataset.name.text,
                   notes->contents.count);
        APPEND(notes->contents,
               contents_in(&row->hdf5_dataset, &summary.layers[LAYER_HDF5].own.hdf5));
    }
    summary_free(&summary);
    map_intern(&notes->files, (uintptr_t)file, "", 0);
}

struct contents contents_of(struct recording *recording, size_t object)
{
    const struct object *dataset = &recording->objects.items[object];
    const struct profile_file *file = recording->paths.items[dataset->path].file;
    if (!recording->notes[LAYER_HDF5])
        recording->notes[LAYER_HDF5] = allocate(1, sizeof(struct hdf5_notes));
    struct hdf5_notes *notes = recording->notes[LAYER_HDF5];
    if (map_get(&notes->files, (uintptr_t)file, "") == MAP_ABSENT)
        look_at_file(notes, &recording->analysis->profile, file);
    size_t index = map_get(&notes->datasets, (uintptr_t)file, dataset->name);
    return index < notes->contents.count ? notes->contents.items[index]
                                         : (struct contents){.ratio = 1};
}

void release_contents(void *notes)
{
    struct hdf5_notes *own = notes;
    map_free(&own->files);
    map_free(&own->datasets);
    free(own->contents.items);
    free(own);
}
