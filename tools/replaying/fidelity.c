#include "tools/replaying/fidelity.h"

#include "base/text.h"
#include "tools/render/words.h"
#include "views/failures.h"

enum {
    MOST_NAMED = 8
};

/* Sums over a job's data files. */
struct totals {
    uint64_t calls[LAYERS][DIRECTIONS];
    uint64_t bytes[LAYERS][DIRECTIONS];
    uint64_t time[LAYERS]; /* each layer's own */
    uint64_t replayed_time;
    uint64_t all_time;
    uint64_t time_elsewhere; /* on datasets that have their contents in other files */
};

static struct totals totals_of(const struct profile *profile)
{
    struct totals totals = {0};
    struct summary summary = {0};
    EACH(file, profile->files) {
        if (!file_is_timed(file))
            continue;
        summarise(&summary, profile, file);
        EACH_DATASET(row, summary.datasets) {
            if (has_layer(layers_with(REPLAYED), (enum layer)row->dataset.layer) &&
                matches_any("virtual external", ' ', row->dataset.layout.text))
                totals.time_elsewhere +=
                    or_none(both_ways(row->dataset.time)) + or_none(row->dataset.meta_time);
        }
        EACH_LAYER(layer) {
            const struct access_row *row = &summary.layers[layer].row;
            uint64_t time = or_none(file_totals_at(file, layer)->own_time);
            if (!has_layer(file->touched, layer) ||
                (file->role != ROLE_DATA && layer == LAYER_POSIX))
                continue;
            for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
                totals.calls[layer][direction] =
                    known_sum(totals.calls[layer][direction], row->calls[direction]);
                totals.bytes[layer][direction] =
                    known_sum(totals.bytes[layer][direction], row->bytes[direction]);
            }
            totals.time[layer] += time;
            totals.all_time += time;
            totals.replayed_time += has_layer(layers_with(REPLAYED), layer) ? time : 0;
        }
    }
    summary_free(&summary);
    return totals;
}

static void print_row(FILE *stream, const char *label, const char *(*words)(text_store *, uint64_t),
                      uint64_t recorded, uint64_t replayed)
{
    LOCAL_TEXTS(texts);
    const char *difference = "";
    if (!recorded && !replayed)
        return;
    if (recorded == replayed && recorded != UNKNOWN)
        difference = "equal";
    else if (recorded && known_sum(recorded, replayed) != UNKNOWN)
        difference = format_in(texts, "%+.1f%%", 100 * ((double)replayed / (double)recorded - 1));
    fprintf(stream, "%-22s%12s%12s%10s\n", label, words(texts, recorded), words(texts, replayed),
            difference);
}

void print_fidelity(FILE *stream, const struct analysis *job, const struct analysis *replay)
{
    LOCAL_TEXTS(texts);
    struct totals recorded = totals_of(&job->profile);
    struct totals replayed = totals_of(&replay->profile);
    fprintf(stream, "%22s%12s%12s\n", "", "job", "replay");
    EACH_LAYER_DOWNWARDS(layer) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            if (!has_layer(layers_with(REPLAYED), layer))
                continue;
            const char *title = layer_title(layer);
            print_row(
                stream, format_in(texts, "%s %s", title, direction == READING ? "reads" : "writes"),
                count_text, recorded.calls[layer][direction], replayed.calls[layer][direction]);
            print_row(
                stream,
                format_in(texts, "%s bytes %s", title, direction == READING ? "read" : "written"),
                size_text, recorded.bytes[layer][direction], replayed.bytes[layer][direction]);
        }
    }
    print_row(stream, "time in these layers", time_text, recorded.replayed_time,
              replayed.replayed_time);
}

static void add_stops(text_store *gaps, const struct recording *recording, uint64_t all_time)
{
    LOCAL_TEXTS(texts);
    const struct analysis *job = recording->analysis;
    struct recording_row total = {0};
    uint64_t first_stop = UNKNOWN;
    EACH(process, job->log.processes) {
        struct recording_row row;
        struct reader rows = rows_of_table(process, TABLE_RECORDING);
        if (!next_process_row(&rows, TABLE_RECORDING, &row))
            continue;
        total.calls += row.calls;
        total.unrecorded_calls += row.unrecorded_calls;
        total.unrecorded_time += row.unrecorded_time;
        uint64_t stop = less(process->row.started + row.stopped, job->profile.participants.started);
        if (row.stopped && stop < first_stop) {
            first_stop = stop;
            total.limit = row.limit;
        }
    }
    if (first_stop != UNKNOWN)
        format_in(gaps,
                  "Only the job's first %s of %s can be replayed: a recording reached its limit of "
                  "%s there. It has %s, and lacks %s, which took %s of the time in I/O. "
                  "`ioledger run --record-limit` raises the limit.",
                  time_text(texts, first_stop),
                  time_text(texts, job->profile.participants.duration),
                  size_text(texts, total.limit), counted(texts, total.calls, "call", "calls"),
                  count_text(texts, total.unrecorded_calls),
                  percent_text(texts, total.unrecorded_time, all_time));
    else if (total.unrecorded_calls)
        format_in(gaps, "The recording lacks %s that signal handlers made.",
                  counted(texts, total.unrecorded_calls, "call", "calls"));
    if (!participants_is_complete(&job->profile.participants))
        format_in(gaps, "The job was cut short, and the replay ends at the last call that all its "
                        "ranks had made.");
}

