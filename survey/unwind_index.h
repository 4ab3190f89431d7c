/* Making the sorted index of unwind entries, .eh_frame_hdr, that GCC leaves out of a fully static
 * link. Without it, neither the search nor an unwinder can find a function's entry. */
#ifndef IOLEDGER_SURVEY_UNWIND_INDEX_H
#define IOLEDGER_SURVEY_UNWIND_INDEX_H

#include "base/heap.h"
#include "survey/elf.h"

struct unwind_entry {
    uint64_t function;
    uint64_t entry;
};
typedef ARRAY(struct unwind_entry) unwind_entries;

/* Adds the entries of a file that is loaded with this bias. */
void list_unwind_entries(unwind_entries *entries, const struct elf *elf, uint64_t bias);

/* Sorts the entries, and returns an index of them that is valid at `address`. That must be within 2
 * GiB of them all. */
byte_array make_unwind_index(unwind_entries entries, uint64_t address);

/* The size of the index of so many entries. */
static inline size_t unwind_index_size(size_t count)
{
    return (3 + 2 * count) * sizeof(int32_t);
}

#endif
