/* Wrappers for the calls that move data: blocking, nonblocking and split collective.
 *
 * The bytes of a call are those that its status reports. If the program ignores the status, the
 * wrapper passes one of its own. A nonblocking or split call is counted when it starts, and its
 * bytes when it completes. A write during which the POSIX layer read is counted as data sieving
 * (read-modify-write). */
#include "base/text.h"
#include "layers/mpiio/runtime/recording.h"
#include "layers/mpiio/runtime/state.h"
#include "runtime/core/helper_threads.h"
#include "runtime/core/requests.h"

/* Where in the file an element of the view ends, or UNKNOWN. */
static uint64_t end_of_element(const struct library *library, const struct mpi_file *open,
                               uint64_t element)
{
    int64_t offset = (int64_t)element;
    if (open->has_view) {
        if (!open->can_query_offsets || !HAS(library, PMPI_File_get_byte_offset))
            return UNKNOWN;
        if (CALL_HELPER(library, PMPI_File_get_byte_offset, open->handle.key, offset, &offset) != 0)
            return UNKNOWN;
    }
    return (uint64_t)offset + open->element_size;
}

/* How many of the `bytes` of a read lay before the end of the file. Through a view or in a
 * collective call, ROMIO may report a whole read although the file ended first. The file's size is
 * looked up only when a read reaches past the size that is known. */
static uint64_t cut_at_end_of_file(const struct library *library, struct mpi_file *open,
                                   uint64_t offset, uint64_t bytes)
{
    uint64_t size = open->element_size;
    if (offset == UNKNOWN || size == UNKNOWN || !size || bytes < size || file_is_pool(open->file))
        return bytes;
    uint64_t first = offset / size;
    uint64_t end = end_of_element(library, open, first + bytes / size - 1);
    if (end == UNKNOWN || end <= open->known_size)
        return bytes;
    struct stat status = {0};
    if (SYS(newfstatat, AT_FDCWD, spool_string(open->file->row->path), &status, 0) != 0)
        return bytes;
    if (open->file->is_gone)
        return bytes;
    open->known_size = (uint64_t)status.st_size;
    if (end <= open->known_size)
        return bytes;

    /* A binary search finds how many elements lie wholly inside the file. */
    uint64_t whole = 0;
    for (uint64_t beyond = bytes / size - 1; whole < beyond;) {
        uint64_t middle = (whole + beyond) / 2;
        if (end_of_element(library, open, first + middle) <= open->known_size)
            whole = middle + 1;
        else
            beyond = middle;
    }
    uint64_t start_of_last = end_of_element(library, open, first + whole) - size;
    return whole * size + (open->known_size > start_of_last ? open->known_size - start_of_last : 0);
}

/* The length of the first contiguous piece of the view, in a transfer of `bytes` from `offset`; or
 * UNKNOWN. MPI takes longer to locate a later element, so the search begins with the nearest. */
static uint64_t first_piece(const struct library *library, const struct mpi_file *open,
                            uint64_t offset, uint64_t bytes)
{
    uint64_t size = open->element_size;
    if (offset == UNKNOWN || size == UNKNOWN || !size || bytes == UNKNOWN || bytes < size)
        return UNKNOWN;
    uint64_t start = end_of_element(library, open, offset / size);
    if (start == UNKNOWN)
        return UNKNOWN;
    uint64_t joined = 1;
    for (uint64_t most = bytes / size; joined < most;) {
        uint64_t middle = LESSER((joined + most) / 2, 16 * joined);
        if (end_of_element(library, open, offset / size + middle) == start + middle * size)
            joined = middle + 1;
        else
            most = middle;
    }
    return joined * size;
}

/* Counts the pieces of the first transfer through a view. */
static void examine_view(const struct library *library, struct mpi_file *open,
                         struct mpiio_row *row, const struct started *started)
{
    enum {
        MOST_VIEWS = 16
    };
    open->is_view_new = false;
    if (open->views_examined == MOST_VIEWS)
        return;
    open->views_examined++;
    uint64_t piece = first_piece(library, open, started->offset, started->requested);
    if (piece == UNKNOWN || !piece)
        return;
    /* A short header may come before long pieces. */
    uint64_t half = started->requested / open->element_size / 2 * open->element_size;
    uint64_t middle = 0;
    if (piece < half)
        middle = first_piece(library, open, started->offset + half, started->requested - half);
    piece = GREATER(piece, or_none(middle));
    count(&row->view_bytes[started->direction], started->requested);
    count(&row->view_pieces[started->direction], (started->requested + piece - 1) / piece);
}

