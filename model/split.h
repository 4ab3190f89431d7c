/* A file as each rank, step or program used it, so that each part can have a summary of its own. */
#ifndef IOLEDGER_MODEL_SPLIT_H
#define IOLEDGER_MODEL_SPLIT_H

#include "model/profile.h"

/* Each copy of the file has only some of its uses,
 * but still the totals of all. Processes without a rank come last, together. */
struct file_split {
    ARRAY(struct profile_file) files;
    struct file_use *uses;
};
struct file_split split_by_rank(const struct profile *profile, const struct profile_file *file);
struct file_split split_by_step(const struct profile *profile, const struct profile_file *file);
/* As split_by_step(), but with a copy for each program among the processes without a rank. */
struct file_split split_by_program(const struct profile *profile, const struct profile_file *file);
void file_split_free(struct file_split *split);

#endif
