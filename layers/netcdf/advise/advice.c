/* Rules on classic files, which netCDF and PnetCDF lay out themselves, and on netCDF's own work. */
#include "layers/netcdf/advise/rules.h"
#include "model/names.h"
#include "model/shapes.h"

#define LEAST_TIME MILLISECONDS(20)

enum {
    LEAST_HEADER_ROOM = 64 << 10,
    WORTH_NOT_FILLING = 64 << 10,
    WORTH_SAVING = 4 << 20,
    WASTE = 4,
    MANY_DEFINITIONS = 20,
    MANY_UNBUFFERED = 1000,
    SLOW_INQUIRY = 20000, /* nanoseconds */
};

/* PnetCDF took the room from the one hint until 1.13, when the other no longer padded each
 * variable. */
static const char *header_hint(const struct subject *subject)
{
    return matches_any("1.?.* 1.10.* 1.11.* 1.12.*", ' ',
                       subject->libraries.versions[LAYER_PNETCDF])
               ? "nc_header_align_size"
               : "nc_var_align_size";
}

/* How often each rank left define mode. A close ends it too. */
static uint64_t define_rounds(const struct subject *subject, enum layer layer)
{
    uint64_t calls = GREATER(calls_of(subject, layer, "*enddef").calls,
                             calls_of(subject, layer, "*redef").calls);
    return GREATER(calls / subject->sharers, 1);
}

static void check_define_mode(const struct subject *subject, enum layer layer)
{
    uint64_t rounds = define_rounds(subject, layer);
    if (rounds < MANY_DEFINITIONS || was_advised(subject, "define-mode"))
        return;
    struct finding advice = {"define-mode", .time = calls_of(subject, layer, "*enddef *redef").time,
                             .figures = FIGURES(AS_COUNT("rounds", rounds)),
                             .explains = SYMPTOMS " many-attributes metadata-*",
                             .least_time = LEAST_TIME};
    add_advice(subject, calls_of(subject, layer, "*enddef").site, advice);
}

static void check_header(const struct subject *subject, enum layer layer)
{
    const struct netcdf_row *netcdf = netcdf_in(subject->summary, layer);
    uint64_t moved = or_none(netcdf->moved_bytes[WRITING]);
    if (!moved) {
        check_define_mode(subject, layer);
        return;
    }
    uint64_t rounds = define_rounds(subject, layer);
    /* A header that grows steadily ends at twice its mean. The room is twice that again. */
    uint64_t room = power_of_two_from(
        GREATER(4 * or_none(netcdf->header_bytes[WRITING]) / rounds, LEAST_HEADER_ROOM));
    struct call_totals ends = calls_of(subject, layer, "*enddef *close");
    struct finding advice = {
        "header-growth", .time = ends.time,
        .figures = FIGURES(AS_TEXT("function", ends.costliest), AS_BYTES("moved", moved),
                           AS_COUNT("rounds", rounds), AS_BYTES("header_room", room)),
        .explains =
            SYMPTOMS " read-modify-write independent-* collective-not-aggregated many-attributes "
                     "too-many-opens"};
    /* The room that a call asks for is counted from the header's present end. */
    uint64_t requests = or_none(netcdf->reservations) / subject->sharers;
    add_figures(subject->texts, &advice,
                FIGURES(AS_COUNT("requests_for_room", requests),
                        AS_FLAG("adds_variables",
                                rounds > 2 && subject->summary->datasets.count > rounds / 2)));
    if (requests > 1) {
        advice.cause = "asked-again";
    } else if (layer == LAYER_PNETCDF) {
        uint64_t written = subject->rows[LAYER_POSIX]->bytes[WRITING];
        advice.hints =
            (struct hint_change){{header_hint(subject), number_text(subject->texts, room)}};
        advice.forecast =
            (struct forecast){"bytes_written", LAYER_POSIX, written, less(written, moved)};
    }
    add_advice(subject, ends.site, advice);
}

