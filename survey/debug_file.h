/* Finding the symbols that were stripped from a file. */
#ifndef IOLEDGER_SURVEY_DEBUG_FILE_H
#define IOLEDGER_SURVEY_DEBUG_FILE_H

#include "base/text.h"
#include "survey/elf.h"

/* Tries `offered`, a colon-separated list of files and directories that may be NULL, then the
 * build id, then the debug link. Only a file from the same build is accepted, and `found` then
 * holds its path. Otherwise `found` holds the last file that was refused, or nothing. */
bool debug_file_open(struct elf *debug, const struct elf *stripped, const char *path,
                     const char *offered, struct text *found);

#endif
