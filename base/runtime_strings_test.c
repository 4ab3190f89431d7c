/* Holds the runtime's searches against libc's, on seeded random texts of few letters. */
#include "base/unit_test.h"

#include <stdlib.h>
#include <string.h>

static void *(*const libc_memmem)(const void *, size_t, const void *, size_t) = memmem;
static void *(*const libc_memchr)(const void *, int, size_t) = memchr;

/* The runtime's functions get other names, so that they do not take the place of libc's. */
#define memcpy own_memcpy
#define memmove own_memmove
#define memset own_memset
#define memcmp own_memcmp
#define memchr own_memchr
#define memmem own_memmem
#define strnlen own_strnlen
#define strlen own_strlen
#define strncmp own_strncmp
#define strcmp own_strcmp
#define strchrnul own_strchrnul
#define strchr own_strchr
#define strrchr own_strrchr
#define strspn own_strspn
#define strcspn own_strcspn
#define strpbrk own_strpbrk
#define strstr own_strstr
#include "base/runtime_strings.c" // NOLINT(bugprone-suspicious-include)

/* Exactly so many bytes, so that a sanitizer sees any read beyond them. */
static char *random_text(unsigned *seed, size_t length)
{
    char *text = malloc(length + !length);
    for (size_t i = 0; i < length; i++)
        text[i] = "/a\1\200"[rand_r(seed) % 4];
    return text;
}

START_TEST(searches_find_what_libcs_do)
{
    unsigned seed = 1;
    size_t wrong = 0;
    size_t found = 0;
    for (int round = 0; round < 100000; round++) {
        size_t size = (size_t)rand_r(&seed) % 70;
        size_t length = (size_t)rand_r(&seed) % 6;
        char *text = random_text(&seed, size);
        char *part = random_text(&seed, length);
        void *expected = libc_memmem(text, size, part, length);
        wrong += own_memmem(text, size, part, length) != expected;
        wrong += own_memchr(text, '/', size) != libc_memchr(text, '/', size);
        found += expected != NULL;
        free(text);
        free(part);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(found > 10000 && found < 90000);
}
END_TEST

int main(void)
{
    return RUN_TESTS(searches_find_what_libcs_do);
}
