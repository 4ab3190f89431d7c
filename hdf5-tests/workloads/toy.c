/* A library of records, each behind its length, and a program that puts 1,000 of 100 bytes.
 * With an argument it then waits, file open, for its standard input to end. */
#include "workload.h"

#define EXPORTED __attribute__((noinline, used))

EXPORTED int toy_open(const char *name)
{
    return create(name);
}

EXPORTED void toy_put(int fd, uint64_t size)
{
    put(fd, sizeof size);
    put(fd, size);
}

EXPORTED int toy_close(int fd)
{
    REQUIRE(fsync(fd) == 0);
    return close(fd);
}

int main(int count, char **words)
{
    (void)words;
    int fd = toy_open("records");
    for (int i = 0; i < 1000; i++)
        toy_put(fd, 100);
    while (count > 1 && read(STDIN_FILENO, buffer, 1) > 0)
        continue;
    return toy_close(fd);
}
