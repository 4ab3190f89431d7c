#include "reduce/destination.h"

#include "base/sys.h"
#include "base/text.h"
#include "job/collector_link.h"
#include "model/profile.h"
#include "reduce/host.h"

#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#define NO_GROUP ((gid_t)-1)

static const char *setting(const struct destination *destination, const char *name)
{
    return environment_value(destination->settings, name);
}

bool destination_is_directory(const struct destination *destination)
{
    return ends_with(destination->target, "/");
}

/* Returns the end of the target, from the first directory whose name has a % field. NULL if the
 * target did not come from IOLEDGER_LOG_PATTERN. */
static const char *fields_of(const struct destination *destination)
{
    const char *pattern = setting(destination, "IOLEDGER_LOG_PATTERN");
    const char *target = destination->target;
    size_t length = pattern ? strlen(pattern) - ends_with(pattern, "/") : 0;
    if (!pattern || strlen(target) <= length || !destination_is_directory(destination))
        return NULL;
    const char *start = target + strlen(target) - 1 - length;
    if (strncmp(start, pattern, length) != 0)
        return NULL;
    const char *field = strchrnul(start, '%');
    while (field > target && field[-1] != '/')
        field--;
    return field;
}

/* Returns the group that may read the log, or NULL. The setting does not apply to a log that the
 * user has named. */
static const char *group_name(const struct destination *destination)
{
    return destination_is_directory(destination) ? setting(destination, "IOLEDGER_LOG_GROUP")
                                                 : NULL;
}

bool destination_is_private(const struct destination *destination)
{
    return fields_of(destination) || group_name(destination);
}

static gid_t group_of(const struct destination *destination)
{
    const char *name = group_name(destination);
    if (name && is_whole_number(name))
        return (gid_t)number_after(name, "");
    const struct group *entry = name ? getgrnam(name) : NULL;
    return entry ? entry->gr_gid : NO_GROUP;
}

bool destination_check(const struct destination *destination, struct error *error)
{
    const char *group = group_name(destination);
    const char *size = setting(destination, "IOLEDGER_SKIP_BELOW");
    const char *interval = setting(destination, "IOLEDGER_INTERVAL");
    if (group && group_of(destination) == NO_GROUP)
        return FAIL(error, "IOLEDGER_LOG_GROUP is ignored: there is no group '%s'", group);
    if (size && !parse_size(size, &(uint64_t){0}))
        return FAIL(
            error,
            "IOLEDGER_SKIP_BELOW is ignored: it must be a number, with k, M or G if you like");
    if (interval && !is_whole_number(interval))
        return FAIL(error, "IOLEDGER_INTERVAL is ignored: it must be a whole number of seconds");
    return true;
}

/* Replaces by '_' every character that is not an ASCII letter, a digit or in `also`. */
static const char *portable_name(text_store *texts, const char *text, const char *also)
{
    char *copy = (char *)format_in(texts, "%s", text);
    for (char *letter = copy; *letter; letter++) {
        if (!strchr(also, *letter) && !(*letter >= '0' && *letter <= '9') &&
            !((*letter | 0x20) >= 'a' && (*letter | 0x20) <= 'z'))
            *letter = '_';
    }
    return copy;
}

static const char *user_name(text_store *texts)
{
    const char *name = host_user_name(geteuid());
    return name[0] ? portable_name(texts, name, "+_.@-") : format_in(texts, "%u", geteuid());
}

/* Expands the first `length` characters of a pattern: %u is the user's name, and the other fields
 * are strftime()'s, for the time `started`. */
static const char *expand(text_store *texts, const char *pattern, size_t length, uint64_t started)
{
    const char *format = "";
    for (const char *at = pattern; at < pattern + length;) {
        int piece = *at == '%' && at[1] != '/' ? 2 : 1;
        if (starts_with(at, "%u"))
            format = format_in(texts, "%s%s", format, user_name(texts));
        else
            format = format_in(texts, "%s%.*s", format, piece, at);
        at += piece;
    }
    char text[PATH_MAX] = "";
    strftime(text, sizeof text, format,
             localtime_r(&(time_t){(time_t)(started / NANOSECONDS)}, &(struct tm){0}));
    return portable_name(texts, text, "/+_.@-");
}

/* Returns the length of the part of `fields` that comes before the first directory with a date. */
static size_t undated_length(const char *fields)
{
    const char *date = strchr(fields, '%');
    while (date && date[1] == 'u')
        date = strchr(date + 1, '%');
    const char *end = date ? date : fields + strlen(fields);
    while (end > fields && end[-1] != '/')
        end--;
    return (size_t)(end - fields);
}

/* Makes a directory that only the user, and `group` if there is one, may read. A user who is not in
 * the group can give a directory to it only by inheritance from a parent with the set-group-id bit,
 * and chmod would then clear that bit. So in that case mkdir sets the final mode. */
