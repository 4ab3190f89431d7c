/* Rules on the balance between the ranks of each step. */
#include "advise/rules.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/names.h"

enum {
    WORTH_SHARING = 64 << 10,
};

/* The site that weighs most in a rank's load, by some measure. */
struct heaviest {
    uint64_t weight;
    const struct profile_file *file;
    struct site_row site;
    size_t process;
};

/* What the program itself moved on one rank, whatever the libraries then did with it. The times
 * leave out waiting for a processor. */
struct load {
    uint64_t bytes;
    uint64_t time;
    uint64_t time_alone; /* on files where it had no other rank to wait for */
    struct heaviest by_bytes;
    struct heaviest by_time_alone;
};

static bool has_collective_transfers(struct reader rows)
{
    enum table table;
    struct reader body;
    struct collective_row row;
    while (next_row(&rows, &table, &body)) {
        if (table == TABLE_COLLECTIVE && decode_row(body, table, &row) &&
            row.kind == COLLECTIVE_DATA)
            return true;
    }
    return false;
}

static uint64_t place_key(uint64_t layer, uint64_t stack, const char *region)
{
    return hash_text(hash_pair(layer, stack), region);
}

/* Maps each site of one process's reads and writes to the time that they waited for a processor.
 * Returns the sum. */
static uint64_t map_queueing(struct map *queueing, struct reader rows)
{
    enum table table;
    struct reader body;
    struct split_row split;
    uint64_t sum = 0;
    map_clear(queueing);
    while (next_row(&rows, &table, &body)) {
        if (table != TABLE_SPLIT || !decode_row(body, table, &split) ||
            split.calls != SPLIT_OF_SITE || split.function.text[0])
            continue;
        sum += or_none(split.runnable);
        map_intern(queueing, place_key(split.layer, split.stack, split.region.text),
                   split.dataset.text, or_none(split.runnable));
    }
    return sum;
}

static uint64_t queueing_at(const struct map *queueing, const struct site_row *site)
{
    size_t time = map_get(queueing, place_key(site->layer, site->stack, site->region.text),
                          site->dataset.text);
    return time == MAP_ABSENT ? 0 : time;
}

static void weigh(struct heaviest *heaviest, struct heaviest other)
{
    if (other.weight >= heaviest->weight)
        *heaviest = other;
}

static void add_loads(struct load *loads, const struct profile *profile,
                      const struct profile_file *file)
{
    struct map queueing = {0};
    for (const struct file_use *use = file->uses; use < file->uses + file->use_count; use++) {
        if (rank_of(profile, use) == NO_RANK || profile->participants.is_hidden[use->process])
            continue;
        struct load *load = &loads[rank_of(profile, use)];
        struct reader rows = use->rows;
        bool is_alone = !has_collective_transfers(rows);
        enum table table;
        struct reader body;
        struct site_row site;
        double elapsed_fraction = profile->elapsed.elapsed_fraction[use->process];
        uint64_t time = 0;
        uint64_t all_queueing = map_queueing(&queueing, rows);
        while (next_row(&rows, &table, &body)) {
            if (table != TABLE_SITE || !decode_row(body, table, &site))
                continue;
            time += site.time;
            site.time = (uint64_t)((double)less(site.time, queueing_at(&queueing, &site)) *
                                   elapsed_fraction);
            load->bytes += both_ways(site.bytes);
            /* A batch has a like file outside it, which can be named. */
            if (file->batch)
                continue;
            weigh(&load->by_bytes,
                  (struct heaviest){both_ways(site.bytes), file, site, use->process});
            if (is_alone)
                weigh(&load->by_time_alone, (struct heaviest){site.time, file, site, use->process});
        }
        time = (uint64_t)((double)less(time, all_queueing) * elapsed_fraction);
        load->time += time;
        load->time_alone += is_alone ? time : 0;
    }
    map_free(&queueing);
}

/* An imported log has no sites, so a rank's load is what it did at each file's highest layer. Of a
 * sum over ranks, the slowest rank gets its own part, and `others` the rest. */
