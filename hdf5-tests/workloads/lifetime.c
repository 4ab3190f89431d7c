/* Without arguments, does nothing. With "memory", prints its peak resident kilobytes.
 * With "time N VARIABLE=VALUE... COMMAND", prints the least nanoseconds of N runs of the command.
 */
#include "workload.h"

#include <spawn.h>
#include <sys/wait.h>
#include <time.h>

static void memory(void)
{
    char status[4096] = "";
    REQUIRE(read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0);
    printf("%ld\n", number(strstr(status, "VmHWM:") + strlen("VmHWM:")));
}

static void time_runs(void)
{
    char **command = options + 1;
    for (; strchr(*command, '='); command++)
        putenv(*command);
    long best = INT64_MAX;
    for (long run = 0; run < number(options[0]); run++) {
        struct timespec start;
        struct timespec end;
        pid_t child = 0;
        unlink("bench.darshan"); /* which Darshan would not write over */
        unlink("bench.iol");
        clock_gettime(CLOCK_MONOTONIC, &start);
        REQUIRE(posix_spawnp(&child, *command, NULL, NULL, command, environ) == 0 &&
                wait(NULL) == child);
        clock_gettime(CLOCK_MONOTONIC, &end);
        long time = (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
        best = time < best ? time : best;
    }
    printf("%ld\n", best);
}

int main(int count, char **words)
{
    return count < 2 ? 0
                     : play(words, (struct scenario[]){SCENARIO(memory), {"time", time_runs}, {0}});
}
