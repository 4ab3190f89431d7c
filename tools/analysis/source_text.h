/* The text of a call site's line, read when a report is made. */
#ifndef IOLEDGER_ANALYSIS_SOURCE_TEXT_H
#define IOLEDGER_ANALYSIS_SOURCE_TEXT_H

#include "records/schema.h"

/* Without its indentation. NULL if the file is not here, or has changed since the job `started` or
 * its program was built, so that the line may be another. A log may name any file, so only those
 * that are named like source code are read. */
const char *source_text(text_pool *texts, const struct frame_row *frame, uint64_t started);

#endif
