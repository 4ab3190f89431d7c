#include "tools/digesting.h"

#include "base/output.h"
#include "tools/render/job_summary.h"
#include "views/digest.h"

#include <signal.h>
#include <unistd.h>

enum {
    /* Bytes of rows, whose analysis takes about a millisecond. */
    LARGEST_DIGESTED_FIRST = 256 << 10,
    LONGEST_ANALYSIS_SECONDS = 10,
};

bool write_and_digest(struct log *log, const char *path, struct analysis *analysis,
                      struct error *error)
{
    struct compressed packed = log_pack(log);
    bool is_written = log_write_packed(&packed, (byte_array){0}, path, error);
    if (is_written)
        digest_and_analyse(log, analysis);
    if (is_written && log->digest.count && !is_stream(path))
        log_write_packed(&packed, log->digest, path, &(struct error){{0}});
    free(packed.bytes.items);
    return is_written;
}

/* The analysis of the log that this process's collector has published. */
static struct analysis of_published;

static void close_analysis(void)
{
    analysis_close(&of_published);
    of_published = (struct analysis){0};
}

static bool is_small_and_without_samples(const struct log *log)
{
    size_t size = 0;
    EACH(process, log->processes) {
        if (process->row.sampling == SAMPLING_DONE ||
            process->row.sampling == SAMPLING_WITHOUT_PYTHON)
            return false;
        size += (size_t)(process->rows.end - process->rows.at);
    }
    return size <= LARGEST_DIGESTED_FIRST;
}

static void digest_if_small(struct log *log)
{
    if (!is_small_and_without_samples(log))
        return;
    /* The alarm kills a collector whose analysis hangs. `run` had blocked its signal. */
    sigset_t only_alarm;
    sigemptyset(&only_alarm);
    sigaddset(&only_alarm, SIGALRM);
    signal(SIGALRM, SIG_IGN); /* this discards one that was sent to the whole job */
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only_alarm, NULL);
    alarm(LONGEST_ANALYSIS_SECONDS);
    close_analysis();
    digest_and_analyse(log, &of_published);
    alarm(0);
    sigprocmask(SIG_BLOCK, &only_alarm, NULL);
}

void digest_small_log_first(struct collector *collector)
{
    collector->publisher.digest_first = digest_if_small;
}

/* Adds the digest to a final log that was written without. Any other log is analysed only if it is
 * to be summed up. */
static void digest_afterwards(struct collector *collector, bool sums_up)
{
    const struct publication *outcome = &collector->outcome;
    close_analysis();
    if (outcome->is_final) {
        digest_and_analyse(&collector->published, &of_published);
        publish_digest(&collector->publisher, outcome, &collector->published);
    } else if (outcome->path && sums_up) {
        analysis_borrowing(&of_published, &collector->published);
    }
}

bool digest_and_report(struct collector *collector, FILE *stream, bool sums_up)
{
    const struct publication *outcome = &collector->outcome;
    if (stream)
        print_problems(stream, &collector->problems);
    if (!outcome->has_digest)
        digest_afterwards(collector, sums_up);
    bool has_warned = false;
    if (stream && sums_up && of_published.profile.log)
        has_warned = print_job_summary(stream, &of_published, outcome->path);
    else if (stream && of_published.profile.log)
        has_warned = print_warnings(stream, &of_published);
    close_analysis();
    return has_warned;
}
