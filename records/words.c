#include "records/words.h"
#include "base/sys.h"
#include "base/text.h"
#include <inttypes.h>
#include <stdio.h>

static const char *three_digits(text_store *texts, double value, const char *unit)
{
    int decimals = 0;
    if (value < 9.995)
        decimals = 2;
    else if (value < 99.95)
        decimals = 1;
    return format_in(texts, "%.*f %s", decimals, value, unit);
}

const char *size_text(text_store *texts, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes == UNKNOWN)
        return "unknown";
    if (bytes < 1024)
        return format_in(texts, "%" PRIu64 " B", bytes);
    size_t unit = 0;
    double value = (double)bytes / 1024;
    for (; value >= 1023.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    return three_digits(texts, value, units[unit]);
}

const char *change_text(text_store *texts, int64_t bytes)
{
    return format_in(texts, "%c%s", bytes < 0 ? '-' : '+',
                     size_text(texts, bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes));
}

const char *time_text(text_store *texts, uint64_t nanoseconds)
{
    double value = (double)nanoseconds;
    if (nanoseconds == UNKNOWN)
        return "unknown";
    if (nanoseconds < 1000)
        return format_in(texts, "%" PRIu64 " %s", nanoseconds, nanoseconds ? "ns" : "s");
    if (value < 999.5e3)
        return three_digits(texts, value / 1e3, "us");
    if (value < 999.5e6)
        return three_digits(texts, value / 1e6, "ms");
    return three_digits(texts, value / 1e9, "s");
}

const char *bandwidth_text(text_store *texts, uint64_t bytes_per_second)
{
    return bytes_per_second == UNKNOWN
               ? "unknown"
               : format_in(texts, "%s/s", size_text(texts, bytes_per_second));
}

const char *percent_text(text_store *texts, uint64_t part, uint64_t whole)
{
    if (part == UNKNOWN || whole == UNKNOWN || !whole)
        return "an unknown part";
    double percent = 100 * (double)part / (double)whole;
    if (part && percent < 0.1)
        return "under 0.1%";
    int decimals = part && percent < 0.95 ? 1 : 0;
    return format_in(texts, "%.*f%%", decimals, percent);
}

const char *date_text(text_store *texts, uint64_t time, const char *format)
{
    char date[64] = "";
    struct tm local;
    if (time != UNKNOWN && localtime_r(&(time_t){(time_t)(time / NANOSECONDS)}, &local))
        strftime(date, sizeof date, format, &local);
    return format_in(texts, "%s", date);
}

const char *count_text(text_store *texts, uint64_t count)
{
    char buffer[32];
    char *at = buffer + sizeof buffer;
    *--at = '\0';
    if (count == UNKNOWN)
        return "unknown";
    for (int digits = 0; count || !digits; digits++, count /= 10) {
        if (digits && digits % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + count % 10);
    }
    return format_in(texts, "%s", at);
}

const char *number_text(text_store *texts, uint64_t number)
{
    return format_in(texts, "%" PRIu64, number);
}

const char *counted(text_store *texts, uint64_t count, const char *one, const char *many)
{
    return format_in(texts, "%s %s", count_text(texts, count), count == 1 ? one : many);
}

/* The length of the UTF-8 sequence that begins with this byte, or 0 if none can. */
static size_t sequence_length(uint8_t first)
{
    if (first < 0x80)
        return 1;
    if (first < 0xc0)
        return 0;
    if (first < 0xe0)
        return 2;
    if (first < 0xf0)
        return 3;
    return first < 0xf8 ? 4 : 0;
}

size_t character_at(const char *text, bool *is_control)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    size_t length = sequence_length(bytes[0]);
    uint32_t code = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    *is_control = code < 0x20 || (code >= 0x7f && code < 0xa0) ||
                  (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool is_overlong = code < least[length];
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    if (is_overlong || is_surrogate || code > 0x10ffff)
        return 0;
    return length;
}

const char *plain(text_store *texts, const char *text)
{
    const char *special = text;
    while (*special >= ' ' && *special < 0x7f)
        special++;
    if (!*special)
        return keep_text(texts, copy_text(text));
    char *copy = allocate(4 * strlen(text) + 1, 1);
    for (char *to = copy; *text;) {
        bool is_control = false;
        size_t length = character_at(text, &is_control);
        for (const char *end = text + GREATER(length, 1); text < end; text++) {
            if (length && !is_control)
                *to++ = *text;
            else
                to += snprintf(to, sizeof "\\x00", "\\x%02x", (unsigned char)*text);
        }
    }
    return keep_text(texts, copy);
}

const char *quoted(text_store *texts, const char *text)
{
    size_t capacity = 4 * strlen(text) + 3;
    struct text word = text_in(allocate(capacity, 1), capacity);
    text_add_quoted(&word, text);
    return keep_text(texts, word.chars);
}