static void check_fill(const struct subject *subject, enum layer layer)
{
    const struct netcdf_row *netcdf = netcdf_in(subject->summary, layer);
    uint64_t fill = or_none(netcdf->fill_bytes);
    uint64_t written = or_none(netcdf->stored_bytes[WRITING]);
    if (fill < WORTH_NOT_FILLING)
        return;
    /* Fixed variables are filled when they are laid out, and a record when it is first written to.
     */
    struct call_totals filling = calls_of(subject, layer, "*enddef *fill_var_rec *close");
    uint64_t early = LESSER(
        less(or_none(filling.lower_bytes), or_none(both_ways(netcdf->moved_bytes))), 2 * fill);
    uint64_t late = less(fill, early);
    uint64_t time = part_of(filling.time, early, filling.lower_bytes) +
                    part_of(netcdf->access.time[WRITING], late, late + written);
    const struct site *site = late > fill / 2 ? data_site(subject, NULL, WRITING) : filling.site;
    const char *largest = NULL;
    EACH_DATASET(row, subject->summary->datasets) {
        if (!largest && row->dataset.layer == layer &&
            row->dataset.stored_bytes[WRITING] >= fill / 2)
            largest = row->dataset.name.text;
    }
    struct finding advice = {"fill-values",
                             "classic",
                             .dataset = largest,
                             .time = time,
                             .figures =
                                 FIGURES(AS_TEXT("layer", layer_title(layer)),
                                         AS_BYTES("fill_bytes", fill), AS_BYTES("written", written),
                                         AS_FLAG("is_overwritten", written >= fill / 2)),
                             .explains = SYMPTOMS " read-modify-write",
                             .is_of_the_file = true};
    add_advice(subject, site, advice);
}

/* A chunk for calls that take one element at each index of the first dimension, as a time series
 * does. */
static const char *series_chunk(text_store *texts, const struct netcdf_variable_row *row)
{
    const char *words = row->dataset.shape.text;
    struct shape array = shape_from(words[0] == '*' ? format_in(texts, "1%s", words + 1) : words);
    struct shape box = {array.rank};
    uint64_t element = GREATER(row->record_size / shape_volume(&array), 1);
    array.lengths[0] = words[0] == '*' ? GREATER(or_none(row->records), 1) : array.lengths[0];
    for (size_t i = 0; i < box.rank; i++)
        box.lengths[i] = i ? 1 : array.lengths[0];
    struct shape chunk = chunk_for(&box, &array, element, LEAST_CHUNK);
    return shape_text(texts, &chunk);
}

/* A classic file has no chunks: what is not next to each other in a variable is far apart. */
static void check_spread(const struct subject *subject, const struct netcdf_variable_row *row,
                         enum direction direction)
{
    text_store *texts = subject->texts;
    const struct dataset_row *variable = &row->dataset;
    uint64_t calls = variable->calls[direction];
    uint64_t asked = variable->stored_bytes[direction];
    uint64_t pieces = or_none(variable->lower_calls[LAYER_POSIX][direction]);
    uint64_t moved = or_none(variable->lower_bytes[LAYER_POSIX][direction]);
    if (!calls || pieces / calls < WASTE || pieces < MANY_CALLS || !or_none(row->record_size) ||
        asked == UNKNOWN || (moved / WASTE < asked && asked / pieces > 1024) ||
        was_advised(subject, "fill-values"))
        return;
    struct finding advice = {.dataset = variable->name.text,
                             .time = variable->time[direction],
                             .figures =
                                 FIGURES(AS_BYTES("asked", asked), AS_BYTES("moved", moved),
                                         AS_COUNT("pieces", pieces),
                                         AS_TEXT("layer", layer_title((enum layer)variable->layer)),
                                         DIRECTION_FIGURE(direction)),
                             .explains = SYMPTOMS};
    uint64_t records = asked / row->record_size;
    if ((row->flags & VARIABLE_HAS_RECORDS) && records >= WASTE * calls && pieces <= 2 * records) {
        advice.id = "record-variables";
        add_figures(texts, &advice, FIGURES(AS_BYTES("record_size", row->record_size)));
    } else if (variable->layer == LAYER_NETCDF && moved / WASTE >= asked &&
               strchr(variable->shape.text, 'x')) {
        advice.id = "strided-access";
        advice.cause = "classic-rows";
        advice.least_time = least_time_for(moved, WORTH_SAVING, 0);
        add_figures(texts, &advice,
                    FIGURES(AS_TEXT("shape", variable->shape.text),
                            AS_TEXT("new_chunk_shape", series_chunk(texts, row))));
    } else {
        return;
    }
    add_advice(subject, data_site(subject, variable->name.text, direction), advice);
}

