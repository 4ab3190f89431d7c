#include "job/job.h"

#include "base/sys.h"
#include "base/text.h"
#include "job/ancestors.h"
#include "records/rows.h"

#include <sys/utsname.h>
#include <unistd.h>

enum {
    /* Slurm gives the batch script and the interactive shell step ids above this. */
    SLURM_LAST_REAL_STEP = 0x7fffffff,
};

static bool number_in(char *const *environment, const char *name, uint64_t *number)
{
    const char *value = name ? environment_value(environment, name) : NULL;
    return value && parse_number(value, number);
}

static bool is_slurm_step(char *const *environment)
{
    uint64_t step = 0;
    return number_in(environment, "SLURM_STEP_ID", &step) && step <= SLURM_LAST_REAL_STEP;
}

struct rank rank_from(char *const *environment)
{
    /* Slurm's come last: they are also set for the daemons that the others start through it. */
    static const struct {
        const char *rank, *ranks, *local_ranks;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
        {"PMI_ID", NULL, "MPI_LOCALNRANKS"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        struct rank found = {0};
        if (!number_in(environment, launchers[i].rank, &found.rank) || found.rank >= MOST_RANKS ||
            (!launchers[i].local_ranks && !is_slurm_step(environment)))
            continue;
        number_in(environment, launchers[i].local_ranks, &found.local_ranks);
        if (!number_in(environment, launchers[i].ranks, &found.ranks) ||
            found.ranks <= found.rank || found.ranks > MOST_RANKS)
            found.ranks = found.rank + 1;
        return found;
    }
    return (struct rank){0};
}

bool is_launcher(const char *program)
{
    return matches_any("mpiexec mpiexec.* mpirun mpirun.* mpirun_rsh mpispawn hydra_pmi_proxy "
                       "hydra_bstrap_pr* pmi_proxy orterun orted prterun prte prted srun aprun "
                       "jsrun palsd",
                       ' ', base_name(program));
}

static void make_absolute(struct text *path, const char *name)
{
    char directory[JOB_PATH_SIZE] = "";
    if (name[0] != '/' && SYS(getcwd, directory, sizeof directory) > 2)
        TEXT_ADD(path, directory);
    TEXT_ADD(path, name[0] == '/' ? "" : "/", name);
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
    for (directories = directories ? directories : "/bin:/usr/bin";; directories++) {
        size_t length = strcspn(directories, ":");
        struct text text = text_in(path, capacity);
        if (name[0] != '/' && directories[0] != '/')
            make_absolute(&text, "");
        text_add_bytes(&text, directories, length);
        TEXT_ADD(&text, length ? "/" : "", starts_with(name, "./") ? name + 2 : name);
        directories += length;
        if (is_runnable(path) || !*directories)
            return is_runnable(path);
    }
}

void job_describe(struct job *job, char *const *environment, const char *log)
{
    struct utsname system = {0};
    SYS(uname, &system);
    struct text host = TEXT_IN(job->host);
    TEXT_ADD(&host, system.nodename);
    job->rank = rank_from(environment);

    const char *log_directory = environment_value(environment, "IOLEDGER_LOG_DIR");
    log = log ? log : environment_value(environment, "IOLEDGER_LOG");
    struct text path = TEXT_IN(job->log);
    make_absolute(&path, log ? log : log_directory ? log_directory : "");
    if (!log && !ends_with(job->log, "/"))
        TEXT_ADD(&path, "/");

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
    /* A process may run several commands in turn, each with a log of its own. */
    job->key =
        hash_text(hash, ends_with(job->log, "/") ? "" : job->log) >> (64 - 4 * JOB_KEY_DIGITS);
}

bool job_key_from_run(struct job *job, char *const *environment)
{
    job->is_watched = environment_value(environment, "IOLEDGER_WATCHED") != NULL;
    return number_in(environment, "IOLEDGER_JOB", &job->key);
}

/* No other process on any host has the same. */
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

/* Hydra puts no job id in the environment, but its proxies all call home to the same port. */
static uint64_t hash_control_port(uint64_t proxy)
{
    char arguments[2048];
    size_t size = ancestor_read_file(proxy, "cmdline", arguments, sizeof arguments);
    uint64_t hash = 0;
    for (size_t at = 0; at < size;) {
        const char *option = arguments + at;
        at += strlen(option) + 1;
        if (at < size && matches_any("--control-port --upstream-host --upstream-port", ' ', option))
            hash = hash_text(hash, arguments + at);
    }
    return hash;
}

static uint64_t hash_variables(char *const *environment, const char *first, const char *second)
{
    const char *value = environment_value(environment, first);
    const char *more = environment_value(environment, second);
    return value ? hash_text(hash_text(0, value), more ? more : "") : 0;
}

bool job_key_from_launcher(struct job *job, char *const *environment)
{
    if (job->rank.ranks < 2 && !job->rank.local_ranks)
        return false;
    struct ancestor launcher = {0};
    bool has_launcher = find_launcher(&launcher);
    uint64_t hash = 0;
    if (has_launcher && job->rank.local_ranks == job->rank.ranks &&
        environment_value(environment, "PMI_ID") == NULL)
        hash = identity_of(job, &launcher);
    job->may_recur = !hash;
    if (!hash && has_launcher)
        hash = hash_control_port(launcher.pid);
    if (!hash)
        hash = hash_variables(environment, "PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri");
    if (!hash)
        hash = hash_variables(environment, "SLURM_JOB_ID", "SLURM_STEP_ID");
    if (!hash)
        hash = hash_variables(environment, "PALS_APID", "ALPS_APP_ID");
    set_key(job, hash);
    job->may_recur &= hash != 0;
    return hash != 0;
}

static void name_directory(struct job *job, unsigned place)
{
    job_user_directory(job, place, job->directory, sizeof job->directory);
    struct text path = {job->directory, sizeof job->directory, strlen(job->directory), false};
    TEXT_ADD(&path, "/");
    text_add_hex(&path, job->key, JOB_KEY_DIGITS);
    TEXT_ADD(&path, "@", job->host);
}

static bool is_running_here(struct job *job)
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
        if (is_running_here(job))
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

int job_make_directory(struct job *job, unsigned place)
{
    job_user_directory(job, place, job->directory, sizeof job->directory);
    struct stat status = {0};
    long result = SYS(newfstatat, AT_FDCWD, job->directory, &status, AT_SYMLINK_NOFOLLOW);
    if (result == -ENOENT) {
        result = SYS(mkdirat, AT_FDCWD, job->directory, 0700);
        if (result == 0 || result == -EEXIST)
            result = SYS(newfstatat, AT_FDCWD, job->directory, &status, AT_SYMLINK_NOFOLLOW);
    }
    if (result < 0)
        return (int)result;
    if (!S_ISDIR(status.st_mode) || status.st_uid != SYS(geteuid) || (status.st_mode & 077))
        return -EPERM;

    name_directory(job, place);
    result = SYS(mkdirat, AT_FDCWD, job->directory, 0700);
    return result == 0 ? 1 : result == -EEXIST ? 0 : (int)result;
}
