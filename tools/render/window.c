/* `report --from` and `--to`: the bytes that each layer moved in a part of the run.
 *
 * Only the timeline is kept by time. So the part is widened to whole bins, and has no files. */
#include "model/heat.h"
#include "tools/render/json.h"
#include "tools/render/report.h"
#include "tools/render/words.h"

struct window {
    size_t first_bin;
    size_t end_bin;
    uint64_t from;
    uint64_t to;
};

static struct window window_of(const struct profile *profile, uint64_t from, uint64_t to)
{
    uint64_t width = heat_bin_width(profile);
    struct window window = {from / width, LESSER((to + width - 1) / width, HEAT_BINS)};
    window.from = window.first_bin * width;
    window.to = LESSER(window.end_bin * width, profile->participants.duration);
    return window;
}

static uint64_t bytes_within(const struct report *report, struct window window, enum layer layer,
                             enum direction direction)
{
    if (state_lacks_figures(report->analysis->validation.states[layer]) ||
        has_layer(report->profile->used & ~report->profile->on_timeline, layer))
        return UNKNOWN;
    struct heat_map map = heat_map_of(report->profile, layer, 1, false);
    uint64_t bytes = 0;
    for (size_t bin = window.first_bin; bin < window.end_bin; bin++)
        bytes = known_sum(bytes, map.bytes[0][direction][bin]);
    free(map.bytes);
    return bytes;
}

static bool is_shown(const struct report *report, enum layer layer)
{
    return has_layer(report->layers, layer) &&
           report->analysis->validation.states[layer] != STATE_UNUSED;
}

void window_json(FILE *stream, const struct report *report, uint64_t from, uint64_t to)
{
    struct window window = window_of(report->profile, from, to);
    struct json json = json_document(stream, 2);
    json_seconds(&json, "from", window.from);
    json_seconds(&json, "to", window.to);
    json_object(&json, "layers");
    EACH_LAYER_DOWNWARDS(layer) {
        if (!is_shown(report, layer))
            continue;
        json_object(&json, layer_key(layer));
        json_text(&json, "state", state_key(report->analysis->validation.states[layer]));
        json_number(&json, "bytes_read", bytes_within(report, window, layer, READING));
        json_number(&json, "bytes_written", bytes_within(report, window, layer, WRITING));
        json_end(&json);
    }
    json_end(&json);
    json_end(&json);
}

void window_text(FILE *stream, const struct report *report, uint64_t from, uint64_t to)
{
    LOCAL_TEXTS(texts);
    struct window window = window_of(report->profile, from, to);
    fprintf(stream, "From %s to %s of the run, to within %s:\n", time_text(texts, window.from),
            time_text(texts, window.to), time_text(texts, heat_bin_width(report->profile)));
    EACH_LAYER_DOWNWARDS(layer) {
        enum layer_state state = report->analysis->validation.states[layer];
        if (is_shown(report, layer))
            fprintf(stream, "  %-7s %-9s %s%s written, %s read\n", layer_title(layer),
                    state_key(state), state == STATE_PARTIAL ? "at least " : "",
                    size_text(texts, bytes_within(report, window, layer, WRITING)),
                    size_text(texts, bytes_within(report, window, layer, READING)));
    }
    fputs("Files and lines are not kept by time. For those, mark a region.\n", stream);
}
