#include "sampler/sample_sums.h"

#include "base/text.h"

static struct outer_samples_row *outer_row(struct sample_sums *sums, enum activity activity,
                                           uint64_t stack, bool is_first_thread)
{
    struct sampled *results = &sums->results;
    size_t slot = map_intern(&sums->outside_slots, hash_pair(stack, 2 * activity + is_first_thread),
                             "", results->outside.count);
    if (slot == results->outside.count)
        APPEND(results->outside, (struct outer_samples_row){activity, stack, is_first_thread});
    return &results->outside.items[slot];
}

void sample_sums_add(struct sample_sums *sums, struct observation seen, bool is_first_thread)
{
    struct sampled *results = &sums->results;
    for (enum activity activity = ACTIVITY_OTHER + 1; activity < ACTIVITIES; activity++) {
        uint64_t time = seen.placed.times[activity];
        if (time) {
            outer_row(sums, activity, 0, is_first_thread)->time -= time;
            outer_row(sums, activity, seen.placed.stack, is_first_thread)->time += time;
        }
    }
    if (!seen.file) {
        struct outer_samples_row *row = outer_row(sums, seen.activity, 0, is_first_thread);
        row->time += seen.time;
        row->samples++;
        outer_row(sums, ACTIVITY_OTHER, 0, is_first_thread)->time += seen.other_time;
        return;
    }
    size_t slot = map_intern(&sums->inside_slots, seen.file * ACTIVITIES + seen.activity, "",
                             results->inside.count);
    if (slot == results->inside.count)
        APPEND(results->inside, (struct inner_samples_row){seen.file, seen.activity});
    results->inside.items[slot].samples++;
    results->inside.items[slot].time += seen.time;
}

static int by_file_and_activity(const void *a, const void *b)
{
    const struct inner_samples_row *left = a;
    const struct inner_samples_row *right = b;
    return left->file != right->file ? order_of(left->file, right->file)
                                     : order_of(left->activity, right->activity);
}

struct sampled sample_sums_copy(const struct sample_sums *sums)
{
    struct sampled copy = {sums->results.sampling};
    EACH(row, sums->results.outside)
        APPEND(copy.outside, *row);
    EACH(row, sums->results.inside)
        APPEND(copy.inside, *row);
    SORT(copy.inside, by_file_and_activity);
    return copy;
}

void sample_sums_free(struct sample_sums *sums)
{
    sampled_free(&sums->results);
    map_free(&sums->inside_slots);
    map_free(&sums->outside_slots);
}
