/* Wrappers for the calls that move data: read, write, their vector forms, and copies between files.
 *
 * All of them end in count_data(), which works out the offset from the descriptor's cursor if the
 * call gives none. read, write, pread and pwrite are the hottest calls in the runtime. They have
 * count_data() inlined, and test_cost.py limits their instructions. */
#include "base/text.h"
#include "layers/posix/runtime/descriptors.h"
#include "layers/posix/runtime/posix.h"
#include "layers/posix/runtime/queues.h"
#include "layers/posix/runtime/recording.h"
#include "layers/posix/runtime/short_writes.h"
#include "runtime/core/generations.h"
#include "runtime/core/helper_threads.h"
#include "runtime/core/index.h"

#include <aio.h>
#include <sys/uio.h>

/* The row for one thread's writes to one file that cross stripe boundaries. NULL for a pool, or if
 * there is no room. */
static struct straddle_row *straddles_of(struct file_counters *counters)
{
    static struct index rows;
    uint64_t key = hash_pair((word)counters, 0);
    struct straddle_row *row = index_get(&rows, key);
    if (row)
        return row;
    if (!counters->file || file_is_pool(counters->file) || !runtime_has_room())
        return NULL;
    row = spool_add(TABLE_STRADDLE, &(struct straddle_row){counters->file->id});
    if (row)
        index_set(&rows, key, row);
    generations_note_row(counters, row);
    return row;
}

/* Counts a write that begins inside one stripe and ends in another. The file's stripe size is not
 * known here, so the write is counted for every size at which it would do so. */
static __attribute__((noinline)) void count_straddles(struct file_counters *counters,
                                                      uint64_t offset, uint64_t bytes)
{
    struct straddle_row *row = NULL;
    for (unsigned i = 0, shift = SMALLEST_STRIPE_SHIFT;
         i < STRIPE_SIZES && (offset ^ (offset + bytes - 1)) >> shift; i++, shift++) {
        if (offset >> shift << shift == offset)
            continue;
        if (!row)
            row = straddles_of(counters);
        if (!row)
            return;
        count(&row->writes[0][i], 1);
        count(&row->writes[1][i], bytes);
    }
}

/* Whether both are one thread's counters for one file, though perhaps in different regions. */
static bool is_same_thread(const struct file_counters *one, const struct file_counters *other)
{
    return one && one->thread == other->thread && one->file == other->file;
}

/* Switches a thread's counters to another descriptor on the same file. Whether calls are sequential
 * is judged for each descriptor separately, so the end of the previous call is saved in the old
 * cursor and restored from the new one. A new descriptor continues from where the thread last was
 * in the file. */
static __attribute__((noinline)) void change_cursor(struct file_counters *counters,
                                                    struct cursor *cursor)
{
    struct cursor *last = counters->cursor;
    if (last && (!last->counters || is_same_thread(last->counters, counters))) {
        memcpy(last->previous_end, counters->previous_end, sizeof counters->previous_end);
        last->counters = counters;
    }
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (is_same_thread(cursor->counters, counters) &&
            cursor->previous_end[direction] != UNKNOWN)
            counters->previous_end[direction] = cursor->previous_end[direction];
    }
    cursor->counters = NULL;
    counters->cursor = cursor;
}

/* Counts a read or write that returned `result`. An `offset` of UNKNOWN stands for the descriptor's
 * position. */
ALWAYS_INLINE void count_data(const struct timed_call *timed, struct open_file open,
                              enum direction direction, ssize_t result, uint64_t requested,
                              uint64_t offset)
{
    if (unlikely(result < 0)) {
        count_failed_transfer(timed, direction);
        return;
    }
    uint64_t bytes = (uint64_t)result;
    if (offset == UNKNOWN) {
        offset = open.cursor->position;
        if (offset != UNKNOWN)
            open.cursor->position = offset + bytes;
    }
    struct file_counters *known = counters_of(timed->thread, timed->file, LAYER_POSIX);
    if (unlikely(known->cursor != open.cursor))
        change_cursor(known, open.cursor);
    helpers_note_transfer(timed, open.caller);
    bool is_collective = open.caller != NO_CALLER && open.caller == timed->file->collective_caller;
    struct file_counters *counters = count_transfer(
        timed, &(struct transfer){direction, bytes, requested, offset, open.caller, is_collective});
    struct posix_row *row = OWN(counters);
    count(&timed->thread->counted_bytes[direction], bytes);
    if (likely(offset != UNKNOWN && bytes)) {
        row->extent[direction] = GREATER(row->extent[direction], offset + bytes);
        count(&row->misaligned[direction],
              offset >> timed->file->block_shift << timed->file->block_shift != offset);
        if (direction == WRITING &&
            unlikely((offset ^ (offset + bytes - 1)) >> SMALLEST_STRIPE_SHIFT))
            count_straddles(counters, offset, bytes);
    }
    if (direction == WRITING && unlikely(bytes < requested || timed->file->short_writes))
        follow_short_writes(timed->thread, timed->file, row, offset, bytes, requested);
    if (IOLEDGER_WAITS && direction == READING &&
        unlikely(may_have_fetched(timed->end - timed->start, bytes)) && row->storage_bytes)
        waits_count_read_ahead(timed->thread, row, timed->start);
    if (unlikely(direction == READING && bytes < requested) && open.caller != NO_CALLER)
        timed->thread->short_reads++;
    if (is_recording() && !is_recorded_above(open.caller))
        record_transfer(ASIDE(timed), direction, offset, bytes, requested);
}

