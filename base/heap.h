/* Heap memory, growing arrays, strings and errors, for the command and the library. The runtime
 * must not use them, since it never calls malloc.
 *
 * Callers do not check for running out of memory. That jumps out of the innermost within_memory(),
 * which the command's main() and each of the library's functions go through. */
#ifndef IOLEDGER_BASE_HEAP_H
#define IOLEDGER_BASE_HEAP_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

void *allocate(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
/* The same, for a large block of which most may never be touched, and should then take no memory.
 */
void *allocate_sparse(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *copy_text(const char *string) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *format_text_from(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* Calls `work`. Returns false if memory ran out and the work was abandoned. Whatever it had
 * allocated by then can be freed only if it is reachable from `data`. */
bool within_memory(void (*work)(void *data), void *data);
_Noreturn void out_of_memory(void);

/* Something to undo if memory runs out, such as a file that is half written. */
struct undo {
    void (*run)(void *data); /* must not allocate */
    void *data;
    struct undo *earlier;
};

/* Has `undo` run before the jump out of the innermost within_memory(). It must stay in place until
 * undo_cancel(), which must come before that work returns. */
void undo_if_out_of_memory(struct undo *undo);
void undo_cancel(const struct undo *undo);

/* A growing array. All zeros is an empty one; free(array.items) releases it. */
#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

static inline void *array_with_room(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    return items && needed <= *capacity ? items : array_grow(items, capacity, needed, item_size);
}

#define RESERVE(array, extra)                                                                   \
    ((array).items = array_with_room((array).items, &(array).capacity, (array).count + (extra), \
                                     sizeof *(array).items))
#define APPEND(array, ...) \
    (RESERVE(array, 1), (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)

/* A pointer to the item at this index. If the array is too short, it grows by zeroed items. */
void *array_reach(void *items, size_t *count, size_t *capacity, size_t index, size_t item_size)
    __attribute__((returns_nonnull));
#define ITEM_AT(array, index)                                                             \
    ((array).items = array_reach((array).items, &(array).count, &(array).capacity, index, \
                                 sizeof *(array).items),                                  \
     &(array).items[index])

#define EACH(item, array)                                  \
    for (__typeof__(*(array).items) *item = (array).items; \
         item && item < (array).items + (array).count; item++)
#define SORT(array, compare)                                                                 \
    ((array).count > 1 ? qsort((array).items, (array).count, sizeof *(array).items, compare) \
                       : (void)0)

/* -1, 0 or 1, as a comparison function for SORT() returns. */
static inline int order_of(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

typedef ARRAY(uint8_t) byte_array;
void append_bytes(byte_array *array, const void *bytes, size_t length);

/* Strings that are released together. */
typedef ARRAY(char *) text_store;
const char *format_in(text_store *store, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
const char *keep_text(text_store *store, char *text); /* takes heap memory over */
void *keep_block(text_store *store, size_t size);     /* zeroed memory that the store releases */
void text_store_free(text_store *store);

/* Declares `name`, a pointer to a text store that is released at the end of the enclosing block. */
#define LOCAL_TEXTS(name)                                                      \
    __attribute__((cleanup(text_store_free))) text_store name##_storage = {0}; \
    text_store *const name = &name##_storage

/* Why something failed, in one line for the user. */
struct error {
    char message[1024];
};

void describe_error(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Fills in the error and is false: `return FAIL(error, ...)`. */
#define FAIL(...) (describe_error(__VA_ARGS__), false)

#endif
