#include "tools/render/time_words.h"

#include "model/storage.h"
#include "tools/render/json_fields.h"
#include "tools/render/words.h"

enum {
    NAMED_COSTS = 3,
    /* Parts of the run: a fifth is large, and under a twentieth is nothing to speak of. */
    LARGE_SHARE = 5,
    SMALL_SHARE = 20,
    NOTABLE_SHARE = 50, /* from a fiftieth, the time around the calls is mentioned */
};

static uint64_t duration_of(const struct overview *overview)
{
    return overview->report->profile->participants.duration;
}

/* The time around the calls cannot be told apart by file, so a choice of files leaves it out. */
static bool is_of_all_files(const struct overview *overview)
{
    return !overview->report->path_pattern && overview->report->layers == ALL_LAYERS;
}

static uint64_t delay_around_calls(const struct overview *overview)
{
    return is_of_all_files(overview) && !around_rests_on_few_samples(&overview->around)
               ? overview->around.longest
               : 0;
}

static uint64_t whole_cost(const struct overview *overview)
{
    return LESSER(
        known_sum(overview->io.held_up, delay_around_calls(overview) + time_in_faults(overview)),
        duration_of(overview));
}

static bool is_hidden_by_work(const struct overview *overview)
{
    uint64_t time = overview->io.time;
    return overview->io.held_up < time - time / 4 && time >= duration_of(overview) / SMALL_SHARE;
}

const char *hold_up_sentence(text_store *texts, const struct overview *overview)
{
    if (overview->io.missed || overview->io.held_up == UNKNOWN || !overview->io.time ||
        !overview_has_io(overview) || !is_of_all_files(overview))
        return "";
    uint64_t cost = whole_cost(overview);
    uint64_t duration = duration_of(overview);
    bool is_whole = !(overview->io.bound & BOUND_AT_LEAST) && !overview->excluded.own_time;
    /* Time that rests on few samples decides nothing, but a bound has to allow for it. */
    uint64_t doubtful = overview->around.longest - delay_around_calls(overview);
    const char *share = percent_text(texts, LESSER(cost + doubtful, duration), duration);
    if (waits_much_for_ranks(overview) && cost < overview->io.time / 2 &&
        overview->io.time >= duration / SMALL_SHARE)
        return format_in(
            texts,
            "Ranks wait for each other inside I/O calls. The I/O itself holds this program "
            "up by at most %s of its run.",
            share);
    if (cost >= duration / SMALL_SHARE)
        return format_in(
            texts, "%s holds this program up%s, by as much as %s of its run.",
            is_whole || time_in_faults(overview) > cost / 2 ? "I/O" : "The I/O that was counted",
            cost >= duration / LARGE_SHARE ? "" : " a little", share);
    if (!is_whole || or_none(overview->report->profile->participants.exit_status))
        return "";
    /* Samples do not recognise every way of preparing data. A program that moves a megabyte a
     * second may be spending its time on one, unless other work is known to hide its I/O. */
    bool may_prepare_data =
        overview->io.bytes / 1000 > duration / (NANOSECONDS / 1000) && !is_hidden_by_work(overview);
    if (overview->around.obstacle != SAMPLING_DONE ||
        cost + doubtful + overview->around.time_of_a_sample >= duration / SMALL_SHARE ||
        overview->around.not_for_io >= duration / SMALL_SHARE || may_prepare_data)
        return "The I/O calls themselves do not hold this program up.";
    return "I/O does not hold this program up.";
}

const char *overlap_sentence(text_store *texts, const struct overview *overview)
{
    uint64_t time = overview->io.time;
    uint64_t duration = duration_of(overview);
    if (overview->io.missed || time == UNKNOWN || waits_much_for_ranks(overview))
        return "";
    if (is_hidden_by_work(overview))
        return format_in(texts,
                         "Other work went on meanwhile and hid that, so the run would gain at most "
                         "%s without it.",
                         time_text(texts, overview->io.held_up));
    if (ranks_take_turns(time, overview->io.any_rank_time) &&
        overview->io.any_rank_time >= duration / SMALL_SHARE)
        return format_in(texts,
                         "That is one rank's time. The ranks took turns, and one or another was in "
                         "I/O for %s, %s of the run.",
                         time_text(texts, overview->io.any_rank_time),
                         percent_text(texts, overview->io.any_rank_time, duration));
    return "";
}

static const char *read_cache_text(text_store *texts, const struct posix_row *posix)
{
    uint64_t read = posix->access.bytes[READING];
    if (posix->storage_bytes >= read / 2)
        return NULL;
    if (!posix->storage_bytes)
        return "all reads came from the cache";
    return format_in(texts, "only %s of the %s read came from storage",
                     size_text(texts, posix->storage_bytes), size_text(texts, read));
}

