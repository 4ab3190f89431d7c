/* The paths that are the system's, and hold none of a program's data. */
#ifndef IOLEDGER_RECORDS_SYSTEM_PATHS_H
#define IOLEDGER_RECORDS_SYSTEM_PATHS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the path is that of a library, a Python module or a setting. */
bool is_software(const char *path);

/* `kind` is an enum file_kind. Software that was written is data. */
bool is_system_path(const char *path, uint64_t kind, bool is_written);

#endif
