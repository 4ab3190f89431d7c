/* What the model does differently for a log that was imported from Darshan.
 *
 * Such a log does not say which layer called which, so no layer's own time is known. A file's time
 * is then that of the layer that took longest on it, which includes the layers below. And of a file
 * that all ranks used, the log has only sums and a few facts on their spread over the ranks. */
#ifndef IOLEDGER_MODEL_IMPORTED_H
#define IOLEDGER_MODEL_IMPORTED_H

#include "model/summary.h"

/* Sets the file's times, and those of its uses. A use that is a sum over ranks gets the time of the
 * slowest of them. */
void time_imported_file(const struct profile *profile, struct profile_file *file,
                        struct file_use *uses);

/* Adds a spread row to a layer, whose latest share must be that of the same record. */
void add_spread(struct layer_summary *layer, const struct spread_row *spread);

/* Fills in the number of ranks and their balance, for a layer that has a sum over ranks. */
void balance_from_spread(struct layer_summary *layer);

/* False if the processes are those of an imported job and of another, which cannot be shown as one.
 */
bool may_be_one_log(const struct log *log, struct error *error);

/* The rows on the log's modules. The caller frees the items. */
typedef ARRAY(struct module_row) module_list;
module_list modules_of(const struct log *log);

#endif
