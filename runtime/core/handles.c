#include "runtime/core/handles.h"

#include "runtime/core/runtime.h"

#include <string.h>

static struct handle *claim(struct handle **bucket, uint64_t key, size_t size)
{
    struct handle *handle = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    for (; handle; handle = handle->next) {
        uint64_t vacant = 0;
        if (!handle->key && __atomic_compare_exchange_n(&handle->key, &vacant, key, false,
                                                        __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            return handle;
    }
    handle = runtime_allocate(size);
    if (!handle)
        return NULL;
    handle->key = key;
    while (!__atomic_compare_exchange_n(bucket, &handle->next, handle, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
    return handle;
}

void *handle_add(struct handles *handles, uint64_t key, size_t size)
{
    struct handle *handle = handle_find(handles, key);
    if (!handle && key)
        handle = claim(handle_bucket(handles, key), key, size);
    if (handle)
        memset(handle + 1, 0, size - sizeof *handle);
    return handle;
}

void handles_clear(struct handles *handles)
{
    for (size_t i = 0; i < COUNT_OF(handles->buckets); i++) {
        for (struct handle *handle = handles->buckets[i]; handle; handle = handle->next)
            handle_remove(handle);
    }
}
