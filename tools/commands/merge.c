/* `ioledger merge`: joins logs and spools into one log by hand.
 *
 * It is for what a killed job left, and for hosts that share no file system. reduce/merge.h does
 * the merging. This file sees that nothing is lost: it adds to an existing log of the same job, and
 * removes a spool directory only if every input could be read. */
#include "reduce/merge.h"

#include "model/imported.h"
#include "reduce/job_directory.h"
#include "reduce/replacement.h"
#include "reduce/silent_children.h"
#include "tools/command.h"
#include "tools/digesting.h"
#include "tools/render/job_summary.h"
#include "tools/render/words.h"
#include "views/digest.h"

#include <unistd.h>

/* The number of distinct jobs among the log's processes from index `first` on. */
static size_t count_jobs(const struct log *log, size_t first)
{
    struct map jobs = {0};
    for (size_t i = first; i < log->processes.count; i++) {
        if (log->processes.items[i].row.job)
            map_intern(&jobs, log->processes.items[i].row.job, "", 0);
    }
    size_t count = jobs.count;
    map_free(&jobs);
    return count;
}

static bool gather(struct merge *merge, const struct invocation *invocation, struct error *error)
{
    bool shows_progress = invocation->count > 50 && isatty(STDERR_FILENO);
    for (size_t i = 0; i < invocation->count; i++) {
        const char *input = invocation->words[i];
        size_t first = merge->log.processes.count;
        struct stat status;
        if (!merge_input(merge, input, error))
            return false;
        if (stat(input, &status) == 0 && S_ISDIR(status.st_mode) &&
            count_jobs(&merge->log, first) > 1)
            return FAIL(error, "%s holds %zu jobs; name the directory or the files of one", input,
                        count_jobs(&merge->log, first));
        if (shows_progress)
            fprintf(stderr,
                    i + 1 < invocation->count ? "\rioledger: read %zu of %zu inputs" : "\r\033[K",
                    i + 1, invocation->count);
    }
    if (merge->log.processes.count <= merge->skipped.count)
        return FAIL(error, "there are no readable logs or spools in the inputs");
    return may_be_one_log(&merge->log, error);
}

/* Prints the problems and a summary of the log, and removes the directories of finished jobs.
 * `kept` is the number of processes that came from the log that was already there. */
static void conclude(struct merge *merge, const struct analysis *analysis, size_t kept,
                     const struct invocation *invocation)
{
    LOCAL_TEXTS(texts);
    const char *output = option(invocation, "output");
    bool has_losses = merge->skipped.count;
    if (kept)
        format_in(&merge->skipped,
                  "%s held %s more of this job, and still does; --force would replace it", output,
                  counted(texts, kept, "process", "processes"));
    if (count_jobs(&merge->log, 0) > 1)
        format_in(&merge->skipped,
                  "the inputs are from %zu jobs, which the log holds as steps of one",
                  count_jobs(&merge->log, 0));
    print_problems(stderr, &merge->skipped);
    if (analysis->profile.log)
        print_job_summary(stderr, analysis, output);
    if (option(invocation, "keep") || has_losses)
        return;
    EACH(directory, merge->finished)
        remove_job_directory(*directory);
}

static bool merge_and_write(struct merge *merge, struct analysis *analysis,
                            const struct invocation *invocation, struct error *error)
{
    const char *output = option(invocation, "output");
    bool is_forced = option(invocation, "force");
    if (!spares_other_files(output, error))
        return false;
    if (!gather(merge, invocation, error))
        return false;
    if (merge->finished.count)
        harvest_silent_children(&merge->log);
    merge_processes(&merge->log);
    size_t kept = 0;
    if (!is_forced)
        kept = take_in_same_job(&merge->log, output);
    if (!spares_other_jobs(output, &merge->log, is_forced, error))
        return false;
    if (!write_and_digest(&merge->log, output, analysis, error))
        return false;
    conclude(merge, analysis, kept, invocation);
    return true;
}

static int run(struct invocation *invocation)
{
    if (!option(invocation, "output"))
        return complain("merge needs -o LOG");
    struct merge merge = {.depth = HARVEST_WITH_PROGRAMS,
                          .salvages = option(invocation, "salvage") != NULL};
    struct analysis analysis = {0};
    struct error error;
    int status = 0;
    if (!merge_and_write(&merge, &analysis, invocation, &error))
        status = complain("%s", error.message);
    analysis_close(&analysis);
    log_free(&merge.log);
    text_store_free(&merge.skipped);
    path_list_free(&merge.finished);
    return status;
}

const struct command merge_command = {
    "merge",
    "-o LOG [OPTIONS] INPUT...",
    "join several logs into one, or recover what a killed job left",
    "An INPUT is a log, a spool (the file in which one process keeps its counters), or a directory "
    "of one job's logs and spools. Order does not matter, and what is given twice counts once. If "
    "LOG is a log of the same job, the inputs are added to it. A finished job's spool directory is "
    "removed once the log is written.",
    "0; 2 on error.",
    1,
    SIZE_MAX,
    {{"output", "LOG", "the log to write", 'o'},
     {"force", NULL, "replace LOG, even if it is another job's"},
     {"salvage", NULL, "leave damaged inputs out, and mark the log as partial"},
     {"keep", NULL, "do not remove spool directories"}},
    run,
    {{"Join the logs that two hosts wrote for one job",
      "ioledger merge -o app.iol node1.iol node2.iol"},
     {"Make a log of a killed job's spool directory, skipping what is damaged",
      "ioledger merge --salvage -o app.iol DIRECTORY"}},
};
