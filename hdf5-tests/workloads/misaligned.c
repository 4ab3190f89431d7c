/* Writes ten bytes to "out" through calls whose stack is not aligned as the ABI of x86-64 asks.
 * Hand-written assembly makes such calls, and glibc's system calls put up with them. */
#include "workload.h"

#include <sys/stat.h>

long call_misaligned(long a, long b, long c, void (*function)(void));
__asm__(".pushsection .text\n"
        "call_misaligned:\n"
        ".cfi_startproc\n"
        "xor %eax, %eax\n"
        "call *%rcx\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection");

#define MISALIGNED(function, a, b, c) \
    call_misaligned((long)(a), (long)(b), (long)(c), (void (*)(void))(function))

int main(void)
{
    struct stat status = {0};
    long fd = MISALIGNED(open, "out", O_CREAT | O_RDWR, 0644);
    REQUIRE(MISALIGNED(write, fd, "0123456789", 10) == 10);
    REQUIRE(MISALIGNED(lseek, fd, 4, SEEK_SET) == 4);
    REQUIRE(MISALIGNED(read, fd, buffer, 10) == 6);
    REQUIRE(MISALIGNED(stat, "out", &status, 0) == 0 && status.st_size == 10);
    REQUIRE(MISALIGNED(close, fd, 0, 0) == 0);
    return 0;
}