static const char *write_cache_text(text_store *texts, const struct posix_row *posix)
{
    uint64_t written = posix->access.bytes[WRITING];
    if (posix->synced_bytes >= written / 2)
        return NULL;
    if (!posix->synced_bytes)
        return "no write was synced";
    return format_in(texts, "%s of the %s written was never synced",
                     size_text(texts, written - posix->synced_bytes), size_text(texts, written));
}

const char *cache_sentence(text_store *texts, const struct overview *overview)
{
    const struct summary *total = &overview->total;
    const struct posix_row *posix = &total->layers[LAYER_POSIX].own.posix;
    uint64_t bytes = both_ways(posix->access.bytes);
    if (!total->file || total->file->is_imported || overview->io.bandwidth == UNKNOWN ||
        bytes < 1 << 20)
        return "";

    /* A direction with under a tenth of the bytes does not set the bandwidth. */
    bool reads = posix->access.bytes[READING] >= bytes / 10;
    bool writes = posix->access.bytes[WRITING] >= bytes / 10;
    const char *reading = reads ? read_cache_text(texts, posix) : NULL;
    const char *writing = writes ? write_cache_text(texts, posix) : NULL;
    const char *text = "";
    if (reading || writing)
        text = format_in(texts,
                         "That bandwidth was reached with the page cache, and says little about "
                         "the storage: %s%s%s.",
                         reading ? reading : "", reading && writing ? ", and " : "",
                         writing ? writing : "");
    if (!reads || posix->storage_bytes != UNKNOWN)
        return text;

    const char *reason = "the log does not say";
    EACH(file, overview->files) {
        if ((*file)->posix.bytes[READING] && (*file)->row.file_system.text[0] &&
            !counts_fetches(&(*file)->row))
            reason = format_in(texts, "the kernel does not count that for %s",
                               (*file)->row.file_system.text);
    }
    return format_in(texts, "%s%sWhether the reads came from a cache is unknown: %s.", text,
                     text[0] ? " " : "", reason);
}

const char *mapped_text(text_store *texts, const struct posix_row *posix)
{
    if (!or_none(posix->mapped_bytes))
        return "";
    const char *text = format_in(texts, "At most %s was touched through mappings",
                                 size_text(texts, posix->mapped_bytes));
    if (posix->mapped_storage_bytes != UNKNOWN)
        text = format_in(texts, "%s, and %s came from storage for that", text,
                         posix->mapped_storage_bytes ? size_text(texts, posix->mapped_storage_bytes)
                                                     : "nothing");
    if (posix->fault_time == UNKNOWN)
        return format_in(texts, "%s. The time in page faults is unknown", text);
    return format_in(texts, "%s. Page faults took up to %s", text,
                     time_text(texts, posix->fault_time));
}

const char *mapped_sentence(text_store *texts, const struct overview *overview)
{
    const struct posix_row *posix = &overview->total.layers[LAYER_POSIX].own.posix;
    const char *text = mapped_text(texts, posix);
    uint64_t time = time_in_faults(overview);
    if (!text[0])
        return text;
    if (!time)
        return format_in(texts, "%s.", text);
    return format_in(texts, "%s%s %s of the run, beside the calls.", text,
                     time < posix->fault_time - posix->fault_time / 10 ? " in all, and"
                                                                       : ", which is",
                     percent_text(texts, time, duration_of(overview)));
}

/* Completes the sentence on the time around the calls, with what that time means for the run. */
static const char *around_share_text(text_store *texts, const struct overview *overview,
                                     uint64_t total)
{
    const struct around_io *around = &overview->around;
    uint64_t duration = duration_of(overview);
    const char *share = percent_text(texts, LESSER(around->longest, duration), duration);
    if (around->not_for_io > total / 2)
        return ". So few bytes were counted that this was probably not for I/O.";
    if (around->longest < total - total / 10 || total > duration)
        return format_in(texts, ", summed over %s and threads. That adds at most %s to the run.",
                         ranks_or_processes(&overview->report->profile->participants),
                         time_text(texts, LESSER(around->longest, duration)));
    if (around->longest > total + total / 10)
        return format_in(texts, ": %s of the run, with the waits for a processor meanwhile.",
                         share);
    return format_in(texts, ": %s of the run.", share);
}

