/* The staging directory: the hidden directory beside the log in which a job's hosts meet. publish.h
 * has the protocol that uses it.
 *
 * It holds the parts that wait to be merged, and the job's lock. If the log has a default name, it
 * also holds a note of that name, so that nobody has to search for the log.
 *
 * The lock is a file that is created with O_EXCL. Its holder may be killed, so the lock is a lease:
 * the holder keeps touching the file, and others may remove one that has stopped changing.
 *
 * CephFS makes a host wait for what another has just written. So no two hosts write to one name,
 * except for the lock, and all files but the parts are empty. */
#ifndef IOLEDGER_REDUCE_STAGING_H
#define IOLEDGER_REDUCE_STAGING_H

#include "records/log.h"
#include "reduce/path_list.h"

struct staging {
    const char *base; /* the parent of the staging directory, with a final '/' */
    const char *path;
    const char *lock_path;
    /* Two temporary files in the base, for this host alone: the log while it is being written, and
     * the journal flusher's file. Their names depend only on the job and the host, so that recovery
     * can find them. */
    const char *draft_path;
    const char *scratch_path;
    bool is_private;
    uint64_t lease;   /* a lock that is unchanged for so many nanoseconds is a dead host's */
    int lock;         /* -1 unless we hold it */
    uint64_t renewed; /* when we last touched our lock */
    uint64_t seen, seen_since; /* a hash of another host's lock, and when we first saw it so */
    text_store texts;
};

/* Works out the paths, and creates nothing yet. `log` holds at least one of the job's processes. */
struct staging staging_for(const char *base, const struct log *log, bool is_private);
void staging_free(struct staging *staging);

bool staging_exists(const struct staging *staging);

/* Returns 0 with the lock held, EEXIST if another host has it, or another error number. */
int staging_try_lock(struct staging *staging);

/* Asks the file system whether the lock is still ours. Even a new lock may be broken: hosts that
 * wait for a dead one give up at the same moment, and a later one may remove an earlier one's. */
bool staging_has_lock(struct staging *staging);

/* Touches the lock, at most once a second, to show that we are alive. False if we do not hold it,
 * as far as the last touch has shown. */
bool staging_renew(struct staging *staging);
void staging_unlock(struct staging *staging);

/* A waiting host calls this repeatedly. It breaks the lock once it has seen it unchanged for
 * `timeout` nanoseconds. */
void staging_watch_lock(struct staging *staging, uint64_t timeout);

/* Breaks the lock if it is older than our part by more than the lease and any likely difference
 * between clocks. True if it did. */
bool staging_break_old_lock(const struct staging *staging, const char *part);

/* Writes `log` to the staging directory as a part. Returns the part's path, or NULL. */
const char *staging_add_part(struct staging *staging, const struct log *log, struct error *error);

struct staged {
    path_list parts;
    path_list logs;      /* where the job's log has been written */
    path_list leftovers; /* temporary files of hosts that were killed, or are writing now */
};
struct staged staging_list(const struct staging *staging);
void staged_free(struct staged *staged);

/* These add and remove the note that the job's log is at `log`, a path that begins with the
 * base. */
void staging_note_log(struct staging *staging, const char *log);
void staging_forget_log(struct staging *staging, const char *log);

/* Removes the staging directory if it is empty. True if it is gone. */
bool staging_remove(const struct staging *staging);

#endif
