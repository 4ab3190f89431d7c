#include "job/job.h"

#include "base/sys.h"
#include "base/text.h"
#include "job/ancestors.h"
#include "job/schedulers.h"

#include <sys/utsname.h>
#include <unistd.h>

/* Sets `path` to `name`, behind the working directory if `name` is relative. Marks the path as
 * truncated if the working directory cannot be had or does not fit. */
static void make_absolute(struct text *path, const char *name)
{
    long size = name[0] == '/' ? 1 : SYS(getcwd, path->chars, path->capacity);
    path->length = size > 2 ? (size_t)size - 1 : 0;
    path->chars[path->length] = '\0';
    TEXT_ADD(path, name[0] == '/' ? "" : "/", name);
    path->truncated |= size < 0;
}

static bool is_runnable(const char *path)
{
    struct stat status = {0};
    return SYS(faccessat, AT_FDCWD, path, X_OK) == 0 &&
           SYS(newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode);
}

bool find_program(const char *name, char *const *environment, char *path, size_t capacity)
{
    const char *directories = strchr(name, '/') ? "" : environment_value(environment, "PATH");
    if (!directories)
        directories = "/bin:/usr/bin";
    for (;; directories++) {
        size_t length = strcspn(directories, ":");
        struct text text = text_in(path, capacity);
        if (name[0] != '/' && directories[0] != '/')
            make_absolute(&text, "");
        text_add_bytes(&text, directories, length);
        TEXT_ADD(&text, length ? "/" : "", starts_with(name, "./") ? name + 2 : name);
        directories += length;
        if (is_runnable(path))
            return true;
        if (!*directories)
            return false;
    }
}

/* The directory, or the pattern for one, of a log that has a default name. "" is the working
 * directory. */
static const char *log_directory_from(char *const *environment)
{
    const char *directory = environment_value(environment, "IOLEDGER_LOG_DIR");
    if (!directory)
        directory = environment_value(environment, "IOLEDGER_LOG_PATTERN");
    return directory ? directory : "";
}

void job_describe(struct job *job, char *const *environment, const char *log)
{
    struct utsname system = {0};
    SYS(uname, &system);
    struct text host = TEXT_IN(job->host);
    TEXT_ADD(&host, system.nodename);
    job->rank = rank_from(environment, true);
    job->step_tag = slurm_step_tag(environment);
    const char *task = environment_value(environment, "SLURM_PROCID");
    const char *tasks = environment_value(environment, "SLURM_STEP_NUM_TASKS");
    job->is_launched_by_slurm = is_slurm_step(environment) && task && tasks &&
                                number_after(task, "") == job->rank.rank &&
                                number_after(tasks, "") == job->rank.ranks;
    job->environment = environment;

    if (!log)
        log = environment_value(environment, "IOLEDGER_LOG");
    struct text path = TEXT_IN(job->log);
    make_absolute(&path, log ? log : log_directory_from(environment));
    if (!log && !ends_with(job->log, "/"))
        TEXT_ADD(&path, "/");
    if (path.truncated)
        job->log[0] = '\0';

    const char *places[JOB_PLACES] = {environment_value(environment, "IOLEDGER_SPOOL_DIR"),
                                      "/dev/shm", environment_value(environment, "TMPDIR"), "/tmp"};
    for (size_t i = 0; i < JOB_PLACES; i++) {
        struct text place = TEXT_IN(job->places[i]);
        if (places[i])
            make_absolute(&place, places[i]);
        if (place.truncated)
            job->places[i][0] = '\0';
    }
}

static void set_key(struct job *job, uint64_t hash)
{
    /* A job that is requeued keeps its id, so the number of restarts goes into the key. */
    const char *restarts = submission_from(job->environment).restarts;
    if (restarts)
        hash = hash_text(hash, restarts);
    /* A process may run several commands in turn, each with a log of its own. */
    job->key =
        hash_text(hash, ends_with(job->log, "/") ? "" : job->log) >> (64 - 4 * JOB_KEY_DIGITS);
}

bool job_key_from_run(struct job *job, char *const *environment)
{
    job->is_watched = environment_value(environment, "IOLEDGER_WATCHED") != NULL;
    const char *key = environment_value(environment, "IOLEDGER_JOB");
    if (!key)
        return false;
    return parse_number(key, &job->key) != NULL;
}

/* Returns a hash that no other process on any host has. */
static uint64_t identity_of(const struct job *job, const struct ancestor *process)
{
    return hash_text(hash_pair(process->pid, process->born), job->host);
}

static bool find_launcher(struct ancestor *launcher)
{
    uint64_t pid = (uint64_t)SYS(getppid);
    for (int depth = 0; depth < MOST_ANCESTORS && ancestor_read(pid, launcher); depth++) {
        if (is_launcher(launcher->name))
            return true;
        pid = launcher->parent;
    }
    return false;
}

