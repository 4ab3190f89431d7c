#include "tools/render/words.h"

#include "base/sys.h"
#include "base/text.h"

#include <inttypes.h>

const char *like_it(text_store *texts, uint64_t count)
{
    return count > 1 ? format_in(texts, " and %s like it", count_text(texts, count - 1)) : "";
}

const char *rank_or_process(const struct participants *participants)
{
    return participants->ranks ? "rank" : "process";
}

const char *ranks_or_processes(const struct participants *participants)
{
    return participants->ranks ? "ranks" : "processes";
}

const char *size_class_text(unsigned index)
{
    static const char *const names[SIZE_CLASSES] = {
        "0-100 B", "100 B-1 KiB", "1-10 KiB",   "10-100 KiB",    "100 KiB-1 MiB",
        "1-4 MiB", "4-10 MiB",    "10-100 MiB", "100 MiB-1 GiB", "over 1 GiB"};
    return names[index];
}

const char *exact_text(enum unit unit, uint64_t value, char buffer[static 32])
{
    char *at = buffer + 31;
    *at = '\0';
    if (value == UNKNOWN)
        return "unknown";
    if (unit == UNIT_DURATION || unit == UNIT_INSTANT || unit == UNIT_DATE) {
        unsigned fraction = (unsigned)(value % NANOSECONDS);
        for (int digits = 0; digits < 9; digits++, fraction /= 10)
            *--at = (char)('0' + fraction % 10);
        *--at = '.';
        value /= NANOSECONDS;
    }
    do {
        *--at = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return at;
}

void print_wrapped(FILE *stream, const char *lead, size_t indent, const char *text)
{
    LOCAL_TEXTS(texts);
    const char *last_line = strrchr(lead, '\n');
    size_t column = strlen(last_line ? last_line + 1 : lead);
    fputs(lead, stream);
    bool is_line_empty = true;
    for (text = plain(texts, text); *text; text += strspn(text, " ")) {
        /* A command in backquotes stays on one line, so that it can be copied. */
        const char *closing = text[0] == '`' ? strchr(text + 1, '`') : NULL;
        size_t length =
            closing ? (size_t)(closing - text) + strcspn(closing, " ") : strcspn(text, " ");
        if (!is_line_empty && column + 1 + length > LINE_WIDTH) {
            fputc('\n', stream);
            column = 0;
            is_line_empty = true;
        }
        size_t gap = 0;
        if (column < indent)
            gap = indent - column;
        else if (!is_line_empty || (column && !ends_with(lead, " ")))
            gap = 1;
        fprintf(stream, "%*s%.*s", (int)gap, "", (int)length, text);
        column += gap + length;
        text += length;
        is_line_empty = false;
    }
    fputc('\n', stream);
}
