/* Looking a key up in a log's digest, which is a list of KEY=VALUE texts. docs/log-format.md has
 * the keys, and views/digest.c makes them. */
#ifndef IOLEDGER_RECORDS_DIGEST_H
#define IOLEDGER_RECORDS_DIGEST_H

#include "base/heap.h"

const char *digest_text(byte_array digest, const char *key); /* or "" */
uint64_t digest_number(byte_array digest, const char *key);  /* or UNKNOWN */

#endif
