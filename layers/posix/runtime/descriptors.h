/* Which file each descriptor refers to, and its position in that file.
 *
 * read() and write() name neither a file nor an offset, and asking the kernel would add a system
 * call to each. So the wrappers keep a table by descriptor number, in pages that are allocated when
 * first needed. A descriptor that was not seen to be opened, such as an inherited one, is looked up
 * when it is first used. */
#ifndef IOLEDGER_POSIX_DESCRIPTORS_H
#define IOLEDGER_POSIX_DESCRIPTORS_H

#include "runtime/core/counters.h"

enum {
    DESCRIPTORS_PER_PAGE = 128,
    DESCRIPTOR_PAGES = 1 << 13,
};

/* The position of an open file description. Duplicates of a descriptor share one cursor. */
struct cursor {
    uint64_t position; /* UNKNOWN if the file has no position, as with a pipe */
    /* Where a thread's last read and write through this cursor ended. They are saved here while the
     * thread uses another descriptor on the same file. */
    uint64_t previous_end[DIRECTIONS];
    const struct file_counters *counters; /* whose previous_end is saved; NULL if none is */
};

/* Each descriptor has its own cache line, so that threads which use different files do not slow
 * each other down. */
struct descriptor {
    _Alignas(64) struct file *file; /* NULL until it is opened or first used */
    struct cursor *cursor;
    struct cursor own_cursor; /* `cursor` points here, or into a duplicate */
    uint8_t caller;           /* the layer that opened it, or NO_CALLER */
    bool holds_file;          /* see file_hold() */
    uint32_t recorded;        /* its handle in the recording, or 0 */
    /* Bounds on the numbers of the duplicates that share `own_cursor`: the complement of the
     * lowest, and one more than the highest. So both only rise, and are 0 while there is none. */
    unsigned lowest_duplicate_inverted;
    unsigned duplicates_end;
};

extern struct descriptor *descriptor_pages[DESCRIPTOR_PAGES];

/* The descriptor if it is known already, else NULL. */
static inline struct descriptor *descriptor_known(int fd)
{
    unsigned page = (unsigned)fd / DESCRIPTORS_PER_PAGE;
    struct descriptor *first = likely(page < DESCRIPTOR_PAGES) ? descriptor_pages[page] : NULL;
    struct descriptor *descriptor =
        likely(first) ? &first[(unsigned)fd % DESCRIPTORS_PER_PAGE] : NULL;
    return likely(descriptor && descriptor->file) ? descriptor : NULL;
}

/* A copy of what is known of a descriptor. It stays valid if another thread closes the
 * descriptor. */
struct open_file {
    struct file *file;
    struct cursor *cursor;
    enum layer caller;
};

/* Asks the kernel which file a descriptor refers to, without adding the descriptor to the table. If
 * the descriptor is not open, `status` is left unchanged. */
struct file *descriptor_identify(int fd, struct stat *status);

/* Asks the kernel about a descriptor that was not seen to be opened, and adds it to the table. */
struct open_file descriptor_discover(int fd);

/* Looks a descriptor up in the table, and asks the kernel only if it is not there. */
static inline struct open_file descriptor_use(int fd)
{
    const struct descriptor *known = descriptor_known(fd);
    struct file *file = likely(known) ? __atomic_load_n(&known->file, __ATOMIC_ACQUIRE) : NULL;
    return likely(file) ? (struct open_file){file, known->cursor, known->caller}
                        : descriptor_discover(fd);
}

/* As dirfd(). glibc's DIR begins with its descriptor. */
static inline int descriptor_of_directory(const void *directory)
{
    return *(const int *)directory;
}

void descriptor_open(int fd, struct file *file, uint64_t position, enum layer caller);
void descriptor_duplicate(int fd, int copy);
void descriptors_forget(unsigned first, unsigned last);

/* The file name that a call was given, with the directory that it is relative to. `directory` and
 * `name` are positions of arguments; `directory` is 0 if the call has none. */
struct given_name name_in_call(struct arguments *arguments, unsigned directory, unsigned name);

/* `directory` is a descriptor, or AT_FDCWD. */
struct given_name name_in_directory(int directory, const char *name);

#endif
