/* Rules on the calls that move no data: opens, flushes, seeks and locks. */
#include "advise/layer.h"
#include "base/text.h"

/* The calls that move no data, and yet have nothing to do with opening a file. */
#define NOT_OF_OPENING                                                                             \
    "*alloc* *set_size *truncate* *view *wait* *extent* *Sselect* *Scombine* *copy* fcntl* flock " \
    "*seek* *advise* readahead"

enum {
    MANY_PER_RANK = 50,
    FEW_OPENS = 8,
    SOME_FILES = 32,
    SMALL_FILE = 1 << 20,
};

static void check_synchronous_writes(const struct subject *subject)
{
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    if (!(subject->summary->file->row.flags & FILE_SYNCHRONOUS) ||
        posix->calls[WRITING] / subject->sharers < MANY_PER_RANK)
        return;
    struct finding advice = {"too-many-flushes", "synchronous", .time = posix->time[WRITING],
                             .figures = FIGURES(AS_COUNT("calls", posix->calls[WRITING])),
                             .explains = SYMPTOMS};
    add_advice(subject, site_causing_most_calls(subject, WRITING), advice);
}

/* netCDF-4 leaves the loading of a variable's metadata to the first read or write after an open.
 * The layer below sees that as calls that move no data. */
static uint64_t deferred_opening_time(const struct subject *subject)
{
    enum layer below = subject->top;
    while (below > LAYER_POSIX && !has_layer(subject->seen, --below))
        continue;
    if (below == LAYER_POSIX)
        return 0;
    uint64_t time = 0;
    EACH_DATASET(row, subject->summary->datasets)
        time += row->dataset.layer == subject->top ? or_none(row->dataset.lower_time) : 0;
    time = less(time, both_ways(subject->rows[below]->time) +
                          calls_of(subject, below, NOT_OF_OPENING).time);
    return LESSER(time, subject->rows[below]->meta_time);
}

/* `time` is that of opening and closing the file, and of looking things up in it. */
static void check_opens(const struct subject *subject, uint64_t time)
{
    const struct access_row *top = subject->rows[subject->top];
    uint64_t opens = top->opens / subject->sharers;
    uint64_t deferred = deferred_opening_time(subject);
    time += deferred;
    if (opens >= FEW_OPENS) {
        bool is_read_again =
            was_advised(subject, "repeated-access") ||
            (subject->top == LAYER_POSIX && top->bytes[READING] && top->bytes[WRITING]);
        struct finding advice = {
            "too-many-opens",
            .time = time,
            .figures =
                FIGURES(AS_COUNT("opens", top->opens), AS_TEXT("layer", layer_title(subject->top)),
                        AS_COUNT("ranks", subject->sharers > 1 ? subject->sharers : 0),
                        AS_TIME("time", time), AS_FLAG("has_metadata", subject->top != LAYER_POSIX),
                        DIRECTION_FIGURE(top->bytes[WRITING] ? WRITING : READING),
                        AS_TIME("deferred", deferred > time / 20 ? deferred : 0)),
            .explains = SYMPTOMS " dataset-reopened many-* unused-objects metadata-* slow-lookups "
                                 "sieve-buffer define-mode too-many-files",
            .least_time = least_time_for(opens, MANY_PER_RANK, 0),
            .cuts_around = is_read_again ? CUTS_BYTES : CUTS_CALLS};
        add_advice(subject, opening_site(subject), advice);
    }
    if (both_ways(top->bytes) < SMALL_FILE) {
        struct finding advice = {
            "too-many-files",
            .time = subject->top == LAYER_POSIX ? total_time(top) : time,
            .figures = FIGURES(AS_BYTES("bytes", both_ways(top->bytes)),
                               DIRECTION_FIGURE(top->bytes[WRITING] ? WRITING : READING)),
            .explains = "too-many-files",
            .least_time = IF_EXPENSIVE,
            .least_files = SOME_FILES,
            .cuts_around = CUTS_CALLS,
            .is_of_the_file = true};
        /* Every line that opened the file counts it, since which was slowest varies from file to
         * file. Of the lines that opened the same files, advice.c keeps one. */
        struct opening_lines lines = opening_lines(subject);
        for (size_t i = 0; i < GREATER(lines.count, 1); i++)
            add_advice(subject, lines.items[i], advice);
    }
}

