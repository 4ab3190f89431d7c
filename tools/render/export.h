/* A log in other tools' formats. */
#ifndef IOLEDGER_RENDER_EXPORT_H
#define IOLEDGER_RENDER_EXPORT_H

#include "tools/analysis/study.h"

#include <stdio.h>

void export_darshan(FILE *stream, const struct study *study);
void export_trace(FILE *stream, const struct study *study);

#endif
