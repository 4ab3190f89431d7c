/* `ioledger top`: shows the I/O of the user's running jobs on this host.
 *
 * A running process keeps its counters in a spool, which others can read without disturbing it.
 * Each sample merges a job's spools into a log in memory, and a rate is the difference between two
 * samples. */
#include "advise/collectives.h"
#include "findings/wording/wording.h"
#include "job/job.h"
#include "model/split.h"
#include "reduce/job_directory.h"
#include "reduce/merge.h"
#include "tools/command.h"
#include "tools/render/words.h"
#include "validate/analysis.h"

#include <unistd.h>

enum {
    FILES_SHOWN = 8,
    CALLS_SHOWN = 8,
};

struct sample {
    char *directory;
    uint64_t time;
    struct log log;
    struct profile profile;
    struct map paths;
};
typedef ARRAY(struct sample *) sample_list;

static struct sample *take_sample(const char *directory)
{
    struct merge merge = {.salvages = true};
    struct sample *sample = allocate(1, sizeof *sample);
    sample->time = sys_clock(CLOCK_MONOTONIC);
    merge_input(&merge, directory, &(struct error){{0}});
    merge_processes(&merge.log);
    text_store_free(&merge.skipped);
    path_list_free(&merge.finished);
    sample->directory = copy_text(directory);
    sample->log = merge.log;
    profile_build(&sample->profile, &sample->log, NULL);
    for (size_t i = 0; i < sample->profile.files.count; i++)
        map_intern(&sample->paths, 0, sample->profile.files.items[i].row.path.text, i);
    return sample;
}

static sample_list sample_jobs(const struct job *here)
{
    sample_list samples = {0};
    char places[JOB_PLACES][JOB_PATH_SIZE];
    for (unsigned place = 0; place < JOB_PLACES; place++) {
        if (!job_distinct_directory(here, place, places))
            continue;
        path_list jobs = list_directory(places[place]);
        EACH(directory, jobs) {
            if (is_job_directory(*directory) && ends_with(*directory, here->host) &&
                job_directory_is_in_use(*directory))
                APPEND(samples, take_sample(*directory));
        }
        path_list_free(&jobs);
    }
    return samples;
}

static void samples_free(sample_list samples)
{
    EACH(sample, samples) {
        map_free(&(*sample)->paths);
        profile_free(&(*sample)->profile);
        log_free(&(*sample)->log);
        free((*sample)->directory);
        free(*sample);
    }
    free(samples.items);
}

struct file_traffic {
    const struct profile_file *file;
    uint64_t rates[LAYERS][DIRECTIONS];
    uint64_t total;
};

static int by_rate(const void *a, const void *b)
{
    const struct file_traffic *left = a;
    const struct file_traffic *right = b;
    if (left->total != right->total)
        return order_of(right->total, left->total);
    return order_of((uintptr_t)left->file, (uintptr_t)right->file);
}

/* A file's rates since the sample `before`, or since the job's start if that is NULL. */
static struct file_traffic activity_of(const struct profile_file *file, const struct sample *now,
                                       const struct sample *before)
{
    struct file_traffic activity = {file};
    size_t slot = before ? map_get(&before->paths, 0, file->row.path.text) : MAP_ABSENT;
    EACH_LAYER(layer) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            uint64_t bytes = file_totals_at(file, layer)->bytes[direction];
            uint64_t earlier =
                slot == MAP_ABSENT
                    ? 0
                    : file_totals_at(&before->profile.files.items[slot], layer)->bytes[direction];
            uint64_t interval =
                before ? now->time - before->time : now->profile.participants.duration;
            activity.rates[layer][direction] = (uint64_t)((double)(bytes - LESSER(earlier, bytes)) *
                                                          NANOSECONDS / (double)(interval + 1));
            activity.total += activity.rates[layer][direction];
        }
    }
    return activity;
}

static void print_files(const struct sample *now, const struct sample *before)
{
    LOCAL_TEXTS(texts);
    ARRAY(struct file_traffic) activities = {0};
    EACH(file, now->profile.files) {
        if (file_matters(file))
            APPEND(activities, activity_of(file, now, before));
    }
    SORT(activities, by_rate);
    printf("  %-10s%16s%16s%16s%16s\n", "", "writing", "reading", "written", "read");
    for (size_t i = 0; i < LESSER(activities.count, FILES_SHOWN); i++) {
        const struct file_traffic *activity = &activities.items[i];
        printf("  %s\n", plain(texts, activity->file->row.path.text));
        EACH_LAYER_DOWNWARDS(layer) {
            const uint64_t *bytes = file_totals_at(activity->file, layer)->bytes;
            if (has_layer(activity->file->touched, layer))
                printf("    %-8s%14s/s%14s/s%16s%16s\n", layer_title(layer),
                       size_text(texts, activity->rates[layer][WRITING]),
                       size_text(texts, activity->rates[layer][READING]),
                       size_text(texts, bytes[WRITING]), size_text(texts, bytes[READING]));
            else if (has_layer(layers_out_of_sight(activity->file), layer))
                printf("    %-8s%16s\n", layer_title(layer), "missed");
        }
    }
    if (activities.count > FILES_SHOWN)
        printf("  and %s more files\n", count_text(texts, activities.count - FILES_SHOWN));
    free(activities.items);
}

