/* Telling a program's data from what the system and MPI read and write for themselves.
 *
 * A role decides only what is folded away in a summary and what may raise an alarm. Every file
 * keeps its counters, and whatever an upper layer moved data through is data. */
#ifndef IOLEDGER_REDUCE_ROLES_H
#define IOLEDGER_REDUCE_ROLES_H

#include "reduce/profile.h"

enum file_role role_of(const struct profile_file *file);

/* As in JSON. */
const char *role_key(enum file_role role);

#endif
