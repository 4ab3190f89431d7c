/* Deciding which of the processes' file rows are of the same file.
 *
 * A path is not enough: files are renamed and removed, and /tmp/x on two hosts is two files. Rows
 * are taken to be of one file if:
 *
 * - a kernel gave them the same identity;
 * - they had the same inode under the same path, with no removal in between; or
 * - they end up with the same path, and on the same host if the file system is not shared.
 *
 * The second rule is what follows a file across hosts, whose device numbers differ. The first two
 * are applied with a union-find over the rows, and the third to the sets that result. A
 * `generation` row takes part as if it were a file row, but has no counts to give. */
#ifndef IOLEDGER_MODEL_IDENTITY_H
#define IOLEDGER_MODEL_IDENTITY_H

#include "base/map.h"
#include "model/observations.h"

struct identified_file {
    const char *path; /* the last path that the file had */
    const char *host; /* NULL unless the file is local to one of several hosts */
    uint32_t first;   /* the index of its first observation */
    uint32_t count;   /* of its observations; 0 if only a generation names it */
    bool is_there;    /* some file that had the path was not removed */
};

struct identification {
    const struct log *log;
    size_t count;                  /* of the files */
    observation_list observations; /* file by file, and for each in the order of the log */
    /* The first files. Each of the others is an observation that is alone, and takes no memory. */
    ARRAY(struct identified_file) joined;
    bool has_several_hosts;
    struct map shared_volumes;
};

/* A file's path points into the log, or into `texts` if it had to be built from a directory's
 * rename. */
struct identification identify_files(const struct log *log, text_store *texts);
struct identified_file identified_file_at(const struct identification *found, size_t index);
void identification_free(struct identification *found);

#endif
