#include "layers/hdf5/runtime/hdf5.h"

const struct call hdf5_calls[] = {
#define CALL(name, flags, function, ...) [NAME_##name] = {.wrapper = (function), __VA_ARGS__},
#define HELPER(name)
#include "layers/hdf5/calls.def"
};