static void print_long_calls(const struct sample *sample, uint64_t threshold)
{
    LOCAL_TEXTS(texts);
    size_t count = 0;
    for (size_t i = 0; i < sample->log.processes.count; i++) {
        const struct log_process *process = &sample->log.processes.items[i];
        struct reader rows = process->rows;
        struct pending_row call;
        uint64_t longest = 0;
        while (process->row.ending == ENDING_RUNNING &&
               next_process_row(&rows, TABLE_PENDING, &call))
            longest = GREATER(longest, process->row.ended - LESSER(call.since, process->row.ended));
        if (!longest || longest < threshold || sample->profile.participants.is_hidden[i])
            continue;
        count++;
        if (count <= CALLS_SHOWN)
            printf("  %sprocess %" PRIu64 " has been %s in %s\n",
                   rank_and_comma(texts, &sample->profile.participants, i), process->row.pid,
                   time_text(texts, longest), plain(texts, pending_text(texts, process)));
    }
    if (count > CALLS_SHOWN)
        printf("  and %s more processes are in long calls\n",
               count_text(texts, count - CALLS_SHOWN));
}

static void print_hangs(const struct profile *profile, uint64_t threshold)
{
    LOCAL_TEXTS(texts);
    EACH(file, profile->files) {
        if (!file_matters(file) || file->use_count < 2)
            continue;
        struct file_split split = split_by_step(profile, file);
        EACH(part, split.files) {
            struct hang hang = find_hang(texts, profile, part, threshold);
            if (hang.finding.id && hang.finding.time >= threshold)
                print_wrapped(stdout, "", 2,
                              format_in(texts, "%s: %s", file->row.path.text,
                                        finding_evidence(texts, &hang.finding)));
        }
        file_split_free(&split);
    }
}

static void print_jobs(sample_list now, sample_list before, const char *host, uint64_t threshold)
{
    LOCAL_TEXTS(texts);
    if (!now.count)
        printf("No profiled job of yours is running on %s.\n", plain(texts, host));
    EACH(sample, now) {
        const struct sample *earlier = NULL;
        EACH(other, before) {
            if (same_text((*other)->directory, (*sample)->directory))
                earlier = *other;
        }
        const struct profile *profile = &(*sample)->profile;
        printf("%s\n  %s on %s, for %s\n", plain(texts, job_command(profile)),
               counted(texts, profile->participants.processes, "process", "processes"),
               plain(texts, host), time_text(texts, profile->participants.duration));
        print_files(*sample, earlier);
        print_long_calls(*sample, threshold);
        print_hangs(profile, threshold);
        putchar('\n');
    }
}

static int run(struct invocation *invocation)
{
    static struct job here;
    bool is_once = option(invocation, "once");
    double interval = is_once ? 0.25 : 1;
    double threshold = 0.2;
    if (!real_option(invocation, "interval", &interval) ||
        !real_option(invocation, "long", &threshold))
        return STATUS_ERROR;
    job_describe(&here, environ, NULL);
    sample_list before = sample_jobs(&here);
    do {
        interval = LESSER(GREATER(interval, 0.01), 3600);
        if (before.count || !is_once)
            usleep((useconds_t)(interval * 1e6));
        sample_list now = sample_jobs(&here);
        if (!is_once && isatty(STDOUT_FILENO))
            fputs("\033[H\033[2J", stdout);
        print_jobs(now, before, here.host, (uint64_t)(LESSER(threshold, 1e9) * NANOSECONDS));
        samples_free(before);
        before = now;
    } while (fflush(stdout) == 0 && !is_once);
    samples_free(before);
    return 0;
}

const struct command top_command = {
    "top",
    "[--once] [OPTIONS]",
    "watch the I/O of the jobs that are running on this host",
    "Shows your running jobs' rates by file and layer, and every call that has been in progress "
    "for long, so that a hung job shows where it is stuck, and which rank skipped a collective "
    "call. "
    "It only reads the files in which they keep their counters, and needs the same "
    "IOLEDGER_SPOOL_DIR as they have.",
    "0; 2 on error.",
    0,
    0,
    {{"once", NULL, "print one snapshot"},
     {"interval", "SECONDS", "the time between samples (default: 1, or 0.25 with --once)"},
     {"long", "SECONDS", "show calls that have lasted this long (default: 0.2)"}},
    run,
    {{"Watch your running jobs", "ioledger top"},
     {"See where a job that seems to hang is stuck", "ioledger top --once --long 10"}},
};
