#include "base/heap.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static _Thread_local jmp_buf *on_exhaustion;
static _Thread_local struct undo *latest_undo; /* of the innermost within_memory() */

void undo_if_out_of_memory(struct undo *undo)
{
    undo->earlier = latest_undo;
    latest_undo = undo;
}

void undo_cancel(const struct undo *undo)
{
    struct undo **link = &latest_undo;
    while (*link && *link != undo)
        link = &(*link)->earlier;
    if (*link)
        *link = undo->earlier;
}

void out_of_memory(void)
{
    while (latest_undo) {
        const struct undo *undo = latest_undo;
        latest_undo = undo->earlier;
        undo->run(undo->data);
    }
    if (on_exhaustion)
        longjmp(*on_exhaustion, 1);
    abort(); /* every entry to this code goes through within_memory() */
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

bool within_memory(void (*work)(void *data), void *data)
{
    jmp_buf *const outer = on_exhaustion;
    struct undo *const outer_undo = latest_undo;
    jmp_buf here;
    if (setjmp(here)) {
        on_exhaustion = outer;
        latest_undo = outer_undo;
        return false;
    }
    on_exhaustion = &here;
    latest_undo = NULL;
    work(data);
    on_exhaustion = outer;
    latest_undo = outer_undo;
    return true;
}

void *allocate_sparse(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *allocate(size_t count, size_t size)
{
    enum {
        HUGE_PAGE = 2 << 20
    };
    char *block = allocate_sparse(count, size);
    /* Faults on small pages would be a fifth of the time that a large job takes to merge. */
    size_t skipped = -(uintptr_t)block % HUGE_PAGE;
    if (count * size >= 2 * (size_t)HUGE_PAGE)
        madvise(block + skipped, (count * size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

void *reallocate(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count, size));
}

char *copy_text(const char *string)
{
    return checked(strdup(string));
}

/* vasprintf() is avoided because, in glibc 2.36, it writes a byte past its buffer if the text fills
 * that exactly and it cannot get a larger one. */
char *format_text_from(const char *format, va_list arguments)
{
    char buffer[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(buffer, sizeof buffer, format, arguments);
    size_t size = (size_t)length + 1;
    char *text = length < 0 ? NULL : malloc(size);
    if (text && size <= sizeof buffer)
        memcpy(text, buffer, size);
    else if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    return checked(text);
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_from(format, arguments);
    va_end(arguments);
    return text;
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t larger = needed + needed / 2 + 4;
    items = reallocate(items, larger, item_size);
    *capacity = larger;
    return items;
}

void *array_reach(void *items, size_t *count, size_t *capacity, size_t index, size_t item_size)
{
    if (index < *count)
        return items;
    char *longer = array_with_room(items, capacity, index + 1, item_size);
    memset(longer + *count * item_size, 0, (index + 1 - *count) * item_size);
    *count = index + 1;
    return longer;
}

void append_bytes(byte_array *array, const void *bytes, size_t length)
{
    RESERVE(*array, length);
    if (length)
        memcpy(array->items + array->count, bytes, length);
    array->count += length;
}

const char *format_in(text_store *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_from(format, arguments);
    va_end(arguments);
    return keep_text(store, text);
}

const char *keep_text(text_store *store, char *text)
{
    APPEND(*store, text);
    return text;
}

void *keep_block(text_store *store, size_t size)
{
    return (void *)keep_text(store, allocate(size, 1));
}

void text_store_free(text_store *store)
{
    EACH(text, *store)
        free(*text);
    free(store->items);
    *store = (text_store){0};
}

void describe_error(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
