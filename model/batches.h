/* Batches: files that the job used in the same way, so that they can be summed up as one.
 *
 * A job with a million files does the same thing to most of them, and a summary of each would take
 * most of a report's time. Files are in one batch if the same processes made the same calls on them
 * from the same lines, all at POSIX, so that only their times differ, and those by less than a
 * factor of four. The most expensive of such files is left out of the batch, so that a finding has
 * a real file's figures to quote. Threads share the work by slices of the job's files, and no batch
 * spans two slices. */
#ifndef IOLEDGER_MODEL_BATCHES_H
#define IOLEDGER_MODEL_BATCHES_H

#include "model/profile.h"

enum {
    FEWEST_FILES_BATCHED = 1000 /* a smaller profile has no batches */
};

/* Both files have the path of a member, and only their rows differ from that member's. */
struct batch {
    size_t count;
    struct profile_file sum;     /* with the rows of all members, merged */
    struct profile_file typical; /* with the member's own counts and bytes, and the mean times */
};

/* Fills in the profile's batches, and the `batch` of each file. The files need their roles. */
void find_batches(struct profile *profile);

typedef ARRAY(const struct batch *) batch_list;

/* Takes the members of each batch that is wholly among the files out of them, and returns those
 * batches. The other files keep their order. */
batch_list take_batches(const struct profile *profile, file_list *files);

#endif
