/* Defines CALL_TABLE from the file that LAYER_CALLS names, with rows of the type CALL_ROW.
 *
 * The array of rows holds no wrappers. The loader would have to relocate each of those addresses,
 * and so copy the whole array, in every process. */
#define SYMBOL(...)
#define HELPER(...)

_Static_assert(sizeof(CALL_ROW) <= CALL_ROW_SIZE && offsetof(CALL_ROW, wrapper) == 0,
               "a row begins with its wrapper, and fits into a hook");

static const CALL_ROW rows[] = {
#define CALL(name, flags, body, ...) [NAME_##name] = {.wrapper = NULL, __VA_ARGS__},
#define DIRECT_CALL CALL
#include LAYER_CALLS
#undef CALL
#undef DIRECT_CALL
};

static wrapper *wrapper_of(enum name name)
{
    /* NOLINTBEGIN(bugprone-branch-clone) */
    switch (name) {
#define CALL(name, flags, body, ...) \
    case NAME_##name:                \
        return body;
#define DIRECT_CALL(name, flags, body, ...) \
    case NAME_##name:                       \
        return AS_WRAPPER(body##_directly);
#include LAYER_CALLS
    default:
        return NULL;
    }
    /* NOLINTEND(bugprone-branch-clone) */
}

/* Threads may fill in one hook at once, while others use it. So each byte is only ever given its
 * final value, and the row's empty wrapper is not copied. */
void CALL_TABLE(enum name name, struct hook *hook)
{
    size_t skipped = sizeof(wrapper *);
    __builtin_memcpy(hook->row + skipped, (const char *)&rows[name] + skipped, sizeof *rows - skipped);
    hook->wrapper = wrapper_of(name);
}
