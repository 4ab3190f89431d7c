#include "advise/collectives.h"

#include "advise/rules.h"
#include "base/text.h"
#include "model/names.h"

/* One rank's collective calls on the file. */
struct rank_calls {
    uint64_t job_rank;
    const struct log_process *process;
    size_t first; /* of its rows, among the file's */
    size_t end;
    uint64_t calls[COLLECTIVE_KINDS];
    uint64_t time;
    uint64_t approach;                   /* time outside I/O on the way to those calls */
    double arrivals;                     /* their sum, counted from the start of the job */
    const struct collective_row *inside; /* the call that it has not left, or NULL */
};

/* The collective calls of all the ranks that share the file. */
struct file_calls {
    ARRAY(struct rank_calls) ranks;
    ARRAY(struct collective_row) rows;
};

#define EACH_ROW(row, calls, rank)                                               \
    for (const struct collective_row *row = (calls)->rows.items + (rank)->first; \
         row < (calls)->rows.items + (rank)->end; row++)

static struct file_calls gather(const struct profile *profile, const struct profile_file *file)
{
    struct file_calls calls = {0};
    for (const struct file_use *use = file->uses; use < file->uses + file->use_count; use++) {
        struct rank_calls rank = {rank_of(profile, use),
                                  &profile->log->processes.items[use->process], calls.rows.count};
        struct reader rows = use->rows;
        enum table table;
        struct reader body;
        struct collective_row row;
        while (rank.job_rank != NO_RANK && next_row(&rows, &table, &body)) {
            if (table == TABLE_COLLECTIVE && decode_row(body, table, &row) &&
                row.kind < COLLECTIVE_KINDS)
                APPEND(calls.rows, row);
        }
        rank.end = calls.rows.count;
        struct rank_calls *last =
            calls.ranks.count ? &calls.ranks.items[calls.ranks.count - 1] : NULL;
        if (last && last->job_rank == rank.job_rank)
            last->end = rank.end;
        else if (rank.end > rank.first)
            APPEND(calls.ranks, rank);
    }
    /* Groups of ranks that each open the file for themselves have nothing to agree on. */
    EACH(row, calls.rows) {
        if (row->ranks < calls.ranks.count)
            calls.ranks.count = 0;
    }
    EACH(rank, calls.ranks) {
        EACH_ROW(row, &calls, rank) {
            rank->calls[row->kind] += row->calls;
            rank->time += row->time;
            rank->approach += row->approach;
            rank->arrivals += (double)row->calls * (double)(less(rank->process->row.started,
                                                                 profile->participants.started) +
                                                            row->mean_arrival);
            if (row->calls > row->returns)
                rank->inside = row;
        }
    }
    return calls;
}

static void file_calls_free(struct file_calls *calls)
{
    free(calls->ranks.items);
    free(calls->rows.items);
}

static struct site site_of(const struct profile *profile, const struct rank_calls *rank,
                           const struct collective_row *row)
{
    struct site site = {.call = row->function.text};
    row_clear(TABLE_SITE, &site.row);
    site.row.layer = row->layer;
    site.row.dataset = row->dataset;
    site.row.stack = row->stack;
    site.path = locate_site(profile->call_paths, rank->process, &site.row);
    return site;
}

/* Ranks may make one call from different lines. */
static bool is_same_call(const struct collective_row *a, const struct collective_row *b)
{
    return same_text(a->function.text, b->function.text) &&
           same_text(a->dataset.text, b->dataset.text);
}

static uint64_t calls_like(const struct file_calls *calls, const struct rank_calls *rank,
                           const struct collective_row *call)
{
    uint64_t count = 0;
    EACH_ROW(row, calls, rank)
        count += is_same_call(row, call) ? row->calls : 0;
    return count;
}

static bool is_missed(const struct file_calls *calls, const struct rank_calls *ahead,
                      const struct rank_calls *behind, const struct collective_row *call)
{
    return call->kind != COLLECTIVE_CLOSE && ahead->calls[call->kind] > behind->calls[call->kind] &&
           calls_like(calls, ahead, call) > calls_like(calls, behind, call);
}

/* A call, other than a close, that `ahead` has made more often than `behind`; or NULL. */
static const struct collective_row *call_missed(const struct file_calls *calls,
                                                const struct rank_calls *ahead,
                                                const struct rank_calls *behind)
{
    enum {
        MOST_COMPARED = 100 /* there may be a row for each of a million datasets */
    };
    if (ahead->inside && is_missed(calls, ahead, behind, ahead->inside))
        return ahead->inside;
    EACH_ROW(row, calls, ahead) {
        if (row < calls->rows.items + ahead->first + MOST_COMPARED &&
            is_missed(calls, ahead, behind, row))
            return row;
    }
    return NULL;
}

/* A rank that is merely slower has made no more calls of any kind, and has not come as far as a
 * close that the other is waiting in. */
