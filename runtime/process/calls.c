#include "runtime/process/process.h"

const struct call process_calls[] = {
#define CALL(name, flags, function, ...) [NAME_##name] = {.wrapper = (function), __VA_ARGS__},
#define HELPER(name)
#include "runtime/process/calls.def"
};
