#include "layers/mpiio/runtime/queries.h"

#include "layers/mpiio/runtime/state.h"
#include "runtime/attach/attach.h"

static bool is_usable_mpi(const struct library *library)
{
    return library->group == LAYER_MPIIO && library->presence.variant != MPI_UNKNOWN &&
           library->route != ROUTE_NONE && library->module->is_loaded;
}

const struct library *loaded_mpi(void)
{
    static const struct library *last;
    const struct library *library = last && last->module->is_loaded ? last : libraries;
    while (library && !is_usable_mpi(library))
        library = library->next;
    last = library;
    return library;
}

bool is_null_handle(const struct library *library, word handle, word constant, enum name variable)
{
    /* If handles are ints, this clears the undefined upper half of the word. */
    handle = handle_in(abi_of(library), &handle, 0);
    if (constant)
        return !handle || handle == constant;
    word own = library->addresses[variable];
    if (!own)
        own = module_find_needed(library->module, catalog[variable].name);
    return !handle || !own || handle == own || handle == attach_program_copy(variable);
}

_Thread_local struct sized_type last_predefined_type;

/* Open MPI's handles are addresses, which do not show whether a type is predefined. */
static bool is_predefined(const struct library *library, word type)
{
    enum {
        MPICH_KIND_SHIFT = 30,
        MPICH_BUILTIN = 1,
        STANDARD_CONSTANTS_END = 4096,
    };
    if (library->presence.variant == MPI_MPICH)
        return (uint32_t)type >> MPICH_KIND_SHIFT == MPICH_BUILTIN;
    return library->presence.variant == MPI_STANDARD_ABI && type < STANDARD_CONSTANTS_END;
}

uint64_t ask_type_size(const struct library *library, word type)
{
    int64_t size = -1;
    int small = -1;
    if (HAS(library, PMPI_Type_size_x)) {
        CALL_HELPER(library, PMPI_Type_size_x, type, &size);
    } else if (HAS(library, PMPI_Type_size)) {
        if (CALL_HELPER(library, PMPI_Type_size, type, &small) == 0)
            size = small;
    }
    if (size < 0)
        return UNKNOWN;
    if (is_predefined(library, type))
        last_predefined_type = (struct sized_type){library, type, (uint64_t)size};
    return (uint64_t)size;
}

bool mpi_is_first_rank(word communicator)
{
    const struct library *mpi = loaded_mpi();
    int rank = (int)runtime.process->rank;
    if (mpi && HAS(mpi, PMPI_Comm_rank))
        CALL_HELPER(mpi, PMPI_Comm_rank, communicator, &rank);
    return rank == 0;
}

uint32_t mpi_size_of(word communicator)
{
    const struct library *mpi = loaded_mpi();
    int ranks = 0;
    if (mpi && HAS(mpi, PMPI_Comm_size))
        CALL_HELPER(mpi, PMPI_Comm_size, communicator, &ranks);
    return (uint32_t)ranks;
}

bool mpi_type_is_null(word type)
{
    const struct library *mpi = loaded_mpi();
    return mpi && is_null_handle(mpi, type, abi_of(mpi)->type_null, NAME_ompi_mpi_datatype_null);
}

uint64_t mpi_type_size(word type)
{
    return loaded_mpi() ? type_size(loaded_mpi(), type) : UNKNOWN;
}

word mpi_handle_among(const void *handles, size_t index)
{
    return loaded_mpi() ? handle_in(abi_of(loaded_mpi()), handles, index) : 0;
}

word mpi_info_with_hints(word info, const char *name, const char *keys)
{
    return loaded_mpi() ? hints_apply(loaded_mpi(), info, name, keys) : 0;
}

void mpi_info_release(word info)
{
    hints_release(loaded_mpi(), info);
}
