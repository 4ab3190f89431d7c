/* A layout: the names of the layers, tables and columns that a log or a spool was written with.
 *
 * It is words between spaces. docs/log-format.md describes them. */
#ifndef IOLEDGER_RECORDS_LAYOUT_H
#define IOLEDGER_RECORDS_LAYOUT_H

extern const char our_layout[];
extern const unsigned our_layout_size; /* with its final zero */

#endif
