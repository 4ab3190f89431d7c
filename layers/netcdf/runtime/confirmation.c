/* Checking the count of data calls against the reads and writes that netCDF carries out on a
 * classic file.
 *
 * A call that netCDF's buffer of pages answers moves no bytes below, so the ledger cannot tell
 * whether it was counted once, twice or not at all. But every such call goes through NC3_get_vara
 * or NC3_put_vara. Each passage there must be inside a hooked call, and each counted call must
 * claim a passage on its file. A strided call makes many passages. */
#include "layers/netcdf/runtime/state.h"

/* Handles a read or write outside every hooked call. */
ALWAYS_INLINE word uncounted_classic_transfer(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    struct open_file *open = open_file_known(hook->library, (unsigned)argument(arguments, 1));
    word result = forward(hook, arguments);
    if (thread && open)
        count(&OWN(counters_of(thread, open->file, LAYER_NETCDF))->uncounted_calls,
              (int)result == 0);
    return result;
}

DIRECT_WRAPPER(uncounted_classic_transfer)

ALWAYS_INLINE word confirm_classic_transfer(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    struct open_file *open = NULL;
    if (thread && hook->library->route != ROUTE_IMPORTS)
        open = open_file_known(hook->library, (unsigned)argument(arguments, 1));
    if (!open)
        return proceed(hook);
    if (unlikely(!thread_is_inside(thread, LAYER_NETCDF, arguments)))
        return (word)uncounted_classic_transfer_directly;
    open->unclaimed++;
    ((struct netcdf *)hook->library->state)->confirms_calls[netcdf_call_of(hook)->direction] = true;
    return proceed(hook);
}

DIRECT_BEFORE_WRAPPER(confirm_classic_transfer)

void claim_transfer(const struct netcdf_operation *operation, struct netcdf_row *row)
{
    const struct hook *hook = operation->timed.hook;
    const struct netcdf *netcdf = hook->library->state;
    /* The driver's functions may not be hooked, so a missing passage is a fault only after one has
     * been seen. */
    if (operation->open->unclaimed)
        operation->open->unclaimed--;
    else if (netcdf->confirms_calls[netcdf_call_of(hook)->direction])
        count(&row->unconfirmed_calls, 1);
}
