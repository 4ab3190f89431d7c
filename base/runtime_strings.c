/* The runtime's own copies of libc's string functions. It cannot use the ones in the process,
 * because a program may replace those. A sanitizer's replacements are not ready when the runtime
 * starts, and any replacement may count calls, take a lock or allocate. */
#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) chunk;

#define EACH_BYTE UINT64_C(0x0101010101010101)

void *memcpy(void *to, const void *from, size_t size)
{
    size_t i = 0;
    for (; i + sizeof(chunk) <= size; i += sizeof(chunk))
        *(chunk *)((char *)to + i) = *(const chunk *)((const char *)from + i);
    for (; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return memcpy(to, from, size);
    while (size--)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    size_t i = 0;
    for (; i + sizeof(chunk) <= size; i += sizeof(chunk))
        *(chunk *)((char *)to + i) = (uint8_t)byte * EACH_BYTE;
    for (; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    const uint8_t *left = a;
    const uint8_t *right = b;
    size_t i = 0;
    while (i + sizeof(chunk) <= size && *(const chunk *)(left + i) == *(const chunk *)(right + i))
        i += sizeof(chunk);
    while (i < size && left[i] == right[i])
        i++;
    return i < size ? left[i] - right[i] : 0;
}

/* Whether any byte of the chunk is zero. */
static inline uint64_t has_zero(uint64_t bytes)
{
    return (bytes - EACH_BYTE) & ~bytes & 0x80 * EACH_BYTE;
}

void *memchr(const void *bytes, int byte, size_t size)
{
    const uint8_t *at = bytes;
    /* An aligned chunk lies within one page, so it can be read even if it extends past the
     * match. */
    for (; size; at++, size--) {
        for (; size > sizeof(chunk) && (uintptr_t)at % sizeof(chunk) == 0;
             at += sizeof(chunk), size -= sizeof(chunk)) {
            if (has_zero(*(const chunk *)at ^ (uint8_t)byte * EACH_BYTE))
                break;
        }
        if (*at == (uint8_t)byte)
            return (void *)at;
    }
    return NULL;
}

void *memmem(const void *bytes, size_t size, const void *part, size_t length)
{
    if (!length || length > size)
        return length ? NULL : (void *)bytes;
    const uint8_t *at = bytes;
    const uint8_t *last = at + size - length;
    const uint8_t *wanted = part;
    uint64_t firsts = wanted[0] * EACH_BYTE;
    uint64_t lasts = wanted[length - 1] * EACH_BYTE;
    for (; at <= last; at++) {
        /* A path has a slash at many places, so the part's last letter is tested along with its
         * first, at eight places at once. */
        while (
            last - at >= (ptrdiff_t)sizeof(chunk) &&
            !has_zero((*(const chunk *)at ^ firsts) | (*(const chunk *)(at + length - 1) ^ lasts)))
            at += sizeof(chunk);
        if (at[0] == wanted[0] && at[length - 1] == wanted[length - 1] &&
            memcmp(at, part, length) == 0)
            return (void *)at;
    }
    return NULL;
}

size_t strnlen(const char *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return strnlen(text, SIZE_MAX);
}

int strncmp(const char *a, const char *b, size_t most)
{
    for (; most && *a && *a == *b; most--)
        a++, b++;
    return most ? (uint8_t)*a - (uint8_t)*b : 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *strchrnul(const char *text, int letter)
{
    while (*text && *text != (char)letter)
        text++;
    return (char *)text;
}

char *strchr(const char *text, int letter)
{
    char *found = strchrnul(text, letter);
    return *found == (char)letter ? found : NULL;
}

char *strrchr(const char *text, int letter)
{
    const char *found = NULL;
    do
        found = *text == (char)letter ? text : found;
    while (*text++);
    return (char *)found;
}

size_t strspn(const char *text, const char *letters)
{
    size_t length = 0;
    while (*strchrnul(letters, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *letters)
{
    size_t length = 0;
    while (!strchr(letters, text[length]))
        length++;
    return length;
}

char *strpbrk(const char *text, const char *letters)
{
    text += strcspn(text, letters);
    return *text ? (char *)text : NULL;
}

char *strstr(const char *text, const char *part)
{
    return memmem(text, strlen(text), part, strlen(part));
}