static bool has_gone_past(const struct rank_calls *behind, const struct rank_calls *ahead)
{
    bool has_more = ahead->inside && ahead->inside->kind == COLLECTIVE_CLOSE &&
                    behind->calls[COLLECTIVE_CLOSE] == ahead->calls[COLLECTIVE_CLOSE];
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        has_more |= behind->calls[kind] > ahead->calls[kind];
    return has_more || behind->process->row.ending == ENDING_EXITED;
}

/* A killed process does not know when it ended. Whatever launched it does. */
static uint64_t time_waited(const struct profile *profile, const struct rank_calls *rank)
{
    const struct process_row *own = &rank->process->row;
    uint64_t end = own->started + own->ended;
    size_t parent = profile->participants.parents[rank->process - profile->log->processes.items];
    if (own->ending != ENDING_RUNNING && parent != NO_IMAGE) {
        const struct process_row *launcher = &profile->log->processes.items[parent].row;
        end = GREATER(end, launcher->started + launcher->ended);
    }
    return rank->inside ? less(end, own->started + rank->inside->arrival) : 0;
}

/* Where a rank is now. */
struct position {
    const char *name;
    const char *function; /* that it is inside, or NULL */
    const char *site;     /* of that call, or NULL */
    bool has_ended;
};

static struct position position_of(text_store *texts, const struct profile *profile,
                                   const struct rank_calls *rank)
{
    struct position position = {rank_text(texts, &profile->participants, rank->job_rank),
                                .has_ended = rank->process->row.ending == ENDING_EXITED};
    if (rank->inside) {
        struct site site = site_of(profile, rank, rank->inside);
        position.function = site.call;
        position.site = site.path->count ? site_text(texts, &site.row) : NULL;
    }
    return position;
}

/* `ahead` has made a call that `behind` has not. */
static struct hang describe_hang(text_store *texts, const struct profile *profile,
                                 const struct file_calls *calls, const struct rank_calls *ahead,
                                 const struct rank_calls *behind)
{
    const struct collective_row *call = call_missed(calls, ahead, behind);
    struct position first = position_of(texts, profile, ahead);
    struct position second = position_of(texts, profile, behind);
    struct hang hang = {
        {"skipped-collective", .urgency = URGENCY_HANG,
         .dataset = call->dataset.text[0] ? call->dataset.text : NULL,
         .time = GREATER(time_waited(profile, ahead), time_waited(profile, behind))},
        site_of(profile, ahead, call)};
    /* If each has made a call that the other has not, either may be the one at fault. */
    bool are_at_odds = call_missed(calls, behind, ahead);
    add_figures(texts, &hang.finding,
                FIGURES(AS_TEXT("function", call->function.text),
                        AS_TEXT("on_dataset", call->dataset.text),
                        AS_FLAG("moves_data", call->kind == COLLECTIVE_DATA),
                        AS_FLAG("are_at_odds", are_at_odds),
                        AS_FLAG("is_certain", has_gone_past(behind, ahead))));
    add_figures(texts, &hang.finding,
                FIGURES(AS_TEXT("ahead", first.name),
                        AS_COUNT("calls_ahead", calls_like(calls, ahead, call)),
                        AS_TEXT("ahead_inside", first.function), AS_TEXT("ahead_site", first.site),
                        AS_FLAG("ahead_has_ended", first.has_ended)));
    add_figures(texts, &hang.finding,
                FIGURES(AS_TEXT("behind", second.name),
                        AS_COUNT("calls_behind", calls_like(calls, behind, call)),
                        AS_TEXT("behind_inside", second.function),
                        AS_TEXT("behind_site", second.site),
                        AS_FLAG("behind_has_ended", second.has_ended)));
    return hang;
}

/* Another host's copy of a running rank may be older than the wait. */
static bool was_seen_since(const struct rank_calls *other, const struct rank_calls *waiting)
{
    const struct process_row *process = &other->process->row;
    return process->ending != ENDING_RUNNING ||
           process->started + process->ended >
               waiting->process->row.started + waiting->inside->arrival;
}

static struct hang hang_in(text_store *texts, const struct profile *profile,
                           const struct file_calls *calls, uint64_t patience)
{
    const struct rank_calls *waiting = NULL;
    EACH(rank, calls->ranks) {
        if (!waiting && rank->inside)
            waiting = rank;
    }
    if (!waiting)
        return (struct hang){0};
    const struct rank_calls *slow = NULL;
    EACH(other, calls->ranks) {
        bool is_behind = call_missed(calls, waiting, other);
        if (is_behind && has_gone_past(other, waiting))
            return describe_hang(texts, profile, calls, waiting, other);
        if (call_missed(calls, other, waiting) && has_gone_past(waiting, other))
            return describe_hang(texts, profile, calls, other, waiting);
        if (!slow && is_behind && !other->inside && was_seen_since(other, waiting))
            slow = other;
    }
    if (slow && time_waited(profile, waiting) >= patience)
        return describe_hang(texts, profile, calls, waiting, slow);
    return (struct hang){0};
}

