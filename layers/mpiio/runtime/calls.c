#include "layers/mpiio/runtime/mpiio.h"

#define LAYER_CALLS "layers/mpiio/calls.def"
#define CALL_ROW struct mpiio_call
#define CALL_TABLE mpiio_calls
#define COUNTS(field) .counter = offsetof(struct access_row, field)
#include "runtime/attach/call_table.inc"
