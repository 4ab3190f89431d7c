/* Writing a file so that it appears whole or not at all.
 *
 * A regular file is written under a temporary name, and then renamed. It keeps the mode, group and
 * access list of the file that it replaces. A stream cannot be replaced, and is written directly. A
 * stream is a device, a pipe, or one of this process's descriptors under a name such as
 * /dev/stdout. */
#ifndef IOLEDGER_BASE_OUTPUT_H
#define IOLEDGER_BASE_OUTPUT_H

#include "base/heap.h"

#include <stdio.h>

struct output {
    FILE *stream;
    char *path;
    char *temporary; /* NULL for a stream */
    bool is_new;     /* the output is a regular file, and replaces no other */
    int to_sync;     /* a descriptor for the file, if it needs a sync after its rename; else -1 */
    struct undo undo;
};

/* The mode of a new file, before the umask. */
enum output_mode {
    OUTPUT_ORDINARY = 0666,
    OUTPUT_PRIVATE = 0600,
};

/* Starts a replacement for `path`. A symbolic link is followed, and stays a link. If memory runs
 * out while the output is open, it is abandoned. An open output must not be moved. */
bool output_open(struct output *output, const char *path, enum output_mode mode,
                 struct error *error);

/* As output_open(), but the caller names the temporary file, so that it can be found after a kill.
 * If `path` is a link, which may lead to another file system, the caller's name is not used. */
bool output_open_by(struct output *output, const char *path, const char *temporary,
                    enum output_mode mode, struct error *error);

/* Finishes writing the new file, which is the slow part of output_commit(), and leaves it under its
 * temporary name. On failure the output is abandoned. */
bool output_close(struct output *output, struct error *error);

/* Puts the new file in place. On failure the old one is untouched. */
bool output_commit(struct output *output, struct error *error);

/* Closes the output and removes its temporary file, so that the old file stays as it was. */
void output_abandon(struct output *output);

/* The descriptor of this process that the path stands for, as /dev/stdout does for 1; or -1. */
int descriptor_named(const char *path);

/* Whether the path is a stream, which is written directly and not replaced. */
bool is_stream(const char *path);

/* Whether both paths lead to one regular file. */
bool is_same_file(const char *path, const char *other);

/* Reads a file of at most `limit` bytes, and puts a zero byte after them. */
bool read_whole_file(const char *path, size_t limit, byte_array *bytes, struct error *error);

#endif
