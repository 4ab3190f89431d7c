/* Writing a log to a device, a pipe or a descriptor. Such a log cannot be read back or added to, so
 * it is written once, without the lock and the staging directory of publish.h. */
#ifndef IOLEDGER_REDUCE_STREAM_OUTPUT_H
#define IOLEDGER_REDUCE_STREAM_OUTPUT_H

#include "reduce/publish.h"

/* Whether the log is to be written to a device, a pipe or a descriptor. A FIFO that was made since
 * the job began does not count: it is for the job's own use, and nobody is waiting there for a
 * log. */
bool goes_to_a_stream(const struct destination *destination, const struct log *log);

struct publication publish_to_stream(const struct publisher *publisher, const struct log *log,
                                     struct error *error);

#endif
