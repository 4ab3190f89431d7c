#include "layers/posix/runtime/posix.h"

const struct call posix_calls[] = {
#define CALL(name, flags, function, ...) [NAME_##name] = {.wrapper = (function), __VA_ARGS__},
#define HELPER(name)
#include "layers/posix/calls.def"
};
