/* Writing a traced log in the Trace Event format, which Perfetto opens.
 *
 * Each call is one complete event on its thread, timed from the job's start. The viewer nests a
 * thread's calls by their times, which shows one layer calling the next. A last event covers the
 * time in which a process's calls were dropped. */
#include "base/sys.h"
#include "base/text.h"
#include "model/names.h"
#include "tools/convert/export.h"
#include "tools/render/json.h"

#include <inttypes.h>

static void write_microseconds(struct json *json, const char *key, uint64_t nanoseconds)
{
    LOCAL_TEXTS(texts);
    json_literal(
        json, key,
        format_in(texts, "%" PRIu64 ".%03" PRIu64, nanoseconds / 1000, nanoseconds % 1000));
}

static void begin_event(struct json *json, const char *name, const char *phase, size_t process,
                        uint64_t thread, uint64_t time)
{
    json_object(json, NULL);
    json_text(json, "name", name);
    json_text(json, "ph", phase);
    json_number(json, "pid", process + 1);
    json_number(json, "tid", thread);
    write_microseconds(json, "ts", time);
}

static void write_call(struct json *json, const struct event_row *event, size_t process,
                       uint64_t shift, const char *path)
{
    begin_event(json, event->function.text, "X", process, event->thread, shift + event->start);
    write_microseconds(json, "dur", event->end - LESSER(event->start, event->end));
    json_text(json, "cat", layer_key((enum layer)event->layer));
    json_object(json, "args");
    json_text(json, "file", path);
    if (event->dataset.text[0])
        json_text(json, "dataset", event->dataset.text);
    if (event->region.text[0])
        json_text(json, "region", event->region.text);
    if (event->outcome <= OUTCOME_WROTE) {
        json_number(json, "offset", event->offset);
        json_number(json, "bytes", event->bytes);
    }
    if (event->outcome == OUTCOME_FAILED)
        json_bool(json, "failed", true);
    json_end(json);
    json_end(json);
}

static void write_process(struct json *json, const struct profile *profile, size_t index)
{
    LOCAL_TEXTS(texts);
    const struct log_process *process = &profile->log->processes.items[index];
    const struct process_row *row = &process->row;
    uint64_t rank = profile->participants.job_ranks[index];
    uint64_t shift = row->started - LESSER(profile->participants.started, row->started);
    begin_event(json, "process_name", "M", index, 0, 0);
    json_object(json, "args");
    const char *name = base_name(row->program.text);
    if (row->host.text[0])
        name = format_in(texts, "%s on %s", name, row->host.text);
    if (rank != NO_RANK)
        name = format_in(texts, "%s: %s", rank_text(texts, &profile->participants, rank), name);
    json_text(json, "name", name);
    json_end(json);
    json_end(json);

    struct map paths = {0};
    struct reader rows = process->rows;
    enum table table;
    struct reader body;
    union row decoded;
    while (next_row(&rows, &table, &body)) {
        if (table == TABLE_FILE && decode_row(body, table, &decoded))
            map_intern(&paths, decoded.file.id, "", (size_t)decoded.file.path.text);
    }
    uint64_t last = 0;
    for (rows = process->rows; next_process_row(&rows, TABLE_EVENT, &decoded);) {
        size_t path = map_get(&paths, decoded.event.file, "");
        write_call(json, &decoded.event, index, shift,
                   path == MAP_ABSENT ? NULL : (const char *)path);
        last = GREATER(last, decoded.event.end);
    }
    map_free(&paths);
    if (row->events_dropped) {
        begin_event(json,
                    format_in(texts, "%s dropped from here on",
                              counted(texts, row->events_dropped, "call", "calls")),
                    "X", index, 0, shift + last);
        write_microseconds(json, "dur", row->ended - LESSER(last, row->ended));
        json_end(json);
    }
}

uint64_t export_trace(FILE *stream, const struct profile *profile)
{
    struct json json = json_document(stream, 2);
    uint64_t dropped = 0;
    json_array(&json, "traceEvents");
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        if (profile->participants.is_hidden[i] || profile->log->processes.items[i].row.summed_ranks)
            continue;
        write_process(&json, profile, i);
        dropped += profile->log->processes.items[i].row.events_dropped;
    }
    json_end(&json);
    json_text(&json, "displayTimeUnit", "ns");
    json_number(&json, "events_dropped", dropped);
    json_end(&json);
    return dropped;
}
