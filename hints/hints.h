/* Lists of hints, and the files that users keep them in.
 *
 * A hint is a key and a value for an I/O library, with a pattern for the files that it applies to.
 * `advise` and `tune` write them to a file, and `run --hints` reads that and passes them to the
 * runtime, so that a program can be tuned without recompiling. */
#ifndef IOLEDGER_HINTS_HINTS_H
#define IOLEDGER_HINTS_HINTS_H

#include "base/heap.h"
#include "model/profile.h"
#include "records/rows.h"

struct hint {
    char *key;
    char *value;
    char *pattern; /* for whole paths; "*" for all files */
};
typedef ARRAY(struct hint) hint_list;

/* Replaces the value that the key has for those files, or adds it. */
void hints_set(hint_list *hints, const char *pattern, const char *key, const char *value);
void hints_free(hint_list *hints);

/* Reads lines of `key value` or `key=value`, and of `[pattern]`, with # comments. An error
 * names the line. */
bool hints_read(hint_list *hints, const char *path, struct error *error);

/* Writes a hints file, with `heading` as a comment on its first line. */
bool hints_write(hint_list hints, const char *path, const char *heading, struct error *error);

/* The hints as text, which the caller frees. `between` separates a key from its value, and `after`
 * follows each hint and each pattern. */
char *hints_as_text(hint_list hints, const char *between, const char *after);

/* A change that is advised or tried as a whole: one or two pairs of key and value. */
struct hint_change {
    const char *pairs[4];
    const char *pattern; /* NULL for all files */
};
typedef ARRAY(struct hint_change) hint_changes;

static inline void suggest_hint(hint_changes *changes, bool applies, struct hint_change change)
{
    if (applies)
        APPEND(*changes, change);
}

/* "key=value key=value" */
const char *change_of_hints_text(text_store *texts, const struct hint_change *change);

/* Sets each of the change's hints in the list. */
void hints_change(hint_list *hints, const struct hint_change *change);

/* A pattern for files of this name. What a hints file cannot hold, or would take for its own
 * syntax, becomes a wildcard. */
const char *pattern_for(text_store *texts, const char *path);

/* A pattern that matches all that `a` or `b` does: their common beginning and their common end,
 * around a star. */
const char *pattern_for_both(text_store *texts, const char *a, const char *b);

/* The value in effect, "dropped" or "unknown". */
const char *hint_effect(const struct brief_file_row *file, const struct hint_row *hint);

#endif
