#include "reduce/merge.h"

#include "base/output.h"
#include "base/parallel.h"
#include "base/sys.h"
#include "base/text.h"
#include "darshan/import.h"
#include "reduce/job_directory.h"
#include "reduce/process_list.h"

enum {
    DEEPEST_DIRECTORY = 2, /* a spool location, a user's directory in it, and a job's in that */
    SPOOL_BYTES_WORTH_THREADS = 512 << 10,
};

void merge_note_loss(struct log *log, const char *path)
{
    struct process_row process;
    row_clear(TABLE_PROCESS, &process);
    if (log->processes.count) {
        process.job = log->processes.items[0].row.job;
        process.host = log->processes.items[0].row.host;
        process.started = log->processes.items[log->processes.count - 1].row.started + 1;
    }
    process.id = hash_text(0, path);
    process.program.text = process.command.text = "(damaged records)";
    process.ending = ENDING_CUT_SHORT;
    process.flags = PROCESS_LOST_CALLS;
    parse_number(base_name(path), &process.pid);
    byte_array rows = {0};
    put_row(&rows, TABLE_PROCESS, &process);
    log_add_process(log, rows);
}

void merge_note_other_release(struct log *log, const char *path, uint64_t job, const char *host)
{
    struct stat status = {0};
    stat(path, &status);
    union row row;
    row_clear(TABLE_PROCESS, &row);
    row.process.id = hash_text(0, path);
    row.process.job = job;
    row.process.host.text = host;
    row.process.started = nanoseconds_of(status.st_mtim);
    row.process.program.text = row.process.command.text = "(a relinked program)";
    row.process.ending = ENDING_UNSEEN;
    parse_number(base_name(path), &row.process.pid);
    byte_array rows = {0};
    put_row(&rows, TABLE_PROCESS, &row);
    put_row(&rows, TABLE_ATTACHMENT,
            &(struct attachment_row){LAYER_POSIX, row.process.program,
                                     .obstacle = OBSTACLE_OTHER_RELEASE});
    log_add_process(log, rows);
}

static bool merge_file(struct merge *merge, const char *path, struct error *error)
{
    if (!ends_with(path, SPOOL_SUFFIX))
        return log_read_any(&merge->log, path, error);
    struct spool_reader spool;
    struct error cause;
    if (!spool_open(&spool, path, error))
        return false;
    parallel_lock();
    struct sampled sampled = sampler_results(merge->sampler, path);
    parallel_unlock();
    bool is_sound = harvest_spool(&merge->log, &spool, merge->depth, merge->copy, &sampled, &cause);
    sampled_free(&sampled);
    spool_close(&spool);
    if (!is_sound)
        return FAIL(error, "cannot read %s: %s", path, cause.message);
    return true;
}

/* Whether a file that was found in a directory, and not named by the user, is one to read. */
static bool holds_records(const char *path)
{
    if (is_stream(path))
        return false;
    if (ends_with(path, SPOOL_SUFFIX))
        return !spool_is_uninitialised(path);
    return ends_with(path, ".iol");
}

/* `depth` is 0 for a path that the caller named. Below that, only ioledger's own files and
 * directories are read. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool merge_path(struct merge *merge, const char *path, unsigned depth, struct error *error)
{
    struct stat status;
    bool exists = (depth ? lstat(path, &status) : stat(path, &status)) == 0;
    if (!exists || !S_ISDIR(status.st_mode)) {
        if (depth && !holds_records(path))
            return true;
        if (merge_file(merge, path, error))
            return true;
        if (!merge->salvages || !exists)
            return false;
        format_in(&merge->skipped, "%s", error->message);
        merge_note_loss(&merge->log, path);
        return true;
    }
    if (depth > DEEPEST_DIRECTORY ||
        (depth && !is_job_directory(path) && !starts_with(base_name(path), "ioledger-")))
        return true;
    bool is_finished = is_job_directory(path) && !job_directory_is_in_use(path);
    struct process_list process_list = {0};
    if (is_job_directory(path))
        process_list_read_all(&process_list, path);
    path_list entries = list_directory(path);
    bool is_sound = true;
    for (size_t i = 0; i < entries.count && is_sound; i++)
        is_sound = merge_path(merge, entries.items[i], depth + 1, error);
    path_list_free(&entries);
    process_list_add_lost(&process_list, path, &merge->log);
    process_list_free(&process_list);
    if (is_finished)
        APPEND(merge->finished, copy_text(path));
    return is_sound;
}

bool merge_input(struct merge *merge, const char *path, struct error *error)
{
    char *plain = copy_text(path);
    for (size_t length = strlen(plain); length > 1 && plain[length - 1] == '/';)
        plain[--length] = '\0';
    bool is_sound = merge_path(merge, plain, 0, error);
    free(plain);
    return is_sound;
}

/* Each spool is read into a log of its own, which stays empty if that fails. */
struct spool_readings {
    const struct merge *merge;
    char *const *paths;
    struct log *logs;
};

static void read_nth_spool(void *data, size_t index)
{
    const struct spool_readings *readings = data;
    struct merge own = {.depth = readings->merge->depth,
                        .copy = readings->merge->copy,
                        .sampler = readings->merge->sampler};
    merge_file(&own, readings->paths[index], &(struct error){{0}});
    readings->logs[index] = own.log;
}

static bool are_worth_threads(char *const *paths, size_t count)
{
    off_t size = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        size += stat(paths[i], &status) == 0 ? status.st_size : 0;
    }
    return size >= SPOOL_BYTES_WORTH_THREADS;
}

void merge_spools(struct merge *merge, char *const *paths, size_t count)
{
    struct spool_readings readings = {merge, paths, allocate(count, sizeof(struct log))};
    if (count > 1 && are_worth_threads(paths, count))
        in_parallel(count, read_nth_spool, &readings);
    for (size_t i = 0; i < count; i++) {
        /* The file may be gone by now, because a process that writes its spool anew (spool_rescue)
         * removes the old one. That is no error. */
        if (readings.logs[i].processes.count)
            log_take_over(&merge->log, &readings.logs[i]);
        else if (!spool_is_uninitialised(paths[i]))
            merge_input(merge, paths[i], &(struct error){{0}});
    }
    free(readings.logs);
}
