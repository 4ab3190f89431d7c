/* What this host can tell of a file after the process that used it has ended. */
#ifndef IOLEDGER_REDUCE_HOST_H
#define IOLEDGER_REDUCE_HOST_H

#include "records/rows.h"

#include <stdbool.h>

void host_find_mount(struct file_row *file);

/* Looks up the size of a file that could be written, and if asked, whether it is an HDF5 file. */
void host_check_file(struct file_row *file, bool looks_for_signature);

/* False for a zombie too. */
bool host_has_process(uint64_t pid);

#endif
