#include "sampler/sampler.h"

#include "base/sys.h"
#include "base/text.h"
#include "sampler/sample_sums.h"

#include <dirent.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECOND (NANOSECONDS / 1000)

enum {
    /* These are in milliseconds. A process is sampled once it has had BUSY_PROCESS on a processor,
     * and then each of its threads that has had BUSY_THREAD. */
    BUSY_PROCESS = 30,
    BUSY_THREAD = 2,
    SHORTEST_PAUSE = 25,
    LONGEST_PAUSE = 1000,

    /* Looking for new processes and threads takes at most this small a part of the sampler's time.
     */
    PAUSE_OVER_SEARCH = 200,
    /* Rings are charged to the user's locked memory, of which the program must not run short. */
    LOCKED_LIMIT_OVER_RINGS = 8,
};

struct entry {
    struct watched process;
    bool is_listed; /* its spool was in the directory at the last look */
    bool is_over;   /* it has ended, or cannot be sampled */
    struct sample_sums sums;
};

struct sampler {
    const char *directory;
    uint64_t first_pause; /* of the thread, in nanoseconds */
    /* The collector reads `obstacle`, the list of entries, and their paths and sums. The lock
     * is held only while those change. */
    pthread_mutex_t lock;
    enum sampling obstacle; /* why no process is sampled; SAMPLING_DONE if they are */
    ARRAY(struct entry *) entries;

    struct code_files files;
    size_t events;
    size_t most_events;
    bool has_probed;
};

static void set_sampling(struct sampler *sampler, enum sampling *place, enum sampling sampling)
{
    pthread_mutex_lock(&sampler->lock);
    *place = sampling;
    pthread_mutex_unlock(&sampler->lock);
}

/* A seccomp filter may kill whoever makes these calls. If there is one, a child tries them. */
static bool survives_the_calls(void)
{
    if (prctl(PR_GET_SECCOMP) == 0)
        return true;
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_DUMPABLE, 0);
        SYS(perf_event_open, NULL, 0, -1, -1, 0);
        SYS(process_vm_readv, 0, NULL, 0, NULL, 0, 0);
        _exit(0);
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static uint64_t period_for(const struct sampler *sampler, const struct watched_thread *thread)
{
    return pace_period(&thread->pace, thread->samples, sampler->events);
}

static void adjust_period(const struct sampler *sampler, struct watched_thread *thread)
{
    thread->longest_period = GREATER(thread->longest_period, thread->event.period);
    event_set_period(&thread->event, period_for(sampler, thread));
}

static void close_entry(struct sampler *sampler, struct entry *entry)
{
    EACH(thread, entry->process.threads)
        sampler->events -= thread->event.ring != NULL;
    watched_close(&entry->process);
    entry->is_over = true;
}

/* The process id in a spool's name may be of another namespace, or have been reused. It is the
 * right process if it has the spool mapped. */
static bool open_process(struct watched *process)
{
    return !spool_is_uninitialised(process->spool_path) && watched_find_rows(process) &&
           !(process->spool.process.flags & PROCESS_LAUNCHER) &&
           !is_compressor(process->spool.process.program.text) &&
           address_space_read(&process->space, base_name(process->spool_path));
}

/* Returns what to record of the process, or SAMPLING_TOO_SHORT if the thread has just ended. */
static enum sampling begin_thread(struct sampler *sampler, struct watched *process, uint64_t id,
                                  struct thread_totals totals)
{
    if (!sampler->has_probed && !survives_the_calls())
        set_sampling(sampler, &sampler->obstacle, SAMPLING_FORBIDDEN);
    sampler->has_probed = true;
    if (sampler->obstacle != SAMPLING_DONE)
        return sampler->obstacle;
    if (!address_space_has_names(&process->space, &sampler->files))
        return SAMPLING_NO_SYMBOLS;
    if (sampler->events >= sampler->most_events)
        return SAMPLING_NO_MEMORY;

    struct watched_thread thread = {id, .pace = pace_begin(totals)};
    int error = event_open(&thread.event, id, period_for(sampler, &thread));
    if (error == ESRCH)
        return SAMPLING_TOO_SHORT;
    if (error)
        return error == ENOMEM || error == EMFILE ? SAMPLING_NO_MEMORY : SAMPLING_FORBIDDEN;
    sampler->events++;
    APPEND(process->threads, thread);
    watched_find_rows(process);
    watched_begin(process, &process->threads.items[process->threads.count - 1]);
    return SAMPLING_DONE;
}

static struct watched_thread *thread_with_id(const struct watched *process, uint64_t id)
{
    EACH(thread, process->threads) {
        if (thread->id == id)
            return thread;
    }
    return NULL;
}

/* The kernel's line has the nanoseconds on a processor, those of waiting for one, and the turns on
 * one. Without it, every thread counts as busy. */
static struct thread_totals totals_of(const struct watched *process, uint64_t id)
{
    LOCAL_TEXTS(texts);
    char line[80];
    struct thread_totals totals = {sys_clock(CLOCK_MONOTONIC), BUSY_THREAD * MILLISECOND};
    if (sys_read_file(format_in(texts, "/proc/%" PRIu64 "/task/%" PRIu64 "/schedstat",
                                process->space.pid, id),
                      line, sizeof line) &&
        strchr(line, ' ')) {
        totals.cpu = number_after(line, "");
        totals.switches = number_after(strrchr(line, ' '), " ");
    }
    return totals;
}