static int by_time(const void *a, const void *b)
{
    return order_of(((const struct omission_row *)b)->time, ((const struct omission_row *)a)->time);
}

static void add_omissions(text_store *gaps, const struct log *log, uint64_t all_time,
                          uint64_t least)
{
    LOCAL_TEXTS(texts);
    ARRAY(struct omission_row) sums = {0};
    struct map slots = {0};
    uint64_t total = 0;
    EACH(process, log->processes) {
        struct omission_row row;
        for (struct reader rows = rows_of_table(process, TABLE_OMISSION);
             next_process_row(&rows, TABLE_OMISSION, &row);) {
            size_t slot = map_intern(&slots, 0, row.function.text, sums.count);
            struct omission_row *sum = ITEM_AT(sums, slot);
            *sum = (struct omission_row){row.layer, row.function, sum->calls + row.calls,
                                         sum->time + row.time};
            total += row.time;
        }
    }
    SORT(sums, by_time);
    const char *list = "";
    for (size_t i = 0; i < LESSER(sums.count, MOST_NAMED); i++)
        list = format_in(texts, "%s%s%s (%s, %s)", list, i ? ", " : "", sums.items[i].function.text,
                         counted(texts, sums.items[i].calls, "call", "calls"),
                         percent_text(texts, sums.items[i].time, all_time));
    if (sums.count > MOST_NAMED)
        list = format_in(texts, "%s, and %zu more", list, sums.count - MOST_NAMED);
    if (sums.count && total >= least)
        format_in(
            gaps,
            "Calls that failed in the job or cannot be replayed took %s of its time in I/O: %s.",
            percent_text(texts, total, all_time), list);
    map_free(&slots);
    free(sums.items);
}

struct unreplayed unreplayed_in(const struct analysis *job)
{
    struct totals totals = totals_of(&job->profile);
    uint64_t omitted = 0;
    EACH(process, job->log.processes) {
        struct omission_row row;
        for (struct reader rows = rows_of_table(process, TABLE_OMISSION);
             next_process_row(&rows, TABLE_OMISSION, &row);)
            omitted += row.time;
    }
    double replayed = (double)GREATER(less(totals.replayed_time, omitted), 1);
    return (struct unreplayed){(double)(totals.all_time - totals.replayed_time) / replayed,
                               (double)omitted / replayed};
}

uint64_t failed_calls_of(const struct analysis *replay)
{
    struct report report = whole_report(replay);
    failure_list failures = failures_in(&report);
    uint64_t calls = 0;
    EACH(failure, failures)
        calls += failure->site.path->count ? failure->calls : 0;
    free(failures.items);
    return calls;
}

/* Only calls that succeeded are recorded. A failure that has a site is of the replayer's own call,
 * and not of one that a library made inside it. */
static void add_failures(text_store *gaps, const struct analysis *replay)
{
    LOCAL_TEXTS(texts);
    struct report report = whole_report(replay);
    failure_list failures = failures_in(&report);
    size_t named = 0;
    EACH(failure, failures) {
        if (failure->site.path->count && named++ < MOST_NAMED)
            format_in(gaps, "In the replay, %s.", failure_text(texts, failure));
    }
    free(failures.items);
}

text_store replay_gaps(const struct recording *recording, const struct analysis *replay,
                       uint64_t repeats, unsigned least_percent)
{
    LOCAL_TEXTS(texts);
    const struct analysis *job = recording->analysis;
    struct totals totals = totals_of(&job->profile);
    uint64_t least = totals.all_time / 100 * least_percent;
    text_store gaps = {0};
    bool is_shortened = false;
    EACH(stream, recording->streams)
        is_shortened |= stream->is_cut_off;
    if (repeats && is_shortened)
        format_in(&gaps, "The replay stops after %s of the main loop.",
                  counted(texts, repeats, "repeat", "repeats"));
    else if (repeats)
        format_in(&gaps, "The recording has no loop of more than %s, so all of it is replayed.",
                  counted(texts, repeats, "repeat", "repeats"));
    add_stops(&gaps, recording, totals.all_time);
    add_omissions(&gaps, &job->log, totals.all_time, least);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!has_layer(layers_with(REPLAYED), layer) && totals.time[layer] > least)
            format_in(&gaps,
                      "%s is replayed as the calls that it made. Its own work took another %s, "
                      "or %s of the job's time in I/O.",
                      layer_title(layer), time_text(texts, totals.time[layer]),
                      percent_text(texts, totals.time[layer], totals.all_time));
    }
    if (totals.time_elsewhere > least)
        format_in(&gaps,
                  "Virtual datasets and those with external storage are replayed as ordinary ones. "
                  "Calls on them took %s of the job's time in I/O.",
                  percent_text(texts, totals.time_elsewhere, totals.all_time));
    add_failures(&gaps, replay);
    if (!validation_is_clean(&job->validation))
        format_in(
            &gaps,
            "Some of the job's I/O was not seen, and so is not replayed: see `ioledger check`.");
    if (!validation_is_clean(&replay->validation))
        format_in(&gaps,
                  "Some of the replay's own I/O was not counted, so its figures are too low.");
    return gaps;
}
