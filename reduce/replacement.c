#include "reduce/replacement.h"

#include "base/map.h"
#include "base/output.h"
#include "base/sys.h"
#include "base/text.h"
#include "reduce/merge.h"
#include "reduce/ownership.h"

static bool has_contents(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
}

bool spares_input(const char *path, const char *input, struct error *error)
{
    if (input && is_same_file(path, input))
        return FAIL(error, "will not replace %s: it is an input of this command", path);
    return true;
}

bool spares_logs(const char *path, struct error *error)
{
    if (is_log_file(path) || (ends_with(path, ".iol") && has_contents(path)))
        return FAIL(error, "will not replace %s: it is a log", path);
    if (errno == EACCES && has_contents(path))
        return FAIL(error, "will not replace %s: you may not read it, and it may be a log", path);
    return true;
}

bool spares_other_files(const char *path, struct error *error)
{
    if (is_stream(path) || !has_contents(path) || is_log_file(path))
        return true;
    /* A temporary fault of the file server is no reason to refuse. Whoever reads the whole file
     * later deals with it. */
    if (errno && errno != EACCES)
        return true;
    return FAIL(error, "will not replace %s: %s; choose another name, or remove it", path,
                errno ? "you may not read it" : "it is not a log");
}

/* Whether `log` has every process of `other`. Placeholders for unprofiled programs do not count,
 * because one is dropped once its program has reported. An anonymous copy has other ids, and so
 * does not supersede the log with the real names. */
static bool holds_all_of(const struct log *log, const struct log *other)
{
    struct map held = {0};
    bool holds_all = true;
    EACH(process, log->processes)
        map_intern(&held, process->row.id, "", 0);
    EACH(process, other->processes) {
        holds_all &= process->row.ending == ENDING_UNPROFILED ||
                     map_get(&held, process->row.id, "") != MAP_ABSENT;
    }
    map_free(&held);
    return holds_all;
}

bool spares_other_jobs(const char *path, const struct log *log, bool is_forced, struct error *error)
{
    if (!spares_other_files(path, error))
        return false;
    if (is_forced || is_stream(path) || !has_contents(path))
        return true;
    struct log old = {0};
    bool is_read = log_read(&old, path, &(struct error){{0}});
    bool is_superseded = is_read && holds_all_of(log, &old);
    log_free(&old);
    if (!is_superseded)
        return FAIL(error, "will not replace %s: it is %s; add --force to replace it", path,
                    is_read ? "another job's log" : "a log that cannot be read");
    return true;
}

static bool is_log_of_job(const char *path, const struct log *log)
{
    struct log theirs = {0};
    bool is_ours = log_read(&theirs, path, &(struct error){{0}}) && theirs.processes.count &&
                   owner_of(log, &theirs) == OWNER_SAME_JOB;
    log_free(&theirs);
    return is_ours;
}

size_t take_in_same_job(struct log *log, const char *path)
{
    size_t own = log->processes.count;
    if (is_stream(path) || !is_log_file(path))
        return 0;
    if (!log_read(log, path, &(struct error){{0}}))
        return 0;
    struct log ours = {.processes = {log->processes.items, own}};
    struct log theirs = {.processes = {log->processes.items + own, log->processes.count - own}};
    if (!theirs.processes.count || owner_of(&ours, &theirs) != OWNER_SAME_JOB) {
        log->processes.count = own;
        return 0;
    }
    merge_processes(log);
    return log->processes.count > own ? log->processes.count - own : 0;
}

bool is_written_by_job(const char *path, const struct log *log)
{
    const uint64_t clock_skew = 60 * NANOSECONDS; /* between a file server and this host */
    struct stat status;
    if (stat(path, &status) != 0 ||
        nanoseconds_of(status.st_ctim) + clock_skew < log->processes.items[0].row.started)
        return false;
    char *resolved = realpath(path, NULL);
    bool is_written = false;
    EACH(process, log->processes) {
        struct reader rows = rows_of_files(process);
        struct reader body;
        enum table table;
        union row row;
        while (resolved && !is_written && next_row(&rows, &table, &body)) {
            if (table != TABLE_FILE || !decode_row(body, table, &row))
                continue;
            if ((row.file.flags & (FILE_WRITABLE | FILE_REMOVED)) != FILE_WRITABLE)
                continue;
            is_written = same_text(row.file.path.text, resolved) ||
                         (row.file.inode == status.st_ino && row.file.device == status.st_dev);
        }
    }
    free(resolved);
    /* A checkpoint of the job's log may have been given the inode of a file that the job wrote, and
     * that another process removed. */
    return is_written && !is_log_of_job(path, log);
}
