/* A program that replaces what the runtime might want of libc, and tolerates no caller. */
#include <fcntl.h>
#include <unistd.h>

#define FORBID(name)                            \
    void forbidden_##name(void) __asm__(#name); \
    void forbidden_##name(void)                 \
    {                                           \
        __builtin_trap();                       \
    }

FORBID(clock_gettime)
FORBID(dl_iterate_phdr)
FORBID(getauxval)
FORBID(gnu_get_libc_version)
FORBID(memcpy)
FORBID(memset)
FORBID(on_exit)
FORBID(strchr)
FORBID(strcmp)
FORBID(strlen)

int main(void)
{
    return write(open("out", O_WRONLY | O_CREAT, 0644), "0123456789", 10) != 10;
}
