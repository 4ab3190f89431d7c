/* Finding every process's file rows, and those among them that can be of no other row's file.
 *
 * In a job of a million files, most are used by one process under one name. Such a row needs none
 * of the work in identity.h, which would take over a hundred bytes for each. */
#ifndef IOLEDGER_MODEL_OBSERVATIONS_H
#define IOLEDGER_MODEL_OBSERVATIONS_H

#include "records/log.h"

/* One process's file row. */
struct file_observation {
    const uint8_t *start; /* of the file row */
    uint32_t process;
    /* No other row has any of its paths or identities, and no directory was renamed. This may be
     * false of a row that is alone, but never true of one that is not. */
    bool is_alone;
};

typedef ARRAY(struct file_observation) observation_list;

/* Lists the log's file rows, in their order there. */
observation_list observe_files(const struct log *log);

/* Decodes the observation's file row. */
struct file_row observed_row(const struct log *log, struct file_observation observation);

/* Returns the rows that belong to the observation, which lie behind its file row. */
struct reader observed_rows(const struct log *log, struct file_observation observation);

#endif
