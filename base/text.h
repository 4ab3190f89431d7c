/* Building, parsing, matching and hashing strings in buffers that the caller provides. Nothing here
 * uses the heap or the locale, so it is all safe in a signal handler, and before libc has
 * started. */
#ifndef IOLEDGER_BASE_TEXT_H
#define IOLEDGER_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A string being built in the caller's buffer. It is always terminated. */
struct text {
    char *chars;
    size_t capacity;
    size_t length;
    bool truncated;
};

struct text text_in(char *buffer, size_t capacity);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add_all(struct text *text, const char *const *strings);
void text_add_number(struct text *text, uint64_t number);
void text_add_hex(struct text *text, uint64_t number, unsigned digits);

/* Appends a word, or a whole command, quoted as a shell would need it. */
void text_add_quoted(struct text *text, const char *word);
void text_add_command(struct text *text, char *const *words);

/* Cuts the user's name and password, the query and the fragment out of every URL in the string. */
void remove_url_secrets(char *string);

#define TEXT_IN(array) text_in(array, sizeof(array))
/* Appends each of the given strings. */
#define TEXT_ADD(text, ...) text_add_all(text, (const char *const[]){__VA_ARGS__, NULL})

/* Replaces the contents of a character array by the given strings, joined. */
#define TEXT_SET(array, ...) TEXT_ADD(&((struct text[]){TEXT_IN(array)})[0], __VA_ARGS__)

/* Reads leading decimal digits, after any blanks. Returns where they end, or NULL if there are
 * none or they overflow. */
const char *parse_number(const char *string, uint64_t *number);

/* Reads a whole string such as "4096", "64k", "512M" or "2GiB". */
bool parse_size(const char *string, uint64_t *bytes);

/* The number that follows `label` in `haystack`, or 0. */
uint64_t number_after(const char *haystack, const char *label);

/* Whether `string` matches one of the `separator`-separated patterns, in which '*' stands for any
 * run of characters and '?' for one. */
bool matches_any(const char *patterns, char separator, const char *string);

/* The value of a variable in an environment array, or NULL if it is unset or empty. */
const char *environment_value(char *const *environment, const char *name);

static inline bool same_text(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t tail = strlen(suffix);
    return length >= tail && same_text(string + length - tail, suffix);
}

static inline bool is_whole_number(const char *string)
{
    return string[0] && !string[strspn(string, "0123456789")];
}

/* The item that follows `item` in a list with this separator, or NULL after the last. */
static inline const char *next_item(const char *item, char separator)
{
    const char *end = strchr(item, separator);
    return end ? end + 1 : NULL;
}

static inline const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* These three take a fraction of the time of the hashes below. Logs hold values of those, so they
 * can never change. These may, and must not be stored. */
static inline uint64_t quick_hash(uint64_t a, uint64_t b)
{
    __uint128_t product =
        (__uint128_t)(a ^ b ^ UINT64_C(0xbf58476d1ce4e5b9)) * UINT64_C(0x9e3779b97f4a7c15);
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + b;
}

uint64_t quick_hash_bytes(uint64_t seed, const char *string, size_t length);

static inline uint64_t quick_hash_text(uint64_t seed, const char *string)
{
    return quick_hash_bytes(seed, string, strlen(string));
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a ^ (a >> 31)) * UINT64_C(0x9e3779b97f4a7c15) + b + 1;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length);

static inline uint64_t hash_text(uint64_t seed, const char *string)
{
    return hash_bytes(seed, string, strlen(string));
}

#endif