/* Whether the call's status may report more than was read: see cut_at_end_of_file(). */
ALWAYS_INLINE bool may_overstate(const struct mpi_file *open, enum direction direction,
                                 unsigned traits)
{
    return direction == READING && open && (open->has_view || (traits & COLLECTIVE)) &&
           !(traits & SHARED_POINTER) && open->is_romio;
}

/* The bytes that a successful call transferred, from those that its status reported. */
ALWAYS_INLINE uint64_t transferred(const struct library *library, struct mpi_file *open,
                                   const struct started *started, uint64_t reported)
{
    if (unlikely(!started->requested))
        return 0;
    if (unlikely(reported == UNKNOWN || reported > started->requested))
        return started->direction == WRITING ? started->requested : UNKNOWN;
    if (unlikely(may_overstate(open, started->direction, started->traits)) &&
        reported == started->requested)
        return cut_at_end_of_file(library, open, started->offset, reported);
    return reported;
}

/* The name of the component that OMPIO chose for a collective call, from when the call enters it
 * until the call is counted. */
static _Thread_local union cell algorithm __attribute__((tls_model("initial-exec")));

word mpiio_notice_algorithm(struct hook *hook, struct arguments *arguments)
{
    (void)arguments;
    const char *name = catalog[hook->name].name + strlen("mca_fcoll_");
    char buffer[32];
    struct text text = TEXT_IN(buffer);
    text_add_bytes(&text, name, (size_t)(strstr(name, "_file_") - name));
    if (thread_current())
        algorithm = runtime_shared_text(buffer);
    return proceed(hook);
}

/* A data call on its way through a wrapper. */
struct data_call {
    struct timed_call timed;
    struct mpi_file *open;
    struct started started;
    struct traffic posix_reads; /* the thread's totals at the start */
    uint64_t posix_bytes_written;
    struct collective_row *collective;
};

ALWAYS_INLINE void begin_data_call(struct data_call *data, struct thread_state *thread,
                                   struct hook *hook, struct arguments *arguments,
                                   enum direction direction)
{
    const struct mpiio_call *call = mpiio_call_of(hook);
    struct mpi_file *open = data->open = mpi_file_of(hook, argument(arguments, 1));
    struct file *file = likely(open) ? open->file : file_pool(POOL_NO_FILE);
    uint64_t offset = UNKNOWN;
    if (open && call->offset && open->element_size != UNKNOWN) {
        offset = argument(arguments, 2) * open->element_size;
    } else if (open && !call->offset && !(call->traits & SHARED_POINTER)) {
        if (may_overstate(open, direction, call->traits) &&
            HAS(hook->library, PMPI_File_get_position))
            open->pointer = ask_pointer(hook->library, open);
        offset = open->pointer;
    }
    uint8_t collective_caller = call->traits & COLLECTIVE ? LAYER_MPIIO : NO_CALLER;
    if (unlikely(file->collective_caller != collective_caller))
        file->collective_caller = collective_caller;
    data->started = (struct started){
        argument(arguments, 1), file, direction, call->traits, open ? open->caller : NO_CALLER,
        .offset = offset};
    data->posix_reads = thread->totals[READING].done_by[LAYER_POSIX];
    if (direction == WRITING)
        data->posix_bytes_written = thread->totals[WRITING].done_by[LAYER_POSIX].bytes;
    timed_call_begin(&data->timed, thread, LAYER_MPIIO, hook, arguments, file);
    data->collective = NULL;
    if (unlikely(call->traits & COLLECTIVE)) {
        data->collective = mpiio_arrive(ASIDE(&data->timed), open, COLLECTIVE_DATA);
        helpers_begin_awaiting(ASIDE(&data->timed));
    }
}

