/* Telling a program's data from what the system, MPI and the launcher read and write for
 * themselves.
 *
 * A role follows from who used a file, how, and where the file is. It decides only which files a
 * report hides, and which may cause a warning. Every file keeps its counters. A name alone decides
 * nothing outside the system's own directories, and a file is data when in doubt. */
#ifndef IOLEDGER_MODEL_ROLES_H
#define IOLEDGER_MODEL_ROLES_H

#include "model/identity.h"
#include "model/profile.h"

/* What the whole job says about the role of any one file. */
struct role_evidence {
    const struct profile *profile;
    bool *is_python;     /* for each process */
    text_store prefixes; /* where the layers' libraries and the Python interpreters are installed */
    struct map known_prefixes;
    struct map sqlite_logs; /* the paths that end in -wal, by a hash of what is before that */
};

/* The profile needs its participants, and no files yet. */
struct role_evidence role_evidence_of(const struct profile *profile,
                                      const struct identification *found);
void role_evidence_free(struct role_evidence *evidence);

/* The file must already have its totals. */
enum file_role decide_role(const struct role_evidence *evidence, const struct profile_file *file);

/* Returns the file's role as JSON spells it. The program's directories, and the names that it
 * looked for in vain, have keys of their own: they hold no data, but the calls on them are the
 * program's I/O all the same. */
const char *role_key(const struct profile_file *file);

#endif
