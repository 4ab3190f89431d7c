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

#include "records/log.h"

/* One process's file row. */
struct file_observation {
    uint32_t process;
    uint32_t file;        /* an index into the identified files */
    const uint8_t *start; /* of the file row */
    const uint8_t *end;   /* of the rows that belong to it */
};

struct identified_file {
    const char *path; /* the last path that the file had */
    const char *host; /* NULL unless the file is local to one of several hosts */
    bool is_there;    /* some file that had the path was not removed */
};

struct identification {
    ARRAY(struct file_observation) observations; /* in the order of the log */
    ARRAY(struct identified_file) files;
};

/* A path in the result points into the log, or into `texts` if it had to be built from a
 * directory's rename. */
struct identification identify_files(const struct log *log, text_store *texts);
void identification_free(struct identification *identification);

#endif
