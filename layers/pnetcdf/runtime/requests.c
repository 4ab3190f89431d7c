/* PnetCDF's nonblocking calls, and those on several variables. netCDF's folder has the rest.
 *
 * A request's bytes are booked when it is posted. A wait moves many at once, so its time is shared
 * out among their variables by bytes, and what it caused below is theirs only if there is one. */
#include "layers/mpiio/runtime/queries.h"
#include "layers/netcdf/runtime/state.h"

/* What a wait or a cancellation is given in the place of a count. */
enum {
    ALL_READS = -2,
    ALL_WRITES = -3,
};

static uint64_t share_of(uint64_t time, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((double)time * ((double)part / (double)whole)) : 0;
}

static void note_sharing(const struct netcdf_operation *operation, struct netcdf_variable_row *row,
                         uint64_t time)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (calls_asked(operation, direction) ||
            operation->before[direction].done_by[LAYER_POSIX].calls !=
                operation->timed.lane->totals[direction].done_by[LAYER_POSIX].calls)
            row->flags |= direction == READING ? VARIABLE_SHARED_READS : VARIABLE_SHARED_WRITES;
    }
    count(&row->shared_time, time);
}

word pnetcdf_post(struct hook *hook, struct arguments *arguments)
{
    enum direction direction = netcdf_call_of(hook)->direction;
    struct lane *lane = netcdf_lane(hook, arguments);
    if (!lane)
        return forward_long(hook, arguments);
    struct netcdf_operation operation;
    word result = netcdf_operate(&operation, lane, hook, arguments);
    if (operation.status) {
        book_failed_data(&operation, int_argument(arguments, 2));
        return result;
    }
    int error = errno;
    struct selection selection = selection_in(hook, arguments);
    struct variable *variable = variable_of(&operation, selection.variable);
    struct size size = size_of(&operation, variable, selection);
    count(&book_data(&operation, size, variable->row->dataset.name)->nonblocking[direction], 1);
    book_variable(&operation, variable, size, operation.timed.end - operation.timed.start);
    count(&variable->row->nonblocking[direction], 1);
    variable->pending[direction].in_memory += or_none(size.in_memory);
    variable->pending[direction].stored += or_none(size.stored);
    if (!variable->is_pending) {
        variable->is_pending = true;
        variable->next_pending = operation.open->pending;
        operation.open->pending = variable;
    }
    errno = error;
    return result;
}

static bool concerns(int requests, enum direction direction)
{
    return requests && requests != (direction == READING ? ALL_WRITES : ALL_READS);
}

static bool has_requests_left(const struct library *library, int file_id)
{
    int left = 0;
    return ANSWERS(library, ncmpi_inq_nreqs, file_id, &left) && left;
}

/* Forgets what has been settled, if it is known which requests those were. */
static void settle(struct open_file *open, int requests, bool are_some_left)
{
    if (requests > 0 && are_some_left) {
        open->was_waited_for_in_part = true;
        return;
    }
    for (struct variable *variable = open->pending; variable; variable = variable->next_pending) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            if (!are_some_left || concerns(requests, direction))
                variable->pending[direction] = (struct size){0};
        }
        variable->is_pending = are_some_left;
    }
    open->pending = are_some_left ? open->pending : NULL;
    open->was_waited_for_in_part &= are_some_left;
}

/* Gives the variables their shares, and returns the part of the time that went to reading. */
static uint64_t share_out(const struct netcdf_operation *operation, int requests)
{
    uint64_t time = operation->timed.end - operation->timed.start;
    uint64_t bytes[DIRECTIONS] = {0, 0};
    struct variable *first = operation->open->pending;
    for (const struct variable *variable = first; variable; variable = variable->next_pending) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            bytes[direction] +=
                concerns(requests, direction) ? variable->pending[direction].stored : 0;
    }
    uint64_t total = bytes[READING] + bytes[WRITING];
    for (const struct variable *variable = first; total && variable;
         variable = variable->next_pending) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            uint64_t own = concerns(requests, direction) ? variable->pending[direction].stored : 0;
            count(&variable->row->dataset.time[direction], share_of(time, own, total));
            if (own && first->next_pending)
                note_sharing(operation, variable->row, share_of(time, own, total));
        }
    }
    if (first && !first->next_pending)
        book_effects(operation, first->row);
    /* A rank without requests still works for the others. */
    return total ? share_of(time, bytes[READING], total)
           : operation->timed.notes.lower_bytes[READING] &&
                   !operation->timed.notes.lower_bytes[WRITING]
               ? time
               : 0;
}

