#include "layers/posix/runtime/descriptors.h"

#include "layers/posix/runtime/posix.h"
#include "layers/posix/runtime/queues.h"

#include <unistd.h>

struct descriptor *descriptor_pages[DESCRIPTOR_PAGES];
static unsigned descriptors_end; /* one more than the highest descriptor ever known */

static struct descriptor *slot_if_any(unsigned fd)
{
    struct descriptor *first = descriptor_pages[fd / DESCRIPTORS_PER_PAGE];
    return first ? &first[fd % DESCRIPTORS_PER_PAGE] : NULL;
}

static void raise_to(unsigned *bound, unsigned value)
{
    unsigned old = *bound;
    while (old < value && !__atomic_compare_exchange_n(bound, &old, value, false, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
}

/* The descriptor's entry in the table, or NULL if the number is too high or there is no memory. */
static struct descriptor *make_slot(int fd)
{
    unsigned page = (unsigned)fd / DESCRIPTORS_PER_PAGE;
    if (page >= DESCRIPTOR_PAGES)
        return NULL;
    if (!descriptor_pages[page]) {
        /* The extra entry leaves room to align the page to a cache line. */
        void *memory = runtime_allocate((DESCRIPTORS_PER_PAGE + 1) * sizeof(struct descriptor));
        struct descriptor *none = NULL;
        __atomic_compare_exchange_n(&descriptor_pages[page], &none,
                                    (struct descriptor *)round_up((word)memory, sizeof *none),
                                    false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    }
    raise_to(&descriptors_end, (unsigned)fd + 1);
    return slot_if_any((unsigned)fd);
}

/* Has the descriptor `fd` use a cursor that lies in another descriptor. */
static void share_cursor(unsigned fd, struct cursor *cursor)
{
    struct descriptor *holder =
        (struct descriptor *)((char *)cursor - offsetof(struct descriptor, own_cursor));
    raise_to(&holder->lowest_duplicate_inverted, ~fd);
    raise_to(&holder->duplicates_end, fd + 1);
    slot_if_any(fd)->cursor = cursor;
}

/* Before a descriptor is forgotten, moves the cursor that its duplicates share into one of them. */
static void hand_over_cursor(struct descriptor *holder)
{
    struct cursor *moved = NULL;
    for (unsigned fd = ~holder->lowest_duplicate_inverted; fd < holder->duplicates_end; fd++) {
        struct descriptor *other = slot_if_any(fd);
        if (!other || other == holder || !other->file || other->cursor != &holder->own_cursor)
            continue;
        if (moved) {
            share_cursor(fd, moved);
        } else {
            other->own_cursor = holder->own_cursor;
            moved = other->cursor = &other->own_cursor;
        }
    }
    holder->lowest_duplicate_inverted = holder->duplicates_end = 0;
}

static void forget(struct descriptor *descriptor)
{
    if (descriptor->duplicates_end)
        hand_over_cursor(descriptor);
    struct file *file = descriptor->file;
    descriptor->file = NULL;
    if (file && file->claimant)
        __atomic_sub_fetch(&file->descriptors, 1, __ATOMIC_RELEASE);
    descriptor->caller = NO_CALLER;
}

void descriptors_forget(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < descriptors_end; fd++) {
        if (slot_if_any(fd))
            forget(slot_if_any(fd));
    }
}

void descriptor_open(int fd, struct file *file, uint64_t position, enum layer caller)
{
    struct descriptor *descriptor = make_slot(fd);
    if (!descriptor)
        return;
    forget(descriptor);
    descriptor->own_cursor = (struct cursor){position, {UNKNOWN, UNKNOWN}};
    descriptor->cursor = &descriptor->own_cursor;
    descriptor->caller = (uint8_t)caller;
    descriptor->holds_file = false;
    descriptor->recorded = 0;
    if (file->claimant)
        __atomic_add_fetch(&file->descriptors, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&descriptor->file, file, __ATOMIC_RELEASE);
}

void descriptor_duplicate(int fd, int copy)
{
    if (fd == copy)
        return;
    descriptors_forget((unsigned)copy, (unsigned)copy);
    struct open_file original = descriptor_use(fd);
    struct descriptor *source = descriptor_known(fd);
    descriptor_open(copy, original.file, UNKNOWN, original.caller);
    if (source && descriptor_known(copy))
        share_cursor((unsigned)copy, source->cursor);
}

struct file *descriptor_identify(int fd, struct stat *status)
{
    if (SYS(fstat, fd, status) != 0)
        return file_pool(POOL_NO_FILE);
    struct file *file = file_of_descriptor(fd, status, NULL, false);
    set_flags(&file->row->flags, FILE_INHERITED);
    return file;
}

struct open_file descriptor_discover(int fd)
{
    static struct cursor no_position;
    no_position = (struct cursor){UNKNOWN, {UNKNOWN, UNKNOWN}};
    struct stat status = {0};
    struct file *file = descriptor_identify(fd, &status);
    if (!status.st_ino && file->id == POOL_NO_FILE)
        return (struct open_file){file, &no_position, NO_CALLER};
    long position = S_ISREG(status.st_mode) ? SYS(lseek, fd, 0, SEEK_CUR) : -1;
    /* A forked child keeps the caller that its parent knew. */
    struct descriptor *descriptor = make_slot(fd);
    enum layer caller = descriptor ? descriptor->caller : NO_CALLER;
    descriptor_open(fd, file, position < 0 ? UNKNOWN : (uint64_t)position, caller);
    return (struct open_file){file, descriptor ? descriptor->cursor : &no_position, caller};
}

void posix_notice_open_files(void)
{
    for (unsigned fd = 0; fd < descriptors_end; fd++) {
        const struct descriptor *descriptor = descriptor_known((int)fd);
        struct file *file = descriptor ? descriptor->file : NULL;
        if (file && (file->row->flags & FILE_OPENED))
            posix_notice_unused_file(file);
    }
}

void posix_after_fork(void)
{
    queues = NULL;
    for (unsigned fd = 0; fd < descriptors_end; fd++) {
        struct descriptor *descriptor = slot_if_any(fd);
        if (descriptor) {
            descriptor->file = NULL;
            descriptor->lowest_duplicate_inverted = descriptor->duplicates_end = 0;
        }
    }
}

struct given_name name_in_directory(int directory, const char *name)
{
    if (directory == AT_FDCWD)
        return name_from_here(name);
    const struct file *file = descriptor_use(directory).file;
    /* Directories in a pool cannot be told apart. */
    return (struct given_name){file_is_pool(file) ? 0 : file->id, directory, name};
}

struct given_name name_in_call(struct arguments *arguments, unsigned directory, unsigned name)
{
    return name_in_directory(directory ? int_argument(arguments, directory) : AT_FDCWD,
                             pointer_argument(arguments, name));
}
