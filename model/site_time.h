/* The ledger of time for one call site, and for one dataset.
 *
 * A site's own rows give its waits, its filters and conversions, and the kernel's copying for it.
 * The rest of its time is in the libraries' own code. Samples tell what that was, but only by file,
 * so what they found is shared among the sites. A dataset's ledger is the sum of its sites'. */
#ifndef IOLEDGER_MODEL_SITE_TIME_H
#define IOLEDGER_MODEL_SITE_TIME_H

#include "model/summary.h"

/* What the computing in a function's calls is, as far as its name tells. `function` is NULL for
 * reads and writes. */
enum activity activity_of_calls(enum layer layer, const char *function);

/* Works out what the sites share, once all of them have been added. */
struct site_shares site_shares_of(const struct call_sites *call_sites,
                                  const struct time_accounts *file);

/* The ledger of one of a file's finished `call_sites`. It is worked out on demand, because a file
 * may have a million sites. */
struct time_ledger site_time(const struct site *site, const struct call_sites *call_sites,
                             const struct time_accounts *file);

/* The ledger of one of the summary's datasets. Time that the program spent on the dataset through a
 * higher layer is unknown there. */
struct time_ledger dataset_time(const struct summary *summary, const struct dataset_row *dataset);

#endif