static void add_imported_loads(struct load *loads, struct load *others,
                               const struct profile *profile, const struct profile_file *file,
                               struct summary *summary)
{
    summarise(summary, profile, file);
    const struct layer_summary *top = &summary->layers[highest_layer(summary->touched)];
    EACH(share, top->shares) {
        const struct share *own = share->summed_ranks ? top->balance.slowest : share;
        uint64_t bytes = own ? or_none(both_ways(own->bytes)) : 0;
        others->bytes += less(or_none(both_ways(share->bytes)), bytes);
        if (!own || own->rank >= profile->participants.ranks)
            continue;
        struct load *load = &loads[own->rank];
        struct site_row site;
        row_clear(TABLE_SITE, &site);
        site.time = or_none(share_time(own));
        load->bytes += bytes;
        load->time += site.time;
        weigh(&load->by_bytes, (struct heaviest){bytes, file, site});
    }
}

static void add_advice_on_rank(const struct subject *subject, uint64_t rank,
                               const struct heaviest *heaviest, struct finding advice)
{
    struct site site = {heaviest->site};
    site.path = locate_site(subject->profile->call_paths,
                            &subject->profile->log->processes.items[heaviest->process], &site.row);
    advice.path = heaviest->file->row.path.text;
    advice.host = heaviest->file->host;
    add_figures(subject->texts, &advice,
                FIGURES(AS_NUMBER("rank", rank), AS_NUMBER("step", subject->step->number),
                        AS_FLAG("has_steps", has_several_steps(&subject->profile->participants))));
    add_advice(subject, heaviest->file->is_imported ? NULL : &site, advice);
}

/* Finds a rank that moves far more than the others, or else one that takes far longer. `total`
 * begins as the load that no rank is known for. */
static void check_balance(const struct subject *subject, const struct load *loads,
                          struct load total)
{
    uint64_t ranks = subject->step->ranks;
    const struct load *largest = loads;
    const struct load *slowest = loads;
    for (const struct load *load = loads; load < loads + ranks; load++) {
        total.bytes += load->bytes;
        total.time_alone += load->time_alone;
        if (load->bytes > largest->bytes)
            largest = load;
        if (load->time_alone > slowest->time_alone)
            slowest = load;
    }
    uint64_t others_bytes = (total.bytes - largest->bytes) / (ranks - 1);
    uint64_t others_time = (total.time_alone - slowest->time_alone) / (ranks - 1);
    if (less(largest->bytes, others_bytes) >= WORTH_SHARING && largest->bytes / 2 >= others_bytes) {
        /* The rank's other calls may be slow for reasons of their own. */
        bool is_from_one_site = largest->by_bytes.weight >= largest->bytes / 2;
        uint64_t time = largest->time;
        if (is_from_one_site)
            time = LESSER(time, largest->by_bytes.site.time);
        struct finding advice = {
            "rank-imbalance",
            .time = part_of(time, largest->bytes - total.bytes / ranks, largest->bytes),
            .figures =
                FIGURES(AS_BYTES("bytes", largest->bytes), AS_BYTES("mean_bytes", others_bytes))};
        add_advice_on_rank(subject, (uint64_t)(largest - loads), &largest->by_bytes, advice);
    } else if (slowest->time_alone - others_time >= MILLISECONDS(250) &&
               slowest->time_alone / 3 >= others_time) {
        struct finding advice = {"straggler", .time = slowest->time_alone - others_time,
                                 .figures = FIGURES(AS_TIME("time", slowest->time_alone),
                                                    AS_TIME("mean_time", others_time))};
        add_advice_on_rank(subject, (uint64_t)(slowest - loads), &slowest->by_time_alone, advice);
    }
}

void advise_on_ranks(struct subject subject, const struct validation *validation)
{
    const struct profile *profile = subject.profile;
    struct load *loads = allocate(profile->participants.ranks, sizeof *loads);
    struct load unassigned = {0};
    struct summary summary = {0};
    EACH(file, profile->files) {
        if (file_matters(file) && file->is_imported)
            add_imported_loads(loads, &unassigned, profile, file, &summary);
        else if (file_matters(file))
            add_loads(loads, profile, file);
    }
    summary_free(&summary);
    EACH(step, profile->participants.steps) {
        subject.step = step;
        bool is_clean = profile->participants.source ? validation_is_clean(validation)
                                                     : step_is_clean(validation, step);
        if (step->ranks > 1 && is_clean)
            check_balance(&subject, loads + step->first, unassigned);
    }
    free(loads);
}
