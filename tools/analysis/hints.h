/* MPI-IO hints: files of them, and which ones each MPI knows. */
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

bool hint_is_known(const char *key);

/* The known hint that this is a slip for, or NULL. */
const char *hint_meant(const char *key);

#endif
