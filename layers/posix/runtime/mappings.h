/* The table of the process's mapped data files, and an upper bound on what was touched in each. The
 * wrappers in mapping_calls.c tell it of each change. */
#ifndef IOLEDGER_POSIX_MAPPINGS_H
#define IOLEDGER_POSIX_MAPPINGS_H

#include "layers/posix/runtime/page_losses.h"
#include "layers/posix/runtime/pagemap.h"
#include "runtime/core/counters.h"

#include <sys/auxv.h>

#define MOST_MAPPED_BY_A_FAULT ((uint64_t)HUGE_PAGE)

/* A part of a file, and where it is in memory. */
struct mapped_part {
    struct file *file;
    struct range range;
    uint64_t offset;     /* in the file */
    uint64_t file_flags; /* FILE_MAPPED, and FILE_MAPPED_SHARED if stores reach the file */
};

/* What a call is about to do with a range. */
enum mapping_fate {
    PAGES_DROPPED,
    PAGES_UNMAPPED,
};

static inline struct range pages_at(word address, word length)
{
    return (struct range){address, address + round_up(length, getauxval(AT_PAGESZ))};
}

/* `earlier_faults` is the process's number of faults before the part was mapped, or UNKNOWN. */
void mappings_add(struct thread_state *thread, struct mapped_part part, uint64_t earlier_faults);

/* Looks at the pages that a call is about to drop. */
void mappings_give_up(struct range range, enum mapping_fate fate);

void mappings_note_remapped(struct range old, struct range new);

/* What is mapped from the start of the range on. Its file is NULL if that is no data file. */
struct mapped_part mappings_find(struct range range);

/* The size of a file, by a descriptor unless `fd` is -1. UNKNOWN if that fails. */
uint64_t mapped_file_size(const struct file *file, int fd);

#endif
