/* The least that `ioledger run` can do: job_floor_run LIBRARY COMMAND...
 *
 * It runs the command with job_floor.c preloaded, and then copies the mapped files into one log,
 * which it puts in place by a rename. It neither merges, compresses nor analyses them. */
#include "workload.h"

#include <dirent.h>
#include <spawn.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

int main(int count, char **words)
{
    char directory[] = "/dev/shm/job-floor-XXXXXX";
    pid_t child = 0;
    int status = 0;
    REQUIRE(count > 2 && mkdtemp(directory));
    setenv("JOB_FLOOR_SPOOLS", directory, true);
    setenv("LD_PRELOAD", words[1], true);
    REQUIRE(posix_spawnp(&child, words[2], NULL, NULL, words + 2, environ) == 0);
    REQUIRE(wait(&status) == child);

    int log = create("bench.draft");
    DIR *spools = opendir(directory);
    REQUIRE(spools);
    for (const struct dirent *entry; (entry = readdir(spools));) {
        if (entry->d_name[0] == '.')
            continue;
        int spool = openat(dirfd(spools), entry->d_name, O_RDONLY);
        /* A real log takes about a sixteenth of the room of its spools. */
        off_t size = lseek(spool, 0, SEEK_END) / 16;
        REQUIRE(sendfile(log, spool, &(off_t){0}, (size_t)size) == size);
        close(spool);
        unlinkat(dirfd(spools), entry->d_name, 0);
    }
    closedir(spools);
    REQUIRE(close(log) == 0 && rename("bench.draft", "bench.iol") == 0 && rmdir(directory) == 0);
    return status != 0;
}
