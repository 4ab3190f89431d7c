/* Starts a program without an environment by pidfd_spawn, which came with glibc 2.39. */
#include "workload.h"

#include <dlfcn.h>
#include <sys/wait.h>

typedef int spawner(int *, const char *, const void *, const void *, char *const *, char *const *);

int main(int count, char **words)
{
    int fd = -1;
    int status = 0;
    spawner *spawn = (spawner *)dlsym(RTLD_DEFAULT, "pidfd_spawn");
    REQUIRE(count > 1 && spawn &&
            spawn(&fd, words[1], NULL, NULL, words + 1, (char *[]){NULL}) == 0);
    REQUIRE(wait(&status) > 0);
    return status;
}
