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

static uint64_t hash_frames(struct reader rows)
{
    uint64_t hash = 0;
    enum table table;
    struct reader body;
    while (next_row(&rows, &table, &body) && table != TABLE_FILE) {
        if (table == TABLE_FRAME)
            hash = hash_bytes(hash, body.at, (size_t)(body.end - body.at));
    }
    return hash;
}

static uint64_t path_key(size_t set, uint64_t stack)
{
    return hash_pair(hash_pair(0, set), stack);
}

/* Adds a stack to a set. `rows` are those that its frames were read from. */
static void learn_path(struct call_paths *known, size_t set, const struct call_path *path,
                       struct reader rows)
{
    size_t slot = map_intern(&known->paths_by_contents, hash_frames(rows), "", known->paths.count);
    if (slot == known->paths.count) {
        APPEND(known->paths, allocate(1, sizeof *path));
        *known->paths.items[slot] = *path;
    }
    map_intern(&known->paths_by_id, path_key(set, path->frames->stack), "", slot);
}

/* Reads the stacks in a process's rows into a set. Each stack's frames are in order there. */
static void learn_paths(struct call_paths *known, size_t set, struct reader rows)
{
    struct call_path path = {0};
    struct reader rows_of_path = {rows.at, rows.at};
    struct frame_row frame;
    while (next_process_row(&rows, TABLE_FRAME, &frame)) {
        if (path.count && frame.stack != path.frames->stack) {
            learn_path(known, set, &path, rows_of_path);
            path = (struct call_path){0};
            rows_of_path.at = rows_of_path.end;
        }
        rows_of_path.end = rows.at;
        if (frame.depth == path.count && path.count < MOST_FRAMES)
            add_frame(&path, &frame);
    }
    if (path.count)
        learn_path(known, set, &path, rows_of_path);
}

/* The number of the process's set of stacks, which is read if it is new. */
static size_t set_of(struct call_paths *known, const struct log_process *process)
{
    size_t set = map_get(&known->sets_by_process, (uintptr_t)process->rows.at, "");
    if (set != MAP_ABSENT)
        return set;
    struct reader rows = rows_of_table(process, TABLE_FRAME);
    size_t next = known->sets_by_contents.count;
    set = map_intern(&known->sets_by_contents, hash_frames(rows), "", next);
    if (set == next)
        learn_paths(known, set, rows);
    return map_intern(&known->sets_by_process, (uintptr_t)process->rows.at, "", set);
}

void call_paths_learn_all(struct call_paths *known, const struct log *log)
{
    EACH(process, log->processes)
        set_of(known, process);
}

const struct call_path *locate_site(struct call_paths *known, const struct log_process *process,
                                    struct site_row *site)
{
    static const struct call_path none;
    if (!site->stack)
        return &none;
    size_t slot = map_get(&known->paths_by_id, path_key(set_of(known, process), site->stack), "");
    if (slot == MAP_ABSENT)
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
    map_free(&known->sets_by_process);
    map_free(&known->sets_by_contents);
    map_free(&known->paths_by_id);
    map_free(&known->paths_by_contents);
}
