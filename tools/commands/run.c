/* `ioledger run`: runs a command with the profiler preloaded, and sees that its log is written.
 *
 * It may stand before the launcher or after it. A `run` that no launcher and no other `run` has
 * started is called outermost: it begins a new job, forks a collector, and waits for the log. Any
 * other joins the job that is there, and leaves the log to the host's detached collector. Either
 * way it relays signals, and ends as the command did. */
#include "base/output.h"
#include "job/collector_link.h"
#include "job/enrolment.h"
#include "job/schedulers.h"
#include "job/supervisor.h"
#include "reduce/destination.h"
#include "reduce/host.h"
#include "reduce/job_directory.h"
#include "reduce/recovery.h"
#include "reduce/replacement.h"
#include "tools/command.h"
#include "tools/environment.h"
#include "tools/launch.h"
#include "tools/own_collector.h"
#include "tools/render/words.h"

#include <limits.h>
#include <unistd.h>

enum {
    /* Only this many ranks check that the log can be written. More would only repeat the answer,
     * and load the file server. */
    RANKS_THAT_PROBE = 64,
};

static void warn(const char *problem, int error)
{
    complain("%s: %s", problem, strerror(error));
}

/* Tells the user of earlier jobs that left records and no log. Jobs with checkpoints are not
 * mentioned, since the collector recovers them by itself. */
static void point_out_orphans(const struct job *job)
{
    LOCAL_TEXTS(texts);
    path_list orphans = find_orphans(job);
    EACH(orphan, orphans) {
        if (!orphan_has_checkpoints(*orphan))
            complain("an earlier job left records and no log; recover it with `ioledger recover`, "
                     "or with: ioledger merge -o LOG %s",
                     quoted(texts, *orphan));
    }
    path_list_free(&orphans);
}

static void leave_to_collector(const struct job *job, bool is_quiet)
{
    char message[8192];
    size_t length = job_leave(job, message, sizeof message);
    if (length && (message[0] == '!' || !is_quiet))
        fwrite(message + 1, 1, length - 1, stderr);
}

static struct process_row *open_own_spool(struct job *job, char **command)
{
    struct process_row *process = job_open_spool(job, CLOCK_KIND_SYSTEM, warn);
    if (process) {
        char buffer[1024];
        struct text line = TEXT_IN(buffer);
        text_add_command(&line, command);
        process->flags |= PROCESS_LAUNCHER | PROCESS_WRAPPER;
        process->program = spool_text(own_path());
        process->command = spool_text(buffer);
        job_note_submission(environ);
    }
    return process;
}

/* Runs the command and waits for it and for the log. Returns 126 or 127 if it could not be run, or
 * -1 if it ran and `launch` has its status. */
static int supervise(struct job *job, bool is_outermost, char **command, struct relay *launch)
{
    char program[PATH_MAX];
    const char *quiet = getenv("IOLEDGER_QUIET");
    bool is_quiet = job->is_watched || (quiet && same_text(quiet, "1"));
    if (!find_program(command[0], environ, program, sizeof program))
        return launch_explain_absence(command[0]);
    bool is_task = is_slurm_task(environ);
    if (is_task)
        supervisor_begin(job, launch);
    job->start_collector = is_outermost ? NULL : start_detached_collector;
    struct process_row *process = open_own_spool(job, command);
    const char *directory = job->directory;
    bool collects = is_outermost && directory[0];

    int notifications = collects ? job_listen(directory, JOB_NOTIFICATIONS) : -1;

    struct process_list process_list = {0};
    if (collects)
        process_list_read(&process_list, directory);
    uint64_t time = clock_ticks(CLOCK_KIND_SYSTEM);
    int status = launch_start(launch, command, program, !is_outermost);
    if (!status && process)
        job_note_child(process, (uint64_t)launch->child, time, program, command, environ);
    struct own_collector collector = {0};
    if (!status && collects)
        collector = own_collector_start(job, notifications, process_list, is_quiet);
    else
        process_list_free(&process_list);
    if (notifications >= 0)
        close(notifications);
    if (!status)
        relay_wait_for_child(launch);
    if (process) {
        process->exit_status = (uint64_t)(status ? status : relay_shell_status(launch));
        process->flags |= PROCESS_HAS_STATUS;
        process->ended = clock_ticks(CLOCK_KIND_SYSTEM);
        process->ending = ENDING_EXITED;
        spool_seal();
    }
    if (is_task)
        supervisor_report(launch);
    if (status && collects)
        remove_job_directory(directory);
    else if (collects)
        own_collector_finish(collector, job);
    else if (directory[0])
        leave_to_collector(job, is_quiet || status);
    else
        complain("there is no log, because there was no place for a spool");
    relay_finish(launch);
    if (is_task)
        supervisor_end();
    return status ? status : -1;
}

/* Whether the file was there before the launcher started. Behind a launcher, another rank may have
 * made it since then. That is no reason to refuse to run, since the log then goes beside the
 * file. */
