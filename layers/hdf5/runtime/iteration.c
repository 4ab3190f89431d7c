/* Wrappers for the calls that iterate over links, objects, attributes or chunks.
 *
 * Time in the program's callback is not HDF5's. So the wrapper gives HDF5 a callback of its own,
 * which stops the timing, calls the program's, and starts the timing again. The iteration is
 * counted as one call, in several intervals. */
#include "base/text.h"
#include "layers/hdf5/runtime/operation.h"
#include "layers/hdf5/runtime/recording.h"

struct iteration {
    struct operation operation;
    struct hook *hook;
    const struct arguments *arguments;
    struct file *file;
    unsigned generation;
    uint64_t callbacks;
    uint32_t recorded; /* the handle that the callback's location stands for, or 0 */
    hdf5_id location;  /* the callback's first argument, if that was new; otherwise 0 */
    function *callback;
    word data;
};

static void begin_interval(struct iteration *iteration, struct thread_state *thread)
{
    save_totals(&iteration->operation, thread);
    current_call.hook = iteration->hook;
    current_call.file = iteration->file;
    timed_call_begin(&iteration->operation.timed, thread, LAYER_HDF5, iteration->hook,
                     iteration->arguments, iteration->file);
    iteration->operation.timed.notes.is_resumed = iteration->callbacks > 0;
}

/* False in a child that the callback has forked, which has counters of its own. */
static bool is_still_counted(const struct iteration *iteration)
{
    return thread_current() && iteration->generation == runtime.generation;
}

static void end_interval(struct iteration *iteration, bool has_failed)
{
    if (!is_still_counted(iteration))
        return;
    timed_call_end(&iteration->operation.timed);
    iteration->operation.timed.notes.is_resumed &= !has_failed;
    count_hdf5_operation(&iteration->operation, NULL, NO_COUNTER, has_failed);
}

/* HDF5 gives a callback a new id for the group. Calls on it are recorded as calls on the group's.
 */
static void lend_handle(const struct iteration *iteration, hdf5_id location)
{
    struct object *object = object_of(iteration->hook->library, location);
    if (object && !object->recorded) {
        object->recorded = iteration->recorded;
        object->has_borrowed_handle = true;
    }
}

/* HDF5 closes the id that it made for the callback, and passes no hook as it does so. If the
 * program has kept the id, it is looked up again when it is next used. */
static void forget_location(const struct iteration *iteration)
{
    const struct library *library = iteration->hook->library;
    const struct object *object = object_known(library, iteration->location);
    if (object && !object->recorded)
        handle_remove_key(&hdf5_of(library)->objects, (uint64_t)iteration->location);
}

/* Whether the callback's first argument stands for the same object as the call's. */
static bool calls_back_in_place(const struct hook *hook, struct arguments *arguments)
{
    const char *function = catalog[hook->name].name;
    const char *name = pointer_argument(arguments, 2);
    if (strstr(function, "_by_name") || hook->name == NAME_H5Giterate)
        return name && same_text(name, ".");
    return hook->name != NAME_H5Dchunk_iter;
}

/* The index at which an iteration over links or attributes begins. */
static uint64_t first_index(const struct hook *hook, struct arguments *arguments)
{
    const void *index = pointer_argument(arguments, hdf5_call_of(hook)->callback - 1U);
    if (!strstr(catalog[hook->name].name, "iterate") || !index)
        return 0;
    if (hook->name == NAME_H5Giterate || hook->name == NAME_H5Aiterate1)
        return *(const unsigned *)index;
    return *(const uint64_t *)index;
}

__attribute__((noinline, section(CALLBACK_SECTION))) static int
call_back(struct iteration *iteration, word a, word b, word c, word d, word e)
{
    end_interval(iteration, false);
    if (!iteration->callbacks && !object_known(iteration->hook->library, (hdf5_id)a))
        iteration->location = (hdf5_id)a;
    if (!iteration->callbacks++ && iteration->recorded)
        lend_handle(iteration, (hdf5_id)a);
    int result = (int)iteration->callback(a, b, c, d, e);
    if (is_still_counted(iteration))
        begin_interval(iteration, thread_current());
    return result;
}

/* The callbacks that HDF5 is given. They differ in which argument is the pointer to the data. */
static int with_data_third(word a, word b, struct iteration *iteration)
{
    return call_back(iteration, a, b, iteration->data, 0, 0);
}

static int with_data_fourth(word a, word b, word c, struct iteration *iteration)
{
    return call_back(iteration, a, b, c, iteration->data, 0);
}

static int with_data_fifth(word a, word b, word c, word d, struct iteration *iteration)
{
    return call_back(iteration, a, b, c, d, iteration->data);
}

word hdf5_iterate(struct hook *hook, struct arguments *arguments)
{
    const struct hdf5_call *call = hdf5_call_of(hook);
    struct thread_state *thread = hdf5_thread(arguments);
    word *callback = argument_at(arguments, call->callback);
    word *data = argument_at(arguments, call->callback + 1U);
    if (!thread || !*callback)
        return forward_long(hook, arguments);
    const struct object *object = object_of(hook->library, id_argument(hook, arguments, 1));
    struct iteration iteration = {.hook = hook,
                                  .arguments = arguments,
                                  .file = object ? object->file : file_pool(POOL_NO_FILE),
                                  .generation = runtime.generation,
                                  .callback = (function *)*callback,
                                  .data = *data};
    if (call->data == 3)
        *callback = (word)with_data_third;
    else if (call->data == 4)
        *callback = (word)with_data_fourth;
    else
        *callback = (word)with_data_fifth;
    *data = (word)&iteration;
    uint32_t handle = object ? object->recorded : 0;
    uint64_t first = handle ? first_index(hook, arguments) : 0;
    if (handle && calls_back_in_place(hook, arguments))
        iteration.recorded = handle;
    begin_interval(&iteration, thread);
    word result = forward_long(hook, arguments);
    end_interval(&iteration, (int)result < 0);
    forget_location(&iteration);
    if (is_recording() && is_still_counted(&iteration))
        record_iteration(&iteration.operation.timed, (int)result < 0 ? 0 : handle, first,
                         iteration.callbacks);
    return result;
}