static int make_own_directory(const char *path, gid_t group)
{
    LOCAL_TEXTS(texts);
    struct stat parent;
    bool inherits =
        stat(format_in(texts, "%.*s.", (int)(base_name(path) - path), path), &parent) == 0 &&
        (parent.st_mode & S_ISGID) && parent.st_gid == group;
    int result = mkdir(path, inherits ? 0750 : 0700);
    if (result != 0 || inherits || group == NO_GROUP)
        return result;
    if (chown(path, (uid_t)-1, group) == 0)
        chmod(path, S_ISGID | 0750);
    return result;
}

static bool make_directory(const struct destination *destination, const char *path, bool is_own,
                           struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        mode_t mask = umask(0);
        int result = 0;
        if (is_own)
            result = make_own_directory(path, group_of(destination));
        else
            result = mkdir(path, S_ISVTX | 0773);
        umask(mask);
        if ((result != 0 && errno != EEXIST) || stat(path, &status) != 0)
            return FAIL(error, "cannot make the log's directory %s: %s", path, strerror(errno));
    }
    if (is_own && status.st_uid != geteuid() && status.st_uid != 0)
        return FAIL(error, "will not write the log in %s: it is another user's", path);
    return true;
}

/* Makes the directories of `path` whose names end after the offset `first`. Those from the
 * pattern's %u down are the user's own, and all users may write in those above. */
static bool make_directories(const struct destination *destination, const char *path, size_t first,
                             struct error *error)
{
    LOCAL_TEXTS(texts);
    const char *fields = fields_of(destination);
    const char *user = fields ? strstr(fields, "%u") : NULL;
    size_t shared = user ? 0 : SIZE_MAX; /* how many levels all users share */
    for (const char *at = destination->target; user && at < user; at++)
        shared += *at == '/';
    for (size_t at = 0, level = 0; path[at]; at++) {
        if (path[at] != '/')
            continue;
        if (at > first) {
            const char *directory = format_in(texts, "%.*s", (int)at, path);
            if (!make_directory(destination, directory, level >= shared, error))
                return false;
        }
        level++;
    }
    return true;
}

const char *destination_base(const struct destination *destination, text_store *texts,
                             struct error *error)
{
    const char *target = destination->target;
    const char *fields = fields_of(destination);
    int fixed = (int)((fields ? fields : base_name(target)) - target);
    const char *base = format_in(texts, "%.*s%s", fixed, target,
                                 fields ? expand(texts, fields, undated_length(fields), 0) : "");
    if (!make_directories(destination, base, (size_t)fixed, error))
        return NULL;
    return base;
}

const char *destination_ending(text_store *texts, const struct log *log)
{
    return format_in(texts, "-%0*" PRIx64 ".iol", JOB_KEY_DIGITS, log->processes.items[0].row.job);
}

const char *destination_name(const struct destination *destination, text_store *texts,
                             const struct log *log)
{
    struct participants participants;
    participants_build(&participants, log, ALL_STEPS);
    const char *program = portable_name(
        texts, participants.main ? base_name(participants.main->program.text) : "job", "+_.-");
    const char *fields = fields_of(destination);
    const char *dated = fields ? fields + undated_length(fields) : "";
    const char *date = "%Y%m%d-%H%M%S";
    const char *name = format_in(
        texts, "%s%.63s-%s%s", expand(texts, dated, strlen(dated), participants.started),
        program + strspn(program, ".-"), expand(texts, date, strlen(date), participants.started),
        destination_ending(texts, log));
    participants_free(&participants);
    return name;
}

static void let_group_read(int fd, gid_t group)
{
    struct stat status;
    if (group == NO_GROUP || fstat(fd, &status) != 0)
        return;
    if (status.st_gid != group && fchown(fd, (uid_t)-1, group) != 0)
        return;
    fchmod(fd, 0640);
}

bool destination_draft(struct output *output, const struct destination *destination,
                       const char *temporary, const char *path, byte_array bytes,
                       struct error *error)
{
    if (!make_directories(destination, path, (size_t)(base_name(temporary) - temporary), error))
        return false;
    if (!output_open_by(output, path, temporary, OUTPUT_PRIVATE, error))
        return FAIL(error, "cannot write the log %s: %s", path, strerror(errno));
    if (output->is_new)
        let_group_read(fileno(output->stream), group_of(destination));
    fwrite(bytes.items, 1, bytes.count, output->stream);
    return output_close(output, error);
}

/* Whether the job certainly moved less than so many bytes of data. It is false for a job that used
 * MPI or an upper layer, or whose I/O may not all have been seen. */
