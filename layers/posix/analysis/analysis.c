#include "tools/analysis/layer.h"

static void complete(struct summary *summary)
{
    struct posix_row *posix = &summary->layers[LAYER_POSIX].own.posix;
    /* Other descriptors and processes may have moved the position that the calls used. */
    if (summary->file->row.flags & (FILE_INHERITED | FILE_APPENDED)) {
        set_unknown(posix->access.sequential);
        set_unknown(posix->access.consecutive);
        set_unknown(posix->extent);
        set_unknown(posix->misaligned);
    }
}

extern const struct darshan_layer posix_darshan;

const struct layer_analysis posix_analysis = {
    .complete = complete,
    .larger_requests_fix =
        "Gather the pieces in a buffer and move 1 MiB or more in each call. For stdio, "
        "setvbuf(stream, buffer, _IOFBF, 1 << 20).",
    .flush_call = "fsync",
    .darshan = &posix_darshan,
};