uint64_t advise_on_flushes(const struct subject *subject)
{
    const struct access_row *top = &subject->summary->layers[subject->top].row;
    const char *layer = layer_title(subject->top);
    struct call_totals flushes = calls_of(subject, subject->top, "*sync* *flush*");
    if (top->opens == UNKNOWN || top->syncs == UNKNOWN)
        return UNKNOWN;
    /* Below the layers with datasets, Darshan counts the time of a sync as that of a write. */
    bool are_among_writes =
        subject->summary->file->is_imported && has_layer(layers_with(BY_OFFSET), subject->top);
    if (!flushes.calls && !are_among_writes)
        flushes.time = part_of(top->meta_time, top->syncs, top->syncs + top->opens);
    if (top->syncs / subject->sharers >= SOME_PER_RANK) {
        struct finding advice = {
            "too-many-flushes",
            .time = are_among_writes ? top->time[WRITING] : flushes.time,
            .figures = FIGURES(AS_COUNT("flushes", top->syncs), AS_TEXT("layer", layer),
                               AS_COUNT("ranks", subject->sharers > 1 ? subject->sharers : 0),
                               AS_FLAG("is_of_a_mapping",
                                       flushes.costliest && same_text(flushes.costliest, "msync"))),
            .explains =
                "metadata-written-* read-modify-write random-access repeated-access filter-time",
            .least_time = least_time_for(top->syncs / subject->sharers, MANY_PER_RANK, 0),
            .cuts_around = CUTS_CALLS};
        add_advice(subject, flushes.site, advice);
    }
    return flushes.time;
}

static void check_flushes_and_opens(const struct subject *subject)
{
    uint64_t flushing = advise_on_flushes(subject);
    if (flushing == UNKNOWN)
        return;
    check_synchronous_writes(subject);
    check_opens(subject, less(subject->summary->layers[subject->top].row.meta_time,
                              flushing + calls_of(subject, subject->top, NOT_OF_OPENING).time));
}

static void check_seeks(const struct subject *subject)
{
    struct call_totals seeks = calls_of(subject, LAYER_POSIX, "lseek*");
    uint64_t calls = both_ways(subject->rows[LAYER_POSIX]->calls);
    if (subject->top != LAYER_POSIX || seeks.calls < MANY_CALLS || seeks.calls / 4 < calls)
        return;
    struct finding advice = {"too-many-seeks", .time = seeks.time,
                             .figures =
                                 FIGURES(AS_COUNT("seeks", seeks.calls), AS_COUNT("calls", calls),
                                         AS_TIME("time", seeks.time)),
                             .explains = "small-requests", .least_time = MILLISECONDS(20)};
    add_advice(subject, data_site(subject, NULL, DIRECTIONS), advice);
}

/* A lock that another process holds keeps the caller asleep. */
static void check_locks(const struct subject *subject)
{
    struct call_totals locks = calls_of(subject, LAYER_POSIX, "fcntl* flock");
    struct finding advice = {"lock-waits", .time = locks.time, .payoff = PAYS_IF_CALLS_WAIT,
                             .figures = FIGURES(COST_FIGURES(locks)), .least_time = IF_EXPENSIVE};
    if (locks.time)
        add_advice(subject, locks.site ? locks.site : data_site(subject, NULL, DIRECTIONS), advice);
}

void advise_on_other_calls(const struct subject *subject)
{
    check_flushes_and_opens(subject);
    check_seeks(subject);
    check_locks(subject);
}
