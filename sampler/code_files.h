/* What the code at a place in an executable or library does, and how to unwind from there. */
#ifndef IOLEDGER_SAMPLER_CODE_FILES_H
#define IOLEDGER_SAMPLER_CODE_FILES_H

#include "base/heap.h"
#include "base/map.h"
#include "sampler/activities.h"
#include "survey/unwind_rules.h"

/* The executables and libraries of all the sampled processes. All zeros is empty. */
struct code_files {
    ARRAY(struct code_file *) files;
    struct map slots;
};

/* What is known about one address in a file. */
struct code_facts {
    activity_set activities;
    bool has_rules;
    struct unwind_rules rules;
};

/* Reads the file when it is first asked for. One that cannot be read has no facts. */
struct code_file *code_file_for(struct code_files *files, const char *path);

/* Whether the file has symbols for its functions, and is not the profiler's own. */
bool code_file_has_names(const struct code_file *file);

/* `offset` is in the file, and not an address. */
struct code_facts code_facts_at(struct code_file *file, uint64_t offset);

#endif
