#include "layers/mpiio/runtime/mpiio.h"

const struct call mpiio_calls[] = {
#define CALL(name, flags, function, ...) [NAME_##name] = {.wrapper = (function), __VA_ARGS__},
#define HELPER(name)
#include "layers/mpiio/calls.def"
};
