/* `ioledger collect`: the detached collector, which the profiler starts itself.
 *
 * There is one for each job and host, unless an `ioledger run` outside the launcher collects for
 * that job. It sleeps until a process says that it is exiting, a spool is closed or a checkpoint is
 * due. When no process is left, it publishes the log and removes the job's directory. */
#include "job/collector_link.h"
#include "job/supervisor.h"
#include "model/participants.h"
#include "reduce/checkpoints.h"
#include "reduce/descriptors.h"
#include "reduce/recovery.h"
#include "tools/command.h"
#include "tools/digesting.h"
#include "tools/render/validation_output.h"

#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SHORTEST_PAUSE = 4, /* milliseconds */
    LONGEST_PAUSE = 4000,
    SUPERVISED_PAUSE = 1000,
    MOST_EXITING = 64,
};

/* The collector was forked from the application, and must keep none of the application's
 * descriptors or lowered limits. */
static void detach(void)
{
    close_descriptors(STDERR_FILENO + 1, -1);
    /* A scheduler signals all of a job's processes at once, and the collector must outlive the
     * others. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    static const int limits[] = {RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i], &limit) == 0)
            setrlimit(limits[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}

/* Accepts the connections of the processes that are exiting, and notes their ids. Returns how many
 * descriptors it has put in `exiting`. */
static size_t accept_exiting(struct collector *collector, int *exiting)
{
    size_t count = 0;
    while (count < MOST_EXITING) {
        int fd = accept4(EXITS_FD, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            break;
        exiting[count++] = fd;
        struct ucred peer = {0};
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        APPEND(collector->exiting, (uint64_t)peer.pid);
    }
    collector->is_awaited = count > 0;
    return count;
}

/* Whether no other host has ranks still to add to the log. In a job on several hosts, only the
 * collector that completes the log prints a summary. */
static bool completes_the_log(const struct log *log)
{
    struct participants participants;
    participants_build(&participants, log, ALL_STEPS);
    bool is_last =
        !participants.missing_count ||
        (participants.main && participants.main->local_ranks == participants.main->ranks &&
         (participants.main->flags & PROCESS_MPI_STARTED));
    participants_free(&participants);
    return is_last;
}

/* Publishes the log, and sends what the user should be told to the descriptor `exiting`, which may
 * be -1. Returns false if the log could not be written. */
static bool finish(struct collector *collector, int exiting)
{
    bool is_safe = collector_publish(collector, PUBLISH_NO_WAIT);
    const char *path = collector->outcome.path;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = exiting >= 0 ? open_memstream(&text, &length) : NULL;
    /* The first byte tells job_leave()'s caller whether there is a problem or a warning. */
    if (stream)
        fputc(collector->problems.count ? '!' : ' ', stream);
    bool has_warned = digest_and_report(collector, stream,
                                        stream && path && completes_the_log(&collector->published));
    if (stream) {
        fclose(stream);
        if (has_warned && length)
            text[0] = '!';
        send(exiting, text, length, MSG_NOSIGNAL);
    }
    text_store_free(&collector->problems);
    free(text);
    return is_safe;
}

/* Makes the sockets again where collector_leave() has removed them. A process may arrive when the
 * sockets have gone and the directory has not. */
static void listen_again(const char *directory)
{
    LOCAL_TEXTS(texts);
    static const char *const names[] = {
        [EXITS_FD] = JOB_SOCKET, [NOTIFICATIONS_FD] = JOB_NOTIFICATIONS};
    for (int fd = 0; fd < (int)COUNT_OF(names); fd++) {
        if (access(format_in(texts, "%s/%s", directory, names[fd]), F_OK) == 0)
            continue;
        int listener = job_listen(directory, names[fd]);
        dup2(listener, fd);
        close(listener);
    }
}

/* Handles one wake-up, and returns true when the collector should exit. The waiting processes are
 * then released by that exit and no sooner, because Slurm pauses for a second if it finds a process
 * after the tasks' end. */
static bool serve(struct collector *collector, struct checkpoints *checkpoints, bool is_due)
{
    int exiting[MOST_EXITING];
    size_t count = accept_exiting(collector, exiting);
    bool has_published = checkpoints_publish_if_due(checkpoints, collector);
    bool may_have_ended = count ? !collector_has_live_process(collector) : is_due || has_published;
    if (may_have_ended && !collector_sweep(collector)) {
        if (!finish(collector, count ? exiting[0] : -1))
            return true;
        if (collector_leave(collector))
            return true;
        listen_again(collector->directory);
    }
    while (count)
        close(exiting[--count]);
    checkpoints_release(checkpoints);
    return false;
}

/* Returns an inotify descriptor that wakes the collector when a process ends, and sets the range of
 * the pauses between sweeps. A spool is closed when its process ends, however it ends. If the watch
 * cannot be made, the collector polls more often. A step with a supervisor gets no watch, and -1:
 * the supervisor reports the end that matters, and exiting with a watch takes many milliseconds. */
static int watch_spools(const struct job *here, const char *directory, int *shortest, int *longest)
{
    if (step_has_supervisor(here)) {
        *shortest = *longest = SUPERVISED_PAUSE;
        return -1;
    }
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    *shortest = SHORTEST_PAUSE;
    *longest = inotify_add_watch(fd, directory, IN_CLOSE_WRITE | IN_DELETE_SELF) >= 0
                   ? LONGEST_PAUSE
                   : LONGEST_PAUSE / 16;
    return fd;
}

static bool is_listening(int fd)
{
    int listens = 0;
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    return listens;
}

static int run(struct invocation *invocation)
{
    static struct job here;
    if (!is_listening(EXITS_FD))
        return complain(
            "collect is started by the profiler itself; to gather a job by hand, use merge");
    detach();
    const char *directory = invocation->words[0];
    struct collector collector;
    collector_open(&collector, directory, (struct destination){invocation->words[1], environ},
                   true);
    job_describe(&here, environ, NULL);
    recover_automatically(&here);
    collector.sampler = sampler_start(directory, -1);
    /* If the socket for notifications could not be made, /dev/null is in its place, and would wake
     * every poll at once. */
    int notifications = is_listening(NOTIFICATIONS_FD) ? NOTIFICATIONS_FD : -1;
    struct checkpoints checkpoints = checkpoints_begin(environ, notifications);
    int shortest = 0;
    int longest = 0;
    int watch = watch_spools(&here, directory, &shortest, &longest);
    struct pollfd events[] = {
        {EXITS_FD, POLLIN}, {checkpoints.notifications, POLLIN}, {watch, POLLIN}};
    for (int pause = shortest;;) {
        int ready = poll(events, COUNT_OF(events), checkpoints_timeout(&checkpoints, pause));
        char closings[4096];
        while (read(watch, closings, sizeof closings) > 0)
            continue;
        /* Many processes ending one after another must not cause a sweep each. */
        if (serve(&collector, &checkpoints, ready == 0 || collector.exiting.count >= MOST_EXITING))
            _exit(0);
        pause = ready ? shortest : LESSER(pause * 4, longest);
    }
}

const struct command collect_command = {
    "collect",
    "DIRECTORY LOG",
    NULL,
    "Gathers a job's spools on this host. The profiler starts it.",
    "0; 2 on error.",
    2,
    2,
    {{NULL}},
    run,
};
