/* Hints: lists of them, and the files that users keep them in. */
#ifndef IOLEDGER_ANALYSIS_HINTS_H
#define IOLEDGER_ANALYSIS_HINTS_H

#include "base/heap.h"

struct hint {
    char *key;
    char *value;
};
typedef ARRAY(struct hint) hint_list;

/* Replaces the key's value, or adds it. */
void hints_set(hint_list *hints, const char *key, const char *value);
void hints_free(hint_list *hints);

/* Reads lines of `key value` or `key=value`, with # comments. An error names the line. */
bool hints_read(hint_list *hints, const char *path, struct error *error);

char *hints_as_text(hint_list hints, const char *between, const char *after);

/* What `tune` tries in one go: one or two pairs of key and value. */
struct hint_change {
    const char *pairs[4];
};
typedef ARRAY(struct hint_change) hint_changes;

#endif
