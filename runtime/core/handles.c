/* Each bucket holds a tree, in which further bits of a key's hash choose the branches. A record may
 * lie anywhere on its key's path, so a vacant one serves any key that passes it, and nothing ever
 * moves. */
#include "runtime/core/handles.h"

#include "runtime/core/runtime.h"

#include <string.h>

/* Takes the first vacant record on the key's path, or else adds one at the end of that. */
static struct handle *claim(struct handles *handles, uint64_t key, size_t size)
{
    struct handle_search search = handle_search_start(handles, key);
    struct handle *added = NULL;
    for (;;) {
        struct handle *handle = __atomic_load_n(search.link, __ATOMIC_ACQUIRE);
        if (!handle) {
            if (!added)
                added = runtime_allocate(size);
            if (!added)
                return NULL;
            added->key = key;
            if (__atomic_compare_exchange_n(search.link, &handle, added, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE))
                return added;
        }
        uint64_t vacant = 0;
        if (!added && !handle->key &&
            __atomic_compare_exchange_n(&handle->key, &vacant, key, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return handle;
        handle_search_step(&search, handle);
    }
}

void *handle_add(struct handles *handles, uint64_t key, size_t size)
{
    __atomic_store_n(&handles->added, __atomic_load_n(&handles->added, __ATOMIC_RELAXED) + 1,
                     __ATOMIC_RELAXED);
    struct handle *handle = handle_find(handles, key);
    if (!handle && key)
        handle = claim(handles, key, size);
    if (handle)
        memset(handle + 1, 0, size - sizeof *handle);
    return handle;
}

/* Another thread may have given the record to a new key since it was found under this one. */
static void vacate(struct handle *handle, uint64_t key)
{
    __atomic_compare_exchange_n(&handle->key, &key, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

void handle_remove_key(struct handles *handles, uint64_t key)
{
    struct handle *handle = handle_find(handles, key);
    if (handle)
        vacate(handle, key);
}

struct pruning {
    handle_test *is_open; /* NULL if none is */
    const void *data;
    size_t records;
    size_t open;
};

// NOLINTNEXTLINE(misc-no-recursion)
static void prune_tree(struct pruning *pruning, struct handle *const *link)
{
    struct handle *handle = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (!handle)
        return;
    pruning->records++;
    uint64_t key = __atomic_load_n(&handle->key, __ATOMIC_ACQUIRE);
    if (key && pruning->is_open && pruning->is_open(pruning->data, key))
        pruning->open++;
    else
        vacate(handle, key);
    for (size_t i = 0; i < COUNT_OF(handle->branches); i++)
        prune_tree(pruning, &handle->branches[i]);
}

static void prune_table(struct pruning *pruning, struct handles *handles)
{
    for (size_t i = 0; i < COUNT_OF(handles->buckets); i++)
        prune_tree(pruning, &handles->buckets[i]);
}

void handles_clear(struct handles *handles)
{
    prune_table(&(struct pruning){NULL}, handles);
}

void handles_prune_if_due(struct handles *handles, handle_test *is_open, const void *data)
{
    enum {
        FEWEST_ADDED = 1024,
        STEPS_FOR_EACH_ADDED = 8,
    };
    size_t added = __atomic_load_n(&handles->added, __ATOMIC_RELAXED);
    if (added < FEWEST_ADDED + __atomic_load_n(&handles->pruning_cost, __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&handles->added, 0, __ATOMIC_RELAXED);
    struct pruning pruning = {is_open, data};
    prune_table(&pruning, handles);
    __atomic_store_n(&handles->pruning_cost, pruning.open + pruning.records / STEPS_FOR_EACH_ADDED,
                     __ATOMIC_RELAXED);
}
