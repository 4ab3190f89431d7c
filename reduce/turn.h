/* A turn: one merge of a job's records, and one writing of its log.
 *
 * publish.h says when a host takes a turn. This module finds what the job has published so far,
 * chooses the log's name, writes the log, and removes what went into it. */
#ifndef IOLEDGER_REDUCE_TURN_H
#define IOLEDGER_REDUCE_TURN_H

#include "reduce/publish.h"
#include "reduce/staging.h"

struct turn_request {
    const struct publisher *publisher;
    enum publish_mode mode;
    struct staging *staging;
    struct log *log; /* this host's records, to which the turn adds all others */
    bool is_locked;  /* the job's lock is held; it must be, unless the job has no other host */
};

struct publication take_turn(struct turn_request request, struct error *error);

/* Does the work of publish_digest(). */
void rewrite_with_digest(struct turn_request request, const struct publication *publication);

#endif