word pnetcdf_wait(struct hook *hook, struct arguments *arguments)
{
    struct lane *lane = netcdf_lane(hook, arguments);
    if (!lane)
        return forward(hook, arguments);
    struct netcdf_operation operation;
    word result = netcdf_operate(&operation, lane, hook, arguments);
    struct timed_call timed = operation.timed;
    if (operation.status || !operation.open) {
        book_operation(&timed, NO_COUNTER, operation.status);
        return result;
    }
    int requests = int_argument(arguments, 2);
    uint64_t reading = share_out(&operation, requests);
    books_itemise(books_of(lane, timed.file, LAYER_PNETCDF), &timed, OPERATION_WAIT);
    book_event(&timed, OUTCOME_OTHER, &(struct transfer){.offset = UNKNOWN});
    struct timed_call writing = timed;
    timed.end = writing.start = timed.start + reading;
    writing.lower_time = 0;
    book_time(&timed, READING);
    book_time(&writing, WRITING);
    settle(operation.open, requests, has_requests_left(hook->library, operation.id));
    return result;
}

/* Requests that are cancelled, or left over at a close, were booked and move nothing. */
static void take_back(const struct open_file *open, struct netcdf_row *row, int requests,
                      bool is_sure)
{
    for (const struct variable *variable = open->pending; variable;
         variable = variable->next_pending) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            struct size size = variable->pending[direction];
            if (!concerns(requests, direction) || !size.stored)
                continue;
            count(&row->access.bytes[direction], -size.in_memory);
            count(&row->stored_bytes[direction], -size.stored);
            count(&row->access.unsized[direction], !is_sure);
            count(&variable->row->dataset.bytes[direction], -size.in_memory);
            count(&variable->row->dataset.stored_bytes[direction], -size.stored);
            count(&variable->row->dataset.unsized[direction], !is_sure);
        }
    }
}

word pnetcdf_cancel(struct hook *hook, struct arguments *arguments)
{
    enum {
        ALL = -1
    };
    int file_id = int_argument(arguments, 1);
    struct lane *lane = netcdf_lane(hook, arguments);
    struct open_file *open = lane ? open_file_known(hook->library, file_id) : NULL;
    if (!open || !open->pending)
        return netcdf_on_file(hook, arguments);
    struct netcdf_row *row = OWN(books_of(lane, open->file, LAYER_PNETCDF));
    if (netcdf_call_of(hook)->traits & CLOSES) {
        if (has_requests_left(hook->library, file_id))
            take_back(open, row, ALL, !open->was_waited_for_in_part);
        settle(open, ALL, false);
        return netcdf_on_file(hook, arguments);
    }
    word result = netcdf_on_file(hook, arguments);
    int requests = int_argument(arguments, 2);
    bool are_some_left = has_requests_left(hook->library, file_id);
    if ((int)result == 0 && requests) {
        take_back(open, row, requests,
                  !open->was_waited_for_in_part && (requests < 0 || !are_some_left));
        settle(open, requests > 0 ? ALL : requests, requests < 0 && are_some_left);
    }
    return result;
}

static struct selection selection_among(const struct hook *hook, struct arguments *arguments,
                                        int index)
{
    const struct netcdf_call *call = netcdf_call_of(hook);
    unsigned buffers = 4 + selecting_arguments(call->form);
    struct selection selection = {((const int *)pointer_argument(arguments, 3))[index]};
    if (call->form >= FORM_ARRAY && argument(arguments, 5))
        selection.counts = ((const word *)pointer_argument(arguments, 5))[index];
    if (call->type == TYPE_OF_ARGUMENT) {
        selection.buffer_count = ((const int64_t *)pointer_argument(arguments, buffers + 1))[index];
        selection.buffer_type =
            mpi_handle_among(pointer_argument(arguments, buffers + 2), (size_t)index);
    }
    return selection;
}

word pnetcdf_transfer_many(struct hook *hook, struct arguments *arguments)
{
    struct lane *lane = netcdf_lane(hook, arguments);
    if (!lane)
        return forward_long(hook, arguments);
    struct netcdf_operation operation;
    word result = netcdf_operate(&operation, lane, hook, arguments);
    if (operation.status) {
        book_failed_data(&operation, -1);
        return result;
    }
    int error = errno;
    int variables = int_argument(arguments, 2);
    struct size total = {0, 0};
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < variables; i++) {
            struct selection selection = selection_among(hook, arguments, i);
            const struct variable *variable = variable_of(&operation, selection.variable);
            struct size size = size_of(&operation, variable, selection);
            if (!pass) {
                total = (struct size){known_sum(total.in_memory, size.in_memory),
                                      known_sum(total.stored, size.stored)};
                continue;
            }
            uint64_t time = share_of(operation.timed.end - operation.timed.start,
                                     or_none(size.stored), total.stored);
            book_variable(&operation, variable, size, time);
            if (variables == 1)
                book_effects(&operation, variable->row);
            else
                note_sharing(&operation, variable->row, time);
        }
    }
    book_data(&operation, total, (union cell){0});
    errno = error;
    return result;
}