static bool moved_less_than(const struct log *log, uint64_t bytes)
{
    struct profile profile;
    uint64_t moved = 0;
    profile_build_whole(&profile, log, BATCHES_SUMMED);
    EACH(file, profile.files) {
        const struct file_totals *posix = &file->posix;
        if (file->role != ROLE_DATA && !file_pools_data(file))
            continue;
        moved = known_sum(moved, known_sum(posix->bytes[READING], posix->bytes[WRITING]));
        if ((file->touched & UPPER_LAYERS) || (file->row.flags & FILE_BYPASSED))
            moved = UNKNOWN;
    }
    for (size_t i = 0; i < log->processes.count; i++) {
        const struct process_row *process = &log->processes.items[i].row;
        if (profile.processes[i].blocked ||
            (process->flags &
             (PROCESS_MPI_STARTED | PROCESS_LOST_CALLS | PROCESS_SANDBOXED | PROCESS_IO_URING)))
            moved = UNKNOWN;
    }
    profile_free(&profile);
    return moved < bytes;
}

bool destination_skips(const struct destination *destination, const struct log *log,
                       bool were_others_skipped)
{
    const char *names = setting(destination, "IOLEDGER_SKIP");
    const char *size = setting(destination, "IOLEDGER_SKIP_BELOW");
    uint64_t least = 0;
    bool has_size = size && parse_size(size, &least);
    if (!has_size && !names)
        return false;
    /* Whoever calls `ioledger run` has asked for a log. */
    EACH(process, log->processes) {
        if (process->row.flags & PROCESS_WRAPPER)
            return false;
    }
    struct participants participants;
    participants_build(&participants, log, ALL_STEPS);
    bool is_all_there = !participants.missing_count || were_others_skipped;
    bool is_named = names && participants.main &&
                    matches_any(names, ',', base_name(participants.main->program.text));
    participants_free(&participants);
    if (!is_all_there)
        return false;
    if (is_named)
        return true;
    return least && moved_less_than(log, least);
}

/* Root passes every test of permission, even for /proc, and so has to try making something. */
static bool may_write_in(text_store *texts, const char *directory)
{
    if (geteuid() != 0)
        return access(directory, W_OK | X_OK) == 0;
    const char *probe = format_in(texts, "%s.ioledger-%016" PRIx64 ".tmp", directory,
                                  hash_pair(sys_clock(CLOCK_REALTIME), (uint64_t)getpid()));
    int fd = open(probe, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    close(fd);
    return unlink(probe) == 0;
}

bool destination_is_writable(const struct destination *destination, struct error *error)
{
    LOCAL_TEXTS(texts);
    const char *target = destination->target;
    bool is_directory = destination_is_directory(destination);
    struct stat status;
    if (!is_directory && descriptor_named(target) >= 0) {
        int flags = fcntl(descriptor_named(target), F_GETFL);
        if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
            return FAIL(error, "cannot write the log %s: it is not open for writing", target);
        return true;
    }
    if (!is_directory) {
        bool exists = stat(target, &status) == 0;
        if (!exists && errno != ENOENT)
            return FAIL(error, "cannot write the log %s: %s", target, strerror(errno));
        if (exists && S_ISDIR(status.st_mode))
            return FAIL(error, "cannot write the log %s: %s", target, strerror(EISDIR));
        /* A device or a FIFO is written in place, so its directory does not matter. */
        if (exists && !S_ISREG(status.st_mode)) {
            if (access(target, W_OK) != 0)
                return FAIL(error, "cannot write the log %s: %s", target, strerror(errno));
            return true;
        }
    }
    const char *base = destination_base(destination, texts, error);
    if (!base)
        return false;
    if (may_write_in(texts, base))
        return true;
    if (is_directory)
        return FAIL(error, "cannot write the log in %s: %s", base, strerror(errno));
    return FAIL(error, "cannot write the log %s: %s", target, strerror(errno));
}

void destination_save(const struct destination *destination, const char *job_directory)
{
    LOCAL_TEXTS(texts);
    struct output output;
    struct error error;
    if (!output_open(&output, format_in(texts, "%s/" JOB_DESTINATION, job_directory),
                     OUTPUT_PRIVATE, &error))
        return;
    fwrite(destination->target, 1, strlen(destination->target) + 1, output.stream);
    for (char *const *entry = destination->settings; entry && *entry; entry++) {
        if (is_collector_setting(*entry))
            fwrite(*entry, 1, strlen(*entry) + 1, output.stream);
    }
    output_commit(&output, &error);
}

bool destination_load(struct destination *destination, text_store *texts, const char *job_directory)
{
    enum {
        LARGEST = 1 << 20
    };
    byte_array bytes = {0};
    ARRAY(char *) entries = {0};
    const char *path = format_in(texts, "%s/" JOB_DESTINATION, job_directory);
    bool is_read = read_whole_file(path, LARGEST, &bytes, &(struct error){{0}});
    char *text = (char *)keep_text(texts, (char *)bytes.items);
    if (!is_read || !bytes.count || text[0] != '/')
        return false;
    for (size_t at = strlen(text) + 1; at < bytes.count; at += strlen(text + at) + 1)
        APPEND(entries, text + at);
    APPEND(entries, NULL);
    *destination =
        (struct destination){text, (char *const *)keep_text(texts, (char *)entries.items)};
    return true;
}
