/* Rules on the size, order and number of a file's reads and writes, at whichever layer the program
 * made them. */
#include "advise/layer.h"
#include "base/text.h"
#include "model/names.h"
#include "model/shapes.h"

enum {
    SMALL_REQUEST = 10 << 10,
    SMALL_CLASSES = 3, /* up to that size */
    LARGE_REQUEST = 1 << 20,
    SEVERAL_FILES = 8,
};

static uint64_t small_calls(const struct access_row *row, enum direction direction)
{
    uint64_t calls = 0;
    for (unsigned i = 0; i < SMALL_CLASSES; i++)
        calls += row->sizes[direction][i];
    return calls;
}

/* A library's metadata is small and scattered by nature, and has rules of its own. */
static uint64_t metadata_calls(const struct subject *subject, enum direction direction)
{
    return or_none(overhead_calls(subject, direction));
}

/* The small calls of one line, or of several that each make few. */
struct small_calls {
    uint64_t calls;
    uint64_t bytes;
    uint64_t time;
    uint64_t sites;
    uint64_t lines;
    const struct site *busiest;
};

static void add_small_calls(struct small_calls *total, struct small_calls more,
                            enum direction direction)
{
    if (!total->busiest ||
        more.busiest->row.calls[direction] > total->busiest->row.calls[direction])
        total->busiest = more.busiest;
    total->calls += more.calls;
    total->bytes += more.bytes;
    total->time += more.time;
    total->sites += more.sites;
    total->lines += more.lines;
}

/* The part of the time on the site's dataset that any way of asking for the data would take. */
static uint64_t unavoidable_time(const struct subject *subject, const struct site *site,
                                 uint64_t time)
{
    uint64_t unavoidable = 0;
    const struct datasets *datasets = &subject->summary->datasets;
    for (size_t i = 0; site && i < datasets->count; i++) {
        union dataset_rows row;
        if (!same_text(dataset_name_at(datasets, i), site->row.dataset.text) ||
            !dataset_at(datasets, i, &row))
            continue;
        const struct layer_advice *layer = layer_advices[row.dataset.layer];
        if (layer->unavoidable_time)
            unavoidable =
                part_of(time, layer->unavoidable_time(&row), or_none(both_ways(row.dataset.time)));
    }
    return unavoidable;
}

static uint64_t processes_moving_data(const struct profile_file *file, enum direction direction)
{
    uint64_t processes = 0;
    for (size_t i = 0; i < file->use_count; i++) {
        struct reader rows = file->uses[i].rows;
        enum table table;
        struct reader body;
        struct site_row site;
        bool has_moved = false;
        while (!has_moved && next_row(&rows, &table, &body))
            has_moved =
                table == TABLE_SITE && decode_row(body, table, &site) && site.calls[direction];
        processes += has_moved;
    }
    return processes;
}

/* One small call in each of many ranks or processes cannot be gathered. This is how many calls a
 * site may therefore make. */
static uint64_t calls_allowed_at_a_site(const struct subject *subject, enum direction direction)
{
    const struct profile_file *file = subject->summary->file;
    uint64_t for_ranks = 4 * subject->sharers;
    if (file->use_count <= for_ranks)
        return for_ranks;
    uint64_t processes = processes_moving_data(file, direction);
    return GREATER(for_ranks, processes);
}

/* Each dataset has a site of its own, so one small call on each of many is allowed too. */
static uint64_t calls_to_gather(const struct small_calls *small, uint64_t allowed_at_a_site)
{
    return less(small->calls, allowed_at_a_site * small->sites);
}

/* `spare` is the number of the calls that could be gathered. */
static void advise_on_small_calls(const struct subject *subject, const struct small_calls *small,
                                  enum direction direction, uint64_t spare)
{
    if (spare < SOME_PER_RANK)
        return;
    struct finding advice = {
        "small-requests",
        .time = small->time - unavoidable_time(subject, small->busiest, small->time),
        .figures =
            FIGURES(AS_COUNT("calls", small->calls),
                    AS_BYTES("mean_size", (small->bytes + small->calls / 2) / small->calls),
                    AS_COUNT("other_lines", small->lines - 1),
                    AS_TEXT("layer", layer_title(subject->top)), DIRECTION_FIGURE(direction)),
        .explains = "too-many-resizes",
        .least_time = least_time_for(spare, MANY_CALLS, 0),
        .cuts_around = CUTS_CALLS,
        .is_of_the_file = small->lines > 1};
    add_advice(subject, small->busiest, advice);
}

/* For a log without sites, whose sizes are only those of the whole file. */
static struct small_calls small_calls_by_size(const struct subject *subject,
                                              enum direction direction)
{
    const struct access_row *row = subject->rows[subject->top];
    uint64_t small = LESSER(small_calls(row, direction), row->calls[direction]);
    if (subject->summary->call_sites.sites.count || small < row->calls[direction] / 4 * 3)
        return (struct small_calls){0};
    /* The other calls may be large, and each mebibyte takes at least as long as a small call. */
    uint64_t work = known_sum(row->calls[direction], row->bytes[direction] / LARGE_REQUEST);
    bool are_all_small = small == row->calls[direction];
    return (struct small_calls){small, are_all_small ? row->bytes[direction] : 0,
                                part_of(row->time[direction], small, are_all_small ? small : work),
                                GREATER(subject->summary->datasets.count, 1), 1};
}

