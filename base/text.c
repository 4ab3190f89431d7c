#include "base/text.h"

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.chars = buffer, .capacity = capacity};
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    size_t room = text->capacity - text->length - 1;
    if (length > room) {
        length = room;
        text->truncated = true;
    }
    memcpy(text->chars + text->length, bytes, length);
    text->length += length;
    text->chars[text->length] = '\0';
}

void text_add_all(struct text *text, const char *const *strings)
{
    for (; *strings; strings++)
        text_add_bytes(text, *strings, strlen(*strings));
}

void text_add_number(struct text *text, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_hex(struct text *text, uint64_t number, unsigned digits)
{
    while (digits--)
        text_add_bytes(text, &"0123456789abcdef"[(number >> (4 * digits)) & 15], 1);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Whether the scheme that ends at this colon is in the list, ignoring upper and lower case. */
static bool has_scheme(const char *string, const char *colon, const char *schemes)
{
    char scheme[8] = "";
    const char *start = colon;
    while (start > string && colon - start < (long)sizeof scheme - 1 &&
           (is_digit(start[-1]) || ((start[-1] | 0x20) >= 'a' && (start[-1] | 0x20) <= 'z')))
        start--;
    for (size_t i = 0; start + i < colon; i++)
        scheme[i] = (char)(start[i] | 0x20);
    return matches_any(schemes, ' ', scheme);
}

/* The schemes of object stores, whose URLs name a bucket and have no port. */
#define BUCKET_SCHEMES "s3 s3a gs gs3 gcs az abfs abfss"

/* Where a URL's authority (its credentials and host) begins, or NULL if this colon does not end a
 * scheme. A program that takes a URL for a path may have reduced "//" to one slash, so ":/" is
 * accepted after a known scheme. Other words before ":/" are MPI-IO's prefixes, or hosts. */
static char *authority_after(const char *string, char *colon)
{
    if (starts_with(colon, "://"))
        return colon + strlen("://");
    if (colon[1] == '/' &&
        has_scheme(string, colon, "http https ftp ftps sftp dap2 dap4 dods " BUCKET_SCHEMES))
        return colon + strlen(":/");
    return NULL;
}

/* The length of "user:password@". People leave slashes in a password unescaped. So if there is a
 * colon that is not followed by a port, the "@" may lie beyond what looks like the host. */
static size_t credentials_length(const char *authority, bool may_have_port)
{
    const char *colon = authority + strcspn(authority, ":/?#[ \t\n");
    bool has_password =
        *colon == ':' && !strchr("/?# ", colon[1 + strspn(colon + 1, "0123456789")]);
    has_password |= starts_with(colon, ":/") || (*colon == ':' && !may_have_port);
    size_t length = strcspn(authority, has_password ? " \t\n" : "/?# \t\n");
    while (length && authority[length - 1] != '@')
        length--;
    return length;
}

static void cut_out(char *start, size_t length)
{
    memmove(start, start + length, strlen(start + length) + 1);
}

void remove_url_secrets(char *string)
{
    for (char *colon = strchr(string, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *authority = authority_after(string, colon);
        if (!authority)
            continue;
        cut_out(authority,
                credentials_length(authority, !has_scheme(string, colon, BUCKET_SCHEMES)));
        char *query = authority + strcspn(authority, "?# \t\n");
        size_t length = strcspn(query, " \t\n");
        /* A quote at the end belongs to the command that the URL is in. */
        while (length && strchr("'\"", query[length - 1]))
            length--;
        cut_out(query, length);
    }
}

const char *parse_number(const char *string, uint64_t *number)
{
    while (*string == ' ' || *string == '\t')
        string++;
    if (!is_digit(*string))
        return NULL;
    uint64_t value = 0;
    for (; is_digit(*string); string++) {
        if (__builtin_mul_overflow(value, 10U, &value) ||
            __builtin_add_overflow(value, (uint64_t)(*string - '0'), &value))
            return NULL;
    }
    *number = value;
    return string;
}

bool parse_size(const char *string, uint64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    uint64_t number = 0;
    const char *unit = parse_number(string, &number);
    if (!unit)
        return false;
    if (*unit == ' ')
        unit++;
    uint64_t factor = 1;
    const char *prefix = *unit ? strchr(prefixes, *unit | 0x20) : NULL;
    if (prefix) {
        factor <<= 10 * (prefix - prefixes + 1);
        unit += unit[1] == 'i' ? 2 : 1;
    }
    if ((*unit | 0x20) == 'b')
        unit++;
    if (*unit != '\0')
        return false;
    return !__builtin_mul_overflow(number, factor, bytes);
}

uint64_t number_after(const char *haystack, const char *label)
{
    uint64_t number = 0;
    const char *found = strstr(haystack, label);
    if (found)
        parse_number(found + strlen(label), &number);
    return number;
}

/* Whether the string ends as the pattern does after its last star. Most fail this quick test. */
static bool has_ending(const char *pattern, const char *end, const char *string, size_t length)
{
    for (; end > pattern && end[-1] != '*'; end--, length--) {
        if (!length || (end[-1] != '?' && end[-1] != string[length - 1]))
            return false;
    }
    return true;
}

static bool matches(const char *pattern, const char *end, const char *string)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*string) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry = string;
            if (pattern == end)
                return true;
        } else if (pattern < end && (*pattern == '?' || *pattern == *string)) {
            pattern++;
            string++;
        } else if (after_star) {
            pattern = after_star;
            string = retry = *pattern == '?' ? retry + 1 : strchrnul(retry + 1, *pattern);
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

bool matches_any(const char *patterns, char separator, const char *string)
{
    size_t length = strlen(string);
    for (;;) {
        const char *end = strchrnul(patterns, separator);
        if (has_ending(patterns, end, string, length) && matches(patterns, end, string))
            return true;
        if (!*end)
            return false;
        patterns = end + 1;
    }
}

const char *environment_value(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++) {
        const char *entry = *environment;
        if (entry[0] == name[0] && strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry[length + 1] ? entry + length + 1 : NULL;
    }
    return NULL;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    uint64_t hash = seed + length;
    uint64_t word = 0;
    for (; length >= sizeof word; length -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_pair(hash, word);
    }
    for (word = 0; length--;)
        word = word << 8 | at[length];
    return hash_pair(hash, word);
}

uint64_t quick_hash_bytes(uint64_t seed, const char *string, size_t length)
{
    uint64_t hash = quick_hash(seed, length);
    uint64_t word = 0;
    if (length < sizeof word) {
        while (length--)
            word = word << 8 | (unsigned char)string[length];
        return quick_hash(hash, word);
    }
    const char *last = string + length - sizeof word;
    for (; string < last; string += sizeof word) {
        memcpy(&word, string, sizeof word);
        hash = quick_hash(hash, word);
    }
    memcpy(&word, last, sizeof word);
    return quick_hash(hash, word);
}

void text_add_quoted(struct text *text, const char *word)
{
    if (*word && !strpbrk(word, " \t\r\n'\"\\$`&|;<>()*?[]{}#~!")) {
        TEXT_ADD(text, word);
        return;
    }
    TEXT_ADD(text, "'");
    for (; *word && !text->truncated; word++) {
        if (*word == '\'')
            TEXT_ADD(text, "'\\''");
        else
            text_add_bytes(text, word, 1);
    }
    TEXT_ADD(text, "'");
}

void text_add_command(struct text *text, char *const *words)
{
    text->capacity -= sizeof "...";
    for (size_t i = 0; words && words[i] && !text->truncated; i++) {
        TEXT_ADD(text, i ? " " : "");
        text_add_quoted(text, words[i]);
    }
    text->capacity += sizeof "...";
    if (!text->truncated)
        return;
    /* A URL that was cut short is dropped, because its password could not be told from its host. */
    char *last_space = strrchr(text->chars, ' ');
    char *url = strstr(last_space ? last_space : text->chars, "://");
    if (url) {
        *url = '\0';
        text->length = (size_t)(url - text->chars);
    }
    TEXT_ADD(text, "...");
}
