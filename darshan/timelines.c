/* Importing what Darshan keeps by time: the heat maps, and DXT's trace of each read and write. A
 * layer that has a whole trace and no heat map gets one from the trace. */
#include "base/sys.h"
#include "base/text.h"
#include "darshan/importer.h"

enum {
    HOST_NAME_SIZE = 64
};

static enum layer layer_of_heat_map(const char *name)
{
    EACH_LAYER(layer) {
        const char *const *names = darshan_layers[layer]->heat_names;
        for (size_t i = 0; name && i < COUNT_OF(darshan_layers[layer]->heat_names); i++) {
            if (names[i] && same_text(names[i], name))
                return layer;
        }
    }
    return LAYERS;
}

/* Darshan has up to 200 bins, so several of its may make one of ioledger's. */
static bool take_heat_map(struct region_reader *reader, struct heat_row *heat)
{
    uint64_t width = darshan_nanoseconds(region_take_seconds(reader));
    uint64_t bins = region_take_word(reader);
    uint64_t pointers[DIRECTIONS];
    region_take_words(reader, pointers, DIRECTIONS);
    if (!region_could_hold(reader, bins, DIRECTIONS * sizeof(uint64_t)))
        return false;
    uint64_t together = bins ? (bins - 1) / HEAT_BINS + 1 : 1;
    if (width > INT64_MAX / HEAT_BINS / together)
        return false;
    heat->bin_width = width * together;
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        for (uint64_t bin = 0; bin < bins && !reader->failed; bin++) {
            int64_t bytes = (int64_t)region_take_word(reader);
            heat->bytes[direction][bin / together] += (uint64_t)GREATER(bytes, 0);
        }
    }
    return true;
}

bool take_heat_maps(struct importer *importer)
{
    while (region_has_more(&importer->reader)) {
        uint64_t id = 0;
        int64_t rank = 0;
        struct heat_row heat = {0};
        if (!take_record_head(importer, &id, &rank) || !take_heat_map(&importer->reader, &heat))
            return false;
        heat.layer = layer_of_heat_map(name_of(importer, id));
        if (heat.layer == LAYERS)
            continue;
        importer->has_heat |= 1U << heat.layer;
        put_row(&importer->rows, TABLE_HEAT, &heat);
        end_piece(importer, rank, NO_FILE);
    }
    return true;
}

/* Shares a call's bytes out evenly among the bins that it spans. */
static void add_to_heat(struct heat_row *heat, const struct event_row *event)
{
    uint64_t first = LESSER(event->start / heat->bin_width, HEAT_BINS - 1);
    uint64_t last = LESSER(event->end / heat->bin_width, HEAT_BINS - 1);
    uint64_t share = or_none(event->bytes) / (last - first + 1);
    for (uint64_t bin = first; bin < last; bin++)
        heat->bytes[event->outcome][bin] += share;
    heat->bytes[event->outcome][last] += or_none(event->bytes) - share * (last - first);
}

static void take_event(struct region_reader *reader, const struct darshan_trace_module *module,
                       uint32_t version, struct event_row *event)
{
    int64_t offset = (int64_t)region_take_word(reader);
    int64_t bytes = (int64_t)region_take_word(reader);
    event->offset = offset < 0 || version < module->first_with_offsets ? UNKNOWN : (uint64_t)offset;
    event->bytes = bytes < 0 ? UNKNOWN : (uint64_t)bytes;
    event->start = or_none(darshan_nanoseconds(region_take_seconds(reader)));
    event->end = or_none(darshan_nanoseconds(region_take_seconds(reader)));
    event->end = GREATER(event->end, event->start);
    /* A thread is known by its address, of which the lowest bits tell enough for a trace viewer. */
    if (version >= module->first_with_threads)
        event->thread = (uint32_t)region_take_word(reader);
}

/* Takes the calls of one rank on one file. `heat` may be NULL. */
static bool take_events(struct importer *importer, enum layer layer, uint32_t version,
                        uint64_t file, struct heat_row *heat)
{
    enum {
        SMALLEST_EVENT = 32
    };
    const struct darshan_trace_module *module = darshan_layers[layer]->trace;
    struct region_reader *reader = &importer->reader;
    uint64_t counts[DIRECTIONS];
    counts[WRITING] = region_take_word(reader);
    counts[READING] = region_take_word(reader);
    if (!region_could_hold(reader, known_sum(counts[READING], counts[WRITING]), SMALLEST_EVENT))
        return false;
    struct event_row event;
    row_clear(TABLE_EVENT, &event);
    event.layer = layer;
    event.file = file;
    for (enum direction direction = DIRECTIONS; direction-- > 0;) {
        event.outcome = direction;
        event.function.text = module->functions[direction];
        for (uint64_t i = 0; i < counts[direction] && !reader->failed; i++) {
            take_event(reader, module, version, &event);
            put_row(&importer->rows, TABLE_EVENT, &event);
            if (heat)
                add_to_heat(heat, &event);
        }
    }
    return true;
}

bool take_trace(struct importer *importer, enum layer layer, uint32_t version)
{
    bool makes_heat = !has_layer(importer->has_heat, layer) &&
                      !is_incomplete(importer, darshan_layers[layer]->trace->number);
    while (region_has_more(&importer->reader)) {
        uint64_t id = 0;
        int64_t rank = 0;
        char host[HOST_NAME_SIZE + 1] = "";
        struct heat_row heat = {layer, importer->job.duration / HEAT_BINS + 1};
        if (!take_record_head(importer, &id, &rank))
            return false;
        region_take_word(&importer->reader); /* whether the file is shared */
        region_take(&importer->reader, host, HOST_NAME_SIZE);
        uint64_t file = file_of(importer, id);
        if (!take_events(importer, layer, version, file, makes_heat ? &heat : NULL))
            return false;
        if (makes_heat)
            put_row(&importer->rows, TABLE_HEAT, &heat);
        const char *kept = format_in(&importer->texts, "%s", host);
        end_piece(importer, rank, NO_FILE)->host = kept;
        /* The rank needs a row of the file, even if the file's counters are sums over all ranks. */
        end_piece(importer, rank, file);
    }
    return true;
}
