/* What the parts of the import share.
 *
 * A Darshan log is ordered by module, and ioledger's by process and then by file. So each record
 * first becomes a piece: some encoded rows, with the rank and the file that they belong to.
 * import.c then sorts the pieces, and joins them into processes. */
#ifndef IOLEDGER_DARSHAN_IMPORTER_H
#define IOLEDGER_DARSHAN_IMPORTER_H

#include "base/map.h"
#include "darshan/modules.h"
#include "darshan/regions.h"

enum {
    NO_FILE = 0 /* in a piece whose rows belong to the process */
};

struct piece {
    int64_t rank;
    uint64_t file;
    size_t start; /* in the importer's `rows` */
    size_t end;
    uint64_t file_flags;
    const char *host; /* only DXT names hosts */
};

struct imported_file {
    const char *path;
    uint64_t block_size;
    bool is_on_lustre;
    layer_set layers_used;  /* as far as anything shows */
    uint64_t whole_modules; /* a bit for each module that has a record of all the file's ranks */
};

struct mount {
    const char *point;
    const char *type;
};

struct imported_job {
    uint64_t key;
    uint64_t uid;
    uint64_t id;
    uint64_t ranks;
    uint64_t started;
    uint64_t duration;
    const char *command;
    const char *metadata; /* lines of KEY=VALUE */
    ARRAY(struct mount) mounts;
};

/* All the memory that an import holds, so that it can be freed wherever memory runs out. */
struct importer {
    struct darshan_log log;
    struct region_reader reader;
    struct error *error;
    struct imported_job job;
    struct map names; /* for each record's id, an index into `texts` */
    text_store texts;
    ARRAY(struct imported_file) files;
    struct map file_ids; /* by path */
    ARRAY(struct piece) pieces;
    byte_array rows;
    byte_array scratch;
    layer_set has_heat; /* the layers that have a heat map */
};

/* These take a region, which the importer's reader has been set to. They return false if that is
 * damaged, and may then have described the error themselves. */
bool take_job(struct importer *importer);                                       /* job.c */
bool take_names(struct importer *importer);                                     /* job.c */
bool take_stripes(struct importer *importer, uint32_t version);                 /* stripes.c */
bool take_heat_maps(struct importer *importer);                                 /* timelines.c */
bool take_trace(struct importer *importer, enum layer layer, uint32_t version); /* timelines.c */
bool take_counters(struct importer *importer, enum layer layer, const struct darshan_module *module,
                   uint32_t version); /* counters.c */

/* The name that a record's id stands for, or NULL. */
const char *name_of(const struct importer *importer, uint64_t id);

/* The id, in ioledger's rows, of the file that a record's id stands for or that has this path. */
uint64_t file_of(struct importer *importer, uint64_t id);
uint64_t file_at(struct importer *importer, const char *path);

static inline struct imported_file *imported_file(const struct importer *importer, uint64_t file)
{
    return &importer->files.items[file - FIRST_FILE_ID];
}

/* Takes the id and the rank that begin every record. False if they are impossible. */
bool take_record_head(struct importer *importer, uint64_t *id, int64_t *rank);

/* Makes a piece of the rows that have been put since the last one, and returns it. */
struct piece *end_piece(struct importer *importer, int64_t rank, uint64_t file);

static inline bool has_module(const struct importer *importer, const struct darshan_module *module)
{
    return module && importer->log.header.modules[module->number].length;
}

static inline bool is_incomplete(const struct importer *importer, unsigned number)
{
    return importer->log.header.incomplete >> number & 1;
}

#endif
