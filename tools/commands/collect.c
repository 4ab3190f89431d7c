/* The detached collector: one for each job and host, unless `ioledger run` is doing that job. */
#include "reduce/collector.h"
#include "reduce/roster.h"
#include "tools/analysis/binary.h"
#include "tools/command.h"
#include "tools/render/verdict_output.h"

#include "job/job.h"

#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LISTENER = STDIN_FILENO,
    SHORTEST_PAUSE = 4, /* milliseconds */
    LONGEST_PAUSE = 4000,
    MOST_LEAVERS = 64,
};

/* It was forked from the application, and must hold on to nothing of it. */
static void detach(void)
{
    path_list descriptors = list_directory("/proc/self/fd");
    EACH(path, descriptors) {
        uint64_t fd = 0;
        if (parse_number(base_name(*path), &fd) && fd > STDERR_FILENO)
            close((int)fd);
    }
    path_list_free(&descriptors);
    /* A scheduler signals everything at once. The collector ends when the job has. */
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

static size_t accept_leavers(struct collector *collector, int *leavers)
{
    size_t count = 0;
    while (count < MOST_LEAVERS && (leavers[count] = accept(LISTENER, NULL, NULL)) >= 0) {
        struct ucred peer = {0};
        getsockopt(leavers[count++], SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        APPEND(collector->gone, (uint64_t)peer.pid);
    }
    return count;
}

/* On a job of several hosts, only the one that completes the log has anything to sum up. */
static bool has_last_word(const struct log *log)
{
    struct roster roster;
    roster_build(&roster, log, ALL_STEPS);
    bool is_last =
        !roster.missing_count || (roster.main && roster.main->local_ranks == roster.main->ranks &&
                                  (roster.main->flags & PROCESS_MPI_STARTED));
    roster_free(&roster);
    return is_last;
}

/* False if there is no log. */
static bool finish(struct collector *collector, int leaver)
{
    struct publication outcome = collector_publish(collector, leaver < 0);
    char *text = NULL;
    size_t length = 0;
    FILE *stream = leaver >= 0 ? open_memstream(&text, &length) : NULL;
    if (stream) {
        bool sums_up = outcome.path && outcome.is_whole && has_last_word(&collector->log);
        /* The first byte says whether this is more than good news. */
        fputc(collector->problems.count ? '!' : ' ', stream);
        print_closing(stream, sums_up ? &collector->log : NULL, outcome.path, &collector->problems);
        fclose(stream);
        send(leaver, text, length, MSG_NOSIGNAL);
    }
    pool_free(&collector->problems);
    free(text);
    free(outcome.path);
    return outcome.path || !collector->log.processes.count;
}

/* True once there is nothing left to collect. */
static bool serve(struct collector *collector, bool is_due)
{
    int leavers[MOST_LEAVERS];
    size_t count = accept_leavers(collector, leavers);
    bool is_over =
        (count ? !collector_sees_life(collector) : is_due) && !collector_sweep(collector);
    if (is_over)
        is_over = !finish(collector, count ? leavers[0] : -1) || collector_leave(collector);
    while (count)
        close(leavers[--count]);
    return is_over;
}

static int run(struct invocation *invocation)
{
    int is_listening = 0;
    if (getsockopt(LISTENER, SOL_SOCKET, SO_ACCEPTCONN, &is_listening,
                   &(socklen_t){sizeof is_listening}) != 0 ||
        !is_listening)
        return complain(
            "collect is started by the profiler itself; to gather a job by hand, use merge");
    detach();
    struct collector collector;
    collector_open(&collector, invocation->words[0], invocation->words[1], &local_binaries);
    /* A spool is closed when its process ends, however it ends. Without the notice, we poll. */
    struct pollfd events[] = {{LISTENER, POLLIN}, {inotify_init1(IN_NONBLOCK), POLLIN}};
    bool is_notified =
        inotify_add_watch(events[1].fd, collector.directory, IN_CLOSE_WRITE | IN_DELETE_SELF) >= 0;
    int longest = is_notified ? LONGEST_PAUSE : LONGEST_PAUSE / 16;
    for (int pause = SHORTEST_PAUSE;;) {
        int ready = poll(events, COUNT_OF(events), pause);
        char notices[4096];
        while (read(events[1].fd, notices, sizeof notices) > 0)
            continue;
        /* Many processes ending one after another must not cause a sweep each. */
        if (serve(&collector, ready == 0 || collector.gone.count >= MOST_LEAVERS))
            break;
        pause = ready ? SHORTEST_PAUSE : LESSER(pause * 4, longest);
    }
    close(LISTENER);
    collector_free(&collector);
    return 0;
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
