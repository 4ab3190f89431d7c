/* A job's I/O added up by command, by directory, by dataset or by region. Only the program's data
 * counts. */
#ifndef IOLEDGER_VIEWS_GROUPS_H
#define IOLEDGER_VIEWS_GROUPS_H

#include "views/fields.h"
#include "views/report.h"

/* The values of --by, in the order of the enum. */
#define GROUP_KINDS "command directory dataset region"
enum group_kind {
    BY_COMMAND,   /* all processes that have one command line */
    BY_DIRECTORY, /* a Zarr store is one directory, with all that is below it */
    BY_DATASET,   /* of one name, in all files */
    BY_REGION,    /* with the regions inside it */
};

struct group_layer {
    uint64_t bytes[DIRECTIONS];
    uint64_t calls[DIRECTIONS];
    uint64_t time[DIRECTIONS];
    uint64_t meta_time;
};

struct group {
    const char *name;
    uint64_t files;
    bool is_of_datasets; /* then each file counts at one layer only, and so the layers add up */
    uint64_t time;       /* in the outermost calls, summed over threads and processes */
    layer_set touched;
    layer_set incomplete; /* the layers that were missed or partial in some of the files */
    struct group_layer layers[LAYERS];
    struct region_row region; /* for a region */
    uint64_t started;         /* for a command: when its first process did, since 1970 */
    const struct profile_file *last_file;
};

/* Commands are in the order of their start, regions in that of their names, and the others have
 * the most time first. */
struct groups {
    enum group_kind kind;
    ARRAY(struct group) list;
    text_store texts;
};

void groups_build(struct groups *groups, const struct report *report, enum group_kind kind);
void groups_free(struct groups *groups);

/* The commands that moved data, for a job that has several of them and no ranks. Otherwise none. */
void groups_of_busy_commands(struct groups *groups, const struct report *report);

enum layer_state state_in_group(const struct group *group, enum layer layer);

void add_group_fields(struct fields *fields, enum group_kind kind, const struct group *group);
void add_group_layer_fields(struct fields *fields, const struct group *group, enum layer layer);

#endif