static void find_threads(struct sampler *sampler, struct entry *entry)
{
    LOCAL_TEXTS(texts);
    struct watched *process = &entry->process;
    DIR *tasks = opendir(format_in(texts, "/proc/%" PRIu64 "/task", process->space.pid));
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        uint64_t id = number_after(task->d_name, "");
        if (!id)
            continue;
        struct thread_totals totals = totals_of(process, id);
        struct watched_thread *known = thread_with_id(process, id);
        if (known && known->event.ring) {
            pace_update(&known->pace, totals);
            adjust_period(sampler, known);
        }
        if (known || totals.cpu < BUSY_THREAD * MILLISECOND)
            continue;
        /* A process counts as sampled from its first sampled thread on. */
        bool has_sampled_thread = process->threads.count;
        enum sampling outcome = begin_thread(sampler, process, id, totals);
        if (!has_sampled_thread)
            set_sampling(sampler, &entry->sums.results.sampling, outcome);
    }
    if (tasks)
        closedir(tasks);
}

static void look_at(struct sampler *sampler, struct entry *entry)
{
    struct watched *process = &entry->process;
    clockid_t clock = 0;
    bool exists = clock_getcpuclockid((pid_t)process->space.pid, &clock) == 0;
    uint64_t cpu = exists ? sys_clock(clock) : 0;
    if (exists && (cpu < BUSY_PROCESS * MILLISECOND || cpu == process->cpu))
        return;
    process->cpu = cpu;
    bool is_open = process->spool.bytes ? watched_find_rows(process) : open_process(process);
    if (exists && is_open && process->spool.is_alive)
        find_threads(sampler, entry);
    else if (!spool_is_uninitialised(process->spool_path))
        close_entry(sampler, entry);
    if (entry->sums.results.sampling == SAMPLING_FORBIDDEN)
        close_entry(sampler, entry);
}

static void add_entry(struct sampler *sampler, const char *name)
{
    struct entry *entry = allocate(1, sizeof *entry);
    entry->process.spool_path = format_text("%s/%s", sampler->directory, name);
    entry->process.space.pid = entry->process.python.pid = number_after(name, "");
    entry->sums.results.sampling = SAMPLING_TOO_SHORT;
    entry->is_listed = true;
    pthread_mutex_lock(&sampler->lock);
    APPEND(sampler->entries, entry);
    pthread_mutex_unlock(&sampler->lock);
}

/* A spool is removed after it has been harvested, so its results are no longer needed. */
static void drop_entry(struct sampler *sampler, size_t index)
{
    struct entry *entry = sampler->entries.items[index];
    pthread_mutex_lock(&sampler->lock);
    sampler->entries.items[index] = sampler->entries.items[--sampler->entries.count];
    pthread_mutex_unlock(&sampler->lock);
    close_entry(sampler, entry);
    free((char *)entry->process.spool_path);
    sample_sums_free(&entry->sums);
    free(entry);
}

static void find_processes(struct sampler *sampler)
{
    DIR *spools = opendir(sampler->directory);
    if (!spools)
        return;
    struct map known = {0};
    for (size_t i = 0; i < sampler->entries.count; i++) {
        map_intern(&known, 0, base_name(sampler->entries.items[i]->process.spool_path), i);
        sampler->entries.items[i]->is_listed = false;
    }
    for (const struct dirent *spool; (spool = readdir(spools));) {
        size_t index = map_get(&known, 0, spool->d_name);
        if (index != MAP_ABSENT)
            sampler->entries.items[index]->is_listed = true;
        else if (ends_with(spool->d_name, SPOOL_SUFFIX))
            add_entry(sampler, spool->d_name);
    }
    closedir(spools);
    map_free(&known);

    for (size_t i = sampler->entries.count; i-- > 0;) {
        if (!sampler->entries.items[i]->is_listed)
            drop_entry(sampler, i);
        else if (!sampler->entries.items[i]->is_over)
            look_at(sampler, sampler->entries.items[i]);
    }
}

static void take_samples(struct sampler *sampler, struct entry *entry,
                         struct watched_thread *thread, bool has_ended)
{
    static struct sample sample;
    struct observation seen;
    while (event_next(&thread->event, &sample)) {
        if (!watched_observe(&entry->process, thread, &sampler->files, &sample, &seen))
            continue;
        pthread_mutex_lock(&sampler->lock);
        if (entry->process.python.is_forbidden)
            entry->sums.results.sampling = SAMPLING_WITHOUT_PYTHON;
        sample_sums_add(&entry->sums, seen, thread->id == entry->process.space.pid);
        pthread_mutex_unlock(&sampler->lock);
    }
    if (has_ended) {
        event_close(&thread->event);
        sampler->events--;
    } else {
        adjust_period(sampler, thread);
    }
}