struct hang find_hang(text_store *texts, const struct profile *profile,
                      const struct profile_file *file, uint64_t patience)
{
    struct file_calls calls = gather(profile, file);
    struct hang hang = hang_in(texts, profile, &calls, patience);
    file_calls_free(&calls);
    return hang;
}

/* Of the waiter's calls, those in which it spent most beyond the late rank. */
static const struct collective_row *place_of_wait(const struct file_calls *calls,
                                                  const struct rank_calls *waiter,
                                                  const struct rank_calls *late)
{
    struct map times = {0};
    EACH_ROW(row, calls, late)
        map_intern(&times, hash_text(row->stack, row->function.text), row->dataset.text, row->time);
    const struct collective_row *place = NULL;
    uint64_t longest = 0;
    EACH_ROW(row, calls, waiter) {
        size_t time = map_get(&times, hash_text(row->stack, row->function.text), row->dataset.text);
        uint64_t wait = less(row->time, time == MAP_ABSENT ? 0 : time);
        if (!place || wait > longest) {
            place = row;
            longest = wait;
        }
    }
    map_free(&times);
    return place;
}

/* Three signs must agree: the late rank came later by the clocks, it spent longer outside I/O
 * on its way, and the other spent longer inside the calls than storage explains. Hosts' clocks may
 * differ, and a rank that leaves early and waits at a barrier has the last two against it. */
static uint64_t wait_for(const struct rank_calls *late, const struct rank_calls *other,
                         uint64_t storage)
{
    if (memcmp(late->calls, other->calls, sizeof late->calls) != 0 ||
        late->arrivals <= other->arrivals)
        return 0;
    uint64_t wait =
        LESSER(late->approach - other->approach, less(other->time, GREATER(late->time, storage)));
    return (uint64_t)LESSER((double)wait, late->arrivals - other->arrivals);
}

/* At least how long the rank waited for a processor outside its calls, in the whole run. */
static uint64_t queueing_of(const struct rank_calls *rank)
{
    return or_none(rank->process->row.first_thread_queueing);
}

/* Whether waiting for a processor explains most of the extra time that the late rank took between
 * its collective calls. Its waits are taken to be spread evenly over its time outside I/O. */
static bool is_late_for_queueing(const struct rank_calls *late, const struct rank_calls *waiter)
{
    uint64_t more = less(queueing_of(late), queueing_of(waiter));
    uint64_t before_the_calls = part_of(more, late->approach, late->process->row.first_thread_busy);
    return before_the_calls > (late->approach - waiter->approach) / 2;
}

static void check_lateness(const struct subject *subject, const struct file_calls *calls)
{
    text_store *texts = subject->texts;
    const struct rank_calls *late = calls->ranks.items;
    EACH(rank, calls->ranks) {
        if (rank->approach > late->approach)
            late = rank;
    }
    uint64_t storage = 0;
    EACH(share, subject->summary->layers[LAYER_POSIX].shares)
        storage = GREATER(storage, share_time(share));
    const struct rank_calls *waiter = late;
    uint64_t longest = 0;
    uint64_t total = 0;
    EACH(other, calls->ranks) {
        uint64_t wait = wait_for(late, other, storage);
        total += wait;
        if (wait > longest)
            waiter = other;
        longest = GREATER(longest, wait);
    }
    uint64_t mean = total / (calls->ranks.count - 1);
    /* A little of both the work and the calls is the jitter of any machine. */
    if (mean < MILLISECONDS(1) || (mean < late->approach / 4 && longest < waiter->time / 2))
        return;
    struct site site = site_of(subject->profile, waiter, place_of_wait(calls, waiter, late));
    const char *rank = rank_text(texts, &subject->profile->participants, late->job_rank);
    struct finding advice = {"late-rank", .time = mean * subject->sharers,
                             .figures = FIGURES(AS_TEXT("rank", rank), AS_TIME("mean_wait", mean),
                                                AS_TEXT("function", site.call)),
                             .explains = "small-requests aggregators too-many-* metadata-*",
                             .least_time = IF_EXPENSIVE};
    if (is_late_for_queueing(late, waiter))
        advice.cause = "no-processor";
    add_advice(subject, site.path->count ? &site : NULL, advice);
}

void advise_on_collectives(const struct subject *subject)
{
    struct file_calls calls = gather(subject->profile, subject->summary->file);
    struct hang hang = hang_in(subject->texts, subject->profile, &calls, 2 * NANOSECONDS);
    hang.finding.time *= subject->sharers; /* add_advice() divides it among them again */
    if (hang.finding.id)
        add_advice(subject, hang.site.path->count ? &hang.site : NULL, hang.finding);
    else if (calls.ranks.count > 1)
        check_lateness(subject, &calls);
    file_calls_free(&calls);
}
