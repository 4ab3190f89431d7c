#include "tools/analysis/hints.h"

#include "base/output.h"
#include "base/sys.h"
#include "base/text.h"

enum {
    LARGEST_FILE = 64 * 1024,
    LONGEST_KEY = 35, /* these two are the least of any MPI's limits */
    LONGEST_VALUE = 255,
};

#define BLANKS " \t"

void hints_set(hint_list *hints, const char *key, const char *value)
{
    EACH(hint, *hints) {
        if (same_text(hint->key, key)) {
            free(hint->value);
            hint->value = copy_text(value);
            return;
        }
    }
    APPEND(*hints, (struct hint){copy_text(key), copy_text(value)});
}

void hints_free(hint_list *hints)
{
    EACH(hint, *hints) {
        free(hint->key);
        free(hint->value);
    }
    free(hints->items);
    *hints = (hint_list){0};
}

/* Cuts off a comment and the blanks before it. A # inside a word is part of it. */
static void trim(char *line)
{
    size_t length = 0;
    while (line[length] && !(line[length] == '#' && (!length || strchr(BLANKS, line[length - 1]))))
        length++;
    while (length && strchr(BLANKS, line[length - 1]))
        length--;
    line[length] = '\0';
}

/* NULL, or what is wrong with the line. */
static const char *read_line(hint_list *hints, char *line)
{
    trim(line);
    char *key = line + strspn(line, BLANKS);
    if (!*key)
        return NULL;
    for (const char *letter = key; *letter; letter++) {
        if ((*letter < ' ' || *letter > '~') && *letter != '\t')
            return "it has a character that is not plain ASCII";
    }
    size_t key_length = strcspn(key, BLANKS "=");
    char *value = key + key_length + strspn(key + key_length, BLANKS);
    value += *value == '=';
    value += strspn(value, BLANKS);
    size_t length = strlen(value);
    if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value) {
        value++ [length - 1] = '\0';
    } else if (strpbrk(value, BLANKS)) {
        return "it has more than a key and a value";
    }
    if (!key_length || !*value)
        return "it needs a key and a value, as in `romio_cb_write enable`";
    if (key_length > LONGEST_KEY || strlen(value) > LONGEST_VALUE)
        return "its key or value is too long for MPI";
    key[key_length] = '\0';
    if (strpbrk(key, ":,;\"'"))
        return "its key and value must be separated by a space or =";
    hints_set(hints, key, value);
    return NULL;
}

bool hints_read(hint_list *hints, const char *path, struct error *error)
{
    byte_array bytes = {0};
    bool is_sound = read_whole_file(path, LARGEST_FILE, &bytes, error);
    char *line = (char *)bytes.items;
    if (is_sound && strlen(line) != bytes.count)
        is_sound =
            FAIL(error, "%s, line 1: it is not plain text; save it as UTF-8, not UTF-16", path);
    if (is_sound && starts_with(line, "\xef\xbb\xbf"))
        line += 3;
    for (unsigned number = 1; is_sound && *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        const char *problem = read_line(hints, line);
        if (problem)
            is_sound = FAIL(error, "%s, line %u: %s", path, number, problem);
        line = next;
    }
    free(bytes.items);
    return is_sound;
}

char *hints_as_text(hint_list hints, const char *between, const char *after)
{
    char *text = copy_text("");
    EACH(hint, hints) {
        char *longer = format_text("%s%s%s%s%s", text, hint->key, between, hint->value, after);
        free(text);
        text = longer;
    }
    return text;
}