/* Takes samples as they come, until the given time. */
static void sample_until(struct sampler *sampler, uint64_t end)
{
    struct source {
        struct entry *entry;
        struct watched_thread *thread;
    };
    ARRAY(struct source) sources = {0};
    ARRAY(struct pollfd) events = {0};
    EACH(entry, sampler->entries) {
        EACH(thread, (*entry)->process.threads) {
            if (!thread->event.ring)
                continue;
            APPEND(sources, (struct source){*entry, thread});
            APPEND(events, (struct pollfd){thread->event.fd, POLLIN});
        }
    }
    for (uint64_t now; (now = sys_clock(CLOCK_MONOTONIC)) < end;) {
        poll(events.items, events.count, (int)((end - now) / MILLISECOND) + 1);
        for (size_t i = 0; i < events.count; i++) {
            struct pollfd *event = &events.items[i];
            bool has_ended = event->revents & ~POLLIN;
            if (event->revents)
                take_samples(sampler, sources.items[i].entry, sources.items[i].thread, has_ended);
            if (has_ended)
                event->fd = -1;
        }
    }
    free(sources.items);
    free(events.items);
}

static void sample_for_ever(void *data)
{
    struct sampler *sampler = data;
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    uint64_t spent_before = 0;
    for (uint64_t pause = sampler->first_pause; sampler->obstacle == SAMPLING_DONE;) {
        sample_until(sampler, sys_clock(CLOCK_MONOTONIC) + pause);
        uint64_t before = sys_clock(CLOCK_THREAD_CPUTIME_ID);
        find_processes(sampler);

        /* A search that opens a process is expensive once, and says nothing of the next. */
        uint64_t spent = sys_clock(CLOCK_THREAD_CPUTIME_ID) - before;
        uint64_t cost = LESSER(spent, spent_before);
        spent_before = spent;
        uint64_t by_age =
            LESSER((sys_clock(CLOCK_MONOTONIC) - start) / 16, LONGEST_PAUSE * MILLISECOND);
        pause = GREATER(SHORTEST_PAUSE * MILLISECOND, GREATER(by_age, cost * PAUSE_OVER_SEARCH));
    }
}

/* Where the sampler's thread goes after a fault. NULL in every other thread. */
static _Thread_local sigjmp_buf *way_out;

/* A library that is mapped here may be cut short by whoever replaces it in place. The fault that
 * follows must end only the sampling, and not the collector. */
static void leave_on_fault(int number)
{
    if (way_out)
        siglongjmp(*way_out, 1);
    signal(number, SIG_DFL);
    raise(number);
}

static void *run_thread(void *data)
{
    struct sampler *sampler = data;
    sigjmp_buf after_fault;
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGBUS);
    sigaddset(&faults, SIGSEGV);
    if (sigsetjmp(after_fault, false)) {
        way_out = NULL;
        set_sampling(sampler, &sampler->obstacle, SAMPLING_ABSENT);
        return NULL;
    }
    way_out = &after_fault;
    signal(SIGBUS, leave_on_fault);
    signal(SIGSEGV, leave_on_fault);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    /* Memory may run out with the lock held. Locking it again then only fails. */
    if (!within_memory(sample_for_ever, sampler))
        set_sampling(sampler, &sampler->obstacle, SAMPLING_NO_MEMORY);
    way_out = NULL;
    return NULL;
}

struct sampler *sampler_start(const char *directory, int job_end)
{
    struct sampler *sampler = allocate(1, sizeof *sampler);
    struct rlimit locked = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    *sampler = (struct sampler){directory, job_end < 0 ? BUSY_PROCESS * MILLISECOND : 0,
                                PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, SAMPLING_DONE,
                                .most_events = locked.rlim_cur / LOCKED_LIMIT_OVER_RINGS /
                                               event_locked_size()};
    const char *setting = getenv("IOLEDGER_SAMPLE");
    if (setting && same_text(setting, "0")) {
        sampler->obstacle = SAMPLING_TURNED_OFF;
        return sampler;
    }
    if (job_end >= 0 && poll(&(struct pollfd){job_end, POLLIN}, 1, BUSY_PROCESS) > 0)
        return sampler;

    /* The collector's signals are for its first thread. */
    pthread_t thread;
    uint64_t signals = sys_block_signals();
    if (pthread_create(&thread, NULL, run_thread, sampler) == 0)
        pthread_detach(thread);
    else
        sampler->obstacle = SAMPLING_NO_MEMORY;
    sys_restore_signals(signals);
    return sampler;
}

struct sampled sampler_results(struct sampler *sampler, const char *spool_path)
{
    if (!sampler)
        return (struct sampled){SAMPLING_ABSENT};
    pthread_mutex_lock(&sampler->lock);
    struct sampled copy = {sampler->obstacle == SAMPLING_DONE ? SAMPLING_TOO_SHORT
                                                              : sampler->obstacle};
    EACH(entry, sampler->entries) {
        if (sampler->obstacle == SAMPLING_DONE &&
            same_text(base_name((*entry)->process.spool_path), base_name(spool_path))) {
            copy = sample_sums_copy(&(*entry)->sums);
            break;
        }
    }
    pthread_mutex_unlock(&sampler->lock);
    return copy;
}
