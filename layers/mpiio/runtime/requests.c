/* Wrappers for the Wait and Test calls, which complete nonblocking file requests.
 *
 * Most such calls are for messages, so they are passed straight on while no file request is in
 * flight. Otherwise the wrapper looks up each handle before the call. A request has completed if
 * MPI has changed its handle, and its bytes are then read from its status. */
#include "layers/mpiio/runtime/state.h"
#include "runtime/core/helper_threads.h"

enum {
    FEW_REQUESTS = 16 /* up to this many, the working memory is on the stack */
};

/* A file request among those that the call was given. */
struct awaited {
    size_t index;
    word handle;
    struct started started;
};

/* One call's working memory. Each array has room for every request. */
struct wait {
    size_t requests;
    size_t awaited_count;
    struct awaited *awaited;
    size_t *status_indices; /* for each request; see list_statuses() */
    bool has_status_indices;
    uint64_t *saved_counts; /* for each status, what status_mark() overwrote */
    uint64_t *reported;     /* for each status, its bytes or UNKNOWN */
    char *statuses;         /* the caller's, or ours; NULL if the call gives none */
    size_t status_count;
};

/* Moves the records of the call's file requests out of the table until the call returns. Once a
 * request completes, another thread may be given the same handle. */
static void take_requests(struct wait *wait, const struct hook *hook, const void *handles)
{
    for (size_t i = 0; i < wait->requests; i++) {
        word handle = handle_in(abi_of(hook->library), handles, i);
        struct request *request = handle_find(&mpi_of(hook)->requests, handle);
        if (request) {
            wait->awaited[wait->awaited_count++] = (struct awaited){i, handle, request->started};
            handle_remove(&request->handle);
        }
    }
}

/* Notes which status each request has, from the list that MPI_Waitsome or MPI_Testsome gave. */
static void list_statuses(struct wait *wait, const struct mpiio_call *call,
                          struct arguments *arguments)
{
    const int *completed = pointer_argument(arguments, call->completed_count);
    const int *indices = pointer_argument(arguments, call->completed_indices);
    for (size_t i = 0; i < wait->requests; i++)
        wait->status_indices[i] = wait->status_count;
    for (int i = 0; i < LESSER(*completed, (int)wait->requests); i++) {
        if ((size_t)indices[i] < wait->requests)
            wait->status_indices[indices[i]] = (size_t)i;
    }
    wait->has_status_indices = true;
}

/* The index of the status for the completed request at this index, or `status_count` if it has
 * none. */
static size_t status_of(struct wait *wait, const struct mpiio_call *call,
                        struct arguments *arguments, size_t index)
{
    if (!wait->statuses)
        return wait->status_count;
    if (!call->completed_indices)
        return call->traits & MANY_STATUSES ? index : 0;
    if (!wait->has_status_indices)
        list_statuses(wait, call, arguments);
    return wait->status_indices[index];
}

static bool has_failed(const struct wait *wait, const struct hook *hook, size_t status, word result)
{
    const struct abi *abi = abi_of(hook->library);
    int error = (int)result;
    if (error && (mpiio_call_of(hook)->traits & MANY_STATUSES) && status < wait->status_count)
        memcpy(&error, wait->statuses + status * abi->status_size + abi->error_offset,
               sizeof error);
    return error != 0;
}

/* A wait's time is shared among its file requests by their bytes, and each is taken to cost at
 * least as much as a page does. */
static double weight_of_request(const struct awaited *awaited)
{
    return (double)or_none(awaited->started.requested) + SMALLEST_PAGE_SIZE;
}

/* After the call, counts the requests that have completed, and puts the others back into the
 * table. */
static void count_awaited(struct wait *wait, struct timed_call whole, struct arguments *arguments,
                          word result)
{
    const struct hook *hook = whole.hook;
    struct mpi *mpi = mpi_of(hook);
    const void *handles = pointer_argument(arguments, mpiio_call_of(hook)->requests);
    double all_weights = 0;
    for (size_t i = 0; i < wait->awaited_count; i++)
        all_weights += weight_of_request(&wait->awaited[i]);
    /* Each request's share ends with the call, so the shares do not cover it. */
    if ((whole.start ^ whole.end) >> whole.thread->busy_shift)
        counters_sample(whole.thread, whole.file, whole.start, whole.end);
    for (size_t i = 0; i < wait->awaited_count; i++) {
        const struct awaited *awaited = &wait->awaited[i];
        double share = weight_of_request(awaited) / all_weights;
        struct timed_call timed = whole;
        timed.file = awaited->started.file;
        timed.start = whole.end - (uint64_t)((double)(whole.end - whole.start) * share);
        timed.lower_time = (uint64_t)((double)whole.lower_time * share);
        if (handle_in(abi_of(hook->library), handles, awaited->index) == awaited->handle) {
            struct request *request = handle_add(&mpi->requests, awaited->handle, sizeof *request);
            if (request)
                request->started = awaited->started;
            count_time(&timed, awaited->started.direction);
            continue;
        }
        __atomic_sub_fetch(&mpi->requests_in_flight, 1, __ATOMIC_RELAXED);
        size_t status = status_of(wait, mpiio_call_of(hook), arguments, awaited->index);
        count_completion(&timed, &awaited->started,
                         status < wait->status_count ? wait->reported[status] : UNKNOWN,
                         has_failed(wait, hook, status, result));
    }
}

