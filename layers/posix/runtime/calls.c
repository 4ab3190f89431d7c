#include "layers/posix/runtime/posix.h"

#define LAYER_CALLS "layers/posix/calls.def"
#define CALL_ROW struct posix_call
#define CALL_TABLE posix_calls
#include "runtime/attach/call_table.inc"