const char *around_sentence(text_store *texts, const struct overview *overview)
{
    const struct around_io *around = &overview->around;
    uint64_t duration = duration_of(overview);
    if (!is_of_all_files(overview) || !overview->io.time ||
        overview->report->profile->participants.source)
        return "";
    struct costs costs = costs_around_calls(around);
    uint64_t ranks = GREATER(overview->report->profile->participants.ranks, 1);
    bool is_notable = GREATER(around->longest, costs.total / ranks) >= duration / NOTABLE_SHARE;
    if (around->not_for_io <= costs.total / 2 && around_rests_on_few_samples(around))
        is_notable = false;
    const char *text = "";
    for (size_t i = 0; is_notable && i < costs.count; i++) {
        if (costs.items[i].time >= costs.total / 20)
            text = format_in(texts, "%s%s%s %sto %s", text, i ? ", and " : "Around the calls, ",
                             time_text(texts, costs.items[i].time), i ? "" : "went ",
                             costs.items[i].kind->label);
    }
    if (text[0])
        text = format_in(texts, "%s%s", text, around_share_text(texts, overview, costs.total));
    if (text[0] && around->lines.count && around->lines.items->total >= costs.total / 2)
        text = format_in(texts, "%s Most of it was between the calls from %s.", text,
                         site_text(texts, &around->lines.items->place));

    /* What is missing from a very short run is too little to mention. */
    if (around->obstacle == SAMPLING_DONE || duration < NANOSECONDS / 2 ||
        (around->obstacle == SAMPLING_TOO_SHORT && around->unsampled < duration / LARGE_SHARE))
        return text;
    return format_in(
        texts, "%s%sThe time around the calls, as in formatting text, is unknown, because %s.",
        text, text[0] ? " " : "", why_not_sampled(around->obstacle));
}

const char *costs_text(text_store *texts, const struct time_ledger *ledger)
{
    const char *text = "";
    if (!ledger)
        return text;
    struct costs costs = costs_in_calls(ledger);
    for (size_t i = 0;
         ledger->states[TIME_UNKNOWN] < costs.total / 2 && i < LESSER(costs.count, NAMED_COSTS);
         i++) {
        if (costs.items[i].time >= costs.total / 50)
            text = format_in(texts, "%s%s%s to %s", text, i ? ", " : "",
                             percent_text(texts, costs.items[i].time, costs.total),
                             costs.items[i].kind->label);
    }
    return text;
}

const char *next_step_sentence(text_store *texts, const struct overview *overview)
{
    uint64_t cost = waits_much_for_ranks(overview) ? overview->io.time : 0;
    if (!overview_time(overview) || overview->report->profile->participants.source ||
        GREATER(cost, whole_cost(overview)) < duration_of(overview) / SMALL_SHARE)
        return "";
    struct costs inside = costs_in_calls(overview_time(overview));
    struct costs around = costs_around_calls(&overview->around);
    if (!inside.count)
        return "";
    uint64_t largest_inside = part_of(overview->io.held_up, inside.items->time, inside.total);
    uint64_t largest_around =
        part_of(delay_around_calls(overview), around.items->time, around.total);
    if (time_in_faults(overview) > GREATER(largest_inside, largest_around))
        return "The largest cost may be the page faults on mapped files, whose time is only an "
               "upper bound.";
    if (largest_around > largest_inside)
        return format_in(texts, "The largest cost is %s. %s", around.items->kind->label,
                         around.items->kind->next_step);
    if (inside.items->kind == &state_kinds[TIME_UNKNOWN])
        return "What the calls spent most of their time on was not measured.";
    if (ranks_take_turns(overview->io.time, overview->io.held_up))
        return "The largest cost is that the ranks wait for their turns. Let them do their I/O at "
               "the same time.";
    return format_in(texts, "The largest cost is %s. %s", inside.items->kind->label,
                     next_step_for(inside.items->kind, overview_time(overview)));
}

void json_time_ledger(struct json *json, const struct time_ledger *ledger)
{
    json_object(json, "time");
    JSON_FIELDS(json, add_state_fields, ledger);
    json_end(json);
    json_object(json, "computing");
    JSON_FIELDS(json, add_activity_fields, ledger);
    json_end(json);
}

void json_around_io(struct json *json, const struct around_io *around)
{
    json_object(json, "around_io");
    JSON_FIELDS(json, add_around_fields, around);
    json_end(json);
    json_array(json, "around_io_lines");
    EACH(line, around->lines) {
        json_object(json, NULL);
        json_known_text(json, "module", line->place.module.text);
        json_number(json, "address", line->place.address);
        json_known_text(json, "function", line->place.function.text);
        json_known_text(json, "source", line->place.source.text);
        for (size_t i = 0; i < AROUND_ACTIVITIES; i++)
            json_seconds(json, around_kinds[i].key,
                         around->times[i] == UNKNOWN ? UNKNOWN : line->times[i]);
        json_end(json);
    }
    json_end(json);
    json_text(json, "around_io_unknown_because", why_not_sampled(around->obstacle));
    json_seconds(json, "unsampled_seconds", around->unsampled);
}
