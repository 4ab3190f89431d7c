/* The least that `ioledger run` can do: job_floor_run LIBRARY COMMAND...
 *
 * It runs the command with job_floor.c preloaded. One child stands by, as is needed to tell a
 * signal for the whole job from one for this process. Another is the collector, whose failure must
 * not cost the job its exit status. That has the kernel sample the command's first thread, and
 * throws the samples away. At the end it copies the mapped files into one log, which it puts in
 * place by a rename. It neither merges, compresses nor analyses them. */
#include "sampler/events.h"
#include "sampler/pace.h"
#include "workload.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

enum {
    UNSAMPLED_MILLISECONDS = 30
};

/* Returns once the descriptor `job_end` is readable. */
static void sample_until_end(pid_t command, int job_end)
{
    static struct sample sample;
    struct event event;
    struct pollfd ready[] = {{job_end, POLLIN}, {-1, POLLIN}};
    if (poll(ready, 1, UNSAMPLED_MILLISECONDS) > 0)
        return;
    if (event_open(&event, (uint64_t)command, SHORTEST_PERIOD) == 0)
        ready[1].fd = event.fd;
    while (poll(ready, 2, -1) > 0 && !ready[0].revents) {
        if (ready[1].revents & POLLHUP)
            ready[1].fd = -1;
        while (event_next(&event, &sample))
            continue;
    }
}

static void write_log(const char *directory)
{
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
}

int main(int count, char **words)
{
    char directory[] = "/dev/shm/job-floor-XXXXXX";
    pid_t command = 0;
    int job_end[2];
    REQUIRE(count > 2 && mkdtemp(directory) && pipe2(job_end, O_CLOEXEC) == 0);
    setenv("JOB_FLOOR_SPOOLS", directory, true);
    setenv("LD_PRELOAD", words[1], true);
    REQUIRE(posix_spawnp(&command, words[2], NULL, NULL, words + 2, environ) == 0);

    pid_t collector = fork();
    if (collector == 0) {
        sample_until_end(command, job_end[0]);
        write_log(directory);
        _exit(0);
    }
    pid_t bystander = fork();
    if (bystander == 0)
        _exit(pause());
    REQUIRE(collector > 0 && bystander > 0);

    int status = 0;
    int collectors_status = 0;
    REQUIRE(waitpid(command, &status, 0) == command);
    REQUIRE(kill(bystander, SIGKILL) == 0 && write(job_end[1], "", 1) == 1);
    REQUIRE(waitpid(collector, &collectors_status, 0) == collector && wait(NULL) == bystander);
    return status != 0 || collectors_status != 0;
}
