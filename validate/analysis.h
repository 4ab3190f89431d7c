/* A log, opened and validated: where every command that reads one begins. */
#ifndef IOLEDGER_VALIDATE_ANALYSIS_H
#define IOLEDGER_VALIDATE_ANALYSIS_H

#include "model/summary.h"
#include "validate/validation.h"

struct analysis {
    struct log log;
    struct profile profile;
    struct validation validation;
    bool is_readers_file; /* the log was read from a file that this process's user owns */
};

/* An open analysis must not be moved. After a failure, errno is 0 if the fault is in the file
 * itself. */
bool analysis_open(struct analysis *analysis, const char *path, struct error *error);
/* The same for several logs, as if their jobs were one. */
bool analysis_open_all(struct analysis *analysis, const char *const *paths, size_t count,
                       enum detail detail, struct error *error);
/* Analyses a log in memory, and takes it over. False if memory runs out. */
bool analysis_of(struct analysis *analysis, struct log log);
/* Analyses a log in memory that stays the caller's, with its batches summed. */
bool analysis_borrowing(struct analysis *analysis, const struct log *log);
void analysis_close(struct analysis *analysis);

/* The job's totals at one layer, over its data files. */
struct layer_totals {
    uint64_t bytes[DIRECTIONS];
    uint64_t own_time;
};
struct layer_totals totals_at(const struct profile *profile, const struct validation *validation,
                              enum layer layer);

void add_to_layer_totals(struct layer_totals *totals, const struct profile_file *file,
                         enum layer layer);

static inline bool file_is_in_totals(const struct profile_file *file)
{
    return file->role == ROLE_DATA || file_pools_data(file);
}

/* The POSIX totals of the files that are not the job's data. */
struct layer_totals hidden_totals(const struct profile *profile);

bool has_excluded_files(const struct profile *profile);

/* An elapsed time of the profile's, or UNKNOWN if a missed layer's own time is absent from it. */
uint64_t time_if_known(const struct validation *validation, uint64_t time);

const char *job_command(const struct profile *profile);
const char *step_command(const struct step *step); /* NULL if none of its ranks reported */

/* "4 ranks on 1 host, 1.20 s" */
const char *job_outline(text_store *texts, const struct profile *profile);

#endif