static bool is_older_than_launch(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           nanoseconds_of(status.st_ctim) < host_birth_of((uint64_t)getppid());
}

static bool may_write_log(const struct job *job, bool is_outermost,
                          const struct invocation *invocation, struct error *error)
{
    if (!is_outermost && !job->is_watched && descriptor_named(job->log) >= 0)
        return FAIL(error, "cannot write the log to %s: put `ioledger run` before the launcher",
                    job->log);
    if (!spares_input(job->log, option(invocation, "hints"), error))
        return false;
    if (job->rank.rank >= RANKS_THAT_PROBE)
        return true;
    bool was_there_before = is_outermost || (!job->is_watched && is_older_than_launch(job->log));
    if (was_there_before && !spares_other_files(job->log, error))
        return false;
    return destination_is_writable(&(struct destination){job->log, environ}, error);
}

/* Whether an outer `ioledger run` or a launcher has already begun the job, whose key `job` then
 * gets. An outer `run` is ignored if -o is given. A launcher is ignored if the command is itself a
 * launcher. */
static bool joins_a_job(struct job *job, const struct invocation *invocation)
{
    if (!option(invocation, "output") && job_key_from_run(job, environ))
        return true;
    if (is_launcher(invocation->words[0]))
        return false;
    return job_key_from_launcher(job);
}

static int run(struct invocation *invocation)
{
    static struct job job;
    struct error error;
    const char *log = option(invocation, "output");
    if (!apply_options(invocation, &error))
        return complain("%s", error.message);
    job_describe(&job, environ, log);
    if (!job.log[0])
        return complain("cannot write the log: its path is longer than %zu bytes, or the working "
                        "directory is gone",
                        sizeof job.log - 1);
    bool is_outermost = !joins_a_job(&job, invocation);
    if (is_outermost) {
        job.is_watched = false;
        job_key_anew(&job);
    }
    if (!may_write_log(&job, is_outermost, invocation, &error))
        return complain("%s", error.message);
    if (is_outermost || job.rank.rank == 0)
        point_out_orphans(&job);
    if (!join_environment(&job, &error))
        return complain("%s", error.message);
    if (is_outermost)
        job.rank = (struct rank){0};
    job.environment = environ; /* setenv() may have moved it */

    word_list command = with_forwarding(invocation->words, &invocation->texts);
    struct relay launch = {0};
    int status = supervise(&job, is_outermost, command.items, &launch);
    free(command.items);
    return status >= 0 ? status : relay_pass_on(&launch);
}

static const char disable_help[] = "do not count these layers, with commas between; the layers are:"
#define LAYER(key, ...) " " #key
#include "layers/layers.def"
    ;

const struct command run_command = {
    "run",
    "[-o LOG] [OPTIONS] [--] COMMAND...",
    "profile a command and all that it starts",
    "Runs the command with the profiler preloaded, and writes one log for the job. It works before "
    "the launcher, as in `ioledger run -- mpiexec -n 4 ./app`, "
    "after it, as in `mpiexec -n 4 ioledger run -- ./app`, and for programs without MPI. Signals, "
    "descriptors and the exit status are passed on.",
    "the command's own; 126 if it cannot be run; 127 if it is not found; 2 if the log cannot be "
    "written.",
    1,
    COMMAND_LINE,
    {{"output", "LOG",
      "the log to write, or an earlier log to replace; with a final /, the directory for it", 'o'},
     {"quiet", NULL, "print only warnings", 'q'},
     {"symbols", "FILE",
      "the unstripped or debug file of a stripped program, or a directory of such",
      .separator = ':'},
     {"no-search", NULL, "do not search a stripped program's code for its static layers"},
     {"attach", "METHOD",
      "entry (the default) hooks functions at their entry points; imports hooks import tables, and "
      "patches no code"},
     {"hints", "FILE", "apply the hints and settings in this file"},
     {"trace", NULL, "also keep every call, for export --trace"},
     {"trace-limit", "N", "keep at most N calls of each process (default: 1M)"},
     {"record", NULL,
      "also keep the calls and their arguments, for replay, advise --measure and tune --replay"},
     {"record-limit", "SIZE", "record at most this much in each process (default: 256M)"},
     {"unwind", NULL,
      "take call sites from the executable, and none from its shared libraries; use it if all the "
      "sites are inside a shared I/O library of your own"},
     {"include", "PATTERN", "count by name only the files whose path matches", .separator = ':'},
     {"exclude", "PATTERN", "count the files whose path matches as one total, without their names",
      .separator = ':'},
     {"memory", "SIZE", "the memory that each process may spend on counters (default: 2G)"},
     {"disable", "LAYERS", disable_help, .separator = ','}},
    run,
    {{"Profile an MPI job", "ioledger run -- mpiexec -n 4 ./app"},
     {"Profile a Python script, and name its log",
      "ioledger run -o script.iol -- python3 script.py"},
     {"Profile each task of a Slurm job step", "srun ioledger run -- ./app"},
     {"Try hints without recompiling", "ioledger run --hints app.hints -- mpiexec -n 4 ./app"}},
};