/* Each line that makes many small calls has a finding of its own. The other lines share one. */
static void check_small(const struct subject *subject, enum direction direction)
{
    const struct layer_advice *layer = layer_advices[subject->top];
    if (layer->gathered_calls && layer->gathered_calls(subject->summary, direction) >
                                     subject->rows[subject->top]->calls[direction] / 4)
        return;
    ARRAY(struct small_calls) lines = {0};
    struct map slots = {0};
    EACH(site, subject->summary->call_sites.sites) {
        uint64_t calls = site->row.calls[direction];
        if (!calls || site->row.layer != subject->top ||
            site->row.bytes[direction] / calls > SMALL_REQUEST)
            continue;
        size_t slot = map_intern(&slots, site->line, "", lines.count);
        if (slot >= lines.count)
            APPEND(lines, (struct small_calls){.lines = 1});
        /* A larger call would wait as long for the lock that another thread holds. */
        uint64_t locked_out = calls_overlap(subject) ? blocked_in_library(subject, site) : 0;
        uint64_t time =
            part_of(less(site->row.time, locked_out), calls, both_ways(site->row.calls));
        add_small_calls(&lines.items[slot],
                        (struct small_calls){calls, site->row.bytes[direction], time, 1, 0, site},
                        direction);
    }
    struct small_calls others =
        lines.count ? (struct small_calls){0} : small_calls_by_size(subject, direction);
    uint64_t allowed =
        lines.count || others.calls ? calls_allowed_at_a_site(subject, direction) : 0;
    EACH(line, lines) {
        uint64_t spare = calls_to_gather(line, allowed);
        if (spare >= MANY_CALLS)
            advise_on_small_calls(subject, line, direction, spare);
        else if (spare)
            add_small_calls(&others, *line, direction);
    }
    advise_on_small_calls(subject, &others, direction, calls_to_gather(&others, allowed));
    free(lines.items);
    map_free(&slots);
}

/* The program's calls were large, and became a small system call for each piece that they select.
 */
static void check_split(const struct subject *subject, enum direction direction)
{
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    uint64_t calls = subject->rows[subject->top]->calls[direction];
    uint64_t small = less(LESSER(small_calls(posix, direction), posix->calls[direction]),
                          metadata_calls(subject, direction));
    uint64_t pieces = 0;
    EACH_LAYER(layer) {
        if (!has_layer(subject->seen, layer) || !layer_advices[layer]->selected_pieces)
            continue;
        uint64_t selected = layer_advices[layer]->selected_pieces(subject->summary, direction);
        pieces = GREATER(pieces, selected);
    }
    if (small < MANY_CALLS + 4 * subject->sharers || small < posix->calls[direction] / 4 * 3 ||
        small < 2 * calls || pieces < 2 * calls || pieces < small / 2)
        return;
    struct finding advice = {
        "small-requests", "split",
        .time = part_of(posix->time[direction], small, posix->calls[direction]),
        .figures =
            FIGURES(AS_COUNT("calls", calls), AS_COUNT("small_calls", small),
                    AS_TEXT("layer", layer_title(subject->top)), DIRECTION_FIGURE(direction))};
    add_advice(subject, site_causing_most_calls(subject, direction), advice);
}

static void check_offsets(const struct subject *subject, enum direction direction)
{
    const struct posix_row *posix = &subject->summary->layers[LAYER_POSIX].own.posix;
    uint64_t calls = subject->rows[LAYER_POSIX]->calls[direction];
    if (calls < MANY_CALLS + 4 * subject->sharers ||
        metadata_calls(subject, direction) > calls / 4 || !or_none(posix->extent[direction]))
        return;
    /* Reads inside writes are the read-modify-write rule's. */
    if (direction == READING && was_advised(subject, "read-modify-write"))
        return;
    uint64_t mean = posix->access.bytes[direction] / calls;
    /* Darshan takes the first call after each open for one that is not sequential. */
    uint64_t firsts = subject->summary->file->is_imported
                          ? GREATER(or_none(posix->access.opens), subject->sharers)
                          : subject->sharers;
    uint64_t backwards = less(calls, known_sum(posix->access.sequential[direction], firsts));
    /* What a library does in its own order, the program cannot sort. */
    bool is_the_programs = subject->rows[subject->top]->calls[direction] >= backwards / 2;
    if (backwards >= calls / 3 && mean < LARGE_REQUEST && is_the_programs) {
        struct finding advice = {
            "random-access", .time = part_of(posix->access.time[direction], backwards, calls),
            .payoff = PAYS_IF_CALLS_WAIT,
            .figures = FIGURES(AS_COUNT("backwards", backwards), AS_COUNT("calls", calls),
                               DIRECTION_FIGURE(direction))};
        add_advice(subject, site_causing_most_calls(subject, direction), advice);
    }
}

