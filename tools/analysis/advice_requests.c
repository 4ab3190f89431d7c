/* Rules on the size, order and number of a file's calls, at whichever layer the program made them.
 */
#include "base/sys.h"
#include "tools/analysis/layer.h"
#include "tools/format/words.h"

enum {
    MANY_CALLS = 100,
    SMALL_CLASSES = 3, /* up to 10 KiB */
    MANY_PER_RANK = 50,
    LARGE_REQUEST = 1 << 20,
};

static uint64_t small_calls(const struct access_row *row, enum direction direction)
{
    uint64_t calls = 0;
    for (unsigned i = 0; i < SMALL_CLASSES; i++)
        calls += row->sizes[direction][i];
    return calls;
}

/* A library's metadata is small and scattered by nature, and has rules of its own. */
static uint64_t metadata_calls(const struct subject *subject, enum direction direction)
{
    uint64_t calls = overhead_calls(subject, direction);
    return calls == UNKNOWN ? 0 : calls;
}

static bool check_small(const struct subject *subject, enum layer layer, enum direction direction)
{
    LOCAL_POOL(texts);
    const char *fix = layer_analyses[layer]->larger_requests_fix;
    const struct access_row *row = &subject->summary->layers[layer].row;
    uint64_t small = small_calls(row, direction);
    small -= layer_analyses[layer]->overhead_calls
                 ? 0
                 : LESSER(small, metadata_calls(subject, direction));
    /* One small call on each of many datasets, or on each of many ranks, cannot be gathered. */
    uint64_t least =
        MANY_CALLS + 4 * subject->sharers * GREATER(subject->summary->datasets.count, 1);
    if (!has_layer(subject->seen, layer) || small < least || small < row->calls[direction] / 4 * 3)
        return false;
    add_advice(subject,
               (struct advice){
                   "small-requests", part_of(row->time[direction], small, row->calls[direction]),
                   pool_format(texts, "%s of its %s %s %s were of 10 KiB or less; the mean was %s.",
                               count_text(texts, small), count_text(texts, row->calls[direction]),
                               layer_title(layer), direction_noun(direction),
                               size_text(texts, row->bytes[direction] / row->calls[direction])),
                   layer == subject->top
                       ? (fix ? fix : "Move more in each call.")
                       : "The program's own calls are larger, and were split into the "
                         "pieces that they select. Select contiguous ranges, or have "
                         "all ranks move the pieces in one collective call."});
    return true;
}

static void check_offsets(const struct subject *subject, enum direction direction)
{
    LOCAL_POOL(texts);
    const struct posix_row *posix = &subject->summary->layers[LAYER_POSIX].own.posix;
    uint64_t calls = subject->rows[LAYER_POSIX]->calls[direction];
    uint64_t block = subject->summary->file->row.block_size;
    /* Reads inside writes are the read-modify-write rule's. */
    if (calls < MANY_CALLS + 4 * subject->sharers ||
        metadata_calls(subject, direction) > calls / 4 || !posix->extent[direction] ||
        posix->extent[direction] == UNKNOWN ||
        (direction == READING && was_advised(subject, "read-modify-write")))
        return;
    uint64_t mean = posix->access.bytes[direction] / calls;
    uint64_t backwards =
        calls - LESSER(calls, posix->access.sequential[direction] + subject->sharers);
    if (backwards >= calls / 3 && mean < LARGE_REQUEST)
        add_advice(subject,
                   (struct advice){
                       "random-access", part_of(posix->access.time[direction], backwards, calls),
                       pool_format(texts, "%s of its %s POSIX %s went backwards in the file.",
                                   count_text(texts, backwards), count_text(texts, calls),
                                   direction_noun(direction)),
                       "Sort the requests by offset, so that the file system can read ahead "
                       "and merge them."});
    if (direction == WRITING && posix->misaligned[direction] >= calls / 4 * 3 && mean >= block &&
        mean < 16 * block)
        add_advice(
            subject,
            (struct advice){
                "misaligned-access", part_of(posix->access.time[direction], block, mean + block),
                pool_format(
                    texts,
                    "%s of its %s POSIX writes began inside one of the file system's blocks of %s.",
                    count_text(texts, posix->misaligned[direction]), count_text(texts, calls),
                    size_text(texts, block)),
                layer_analyses[subject->top]->alignment_fix
                    ? layer_analyses[subject->top]->alignment_fix(texts, block)
                    : pool_format(
                          texts,
                          "Pad headers and records so that each write starts at a multiple of %s.",
                          size_text(texts, block))});
}

static void check_repetition(const struct subject *subject, enum direction direction)
{
    LOCAL_POOL(texts);
    enum {
        WORTH_CACHING = 256 << 10
    };
    const struct access_row *top = &subject->summary->layers[subject->top].row;
    uint64_t extent = subject->summary->layers[LAYER_POSIX].own.posix.extent[direction];
    /* Only what the program itself asked for again: what a library repeats has its own rule. */
    uint64_t bytes = LESSER(subject->rows[LAYER_POSIX]->bytes[direction], top->bytes[direction]);
    if (extent && bytes >= WORTH_CACHING && bytes / 3 >= extent)
        add_advice(
            subject,
            (struct advice){
                "repeated-access", part_of(top->time[direction], bytes - extent, bytes),
                pool_format(texts, "%s were %s within its first %s: each byte %s times or more.",
                            size_text(texts, bytes), direction == READING ? "read" : "written",
                            size_text(texts, extent), count_text(texts, bytes / extent)),
                direction == WRITING
                    ? "Keep the data in memory while it changes, and write it once."
                : subject->sharers > 1
                    ? "Read it once, on one rank, keep it in memory, and share it with MPI_Bcast."
                    : "Read it once, and keep it in memory."});
}

static void check_counts(const struct subject *subject)
{
    LOCAL_POOL(texts);
    const char *flush = layer_analyses[subject->top]->flush_call;
    const struct access_row *top = &subject->summary->layers[subject->top].row;
    if (top->syncs / subject->sharers >= MANY_PER_RANK)
        add_advice(
            subject,
            (struct advice){"too-many-flushes",
                            part_of(top->meta_time, top->syncs, top->syncs + top->opens),
                            pool_format(texts, "It was flushed %s times at the %s layer.",
                                        count_text(texts, top->syncs), layer_title(subject->top)),
                            pool_format(texts,
                                        "Call %s only where a crash must not lose what went "
                                        "before, such as after a checkpoint.",
                                        flush ? flush : "the flush")});
    if (top->opens / subject->sharers >= MANY_PER_RANK)
        add_advice(
            subject,
            (struct advice){"too-many-opens",
                            part_of(top->meta_time, top->opens, top->syncs + top->opens),
                            pool_format(texts, "It was opened %s times at the %s layer.",
                                        count_text(texts, top->opens), layer_title(subject->top)),
                            "Open it once, and keep it open between uses."});
}

void advise_on_requests(const struct subject *subject)
{
    /* With a layer above unseen, it is not known what the program asked for. */
    if (!sees_the_program(subject))
        return;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (!check_small(subject, subject->top, direction) && subject->top != LAYER_POSIX)
            check_small(subject, LAYER_POSIX, direction);
        check_offsets(subject, direction);
        check_repetition(subject, direction);
    }
    check_counts(subject);
}
