/* Telling a program's data from what the system, MPI and the launcher read and write for
 * themselves.
 *
 * A role decides only what is folded away in a summary and what may raise an alarm. Every file
 * keeps its counters. A name alone decides nothing outside the system's own directories, and a file
 * is data when in doubt. */
#ifndef IOLEDGER_REDUCE_ROLES_H
#define IOLEDGER_REDUCE_ROLES_H

#include "reduce/profile.h"

/* Gives each of the profile's files, which must have their totals, its role. */
void assign_roles(struct profile *profile);

/* As in JSON. */
const char *role_key(enum file_role role);

#endif
