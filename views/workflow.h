/* Which commands wrote and read each file, and what became of the files that a job wrote. */
#ifndef IOLEDGER_VIEWS_WORKFLOW_H
#define IOLEDGER_VIEWS_WORKFLOW_H

#include "views/report.h"

/* A command that wrote or read a file. */
struct file_user {
    const char *command;
    uint64_t bytes; /* at POSIX; UNKNOWN if not all were counted there */
    uint64_t started;
};
typedef ARRAY(struct file_user) user_list;

/* In the order of their start. The caller frees the items. */
user_list users_of(const struct profile *profile, const struct profile_file *file,
                   enum direction direction);

/* Some of a job's files, with the bytes that were written to them. */
struct file_tally {
    uint64_t files;
    uint64_t bytes;
    const struct profile_file *largest;
};

struct file_fates {
    struct file_tally wasted;    /* written, never read, and removed */
    struct file_tally passed_on; /* written, read by another command, and removed */
    struct file_tally unread;    /* written, not read in this job, and still there */
};

struct file_fates fates_of(const struct report *report);

/* The files that the same commands wrote, and the same commands read: a node of the workflow's
 * graph. Each user's bytes are the sum over those files. */
struct workflow_node {
    const struct profile_file *first;
    uint64_t files;
    user_list users[DIRECTIONS];
};
typedef ARRAY(struct workflow_node) node_list;

/* In the order in which their first writers, or else readers, started. Where there are many
 * commands, those that differ only in their numbers count as one; failing that, those of one
 * program; and failing that too, all but the first few. */
node_list workflow_nodes(text_store *texts, const struct report *report);
/* "/out/a", or "/out/a and 9 more". */
const char *node_text(text_store *texts, const struct workflow_node *node);
void nodes_free(node_list *nodes);

#endif
