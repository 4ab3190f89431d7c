#include "layers/mpiio/runtime/mpiio.h"

#define LAYER_CALLS "layers/mpiio/calls.def"
#define CALL_ROW struct mpiio_call
#define CALL_TABLE mpiio_calls
#include "runtime/attach/call_table.inc"
