#include "tools/analysis/source_text.h"

#include "base/sys.h"
#include "base/text.h"

#include <stdio.h>

enum {
    LONGEST_LINE = 160
};

/* UNKNOWN unless it is a regular file. */
static uint64_t time_of_change(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return UNKNOWN;
    return (uint64_t)status.st_mtim.tv_sec * NANOSECONDS + (uint64_t)status.st_mtim.tv_nsec;
}

static const char *read_line(text_pool *texts, FILE *stream, uint64_t number)
{
    char *line = NULL;
    size_t capacity = 0;
    while (number && getline(&line, &capacity, stream) > 0)
        number--;
    pool_adopt(texts, line);
    if (number || !line)
        return NULL;
    for (char *tab = line; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    line += strspn(line, " ");
    size_t length = strcspn(line, "\r\n");
    return pool_format(texts, "%.*s%s", (int)LESSER(length, LONGEST_LINE), line,
                       length > LONGEST_LINE ? " ..." : "");
}

const char *source_text(text_pool *texts, const struct frame_row *frame, uint64_t started)
{
    const char *source = frame->source.text;
    const char *colon = strrchr(source, ':');
    uint64_t number = 0;
    if (source[0] != '/' || !colon || !parse_number(colon + 1, &number))
        return NULL;
    const char *path = pool_format(texts, "%.*s", (int)(colon - source), source);
    if (!matches_any("*.c *.h *.C *.cc *.cpp *.cxx *.hh *.hpp *.hxx *.cu *.hip *.inc *.f *.F *.f?? "
                     "*.F?? *.py *.pyx *.rs",
                     ' ', path) ||
        time_of_change(path) > LESSER(started, time_of_change(frame->module.text)))
        return NULL;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return NULL;
    const char *text = read_line(texts, stream, number);
    fclose(stream);
    return text;
}