bool job_key_from_launcher(struct job *job)
{
    const struct rank *rank = &job->rank;
    if (rank->ranks < 2 && !rank->local_ranks && !rank->is_size_guessed)
        return false;
    struct ancestor launcher;
    bool is_all_here = !rank->is_size_guessed && rank->local_ranks == rank->ranks;
    /* On a single host, the launcher's own process gives a key that no later job can get. */
    if (is_all_here && find_launcher(&launcher)) {
        set_key(job, identity_of(job, &launcher));
        job->may_recur = false;
        return true;
    }
    set_key(job, rank->launch);
    job->may_recur = rank->launch != 0;
    return rank->launch != 0;
}

void job_add_directory_ending(const struct job *job, struct text *name)
{
    if (job->step_tag) {
        TEXT_ADD(name, "@");
        text_add_hex(name, job->step_tag, 2 * sizeof job->step_tag);
    }
    TEXT_ADD(name, "@", job->host);
}

static void name_directory(struct job *job, unsigned place)
{
    job_user_directory(job, place, job->directory, sizeof job->directory);
    struct text path = {job->directory, sizeof job->directory, strlen(job->directory), false};
    TEXT_ADD(&path, "/");
    text_add_hex(&path, job->key, JOB_KEY_DIGITS);
    job_add_directory_ending(job, &path);
}

bool job_find_directory(struct job *job)
{
    for (unsigned place = 0; place < JOB_PLACES; place++) {
        name_directory(job, place);
        if (job->places[place][0] && SYS(faccessat, AT_FDCWD, job->directory, F_OK) == 0)
            return true;
    }
    return false;
}

bool job_key_from_ancestors(struct job *job)
{
    struct ancestor ancestor;
    uint64_t self = (uint64_t)SYS(getpid);
    uint64_t pid = self;
    for (int depth = 0; depth < MOST_ANCESTORS && ancestor_read(pid, &ancestor); depth++) {
        if (is_launcher(ancestor.name) && !job->rank.ranks)
            return false;
        set_key(job, identity_of(job, &ancestor));
        if (job_find_directory(job))
            return true;
        pid = ancestor.parent;
    }
    if (ancestor_read(self, &ancestor))
        set_key(job, identity_of(job, &ancestor));
    else
        job_key_anew(job);
    return true;
}

void job_key_anew(struct job *job)
{
    set_key(job, hash_text(hash_pair(sys_clock(CLOCK_REALTIME), (uint64_t)SYS(getpid)), job->host));
}

void job_user_directory(const struct job *job, unsigned place, char *path, size_t capacity)
{
    struct text text = text_in(path, capacity);
    if (job->places[place][0]) {
        TEXT_ADD(&text, job->places[place], "/ioledger-");
        text_add_number(&text, (uint64_t)SYS(geteuid));
    }
}

bool job_distinct_directory(const struct job *job, unsigned place,
                            char paths[JOB_PLACES][JOB_PATH_SIZE])
{
    job_user_directory(job, place, paths[place], sizeof paths[place]);
    for (unsigned earlier = 0; earlier < place; earlier++) {
        if (same_text(paths[earlier], paths[place]))
            return false;
    }
    return true;
}

/* Returns 0 or a negative error number. The spool locations are open to all, so what is already
 * there is refused unless it is a directory that only this user can enter. */
static int make_user_directory(const struct job *job, unsigned place, char path[JOB_PATH_SIZE])
{
    job_user_directory(job, place, path, JOB_PATH_SIZE);
    if (!path[0])
        return -ENOENT;
    struct stat status = {0};
    long result = SYS(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
    if (result == -ENOENT) {
        result = SYS(mkdirat, AT_FDCWD, path, 0700);
        if (result == 0 || result == -EEXIST)
            result = SYS(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
    }
    if (result < 0)
        return (int)result;
    if (!S_ISDIR(status.st_mode) || !is_users_alone(&status))
        return -EPERM;
    return 0;
}

bool job_find_user_directory(const struct job *job, char path[JOB_PATH_SIZE])
{
    for (unsigned place = 0; place < JOB_PLACES; place++) {
        if (make_user_directory(job, place, path) == 0)
            return true;
    }
    return false;
}

int job_make_directory(struct job *job, unsigned place)
{
    long result = make_user_directory(job, place, job->directory);
    if (result < 0)
        return (int)result;
    name_directory(job, place);
    result = SYS(mkdirat, AT_FDCWD, job->directory, 0700);
    if (result == 0)
        return 1;
    if (result == -EEXIST)
        return 0;
    return (int)result;
}
