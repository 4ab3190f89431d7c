#include "tools/own_collector.h"

#include "base/output.h"
#include "job/collector_link.h"
#include "records/spool.h"
#include "reduce/checkpoints.h"
#include "reduce/recovery.h"
#include "tools/command.h"
#include "tools/digesting.h"
#include "tools/environment.h"
#include "tools/render/job_summary.h"
#include "tools/render/words.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STRAGGLER_MICROSECONDS = 500000,
    SWEEP_MILLISECONDS = 1000,
};

/* How far the first collector has come. It tells `run` each step as one byte on their socket. */
enum progress {
    GATHERING,
    WRITING_TO_STREAM, /* which cannot be done a second time */
    PUBLISHED,
};

void start_detached_collector(const struct job *job)
{
    LOCAL_TEXTS(texts);
    int error = -job_spawn_collector(job, own_path());
    if (error)
        complain("no collector could start (%s); to get the log, run: ioledger merge -o LOG %s",
                 strerror(error), quoted(texts, job->directory));
}

/* Writes the log once the command has ended. If some processes live on, a detached collector takes
 * over. False if there is no log. */
static bool collect_here(struct job *job, struct collector *collector)
{
    APPEND(collector->exiting, (uint64_t)getppid());
    collector->is_awaited = true;
    /* A launcher may return while the ranks that it has killed are still dying. */
    for (useconds_t pause = 500; collector_sweep(collector); pause *= 2) {
        if (pause >= STRAGGLER_MICROSECONDS / 2)
            break;
        usleep(pause);
    }
    collector->copy = (struct live_copy){0};
    bool is_published = collector_publish(collector, PUBLISH_WAIT_FOR_LOCK);
    if (is_published && !collector_leave(collector)) {
        format_in(&collector->problems,
                  "some processes are still running; the log will be updated when they end");
        collector->outcome.is_final = false;
        start_detached_collector(job);
    }
    return is_published;
}

static void tell_progress(int socket, enum progress progress)
{
    send(socket, &(uint8_t){(uint8_t)progress}, 1, MSG_NOSIGNAL);
}

static enum progress last_progress(int socket)
{
    uint8_t progress = GATHERING;
    while (recv(socket, &progress, 1, MSG_DONTWAIT) == 1)
        continue;
    return progress;
}

static void take_process_list(struct collector *collector, struct process_list process_list)
{
    process_list_free(&collector->process_list);
    collector->process_list = process_list;
}

/* Returns 0 in the child, as fork() does. */
static pid_t fork_collector(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        spool_disown();
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    return pid;
}

struct own_collector own_collector_start(struct job *job, int notifications,
                                         struct process_list process_list, bool is_quiet)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct own_collector){-1, -1, process_list};
    pid_t pid = fork_collector();
    if (pid != 0) {
        close(ends[0]);
        return (struct own_collector){pid, ends[1], process_list};
    }
    close(ends[1]);
    struct collector collector;
    collector_open(&collector, job->directory, (struct destination){job->log, environ}, true);
    collector.publisher.has_users_descriptors = true;
    take_process_list(&collector, process_list);
    recover_automatically(job);
    harvest_prepare();
    log_prepare_packing();
    struct checkpoints checkpoints = checkpoints_begin(environ, notifications);
    collector.sampler = sampler_start(job->directory, ends[0]);
    struct pollfd events[] = {{ends[0], POLLIN}, {notifications, POLLIN}};
    for (;;) {
        int ready =
            poll(events, COUNT_OF(events), checkpoints_timeout(&checkpoints, SWEEP_MILLISECONDS));
        if (ready > 0 && events[0].revents)
            break;
        if (!checkpoints_publish_if_due(&checkpoints, &collector))
            collector_sweep(&collector);
        checkpoints_release(&checkpoints);
    }
    close(notifications);
    digest_small_log_first(&collector);
    if (is_stream(job->log))
        tell_progress(ends[0], WRITING_TO_STREAM);
    if (collect_here(job, &collector))
        tell_progress(ends[0], PUBLISHED);
    digest_and_report(&collector, stderr, !is_quiet || collector.problems.count);
    _exit(0);
}

/* Starts a collector for a job that has ended, in the place of one that has died. It finds all that
 * the first one knew, except for the samples. It does not analyse the log, since that may be what
 * killed the first. */
static pid_t start_second_collector(struct job *job, struct process_list process_list)
{
    pid_t pid = fork_collector();
    if (pid != 0)
        return pid;
    struct collector collector;
    bool is_locked =
        collector_open(&collector, job->directory, (struct destination){job->log, environ}, false);
    /* If the directory is gone, the log can still say whose records are lost. */
    if (!is_locked && collector.lock >= 0) {
        complain("a collector in the background will write the log");
        _exit(0);
    }
    collector.publisher.has_users_descriptors = true;
    process_list_rewind(&process_list);
    take_process_list(&collector, process_list);
    collect_here(job, &collector);
    print_problems(stderr, &collector.problems);
    if (collector.outcome.path)
        complain("the log is %s", collector.outcome.path);
    _exit(0);
}

/* Waits for a collector. Returns NULL if it ended well, and otherwise what befell it. */
static const char *await_collector(pid_t pid)
{
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return "it could not start";
    if (WIFSIGNALED(status))
        return strsignal(WTERMSIG(status));
    return status ? "it gave up" : NULL;
}

void own_collector_finish(struct own_collector collector, struct job *job)
{
    LOCAL_TEXTS(texts);
    shutdown(collector.socket, SHUT_WR);
    const char *failure = await_collector(collector.pid);
    enum progress progress = failure ? last_progress(collector.socket) : PUBLISHED;
    if (progress == GATHERING) {
        complain("the collector has failed (%s), so another takes over", failure);
        failure = await_collector(start_second_collector(job, collector.process_list));
    }
    process_list_free(&collector.process_list);
    if (!failure)
        return;
    if (progress == PUBLISHED)
        complain("the job's records were gathered, but could not be summed up (%s)", failure);
    else
        complain("the job's records are whole, and could not be gathered (%s); to get the log, "
                 "run: ioledger merge -o LOG %s",
                 failure, quoted(texts, job->directory));
}
