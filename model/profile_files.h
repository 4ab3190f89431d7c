/* Making a profile's files from the log's rows: each is identified, totalled up, given its role,
 * and perhaps put in a batch, while its rows are in the processor's cache. */
#ifndef IOLEDGER_MODEL_PROFILE_FILES_H
#define IOLEDGER_MODEL_PROFILE_FILES_H

#include "model/profile.h"

/* Fills in the profile's files, in no order, with their uses and batches. The files are those that
 * the selected processes used, but they are identified from the whole job. The profile must have
 * its participants and processes. */
void make_files(struct profile *profile, const struct selection *selection, enum detail detail);

#endif
