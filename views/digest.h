/* The digest: a few facts about a job that stand at the head of its log, so that thousands of jobs
 * can be listed without reading their logs whole.
 *
 * Each fact is a text KEY=VALUE, and what is unknown is left out. The facts are the conclusions of
 * the ioledger that wrote the log. docs/log-format.md has the keys. */
#ifndef IOLEDGER_VIEWS_DIGEST_H
#define IOLEDGER_VIEWS_DIGEST_H

#include "records/digest.h"
#include "validate/analysis.h"

enum {
    MOST_MOUNTS_DIGESTED = 8
};

/* Sets the digest of a merged log. It stays empty if memory runs out. */
void digest_log(struct log *log);
/* Like digest_log(), and leaves the log's analysis for the caller to use and close. */
void digest_and_analyse(struct log *log, struct analysis *analysis);
/* Like digest_log(), for the log of an analysis that has already been made. */
void digest_analysis(struct analysis *analysis);

/* Reads a log's digest. If the log has none, or an outdated one, this reads the whole log and works
 * the digest out. */
bool digest_read(byte_array *digest, const char *path, struct error *error);

/* What the job moved at one layer, or by POSIX in one file system. */
struct digest_bytes {
    const char *name; /* the layer's state, or the mount point; "" if the digest has none such */
    const char *type; /* the file system's type */
    uint64_t bytes[DIRECTIONS];
};
struct digest_bytes digest_layer(byte_array digest, enum layer layer);
struct digest_bytes digest_mount(byte_array digest, unsigned index);

#endif
