#include "runtime/core/books.h"

#define OWN_ROW struct toy_row

enum {
    HEADER_SIZE = 8
};

struct toy_call {
    wrapper *wrapper;
    uint16_t counter;
    uint8_t direction;
};

/* The library has one file open at a time. */
static struct file *current;

static word toy_on_open(struct hook *hook, struct arguments *arguments)
{
    struct lane *lane = lane_current();
    if (!lane)
        return forward(hook, arguments);
    struct timed_call timed;
    timed_call_begin(&timed, lane, LAYER_TOY, hook, arguments, file_pool(POOL_NO_FILE));
    lane_expect_open(lane, LAYER_TOY, pointer_argument(arguments, 1), NULL);
    word result = forward(hook, arguments);
    timed_call_end(&timed);
    current = timed.file =
        lane->inside[LAYER_TOY].opened ? lane->inside[LAYER_TOY].opened : timed.file;
    book_operation(&timed, COUNTER(opens), (int)result < 0);
    return result;
}

static word toy_on_put(struct hook *hook, struct arguments *arguments)
{
    struct lane *lane = lane_current();
    if (!lane || !current)
        return forward(hook, arguments);
    struct timed_call timed;
    timed_call_begin(&timed, lane, LAYER_TOY, hook, arguments, current);
    word result = forward(hook, arguments);
    timed_call_end(&timed);
    uint64_t size = argument(arguments, 2);
    struct books *books = book_transfer(&timed, &(struct transfer){WRITING, size, size, UNKNOWN});
    count(&OWN(books)->header_bytes, HEADER_SIZE);
    return result;
}

static word toy_on_close(struct hook *hook, struct arguments *arguments)
{
    struct lane *lane = lane_current();
    if (!lane || !current)
        return forward(hook, arguments);
    struct timed_call timed;
    timed_call_begin(&timed, lane, LAYER_TOY, hook, arguments, current);
    word result = forward(hook, arguments);
    timed_call_end(&timed);
    book_operation(&timed, ((const struct toy_call *)hook->row)->counter, (int)result < 0);
    return result;
}

#define LAYER_CALLS "layers/toy/calls.def"
#define CALL_ROW struct toy_call
#define CALL_TABLE toy_calls
#include "runtime/attach/call_table.inc"
