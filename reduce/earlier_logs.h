/* The part of a turn (turn.h) that deals with the files which are at the destination already.
 *
 * It finds the logs that the job has published so far and adds them to the turn's, and it decides
 * whether the log may have the name that the user chose. Only turn.c uses it. */
#ifndef IOLEDGER_REDUCE_EARLIER_LOGS_H
#define IOLEDGER_REDUCE_EARLIER_LOGS_H

#include "base/map.h"
#include "reduce/publish.h"
#include "reduce/staging.h"

/* The state of one turn. It begins with the members of its request. */
struct turn {
    const struct publisher *publisher;
    enum publish_mode mode;
    struct staging *staging;
    struct log *log;
    bool is_locked;
    text_store texts;
    struct map is_read;         /* the paths of the parts and logs that this turn has tried */
    ARRAY(const char *) parts;  /* the staged parts to remove once the log is written */
    ARRAY(const char *) noted;  /* the logs that the staging directory names */
    ARRAY(const char *) joined; /* the job's logs with default names, which ours replaces */
    struct error read_error;    /* set if one of the job's files could not be read just now */
    const char *name_lock;      /* the path of the lock that turn_lock_name() took, or NULL */
};

/* Returns a copy of the path that lasts for the turn, or NULL if this turn has had the path
 * before. */
const char *turn_remember_if_new(struct turn *turn, const char *path);

/* Adds a part or a log to ours. False if the file is gone, damaged or another user's. Also false if
 * it cannot be read just now; then `read_error` is set, and this turn replaces and removes
 * nothing. */
bool turn_read_into_log(struct turn *turn, const char *path);

/* Adds what the job has published so far. Returns whether the log is to have the name that the user
 * chose. */
bool turn_join_published(struct turn *turn);

/* The log's default path. A log that is there already is added to ours. */
const char *turn_join_at_default_path(struct turn *turn);

/* Takes a second lock, on the name that the user chose. Two jobs may choose the same name, and the
 * lock in the staging directory excludes only the hosts of one job. The name is locked only for a
 * moment, so a lock that stays for a whole lease is taken to be a dead job's. */
void turn_lock_name(struct turn *turn, const char *target);

/* Releases that lock, if it was taken. */
void turn_unlock_name(struct turn *turn);

#endif
