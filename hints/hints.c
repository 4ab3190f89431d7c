#include "hints/hints.h"

#include "base/sys.h"
#include "base/text.h"
#include "model/layer.h"

void hints_set(hint_list *hints, const char *pattern, const char *key, const char *value)
{
    EACH(hint, *hints) {
        if (same_text(hint->key, key) && same_text(hint->pattern, pattern)) {
            char *old = hint->value;
            hint->value = copy_text(value);
            free(old);
            return;
        }
    }
    APPEND(*hints, (struct hint){copy_text(key), copy_text(value), copy_text(pattern)});
}

void hints_change(hint_list *hints, const struct hint_change *change)
{
    for (size_t i = 0; i < COUNT_OF(change->pairs) && change->pairs[i]; i += 2)
        hints_set(hints, change->pattern ? change->pattern : "*", change->pairs[i],
                  change->pairs[i + 1]);
}

const char *change_of_hints_text(text_store *texts, const struct hint_change *change)
{
    const char *const *pairs = change->pairs;
    return format_in(texts, "%s=%s%s", pairs[0], pairs[1],
                     pairs[2] ? format_in(texts, " %s=%s", pairs[2], pairs[3]) : "");
}

void hints_free(hint_list *hints)
{
    EACH(hint, *hints) {
        free(hint->key);
        free(hint->value);
        free(hint->pattern);
    }
    free(hints->items);
    *hints = (hint_list){0};
}

char *hints_as_text(hint_list hints, const char *between, const char *after)
{
    char *text = copy_text("");
    const char *pattern = "*";
    EACH(hint, hints) {
        LOCAL_TEXTS(texts);
        const char *heading = same_text(hint->pattern, pattern)
                                  ? ""
                                  : format_in(texts, "[%s]%s", hint->pattern, after);
        char *longer =
            format_text("%s%s%s%s%s%s", text, heading, hint->key, between, hint->value, after);
        pattern = hint->pattern;
        free(text);
        text = longer;
    }
    return text;
}

const char *hint_effect(const struct brief_file_row *file, const struct hint_row *hint)
{
    bool would_be_reported =
        (file->flags & FILE_HINTS_READ) && !layer_models[hint->layer]->hint_keys;
    if (hint->in_effect.text[0])
        return hint->in_effect.text;
    return would_be_reported ? "dropped" : "unknown";
}

const char *pattern_for(text_store *texts, const char *path)
{
    char *pattern = (char *)format_in(texts, "*/%.200s%s", base_name(path),
                                      strlen(base_name(path)) > 200 ? "*" : "");
    for (char *letter = pattern; *letter; letter++) {
        if (*letter <= ' ' || *letter > '~' || *letter == '#')
            *letter = '?';
    }
    return pattern;
}

const char *pattern_for_both(text_store *texts, const char *a, const char *b)
{
    size_t shortest = LESSER(strlen(a), strlen(b));
    size_t head = 0;
    size_t tail = 0;
    while (head < shortest && a[head] == b[head] && (head < 2 || a[head] != '*'))
        head++;
    while (head + tail < shortest && a[strlen(a) - 1 - tail] == b[strlen(b) - 1 - tail])
        tail++;
    return matches_any(a, '\n', b)
               ? a
               : format_in(texts, "%.*s*%s", (int)head, a, a + strlen(a) - tail);
}
