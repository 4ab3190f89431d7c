/* Hooks inside HDF5, which tell raw data from metadata and time filters and type conversions.
 *
 * When HDF5 passes a block to a file driver, it says whether the block is raw data or metadata. The
 * hooks take only that label and the address from HDF5. The bytes are those that the layer below
 * counted during the driver's call, and belong to the file that it touched (other_files.c). */
#include "layers/hdf5/runtime/operation.h"

#include <string.h>

/* Values of H5FD_mem_t. */
enum memory_kind {
    KIND_SAME_AS_BEFORE = -1, /* H5FD_MEM_NOLIST, which ends a vector's list early */
    KIND_RAW = 3,
    KIND_GLOBAL_HEAP = 4, /* variable-length data, which HDF5 itself treats as raw */
};

enum {
    /* The positions of the arguments of H5FD_read and H5FD_write. */
    BLOCK_ADDRESS = 3,
    BLOCK_SIZE = 4,
    BLOCK_BUFFER = 5,
};

_Thread_local struct labelled labelled[DIRECTIONS];
_Thread_local struct current_call current_call;

static bool is_raw(int kind)
{
    return kind == KIND_RAW || kind == KIND_GLOBAL_HEAP;
}

/* The bytes of raw data in a vector that also holds metadata, as when a collective write of
 * metadata includes global heaps. UNKNOWN if `bytes` is not the size of the whole vector. A size of
 * 0 means that the previous size repeats to the end, as KIND_SAME_AS_BEFORE does for kinds. */
static uint64_t raw_part_of(const struct hdf5_call *call, struct arguments *arguments,
                            uint64_t bytes)
{
    const int *kinds = pointer_argument(arguments, call->kinds);
    const size_t *sizes = pointer_argument(arguments, call->kinds + 2U);
    uint64_t parts[2] = {0, 0};
    size_t kind = 0;
    size_t size = 0;
    for (size_t i = 0; i < (unsigned)argument(arguments, call->kind_count); i++) {
        if (kind + 1 == i && kinds[i] != KIND_SAME_AS_BEFORE)
            kind = i;
        if (size + 1 == i && sizes[i])
            size = i;
        parts[is_raw(kinds[kind])] += sizes[size];
    }
    return parts[0] + parts[1] == bytes ? parts[1] : UNKNOWN;
}

/* The totals, of raw data or of metadata, that a call of a driver adds to. NULL for a vector that
 * holds both. */
