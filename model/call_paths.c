#include "model/call_paths.h"

#include "base/text.h"
#include "survey/survey.h"

static bool function_is(const struct frame_row *frame, const char *patterns)
{
    LOCAL_TEXTS(texts);
    const char *name = frame->function.text;
    return patterns &&
           matches_any(patterns, ' ', format_in(texts, "%.*s", (int)strcspn(name, "+"), name));
}

/* Whether the function is an entry to a statically linked stream library. The functions inside such
 * a library have many names and seldom a source, so they are dropped when its entry is reached. */
static bool is_of_a_stream(const struct frame_row *frame)
{
    return function_is(
        frame, "_IO_* _gfortran* for_* __*printf* printf ?printf vfprintf __*scanf* "
               "f*_unlocked fopen* __fopen* fclose fread fwrite fgets fputs puts fflush getc "
               "getdelim fseek* exit __run_exit_handlers std::*stream* std::*file*");
}

static bool is_of_a_library(const struct frame_row *frame)
{
    bool is_it = matches_any("/usr/include/* */include/c++/* */include/bits/* */libgfortran/* "
                             "*/libstdc++-v3/* */libio/* */stdio-common/* */sysdeps/*",
                             ' ', frame->source.text);
    EACH_LAYER(layer)
        is_it |= function_is(frame, detectors[layer]->family_functions);
    return is_it;
}

frame_list choose_frames(const struct frame_row *frames, size_t count, frame_namer *name,
                         uint64_t started)
{
    frame_list named = {0};
    frame_list kept = {0};
    struct frame_row fallback = *frames;
    bool has_source = false;
    for (size_t i = 0; i < count && !(has_source && kept.count >= MOST_FRAMES); i++) {
        /* An interpreter's frames come with their names. */
        bool is_native = !frames[i].function.text[0];
        named.count = 0;
        if (name && is_native)
            name(&named, &frames[i], started);
        else
            APPEND(named, frames[i]);
        EACH(frame, named) {
            bool is_stream = is_native && !frame->source.text[0] && is_of_a_stream(frame);
            if (is_stream && !has_source)
                kept.count = 0;
            if (is_stream || (frame == named.items && !i))
                fallback = *frame;
            if (is_stream || (is_native && is_of_a_library(frame)))
                continue;
            APPEND(kept, *frame);
            has_source |= frame->source.text[0];
        }
    }
    free(named.items);
    if (!kept.count)
        APPEND(kept, fallback);
    if (kept.count > MOST_FRAMES)
        kept.count = MOST_FRAMES;
    EACH(frame, kept)
        frame->depth = (uint64_t)(frame - kept.items);
    return kept;
}

uint64_t hash_place(const char *source, const char *module, uint64_t address)
{
    return source[0] ? hash_text(0, source) : hash_text(hash_pair(0, address), module);
}

static void add_frame(struct call_path *path, const struct frame_row *frame)
{
    uint64_t place = hash_place(frame->source.text, frame->module.text, frame->address);
    if (path->count)
        path->callers = hash_pair(path->callers, place);
    else
        path->line = place;
    path->frames[path->count++] = *frame;
}

/* Adds the stacks in a process's rows that are not known yet. */
static void learn_paths(struct call_paths *known, struct reader rows)
{
    size_t first_new = known->paths.count;
    struct frame_row frame;
    while (next_process_row(&rows, TABLE_FRAME, &frame)) {
        size_t slot = map_intern(&known->slots, frame.stack, "", known->paths.count);
        if (slot == known->paths.count)
            APPEND(known->paths, allocate(1, sizeof(struct call_path)));
        struct call_path *path = known->paths.items[slot];
        if (slot >= first_new && frame.depth == path->count && path->count < MOST_FRAMES)
            add_frame(path, &frame);
    }
}

void call_paths_learn_all(struct call_paths *known, const struct log *log)
{
    for (size_t i = 0; i < log->processes.count && !known->is_complete; i++)
        learn_paths(known, rows_of_table(&log->processes.items[i], TABLE_FRAME));
    known->is_complete = true;
}

const struct call_path *locate_site(struct call_paths *known, const struct log_process *process,
                                    struct site_row *site)
{
    static const struct call_path none;
    size_t slot = site->stack ? map_get(&known->slots, site->stack, "") : MAP_ABSENT;
    if (site->stack && slot == MAP_ABSENT && !known->is_complete) {
        learn_paths(known, process->rows);
        slot = map_get(&known->slots, site->stack, "");
    }
    if (slot == MAP_ABSENT || !known->paths.items[slot]->count)
        return &none;
    const struct frame_row *frame = known->paths.items[slot]->frames;
    site->module = frame->module;
    site->address = frame->address;
    site->function = frame->function;
    site->source = frame->source;
    return known->paths.items[slot];
}

void call_paths_free(struct call_paths *known)
{
    EACH(path, known->paths)
        free(*path);
    free(known->paths.items);
    map_free(&known->slots);
}
