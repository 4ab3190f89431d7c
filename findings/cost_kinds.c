#include "findings/cost_kinds.h"

const struct cost_kind state_kinds[TIME_STATES] = {
    [TIME_COMPUTING] = {"computing_seconds", "computing"},
    [TIME_BLOCKED] = {"blocked_seconds", "waiting for storage or a lock",
                      "Move fewer bytes, sync less often, or use faster storage."},
    [TIME_RUNNABLE] = {"runnable_seconds", "waiting for a processor",
                       "That is no fault of the I/O. Give each rank and thread a core of its own, "
                       "and profile again."},
    [TIME_PEER] = {"peer_seconds", "waiting for other ranks",
                   "Even out the ranks' work before and inside their collective calls."},
    [TIME_UNKNOWN] = {"unknown_seconds", "unknown causes"},
};

const struct cost_kind activity_kinds[ACTIVITIES] = {
    [ACTIVITY_OTHER] = {"other_seconds", "other work in the libraries",
                        "Fewer and larger calls usually cut that."},
    [ACTIVITY_COMPRESSION] =
        {"compression_seconds", "compression and other filters",
         "A faster filter, such as Zstandard or LZ4, or none, would cut that."},
    [ACTIVITY_CONVERSION] = {"conversion_seconds", "converting types",
                             "Use the same type in memory as in the file."},
    [ACTIVITY_SELECTIONS] = {"selection_seconds", "building and walking selections",
                             "Select a few large blocks, and pick the elements out in memory."},
    [ACTIVITY_METADATA] = {"metadata_seconds", "metadata",
                           "Use fewer files and objects, and keep them open."},
    [ACTIVITY_COPYING] =
        {"copying_seconds", "copying data",
         "That is the plain cost of moving these bytes, and only fewer would be faster."},
    [ACTIVITY_DATATYPES] = {"datatype_seconds", "MPI's datatypes",
                            "Give each rank fewer and larger pieces of the file."},
};

/* In the order of around_activities. */
const struct cost_kind around_kinds[AROUND_ACTIVITIES] = {
    {"formatting_seconds", "formatting or parsing text", "Use a binary format, or less text."},
    {"compression_seconds", "compressing or decompressing",
     "A faster compressor, such as Zstandard or LZ4, or a lower level, would cut that."},
    {"binding_seconds", "the bindings' and I/O libraries' own code",
     "That cost is mostly for each call, so move more data in each."},
};

static void add_cost(struct costs *costs, const struct cost_kind *kind, uint64_t time)
{
    if (!or_none(time))
        return;
    size_t place = costs->count++;
    for (; place > 0 && costs->items[place - 1].time < time; place--)
        costs->items[place] = costs->items[place - 1];
    costs->items[place] = (struct cost){kind, time};
    costs->total += time;
}

struct costs costs_in_calls(const struct time_ledger *ledger)
{
    struct costs costs = {0};
    for (enum time_state state = TIME_COMPUTING + 1; state < TIME_STATES; state++)
        add_cost(&costs, &state_kinds[state], ledger->states[state]);
    EACH_ACTIVITY(activity) {
        if (activity_kinds[activity].key)
            add_cost(&costs, &activity_kinds[activity], ledger->activities[activity]);
    }
    return costs;
}

const char *next_step_for(const struct cost_kind *kind, const struct time_ledger *ledger)
{
    if (kind == &state_kinds[TIME_BLOCKED] &&
        ledger->blocked_in_libraries > ledger->states[TIME_BLOCKED] / 2)
        return "Faster storage would not cut that, since the libraries waited by themselves: for a "
               "lock that another thread held, or for another process.";
    return kind->next_step;
}

struct costs costs_around_calls(const struct around_io *around)
{
    struct costs costs = {0};
    for (size_t i = 0; i < AROUND_ACTIVITIES; i++)
        add_cost(&costs, &around_kinds[i], around->times[i]);
    return costs;
}
