/* The paths that are the system's, and hold none of a program's data. */
#ifndef IOLEDGER_RECORDS_SYSTEM_PATHS_H
#define IOLEDGER_RECORDS_SYSTEM_PATHS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether it is in one of the directories that hold the system's software and settings. */
bool is_software(const char *path);

/* Whether a Python interpreter that uses it is only importing. For another program it means
 * nothing. */
bool is_pythons(const char *path);

/* `kind` is an enum file_kind. Software that was written is data. */
bool is_system_path(const char *path, uint64_t kind, bool is_written);

/* Whether it lies among a system's or a Python's files, which nobody moves while a job runs. */
bool is_installed(const char *path);

#endif