/* Ends the timing, and works out how many bytes were requested. If the call failed, counts the
 * failure and returns false. */
ALWAYS_INLINE bool end_data_call(struct data_call *data, struct arguments *arguments, word result)
{
    const struct hook *hook = data->timed.hook;
    mpiio_call_end(&data->timed, result);
    if (unlikely(data->started.traits & COLLECTIVE))
        data->timed.lower_time = helpers_end_awaiting(ASIDE(&data->timed));
    if (unlikely(data->collective))
        collective_leave(ASIDE(&data->timed), data->collective);
    if (unlikely((int)result != 0)) {
        const struct totals *totals = data->timed.thread->totals;
        uint64_t *moved = data->timed.notes.lower_bytes;
        moved[READING] = totals[READING].done_by[LAYER_POSIX].bytes - data->posix_reads.bytes;
        if (data->started.direction == WRITING)
            moved[WRITING] = totals[WRITING].done_by[LAYER_POSIX].bytes - data->posix_bytes_written;
        count_failed_transfer(&data->timed, data->started.direction);
        return false;
    }
    uint64_t elements = mpiio_call_of(hook)->large_count
                            ? argument(arguments, mpiio_call_of(hook)->count)
                            : (unsigned)int_argument(arguments, mpiio_call_of(hook)->count);
    uint64_t size =
        elements ? type_size(hook->library, argument(arguments, mpiio_call_of(hook)->type)) : 0;
    data->started.requested = size == UNKNOWN ? UNKNOWN : elements * size;
    data->started.time = data->timed.start;
    return true;
}

/* Whether another thread has done POSIX I/O on the file for MPI-IO. OMPIO hands parts of a blocking
 * collective call to glibc's AIO threads. */
static bool has_helper_threads(const struct file *file, const struct thread_state *thread)
{
    for (const struct file_counters *counters = file->counters; counters;
         counters = counters->next) {
        if (counters->layer == LAYER_POSIX && counters->caller == LAYER_MPIIO &&
            counters->thread != thread)
            return true;
    }
    return false;
}

/* Counts what POSIX moved inside the call, in the call's own direction. */
ALWAYS_INLINE void count_posix_inside(const struct data_call *data, struct mpiio_row *row)
{
    const struct thread_state *thread = data->timed.thread;
    enum direction direction = data->started.direction;
    uint64_t before = direction == WRITING ? data->posix_bytes_written : data->posix_reads.bytes;
    uint64_t bytes = thread->totals[direction].done_by[LAYER_POSIX].bytes - before;
    if (unlikely(data->started.traits & SHARED_POINTER)) {
        count(&row->unfollowed_calls, 1);
        if (!(data->started.traits & COLLECTIVE)) {
            count(&row->shared_pointer_calls, 1);
            count(&row->shared_pointer_time, data->timed.end - data->timed.start);
        }
    } else if (unlikely(data->started.traits & COLLECTIVE)) {
        count(&row->posix_in_collective[direction], bytes);
        count(&row->unfollowed_calls, has_helper_threads(data->timed.file, thread));
    } else {
        count(&row->posix_in_independent[direction], bytes);
    }
}

/* Counts a data call that succeeded. `bytes` is what is counted now, and `advance` is how far the
 * file pointer moves. */
