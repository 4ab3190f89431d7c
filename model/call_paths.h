/* Call stacks: choosing the program's own frames, and finding them again in a log.
 *
 * A user wants the line in their own code, and a raw stack may begin deep inside stdio, a Fortran
 * or C++ stream, or a layer's own bindings. So the runtime keeps more frames than are shown, and
 * once they have names, those of such libraries are dropped. A log keeps the first few that remain,
 * by the stack's id.
 *
 * An id stands for addresses. A job may build its program again, with the same addresses and other
 * lines, so a stack's names are always those of the process whose site it is. */
#ifndef IOLEDGER_MODEL_CALL_PATHS_H
#define IOLEDGER_MODEL_CALL_PATHS_H

#include "base/map.h"
#include "records/log.h"

enum {
    MOST_FRAMES = 4 /* a site and its callers */
};

typedef ARRAY(struct frame_row) frame_list;

/* Appends the frame with its function and source, preceded by a frame for each function that was
 * inlined there. It adds no names if the module has changed since `started`. */
typedef void frame_namer(frame_list *named, const struct frame_row *frame, uint64_t started);

/* Returns the program's own frames among those that the runtime found for one stack: at least one,
 * and at most MOST_FRAMES. `name` may be NULL. */
frame_list choose_frames(const struct frame_row *frames, size_t count, frame_namer *name,
                         uint64_t started);

struct call_path {
    size_t count; /* 0 if the stack is not known */
    struct frame_row frames[MOST_FRAMES];
    uint64_t line;    /* the hash_place() of the first frame */
    uint64_t callers; /* a hash of the other frames' places */
};

/* Identifies a place in the program by its source line if that is known, and otherwise by its
 * address. One line may compile to several calls, and be inlined in several places. */
uint64_t hash_place(const char *source, const char *module, uint64_t address);

/* A cache of the stacks that have been read from a log. All zeros is an empty one. Most ranks have
 * the very same frames, so each such set of stacks is read once, and each stack is kept once. */
struct call_paths {
    ARRAY(struct call_path *) paths;
    struct map sets_by_process;
    struct map sets_by_contents;
    struct map paths_by_id; /* the key is a hash of the set's number and the stack's id */
    struct map paths_by_contents;
};

/* Returns the site's stack, and fills in the site's module, address, function and source from that.
 * The path has no frames if the stack is not known. */
const struct call_path *locate_site(struct call_paths *known, const struct log_process *process,
                                    struct site_row *site);

/* Reads all the log's stacks. locate_site() then changes the cache no more, so threads may share
 * it. */
void call_paths_learn_all(struct call_paths *known, const struct log *log);

void call_paths_free(struct call_paths *known);

#endif
