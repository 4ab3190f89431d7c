/* Publishing: adding a host's records to the job's log, on a file system that other hosts share.
 *
 * THE PROBLEM. A thousand hosts may end at the same moment, and any of them may be killed at any
 * point. They have only the file system to meet in. Each host's records must reach the one log, and
 * the hosts must not queue up to rewrite that log a thousand times.
 *
 * THE PROTOCOL. Hosts meet in a staging directory beside the log (staging.h), which has a lock.
 *
 * 1. A host tries to take the lock.
 * 2. If it gets the lock, it takes a turn: it merges its own records, the parts that wait in the
 *    staging directory and the job's log so far, replaces the log atomically, and only then removes
 *    those parts. It releases the lock and looks for parts again. If there are any, it starts again
 *    at 1, but leaves if another host now has the lock.
 * 3. If it does not get the lock, it writes its records to the staging directory as a part, and
 *    tries the lock once more. If that fails too, it may leave.
 *
 * No part is overlooked: a host leaves only if somebody held the lock after its part was in place,
 * and every holder looks again after releasing the lock. So a thousand hosts cause a few merges. A
 * host that is sure to have the whole job, and finds no staging directory, needs no lock.
 *
 * FAILURES. The holder renews its lock as it works, and others break a lock that has stopped
 * changing. So a holder looks at its lock just before and just after it renames the new log into
 * place. If it finds the lock broken, it stages all that it has read as a part. Only a rename that
 * itself takes as long as a lease can still undo another host's turn. A kill between writing the
 * log and removing the parts only has them merged twice, which does no harm (merge.h). Where the
 * holder is likely to be killed, the mode makes a host wait until its part has been merged. */
#ifndef IOLEDGER_REDUCE_PUBLISH_H
#define IOLEDGER_REDUCE_PUBLISH_H

#include "reduce/destination.h"

/* Whether a host merges, and how long it waits if another has the lock. */
enum publish_mode {
    /* Only stage the part, because another process is sure to come and merge. */
    PUBLISH_STAGE_ONLY,
    /* Merge if the lock is free. Otherwise stage the part and leave. */
    PUBLISH_NO_WAIT,
    /* Like PUBLISH_NO_WAIT, but the holder may be killed, so stay until the part has been
     * merged. */
    PUBLISH_WAIT_FOR_MERGE,
    /* Wait for the lock and merge, so as to see the whole log. */
    PUBLISH_WAIT_FOR_LOCK,
    /* The step is about to be killed. Signal its other hosts, and wait for their parts before
     * writing the log. */
    PUBLISH_FROM_ALL_HOSTS,
    /* The job is dead, and the holder may be too, so stay until the part has been merged. Also
     * search for the job's log, and remove what killed hosts have left. */
    PUBLISH_RECOVER,
};

struct publisher {
    struct destination destination;
    /* Makes the other hosts publish, for PUBLISH_FROM_ALL_HOSTS. See alarm.h. */
    bool (*raise_alarm)(char *const *settings);
    /* If set, this may give the log of a whole job its digest before it is written. */
    void (*digest_first)(struct log *log);
    bool has_published;         /* this host has added to the job's log before */
    bool has_users_descriptors; /* if set, /dev/stdout is the stream that the user meant */
};

struct publication {
    bool is_safe; /* this host's records are in the log, or will be */
    /* The log's path if this host wrote it, or NULL. If it is set, the caller's `log` now holds the
     * whole job so far. */
    char *path;
    struct compressed packed; /* what was written */
    bool is_final;            /* no host has anything to add */
    bool has_digest;          /* from the publisher's digest_first() */
    uint64_t version;         /* a hash that changes if the file is replaced */
};

void publication_free(struct publication *publication);

/* Publishes `log`, which must not be empty. If a file is already at the destination:
 *
 * - a log of the same job is added to;
 * - a log of an earlier job is replaced;
 * - a log of an earlier start of this requeued job is moved to its default name;
 * - a log of a job that ran at the same time or later stays, and ours takes a default name;
 * - a file that the job itself made, or that is no log, stays, and ours takes a default name. */
struct publication publish(const struct publisher *publisher, struct log *log,
                           enum publish_mode mode, struct error *error);

/* Replaces a final log by one that has `log`'s digest, unless somebody has added to it meanwhile. A
 * failure is ignored, because a log without a digest is complete, and only slower to list. */
void publish_digest(const struct publisher *publisher, const struct publication *publication,
                    struct log *log);

#endif