ALWAYS_INLINE struct file_counters *count_data_call(struct data_call *data, uint64_t bytes,
                                                    uint64_t advance)
{
    const struct timed_call *timed = &data->timed;
    const struct started *started = &data->started;
    enum direction direction = started->direction;
    struct file_counters *counters = count_transfer(
        timed, &(struct transfer){direction, bytes, started->requested, started->offset,
                                  started->caller, started->traits & COLLECTIVE});
    struct mpiio_row *row = OWN(counters);
    count(&row->requested[direction], started->requested == UNKNOWN ? advance : started->requested);
    count_posix_inside(data, row);
    if (unlikely(data->open && data->open->is_view_new) && started->requested)
        examine_view(timed->hook->library, data->open, row, ASIDE(started));
    if (unlikely(started->traits & COLLECTIVE)) {
        count(&row->collective_calls[direction], 1);
        if (algorithm.offset)
            row->algorithm[direction] = algorithm;
        algorithm.offset = 0;
    }
    const struct traffic *reads = &timed->thread->totals[READING].done_by[LAYER_POSIX];
    /* ROMIO keeps the shared file pointer in a file of its own. Reading that pointer is not
     * sieving. */
    bool has_read_pointer = started->traits & SHARED_POINTER;
    if (direction == WRITING &&
        unlikely(reads->calls - data->posix_reads.calls > has_read_pointer)) {
        uint64_t read_inside = reads->bytes - data->posix_reads.bytes;
        count(&row->sieve_bytes,
              read_inside - LESSER(read_inside, has_read_pointer * sizeof(int64_t)));
        count(&row->sieve_time, timed->end - timed->start);
        if (data->open && !data->open->has_sieved && !(started->traits & COLLECTIVE)) {
            data->open->has_sieved = true;
            row->sieved_piece =
                first_piece(timed->hook->library, data->open, started->offset, bytes);
        }
    }
    if (!mpiio_call_of(timed->hook)->offset && started->offset != UNKNOWN)
        data->open->pointer = started->offset + advance;
    if (is_recording()) {
        struct started recorded = *started;
        record_mpi_transfer(ASIDE(timed), data->open, &recorded);
        data->started = recorded;
    }
    return counters;
}

/* The status that the real call will fill in: the program's, or `own` in place of
 * MPI_STATUS_IGNORE. */
ALWAYS_INLINE void *choose_status(const struct hook *hook, struct arguments *arguments,
                                  struct status *own)
{
    word *status = argument_at(arguments, mpiio_call_of(hook)->status);
    if (*status == abi_of(hook->library)->status_ignore)
        *status = (word)own;
    return *status ? (void *)*status : own;
}

ALWAYS_INLINE word mpiio_transfer(struct hook *hook, struct arguments *arguments,
                                  enum direction direction)
{
    struct thread_state *thread = mpiio_thread(arguments);
    if (unlikely(!thread))
        return forward(hook, arguments);
    struct status own = {0};
    void *status = choose_status(hook, arguments, &own);
    uint64_t before = status_mark(abi_of(hook->library), status);
    uint64_t short_reads = thread->short_reads;
    struct data_call data;
    begin_data_call(&data, thread, hook, arguments, direction);
    word result = forward(hook, arguments);
    bool has_succeeded = end_data_call(&data, arguments, result);
    uint64_t reported = status_bytes(hook->library, status, before);
    if (likely(has_succeeded)) {
        uint64_t bytes = transferred(hook->library, data.open, &data.started, reported);
        /* A POSIX read met the end of the file, so the status may overstate the bytes. A static
         * program may lack the function that would say where in the view the file ended. */
        if (unlikely(thread->short_reads != short_reads) && bytes == data.started.requested &&
            data.open && data.open->has_view &&
            may_overstate(data.open, direction, mpiio_call_of(hook)->traits) &&
            !HAS(hook->library, PMPI_File_get_byte_offset))
            bytes = UNKNOWN;
        count_data_call(&data, bytes, bytes == UNKNOWN ? 0 : bytes);
    }
    return result;
}

DIRECT_DATA_WRAPPER(mpiio_transfer, mpiio_call_of)

/* Makes a nonblocking or split call and counts it, but leaves its bytes to count_completion().
 * Returns whether the caller should keep `data->started` until then. */
static bool start_nonblocking(struct data_call *data, struct hook *hook,
                              struct arguments *arguments, word *result)
{
    struct thread_state *thread = mpiio_thread(arguments);
    if (thread)
        begin_data_call(data, thread, hook, arguments, mpiio_call_of(hook)->direction);
    *result = forward(hook, arguments);
    if (!thread || !end_data_call(data, arguments, *result))
        return false;
    const struct started *started = &data->started;
    uint64_t expected = started->requested == UNKNOWN ? 0 : started->requested;
    struct file_counters *counters = count_data_call(data, 0, expected);
    request_posted(counters, started->direction);
    if (started->offset != UNKNOWN)
        counters->previous_end[started->direction] += expected;
    data->started.site = started->caller == NO_CALLER ? counters->site : NULL;
    return data->open != NULL;
}