/* The rules on netCDF's own time. Where it has HDF5 do the work, that layer's rules apply. */
static void check_work(const struct subject *subject, const struct netcdf_variable_row *row,
                       bool is_classic)
{
    const struct dataset_row *variable = &row->dataset;
    uint64_t time = both_ways(variable->time);
    uint64_t calls = both_ways(variable->calls);
    uint64_t own = less(time, variable->lower_time);
    const struct site *site = data_site(subject, variable->name.text, DIRECTIONS);
    bool is_by_element =
        is_classic || or_none(both_ways(variable->lower_calls[LAYER_HDF5])) >= 16 * calls;
    if (or_none(row->strided_time) > time / 2 && is_by_element &&
        both_ways(variable->stored_bytes) / GREATER(row->strided_calls, 1) >= 256) {
        struct finding advice = {"strided-access",
                                 "by-element",
                                 .dataset = variable->name.text,
                                 .time = row->strided_time,
                                 .figures = FIGURES(AS_COUNT("calls", row->strided_calls),
                                                    AS_TIME("time", row->strided_time)),
                                 .explains = SYMPTOMS,
                                 .least_time = MILLISECONDS(10)};
        add_advice(subject, site, advice);
    } else if (!is_classic && own > time / 2 &&
               !same_text(variable->memory_type.text, variable->file_type.text) &&
               both_ways(variable->bytes) / calls >= 64 << 10) {
        struct finding advice = {"type-conversion",
                                 "netcdf",
                                 .dataset = variable->name.text,
                                 .time = own,
                                 .figures =
                                     FIGURES(AS_TIME("time", own), AS_TIME("whole_time", time),
                                             AS_TEXT("memory_type", variable->memory_type.text),
                                             AS_TEXT("file_type", variable->file_type.text)),
                                 .least_time = LEAST_TIME};
        add_advice(subject, site, advice);
    }
}

void advise_on_classic_file(const struct subject *subject, enum layer layer)
{
    check_header(subject, layer);
    check_fill(subject, layer);
    EACH_DATASET(row, subject->summary->datasets) {
        /* What ranks leave to MPI-IO in pieces has that layer's rules. */
        bool is_own =
            row->dataset.layer == layer && (layer == LAYER_NETCDF || subject->sharers == 1);
        for (enum direction direction = 0; is_own && direction < DIRECTIONS; direction++) {
            if (or_none(row->netcdf_variable.strided_time) <= row->dataset.time[direction] / 2)
                check_spread(subject, &row->netcdf_variable, direction);
        }
    }
}

static void check_buffering(const struct subject *subject, const struct netcdf_row *netcdf)
{
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    if (!(netcdf->mode & MODE_SHARED) || both_ways(posix->calls) < MANY_UNBUFFERED)
        return;
    struct finding advice = {"too-many-flushes",
                             "unbuffered",
                             .time = total_time(posix),
                             .figures = FIGURES(AS_COUNT("calls", both_ways(netcdf->access.calls)),
                                                AS_COUNT("system_calls", both_ways(posix->calls))),
                             .explains = SYMPTOMS,
                             .is_of_the_file = true};
    add_advice(subject, data_site(subject, NULL, DIRECTIONS), advice);
}

static void check_inquiries(const struct subject *subject)
{
    struct call_totals lengths = calls_of(subject, LAYER_NETCDF, "nc_inq_dim*");
    if (lengths.calls < MANY_CALLS || !each_computed_for(subject, &lengths, SLOW_INQUIRY))
        return;
    struct finding advice = {"slow-lookups",
                             "dimensions",
                             .time = lengths.time,
                             .figures = FIGURES(COST_FIGURES(lengths)),
                             .explains = "small-requests dataset-reopened",
                             .least_time = LEAST_TIME};
    add_advice(subject, lengths.site, advice);
}

/* Where netCDF was built without <sys/xattr.h>, it has a shell run getfattr to learn whether an
 * HDF5 file is a DAOS container. CMake's builds of 4.9.3 never find that header. */
static void check_getfattr(const struct subject *subject)
{
    if (!job_has_run(subject, "getfattr "))
        return;
    const struct site *site = call_site(subject, "nc_*open* nc_*create*", NULL);
    uint64_t time = site ? blocked_in_library(subject, site) : 0;
    if (!time)
        return;
    struct finding advice = {"slow-lookups", "getfattr", .time = time,
                             .figures = FIGURES(AS_TIME("time", time),
                                                AS_COUNT("calls", site->other_calls),
                                                AS_FLAG("needs_no_new_code", true)),
                             .least_time = MILLISECONDS(1)};
    add_advice(subject, site, advice);
}

static void advise_on_file(const struct subject *subject)
{
    const struct netcdf_row *netcdf = netcdf_in(subject->summary, LAYER_NETCDF);
    bool is_classic = netcdf->storage & (STORED_IN_PAGES | STORED_IN_MEMORY);
    if (netcdf->storage & STORED_IN_PAGES)
        advise_on_classic_file(subject, LAYER_NETCDF);
    else if (netcdf->storage & STORED_BY_HDF5)
        check_header(subject, LAYER_NETCDF);
    EACH_DATASET(row, subject->summary->datasets) {
        if (row->dataset.layer == LAYER_NETCDF && both_ways(row->dataset.calls) &&
            !(netcdf->storage & STORED_BY_PNETCDF))
            check_work(subject, &row->netcdf_variable, is_classic);
    }
    check_buffering(subject, netcdf);
    check_inquiries(subject);
    check_getfattr(subject);
}

const struct layer_advice netcdf_advice = {.advise = advise_on_file, .python_binding = "netCDF4"};
