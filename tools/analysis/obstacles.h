/* Why the profiler could not attach, and what to do about it. `check` and `inspect` share these. */
#ifndef IOLEDGER_ANALYSIS_OBSTACLES_H
#define IOLEDGER_ANALYSIS_OBSTACLES_H

#include "base/heap.h"
#include "records/rows.h"

const char *obstacle_key(enum obstacle obstacle);
const char *route_key(enum route route); /* NULL for none */

const char *library_text(text_pool *texts,
                         const struct attachment_row *attachment); /* HDF5 1.14.6 */
const char *obstacle_evidence(text_pool *texts, const struct attachment_row *attachment);
const char *obstacle_fix(text_pool *texts, const struct attachment_row *attachment);

#endif
