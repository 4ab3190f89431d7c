#include "reduce/collector.h"

#include "base/text.h"
#include "job/job.h"
#include "reduce/host.h"
#include "reduce/publish.h"

#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    /* Spools take memory, so a job of many short processes has them replaced by parts. */
    MOST_SPOOLS_KEPT = 64
};

void collector_open(struct collector *collector, const char *directory, const char *target,
                    const struct binary_reader *binaries)
{
    *collector =
        (struct collector){directory, target, binaries,
                           open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
    flock(collector->lock, LOCK_EX);
    path_list paths = list_directory(directory);
    EACH(path, paths) {
        struct error error;
        if (ends_with(*path, ".iol") && !log_read(&collector->log, *path, &error)) {
            pool_format(&collector->problems, "%s", error.message);
            merge_note_loss(&collector->log, *path);
        }
    }
    path_list_free(&paths);
    collector->saved = collector->log.processes.count;
}

static uint64_t pid_in_name(const char *path)
{
    uint64_t pid = 0;
    parse_number(base_name(path), &pid);
    return pid;
}

/* ENDING_RUNNING too if it cannot be read. */
static enum ending ending_in(const char *path, bool *is_spilled)
{
    struct spool_reader spool;
    if (!spool_open(&spool, path, &(struct error){{0}}))
        return ENDING_RUNNING;
    enum ending ending = (enum ending)spool.process.ending;
    *is_spilled = spool.header.spilled;
    spool_close(&spool);
    return ending;
}

/* Whether the process is only on its way out. One that left before we were listening has not said
 * so, and will not wait for the log. A process id alone may be another's by now. */
static bool has_left(const struct collector *collector, const char *path)
{
    bool is_spilled = false;
    if (!collector->gone.count || ending_in(path, &is_spilled) != ENDING_EXITED)
        return false;
    EACH(pid, collector->gone)
        is_spilled &= *pid != pid_in_name(path);
    return !is_spilled;
}

static bool is_being_born(const char *path)
{
    struct stat status;
    return spool_is_unborn(path) && stat(path, &status) == 0 &&
           host_has_process(pid_in_name(path), (uint64_t)(status.st_mtime + 1) * NANOSECONDS);
}

static bool is_alive(const struct collector *collector, const char *path)
{
    return spool_is_locked(path) ? !has_left(collector, path) : is_being_born(path);
}

static bool is_new_spool(const struct collector *collector, const char *path)
{
    return ends_with(path, SPOOL_SUFFIX) && map_get(&collector->known, 0, path) == MAP_ABSENT;
}

static void harvest(struct collector *collector, const char *path)
{
    struct merge merge = {collector->log, collector->binaries, .salvages = true};
    /* A process that rescues its spool removes the old one. */
    if (!spool_is_unborn(path))
        merge_input(&merge, path, &(struct error){{0}});
    collector->log = merge.log;
    EACH(problem, merge.skipped)
        pool_format(&collector->problems, "%s", *problem);
    pool_free(&merge.skipped);
}

static void forget_harvested(struct collector *collector)
{
    EACH(path, collector->harvested)
        unlink(*path);
    map_free(&collector->known);
    path_list_free(&collector->harvested);
    collector->saved = collector->log.processes.count;
}

static void save_part(struct collector *collector)
{
    struct log part = {.processes = {collector->log.processes.items + collector->saved,
                                     collector->log.processes.count - collector->saved}};
    char *path =
        format_text("%s/part-%016" PRIx64 ".iol", collector->directory, sys_clock(CLOCK_REALTIME));
    if (log_write(&part, path, &(struct error){{0}}))
        forget_harvested(collector);
    free(path);
}

bool collector_sees_life(const struct collector *collector)
{
    path_list paths = list_directory(collector->directory);
    bool has_life = false;
    EACH(path, paths)
        has_life = has_life || (is_new_spool(collector, *path) && is_alive(collector, *path));
    path_list_free(&paths);
    return has_life;
}

/* Returns how many were harvested. */
static size_t sweep_once(struct collector *collector, bool *has_life)
{
    path_list paths = list_directory(collector->directory);
    size_t count = 0;
    EACH(path, paths) {
        if (!is_new_spool(collector, *path))
            continue;
        if (is_alive(collector, *path)) {
            *has_life = true;
            continue;
        }
        harvest(collector, *path);
        char *kept = copy_text(*path);
        APPEND(collector->harvested, kept);
        map_intern(&collector->known, 0, kept, 0);
        count++;
        if (collector->harvested.count % MOST_SPOOLS_KEPT == 0)
            save_part(collector);
    }
    path_list_free(&paths);
    return count;
}

bool collector_sweep(struct collector *collector)
{
    bool has_life = false;
    sweep_once(collector, &has_life);
    /* Between exec and its new spool a process is alive without any, and a process may have started
     * another between our listing and its own end. */
    for (size_t harvested = 1; harvested && !has_life;) {
        harvest_silent_children(&collector->log, collector->binaries, &has_life);
        harvested = has_life ? 0 : sweep_once(collector, &has_life);
    }
    collector->gone.count = 0;
    return has_life;
}

struct publication collector_publish(struct collector *collector, bool is_lingering)
{
    struct publication outcome = {0};
    path_list paths = list_directory(collector->directory);
    EACH(path, paths) {
        if (is_new_spool(collector, *path))
            harvest(collector, *path);
    }
    path_list_free(&paths);
    harvest_silent_children(&collector->log, collector->binaries, NULL);
    if (!collector->log.processes.count)
        return outcome;

    struct error error;
    outcome.path =
        publish(&collector->log, collector->target, is_lingering, &outcome.is_whole, &error);
    if (outcome.path && !ends_with(collector->target, "/") &&
        !same_text(outcome.path, collector->target))
        pool_format(&collector->problems,
                    "%s is the log of another job that ran at the same time, so this one's is %s",
                    collector->target, outcome.path);
    if (!outcome.path) {
        pool_format(&collector->problems, "%s", error.message);
        char *beside =
            format_text("%.*s", (int)(base_name(collector->directory) - collector->directory),
                        collector->directory);
        outcome.path = publish(&collector->log, beside, false, &outcome.is_whole, &error);
        free(beside);
    }
    if (outcome.path)
        forget_harvested(collector);
    else
        pool_format(&collector->problems,
                    "there is no log; to make one, run: ioledger merge -o LOG %s",
                    collector->directory);
    return outcome;
}

bool collector_leave(struct collector *collector)
{
    path_list paths = list_directory(collector->directory);
    bool is_empty = true;
    EACH(path, paths)
        is_empty &= !ends_with(*path, SPOOL_SUFFIX);
    EACH(path, paths) {
        if (is_empty)
            unlink(*path);
    }
    path_list_free(&paths);
    return is_empty && (rmdir(collector->directory) == 0 || errno != ENOTEMPTY);
}

void collector_free(struct collector *collector)
{
    if (collector->lock >= 0)
        close(collector->lock);
    log_free(&collector->log);
    map_free(&collector->known);
    path_list_free(&collector->harvested);
    free(collector->gone.items);
    pool_free(&collector->problems);
}