static word complete(struct thread_state *thread, struct hook *hook, struct arguments *arguments,
                     size_t requests, char *memory)
{
    const struct mpiio_call *call = mpiio_call_of(hook);
    const struct abi *abi = abi_of(hook->library);
    struct wait wait = {.requests = requests, .awaited = (struct awaited *)memory};
    wait.status_indices = (size_t *)(wait.awaited + requests);
    wait.saved_counts = (uint64_t *)(wait.status_indices + requests);
    wait.reported = wait.saved_counts + requests;
    take_requests(&wait, hook, pointer_argument(arguments, call->requests));
    if (!wait.awaited_count)
        return forward(hook, arguments);

    word *statuses = call->status ? argument_at(arguments, call->status) : NULL;
    if (statuses && *statuses == abi->status_ignore)
        *statuses = (word)(wait.reported + requests);
    wait.statuses = statuses ? (char *)*statuses : NULL;
    if (wait.statuses)
        wait.status_count = call->traits & MANY_STATUSES ? requests : 1;
    for (size_t i = 0; wait.statuses && i < wait.status_count; i++)
        wait.saved_counts[i] = status_mark(abi, wait.statuses + i * abi->status_size);

    struct timed_call timed;
    timed_call_begin(&timed, thread, LAYER_MPIIO, hook, arguments, wait.awaited[0].started.file);
    helpers_begin_awaiting(&timed);
    word result = forward(hook, arguments);
    mpiio_call_end(&timed, result);
    timed.lower_time = helpers_end_awaiting(&timed);
    for (size_t i = 0; wait.statuses && i < wait.status_count; i++)
        wait.reported[i] =
            status_bytes(hook->library, wait.statuses + i * abi->status_size, wait.saved_counts[i]);
    count_awaited(&wait, timed, arguments, result);
    return result;
}

static bool has_file_request(const struct hook *hook, const void *handles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (handle_find(&mpi_of(hook)->requests, handle_in(abi_of(hook->library), handles, i)))
            return true;
    }
    return false;
}

static __attribute__((noinline)) word complete_any_number(struct hook *hook,
                                                          struct arguments *arguments)
{
    enum {
        PER_REQUEST =
            sizeof(struct awaited) + sizeof(size_t) + 2 * sizeof(uint64_t) + sizeof(struct status)
    };
    struct thread_state *thread = mpiio_thread(arguments);
    int requests = mpiio_call_of(hook)->request_count
                       ? int_argument(arguments, mpiio_call_of(hook)->request_count)
                       : 1;
    const void *handles = pointer_argument(arguments, mpiio_call_of(hook)->requests);
    /* A program may go on exchanging messages, and polling for them, while it writes. */
    if (!thread || requests <= 0 || !handles || !has_file_request(hook, handles, (size_t)requests))
        return forward(hook, arguments);
    if (requests <= FEW_REQUESTS) {
        uint64_t memory[(size_t)FEW_REQUESTS * PER_REQUEST / sizeof(uint64_t)];
        memset(memory, 0, (size_t)requests * PER_REQUEST);
        return complete(thread, hook, arguments, (size_t)requests, (char *)memory);
    }
    size_t size = (size_t)requests * PER_REQUEST;
    char *memory = sys_map_zeros(size);
    if (!memory) {
        set_flags(&runtime.process->flags, PROCESS_LOST_CALLS);
        return forward(hook, arguments);
    }
    word result = complete(thread, hook, arguments, (size_t)requests, memory);
    SYS(munmap, memory, size);
    return result;
}

word mpiio_complete(struct hook *hook, struct arguments *arguments)
{
    const struct mpi *mpi = mpi_of(hook);
    if (likely(!mpi || !__atomic_load_n(&mpi->requests_in_flight, __ATOMIC_RELAXED)))
        return forward(hook, arguments);
    return complete_any_number(hook, arguments);
}
