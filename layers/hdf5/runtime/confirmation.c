/* Checking the count of data calls against the reads and writes that HDF5 carries out.
 *
 * A call that a cache answers moves no bytes below HDF5, so the ledger cannot tell whether it was
 * counted once, twice or not at all. But every public function that reads or writes a dataset goes
 * through H5D__read or H5D__write. Each passage there must be inside a hooked call, and each
 * counted H5Dread or H5Dwrite must claim one passage, on the dataset that earlier calls with the
 * same id led to.
 *
 * Nothing is checked once a connector has been used, because a connector may do the work later, on
 * another thread or not at all. */
#include "layers/hdf5/runtime/operation.h"

_Thread_local struct confirmations confirmations;

static bool can_check(const struct library *library)
{
    return library->sees_internals && library->route != ROUTE_IMPORTS && hdf5_of(library) &&
           !hdf5_of(library)->has_had_connector;
}

/* Handles a read or write outside every hooked call. Its file is known only if it moves bytes. */
ALWAYS_INLINE word uncounted_transfer(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread || !can_check(hook->library) || confirmations.is_in_uncounted_call)
        return forward(hook, arguments);
    thread->last_asked_by[LAYER_HDF5] = NULL;
    confirmations.is_in_uncounted_call = true;
    word result = forward(hook, arguments);
    confirmations.is_in_uncounted_call = false;
    struct file *file = thread->last_asked_by[LAYER_HDF5];
    if (!file)
        file = file_pool(POOL_NO_FILE);
    count(&OWN(counters_of(thread, file, LAYER_HDF5))->uncounted_calls, (int)result >= 0);
    return result;
}

DIRECT_WRAPPER(uncounted_transfer)

/* A compiler may let H5Dread jump past the entry of H5D__read. So a missing passage is a fault
 * only after H5Dread or H5Dwrite has been seen to make one. A virtual dataset makes passages of
 * its own for its sources, which prove nothing. */
static __attribute__((noinline)) void note_first_passage(const struct hook *hook,
                                                         enum direction direction)
{
    if (current_call.hook && current_call.hook->gate == gate_direct &&
        is_stored_in_its_file(current_call.dataset))
        hdf5_of(hook->library)->confirms_calls[direction] = true;
}

/* The address of HDF5's record of the dataset. From 1.14 the arguments are a count and an array of
 * structures, each of which begins with that address. */
ALWAYS_INLINE word inner_dataset_of(struct arguments *arguments)
{
    word first = argument(arguments, 1);
    return first == 1 ? *(const word *)pointer_argument(arguments, 2) : first;
}

ALWAYS_INLINE word confirm_transfer(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (unlikely(!thread))
        return proceed(hook);
    if (unlikely(!thread_is_inside(thread, LAYER_HDF5, arguments)))
        return (word)uncounted_transfer_directly;
    confirmations.unclaimed++;
    if (likely(hook->library->sees_internals))
        current_call.inner_dataset = inner_dataset_of(arguments);
    const struct hdf5 *hdf5 = hdf5_of(hook->library);
    enum direction direction = hdf5_call_of(hook)->direction;
    if (unlikely(hdf5 && !hdf5->confirms_calls[direction]))
        note_first_passage(hook, direction);
    return proceed(hook);
}

DIRECT_BEFORE_WRAPPER(confirm_transfer)

/* Whether HDF5 moved data of another dataset than before under this id. A refresh, or the start of
 * SWMR, gives the same dataset a new record. */
static bool is_another_dataset(const struct hdf5 *hdf5, struct object *object)
{
    if (!current_call.inner_dataset)
        return false;
    if (object->inner_dataset && object->inner_version == hdf5->shapes_version &&
        !object->access.may_start_swmr && !hdf5->has_swmr_file)
        return true;
    object->inner_dataset = current_call.inner_dataset;
    object->inner_version = hdf5->shapes_version;
    return false;
}

void examine_transfer(const struct timed_call *timed, struct object *object, bool was_carried_out)
{
    const struct hook *hook = timed->hook;
    const struct hdf5 *hdf5 = hdf5_of(hook->library);
    if (!was_carried_out && object->access.has_connector)
        dataset_counters_of(timed->thread, object->dataset)->row->flags |= DATASET_MOVED_LATER;
    if (!can_check(hook->library) || hook->gate != gate_direct ||
        !is_stored_in_its_file(object->dataset) ||
        !hdf5->confirms_calls[hdf5_call_of(hook)->direction])
        return;
    if (!was_carried_out || is_another_dataset(hdf5, object))
        count(&OWN(counters_of(timed->thread, timed->file, LAYER_HDF5))->unconfirmed_calls, 1);
}
