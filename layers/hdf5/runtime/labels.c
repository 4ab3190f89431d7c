/* Telling raw data from metadata. HDF5 says which it is passing to a driver; only that label is
 * taken from it, and the bytes from the layer below. */
#include "layers/hdf5/runtime/operation.h"

enum memory_kind {
    KIND_SAME_AS_BEFORE = -1, /* H5FD_MEM_NOLIST, which ends a vector's list early */
    KIND_RAW = 3,
    KIND_GLOBAL_HEAP = 4, /* variable-length data, which HDF5 itself treats as raw */
};

static bool is_raw(int kind)
{
    return kind == KIND_RAW || kind == KIND_GLOBAL_HEAP;
}

/* NULL for a vector that holds both. */
static struct below_hdf5 *label_of(struct totals *totals, const struct hdf5_call *call,
                                   struct arguments *arguments)
{
    if (call->kind)
        return is_raw(int_argument(arguments, call->kind)) ? &totals->raw : &totals->metadata;
    const int *kinds = pointer_argument(arguments, call->kinds);
    unsigned length = kinds ? (unsigned)argument(arguments, call->kind_count) : 0;
    for (unsigned i = 1; i < length && kinds[i] != KIND_SAME_AS_BEFORE; i++) {
        if (is_raw(kinds[i]) != is_raw(kinds[0]))
            return NULL;
    }
    return !length || is_raw(kinds[0]) ? &totals->raw : &totals->metadata;
}

/* Drivers stack, so an inner call may have labelled some already. */
static struct below_hdf5 unlabelled(const struct totals *totals)
{
    return (struct below_hdf5){
        totals->below_hdf5.bytes - totals->raw.bytes - totals->metadata.bytes,
        totals->below_hdf5.calls - totals->raw.calls - totals->metadata.calls,
        totals->below_hdf5.collective_calls - totals->raw.collective_calls -
            totals->metadata.collective_calls};
}

ALWAYS_INLINE word label(struct lane *lane, struct hook *hook, struct arguments *arguments)
{
    struct totals *totals = &lane->totals[hdf5_call_of(hook)->direction];
    struct below_hdf5 *labelled = label_of(totals, hdf5_call_of(hook), arguments);
    struct below_hdf5 before = unlabelled(totals);
    uint64_t spent = lane->spent;
    word result = forward_hdf5(hook, arguments);
    struct below_hdf5 after = unlabelled(totals);
    if (labelled && after.calls != before.calls) {
        labelled->bytes += after.bytes - before.bytes;
        labelled->calls += after.calls - before.calls;
        labelled->collective_calls += after.collective_calls - before.collective_calls;
        if (labelled == &totals->metadata)
            totals->metadata_time += lane->spent - spent;
    }
    return result;
}

/* Outside every hooked call, as in an iterator or the flush at exit, this is a call of its own. */
static __attribute__((noinline)) word label_alone(struct lane *lane, struct hook *hook,
                                                  struct arguments *arguments)
{
    struct operation operation = {.before = {lane->totals[READING], lane->totals[WRITING]}};
    lane->last_below_hdf5 = NULL;
    operation.timed = timed_call_begin(lane, LAYER_HDF5, hook, arguments, file_pool(POOL_NO_FILE));
    word result = label(lane, hook, arguments);
    timed_call_end(&operation.timed);
    operation.timed.file = lane->last_below_hdf5;
    if (operation.timed.file)
        book_hdf5_operation(&operation, NULL, NO_COUNTER, false);
    return result;
}

ALWAYS_INLINE word label_block(struct hook *hook, struct arguments *arguments)
{
    struct lane *lane = lane_current();
    if (unlikely(!lane))
        return forward_hdf5(hook, arguments);
    return likely(lane_is_inside(lane, LAYER_HDF5, arguments)) ? label(lane, hook, arguments)
                                                               : label_alone(lane, hook, arguments);
}

DIRECT_WRAPPER(label_block)

word hdf5_label(struct hook *hook, struct arguments *arguments)
{
    return label_block(hook, arguments);
}
