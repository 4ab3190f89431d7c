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
    struct handle *handle = handle_find(handles, key);
    if (!handle && key)
        handle = claim(handles, key, size);
    if (handle)
        memset(handle + 1, 0, size - sizeof *handle);
    return handle;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void clear_tree(struct handle *handle)
{
    if (!handle)
        return;
    handle_remove(handle);
    for (size_t i = 0; i < COUNT_OF(handle->branches); i++)
        clear_tree(handle->branches[i]);
}

void handles_clear(struct handles *handles)
{
    for (size_t i = 0; i < COUNT_OF(handles->buckets); i++)
        clear_tree(handles->buckets[i]);
}
