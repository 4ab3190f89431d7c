/* Batches: files that the job used in the same way, so that they can be summed up as one.
 *
 * A job with a million files does the same thing to most of them, and a summary of each would take
 * most of a report's time. Files are in one batch if the same processes made the same calls on them
 * from the same lines, all at POSIX, so that only their times differ, and those by less than a
 * factor of four. Threads share the work by slices of the job's files, and no batch spans two
 * slices.
 *
 * A file that a report may have to name is in no batch. That goes for the first and the most
 * expensive of each kind, the largest and the slowest of all, and each one of which something is to
 * be said, such as that a write to it stopped short. */
#ifndef IOLEDGER_MODEL_BATCHES_H
#define IOLEDGER_MODEL_BATCHES_H

#include "model/profile.h"

enum {
    FEWEST_FILES_BATCHED = 1000, /* a smaller job has no batches */
    /* So many files with the most traffic, and with the most time, are in no batch. */
    LARGEST_KEPT_APART = 16,
};

/* Both files have the path of a member. */
struct batch {
    size_t count;
    struct profile_file sum;     /* with the rows and totals of all members, merged */
    struct profile_file typical; /* with the member's own counts and bytes, and the mean times */
};

/* Finds the batches of one slice of files. */
struct batcher *batcher_new(void);

/* Adds the file to a batch if it suits one, and then sets its `batch`, counting from 1 in each
 * batcher. The file must have its role, and need not last. */
void batcher_offer(struct batcher *batcher, struct profile_file *file);

/* Appends the batches to the profile's, and frees the batcher. */
void batcher_finish(struct batcher *batcher, struct profile *profile);

typedef ARRAY(const struct batch *) batch_list;

/* Takes the members of each batch that is wholly among the files out of them, and returns those
 * batches. The other files keep their order. */
batch_list take_batches(const struct profile *profile, file_list *files);

#endif
