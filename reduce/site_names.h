/* Turning the return addresses of call sites into function names and source lines.
 *
 * This is done on the job's host when a spool is read, because the executable and its libraries may
 * be gone or rebuilt by the time of a report. Names come from a module's symbol tables, and, if
 * ioledger was built with libdw, from its DWARF, which also gives lines and inlined functions. */
#ifndef IOLEDGER_REDUCE_SITE_NAMES_H
#define IOLEDGER_REDUCE_SITE_NAMES_H

#include "model/call_paths.h"

/* Appends a frame for each function at the address, the innermost inlined one first. If the module
 * has changed since the process started, appends the frame without names. */
frame_namer name_frame;

/* Has the names in large modules taken from this host's plans if they are there, and added to those
 * by site_names_save() if not (kept_names.h). */
void site_names_keep_in(const char *plan_directory);
void site_names_save(void);

/* Returns a C++ or Fortran symbol as its source would spell it. Any other symbol is returned as it
 * is. */
const char *readable_name(text_store *texts, const char *symbol);

#endif
