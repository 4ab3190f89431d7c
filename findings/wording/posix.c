/* The changes for a program that calls libc itself. */
#include "findings/wording/tables.h"

/* clang-format off */
static const struct phrase changes[] = {
    {"larger_requests",
     "Gather the pieces in a buffer and move 1 MiB or more in each call. For stdio, "
     "setvbuf(stream, buffer, _IOFBF, 1 << 20)[?time_around: saves the time in the calls, but not that around them].",
     .fortran = "[?time_around:If the file is formatted, open it with form='unformatted'. Otherwise move|Move] "
                "whole arrays in one statement[?is_write:, and do not flush the unit after each].",
     .python = "Gather the pieces and move 1 MiB or more in each call, or open the file with "
               "buffering=1 << 20 and do not flush it."},
    {"flush_call",
     "fsync",
     .python = "os.fsync"},
    {NULL},
};
/* clang-format on */

const struct layer_wording posix_wording = {.changes = changes};
