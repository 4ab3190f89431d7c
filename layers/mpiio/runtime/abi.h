/* What differs between the three binary interfaces of MPI: MPICH's, Open MPI's and the standard
 * one.
 *
 * The runtime is built without any mpi.h. It passes handles on as machine words, and takes
 * constants and the layout of MPI_Status from the table here. */
#ifndef IOLEDGER_MPIIO_ABI_H
#define IOLEDGER_MPIIO_ABI_H

#include "layers/mpiio/family.h"
#include "runtime/attach/call.h"

#include <string.h>

/* A handle of any implementation. A handle that is an int fills the low half. */
typedef word mpi_handle;

#define LAYER_CALLS "layers/mpiio/calls.def"
#include "runtime/attach/helper_types.inc"

struct abi {
    size_t handle_size; /* of a request, a type or an info object */
    /* The next four handles are 0 in Open MPI, where they are addresses and not constants. */
    word comm_world;
    word comm_null;
    word info_null;
    word type_null;
    word status_ignore;
    size_t status_size;
    size_t count_offset; /* in a status: eight bytes that hold some or all of the count */
    size_t error_offset;
    int mode_create;
    int mode_append;
    int mode_sequential;
};

static inline const struct abi *abi_of(const struct library *library)
{
    static const struct abi known[] = {
        [MPI_MPICH] = {4, 0x44000000, 0x04000000, 0x1c000000, 0x0c000000, 1, 20, 0, 16, 1, 128,
                       256},
        [MPI_OPEN_MPI] = {8, 0, 0, 0, 0, 0, 24, 16, 8, 1, 128, 256},
        [MPI_STANDARD_ABI] = {8, 0x101, 0x100, 0x130, 0x200, 0, 32, 12, 8, 2, 1, 64},
    };
    return &known[library->presence.variant];
}

static inline word handle_in(const struct abi *abi, const void *array, size_t index)
{
    word handle = 0;
    memcpy(&handle, (const char *)array + index * abi->handle_size, abi->handle_size);
    return handle;
}

/* Room for an MPI_Status of any implementation. */
struct status {
    uint64_t words[4];
};

/* Overwrites the count in a status with a mark, which shows after the call whether MPI has set the
 * count. Returns the previous contents. */
static inline uint64_t status_mark(const struct abi *abi, void *status)
{
    uint64_t before = 0;
    memcpy(&before, (char *)status + abi->count_offset, sizeof before);
    /* The mark is negative as an int and as a long, and leaves MPICH's "cancelled" bit clear. */
    memset((char *)status + abi->count_offset, 0xfe, sizeof before);
    return before;
}

/* The bytes that a marked status reports. If MPI has not set the count, this restores the contents
 * from `before` and returns UNKNOWN. */
static inline uint64_t status_bytes(const struct library *library, void *status, uint64_t before)
{
    enum {
        STANDARD_BYTE = 0x247 /* MPI_BYTE in the standard interface */
    };
    char *field = (char *)status + abi_of(library)->count_offset;
    uint64_t count = 0;
    memcpy(&count, field, sizeof count);
    if (count == UINT64_C(0xfefefefefefefefe)) {
        memcpy(field, &before, sizeof before);
        return UNKNOWN;
    }
    /* MPICH keeps its "cancelled" bit between the two halves of the count. */
    if (library->presence.variant == MPI_MPICH)
        return (count & UINT32_MAX) | count >> 33 << 32;
    if (library->presence.variant != MPI_STANDARD_ABI)
        return count;
    if (!HAS(library, PMPI_Get_count_c))
        return UNKNOWN;
    if (CALL_HELPER(library, PMPI_Get_count_c, status, STANDARD_BYTE, (int64_t *)&count) != 0)
        return UNKNOWN;
    return count;
}

/* The last of MPI's predefined types whose size this thread has asked for. Any other type may be
 * freed, and its handle given to a new one. Under Open MPI, no type is known to be predefined. */
extern _Thread_local struct sized_type {
    const struct library *library;
    word type;
    uint64_t size;
} last_predefined_type __attribute__((tls_model("initial-exec")));

/* queries.c: the slow path of type_size(). */
uint64_t ask_type_size(const struct library *library, word type);

/* The size of a type, or UNKNOWN if MPI cannot be asked. A real call must have accepted the type,
 * so that it is known to be valid. */
static inline uint64_t type_size(const struct library *library, word type)
{
    const struct sized_type *last = &last_predefined_type;
    return last->type == type && last->library == library ? last->size
                                                          : ask_type_size(library, type);
}

#endif
