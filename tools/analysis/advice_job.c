/* Rules on the job as a whole: its number of files, and the balance within each step. */
#include "base/sys.h"
#include "tools/analysis/advice.h"
#include "tools/format/words.h"

enum {
    MANY_FILES = 1000,
    SMALL_FILE = 1 << 20,
    WORTH_SHARING = 64 << 10,
};

/* What the program itself moved on one rank, whatever the libraries then did with it. */
struct load {
    uint64_t bytes;
    uint64_t time;
    uint64_t most_time; /* at one site, which the next two describe */
    const struct profile_file *file;
    struct reader site;
    size_t process;
};

static void check_file_count(const struct subject *subject)
{
    LOCAL_POOL(texts);
    const struct profile_file *first = NULL;
    uint64_t files = 0;
    uint64_t time = 0;
    EACH(file, subject->profile->files) {
        if (!file_matters(file) || both_ways(file->layers[LAYER_POSIX].bytes) >= SMALL_FILE)
            continue;
        first = first ? first : file;
        files++;
        /* The ranks of a step work at the same time. */
        const struct step *step =
            step_of(&subject->profile->roster.steps, rank_of(subject->profile, file->members));
        time += (uint64_t)((double)file_time(file) *
                           subject->profile->elapsed.shrinkage[file->members->process]) /
                (step ? step->ranks : 1);
    }
    if (files >= MANY_FILES)
        add_advice(
            subject,
            (struct advice){
                "too-many-files", time,
                pool_format(
                    texts,
                    "The job used %s files like this one, with less than 1 MiB moved in each.",
                    count_text(texts, files)),
                "Put them in one file, as records or as datasets. Each file costs a parallel "
                "file system's metadata server several requests.",
                .path = first->row.path.text, .host = first->host});
}

static void add_loads(struct load *loads, const struct profile *profile,
                      const struct profile_file *file)
{
    for (const struct member *member = file->members; member < file->members + file->member_count;
         member++) {
        if (rank_of(profile, member) == NO_RANK || profile->roster.is_folded[member->process])
            continue;
        struct load *load = &loads[rank_of(profile, member)];
        struct reader rows = member->rows;
        enum table table;
        struct reader body;
        struct site_row site;
        while (next_row(&rows, &table, &body)) {
            if (table != TABLE_SITE || !decode_row(body, table, &site))
                continue;
            site.time = (uint64_t)((double)site.time * profile->elapsed.shrinkage[member->process]);
            load->bytes += both_ways(site.bytes);
            load->time += site.time;
            if (site.time >= load->most_time)
                *load =
                    (struct load){load->bytes, load->time, site.time, file, body, member->process};
        }
    }
}

static void add_advice_on_rank(const struct subject *subject, const struct load *load,
                               struct advice advice)
{
    LOCAL_POOL(texts);
    struct site_row site;
    decode_row(load->site, TABLE_SITE, &site);
    locate_site(subject->profile->call_paths,
                &subject->profile->log->processes.items[load->process], &site);
    advice.path = load->file->row.path.text;
    advice.host = load->file->host;
    advice.dataset = site.dataset.text[0] ? site.dataset.text : NULL;
    advice.site = site_text(texts, &site);
    add_advice(subject, advice);
}

static void check_balance(const struct subject *subject, const struct load *loads)
{
    LOCAL_POOL(texts);
    uint64_t ranks = subject->step->ranks;
    bool has_steps = has_several_steps(&subject->profile->roster);
    const char *number = count_text(texts, subject->step->number);
    const char *of_step = has_steps ? pool_format(texts, " of step %s", number) : "";
    struct load total = {0};
    const struct load *largest = loads;
    const struct load *slowest = loads;
    for (const struct load *load = loads; load < loads + ranks; load++) {
        total.bytes += load->bytes;
        total.time += load->time;
        largest = load->bytes > largest->bytes ? load : largest;
        slowest = load->time > slowest->time ? load : slowest;
    }
    uint64_t others_bytes = (total.bytes - largest->bytes) / (ranks - 1);
    uint64_t others_time = (total.time - slowest->time) / (ranks - 1);
    if (largest->bytes - others_bytes >= WORTH_SHARING && largest->bytes / 2 >= others_bytes)
        add_advice_on_rank(
            subject, largest,
            (struct advice){
                "rank-imbalance",
                part_of(largest->time, largest->bytes - total.bytes / ranks, largest->bytes),
                pool_format(texts, "Rank %td%s moved %s, and the other ranks %s on average.",
                            largest - loads, of_step, size_text(texts, largest->bytes),
                            size_text(texts, others_bytes)),
                "Give each rank an equal share of the data to move, and do not gather it on one."});
    else if (slowest->time - others_time >= NANOSECONDS / 4 && slowest->time / 3 >= others_time)
        add_advice_on_rank(
            subject, slowest,
            (struct advice){
                "straggler", slowest->time - others_time,
                pool_format(
                    texts,
                    "Rank %td%s spent %s in its reads and writes, and the other ranks %s on "
                    "average, for a like share of the bytes.",
                    slowest - loads, of_step, time_text(texts, slowest->time),
                    time_text(texts, others_time)),
                pool_format(
                    texts,
                    "See `ioledger report %s--rank %td`. If its calls are like the others', its "
                    "host or storage target is slow, or it waited for a lock.",
                    has_steps ? pool_format(texts, "--step %s ", number) : "", slowest - loads)});
}

void advise_on_job(struct subject subject, const struct verdict *verdict)
{
    const struct profile *profile = subject.profile;
    if (verdict_is_clean(verdict) && roster_is_complete(&profile->roster))
        check_file_count(&subject);
    struct load *loads = allocate(profile->roster.ranks, sizeof *loads);
    EACH(file, profile->files) {
        if (file_matters(file))
            add_loads(loads, profile, file);
    }
    EACH(step, profile->roster.steps) {
        subject.step = step;
        if (step->ranks > 1 && step_is_clean(verdict, step))
            check_balance(&subject, loads + step->first);
    }
    free(loads);
}
