/* Which job a process belongs to, and where that job's spools are kept on this host.
 *
 * The processes of a job never communicate through the profiler, yet they must all add to one log.
 * So each works out the same number, the job's key, from its environment and from /proc. The key
 * names the job's directory on each host:
 *
 *   PLACE/ioledger-UID/KEY[@STEP]@HOST/
 *
 * PLACE is the first of the spool locations that works, and STEP is there only under Slurm.
 *
 * This code runs inside the application, so it uses neither libc's I/O nor malloc. */
#ifndef IOLEDGER_JOB_JOB_H
#define IOLEDGER_JOB_JOB_H

#include "base/text.h"
#include "job/launchers.h"

#include <stddef.h>

enum {
    JOB_PATH_SIZE = 1024,
    JOB_LOG_SIZE = 4096 - 256, /* leaves room in a path for the names that we put there */
    JOB_PLACES = 4,            /* IOLEDGER_SPOOL_DIR, /dev/shm, TMPDIR, /tmp */
    JOB_KEY_DIGITS = 12,
};

/* The names of the files in a job's directory, besides the spools and the parts. */
#define JOB_SOCKET "collector"        /* the socket for exiting processes */
#define JOB_NOTIFICATIONS "notices"   /* the socket for notifications */
#define JOB_DESTINATION "destination" /* where the log goes, for recovery */
#define JOB_TASKS_ENDED "tasks-ended" /* exists once Slurm's tasks on this host have ended */
#define JOB_PROCESS_LIST "roll"       /* see reduce/process_list.h */

/* With the host's name after it: the directory of plans, beside the jobs' directories. */
#define JOB_PLANS "plans."

struct job {
    uint64_t key;
    struct rank rank;
    bool may_recur;  /* the key comes from a port or a job number, which can be used again */
    bool is_watched; /* an `ioledger run` outside the launcher will finish the log */
    bool is_launched_by_slurm; /* the process has the rank of a task of srun */
    uint32_t step_tag;         /* under Slurm; each step has its own directory and collector */
    char *const *environment;
    char host[65];
    char log[JOB_LOG_SIZE]; /* absolute; a directory if it ends in '/'; empty if it does not fit */
    char places[JOB_PLACES][JOB_PATH_SIZE / 2];
    char directory[JOB_PATH_SIZE]; /* set once the job's directory has been found or made */
    /* Called when a new directory has its first spool. May be NULL. */
    void (*start_collector)(const struct job *job);
};

/* Finds a program as execvp() would, and makes its path absolute. False if there is none. */
bool find_program(const char *name, char *const *environment, char *path, size_t capacity);

/* Fills in `job` from the environment and the host, except for the key. `log` overrides the
 * environment's choice of a log, unless it is NULL. */
void job_describe(struct job *job, char *const *environment, const char *log);

/* Takes the key that an enclosing `ioledger run` has put in the environment. False if there is
 * none. */
bool job_key_from_run(struct job *job, char *const *environment);

/* Derives the key from the launch that this process is a rank of. False if it is no rank of a
 * parallel launch, or nothing identifies the launch. */
bool job_key_from_launcher(struct job *job);

/* Takes the key of the nearest ancestor that has a job's directory, or else starts a job with this
 * process. False if the process has no rank and the search meets a launcher first. */
bool job_key_from_ancestors(struct job *job);

/* Makes a key that no other job has. */
void job_key_anew(struct job *job);

/* Sets `path` to the directory that holds this user's jobs in one of the spool locations. The path
 * is empty if that location is unset. */
void job_user_directory(const struct job *job, unsigned place, char *path, size_t capacity);

/* Sets `paths[place]` as job_user_directory() does. False if an earlier element of `paths` is the
 * same directory, so that a loop over the locations visits each directory once. */
bool job_distinct_directory(const struct job *job, unsigned place,
                            char paths[JOB_PLACES][JOB_PATH_SIZE]);

/* Sets `path` to the user's directory in the first spool location where it exists, or can be made,
 * private to the user. False if there is none. */
bool job_find_user_directory(const struct job *job, char path[JOB_PATH_SIZE]);

/* Appends what follows the key in the name of the job's directory. */
void job_add_directory_ending(const struct job *job, struct text *name);

/* Looks for the job's directory on this host. If it is there, sets `job->directory` and returns
 * true. */
bool job_find_directory(struct job *job);

/* Makes the job's directory in one of the spool locations, and sets `job->directory`. Returns 1 if
 * it made the directory, 0 if that was already there, or a negative error number. The directory is
 * private to the user, and no symbolic link is followed into it. */
int job_make_directory(struct job *job, unsigned place);

#endif