/* One copy of count_data() for all the wrappers that are too rare to have it inlined. */
static void count_data_out_of_line(const struct timed_call *timed, struct open_file open,
                                   enum direction direction, ssize_t result, uint64_t requested,
                                   uint64_t offset)
{
    count_data(timed, open, direction, result, requested, offset);
}

void count_queued_transfer(const struct timed_call *timed, const struct queued_request *request,
                           ssize_t result)
{
    enum direction direction = (enum direction)request->kind;
    struct file_counters *counters = counters_of(timed->thread, timed->file, LAYER_POSIX);
    uint64_t last_posted = counters->previous_end[direction];
    if (counters->cursor != request->open.cursor)
        change_cursor(counters, request->open.cursor);
    counters->previous_end[direction] = request->previous_end;
    count_data_out_of_line(timed, request->open, direction, result,
                           request->size == UNKNOWN ? (uint64_t)result : request->size,
                           request->offset);
    counters->previous_end[direction] = last_posted;
    /* /proc/PID/io leaves these bytes out. */
    count(&timed->thread->counted_bytes[direction], -(uint64_t)GREATER(result, 0));
}

/* A vfork child runs in its parent's memory, with descriptors of its own. Its data calls are
 * counted as the parent's, and the kernel is asked each time which file they are on. */
static __attribute__((noinline)) word transfer_without_thread(struct hook *hook,
                                                              struct arguments *arguments)
{
    static struct cursor no_position = {UNKNOWN, {UNKNOWN, UNKNOWN}};
    struct thread_state *thread = thread_of_vfork_parent();
    const struct posix_call *call = posix_call_of(hook);
    if (!thread)
        return forward(hook, arguments);
    struct timed_call timed;
    ssize_t result = (ssize_t)forward_timed(&timed, thread, LAYER_POSIX, hook, arguments,
                                            file_pool(POOL_NO_FILE));
    unsigned positions[DIRECTIONS] = {call->descriptor, call->target_descriptor};
    if (!call->target_descriptor)
        positions[call->direction] = 1;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (!positions[direction])
            continue;
        timed.file =
            descriptor_identify(int_argument(arguments, positions[direction]), &(struct stat){0});
        count_data_out_of_line(&timed, (struct open_file){timed.file, &no_position, NO_CALLER},
                               direction, result, (uint64_t)result, UNKNOWN);
        /* The kernel counts these bytes as the child's, so they are left out of the total that is
         * compared with its count for the parent. */
        count(&thread->counted_bytes[direction], -(uint64_t)GREATER(result, 0));
        timed.start = timed.end;
    }
    return (word)result;
}

ALWAYS_INLINE word posix_transfer(struct hook *hook, struct arguments *arguments,
                                  enum direction direction)
{
    struct thread_state *thread = thread_current();
    if (unlikely(!thread))
        return transfer_without_thread(hook, arguments);
    struct open_file open = descriptor_use(int_argument(arguments, 1));
    struct timed_call timed;
    word result = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, open.file);
    count_data(&timed, open, direction, (ssize_t)result, argument(arguments, 3),
               posix_call_of(hook)->offset ? argument(arguments, 4) : UNKNOWN);
    return result;
}

/* This wrapper's place within a page changes its cost by up to 30 ns. It starts a page, so that a
 * change elsewhere in the runtime does not move it. */
__attribute__((aligned(SMALLEST_PAGE_SIZE))) direct_wrapper posix_transfer_directly;
DIRECT_DATA_WRAPPER(posix_transfer, posix_call_of)

