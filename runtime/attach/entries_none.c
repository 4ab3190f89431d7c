/* The entry route of a build that has no decoder, and so attaches by imports alone. */
#include "runtime/attach/decoder.h"
#include "runtime/attach/entries.h"

enum obstacle decoder_open(void)
{
    return OBSTACLE_NO_DECODER;
}

void decoder_rest(void)
{
}

enum obstacle entries_patch(struct module *module, const struct elf *file)
{
    (void)module;
    (void)file;
    return OBSTACLE_NO_DECODER;
}

void entries_release(struct module *module)
{
    (void)module;
}