/* Whether the program moved some dataset three times over. A file that compresses well is smaller
 * than what is written to it once. Without datasets of known size, the answer is yes. */
static bool repeats_a_dataset(const struct subject *subject, enum direction direction)
{
    bool has_sizes = false;
    EACH_DATASET(row, subject->summary->datasets) {
        struct shape shape = shape_from(row->dataset.shape.text);
        uint64_t element = number_after(row->dataset.file_type.text, "");
        if (!shape.rank || !element || !row->dataset.chunk_bytes)
            continue;
        has_sizes |= row->dataset.filters.text[0] != '\0';
        if (or_none(row->dataset.stored_bytes[direction]) / element / 3 >= shape_volume(&shape))
            return true;
    }
    return !has_sizes;
}

static void check_repetition(const struct subject *subject, enum direction direction)
{
    enum {
        WORTH_CACHING = 256 << 10
    };
    const struct access_row *top = &subject->summary->layers[subject->top].row;
    uint64_t extent = subject->summary->layers[LAYER_POSIX].own.posix.extent[direction];
    /* Only what the program itself asked for again: what a library repeats has its own rule. */
    uint64_t bytes = LESSER(subject->rows[LAYER_POSIX]->bytes[direction], top->bytes[direction]);
    /* A file that is written anew at each open, as a checkpoint is, has new contents each time. */
    uint64_t contents = direction == WRITING
                            ? known_product(extent, GREATER(top->opens / subject->sharers, 1))
                            : GREATER(extent, or_none(top->bytes[WRITING]));
    if (!extent || bytes < WORTH_CACHING || bytes / 3 < contents ||
        !repeats_a_dataset(subject, direction))
        return;
    const struct site *largest = NULL;
    EACH(site, subject->summary->call_sites.sites) {
        if (site->row.bytes[direction] > (largest ? largest->row.bytes[direction] : 0))
            largest = site;
    }
    struct finding advice = {
        "repeated-access", .time = part_of(top->time[direction], bytes - extent, bytes),
        .figures = FIGURES(AS_BYTES("bytes", bytes), AS_BYTES("extent", extent),
                           AS_COUNT("repeats", bytes / extent), DIRECTION_FIGURE(direction),
                           AS_FLAG("is_shared", subject->sharers > 1 && subject->step),
                           AS_COUNT("runs", subject->step || subject->summary->file->use_count < 3
                                                ? 0
                                                : subject->summary->file->use_count)),
        .cuts_around = CUTS_BYTES};
    add_advice(subject, largest, advice);
}

/* What does not change from file to file need be read only once. It is known by its name, or by
 * xarray reading it as it opens the files, which it does only to compare them. */
static void check_coordinates(const struct subject *subject)
{
    EACH_DATASET(row, subject->summary->datasets) {
        const struct dataset_row *dataset = &row->dataset;
        const struct site *site = dataset->layer == subject->top && dataset->calls[READING]
                                      ? data_site(subject, dataset->name.text, READING)
                                      : NULL;
        if (!site || site->row.bytes[READING] <= SMALL_REQUEST)
            continue;
        /* xarray reads a variable of one dimension for its index, whatever its options are. */
        bool is_compared = same_text(library_call_at(site), "xarray.open_mfdataset");
        if (is_compared ? !strchr(dataset->shape.text, 'x')
                        : !matches_any("lat lon latitude longitude nav_l?? XLAT XLONG", ' ',
                                       base_name(dataset->name.text)))
            continue;
        struct finding advice = {"repeated-coordinates",
                                 .dataset = site->row.dataset.text,
                                 .time = site->row.time,
                                 .figures = FIGURES(AS_BYTES("bytes", site->row.bytes[READING]),
                                                    AS_FLAG("is_compared", is_compared)),
                                 .explains = SYMPTOMS " filter-time type-conversion",
                                 .least_time = is_compared ? MILLISECONDS(20) : IF_EXPENSIVE,
                                 .least_files = SEVERAL_FILES,
                                 .cuts_around = CUTS_CALLS};
        add_advice(subject, site, advice);
    }
}

/* A program may use a file through a library, and also by itself at a lower layer. */
static struct subject at_costliest_layer(struct subject subject)
{
    const struct site *site = data_site(&subject, NULL, DIRECTIONS);
    if (site && site->row.layer < subject.top &&
        has_layer(subject.seen, (enum layer)site->row.layer) &&
        site->row.time > total_time(subject.rows[subject.top]))
        subject.top = (enum layer)site->row.layer;
    return subject;
}

void advise_on_requests(const struct subject *whole)
{
    /* With a layer above unseen, it is not known what the program asked for. */
    if (!sees_the_program(whole))
        return;
    struct subject subject = at_costliest_layer(*whole);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        check_small(&subject, direction);
        check_split(&subject, direction);
        check_offsets(&subject, direction);
        check_repetition(&subject, direction);
    }
    advise_on_other_calls(&subject);
    check_coordinates(&subject);
}