word mpiio_start_request(struct hook *hook, struct arguments *arguments)
{
    struct data_call data;
    word result = 0;
    if (!start_nonblocking(&data, hook, arguments, &result))
        return result;
    struct mpi *mpi = mpi_of(hook);
    word handle = handle_in(abi_of(hook->library),
                            pointer_argument(arguments, mpiio_call_of(hook)->new_request), 0);
    /* Requests that are complete from the start may all have the same handle. An earlier request
     * with this handle is therefore counted as complete. */
    struct request *request = handle_find(&mpi->requests, handle);
    if (request)
        count_completion(&(struct timed_call){data.timed.thread, LAYER_MPIIO, hook, arguments,
                                              request->started.file, data.timed.end, data.timed.end,
                                              0},
                         &request->started, UNKNOWN, false);
    else
        __atomic_add_fetch(&mpi->requests_in_flight, 1, __ATOMIC_RELAXED);
    request = handle_add(&mpi->requests, handle, sizeof *request);
    if (request)
        request->started = data.started;
    return result;
}

word mpiio_begin_split(struct hook *hook, struct arguments *arguments)
{
    struct data_call data;
    word result = 0;
    if (start_nonblocking(&data, hook, arguments, &result))
        data.open->split = data.started;
    return result;
}

word mpiio_end_split(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = mpiio_thread(arguments);
    struct mpi_file *open = mpi_file_of(hook, argument(arguments, 1));
    if (!thread || !open || !open->split.file)
        return forward(hook, arguments);
    struct status own = {0};
    void *status = choose_status(hook, arguments, &own);
    uint64_t before = status_mark(abi_of(hook->library), status);
    struct timed_call timed;
    timed_call_begin(&timed, thread, LAYER_MPIIO, hook, arguments, open->file);
    helpers_begin_awaiting(&timed);
    word result = forward(hook, arguments);
    mpiio_call_end(&timed, result);
    timed.lower_time = helpers_end_awaiting(&timed);
    count_completion(&timed, &open->split, status_bytes(hook->library, status, before),
                     (int)result != 0);
    open->split.file = NULL;
    return result;
}

void count_completion(const struct timed_call *timed, const struct started *started,
                      uint64_t reported, bool has_failed)
{
    enum direction direction = started->direction;
    request_ended(counters_of(timed->thread, timed->file, LAYER_MPIIO), direction,
                  has_failed ? REQUEST_FAILED : REQUEST_COMPLETED, started->time, timed->end);
    if (has_failed) {
        count_failed_transfer(timed, direction);
        return;
    }
    struct mpi_file *open = mpi_file_of(timed->hook, started->file_handle);
    if (is_recording())
        record_mpi_completion(timed, open, started);
    uint64_t bytes = transferred(timed->hook->library, open, started, reported);
    uint64_t known = bytes == UNKNOWN ? 0 : bytes;
    struct file_counters *counters = count_time(timed, direction);
    count(&counters->row->unsized[direction], bytes == UNKNOWN);
    count_bytes(timed, counters->row, direction, known);
    if (started->traits & COLLECTIVE)
        count(&counters->row->collective_bytes[direction], known);
    if (started->caller != NO_CALLER)
        count_flow(timed, counters, started->caller, direction, (struct requests){known});
    /* The site belongs to the thread that started the call, which may not be this one. */
    if (started->site) {
        __atomic_add_fetch(&started->site->bytes[direction], known, __ATOMIC_RELAXED);
        __atomic_add_fetch(&started->site->time, timed->end - timed->start, __ATOMIC_RELAXED);
        __atomic_add_fetch(&started->site->posix_copying, take_posix_copying(timed),
                           __ATOMIC_RELAXED);
        if (has_split(timed))
            count_site_split(counters, timed, (union cell){0}, started->site->dataset,
                             started->site->stack);
    }
    count_event(timed, (enum outcome)direction,
                &(struct transfer){.bytes = bytes, .offset = started->offset});
}
