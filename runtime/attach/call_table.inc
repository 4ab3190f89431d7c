/* Defines CALL_TABLE from the file that LAYER_CALLS names, with rows of the type CALL_ROW. */
#define CALL(name, flags, ...) [NAME_##name] = {.wrapper = __VA_ARGS__},
#define DIRECT_CALL(name, flags, body, ...) \
    [NAME_##name] = {.wrapper = (wrapper *)(void (*)(void))body##_directly, __VA_ARGS__},
#define SYMBOL(...)
#define HELPER(...)

_Static_assert(sizeof(CALL_ROW) <= CALL_ROW_SIZE && offsetof(CALL_ROW, wrapper) == 0,
               "a row begins with its wrapper, and fits into a hook");

static const CALL_ROW rows[] = {
#include LAYER_CALLS
};

const struct call_table CALL_TABLE = {rows, sizeof *rows};
