/* Declares the type NAME_helper for each HELPER row of the file that LAYER_CALLS names. */
#define CALL(...)
#define DIRECT_CALL(...)
#define SYMBOL(...)
#define HELPER(name, result, ...) typedef result name##_helper(__VA_ARGS__);
#include LAYER_CALLS
#undef CALL
#undef DIRECT_CALL
#undef SYMBOL
#undef HELPER
#undef LAYER_CALLS
