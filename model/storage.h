/* Whether a file's bytes came from storage or from the kernel's cache, and whether they were
 * synced.
 *
 * One process cannot know either for sure. The kernel counts what a thread fetches only on some
 * file systems, and one process's sync covers what others on its host had written. */
#ifndef IOLEDGER_MODEL_STORAGE_H
#define IOLEDGER_MODEL_STORAGE_H

#include "base/map.h"
#include "model/profile.h"

/* When a file was last synced on each host, since 1970. */
struct latest_syncs {
    ARRAY(uint64_t) times;
    struct map hosts;
};

struct latest_syncs latest_syncs_of(const struct profile *profile, const struct profile_file *file);
void latest_syncs_free(struct latest_syncs *syncs);

/* Corrects the columns on storage in one process's row, and counts their instants from the start of
 * the job. */
void complete_storage(struct posix_row *row, const struct profile *profile,
                      const struct profile_file *file, const struct file_use *use,
                      const struct latest_syncs *syncs);

/* Whether the file's only storage is memory. */
bool is_in_memory(const struct brief_file_row *file);

/* Whether the kernel counts what it fetches for a thread from this file. */
bool counts_fetches(const struct brief_file_row *file);

/* The kernel tells of page faults only for a whole process, so its mapped files share them. This
 * fills in the row's share. complete_storage() includes it. */
void share_page_faults(struct posix_row *row, const struct process_row *process,
                       const struct brief_file_row *file);

#endif