word posix_transfer_vector(struct hook *hook, struct arguments *arguments)
{
    const struct posix_call *call = posix_call_of(hook);
    struct thread_state *thread = thread_current();
    if (!thread)
        return transfer_without_thread(hook, arguments);
    struct open_file open = descriptor_use(int_argument(arguments, 1));
    struct timed_call timed;
    timed_call_begin(&timed, thread, LAYER_POSIX, hook, arguments, open.file);
    uint64_t counted_bytes = thread->counted_bytes[call->direction];
    word result = forward(hook, arguments);
    timed_call_end(&timed);
    /* If the kernel lacks preadv2 and pwritev2, glibc has called an older function, whose wrapper
     * has counted the bytes already. */
    bool may_delegate = hook->name == NAME_preadv2 || hook->name == NAME_preadv64v2 || call->flags;
    if (may_delegate && result && thread->counted_bytes[call->direction] - counted_bytes == result)
        return result;

    const struct iovec *pieces = pointer_argument(arguments, 2);
    uint64_t requested = 0;
    if ((ssize_t)result >= 0) {
        for (int i = 0; i < int_argument(arguments, 3); i++)
            requested += pieces[i].iov_len;
    }
    if (call->flags && (argument(arguments, call->flags) & RWF_APPEND))
        set_flags(&open.file->row->flags, FILE_APPENDED);
    count_data_out_of_line(&timed, open, call->direction, (ssize_t)result, requested,
                           call->offset ? argument(arguments, call->offset) : UNKNOWN);
    return result;
}

/* The offset at which a copy began, worked out from the offset argument that the kernel has
 * advanced. UNKNOWN if the call failed or was given no offset. */
static uint64_t start_of_copy(struct arguments *arguments, unsigned position, ssize_t result)
{
    const off_t *offset = position && result >= 0 ? pointer_argument(arguments, position) : NULL;
    return offset ? (uint64_t)(*offset - result) : UNKNOWN;
}

/* Counts sendfile, copy_file_range or splice as a read of one file and a write of another. */
word posix_copy(struct hook *hook, struct arguments *arguments)
{
    const struct posix_call *call = posix_call_of(hook);
    struct thread_state *thread = thread_current();
    if (!thread)
        return transfer_without_thread(hook, arguments);
    struct open_file source = descriptor_use(int_argument(arguments, call->descriptor));
    struct open_file target = descriptor_use(int_argument(arguments, call->target_descriptor));
    struct timed_call reading;
    timed_call_begin(&reading, thread, LAYER_POSIX, hook, arguments, target.file);
    uint64_t written = thread->counted_bytes[WRITING];
    ssize_t result = (ssize_t)forward(hook, arguments);
    timed_call_end(&reading);
    /* If the kernel cannot copy, glibc before 2.30 calls read and write, whose wrappers have
     * counted the bytes already. */
    if (result > 0 && thread->counted_bytes[WRITING] - written == (uint64_t)result)
        return (word)result;

    /* One call did both the reading and the writing, so each file gets half of its time. */
    struct timed_call writing = reading;
    reading.file = source.file;
    reading.lower_time = writing.lower_time = 0;
    reading.end = writing.start = reading.start + (reading.end - reading.start) / 2;
    /* Callers ask for "everything", so what was moved says more than what was requested. */
    count_data_out_of_line(&reading, source, READING, result, (uint64_t)result,
                           start_of_copy(arguments, call->source_position, result));
    count_data_out_of_line(&writing, target, WRITING, result, (uint64_t)result,
                           start_of_copy(arguments, call->target_position, result));
    if (result > 0 && (call->traits & UNSEEN_BY_KERNEL_COUNTS)) {
        for (int direction = 0; direction < DIRECTIONS; direction++)
            count(&thread->counted_bytes[direction], -(uint64_t)result);
    }
    return (word)result;
}

/* The import route cannot see the calls of glibc's AIO thread, so a request is counted when the
 * program collects its result. */
word posix_aio_return(struct hook *hook, struct arguments *arguments)
{
    enum {
        OPERATION_BITS = 0x7f /* glibc sets a higher bit for the 64-bit forms */
    };
    const struct aiocb *request = pointer_argument(arguments, 1);
    struct thread_state *thread = thread_current();
    int operation = request->aio_lio_opcode & OPERATION_BITS;
    if (!thread || (operation != LIO_READ && operation != LIO_WRITE))
        return forward(hook, arguments);
    struct open_file open = descriptor_use(request->aio_fildes);
    struct timed_call timed;
    word result = forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, open.file);
    timed.notes.error = request->__error_code;
    count_data_out_of_line(&timed, open, operation == LIO_READ ? READING : WRITING, (ssize_t)result,
                           request->aio_nbytes, (uint64_t)request->aio_offset);
    return result;
}