ALWAYS_INLINE struct requests *label_of(struct labelled *totals, const struct hdf5_call *call,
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

/* The requests that have no label yet. One driver may call another, so an inner call may have
 * labelled some of an outer call's requests already. */
ALWAYS_INLINE struct requests unlabelled(const struct requests *asked,
                                         const struct labelled *totals)
{
    return (struct requests){asked->bytes - totals->raw.bytes - totals->metadata.bytes,
                             asked->calls - totals->raw.calls - totals->metadata.calls,
                             asked->collective_calls - totals->raw.collective_calls -
                                 totals->metadata.collective_calls};
}

/* From version 3, a superblock says that its file is open for writing. HDF5 refuses to open such a
 * file again, except as a SWMR reader. */
static __attribute__((noinline)) void note_superblock(struct file *file,
                                                      struct arguments *arguments)
{
    enum {
        VERSION_AT = 8,
        STATUS_AT = 11,
    };
    const uint8_t *block = pointer_argument(arguments, BLOCK_BUFFER);
    if (!file || argument(arguments, BLOCK_SIZE) <= STATUS_AT || memcmp(block, "\211HDF", 4) != 0)
        return;
    file->is_marked_open = block[VERSION_AT] >= 3 && block[STATUS_AT];
    if (file->is_marked_open)
        file_note_unflushed(file);
}

/* Whether a block of raw data is part of the global heap. HDF5 labels the heap as it does a
 * dataset's contents, so a collection of the heap is told by its signature. HDF5 reads a large
 * collection in two pieces, of which the second has none. */
static inline bool is_global_heap(struct arguments *arguments, uint64_t bytes)
{
    enum {
        SMALLEST_COLLECTION = 4096,
        SIZE_AT = 8,
    };
    static _Thread_local uint64_t rest_at __attribute__((tls_model("initial-exec")));
    const uint8_t *block = pointer_argument(arguments, BLOCK_BUFFER);
    uint64_t address = argument(arguments, BLOCK_ADDRESS);
    if (unlikely(rest_at)) {
        bool is_rest = address == rest_at;
        rest_at = 0;
        if (is_rest)
            return true;
    }
    /* With MPI's derived types the size is a count, and the buffer need not point to the data. */
    if (bytes < SMALLEST_COLLECTION || bytes != argument(arguments, BLOCK_SIZE) ||
        __builtin_memcmp(block, "GCOL\1\0\0", SIZE_AT) != 0)
        return false;
    uint32_t size = 0;
    __builtin_memcpy(&size, block + SIZE_AT, sizeof size);
    rest_at = size > bytes ? address + bytes : 0;
    return true;
}

/* Notes a driver that has answered from a buffer of its own, as the stdio and core drivers do. What
 * such a driver moves is not what HDF5 asked for. */
static __attribute__((noinline)) void note_buffering_driver(struct thread_state *thread)
{
    struct file *file = file_of_current_call(thread);
    /* The driver may be that of a copy's destination. */
    if (file && current_call.hook && !is_a_copy(current_call.hook))
        OWN(counters_of(thread, file, LAYER_HDF5))->settings |= SETTING_BUFFERING_DRIVER;
}

ALWAYS_INLINE void add_requests(struct requests *total, struct requests more)
{
    total->bytes += more.bytes;
    total->calls += more.calls;
    total->collective_calls += more.collective_calls;
}

/* Calls a driver, and adds what the layer below did meanwhile to the totals for its label. */
ALWAYS_INLINE word label(struct thread_state *thread, struct hook *hook,
                         struct arguments *arguments, enum direction direction)
{
    const struct hdf5_call *call = hdf5_call_of(hook);
    const struct requests *asked = &thread->totals[direction].asked_by[LAYER_HDF5];
    struct labelled *totals = &labelled[direction];
    struct requests *kind = label_of(totals, call, arguments);
    struct requests before = unlabelled(asked, totals);
    uint64_t spent = thread->spent;
    word result = forward_hdf5(hook, arguments);
    struct requests after = unlabelled(asked, totals);
    struct requests requests = {after.bytes - before.bytes, after.calls - before.calls,
                                after.collective_calls - before.collective_calls};
    bool is_one_block = hook->gate == gate_direct;
    if (unlikely(!requests.calls)) {
        if (is_one_block && argument(arguments, BLOCK_SIZE) && thread->spent == spent)
            note_buffering_driver(thread);
        return result;
    }
    struct labelled moved = {0};
    if (kind == &totals->raw) {
        moved.raw = requests;
        if (is_one_block && unlikely(is_global_heap(arguments, requests.bytes)))
            moved.heap_bytes = requests.bytes;
        if (is_one_block && current_call.dataset &&
            (current_call.dataset->is_chunked || !current_call.dataset->has_layout))
            note_chunk(dataset_counters_of(thread, current_call.dataset), current_call.dataset,
                       argument(arguments, BLOCK_ADDRESS), direction, current_call.is_a_write);
    } else {
        moved.heap_bytes = kind ? 0 : raw_part_of(call, arguments, requests.bytes);
        if (moved.heap_bytes == UNKNOWN)
            return result;
        moved.raw.bytes = moved.heap_bytes;
        moved.metadata = requests;
        moved.metadata.bytes -= moved.heap_bytes;
        moved.metadata_time = thread->spent - spent;
    }
    if (direction == WRITING && is_one_block && unlikely(!argument(arguments, BLOCK_ADDRESS)))
        note_superblock(thread->last_asked_by[LAYER_HDF5], arguments);
    if (unlikely(thread->last_asked_by[LAYER_HDF5] != current_call.file) &&
        count_in_other_file(thread, direction, ASIDE(&moved)))
        return result;
    add_requests(&totals->raw, moved.raw);
    add_requests(&totals->metadata, moved.metadata);
    totals->metadata_time += moved.metadata_time;
    totals->heap_bytes += moved.heap_bytes;
    return result;
}

/* Handles a call of a driver that is outside every hooked HDF5 call, as in the flush at exit. It is
 * counted as an HDF5 call of its own, on the file that the layer below used. */
static __attribute__((noinline)) word
label_outside_call(struct thread_state *thread, struct hook *hook, struct arguments *arguments)
{
    /* What an uncounted read or write moves is left for the ledger to find unexplained. */
    if (confirmations.is_in_uncounted_call)
        return forward_hdf5(hook, arguments);
    struct operation operation;
    save_totals(&operation, thread);
    thread->last_asked_by[LAYER_HDF5] = NULL;
    timed_call_begin(&operation.timed, thread, LAYER_HDF5, hook, arguments,
                     file_pool(POOL_NO_FILE));
    word result = label(thread, hook, arguments, hdf5_call_of(hook)->direction);
    timed_call_end(&operation.timed);
    operation.timed.file = thread->last_asked_by[LAYER_HDF5];
    if (!operation.timed.file)
        return result;
    count_hdf5_operation(&operation, NULL, NO_COUNTER, false);
    if (LABELLED(&operation, WRITING, raw.calls))
        count_pending_filtering(OWN(counters_of(thread, operation.timed.file, LAYER_HDF5)));
    return result;
}

ALWAYS_INLINE word label_block(struct hook *hook, struct arguments *arguments,
                               enum direction direction)
{
    struct thread_state *thread = thread_current();
    if (unlikely(!thread))
        return forward_hdf5(hook, arguments);
    if (likely(thread_is_inside(thread, LAYER_HDF5, arguments)))
        return label(thread, hook, arguments, direction);
    return label_outside_call(thread, hook, arguments);
}

DIRECT_DATA_WRAPPER(label_block, hdf5_call_of)

word hdf5_label(struct hook *hook, struct arguments *arguments)
{
    return label_block(hook, arguments, hdf5_call_of(hook)->direction);
}

/* Times a filter or a conversion, less any I/O inside it. */
word hdf5_process(struct hook *hook, struct arguments *arguments)
{
    struct current_call call = current_call;
    bool is_filter = hook->name == NAME_H5Z_pipeline;
    bool has_counter = call.dataset || (call.file && is_filter);
    if (call.is_processing || !has_counter)
        return forward_long(hook, arguments);
    struct thread_state *thread = thread_current();
    if (!thread || !thread_is_inside(thread, LAYER_HDF5, arguments))
        return forward_long(hook, arguments);
    current_call.is_processing = true;
    struct own_ticks start = waits_own_ticks(thread, arguments, LAYER_HDF5);
    word result = forward_long(hook, arguments);
    struct own_ticks end = waits_own_ticks(thread, arguments, LAYER_HDF5);
    current_call = call;
    uint64_t time = less(end.all, start.all);
    waits_note(thread, arguments, is_filter ? SPLIT_COMPRESSION : SPLIT_CONVERSION,
               less(time, end.off - start.off));
    if (call.dataset) {
        struct hdf5_dataset_row *row = dataset_counters_of(thread, call.dataset)->row;
        count(is_filter ? &row->filter_time : &row->conversion_time, time);
    } else {
        count(&OWN(counters_of(thread, call.file, LAYER_HDF5))->flush_filter_time, time);
    }
    return result;
}
