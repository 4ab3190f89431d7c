/* The decoder of a build without Zydis, which attaches by imports alone. */
#include "layers/attach/decoder.h"

enum obstacle decoder_open(void)
{
    return OBSTACLE_NO_DECODER;
}

void decoder_rest(void)
{
}

bool decode(const uint8_t *code, size_t size, struct instruction *instruction)
{
    (void)code;
    (void)size;
    (void)instruction;
    return false;
}
